//! Tests places against patterns, binds their variables, and lowers `match`.

use super::compare::Order;
use super::expr::Use;
use super::instance::Binding;
use super::lifetimes::Lifetime;
use super::value::{Object, Place};
use super::{Flow, Halt, Lowerer};
use crate::front::syntax::{Arm, BindingMode, Bound, Comparison, Expr, Pattern, VariableId};
use crate::interface::types::Type;
use crate::ir::Value;
use std::cell::RefCell;

/// The most ways that the `|`s of one pattern may bind its variables.
const MOST_ALTERNATIVES: usize = 256;

/// One way to match a pattern: the side taken of each `|` that binds a variable.
type Alternative = Vec<&'static Pattern>;

#[derive(Clone, Copy)]
struct Matching<'m> {
    alternative: &'m [&'static Pattern],
    /// The pattern has gone through a reference that it did not spell, so names bind references.
    borrows: bool,
    /// The variables were deferred, and are assigned.
    assigns: bool,
    afterwards: &'m RefCell<Afterwards>,
}

/// What happens only once the whole pattern has matched.
#[derive(Default)]
struct Afterwards {
    /// The variables that own ends from then on, each with the place that gives them up.
    moves: Vec<(Place, Place)>,
    /// Those of a destructuring assignment, which must not see its own effects.
    assignments: Vec<(&'static Expr, Object)>,
}

impl Pattern {
    fn children(&'static self) -> Vec<&'static Pattern> {
        match *self {
            Self::Both(first, second) => vec![first, second],
            Self::Typed(_, inner) | Self::Reference(inner) | Self::Named(_, inner) => vec![inner],
            Self::Struct(fields) => fields.iter().map(|(_, field)| field).collect(),
            Self::List { before, rest, after } => before.iter().chain(rest).chain(after).collect(),
            Self::Or(sides) => sides.iter().collect(),
            _ => Vec::new(),
        }
    }

    fn bindings(&'static self) -> Vec<(VariableId, BindingMode)> {
        match *self {
            Self::Binding(variable, mode) => vec![(variable, mode)],
            _ => self.children().into_iter().flat_map(Self::bindings).collect(),
        }
    }

    /// The places that a destructuring assignment writes.
    pub(super) fn targets(&'static self) -> Vec<&'static Expr> {
        match self {
            Self::Place(target) => vec![target],
            _ => self.children().into_iter().flat_map(Self::targets).collect(),
        }
    }

    pub(super) fn borrows(&'static self) -> bool {
        self.bindings().iter().any(|&(_, mode)| mode == BindingMode::Reference)
    }

    /// In the order in which Rust tries them. Past the limit, some are left out.
    fn alternatives(&'static self) -> Vec<Alternative> {
        let joined = |first: &Alternative, second: &Alternative| [&first[..], &second[..]].concat();
        if let Self::Or(sides) = self
            && !self.bindings().is_empty()
        {
            let through =
                |side: &'static Self| side.alternatives().into_iter().map(move |inner| joined(&vec![side], &inner));
            return sides.iter().flat_map(through).collect();
        }
        self.children().into_iter().map(Self::alternatives).fold(vec![Vec::new()], |all, child| {
            let product = all.iter().flat_map(|first| child.iter().map(move |second| joined(first, second)));
            product.take(MOST_ALTERNATIVES + 1).collect()
        })
    }
}

impl Lowerer<'_> {
    /// `let pattern = value`, or a destructuring assignment.
    pub fn bind_expr(&mut self, pattern: &'static Pattern, value: &'static Expr) -> Flow<()> {
        let pattern = self.without_needless_type(pattern);
        if matches!(pattern, Pattern::Binding(_, BindingMode::Value | BindingMode::Mutable)) {
            let object = self.expr(value)?;
            return self.bind_object(pattern, object);
        }
        self.matches(pattern, value, self.ir.depth()).map(drop)
    }

    /// `let pattern = value else { .. }`.
    pub fn bind_or(&mut self, pattern: &'static Pattern, value: &'static Expr, otherwise: &'static Expr) -> Flow<()> {
        let earlier = self.owners_in(Lifetime::Variable);
        let fits = self.extending(pattern, value, |this| this.matches(pattern, value, this.ir.depth()))?;
        let otherwise = |this: &mut Self| {
            this.drop_early(Lifetime::Temporary)?;
            this.drop_all_but(Lifetime::Variable, earlier)?;
            this.full_expr(otherwise)
        };
        self.branch(fits, |_| Ok(Object::unit()), otherwise).map(drop)
    }

    pub fn bind_object(&mut self, pattern: &'static Pattern, object: Object) -> Flow<()> {
        let pattern = self.without_needless_type(pattern);
        let place = match *pattern {
            Pattern::Binding(variable, mode) if mode != BindingMode::Reference => {
                return self.declare(variable, object, mode == BindingMode::Mutable);
            }
            _ if pattern.borrows() => self.own_variable("value", object, self.home(Lifetime::Variable))?,
            _ => self.own("array", object, Lifetime::Variable)?,
        };
        self.attempt(pattern, &place, None, self.ir.depth()).map(drop)
    }

    fn without_needless_type(&self, pattern: &'static Pattern) -> &'static Pattern {
        match *pattern {
            Pattern::Typed(slot, inner) if self.coercion(slot).is_none() => inner,
            _ => pattern,
        }
    }

    /// Whether `scrutinee` matches. The variables live in the frame at `depth`.
    pub fn matches(&mut self, pattern: &'static Pattern, scrutinee: &'static Expr, depth: usize) -> Flow<Value> {
        let is_outermost = depth == self.ir.depth();
        let place = self.scrutinee(scrutinee, pattern.borrows())?;
        self.attempt(pattern, &place, None, if is_outermost { self.ir.depth() } else { depth })
    }

    fn scrutinee(&mut self, expr: &'static Expr, borrowed: bool) -> Flow<Place> {
        let place = self.place(expr, if borrowed { Use::Write } else { Use::Read })?;
        if borrowed || !matches!(place.ty, Type::Scalar(_)) {
            return Ok(place);
        }
        let once = self.read(&place)?;
        Ok(self.hold(&place.name, once))
    }

    pub fn choose(&mut self, scrutinee: &'static Expr, arms: &'static [Arm]) -> Flow<Object> {
        let place = self.scrutinee(scrutinee, arms.iter().any(|arm| arm.pattern.borrows()))?;
        self.arms(&place, arms)
    }

    fn arms(&mut self, place: &Place, arms: &'static [Arm]) -> Flow<Object> {
        let [arm, others @ ..] = arms else { return Err(Halt::Diverged) };
        let otherwise = |this: &mut Self| {
            [Lifetime::Variable, Lifetime::Temporary].into_iter().try_for_each(|it| this.drop_early(it))?;
            this.arms(place, others)
        };
        self.enclosed(|this| {
            let taken =
                this.at(&arm.body, |this| this.attempt(&arm.pattern, place, arm.guard.as_ref(), this.ir.depth()))?;
            let taken = if others.is_empty() { this.ir.bit(true) } else { taken };
            this.branch(taken, |this| this.full_expr(&arm.body), otherwise)
        })
    }

    /// Whether the place matches and the guard holds. The variables get their values either way.
    fn attempt(
        &mut self,
        pattern: &'static Pattern,
        place: &Place,
        guard: Option<&'static Expr>,
        depth: usize,
    ) -> Flow<Value> {
        let alternatives = pattern.alternatives();
        if alternatives.len() > MOST_ALTERNATIVES {
            return self.refuse("this pattern can bind its variables in too many ways: split it into arms");
        }
        let assigns = alternatives.len() > 1 || depth != self.ir.depth();
        if assigns {
            self.defer(&pattern.bindings().into_iter().map(|(variable, _)| variable).collect::<Vec<_>>(), depth);
        }
        alternatives.iter().try_fold(self.ir.bit(false), |matched, alternative| {
            self.either(matched, |this| {
                let afterwards = &RefCell::default();
                let matching = Matching { alternative, borrows: false, assigns, afterwards };
                let fits = this.visit(pattern, place.clone(), matching)?;
                let fits = guard.map_or(Ok(fits), |guard| this.both(fits, |this| this.condition(guard, depth)))?;
                let Afterwards { moves, assignments } = afterwards.take();
                if !moves.is_empty() {
                    this.when(fits, |this| moves.iter().try_for_each(|(to, from)| this.hand_over(to, from)))?;
                }
                assignments.into_iter().try_for_each(|(target, object)| this.assign_object(target, object))?;
                Ok(fits)
            })
        })
    }

    /// Binds the pattern's variables, and gives whether it matches.
    fn visit(&mut self, pattern: &'static Pattern, place: Place, matching: Matching) -> Flow<Value> {
        let ir = self.ir;
        match *pattern {
            Pattern::Wild => {}
            Pattern::Binding(variable, mode) => self.bind(variable, mode, place, matching)?,
            Pattern::Place(ref target) => {
                let object = self.take(&place)?;
                matching.afterwards.borrow_mut().assignments.push((target, object));
            }
            Pattern::Both(first, second) => {
                return Ok(ir.and(self.visit(first, place.clone(), matching)?, self.visit(second, place, matching)?));
            }
            Pattern::Typed(slot, inner) => {
                // Rust coerces nothing that a pattern borrows.
                let Some(ty) = self.coercion(slot).filter(|_| !inner.borrows()) else {
                    return self.visit(inner, place, matching);
                };
                let object = self.take(&place)?;
                let object = self.coerce(object, &ty)?;
                let coerced = self.own(&place.name, object, Lifetime::Temporary)?;
                return self.visit(inner, coerced, matching);
            }
            Pattern::Reference(inner) => {
                let reference = self.read(&place)?;
                return self.visit(inner, self.referent(&reference)?, Matching { borrows: false, ..matching });
            }
            Pattern::Or(sides) => {
                let is_taken = |side: &&Pattern| matching.alternative.iter().any(|taken| std::ptr::eq(*taken, *side));
                let sides = sides.iter().find(is_taken).map_or(sides, std::slice::from_ref);
                let any = |any, side| Ok(ir.or(any, self.visit(side, place.clone(), matching)?));
                return sides.iter().try_fold(ir.bit(false), any);
            }
            _ => {
                let borrows = matching.borrows || place.ty.indirections() > 0;
                let place = self.peel(place)?;
                return self.look_inside(pattern, &place, Matching { borrows, ..matching });
            }
        }
        Ok(ir.bit(true))
    }

    fn bind(&mut self, variable: VariableId, mode: BindingMode, place: Place, matching: Matching) -> Flow<()> {
        let borrows = mode == BindingMode::Reference || mode == BindingMode::Value && matching.borrows;
        let is_move = !borrows && self.owns_ends(&place.ty);
        let source = if is_move { self.unowned_copy(&place)? } else { place.clone() };
        let object = if borrows { Object::reference(source) } else { self.read(&source)? };
        match matching.assigns {
            true => self.assign_variable(variable, object)?,
            false => self.declare(variable, object, mode == BindingMode::Mutable)?,
        }
        if is_move && let Binding::Bound(bound) = &self.activation.variables[variable] {
            matching.afterwards.borrow_mut().moves.push((bound.clone(), place));
        }
        Ok(())
    }

    /// The patterns that see through references.
    fn look_inside(&mut self, pattern: &'static Pattern, place: &Place, matching: Matching) -> Flow<Value> {
        let ir = self.ir;
        let is_its_variant = match *pattern {
            Pattern::Equals(bound) => return self.compare_with(Comparison::Eq, place, Some(bound)),
            Pattern::Range { start, end, inclusive } => {
                let below = if inclusive { Comparison::Le } else { Comparison::Lt };
                return Ok(
                    ir.and(self.compare_with(Comparison::Ge, place, start)?, self.compare_with(below, place, end)?)
                );
            }
            Pattern::Absent => return Ok(ir.not(self.is_some(place)?)),
            Pattern::Named(which, _) if let Type::Scalar(scalar) = place.ty => {
                let (wanted, found) = (self.discriminant(which, scalar)?, self.read(place)?);
                return Ok(ir.equal(wanted.value, self.scalar(found)?.value));
            }
            Pattern::List { before, rest, after } if place.ty.element().is_some() => {
                return self.elements(before, rest, after, place, matching);
            }
            Pattern::Named(which, _) if place.ty.is_sum() => {
                let Some(number) = self.which_variant(which, &place.ty)? else { return Ok(ir.bit(false)) };
                let wanted = place.ty.variants()[number].discriminant;
                ir.is_variant(&place.ty, self.tag(place)?, |other| other.discriminant == wanted)
            }
            _ => ir.bit(true),
        };
        let parts = self.field_patterns(pattern, &place.ty)?;
        let parts = parts.into_iter().map(|(part, position)| (part, ir.field(place, position)));
        Ok(ir.and(is_its_variant, self.all(parts, matching)?))
    }

    /// The parts of a pattern for a struct, a tuple or a variant, each with the position of its field in `ty`.
    pub fn field_patterns(&self, pattern: &'static Pattern, ty: &Type) -> Flow<Vec<(&'static Pattern, usize)>> {
        let (fields, variant) = match *pattern {
            Pattern::Named(which, fields) if ty.is_sum() => match self.which_variant(which, ty)? {
                Some(number) => (fields, Some(&ty.variants()[number])),
                None => return Ok(Vec::new()),
            },
            Pattern::Named(_, fields) => (fields, None),
            _ => (pattern, None),
        };
        let count = variant.map_or(ty.fields().len(), |variant| variant.fields.len());
        let parts: Vec<_> = match (fields, variant) {
            (Pattern::Struct(fields), Some(variant)) => {
                fields.iter().filter_map(|(name, it)| Some((it, variant.index_of(name)?))).collect()
            }
            (Pattern::Struct(fields), None) => {
                fields.iter().map(|(name, it)| Ok((it, self.position(ty, name)?))).collect::<Flow<_>>()?
            }
            (Pattern::List { before, after, .. }, _) => {
                before.iter().zip(0..count).chain(after.iter().zip(count.saturating_sub(after.len())..count)).collect()
            }
            _ => return self.ill_typed("a pattern with parts"),
        };
        Ok(parts.into_iter().map(|(part, at)| (part, variant.map_or(at, |variant| variant.fields[at].1))).collect())
    }

    fn all(&mut self, mut parts: impl Iterator<Item = (&'static Pattern, Place)>, matching: Matching) -> Flow<Value> {
        let ir = self.ir;
        parts.try_fold(ir.bit(true), |all, (part, place)| Ok(ir.and(all, self.visit(part, place, matching)?)))
    }

    fn elements(
        &mut self,
        before: &'static [Pattern],
        rest: Option<&'static Pattern>,
        after: &'static [Pattern],
        place: &Place,
        matching: Matching,
    ) -> Flow<Value> {
        let ir = self.ir;
        let named = before.len() + after.len();
        let fits = if rest.is_some() {
            ir.at_most(ir.usize(named), place.length, false)
        } else {
            ir.equals(place.length, named as u64)
        };
        let tail = ir.sub(place.length, ir.usize(after.len()));
        let front = before.iter().enumerate().map(|(at, part)| (part, ir.element(place, ir.usize(at))));
        let back = after.iter().enumerate().map(|(at, part)| (part, ir.element(place, ir.add(tail, ir.usize(at)))));
        let middle = rest.map(|rest| {
            let slice = ir.subslice(place, ir.usize(before.len()), tail, fits);
            match &place.ty {
                Type::Array(element, length) => {
                    (rest, Place { ty: Type::Array(element.clone(), length.saturating_sub(named)), ..slice })
                }
                _ => (rest, slice),
            }
        });
        Ok(ir.and(fits, self.all(front.chain(middle).chain(back), matching)?))
    }

    /// True where there is no bound.
    fn compare_with(&mut self, op: Comparison, place: &Place, bound: Option<Bound>) -> Flow<Value> {
        let constant = match (bound, &place.ty) {
            (None, _) => return Ok(self.ir.bit(true)),
            (Some(Bound::Literal(literal)), Type::Scalar(scalar)) => self.literal(literal, *scalar),
            (Some(Bound::Literal(_)), _) => return self.ill_typed("a scalar"),
            (Some(Bound::Constant(slot)), _) => self.slot_constant(slot, "constant")?,
        };
        self.compare(op, place.clone(), self.hold("constant", constant), Order::STRUCTURAL)
    }
}

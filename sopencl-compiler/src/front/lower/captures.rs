//! Which ends a closure takes with it. rustc decides that from the closure's body, field by field, and so does this.

use super::Lowerer;
use super::instance::{Binding, Resolved};
use super::iterator::is_standard_iterator;
use super::method::takes_self;
use crate::front::syntax::{Arm, BindingMode, Closure, Expr, Head, Kind, Pattern, SlotId, VariableId};
use crate::interface::types::{RecordKind, Type};

/// The positions of the fields that lead from a variable to a part of it.
pub type Path = Vec<usize>;

/// Whether a use moves a value. Only rustc knows all types that are `Copy`, and where it reborrows a `&mut`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Moves {
    No,
    Perhaps,
    Yes,
}

/// A part of a variable that a closure's body names.
pub struct Mention {
    pub variable: VariableId,
    pub path: Path,
    pub moves: Moves,
}

/// A place expression, or what a pattern matches.
#[derive(Clone)]
struct Part {
    variable: VariableId,
    path: Path,
    ty: Type,
    /// Rust captures no part of an enum or an array alone, so the path ends at the first.
    is_divisible: bool,
}

impl Part {
    fn field(&self, position: usize) -> Self {
        let is_divisible = self.is_divisible && !self.ty.is_sum();
        let path = self.path.iter().copied().chain(is_divisible.then_some(position)).collect();
        Self { variable: self.variable, path, ty: self.ty.fields()[position].ty.clone(), is_divisible }
    }
}

/// The parts of `variable` that the closure captures, each with whether it takes it by value.
pub fn captured_parts(closure: &Closure, mentions: &[Mention], variable: VariableId) -> Vec<(Path, bool)> {
    let own = || mentions.iter().filter(|mention| mention.variable == variable);
    let mut paths: Vec<_> = own().map(|mention| &mention.path).collect();
    paths.sort();
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
    let is_moved = |path: &Path| closure.is_move || own().any(|it| it.moves == Moves::Yes && it.path.starts_with(path));
    paths.into_iter().map(|path| (path.clone(), is_moved(path))).collect()
}

impl Lowerer<'_> {
    pub fn mentions(&self, closure: &'static Closure) -> Vec<Mention> {
        let mut walk = Walk { lowerer: self, closure, mentions: Vec::new(), is_in_move: false };
        walk.value(&closure.body);
        walk.mentions
    }

    fn moves_by_value(&self, ty: &Type) -> Moves {
        let moves = if self.owns_ends(ty) { Moves::Yes } else { moves_without_ends(ty) };
        // A function that knows a type only by a trait moves it, though it be `Copy`.
        let may_be_opaque = self.activation.instance.function.syntax.has_opaque && !matches!(ty, Type::Scalar(_));
        if may_be_opaque { moves.max(Moves::Perhaps) } else { moves }
    }

    /// Whether a call may use up a closure of this type.
    fn may_be_called_once(&self, ty: &Type) -> bool {
        let may_move_a_capture = || ty.fields().iter().any(|field| self.moves_by_value(&field.ty) != Moves::No);
        self.is_called_once(ty) || !self.owns_ends(ty) && self.is_own_closure(ty) && may_move_a_capture()
    }
}

fn moves_without_ends(ty: &Type) -> Moves {
    match (ty, ty.record_kind()) {
        // A value's type does not tell `&mut` from `&`.
        (Type::Reference { .. }, _) | (_, Some(RecordKind::Closure(_))) => Moves::Perhaps,
        (_, kind) if kind == Some(RecordKind::Task) || is_standard_iterator(ty) => Moves::Yes,
        _ => {
            let may_lack_copy = ty.declaration().is_some_and(|(_, declaration)| declaration.may_lack_copy());
            ty.parts().map(moves_without_ends).fold(if may_lack_copy { Moves::Perhaps } else { Moves::No }, Moves::max)
        }
    }
}

struct Walk<'w, 'a> {
    lowerer: &'w Lowerer<'a>,
    closure: &'static Closure,
    mentions: Vec<Mention>,
    /// Inside another closure, which is `move`.
    is_in_move: bool,
}

impl Walk<'_, '_> {
    fn mention(&mut self, part: Part, is_by_value: bool) {
        let moves = if is_by_value || self.is_in_move { self.lowerer.moves_by_value(&part.ty) } else { Moves::No };
        self.mentions.push(Mention { variable: part.variable, path: part.path, moves });
    }

    /// The captured part that `expr` names. Anything else is walked, and gives none.
    fn place(&mut self, expr: &'static Expr) -> Option<Part> {
        match expr.1 {
            Kind::Variable(variable) => {
                self.closure.captures.iter().find(|capture| capture.variable == variable)?;
                let Binding::Bound(place) = &self.lowerer.activation.variables[variable] else { return None };
                return Some(Part { variable, path: Path::new(), ty: place.ty.clone(), is_divisible: true });
            }
            Kind::Field(record, name) => {
                let record = self.place(record)?;
                match record.ty.position(name) {
                    Some(position) => return Some(record.field(position)),
                    None => self.mention(record, false),
                }
            }
            Kind::Index(base, index, _) => {
                self.borrow(base);
                self.value(index);
            }
            Kind::Deref(reference) => self.borrow(reference),
            _ => self.value(expr),
        }
        None
    }

    fn visit(&mut self, expr: &'static Expr, is_by_value: impl FnOnce(&Lowerer, &Type) -> bool) {
        if let Some(part) = self.place(expr) {
            let is_by_value = self.lowerer.moves_by_value(&part.ty) != Moves::No && is_by_value(self.lowerer, &part.ty);
            self.mention(part, is_by_value);
        }
    }

    fn borrow(&mut self, expr: &'static Expr) {
        self.visit(expr, |_, _| false);
    }

    fn values(&mut self, exprs: impl IntoIterator<Item = &'static Expr>) {
        exprs.into_iter().for_each(|expr| self.value(expr));
    }

    /// A helper copies or reborrows a reference, unless it may take it as a closure or an iterator.
    fn arguments(&mut self, slot: SlotId, name: &'static str, arguments: &'static [Expr]) {
        let reborrows = |lowerer: &Lowerer| match lowerer.resolve(slot, name) {
            Ok(Resolved::Function(helper)) => !helper.function.syntax.has_opaque,
            _ => false,
        };
        for argument in arguments {
            self.visit(argument, |lowerer, ty| ty.indirections() == 0 || !reborrows(lowerer));
        }
    }

    fn value(&mut self, expr: &'static Expr) {
        match expr.1 {
            Kind::Literal(..) | Kind::Constant(..) | Kind::Text | Kind::Declare(_) | Kind::Local(..) => {}
            Kind::Panic(_) => {}
            Kind::Variable(_) | Kind::Field(..) | Kind::Index(..) | Kind::Deref(_) => self.visit(expr, |_, _| true),
            Kind::Borrow { place, .. } => self.borrow(place),
            Kind::Compare(_, left, right, _) => [left, right].into_iter().for_each(|side| self.borrow(side)),
            Kind::Assign(target, value) | Kind::Update(_, target, value, _) => {
                self.borrow(target);
                self.value(value);
            }

            Kind::Tuple(parts) | Kind::Array(parts) | Kind::Block(parts) => self.values(parts),
            Kind::Call(slot, arguments) => self.arguments(slot, "", arguments),
            Kind::Repeat(inner, _) | Kind::Present(inner) | Kind::Negate(inner, _) | Kind::Not(inner, _) => {
                self.value(inner)
            }
            Kind::Cast(inner, _) | Kind::Coerce(inner, _) | Kind::Try(inner, ..) => self.value(inner),
            Kind::Labelled(_, inner) | Kind::Break(_, inner) => self.value(inner),
            Kind::Binary(_, a, b, _) | Kind::And(a, b) | Kind::Or(a, b) | Kind::FailIf(a, b, _) => self.values([a, b]),
            Kind::Range { start, end, .. } => self.values(start.into_iter().chain(end)),
            Kind::If(condition, then, otherwise) => self.values([condition, then, otherwise]),
            Kind::Struct(_, _, fields, base) => {
                self.values(fields.iter().map(|(_, field)| field));
                let Some(base) = base.and_then(|base| self.place(base)) else { return };
                let given: Vec<_> = fields.iter().filter_map(|(name, _)| base.ty.position(name)).collect();
                let others = (0..base.ty.fields().len()).filter(|position| !given.contains(position));
                others.for_each(|position| self.mention(base.field(position), true));
            }

            Kind::Closure(inner) => {
                let outer = self.is_in_move;
                self.is_in_move |= inner.is_move;
                self.value(&inner.body);
                self.is_in_move = outer;
            }
            Kind::CallClosure(callee, arguments) => {
                self.visit(callee, |lowerer, ty| lowerer.may_be_called_once(ty));
                self.values(arguments);
            }
            Kind::Method(name, arguments, slot) | Kind::Unbuilt(name, arguments, slot) => {
                let [receiver, others @ ..] = arguments else { return };
                self.visit(receiver, |lowerer, ty| match lowerer.resolve(slot, name) {
                    Ok(Resolved::Function(method)) => method.function.params[0].indirections() == 0,
                    _ => takes_self(name, others.len(), ty),
                });
                self.arguments(slot, name, others);
            }

            Kind::Bind(pattern, value) | Kind::Matches(pattern, value) => self.matched(value, [pattern]),
            Kind::LetElse(pattern, value, otherwise) => {
                self.matched(value, [pattern]);
                self.value(otherwise);
            }
            Kind::Match(scrutinee, arms) => {
                self.matched(scrutinee, arms.iter().map(|arm| &arm.pattern));
                arms.iter().for_each(|Arm { guard, body, .. }| self.values(guard.iter().chain([body])));
            }
            Kind::Loop(repeat) => match &repeat.head {
                Head::Forever => self.value(&repeat.body),
                Head::While(head) | Head::For(_, head) => self.values([head, &repeat.body]),
            },
        }
    }

    fn matched(&mut self, scrutinee: &'static Expr, patterns: impl IntoIterator<Item = &'static Pattern>) {
        let part = self.place(scrutinee);
        for pattern in patterns {
            pattern.targets().into_iter().for_each(|target| self.borrow(target));
            part.iter().for_each(|part| self.pattern(pattern, part.clone()));
        }
    }

    fn pattern(&mut self, pattern: &'static Pattern, part: Part) {
        match *pattern {
            Pattern::Wild => {}
            Pattern::Binding(_, mode) => self.mention(part, mode != BindingMode::Reference),
            Pattern::Place(_) => self.mention(part, true),
            Pattern::Both(first, second) => [first, second].into_iter().for_each(|it| self.pattern(it, part.clone())),
            Pattern::Or(sides) => sides.iter().for_each(|side| self.pattern(side, part.clone())),
            Pattern::Typed(_, inner) => self.pattern(inner, part),
            Pattern::List { before, rest, after } if let Type::Array(element, _) = &part.ty => {
                let element = Part { ty: (**element).clone(), is_divisible: false, ..part.clone() };
                before.iter().chain(rest).chain(after).for_each(|inner| self.pattern(inner, element.clone()));
            }
            Pattern::Named(..) | Pattern::Struct(_) | Pattern::List { .. } if part.ty.record_kind().is_some() => {
                if part.ty.is_sum() {
                    self.mention(part.clone(), false);
                }
                // Lowering the body reports a pattern that is refused.
                let fields = self.lowerer.field_patterns(pattern, &part.ty).unwrap_or_default();
                fields.into_iter().for_each(|(inner, position)| self.pattern(inner, part.field(position)));
            }
            _ => self.mention(part, false),
        }
    }
}

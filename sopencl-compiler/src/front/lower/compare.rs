//! Comparisons: of scalars, of aggregates field by field as `#[derive]` does, and through the user's own `impl`.

use super::builder::Builder;
use super::coerce::is_alike;
use super::expr::Use;
use super::instance::{Instance, Resolved};
use super::value::{Object, Place, Typed};
use super::{Flow, Lowerer};
use crate::ErrorKind;
use crate::config::tuning::front::STRAIGHT_LINE_ELEMENTS;
use crate::front::resolve::comparison::Derivable;
use crate::front::syntax::{Comparison, Expr, SlotId};
use crate::interface::sums::TAG;
use crate::interface::types::{RecordKind, Scalar, Type};
use crate::ir::{Operator, Value};
use std::rc::Rc;

/// The user's methods that a comparison calls.
pub type Overloads<'o> = &'o [Rc<Instance>];

/// What compares the user's types: the methods of a trait, or, in a pattern, nothing but their fields.
#[derive(Clone, Copy)]
pub struct Order<'o> {
    of_trait: Option<Derivable>,
    overloads: Overloads<'o>,
}

impl<'o> Order<'o> {
    pub const STRUCTURAL: Self = Self { of_trait: None, overloads: &[] };

    fn behind(function: &str, overloads: Overloads<'o>) -> Self {
        Self { of_trait: Derivable::behind(function), overloads }
    }
}

impl Comparison {
    const METHODS: [(Self, &str); 6] =
        [(Self::Eq, "eq"), (Self::Ne, "ne"), (Self::Lt, "lt"), (Self::Le, "le"), (Self::Gt, "gt"), (Self::Ge, "ge")];

    /// The name of its trait's method.
    fn method(self) -> &'static str {
        Self::METHODS[self as usize].1
    }

    pub(super) fn named(method: &str) -> Option<Self> {
        Self::METHODS.into_iter().find(|&(_, name)| name == method).map(|(op, _)| op)
    }
}

/// How one value stands to another. None of the three holds where a NaN decides.
#[derive(Clone, Copy)]
struct Relation {
    less: Value,
    equal: Value,
    greater: Value,
}

impl Relation {
    fn holds(self, op: Comparison, ir: &Builder) -> Value {
        match op {
            Comparison::Eq => self.equal,
            Comparison::Ne => ir.not(self.equal),
            Comparison::Lt => self.less,
            Comparison::Le => ir.or(self.less, self.equal),
            Comparison::Gt => self.greater,
            Comparison::Ge => ir.or(self.greater, self.equal),
        }
    }

    /// `next` breaks a tie, where it `counts`.
    fn then(self, next: Self, counts: Value, ir: &Builder) -> Self {
        let decides = ir.and(self.equal, counts);
        Self {
            less: ir.or(self.less, ir.and(decides, next.less)),
            equal: ir.and(self.equal, ir.or(next.equal, ir.not(counts))),
            greater: ir.or(self.greater, ir.and(decides, next.greater)),
        }
    }

    fn tie(ir: &Builder) -> Self {
        Self { less: ir.bit(false), equal: ir.bit(true), greater: ir.bit(false) }
    }

    fn object(self) -> Object {
        Object::tuple([self.less, self.equal, self.greater].map(Object::bool))
    }

    /// As `partial_cmp` gives it.
    fn ordering(self, ir: &Builder) -> Object {
        let sign = ir.select(self.less, ir.constant(u64::MAX, 8), ir.resize(self.greater, 8));
        let ordering = Object::scalar(sign, Scalar::ORDERING);
        Object::option(ir.or(self.holds(Comparison::Le, ir), self.greater), ordering)
    }
}

impl Builder {
    pub fn compare(&self, op: Comparison, a: Typed, b: Value) -> Value {
        let float = |operator| self.apply(operator, &[a.value, b], 1);
        match (op, a.scalar.is_float()) {
            (Comparison::Ne, _) => self.not(self.compare(Comparison::Eq, a, b)),
            (Comparison::Gt, _) => self.compare(Comparison::Lt, a.with(b), a.value),
            (Comparison::Ge, _) => self.compare(Comparison::Le, a.with(b), a.value),
            (Comparison::Eq, true) => float(Operator::FloatEqual),
            (Comparison::Lt, true) => float(Operator::FloatLess),
            (Comparison::Le, true) => float(Operator::FloatLessEqual),
            (Comparison::Eq, false) => self.equal(a.value, b),
            (Comparison::Lt, false) => self.less(a.value, b, a.signed()),
            (Comparison::Le, false) => self.at_most(a.value, b, a.signed()),
        }
    }

    fn relate(&self, a: Typed, b: Value) -> Relation {
        let [less, equal, greater] = [Comparison::Lt, Comparison::Eq, Comparison::Gt].map(|op| self.compare(op, a, b));
        Relation { less, equal, greater }
    }
}

impl Lowerer<'_> {
    pub fn comparison(
        &mut self,
        op: Comparison,
        left: &'static Expr,
        right: &'static Expr,
        slot: Option<SlotId>,
    ) -> Flow<Value> {
        let mut left = self.place(left, Use::Read)?;
        if let Type::Scalar(_) = left.ty {
            // The right side may change it.
            let now = self.read(&left)?;
            left = self.hold("value", now);
        }
        let right = self.place(right, Use::Read)?;
        match slot.map(|slot| self.resolve(slot, op.method())).transpose()? {
            Some(Resolved::Standard(call)) => self.compare_through(op, left, right, &call.overloads),
            _ => self.compare_through(op, left, right, &[]),
        }
    }

    /// A method of `PartialEq`, `PartialOrd`, or `Ord::cmp`.
    pub fn compare_by_name(&mut self, name: &str, left: Place, right: Place, overloads: Overloads) -> Flow<Object> {
        if let Some(op) = Comparison::named(name) {
            return self.compare_through(op, left, right, overloads).map(Object::bool);
        }
        let ordering = self.relate(left, right, Order::behind(name, overloads))?.ordering(self.ir);
        Ok(if name == "cmp" { ordering.field(1) } else { ordering })
    }

    pub fn compare_through(&mut self, op: Comparison, left: Place, right: Place, overloads: Overloads) -> Flow<Value> {
        let (left, right) = (self.peel(left)?, self.peel(right)?);
        match self.call_overload(op.method(), &left, &right, overloads)? {
            Some(answer) => Ok(self.scalar(answer)?.value),
            None => self.compare(op, left, right, Order::behind(op.method(), overloads)),
        }
    }

    pub fn compare(&mut self, op: Comparison, left: Place, right: Place, order: Order) -> Flow<Value> {
        let (left, right) = (self.peel(left)?, self.peel(right)?);
        if matches!(left.ty, Type::Scalar(_)) && order.overloads.is_empty() {
            self.check_derived(&left.ty, &right.ty, order)?;
            let (a, b) = self.read_scalars(&left, &right)?;
            return Ok(self.ir.compare(op, a, b));
        }
        Ok(self.relate(left, right, order)?.holds(op, self.ir))
    }

    /// `min`, `max` or `clamp`, with the comparisons that `Ord` makes.
    pub fn extreme(&mut self, name: &str, own: Object, others: &[Object], overloads: Overloads) -> Flow<Object> {
        if let Some(method) = overloads.iter().find(|method| method.function.syntax.name == name) {
            return self.inline(method.clone(), [&[own], others].concat());
        }
        if self.owns_ends(&own.ty) {
            return self.no_hardware(name);
        }
        let holds = |this: &mut Self, op, a: &Object, b: &Object| {
            this.compare_through(op, this.hold("value", a.clone()), this.hold("value", b.clone()), overloads)
        };
        // The receiver may have been followed to its target.
        let own = self.follow(own, others[0].ty.indirections())?;
        match (name, others) {
            ("min" | "max", [other]) => {
                let is_less = holds(self, Comparison::Lt, other, &own)?;
                if name == "min" {
                    self.choose_value(is_less, other, &own)
                } else {
                    self.choose_value(is_less, &own, other)
                }
            }
            (_, [low, high]) => {
                let is_range = holds(self, Comparison::Le, low, high)?;
                self.ir.check(is_range, ErrorKind::Panic, "`clamp` needs `min <= max`");
                let is_below = holds(self, Comparison::Lt, &own, low)?;
                let no = self.ir.not(is_below);
                let is_above = self.and_lazily(no, overloads, |this| holds(this, Comparison::Gt, &own, high))?;
                let lowered = self.choose_value(is_above, high, &own)?;
                self.choose_value(is_below, low, &lowered)
            }
            _ => self.ill_typed("other arguments"),
        }
    }

    pub fn choose_value(&mut self, condition: Value, if_set: &Object, if_clear: &Object) -> Flow<Object> {
        match if_set.as_scalar().zip(if_clear.as_scalar()) {
            Some((a, b)) => Ok(a.with(self.ir.select(condition, a.value, b.value)).into()),
            None => self.branch(condition, |_| Ok(if_set.clone()), |_| Ok(if_clear.clone())),
        }
    }

    pub fn range_contains(&mut self, range: &Place, inclusive: bool, item: Place, overloads: Overloads) -> Flow<Value> {
        let ir = self.ir;
        range.ty.fields().iter().enumerate().try_fold(ir.bit(true), |all, (position, bound)| {
            let bound_place = ir.field(range, position);
            let item = item.clone();
            self.and_lazily(all, overloads, |this| match bound.name {
                "start" => this.compare_through(Comparison::Le, bound_place, item, overloads),
                "is_exhausted" => this.read(&bound_place).and_then(|flag| Ok(ir.not(this.scalar(flag)?.value))),
                _ if inclusive => this.compare_through(Comparison::Le, item, bound_place, overloads),
                _ => this.compare_through(Comparison::Lt, item, bound_place, overloads),
            })
        })
    }

    /// `first && second`. Only the user's code can fault or have an effect, so only that needs a branch.
    pub fn and_lazily(
        &mut self,
        first: Value,
        overloads: Overloads,
        second: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        if overloads.is_empty() { Ok(self.ir.and(first, second(self)?)) } else { self.both(first, second) }
    }

    fn call_overload(&mut self, name: &str, left: &Place, right: &Place, overloads: Overloads) -> Flow<Option<Object>> {
        for method in overloads.iter().filter(|method| method.function.syntax.name == name) {
            if let [first, second] = &method.function.params[..]
                && is_alike(first, &left.ty)
                && is_alike(second, &right.ty)
            {
                let arguments = vec![self.adjusted(left.clone(), first)?, self.adjusted(right.clone(), second)?];
                return self.inline(method.clone(), arguments).map(Some);
            }
        }
        Ok(None)
    }

    /// Refuses to compare field by field unless that is what Rust does.
    fn check_derived(&self, left: &Type, right: &Type, order: Order) -> Flow<()> {
        let is_missing = |of_trait: &Derivable| {
            left.declaration().is_some_and(|(_, declaration)| !declaration.derives.contains(&of_trait.name))
        };
        if let Some(of_trait) = order.of_trait.filter(is_missing) {
            return self.refuse(of_trait.advice(left));
        }
        if left.record_kind() == Some(RecordKind::Text) {
            return self.refuse(Derivable::PARTIAL_EQ.advice(left));
        }
        self.check_alike(left, right)
    }

    fn read_scalars(&mut self, left: &Place, right: &Place) -> Flow<(Typed, Value)> {
        let (a, b) = (self.read(left)?, self.read(right)?);
        let (a, b) = (self.scalar(a)?, self.scalar(b)?);
        #[cfg(feature = "crates")]
        let (a, b) = self.ir.comparable(a, b);
        Ok((a, b.value))
    }

    fn relate(&mut self, left: Place, right: Place, order: Order) -> Flow<Relation> {
        let ir = self.ir;
        let left = self.peel(left)?;
        let right = self.peel(right)?;
        if let Some(of_trait) = order.of_trait
            && let Some(answer) = self.call_overload(of_trait.required, &left, &right, order.overloads)?
        {
            return self.relation_of(answer);
        }
        self.check_derived(&left.ty, &right.ty, order)?;
        let field =
            |this: &mut Self, position| this.relate(ir.field(&left, position), ir.field(&right, position), order);
        match &left.ty {
            _ if left.ty.is_sum() => self.relate_variants(&left, &right, order),
            Type::Record(record) => (0..record.fields.len()).try_fold(Relation::tie(ir), |all, position| {
                self.break_tie(all, ir.bit(true), order, |this| field(this, position))
            }),
            Type::Array(..) | Type::Slice(_) => self.relate_elements(&left, &right, order),
            _ => self.read_scalars(&left, &right).map(|(a, b)| ir.relate(a, b)),
        }
    }

    /// The tags decide, and then the fields of the variant that both are.
    fn relate_variants(&mut self, left: &Place, right: &Place, order: Order) -> Flow<Relation> {
        let ir = self.ir;
        let (own, other) = self.read_scalars(&ir.field(left, TAG), &ir.field(right, TAG))?;
        let tag = if ir.as_constant(other).is_some() { other } else { own.value };
        // Variants share fields, but each has its own in the order of their offsets.
        let mut positions: Vec<_> = (TAG + 1..left.ty.fields().len()).collect();
        positions.sort_by_key(|&position| left.ty.fields()[position].offset);
        positions.into_iter().try_fold(ir.relate(own, other), |so_far, position| {
            let counts = ir.has_field(&left.ty, tag, position);
            if ir.as_constant(counts) == Some(0) || right.ty.fields()[position].ty.is_never() {
                return Ok(so_far);
            }
            self.break_tie(so_far, counts, order, |this| {
                this.relate(ir.field(left, position), ir.field(right, position), order)
            })
        })
    }

    /// What `eq`, `cmp` or `partial_cmp` gave.
    fn relation_of(&mut self, answer: Object) -> Flow<Relation> {
        let ir = self.ir;
        let is_option = answer.as_scalar().is_none();
        let is_ordered = if is_option { self.scalar(answer.field(0))?.value } else { ir.bit(true) };
        let sign = self.scalar(if is_option { answer.field(1) } else { answer })?;
        if sign.scalar == Scalar::Bool {
            return Ok(Relation { equal: sign.value, ..Relation::tie(ir) });
        }
        let Relation { less, equal, greater } = ir.relate(sign, ir.like(sign.value, 0));
        Ok(Relation {
            less: ir.and(is_ordered, less),
            equal: ir.and(is_ordered, equal),
            greater: ir.and(is_ordered, greater),
        })
    }

    /// [`Relation::then`], where the user's code runs only if it decides.
    fn break_tie(
        &mut self,
        so_far: Relation,
        counts: Value,
        order: Order,
        next: impl FnOnce(&mut Self) -> Flow<Relation>,
    ) -> Flow<Relation> {
        let ir = self.ir;
        if order.overloads.is_empty() {
            return Ok(so_far.then(next(self)?, counts, ir));
        }
        let bits =
            self.branch(ir.and(so_far.equal, counts), |this| Ok(next(this)?.object()), |_| Ok(so_far.object()))?;
        let mut bit = |position| Ok(self.scalar(bits.field(position))?.value);
        Ok(Relation { less: bit(0)?, equal: bit(1)?, greater: bit(2)? })
    }

    fn relate_elements(&mut self, left: &Place, right: &Place, order: Order) -> Flow<Relation> {
        let ir = self.ir;
        let common = self.ir.lesser(left.length, right.length);
        let lengths = ir.relate(Typed { value: left.length, scalar: Scalar::USIZE }, right.length);
        // `==` compares the lengths first.
        let is_equality = order.of_trait.is_some_and(|of_trait| of_trait.required == "eq");
        let counts = if is_equality && !order.overloads.is_empty() { lengths.equal } else { ir.bit(true) };
        let step = |this: &mut Self, so_far: Relation, at| {
            this.break_tie(so_far, counts, order, |this| {
                this.relate(ir.element(left, at), ir.element(right, at), order)
            })
        };
        let elements = if let Some(count @ ..=STRAIGHT_LINE_ELEMENTS) = ir.as_constant(common) {
            (0..count).try_fold(Relation::tie(ir), |so_far, at| step(self, so_far, ir.constant(at, 64)))?
        } else {
            let [less, equal, greater] = [false, true, false].map(|set| ir.register("order", ir.bit(set), ir.depth()));
            let so_far = || Relation { less: ir.get(less), equal: ir.get(equal), greater: ir.get(greater) };
            self.count_to(common, |this, at| {
                let next = step(this, so_far(), at)?;
                [(less, next.less), (equal, next.equal), (greater, next.greater)]
                    .into_iter()
                    .for_each(|(to, bit)| ir.set(to, bit));
                Ok(())
            })?;
            so_far()
        };
        Ok(elements.then(lengths, ir.bit(true), ir))
    }
}

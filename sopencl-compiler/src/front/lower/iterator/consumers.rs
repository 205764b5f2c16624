//! The methods that take items from an iterator, and give something else.

use super::extremes::Ranking;
use super::wide::is_wide_range;
use super::{Demand, iterator};
use crate::front::lower::instance::Standard;
use crate::front::lower::memory::is_writable;
use crate::front::lower::sum::VALUE;
use crate::front::lower::value::{Object, Place, Typed};
use crate::front::lower::{Flow, Lowerer};
use crate::front::syntax::BinaryOp;
use crate::interface::iterator::IteratorKind::*;
use crate::interface::types::{RecordKind, Scalar, Type};

/// From what has been gathered so far and an item, to what is gathered then.
type Step<'s, L> = &'s dyn Fn(&mut L, Object, Object) -> Flow<Object>;

impl Lowerer<'_> {
    /// The methods that leave the rest of `it` where it is.
    pub(super) fn take_from(&mut self, call: &Standard, it: &Place, mut arguments: Vec<Object>) -> Flow<Object> {
        let ir = self.ir;
        let from_back = matches!(call.name, "next_back" | "nth_back" | "rfind" | "rposition");
        match (call.name, &arguments[..]) {
            ("by_ref", []) => self.state(it.clone()).map(Object::reference),
            ("len", []) => self.length(it).map(Object::usize),
            ("is_empty", []) if is_wide_range(&it.ty) => Ok(Object::bool(ir.not(self.is_any_in_wide(it)?))),
            ("is_empty", []) => Ok(Object::bool(ir.equals(self.length(it)?, 0))),
            ("remainder", []) => self.remainder(it),
            ("next" | "next_back", []) => self.next(it, from_back),
            ("nth" | "nth_back", [count]) => {
                let source = self.source(it, from_back)?;
                let item = self.first_of(iterator(Skip, [source, count.clone(), Object::usize(ir.usize(1))]))?;
                let (is_some, _) = self.open(item.clone())?;
                self.when(ir.not(is_some), |this| this.close_range(it, from_back)).map(|()| item)
            }
            ("find" | "rfind" | "find_map", [closure]) => {
                let (kind, source) =
                    (if call.name == "find_map" { FilterMap } else { Filter }, self.source(it, from_back)?);
                self.first_of(iterator(kind, [source, closure.clone()]))
            }
            ("position" | "rposition", [_]) => self.locate(it, from_back, arguments.remove(0), true),
            ("any" | "all", [_]) => {
                let found = self.locate(it, false, arguments.remove(0), call.name == "any")?;
                let (is_found, _) = self.open(found)?;
                Ok(Object::bool(if call.name == "any" { is_found } else { ir.not(is_found) }))
            }
            ("try_fold", [initial, step]) => self.try_fold(it, Some(initial), step),
            ("try_for_each", [visit]) => self.try_fold(it, None, visit),
            ("peek" | "peek_mut" | "next_if" | "next_if_eq", _) => self.peek(call.name, it, arguments),
            (name, _) => self.no_hardware(name),
        }
    }

    /// The methods that use `it` up.
    pub(super) fn consume(&mut self, call: &Standard, it: &Place, arguments: Vec<Object>) -> Flow<Object> {
        let ir = self.ir;
        let is_max = call.name.starts_with("max");
        match (call.name, &arguments[..]) {
            ("into_remainder", []) => self.remainder(it),
            ("count", []) if self.is_pure(&it.ty)? => self.length(it).map(Object::usize),
            ("count", []) => self.fold(it, false, Object::usize(ir.usize(0)), &|this, count, item| {
                this.drop_value(item)?;
                this.arithmetic(BinaryOp::Add, count, Object::usize(ir.usize(1)))
            }),
            ("last", []) if self.is_pure(&it.ty)? && self.sequence(it)?.length(ir).is_some() => self.next(it, true),
            ("last", []) => self.reduce(it, &|this, before, item| this.drop_value(before).map(|()| item)),
            ("sum" | "product", []) => {
                let op = if call.name == "sum" { BinaryOp::Add } else { BinaryOp::Mul };
                #[cfg(feature = "crates")]
                if let Some(ty) = call.result.as_ref().filter(|ty| ty.is_of_crate())
                    && ty == self.item_type(&it.ty)?.pointee()
                {
                    return self.crate_total(op, it, ty);
                }
                let identity = self.identity_of(op, call.result.as_ref(), it)?;
                self.fold(it, false, identity, &|this, total, item| this.arithmetic(op, total, item))
            }
            ("for_each", [visit]) => {
                let visit = self.callable(visit.clone())?;
                self.fold(it, false, Object::unit(), &|this, _, item| this.call_value(&visit, vec![item]))
            }
            ("fold" | "rfold", [initial, step]) => {
                let step = self.callable(step.clone())?;
                let step = |this: &mut Self, all, item| this.call_value(&step, vec![all, item]);
                self.fold(it, call.name == "rfold", initial.clone(), &step)
            }
            ("reduce", [step]) => {
                let step = self.callable(step.clone())?;
                self.reduce(it, &|this, all, item| this.call_value(&step, vec![all, item]))
            }
            ("min" | "max", []) => self.best(it, is_max, Ranking::Own),
            ("min_by_key" | "max_by_key", [key]) => {
                self.callable(key.clone()).and_then(|key| self.best(it, is_max, Ranking::ByKey(key)))
            }
            ("min_by" | "max_by", [order]) => {
                self.callable(order.clone()).and_then(|order| self.best(it, is_max, Ranking::By(order)))
            }
            (name, _) => self.no_hardware(name),
        }
    }

    /// Takes every item, for what its closures do.
    pub fn drain(&mut self, iterator: &Place) -> Flow<()> {
        self.feed(iterator, Demand::FOLD, &|this, item| this.drop_value(item))
    }

    /// `it` as the inside of an adaptor: borrowed if it is live.
    fn source(&mut self, it: &Place, from_back: bool) -> Flow<Object> {
        let source = if is_writable(it) { Object::reference(it.clone()) } else { self.read(it)? };
        Ok(if from_back { iterator(Rev, [source]) } else { source })
    }

    fn first_of(&mut self, iterator: Object) -> Flow<Object> {
        self.next(&self.hold("iterator", iterator), false)
    }

    /// The position of the first item for which `predicate` gives `wanted`.
    fn locate(&mut self, it: &Place, from_back: bool, predicate: Object, wanted: bool) -> Flow<Object> {
        let ir = self.ir;
        let predicate = self.callable(predicate)?;
        let numbered = iterator(Enumerate, [self.source(it, false)?, Object::usize(ir.usize(0))]);
        let none = self.none_of(&Type::Scalar(Scalar::USIZE))?;
        let found = self.variable("position", none, ir.depth())?;
        self.with_exit(|this, exit| {
            this.feed(&this.hold("iterator", numbered), Demand { from_back, ..Demand::ALL }, &|this, pair| {
                let answer = this.test(&predicate, pair.field(1))?;
                this.when(if wanted { answer } else { ir.not(answer) }, |this| {
                    this.write(&found, this.ir.some(pair.field(0)))?;
                    this.leave_if(true, exit)
                })
            })
        })?;
        self.read(&found)
    }

    pub fn fold(&mut self, it: &Place, from_back: bool, initial: Object, step: Step<Self>) -> Flow<Object> {
        let all = self.variable("total", initial, self.ir.depth())?;
        self.feed(it, Demand { from_back, ..Demand::FOLD }, &|this, item| {
            let before = this.read(&all)?;
            step(this, before, item).and_then(|after| this.write(&all, after))
        })?;
        self.read(&all)
    }

    /// Stops at the first `None` or `Err`. Without an initial value, `step` takes only the item.
    fn try_fold(&mut self, it: &Place, initial: Option<&Object>, step: &Object) -> Flow<Object> {
        let ir = self.ir;
        let params: Vec<_> = initial.map(|all| all.ty.clone()).into_iter().chain([self.item_type(&it.ty)?]).collect();
        let (ty, first) = (self.outcome_of(&step.ty, &params)?.result, initial.cloned().unwrap_or_else(Object::unit));
        let first = match ty.record_kind() {
            Some(RecordKind::Option) => ir.some(first),
            Some(RecordKind::Result) => self.completed(ir.ok(first), Some(&ty))?,
            _ => return self.refuse("this closure must give an `Option` or a `Result`"),
        };
        let (step, latest) = (self.callable(step.clone())?, self.variable("total", first, ir.depth())?);
        self.with_exit(|this, exit| {
            this.feed(it, Demand::ALL, &|this, item| {
                let before = initial.map(|_| this.read_field(&latest, VALUE)).transpose()?;
                let after = this.call_value(&step, before.into_iter().chain([item]).collect())?;
                this.write(&latest, after)?;
                let goes_on = this.is_some(&latest)?;
                this.when(ir.not(goes_on), |this| this.leave_if(true, exit))
            })
        })?;
        self.read(&latest)
    }

    fn reduce(&mut self, it: &Place, step: Step<Self>) -> Flow<Object> {
        let item = self.item_type(&it.ty)?;
        let none = self.none_of(&item)?;
        self.fold(it, false, none, &|this, all, item| {
            let (is_begun, all) = this.open(all)?;
            let first = item.clone();
            this.branch(is_begun, |this| step(this, all, item), |_| Ok(first)).map(|all| this.ir.some(all))
        })
    }

    /// What a `sum` or a `product` of `it` starts from. Any `impl` of the user's names a type of theirs.
    fn identity_of(&mut self, op: BinaryOp, result: Option<&Type>, it: &Place) -> Flow<Object> {
        let item = self.item_type(&it.ty)?;
        let identity = result.filter(|&result| result == item.pointee()).and_then(|result| self.identity(op, result));
        identity.map_or_else(|| self.refuse("`sum` and `product` have hardware only for numbers: use `fold`"), Ok)
    }

    /// None unless the type is a number. A sum of floats starts at −0, as only that leaves every float as it is.
    pub fn identity(&self, op: BinaryOp, ty: &Type) -> Option<Object> {
        let ir = self.ir;
        if ty.overflow().is_some() {
            return Some(Object::record(ty.clone(), [self.identity(op, &ty.fields()[0].ty)?]));
        }
        let &Type::Scalar(scalar) = ty else { return None };
        let start = Typed { value: ir.constant((op == BinaryOp::Mul).into(), 8), scalar: Scalar::U8 };
        match op {
            _ if !scalar.is_float() && !scalar.is_integer() => None,
            BinaryOp::Add if scalar.is_float() => Some(ir.unary("neg", ir.cast(start, scalar)).into()),
            _ => Some(ir.cast(start, scalar).into()),
        }
    }
}

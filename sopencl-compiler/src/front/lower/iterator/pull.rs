//! The iterators that are defined by their `next`: the user's own, and those of the standard library that keep an item
//! or another iterator between two calls.

use super::feed::Body;
use super::wide::is_wide_range;
use super::{Demand, kind};
use crate::front::lower::instance::Instance;
use crate::front::lower::value::{Object, Place};
use crate::front::lower::{Flow, Lowerer};
use crate::front::resolve::iterator;
use crate::interface::iterator::IteratorKind::*;
use crate::interface::types::Type;
use crate::ir::Unroll;
use std::rc::Rc;

pub use crate::front::resolve::iterator::is_users;

impl Lowerer<'_> {
    pub(super) fn feed_pulled(&mut self, it: &Place, demand: Demand, body: Body<Self>) -> Flow<()> {
        let ir = self.ir;
        let it = &self.state(it.clone())?;
        let step = |this: &mut Self| this.pull(it, demand.from_back).and_then(|next| this.open(next));
        if demand.is_single {
            let (is_some, item) = step(self)?;
            return self.when(self.possibly(is_some), |this| body(this, item));
        }
        self.repeat(demand.unroll, None, |this, last| {
            let (is_some, item) = step(this)?;
            ir.set(last, ir.not(is_some));
            this.when(this.possibly(is_some), |this| body(this, item))
        })
    }

    /// `it` is live. Only a range can be taken from the back.
    fn pull(&mut self, it: &Place, from_back: bool) -> Flow<Object> {
        let ir = self.ir;
        let part = |position| ir.field(it, position);
        match kind(&it.ty) {
            None if is_wide_range(&it.ty) => self.pull_wide(it, from_back),
            None => {
                let next = self.next_of(&it.ty)?;
                self.inline(next, vec![Object::reference(it.clone())])
            }
            Some(FromFn) => self.call_value(&part(0), Vec::new()),
            Some(RepeatWith) => self.call_value(&part(0), Vec::new()).map(|item| self.ir.some(item)),
            Some(Successors) => {
                let next = self.read_field(it, 0)?;
                let (is_some, item) = self.open(next.clone())?;
                self.when(is_some, |this| {
                    let successor = this.call_value(&part(1), vec![this.lent(&item)])?;
                    this.write(&part(0), successor)
                })?;
                Ok(next)
            }
            Some(Cycle) => self.pull_cycle(&part(0), &part(1)),
            Some(Flatten) => self.pull_flattened(&part(0), &part(1)),
            Some(_) => self.ill_typed("an iterator with a `next` of its own"),
        }
    }

    /// The user's `next`. One instance serves all calls, so that the closures in it keep their types.
    fn next_of(&mut self, ty: &Type) -> Flow<Rc<Instance>> {
        if let Some((_, next)) = self.iterators.methods.iter().find(|(known, _)| known == ty) {
            return Ok(next.clone());
        }
        let next = Instance::new(iterator::next(ty).or_else(|refusal| self.refuse(refusal))?);
        self.iterators.methods.push((ty.clone(), next.clone()));
        Ok(next)
    }

    /// Refuses a reference to the user's iterator that may stand for something other than that iterator.
    pub(super) fn check_lent(&self, ty: &Type) -> Flow<()> {
        iterator::check_lent(ty).or_else(|refusal| self.refuse(refusal))
    }

    fn pull_cycle(&mut self, inner: &Place, original: &Place) -> Flow<Object> {
        let next = self.next(inner, false)?;
        let (is_some, _) = self.open(next.clone())?;
        self.branch(is_some, |_| Ok(next), |this| this.copy(inner, original).and_then(|()| this.next(inner, false)))
    }

    fn pull_flattened(&mut self, outer: &Place, begun: &Place) -> Flow<Object> {
        let ir = self.ir;
        let inner = &ir.field(begun, 1);
        let item = self.item_type(&inner.ty)?;
        let none = self.none_of(&item)?;
        let next = self.variable("item", none, ir.depth())?;
        self.repeat(Unroll::Auto, None, |this, last| {
            let is_begun = this.is_some(begun)?;
            this.when(is_begun, |this| {
                this.feed(inner, Demand::NEXT, &|this, item| this.write(&next, this.ir.some(item)))
            })?;
            let is_found = this.is_some(&next)?;
            let is_over = this.either(is_found, |this| {
                this.drop_place(begun)?;
                let (is_some, item) = this.next(outer, false).and_then(|next| this.open(next))?;
                let started = Object::option(is_some, this.iterator_of(item)?);
                this.write(begun, started).map(|()| ir.not(is_some))
            })?;
            ir.set(last, is_over);
            Ok(())
        })?;
        self.read(&next)
    }

    /// `peek`, `peek_mut`, `next_if` or `next_if_eq`.
    pub(super) fn peek(&mut self, name: &str, it: &Place, arguments: Vec<Object>) -> Flow<Object> {
        let ir = self.ir;
        let it = &self.state(it.clone())?;
        let (flag, peeked) = (&ir.field(it, 1), &ir.field(it, 2));
        let is_peeked = self.word_at(flag)?;
        self.when(ir.not(is_peeked), |this| {
            this.next(&ir.field(it, 0), false).and_then(|next| this.write(peeked, next))
        })?;
        let (is_some, item) = (self.is_some(peeked)?, ir.field(peeked, 1));
        let Some(wanted) = arguments.into_iter().next() else {
            return self.set_flag(flag, true).map(|()| Object::option(is_some, Object::reference(item)));
        };
        let wanted = self.callable(wanted)?;
        let is_taken = self.both(is_some, |this| match name {
            "next_if" => this.test(&wanted, Object::reference(item.clone())),
            _ => this.compare_by_name("eq", item.clone(), wanted, &[]).and_then(|equal| Ok(this.scalar(equal)?.value)),
        })?;
        self.write(flag, Object::bool(ir.not(is_taken)))?;
        Ok(Object::option(is_taken, self.take_if(is_taken, &item)?))
    }
}

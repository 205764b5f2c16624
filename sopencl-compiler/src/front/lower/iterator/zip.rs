//! `zip`, where it is no counted loop. One iterator then makes the loop, and the other is asked for an item in each
//! turn.

use super::counted::{Effects, is_random_access};
use super::feed::Body;
use super::stream::is_streamed;
use super::{Demand, iterator, kind};
use crate::front::lower::channels::is_receiver;
use crate::front::lower::memory::is_writable;
use crate::front::lower::value::{Object, Place};
use crate::front::lower::{Flow, Lowerer};
use crate::interface::iterator::IteratorKind::*;
use crate::interface::types::{RecordKind, Type};

/// Whether the standard library may be sure of its length, which a `fold` over a `zip` then goes by.
fn is_sized(ty: &Type) -> bool {
    let ty = ty.pointee();
    let part = |position: usize| is_sized(&ty.fields()[position].ty);
    match kind(ty) {
        None => matches!(ty.record_kind(), Some(RecordKind::Range { .. })),
        Some(Elements | Owned | Pieces(_) | RepeatN | Repeat | RepeatWith) => true,
        Some(Copied | Rev | Map | Enumerate | Take | Skip | StepBy | Flatten | Fuse | Peekable) => part(0),
        Some(Zip | Chain) => part(0) && part(1),
        Some(_) => false,
    }
}

/// Whether each of its items takes a loop to find.
fn searches(ty: &Type) -> bool {
    let ty = ty.pointee();
    match kind(ty) {
        Some(Filter | FilterMap | SkipWhile | Flatten | Skip | StepBy) => true,
        Some(Copied | Rev | Map | Inspect | MapWhile | TakeWhile | Scan | Enumerate | Take | Fuse | Zip) => {
            searches(&ty.fields()[0].ty)
        }
        _ => false,
    }
}

impl Lowerer<'_> {
    pub(super) fn zip(&mut self, first: Object, second: Object) -> Flow<Object> {
        let zip = iterator(Zip, [first, self.iterator_of(second)?]);
        if is_random_access(&zip.ty) {
            self.check_first(&zip.ty)?;
        }
        Ok(zip)
    }

    /// For a `zip` whose length Rust knows. It may or may not take one more item of the first when the second has
    /// ended.
    fn check_first(&mut self, zip: &Type) -> Flow<()> {
        if self.effects(&zip.fields()[0].ty)? < Effects::Writes {
            return Ok(());
        }
        self.refuse(
            "Rust leaves open whether this `zip` takes one item too many from its first iterator, and that would show: \
             make that one the second",
        )
    }

    pub(super) fn feed_zip(&mut self, it: &Place, demand: Demand, body: Body<Self>) -> Flow<()> {
        let ir = self.ir;
        let (first, second) = (&ir.field(it, 0), &ir.field(it, 1));
        let is_folded = demand.is_fold && is_sized(&it.ty);
        if is_folded {
            self.check_first(&it.ty)?;
        }
        // Nobody can tell when the items of such a first iterator are taken, so the second may make the loop.
        if !demand.is_single && !is_writable(it) && self.is_pure(&first.ty)? {
            if is_streamed(&second.ty) || self.is_in_step(&second.ty)? {
                return self.feed_in_step(first, second, demand, body);
            }
            if searches(&second.ty) {
                return self.feed_by_second(first, second, demand, body);
            }
        }
        // Rust takes no item too many here, and the length of the second is unknown. So that one is asked first.
        if is_folded && self.effects(&first.ty)? == Effects::Faults && !self.is_counted(&second.ty, false)? {
            if self.is_counted(&first.ty, false)? {
                return self.feed_by_second(first, second, demand, body);
            }
            if self.effects(&second.ty)? == Effects::None {
                let first = &self.state(first.clone())?;
                return self.feed_until(second, demand, body, &|this, item| {
                    let (is_some, own) = this.next(first, false).and_then(|next| this.open(next))?;
                    Ok((is_some, Object::tuple([own, item])))
                });
            }
        }
        if is_receiver(first.ty.pointee())
            && !demand.is_single
            && demand.limit.is_none()
            && !is_writable(it)
            && self.is_pure(&second.ty)?
        {
            self.feed_in_step(second, first, demand, &|this, pair| {
                body(this, Object::tuple([pair.field(1), pair.field(0)]))
            })?;
            // Rust takes one more item before it finds that the second has ended. A stream that has ended stays so.
            return self.next(first, false).map(drop);
        }
        let second = &self.peel(second.clone()).and_then(|second| self.state(second))?;
        let pair = |this: &mut Self, item| {
            let (is_some, other) = this.next(second, false).and_then(|next| this.open(next))?;
            Ok((is_some, Object::tuple([item, other])))
        };
        if !(is_random_access(&it.ty) || is_folded && self.is_counted(&second.ty, false)?) {
            return self.feed_until(first, demand, body, &pair);
        }
        // Rust knows the lengths here, and takes nothing from the first once the second is empty.
        self.feed_while_any(second, first, demand, &|this, item| {
            let (is_some, pair) = pair(this, item)?;
            this.when(is_some, |this| body(this, pair))
        })
    }

    /// `second` makes the loop, and `first` is counted.
    fn feed_by_second(&mut self, first: &Place, second: &Place, demand: Demand, body: Body<Self>) -> Flow<()> {
        let first = &self.state(first.clone())?;
        self.feed_while_any(first, second, demand, &|this, item| {
            let (_, own) = this.next(first, false).and_then(|next| this.open(next))?;
            body(this, Object::tuple([own, item]))
        })
    }

    /// Feeds `it`, but takes no item from it once the live iterator `other` is empty.
    fn feed_while_any(&mut self, other: &Place, it: &Place, demand: Demand, body: Body<Self>) -> Flow<()> {
        self.with_exit(|this, exit| {
            let leave_if_over = |this: &mut Self| {
                let is_any = this.sequence(other)?.is_any(this.ir);
                this.when(this.ir.not(is_any), |this| this.leave_if(true, exit))
            };
            leave_if_over(this)?;
            this.feed(it, demand, &|this, item| body(this, item).and_then(|()| leave_if_over(this)))
        })
    }

    /// Whether it gives one item for each of a counted source's, until it ends.
    fn is_in_step(&mut self, ty: &Type) -> Flow<bool> {
        match kind(ty.pointee()) {
            Some(Copied | Map | Inspect | MapWhile | TakeWhile | Scan | Enumerate) => {
                self.is_in_step(&ty.pointee().fields()[0].ty)
            }
            _ => self.is_counted(ty, false),
        }
    }

    /// The loop of `second` is cut to the length of `first`, whose items then go by its counter.
    fn feed_in_step(&mut self, first: &Place, second: &Place, demand: Demand, body: Body<Self>) -> Flow<()> {
        let ir = self.ir;
        let (items, length) = (self.sequence(first)?, self.length(first)?);
        let position = ir.register("position", ir.usize(0), ir.depth());
        self.feed(second, Demand { limit: Some((length, position)), ..demand }, &|this, item| {
            let own = items.item(this, ir.get(position))?;
            body(this, Object::tuple([own, item]))
        })
    }
}

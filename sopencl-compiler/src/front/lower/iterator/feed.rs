//! Runs code on the items of an iterator. This is where each adaptor has its meaning.

use super::sequence::Sequence;
use super::stream::is_streamed;
use super::wide::is_wide_range;
use super::{Demand, kind};
use crate::front::lower::channels::is_receiver;
use crate::front::lower::memory::is_writable;
use crate::front::lower::value::{Object, Place};
use crate::front::lower::{Flow, Lowerer};
use crate::interface::iterator::IteratorKind::{self, *};
use crate::interface::types::Type;
use crate::ir::{ChannelOp, Value};

/// The code for one item. It may be lowered several times, as for the two halves of a `chain`.
pub type Body<'b, L> = &'b dyn Fn(&mut L, Object) -> Flow<()>;

/// Says whether an item is passed on, and as what.
type Gate<'g, L> = &'g dyn Fn(&mut L, Object) -> Flow<(Value, Object)>;

/// Whether it gives a slice's elements or pieces as they are. An access past the end is dropped, so nothing can fault.
fn is_of_a_slice(ty: &Type) -> bool {
    match kind(ty.pointee()) {
        Some(Elements | Pieces(_)) => true,
        Some(Copied | Enumerate) => is_of_a_slice(&ty.pointee().fields()[0].ty),
        _ => false,
    }
}

impl Lowerer<'_> {
    /// Runs `body` on what `demand` asks for of the iterator that `iterator` holds or refers to.
    pub fn feed(&mut self, iterator: &Place, demand: Demand, body: Body<Self>) -> Flow<()> {
        self.check_limits()?;
        let it = &self.peel(iterator.clone())?;
        match kind(&it.ty) {
            // These leave the loop to their source, which may then count in its own values.
            Some(kind @ (Copied | Map | Inspect)) => self.feed_mapped(kind, it, demand, body),
            _ if self.is_counted(&it.ty, demand.from_back)? => self.feed_counted(it, demand, body),
            None if is_wide_range(&it.ty) => self.feed_pulled(it, demand, body),
            Some(Rev) => self.feed(&self.ir.field(it, 0), Demand { from_back: !demand.from_back, ..demand }, body),
            Some(kind @ (Filter | FilterMap)) => self.feed_tested(kind, it, demand, body),
            Some(Chain) => self.feed_chain(it, demand, body),
            Some(Flatten) if self.is_unbegun(it, demand)? => self.feed(&self.ir.field(it, 0), demand, &|this, item| {
                let inner = this.iterator_of(item)?;
                this.feed(&this.hold("iterator", inner), demand, body)
            }),
            _ if demand.from_back => self.refuse(
                "hardware cannot take this iterator from the back: call `rev` on its source, before the other adaptors",
            ),
            Some(kind @ (TakeWhile | SkipWhile | MapWhile | Scan)) => self.feed_tested(kind, it, demand, body),
            Some(Enumerate) => self.feed_numbered(it, demand, body),
            Some(Take) if is_streamed(&it.ty) && !demand.is_single && !is_writable(it) => {
                self.feed_limited(it, demand, body)
            }
            Some(Take) => self.feed_first(it, demand, body),
            Some(Skip | StepBy) => self.feed_spaced(it, demand, body),
            Some(Zip) => self.feed_zip(it, demand, body),
            Some(Fuse) => self.feed_fused(it, demand, body),
            Some(Peekable) => self.feed_peeked(it, demand, body),
            None if is_receiver(&it.ty) => self.feed_received(it, demand, body),
            _ => self.feed_pulled(it, demand, body),
        }
    }

    /// The next item, as an `Option`.
    pub(super) fn next(&mut self, iterator: &Place, from_back: bool) -> Flow<Object> {
        let ir = self.ir;
        // Made without a branch, the reference has a plain index, in which the passes can see a cursor.
        if !from_back && is_of_a_slice(&iterator.ty) {
            let sequence = self.sequence(iterator)?;
            let is_any = sequence.is_any(ir);
            self.when(is_any, |this| this.advance(iterator, ir.usize(1), false))?;
            return Ok(Object::option(is_any, sequence.item(self, ir.usize(0))?));
        }
        if is_receiver(iterator.ty.pointee()) {
            return self.peel(iterator.clone()).and_then(|receiver| self.receive(ChannelOp::Recv, &receiver));
        }
        let item = self.item_type(&iterator.ty)?;
        let none = self.none_of(&item)?;
        let next = self.variable("item", none, self.ir.depth())?;
        self.feed(iterator, Demand { from_back, ..Demand::NEXT }, &|this, item| this.write(&next, this.ir.some(item)))?;
        self.read(&next)
    }

    fn feed_counted(&mut self, it: &Place, demand: Demand, body: Body<Self>) -> Flow<()> {
        let ir = self.ir;
        let sequence = self.sequence(it)?;
        let sequence = if demand.from_back { Sequence::reversed(sequence, ir) } else { sequence };
        if demand.is_single {
            return self.when(sequence.is_any(ir), |this| {
                this.advance(it, ir.usize(1), demand.from_back)?;
                sequence.item(this, ir.usize(0)).and_then(|item| body(this, item))
            });
        }
        let sequence =
            if let Some((most, _)) = demand.limit { Sequence::Take(sequence.into(), most) } else { sequence };
        let walk = sequence.walk(ir);
        self.repeat(demand.unroll, Some(walk.counter), |this, _| {
            this.advance(it, ir.usize(1), demand.from_back)?;
            demand.limit.into_iter().for_each(|(_, position)| ir.set(position, walk.counter.index));
            walk.item(this).and_then(|item| body(this, item))
        })
    }

    fn feed_mapped(&mut self, kind: IteratorKind, it: &Place, demand: Demand, body: Body<Self>) -> Flow<()> {
        let mapping = self.mapping(kind, it)?;
        self.feed(&self.ir.field(it, 0), demand, &|this, item| {
            mapping.apply(this, item).and_then(|item| body(this, item))
        })
    }

    /// Passes on what `gate` lets through, and goes on past what it does not.
    fn feed_filtered(&mut self, inner: &Place, demand: Demand, body: Body<Self>, gate: Gate<Self>) -> Flow<()> {
        self.with_exit(|this, exit| {
            this.feed(inner, Demand { is_single: false, ..demand }, &|this, item| {
                let (passes, item) = gate(this, item)?;
                let passes = this.possibly(passes);
                this.drop_value_if(this.ir.not(passes), &item)?;
                this.when(passes, |this| body(this, item).and_then(|()| this.leave_if(demand.is_single, exit)))
            })
        })
    }

    /// Ends at the first item that `gate` does not let through.
    pub(super) fn feed_until(&mut self, inner: &Place, demand: Demand, body: Body<Self>, gate: Gate<Self>) -> Flow<()> {
        self.with_exit(|this, exit| {
            this.feed(inner, demand, &|this, item| {
                let (passes, item) = gate(this, item)?;
                let is_over = this.ir.not(this.possibly(passes));
                this.when(is_over, |this| this.drop_value(item.clone()).and_then(|()| this.leave_if(true, exit)))?;
                body(this, item)
            })
        })
    }

    /// The adaptors whose closure decides on each item.
    fn feed_tested(&mut self, kind: IteratorKind, it: &Place, demand: Demand, body: Body<Self>) -> Flow<()> {
        let ir = self.ir;
        let (inner, closure) = (&ir.field(it, 0), &self.closure_in(it, 1)?);
        let test = |this: &mut Self, item: &Object| this.test(closure, this.lent(item));
        let map = |this: &mut Self, arguments| this.call_value(closure, arguments).and_then(|given| this.open(given));
        match kind {
            Filter => return self.feed_filtered(inner, demand, body, &|this, item| Ok((test(this, &item)?, item))),
            FilterMap => return self.feed_filtered(inner, demand, body, &|this, item| map(this, vec![item])),
            MapWhile => return self.feed_until(inner, demand, body, &|this, item| map(this, vec![item])),
            _ => {}
        }
        let state = &self.state(ir.field(it, 2))?;
        match kind {
            Scan => {
                let step = |this: &mut Self, item| map(this, vec![Object::reference(state.clone()), item]);
                self.feed_until(inner, demand, body, &step)
            }
            TakeWhile => {
                let has_ended = self.word_in(it, 2)?;
                self.when(ir.not(has_ended), |this| {
                    this.feed_until(inner, demand, body, &|this, item| {
                        let passes = test(this, &item)?;
                        this.write(state, Object::bool(ir.not(passes))).map(|()| (passes, item))
                    })
                })
            }
            _ => self.feed_filtered(inner, demand, body, &|this, item| {
                let has_begun = this.word_at(state)?;
                let passes = this.either(has_begun, |this| Ok(ir.not(test(this, &item)?)))?;
                this.write(state, Object::bool(passes)).map(|()| (passes, item))
            }),
        }
    }

    fn feed_numbered(&mut self, it: &Place, demand: Demand, body: Body<Self>) -> Flow<()> {
        let ir = self.ir;
        let count = self.state(ir.field(it, 1))?;
        self.feed(&ir.field(it, 0), demand, &|this, item| {
            let number = this.word_at(&count)?;
            this.write(&count, Object::usize(ir.increment(number)))?;
            body(this, Object::tuple([Object::usize(number), item]))
        })
    }

    /// `take`, which asks its source for nothing once it has given its last.
    fn feed_first(&mut self, it: &Place, demand: Demand, body: Body<Self>) -> Flow<()> {
        let ir = self.ir;
        let is_any = ir.is_nonzero(self.word_in(it, 1)?);
        let count = self.state(ir.field(it, 1))?;
        self.with_exit(|this, exit| {
            this.when(is_any, |this| {
                this.feed(&ir.field(it, 0), demand, &|this, item| {
                    let before = this.word_at(&count)?;
                    this.write(&count, Object::usize(ir.decrement(before)))?;
                    body(this, item)?;
                    this.when(ir.or(ir.bit(demand.is_single), ir.equals(before, 1)), |this| this.leave_if(true, exit))
                })?;
                // A call that finds nothing counts too.
                let left = this.word_at(&count)?;
                this.write(&count, Object::usize(ir.decrement(left)))
            })
        })
    }

    /// `skip` and `step_by`.
    fn feed_spaced(&mut self, it: &Place, demand: Demand, body: Body<Self>) -> Flow<()> {
        let ir = self.ir;
        let (inner, gap) = (self.peel(ir.field(it, 0))?, ir.decrement(self.word_in(it, 2)?));
        let wait = self.state(ir.field(it, 1))?;
        if (demand.is_single || ir.as_constant(gap) == Some(0)) && self.is_pure(&inner.ty)? {
            let dropped = self.word_in(it, 1)?;
            self.discard(&inner, dropped, false)?;
            self.write(&wait, Object::usize(gap))?;
            return self.feed(&inner, demand, body);
        }
        self.feed_filtered(&inner, demand, body, &|this, item| {
            let left = this.word_at(&wait)?;
            let is_due = ir.equals(left, 0);
            this.write(&wait, Object::usize(ir.select(is_due, gap, ir.decrement(left)))).map(|()| (is_due, item))
        })?;
        self.write(&wait, Object::usize(gap))
    }

    fn feed_chain(&mut self, it: &Place, demand: Demand, body: Body<Self>) -> Flow<()> {
        let [first, second] = if demand.from_back { [1, 0] } else { [0, 1] }.map(|half| self.ir.field(it, half));
        self.with_exit(|this, exit| {
            this.feed(&first, demand, &|this, item| {
                body(this, item).and_then(|()| this.leave_if(demand.is_single, exit))
            })?;
            this.drop_place(&first)?;
            this.feed(&second, demand, body)
        })
    }

    /// Whether a `flatten` can be two nested loops, as no inner iterator has to be kept between two demands.
    fn is_unbegun(&mut self, it: &Place, demand: Demand) -> Flow<bool> {
        let begun = self.ir.field(it, 1);
        let is_begun = self.is_some(&begun)?;
        Ok(!demand.is_single && !is_writable(&begun) && self.ir.as_constant(is_begun) == Some(0))
    }

    fn feed_fused(&mut self, it: &Place, demand: Demand, body: Body<Self>) -> Flow<()> {
        let ir = self.ir;
        let has_ended = self.word_in(it, 1)?;
        let flag = self.state(ir.field(it, 1))?;
        self.with_exit(|this, exit| {
            this.when(ir.not(has_ended), |this| {
                let pass =
                    |this: &mut Self, item| body(this, item).and_then(|()| this.leave_if(demand.is_single, exit));
                this.feed(&ir.field(it, 0), demand, &pass)?;
                this.drop_place(&ir.field(it, 0))?;
                this.set_flag(&flag, true)
            })
        })
    }

    fn feed_peeked(&mut self, it: &Place, demand: Demand, body: Body<Self>) -> Flow<()> {
        let ir = self.ir;
        let is_peeked = self.word_in(it, 1)?;
        let flag = self.state(ir.field(it, 1))?;
        self.with_exit(|this, exit| {
            this.when(is_peeked, |this| {
                this.set_flag(&flag, false)?;
                let (is_some, item) = this.take(&ir.field(it, 2)).and_then(|peeked| this.open(peeked))?;
                this.when(ir.not(is_some), |this| this.leave_if(true, exit))?;
                body(this, item).and_then(|()| this.leave_if(demand.is_single, exit))
            })?;
            this.feed(&ir.field(it, 0), demand, body)
        })
    }
}

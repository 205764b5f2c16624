//! A `Receiver` as an iterator. Taking an item is an effect, so its loop takes exactly those that Rust takes.
//!
//! Its length is unknown. But where a `take` or a `zip` limits it, the loop counts up to that limit, and stops early if
//! the stream ends. The passes then see the rate of the stream, and the indices of the other side.

use super::feed::Body;
use super::{Demand, kind};
use crate::front::lower::channels::is_receiver;
use crate::front::lower::value::Place;
use crate::front::lower::{Flow, Lowerer};
use crate::interface::iterator::IteratorKind::*;
use crate::interface::types::Type;
use crate::ir::ChannelOp;

/// Whether it gives one item for each of a receiver's, until it ends, and has borrowed no adaptor on the way.
pub fn is_streamed(ty: &Type) -> bool {
    match kind(ty) {
        Some(Copied | Map | Inspect | MapWhile | TakeWhile | Scan | Enumerate | Take | Zip) => {
            is_streamed(&ty.fields()[0].ty)
        }
        _ => is_receiver(ty.pointee()),
    }
}

impl Lowerer<'_> {
    pub(super) fn feed_received(&mut self, receiver: &Place, demand: Demand, body: Body<Self>) -> Flow<()> {
        let ir = self.ir;
        let take = |this: &mut Self| this.receive(ChannelOp::Recv, receiver).and_then(|next| this.open(next));
        if demand.is_single {
            let (is_some, item) = take(self)?;
            return self.when(is_some, |this| body(this, item));
        }
        let Some((most, position)) = demand.limit else {
            return self.repeat(demand.unroll, None, |this, last| {
                let (is_some, item) = take(this)?;
                ir.set(last, ir.not(is_some));
                this.when(is_some, |this| body(this, item))
            });
        };
        let counter = ir.counter(ir.usize(0), most, ir.usize(1));
        self.with_exit(|this, exit| {
            this.repeat(demand.unroll, Some(counter), |this, _| {
                let (is_some, item) = take(this)?;
                this.when(ir.not(is_some), |this| this.leave_if(true, exit))?;
                ir.set(position, counter.index);
                body(this, item)
            })
        })
    }

    /// All of a `take` that [is streamed](is_streamed), and is not looked at again.
    pub(super) fn feed_limited(&mut self, it: &Place, demand: Demand, body: Body<Self>) -> Flow<()> {
        let ir = self.ir;
        let count = self.word_in(it, 1)?;
        let limit = match demand.limit {
            Some((most, position)) => (ir.lesser(count, most), position),
            None => (count, ir.register("position", ir.usize(0), ir.depth())),
        };
        self.feed(&ir.field(it, 0), Demand { limit: Some(limit), ..demand }, body)
    }
}

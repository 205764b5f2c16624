//! Moves a small buffer into its ordering point and out again in long bursts.
//!
//! The bins of a histogram are first touched in any order. Fetched as they miss, and written back in the same order,
//! each line would be a burst of its own.
//!
//! **Ports.** Two more accessors. At the start of a launch one reads every line in turn, while the ports wait. At its
//! end the other flushes every line in turn, in place of the list of dirty sets. A buffer that turns out to be larger
//! than was allowed for gets neither.
//!
//! **Why it is right.** Both take ordinary turns. Any dirty set is the set of one of the buffer's lines, so the flush
//! misses none.

use super::Accessor;
use crate::memory::Launch;
use crate::memory::extent::{Extent, Sweep};
use crate::memory::spec::Buffer;
use crate::netlist::Wire;
use crate::parts::Stream;

pub struct Whole<'h> {
    is_small: Wire<'h>,
    fetch: Sweep<'h>,
    flush: Sweep<'h>,
    line_bytes: u32,
}

impl<'h> Whole<'h> {
    /// For a `buffer` of at most `bytes`.
    pub fn new(buffer: &Buffer<'h>, bytes: u32, line_bytes: u32, launch: Launch<'h>) -> Self {
        let is_small = buffer.is_within(bytes).delayed(1);
        let extent = Extent::of_first(buffer, bytes, line_bytes);
        let fetch = extent.sweep(launch.start.delayed_state(1) & is_small);
        let flush = extent.sweep(launch.finishing & !launch.finishing.delayed_state(1) & is_small);
        Self { is_small, fetch, flush, line_bytes }
    }

    /// Makes the ports among `accessors` wait for the fetch, and adds it and both kinds of flush.
    pub(super) fn join(&self, accessors: &mut Vec<Accessor<'h>>, dirty: Stream<'h>, finishing: Wire<'h>) {
        Accessor::add_reader(accessors, self.fetch.lines, self.fetch.is_busy, self.line_bytes);
        accessors.push(Accessor::passive(self.flush.lines));

        let listed = Stream::new(dirty.valid & finishing & !self.is_small, dirty.data);
        dirty.ready.drive(listed.moves() | self.is_small);
        accessors.push(Accessor::passive(listed));
    }

    pub fn is_busy(&self) -> Wire<'h> {
        self.fetch.is_busy | self.flush.is_busy
    }
}

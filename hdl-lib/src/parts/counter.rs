//! One counter of a sequencer.
//!
//! Whether an index is the last decides what the next token is, so it must come from a register. The comparison
//! therefore looks two steps ahead of the token on offer. Either the limit lies two steps before the end, or the count
//! runs two steps ahead of the index. The second needs no subtraction, and from a constant start it needs no multiplexer
//! either: the registers restart by their synchronous set and reset.

use crate::netlist::Wire;

/// Its index goes from `start` by `step`. It ends at once if `is_single`, and otherwise one step after the first count
/// that is at least `limit`.
#[derive(Clone, Copy)]
pub struct Counter<'h> {
    pub start: Wire<'h>,
    pub limit: Wire<'h>,
    pub step: Wire<'h>,
    pub is_single: Wire<'h>,
    /// The count is two steps ahead of the index, and not the index itself. `start` and `step` should be constants.
    pub counts_ahead: bool,
}

/// The state of a counter.
#[derive(Clone, Copy)]
pub(super) struct Reading<'h> {
    pub count: Wire<'h>,
    /// The index is the last.
    pub wraps: Wire<'h>,
}

impl<'h> Reading<'h> {
    pub fn either(choice: Wire<'h>, if_set: Self, if_clear: Self) -> Self {
        Self { count: choice.mux(if_set.count, if_clear.count), wraps: choice.mux(if_set.wraps, if_clear.wraps) }
    }
}

impl<'h> Counter<'h> {
    /// A step of one meets the limit exactly. Any other may pass it, for which a count ahead needs one more bit.
    fn count_bits(&self) -> u32 {
        self.start.width() + u32::from(self.counts_ahead && self.step.as_constant() != Some(1))
    }

    pub(super) fn first(&self) -> Reading<'h> {
        let start = self.start.resize(self.count_bits());
        let count = if self.counts_ahead { start + (self.step.resize(start.width()) << 1) } else { start };
        Reading { count, wraps: self.is_single }
    }

    pub(super) fn after(&self, Reading { count, .. }: Reading<'h>) -> Reading<'h> {
        let [step, limit] = [self.step, self.limit].map(|wire| wire.resize(count.width()));
        let wraps = if step.as_constant() == Some(1) { count.equals(limit) } else { !count.less(limit) };
        let still = step.as_constant().map_or(0, |step| step.trailing_zeros().min(count.width()));
        // Below a constant step's lowest bit nothing changes, and after a constant start nothing needs to be stored.
        let low = if self.start.as_constant().is_some() { self.start } else { count }.resize(still);
        Reading { count: count.builder().concat([low, count.above(still) + step.above(still)]), wraps }
    }

    /// The index of a count, by arithmetic.
    pub(super) fn index(&self, count: Wire<'h>) -> Wire<'h> {
        if self.counts_ahead { count.resize(self.start.width()) - (self.step << 1) } else { count }
    }

    /// The index of a count that `steps` through all its values, from registers that follow it.
    pub(super) fn following_index(&self, count: Wire<'h>, steps: Wire<'h>, restarts: Wire<'h>) -> Wire<'h> {
        if !self.counts_ahead || self.start.as_constant().is_none() {
            return self.index(count);
        }
        let follow = |ahead: Wire<'h>, (name, start): (&str, Wire<'h>)| {
            count.builder().register(name, start.width()).set_when(steps, restarts.mux(start, ahead))
        };
        let starts = [("next_index", self.start + self.step), ("index", self.start)];
        starts.into_iter().fold(count.resize(self.start.width()), follow)
    }
}

/// A sum that moves with one of a sequencer's counters, in place of a product with its index. It is `start` whenever
/// that counter is at its first index, and grows by `step` with each further one.
#[derive(Clone, Copy)]
pub struct RunningSum<'h> {
    /// The position of the counter.
    pub counter: usize,
    pub start: Wire<'h>,
    pub step: Wire<'h>,
    /// Its top bit stays set until it starts again, and so tells whether the others have ever overflowed.
    pub saturates: bool,
}

impl<'h> RunningSum<'h> {
    pub(super) fn after(&self, sum: Wire<'h>) -> Wire<'h> {
        if !self.saturates {
            return sum + self.step;
        }
        let low_bits = sum.width() - 1;
        let next = sum.resize(low_bits).resize(sum.width()) + self.step;
        sum.builder().concat([next.resize(low_bits), next.top_bit() | sum.top_bit()])
    }
}

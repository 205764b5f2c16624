//! Keeps slices off each other's write ports.
//!
//! A slice cannot stall in its middle, so a conflict must be seen at admission. That is possible, as each write comes a
//! fixed number of cycles later: a token admitted now that writes in cycle `c` meets one that writes in cycle `w` exactly
//! if that one is now in stage `w - c`. A slice yields while a rival's valid bit is set in any such stage.
//!
//! Of two slices that would admit together, the one further down the design goes first. That is a fixed order, so one of
//! them always moves, and it is the one that empties the queues.

use crate::ir::Memory;
use crate::plan::WritePort;
use hdl_lib::netlist::{Builder, Forward, Wire};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub(super) struct WritePorts<'h> {
    slices: Vec<Writer<'h>>,
}

/// A slice, and the cycles in which it writes through one port.
type User = (usize, BTreeSet<u32>);

pub(super) struct Writer<'h> {
    /// It admits a token unless it must yield.
    pub wants: Wire<'h>,
    /// Whether a token is in each cycle of the slice, from its admission on.
    pub valid: Vec<Wire<'h>>,
    /// The array, the port and the cycle of each write.
    pub writes: Vec<(Memory, WritePort, u32)>,
    pub must_yield: Forward<'h>,
}

impl<'h> WritePorts<'h> {
    pub fn add(&mut self, writer: Writer<'h>) {
        self.slices.push(writer);
    }

    pub fn arbitrate(&self, hw: &'h Builder) {
        let mut ports: BTreeMap<(Memory, WritePort), BTreeMap<usize, BTreeSet<u32>>> = BTreeMap::new();
        for (slice, writer) in self.slices.iter().enumerate() {
            for &(memory, port, cycle) in &writer.writes {
                ports.entry((memory, port)).or_default().entry(slice).or_default().insert(cycle);
            }
        }
        // The banks of an array are often written alike, and then need only one set of reasons.
        let contests: BTreeSet<Vec<User>> = ports.into_values().map(Vec::from_iter).collect();
        let mut reasons = vec![Vec::new(); self.slices.len()];
        contests.iter().for_each(|users| self.keep_apart(hw, users, &mut reasons));
        self.slices.iter().zip(reasons).for_each(|(writer, reasons)| writer.must_yield.drive(hw.any(reasons)));
    }

    /// Adds to each user's reasons to yield. Users in one half that write in the same cycles share their test of the
    /// other half, so the logic does not grow with the square of their number.
    fn keep_apart(&self, hw: &'h Builder, users: &[User], reasons: &mut [Vec<Wire<'h>>]) {
        if users.len() < 2 {
            return;
        }
        let (earlier, later) = users.split_at(users.len() / 2);
        // Of two tokens that would be admitted together, the one further down the design goes first.
        for (half, rivals, loses_ties) in [(earlier, later, true), (later, earlier, false)] {
            let mut tests = BTreeMap::new();
            for (slice, cycles) in half {
                reasons[*slice]
                    .push(*tests.entry(cycles).or_insert_with(|| self.meets(hw, cycles, rivals, loses_ties)));
            }
            self.keep_apart(hw, half, reasons);
        }
    }

    /// Whether a token that is admitted now, and writes in `cycles`, would meet one of `rivals`.
    fn meets(&self, hw: &'h Builder, cycles: &BTreeSet<u32>, rivals: &[User], loses_ties: bool) -> Wire<'h> {
        let mut tokens = Vec::new();
        for (slice, writes) in rivals {
            let Writer { wants, valid, .. } = &self.slices[*slice];
            // The stages in which its token would collide, found by whichever way has less to try.
            let mut stages: BTreeSet<u32> = if cycles.len() * writes.len() < valid.len() {
                cycles.iter().flat_map(|&cycle| writes.range(cycle..).map(move |write| write - cycle)).collect()
            } else {
                let collides = |stage: &u32| cycles.iter().any(|cycle| writes.contains(&(cycle + stage)));
                (0..valid.len() as u32).filter(collides).collect()
            };
            stages.retain(|&stage| stage > 0 || loses_ties);
            // Yielding to an admission, which may itself have to yield, would chain all writers into one path.
            tokens.extend(stages.into_iter().map(|stage| if stage == 0 { *wants } else { valid[stage as usize] }));
        }
        hw.any(tokens)
    }
}

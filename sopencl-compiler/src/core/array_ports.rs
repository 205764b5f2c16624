//! Keeps slices off each other's ports of an array: the write ports, and the read ports that they share.
//!
//! A slice cannot stall in its middle, so a conflict must be seen at admission. That is possible, as each access comes a
//! fixed number of cycles later: a token admitted now that has a port in cycle `c` meets one that has it in cycle `w`
//! exactly if that one is now in stage `w - c`. A slice yields while a rival's valid bit is set in any such stage.
//!
//! Of two slices that would admit together, the one further down the design goes first. That is a fixed order, so one of
//! them always moves, and it is the one that empties the queues.

use crate::plan::Resource;
use hdl_lib::netlist::{Builder, Forward, Wire};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub(super) struct ArrayPorts<'h> {
    slices: Vec<Contender<'h>>,
}

/// A slice, and the cycles in which it has one port.
type User = (usize, BTreeSet<u32>);

pub(super) struct Contender<'h> {
    /// It admits a token unless it must yield.
    pub wants: Wire<'h>,
    /// Whether a token is in each cycle of the slice, from its admission on.
    pub valid: Vec<Wire<'h>>,
    /// The port and the cycle of each access.
    pub accesses: Vec<(Resource, u32)>,
    pub must_yield: Forward<'h>,
}

impl<'h> ArrayPorts<'h> {
    pub fn add(&mut self, contender: Contender<'h>) {
        self.slices.push(contender);
    }

    pub fn arbitrate(&self, hw: &'h Builder) {
        let mut ports: BTreeMap<&Resource, BTreeMap<usize, BTreeSet<u32>>> = BTreeMap::new();
        for (slice, contender) in self.slices.iter().enumerate() {
            for (port, cycle) in &contender.accesses {
                ports.entry(port).or_default().entry(slice).or_default().insert(*cycle);
            }
        }
        // The banks of an array are often used alike, and then need only one set of reasons.
        let contests: BTreeSet<Vec<User>> = ports.into_values().map(Vec::from_iter).collect();
        let mut reasons = vec![Vec::new(); self.slices.len()];
        contests.iter().for_each(|users| self.keep_apart(hw, users, &mut reasons));
        self.slices.iter().zip(reasons).for_each(|(contender, reasons)| contender.must_yield.drive(hw.any(reasons)));
    }

    /// Adds to each user's reasons to yield. Users in one half that have the same cycles share their test of the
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

    /// Whether a token that is admitted now, and has the port in `cycles`, would meet one of `rivals`.
    fn meets(&self, hw: &'h Builder, cycles: &BTreeSet<u32>, rivals: &[User], loses_ties: bool) -> Wire<'h> {
        let mut tokens = Vec::new();
        for (slice, theirs) in rivals {
            let Contender { wants, valid, .. } = &self.slices[*slice];
            // The stages in which its token would collide, found by whichever way has less to try.
            let mut stages: BTreeSet<u32> = if cycles.len() * theirs.len() < valid.len() {
                cycles.iter().flat_map(|&cycle| theirs.range(cycle..).map(move |their| their - cycle)).collect()
            } else {
                let collides = |stage: &u32| cycles.iter().any(|cycle| theirs.contains(&(cycle + stage)));
                (0..valid.len() as u32).filter(collides).collect()
            };
            stages.retain(|&stage| stage > 0 || loses_ties);
            // Yielding to an admission, which may itself have to yield, would chain all slices into one path.
            tokens.extend(stages.into_iter().map(|stage| if stage == 0 { *wants } else { valid[stage as usize] }));
        }
        hw.any(tokens)
    }
}

//! Keeps slices off each other's write ports.
//!
//! They cannot stall, so one does not admit a token whose write would meet that of a token already in another.

use crate::ir::Memory;
use crate::plan::WritePort;
use hdl_lib::netlist::{Builder, Forward, Wire};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub(super) struct WritePorts<'h> {
    slices: Vec<Writer<'h>>,
}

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
        let mut users: BTreeMap<(Memory, WritePort), Vec<(usize, u32)>> = BTreeMap::new();
        for (slice, writer) in self.slices.iter().enumerate() {
            writer
                .writes
                .iter()
                .for_each(|&(memory, port, cycle)| users.entry((memory, port)).or_default().push((slice, cycle)));
        }
        for (slice, writer) in self.slices.iter().enumerate() {
            let mut rivals = BTreeSet::new();
            for &(memory, port, cycle) in &writer.writes {
                // Of two tokens that would be admitted together, the one further down the design goes first.
                let ahead = users[&(memory, port)]
                    .iter()
                    .filter(|&&(other, at)| other != slice && (at, other) > (cycle, slice));
                rivals.extend(ahead.map(|&(other, at)| (other, (at - cycle) as usize)));
            }
            // Yielding to an admission, which may itself have to yield, would chain all writers into one path.
            let is_there = |(other, stage): (usize, usize)| match stage {
                0 => self.slices[other].wants,
                _ => self.slices[other].valid[stage],
            };
            writer.must_yield.drive(hw.any(rivals.into_iter().map(is_there)));
        }
    }
}

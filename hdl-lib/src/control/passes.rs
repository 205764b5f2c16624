//! Counts the passes of a [program](super::program), and the cycles within each.
//!
//! **Ports.** The passes run, one after another, while `runs` is set. Clearing it abandons them, and they begin again
//! from the first. Between two passes lies one cycle that belongs to neither, and in which `rests` is set.
//!
//! Time within a pass is a row of flip-flops that fills up with zeros. So "before cycle 37" is a wire, and costs no
//! comparison. A pass is as long as the last thing that is [captured](Passes::capture) in it.

use crate::netlist::{Forward, Register, Wire};
use std::collections::{BTreeMap, HashMap};

pub(super) struct Passes<'h> {
    runs: Wire<'h>,
    /// Set unless a pass is in one of its cycles.
    pub rests: Register<'h>,
    /// The wires that [`Self::before`] gave.
    taps: BTreeMap<u32, Forward<'h>>,
    /// For each pass: whether it is the present one, and its last cycle.
    passes: Vec<(Register<'h>, u32)>,
    captures: HashMap<(u32, u32), Wire<'h>>,
}

impl<'h> Passes<'h> {
    pub fn new(runs: Wire<'h>) -> Self {
        let rests = runs.builder().state("rests", 1, 1);
        Self { runs, rests, taps: BTreeMap::new(), passes: Vec::new(), captures: HashMap::new() }
    }

    /// Set in the cycles of a pass that come before `cycle`, which is at least one.
    pub fn before(&mut self, cycle: u32) -> Wire<'h> {
        **self.taps.entry(cycle).or_insert_with(|| self.runs.builder().forward(1))
    }

    /// Set throughout `pass`, which this makes last up to the cycle `last` at least.
    pub fn during(&mut self, pass: u32, last: u32) -> Wire<'h> {
        while self.passes.len() <= pass as usize {
            self.passes.push((self.runs.builder().state("pass", 1, 0), 1));
        }
        let (is_present, length) = &mut self.passes[pass as usize];
        *length = last.max(*length);
        **is_present
    }

    /// Set in the cycles of `pass` that come before `end`.
    pub fn capture(&mut self, pass: u32, end: u32) -> Wire<'h> {
        let during = self.during(pass, end);
        let before = self.before(end);
        *self.captures.entry((pass, end)).or_insert_with(|| during & before)
    }

    /// Gives the pulse that ends the last pass, and the cycles from `runs` to that pulse.
    pub fn finish(mut self) -> (Wire<'h>, u32) {
        let passes = std::mem::take(&mut self.passes);
        let ends: Vec<Wire<'h>> =
            passes.iter().map(|&(is_present, last)| *is_present & !self.before(last) & !*self.rests).collect();
        let hw = self.runs.builder();
        let length = self.taps.keys().copied().fold(1, u32::max);
        let early = hw.register("early", length);
        early.set(self.rests.mux(!early.like(0), *early << 1));
        self.taps.iter().for_each(|(cycle, tap)| tap.drive(early.bit(cycle - 1)));

        let begins = hw.state("was_stopped", 1, 1).set(!self.runs);
        let rests = !self.runs | begins | hw.any(ends.iter().copied());
        self.rests.set(rests);
        let mut previous = begins;
        for &(is_present, _) in &passes {
            previous = is_present.set_when(rests, self.runs & previous);
        }
        (ends[ends.len() - 1], 1 + passes.iter().map(|(_, last)| last + 2).sum::<u32>())
    }
}

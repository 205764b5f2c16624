//! The delay lines of a slice, in which values wait for their readers.
//!
//! Where lanes share a signal, a register of its line may have more readers than one net can reach in time. Further
//! readers then get a *replica*, which loads the same from the register before it. That one may need a replica in turn,
//! so the end of the line becomes a tree. All replicas hold the same in every cycle, so it does not matter who reads which.

use super::Slice;
use crate::config::tuning::relays::{FAN_OUT, SMALL_READERS};
use crate::config::tuning::sharing::HOLDING_REGISTERS;
use crate::dataflow::Node;
use crate::ir::Value;
use crate::plan::relays;
use hdl_lib::netlist::Wire;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Signal {
    Value(Value),
    /// A fixed value that has relays. It is right from before a token's admission, so its line starts in any cycle.
    Fixed(Value),
    Valid,
}

pub(super) struct Line<'h> {
    first: u32,
    /// The newest wire for the cycle `first`, and for each after it.
    taps: Vec<Tap<'h>>,
}

#[derive(Clone, Copy)]
struct Tap<'h> {
    wire: Wire<'h>,
    /// In small readers.
    load: u32,
}

impl<'h> Line<'h> {
    pub fn new(first: u32, wires: impl IntoIterator<Item = Wire<'h>>) -> Self {
        Self { first, taps: wires.into_iter().map(|wire| Tap { wire, load: 0 }).collect() }
    }
}

impl<'h> Slice<'_, 'h, '_> {
    pub(super) fn define(&mut self, value: Value, cycle: u32, wire: Wire<'h>) {
        self.lines.insert(Signal::Value(value), Line::new(cycle, [self.core.named(value, wire)]));
    }

    /// `value` as the token in `cycle` has it.
    pub(super) fn at(&mut self, value: Value, cycle: u32) -> Wire<'h> {
        self.loaded(Signal::Value(value), cycle, 0)
    }

    /// Likewise, from a register that has room for `reader`.
    pub(super) fn tap(&mut self, signal: Signal, cycle: u32, reader: &Node) -> Wire<'h> {
        let values = &self.core.plan.flow.values;
        if self.core.config.lanes == 1 || self.stages.is_some() {
            return self.loaded(signal, cycle, 0);
        }
        let width = if let Signal::Value(value) = signal { values.width(value) } else { 1 };
        let load = relays::load(values, self.core.timings, reader, width);
        if let Signal::Value(value) = signal
            && !self.lines.contains_key(&signal)
            && let Some(&levels) = self.datapath.relays.levels.get(&value)
        {
            let wire = self.core.broadcast(value);
            self.lines.entry(Signal::Fixed(value)).or_insert_with(|| Line::new(0, [wire]));
            return self.loaded(Signal::Fixed(value), cycle.min(levels), load);
        }
        if let Signal::Value(value) = signal
            && self.datapath.relays.private.contains(&value)
            && relays::is_large(values, self.core.timings, reader)
        {
            let shared = self.loaded(signal, cycle - 1, load);
            return self.core.renamed(value, shared.delayed(1).kept_apart());
        }
        self.loaded(signal, cycle, load)
    }

    fn loaded(&mut self, signal: Signal, cycle: u32, load: u32) -> Wire<'h> {
        let Some(mut line) = self.lines.remove(&signal) else {
            let Signal::Value(value) = signal else { unreachable!("only a value can lack a line") };
            return self.core.nearby(self.region, value);
        };
        let age = (cycle - line.first) as usize;
        for before in line.taps.len() - 1..age {
            line.taps.push(Tap { wire: self.next(signal, &line, before), load: 0 });
        }
        self.add_load(signal, &mut line, age, load);
        let wire = line.taps[age].wire;
        self.lines.insert(signal, line);
        wire
    }

    /// Makes room for `load` on the tap at `age`, with a replica if it must.
    fn add_load(&self, signal: Signal, line: &mut Line<'h>, age: usize, load: u32) {
        let Tap { wire, load: so_far } = line.taps[age];
        if age > 0 && so_far + load > FAN_OUT * SMALL_READERS && wire.width() > 0 && wire.as_constant().is_none() {
            // The first register at this age has not been counted yet.
            let parent = &mut line.taps[age - 1].load;
            *parent = SMALL_READERS.max(*parent);
            self.add_load(signal, line, age - 1, SMALL_READERS);
            wire.kept_apart();
            line.taps[age] = Tap { wire: self.next(signal, line, age - 1).kept_apart(), load: 0 };
        }
        line.taps[age].load += load;
    }

    /// Where what the tap at `age` holds is in the next cycle.
    fn next(&self, signal: Signal, line: &Line<'h>, age: usize) -> Wire<'h> {
        let wire = line.taps[age].wire;
        match signal {
            Signal::Value(value) => self.core.renamed(value, self.keep(wire, line.first, age as u32)),
            Signal::Fixed(value) => self.core.renamed(value, wire.delayed(1)),
            Signal::Valid => wire.delayed_state(1).named("valid"),
        }
    }

    /// Where a value of cycle `first`, which is on `wire` `age` cycles later, is in the cycle after that.
    fn keep(&self, wire: Wire<'h>, first: u32, age: u32) -> Wire<'h> {
        let ii = self.datapath.ii;
        let cycle = first + age;
        if let Some(stages) = &self.stages {
            return stages.keep(cycle, wire);
        }
        let is_holding = age < HOLDING_REGISTERS * ii;
        if ii == 1 || wire.as_constant().is_some() || !is_holding && !self.datapath.takes_turns() {
            return wire.delayed(1);
        }
        if !age.is_multiple_of(ii) {
            return wire;
        }
        // The admission is known too late in its cycle to load a word.
        let steps = if is_holding && cycle > 0 { self.valid[cycle as usize] } else { self.beat(cycle) };
        self.core.hw.register("held", wire.width()).set_when(steps, wire)
    }
}

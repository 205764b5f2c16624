//! The fast engine: the netlist as machine code, of which only the parts that are awake run.
//!
//! - Nets become operations on 64-bit words, the *limbs* (`lower`, `fields`, `wide`, `fold`, `limbs`).
//! - Registers live in two banks. A settle reads one and writes the other, so a clock edge only swaps them.
//! - Modules are gathered into clusters (`clusters`), each with a bit in a mask of those that are awake.
//!   A value that changes wakes the other clusters that read it. A cluster whose two banks are equal, and whose
//!   inputs stand still, would compute what it already holds, so it is put to sleep. The result is exact.
//! - Operations are sorted into blocks of one cluster each (`schedule`), which Cranelift compiles (`emit`, `code`).
//! - Logic that feeds only registers whose enable is off is skipped too (`guards`).
//! - Copies of a module share their code (`routine`, `table`), which then stays in the processor's caches.

mod clusters;
mod code;
mod emit;
mod fields;
mod fold;
mod guards;
mod limbs;
mod lower;
mod routine;
mod schedule;
mod table;
mod wide;

use super::{Core, Pinout};
use crate::netlist::{Netlist, Probe};
use crate::tuning::sim::SWEEP_PERIOD;
use code::Code;
use cranelift_entity::PrimaryMap;
use std::ops::Range;
use std::sync::Arc;
use table::Table;

/// The word of memory that holds the mask of clusters that are awake.
const AWAKE: usize = 0;
/// The word of memory that holds the mask of clusters that the next edge wakes.
const WOKEN_BY_EDGE: usize = 1;
/// The words that those two take, at the start of memory.
const MASK_WORDS: usize = 2;

/// A compiled netlist.
pub struct Program {
    code: Code,
    layout: Layout,
}

/// Where state lies, and what it holds at the start.
#[derive(Default)]
struct Layout {
    /// The two masks, the RAMs, the values that pass between blocks, and the tables.
    memory: Vec<u64>,
    bank: Vec<u64>,
    /// For each bit of a mask, the slots of its clusters' registers.
    cluster_slots: Vec<Range<usize>>,
    /// The slots that reset returns to their first value.
    resets: Vec<usize>,
    counts: PrimaryMap<Probe, usize>,
    pin_words: usize,
}

impl Program {
    /// `None` where Cranelift has no back end for this host, or the host forbids generated code.
    pub fn compile(netlist: &Netlist, pinout: &Pinout) -> Option<Self> {
        let (plan, mut layout) = schedule::schedule(lower::lower(netlist, pinout));
        let with_table = |routine| {
            let table = Table::new(&routine, &mut layout.memory);
            (routine, table)
        };
        let routines: Vec<_> = routine::routines(&plan).into_iter().map(with_table).collect();
        Some(Self { code: Code::compile(&routines)?, layout: Layout { pin_words: pinout.words, ..layout } })
    }
}

/// A running [`Program`].
pub struct Machine {
    program: Arc<Program>,
    memory: Box<[u64]>,
    banks: [Box<[u64]>; 2],
    /// The bank that holds this cycle's state.
    current: usize,
    until_sweep: u32,
}

impl Machine {
    pub fn new(program: Arc<Program>) -> Self {
        let Layout { memory, bank, .. } = &program.layout;
        let mut memory = Box::<[u64]>::from(&memory[..]);
        let banks = [bank[..].into(), bank[..].into()];
        memory[AWAKE] = u64::MAX;
        Self { program, memory, banks, current: 0, until_sweep: SWEEP_PERIOD }
    }

    /// The clusters in which the coming edge changes a register.
    fn restless(&self) -> u64 {
        let slots = &self.program.layout.cluster_slots[..];
        let mut left = self.memory[AWAKE] & crate::mask(slots.len() as u32);
        let mut restless = 0;
        while left != 0 {
            let cluster = left.trailing_zeros();
            let Range { start, end } = slots[cluster as usize];
            restless |= ((self.banks[0][start..end] != self.banks[1][start..end]) as u64) << cluster;
            left &= left - 1;
        }
        restless
    }
}

impl Core for Machine {
    fn settle(&mut self, pins: &mut [u64]) {
        let Program { code, layout } = &*self.program;
        assert!(pins.len() == layout.pin_words, "pins of another design");
        let [first, second] = &mut self.banks;
        let (current, next) = if self.current == 0 { (first, second) } else { (second, first) };
        // SAFETY: the memory and the banks are copies of the layout that the code was compiled for, which only the
        // code and a reset have changed, and the length of `pins` was checked above.
        unsafe { code.run(pins, current, next, &mut self.memory) }
    }

    fn edge(&mut self, reset: bool) {
        self.until_sweep -= 1;
        if self.until_sweep == 0 {
            self.until_sweep = SWEEP_PERIOD;
            self.memory[AWAKE] = self.restless() | 1 << clusters::PORTS.bit;
        }
        self.memory[AWAKE] |= self.memory[WOKEN_BY_EDGE];
        self.memory[WOKEN_BY_EDGE] = 0;
        self.current ^= 1;
        if reset {
            let layout = &self.program.layout;
            layout.resets.iter().for_each(|&slot| self.banks[self.current][slot] = layout.bank[slot]);
            self.memory[AWAKE] = u64::MAX;
        }
    }

    fn count(&self, probe: Probe) -> u64 {
        self.banks[self.current][self.program.layout.counts[probe]]
    }
}

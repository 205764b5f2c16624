//! Sorts the live operations into blocks, and gives a place to each register and to each value that leaves its block.

use super::Layout;
use super::clusters::{Cluster, PORTS};
use super::limbs::{Expr, Graph, Limb, Register};
use super::lower::Lowered;
use crate::tuning::sim::BLOCK_OPERATIONS;
use cranelift_entity::{EntitySet, SecondaryMap};
use std::cmp::Reverse;

pub struct Plan {
    pub graph: Graph,
    /// In the order in which they run.
    pub blocks: Vec<Block>,
    /// The word of memory that holds a value which another block reads.
    pub homes: SecondaryMap<Limb, Option<usize>>,
    /// The mask of the clusters to wake when a value changes.
    pub readers: SecondaryMap<Limb, u64>,
    registers: SecondaryMap<Register, Option<Slot>>,
}

/// Operations of one cluster that run together.
pub struct Block {
    /// It depends only on blocks of a lower rank.
    pub rank: (Reverse<u32>, usize),
    pub cluster: Cluster,
    pub limbs: Vec<Limb>,
}

#[derive(Clone, Copy)]
pub struct Slot {
    /// The word in each bank.
    pub index: usize,
    /// The limb that reads the register.
    pub state: Limb,
}

pub fn schedule(lowered: Lowered) -> (Plan, Layout) {
    let (operations, mut states) = live(&lowered);
    let blocks = blocks(&lowered.graph, operations);
    let Lowered { graph, registers: register_data, memory, counts, .. } = lowered;
    let mut layout = Layout { memory, ..Layout::default() };

    let mut registers: SecondaryMap<Register, Option<Slot>> = SecondaryMap::new();
    states.sort_by_key(|&(_, state)| (graph.limbs[state].cluster, graph.limbs[state].serial, state));
    for (index, (register, state)) in states.into_iter().enumerate() {
        registers[register] = Some(Slot { index, state });
        layout.bank.push(register_data[register].first);
        layout.resets.extend(register_data[register].resets.then_some(index));
        let cluster = usize::from(graph.limbs[state].cluster.bit);
        layout.cluster_slots.resize(cluster + 1, index..index);
        layout.cluster_slots[cluster].end += 1;
    }
    layout.counts = counts.values().filter_map(|&count| Some(registers[count]?.index)).collect();

    let mut plan = Plan { graph, blocks, homes: SecondaryMap::new(), readers: SecondaryMap::new(), registers };
    plan.connect_blocks(&mut layout.memory);
    (plan, layout)
}

/// The operations that the roots depend on, each after its operands, and the registers that they read.
fn live(lowered: &Lowered) -> (Vec<Limb>, Vec<(Register, Limb)>) {
    let mut operations = Vec::new();
    let mut states = Vec::new();
    let mut seen = EntitySet::new();
    let mut roots = lowered.roots.clone();
    let mut stack = Vec::new();
    while let Some((limb, operands_done)) = stack.pop().or_else(|| Some((roots.pop()?, false))) {
        match &lowered.graph.limbs[limb].expr {
            _ if operands_done => operations.push(limb),
            Expr::Constant(_) => {}
            _ if !seen.insert(limb) => {}
            &Expr::State(register) => {
                states.push((register, limb));
                roots.extend(lowered.registers[register].latch);
            }
            expr => {
                stack.push((limb, true));
                stack.extend(expr.operands().iter().map(|&operand| (operand, false)));
            }
        }
    }
    (operations, states)
}

/// Most logic ends in a register of its own cluster, so running everything as late as it can gives few blocks.
fn blocks(graph: &Graph, mut operations: Vec<Limb>) -> Vec<Block> {
    let mut crossings_left: SecondaryMap<Limb, u32> = SecondaryMap::new();
    for &limb in operations.iter().rev() {
        for &operand in graph.limbs[limb].expr.operands() {
            let crosses = graph.limbs[operand].cluster != graph.limbs[limb].cluster;
            crossings_left[operand] = crossings_left[operand].max(crossings_left[limb] + u32::from(crosses));
        }
    }
    let run_of = |limb: Limb| (Reverse(crossings_left[limb]), Reverse(graph.limbs[limb].cluster));
    operations.sort_by_cached_key(|&limb| (run_of(limb), graph.limbs[limb].serial, limb));
    let mut blocks = Vec::new();
    let mut unplaced = EntitySet::new();
    for run in operations.chunk_by(|&a, &b| run_of(a) == run_of(b)) {
        let (level, Reverse(cluster)) = run_of(run[0]);
        let block = |(part, limbs): (usize, &[Limb])| Block { rank: (level, part), cluster, limbs: limbs.to_vec() };
        blocks.extend(ordered(graph, run, &mut unplaced).chunks(BLOCK_OPERATIONS).enumerate().map(block));
    }
    blocks.sort_by_key(|block| block.rank);
    blocks
}

/// Each operation just before its first user, so that few values are alive at a time. `unplaced` is scratch space.
fn ordered(graph: &Graph, run: &[Limb], unplaced: &mut EntitySet<Limb>) -> Vec<Limb> {
    let operands = |limb: Limb| graph.limbs[limb].expr.operands();
    unplaced.extend(run.iter().copied());
    run.iter().flat_map(|&limb| operands(limb)).for_each(|&operand| _ = unplaced.remove(operand));
    let mut stack: Vec<_> =
        run.iter().rev().filter(|&&limb| unplaced.contains(limb)).map(|&end| (end, false)).collect();
    unplaced.extend(run.iter().copied());
    let mut order = Vec::new();
    while let Some((limb, operands_done)) = stack.pop() {
        if operands_done {
            order.push(limb);
        } else if unplaced.remove(limb) {
            stack.push((limb, true));
            stack.extend(operands(limb).iter().map(|&operand| (operand, false)));
        }
    }
    order
}

impl Plan {
    pub fn slot(&self, register: Register) -> Slot {
        self.registers[register].expect("a live register")
    }

    fn connect_blocks(&mut self, memory: &mut Vec<u64>) {
        let mut made_in: SecondaryMap<Limb, Option<usize>> = SecondaryMap::new();
        for (index, block) in self.blocks.iter().enumerate() {
            for &limb in &block.limbs {
                made_in[limb] = Some(index);
                for &operand in self.graph.limbs[limb].expr.value_operands() {
                    if block.cluster != PORTS && block.cluster.bit != self.graph.limbs[operand].cluster.bit {
                        self.readers[operand] |= 1 << block.cluster.bit;
                    }
                    if made_in[operand].is_some_and(|maker| maker != index) && self.homes[operand].is_none() {
                        self.homes[operand] = Some(memory.len());
                        memory.push(0);
                    }
                }
            }
        }
    }
}

//! Lowers a netlist to gates, and finds those that an output needs.
//!
//! A register or a RAM that only passes a value on is lowered after that value. So a constant bit stays constant through
//! a pipeline or a queue, and two registers with the same input are one. State on a cycle is taken to be unknown.

use super::gates::{Gate, Gates, HIGH, Kind, LOW, Signal};
use super::words;
use crate::netlist::{Net, Netlist, Op, Scope};
use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;
use std::iter;

pub struct Lowered {
    pub gates: Gates,
    /// The bits of each net, lowest first.
    pub bits: SecondaryMap<Net, Vec<Signal>>,
    pub live: EntitySet<Gate>,
    pub outputs: Vec<Signal>,
}

/// What one bit of a register takes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Load {
    data: Signal,
    enable: Option<Net>,
    reset: Option<bool>,
    /// While this is set it takes a constant instead, through the flip-flop's own set or reset.
    clear: Option<(Signal, Signal)>,
    /// Its register, if that must stay apart from equal ones.
    replica: Option<Net>,
}

struct Lowering<'n> {
    netlist: &'n Netlist,
    gates: Gates,
    bits: SecondaryMap<Net, Vec<Signal>>,
    flip_flops: FxHashMap<Load, Signal>,
    reset: Signal,
}

pub fn lower(netlist: &Netlist) -> Lowered {
    let mut gates = Gates::new(Scope::new(0));
    let reset = gates.fresh(Kind::Pin, [LOW; 3]);
    let mut lowering = Lowering { netlist, gates, bits: SecondaryMap::new(), flip_flops: FxHashMap::default(), reset };
    for net in order(netlist) {
        lowering.gates.scope = netlist.nodes[net].scope;
        lowering.bits[net] = lowering.node(net);
    }
    netlist.nodes.keys().for_each(|net| lowering.connect(net));

    let Lowering { gates, bits, .. } = lowering;
    let outputs: Vec<Signal> = netlist.outputs.iter().flat_map(|port| &bits[port.net]).copied().collect();
    let mut live = EntitySet::new();
    let mut waiting = outputs.clone();
    while let Some(signal) = waiting.pop() {
        if !signal.is_constant() && live.insert(signal.gate()) {
            waiting.extend(gates.gates[signal.gate()].inputs);
        }
    }
    Lowered { gates, bits, live, outputs }
}

/// The nets, each after those whose values reach it, except round a cycle.
fn order(netlist: &Netlist) -> Vec<Net> {
    let mut graph = DiGraph::<(), ()>::with_capacity(netlist.nodes.len(), 2 * netlist.nodes.len());
    netlist.nodes.keys().for_each(|_| _ = graph.add_node(()));
    for (net, node) in &netlist.nodes {
        let sources = match node.op {
            Op::Register { next, .. } => vec![next],
            Op::Read { ram, .. } | Op::ClockedRead { ram, .. } => {
                Vec::from_iter(netlist.rams[ram].write.map(|it| it.data))
            }
            ref op => op.operands(),
        };
        graph.extend_with_edges(
            sources.iter().map(|source| (NodeIndex::new(net.index()), NodeIndex::new(source.index()))),
        );
    }
    let in_order = |mut cycle: Vec<NodeIndex>| {
        cycle.sort_unstable();
        cycle
    };
    kosaraju_scc(&graph).into_iter().flat_map(in_order).map(|node| Net::new(node.index())).collect()
}

impl Lowering<'_> {
    fn node(&mut self, net: Net) -> Vec<Signal> {
        let node = &self.netlist.nodes[net];
        let width = node.width as usize;
        let Self { gates, bits, .. } = self;
        match node.op {
            Op::Input | Op::Forward(_) => (0..width).map(|_| gates.fresh(Kind::Pin, [LOW; 3])).collect(),
            Op::Constant(word) => {
                (0..node.width).map(|bit| LOW.inverted_if(word.unbounded_shr(bit) & 1 == 1)).collect()
            }
            Op::Not(a) => bits[a].iter().map(|&bit| !bit).collect(),
            Op::Slice { of, low } => bits[of][low as usize..][..width].to_vec(),
            Op::Concat(ref parts) => parts.iter().flat_map(|&part| &bits[part]).copied().collect(),
            Op::Binary(op, a, b) => words::binary(gates, op, &bits[a], &bits[b], width),
            Op::Mux([select, a, b]) => {
                iter::zip(&bits[a], &bits[b]).map(|(&a, &b)| gates.mux(bits[select][0], a, b)).collect()
            }
            Op::Register { next, .. } if bits[next].is_empty() => {
                (0..width).map(|_| gates.fresh(Kind::FlipFlop, [LOW; 3])).collect()
            }
            Op::Register { .. } => (0..width).map(|bit| self.flip_flop(self.load(net, bit))).collect(),
            Op::Read { ram, .. } | Op::ClockedRead { ram, .. } => {
                let data = &self.netlist.rams[ram];
                let written =
                    data.write.filter(|_| data.contents.is_empty()).map_or(&[][..], |write| &bits[write.data]);
                let constant = |bit: usize| written.get(bit).copied().filter(|signal| signal.is_constant());
                (0..width).map(|bit| constant(bit).unwrap_or_else(|| gates.fresh(Kind::Pin, [LOW; 3]))).collect()
            }
        }
    }

    fn load(&self, register: Net, bit: usize) -> Load {
        let Op::Register { next, enable, reset, is_replica } = self.netlist.nodes[register].op else {
            unreachable!("a register")
        };
        let reset = reset.map(|word| word.unbounded_shr(bit as u32) & 1 == 1);
        let plain =
            Load { data: self.bits[next][bit], enable, reset, clear: None, replica: is_replica.then_some(register) };
        let Op::Mux([select, if_set, if_clear]) = self.netlist.nodes[next].op else { return plain };
        let (select, if_set, if_clear) = (self.bits[select][0], self.bits[if_set][bit], self.bits[if_clear][bit]);
        let can_take = |value: Signal| value.is_constant() && reset.is_none_or(|reset| reset == (value == HIGH));
        match (can_take(if_set), can_take(if_clear)) {
            _ if plain.data.is_constant() || select.is_constant() => plain,
            (true, _) => Load { data: if_clear, clear: Some((select, if_set)), ..plain },
            (_, true) => Load { data: if_set, clear: Some((!select, if_clear)), ..plain },
            _ => plain,
        }
    }

    fn flip_flop(&mut self, load: Load) -> Signal {
        if load.data.is_constant() && load.clear.is_none() && load.reset.is_none_or(|it| it == (load.data == HIGH)) {
            return load.data;
        }
        *self.flip_flops.entry(load).or_insert_with(|| self.gates.fresh(Kind::FlipFlop, [LOW; 3]))
    }

    /// Gives the state of `net` its inputs, now that all are lowered.
    fn connect(&mut self, net: Net) {
        let node = &self.netlist.nodes[net];
        self.gates.scope = node.scope;
        let shared = match node.op {
            Op::Register { .. } => LOW,
            Op::Read { ram, .. } | Op::ClockedRead { ram, .. } => {
                let written = self.netlist.rams[ram].write.into_iter().flat_map(|write| [write.enable, write.address]);
                self.gates.bundle(written.chain(node.op.operands()).flat_map(|net| &self.bits[net]).copied())
            }
            _ => return,
        };
        for bit in 0..node.width as usize {
            let signal = self.bits[net][bit];
            if signal.is_constant() {
                continue;
            }
            self.gates.gates[signal.gate()].inputs = match node.op {
                Op::Read { ram, .. } | Op::ClockedRead { ram, .. } => {
                    [self.netlist.rams[ram].write.map_or(LOW, |write| self.bits[write.data][bit]), shared, LOW]
                }
                _ => {
                    let Load { data, enable, reset, clear, .. } = self.load(net, bit);
                    let enable = enable.map_or(HIGH, |enable| self.bits[enable][0]);
                    let clears = clear.map_or(LOW, |(select, _)| self.gates.and(select, enable));
                    [data, enable, self.gates.or(clears, if reset.is_some() { self.reset } else { LOW })]
                }
            };
        }
    }
}

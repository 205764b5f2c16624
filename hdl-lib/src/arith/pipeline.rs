//! Copies a combinational circuit into a design, with registers between its stages.

use super::stages::Stages;
use crate::netlist::{Binary, Builder, Net, Netlist, Node, Op, Wire};
use crate::target::Target;
use crate::tuning::arith::WIDEST_LUT_COMPARISON;
use cranelift_entity::SecondaryMap;
use std::collections::BTreeMap;
use std::ops::Range;

/// Gives the circuit's one output. `inputs` stand for its input ports, in order.
pub(super) fn build<'h>(
    hw: &'h Builder,
    target: Target,
    circuit: &Netlist,
    stages: &Stages,
    inputs: &[Wire<'h>],
) -> Wire<'h> {
    let needs = needs(circuit, stages);
    let (held, constants) = Default::default();
    let mut pipeline = Pipeline { hw, target, circuit, stages, needs, held, constants };
    for (port, &wire) in circuit.inputs.iter().zip(inputs) {
        assert_eq!(wire.width(), circuit.nodes[port.net].width, "an operand of another width");
        pipeline.hold(port.net, wire);
    }
    for (net, node) in &circuit.nodes {
        if let Some(wire) = pipeline.compute(node, stages.of[net]) {
            pipeline.hold(net, node.name.as_deref().map_or(wire, |name| wire.named(name)));
        }
    }
    pipeline.read(circuit.outputs[0].net, stages.timing.latency)
}

/// The node that holds a net's bits, and which they are. A slice gets no registers of its own.
fn source(circuit: &Netlist, net: Net) -> (Net, Range<u32>) {
    let Node { op, width, .. } = &circuit.nodes[net];
    match *op {
        Op::Slice { of, low } => (of, low..low + width),
        _ => (net, 0..*width),
    }
}

/// For each net, the bits that its first, second and later registers must hold.
fn needs(circuit: &Netlist, stages: &Stages) -> SecondaryMap<Net, Vec<Range<u32>>> {
    let users = circuit.nodes.iter().filter(|(_, node)| !matches!(node.op, Op::Slice { .. }));
    let uses = users.flat_map(|(user, node)| node.op.operands().into_iter().map(move |net| (net, stages.of[user])));
    let mut needs: SecondaryMap<Net, Vec<Range<u32>>> = SecondaryMap::new();
    for (net, stage) in uses.chain([(circuit.outputs[0].net, stages.timing.latency)]) {
        let (net, bits) = source(circuit, net);
        let age = (stage - stages.of[net]) as usize;
        let registers = &mut needs[net];
        registers.resize(registers.len().max(age), bits.clone());
        for held in &mut registers[..age] {
            *held = held.start.min(bits.start)..held.end.max(bits.end);
        }
    }
    needs
}

/// The bits of a net from `low` up, in one stage.
#[derive(Clone, Copy)]
struct Held<'h> {
    wire: Wire<'h>,
    low: u32,
}

impl<'h> Held<'h> {
    fn bits(self, bits: &Range<u32>) -> Wire<'h> {
        self.wire.slice(bits.start - self.low, bits.end - bits.start)
    }
}

struct Pipeline<'a, 'h> {
    hw: &'h Builder,
    target: Target,
    circuit: &'a Netlist,
    stages: &'a Stages,
    needs: SecondaryMap<Net, Vec<Range<u32>>>,
    /// Each net in its own stage and the following ones.
    held: SecondaryMap<Net, Vec<Held<'h>>>,
    constants: BTreeMap<(u64, u32), Wire<'h>>,
}

impl<'h> Pipeline<'_, 'h> {
    fn hold(&mut self, net: Net, wire: Wire<'h>) {
        let mut held = Held { wire, low: 0 };
        self.held[net].push(held);
        for bits in &self.needs[net] {
            held = Held { wire: held.bits(bits).delayed(1), low: bits.start };
            self.held[net].push(held);
        }
    }

    fn read(&mut self, net: Net, stage: u32) -> Wire<'h> {
        let Node { op, width, .. } = &self.circuit.nodes[net];
        if let Op::Constant(bits) = *op {
            return *self.constants.entry((bits, *width)).or_insert_with(|| self.hw.constant(bits, *width));
        }
        let (net, bits) = source(self.circuit, net);
        self.held[net][(stage - self.stages.of[net]) as usize].bits(&bits)
    }

    /// Copies a node, unless it is one that [`Self::read`] makes on demand.
    fn compute(&mut self, node: &Node, stage: u32) -> Option<Wire<'h>> {
        let hw = self.hw;
        let subtracts = self.target.description().compares_by_subtraction;
        let mut read = |net: Net| self.read(net, stage);
        Some(match node.op {
            Op::Input | Op::Constant(_) | Op::Slice { .. } => return None,
            Op::Not(net) => !read(net),
            Op::Binary(Binary::Less, a, b) if subtracts => borrow(read(a), read(b)),
            Op::Binary(op, a, b) => binary(op, read(a), read(b), node.width),
            Op::Mux([select, if_set, if_clear]) => read(select).mux(read(if_set), read(if_clear)),
            Op::Concat(ref parts) => hw.concat(parts.iter().copied().map(read)),
            Op::Read { ram, address } => {
                let address = read(address);
                let table = &self.circuit.rams[ram];
                hw.rom(&table.name, table.width, &table.contents).read(address)
            }
            _ => unreachable!("an operator's circuit has no state"),
        })
    }
}

/// Whether `a` is less than `b`, from a carry chain unless a LUT or two can tell.
fn borrow<'h>(a: Wire<'h>, b: Wire<'h>) -> Wire<'h> {
    if a.width() <= WIDEST_LUT_COMPARISON {
        a.less(b)
    } else {
        (a.resize(a.width() + 1) - b.resize(a.width() + 1)).top_bit()
    }
}

fn binary<'h>(op: Binary, a: Wire<'h>, b: Wire<'h>, width: u32) -> Wire<'h> {
    match op {
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a.times(b, width),
        Binary::MulSigned => a.times_signed(b),
        Binary::Equal => a.equals(b),
        Binary::Less => a.less(b),
        Binary::ShiftLeft => a << b,
        Binary::ShiftRight => a >> b,
        Binary::ShiftRightSigned => a.shift_right_signed(b),
    }
}

//! The reference engine: it walks the netlist's nodes in order, and takes wide values a bit at a time.

use super::power_on::{self, limbs, zero_extended};
use super::{Core, Pinout};
use crate::mask;
use crate::netlist::{Binary, Net, Netlist, Node, Op, Probe, Ram, Write};
use bitvec::{slice::BitSlice, vec::BitVec, view::BitView};
use cranelift_entity::{EntityRef, PrimaryMap};
use std::ops::Range;
use std::sync::Arc;

pub struct Interpreter {
    netlist: Arc<Netlist>,
    pinout: Arc<Pinout>,
    state: State,
    counts: PrimaryMap<Probe, u64>,
}

struct State {
    /// For each net, its first limb in `values` and its width.
    places: Box<[(usize, u32)]>,
    values: Box<[u64]>,
    rams: PrimaryMap<Ram, Vec<u64>>,
}

impl Interpreter {
    pub fn new(netlist: Arc<Netlist>, pinout: Arc<Pinout>) -> Self {
        let mut places = Vec::new();
        let mut values = Vec::new();
        for (net, node) in netlist.nodes.iter() {
            places.push((values.len(), node.width));
            match node.op {
                Op::Constant(bits) => values.extend(zero_extended(bits, node.width)),
                _ => values.extend(power_on::register(&netlist, net)),
            }
        }
        let rams = netlist.rams.keys().map(|ram| power_on::memory(&netlist, ram)).collect();
        let state = State { places: places.into(), values: values.into(), rams };
        Self { counts: netlist.probes.values().map(|_| 0).collect(), netlist, pinout, state }
    }
}

impl Core for Interpreter {
    fn settle(&mut self, pins: &mut [u64]) {
        let netlist = &*self.netlist;
        let state = &mut self.state;
        for (port, (_, pin)) in netlist.inputs.iter().zip(&self.pinout.inputs) {
            state.put(port.net, &pins[pin.words()]);
        }
        for (net, node) in netlist.nodes.iter() {
            state.evaluate(netlist, net, node);
        }
        for (port, (_, pin)) in netlist.outputs.iter().zip(&self.pinout.outputs) {
            pins[pin.words()].copy_from_slice(state.limbs(port.net));
        }
        for (probe, &net) in netlist.probes.iter() {
            pins[self.pinout.probes[probe].word] = state.low(net);
        }
    }

    fn edge(&mut self, in_reset: bool) {
        let netlist = &*self.netlist;
        let state = &mut self.state;
        for (probe, &net) in netlist.probes.iter() {
            self.counts[probe] = if in_reset { 0 } else { self.counts[probe] + state.low(net) };
        }
        let mut after = state.values.clone();
        for (net, node) in netlist.nodes.iter() {
            match node.op {
                Op::Register { reset: Some(_), .. } if in_reset => {
                    after[state.range(net)].copy_from_slice(&power_on::register(netlist, net));
                }
                Op::Register { next, enable, .. } if enable.is_none_or(|enable| state.low(enable) != 0) => {
                    after[state.range(net)].copy_from_slice(state.limbs(next));
                }
                Op::ClockedRead { ram, address, enable } if state.low(enable) != 0 => {
                    let word = &mut after[state.range(net)];
                    word.copy_from_slice(&state.rams[ram][state.word(netlist, ram, address)]);
                    let data = &netlist.rams[ram];
                    let collides =
                        |write: Write| state.low(write.enable) != 0 && state.low(write.address) == state.low(address);
                    if !data.reads_first && data.write.is_some_and(collides) {
                        word.iter_mut()
                            .zip((0..data.width).step_by(64))
                            .for_each(|(limb, low)| *limb ^= mask(data.width - low));
                    }
                }
                _ => {}
            }
        }
        for (ram, data) in netlist.rams.iter() {
            let happens = |enable, address| state.low(enable) != 0 && state.low(address) < u64::from(data.depth);
            if let Some(write) = data.write.filter(|write| happens(write.enable, write.address)) {
                let word = state.word(netlist, ram, write.address);
                let source = state.range(write.data);
                state.rams[ram][word].copy_from_slice(&state.values[source]);
            }
        }
        state.values = after;
    }

    fn count(&self, probe: Probe) -> u64 {
        self.counts[probe]
    }
}

impl State {
    fn width(&self, net: Net) -> u32 {
        self.places[net.index()].1
    }

    fn range(&self, net: Net) -> Range<usize> {
        let (first, width) = self.places[net.index()];
        first..first + limbs(width)
    }

    fn low(&self, net: Net) -> u64 {
        self.values[self.places[net.index()].0]
    }

    fn limbs(&self, net: Net) -> &[u64] {
        &self.values[self.range(net)]
    }

    fn bits(&self, net: Net) -> &BitSlice<u64> {
        &self.limbs(net).view_bits()[..self.width(net) as usize]
    }

    fn put(&mut self, net: Net, limbs: &[u64]) {
        let range = self.range(net);
        self.values[range].copy_from_slice(limbs);
    }

    /// The limbs of `ram` that `address` selects.
    fn word(&self, netlist: &Netlist, ram: Ram, address: Net) -> Range<usize> {
        let data = &netlist.rams[ram];
        let first = self.low(address).min(data.depth.into()) as usize * limbs(data.width);
        first..first + limbs(data.width)
    }

    fn evaluate(&mut self, netlist: &Netlist, net: Net, node: &Node) {
        match node.op {
            Op::Input | Op::Constant(_) | Op::Register { .. } | Op::ClockedRead { .. } | Op::Forward(_) => {}
            Op::Read { ram, address } => {
                let target = self.range(net);
                let word = self.word(netlist, ram, address);
                self.values[target].copy_from_slice(&self.rams[ram][word]);
            }
            Op::Mux([select, if_set, if_clear]) => {
                let source = if self.low(select) != 0 { if_set } else { if_clear };
                let target = self.range(net);
                self.values.copy_within(self.range(source), target.start);
            }
            _ => match self.narrow(node) {
                Some(bits) => self.values[self.places[net.index()].0] = bits & mask(node.width),
                None => {
                    let mut bits = self.wide(node);
                    bits.force_align();
                    bits.set_uninitialized(false);
                    self.put(net, bits.as_raw_slice());
                }
            },
        }
    }

    /// The value of a node whose operands and result each fit one limb.
    fn narrow(&self, node: &Node) -> Option<u64> {
        match node.op {
            _ if node.width > 64 => None,
            Op::Not(a) => Some(!self.low(a)),
            Op::Binary(op, a, b) if self.width(a) <= 64 => Some(op.evaluate(self.low(a), self.low(b), node.width)),
            Op::Slice { of, low } if self.width(of) <= 64 => Some(self.low(of) >> low),
            Op::Concat(ref parts) => {
                Some(parts.iter().rfold(0, |high: u64, &part| high.unbounded_shl(self.width(part)) | self.low(part)))
            }
            _ => None,
        }
    }

    fn wide(&self, node: &Node) -> BitVec<u64> {
        match node.op {
            Op::Not(a) => !self.bits(a).to_bitvec(),
            Op::Binary(op, a, b) => wide_binary(op, self.bits(a), self.bits(b), self.low(b) as usize),
            Op::Slice { of, low } => self.bits(of)[low as usize..][..node.width as usize].to_bitvec(),
            Op::Concat(ref parts) => parts.iter().fold(BitVec::new(), |mut bits, &part| {
                bits.extend_from_bitslice(self.bits(part));
                bits
            }),
            _ => unreachable!("{:?} is not an operator", node.op),
        }
    }
}

fn wide_binary(op: Binary, a: &BitSlice<u64>, b: &BitSlice<u64>, distance: usize) -> BitVec<u64> {
    let sum = |invert: bool| {
        let full_adder = |carry: &mut bool, (a, b): (bool, bool)| {
            let total = u8::from(a) + u8::from(b ^ invert) + u8::from(*carry);
            *carry = total >= 2;
            Some(total % 2 == 1)
        };
        a.iter().by_vals().zip(b.iter().by_vals()).scan(invert, full_adder).collect()
    };
    let shifted_right =
        |fill: bool| (0..a.len()).map(|i| a.get(i.saturating_add(distance)).map_or(fill, |bit| *bit)).collect();
    match op {
        Binary::And => a.to_bitvec() & b,
        Binary::Or => a.to_bitvec() | b,
        Binary::Xor => a.to_bitvec() ^ b,
        Binary::Add => sum(false),
        Binary::Sub => sum(true),
        Binary::Mul | Binary::MulSigned => unreachable!("a product has at most 64 bits"),
        Binary::Equal => BitVec::repeat(a == b, 1),
        Binary::Less => BitVec::repeat(a.iter().by_vals().rev().lt(b.iter().by_vals().rev()), 1),
        Binary::ShiftLeft => (0..a.len()).map(|i| i >= distance && a[i - distance]).collect(),
        Binary::ShiftRight => shifted_right(false),
        Binary::ShiftRightSigned => shifted_right(a[a.len() - 1]),
    }
}

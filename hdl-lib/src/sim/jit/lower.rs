//! Turns a netlist into operations on limbs.
//!
//! A RAM's write port is a set of registers, and the write itself is the first thing that the next cycle does: then
//! a settle can be repeated, and an edge has no work.

use super::MASK_WORDS;
use super::clusters::{self, Cluster, PORTS};
use super::fields::{Field, concat, gather, slice};
use super::limbs::{Expr, Graph, Limb, Register};
use crate::mask;
use crate::netlist::{Binary, Net, Netlist, Node, Op, Probe, Ram, Scope};
use crate::sim::power_on::{self, limbs, zero_extended};
use crate::sim::{Pin, Pinout};
use cranelift_entity::{PrimaryMap, SecondaryMap};

#[derive(Default)]
pub struct Lowered {
    pub graph: Graph,
    pub registers: PrimaryMap<Register, RegisterData>,
    /// The masks of clusters, then the RAMs.
    pub memory: Vec<u64>,
    /// What must be evaluated, beside the latches of the registers that it reads.
    pub roots: Vec<Limb>,
    pub counts: PrimaryMap<Probe, Register>,
}

pub struct RegisterData {
    pub first: u64,
    pub resets: bool,
    pub latch: Option<Limb>,
}

/// A RAM in memory: its words, the word that a read past the end gives, and a bin for writes that do not happen.
struct RamPlace {
    base: usize,
    /// The registers of the write port: a byte offset, then the data. Empty for a ROM.
    port: Vec<Limb>,
}

struct Lowering<'a> {
    netlist: &'a Netlist,
    clusters: SecondaryMap<Scope, Cluster>,
    nets: SecondaryMap<Net, Vec<Field>>,
    rams: PrimaryMap<Ram, RamPlace>,
    out: Lowered,
}

pub fn lower(netlist: &Netlist, pinout: &Pinout) -> Lowered {
    let clusters = clusters::assign(netlist);
    let out = Lowered { memory: vec![0; MASK_WORDS], ..Lowered::default() };
    let mut lowering = Lowering { netlist, clusters, nets: SecondaryMap::new(), rams: PrimaryMap::new(), out };
    netlist.inputs.iter().zip(&pinout.inputs).for_each(|(port, &(_, pin))| lowering.input(port.net, pin));
    netlist.rams.keys().for_each(|ram| lowering.place_ram(ram));
    netlist.nodes.iter().for_each(|(net, node)| lowering.node(net, node));
    netlist.nodes.iter().for_each(|(net, node)| lowering.clocked_node(net, node));
    netlist.rams.keys().for_each(|ram| lowering.write_port(ram));
    lowering.out.graph.cluster = PORTS;
    netlist.outputs.iter().zip(&pinout.outputs).for_each(|(port, &(_, pin))| lowering.output(port.net, pin));
    netlist.probes.iter().for_each(|(probe, &net)| lowering.probe(net, pinout.probes[probe]));
    lowering.out
}

impl Lowering<'_> {
    fn input(&mut self, net: Net, pin: Pin) {
        let words = pin.words().zip(limb_widths(pin.width));
        let limbs = words.map(|(word, width)| self.out.graph.push(Expr::Input(word), mask(width))).collect();
        self.define(net, limbs);
    }

    fn output(&mut self, net: Net, pin: Pin) {
        for (word, limb) in pin.words().zip(self.limbs(net)) {
            self.out.roots.push(self.out.graph.effect(Expr::Output(word, [limb])));
        }
    }

    fn probe(&mut self, net: Net, pin: Pin) {
        self.output(net, pin);
        let bit = self.limbs(net)[0];
        let count = self.register(0, 64, true);
        let next = self.out.graph.alu(Binary::Add, count, bit);
        let register = self.latch(count, next);
        self.out.roots.push(count);
        self.out.counts.push(register);
    }

    fn node(&mut self, net: Net, node: &Node) {
        self.enter(node.scope, node.serial);
        let limbs = match node.op {
            Op::Input | Op::Forward(_) => return,
            Op::Slice { of, low } => return self.nets[net] = slice(&self.nets[of], low, node.width),
            Op::Concat(ref parts) => return self.nets[net] = concat(parts.iter().flat_map(|&part| &self.nets[part])),
            Op::Constant(bits) => zero_extended(bits, node.width).map(|bits| self.out.graph.constant(bits)).collect(),
            Op::Not(a) => {
                let limbs = self.limbs(a).into_iter().zip(limb_widths(node.width));
                limbs.map(|(limb, width)| self.out.graph.with(Binary::Xor, limb, mask(width))).collect()
            }
            Op::Binary(op, a, b) => {
                let (a, b) = (self.limbs(a), self.limbs(b));
                self.out.graph.binary(op, &a, &b, node.width)
            }
            Op::Mux([select, if_set, if_clear]) => {
                let if_set = self.limbs(if_set);
                self.mux(select, if_set, if_clear)
            }
            Op::Read { ram, address } => self.read(ram, address),
            Op::Register { .. } | Op::ClockedRead { .. } => {
                let resets = matches!(node.op, Op::Register { reset: Some(_), .. });
                let limbs = power_on::register(self.netlist, net).into_iter().zip(limb_widths(node.width));
                limbs.map(|(first, width)| self.register(first, width, resets)).collect()
            }
        };
        self.define(net, limbs);
    }

    fn clocked_node(&mut self, net: Net, node: &Node) {
        self.enter(node.scope, node.serial);
        let (next, enable) = match node.op {
            Op::Register { next, enable, .. } => (self.limbs(next), enable),
            Op::ClockedRead { ram, address, enable } => (self.clocked_read(ram, address), Some(enable)),
            _ => return,
        };
        let next = match enable {
            Some(enable) => self.mux(enable, next, net),
            None => next,
        };
        for (state, next) in self.limbs(net).into_iter().zip(next) {
            self.latch(state, next);
        }
    }

    fn mux(&mut self, select: Net, if_set: Vec<Limb>, if_clear: Net) -> Vec<Limb> {
        let select = self.limbs(select)[0];
        let if_clear = self.limbs(if_clear);
        if_set.into_iter().zip(if_clear).map(|(set, clear)| self.out.graph.select(select, set, clear)).collect()
    }

    fn place_ram(&mut self, ram: Ram) {
        let data = &self.netlist.rams[ram];
        let base = self.out.memory.len();
        self.enter(data.scope, 0);
        self.out.memory.extend(power_on::memory(self.netlist, ram));
        self.out.memory.extend(zero_extended(0, data.width));
        let mut port = Vec::new();
        if data.write.is_some() {
            port.push(self.register(self.bin(ram), 64, false));
            port.extend(limb_widths(data.width).map(|width| self.register(0, width, false)));
        }
        self.rams.push(RamPlace { base, port });
    }

    fn read(&mut self, ram: Ram, address: Net) -> Vec<Limb> {
        let data = &self.netlist.rams[ram];
        let offset = self.offset(ram, address, u64::from(data.depth) * self.word_bytes(ram));
        let RamPlace { base, port } = &self.rams[ram];
        let graph = &mut self.out.graph;
        let load = |(index, width): (usize, u32)| {
            let store = |&value: &Limb| graph.effect(Expr::Store(base + index, [port[0], value]));
            let after = port.get(index + 1).map_or(offset, store);
            graph.push(Expr::Load(base + index, [offset, after]), mask(width))
        };
        limb_widths(data.width).enumerate().map(load).collect()
    }

    /// Spoils a word whose bits are unspecified.
    fn clocked_read(&mut self, ram: Ram, address: Net) -> Vec<Limb> {
        let word = self.read(ram, address);
        let data = &self.netlist.rams[ram];
        let Some(write) = data.write.filter(|_| !data.reads_first) else { return word };
        let [enable, written, read] = [write.enable, write.address, address].map(|net| self.limbs(net)[0]);
        let graph = &mut self.out.graph;
        let is_same = graph.alu(Binary::Equal, written, read);
        let collides = graph.alu(Binary::And, enable, is_same);
        let spoil = |(limb, width): (Limb, u32)| {
            let inverted = graph.with(Binary::Xor, limb, mask(width));
            graph.select(collides, inverted, limb)
        };
        word.into_iter().zip(limb_widths(data.width)).map(spoil).collect()
    }

    fn write_port(&mut self, ram: Ram) {
        let Some(write) = self.netlist.rams[ram].write else { return };
        self.enter(self.netlist.rams[ram].scope, self.netlist.nodes[write.enable].serial);
        let offset = self.offset(ram, write.address, self.bin(ram));
        let enable = self.limbs(write.enable)[0];
        let bin = self.out.graph.constant(self.bin(ram));
        let next = std::iter::once(self.out.graph.select(enable, offset, bin)).chain(self.limbs(write.data));
        for (state, next) in self.rams[ram].port.clone().into_iter().zip(next) {
            self.latch(state, next);
        }
    }

    /// The byte offset of the word at `address`, or `outside` if there is none.
    fn offset(&mut self, ram: Ram, address: Net, outside: u64) -> Limb {
        let address = self.limbs(address)[0];
        let word_bytes = self.word_bytes(ram);
        let graph = &mut self.out.graph;
        let inside = graph.with(Binary::Less, address, self.netlist.rams[ram].depth.into());
        let offset = graph.with(Binary::Mul, address, word_bytes);
        let outside = graph.constant(outside);
        graph.select(inside, offset, outside)
    }

    fn word_bytes(&self, ram: Ram) -> u64 {
        8 * limbs(self.netlist.rams[ram].width) as u64
    }

    fn bin(&self, ram: Ram) -> u64 {
        (u64::from(self.netlist.rams[ram].depth) + 1) * self.word_bytes(ram)
    }

    fn enter(&mut self, scope: Scope, serial: u32) {
        (self.out.graph.cluster, self.out.graph.serial) = (self.clusters[scope], serial);
    }

    fn register(&mut self, first: u64, width: u32, resets: bool) -> Limb {
        let register = self.out.registers.push(RegisterData { first, resets, latch: None });
        self.out.graph.push(Expr::State(register), mask(width))
    }

    fn latch(&mut self, state: Limb, next: Limb) -> Register {
        let Expr::State(register) = self.out.graph.limbs[state].expr else { unreachable!("only state is latched") };
        self.out.registers[register].latch = Some(self.out.graph.effect(Expr::Latch(register, [next])));
        register
    }

    fn define(&mut self, net: Net, limbs: Vec<Limb>) {
        let widths = limb_widths(self.netlist.nodes[net].width);
        self.nets[net] = limbs.into_iter().zip(widths).map(|(limb, width)| Field { limb, low: 0, width }).collect();
    }

    /// The whole limbs of `net`, with zeros past its width.
    fn limbs(&mut self, net: Net) -> Vec<Limb> {
        let graph = &mut self.out.graph;
        let fields = &self.nets[net];
        let limb = |(index, width): (usize, u32)| gather(graph, &slice(fields, 64 * index as u32, width));
        limb_widths(self.netlist.nodes[net].width).enumerate().map(limb).collect()
    }
}

fn limb_widths(width: u32) -> impl Iterator<Item = u32> {
    (0..width).step_by(64).map(move |low| (width - low).min(64))
}

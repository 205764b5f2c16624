//! Random netlists and inputs, for holding one engine to another.

use bitvec::vec::BitVec;
use hdl_lib::netlist::{Builder, Netlist, Scope, Wire};
use hdl_lib::sim::Simulator;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

const WIDTHS: [u32; 16] = [1, 1, 1, 2, 3, 6, 7, 8, 31, 32, 63, 64, 65, 128, 130, 200];
/// Names that Verilog cannot take as they are.
const NAMES: [&str; 10] = ["x", "x", "reg", "logic", "größe", "数", "9 lives", "", "ap_clk", "x_1"];

struct Maker<'h> {
    hw: &'h Builder,
    random: SmallRng,
    wires: Vec<Wire<'h>>,
    scopes: Vec<Scope>,
    defined: bool,
}

/// About `steps` operators, registers and RAMs in a tree of modules. If `defined`, no output depends on junk.
pub fn random_design(seed: u64, steps: usize, defined: bool) -> Netlist {
    let hw = Builder::new("design", "");
    let wires = [1, 5, 64, 130].iter().map(|&width| hw.input(&format!("in{width}"), width)).collect();
    let mut maker = Maker { hw: &hw, random: SmallRng::seed_from_u64(seed), wires, scopes: vec![], defined };
    maker.scopes.push(hw.current_scope());
    let loops: Vec<_> = (0..4).map(|_| hw.forward(maker.width())).collect();
    maker.wires.extend(loops.iter().map(|forward| **forward));
    (0..steps.div_ceil(20)).for_each(|_| maker.module());
    for forward in loops {
        // A feedback path that is mostly shut lets the design come to rest.
        let (enable, next) = (maker.wires[0], maker.operand(forward.width()));
        forward.drive(hw.state("loop", forward.width(), 1).set_when(enable, next));
    }
    for (index, &wire) in maker.wires.iter().enumerate().filter(|(index, _)| index % 3 == 0) {
        hw.output(&format!("out{index}"), wire);
    }
    (0..3).for_each(|_| _ = hw.probe(maker.operand(1)));
    hw.finish().expect("every loop has a register")
}

/// A chain of `copies` of one random module, each of which reads the inputs and a register after the one before.
pub fn repeated_design(seed: u64, copies: usize) -> Netlist {
    let hw = Builder::new("design", "");
    let (enable, mut link) = (hw.input("in1", 1), hw.input("in64", 64));
    let wide = hw.input("in130", 130);
    for copy in 0..copies {
        link = hw.module("copy", "", || {
            let (random, scopes) = (SmallRng::seed_from_u64(seed), vec![hw.current_scope()]);
            let mut maker = Maker { hw: &hw, random, wires: vec![enable, wide, link], scopes, defined: false };
            maker.module();
            let mixed = maker.wires.iter().fold(link, |mixed, wire| mixed + wire.resize(64));
            hw.state("link", 64, 0).set_when(enable, mixed)
        });
        hw.output(&format!("out{copy}"), link);
    }
    hw.finish().expect("there is no loop")
}

impl<'h> Maker<'h> {
    fn module(&mut self) {
        let (hw, mut scope) = (self.hw, *self.scopes.choose(&mut self.random).unwrap());
        if self.random.random_bool(0.6) {
            scope = hw.within(scope, || hw.module(self.name(), "Two\nlines */", || hw.current_scope()));
            self.scopes.push(scope);
        }
        for _ in 0..20 {
            let wire = hw.within(scope, || self.step());
            let wire = if self.random.random_bool(0.2) { wire.named(self.name()) } else { wire };
            self.wires.push(wire);
        }
    }

    fn step(&mut self) -> Wire<'h> {
        let (width, narrow) = (self.width(), self.width().min(64));
        let (a, b, bit) = (self.operand(width), self.operand(width), self.operand(1));
        let distance = *[1, 3, 6, 7, 8, 9, 32].choose(&mut self.random).unwrap();
        let distance = self.operand(distance);
        match self.random.random_range(0..18) {
            0 => a & b,
            1 => a | b,
            2 => a ^ b,
            3 => a + b,
            4 => a - b,
            5 => self.operand(narrow).times(a.resize(width.min(64)), self.width().min(64)),
            6 => a.equals(bit.mux(a, b)),
            7 => a.less(b),
            8 => a << distance,
            9 => a >> distance,
            10 => a.shift_right_signed(distance),
            11 => !a,
            12 => bit.mux(a, b),
            13 => self.hw.concat([bit, a, distance]),
            14 => self.hw.state(self.name(), width, self.random.random()).set_when(bit, a),
            15 if self.defined => a.delayed_state(2),
            15 => self.hw.register(self.name(), width).set_when(bit, a.delayed(1)),
            16 => self.rom(narrow),
            _ => self.ram(bit, a),
        }
    }

    fn rom(&mut self, width: u32) -> Wire<'h> {
        let contents: Vec<u64> = (0..if self.defined { 8 } else { 5 }).map(|_| self.random.random()).collect();
        self.hw.rom(self.name(), width, &contents).read(self.operand(3))
    }

    fn ram(&mut self, enable: Wire<'h>, data: Wire<'h>) -> Wire<'h> {
        let (hw, depth) = (self.hw, self.random.random_range(1..10));
        let ram = hw.ram(self.name(), data.width(), depth);
        let [written, read] = [(); 2].map(|()| {
            let bits = self.random.random_range(1..6);
            self.operand(bits)
        });
        ram.write(enable, written, data);
        let mut word = if self.random.random() { ram.read(read) } else { ram.clocked_read(self.operand(1), read) };
        if self.defined {
            let lands = enable & written.resize(8).less(hw.constant(depth.into(), 8));
            let last = hw.state("last", written.width(), 0).set_when(lands, written);
            let known = hw.state("known", 1, 0).set_when(lands, hw.bit(true));
            let late = known.delayed_state(1).mux(ram.clocked_read(known, last), data);
            word = known.mux(ram.read(last) + late, data);
        }
        word
    }

    /// A constant, or bits of a wire that is most often a recent one.
    fn operand(&mut self, width: u32) -> Wire<'h> {
        let reach = if self.random.random_bool(0.8) { 12 } else { usize::MAX };
        let wire = *self.wires[self.wires.len().saturating_sub(reach)..].choose(&mut self.random).unwrap();
        match self.random.random_range(0..8) {
            0 => self.hw.constant(self.random.random::<u64>() >> self.random.random_range(0..64), width),
            1 | 2 => wire.above(self.random.random_range(0..wire.width())).resize(width),
            3 => wire.resize_signed(width),
            _ => self.hw.concat(vec![wire; width.div_ceil(wire.width()).min(4) as usize]).resize(width),
        }
    }

    fn width(&mut self) -> u32 {
        *WIDTHS.choose(&mut self.random).unwrap()
    }

    fn name(&mut self) -> &'static str {
        NAMES.choose(&mut self.random).unwrap()
    }
}

/// Gives all of `simulators` the same new value on one input.
pub fn stir(random: &mut SmallRng, netlist: &Netlist, simulators: &mut [Simulator]) {
    let limbs = [(); 3].map(|()| *[0, u64::MAX, random.random(), random.random()].choose(random).unwrap());
    let name = &netlist.inputs.choose(random).unwrap().name;
    simulators.iter_mut().for_each(|sim| sim.set_wide(sim.port(name), &BitVec::from_slice(&limbs)));
}

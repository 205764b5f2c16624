//! A rust-hdl design of an accelerator and its memory, and a host that drives it in rust-hdl's simulator.

use super::ram::AxiRam;
use sopencl::hdl::rust_hdl::prelude::*;
use sopencl::hdl::{AxiLiteSlave, AxiMaster, KernelBlock};
use sopencl::prelude::*;
use std::sync::mpsc;

/// The simulator's units of time in half a cycle.
const HALF_PERIOD: u64 = 5;
const MOST_CYCLES: u64 = 10_000;

#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_id(0);
    y[i] = a * x[i] + y[i];
}

#[derive(LogicBlock)]
pub struct System {
    pub clock: Signal<In, Clock>,
    pub reset_n: Signal<In, bool>,
    pub control: AxiLiteSlave,
    pub done: Signal<Out, bool>,
    pub peek: Signal<In, Bits<8>>,
    pub peeked: Signal<Out, Bits<32>>,
    accelerator: KernelBlock<saxpy, 32, 4>,
    memory: AxiRam,
}

impl Logic for System {
    #[hdl_gen]
    fn update(&mut self) {
        self.accelerator.ap_clk.next = self.clock.val();
        self.accelerator.ap_rst_n.next = self.reset_n.val();
        self.done.next = self.accelerator.interrupt.val();
        AxiLiteSlave::link(&mut self.control, &mut self.accelerator.s_axi_control);
        AxiMaster::<32, 4>::join(&mut self.accelerator.m_axi_gmem, &mut self.memory.bus);
        self.memory.clock.next = self.clock.val();
        self.memory.peek.next = self.peek.val();
        self.peeked.next = self.memory.peeked.val();
    }
}

impl System {
    /// The memory starts with `x`, then `y`.
    pub fn new(x: &[f32], y: &[f32]) -> sopencl::Result<Self> {
        let design = saxpy::compile(&Config::default().bus_bits(32))?;
        let memory = AxiRam::holding(x.iter().chain(y).map(|&element| f32::to_bits(element)));
        let (clock, reset_n, control, done, peek, peeked) = Default::default();
        let mut system = Self { clock, reset_n, control, done, peek, peeked, accelerator: design.block()?, memory };
        system.connect_all();
        Ok(system)
    }

    /// Launches the kernel on `n` elements. Gives the cycles that it took, and `y`.
    pub fn run(self, a: f32, n: u32) -> Result<(u64, Vec<f32>), SimError> {
        let (mut simulation, (sender, results)) = (Simulation::new(), mpsc::channel());
        simulation.add_clock(HALF_PERIOD, |system: &mut Box<Self>| system.clock.next = !system.clock.val());
        simulation.add_testbench(move |mut host: Sim<Self>| {
            let mut system = host.init()?;
            wait_clock_cycles!(host, clock, system, 2);
            system.reset_n.next = true;
            wait_clock_cycles!(host, clock, system, 2);
            for (offset, word) in register_writes(a, n) {
                system = write(&mut host, system, offset, word)?;
            }
            let start = host.time();
            system = host.watch(|system| system.done.val(), system)?;
            let (cycles, mut y) = ((host.time() - start) / (2 * HALF_PERIOD), Vec::new());
            for address in n..2 * n {
                system.peek.next = address.to_bits();
                wait_clock_cycles!(host, clock, system, 2);
                y.push(f32::from_bits(system.peeked.val().to_u32()));
            }
            sender.send((cycles, y)).map_err(|_| SimError::SimTerminated)?;
            host.done(system)
        });
        simulation.run(Box::new(self), 2 * HALF_PERIOD * MOST_CYCLES)?;
        results.try_recv().map_err(|_| SimError::SimTerminated)
    }
}

/// The offsets are those of `docs/reference/hardware-interface.md`.
pub fn register_writes(a: f32, n: u32) -> Vec<(u32, u32)> {
    let sizes = (0x18..).step_by(4).zip([n, 1, 1, 1, 1, 1, n, 1, 1]);
    let arguments = [(0x40, f32::to_bits(a)), (0x48, 0), (0x50, n), (0x58, 4 * n), (0x60, n)];
    let enable_the_interrupt_and_start = [(0x04, 1), (0x08, 1), (0x00, 1)];
    sizes.chain(arguments).chain(enable_the_interrupt_and_start).collect()
}

/// One AXI4-Lite write. The accelerator takes its address and its data in the same cycle.
fn write(host: &mut Sim<System>, mut system: Box<System>, offset: u32, word: u32) -> Result<Box<System>, SimError> {
    let bus = &mut system.control;
    (bus.awaddr.next, bus.wdata.next, bus.wstrb.next) = (offset.to_bits(), word.to_bits(), 0xf.into());
    (bus.awvalid.next, bus.wvalid.next, bus.bready.next) = (true, true, true);
    system = host.watch(|system| system.control.bvalid.val(), system)?;
    (system.control.awvalid.next, system.control.wvalid.next) = (false, false);
    host.watch(|system| !system.control.bvalid.val(), system)
}

//! The block that steps an accelerator's netlist in rust-hdl's simulation, and prints it in rust-hdl's Verilog.

use super::signal::BlockSignal;
use super::{AxiLiteSlave, AxiMaster};
use crate::design::Design;
use crate::launch::Kernel;
use hdl_lib::sim::{Pin, Simulator};
use hdl_lib::verilog;
use rust_hdl::core::prelude::*;
use sopencl_compiler::{Error, ErrorKind, Result};
use std::collections::HashMap;
use std::marker::PhantomData;
use std::{array, fmt, iter};

/// The accelerator of the kernel `K` as a rust-hdl block, from [`Design::block`].
///
/// Make it a field of a `#[derive(LogicBlock)]` struct. `Simulation` then steps the accelerator's own netlist at each
/// rising edge, and `generate_verilog` includes its modules. Outputs change only at that edge.
///
/// `DATA` is the design's `bus_bits`, `STROBES` an eighth of that, and `MORE` the number of its AXI4 masters less one.
#[derive(LogicBlock)]
pub struct KernelBlock<K, const DATA: usize = 128, const STROBES: usize = 16, const MORE: usize = 0> {
    /// The only clock.
    pub ap_clk: Signal<In, Clock>,
    /// Synchronous reset, active low.
    pub ap_rst_n: Signal<In, bool>,
    /// High while an enabled interrupt is pending.
    pub interrupt: Signal<Out, bool>,
    /// The control registers. Address bits above those that the registers need are ignored.
    pub s_axi_control: AxiLiteSlave,
    /// The first master.
    pub m_axi_gmem: AxiMaster<DATA, STROBES>,
    /// The masters `m_axi_gmem1`, `m_axi_gmem2` and so on.
    pub more_masters: [AxiMaster<DATA, STROBES>; MORE],
    // The derive leaves out a field whose name starts with an underscore.
    _core: Core,
    _kernel: PhantomData<fn() -> K>,
}

struct Core {
    sim: Simulator,
    /// In the order of [`named`].
    pins: Vec<Pin>,
    wrapper: Wrapper,
    /// As in the Verilog, reset lasts one cycle longer inside.
    was_reset: bool,
}

/// A signal of a block, with its name in the netlist and its name in rust-hdl's Verilog.
struct Named<'a> {
    inner: String,
    outer: String,
    port: &'a mut dyn BlockSignal,
}

impl<K: Kernel> Design<K> {
    /// The hardware as a block for a rust-hdl design, just after reset. Each call gives an instance of its own.
    ///
    /// The sizes are inferred from the field that takes the block. Sizes that are not the design's are a
    /// [`Config`](ErrorKind::Config) error, which names the right ones.
    pub fn block<const DATA: usize, const STROBES: usize, const MORE: usize>(
        &self,
    ) -> Result<KernelBlock<K, DATA, STROBES, MORE>> {
        let accelerator = self.accelerator();
        let (netlist, signature) = (&accelerator.netlist, &accelerator.signature);
        let refuse = |why: String| Err(Error::at(ErrorKind::Config, signature.site, why));
        if accelerator.card().is_some() {
            return refuse("a block has no signals for the banks and the link of a card: use `export`".into());
        }
        let masters = netlist.outputs.iter().filter(|port| port.name.ends_with("_arvalid")).count();
        let data = accelerator.bus_bits() as usize;
        let more = masters.saturating_sub(1);
        if [DATA, STROBES, MORE] != [data, data / 8, more] {
            let name = &signature.name;
            let strobes = data / 8;
            return refuse(format!("the block of this design is a `KernelBlock<{name}, {data}, {strobes}, {more}>`"));
        }

        let (mut interrupt, mut s_axi_control, mut m_axi_gmem) = Default::default();
        let mut more_masters = array::from_fn(|_| AxiMaster::default());
        let named = named(&mut interrupt, &mut s_axi_control, &mut m_axi_gmem, &mut more_masters);
        let signals: HashMap<&str, &Named<'_>> = named.iter().map(|signal| (&*signal.inner, signal)).collect();
        if let Some(port) =
            netlist.inputs.iter().chain(&netlist.outputs).find(|port| !signals.contains_key(&*port.name))
        {
            return refuse(format!("a block has no signal for the port `{}`: use `export`", port.name));
        }
        let wrapper = verilog::wrapper(netlist, |port| (signals[port].outer.clone(), signals[port].port.width()));
        let sim = self.simulator();
        let pins = named.iter().map(|signal| sim.port(&signal.inner)).collect();

        let (ap_clk, ap_rst_n, _kernel) = Default::default();
        let _core = Core { sim, pins, wrapper, was_reset: false };
        let mut block =
            KernelBlock { ap_clk, ap_rst_n, interrupt, s_axi_control, m_axi_gmem, more_masters, _core, _kernel };
        block.show_outputs();
        Ok(block)
    }
}

impl<K, const DATA: usize, const STROBES: usize, const MORE: usize> KernelBlock<K, DATA, STROBES, MORE> {
    /// Calls `visit` with every signal but the clock and the reset.
    fn for_each_port(&mut self, visit: impl Fn(&mut dyn BlockSignal, &mut Simulator, Pin)) {
        let named = named(&mut self.interrupt, &mut self.s_axi_control, &mut self.m_axi_gmem, &mut self.more_masters);
        iter::zip(named, &self._core.pins).for_each(|(signal, &pin)| visit(signal.port, &mut self._core.sim, pin));
    }

    fn show_outputs(&mut self) {
        self._core.sim.settle();
        self.for_each_port(|port, sim, pin| port.receive(sim, pin));
    }
}

fn named<'a, const DATA: usize, const STROBES: usize>(
    interrupt: &'a mut Signal<Out, bool>,
    control: &'a mut AxiLiteSlave,
    first: &'a mut AxiMaster<DATA, STROBES>,
    more: &'a mut [AxiMaster<DATA, STROBES>],
) -> Vec<Named<'a>> {
    let mut named = vec![Named { inner: "interrupt".into(), outer: "interrupt".into(), port: interrupt }];
    let mut add = |inner: &str, outer: &str, ports: Vec<(&str, &'a mut dyn BlockSignal)>| {
        for (name, port) in ports {
            named.push(Named { inner: format!("{inner}_{name}"), outer: format!("{outer}${name}"), port });
        }
    };
    add("s_axi_control", "s_axi_control", control.ports());
    add("m_axi_gmem", "m_axi_gmem", first.ports());
    for (index, master) in more.iter_mut().enumerate() {
        add(&format!("m_axi_gmem{}", index + 1), &format!("more_masters${index}"), master.ports());
    }
    named
}

impl<K, const DATA: usize, const STROBES: usize, const MORE: usize> Logic for KernelBlock<K, DATA, STROBES, MORE> {
    fn update(&mut self) {
        // rust-hdl calls this until its signals rest, many times a cycle.
        if !self.ap_clk.pos_edge() {
            return;
        }
        self.for_each_port(|port, sim, pin| port.send(sim, pin));
        let core = &mut self._core;
        let is_reset = !self.ap_rst_n.val();
        if std::mem::replace(&mut core.was_reset, is_reset) || is_reset {
            core.sim.reset()
        } else {
            core.sim.clock()
        }
        self.show_outputs();
    }

    fn connect(&mut self) {
        self.for_each_port(|port, _, _| port.claim());
    }

    fn hdl(&self) -> Verilog {
        Verilog::Wrapper(self._core.wrapper.clone())
    }
}

impl<K, const DATA: usize, const STROBES: usize, const MORE: usize> fmt::Debug for KernelBlock<K, DATA, STROBES, MORE> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KernelBlock").finish_non_exhaustive()
    }
}

//! The block of a design that has control registers.

use super::core::{Core, Named, refusal};
use super::streams::{self, NO_STREAMS};
use super::{AxiLiteSlave, AxiMaster, AxiStreamMaster, AxiStreamSlave, free_running};
use crate::design::Design;
use crate::launch::Kernel;
use rust_hdl::core::prelude::*;
use sopencl_compiler::Result;
use std::marker::PhantomData;
use std::{array, fmt};

/// The accelerator of the kernel `K` as a rust-hdl block, from [`Design::block`].
///
/// Make it a field of a `#[derive(LogicBlock)]` struct. `Simulation` then steps the accelerator's own netlist at each
/// rising edge, and `generate_verilog` includes its modules. Outputs change only at that edge.
///
/// `DATA` is the design's `bus_bits`, `STROBES` an eighth of that, and `MORE` the number of its AXI4 masters less one.
/// `INPUTS` and `OUTPUTS` are the numbers of its `Receiver` and `Sender` parameters, and `ITEM` is the bits of the
/// widest TDATA.
#[derive(LogicBlock)]
pub struct KernelBlock<
    K,
    const DATA: usize = 128,
    const STROBES: usize = 16,
    const MORE: usize = 0,
    const INPUTS: usize = 0,
    const OUTPUTS: usize = 0,
    const ITEM: usize = 8,
> {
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
    /// The `Receiver` parameters, in order. A narrower item is in the low bits.
    pub s_axis: [AxiStreamSlave<ITEM>; INPUTS],
    /// The `Sender` parameters, in order.
    pub m_axis: [AxiStreamMaster<ITEM>; OUTPUTS],
    // The derive leaves out a field whose name starts with an underscore.
    _core: Core,
    _kernel: PhantomData<fn() -> K>,
}

impl<K: Kernel> Design<K> {
    /// The hardware as a block for a rust-hdl design, just after reset. Each call gives an instance of its own.
    ///
    /// The sizes are inferred from the field that takes the block. Sizes that are not the design's are a
    /// [`Config`](sopencl_compiler::ErrorKind::Config) error, which names the right ones.
    pub fn block<const DATA: usize, const STROBES: usize, const MORE: usize>(
        &self,
    ) -> Result<KernelBlock<K, DATA, STROBES, MORE>> {
        self.block_with_streams()
    }

    /// As [`block`](Self::block), for a kernel that has `Receiver` or `Sender` parameters.
    pub fn block_with_streams<
        const DATA: usize,
        const STROBES: usize,
        const MORE: usize,
        const INPUTS: usize,
        const OUTPUTS: usize,
        const ITEM: usize,
    >(
        &self,
    ) -> Result<KernelBlock<K, DATA, STROBES, MORE, INPUTS, OUTPUTS, ITEM>> {
        let accelerator = self.accelerator();
        if accelerator.card().is_some() {
            return Err(refusal(
                accelerator,
                "a block has no signals for the banks and the link of a card: use `export`",
            ));
        }
        if accelerator.is_free_running() {
            return Err(refusal(accelerator, &free_running::advice(accelerator)));
        }
        let masters = accelerator.netlist.outputs.iter().filter(|port| port.name.ends_with("_arvalid")).count();
        let data = accelerator.bus_bits() as usize;
        let sizes = [[data, data / 8, masters.saturating_sub(1)], streams::sizes(accelerator)];
        if [[DATA, STROBES, MORE], [INPUTS, OUTPUTS, ITEM]] != sizes {
            let (sizes, method) = if sizes[1] == NO_STREAMS {
                (&sizes[0][..], "block")
            } else {
                (sizes.as_flattened(), "block_with_streams")
            };
            let (name, sizes) =
                (&accelerator.signature.name, Vec::from_iter(sizes.iter().map(usize::to_string)).join(", "));
            let why = format!("the block of this design is a `KernelBlock<{name}, {sizes}>`, from `{method}`");
            return Err(refusal(accelerator, &why));
        }

        let master = |index| (format!("more_masters${index}"), format!("m_axi_gmem{}", index + 1));
        let renamed = streams::renamed(accelerator).chain((0..MORE).map(master)).collect();
        let (ap_clk, ap_rst_n, mut interrupt, mut s_axi_control, mut m_axi_gmem, _kernel) = Default::default();
        let mut more_masters = array::from_fn(|_| AxiMaster::default());
        let mut s_axis = array::from_fn(|_| AxiStreamSlave::default());
        let mut m_axis = array::from_fn(|_| AxiStreamMaster::default());
        let mut signals = named(&mut interrupt, &mut s_axi_control, &mut m_axi_gmem, &mut more_masters);
        signals.extend(streams::named(&mut s_axis, &mut m_axis));
        let _core = Core::new(self, signals, &renamed)?;
        Ok(KernelBlock {
            ap_clk,
            ap_rst_n,
            interrupt,
            s_axi_control,
            m_axi_gmem,
            more_masters,
            s_axis,
            m_axis,
            _core,
            _kernel,
        })
    }
}

impl<
    K,
    const DATA: usize,
    const STROBES: usize,
    const MORE: usize,
    const INPUTS: usize,
    const OUTPUTS: usize,
    const ITEM: usize,
> KernelBlock<K, DATA, STROBES, MORE, INPUTS, OUTPUTS, ITEM>
{
    fn parts(&mut self) -> (&mut Core, Vec<Named<'_>>) {
        let mut signals =
            named(&mut self.interrupt, &mut self.s_axi_control, &mut self.m_axi_gmem, &mut self.more_masters);
        signals.extend(streams::named(&mut self.s_axis, &mut self.m_axis));
        (&mut self._core, signals)
    }
}

fn named<'a, const DATA: usize, const STROBES: usize>(
    interrupt: &'a mut Signal<Out, bool>,
    control: &'a mut AxiLiteSlave,
    first: &'a mut AxiMaster<DATA, STROBES>,
    more: &'a mut [AxiMaster<DATA, STROBES>],
) -> Vec<Named<'a>> {
    let mut named = vec![Named::single("interrupt".into(), interrupt)];
    named.extend(Named::bus("s_axi_control".into(), control.ports()));
    named.extend(Named::bus("m_axi_gmem".into(), first.ports()));
    for (index, master) in more.iter_mut().enumerate() {
        named.extend(Named::bus(format!("more_masters${index}"), master.ports()));
    }
    named
}

impl<
    K,
    const DATA: usize,
    const STROBES: usize,
    const MORE: usize,
    const INPUTS: usize,
    const OUTPUTS: usize,
    const ITEM: usize,
> Logic for KernelBlock<K, DATA, STROBES, MORE, INPUTS, OUTPUTS, ITEM>
{
    fn update(&mut self) {
        // rust-hdl calls this until its signals rest, many times a cycle.
        if self.ap_clk.pos_edge() {
            let is_reset = !self.ap_rst_n.val();
            let (core, signals) = self.parts();
            core.step(signals, is_reset);
        }
    }

    fn connect(&mut self) {
        self.parts().1.into_iter().for_each(Named::claim);
    }

    fn hdl(&self) -> Verilog {
        self._core.hdl()
    }
}

impl<
    K,
    const DATA: usize,
    const STROBES: usize,
    const MORE: usize,
    const INPUTS: usize,
    const OUTPUTS: usize,
    const ITEM: usize,
> fmt::Debug for KernelBlock<K, DATA, STROBES, MORE, INPUTS, OUTPUTS, ITEM>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KernelBlock").finish_non_exhaustive()
    }
}

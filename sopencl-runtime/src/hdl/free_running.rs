//! The block of a design that has no control registers.

use super::core::{Core, Named, refusal};
use super::{AxiStreamMaster, AxiStreamSlave, streams};
use crate::design::Design;
use crate::launch::Kernel;
use rust_hdl::core::prelude::*;
use sopencl_compiler::Result;
use sopencl_compiler::interface::signature::{Param, ParamKind};
use sopencl_compiler::system::accelerator::Accelerator;
use std::marker::PhantomData;
use std::{array, fmt};

/// A free-running design of the kernel `K` as a rust-hdl block, from [`Design::free_running_block`].
///
/// It is used as a [`KernelBlock`](super::KernelBlock) is. `INPUTS`, `OUTPUTS` and `ARGS` are the numbers of its
/// `Receiver`, `Sender` and value parameters. `ITEM` is the bits of its widest TDATA, and `ARG` of its widest value.
#[derive(LogicBlock)]
pub struct FreeRunningBlock<
    K,
    const INPUTS: usize,
    const OUTPUTS: usize,
    const ITEM: usize,
    const ARGS: usize = 0,
    const ARG: usize = 8,
> {
    /// The only clock.
    pub ap_clk: Signal<In, Clock>,
    /// Synchronous reset, active low.
    pub ap_rst_n: Signal<In, bool>,
    /// The `Receiver` parameters, in order. A narrower item is in the low bits.
    pub s_axis: [AxiStreamSlave<ITEM>; INPUTS],
    /// The `Sender` parameters, in order.
    pub m_axis: [AxiStreamMaster<ITEM>; OUTPUTS],
    /// The value parameters, in order. A narrower value is in the low bits.
    pub args: [Signal<In, Bits<ARG>>; ARGS],
    /// Zero, or the code of the fault that has stopped the kernel until the next reset.
    pub fault: Signal<Out, Bits<32>>,
    // The derive leaves out a field whose name starts with an underscore.
    _core: Core,
    _kernel: PhantomData<fn() -> K>,
}

impl<K: Kernel> Design<K> {
    /// As [`block`](Self::block), for a design that was compiled with `free_running(true)`.
    pub fn free_running_block<
        const INPUTS: usize,
        const OUTPUTS: usize,
        const ITEM: usize,
        const ARGS: usize,
        const ARG: usize,
    >(
        &self,
    ) -> Result<FreeRunningBlock<K, INPUTS, OUTPUTS, ITEM, ARGS, ARG>> {
        let accelerator = self.accelerator();
        if !accelerator.is_free_running() {
            return Err(refusal(
                accelerator,
                "this design has control registers: compile it with `free_running(true)`",
            ));
        }
        if [INPUTS, OUTPUTS, ITEM, ARGS, ARG] != sizes(accelerator) {
            return Err(refusal(accelerator, &advice(accelerator)));
        }
        let arg = |(index, (param, _))| (format!("args${index}"), accelerator.argument_pin(param));
        let renamed = streams::renamed(accelerator).chain(values(accelerator).enumerate().map(arg)).collect();
        let mut s_axis = array::from_fn(|_| AxiStreamSlave::default());
        let mut m_axis = array::from_fn(|_| AxiStreamMaster::default());
        let mut args = array::from_fn(|_| Signal::default());
        let (ap_clk, ap_rst_n, mut fault, _kernel) = Default::default();
        let _core = Core::new(self, named(&mut s_axis, &mut m_axis, &mut args, &mut fault), &renamed)?;
        Ok(FreeRunningBlock { ap_clk, ap_rst_n, s_axis, m_axis, args, fault, _core, _kernel })
    }
}

/// Names the block that a free-running design is.
pub(super) fn advice(accelerator: &Accelerator) -> String {
    let (name, sizes) = (&accelerator.signature.name, sizes(accelerator).map(|size| size.to_string()).join(", "));
    format!("the block of this design is a `FreeRunningBlock<{name}, {sizes}>`, from `free_running_block`")
}

fn sizes(accelerator: &Accelerator) -> [usize; 5] {
    let [inputs, outputs, item] = streams::sizes(accelerator);
    let widest = values(accelerator).fold(1, |widest, (_, bytes)| bytes.max(widest));
    [inputs, outputs, item, values(accelerator).count(), 8 * widest as usize]
}

/// Each with its bytes.
fn values(accelerator: &Accelerator) -> impl Iterator<Item = (Param, u32)> {
    accelerator.signature.params.iter().filter_map(|(param, data)| match data.kind {
        ParamKind::Value { bytes } => Some((param, bytes)),
        _ => None,
    })
}

fn named<'a, const ITEM: usize, const ARG: usize>(
    inputs: &'a mut [AxiStreamSlave<ITEM>],
    outputs: &'a mut [AxiStreamMaster<ITEM>],
    args: &'a mut [Signal<In, Bits<ARG>>],
    fault: &'a mut Signal<Out, Bits<32>>,
) -> Vec<Named<'a>> {
    let args = args.iter_mut().enumerate().map(|(index, arg)| Named::single(format!("args${index}"), arg));
    streams::named(inputs, outputs).chain(args).chain([Named::single("fault".into(), fault)]).collect()
}

impl<K, const INPUTS: usize, const OUTPUTS: usize, const ITEM: usize, const ARGS: usize, const ARG: usize> Logic
    for FreeRunningBlock<K, INPUTS, OUTPUTS, ITEM, ARGS, ARG>
{
    fn update(&mut self) {
        // rust-hdl calls this until its signals rest, many times a cycle.
        if self.ap_clk.pos_edge() {
            let signals = named(&mut self.s_axis, &mut self.m_axis, &mut self.args, &mut self.fault);
            self._core.step(signals, !self.ap_rst_n.val());
        }
    }

    fn connect(&mut self) {
        named(&mut self.s_axis, &mut self.m_axis, &mut self.args, &mut self.fault).into_iter().for_each(Named::claim);
    }

    fn hdl(&self) -> Verilog {
        self._core.hdl()
    }
}

impl<K, const INPUTS: usize, const OUTPUTS: usize, const ITEM: usize, const ARGS: usize, const ARG: usize> fmt::Debug
    for FreeRunningBlock<K, INPUTS, OUTPUTS, ITEM, ARGS, ARG>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FreeRunningBlock").finish_non_exhaustive()
    }
}

//! A design with no control port: set its arguments, and watch it from the end of reset.

use super::bench::{Bench, Failure};
use super::settings::Settings;
use super::{Run, faults, wait};
use crate::launch::Launch;
use hdl_lib::sim::axi::known;
use sopencl_compiler::interface::signature::{Direction, Image, ParamKind};
use sopencl_compiler::system::accelerator::Accelerator;
use sopencl_compiler::system::graph::Purpose;

pub fn drive(
    bench: &mut Bench<'_>,
    accelerator: &Accelerator,
    settings: &Settings<'_>,
    launch: &Launch<'_>,
    images: &[Image],
) -> Result<Run, Failure> {
    for ((param, data), image) in accelerator.signature.params.iter().zip(images) {
        if let ParamKind::Value { bytes: 1.. } = data.kind {
            let pin = bench.sim.port(&accelerator.argument_pin(param));
            bench.sim.pins_mut().set_bytes(pin, image);
        }
    }
    bench.mark_start();
    let fault = bench.sim.port("fault");
    let finished = accelerator.probes.streams.as_ref().expect("a free-running design has these probes").finished;
    let mut launches = Launches::new(accelerator, images);
    let end = wait::until_end(bench, accelerator, settings, launch, |bench| {
        match known(bench.sim.pins(), fault)? {
            0 if !bench.sim.probe(finished) => return Ok(false),
            0 => bench.ports.check_inputs().and(bench.ports.end_outputs())?,
            code => return Err(faults::error(accelerator, code as u32).into()),
        }
        Ok(!launches.end_one(bench))
    })?;
    Ok(Run::on_bench(accelerator, bench, &end))
}

/// The hardware starts again for ever, so the simulation must decide which launch is its last.
struct Launches {
    /// The channels of the inputs, unless one of them is plain: the host has only one packet for that.
    inputs: Vec<usize>,
    /// The beats of those that no launch has taken.
    left: u64,
    given: u64,
}

impl Launches {
    fn new(accelerator: &Accelerator, images: &[Image]) -> Self {
        let signature = &accelerator.signature;
        let mut inputs: Vec<_> = signature.streams().filter(|(_, port)| port.direction == Direction::In).collect();
        if inputs.iter().any(|(_, port)| !port.is_beat) {
            inputs.clear();
        }
        let beats = inputs.iter().map(|&(it, _)| images[it.as_u32() as usize].len() / signature.params[it].ty.size());
        let given = beats.sum::<usize>() as u64;
        let channel = |param| accelerator.channels.iter().position(|channel| channel.purpose == Purpose::Port(param));
        Self { inputs: inputs.iter().filter_map(|&(param, _)| channel(param)).collect(), left: given, given }
    }

    /// Tells whether another launch follows. That must have beats to take, and be sure to differ from this one.
    fn end_one(&mut self, bench: &Bench<'_>) -> bool {
        let records = bench.monitor.iter().flat_map(|monitor| self.inputs.iter().map(|&at| &monitor.channels[at]));
        let left = self.given - records.map(|record| record.receiver.items).sum::<u64>();
        std::mem::replace(&mut self.left, left) > left && left > 0
    }
}

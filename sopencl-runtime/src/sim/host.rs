//! One launch in shared memory, as a driver would make it: place the buffers, write the registers, start, and wait for the interrupt.

use super::bench::{Bench, Failure};
use super::hardware::Hardware;
use super::ports::Ports;
use super::settings::Settings;
use super::{Run, faults, free_running, placement, wait};
use crate::launch::Launch;
use hdl_lib::control::{GLOBAL_ENABLE, INTERRUPT_ENABLE};
use hdl_lib::sim::axi::{Control, Region, known};
use sopencl_compiler::Result;
use sopencl_compiler::interface::registers::{CONTROL, FAULT};
use sopencl_compiler::interface::signature::{Geometry, Image, ParamData, ParamKind};
use sopencl_compiler::system::accelerator::Accelerator;
use std::iter;

/// The registers that let the end of a launch raise `interrupt`.
pub const INTERRUPTS: [(u32, u32); 2] = [(GLOBAL_ENABLE, 1), (INTERRUPT_ENABLE, 1)];

/// The run, and the arguments as it left them.
pub fn launch(hardware: &Hardware, settings: &Settings<'_>, launch: &Launch<'_>) -> Result<(Run, Vec<Image>)> {
    let accelerator = &hardware.accelerator;
    if !accelerator.channels.is_empty() {
        launch.header.require_one_item(&launch.geometry(), "tasks or channels")?;
    }
    let mut images = launch.images();
    let bases = placement::bases(accelerator, &images, &settings.memory)?;
    let mut registers = registers(accelerator, launch.geometry(), &images);
    registers.extend(accelerator.registers.addresses(&accelerator.signature, &bases));
    let mut bench = Bench::new(hardware, settings, regions(accelerator, &bases, &mut images))?;
    bench.ports = Ports::new(accelerator, bench.sim.pins().pinout(), &images, settings.memory.stalls)?;
    let run = match accelerator.is_free_running() {
        true => free_running::drive(&mut bench, accelerator, settings, launch, &images),
        false => drive(&mut bench, accelerator, settings, launch, registers),
    };
    let run = run.map_err(|failure| failure.into_error(accelerator.signature.site))?;

    bench.ports.put_results(&accelerator.signature, &mut images);
    let params = iter::zip(accelerator.signature.params.values(), &mut images);
    let buffers = params.filter(|(param, _)| param.kind.is_buffer());
    iter::zip(buffers, bench.finish()?).for_each(|((_, image), region)| *image = region.bytes);
    Ok((run, images))
}

/// The offset and the value of each register that a launch sets, but for the addresses of buffers.
pub fn registers(accelerator: &Accelerator, geometry: Geometry, images: &[Image]) -> Vec<(u32, u32)> {
    accelerator.registers.settings(&accelerator.signature, geometry, images).into_iter().chain(INTERRUPTS).collect()
}

/// Moves each buffer's image into a region.
fn regions(accelerator: &Accelerator, bases: &[u64], images: &mut [Image]) -> Vec<Region> {
    let region = |((param, &base), image): ((&ParamData, &u64), &mut Image)| {
        let ParamKind::Buffer { mutable, .. } = param.kind else { return None };
        Some(Region { name: param.name.clone(), base, bytes: std::mem::take(image), writable: mutable })
    };
    accelerator.signature.params.values().zip(bases).zip(images).filter_map(region).collect()
}

fn drive(
    bench: &mut Bench<'_>,
    accelerator: &Accelerator,
    settings: &Settings<'_>,
    launch: &Launch<'_>,
    registers: Vec<(u32, u32)>,
) -> std::result::Result<Run, Failure> {
    let mut control = Control::new(bench.sim.pins().pinout(), settings.memory.stalls);
    registers.into_iter().try_for_each(|(offset, word)| control.write(bench, offset, word))?;
    // The count starts at this write's response, so nothing may hold that up.
    Control::new(bench.sim.pins().pinout(), None).write(bench, CONTROL, 1)?;
    bench.mark_start();
    let interrupt = bench.sim.port("interrupt");
    let is_done = |bench: &mut Bench<'_>| Ok(known(bench.sim.pins(), interrupt)? != 0);
    let end = wait::until_end(bench, accelerator, settings, launch, is_done)?;
    bench.memory.check_drained()?;
    let run = Run::on_bench(accelerator, bench, &end);
    // The ports go on while the fault is read, so they are judged first.
    let (inputs, outputs) = (bench.ports.check_inputs(), bench.ports.end_outputs());
    match control.read(bench, FAULT)? {
        0 if end.is_starved => refuse_unfinished_stores(accelerator, launch, end.waits_for_room)?,
        0 => inputs.and(outputs)?,
        code => return Err(outputs.map_or_else(Failure::Bus, |()| faults::error(accelerator, code).into())),
    }
    Ok(run)
}

/// A starved launch never gets to done, by which all stores have reached memory. And a task that waits for room has got
/// only as far as the depths allow.
fn refuse_unfinished_stores(accelerator: &Accelerator, launch: &Launch<'_>, waits_for_room: bool) -> Result<()> {
    let mut params = accelerator.signature.params.values();
    let written = params.find(|param| matches!(param.kind, ParamKind::Buffer { mutable: true, .. }));
    let held_up = written.filter(|_| waits_for_room).map(|buffer| buffer.name.clone());
    accelerator.unsettled_buffer().or(held_up).map_or(Ok(()), |buffer| {
        Err(launch.header.refuse_launch(format_args!(
            "it waits for more beats than it was given, and its stores to `{buffer}` may not all have reached memory. \
             Give it enough beats to return, or let it return at a beat with `last`"
        )))
    })
}

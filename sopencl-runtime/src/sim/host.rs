//! One launch in shared memory, as a driver would make it: place the buffers, write the registers, start, and wait for the interrupt.

use super::bench::{Bench, Failure};
use super::hardware::Hardware;
use super::settings::Settings;
use super::watchdog::Watchdog;
use super::{Profile, Run, faults, placement};
use hdl_lib::control::{GLOBAL_ENABLE, INTERRUPT_ENABLE};
use hdl_lib::sim::axi::{Control, Device, Region, known};
use sopencl_compiler::Result;
use sopencl_compiler::interface::registers::{CONTROL, FAULT};
use sopencl_compiler::interface::signature::{Geometry, Image, ParamData, ParamKind};
use sopencl_compiler::system::accelerator::Accelerator;
use std::iter;

/// Cycles between two calls of the watchdog and of the progress callback.
pub const STRETCH: u64 = 4096;
/// The registers that let the end of a launch raise `interrupt`.
pub const INTERRUPTS: [(u32, u32); 2] = [(GLOBAL_ENABLE, 1), (INTERRUPT_ENABLE, 1)];

/// The run, and the arguments as it left them.
pub fn launch(
    hardware: &Hardware,
    settings: &Settings<'_>,
    geometry: Geometry,
    mut images: Vec<Image>,
) -> Result<(Run, Vec<Image>)> {
    let accelerator = &hardware.accelerator;
    let bases = placement::bases(accelerator, &images, &settings.memory)?;
    let mut registers = registers(accelerator, geometry, &images);
    registers.extend(accelerator.registers.addresses(&accelerator.signature, &bases));
    let mut bench = Bench::new(hardware, settings, regions(accelerator, &bases, &mut images))?;
    let run = drive(&mut bench, accelerator, settings, registers);
    let run = run.map_err(|failure| failure.into_error(accelerator.signature.site))?;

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
    registers: Vec<(u32, u32)>,
) -> std::result::Result<Run, Failure> {
    let mut control = Control::new(bench.sim.pins().pinout(), settings.memory.stalls);
    registers.into_iter().try_for_each(|(offset, word)| control.write(bench, offset, word))?;
    // The count starts at this write's response, so nothing may hold that up.
    Control::new(bench.sim.pins().pinout(), None).write(bench, CONTROL, 1)?;
    bench.mark_start();
    let cycles = wait_for_interrupt(bench, accelerator, settings)?;
    bench.memory.check_drained()?;
    let run = Run {
        bytes_read: bench.memory.bytes_read(),
        bytes_written: bench.memory.bytes_written(),
        ..Run::new(
            accelerator,
            cycles,
            Profile::new(accelerator, &bench.sim, cycles).with_traffic(bench.memory.traffic()),
        )
    };
    match control.read(bench, FAULT)? {
        0 => Ok(run),
        code => Err(faults::error(accelerator, code).into()),
    }
}

fn wait_for_interrupt(
    bench: &mut Bench<'_>,
    accelerator: &Accelerator,
    settings: &Settings<'_>,
) -> std::result::Result<u64, Failure> {
    let interrupt = bench.sim.port("interrupt");
    let mut watchdog = Watchdog::new(accelerator, settings);
    let mut cycles = 0u64;
    let mut done = false;
    while !done {
        let bytes = bench.memory.bytes_read() + bench.memory.bytes_written();
        let accesses = bench.memory.traffic().dram.map_or(0, |dram| dram.accesses);
        watchdog.check(bench, cycles, watchdog.iterations(bench) + bytes + accesses)?;
        let stop = cycles.saturating_add(STRETCH).min(watchdog.deadline(cycles));
        while !done && cycles < stop {
            bench.cycle()?;
            cycles += 1;
            done = known(bench.sim.pins(), interrupt)? != 0;
        }
        settings.progress.iter().for_each(|report| report(cycles));
    }
    Ok(cycles)
}

//! Searches for the kernels of an application one by one, within one device.
//!
//! Launches follow each other, and every design of a kernel gives the same results. So the application's cycles are the
//! sum of its kernels', and each kernel can be searched alone while the others run natively.

use super::Finish;
use crate::Outcome;
use crate::bench::{self, Bench, Tally, cycles_and_floor};
use crate::throughput::DRAM;
use sopencl::prelude::*;

pub fn fastest(program: fn(&mut Bench) -> bench::Outcome) -> Outcome<Finish> {
    let mut bench = Bench::new(false).natively();
    program(&mut bench)?;
    // Only a device that must be shared needs the cycles at the default settings.
    if bench.kernels.len() > 1 {
        bench = Bench::new(false).on(Some(DRAM));
        program(&mut bench)?;
    }
    let weight = |tally: &Tally| cycles_and_floor(&tally.runs).0.max(1);
    let default_area = |tally: &Tally| tally.design.estimate(Target::Ecp5);
    // The busiest comes last, and so gets all that the others leave.
    bench.kernels.sort_by_key(weight);

    let mut finish = Finish { settings: String::new(), cycles: 0, area: Area::default(), cpu_time: bench.cpu_time };
    let mut settings = Vec::new();
    for (at, kernel) in bench.kernels.iter().enumerate() {
        let taken = finish.area + bench.kernels[at + 1..].iter().map(default_area).sum();
        let share = weight(kernel) as f64 / bench.kernels[at..].iter().map(weight).sum::<u64>() as f64;
        let best = (kernel.fastest)(program, budget(default_area(kernel), taken, share), DRAM)?;
        finish.cycles += best.cycles();
        finish.area = finish.area + best.area();
        let label = if bench.kernels.len() > 1 { format!("{}: ", kernel.name) } else { String::new() };
        settings.push(format!("{label}`{best}`"));
    }
    Ok(Finish { settings: settings.join("<br>"), ..finish })
}

/// A kernel's `own` area and a `share` of what is then spare, but no more than the others leave of the device.
fn budget(own: Area, taken: Area, share: f64) -> Area {
    let amount = |of: fn(Area) -> u32| {
        let room = of(Target::Ecp5.capacity()).saturating_sub(of(taken));
        room.min(of(own) + (share * f64::from(room.saturating_sub(of(own)))) as u32)
    };
    Area {
        luts: amount(|area| area.luts),
        flip_flops: amount(|area| area.flip_flops),
        dsps: amount(|area| area.dsps),
        block_rams: amount(|area| area.block_rams),
    }
}

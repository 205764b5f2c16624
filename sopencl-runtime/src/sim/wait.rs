//! Clocks a design from its start until its launch ends, it stands still, or the watchdog stops it.

use super::bench::{Bench, Failure};
use super::deadlock::Standstill;
use super::settings::Settings;
use super::watchdog::Watchdog;
use crate::launch::Launch;
use hdl_lib::sim::axi::Device;
use sopencl_compiler::system::accelerator::Accelerator;

/// Cycles between two calls of the progress callback, and the most between two of the watchdog.
pub const STRETCH: u64 = 4096;

pub struct End {
    pub cycles: u64,
    /// It waits for more beats than the host gave. Its `cycles` then end as its last item moves.
    pub is_starved: bool,
    /// A task of a starved run waits to send.
    pub waits_for_room: bool,
}

/// `is_over` is asked after each cycle.
pub fn until_end(
    bench: &mut Bench<'_>,
    accelerator: &Accelerator,
    settings: &Settings<'_>,
    launch: &Launch<'_>,
    mut is_over: impl FnMut(&mut Bench<'_>) -> Result<bool, Failure>,
) -> Result<End, Failure> {
    let report = |cycles| settings.progress.iter().for_each(|report| report(cycles));
    let mut watchdog = Watchdog::new(accelerator, settings);
    let mut rest = Rest::new(accelerator);
    let mut cycles = 0u64;
    loop {
        let progress = watchdog.iterations(bench) + bench.transfers();
        let has_rested = rest.has_lasted(bench, cycles, progress);
        if let (true, Some(probes), Some(monitor)) = (has_rested, &accelerator.probes.streams, &mut bench.monitor) {
            let standstill = Standstill::new(accelerator, probes, &bench.sim, &bench.ports, monitor.last_move);
            standstill.judge(launch, settings.native_fuel())?;
            monitor.rewind(bench.sim.pins());
            report(monitor.last_move);
            return Ok(End {
                cycles: monitor.last_move,
                is_starved: true,
                waits_for_room: standstill.waits_for_room(),
            });
        }
        // A run that may have starved within its budget gets the time to show that.
        if rest.since.is_none_or(|(since, _)| since > settings.cycle_limit()) {
            watchdog.check(bench, cycles, progress)?;
        }
        bench.ports.check_size(&accelerator.signature)?;
        let next_report = (cycles + 1).next_multiple_of(STRETCH);
        let stop = next_report.min(cycles.saturating_add(rest.needed)).min(watchdog.deadline(cycles)).max(cycles + 1);
        while cycles < stop {
            bench.cycle()?;
            cycles += 1;
            if is_over(bench)? {
                report(cycles);
                return Ok(End { cycles, is_starved: false, waits_for_room: false });
            }
        }
        if cycles == next_report {
            report(cycles);
        }
    }
}

/// Finds that a design with channels will never move again.
///
/// It rests while each of its tasks waits on a channel, nothing moves, and neither the memory nor a port owes it
/// anything. No stall or latency outside can then be the cause. What is still under way inside takes a bounded time.
struct Rest {
    needed: u64,
    /// The cycle in which it was first seen to rest, and its progress then.
    since: Option<(u64, u64)>,
}

impl Rest {
    fn new(accelerator: &Accelerator) -> Self {
        Self { needed: accelerator.longest_silence().unwrap_or(u64::MAX), since: None }
    }

    fn has_lasted(&mut self, bench: &Bench<'_>, cycles: u64, progress: u64) -> bool {
        let do_all_wait = bench.monitor.as_ref().is_some_and(|monitor| monitor.do_all_wait(bench.sim.pins()));
        let rests = do_all_wait && bench.ports.is_idle() && bench.memory.check_drained().is_ok();
        self.since = self.since.filter(|&(_, then)| then == progress).or(Some((cycles, progress))).filter(|_| rests);
        self.since.is_some_and(|(since, _)| cycles - since >= self.needed)
    }
}

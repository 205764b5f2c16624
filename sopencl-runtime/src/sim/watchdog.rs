//! Ends a run that is too long or stands still, and says what each loop is doing.

use super::bench::Bench;
use super::ledger::Ledger;
use super::settings::Settings;
use hdl_lib::sim::Simulator;
use sopencl_compiler::system::accelerator::{Accelerator, LoopProbes};
use sopencl_compiler::{Error, ErrorKind, Result};

/// Cycles, beyond the memory's latency, in which a live design starts an iteration or moves a byte.
const LONGEST_SILENCE: u64 = 50_000;
/// At a search's limit, a design that has done neither for so many cycles may be deadlocked.
const SHORT_SILENCE: u64 = 256;

pub struct Watchdog<'a> {
    accelerator: &'a Accelerator,
    limit: u64,
    /// A search's, and the cycles that it has left for this run.
    ledger: Option<(&'a Ledger, u64)>,
    timeout: u64,
    /// The latest progress, and the cycle at which it was first seen.
    progress: u64,
    since: u64,
}

impl<'a> Watchdog<'a> {
    pub fn new(accelerator: &'a Accelerator, settings: &Settings<'a>) -> Self {
        let silence = accelerator.longest_silence().map_or(LONGEST_SILENCE, |own| LONGEST_SILENCE.max(2 * own));
        let timeout = silence + u64::from(settings.memory.read_latency);
        let ledger = settings.ledger.map(|ledger| (ledger, ledger.cycles_left()));
        Self { accelerator, limit: settings.cycle_limit(), ledger, timeout, progress: 0, since: 0 }
    }

    /// The latest cycle for the check after one at `cycles`.
    pub fn deadline(&self, cycles: u64) -> u64 {
        let checks = self.ledger.into_iter().flat_map(|(_, left)| [left.saturating_sub(SHORT_SILENCE), left]);
        checks.filter(|&check| check > cycles).fold(self.limit, u64::min)
    }

    /// The iterations that all loops have started.
    pub fn iterations(&self, bench: &Bench<'_>) -> u64 {
        self.accelerator.probes.loops.iter().map(|probes| bench.sim.count(probes.starts)).sum()
    }

    /// Fails unless the run may go on after `cycles`. `progress` grows with each iteration and with each transfer.
    pub fn check(&mut self, bench: &Bench<'_>, cycles: u64, progress: u64) -> Result<()> {
        if progress != self.progress {
            (self.progress, self.since) = (progress, cycles);
        }
        let (problem, advice) = if cycles - self.since > self.timeout {
            let problem =
                format!("is deadlocked: it has started no iteration and moved no data since cycle {}", self.since);
            (
                problem,
                "`verify` finds the mistakes in a kernel that can cause this; any other cause is a bug in sopencl",
            )
        } else if cycles >= self.limit {
            (format!("has not finished after {cycles} cycles"), "If it only needs more time, raise `max_cycles`")
        } else if let Some((ledger, left)) = self.ledger
            && cycles >= left
            // One that stands still goes on until it moves, so that a deadlock does not pass for a slow design.
            && cycles == self.since
        {
            ledger.cut_short();
            (format!("has not finished after {cycles} cycles"), "The search has no more time for it")
        } else {
            return Ok(());
        };
        let active = self.accelerator.probes.loops.iter().filter(|probes| bench.sim.probe(probes.active));
        let loops: String = active.map(|probes| describe(probes, &bench.sim)).collect();
        let kernel = &self.accelerator.signature;
        Err(Error::at(ErrorKind::Timeout, kernel.site, format_args!("`{}` {problem}.\n{loops}{advice}.", kernel.name)))
    }
}

fn describe(probes: &LoopProbes, sim: &Simulator) -> String {
    let waits: Vec<&str> = probes.waits.iter().filter(|wait| sim.probe(wait.probe)).map(|wait| &*wait.what).collect();
    let state = if waits.is_empty() { "running".into() } else { format!("waiting for {}", waits.join(" and ")) };
    format!("  {}: {}: {} iterations started, now {state}\n", probes.site, probes.label, sim.count(probes.starts))
}

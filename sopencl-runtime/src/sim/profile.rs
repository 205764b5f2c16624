//! Where the cycles of a run went, from the counts of the design's probes.

use super::bench::Bench;
use super::{ChannelProfile, TaskProfile};
use hdl_lib::netlist::Probe;
use hdl_lib::sim::axi::{Bursts, Traffic};
use sopencl_compiler::Site;
use sopencl_compiler::system::accelerator::{Accelerator, LoopProbes, Wait, WaitCause};
use std::cmp::Reverse;
use std::fmt;

/// How each loop, task, channel and cache, and the memory, spent a [`Run`](super::Run). Print it with `Display`; the
/// wording may change between versions.
///
/// A loop is *active* while it has unfinished work, and *busy* in a cycle in which it starts an iteration. It can wait
/// for several things in one cycle, so the shares need not add up.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Profile {
    cycles: u64,
    loops: Vec<LoopProfile>,
    tasks: Vec<TaskProfile>,
    channels: Vec<ChannelProfile>,
    caches: Vec<CacheProfile>,
    traffic: Traffic,
    /// The count of every probe.
    pub(crate) probes: Vec<u64>,
}

#[derive(Clone, Debug)]
struct CacheProfile {
    buffer: String,
    lookups: u64,
    misses: u64,
}

#[derive(Clone, Debug)]
struct LoopProfile {
    site: Site,
    /// With the name of its task, where there are several.
    label: String,
    iterations: u64,
    active: u64,
    /// The longest first.
    waits: Vec<(u64, WaitCause, String)>,
}

impl Profile {
    pub(crate) fn new(accelerator: &Accelerator, bench: &Bench<'_>, cycles: u64) -> Self {
        let Bench { sim, monitor, .. } = bench;
        let overtime = monitor.as_ref().map_or(0, |monitor| monitor.overtime);
        let count = |probe| sim.count(probe).saturating_sub(if sim.probe(probe) { overtime } else { 0 });
        let caches = accelerator.probes.caches.iter().map(|(buffer, probes)| CacheProfile {
            buffer: buffer.clone(),
            lookups: count(probes.lookups),
            misses: count(probes.misses),
        });
        Self {
            cycles,
            loops: accelerator.probes.loops.iter().map(|it| LoopProfile::new(accelerator, it, &count)).collect(),
            tasks: monitor.as_ref().map_or_else(Vec::new, |it| TaskProfile::all(accelerator, it, sim)),
            channels: monitor.as_ref().map_or_else(Vec::new, |it| ChannelProfile::all(accelerator, it, cycles)),
            caches: caches.collect(),
            traffic: bench.memory.traffic(),
            probes: accelerator.netlist.probes.keys().map(count).collect(),
        }
    }

    /// The stream parameters, and then the channels that the kernel makes.
    pub fn channels(&self) -> &[ChannelProfile] {
        &self.channels
    }

    /// The kernel's own body, and then its tasks. It is empty for a kernel with no streams, channels or tasks.
    pub fn tasks(&self) -> &[TaskProfile] {
        &self.tasks
    }

    /// The position in [`tasks`](Self::tasks) of the one that sets the pace, which is the one that was busy longest.
    pub fn pace(&self) -> Option<usize> {
        (0..self.tasks.len()).min_by_key(|&at| Reverse(self.tasks[at].busy_cycles()))
    }

    /// The mean length of a read burst, in beats; `None` if there was none, as on a card.
    pub fn mean_read_burst(&self) -> Option<f64> {
        mean_length(self.traffic.reads)
    }

    /// The mean length of a write burst, in beats; `None` if there was none, as on a card.
    pub fn mean_write_burst(&self) -> Option<f64> {
        mean_length(self.traffic.writes)
    }

    /// On a [`Dram`](crate::Dram): how often a row had to be opened, also again after a refresh.
    pub fn row_misses(&self) -> Option<u64> {
        self.traffic.dram.map(|dram| dram.row_misses)
    }

    /// On a [`Dram`](crate::Dram): how often a write followed a read, or a read a write.
    pub fn turnarounds(&self) -> Option<u64> {
        self.traffic.dram.map(|dram| dram.turnarounds)
    }

    /// On a [`Dram`](crate::Dram): the bytes of all beats, over those that it could move at its peak in the run's
    /// cycles. It is from 0 to 1.
    pub fn share_of_peak(&self) -> Option<f64> {
        let bytes = self.traffic.reads.bytes + self.traffic.writes.bytes;
        self.traffic.dram.map(|dram| bytes as f64 / (dram.peak_bytes_per_cycle * self.cycles as f64))
    }

    fn write_traffic(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, bursts) in [("reads", self.traffic.reads), ("writes", self.traffic.writes)] {
            if let Some(mean) = mean_length(bursts) {
                write!(f, "\n{name}: {} beats in {} bursts, {mean:.1} beats a burst", bursts.beats, bursts.count)?;
            }
        }
        if let Some((dram, share)) = self.traffic.dram.zip(self.share_of_peak()) {
            write!(f, "\nDRAM: {} row misses, {} turnarounds", dram.row_misses, dram.turnarounds)?;
            write!(f, "\n  {:5.1}% of its peak", 100.0 * share)?;
        }
        Ok(())
    }
}

impl LoopProfile {
    fn new(accelerator: &Accelerator, probes: &LoopProbes, count: &dyn Fn(Probe) -> u64) -> Self {
        let counted = |wait: &Wait| (count(wait.probe), wait.cause, wait.what.clone());
        let mut waits: Vec<_> = probes.waits.iter().map(counted).filter(|wait| wait.0 > 0).collect();
        waits.sort_by_key(|wait| Reverse(wait.0));
        let (iterations, active) = (count(probes.starts), count(probes.active));
        let label = match probes.task {
            0 => probes.label.clone(),
            task => format!("{} of `{}`", probes.label, accelerator.tasks[task].name),
        };
        Self { site: probes.site, label, iterations, active, waits }
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} cycles", self.cycles)?;
        self.loops.iter().try_for_each(|profile| write!(f, "\n{profile}"))?;
        for (at, task) in self.tasks.iter().enumerate().filter(|_| self.tasks.len() > 1) {
            write!(f, "\n{task}{}", if Some(at) == self.pace() { ": it sets the pace" } else { "" })?;
        }
        self.channels.iter().try_for_each(|channel| write!(f, "\n{channel}"))?;
        self.caches.iter().try_for_each(|CacheProfile { buffer, lookups, misses }| {
            let hits = share(lookups.saturating_sub(*misses), *lookups);
            write!(f, "\ncache of `{buffer}`: {lookups} lookups, {misses} misses\n  {hits} hits")
        })?;
        self.write_traffic(f)
    }
}

impl fmt::Display for LoopProfile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { site, label, iterations, active, waits } = self;
        write!(f, "{site}: {label}: {iterations} iterations, active for {active} cycles")?;
        write!(f, "\n  {} busy", share(*iterations, *active))?;
        for (cycles, cause, what) in waits {
            let cause = match cause {
                WaitCause::Memory => "for memory",
                WaitCause::Dependence => "on a dependence",
                WaitCause::InnerLoop => "for an inner loop",
                WaitCause::Channel => "on a channel",
            };
            write!(f, "\n  {} waiting {cause}: {what}", share(*cycles, *active))?;
        }
        Ok(())
    }
}

fn mean_length(bursts: Bursts) -> Option<f64> {
    (bursts.count > 0).then(|| bursts.beats as f64 / bursts.count as f64)
}

fn share(part: u64, whole: u64) -> String {
    format!("{:5.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}

//! What a run's channels carried, and how its tasks spent their time.

use super::better_depth;
use super::monitor::Monitor;
use hdl_lib::sim::Simulator;
use sopencl_compiler::Site;
use sopencl_compiler::system::accelerator::Accelerator;
use sopencl_compiler::system::graph::Purpose;
use std::fmt;

/// A channel or a stream parameter in a [`Profile`](super::Profile).
#[derive(Clone, Debug)]
pub struct ChannelProfile {
    /// Its position among the accelerator's channels.
    pub(crate) number: usize,
    name: String,
    site: Site,
    items: u64,
    depth: u32,
    peak: u64,
    full_stalls: u64,
    empty_stalls: u64,
    better_depth: Option<u32>,
}

impl ChannelProfile {
    /// Those that the kernel's source has. The others only start and end tasks.
    pub(super) fn all(accelerator: &Accelerator, monitor: &Monitor, cycles: u64) -> Vec<Self> {
        let channels = accelerator.channels.iter().zip(&monitor.channels).enumerate();
        let written = channels.filter(|(_, (it, _))| matches!(it.purpose, Purpose::Declared | Purpose::Port(_)));
        let profiles = written.map(|(number, (channel, record))| Self {
            number,
            name: channel.name.clone(),
            site: channel.site,
            items: record.receiver.items,
            depth: channel.depth,
            peak: record.peak,
            full_stalls: record.sender.stalls,
            empty_stalls: record.receiver.stalls,
            better_depth: better_depth::find(&accelerator.channels, &monitor.channels, number, cycles),
        });
        profiles.collect()
    }

    /// That of its receiver's variable, or of its parameter.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The items that passed through it.
    pub fn items(&self) -> u64 {
        self.items
    }

    /// The items that it has room for.
    pub fn depth(&self) -> u32 {
        self.depth
    }

    /// The most items that it held at once.
    pub fn peak(&self) -> u64 {
        self.peak
    }

    /// The cycles in which a `send` waited for room.
    pub fn full_stalls(&self) -> u64 {
        self.full_stalls
    }

    /// The cycles in which a `recv` or a `peek` waited for an item that then came.
    pub fn empty_stalls(&self) -> u64 {
        self.empty_stalls
    }

    /// An estimate of the `n` in `sync_channel(n)` that would remove the stalls that are due to its depth.
    ///
    /// It is `None` if those cost less than about 1% of the cycles. So it is for a channel in front of a slow task,
    /// which is full at any depth.
    pub fn better_depth(&self) -> Option<u32> {
        self.better_depth
    }
}

impl fmt::Display for ChannelProfile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { site, name, items, depth, peak, full_stalls, empty_stalls, .. } = self;
        write!(f, "{site}: channel `{name}`: {items} items, at most {peak} at once, in a depth of {depth}")?;
        write!(f, "\n  stalls: {full_stalls} cycles full, {empty_stalls} empty")?;
        let advise = |depth| write!(f, "\n  its depth costs cycles, which `sync_channel({depth})` would save");
        self.better_depth.into_iter().try_for_each(advise)
    }
}

/// A task, or the kernel's own body, in a [`Profile`](super::Profile).
#[derive(Clone, Debug)]
pub struct TaskProfile {
    name: String,
    site: Site,
    running: u64,
    busy: u64,
}

impl TaskProfile {
    pub(super) fn all(accelerator: &Accelerator, monitor: &Monitor, sim: &Simulator) -> Vec<Self> {
        let profiles = accelerator.tasks.iter().zip(&monitor.tasks).enumerate().map(|(number, (task, record))| {
            // One part of a task may wait for the next item while another starts an iteration in every cycle.
            let loops = accelerator.probes.loops.iter().filter(|probes| probes.task == number);
            let iterations = loops.map(|probes| sim.count(probes.starts)).max().unwrap_or(0);
            let busy = record.running.saturating_sub(record.waiting).max(iterations).min(record.running);
            Self { name: task.name.clone(), site: task.site, running: record.running, busy }
        });
        profiles.collect()
    }

    /// The name that the report gives it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The cycles from its start to its end.
    pub fn running_cycles(&self) -> u64 {
        self.running
    }

    /// Those in which no channel and no other task held it up.
    pub fn busy_cycles(&self) -> u64 {
        self.busy
    }
}

impl fmt::Display for TaskProfile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { site, name, running, busy } = self;
        write!(f, "{site}: task `{name}`: running for {running} cycles, busy for {busy}")
    }
}

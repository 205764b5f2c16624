//! Tells why all tasks of a design wait: it is starved of beats, or it is deadlocked.
//!
//! Each operation that waits needs the task that has its channel's other end. If those needs form no cycle, they all
//! lead to an input that has run out. Otherwise a native run with the hardware's depths finds whether more room helps.

use super::ports::Ports;
use crate::launch::Launch;
use hdl_lib::sim::Simulator;
use sopencl_compiler::ir::ChannelOp;
use sopencl_compiler::system::accelerator::Accelerator;
use sopencl_compiler::system::graph::{Channel, ChannelWait, Purpose, StreamProbes, Task};
use sopencl_compiler::{Error, ErrorKind, Result};
use std::collections::VecDeque;
use std::iter;

/// The tasks of a design that has stood still since the cycle `since`.
pub struct Standstill<'a> {
    accelerator: &'a Accelerator,
    since: u64,
    is_running: Vec<bool>,
    waits: Vec<ChannelWait>,
    /// One of them is for a beat that will never come.
    lacks_beats: bool,
}

impl<'a> Standstill<'a> {
    pub fn new(
        accelerator: &'a Accelerator,
        probes: &StreamProbes,
        sim: &Simulator,
        ports: &Ports,
        since: u64,
    ) -> Self {
        let is_running: Vec<bool> = probes.running.iter().map(|&probe| sim.probe(probe)).collect();
        let all = || probes.waits.iter().filter(|wait| is_running[wait.task] && sim.probe(wait.probe));
        let lacks_beats = all().any(|wait| {
            matches!(accelerator.channels[wait.channel].purpose, Purpose::Port(param) if ports.is_exhausted(param))
        });
        // Reads run ahead of sends. Where both wait, the send comes first in the program.
        let sends = |task| all().any(|wait| wait.task == task && wait.op == ChannelOp::Send);
        let waits = all().filter(|wait| wait.op == ChannelOp::Send || !sends(wait.task)).copied().collect();
        Self { accelerator, since, is_running, waits, lacks_beats }
    }

    pub fn waits_for_room(&self) -> bool {
        self.waits.iter().any(|wait| wait.op == ChannelOp::Send)
    }

    /// Succeeds if the design is only starved. `fuel` bounds each native run.
    pub fn judge(&self, launch: &Launch<'_>, fuel: u64) -> Result<()> {
        let cycle = self.cycle();
        if cycle.is_none() && self.lacks_beats {
            return Ok(());
        }
        let advice = match self.cures(launch, fuel) {
            Ok(cures) if cures.is_empty() && self.lacks_beats => return Ok(()),
            Ok(cures) if cures.is_empty() => {
                "The native run ends with these depths, so this is a bug in sopencl. Please report it with the kernel \
                 and its `Config`."
                    .into()
            }
            Ok(cures) => cures.join("\n"),
            Err(error) if error.kind() == ErrorKind::Deadlock => {
                "No depth would help. Send each item before waiting for what follows from it, and drop each sender \
                 that has no more to send."
                    .into()
            }
            Err(error) => format!("No depth can be advised, as the native run stops with \"{error}\""),
        };
        let waits = cycle.unwrap_or_else(|| self.waits.clone());
        let lines: String = waits.iter().map(|wait| format!("  {}: {}\n", wait.site, self.describe(wait))).collect();
        let kernel = &self.accelerator.signature;
        let message = format!("`{}` is deadlocked since cycle {}:\n{lines}{advice}", kernel.name, self.since);
        Err(Error::at(ErrorKind::Deadlock, kernel.site, message))
    }

    /// The task that must act before `wait` can end. Pins are none.
    fn awaited(&self, wait: &ChannelWait) -> Option<usize> {
        let channel = &self.accelerator.channels[wait.channel];
        let users = if wait.op.reads() { &channel.senders } else { &channel.receivers };
        // An end is with the innermost task that runs, and a task that has not begun waits for the one that spawns it.
        let holder = users.iter().rev().find(|&&task| self.is_running[task]).or(users.last())?;
        iter::successors(Some(*holder), |&task| self.accelerator.tasks[task].parent).find(|&task| self.is_running[task])
    }

    /// A shortest cycle of waits, from a full channel if one is on a cycle.
    fn cycle(&self) -> Option<Vec<ChannelWait>> {
        let cycles = self.waits.iter().filter_map(|first| self.cycle_from(first));
        cycles.min_by_key(|cycle| (cycle[0].op != ChannelOp::Send, cycle.len()))
    }

    fn cycle_from(&self, first: &ChannelWait) -> Option<Vec<ChannelWait>> {
        let mut is_reached = vec![false; self.is_running.len()];
        let mut paths = VecDeque::from([vec![*first]]);
        while let Some(path) = paths.pop_front() {
            match self.awaited(&path[path.len() - 1]) {
                Some(task) if task == first.task => return Some(path),
                Some(task) if !std::mem::replace(&mut is_reached[task], true) => {
                    let next = self.waits.iter().filter(|wait| wait.task == task);
                    paths.extend(next.map(|&wait| [&path[..], &[wait]].concat()));
                }
                _ => {}
            }
        }
        None
    }

    /// With its line, if another task has the same name.
    fn name(&self, task: usize) -> String {
        let Task { name, site, .. } = &self.accelerator.tasks[task];
        match self.accelerator.tasks.iter().filter(|other| other.name == *name).count() {
            1 => format!("`{name}`"),
            _ => format!("`{name}` of line {}", site.line),
        }
    }

    fn describe(&self, wait: &ChannelWait) -> String {
        let name = |task: usize| self.name(task);
        let Channel { name: channel, site, depth, purpose, .. } = &self.accelerator.channels[wait.channel];
        let other = self.awaited(wait).map_or_else(|| "its other end".into(), name);
        let what = match *purpose {
            Purpose::Start(task) => format!("to start {}", name(task)),
            Purpose::Finish(task) => format!("for {} to finish", name(task)),
            Purpose::Array => format!("to exchange the array `{channel}` with {other}"),
            _ if wait.op == ChannelOp::Send => {
                format!("for {other} to make room in `{channel}` ({site}), whose {depth} places are full")
            }
            _ => format!("for {other} to send on `{channel}` ({site})"),
        };
        format!("{} waits {what}", name(wait.task))
    }

    /// A sentence for each channel that is too small for the launch.
    fn cures(&self, launch: &Launch<'_>, fuel: u64) -> Result<Vec<String>> {
        let declared = || self.accelerator.channels.iter().filter(|channel| channel.purpose == Purpose::Declared);
        let depths: Vec<_> = declared().map(|channel| (channel.site, channel.depth as usize)).collect();
        let least = launch.least_depths(&depths, fuel, self.accelerator.is_free_running())?;
        let small = declared().zip(least).filter(|(channel, least)| *least > channel.depth as usize);
        let cure = |(Channel { name, site, .. }, least): (&Channel, usize)| {
            format!("`{name}` must hold {least} items in this launch: make it with `sync_channel({least})`, at {site}.")
        };
        Ok(small.map(cure).collect())
    }
}

//! The report as text. The HTML page takes its figures and its advice from here too.

use super::channels::{self, ChannelReport};
use super::fit::{self, Shortage};
use super::task::TaskReport;
use super::{pace, parts};
use crate::Config;
use crate::system::accelerator::Accelerator;
use hdl_lib::estimate::estimate_area;
use hdl_lib::target::{Area, Target};
use std::fmt;

/// A design's tasks, loops, units, memories, channels and estimated area. Print it with `Display`.
#[derive(Clone, Debug)]
pub struct Report {
    name: String,
    pub(crate) settings: String,
    /// None without control registers.
    setup_cycles: Option<u32>,
    pub(crate) tasks: Vec<TaskReport>,
    pub(crate) channels: Vec<ChannelReport>,
    /// The tasks that are forecast to set the pace, unless all keep the same.
    pub(crate) slowest: Vec<usize>,
    pub(crate) area: Area,
    pub(crate) target: Target,
    /// None if the design fits.
    pub(crate) shortages: Vec<Shortage>,
}

impl Report {
    #[doc(hidden)]
    pub fn new(accelerator: &Accelerator) -> Self {
        let Accelerator { tasks, config, netlist, .. } = accelerator;
        let Config { bus_bits, clock_mhz, free_running, .. } = *config;
        let area = estimate_area(netlist, config.target);
        let lanes = tasks.iter().fold(1, |most, task| task.lanes.max(most));
        let plural = if lanes == 1 { "" } else { "s" };
        let bus = match config.has_master(&accelerator.signature) {
            true => format!("{bus_bits}-bit bus"),
            false if free_running => "free running".into(),
            false => "no memory bus".into(),
        };
        let areas = if tasks.len() > 1 { parts::of_tasks(accelerator) } else { vec![area] };
        let tasks =
            Vec::from_iter(areas.into_iter().enumerate().map(|(at, area)| TaskReport::new(accelerator, at, area)));
        Self {
            name: accelerator.signature.name.clone(),
            settings: format!("{lanes} lane{plural}, {bus}, {clock_mhz} MHz"),
            setup_cycles: (!free_running).then_some(accelerator.setup_cycles),
            channels: channels::describe(accelerator, &tasks),
            slowest: pace::slowest(accelerator),
            tasks,
            area,
            shortages: fit::shortages(accelerator, area),
            target: config.target,
        }
    }

    /// Each loop's initiation interval at its best, task by task, and outer loops first.
    #[doc(hidden)]
    pub fn intervals(&self) -> Vec<u32> {
        self.tasks.iter().flat_map(|task| &task.loops).map(|report| report.ii.least.round() as u32).collect()
    }

    fn write_tasks(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let [only] = &self.tasks[..] {
            return write!(f, "{only}");
        }
        for (position, task) in self.tasks.iter().enumerate() {
            let pace = if self.slowest.contains(&position) { ", forecast to set the pace" } else { "" };
            writeln!(f, "task {} at {}{pace}", task.title, task.site)?;
            task.to_string().lines().skip(task.loops.is_empty().into()).try_for_each(|line| writeln!(f, "  {line}"))?;
            if task.area != Area::default() {
                writeln!(f, "  estimated area\n    {}", task.area)?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}", self.name, self.settings)?;
        self.write_tasks(f)?;
        if !self.channels.is_empty() {
            writeln!(f, "channels")?;
            self.channels.iter().try_for_each(|channel| writeln!(f, "  {channel}"))?;
        }
        if let Some(cycles) = self.setup_cycles {
            writeln!(f, "setup\n  {cycles} cycles from the last new argument until a launch can start")?;
        }
        write!(f, "estimated area on the {}\n  {}", self.target, self.area)?;
        if self.shortages.is_empty() {
            return Ok(());
        }
        write!(f, "\nthe design does not fit the {}", self.target)?;
        for Shortage { summary, parts } in &self.shortages {
            write!(f, "\n  {summary}")?;
            parts.iter().try_for_each(|part| write!(f, "\n    - {part}"))?;
        }
        fit::larger_device(self.target, self.area).map_or(Ok(()), |sentence| write!(f, "\n  {sentence}"))
    }
}

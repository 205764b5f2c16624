//! The tasks of a design and the channels between them, as reports and simulators see them.

use super::peak::Peak;
use crate::Site;
use crate::ir::{ChannelOp, Kernel};
use crate::plan::Plan;
use hdl_lib::netlist::Probe;
use std::sync::Arc;

pub use crate::passes::tasks::{Channel, DepthReason, Purpose};

/// Code that has a core of its own. The first task of a design is the kernel's own body.
#[derive(Clone)]
pub struct Task {
    pub name: String,
    /// Where it is spawned.
    pub site: Site,
    /// The position of the task that spawns it.
    pub parent: Option<usize>,
    /// Its IR as it came to the passes and after each, under that pass's name.
    pub stages: Vec<(&'static str, Kernel)>,
    /// What was done to the order of its loops, and why a crossing access got no tile.
    pub(crate) order_notes: Vec<String>,
    pub plan: Arc<Plan>,
    pub peak: Peak,
    /// Those of its widest loop, which may be fewer than the settings allow.
    pub lanes: u32,
}

/// The comment of a spawned task's module.
pub(crate) fn task_description(position: usize, name: &str) -> String {
    format!("The task `{name}`, which is T{position} in the report.")
}

/// The bits that show what tasks and channels do in a cycle.
#[derive(Clone)]
pub struct StreamProbes {
    /// For each channel.
    pub channels: Vec<ChannelProbes>,
    pub waits: Vec<ChannelWait>,
    /// For each task, whether it has started and not yet finished.
    pub running: Vec<Probe>,
    /// Pulses as a launch ends, once all that it sent has been taken.
    pub finished: Probe,
}

#[derive(Clone, Copy)]
pub struct ChannelProbes {
    /// An item enters: from a `send`, or from the pins.
    pub pushes: Probe,
    /// An item leaves: to a `recv`, to the pins, or to be discarded.
    pub pops: Probe,
}

/// One operation in the code, and whether it is next in its place and cannot go on.
///
/// Iterations overlap, so a task may wait in several places at once.
#[derive(Clone, Copy)]
pub struct ChannelWait {
    pub task: usize,
    pub channel: usize,
    pub op: ChannelOp,
    pub site: Site,
    pub probe: Probe,
}

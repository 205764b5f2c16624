//! What compiling a kernel gives.

use super::Probes;
use super::card::Layout;
use super::graph::{Channel, Task};
use super::peak::Peak;
use crate::Config;
use crate::interface::registers::RegisterMap;
use crate::interface::signature::{Param, Signature};
use crate::ir::FaultData;
use hdl_lib::memory::Limits;
use hdl_lib::netlist::Netlist;
use hdl_lib::target::Target;
use std::sync::Arc;

pub use crate::core::{LoopProbes, Wait, WaitCause};

/// More than the control registers and the memory system take to act by themselves, as on a line that is half full.
const SYSTEM_SILENCE: u64 = 256;

/// A kernel's hardware, and what a host needs to drive and explain it.
#[derive(Clone)]
pub struct Accelerator {
    /// The kernel's name, unless the user picked another.
    pub name: String,
    pub signature: Signature,
    /// Whether the kernel has a barrier or local memory, or asks about its group. It then needs whole groups.
    pub observes_group: bool,
    pub netlist: Netlist,
    pub registers: RegisterMap,
    /// The kernel's faults. The first has the code after [`crate::interface::registers::BUS_FAULT`].
    pub faults: Vec<FaultData>,
    pub probes: Probes,
    /// The first is the kernel's own body.
    pub tasks: Vec<Task>,
    /// In the order of their numbers in the IR of the tasks. The ports come first.
    pub channels: Vec<Channel>,
    /// How long a start may have to wait after the last write to a size or an argument.
    pub(crate) setup_cycles: u32,
    /// The settings as they were used: a card fixes some of them.
    pub(crate) config: Config,
    pub(crate) card: Option<Arc<Layout>>,
}

impl Accelerator {
    /// How it uses its card, if it has one.
    pub fn card(&self) -> Option<&Layout> {
        self.card.as_deref()
    }

    /// The most that all its tasks together could do in a cycle.
    pub fn peak(&self) -> Peak {
        self.tasks[1..].iter().fold(self.tasks[0].peak.clone(), |all, task| all.beside(&task.peak))
    }

    /// If it has channels: the most cycles in which it can be at work while no loop starts an iteration, no item moves,
    /// and neither the memory nor a port owes it anything.
    pub fn longest_silence(&self) -> Option<u64> {
        let tasks: u64 = self.tasks.iter().map(|task| task.plan.longest_drain()).sum();
        self.probes.streams.as_ref().map(|_| tasks + u64::from(self.setup_cycles) + SYSTEM_SILENCE)
    }

    /// What the names of a stream's pins begin with.
    pub fn port_prefix(&self, param: Param) -> String {
        self.signature.pin(param)
    }

    /// The input that holds a value in a free-running design.
    pub fn argument_pin(&self, param: Param) -> String {
        self.signature.pin(param)
    }

    /// Whether it has the pins of an AXI4 master.
    pub fn has_master(&self) -> bool {
        self.config.has_master(&self.signature)
    }

    /// A buffer whose stores may not all reach memory while the design waits for beats.
    pub fn unsettled_buffer(&self) -> Option<String> {
        self.tasks.iter().find_map(super::starving::unsettled_buffer)
    }

    pub fn is_free_running(&self) -> bool {
        self.config.free_running
    }

    pub fn bus_bits(&self) -> u32 {
        self.config.bus_bits
    }

    pub fn limits(&self) -> Limits {
        self.config.limits
    }

    pub fn clock_mhz(&self) -> u32 {
        self.config.clock_mhz
    }

    pub fn target(&self) -> Target {
        self.config.target
    }
}

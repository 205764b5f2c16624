//! What compiling a kernel gives.

use crate::Site;
use crate::dataflow::Region;
use crate::interface::registers::RegisterMap;
use crate::interface::signature::Signature;
use crate::ir::{FaultData, Kernel};
use crate::plan::Plan;
use crate::report::Report;
use crate::system::card::Layout;
use crate::system::peak::Peak;
use hdl_lib::card::CardProbes;
use hdl_lib::memory::{CacheProbes, Limits};
use hdl_lib::netlist::{Netlist, Probe};
use std::sync::Arc;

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
    pub bus_bits: u32,
    pub limits: Limits,
    pub clock_mhz: u32,
    /// The kernel's faults. The first has the code after [`crate::interface::registers::BUS_FAULT`].
    pub faults: Vec<FaultData>,
    /// Outer loops before the loops in them.
    pub loops: Vec<LoopProbes>,
    /// Each cache, under the name of its buffer.
    pub caches: Vec<(String, CacheProbes)>,
    pub card_probes: Option<CardProbes>,
    /// The IR as it came from the front end and after each pass, under that pass's name.
    pub stages: Vec<(&'static str, Kernel)>,
    pub plan: Arc<Plan>,
    pub report: Report,
    pub peak: Peak,
}

impl Accelerator {
    /// How it uses its card, if it has one.
    pub fn card(&self) -> Option<&Layout> {
        self.plan.card.as_ref()
    }
}

/// Bits that show what one loop does in a cycle.
#[derive(Clone)]
pub struct LoopProbes {
    pub region: Region,
    pub site: Site,
    /// Such as "work-items" or "loop".
    pub label: String,
    /// The loop has work that it has not finished.
    pub active: Probe,
    /// An iteration starts.
    pub starts: Probe,
    /// What holds the loop up, such as "a load from `x`", and whether it does so now.
    pub waits: Vec<Wait>,
}

#[derive(Clone)]
pub struct Wait {
    pub cause: WaitCause,
    pub what: String,
    pub probe: Probe,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitCause {
    Memory,
    Dependence,
    InnerLoop,
}

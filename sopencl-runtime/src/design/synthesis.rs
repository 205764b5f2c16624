//! What the synthesis tools measured.

use hdl_lib::synthesis::{PathStep, Timing};
use hdl_lib::target::{Area, Target};
use std::fmt;

/// A design as Yosys mapped it and, if asked, as nextpnr routed it. Print it with `Display`.
#[derive(Clone, Debug)]
pub struct Synthesis {
    pub(crate) target: Target,
    pub(crate) area: Area,
    pub(crate) timing: Option<Timing>,
}

impl Synthesis {
    /// What the design takes. After place and route, that includes a register on each port.
    pub fn area(&self) -> Area {
        self.area
    }

    /// The fastest clock that the routed design meets; `None` without place and route.
    pub fn clock_mhz(&self) -> Option<f64> {
        self.timing.as_ref().map(|timing| timing.mhz)
    }

    /// The slowest path from one register to another; empty without place and route.
    pub fn critical_path(&self) -> &[PathStep] {
        self.timing.as_ref().map_or(&[], |timing| &timing.critical_path)
    }
}

impl fmt::Display for Synthesis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.target, self.area)?;
        if let Some(mhz) = self.clock_mhz() {
            write!(f, "\n{mhz:.1} MHz, limited by")?;
        }
        self.critical_path().iter().try_for_each(|step| write!(f, "\n{step}"))
    }
}

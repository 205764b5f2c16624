//! The far ends of an accelerator's buses: an AXI4 memory, an AXI4-Lite master, and both ends of an AXI4-Stream.
//!
//! They see only [`Pins`], so they run the same on any engine. What they drive in a cycle never depends on what the
//! design drives in that cycle.

mod channel;
mod control;
mod dram;
mod memory;
mod regions;
mod stalls;
mod stream;
#[cfg(test)]
mod tests;

pub(super) use channel::Receiver;
pub use channel::known;
pub use control::Control;
pub use dram::{Dram, DramCounts, bank_period, check_dram, idle_latency, port_bits};
pub use memory::{Bursts, Memory, Settings, Traffic};
pub use regions::Region;
pub(super) use stalls::Stalls;
pub use stream::{Beats, Sink, Source};

use super::{Pins, Simulator};
use std::fmt;

/// A design on some engine, with whatever else is attached to it.
pub trait Device {
    type Error: From<Violation>;

    fn pins_mut(&mut self) -> &mut Pins;

    /// Runs one cycle. The outputs then hold what the rising edge saw.
    fn cycle(&mut self) -> Result<(), Self::Error>;
}

impl Device for Simulator {
    type Error = Violation;

    fn pins_mut(&mut self) -> &mut Pins {
        self.pins_mut()
    }

    fn cycle(&mut self) -> Result<(), Violation> {
        self.clock();
        Ok(())
    }
}

/// Something that a design may not do on a bus.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Violation {
    /// A rule of AXI, or of the subset that accelerators keep to, is broken.
    Protocol(String),
    /// The named port is X or Z while it matters.
    Unknown(String),
    /// A read of a bus word that touches no region, or a write of a byte outside the writable ones.
    Refused { write: bool, address: u64, nearest: Option<Nearest> },
}

/// The region closest to a refused access.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Nearest {
    pub name: String,
    /// From the region's first byte to the access.
    pub offset: i128,
    pub bytes: usize,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Protocol(rule) => f.write_str(rule),
            Self::Unknown(port) => write!(f, "{port} is X while it is live"),
            Self::Refused { write, address, nearest } => {
                let access = if *write { "write" } else { "read" };
                write!(f, "the memory refused a {access} at address {address:#x}")?;
                nearest.iter().try_for_each(|Nearest { name, offset, bytes }| {
                    write!(f, ", which is byte {offset} of `{name}`, a buffer of {bytes} bytes")
                })
            }
        }
    }
}

impl std::error::Error for Violation {}

const OKAY: u64 = 0;
const SLVERR: u64 = 2;

//! What the choice of services needs to know of an access: how far it reaches, and how fast it moves.
//!
//! Only the reach is a bound that hardware relies on. All else is a guess at the usual case, on which cycles depend but
//! no result.

use super::{Chooser, Port};
use crate::config::tuning::tile::STRIP_BYTES;
use crate::dataflow::{BufferAccess, Issue, Region};

/// Where an access goes from one iteration to the next, from the nearest to the farthest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Locality {
    /// It skips no line, or only the few that its neighbours in a strip read.
    Row,
    /// It has no stride, but follows from the counters alone. Such an index mostly stays close to the last one.
    Unknown,
    /// Its stride is long, or known only at the launch.
    Column,
    Gather,
}

impl Chooser<'_> {
    pub(super) fn line_bytes(&self) -> u32 {
        self.config.bus_bits / 8
    }

    pub(super) fn window_bytes(&self, port: &BufferAccess) -> u32 {
        port.elements * port.element_bits / 8
    }

    /// The bytes by which `port` can move without skipping a line.
    pub(super) fn span(&self, port: &BufferAccess) -> u32 {
        self.line_bytes().max(self.window_bytes(port))
    }

    pub(super) fn issue(&self, region: Region) -> Option<Issue> {
        self.flow.regions[region].head.as_ref().map(|head| head.issue)
    }

    /// How many bytes from the start of their buffer `ports` can touch.
    pub(super) fn reach(&self, ports: &[Port]) -> u64 {
        ports.iter().map(|(_, port)| self.flow.reach(port)).fold(1, u64::max)
    }

    pub(super) fn locality(&self, (region, port): Port) -> Locality {
        match (port.stride, &self.flow.patterns[port.pattern].motions[..]) {
            (Some(stride), _) if stride.unsigned_abs() <= STRIP_BYTES.max(self.span(&port).into()) => Locality::Row,
            (Some(_), _) | (_, [Some(_), ..]) => Locality::Column,
            _ if self.gathers.contains(&(region, port.memory)) => Locality::Gather,
            _ => Locality::Unknown,
        }
    }

    /// Whether some outer loop may have it read the same elements again.
    pub(super) fn comes_back(&self, (_, port): Port) -> bool {
        let mut outer = self.flow.patterns[port.pattern].motions.iter().skip(1);
        outer.any(|motion| motion.as_ref().is_none_or(|motion| motion.stride.is_zero()))
    }

    /// About how far a port moves from one iteration to the next. A jump counts as a line.
    pub(super) fn bytes_a_cycle(&self, port: Port) -> u64 {
        self.step_bytes(port).unwrap_or(self.line_bytes().into())
    }

    /// The bytes of new rows that a load needs in an iteration, if it keeps those of its last.
    pub(super) fn new_bytes(&self, load @ (_, port): Port, row_bytes: u32) -> u64 {
        let rows = self.window_bytes(&port).div_ceil(row_bytes) + u32::from(!self.is_aligned(&port));
        self.step_bytes(load).unwrap_or(u64::MAX).min((rows * row_bytes).into())
    }

    /// How far a port moves from one request to the next, unless it jumps.
    fn step_bytes(&self, access @ (region, port): Port) -> Option<u64> {
        match (port.stride, self.locality(access)) {
            _ if self.issue(region) == Some(Issue::Interleaved) => None,
            (Some(stride), _) => Some(stride.unsigned_abs()),
            // An index such as a clamped one mostly moves with the work-item.
            (None, Locality::Unknown) => Some((self.config.lanes * port.element_bits / 8).into()),
            (None, _) => None,
        }
    }

    /// Whether each window starts at a multiple of its length, a power of two, as the fields of a struct do.
    fn is_aligned(&self, port: &BufferAccess) -> bool {
        let last = &self.flow.patterns[port.pattern].index;
        let is_multiple = |number: i64| number.rem_euclid(port.elements.into()) == 0;
        port.elements.is_power_of_two()
            && is_multiple(last.constant_term().wrapping_add(1))
            && last.base().terms().all(|(_, coefficient)| is_multiple(coefficient))
    }
}

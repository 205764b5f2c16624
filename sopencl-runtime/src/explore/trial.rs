//! What a search learns of one point of its space.

use super::space::Settings;
use hdl_lib::target::Area;
use sopencl_compiler::Error;

#[derive(Clone, Debug)]
pub enum Trial {
    Ran {
        area: Area,
        cycles: u64,
        fingerprint: u64,
    },
    /// The same hardware as an earlier trial's.
    Repeat {
        fingerprint: u64,
    },
    /// Taken to be no faster than another design, which needs `cycles`.
    Futile {
        cycles: u64,
    },
    /// It takes at least this area.
    TooLarge(Area),
    Refused(Error),
}

/// A gain of less than a hundredth does not pay for a larger design.
pub fn is_faster(cycles: u64, than: u64) -> bool {
    cycles < than - than / 100
}

pub fn while_exploring(error: &Error, settings: Settings) -> Error {
    Error::new(error.kind(), format_args!("{error}\nwhile exploring {settings}"))
}

//! The constants behind a profile's advice, each with its reason. None may change a result.

/// The items of a channel whose times are kept, at eight bytes each. They cover many lines of a picture.
pub const TRACED_ITEMS: u64 = 1 << 17;

/// A depth is worth changing if it costs more than one of so many cycles.
pub const CYCLES_PER_LOST_CYCLE: u64 = 100;

/// Nor is it for fewer cycles than this, which pipelines take to fill anyway.
pub const FEWEST_LOST_CYCLES: u64 = 16;

//! The constants behind the choices of a card's host, each with its reason. None may change a result.

/// Only so many of the largest arrays are tried where a mode streams one or two. The pairs grow with the square, and
/// streaming a small array hides little.
pub const MOST_CANDIDATES: usize = 6;

/// The moments of a launch at which the cost model compares the link's progress with the kernel's. Each mode that is
/// tried takes time by this number, and the estimate is good to about one part in as many.
pub const SAMPLES: usize = 64;

/// What the cost model adds to every launch: its descriptors, and the fill and drain of a typical pipeline.
pub const FIXED_CYCLES: f64 = 120.0;

/// Packets that the host keeps queued for each FPGA: one on the link and one behind it, so that the link never waits.
pub const BACKLOG: usize = 2;

/// Output is asked for this many steps late, by when it has left the kernel's pipeline. Asking sooner would hold up
/// the inputs behind the request.
pub const FETCH_LAG: usize = 16;

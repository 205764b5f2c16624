//! How hard the analyses look, and what they take an operation to cost.
//!
//! Looking less hard gives weaker facts, never wrong ones. The passes then leave more checks and wider words.

/// The most terms in an affine form. A value with more becomes a term itself.
///
/// Each sum copies its operands' terms, so without a limit a long chain of sums takes quadratic time. An index into
/// three dimensions needs a group, a work-item and a loop counter for each; this leaves room for a few more.
pub const MOST_AFFINE_TERMS: usize = 12;

/// The most values in one product of a polynomial. A group's row in a volume has four: the group, its size, and two
/// sides of the volume.
pub const MOST_FACTORS: usize = 4;

/// How many levels of `and` and `or` are opened to show that one condition implies another.
///
/// A guard gains a level for each branch around it. The search forks up to four ways at each level and runs whenever
/// two conditions are combined, so it has to stay shallow.
pub const IMPLICATION_DEPTH: u32 = 4;

/// The most parts into which an `and` or an `or` is taken.
///
/// A check has one for each guard that was put around it, and an `in_range` one for each dimension of its array.
pub const MOST_PARTS: usize = 8;

/// How many operators back the float analysis follows a chain of selects, or the bounds of a signed integer.
///
/// It is enough for a `clamp`, or for an integer such as `i % n - 1`. The work multiplies with each level.
pub const FLOAT_SEARCH_DEPTH: u32 = 3;

/// The sweep of the range analysis, counted from one, in which it starts to widen carried values that still grow.
///
/// A flag or a saturated value shows its whole range in the first sweep. What grows again in the second is mostly a
/// count, which would grow by one step in every sweep.
pub const FIRST_WIDENING_SWEEP: u32 = 2;

/// After this many sweeps, the range analysis lets every carried value be anything, which ends it.
///
/// Growth passes from one carried value to the next at one value a sweep, so only long chains of them, such as shift
/// registers, get this far. Each further sweep would cost a walk over the whole kernel.
pub const MOST_RANGE_SWEEPS: u32 = 7;

/// The rough area of an operation, counted in adders, whatever its width.
///
/// Passes use these before widths are final, to tell cheap code from dear code, so only their order of size matters.
/// The limits in `passes.rs` that speak of cost are on this scale. The reported area does not come from here.
pub mod cost {
    /// Moving and inverting bits needs no logic of its own.
    pub const WIRING: u64 = 0;
    /// A sum, a comparison, a select, a shift or a bitwise operation.
    pub const SIMPLE: u64 = 1;
    /// Low, since a product goes to DSP blocks, and one with a constant often becomes a sum.
    pub const MULTIPLY: u64 = 2;
    /// An address, and the buffering around a memory port.
    pub const ACCESS: u64 = 4;
    /// A float sum, product or conversion: shifters and rounding around an integer operation.
    pub const FLOAT: u64 = 6;
    /// More than a product and a sum apart, as it adds at the product's full width.
    pub const FLOAT_MULTIPLY_ADD: u64 = 16;
    /// A quotient or a square root takes about a subtractor for each bit of its result.
    pub const DIVIDE: u64 = 40;
}

/// The most pairs of a write and another access to one memory that are compared in a loop. Past it, the loop is taken
/// to depend on itself. It allows a stencil of 27 points in place, or a body that was unrolled eight times.
pub const MOST_PAIRS: usize = 256;

/// The most operations and conditions that are looked into for one access. A nest of four loops takes about a third.
pub const MOST_CONTEXT_STEPS: u32 = 256;

/// The most checks that cannot fail which an access takes as known. Its own are among its conditions anyway.
pub const MOST_RULED_OUT_CHECKS: usize = 4;

/// No index in whole numbers has a larger coefficient, so that sums and small multiples of them fit 64 bits.
pub const LARGEST_COEFFICIENT: u64 = 1 << 40;

/// Elimination gives up at this many constraints, since each step may square their number.
pub const MOST_CONSTRAINTS: usize = 128;

/// The most iterations of an inner loop that may run past the exit of the loop around it, unless a buffer's length bounds
/// them. The launch waits for the instances that were begun in vain.
pub const LONGEST_SEARCH: u64 = 1 << 12;

//! For the trees of registers that carry a value to the lanes that share it.

/// The functional units, RAMs or registers that one register feeds. Four DSP blocks of an ECP5 lie side by side, and a
/// larger number would save few registers, which are spare.
pub const FAN_OUT: u32 = 4;

/// So many small operators count as one such reader, as they can lie close together.
pub const SMALL_READERS: u32 = 4;

/// A unit of this cost in LUTs is no small operator. That takes in every DSP block and float unit.
pub const LEAST_LARGE_UNIT: i64 = super::sharing::DSP_LUTS as i64;

/// A select or an enable counts as a small reader for each so many bits that it steers. So one register steers four
/// words of 32 bits.
pub const STEERED_BITS: u32 = 8;

/// A slice with more large units and RAMs than this is spread out. On an ECP5, so many DSP blocks span a quarter of the
/// device, and a wire to the farthest takes all the time that a cycle has to spare.
pub const MOST_CLOSE_UNITS: usize = 16;

/// From this width on, the sums of an array pass into and out of their loop without an enable that a handshake computes.
/// Such an enable takes half a cycle for its logic, and then has no time to reach words all over the device.
pub const LEAST_WIDE_BITS: u32 = 192;

/// That takes up to three cycles for an instance, so the loop must be able to have more iterations than that.
pub const FEWEST_WIDE_ITERATIONS: u64 = 4;

/// What a cycle keeps spare around a large array, whose lanes push the logic between them apart. On an ECP5 that is a
/// wire across a third of the device.
pub const DETOUR_PS: u32 = 2500;

/// Around a large array, a wider queue serves lanes or RAMs that lie far apart. So its enable must come early too.
pub const MOST_CLOSE_BITS: u32 = 64;

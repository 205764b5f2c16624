//! A pointer into a ring whose order of places does not matter, as long as all pointers agree on it.
//!
//! A binary counter takes a LUT for each bit. A shift register that feeds back the XOR of a few of its bits takes one or
//! two in all. With the taps of a primitive polynomial it visits every value but zero. Inverting the feedback whenever
//! all bits but the top one are clear puts zero between `100..0` and `0..001`, so that it visits them all.

use crate::netlist::Wire;

/// For each width from two up, the bits that are fed back.
const TAPS: [&[u32]; 11] =
    [&[1, 0], &[2, 1], &[3, 2], &[4, 2], &[5, 4], &[6, 5], &[7, 5, 4, 3], &[8, 4], &[9, 6], &[10, 8], &[11, 5, 3, 0]];

/// Starts at zero, and takes each value below `places`, a power of two, once in that many `steps`.
pub fn pointer<'h>(name: &str, places: u32, steps: Wire<'h>) -> Wire<'h> {
    let hw = steps.builder();
    let width = places.ilog2();
    let place = hw.state(name, width, 0);
    let Some(taps) = width.checked_sub(2).and_then(|row| TAPS.get(row as usize)) else {
        return place.set_when(steps, *place + 1);
    };
    let kept = place.resize(width - 1);
    let feedback = taps.iter().fold(kept.is(0), |sum, &tap| sum ^ place.bit(tap));
    place.set_when(steps, hw.concat([feedback, kept]))
}

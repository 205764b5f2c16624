//! Products and polynomials in fixed point, for either format. A step of a polynomial takes a few DSP blocks and an
//! adder, where in floats it would take thousands of LUTs.
//!
//! A *fraction* is a number below one, with `places` bits below the point. Every argument but the numbers themselves is
//! a constant, so the compiler keeps only the bits and the products that they call for.

use crate::prelude::{DeviceCopy, device};

/// The bits of a factor that every DSP block takes.
const DIGIT: u32 = 17;
const MOST_DIGITS: u32 = u64::BITS.div_ceil(DIGIT);

/// A function of a fraction, as a polynomial over each quarter of its range.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Curve<const TERMS: usize> {
    /// Whether the odd powers are subtracted.
    pub alternates: bool,
    /// For each power, highest first, the magnitude of its coefficient in each quarter.
    pub rows: [[u64; 4]; TERMS],
}

/// `fraction` times `other`, which has at most `bits` bits. It is too small by a few last places, as the products of
/// digits that would add less than one are left out.
#[device]
pub fn times(fraction: u64, places: u32, other: u64, bits: u32) -> u64 {
    let (a, b) = (fraction << (64 - places), other << (64 - bits));
    let mut sum = 0u64;
    #[unroll]
    for i in 0..MOST_DIGITS {
        #[unroll]
        for j in 0..MOST_DIGITS - i {
            let skipped = DIGIT * (i + j);
            if skipped < bits {
                let product = (a << (DIGIT * i) >> (64 - DIGIT)) * (b << (DIGIT * j) >> (64 - DIGIT));
                sum += product << (64 - 2 * DIGIT) >> (64 - bits + skipped);
            }
        }
    }
    sum
}

/// The curve at the fraction `z`, by Horner's rule.
#[device]
pub fn evaluate<const TERMS: usize>(curve: Curve<TERMS>, z: u64, places: u32) -> u64 {
    let (quarter, v) = ((z >> (places - 2)) as usize % 4, z % (1 << (places - 2)));
    let (mut sum, mut bound) = (0u64, 0u64);
    #[unroll]
    for term in 0..TERMS {
        let row = curve.rows[term];
        let product = times(v, places - 2, sum, 64 - (bound | 1).leading_zeros());
        let largest = row[0].max(row[1]).max(row[2]).max(row[3]);
        (sum, bound) = match curve.alternates {
            true => (row[quarter] - product, largest),
            false => (row[quarter] + product, largest + bound),
        };
    }
    // This changes no bit, but tells the compiler how many there are.
    sum & u64::MAX >> bound.leading_zeros()
}

//! Operands that reach the corners of a circuit far more often than uniform ones do.

use super::Case;
use hdl_lib::mask;

/// SplitMix64, which is quick even in a debug build.
pub struct Source(pub u64);

impl Source {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, end: u32) -> u32 {
        (self.bits() % u64::from(end)) as u32
    }

    /// Often with long runs of equal bits at either end, which make carries, ties and exact results.
    pub fn integer(&mut self, width: u32) -> u64 {
        let (bits, kind, run) = (self.bits(), self.below(16), self.below(width + 1));
        let bits = match kind / 2 {
            0 | 1 => bits,
            2 => bits & mask(run),
            3 => bits & !mask(run),
            4 => mask(run),
            5 => mask(run) ^ mask(self.below(width + 1)),
            6 => mask(run).wrapping_add(bits % 4),
            _ => bits & self.bits() & self.bits(),
        };
        (if kind % 2 == 0 { bits } else { !bits }) & mask(width)
    }
}

/// A float format, by its width.
#[derive(Clone, Copy)]
pub struct Floats(pub u32);

impl Floats {
    fn fraction(self) -> u32 {
        if self.0 == 32 { 23 } else { 52 }
    }

    fn bias(self) -> i64 {
        mask(self.0 - self.fraction() - 2) as i64
    }

    fn exponent(self, bits: u64) -> i64 {
        ((bits & mask(self.0 - 1)) >> self.fraction()) as i64
    }

    /// Both signs of zero, of the ends of each class, and of the numbers around 0.5, 1, 2 and the last fraction.
    pub fn edges(self) -> Vec<u64> {
        let (bias, fraction) = (self.bias() as u64, self.fraction());
        let exponents = [0, 1, 2, bias - 1, bias, bias + 1, bias + u64::from(fraction) - 1, 2 * bias, 2 * bias + 1];
        let fractions = [0, 1, 1 << (fraction - 1), mask(fraction)];
        let magnitudes = exponents.into_iter().flat_map(|exponent| fractions.map(|bits| exponent << fraction | bits));
        magnitudes.flat_map(|bits| [bits, bits | 1 << (self.0 - 1)]).collect()
    }

    /// A float whose exponent is within `spread` of `exponent`.
    fn near(self, source: &mut Source, exponent: i64, spread: u32) -> u64 {
        let exponent =
            (exponent + i64::from(source.below(2 * spread + 1)) - i64::from(spread)).clamp(0, 2 * self.bias());
        (source.bits() & 1) << (self.0 - 1) | (exponent as u64) << self.fraction() | source.integer(self.fraction())
    }

    pub fn any(self, source: &mut Source) -> u64 {
        match source.below(8) {
            0 => self.near(source, 0, 3),
            1 => self.near(source, 2 * self.bias(), 3),
            2 | 3 => self.near(source, self.bias() + 31, 35),
            // The ends of the narrower format.
            4 => self.near(source, self.bias(), 155),
            _ => source.bits() & mask(self.0),
        }
    }

    /// A float within a few last places of `bits`, or of its negation.
    fn beside(self, source: &mut Source, bits: u64) -> u64 {
        let step = source.bits() as i64 >> (63 - source.below(self.fraction()));
        (bits.wrapping_add(step as u64 >> 1) ^ (source.bits() & 1) << (self.0 - 1)) & mask(self.0)
    }

    /// A second operand that cancels, overlaps, or takes a product or quotient to an end of the range.
    fn partner(self, source: &mut Source, first: u64) -> u64 {
        let (exponent, bias, precision) = (self.exponent(first), self.bias(), self.fraction() + 1);
        match source.below(9) {
            0 => self.beside(source, first),
            1 => self.near(source, exponent, 2),
            2 => self.near(source, exponent, precision + 3),
            3 => self.near(source, bias - exponent, precision + 3),
            4 => self.near(source, bias + exponent, precision + 3),
            5 => self.near(source, 3 * bias - exponent, 2),
            6 => self.near(source, exponent - bias, 2),
            _ => self.any(source),
        }
    }

    /// Every pair of edges, then `count` random pairs.
    pub fn pairs(self, count: usize) -> Vec<Case> {
        let (edges, mut source) = (self.edges(), Source(1));
        let mut cases: Vec<Case> = edges.iter().flat_map(|&a| edges.iter().map(move |&b| [a, b, 0])).collect();
        for _ in 0..count {
            let first = self.any(&mut source);
            cases.push([first, self.partner(&mut source, first), 0]);
        }
        cases
    }

    /// Each pair with addends that are an edge, cancel its product, overlap it, and are unrelated.
    pub fn triples(self, pairs: &[Case], product: impl Fn(u64, u64) -> u64) -> Vec<Case> {
        let (edges, mut source) = (self.edges(), Source(2));
        let with_addends = |&[a, b, _]: &Case| {
            let (edge, product) = (edges[source.below(edges.len() as u32) as usize], product(a, b));
            let overlapping = self.near(&mut source, self.exponent(product), 2 * self.fraction() + 8);
            [edge, self.beside(&mut source, product), overlapping, self.any(&mut source)].map(|c| [a, b, c])
        };
        pairs.iter().flat_map(with_addends).collect()
    }
}

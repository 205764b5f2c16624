//! What all caches know of their sets: which one a line belongs to, and whether it has been used in this launch.
//!
//! The caches are direct-mapped. With the low bits of the address as the index, a walk down a column of a matrix whose
//! rows are a power of two long would use only a few sets. So the index is *skewed*: each time the address passes
//! another multiple of the cache's size, a small odd number is added to it. With 64 sets and a skew of 9:
//!
//! ```text
//! row         0   1   2  …  64  65  …  128  …  192
//! low bits    0   1   2      0   1       0       0
//! set         0   1   2      9  10      18      27
//! ```
//!
//! The skew is odd, so a stride of the cache's size visits every set before it repeats one. And since it is added,
//! where a usual hash would XOR, consecutive rows keep consecutive sets: a sliding range that is shorter than the cache
//! by the skew does not collide with itself. The exception is at multiples of the square of the number of sets, where
//! the address's higher bits are mixed in.
//!
//! **Invariant.** Rows with one tag have the same number added to their low bits, so they have different sets. A set
//! and a tag therefore name one row.

use crate::memory::plumbing::bits;
use crate::netlist::{Memory, Wire};
use crate::tuning::cache::{SKEW_DIVISOR, TILE_BYTES};

/// A direct-mapped array of rows. A row has one line in each bank of its cache.
#[derive(Clone, Copy)]
pub struct Sets {
    /// There are `1 << bits` sets.
    pub bits: u32,
    row_bytes: u32,
}

impl Sets {
    pub fn new(bytes: u32, row_bytes: u32) -> Self {
        Self { bits: (bytes / row_bytes).max(4).ilog2(), row_bytes }
    }

    pub fn count(self) -> u32 {
        1 << self.bits
    }

    /// The set of `row`. Take the row's number as digits of `bits` bits each. The set is the lowest digit, plus the
    /// next times the skew of `1 + 2^tile_bits`, plus the XOR of all others.
    pub fn of(self, row: Wire<'_>) -> Wire<'_> {
        let digit = |place: u32| (row >> (place * self.bits)).resize(self.bits);
        let tile_bits = (TILE_BYTES / self.row_bytes).min(self.count() / SKEW_DIVISOR).max(2).ilog2();
        let far = (2..row.width().div_ceil(self.bits)).fold(digit(0).like(0), |far, place| far ^ digit(place));
        (digit(0) + far) + (digit(1) + (digit(1) << tile_bits))
    }

    /// What tells the rows of one set apart.
    pub fn tag(self, row: Wire<'_>) -> Wire<'_> {
        row.above(self.bits.min(row.width()))
    }
}

/// A valid flag for each set, all of which clear in one cycle. A read answers in the same cycle.
///
/// A RAM cannot be cleared at once, and a register for each set would be large. So the flags lie in the words of a
/// small RAM, and only each word has a register bit, `live`. A word that is not live reads as zero, and the first flag
/// that is raised in it overwrites the rest.
pub struct Flags<'h> {
    words: Memory<'h>,
    live: Wire<'h>,
    column_bits: u32,
}

impl<'h> Flags<'h> {
    /// A pulse on `raise` sets the flag of `set`.
    pub fn new(sets: Sets, clear: Wire<'h>, raise: Wire<'h>, set: Wire<'h>) -> Self {
        Self::with_word(sets, clear, raise, set).0
    }

    /// Flags that are read only where they are raised. Gives that of `set`, as it was before.
    pub fn raise(sets: Sets, clear: Wire<'h>, raise: Wire<'h>, set: Wire<'h>) -> Wire<'h> {
        let (flags, word) = Self::with_word(sets, clear, raise, set);
        flags.pick(word, set)
    }

    /// Also gives the RAM's word for `set`.
    fn with_word(sets: Sets, clear: Wire<'h>, raise: Wire<'h>, set: Wire<'h>) -> (Self, Wire<'h>) {
        let hw = clear.builder();
        let column_bits = sets.bits.div_ceil(2);
        let columns = 1 << column_bits;
        let rows = sets.count() >> column_bits;
        let words = hw.ram("used", columns, rows);
        let live = hw.state("used_words", rows, 0);
        let flags = Self { words, live: *live, column_bits };
        let row = set.above(column_bits);
        let word = words.read(row);
        words.write(raise, row, (word & flags.is_live(set).spread(columns)) | decode(set.resize(column_bits)));
        live.set_when(clear | raise, clear.mux(live.like(0), *live | decode(row)));
        (flags, word)
    }

    pub fn read(&self, set: Wire<'h>) -> Wire<'h> {
        self.pick(self.words.read(set.above(self.column_bits)), set)
    }

    fn pick(&self, word: Wire<'h>, set: Wire<'h>) -> Wire<'h> {
        self.is_live(set) & set.resize(self.column_bits).pick(&bits(word))
    }

    fn is_live(&self, set: Wire<'h>) -> Wire<'h> {
        set.above(self.column_bits).pick(&bits(self.live))
    }
}

/// A mask with the bit of `number` set.
fn decode(number: Wire<'_>) -> Wire<'_> {
    let hw = number.builder();
    bits(number).into_iter().fold(hw.bit(true), |mask, bit| {
        let bit = bit.spread(mask.width());
        hw.concat([mask & !bit, mask & bit])
    })
}

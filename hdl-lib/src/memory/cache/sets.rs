//! What both caches know of their sets: which one a line belongs to, and whether it has been used in this launch.

use crate::netlist::{Memory, Wire};
use crate::tuning::cache::{SKEW_DIVISOR, TILE_BYTES};

/// A direct-mapped array of rows.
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

    /// The set of `row`. Each cache-sized stretch of memory is turned by a small odd distance against the one before.
    /// That spreads a power-of-two stride over all sets, and unlike an XOR it keeps a sliding range free of conflicts.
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

/// A flag for each set. The flags lie in words of a small RAM, with a register bit for each word that says whether it
/// counts, so all clear in one cycle. A read answers in the same cycle.
pub struct Flags<'h> {
    words: Memory<'h>,
    live: Wire<'h>,
    column_bits: u32,
}

impl<'h> Flags<'h> {
    /// A pulse on `raise` sets the flag of `set`.
    pub fn new(sets: Sets, clear: Wire<'h>, raise: Wire<'h>, set: Wire<'h>) -> Self {
        let hw = clear.builder();
        let column_bits = sets.bits.div_ceil(2);
        let columns = 1 << column_bits;
        let rows = sets.count() >> column_bits;
        let words = hw.ram("used", columns, rows);
        let live = hw.state("used_words", rows, 0);
        let flags = Self { words, live: *live, column_bits };
        let row = set.above(column_bits);
        let column = set.resize(column_bits);
        let word = flags.is_live(row).mux(words.read(row), hw.constant(0, columns));
        words.write(raise, row, word | (word.like(1) << column));
        live.set_when(clear | raise, clear.mux(live.like(0), *live | (live.like(1) << row)));
        flags
    }

    pub fn read(&self, set: Wire<'h>) -> Wire<'h> {
        let row = set.above(self.column_bits);
        self.is_live(row) & (self.words.read(row) >> set.resize(self.column_bits)).bit(0)
    }

    fn is_live(&self, row: Wire<'h>) -> Wire<'h> {
        (self.live >> row).bit(0)
    }
}

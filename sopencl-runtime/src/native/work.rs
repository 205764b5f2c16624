//! The work that a native run did, from which follow the fewest cycles that hardware could take.

use super::shadow::Access;
use super::watch::Spot;
use sopencl_compiler::Site;
use sopencl_compiler::system::peak::Peak;

#[derive(Default)]
pub struct Work {
    /// The work-items that accessed shared memory.
    pub(super) items: u64,
    /// A boxed slice, as indexing one costs no call in a debug build.
    loops: Box<[(&'static Spot, u64)]>,
    pub(super) words_read: u64,
    pub(super) words_written: u64,
}

impl Work {
    #[inline(always)]
    pub(super) fn count_iteration(&mut self, spot: &'static Spot) {
        let mut loops = &mut *self.loops;
        while let [(known, iterations), rest @ ..] = loops {
            if known.id == spot.id && known.site.line == spot.site.line {
                return *iterations += 1;
            }
            loops = rest;
        }
        self.loops = self.loops.iter().copied().chain([(spot, 1)]).collect();
    }

    /// The cycles that the busiest loop or the busier direction of the bus needs.
    pub fn floor(&self, peak: &Peak) -> u64 {
        let cycles_at = |site: Site| {
            let iterations = self.loops.iter().filter(|(spot, _)| spot.site == site).map(|(_, count)| count).max()?;
            Some(iterations.div_ceil(peak.iterations(site)?))
        };
        let beats = self.words_read.max(self.words_written).div_ceil(peak.beats);
        let loops = self.loops.iter().filter_map(|(spot, _)| cycles_at(spot.site));
        loops.fold(beats.max(self.items.div_ceil(peak.work_items)), u64::max)
    }
}

/// Which bus words of a buffer have to cross the bus, if no word ever crosses twice.
pub(super) struct Traffic {
    /// A word has `1 << shift` bytes.
    shift: u32,
    words: Box<[Word]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Word {
    Untouched,
    Read,
    /// Later reads may be of what was written, so they need not cross.
    Written,
}

impl Traffic {
    pub fn new(bytes: usize, bus_bits: u32) -> Self {
        let word_bytes = bus_bits as usize / 8;
        Self { shift: word_bytes.ilog2(), words: vec![Word::Untouched; bytes.div_ceil(word_bytes)].into() }
    }

    /// Counts only the first word of an access, as hardware leaves out the fields and elements that go unused.
    #[inline(always)]
    pub fn record(&mut self, offset: usize, access: Access, work: &mut Work) {
        let word = &mut self.words[offset >> self.shift];
        if matches!(*word, Word::Untouched) && !matches!(access, Access::Write(_)) {
            *word = Word::Read;
            work.words_read += 1;
        }
        if !matches!(*word, Word::Written) && !matches!(access, Access::Read) {
            *word = Word::Written;
            work.words_written += 1;
        }
    }
}

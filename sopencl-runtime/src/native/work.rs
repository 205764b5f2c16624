//! The work that a native run did, from which follow the fewest cycles that hardware could take.

use super::shadow::Access;
use super::watch::Spot;
use sopencl_compiler::Site;
use sopencl_compiler::system::peak::Peak;

#[derive(Default)]
pub struct Work {
    /// The work-items that accessed shared memory.
    pub(super) items: u64,
    /// Those of the running task.
    pub(super) counts: Counts,
    /// The most that any task that has ended had of each. Tasks are hardware of their own, so theirs do not add up.
    most: Counts,
    /// The most items through one stream port.
    pub(super) port_items: u64,
    pub(super) words_read: u64,
    pub(super) words_written: u64,
}

/// The iterations of each loop.
#[derive(Default)]
pub(super) struct Counts {
    /// A boxed slice, as indexing one costs no call in a debug build.
    loops: Box<[(&'static Spot, u64)]>,
    consumers: Vec<Consumed>,
}

/// How often an iterator's consumer, such as `sum`, took an item or called one closure. Its loop ran at least so often.
struct Consumed {
    consumer: &'static Spot,
    /// That of the closure's spot, or of the consumer's own.
    id: u64,
    count: u64,
}

impl Work {
    pub(super) fn count_step(&mut self, consumer: &'static Spot, id: u64) {
        match self.counts.consumers.iter_mut().find(|known| known.id == id && known.consumer.id == consumer.id) {
            Some(known) => known.count += 1,
            None => self.counts.consumers.push(Consumed { consumer, id, count: 1 }),
        }
    }

    /// The cycles of a consumer's loop. Hardware knows loops by their lines, so it must be alone on its own.
    fn consumer_cycles(&self, &Consumed { consumer, count, .. }: &Consumed, peak: &Peak) -> Option<u64> {
        let Counts { loops, consumers } = &self.most;
        let mut spots = loops.iter().map(|&(spot, _)| spot).chain(consumers.iter().map(|it| it.consumer));
        let is_alone = spots.all(|spot| spot.site != consumer.site || spot.id == consumer.id);
        let each = peak.iterations(consumer.site).filter(|_| is_alone && !peak.has_lost_a_loop(consumer.site))?;
        Some(count.div_ceil(each))
    }

    #[inline(always)]
    pub(super) fn count_iteration(&mut self, spot: &'static Spot) {
        let mut loops = &mut *self.counts.loops;
        while let [(known, iterations), rest @ ..] = loops {
            if known.id == spot.id && known.site.line == spot.site.line {
                return *iterations += 1;
            }
            loops = rest;
        }
        self.counts.loops = self.counts.loops.iter().copied().chain([(spot, 1)]).collect();
    }

    /// Ends the running task, or the kernel's own body.
    pub(super) fn end_task(&mut self) {
        let Counts { loops, consumers } = std::mem::take(&mut self.counts);
        let mut most = std::mem::take(&mut self.most.loops).into_vec();
        for (spot, count) in loops {
            match most.iter_mut().find(|(known, _)| known.id == spot.id && known.site == spot.site) {
                Some((_, known)) => *known = count.max(*known),
                None => most.push((spot, count)),
            }
        }
        self.most.loops = most.into();
        for new in consumers {
            match self.most.consumers.iter_mut().find(|it| it.id == new.id && it.consumer.id == new.consumer.id) {
                Some(known) => known.count = known.count.max(new.count),
                None => self.most.consumers.push(new),
            }
        }
    }

    /// The cycles that the busiest loop, the busiest stream port or the busier direction of the bus needs.
    pub fn floor(&self, peak: &Peak) -> u64 {
        let Counts { loops, consumers } = &self.most;
        let cycles_at = |site: Site| {
            let iterations = loops.iter().filter(|(spot, _)| spot.site == site).map(|(_, count)| count).max()?;
            Some(iterations.div_ceil(peak.iterations(site)?))
        };
        let beats = self.words_read.max(self.words_written).div_ceil(peak.beats);
        let loops = loops.iter().filter_map(|(spot, _)| cycles_at(spot.site));
        let loops = loops.chain(consumers.iter().filter_map(|it| self.consumer_cycles(it, peak)));
        loops.fold(beats.max(self.port_items).max(self.items.div_ceil(peak.work_items)), u64::max)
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

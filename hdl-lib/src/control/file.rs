//! The register file: the sizes and the arguments, in LUT RAM.
//!
//! Flip-flops would need a multiplexer of whole words for the host's reads. Here two registers share a *bank* of 16
//! nibbles, which is one cell of LUT RAM, and a word moves a nibble at a time. All banks have one address.
//!
//! **Ports.** The host's [`Access`] reaches the bank of its register. In a pass, all banks are read at once: four
//! cycles give a nibble of each register, which is as fast as a stream of bits goes.
//!
//! | cycle of a pass | 4n | 4n + 1 | 4n + 2 | 4n + 3 | 4n + 4 | 4n + 5 | 4n + 6 |
//! | --- | --- | --- | --- | --- | --- | --- | --- |
//! | nibble n of a bank's first register | counted | addressed | read | split | streams | | |
//! | of its second | | | counted | addressed | read | split | streams |
//!
//! **Invariant.** A bank that is not selected reads as zero, so an `or` joins them all, and zeros follow each stream.
//! The first pass after reset selects none and writes zeros to all, and no access may begin until it has.

use super::passes::Passes;
use super::port::Access;
use crate::netlist::Wire;
use std::collections::{BTreeSet, HashMap};

/// The cycle of a pass in which the lowest bit of a bank's first register streams, and that of its second.
pub(super) const FIRST_SKEW: u32 = 4;
pub(super) const LAST_SKEW: u32 = 6;

pub(super) struct File<'h> {
    /// The nibble that an access reads, two cycles after its step.
    pub read: Wire<'h>,
    pub is_clearing: Wire<'h>,
    /// The bank of each register, and its place there.
    places: HashMap<u32, (usize, usize)>,
    banks: Vec<Bank<'h>>,
    /// For each place: set when the banks give a nibble of it in the first pass.
    loads: [Wire<'h>; 2],
    /// Set when a bank's `low` belongs to its first register, and its `high` to its second.
    is_first_low: Wire<'h>,
}

struct Bank<'h> {
    nibble: Wire<'h>,
    /// Bits 0 and 1 of the nibble in turn, and two cycles later bits 2 and 3.
    low: Wire<'h>,
    high: Wire<'h>,
}

impl<'h> File<'h> {
    pub fn new(offsets: &[u32], access: &Access<'h>, passes: &mut Passes<'h>) -> Self {
        let hw = access.word.builder();
        let rests = *passes.rests;
        let tick = hw.register("tick", 2);
        tick.set(rests.mux(tick.like(0), increment(*tick)));
        let counter = hw.register("nibble", 3);
        let restarts = !access.steps & (access.is_busy | rests);
        let next = restarts.mux(counter.like(0), increment(*counter));
        counter.set_when(restarts | access.steps | tick.is(3), next);

        let is_reading = passes.before(32);
        let clearing = hw.state("clearing", 1, 1);
        let is_clearing = clearing.set(*clearing & (rests | is_reading));
        let selects_all = is_reading & !rests & !is_clearing;
        let is_at = |offset: &u32| access.word.is(u64::from(offset / 4));
        let pairs = pairs(offsets);
        let moved = pairs.iter().filter_map(|pair| pair.get(1)).filter(|&offset| offset % 8 == 0);
        let is_second = access.word.bit(0) | hw.any(moved.map(is_at));
        let address = hw.concat([*counter, access.is_busy.mux(is_second, tick.bit(1))]).delayed(1).named("address");

        let bank = |pair: &Vec<u32>| {
            let is_idle = hw.state("is_idle", 1, 1).set(!(selects_all | hw.any(pair.iter().map(is_at))));
            let ram = hw.ram("bank", 4, 16);
            ram.write(is_clearing | (access.writes & !is_idle), address, access.nibble);
            let nibble = is_idle.mux(hw.constant(0, 4), ram.read(address)).delayed(1).named("read");
            let half = |low: u32| tick.bit(0).mux(nibble.bit(low + 1), nibble.bit(low));
            Bank { nibble, low: half(0).delayed(1), high: half(2).delayed(3) }
        };
        let banks: Vec<Bank<'h>> = pairs.iter().map(bank).collect();
        let bit_of_any = |bit: u32| hw.any(banks.iter().map(|bank| bank.nibble.bit(bit)));
        let is_loading = passes.during(0, 33) & is_reading;
        let places = pairs
            .iter()
            .enumerate()
            .flat_map(|(bank, pair)| pair.iter().enumerate().map(move |(place, &offset)| (offset, (bank, place))));
        Self {
            read: hw.concat((0..4).map(bit_of_any)),
            is_clearing,
            places: places.collect(),
            banks,
            loads: [1, 3].map(|counted| (is_loading & tick.is(counted)).delayed_state(1).named("loads")),
            is_first_low: tick.bit(1).delayed(1),
        }
    }

    /// A copy in flip-flops, which the first pass makes.
    pub fn held(&self, offset: u32) -> Wire<'h> {
        let (bank, place) = self.places[&offset];
        let hw = self.read.builder();
        let copy = hw.state(&format!("register_{offset:x}"), 32, 0);
        copy.set_when(self.loads[place], hw.concat([copy.above(4), self.banks[bank].nibble]))
    }

    /// The skew of a register's stream, and its wire.
    pub fn stream(&self, offset: u32) -> (u32, Wire<'h>) {
        let (bank, place) = self.places[&offset];
        let Bank { low, high, .. } = self.banks[bank];
        match place {
            0 => (FIRST_SKEW, self.is_first_low.mux(low, high).delayed(1)),
            _ => (LAST_SKEW, self.is_first_low.mux(high, low).delayed(1)),
        }
    }
}

/// The registers of each bank. Neighbours stay together, so that a bit of the offset mostly gives the place. Those that
/// are left are all at multiples of eight, and share banks with each other.
fn pairs(offsets: &[u32]) -> Vec<Vec<u32>> {
    let all: BTreeSet<u32> = offsets.iter().copied().collect();
    let (paired, alone): (Vec<u32>, Vec<u32>) = all.iter().partition(|&offset| all.contains(&(offset ^ 4)));
    assert!(alone.iter().all(|offset| offset % 8 == 0), "a register in the upper half of an empty pair");
    paired.chunks(2).chain(alone.chunks(2)).map(Vec::from).collect()
}

/// In gates, as a carry chain of so few bits would be larger.
fn increment(count: Wire<'_>) -> Wire<'_> {
    let hw = count.builder();
    hw.concat((0..count.width()).map(|bit| count.bit(bit) ^ hw.all((0..bit).map(|lower| count.bit(lower)))))
}

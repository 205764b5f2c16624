//! Carries lines over a bus of half their width, for atomics that are wider than the bus.
//!
//! An atomic works on one line, so 64-bit atomics on a 32-bit bus need lines of two words. Line `n` is then words `2n`
//! and `2n + 1` of the bus.
//!
//! **Ports.** Those of [`bursts`], which this wraps without adding a cycle. Each burst becomes twice as long, or two
//! bursts where the bus allows only single beats.
//!
//! **Invariant.** Words travel in order and in pairs, the lower first, so one bit that counts them tells which half is
//! at hand. A line arrives, or is acknowledged, only with its upper half.

use super::bursts;
use super::lines::{Arrivals, BURST_BITS, Bursts, Fetches, Reader, Stores, Writer};
use super::plumbing::{capture, chunks, count};
use crate::parts::Stream;

/// Bursts have at most `1 << burst_bits` words of the bus.
pub fn reader(fetches: Fetches<'_>, burst_bits: u32) -> Reader<'_> {
    let wide = bursts::reader(fetches, burst_bits.saturating_sub(1));
    let hw = wide.bursts.more.builder();
    hw.module("read_halves", "Joins two words of the bus into a line.", || {
        let halves = Arrivals::pending(hw, wide.arrivals.data.width() / 16);
        let is_upper = count("upper", 1, *halves.valid);
        let line = hw.concat([capture("lower", *halves.valid, *halves.data), *halves.data]);
        wide.arrivals.drive(*halves.valid & is_upper, line);
        let bursts = if burst_bits == 0 { split(wide.bursts) } else { doubled(wide.bursts) };
        Reader { bursts, arrivals: halves }
    })
}

/// Bursts have at most `1 << burst_bits` words of the bus.
pub fn writer(stores: Stores<'_>, burst_bits: u32) -> Writer<'_> {
    let wide = bursts::writer(stores, burst_bits.saturating_sub(1));
    let hw = wide.strobes.builder();
    hw.module("write_halves", "Splits a line into two words of the bus.", || {
        let ready = hw.forward(1);
        let is_upper = count("upper", 1, wide.words.valid & *ready);
        wide.words.ready.drive(*ready & is_upper);
        let [data, strobes] = [wide.words.data, wide.strobes].map(|line| is_upper.pick(&chunks(line, 2)));
        let words = Stream { valid: wide.words.valid, data, ready };
        if burst_bits > 0 {
            return Writer { bursts: doubled(wide.bursts), words, strobes, answered: wide.answered };
        }
        let answered = hw.forward(1);
        wide.answered.drive(*answered & count("upper_answered", 1, *answered));
        Writer { bursts: split(wide.bursts), words, strobes, answered }
    })
}

/// Two bursts of one word for each burst of one line.
fn split(Bursts { first, more }: Bursts<'_>) -> Bursts<'_> {
    let hw = more.builder();
    let ready = hw.forward(1);
    let is_upper = count("upper_asked", 1, first.valid & *ready);
    first.ready.drive(*ready & is_upper);
    Bursts { first: Stream { valid: first.valid, data: hw.concat([is_upper, first.data]), ready }, more: more.like(0) }
}

fn doubled(Bursts { first, more }: Bursts<'_>) -> Bursts<'_> {
    let hw = more.builder();
    Bursts {
        first: first.with_data(hw.concat([hw.bit(false), first.data])),
        more: hw.concat([hw.bit(true), more.resize(BURST_BITS - 1)]),
    }
}

//! The timing of a DRAM and its controller, after LiteDRAM behind its AXI front end.
//!
//! The model holds no data. It only says when the memory may take an address or a beat, and when it may answer, so
//! the memory's checks and its order of reads and writes are the same with it as without.
//!
//! A burst passes three parts. Its master's [`Port`] splits it into accesses of one word. Each waits in the queue of
//! its bank, which opens the row. The [`Controller`] gives the banks turns on the chip's pins, and refreshes the chip.

mod bank;
mod controller;
mod port;
#[cfg(test)]
mod tests;

pub(super) use controller::Controller;
pub use controller::DramCounts;
pub(super) use port::Port;

use std::ops::RangeInclusive;

/// Cycles that a read spends in the controller's registers, beside the latency of the chip and its PHY.
const READ_PIPELINE: u32 = 6;
/// LiteDRAM's own least.
const SHORTEST_REFRESH_INTERVAL: u32 = 100;

/// A DRAM and its controller, to simulate a design on. Start from a preset, and change what differs on your board.
///
/// All times are in cycles of the controller, which runs on the design's clock. A value out of its range is a `Config`
/// error from the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Dram {
    word_bits: u32,
    banks: u32,
    row_bytes: u32,
    read_latency: u32,
    write_latency: u32,
    t_ccd: u32,
    t_rp: u32,
    t_rcd: u32,
    t_ras: u32,
    t_wtp: u32,
    t_wtr: u32,
    t_rfc: u32,
    t_refi: u32,
}

macro_rules! setters {
    ($($(#[$doc:meta])+ $name:ident($value:ident);)+) => {$(
        $(#[$doc])+
        pub const fn $name(self, $value: u32) -> Self {
            Self { $name: $value, ..self }
        }
    )+};
}

impl Dram {
    /// The DDR3 of Digilent's Arty A7 (an MT41K128M16) under LiteDRAM at 100 MHz: 16 bytes a cycle at its peak.
    pub const fn arty_a7() -> Self {
        Self {
            word_bits: 128,
            banks: 8,
            row_bytes: 2048,
            read_latency: 8,
            write_latency: 1,
            t_ccd: 1,
            t_rp: 3,
            t_rcd: 3,
            t_ras: 5,
            t_wtp: 6,
            t_wtr: 5,
            t_rfc: 32,
            t_refi: 782,
        }
    }

    /// The DDR3 of Lattice's Versa ECP5 (an MT41K64M16) under LiteDRAM at 75 MHz: 8 bytes a cycle at its peak.
    pub const fn versa_ecp5() -> Self {
        Self {
            word_bits: 128,
            banks: 8,
            row_bytes: 2048,
            read_latency: 13,
            write_latency: 3,
            t_ccd: 2,
            t_rp: 2,
            t_rcd: 2,
            t_ras: 4,
            t_wtp: 7,
            t_wtr: 7,
            t_rfc: 64,
            t_refi: 586,
        }
    }

    setters! {
        /// What one read or write of the chip moves: a power of two from 16 to 1,024. It need not be the bus's width.
        word_bits(bits);
        /// A power of two up to 64. Consecutive rows of the address space lie in consecutive banks.
        banks(count);
        /// The size of a row in one bank: a power of two from 256 to 65,536.
        row_bytes(bytes);
        /// From a read command to its word, through the PHY: 1 to 255.
        read_latency(cycles);
        /// From a write command to its word: 0 to 255.
        write_latency(cycles);
        /// From one read or write to the next: 1 to 255. The peak is one word in this time.
        t_ccd(cycles);
        /// From closing a row to opening another in its bank: 1 to 255.
        t_rp(cycles);
        /// From opening a row to reading or writing it: 1 to 255.
        t_rcd(cycles);
        /// From opening a row to closing it: 1 to 255.
        t_ras(cycles);
        /// From a write command to closing its row, which is the chip's CWL + tCCD + tWR: 1 to 255.
        t_wtp(cycles);
        /// From a write command to the turn to reads, which is the chip's CWL + tCCD + tWTR: 1 to 255.
        t_wtr(cycles);
        /// The length of a refresh: 1 to 1,000.
        t_rfc(cycles);
        /// From one refresh to the next: at least 100, and at least twice the sum of the other times.
        t_refi(cycles);
    }
}

/// What is wrong with a description, if anything.
pub fn check_dram(dram: &Dram) -> Result<(), String> {
    let sizes = [
        ("word_bits", dram.word_bits, 16..=1024),
        ("banks", dram.banks, 1..=64),
        ("row_bytes", dram.row_bytes, 256..=65_536),
    ];
    let times = [
        ("read_latency", dram.read_latency, 1..=255),
        ("write_latency", dram.write_latency, 0..=255),
        ("t_ccd", dram.t_ccd, 1..=255),
        ("t_rp", dram.t_rp, 1..=255),
        ("t_rcd", dram.t_rcd, 1..=255),
        ("t_ras", dram.t_ras, 1..=255),
        ("t_wtp", dram.t_wtp, 1..=255),
        ("t_wtr", dram.t_wtr, 1..=255),
        ("t_rfc", dram.t_rfc, 1..=1000),
    ];
    let refuse = |(name, value, range): &(&str, u32, RangeInclusive<u32>), what: &str| {
        Err(format!("the DRAM's `{name}({value})` must be {what}from {} to {}", range.start(), range.end()))
    };
    if let Some(size) = sizes.iter().find(|(_, value, range)| !range.contains(value) || !value.is_power_of_two()) {
        return refuse(size, "a power of two ");
    }
    if let Some(time) = times.iter().find(|(_, value, range)| !range.contains(value)) {
        return refuse(time, "");
    }
    let least = SHORTEST_REFRESH_INTERVAL.max(2 * times.iter().map(|time| time.1).sum::<u32>());
    if dram.t_refi < least {
        let t_refi = dram.t_refi;
        return Err(format!("the DRAM's `t_refi({t_refi})` must be at least {least}, to leave time between refreshes"));
    }
    Ok(())
}

/// Addresses this far apart lie in the same bank.
pub fn bank_period(dram: &Dram) -> u64 {
    u64::from(dram.banks * dram.row_bytes)
}

/// The width of a bus that needs no converter.
pub fn port_bits(dram: &Dram) -> u32 {
    dram.word_bits
}

/// Cycles from a read's address to its first beat, on an idle DRAM whose row is open.
pub fn idle_latency(dram: &Dram) -> u32 {
    dram.read_latency + READ_PIPELINE
}

/// The way that data moves on the chip's pins.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Read,
    Write,
}

/// A read or a write of one word.
#[derive(Clone, Copy)]
struct Access {
    direction: Direction,
    bank: usize,
    row: u64,
    /// The bus beats that end in this word: several on a narrower bus, and often none on a wider one.
    beats: u32,
    ends_burst: bool,
}

//! The controller's AXI front end for one master.
//!
//! It holds one read burst and one write burst, and takes the next address in the cycle in which the last word of the
//! one before leaves. It offers the banks one word a cycle. Reads and writes take turns: the turn passes at the end of
//! a burst, or as soon as the burst has to wait for data or for room.
//!
//! A read leaves only with room for its beats, and a write only once its beats are here. So the banks never wait for
//! the master, and a master that stalls one channel holds up no other.

use super::{Access, Direction, Dram};
use std::collections::VecDeque;
use std::ops::Range;

/// The depth of LiteDRAM's buffers of read and of write data.
const BUFFER_BEATS: u32 = 16;
/// Cycles that a word read takes through the crossbar and the buffer.
const READ_RETURN: u64 = 3;
/// Cycles from a word written to its room in the buffer, and to its burst's response.
const WRITE_RETURN: u64 = 2;

pub struct Port {
    dram: Dram,
    beat_bytes: u64,
    /// The beats that each buffer holds.
    depth: u32,
    turn: Direction,
    /// The addresses that are left of each burst.
    read: Range<u64>,
    write: Range<u64>,
    /// Read beats from their request to their transfer, and those of them that have arrived and are not yet offered.
    reserved: u32,
    arrived: u32,
    /// Write beats in the buffer, and those of them whose access has not left.
    buffered: u32,
    unclaimed: u32,
    responses: u32,
    /// What the chip has been told to do, and the cycle in which that shows here.
    reading: VecDeque<(u64, Access)>,
    writing: VecDeque<(u64, Access)>,
}

/// The master's side.
impl Port {
    pub fn takes_read(&self) -> bool {
        self.read.is_empty()
    }

    pub fn takes_write(&self) -> bool {
        self.write.is_empty()
    }

    /// The write buffer's output register holds one more beat.
    pub fn takes_beat(&self) -> bool {
        self.buffered <= self.depth
    }

    pub fn has_beat(&self) -> bool {
        self.arrived > 0
    }

    pub fn has_response(&self) -> bool {
        self.responses > 0
    }

    pub fn start_read(&mut self, address: u64, beats: usize) {
        self.read = self.span(address, beats);
    }

    pub fn start_write(&mut self, address: u64, beats: usize) {
        self.write = self.span(address, beats);
    }

    pub fn take_beat(&mut self) {
        self.buffered += 1;
        self.unclaimed += 1;
    }

    pub fn offer_beat(&mut self) {
        self.arrived -= 1;
    }

    /// The master has taken the beat on offer.
    pub fn free_beat(&mut self) {
        self.reserved -= 1;
    }

    pub fn offer_response(&mut self) {
        self.responses -= 1;
    }

    /// Without the top bit of the address, so that the last burst of the address space has an end.
    fn span(&self, address: u64, beats: usize) -> Range<u64> {
        let start = address & (u64::MAX >> 1);
        start..start + beats as u64 * self.beat_bytes
    }
}

/// The banks' side.
impl Port {
    pub(super) fn new(dram: Dram, beat_bytes: usize) -> Self {
        let beats_per_word = dram.word_bits / 8 / beat_bytes as u32;
        Self {
            dram,
            beat_bytes: beat_bytes as u64,
            depth: BUFFER_BEATS.max(2 * beats_per_word),
            turn: Direction::Write,
            read: 0..0,
            write: 0..0,
            reserved: 0,
            arrived: 0,
            buffered: 0,
            unclaimed: 0,
            responses: 0,
            reading: VecDeque::new(),
            writing: VecDeque::new(),
        }
    }

    /// One cycle. `enqueue` says whether the bank takes the access.
    pub(super) fn step(&mut self, now: u64, enqueue: impl FnOnce(Access) -> bool) {
        self.collect(now);
        let read = self.next_read();
        let write = self.next_write();
        let (own, other) = if self.turn == Direction::Read { (read, write) } else { (write, read) };
        let turn_ends = match own {
            Some(access) if enqueue(access) => {
                self.advance(access);
                access.ends_burst
            }
            Some(_) => false,
            None => true,
        };
        if turn_ends && let Some(access) = other {
            self.turn = access.direction;
        }
    }

    /// The chip gets the command for `access` in this cycle.
    pub(super) fn issued(&mut self, access: Access, now: u64) {
        match access.direction {
            Direction::Read => self.reading.push_back((now + u64::from(self.dram.read_latency) + READ_RETURN, access)),
            Direction::Write => {
                self.writing.push_back((now + u64::from(self.dram.write_latency) + WRITE_RETURN, access));
            }
        }
    }

    fn collect(&mut self, now: u64) {
        if let Some(&(due, access)) = self.reading.front()
            && due <= now
        {
            self.reading.pop_front();
            self.arrived += access.beats;
        }
        if let Some(&(due, access)) = self.writing.front()
            && due <= now
        {
            self.writing.pop_front();
            self.buffered -= access.beats;
            self.responses += u32::from(access.ends_burst);
        }
    }

    fn next_read(&self) -> Option<Access> {
        let access = self.first_word(&self.read, Direction::Read)?;
        (self.reserved + access.beats.max(1) <= self.depth).then_some(access)
    }

    fn next_write(&self) -> Option<Access> {
        let access = self.first_word(&self.write, Direction::Write)?;
        (access.beats.max(1) <= self.unclaimed).then_some(access)
    }

    fn first_word(&self, burst: &Range<u64>, direction: Direction) -> Option<Access> {
        if burst.start == burst.end {
            return None;
        }
        let end = self.end_of_word(burst);
        let row = burst.start / u64::from(self.dram.row_bytes);
        let banks = u64::from(self.dram.banks);
        Some(Access {
            direction,
            bank: (row % banks) as usize,
            row: row / banks,
            beats: (end / self.beat_bytes - burst.start / self.beat_bytes) as u32,
            ends_burst: end == burst.end,
        })
    }

    fn end_of_word(&self, burst: &Range<u64>) -> u64 {
        (burst.start + 1).next_multiple_of(u64::from(self.dram.word_bits / 8)).min(burst.end)
    }

    fn advance(&mut self, access: Access) {
        match access.direction {
            Direction::Read => {
                self.read.start = self.end_of_word(&self.read);
                self.reserved += access.beats;
            }
            Direction::Write => {
                self.write.start = self.end_of_word(&self.write);
                self.unclaimed -= access.beats;
            }
        }
    }
}

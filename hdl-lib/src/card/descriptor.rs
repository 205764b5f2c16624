//! What crosses the link beside the words of arrays. Both layouts are public API of the exported hardware.
//!
//! A descriptor has 128 bits. From bit 0 up: the opcode in 4, the channel in 8, `count` in 20, and three fields of 32.

use crate::memory::plumbing::fields;
use crate::netlist::Wire;
use std::ops::Range;

pub(super) const DESCRIPTOR_BITS: u32 = 128;
pub(super) const CHANNEL_BITS: u32 = 8;
pub(super) const COUNT_BITS: u32 = 20;
pub(super) const RUN_BITS: u32 = 24;
const OPCODE_BITS: u32 = 4;

pub const MOST_CHANNELS: usize = 1 << CHANNEL_BITS;
/// The most words that one descriptor moves.
pub const LONGEST_MOVE: u32 = 1 << (COUNT_BITS - 1);
/// As a number of iterations: the whole kernel, and the write-back of its caches.
pub const ALL: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Descriptor {
    /// Sets an idle channel up. It then permits no iteration.
    Place(u8, Placement),
    /// The channel's next words follow, padded to whole beats.
    Send(u8, Move),
    /// The channel's next words are to go to the host.
    Fetch(u8, Move),
    /// As `Send`, but the words come with those of the `SendSecond` that follows.
    SendFirst(u8, Move),
    /// The words of both channels follow in turn, each padded to whole beats. The two counts are equal.
    SendSecond(u8, Move),
    /// Runs one counter of the outermost loop from `start` to `end`, which is a whole number of steps further.
    Share { counter: u8, start: u32, end: u32 },
    /// Starts the kernel, once all earlier descriptors are done.
    Start,
    /// Ends the launch, once the kernel and all earlier descriptors are done.
    End,
}

/// Word `n` of an array lies at `offset + n % 2^window_bits` in its bank, modulo 2³².
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    pub bank: u8,
    pub window_bits: u32,
    pub offset: u32,
    /// The words that the kernel may touch. Sends and fetches both begin at the first.
    pub first: u32,
    pub end: u32,
    /// Words pass through the stream buffer. Those of an input then come in whole bursts, but for the last.
    pub buffered: bool,
    /// What the kernel writes is reported as [`Written`].
    pub journaled: bool,
}

/// All but `words` count iterations of the kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Move {
    pub words: u32,
    /// The move waits until so many have ended.
    pub after: u32,
    /// Until so many have ended, the words that it pushes out of the stream buffer are spilled to the bank.
    pub keep: u32,
    /// After the move, the channel lets so many start.
    pub permits: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Opcode {
    Place,
    Send,
    Fetch,
    SendFirst,
    SendSecond,
    Share,
    Start,
    End,
}

impl Descriptor {
    /// Little-endian.
    pub fn encode(self) -> [u8; 16] {
        let moving =
            |opcode, channel, Move { words, after, keep, permits }| (opcode, channel, words, [after, keep, permits]);
        let (opcode, channel, count, [a, b, c]) = match self {
            Self::Place(channel, Placement { bank, window_bits, offset, first, end, buffered, journaled }) => {
                let flags = window_bits | u32::from(buffered) << 6 | u32::from(journaled) << 7;
                (Opcode::Place, channel, u32::from(bank) | flags << 8, [offset, first, end])
            }
            Self::Send(channel, fields) => moving(Opcode::Send, channel, fields),
            Self::Fetch(channel, fields) => moving(Opcode::Fetch, channel, fields),
            Self::SendFirst(channel, fields) => moving(Opcode::SendFirst, channel, fields),
            Self::SendSecond(channel, fields) => moving(Opcode::SendSecond, channel, fields),
            Self::Share { counter, start, end } => (Opcode::Share, counter, 0, [start, end, 0]),
            Self::Start => (Opcode::Start, 0, 0, [0; 3]),
            Self::End => (Opcode::End, 0, 0, [0; 3]),
        };
        let head = opcode as u32 | u32::from(channel) << OPCODE_BITS | count << (OPCODE_BITS + CHANNEL_BITS);
        [head, a, b, c].into_iter().rfold(0, |high, field| high << 32 | u128::from(field)).to_le_bytes()
    }
}

/// A descriptor in hardware.
#[derive(Clone, Copy)]
pub(super) struct Fields<'h> {
    opcode: Wire<'h>,
    pub channel: Wire<'h>,
    pub count: Wire<'h>,
    /// `offset`, `first` and `end` of a [`Placement`]; `after`, `keep` and `permits` of a [`Move`]; or a share's start
    /// and end.
    pub a: Wire<'h>,
    pub b: Wire<'h>,
    pub c: Wire<'h>,
}

impl<'h> Fields<'h> {
    pub fn of(descriptor: Wire<'h>) -> Self {
        let [opcode, channel, count, a, b, c] = fields(descriptor, [OPCODE_BITS, CHANNEL_BITS, COUNT_BITS, 32, 32, 32]);
        Self { opcode, channel, count, a, b, c }
    }

    pub fn is(&self, opcode: Opcode) -> Wire<'h> {
        self.opcode.is(opcode as u64)
    }

    /// The registers that keep this descriptor as a [`Placement`] whenever `places` is set.
    pub fn placed(&self, places: Wire<'h>) -> Placed<'h> {
        let hw = places.builder();
        let keep = |name, wire: Wire<'h>| hw.state(name, wire.width(), 0).set_when(places, wire);
        let Self { a: offset, b: first, c: end, .. } = *self;
        let [bank, window_bits, buffered, journaled] = fields(self.count, [8, 6, 1, 1]);
        Placed {
            bank: keep("bank", bank),
            mask: keep("window_mask", !(!offset.like(0) << window_bits)),
            offset: keep("offset", offset),
            first: keep("first", first),
            end: keep("end", end),
            buffered: keep("buffered", buffered),
            journaled: keep("journaled", journaled),
        }
    }
}

/// A [`Placement`] in hardware.
#[derive(Clone, Copy)]
pub(super) struct Placed<'h> {
    pub bank: Wire<'h>,
    pub mask: Wire<'h>,
    pub offset: Wire<'h>,
    pub first: Wire<'h>,
    pub end: Wire<'h>,
    pub buffered: Wire<'h>,
    pub journaled: Wire<'h>,
}

/// The kernel wrote the same bytes of consecutive words. From bit 0 up of one word: the first in 32 bits, their number
/// in 24, and a bit for each byte.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Written {
    pub words: Range<usize>,
    pub strobes: u64,
}

impl Written {
    pub fn decode(word: &[u8]) -> Self {
        let number = |bytes: &[u8]| bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
        let first = number(&word[..4]) as usize;
        let count = number(&word[4..7]) as usize;
        Self { words: first..first + count, strobes: number(&word[7..7 + word.len() / 8]) }
    }
}

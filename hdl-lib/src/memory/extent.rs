//! The lines that a buffer covers. Whatever reads ahead of the datapath must stay within them.
//!
//! **Ports.** [`Extent::of`] takes a buffer's address and size, which hold still for a launch, and answers from
//! registers a cycle later. [`Extent::clip`] is a pipeline of [`Extent::LATENCY`] cycles that never stalls. A [`Sweep`]
//! gives all the lines, one a cycle.
//!
//! **Why it is right.** A [`Span`] lies in one aligned block of lines. So only the blocks of the buffer's first and last
//! line can be partly inside it, and in those it is enough to compare places within the block.

use super::lines::PAGE_BITS;
use super::spec::Buffer;
use crate::netlist::Wire;
use crate::parts::Stream;

#[derive(Clone, Copy)]
pub struct Extent<'h> {
    first: Wire<'h>,
    last: Wire<'h>,
    is_empty: Wire<'h>,
}

/// The lines `from..=to` of one block. A block has `1 << from.width()` lines, and starts at a multiple of that.
#[derive(Clone, Copy)]
pub struct Span<'h> {
    pub block: Wire<'h>,
    pub from: Wire<'h>,
    pub to: Wire<'h>,
}

/// All lines of an [`Extent`] in turn.
pub struct Sweep<'h> {
    pub lines: Stream<'h>,
    /// Set from the pulse that begins it until its last line has left.
    pub is_busy: Wire<'h>,
}

impl<'h> Extent<'h> {
    pub const LATENCY: u32 = 1;

    pub fn of(&Buffer { base, bytes, .. }: &Buffer<'h>, line_bytes: u32) -> Self {
        Self::new(base, bytes, line_bytes)
    }

    /// Of no more than the first `most` bytes of `buffer`. It answers a cycle later than [`Self::of`].
    pub fn of_first(buffer: &Buffer<'h>, most: u32, line_bytes: u32) -> Self {
        let width = crate::bits_for(most.into());
        let bytes =
            buffer.is_within(most).mux(buffer.bytes.resize(width), buffer.bytes.like(most.into()).resize(width));
        Self::new(buffer.base, bytes.delayed(1), line_bytes)
    }

    /// Of the `bytes` from `base`, of which only the place within a page counts.
    pub fn new(base: Wire<'h>, bytes: Wire<'h>, line_bytes: u32) -> Self {
        let offset = base.resize(PAGE_BITS);
        let width = bytes.width().max(PAGE_BITS) + 1;
        let last_byte = (offset.resize(PAGE_BITS + 1) - 1).resize_signed(width) + bytes.resize(width);
        let line = |byte: Wire<'h>| byte.above(line_bytes.ilog2());
        Self { first: line(offset), last: line(last_byte).delayed(1), is_empty: bytes.is(0).delayed(1) }
    }

    /// The same in aligned rows of so many `lines`, a power of two.
    pub fn in_rows(self, lines: u32) -> Self {
        Self { first: self.first >> lines.ilog2(), last: self.last >> lines.ilog2(), ..self }
    }

    /// Whether a buffer that is not empty covers at most so many `lines`, all of them below `limit`. Both are powers of
    /// two. It takes one more cycle.
    pub fn fits(self, lines: u32, limit: u32) -> Wire<'h> {
        let [first, last] = self.places(limit.ilog2());
        ((self.last >> limit.ilog2()).is(0) & ((last - first) >> lines.ilog2()).is(0)).delayed(1)
    }

    /// Whether `block` has the first line, and whether it has the last. A block has `1 << place_bits` lines.
    pub fn ends(self, block: Wire<'h>, place_bits: u32) -> [Wire<'h>; 2] {
        let width = block.width().max(self.last.width());
        [self.first, self.last].map(|line| (line >> place_bits).resize(width).equals(block.resize(width)))
    }

    /// Where the first and the last line lie in their blocks.
    pub fn places(self, place_bits: u32) -> [Wire<'h>; 2] {
        [self.first, self.last].map(|line| line.resize(place_bits))
    }

    /// Gives every line once after each pulse on `begin`, which may come as early as the buffer's address and size.
    pub fn sweep(self, begin: Wire<'h>) -> Sweep<'h> {
        let hw = begin.builder();
        let settling = begin.delayed_state(1);
        let begins = settling.delayed_state(1);
        let is_sweeping = hw.state("sweeping", 1, 0);
        let line = hw.register("swept", self.last.width());
        let lines = Stream::new(*is_sweeping, *line);
        let steps = begins | lines.moves();
        line.set_when(steps, begins.mux(self.first.resize(line.width()), *line + 1));
        is_sweeping.set_when(steps, begins.mux(!self.is_empty, !line.equals(self.last)));
        Sweep { lines, is_busy: begin | settling | begins | *is_sweeping }
    }

    /// The part of `span` that the buffer covers, and whether there is any.
    pub fn clip(self, span: Span<'h>) -> (Span<'h>, Wire<'h>) {
        let place_bits = span.from.width();
        let width = self.last.width().max(span.block.width() + place_bits);
        let [first, last] = [self.first, self.last].map(|line| line.resize(width));
        let block = span.block.resize(width - place_bits);
        let [first_block, last_block] = [first, last].map(|line| line.above(place_bits));
        let is_outside = (block.less(first_block) | last_block.less(block) | self.is_empty).delayed(1);

        let [first_place, last_place] = [first, last].map(|line| line.resize(place_bits));
        let starts_early = (block.equals(first_block) & span.from.less(first_place)).delayed(1);
        let ends_late = (block.equals(last_block) & last_place.less(span.to)).delayed(1);
        let from = starts_early.mux(first_place, span.from.delayed(1));
        let to = ends_late.mux(last_place, span.to.delayed(1));
        (Span { block: span.block.delayed(1), from, to }, !is_outside & !to.less(from))
    }
}

impl<'h> Buffer<'h> {
    /// Whether it has at most so many `bytes`.
    pub(super) fn is_within(&self, bytes: u32) -> Wire<'h> {
        let width = crate::bits_for(bytes.into());
        let low = self.bytes.resize(width);
        (self.bytes >> width).is(0) & !low.like(bytes.into()).less(low)
    }
}

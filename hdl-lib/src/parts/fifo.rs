//! Queues, and the credits that let a pipeline write to them without ever stalling.
//!
//! A `ready` that must stop a whole pipeline in the same cycle makes a long path. So a producer reserves a place in the
//! queue before it starts a word, and the pipeline between the two has no stall at all.
//!
//! ```text
//! take a credit ─▶ pipeline of any length ─▶ push ─▶ Fifo ─▶ Stream
//!       ▲                                                      │
//!       └───────────── give it back as a word leaves ──────────┘
//! ```
//!
//! **Ports.** A push is a pulse with its data, and cannot be refused. The output is a [`Stream`] that comes from a
//! register. A word shows there two cycles after its push, or one at a depth of one. One can leave in every cycle.
//!
//! **Invariant.** The words in the pipeline and in the queue are never more than the credits that are taken. So a queue
//! with a place for each credit cannot overflow.
//!
//! A queue of one or two words is that many registers in a row, and one without data is a counter. Any other is a ring
//! in a RAM, whose read register is the output. While that register is empty the RAM holds at most the one word that
//! was pushed in the cycle before. So the RAM alone is never full, and equal pointers always mean that it is empty.

use super::{Stream, pointer};
use crate::netlist::Wire;
use crate::tuning::parts::{COLUMN_BITS, DEEPEST_LUT_RAM};

/// Counts how many of a fixed number of places, a power of two, are taken.
#[derive(Clone, Copy)]
pub struct Credits<'h> {
    /// A place is free. It comes straight from a register, and shows a returned place in the next cycle.
    pub available: Wire<'h>,
    pub taken: Wire<'h>,
}

impl<'h> Credits<'h> {
    /// `take` may be set only while `available` is.
    pub fn new(places: u32, take: Wire<'h>, give: Wire<'h>) -> Self {
        assert!(places.is_power_of_two(), "{places} credits");
        let hw = take.builder();
        let taken = hw.state("taken", places.ilog2() + 1, 0);
        let step = hw.concat([hw.bit(true), give.spread(places.ilog2())]);
        let taken = taken.set_when(take ^ give, *taken + step);
        Self { available: !taken.top_bit(), taken }
    }

    /// Lets at most `places` words of `input` pass that have not been given back.
    pub fn throttle(places: u32, input: Stream<'h>, give: Wire<'h>) -> (Stream<'h>, Self) {
        let credits = Self::new(places, input.moves(), give);
        let output = Stream::new(input.valid & credits.available, input.data);
        input.ready.drive(*output.ready & credits.available);
        (output, credits)
    }
}

/// A queue whose output comes from a register. A word shows at the output two cycles after its push.
pub struct Fifo;

impl Fifo {
    /// Cycles from a push until the word shows at the output.
    pub const LATENCY: u32 = 2;

    /// A queue with no back-pressure: the caller sees to it that it never holds more than `depth` words, a power of
    /// two.
    pub fn unchecked<'h>(name: &str, depth: u32, push: Wire<'h>, data: Wire<'h>) -> Stream<'h> {
        assert!(depth.is_power_of_two(), "a queue of {depth}");
        push.builder().module(name, "", || match (depth, data.width()) {
            (1, _) => in_register(push, data),
            (_, 0) => in_counter(depth, push.delayed_state(1), data),
            (2, _) => in_register(push, data).registered(),
            _ => in_ram(depth, push, data, false),
        })
    }

    /// Cycles from a push until the word shows at the output of a [`prompt`](Self::prompt) queue with data.
    pub fn prompt_latency(depth: u32) -> u32 {
        Self::LATENCY + u32::from(depth > DEEPEST_LUT_RAM)
    }

    /// Like [`Self::unchecked`], but its data is ready early in the clock cycle, so that logic can follow it. For that
    /// a deep one has another register, and takes one cycle more.
    pub fn prompt<'h>(name: &str, depth: u32, push: Wire<'h>, data: Wire<'h>) -> Stream<'h> {
        promptly(Self::unchecked(name, depth, push, data), depth)
    }

    /// Like [`Self::prompt`], for a push that is known early in its cycle. A word without data then shows in the next.
    pub fn eager<'h>(name: &str, depth: u32, push: Wire<'h>, data: Wire<'h>) -> Stream<'h> {
        match (depth, data.width()) {
            (2.., 0) => push.builder().module(name, "", || in_counter(depth, push, data)),
            _ => Self::prompt(name, depth, push, data),
        }
    }

    /// Like [`Self::prompt`], for words so wide that they spread over the device. No enable has to reach all their
    /// bits within a cycle, but a word can leave only in every third.
    pub fn wide<'h>(name: &str, depth: u32, push: Wire<'h>, data: Wire<'h>) -> Stream<'h> {
        match depth {
            2..=DEEPEST_LUT_RAM => push.builder().module(name, "", || in_columns(depth, push, data)),
            _ => Self::prompt(name, depth, push, data),
        }
    }

    /// Like [`Self::prompt`], for words whose bits lie some way apart. It counts them, so that their enable need not
    /// wait for a comparison of its pointers.
    pub fn counted<'h>(name: &str, depth: u32, push: Wire<'h>, data: Wire<'h>) -> Stream<'h> {
        match (depth, data.width()) {
            (3.., 1..) => promptly(push.builder().module(name, "", || in_ram(depth, push, data, true)), depth),
            _ => Self::prompt(name, depth, push, data),
        }
    }

    /// Queues `input`. From a depth of 4 it passes a word every cycle.
    pub fn buffer<'h>(name: &str, depth: u32, input: Stream<'h>) -> Stream<'h> {
        let push = input.moves();
        let output = Self::unchecked(name, depth, push, input.data);
        input.ready.drive(Credits::new(depth, push, output.moves()).available);
        output
    }
}

fn in_register<'h>(push: Wire<'h>, data: Wire<'h>) -> Stream<'h> {
    let hw = push.builder();
    let valid = hw.state("valid", 1, 0);
    let output = Stream::new(*valid, hw.register("data", data.width()).set_when(push, data));
    valid.set(push | *valid & !*output.ready);
    output
}

/// It counts from minus one, so its sign says that it is empty.
fn in_counter<'h>(depth: u32, push: Wire<'h>, nothing: Wire<'h>) -> Stream<'h> {
    let hw = push.builder();
    let level = hw.state("level", depth.ilog2() + 1, u64::MAX);
    let output = Stream::new(!level.top_bit(), nothing);
    let pops = output.moves();
    level.set_when(push ^ pops, *level + hw.concat([hw.bit(true), pops.spread(depth.ilog2())]));
    output
}

fn in_ram<'h>(depth: u32, push: Wire<'h>, data: Wire<'h>, is_counted: bool) -> Stream<'h> {
    let hw = push.builder();
    let valid = hw.state("valid", 1, 0);
    let ready = hw.forward(1);
    let fetch = hw.forward(1);
    let tail = pointer("tail", depth, push);
    let head = pointer("head", depth, *fetch);
    // The output register holds a word whenever the RAM has held one, so equal pointers mean empty.
    let advance = !*valid | *ready;
    let stored = if is_counted {
        let level = in_counter(depth, push, hw.concat([]));
        level.ready.drive(advance);
        level.valid
    } else {
        !head.equals(tail)
    };
    fetch.drive(stored & advance);
    let words = hw.ram("words", data.width(), depth).without_collisions();
    words.write(push.named("push"), tail, data.named("data_in"));
    Stream { valid: valid.set_when(advance, stored), data: words.clocked_read(*fetch, head).named("data"), ready }
}

/// Each column of the RAM is read in every cycle, at its own replica of the head. So the oldest word shows two cycles
/// after it is written, or after the head has moved to it, and `valid` waits for both.
fn in_columns<'h>(depth: u32, push: Wire<'h>, data: Wire<'h>) -> Stream<'h> {
    let hw = push.builder();
    let stored = in_counter(depth, push.delayed_state(1), hw.concat([]));
    let pops = stored.moves();
    let is_settling = (pops | pops.delayed_state(1)).delayed_state(1).named("is_settling");
    let (tail, head) = (pointer("tail", depth, push), pointer("head", depth, pops));
    let column = |low: u32| {
        let part = data.slice(low, COLUMN_BITS.min(data.width() - low));
        let words = hw.ram("words", part.width(), depth).without_collisions();
        words.write(push, tail, part);
        words.clocked_read(hw.bit(true), head.delayed(1).kept_apart())
    };
    let oldest = hw.concat((0..data.width()).step_by(COLUMN_BITS as usize).map(column));
    let output = Stream::new(stored.valid & !is_settling, oldest.named("data"));
    stored.ready.drive(*output.ready & !is_settling);
    output
}

/// Puts a register behind `words` if they come from a RAM deep enough to be block RAM, which answers late in the cycle.
pub(super) fn promptly(words: Stream<'_>, depth: u32) -> Stream<'_> {
    if depth > DEEPEST_LUT_RAM && words.data.width() > 0 { words.registered() } else { words }
}

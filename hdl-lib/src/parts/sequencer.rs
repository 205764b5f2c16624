//! The sequencer of a loop: turns each instance into one token per iteration.
//!
//! An *instance* is one run of the loop, with the values that it starts from. A *token* starts one iteration in the
//! loop's body. Three instances A, B and C, of three iterations each, give these tokens:
//!
//! ```text
//! in order     A0 A1 A2 B0 B1 B2 C0 C1 C2
//! in a ring    A0 B0 C0 A1 B1 C1 A2 B2 C2
//! ```
//!
//! The ring is for a loop whose iterations wait for each other: other instances fill the cycles in between.
//!
//! **Ports.** Instances come in on a stream, and tokens leave on one. An instance that enters in one cycle gives its
//! first token in the next, and a token can leave in every cycle, from one instance to the next too. The body reports
//! each [`ExitCondition`] with a pulse, which cannot be refused.
//!
//! **Invariant.** An instance that has entered is in exactly one place: in the registers that offer its token, or
//! *parked* in the ring's queue with the counters of its next iteration. So its tokens leave in order, and none is
//! repeated.
//!
//! **Why it is right.** In order, the sequencer runs ahead of the exit conditions, so the body must discard the
//! iterations after an exit. An exit condition carries its instance's tag, so that a late one does not stop the next
//! instance.
//!
//! In a ring, instances are parked in the order of their tokens, which is that of the exit conditions, so the heads of
//! the two queues belong together. An instance enters only with a credit, so parking never has to wait, and the ring
//! cannot block itself.

use super::counter::Reading;
use super::{Counter, Credits, Fifo, RunningSum, Stream};
use crate::netlist::{Builder, Wire};

/// What an instance says about its iterations.
pub struct Bounds<'h> {
    /// If clear, the instance has one token, which is its last.
    pub live: Wire<'h>,
    /// Nested counters, like the wheels of an odometer: the first runs fastest. Without any, only an exit condition
    /// ends the instance.
    pub counters: Vec<Counter<'h>>,
    /// In a ring, these all follow the only counter.
    pub sums: Vec<RunningSum<'h>>,
}

/// What the loop's body found out about one iteration. Exit conditions come in the order of their tokens.
#[derive(Clone, Copy)]
pub struct ExitCondition<'h> {
    pub valid: Wire<'h>,
    /// The loop exits in this iteration.
    pub ends: Wire<'h>,
    /// That of the iteration's token.
    pub tag: Wire<'h>,
}

#[derive(Clone, Copy)]
pub enum Policy {
    /// One instance after another. An exit condition that ends the current one makes its next token the last.
    InOrder,
    /// Likewise, with an idle cycle after each instance. The `ready` of the instances then comes from a register.
    Paused,
    Ring(Ring),
}

/// Instances take turns. Each waits after a token: for its exit condition, or for a time if the loop has none.
#[derive(Clone, Copy)]
pub struct Ring {
    /// How many take turns, a power of two.
    pub contexts: u32,
    /// The cycles between two tokens of an instance.
    pub spacing: u32,
    /// The low bits of an instance's data that all its tokens carry. Only its first token has the rest.
    pub parked_bits: u32,
    /// An instance that is not live waits for the ring to empty, so that instances of one length end in order.
    pub keeps_order: bool,
}

pub struct Sequencer<'h, 'a> {
    pub policy: Policy,
    /// Reads the bounds from the data of an instance.
    pub bounds: &'a dyn Fn(Wire<'h>) -> Bounds<'h>,
    pub exit: Option<ExitCondition<'h>>,
    /// Makes every token a last one.
    pub halt: Wire<'h>,
    /// Instances are numbered from zero, in this many bits.
    pub tag_bits: u32,
}

/// The fields of the token on offer.
pub struct Token<'h> {
    /// Carries the data of the instance.
    pub stream: Stream<'h>,
    pub indices: Vec<Wire<'h>>,
    /// For each counter, whether its index is its last.
    pub wraps: Vec<Wire<'h>>,
    pub sums: Vec<Wire<'h>>,
    pub first: Wire<'h>,
    pub last: Wire<'h>,
    pub tag: Wire<'h>,
}

/// The state of an instance between two iterations, as it is loaded into the sequencer's registers.
struct Context<'h> {
    data: Wire<'h>,
    tag: Wire<'h>,
    readings: Vec<Reading<'h>>,
    sums: Vec<Wire<'h>>,
}

/// What the registers of a ring do in this cycle.
struct Turn<'h> {
    /// There is an instance for them to take.
    fills: Wire<'h>,
    /// It comes from the input.
    is_new: Wire<'h>,
    /// Otherwise it is this one, which has been parked the longest.
    resumed: Context<'h>,
}

impl<'h> Sequencer<'h, '_> {
    /// Cycles from a token of a ring to the next of the same instance, at the least.
    pub const RING_LATENCY: u32 = Fifo::LATENCY + 1;

    pub fn build(&self, hw: &'h Builder, instances: Stream<'h>) -> Token<'h> {
        hw.module("sequencer", "", || {
            let next_tag = hw.state("next_tag", self.tag_bits, 0);
            next_tag.set_when(instances.moves(), *next_tag + 1);
            match self.policy {
                Policy::InOrder | Policy::Paused => self.in_order(instances, *next_tag),
                Policy::Ring(ring) => self.in_turn(ring, instances, *next_tag),
            }
        })
    }

    fn in_order(&self, instances: Stream<'h>, next_tag: Wire<'h>) -> Token<'h> {
        let hw = self.halt.builder();
        let busy = hw.state("busy", 1, 0);
        let last = hw.forward(1);
        let is_free = hw.forward(1);
        let data = hw.register("instance", instances.data.width()).set_when(*is_free, instances.data);
        let tag = hw.register("tag", self.tag_bits).set_when(*is_free, next_tag);
        let stream = Stream::new(*busy, data);
        let steps = !*busy | *stream.ready;
        let is_over = !*busy | *last;
        let ends = steps & is_over;
        let (is_new, takes, is_filled) = match self.policy {
            Policy::Paused => (!*busy, !*busy, instances.valid & !*busy),
            _ => (is_over, ends, instances.valid),
        };
        busy.set_when(ends, is_filled);
        is_free.drive(takes);
        instances.ready.drive(*is_free);

        let Bounds { live, counters, sums } = (self.bounds)(data);
        let incoming = (self.bounds)(instances.data);
        let mut carry = hw.bit(true);
        let (mut indices, mut wraps, mut motions) = (Vec::new(), Vec::new(), Vec::new());
        for (position, (counter, incoming)) in counters.iter().zip(incoming.counters).enumerate() {
            let start = Reading::either(is_new, incoming.first(), counter.first());
            let count = hw.register("counter", start.count.width());
            let is_last = hw.register("wraps", 1);
            let turns = steps & (is_new | carry);
            let restarts = is_new | *is_last & hw.bit(position + 1 < counters.len());
            let next = Reading::either(restarts, start, counter.after(Reading { count: *count, wraps: *is_last }));
            indices.push(counter.following_index(count.set_when(turns, next.count), turns, restarts));
            wraps.push(is_last.set_when(turns, next.wraps));
            motions.push((turns, restarts));
            carry = carry & *is_last;
        }
        let follow = |(sum, incoming): (&RunningSum<'h>, RunningSum<'h>)| {
            let (turns, restarts) = motions[sum.counter];
            let total = hw.register("sum", sum.start.width());
            total.set_when(turns, restarts.mux(is_new.mux(incoming.start, sum.start), sum.after(*total)))
        };
        let sums = sums.iter().zip(incoming.sums).map(follow).collect();
        let stopped = self.exit.map_or(hw.bit(false), |exit| {
            let stopped = hw.state("stopped", 1, 0);
            stopped.set(!*is_free & (*stopped | exit.valid & exit.ends & exit.tag.equals(tag)))
        });
        last.drive((!live | self.halt | stopped | carry & hw.bit(!counters.is_empty())).named("last"));
        Token { stream, indices, wraps, sums, first: hw.register("first", 1).set_when(steps, is_new), last: *last, tag }
    }

    fn in_turn(&self, ring: Ring, instances: Stream<'h>, next_tag: Wire<'h>) -> Token<'h> {
        let hw = self.halt.builder();
        let starts: Vec<Reading<'h>> = (self.bounds)(instances.data).counters.iter().map(Counter::first).collect();
        let busy = hw.state("busy", 1, 0);
        let first = hw.register("first", 1);
        let data = hw.register("instance", instances.data.width());
        let tag = hw.register("tag", self.tag_bits);
        let register = |start: &Reading<'h>| (hw.register("counter", start.count.width()), hw.register("wraps", 1));
        let registers: Vec<_> = starts.iter().map(register).collect();
        let readings: Vec<_> =
            registers.iter().map(|(count, wraps)| Reading { count: **count, wraps: **wraps }).collect();

        let Bounds { live, counters, sums } = (self.bounds)(*data);
        let totals: Vec<_> = sums.iter().map(|sum| hw.register("sum", sum.start.width())).collect();
        let (next, counted_out) = advance(hw, &counters, &readings);
        let token = Token {
            stream: Stream::new(*busy, *data),
            indices: counters.iter().zip(&readings).map(|(counter, reading)| counter.index(reading.count)).collect(),
            wraps: readings.iter().map(|reading| reading.wraps).collect(),
            sums: totals.iter().map(|total| **total).collect(),
            first: *first,
            last: (!live | self.halt | counted_out).named("last"),
            tag: *tag,
        };
        let sums = sums.iter().zip(&token.sums).map(|(sum, &total)| sum.after(total)).collect();
        let after = Context { data: data.resize(ring.parked_bits), tag: *tag, readings: next, sums };
        let Turn { fills, is_new, resumed } = self.park(ring, &token, instances, after);

        let is_free = !*busy | *token.stream.ready;
        let kept = is_new.mux(instances.data.resize(ring.parked_bits), resumed.data);
        busy.set_when(is_free, fills);
        first.set_when(is_free, is_new);
        data.set_when(is_free, hw.concat([kept, instances.data.above(ring.parked_bits)]));
        tag.set_when(is_free, is_new.mux(next_tag, resumed.tag));
        for (((count, wraps), start), resumed) in registers.into_iter().zip(starts).zip(resumed.readings) {
            let next = Reading::either(is_new, start, resumed);
            count.set_when(is_free, next.count);
            wraps.set_when(is_free, next.wraps);
        }
        for ((total, incoming), resumed) in totals.into_iter().zip((self.bounds)(instances.data).sums).zip(resumed.sums)
        {
            total.set_when(is_free, is_new.mux(incoming.start, resumed));
        }
        token
    }

    /// Parks each token's instance as it will be `after` it, and chooses who is next.
    fn park(&self, ring: Ring, token: &Token<'h>, instances: Stream<'h>, after: Context<'h>) -> Turn<'h> {
        let hw = self.halt.builder();
        let issues = token.stream.moves();
        let readings = after.readings.iter().flat_map(|reading| [reading.count, reading.wraps]);
        let fields: Vec<Wire<'h>> =
            [after.data, after.tag].into_iter().chain(after.sums.clone()).chain(readings).collect();
        let parks = if self.exit.is_some() { issues } else { issues & !token.last };
        let mut queues = vec![Fifo::prompt("ring", ring.contexts, parks, hw.concat(fields.iter().copied()))];
        let ends = match self.exit {
            Some(exit) => {
                let exits = Fifo::prompt("exits", ring.contexts, exit.valid, exit.ends);
                queues.push(exits);
                exits.data
            }
            None => {
                let wait = ring.spacing.saturating_sub(Self::RING_LATENCY);
                let rested = || Fifo::unchecked("rested", ring.contexts, parks.delayed_state(wait), hw.concat([]));
                queues.extend((wait > 0).then(rested));
                hw.bit(false)
            }
        };
        let parked = Stream::join(hw, &queues);
        let is_over = parked.valid & ends;
        let is_free = !token.stream.valid | *token.stream.ready;
        let leaves = if self.exit.is_some() { is_over } else { issues & token.last };
        let contexts = Credits::new(ring.contexts, instances.moves(), leaves);
        let would_overtake = hw.bit(ring.keeps_order) & !(self.bounds)(instances.data).live & contexts.taken.any_set();
        let has_room = (contexts.available | is_over) & !would_overtake;
        // A new instance comes first, as it widens the gap between two tokens of each of the others.
        let is_new = instances.valid & has_room;
        instances.ready.drive(is_free & has_room);
        parked.ready.drive(ends | is_free & !is_new);
        let fields = parked.data.split(fields.iter().map(|field| field.width()));
        let [data, tag, ref rest @ ..] = fields[..] else { unreachable!("a context has data and a tag") };
        let (sums, readings) = rest.split_at(after.sums.len());
        let readings = readings.chunks(2).map(|pair| Reading { count: pair[0], wraps: pair[1] }).collect();
        Turn {
            fills: is_new | parked.valid & !ends,
            is_new,
            resumed: Context { data, tag, readings, sums: sums.to_vec() },
        }
    }
}

/// The odometer's next readings, and whether these are its last.
fn advance<'h>(hw: &'h Builder, counters: &[Counter<'h>], readings: &[Reading<'h>]) -> (Vec<Reading<'h>>, Wire<'h>) {
    let mut carry = hw.bit(true);
    let mut next = Vec::new();
    for (position, (counter, &reading)) in counters.iter().zip(readings).enumerate() {
        let restarts = reading.wraps & hw.bit(position + 1 < counters.len());
        next.push(Reading::either(carry, Reading::either(restarts, counter.first(), counter.after(reading)), reading));
        carry = carry & reading.wraps;
    }
    (next, carry & hw.bit(!counters.is_empty()))
}

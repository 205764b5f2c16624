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

use super::{Credits, Fifo, Stream};
use crate::netlist::{Builder, Wire};

/// What an instance says about its iterations.
pub struct Bounds<'h> {
    /// If clear, the instance has one token, which is its last.
    pub live: Wire<'h>,
    /// Nested counters, like the wheels of an odometer: the first runs fastest. Without any, only an exit condition
    /// ends the instance.
    pub counters: Vec<Counter<'h>>,
}

/// Counts from `start` by `step`. It ends at once if `is_single`, and otherwise one step after the first value that
/// is at least `limit`. So whether a value is the last is known a cycle ahead.
#[derive(Clone, Copy)]
pub struct Counter<'h> {
    pub start: Wire<'h>,
    pub limit: Wire<'h>,
    pub step: Wire<'h>,
    pub is_single: Wire<'h>,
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
    /// Up to `contexts` instances, a power of two, take turns. An instance waits after each token: for its exit
    /// condition, or for `spacing` cycles if the loop has none.
    Ring { contexts: u32, spacing: u32 },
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
    pub first: Wire<'h>,
    pub last: Wire<'h>,
    pub tag: Wire<'h>,
}

/// The state of an instance between two iterations, as it is loaded into the sequencer's registers.
struct Context<'h> {
    data: Wire<'h>,
    tag: Wire<'h>,
    /// Each counter's index, and above it whether that is its last.
    readings: Vec<Wire<'h>>,
}

/// What the registers do in this cycle.
struct Update<'h> {
    /// They may take another instance.
    is_free: Wire<'h>,
    /// There is one for them to take.
    fills: Wire<'h>,
    /// The next token is the first of an instance from the input.
    is_new: Wire<'h>,
    /// Otherwise the next token comes from here: the current instance one iteration on, or in a ring the instance
    /// that has been parked the longest.
    resumed: Context<'h>,
}

impl<'h> Sequencer<'h, '_> {
    /// Cycles from a token of a ring to the next of the same instance, at the least.
    pub const RING_LATENCY: u32 = Fifo::LATENCY + 1;

    pub fn build(&self, hw: &'h Builder, instances: Stream<'h>) -> Token<'h> {
        hw.module("sequencer", "", || {
            let starts: Vec<Wire<'h>> =
                (self.bounds)(instances.data).counters.iter().map(Counter::first_reading).collect();
            let busy = hw.state("busy", 1, 0);
            let first = hw.register("first", 1);
            let stopped = hw.forward(1);
            let data = hw.register("instance", instances.data.width());
            let tag = hw.register("tag", self.tag_bits);
            let readings: Vec<_> = starts.iter().map(|start| hw.register("counter", start.width())).collect();
            let current: Vec<Wire<'h>> = readings.iter().map(|reading| **reading).collect();

            let bounds = (self.bounds)(*data);
            let (next, counted_out) = advance(hw, &bounds.counters, &current);
            let last = (!bounds.live | self.halt | *stopped | counted_out).named("last");
            let indices = current.iter().map(|reading| reading.resize(reading.width() - 1)).collect();
            let wraps = current.iter().map(|reading| reading.top_bit()).collect();
            let token = Token { stream: Stream::new(*busy, *data), indices, wraps, first: *first, last, tag: *tag };
            let after = Context { data: *data, tag: *tag, readings: next };
            let update = match self.policy {
                Policy::InOrder => in_order(&token, instances, after),
                Policy::Ring { contexts, spacing } => self.ring(&token, instances, after, contexts, spacing),
            };
            stopped.drive(match (self.policy, self.exit) {
                (Policy::InOrder, Some(exit)) => {
                    let stopped = hw.state("stopped", 1, 0);
                    stopped.set(!update.is_free & (*stopped | exit.valid & exit.ends & exit.tag.equals(*tag)))
                }
                _ => hw.bit(false),
            });

            let Update { is_free, fills, is_new, resumed } = update;
            let steps = !*busy | *token.stream.ready;
            let next_tag = hw.state("next_tag", self.tag_bits, 0);
            next_tag.set_when(instances.moves(), *next_tag + 1);
            busy.set_when(is_free, fills);
            first.set_when(steps, is_new);
            let is_new_data = if matches!(self.policy, Policy::InOrder) { hw.bit(true) } else { is_new };
            data.set_when(is_free, is_new_data.mux(instances.data, resumed.data));
            tag.set_when(is_free, is_new_data.mux(*next_tag, resumed.tag));
            for ((reading, start), next) in readings.into_iter().zip(starts).zip(resumed.readings) {
                reading.set_when(steps, is_new.mux(start, next));
            }
            token
        })
    }

    fn ring(
        &self,
        token: &Token<'h>,
        instances: Stream<'h>,
        after: Context<'h>,
        contexts: u32,
        spacing: u32,
    ) -> Update<'h> {
        let hw = token.last.builder();
        let issues = token.stream.moves();
        let depth = contexts.max(2);
        let fields: Vec<Wire<'h>> = [after.data, after.tag].into_iter().chain(after.readings).collect();
        let parks = if self.exit.is_some() { issues } else { issues & !token.last };
        let mut queues = vec![Fifo::prompt("ring", depth, parks, hw.concat(fields.iter().copied()))];
        let ends = match self.exit {
            Some(exit) => {
                let exits = Fifo::prompt("exits", depth, exit.valid, exit.ends);
                queues.push(exits);
                exits.data
            }
            None => {
                let wait = spacing.saturating_sub(Self::RING_LATENCY);
                queues.extend(
                    (wait > 0).then(|| Fifo::prompt("rested", depth, parks.delayed_state(wait), hw.concat([]))),
                );
                hw.bit(false)
            }
        };
        let parked = Stream::join(hw, &queues);
        let is_over = parked.valid & ends;
        let is_free = !token.stream.valid | *token.stream.ready;
        let leaves = if self.exit.is_some() { is_over } else { issues & token.last };
        let has_room = Credits::new(contexts, instances.moves(), leaves).available | is_over;
        // A new instance comes first, as it widens the gap between two tokens of each of the others.
        let is_new = instances.valid & has_room;
        instances.ready.drive(is_free & has_room);
        parked.ready.drive(ends | is_free & !is_new);
        let fields = parked.data.split(fields.iter().map(|field| field.width()));
        let [data, tag, ref readings @ ..] = fields[..] else { unreachable!("a context has data and a tag") };
        let resumed = Context { data, tag, readings: readings.to_vec() };
        Update { is_free, fills: is_new | parked.valid & !ends, is_new, resumed }
    }
}

fn in_order<'h>(token: &Token<'h>, instances: Stream<'h>, after: Context<'h>) -> Update<'h> {
    let is_new = !token.stream.valid | token.last;
    let is_free = !token.stream.valid | token.last & *token.stream.ready;
    instances.ready.drive(is_free);
    Update { is_free, fills: instances.valid, is_new, resumed: after }
}

/// The odometer's next reading, and whether this one is its last.
fn advance<'h>(hw: &'h Builder, counters: &[Counter<'h>], readings: &[Wire<'h>]) -> (Vec<Wire<'h>>, Wire<'h>) {
    let mut carry = hw.bit(true);
    let mut next = Vec::new();
    for (position, (counter, &reading)) in counters.iter().zip(readings).enumerate() {
        let wraps = reading.top_bit() & hw.bit(position + 1 < counters.len());
        next.push(carry.mux(wraps.mux(counter.first_reading(), counter.after(reading)), reading));
        carry = carry & reading.top_bit();
    }
    (next, carry & hw.bit(!counters.is_empty()))
}

impl<'h> Counter<'h> {
    fn first_reading(&self) -> Wire<'h> {
        self.start.builder().concat([self.start, self.is_single])
    }

    fn after(&self, reading: Wire<'h>) -> Wire<'h> {
        let index = reading.resize(self.start.width());
        let at_limit =
            if self.step.as_constant() == Some(1) { index.equals(self.limit) } else { !index.less(self.limit) };
        reading.builder().concat([index + self.step, at_limit])
    }
}

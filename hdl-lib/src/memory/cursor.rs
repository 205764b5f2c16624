//! The window of a cursor: holds the words that a loop may read next, so that it reads them with no latency.
//!
//! A *cursor* is an index that each iteration moves on by a few places or not at all, as in a merge. Which word comes
//! next is known only from the last one, but it is surely among the next few. So a counter asks a load for the words
//! of all places in turn, and a small LUT RAM keeps the answers.
//!
//! ```text
//! places    .. tail ........ landed ........ asked ..
//!              └ in the RAM ┘└── on their way ──┘
//! ```
//!
//! **Ports.** The [`Reader`] is a pipeline that cannot stall, so it is told when it may admit an iteration. The other
//! side is a load with the requests of a [`MemoryPort`](super::MemoryPort), whose responses are always taken. The first
//! iteration of an instance waits until the RAM has been filled anew.
//!
//! **Invariant.** `tail` is the cursor of the latest iteration that has read, so no later one reads before it. A place
//! is asked for only within a RAM's depth of the tail. An iteration is admitted only if all places have landed that it
//! could reach, were every iteration in flight to take the longest step.
//!
//! **Why it cannot deadlock.** Once all requests are answered the RAM is full, which is enough for an admission. Places
//! outside the buffer are asked for with their enables clear, so they land too, as zeros.

use super::plumbing::{Stage, chunks, is_below};
use crate::netlist::Wire;
use crate::parts::{Credits, Outlet, Stream};
use crate::tuning::walk::MOST_PLACES_NEEDED;

/// The low bits of a cursor that tell the places around a window apart.
pub const PLACE_BITS: u32 = 8;

/// How a load follows its cursor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CursorShape {
    /// What the load's index gains from one place to the next.
    pub step: i64,
    /// The cursor counts down.
    pub falls: bool,
    /// The most places that an iteration moves the cursor on: at least one.
    pub longest_step: u32,
    /// The most places by which an iteration reads beyond its cursor.
    pub reach: u32,
    /// The width at which the cursor may wrap while the index does not. It is at least [`PLACE_BITS`].
    pub wraps_at: Option<u32>,
}

/// The pipeline that reads a window.
pub struct Reader<'h> {
    /// An iteration waits for its admission. The next four fields go with it, and hold still until then.
    pub is_offered: Wire<'h>,
    pub is_first: Wire<'h>,
    /// If clear, it is the only iteration of an empty instance, which reads any word.
    pub is_live: Wire<'h>,
    /// The instance's first cursor, and the index of the last element that is read there. Indices wrap at that width.
    pub first_place: Wire<'h>,
    pub first_index: Wire<'h>,
    pub admits: Wire<'h>,
    /// The fewest cycles between two admissions.
    pub interval: u32,
    /// The cycles from an admission to its read: at least one.
    pub delay: u32,
    /// The cursor of the iteration that reads, and the place that it reads.
    pub cursor: Wire<'h>,
    pub place: Wire<'h>,
}

/// The load that fills a window.
pub struct Source<'h> {
    pub element_bits: u32,
    pub elements: u32,
    /// The usual cycles from a request to its response. Only the speed depends on it.
    pub latency: u32,
    /// The elements in the buffer, as wide as an index.
    pub length: Wire<'h>,
    /// The launch needs no more words.
    pub stops: Wire<'h>,
}

#[derive(Clone, Copy)]
pub struct Window<'h> {
    /// The iteration on offer may be admitted.
    pub can_admit: Wire<'h>,
    /// The elements at the reader's place, in the same cycle.
    pub word: Wire<'h>,
    /// The index of the last element, and an enable for each.
    pub requests: Stream<'h>,
    pub responses: Outlet<'h>,
    /// No more requests are unanswered at once.
    pub depth: u32,
    /// It has stopped, and all its requests are answered.
    pub is_idle: Wire<'h>,
}

pub fn build<'h>(name: &str, shape: CursorShape, reader: &Reader<'h>, source: &Source<'h>) -> Window<'h> {
    let hw = reader.admits.builder();
    hw.module(name, "A cursor's window: holds the words that the loop may read next.", || {
        // An iteration shows in `has_enough` two cycles after its read.
        let most_in_flight = 1 << (MOST_PLACES_NEEDED / shape.longest_step).max(1).ilog2();
        let in_flight = (reader.delay + 2).div_ceil(reader.interval).min(most_in_flight);
        let needed = in_flight * shape.longest_step + shape.reach + 1;
        let depth = (needed + source.latency).next_power_of_two();
        let bits = depth.ilog2() + 2;
        assert!(bits <= PLACE_BITS, "a window of {depth} places");
        let ascending = |place: Wire<'h>| if shape.falls { !place.resize(bits) } else { place.resize(bits) };

        let admits = reader.admits & reader.is_live;
        let reads = admits.delayed_state(reader.delay);
        let readers = Credits::new(in_flight.next_power_of_two(), admits, reads.delayed_state(1));
        let restarts = hw.state("restarts", 1, 0);
        let has_restarted = hw.state("has_restarted", 1, 0);
        let is_new = reader.is_first & !*has_restarted;
        restarts.set(reader.is_offered & reader.is_live & is_new & !*restarts & readers.taken.is(0));
        has_restarted.set_when(*restarts | admits, *restarts);
        let is_running = hw.state("running", 1, 0).set_when(*restarts | source.stops, *restarts);

        let start = ascending(reader.first_place);
        let [tail, landed, asked] = ["tail", "landed", "asked"].map(|name| hw.register(name, bits));
        tail.set_when(*restarts | reads, restarts.mux(start, ascending(reader.cursor)));
        let (responses, answers) = Stream::pending(hw, source.elements * source.element_bits);
        answers.ready.drive(hw.bit(true));
        let asks = hw.forward(1);
        let unanswered = Credits::new(depth, *asks, answers.valid);
        let ahead = *asked - *tail;
        let has_room = ahead.top_bit() | !ahead.bit(bits - 2);
        let is_wanted = is_running & !*restarts & has_room & unanswered.available;
        let asking = Stage::new("asking", is_wanted);
        asks.drive(is_wanted & asking.advances);
        asked.set_when(*restarts | *asks, restarts.mux(start, *asked + 1));
        let index = hw.register("index", reader.first_index.width());
        let step = index_step(shape, reader, *restarts, *asks);
        index.set_when(*restarts | *asks, restarts.mux(reader.first_index, *index + step));
        let request = asking.hold("request", hw.concat([*index, inside(*index, source)]));

        // The answers to the last instance's requests land before the first place, where nothing reads them.
        let before = restarts.mux(start - unanswered.taken.resize(bits), *landed);
        landed.set_when(*restarts | answers.valid, before + answers.valid.resize(bits));
        let place = ascending(reader.place).resize(depth.ilog2());
        let keep = |element: Wire<'h>| {
            // An empty instance may read before anything has landed.
            let ram = hw.cleared_ram("window", element.width(), depth);
            ram.write(answers.valid, landed.resize(depth.ilog2()), element);
            ram.read(place)
        };
        let held = *landed - *tail;
        let has_enough = is_running & !*restarts & !held.top_bit() & !is_below(held.resize(bits - 1), needed);
        Window {
            can_admit: !reader.is_live | !is_new & has_enough.delayed_state(1).named("has_enough") & readers.available,
            word: hw.concat(chunks(answers.data, source.elements).into_iter().map(keep)),
            requests: asking.stream(request),
            responses,
            depth,
            is_idle: !is_running & unanswered.taken.is(0),
        }
    })
}

/// What the index gains as the place that is being asked for gives way to the next.
fn index_step<'h>(shape: CursorShape, reader: &Reader<'h>, restarts: Wire<'h>, asks: Wire<'h>) -> Wire<'h> {
    let times_step = |places: u64| {
        reader.first_index.like((shape.step as u64).wrapping_mul(places) & crate::mask(reader.first_index.width()))
    };
    let Some(bits) = shape.wraps_at else { return times_step(1) };
    let first = if shape.falls { reader.first_place } else { !reader.first_place };
    let left = asks.builder().register("places_left", bits);
    left.set_when(restarts | asks, restarts.mux(first, *left - 1));
    left.is(0).mux(times_step(crate::mask(bits).wrapping_neg()), times_step(1))
}

/// For each of the elements that end at `last`, whether the buffer has it. One subtraction serves them all.
fn inside<'h>(last: Wire<'h>, source: &Source<'h>) -> Wire<'h> {
    let width = last.width() + 1;
    let beyond = last.resize(width) - source.length.resize(width);
    let low_bits = crate::bits_for(source.elements.into());
    let is_less = |number: Wire<'h>, limit| number.above(low_bits).is(0) & is_below(number.resize(low_bits), limit);
    let has = |back: u32| !is_less(last, back) & (beyond.top_bit() | is_less(beyond, back));
    last.builder().concat((0..source.elements).rev().map(has))
}

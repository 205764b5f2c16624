//! Small circuits that the parts of the memory system and of a card share: pipeline stages, queues of records,
//! operations on masks, and a round-robin arbiter.

use crate::netlist::{Forward, Wire};
use crate::parts::{Fifo, Stream};

/// One rank of pipeline registers. It passes a word every cycle; `ready` runs through it.
#[derive(Clone, Copy)]
pub struct Stage<'h> {
    pub valid: Wire<'h>,
    pub ready: Forward<'h>,
    /// The registers take what is offered in this cycle.
    pub advances: Wire<'h>,
}

impl<'h> Stage<'h> {
    pub fn new(name: &str, offered: Wire<'h>) -> Self {
        let hw = offered.builder();
        let valid = hw.state(name, 1, 0);
        let ready = hw.forward(1);
        let advances = !*valid | *ready;
        Self { valid: valid.set_when(advances, offered), ready, advances }
    }

    /// A stage that consumes `input`.
    pub fn after(name: &str, input: Stream<'h>) -> Self {
        let stage = Self::new(name, input.valid);
        input.ready.drive(stage.advances);
        stage
    }

    pub fn hold(self, name: &str, wire: Wire<'h>) -> Wire<'h> {
        capture(name, self.advances, wire)
    }

    pub fn stream(self, data: Wire<'h>) -> Stream<'h> {
        Stream { valid: self.valid, data, ready: self.ready }
    }
}

/// A register with an enable: `wire` as it was when `enable` was last set.
pub fn capture<'h>(name: &str, enable: Wire<'h>, wire: Wire<'h>) -> Wire<'h> {
    wire.builder().register(name, wire.width()).set_when(enable, wire)
}

/// A skid buffer: a [`Stage`] with a spare register, so that its input need not see its `ready`. It may be pushed while
/// it has room, which comes from a register. The spare catches the word that is pushed as the output stalls. Gives its
/// output, and that room.
pub fn skid<'h>(push: Wire<'h>, data: Wire<'h>) -> (Stream<'h>, Wire<'h>) {
    let spare_valid = push.builder().state("spare_valid", 1, 0);
    let offered = *spare_valid | push;
    let spare = capture("spare", !*spare_valid, data);
    let stage = Stage::new("valid", offered);
    spare_valid.set(offered & !stage.advances);
    (stage.stream(stage.hold("data", spare_valid.mux(spare, data))), !*spare_valid)
}

/// An unchecked [`Fifo`] of records. Gives its handshake, and the fields of the record at its head.
pub fn queue<'h, const N: usize>(
    name: &str,
    depth: u32,
    push: Wire<'h>,
    fields: [Wire<'h>; N],
) -> (Stream<'h>, [Wire<'h>; N]) {
    let head = Fifo::unchecked(name, depth, push, push.builder().concat(fields));
    (head, unpack(head.data, fields))
}

/// A [`queue`] with a [`Stage`] behind it, for fields that steer a handshake: block RAM answers late in the cycle.
pub fn staged_queue<'h, const N: usize>(
    name: &str,
    depth: u32,
    push: Wire<'h>,
    fields: [Wire<'h>; N],
) -> (Stage<'h>, [Wire<'h>; N]) {
    let (head, fields) = queue(name, depth, push, fields);
    let stage = Stage::after(&format!("{name}_valid"), head);
    (stage, fields.map(|field| stage.hold(name, field)))
}

/// Cuts `packed` into fields as wide as those of `like`.
pub fn unpack<'h, const N: usize>(packed: Wire<'h>, like: [Wire<'h>; N]) -> [Wire<'h>; N] {
    fields(packed, like.map(Wire::width))
}

/// Cuts `packed` into fields of `widths`, from bit 0 up.
pub fn fields<const N: usize>(packed: Wire<'_>, widths: [u32; N]) -> [Wire<'_>; N] {
    let fields = packed.split(widths);
    std::array::from_fn(|index| fields[index])
}

/// `count` equal parts, lowest first.
pub fn chunks(wire: Wire<'_>, count: u32) -> Vec<Wire<'_>> {
    wire.split((0..count).map(|_| wire.width() / count))
}

pub fn bits(wire: Wire<'_>) -> Vec<Wire<'_>> {
    chunks(wire, wire.width())
}

/// Each bit of `mask` several times over, to fill `width`.
pub fn widen(mask: Wire<'_>, width: u32) -> Wire<'_> {
    match width / mask.width() {
        1 => mask,
        times => mask.builder().concat(bits(mask).into_iter().map(|bit| bit.spread(times))),
    }
}

/// Takes each of the equal parts that `mask` has a bit for from `top` where that is set, and from `bottom` elsewhere.
pub fn overlay<'h>(mask: Wire<'h>, top: Wire<'h>, bottom: Wire<'h>) -> Wire<'h> {
    let parts = chunks(top, mask.width()).into_iter().zip(chunks(bottom, mask.width()));
    mask.builder().concat(bits(mask).into_iter().zip(parts).map(|(bit, (top, bottom))| bit.mux(top, bottom)))
}

/// The bits above the lowest one that is set.
fn above_lowest(mask: Wire<'_>) -> Wire<'_> {
    let distances = (0..).map(|power| 1 << power).take_while(|distance| distance + 1 < mask.width());
    distances.fold(mask << 1, |above, distance| above | (above << distance))
}

/// Only the lowest bit that is set.
pub fn lowest(mask: Wire<'_>) -> Wire<'_> {
    mask & !above_lowest(mask)
}

pub fn at_most_one(mask: Wire<'_>) -> Wire<'_> {
    (mask & above_lowest(mask)).is(0)
}

/// The lowest bit of `mask` that is in `preferred`, or failing that the lowest of all.
pub fn lowest_preferring<'h>(mask: Wire<'h>, preferred: Wire<'h>) -> Wire<'h> {
    if mask.width() == 1 {
        return mask;
    }
    let favourites = mask & preferred;
    lowest(favourites.any_set().mux(favourites, mask))
}

/// The place of the one bit that is set.
pub fn encode(one_hot: Wire<'_>) -> Wire<'_> {
    let hw = one_hot.builder();
    let bits = bits(one_hot);
    let digit = |digit: u32| hw.any((0..bits.len()).filter(|place| place >> digit & 1 == 1).map(|place| bits[place]));
    hw.concat((0..one_hot.width().next_power_of_two().ilog2()).map(digit))
}

/// A round-robin arbiter. One stream moves in each cycle in which any is valid and there is room, with no delay.
///
/// The streams above the last one chosen come first, so a valid stream waits for each other stream at most once.
pub struct Arbiter<'h> {
    /// One bit for each stream: it moves if there is room.
    choice: Wire<'h>,
    /// A stream moves.
    pub grants: Wire<'h>,
    /// The number of the chosen stream.
    pub index: Wire<'h>,
}

impl<'h> Arbiter<'h> {
    pub fn new(streams: &[Stream<'h>], room: Wire<'h>) -> Self {
        Self::sticky(streams, room, room.like(0)).0
    }

    /// While `stays` is set, the last one chosen comes first of all. Also gives whether another moves in its place.
    pub fn sticky(streams: &[Stream<'h>], room: Wire<'h>, stays: Wire<'h>) -> (Self, Wire<'h>) {
        let hw = room.builder();
        let wanted = hw.concat(streams.iter().map(|stream| stream.valid));
        let waited = hw.state("waited", wanted.width(), 0);
        let last = hw.state("last", wanted.width(), 0);
        let choice = lowest_preferring(wanted, stays.mux(*waited | *last, *waited));
        let grants = room & wanted.any_set();
        waited.set_when(grants, above_lowest(choice));
        last.set_when(grants, choice);
        streams.iter().zip(bits(choice)).for_each(|(stream, chosen)| stream.ready.drive(room & chosen));
        (Self { choice, grants, index: encode(choice) }, grants & (choice & *last).is(0))
    }

    /// The one of `values` that belongs to the chosen stream, extended to the widest.
    pub fn select(&self, values: impl IntoIterator<Item = Wire<'h>>) -> Wire<'h> {
        let values: Vec<_> = values.into_iter().collect();
        let width = values.iter().map(|value| value.width()).max().unwrap_or(0);
        self.choice.builder().one_hot(bits(self.choice).into_iter().zip(values.iter().map(|value| value.resize(width))))
    }
}

/// Whether `ticks` has been set `limit` times, a power of two, since `restart` was.
pub fn has_waited<'h>(limit: u32, restart: Wire<'h>, ticks: Wire<'h>) -> Wire<'h> {
    let age = restart.builder().state("age", limit.ilog2() + 1, 0);
    age.set_when(restart | (ticks & !age.top_bit()), restart.mux(age.like(0), *age + 1)).top_bit()
}

/// Whether `active` is clear in this cycle and the one before.
pub fn is_quiet(active: Wire<'_>) -> Wire<'_> {
    !(active | active.delayed_state(1))
}

/// How often `event` has been set, wrapping.
pub fn count<'h>(name: &str, width: u32, event: Wire<'h>) -> Wire<'h> {
    let count = event.builder().state(name, width, 0);
    count.set_when(event, *count + 1)
}

/// How often `event` has been set since `restart` was, wrapping. An event in the cycle of a restart does not count.
pub fn count_since<'h>(name: &str, width: u32, restart: Wire<'h>, event: Wire<'h>) -> Wire<'h> {
    let count = event.builder().state(name, width, 0);
    count.set_when(restart | event, restart.mux(count.like(0), *count + 1))
}

/// `a + b + carry` in one carry chain.
pub fn add_with_carry<'h>(a: Wire<'h>, b: Wire<'h>, carry: Wire<'h>) -> Wire<'h> {
    let hw = carry.builder();
    match (carry.as_constant(), b.as_constant()) {
        (Some(0), _) => a + b,
        (_, Some(0)) => a + carry.resize(a.width()),
        _ => (hw.concat([hw.bit(true), a]) + hw.concat([carry, b])).above(1),
    }
}

/// Whether `count` is less than `limit`, in gates. For the few bits of a count they are smaller than a carry chain.
pub fn is_below<'h>(count: Wire<'h>, limit: u32) -> Wire<'h> {
    let hw = count.builder();
    let with_bit = |is_below: Wire<'h>, (place, bit): (u32, Wire<'h>)| {
        if limit >> place & 1 == 1 { !bit | is_below } else { !bit & is_below }
    };
    (0..).zip(bits(count)).fold(hw.bit(false), with_bit) | hw.bit(limit.unbounded_shr(count.width()) > 0)
}

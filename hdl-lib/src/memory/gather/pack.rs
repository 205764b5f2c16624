//! Packs the stores of a run into aligned pieces.
//!
//! A window may start anywhere in a piece. What does not fit *spills* into the next:
//!
//! ```text
//! windows of 3, from granule 2      a a a   b b b   c c c
//! pieces of 4                       . . a a   a b b b   c c c .
//! ```
//!
//! **Ports.** A store is taken while there is room, and from then on nothing stalls. Its [`Piece`] shows two cycles
//! later if the store completes it. A window of several pieces takes a cycle for each. A run that ends with a spill
//! takes one more cycle.
//!
//! **Invariant.** A run begins at its first store that enables anything, since only such a store has an index. From
//! there to its end each piece is given once and in order, with no strobes if nothing in it was enabled.

use super::Gather;
use crate::memory::plumbing::{bits, capture, chunks, widen};
use crate::netlist::Wire;

pub struct Piece<'h> {
    pub valid: Wire<'h>,
    pub data: Wire<'h>,
    /// One bit for each granule: an element, or as much of one as fits.
    pub strobes: Wire<'h>,
    /// Its number within its block.
    pub place: Wire<'h>,
    pub ends_run: Wire<'h>,
    /// The first block of its run is the sum of these, counted from the block in which the buffer begins.
    pub run: [Wire<'h>; 2],
    /// Pulses for each awaited store, one cycle before its last piece would show.
    pub ends_awaited: Wire<'h>,
}

/// Also gives whether a store is on its way.
pub fn build<'h>(gather: &Gather<'h>, base: Wire<'h>, block_bytes: u32, has_room: Wire<'h>) -> (Piece<'h>, Wire<'h>) {
    let hw = base.builder();
    let &Gather { shape, stores, index, .. } = gather;
    let granule_bytes = shape.element_bytes.min(shape.piece_bytes);
    let parts = shape.element_bytes / granule_bytes;
    let piece_granules = shape.piece_bytes / granule_bytes;
    let size = (shape.step * parts).min(piece_granules);
    let place_bits = (block_bytes / granule_bytes).ilog2();

    // A window is padded to its step, and taken a piece's worth at a time.
    let flushes = hw.forward(1);
    let is_open = has_room & !*flushes;
    let steps = stores.valid & is_open;
    let turns = shape.step * parts / size;
    let turn = hw.state("turn", turns.next_power_of_two().ilog2(), 0);
    let is_last_turn = turn.is(u64::from(turns) - 1);
    turn.set_when(steps, is_last_turn.mux(turn.like(0), *turn + 1));
    stores.ready.drive(is_open & is_last_turn);
    let in_turn = |field: Wire<'h>, width: u32| turn.pick(&chunks(field.resize(turns * width), turns));
    let enables = stores.data.resize(shape.elements);
    let granule_enables = in_turn(widen(enables, shape.elements * parts), size);
    let data = in_turn(stores.data.above(shape.elements), 8 * granule_bytes * size).delayed(1);

    let in_run = hw.state("in_run", 1, 0);
    let counts = *in_run | enables.any_set();
    let ends_run = gather.ends_run & is_last_turn;
    in_run.set_when(steps, counts & !ends_run);
    let start = hw.concat([hw.constant(0, parts.ilog2()), index - u64::from(shape.elements - 1)]);
    let skew = base.above(granule_bytes.ilog2());
    let [start_place, skew] = [start, skew].map(|granule| granule.resize(place_bits).resize(place_bits + 1));
    let first = start_place + skew;
    let is_later = if start_place.as_constant() == Some(0) { hw.bit(false) } else { first.top_bit() };
    let run = [start.above(place_bits), is_later]
        .map(|field| if shape.is_steady { field } else { capture("run", !*in_run & !*flushes, field).delayed(1) });
    let position = hw.register("position", place_bits);
    let next = (*in_run | *flushes).mux(*position + u64::from(size), first.resize(place_bits));
    position.set_when(steps | *flushes, next);

    // A flush is one more store that enables nothing.
    let valid = (steps & counts | *flushes).delayed_state(1).named("placed");
    let enables = flushes.mux(granule_enables.like(0), granule_enables).delayed(1);
    let is_last = (ends_run | *flushes).delayed(1);
    let offset = position.resize(piece_granules.ilog2());
    let reach = offset.resize(offset.width() + 1) + u64::from(size);
    let spills = hw.bit(size > 1) & reach.top_bit() & reach.resize(offset.width()).any_set();
    let spills = spills & !flushes.delayed_state(1);
    flushes.drive(valid & is_last & spills);
    let completed = (valid & (reach.top_bit() | is_last)).delayed_state(1).named("completed");
    let is_awaited = hw.state("is_awaited", 1, 0);
    let awaits = gather.awaited.map_or(hw.bit(false), |awaited| stores.moves() & awaited.is_set);
    is_awaited.set(awaits | *is_awaited & *flushes);

    let mask = enables.resize(piece_granules + size - 1) << offset;
    let mask = valid.mux(mask, mask.like(0));
    let now = mask.resize(piece_granules);
    let spilled = mask.above(piece_granules).delayed_state(1).resize(piece_granules);
    let strobes = hw.state("strobes", piece_granules, 0);
    strobes.set(completed.mux(strobes.like(0), *strobes) | now | spilled);
    let granule = |((now, spilled), data): ((Wire<'h>, Wire<'h>), &Wire<'h>)| {
        capture("piece", now | spilled, spilled.mux(data.delayed(1), *data))
    };
    let turned = rotate(data, size, offset);
    let piece = Piece {
        valid: completed,
        data: hw.concat(bits(now).into_iter().zip(bits(spilled)).zip(turned.iter().cycle()).map(granule)),
        strobes: *strobes,
        place: position.above(offset.width()).delayed(1),
        ends_run: (is_last & !spills).delayed(1),
        run,
        ends_awaited: *is_awaited & !*flushes,
    };
    (piece, valid | completed)
}

/// The `granules` of `window`, turned by `offset`. They are padded to a power of two, and so repeat along a piece.
fn rotate<'h>(window: Wire<'h>, granules: u32, offset: Wire<'h>) -> Vec<Wire<'h>> {
    let period = granules.next_power_of_two();
    let granule_bits = window.width() / granules;
    let turn = |turned: Wire<'h>, digit: u32| {
        let stays = turned.width() - (granule_bits << digit);
        offset.bit(digit).mux(window.builder().concat([turned.above(stays), turned.resize(stays)]), turned)
    };
    chunks((0..period.ilog2()).fold(window.resize(period * granule_bits), turn), period)
}

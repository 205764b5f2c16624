//! Takes the loads at a cursor out of their loop's recurrence, by reading them from a stream.
//!
//! ```text
//! loop (i = 0)                           stream of `a`: from 0, by 1
//!   x = load a[i] if i < n        =>     x = its word at `i`, with no latency
//!   next select x < y, i + 1, i
//! ```
//!
//! A *cursor* is a carried value that each iteration moves by a few *places* at most, and always the same way. An index
//! that is linear in it takes the same values in the same order whatever the data says, if only at some of the places.
//! So the words of all places are fetched ahead, into a [window](hdl_lib::memory::cursor) that the slice reads.
//!
//! **Why it is right.** The loop does not write the buffer, and all else that the load must follow is complete before
//! its instance starts, which is when the stream starts too. The load loses its guard: it has no effect, and the stream
//! gives zero outside the buffer.

mod behind;
mod describe;

use super::set_route;
use crate::analysis::{Distance, Effects, Motion, Polynomial, WORD_BITS, distances};
use crate::dataflow::emit::Emitter;
use crate::dataflow::facts::Facts;
use crate::dataflow::{
    AccessInputs, Action, BufferAccess, CursorInputs, Header, NoStream, Node, NodeKind, Obstacle, Route, graph,
};
use crate::ir::{Carried, Loop, Memory, Operator, Value};
use hdl_lib::memory::cursor::{CursorShape, PLACE_BITS};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// Loads whose indices differ only by a constant: their buffer, their width, and the rest of their index.
type Family = (Memory, u32, Polynomial);

/// The cursors of one loop.
pub(in crate::dataflow) struct Cursors<'a, 'k> {
    facts: &'a Facts<'k>,
    /// The loop and those around it, the outermost first.
    nest: &'a [&'k Loop],
    head: &'a Header,
    distances: HashMap<Value, Distance>,
}

/// The families that are streamed.
pub(in crate::dataflow) struct Streams(BTreeMap<Family, Stream>);

struct Stream {
    shape: CursorShape,
    carried: Carried,
    /// The cursor, or a value a few places on.
    place: Value,
    /// What the family's index has beside the multiple of `place`.
    offset: Polynomial,
}

impl<'a, 'k> Cursors<'a, 'k> {
    pub fn new(facts: &'a Facts<'k>, nest: &'a [&'k Loop], head: &'a Header) -> Self {
        let repeat = nest.last().expect("a cursor is in a loop");
        Self { facts, nest, head, distances: distances(repeat, &facts.kernel.values, &facts.addresses.ranges) }
    }

    /// What a store's `index` gains whenever it moves, if it follows a cursor whose steps are all alike.
    pub fn store_step(&self, index: &Polynomial) -> Option<i64> {
        let Stream { shape, carried, .. } = self.stream(index).ok()?;
        let is_even = self.distances[&carried.next].amount.has_one_step();
        shape.step.checked_mul(shape.longest_step.into()).filter(|&step| is_even && step > 0)
    }

    /// Chooses among the loads of a body that is laid out. Those chosen lose their guards, so that neighbours among them
    /// can be merged before [`Streams::read`]. A `refusal` holds for all of them.
    pub fn choose(&self, emit: &mut Emitter<'_>, refusal: Option<NoStream>) -> Streams {
        let mut families: BTreeMap<Family, Vec<usize>> = BTreeMap::new();
        for (at, node) in emit.nodes.iter().enumerate() {
            let has_cursor = |(_, _, index): &Family| index.values().any(|value| self.distances.contains_key(&value));
            if let Some(family) = family(emit, node).filter(has_cursor) {
                families.entry(family).or_default().push(at);
            }
        }
        let mut streams = BTreeMap::new();
        if families.is_empty() {
            return Streams(streams);
        }
        let recurrent: HashSet<usize> = graph::recurrences(&emit.nodes).flatten().collect();
        let written: BTreeSet<Memory> = Effects::of(&self.repeat().body).writes;
        for (family, loads) in families {
            let NodeKind::Buffer(access) = emit.nodes[loads[0]].kind else { unreachable!("a family has loads") };
            let is_recurrent = loads.iter().any(|at| recurrent.contains(at));
            // What has a stride is left to the walks, unless a tap would lie in a recurrence.
            let has_stride = emit.flow.patterns[access.pattern].motions[0].is_some();
            if has_stride && !is_recurrent {
                continue;
            }
            let is_ordered = written.contains(&family.0) || loads.iter().any(|&at| !emit.nodes[at].after.is_empty());
            let outcome = self.stream(&family.2).and_then(|stream| match refusal {
                Some(refusal) => Err(refusal),
                None if is_ordered => Err(NoStream::Written),
                // A walk is smaller than a cache, and as fast for a cursor that moves by one.
                None if !is_recurrent && (!self.head.has_one_run || stream.shape.longest_step > 1) => {
                    Err(NoStream::Needless)
                }
                None => Ok(stream),
            });
            log::debug!("{}: at a cursor: {:?}", emit.nodes[loads[0]].site, outcome.as_ref().map(|it| it.shape));
            let always = emit.flow.values.bit(true);
            for at in loads {
                let node = &mut emit.nodes[at];
                match outcome {
                    Ok(_) => node.inputs = vec![AccessInputs::of(&node.inputs).index, always],
                    Err(_) if has_stride => {}
                    Err(refusal) => set_route(node, Route::OnDemand(Obstacle::Cursor(refusal))),
                }
            }
            streams.extend(outcome.ok().map(|stream| (family, stream)));
        }
        Streams(streams)
    }

    fn repeat(&self) -> &Loop {
        self.nest.last().expect("a cursor is in a loop")
    }

    /// The stream for an `index` that follows a cursor.
    fn stream(&self, index: &Polynomial) -> Result<Stream, NoStream> {
        let patterns = &self.facts.addresses.patterns;
        let mut refusal = NoStream::Mixed;
        for (held, distance) in index.values().filter_map(|value| Some((value, self.distances.get(&value)?))) {
            let Some(scale) = index.split(held).and_then(|(scale, _)| scale.as_constant()) else { continue };
            let carried = self.repeat().carried[distance.carried];
            let next = self.form(carried.next, scale, index.bits);
            // After `i += usize::from(taken)`, the index holds both terms of the next cursor.
            for (place, form) in [(held, Polynomial::value(held, index.bits)), (carried.next, next)] {
                let rest = index.plus(&form, scale.wrapping_neg());
                let is_known = |it: Value| patterns.is_invariant(it, self.nest) && !self.facts.from_arrays.contains(it);
                if !rest.values().all(is_known) {
                    continue;
                }
                match self.shape(distance.carried, place, (scale, index.bits)) {
                    Ok(shape) => return Ok(Stream { shape, carried, place, offset: rest }),
                    Err(reason) => refusal = reason,
                }
            }
        }
        Err(refusal)
    }

    /// `value` as an index of `bits` has it, in which it is multiplied by `scale`.
    fn form(&self, value: Value, scale: i64, bits: u32) -> Polynomial {
        let patterns = &self.facts.addresses.patterns;
        if bits - scale.trailing_zeros() <= WORD_BITS { patterns.low_word(value) } else { patterns.exact(value) }
    }

    /// For an index of `bits` that is `scale` times `place`, which follows the carried value at `position`.
    fn shape(&self, position: usize, place: Value, (scale, bits): (i64, u32)) -> Result<CursorShape, NoStream> {
        let (values, carried) = (&self.facts.kernel.values, self.repeat().carried[position]);
        let width = values.width(carried.current);
        let own = |value: Value| self.distances.get(&value).filter(|it| it.carried == position).ok_or(NoStream::Jumps);
        let (next, at) = (own(carried.next)?, own(place)?);
        let falls = next.amount.may_be_negative();
        let longest_step =
            next.amount.ahead(falls).filter(|&step| step > 0 && next.bits == width).ok_or(NoStream::Jumps)?;
        let reach = at.amount.ahead(falls).ok_or(NoStream::Jumps)?;
        let step = if falls { scale.wrapping_neg() } else { scale };
        let shape = CursorShape { step, falls, longest_step, reach, wraps_at: None };
        match at.bits {
            // The index wraps along with it.
            known if known + scale.trailing_zeros() >= bits => Ok(shape),
            known if known < values.width(place) => Err(NoStream::Wraps),
            known if self.cannot_wrap(carried, shape, known) => Ok(shape),
            known @ PLACE_BITS.. => Ok(CursorShape { wraps_at: Some(known), ..shape }),
            _ => Err(NoStream::Wraps),
        }
    }

    /// Whether a cursor stays within `bits` wherever it is read, by its range or by the length of its loop.
    fn cannot_wrap(&self, carried: Carried, shape: CursorShape, bits: u32) -> bool {
        let CursorShape { falls, longest_step, reach, .. } = shape;
        let has_room = |value: Value, places: u64| {
            let range = self.facts.addresses.ranges.get(value);
            hdl_lib::mask(bits)
                .checked_sub(range.max)
                .is_some_and(|above| places <= if falls { range.min } else { above })
        };
        let steps = self.head.most_iterations.unwrap_or(u64::MAX).saturating_sub(1);
        has_room(carried.current, longest_step.max(reach).into())
            || has_room(carried.init, steps.saturating_mul(longest_step.into()).saturating_add(reach.into()))
    }
}

impl Streams {
    /// Makes the chosen loads read their streams. Where those start is filled in once the layout is final.
    pub fn read(self, emit: &mut Emitter<'_>, head: &Header) {
        for at in 0..if self.0.is_empty() { 0 } else { emit.nodes.len() } {
            let Some(stream) = family(emit, &emit.nodes[at]).and_then(|family| self.0.get(&family)) else { continue };
            let NodeKind::Buffer(mut access) = emit.nodes[at].kind else { unreachable!("a family has loads") };
            // To the rest of the memory system, the load looks like the stream's own, from place zero on.
            let mut pattern = emit.flow.patterns[access.pattern].clone();
            let constant = |number: i64| Polynomial::constant(number, pattern.index.bits);
            let start = stream.offset.plus(&constant(pattern.index.constant_term()), 1);
            pattern.motions.fill(None);
            pattern.motions[0] = Some(Motion { stride: constant(stream.shape.step), start });
            access.pattern = emit.flow.patterns.push(pattern);
            access.stride = Some(stream.shape.step.saturating_mul((access.element_bits / 8).into()));
            access.route = Route::Cursor { shape: stream.shape, walk: None };

            let [cursor, place] = [stream.carried.current, stream.place]
                .map(|value| emit.apply(Operator::Bits { low: 0 }, &[value], PLACE_BITS));
            let unknown = emit.flow.values.bit(false);
            let inputs = CursorInputs {
                first_index: unknown,
                first_place: stream.carried.init,
                length: unknown,
                is_first: head.first,
                is_live: head.live,
                cursor,
                place,
            };
            (emit.nodes[at].kind, emit.nodes[at].inputs) = (NodeKind::Buffer(access), inputs.to_vec());
        }
    }
}

fn family(emit: &Emitter<'_>, node: &Node) -> Option<Family> {
    let NodeKind::Buffer(BufferAccess { memory, action: Action::Read, element_bits, pattern, .. }) = node.kind else {
        return None;
    };
    Some((memory, element_bits, emit.flow.patterns[pattern].index.base()))
}

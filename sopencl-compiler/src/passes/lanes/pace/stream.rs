//! What the accesses of a loop ask of the bus, of caches and of the ports of arrays, by their strides.

use super::{Estimator, Lanes, Profile};
use crate::analysis::{Motion, Pattern, Polynomial};
use crate::config::tuning::lanes::MOST_BANKS;
use crate::config::tuning::memory::cache_budget;
use crate::config::tuning::walks::most_taps;
use crate::ir::*;
use std::collections::BTreeMap;

/// Accesses of one loop body that move together, and so share their words of the bus or their banks.
pub(super) struct Stream {
    pub memory: Memory,
    pub kind: Kind,
    bytes: u64,
    pub pattern: Pattern,
    /// The bytes of its memory that it can reach.
    reach: u64,
    /// How many rows of a stencil it stands for.
    pub rows: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Load,
    Store,
    Atomic,
}

impl Estimator<'_, '_> {
    /// Those of the body of the last loop of `nest`.
    pub(super) fn streams(&self, nest: &[&Loop]) -> Vec<Stream> {
        let mut streams: BTreeMap<_, (Stream, Vec<Polynomial>)> = BTreeMap::new();
        for stmt in &nest[nest.len() - 1].body {
            let Some((access, value)) = stmt.kind.access().zip(stmt.kind.accessed_value()) else { continue };
            let kind = match stmt.kind {
                StmtKind::Load { .. } => Kind::Load,
                StmtKind::Store { .. } => Kind::Store,
                _ => Kind::Atomic,
            };
            let (memory, width) = (access.memory, self.kernel.values.width(value));
            let pattern = self.patterns.pattern(nest, memory, access.index, width);
            let strides: Vec<_> = pattern.motions.iter().map(|it| Some(it.as_ref()?.stride.clone())).collect();
            let has_rows = kind == Kind::Load
                && self.kernel.memories[memory].is_buffer()
                && matches!(&strides[..], [Some(_), Some(pitch), ..] if !pitch.is_zero());
            let pitch = pattern.constant_stride(1).filter(|_| has_rows).map(i64::unsigned_abs);
            let is_in_row = |other: &Polynomial| {
                other
                    .distance_to(&pattern.index)
                    .is_some_and(|it| pitch.is_none_or(|pitch| it.unsigned_abs() < pitch / 2))
            };
            // Line buffers hold rows, but not the planes of a volume.
            let plane = strides.get(2).and_then(Option::as_ref).and_then(|pitch| {
                let (product, unit) = pitch.terms().last()?;
                let amount = pattern.index.terms().find(|&(term, _)| term == product)?.1;
                Some((amount as f64 / unit as f64).round() as i64)
            });
            let key = (memory, kind as u8, plane.unwrap_or(0), strides, (!has_rows).then(|| pattern.index.base()));
            let new = || {
                let bytes = u64::from(width / 8);
                let reach = self.reach(access, bytes);
                (Stream { memory, kind, bytes, reach, pattern: pattern.clone(), rows: 0 }, Vec::new())
            };
            let (stream, rows) = streams.entry(key).or_insert_with(new);
            if rows.len() < 2 && !rows.iter().any(is_in_row) {
                rows.push(pattern.index.clone());
                stream.rows += 1;
            }
        }
        streams.into_values().map(|(stream, _)| stream).collect()
    }

    fn reach(&self, access: &Access, word_bytes: u64) -> u64 {
        let by_type = match self.kernel.memories[access.memory].kind {
            MemoryKind::Buffer(param) => self.kernel.signature.params[param].fixed_bytes(),
            _ => None,
        };
        self.ranges.get(access.index).max.saturating_add(1).saturating_mul(word_bytes).min(by_type.unwrap_or(u64::MAX))
    }

    fn follows_data(&self, stream: &Stream) -> bool {
        stream.pattern.index.values().any(|value| self.from_data.contains(value))
    }

    /// Whether `stream` is a gather whose lanes would have to do with smaller caches than one lane has.
    pub(super) fn lacks_caches(&self, stream: &Stream, lanes: Lanes<'_>) -> bool {
        let wanted = stream.reach.min(self.config.cache_bytes.into());
        stream.kind == Kind::Load
            && stream.pattern.motions[lanes.dimension].is_none()
            && self.follows_data(stream)
            && u64::from(lanes.count) * wanted > u64::from(cache_budget(self.config, lanes.count))
    }

    /// Whether a step along `dimension` moves `stream` by no more than a word of the bus.
    pub(super) fn is_near(&self, stream: &Stream, dimension: usize) -> bool {
        let line = u64::from(self.config.bus_bits / 8).max(stream.bytes);
        stream.pattern.constant_stride(dimension).is_some_and(|it| it.unsigned_abs() <= line / stream.bytes)
    }

    /// The words of the bus that an iteration moves for `stream`.
    pub(super) fn beats(&self, profile: &Profile<'_>, stream: &Stream, lanes: Lanes<'_>) -> f64 {
        let Pattern { motions, .. } = &stream.pattern;
        let comes_back = |motion: &Option<Motion>| motion.as_ref().is_none_or(|motion| motion.stride.is_zero());
        if !self.written.writes.contains(&stream.memory) && motions.iter().any(comes_back) {
            return 0.0;
        }
        let share = |dimension: usize| match stream.pattern.constant_stride(dimension) {
            Some(stride) if self.is_near(stream, dimension) => {
                (stride.unsigned_abs() * stream.bytes) as f64 / f64::from(self.config.bus_bits / 8)
            }
            _ => 1.0,
        };
        let loads = profile.streams.iter().filter(|it| it.memory == stream.memory && it.kind == Kind::Load);
        let taps: u32 = loads.map(|it| if self.is_near(it, lanes.dimension) { it.rows } else { lanes.count }).sum();
        let (count, along, across) = (f64::from(lanes.count), share(0), share(lanes.dimension));
        match lanes.dimension {
            0 => count * along,
            _ if self.is_near(stream, lanes.dimension) && self.is_near(stream, 0) => along,
            // Neighbouring columns share a burst, whether their loops run in lockstep or take turns.
            _ if self.is_near(stream, lanes.dimension) => (count * across).max(1.0),
            _ if stream.kind == Kind::Load && taps > most_taps(self.config.bus_bits) => count,
            // Stores that take turns are gathered only if they go forward.
            _ if profile.recurrence > 0.0
                && stream.kind == Kind::Store
                && stream.pattern.constant_stride(0) < Some(0) =>
            {
                count
            }
            _ => count * along,
        }
    }

    /// The cycles for which an iteration needs a port of the array of `stream`.
    pub(super) fn turns(&self, stream: &Stream, lanes: Lanes<'_>) -> f64 {
        let MemoryKind::Array { width, length, .. } = self.kernel.memories[stream.memory].kind else { return 1.0 };
        let banks = match stream.pattern.constant_stride(lanes.dimension) {
            Some(0) => return 1.0,
            // The lanes of work-items know the low bits of their ids, which mostly tell the bank.
            _ if lanes.are_items && (stream.kind == Kind::Load || !self.follows_data(stream)) => return 1.0,
            Some(stride) => MOST_BANKS.unbounded_shr(stride.trailing_zeros()).max(1),
            None => 1,
        };
        let turns = lanes.count.div_ceil(banks);
        let copies_fit =
            u64::from(turns) * u64::from(width) * u64::from(length) <= 8 * u64::from(self.config.cache_bytes);
        if stream.kind == Kind::Load && copies_fit { 1.0 } else { turns.into() }
    }
}

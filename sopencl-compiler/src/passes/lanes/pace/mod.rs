//! Estimates the cycles of a nest, with lanes in any one of its loops.
//!
//! An iteration takes as long as its busiest resource: the bus in either direction, or the ports of one memory. What
//! the lanes ask of those follows from each access's stride along the lanes' counter. Where a cache may spare the bus,
//! the estimate assumes that it does. So a wrong guess tends to build lanes that wait, and not to leave out lanes that
//! would pay. It never changes a result.

mod profile;
mod stream;

pub use profile::Profile;

use super::lockstep::declared;
use crate::Config;
use crate::analysis::{Definitions, Dependences, Effects, Patterns, Ranges, Recurrences};
use crate::config::tuning::lanes::{DRAIN_CYCLES, SCATTER_PENALTY, START_CYCLES};
use crate::ir::*;
use cranelift_entity::EntitySet;
use profile::Pause;
use std::collections::BTreeMap;
use stream::{Kind, Stream};

/// What sets a pace.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit {
    Iterations,
    Reads,
    Writes,
    Ports(Memory),
    /// A buffer is gathered from, and a cache for each lane would not fit.
    Caches(Memory),
    Pauses,
}

/// Cycles, and the limit of their greatest part.
#[derive(Clone, Copy)]
pub struct Time {
    pub cycles: f64,
    pub limit: Limit,
}

/// The lanes around a loop.
#[derive(Clone, Copy)]
struct Lanes<'a> {
    count: u32,
    /// The position of their counter among the dimensions around an access.
    dimension: usize,
    are_items: bool,
    /// The arrays of which each lane has its own.
    own: &'a EntitySet<Memory>,
}

pub struct Estimator<'a, 'k> {
    kernel: &'k Kernel,
    config: &'a Config,
    ranges: &'a Ranges,
    definitions: &'a Definitions,
    patterns: Patterns<'k>,
    recurrences: Recurrences,
    written: Effects,
    /// The values that depend on a load in a loop.
    from_data: EntitySet<Value>,
}

impl Time {
    pub fn plus(self, other: Self) -> Self {
        Self { cycles: self.cycles + other.cycles, ..self.max(other) }
    }

    fn max(self, other: Self) -> Self {
        if other.cycles > self.cycles { other } else { self }
    }
}

impl<'a, 'k> Estimator<'a, 'k> {
    pub fn new(kernel: &'k Kernel, config: &'a Config, ranges: &'a Ranges, definitions: &'a Definitions) -> Self {
        let (mut dependences, mut loaded) = (Dependences::default(), Vec::new());
        walk(&kernel.body, &mut |stmt| dependences.add(&stmt.kind));
        for block in kernel.body.iter().flat_map(|stmt| stmt.kind.blocks()) {
            walk(block, &mut |stmt| {
                stmt.kind.for_each_result(|&result| loaded.extend(stmt.kind.access().map(|_| result)));
            });
        }
        Self {
            kernel,
            config,
            ranges,
            definitions,
            patterns: Patterns::of(kernel, ranges),
            recurrences: Recurrences::of(kernel),
            written: Effects::of(&kernel.body),
            from_data: dependences.reach(loaded),
        }
    }

    /// One instance of a loop with `count` lanes.
    pub fn widened(&self, profile: &Profile<'_>, count: u32) -> Time {
        let are_items = !profile.repeat.is_sequential();
        self.within(profile, Lanes { count, dimension: 0, are_items, own: &declared(&profile.repeat.body) })
    }

    /// One instance of a loop that has no lanes, if its inner loops take these times.
    pub fn around(&self, profile: &Profile<'_>, inner: impl Iterator<Item = Time>) -> Time {
        self.instance(profile, Lanes { count: 1, dimension: 0, are_items: false, own: &EntitySet::new() }, inner)
    }

    fn within(&self, profile: &Profile<'_>, lanes: Lanes<'_>) -> Time {
        let time = |inner: &Profile<'_>| {
            self.within(inner, Lanes { dimension: lanes.dimension + inner.repeat.counters.len().max(1), ..lanes })
        };
        self.instance(profile, lanes, profile.inner.iter().map(time))
    }

    fn instance(&self, profile: &Profile<'_>, lanes: Lanes<'_>, inner: impl Iterator<Item = Time>) -> Time {
        let own = self.iteration(profile, lanes);
        let iteration =
            inner.reduce(if profile.is_pipeline { Time::max } else { Time::plus }).map_or(own, |inner| inner.max(own));
        let trips = if lanes.dimension == 0 { profile.trips.div_ceil(lanes.count.into()) } else { profile.trips };
        let drains = match profile.pause {
            Pause::Never => false,
            Pause::Beyond(most) => lanes.count > if lanes.dimension == 0 { most } else { 1 },
            Pause::Always => true,
        };
        let fetches = |it: &Stream| it.kind == Kind::Load && self.kernel.memories[it.memory].is_buffer();
        let fetch = if profile.streams.iter().any(fetches) { self.config.memory_latency } else { 0 };
        let pause = match drains {
            true => Time { cycles: DRAIN_CYCLES + f64::from(fetch), limit: Limit::Pauses },
            false if profile.repeat.is_sequential() => Time { cycles: START_CYCLES, limit: Limit::Iterations },
            false => Time { cycles: 0.0, limit: Limit::Iterations },
        };
        Time { cycles: iteration.cycles * trips as f64 * profile.rows, ..iteration }.plus(pause)
    }

    /// One iteration, without its inner loops.
    fn iteration(&self, profile: &Profile<'_>, lanes: Lanes<'_>) -> Time {
        let mut loads: BTreeMap<(Limit, bool), f64> = BTreeMap::new();
        let mut is_scattered = false;
        for stream in profile.streams.iter().filter(|stream| !lanes.own.contains(stream.memory)) {
            let (limit, cycles) = match self.kernel.memories[stream.memory].is_buffer() {
                _ if stream.kind == Kind::Atomic => {
                    let is_combined = stream.pattern.constant_stride(lanes.dimension) == Some(0);
                    (Limit::Ports(stream.memory), if is_combined { 1.0 } else { lanes.count.into() })
                }
                true if self.lacks_caches(stream, lanes) => (Limit::Caches(stream.memory), lanes.count.into()),
                true => {
                    is_scattered |= lanes.count > 1 && !self.is_near(stream, lanes.dimension);
                    (
                        if stream.kind == Kind::Load { Limit::Reads } else { Limit::Writes },
                        self.beats(profile, stream, lanes),
                    )
                }
                false => {
                    let stride = stream.pattern.constant_stride(lanes.dimension);
                    is_scattered |= lanes.count > 1 && !lanes.are_items && !matches!(stride, Some(-1..=1));
                    (Limit::Ports(stream.memory), self.turns(stream, lanes))
                }
            };
            // Each read on chip has its own copy of the array.
            let is_copied = stream.kind == Kind::Load && limit != Limit::Reads;
            let load = loads.entry((limit, is_copied)).or_default();
            *load = if is_copied { load.max(cycles) } else { *load + cycles };
        }
        let instances = profile.instances / if lanes.dimension > 0 { lanes.count.into() } else { 1.0 };
        let cycles = f64::max(profile.recurrence / instances.max(1.0), self.config.target_ii.into());
        let least = Time { cycles, limit: Limit::Iterations };
        let time = loads.into_iter().map(|((limit, _), cycles)| Time { cycles, limit }).fold(least, Time::max);
        Time { cycles: time.cycles * if is_scattered { SCATTER_PENALTY } else { 1.0 }, ..time }
    }
}

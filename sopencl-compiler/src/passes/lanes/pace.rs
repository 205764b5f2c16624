//! Estimates the cycles of a nest, with lanes in any one of its loops.
//!
//! An iteration takes as long as its busiest resource: the bus in either direction, or the ports of one memory. What the
//! lanes ask of those follows from each access's stride along the lanes' counter. Where the memory system may do better
//! than that shows, as with a cache, the estimate takes it to. So a wrong guess rather builds lanes that wait than leaves
//! out lanes that would pay. It never changes a result.

use super::lockstep::declared;
use crate::Config;
use crate::analysis::{Dependences, Effects, Motion, Pattern, Patterns, Polynomial, Ranges, Recurrences, cost};
use crate::config::tuning::lanes::*;
use crate::config::tuning::memory::cache_budget;
use crate::config::tuning::passes::SLOW_OPERATION;
use crate::config::tuning::walks::most_taps;
use crate::ir::*;
use cranelift_entity::EntitySet;
use std::collections::BTreeMap;

/// A loop, as far as its pace goes.
pub struct Profile<'k> {
    pub stmt: &'k Stmt,
    pub repeat: &'k Loop,
    pub inner: Vec<Profile<'k>>,
    /// Of its fastest counter.
    pub trips: u64,
    /// Of all its other counters.
    rows: f64,
    streams: Vec<Stream>,
    /// The cycles of its longest recurrence of slow operations.
    recurrence: f64,
    /// How many of its instances can be under way at once, and take turns to hide that.
    instances: f64,
    /// Each instance waits for the one before.
    pause: Pause,
    /// Its inner loops run side by side, in different iterations.
    pub is_pipeline: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Pause {
    Never,
    /// A gate lets instances overlap, if the lanes start at a multiple of their number. So up to this many do.
    Beyond(u32),
    Always,
}

/// Accesses of one loop body that move together, and so share their words of the bus or their banks.
struct Stream {
    memory: Memory,
    kind: Kind,
    bytes: u64,
    pattern: Pattern,
    /// The bytes of its memory that it can reach.
    reach: u64,
    /// How many rows of a stencil it stands for.
    rows: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Load,
    Store,
    Atomic,
}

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

impl Profile<'_> {
    pub fn iterations(&self) -> f64 {
        self.trips as f64 * self.rows
    }

    /// The innermost iterations of one instance.
    pub fn steps(&self) -> f64 {
        self.iterations() * self.inner.iter().map(Profile::steps).sum::<f64>().max(1.0)
    }

    /// Whether it loads several rows of a buffer that is also written. Line buffers then need all rows in one loop.
    pub fn has_stencil(&self, estimator: &Estimator<'_, '_>) -> bool {
        let is_stencil =
            |it: &Stream| it.kind == Kind::Load && it.rows > 1 && estimator.written.writes.contains(&it.memory);
        self.inner.is_empty() && self.streams.iter().any(is_stencil)
    }
}

impl<'a, 'k> Estimator<'a, 'k> {
    pub fn new(kernel: &'k Kernel, config: &'a Config, ranges: &'a Ranges) -> Self {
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
            patterns: Patterns::of(kernel, ranges),
            recurrences: Recurrences::of(kernel),
            written: Effects::of(&kernel.body),
            from_data: dependences.reach(loaded),
        }
    }

    /// The loops of `block`, which lies in `nest`. So many instances of the last loop of that can be under way.
    pub fn profiles(&self, block: &'k [Stmt], nest: &mut Vec<&'k Loop>, outer_instances: f64) -> Vec<Profile<'k>> {
        let loops =
            block.iter().filter_map(|it| if let StmtKind::Loop(repeat) = &it.kind { Some((it, repeat)) } else { None });

        let profile = |(stmt, repeat): (&'k Stmt, &'k Loop)| {
            let awaited = nest.last().map_or(Vec::new(), |outer| awaited(outer, repeat));
            let waits = !awaited.is_empty();
            let counters = nest.last().filter(|_| !waits).into_iter().flat_map(|outer| &outer.counters);
            let instances = outer_instances * counters.map(|counter| self.trips(counter, nest) as f64).product::<f64>();
            nest.push(repeat);
            let mut trips = repeat.counters.iter().map(|counter| self.trips(counter, nest));

            let streams = self.streams(nest);
            let profile = Profile {
                stmt,
                repeat,
                trips: trips.next().unwrap_or(if nest.len() == 1 { UNKNOWN_TRIPS } else { RAGGED_TRIPS }),
                rows: trips.map(|trips| trips as f64).product(),

                recurrence: self.recurrence(repeat),
                instances,
                is_pipeline: !repeat.is_sequential() || repeat.carried.is_empty() && are_apart(&repeat.body),
                pause: if waits && instances == 1.0 { pause(block, stmt, &awaited, &streams) } else { Pause::Never },
                streams,
                inner: self.profiles(&repeat.body, nest, instances),
            };
            nest.pop();
            profile
        };
        loops.map(profile).collect()
    }

    /// For a counter of the last loop of `nest`.
    fn trips(&self, counter: &Counter, nest: &[&Loop]) -> u64 {
        let [start, end, step] = [counter.start, counter.end, counter.step].map(|value| self.ranges.get(value));
        let distance = self.patterns.exact(counter.end).minus(&self.patterns.exact(counter.start));
        let constant = distance.as_constant().and_then(|it| u64::try_from(it).ok());
        let most = constant.unwrap_or(end.max.saturating_sub(start.min)).div_ceil(step.min.max(1)).max(1);
        let is_fixed = distance.values().all(|value| self.patterns.is_fixed(value));
        let is_sequential = nest[nest.len() - 1].is_sequential();
        match constant {
            Some(_) => most,
            None if is_sequential && distance.values().any(|it| self.from_data.contains(it)) => most.min(RAGGED_TRIPS),
            // The rows of a triangle are half as long as its longest.
            None if is_sequential && !is_fixed => most.div_ceil(2).min(UNKNOWN_TRIPS),
            None if nest.len() == 1 && nest[0].counters.len() == 1 && !Effects::of(&nest[0].body).has_loop => {
                most.min(FLAT_TRIPS)
            }
            None => most.min(UNKNOWN_TRIPS),
        }
    }

    fn recurrence(&self, repeat: &Loop) -> f64 {
        let delay = |current: Value| {
            let recurs = |stmt: &&Stmt| matches!(stmt.kind, StmtKind::Let { result, .. } if self.recurrences.joins(current, result));
            repeat
                .body
                .iter()
                .filter(recurs)
                .map(|stmt| cost(&stmt.kind))
                .filter(|&it| it >= SLOW_OPERATION)
                .map(latency)
                .sum::<u64>()
        };
        repeat.currents().map(delay).max().unwrap_or(0) as f64
    }

    /// Those of the body of the last loop of `nest`.
    fn streams(&self, nest: &[&Loop]) -> Vec<Stream> {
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
    fn lacks_caches(&self, stream: &Stream, lanes: Lanes<'_>) -> bool {
        let wanted = stream.reach.min(self.config.cache_bytes.into());
        stream.kind == Kind::Load
            && stream.pattern.motions[lanes.dimension].is_none()
            && self.follows_data(stream)
            && u64::from(lanes.count) * wanted > u64::from(cache_budget(self.config, lanes.count))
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

    /// Whether a step along `dimension` moves `stream` by no more than a word of the bus.
    fn is_near(&self, stream: &Stream, dimension: usize) -> bool {
        let line = u64::from(self.config.bus_bits / 8).max(stream.bytes);
        stream.pattern.constant_stride(dimension).is_some_and(|it| it.unsigned_abs() <= line / stream.bytes)
    }

    /// The words of the bus that an iteration moves for `stream`.
    fn beats(&self, profile: &Profile<'_>, stream: &Stream, lanes: Lanes<'_>) -> f64 {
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
    fn turns(&self, stream: &Stream, lanes: Lanes<'_>) -> f64 {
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

/// The memories for which `inner` must wait for the iteration of `outer` before.
fn awaited(outer: &Loop, inner: &Loop) -> Vec<Memory> {
    let own = Effects::of(&inner.body);
    let is_awaited = |memory: &Memory| {
        outer.is_sequential()
            && (own.reads.contains(memory) || own.writes.contains(memory))
            && outer.carries.get(memory).is_none_or(|&carries| carries > Carries::Forward)
    };
    Effects::of(&outer.body).writes.into_iter().filter(is_awaited).collect()
}

/// That of the loop `own` in `block`, which has `streams` and waits for the `awaited` memories.
fn pause(block: &[Stmt], own: &Stmt, awaited: &[Memory], streams: &[Stream]) -> Pause {
    let shares = |stmt: &Stmt| {
        let effects = Effects::of_stmt(stmt);
        !std::ptr::eq(stmt, own) && effects.reads.union(&effects.writes).any(|memory| awaited.contains(memory))
    };
    let alignment = |stream: &Stream| match &stream.pattern.motions[0] {
        Some(Motion { stride, start }) if stride.as_constant() == Some(1) => {
            start.terms().map(|(_, factor)| factor.trailing_zeros()).fold(u32::BITS - 1, u32::min)
        }
        _ => 0,
    };
    let least = streams.iter().filter(|it| awaited.contains(&it.memory)).map(alignment).min();
    if block.iter().any(shares) { Pause::Always } else { Pause::Beyond(1 << least.unwrap_or(u32::BITS - 1)) }
}

/// Whether no loop in `block` writes a memory that another accesses.
fn are_apart(block: &[Stmt]) -> bool {
    let mut earlier = Effects::default();
    block.iter().filter(|stmt| matches!(stmt.kind, StmtKind::Loop(_))).map(Effects::of_stmt).all(|own| {
        let is_apart = own.writes.is_disjoint(&earlier.reads)
            && !own.reads.union(&own.writes).any(|memory| earlier.writes.contains(memory));
        earlier.reads.extend(own.reads);
        earlier.writes.extend(own.writes);
        is_apart
    })
}

//! What decides the pace of each loop whatever its lanes: its iterations, its recurrences and its waits.

use super::Estimator;
use super::stream::{Kind, Stream};
use crate::analysis::{Effects, Motion, cost};
use crate::config::tuning::lanes::{FLAT_TRIPS, RAGGED_TRIPS, UNKNOWN_TRIPS, latency};
use crate::config::tuning::passes::SLOW_OPERATION;
use crate::ir::*;
use crate::passes::lanes::carried::Chain;

/// A loop, as far as its pace goes.
pub struct Profile<'k> {
    pub stmt: &'k Stmt,
    pub repeat: &'k Loop,
    pub inner: Vec<Profile<'k>>,
    /// Of its fastest counter.
    pub trips: u64,
    /// Of all its other counters.
    pub(super) rows: f64,
    pub(super) streams: Vec<Stream>,
    /// The cycles of its longest recurrence of slow operations.
    pub(super) recurrence: f64,
    /// How many of its instances can be under way at once, and take turns to hide that.
    pub(super) instances: f64,
    /// Each instance waits for the one before.
    pub(super) pause: Pause,
    /// Its inner loops run side by side, in different iterations.
    pub is_pipeline: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pause {
    Never,
    /// A gate lets instances overlap, if the lanes start at a multiple of their number. So up to this many do.
    Beyond(u32),
    Always,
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

impl<'k> Estimator<'_, 'k> {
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
                pause: match waits && instances == 1.0 {
                    true => pause(block, stmt, &awaited, &streams),
                    false if outer_instances == 1.0 && self.resumes(repeat) => Pause::Beyond(1),
                    false => Pause::Never,
                },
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

    /// Whether each instance of `repeat` needs a variable as the one before left it. Without lanes, it is then
    /// flattened.
    fn resumes(&self, repeat: &Loop) -> bool {
        let is_reduction =
            |carried: Carried| Chain::of(repeat, carried, self.definitions).is_some_and(|it| it.is_reduction);
        repeat.carried.iter().any(|&it| self.recurrences.joins(it.init, it.result) && !is_reduction(it))
    }

    fn recurrence(&self, repeat: &Loop) -> f64 {
        let delay = |current: Value| {
            let cycles = |stmt: &Stmt| match (&stmt.kind, cost(&stmt.kind)) {
                (&StmtKind::Let { result, .. }, cost @ SLOW_OPERATION..) if self.recurrences.joins(current, result) => {
                    latency(cost)
                }
                _ => 0,
            };
            repeat.body.iter().map(cycles).sum::<u64>()
        };
        repeat.currents().map(delay).max().unwrap_or(0) as f64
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

//! Forecasts the interval at which each loop will start its iterations in a run, and finds what sets it.
//!
//! A slice's schedule is only one limit. An iteration may also wait for an earlier one through memory, for its turn at
//! a port or on the bus, or for an inner loop. Each such limit is worked out alone, and the interval is the largest.
//! Where data decides, as with a hit or a miss, both cases are followed and the result is a range.
//!
//! The bus is taken to move a word each way in every cycle, for one loop at a time. Only the choice to keep a loop
//! rolled depends on a forecast.

mod chain;
mod cycles;
mod duration;
mod gates;
mod paths;
mod traffic;

pub use cycles::Cycles;

use super::Plan;
use crate::Config;
use crate::config::tuning::report::LONGEST_BOUNDED_LOOP;
use crate::dataflow::{Feedback, Issue, NodeKind, Region};
use crate::ir::Memory;
use cranelift_entity::SecondaryMap;
use paths::{Paths, Trip, Way};

pub type Paces = SecondaryMap<Region, Pace>;

#[derive(Clone, Debug, Default)]
pub struct Pace {
    /// Between the starts of two iterations, while the loop has work.
    pub interval: Cycles,
    /// The limit of the best case, and that of the worst if it is another.
    pub limits: Vec<Limit>,
    /// The cycles in which the loop starts nothing between two instances.
    pub pause: Option<Limit>,
    /// Of an instance.
    pub iterations: Cycles,
    /// From an instance's start until its last result, less the intervals of its iterations.
    overhead: Cycles,
}

#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub cycles: Cycles,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// The schedule of this part.
    Slice(usize),
    /// A way round through FIFOs. With no feedback, it is that of the exit condition.
    Recurrence {
        feedback: Option<Feedback>,
        trip: Cycles,
    },
    /// A match makes an iteration wait for a `trip`. Each matches the one `distance` before it, if that is known.
    Gate {
        feedback: Feedback,
        trip: Cycles,
        distance: Option<u32>,
    },
    /// The accesses to a buffer take turns at its ordering point.
    Turns(Memory),
    /// The accesses to a buffer may miss its cache.
    Misses(Memory),
    Bus {
        writes: bool,
    },
    InnerLoop(Region),
    /// Each iteration in flight needs a copy of the arrays that it declares.
    Slots,
    /// An iteration makes its operations on channels only after the one before has made its own.
    Channels,
}

impl Pace {
    /// The interval with the pause spread over the iterations of an instance, if their number is known.
    pub fn overall(&self) -> Option<Cycles> {
        let Some(pause) = self.pause else { return Some(self.interval) };
        let Cycles { least, most } = self.iterations;
        (least == most).then(|| self.interval + pause.cycles * Cycles::exactly(1.0 / least))
    }

    /// The cycles for which an instance keeps the sequencer.
    fn busy(&self) -> Cycles {
        self.iterations * self.interval
    }
}

impl Plan {
    pub fn paces(&self, config: &Config) -> Paces {
        let mut paces = Paces::new();
        for (region, _) in self.flow.regions.iter().rev().filter(|(_, data)| data.head.is_some()) {
            let paths = Paths::new(self, config, region, &paces);
            let trips = paths.trips();
            let mut limits = self.own_limits(region, &trips, &paths);
            limits.extend(traffic::limits(self, config, region, paths.follows_data()));
            for inner in self.flow.inner_loops(region) {
                let pause = paces[inner].pause.map_or_else(Cycles::default, |pause| pause.cycles);
                limits.push(Limit { cycles: paces[inner].busy() + pause, cause: Cause::InnerLoop(inner) });
            }
            let interval = limits.iter().fold(Cycles::exactly(1), |slowest, limit| slowest.max(limit.cycles));
            let last_interval = Cycles::exactly(interval.least.min(self.sizes[region].interval.into()));
            let pace = Pace {
                interval,
                limits: deciding(&limits),
                pause: self.wasted_on_exit(region, &trips),
                iterations: self.iterations(region),
                overhead: paths.depth().minus(last_interval),
            };
            for (inner, pause) in self.pauses(region, &trips, &paths) {
                let own = &mut paces[inner].pause;
                *own = own.filter(|own| own.cycles.most > pause.cycles.most).or(Some(pause));
            }
            paces[region] = pace;
        }
        paces
    }

    /// Those of the slices, and of the ways from one iteration to a later one.
    fn own_limits(&self, region: Region, trips: &[Trip], paths: &Paths<'_>) -> Vec<Limit> {
        let datapaths = &self.regions[region].datapaths;
        let slowest = datapaths.iter().max_by_key(|(_, it)| (it.ii, it.tightest.is_some(), it.units.is_empty()));
        let slice = slowest.map(|(&part, it)| Limit { cycles: Cycles::exactly(it.ii), cause: Cause::Slice(part) });
        slice.into_iter().chain(trips.iter().map(|trip| self.limit_of(region, trip, trip.cycles, paths))).collect()
    }

    /// What `trip` allows, if it takes so many `cycles`.
    fn limit_of(&self, region: Region, trip: &Trip, cycles: Cycles, paths: &Paths<'_>) -> Limit {
        let sizes = &self.sizes[region];
        let recurrence = |side_by_side: u32| Limit {
            cycles: cycles / side_by_side,
            cause: Cause::Recurrence { feedback: trip.way.feedback(), trip: cycles },
        };
        match trip.way {
            Way::Gate(feedback, gate) => gates::limit(self, region, gate, feedback, cycles, paths.follows_data()),
            Way::Exit if sizes.speculates => recurrence(sizes.lookahead),
            Way::Carried(_) | Way::Exit => recurrence(sizes.contexts),
            Way::Frontier(_) => recurrence(1),
            Way::Slot => Limit { cycles: cycles / sizes.slots, cause: Cause::Slots },
            Way::Baton => Limit { cycles, cause: Cause::Channels },
        }
    }

    /// The inner loops that lie on a trip must run dry between their instances. They share what else it takes.
    fn pauses(&self, region: Region, trips: &[Trip], paths: &Paths<'_>) -> Vec<(Region, Limit)> {
        let mut pauses = Vec::new();
        let sizes = &self.sizes[region];
        for trip in trips {
            let inner = match trip.way {
                Way::Slot if sizes.slots == 1 => self.flow.inner_loops(region).collect(),
                Way::Baton => self.flow.inner_loops(region).collect(),
                Way::Frontier(frontier) => {
                    // Long instances hide the wait, and short ones do not.
                    let limit = self.limit_of(region, trip, trip.idle, paths);
                    let trails = |&inner: &Region| {
                        self.flow.regions[inner].nodes.iter().any(|it| it.kind == NodeKind::Trail(frontier))
                    };
                    let trailing = self.flow.inner_loops(region).filter(trails);
                    pauses.extend(trailing.map(|inner| (inner, Limit { cycles: limit.cycles.or_none(), ..limit })));
                    continue;
                }
                Way::Exit if sizes.speculates => continue,
                Way::Carried(_) | Way::Gate(..) | Way::Exit if sizes.contexts == 1 => {
                    self.loops_on(region, trip.way.feedback())
                }
                _ => continue,
            };
            let limit = self.limit_of(region, trip, trip.idle / inner.len().max(1) as u32, paths);
            if !matches!(limit.cause, Cause::Gate { distance: Some(2..), .. }) {
                pauses.extend(inner.into_iter().map(|inner| (inner, limit)));
            }
        }
        pauses
    }

    /// The iterations that a loop issues past its exit.
    fn wasted_on_exit(&self, region: Region, trips: &[Trip]) -> Option<Limit> {
        let is_nested = self.flow.nest(region).count() > 2;
        let exit = trips.iter().find(|trip| trip.way == Way::Exit && is_nested && self.sizes[region].speculates)?;
        Some(Limit { cycles: exit.idle.or_none(), cause: Cause::Recurrence { feedback: None, trip: exit.idle } })
    }

    fn iterations(&self, region: Region) -> Cycles {
        let head = self.flow.regions[region].head.as_ref().expect("a loop has a head");
        match (head.constant_iterations(&self.flow.values), head.most_iterations) {
            (Some(known), _) if head.issue != Issue::Speculative => Cycles::exactly(known.max(1) as f64),
            (_, Some(most @ 1..=LONGEST_BOUNDED_LOOP)) => Cycles::between(1, most as f64),
            _ => Cycles::between(1, f64::INFINITY),
        }
    }
}

/// The first of the limits with the longest best case, and the first of those with the longest worst case.
fn deciding(limits: &[Limit]) -> Vec<Limit> {
    let longest = |case: fn(&Limit) -> f64| {
        let found = limits.iter().rev().max_by(|a, b| case(a).total_cmp(&case(b)));
        found.copied().filter(|limit| case(limit) > 1.0)
    };
    let best = longest(|limit| limit.cycles.least);
    let is_worse = |worst: &Limit| best.is_none_or(|best| worst.cycles.most > best.cycles.most);
    best.into_iter().chain(longest(|limit| limit.cycles.most).filter(is_worse)).collect()
}

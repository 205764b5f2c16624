//! Finds the fastest design that fits, with few simulations and no long one of a slow design.
//!
//! Compiling is cheap and simulating is not. So the search first compiles a *ladder*: designs with ever more lanes, up
//! to the last that fits. The top one runs first. Its cycles then bound every other run, and a design whose floor lies
//! above that bound does not run at all. Where the datapath is the limit, that rules out most of the ladder.
//!
//! A large design is slow to simulate, so it is not followed to its end if its lanes are mostly idle. The next one down
//! then takes its place, and only the lowest is sure to finish.
//!
//! The rest run from the bottom up, until more lanes stop paying: then the memory or a dependence is the limit, and
//! the rungs above would only be larger. Last, caches and buses change one at a time, around the best design so far.

use super::space::{BUS, CACHE, PACE, Point, Settings, Space};
use super::trial::{Trial, is_faster, while_exploring};
use crate::sim::ledger::Limit;
use hdl_lib::target::Area;
use sopencl_compiler::{ErrorKind, Result};
use std::collections::{BTreeMap, BTreeSet};

/// One doubling of the lanes may lose and the next gain, as where a loop gives up a buffer on chip for its lanes.
const STEPS_WITHOUT_GAIN: usize = 2;

/// A design that fits the budget.
pub struct Built<D> {
    pub design: D,
    pub area: Area,
    pub fingerprint: u64,
}

/// A design, or the trial that says why there is none.
pub type Compiled<D> = std::result::Result<Built<D>, Trial>;

/// What the search needs of the compiler and of the simulator.
pub trait Lab {
    type Design;

    fn build(&self, settings: Settings) -> Result<Compiled<Self::Design>>;

    /// Cycles that the workload surely needs on `design`.
    fn floor(&self, design: &Self::Design) -> u64;

    /// The workload's cycles, or none if it reaches `limit`. A `Timeout` has another cause, such as a deadlock.
    fn run(&mut self, design: &Self::Design, limit: Limit) -> Result<Option<u64>>;
}

pub fn search(space: &Space, lab: &mut impl Lab) -> Result<Vec<(Settings, Trial)>> {
    let mut search = Search { space, lab, trials: BTreeMap::new(), seen: BTreeSet::new(), best: None };
    let start = space.start();
    for point in leaner(start) {
        if search.best.is_none() {
            search.sweep(point)?;
        }
    }
    for cache in start[CACHE] + 1..space.shape()[CACHE] {
        search.try_cache(cache)?;
    }
    search.make_room_for_lanes()?;
    Ok(search.trials.into_iter().map(|(point, trial)| (space.settings(point), trial)).collect())
}

struct Search<'a, L> {
    space: &'a Space,
    lab: &'a mut L,
    trials: BTreeMap<Point, Trial>,
    /// The fingerprints of the designs that were built.
    seen: BTreeSet<u64>,
    /// Where the best design lies, and the fewest cycles of any. Of two that are as fast, the best has fewer lanes.
    best: Option<(Point, u64)>,
}

/// A design that has not run yet.
type Rung<L> = (Point, Built<<L as Lab>::Design>);

enum Build<R> {
    New(R),
    /// It fits, but there is nothing to learn from it.
    Known,
    Unfit,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Faster,
    AsFast,
    Slower,
}

impl<L: Lab> Search<'_, L> {
    /// Tries the ladder that starts at `point`, or if that does not fit, the first design below it that does.
    fn sweep(&mut self, point: Point) -> Result<()> {
        let mut ladder = self.ladder(point)?;
        if self.is_unfit(point) {
            ladder.extend(self.first_to_fit(point)?);
        }
        self.race(ladder)
    }

    /// A larger cache, on as many of the best design's lanes as it leaves room for.
    fn try_cache(&mut self, cache: usize) -> Result<()> {
        let Some((best, _)) = self.best else { return Ok(()) };
        if let Some(rung) = self.first_to_fit(moved(best, CACHE, cache))?
            && self.run(&rung)? == Outcome::Faster
        {
            // With fewer misses, more lanes may pay.
            let ladder = self.ladder(moved(rung.0, PACE, rung.0[PACE] + 1))?;
            self.climb(ladder)?;
        }
        Ok(())
    }

    /// If the budget kept the best design from more lanes, tries those with a smaller cache or a narrower bus.
    fn make_room_for_lanes(&mut self) -> Result<()> {
        let Some((best, _)) = self.best else { return Ok(()) };
        let next = moved(best, PACE, best[PACE] + 1);
        if !matches!(self.trials.get(&next), Some(Trial::TooLarge(_))) {
            return Ok(());
        }
        // If even the leanest is too large, as it is when DSPs have run out, the others need not be compiled.
        let Build::New(mut rung) = self.build([next[PACE], 0, 0])? else { return Ok(()) };
        for point in leaner(next) {
            if let Build::New(roomier) = self.build(point)? {
                rung = roomier;
                break;
            }
        }
        self.run(&rung).map(drop)
    }

    /// The new designs from `point` upwards, as far as they fit.
    fn ladder(&mut self, point: Point) -> Result<Vec<Rung<L>>> {
        let mut ladder = Vec::new();
        for pace in point[PACE]..self.space.shape()[PACE] {
            match self.build(moved(point, PACE, pace))? {
                Build::New(rung) => ladder.push(rung),
                Build::Known => {}
                Build::Unfit => break,
            }
        }
        Ok(ladder)
    }

    /// The first design from `point` downwards that fits, if it is new.
    fn first_to_fit(&mut self, point: Point) -> Result<Option<Rung<L>>> {
        for pace in (0..=point[PACE]).rev() {
            match self.build(moved(point, PACE, pace))? {
                Build::New(rung) => return Ok(Some(rung)),
                Build::Known => break,
                Build::Unfit => {}
            }
        }
        Ok(None)
    }

    /// Runs a ladder from the top until a design keeps its lanes busy, and then climbs the rest.
    fn race(&mut self, mut ladder: Vec<Rung<L>>) -> Result<()> {
        for at in (1..ladder.len()).rev() {
            if self.run_within(&ladder[at], Limit::WhileBusy)? == Outcome::Faster {
                ladder.remove(at);
                break;
            }
        }
        self.climb(ladder)
    }

    /// Runs a ladder from the bottom, while more lanes may pay.
    fn climb(&mut self, ladder: Vec<Rung<L>>) -> Result<()> {
        let mut losses = 0;
        for rung in ladder {
            let is_above_best = self.best.is_some_and(|(best, _)| best[PACE] < rung.0[PACE]);
            match self.run(&rung)? {
                Outcome::Faster => losses = 0,
                Outcome::AsFast => break,
                Outcome::Slower => losses += usize::from(is_above_best),
            }
            if losses == STEPS_WITHOUT_GAIN {
                break;
            }
        }
        Ok(())
    }

    fn is_unfit(&self, point: Point) -> bool {
        matches!(self.trials.get(&point), Some(Trial::TooLarge(_) | Trial::Refused(_)))
    }

    /// A new design counts as futile until it runs.
    fn build(&mut self, point: Point) -> Result<Build<Rung<L>>> {
        if self.trials.contains_key(&point) {
            return Ok(if self.is_unfit(point) { Build::Unfit } else { Build::Known });
        }
        let settings = self.space.settings(point);
        let (trial, build) = match self.lab.build(settings).map_err(|error| while_exploring(&error, settings))? {
            Ok(built) if self.seen.insert(built.fingerprint) => {
                (Trial::Futile { cycles: self.bound() }, Build::New((point, built)))
            }
            Ok(Built { fingerprint, .. }) => (Trial::Repeat { fingerprint }, Build::Known),
            Err(trial) => (trial, Build::Unfit),
        };
        self.trials.insert(point, trial);
        Ok(build)
    }

    /// The most cycles that count as no slower than the best.
    fn bound(&self) -> u64 {
        self.best.map_or(u64::MAX, |(_, cycles)| cycles + cycles / 100)
    }

    fn run(&mut self, rung: &Rung<L>) -> Result<Outcome> {
        let bound = self.bound();
        if self.lab.floor(&rung.1.design) > bound {
            log::debug!("{} does not run: its floor is above {bound} cycles", self.space.settings(rung.0));
            return Ok(Outcome::Slower);
        }
        self.run_within(rung, Limit::Cycles(bound))
    }

    fn run_within(&mut self, rung: &Rung<L>, limit: Limit) -> Result<Outcome> {
        let &(point, Built { ref design, area, fingerprint }) = rung;
        let settings = self.space.settings(point);
        let cycles = match self.lab.run(design, limit) {
            Err(error) if matches!(error.kind(), ErrorKind::Timeout | ErrorKind::Deadlock) => {
                log::debug!("{settings} fails: {error}");
                self.trials.insert(point, Trial::Refused(error));
                return Ok(Outcome::Slower);
            }
            cycles => cycles.map_err(|error| while_exploring(&error, settings))?,
        };
        let Some(cycles) = cycles else {
            log::debug!("{settings} is cut short");
            return Ok(Outcome::Slower);
        };
        log::debug!("{settings} takes {cycles} cycles and {area}");
        self.trials.insert(point, Trial::Ran { area, cycles, fingerprint });
        let (outcome, best) = match self.best {
            Some((best, fewest)) if !is_faster(cycles, fewest) => {
                (Outcome::AsFast, (best.min(point), fewest.min(cycles)))
            }
            _ => (Outcome::Faster, (point, cycles)),
        };
        self.best = Some(best);
        Ok(outcome)
    }
}

/// `point`, and then those with its pace and no more cache or bus. The bus narrows last.
fn leaner(point: Point) -> impl Iterator<Item = Point> {
    (0..=point[BUS]).rev().flat_map(move |bus| (0..=point[CACHE]).rev().map(move |cache| [point[PACE], bus, cache]))
}

fn moved(mut point: Point, axis: usize, to: usize) -> Point {
    point[axis] = to;
    point
}

#[cfg(test)]
mod tests {
    use super::super::space::{Choices, FASTEST_CACHES};
    use super::*;
    use sopencl_compiler::{Config, Error};

    const STEPS: u64 = 1 << 20;
    const BUDGET: u32 = 100;

    /// Stands for the compiler and the simulator, and notes the lanes of each run that is not given up as idle.
    struct Model {
        area: fn(Settings) -> u32,
        /// The cycles that the memory needs.
        memory: fn(Settings) -> u64,
        usable_lanes: u32,
        /// The lanes of a design that deadlocks.
        hangs: Option<u32>,
        runs: Vec<u32>,
    }

    impl Default for Model {
        fn default() -> Self {
            Self { area: |settings| settings.lanes, memory: |_| 0, usable_lanes: 1024, hangs: None, runs: Vec::new() }
        }
    }

    impl Lab for Model {
        type Design = Settings;

        fn build(&self, settings: Settings) -> Result<Compiled<Settings>> {
            let design = Settings { lanes: settings.lanes.min(self.usable_lanes), ..settings };
            let area = Area { luts: (self.area)(design), ..Area::default() };
            let fingerprint = (self.memory)(design) << 32 | u64::from(area.luts) << 16 | u64::from(design.lanes);
            Ok(if area.luts <= BUDGET { Ok(Built { design, area, fingerprint }) } else { Err(Trial::TooLarge(area)) })
        }

        fn floor(&self, design: &Settings) -> u64 {
            STEPS / u64::from(design.lanes)
        }

        fn run(&mut self, design: &Settings, limit: Limit) -> Result<Option<u64>> {
            if self.hangs == Some(design.lanes) {
                return Err(Error::new(ErrorKind::Timeout, "deadlocked"));
            }
            let bound = match limit {
                Limit::Cycles(cycles) => cycles,
                Limit::WhileBusy => 4 * self.floor(design),
            };
            let cycles = (self.floor(design) * u64::from(design.target_ii)).max((self.memory)(*design));
            if cycles <= bound || matches!(limit, Limit::Cycles(_)) {
                self.runs.push(design.lanes);
            }
            Ok((cycles <= bound).then_some(cycles))
        }
    }

    /// The smallest of the fastest designs, and the lanes of each run.
    fn fastest(mut model: Model) -> (String, Vec<u32>) {
        let base = Config::default().bus_bits(512);
        let space = Space::new(&Choices::default(), &FASTEST_CACHES, &base).unwrap();
        let ran = search(&space, &mut model).unwrap().into_iter().filter_map(|(settings, trial)| match trial {
            Trial::Ran { cycles, area, .. } => Some((cycles, area.luts, settings.changes(&base))),
            _ => None,
        });
        (ran.min().unwrap().2, model.runs)
    }

    #[test]
    fn where_the_datapath_is_the_limit_only_the_largest_design_runs() {
        assert_eq!(fastest(Model::default()), ("lanes(64)".into(), vec![64]));
    }

    #[test]
    fn lanes_that_are_not_built_do_not_run() {
        assert_eq!(fastest(Model { usable_lanes: 4, ..Model::default() }), ("lanes(4)".into(), vec![4]));
    }

    #[test]
    fn lanes_stop_where_the_memory_is_the_limit() {
        assert_eq!(fastest(Model { memory: |_| STEPS / 3, ..Model::default() }), ("lanes(4)".into(), vec![8, 4]));
    }

    #[test]
    fn a_design_that_hangs_is_reported_even_behind_a_faster_one() {
        let space = Space::new(&Choices::default(), &FASTEST_CACHES, &Config::default().bus_bits(512)).unwrap();
        let mut model = Model { memory: |_| STEPS / 3, hangs: Some(4), ..Model::default() };
        let mut trials = search(&space, &mut model).unwrap();
        assert_eq!(model.runs[0], 8);
        trials.retain(|(_, trial)| matches!(trial, Trial::Refused(_)));
        assert!(!trials.is_empty() && trials.iter().all(|(settings, _)| settings.lanes == 4));
    }

    #[test]
    fn lanes_that_do_harm_are_left_out() {
        let model = Model { memory: |settings| STEPS * u64::from(settings.lanes), ..Model::default() };
        assert_eq!(fastest(model), ("lanes(1)".into(), vec![2, 1, 4, 8]));
    }

    #[test]
    fn a_larger_cache_lets_more_lanes_pay() {
        let memory = |settings: Settings| if settings.cache_bytes == Some(128 << 10) { STEPS / 8 } else { 4 * STEPS };
        assert_eq!(fastest(Model { memory, ..Model::default() }).0, "lanes(8).cache_bytes(131072)");
    }

    #[test]
    fn a_leaner_memory_makes_room_for_lanes() {
        let area = |settings: Settings| settings.lanes + settings.bus_bits / 8;
        assert_eq!(fastest(Model { area, ..Model::default() }), ("lanes(64).bus_bits(256)".into(), vec![32, 64]));
    }

    #[test]
    fn units_are_shared_only_as_far_as_it_takes_to_fit() {
        let area = |settings: Settings| 300 * settings.lanes / settings.target_ii;
        assert_eq!(fastest(Model { area, ..Model::default() }), ("lanes(1).target_ii(4)".into(), vec![1]));
    }
}

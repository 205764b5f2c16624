//! Walks the grid from its smallest corner, and skips the designs that smaller ones show to be useless.
//!
//! Points at one distance from the corner run in parallel and depend only on nearer ones, so the result does not
//! depend on the number of cores.

use super::space::{BUS, PACE, Point, Settings, Space};
use super::trial::{Trial, is_faster, while_exploring};
use indicatif::ProgressBar;
use sopencl_compiler::Result;
use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::Mutex;
use std::{panic, thread};

/// Makes a trial of some settings, given the fingerprints of the designs that have run.
type Attempt<'a> = dyn Fn(Settings, &[u64]) -> Result<Trial> + Sync + 'a;

pub fn search(space: &Space, attempt: &Attempt<'_>, bar: &ProgressBar) -> Result<Vec<(Settings, Trial)>> {
    let distance = |point: &Point| point.iter().sum::<usize>();
    let mut points: Vec<Point> = space.points().collect();
    points.sort_by_key(distance);
    let mut walk = Walk { space, trials: BTreeMap::new(), cycles: BTreeMap::new() };
    for wave in points.chunk_by(|a, b| distance(a) == distance(b)) {
        let known: Vec<u64> = walk.cycles.keys().copied().collect();
        let trials = in_parallel(wave, |point| {
            let settings = space.settings(point);
            let trial = walk.foresee(point).map_or_else(|| attempt(settings, &known), Ok);
            bar.inc(1);
            trial.map_err(|error| while_exploring(&error, settings))
        });
        for (point, trial) in trials {
            walk.record(point, trial?);
        }
    }
    Ok(walk.trials.into_iter().map(|(point, trial)| (space.settings(point), trial)).collect())
}

struct Walk<'a> {
    space: &'a Space,
    trials: BTreeMap<Point, Trial>,
    /// By fingerprint.
    cycles: BTreeMap<u64, u64>,
}

impl Walk<'_> {
    fn record(&mut self, point: Point, trial: Trial) {
        if let Trial::Ran { cycles, fingerprint, .. } = trial {
            self.cycles.insert(fingerprint, cycles);
        }
        self.trials.insert(point, trial);
    }

    /// What the neighbours tell of `point`, if that is enough to skip it.
    fn foresee(&self, point: Point) -> Option<Trial> {
        let [lanes, before] = [Some(point), back(point, PACE)].map(|at| at.map(|at| self.space.settings(at).lanes));
        if let Some(Trial::TooLarge(area)) = back(point, PACE).map(|smaller| &self.trials[&smaller])
            && before < lanes
        {
            return Some(Trial::TooLarge(*area));
        }
        // If one step gained nothing, the limit lies elsewhere. That is not so of a cache, which helps all at once.
        let levelled = |axis| {
            let (last, earlier) =
                (self.cycles_at(back(point, axis)?)?, self.cycles_at(back(back(point, axis)?, axis)?)?);
            (!is_faster(last, earlier)).then_some(last)
        };
        levelled(PACE).or_else(|| levelled(BUS)).map(|cycles| Trial::Futile { cycles })
    }

    fn cycles_at(&self, point: Point) -> Option<u64> {
        match &self.trials[&point] {
            Trial::Ran { cycles, .. } | Trial::Futile { cycles } => Some(*cycles),
            Trial::Repeat { fingerprint } => Some(self.cycles[fingerprint]),
            Trial::TooLarge(_) | Trial::Refused(_) => None,
        }
    }
}

fn back(mut point: Point, axis: usize) -> Option<Point> {
    point[axis] = point[axis].checked_sub(1)?;
    Some(point)
}

fn in_parallel<T: Send>(points: &[Point], work: impl Fn(Point) -> T + Sync) -> BTreeMap<Point, T> {
    let queue = Mutex::new(points.iter().copied());
    let next = || queue.lock().expect("taking a point cannot panic").next();
    let worker = || std::iter::from_fn(next).map(|point| (point, work(point))).collect::<Vec<_>>();
    thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let workers: Vec<_> = (0..cores.min(points.len())).map(|_| scope.spawn(worker)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap_or_else(|why| panic::resume_unwind(why))).collect()
    })
}

#[cfg(test)]
mod tests {
    use super::super::space::{Choices, FRONT_CACHES};
    use super::*;
    use hdl_lib::target::Area;
    use sopencl_compiler::Config;

    /// The slower of the datapath and the bus decides, and only the largest cache holds the data.
    fn model(Settings { lanes, target_ii, bus_bits, cache_bytes }: Settings) -> (u32, u64) {
        let cache_bytes = cache_bytes.unwrap();
        let traffic = if cache_bytes < 32 << 10 { 1 << 22 } else { 1 << 19 };
        (
            1000 * lanes / target_ii + bus_bits + cache_bytes / 64,
            (4096 * target_ii / lanes).max(traffic / bus_bits).into(),
        )
    }

    #[test]
    fn pruning_skips_designs_but_none_that_is_best() -> Result<()> {
        let space = Space::new(&Choices::default(), &FRONT_CACHES, &Config::default())?;
        let attempt = |settings, _: &[u64]| {
            let (luts, cycles) = model(settings);
            Ok(Trial::Ran { area: Area { luts, ..Area::default() }, cycles, fingerprint: luts.into() })
        };
        let trials = search(&space, &attempt, &ProgressBar::hidden())?;
        let (ran, skipped): (Vec<_>, Vec<_>) = trials.iter().partition(|(_, trial)| matches!(trial, Trial::Ran { .. }));
        assert!(skipped.len() > ran.len() / 2, "{} skipped, {} ran", skipped.len(), ran.len());
        for (settings, _) in skipped {
            let (luts, cycles) = model(*settings);
            let mut rivals = ran.iter().map(|(rival, _)| model(*rival));
            assert!(rivals.any(|rival| rival.0 <= luts && rival.1 <= cycles), "{settings}");
        }
        Ok(())
    }
}

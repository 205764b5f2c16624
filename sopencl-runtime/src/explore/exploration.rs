//! What a search found.

use super::space::Settings;
use super::trial::{Trial, is_faster};
use super::{Explorer, plot};
use crate::design::{Design, Synthesis};
use crate::launch::Kernel;
use hdl_lib::target::Area;
use sopencl_compiler::{Config, Error, ErrorKind, Result};
use std::path::Path;
use std::{fmt, fs, iter};

/// One design that ran the workload. `Display` prints the calls that make its settings from the base, as in
/// `lanes(8).bus_bits(256)`.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub(super) settings: Settings,
    config: Config,
    changes: String,
    area: Area,
    cycles: u64,
}

impl Candidate {
    /// The settings that build this design.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The estimate of its area.
    pub fn area(&self) -> Area {
        self.area
    }

    /// What the workload took.
    pub fn cycles(&self) -> u64 {
        self.cycles
    }

    /// The mean of its shares of the target's four resources, in percent.
    pub(super) fn size(&self) -> f64 {
        let amounts = iter::zip(self.area.amounts(), self.config.chosen_target().capacity().amounts());
        25.0 * amounts.map(|(used, all)| f64::from(used) / f64::from(all)).sum::<f64>()
    }
}

impl fmt::Display for Candidate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.changes)
    }
}

/// The designs that an [`Explorer`] measured. `Display` prints the Pareto front as a table.
pub struct Exploration<K> {
    compile: fn(&Config) -> Result<Design<K>>,
    budget: Area,
    need: Option<u64>,
    /// The smallest first.
    candidates: Vec<Candidate>,
    front: Vec<Candidate>,
    trials: Vec<(Settings, Trial)>,
}

impl<K: Kernel> Exploration<K> {
    pub(super) fn new(explorer: &Explorer<K>, trials: Vec<(Settings, Trial)>) -> Self {
        let candidate = |&(settings, ref trial): &(Settings, Trial)| match *trial {
            Trial::Ran { area, cycles, .. } => {
                let config = settings.apply(&explorer.base);
                Some(Candidate { settings, config, changes: settings.changes(&explorer.base), area, cycles })
            }
            _ => None,
        };
        let mut candidates: Vec<Candidate> = trials.iter().filter_map(candidate).collect();
        candidates.sort_by(|a, b| a.size().total_cmp(&b.size()).then(a.cycles.cmp(&b.cycles)));
        let front = front(&candidates, explorer.need);
        Self { compile: explorer.compile, budget: explorer.budget, need: explorer.need, candidates, front, trials }
    }

    /// The designs that fit the budget and are at least 1% faster than those before them, the smallest first.
    ///
    /// A design's size is the mean of its shares of the target's LUTs, flip-flops, DSPs and block RAMs.
    pub fn front(&self) -> &[Candidate] {
        &self.front
    }

    /// The smallest design that is [fast enough](Explorer::within_cycles), or with no such need the fastest.
    ///
    /// If there is none, a [`Config`](ErrorKind::Config) error tells how near the search came.
    pub fn best(&self) -> Result<&Candidate> {
        best(&self.front, self.need).ok_or_else(|| self.shortfall())
    }

    /// The best design that still fits the budget once [synthesized](Design::synthesize), and what Yosys measured.
    ///
    /// Where the estimate was too low, it goes on to the next best.
    pub fn confirm(&self) -> Result<(Candidate, Synthesis)> {
        let (mut left, mut candidate) = (self.candidates.clone(), self.best()?.clone());
        loop {
            let synthesis = (self.compile)(&candidate.config)?.synthesize(candidate.config.chosen_target())?;
            if synthesis.area().fits(self.budget) {
                return Ok((candidate, synthesis));
            }
            left.retain(|other| other.settings != candidate.settings);
            candidate = best(&front(&left, self.need), self.need).cloned().ok_or_else(|| {
                let settings = candidate.settings;
                let area = synthesis.area();
                Error::new(ErrorKind::Config, format!("no design fits once synthesized: {settings} takes {area}"))
            })?;
        }
    }

    /// Draws cycles against size for every design that ran, as SVG. It makes the file's folder if need be.
    pub fn plot(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        if self.candidates.is_empty() {
            return Err(self.shortfall());
        }
        let picture = plot::draw(&self.candidates, &self.front, best(&self.front, self.need));
        let written = picture.and_then(|picture| {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(path, picture)
        });
        written.map_err(|error| Error::cannot_write(path, &error))
    }

    fn shortfall(&self) -> Error {
        let too_large = self.trials.iter().filter_map(|(_, trial)| match trial {
            Trial::TooLarge(area) => Some(area),
            _ => None,
        });
        let fastest = self.candidates.iter().min_by_key(|candidate| candidate.cycles);
        let message = match (fastest, too_large.min_by_key(|area| area.luts)) {
            (Some(Candidate { settings, cycles, .. }), _) => {
                format!("no design within the budget is fast enough: the fastest, {settings}, takes {cycles} cycles")
            }
            (None, Some(area)) => format!("no design fits {}: the one with the fewest LUTs takes {area}", self.budget),
            (None, None) => return self.refusals().next().expect("some design was tried").1.clone(),
        };
        Error::new(ErrorKind::Config, message)
    }
}

impl<K> Exploration<K> {
    fn refusals(&self) -> impl Iterator<Item = (&Settings, &Error)> {
        self.trials.iter().filter_map(|(settings, trial)| match trial {
            Trial::Refused(error) => Some((settings, error)),
            _ => None,
        })
    }
}

/// The first design to meet `need` belongs to the front however little it gains.
fn front(by_size: &[Candidate], need: Option<u64>) -> Vec<Candidate> {
    let mut front: Vec<Candidate> = Vec::new();
    for candidate in by_size {
        let meets_need_first =
            |last: &Candidate| need.is_some_and(|need| (candidate.cycles..last.cycles).contains(&need));
        if front.last().is_none_or(|last| is_faster(candidate.cycles, last.cycles) || meets_need_first(last)) {
            front.push(candidate.clone());
        }
    }
    front
}

fn best(front: &[Candidate], need: Option<u64>) -> Option<&Candidate> {
    need.map_or(front.last(), |need| front.iter().find(|candidate| candidate.cycles <= need))
}

impl<K> fmt::Display for Exploration<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "lanes   II  bus  cache      cycles    LUTs  flip-flops  DSPs  RAMs   size")?;
        let best = best(&self.front, self.need).map(|best| best.settings);
        for candidate @ Candidate { settings, area, cycles, .. } in &self.front {
            let Settings { lanes, target_ii, bus_bits, .. } = settings;
            let size = candidate.size();
            let Area { luts, flip_flops, dsps, block_rams } = area;
            write!(f, "{lanes:5} {target_ii:4} {bus_bits:4} {:>6} {cycles:11} ", settings.cache_label())?;
            let mark = if best == Some(*settings) { "  best" } else { "" };
            writeln!(f, "{luts:7} {flip_flops:11} {dsps:5} {block_rams:5} {size:5.1}%{mark}")?;
        }
        let too_large = self.trials.iter().filter(|(_, trial)| matches!(trial, Trial::TooLarge(_))).count();
        let all = self.trials.len();
        let ran = self.candidates.len();
        let refused = self.refusals().count();
        let pruned = all - ran - too_large - refused;
        write!(f, "{all} designs: {ran} ran, {too_large} over the budget, {pruned} pruned, {refused} failed")?;
        self.refusals().take(1).try_for_each(|(settings, error)| write!(f, ", such as {settings}: {error}"))
    }
}

impl<K> fmt::Debug for Exploration<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Exploration").field("front", &self.front).finish_non_exhaustive()
    }
}

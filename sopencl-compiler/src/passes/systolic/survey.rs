//! Finds the nests of a kernel that get arrays, and gives each array its shape.

use super::checks::Unplaced;
use super::contraction::Contraction;
use super::model::Model;
use super::nest::{Facts, Nest};
use super::search;
use super::shape::Shape;
use crate::Config;
use crate::analysis::Effects;
use crate::config::tuning::dataflow::UNKNOWN_ITERATIONS;
use crate::config::tuning::systolic::{FEWEST_STEPS_BETWEEN_WAITS, LEAST_GAIN, MOST_PHASES};
use crate::ir::{Kernel, Loop, Stmt, StmtKind};
use crate::passes::LARGEST_KERNEL;

pub struct Survey<'k> {
    pub kernel: &'k Kernel,
    pub arrays: Vec<Array<'k>>,
    /// Why other nests get none.
    pub notes: Vec<String>,
    /// Checks that alone keep a nest from its array.
    pub unplaced: Vec<Unplaced<'k>>,
}

pub struct Array<'k> {
    /// From its first nest to its last.
    pub stmts: &'k [Stmt],
    pub phases: Vec<Contraction<'k>>,
    pub shape: Shape,
    /// A guess at how often it runs in a launch.
    runs: f64,
}

struct Surveyor<'k, 'a> {
    survey: Survey<'k>,
    config: &'a Config,
    facts: Facts<'k>,
    /// The open loops, the outermost first.
    around: Vec<&'k Loop>,
}

impl<'k> Survey<'k> {
    pub fn of(kernel: &'k Kernel, config: &Config) -> Self {
        let survey = Self { kernel, arrays: Vec::new(), notes: Vec::new(), unplaced: Vec::new() };
        let mut surveyor = Surveyor { survey, config, facts: Facts::of(kernel), around: Vec::new() };
        surveyor.block(&kernel.body, 1.0);
        surveyor.survey.balance(config);
        surveyor.survey
    }

    pub fn nests(&self) -> usize {
        self.arrays.iter().map(|array| array.phases.len()).sum()
    }

    /// Chooses each shape again in view of the others, so that an array with little work gets few lanes.
    fn balance(&mut self, config: &Config) {
        let measure = |array: &Array<'_>| {
            let model = Model::new(&array.phases, config);
            (array.runs * model.cycles(&array.shape), model.area(&array.shape).0)
        };
        let own: Vec<(f64, f64)> = self.arrays.iter().map(measure).collect();
        let all = own.iter().fold((0.0, 0.0), |all, own| (all.0 + own.0, all.1 + own.1));
        for (array, (cycles, luts)) in self.arrays.iter_mut().zip(&own).filter(|_| own.len() > 1) {
            let mut model = Model::new(&array.phases, config);
            model.others = ((all.0 - cycles) / array.runs, all.1 - luts);
            if let Some(shape) = search::best(&model, array.shape.lanes()) {
                array.shape = shape;
            }
        }
    }
}

impl<'k> Surveyor<'k, '_> {
    fn block(&mut self, mut block: &'k [Stmt], runs: f64) {
        while let [first, ..] = block {
            let array = self.array(block, runs);
            block = &block[array.as_ref().map_or(1, |array| array.stmts.len())..];
            match (array, &first.kind) {
                (Some(array), _) => self.survey.arrays.push(array),
                // The lanes of a work-item loop that is no band are better spent on its work-items.
                (None, StmtKind::Loop(repeat)) if repeat.is_sequential() => {
                    let trips = repeat.counters.first().and_then(|it| self.survey.kernel.values.trips(it.bounds()));
                    self.around.push(repeat);
                    self.block(&repeat.body, runs * trips.unwrap_or(UNKNOWN_ITERATIONS).max(1) as f64);
                    self.around.pop();
                }
                _ => {}
            }
        }
    }

    /// The one for the nests at the start of `block`. What lies between them can go first: it reads no memory, and a
    /// nest always ends, so a check after it would surely be reached.
    fn array(&mut self, block: &'k [Stmt], runs: f64) -> Option<Array<'k>> {
        let (mut phases, mut length) = (vec![self.contraction(&block[0], true)?], 1);
        let is_between = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Let { .. } | StmtKind::Check { .. });
        while let Some(skipped) =
            block[length..].iter().position(|stmt| !is_between(stmt)).filter(|_| phases.len() < MOST_PHASES)
            && let Some(next) = self.contraction(&block[length + skipped], false).filter(|next| phases[0].serves(next))
        {
            phases.push(next);
            length += skipped + 1;
        }
        let model = Model::new(&phases, self.config);
        if self.is_in_recurrence(&block[..length]) && model.steps(|extent| extent.likely) < FEWEST_STEPS_BETWEEN_WAITS {
            self.refuse(&block[0], "it is short, and would wait each time for what the loop around it stores");
            return None;
        }
        let room = (LARGEST_KERNEL / phases[0].step.nodes.len() as u64).clamp(1, self.config.lanes.into());
        let shape = search::best(&model, room as u32)
            .filter(|shape| model.cycles(shape) * LEAST_GAIN <= model.steps(|extent| extent.likely));
        if shape.is_none() {
            self.refuse(&block[0], "filling its tiles would take too long");
        }
        Some(Array { stmts: &block[..length], shape: shape?, phases, runs })
    }

    /// Whether `nests` read a buffer that a loop around them writes.
    fn is_in_recurrence(&self, nests: &[Stmt]) -> bool {
        let written = Effects::of(self.around.first().map_or(&[], |outermost| &outermost.body)).writes;
        Effects::of(nests).reads.intersection(&written).any(|&memory| self.survey.kernel.memories[memory].is_buffer())
    }

    /// Records why `stmt` is none only if it `is_first`. Any other will be looked at again.
    fn contraction(&mut self, stmt: &'k Stmt, is_first: bool) -> Option<Contraction<'k>> {
        let nest = Nest::find(self.survey.kernel, &self.facts, &self.around, stmt)?;
        match Contraction::new(nest, &self.around, &self.facts, self.config) {
            Ok(found) if found.transfers.unplaced.is_empty() => return Some(found),
            _ if !is_first => {}
            Ok(Contraction { nest, transfers, .. }) => {
                let checks = transfers.unplaced.iter().map(|&at| nest.stmts[at]).collect();
                self.survey.unplaced.push(Unplaced { reduction: nest.reduction[0].0, checks });
                self.refuse(stmt, "a check of its inner loop must be made in every step");
            }
            Err(why) => self.refuse(stmt, why),
        }
        None
    }

    fn refuse(&mut self, stmt: &Stmt, why: &str) {
        self.survey.notes.push(format!("{}: gets no systolic array, as {why}", stmt.site));
    }
}

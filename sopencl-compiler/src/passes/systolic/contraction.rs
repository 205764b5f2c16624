//! A nest that can run on an array, with all that is known of it before a shape is chosen.

use super::nest::{Facts, Nest, Refusal};
use super::slope::Slopes;
use super::step::{self, Bindings, Step};
use super::transfer::{Planner, Transfers};
use crate::Config;
use crate::analysis::Nests;
use crate::config::tuning::systolic::{LIKELY_EXTENT, LIKELY_SAMPLES, LIKELY_TAPS, LONGEST_SIDE, SMALL_LAUNCH_DIVISOR};
use crate::ir::{Counter, Expr, Loop, Operator, StmtKind, Value};

pub struct Contraction<'k> {
    pub nest: Nest<'k>,
    pub step: Step,
    pub bindings: Bindings,
    pub transfers: Transfers,
    pub extents: Vec<Extent>,
    /// A block of sums is skipped unless all these are set in one of its lanes.
    pub cheap_guards: Vec<Value>,
}

/// What is known of the iterations along one dimension.
#[derive(Clone, Copy)]
pub struct Extent {
    pub likely: u64,
    /// What a small launch would have.
    pub small: u64,
    pub longest: u64,
    pub is_constant: bool,
}

impl<'k> Contraction<'k> {
    /// `nest` lies in the loops `around`.
    pub fn new(nest: Nest<'k>, around: &[&'k Loop], facts: &Facts<'k>, config: &Config) -> Result<Self, Refusal> {
        nest.check_order()?;
        let (step, bindings) = step::extract(&nest)?;
        let transfers = Planner::new(&nest, around, facts, config).plan(&bindings.staged)?;
        // A dimension of the range that nothing reads surely has size one.
        let guess = |counter: &Counter| if nest.reads(counter.index) { LIKELY_EXTENT } else { 1 };
        let mut guesses = Vec::from_iter(nest.counters.iter().map(guess));
        guesses[nest.independent()..].fill(LIKELY_EXTENT);
        for axis in transfers.fills.iter().flat_map(|fill| &fill.axes) {
            let Some((other, _)) = axis.slide else { continue };
            guesses[axis.dimension] = LIKELY_TAPS;
            guesses[other] = if nest.rank == 1 { LIKELY_SAMPLES } else { LIKELY_EXTENT };
        }
        let extent = |(dimension, guess)| Extent::of(&nest, around, &facts.nests, dimension, guess);
        let extents: Vec<Extent> = guesses.into_iter().enumerate().map(extent).collect();
        if extents.iter().any(|extent| extent.longest == 0) {
            return Err("one of its loops never runs");
        }
        Ok(Self { cheap_guards: nest.cheap_guards(&facts.definitions), nest, step, bindings, transfers, extents })
    }

    /// Whether the array of this one can serve `other`.
    pub fn serves(&self, other: &Self) -> bool {
        let widths = |it: &Self| {
            Vec::from_iter(it.nest.counters.iter().map(|counter| it.nest.kernel.values.width(counter.index)))
        };
        let (own, others) = (&self.transfers, &other.transfers);
        self.step == other.step
            && widths(self) == widths(other)
            && self.nest.fold.is_none()
            && other.nest.fold.is_none()
            && own.epilogue.axes == others.epilogue.axes
            && own.fills.len() == others.fills.len()
            && own.fills.iter().zip(&others.fills).all(|(a, b)| a.members == b.members && a.has_axes(&b.axes))
    }
}

/// The first of `phases` whose tiles can take the fill at `fill` of `phase`.
pub fn owner(phases: &[Contraction<'_>], phase: usize, fill: usize) -> usize {
    let axes = |phase: usize| &phases[phase].transfers.fills[fill].axes;
    (0..phase).find(|&earlier| axes(earlier) == axes(phase)).unwrap_or(phase)
}

impl Extent {
    /// `guess` serves if nothing tells the number of iterations.
    fn of(nest: &Nest<'_>, around: &[&Loop], nests: &Nests<'_>, dimension: usize, guess: u64) -> Self {
        let (counter, values) = (nest.counters[dimension], &nest.kernel.values);
        if let Some(trips) = values.trips(counter.bounds()) {
            return Self { likely: trips, small: trips, longest: trips, is_constant: true };
        }
        let longest = nests.ranges.get(counter.end).max.saturating_sub(nests.ranges.get(counter.start).min);
        // The type of a buffer often tells how far a counter goes.
        let slopes = Slopes::guessed(nest, dimension);
        let limits = nest.stmts.iter().filter_map(|stmt| match &stmt.kind {
            StmtKind::Let { expr: Expr::Apply(Operator::Less, sides), .. } if slopes.constant(sides[0]) == Some(1) => {
                values.as_constant(sides[1]).filter(|&limit| limit > 1)
            }
            _ => None,
        });
        let likely = limits.min().unwrap_or(guess).min(longest);
        // A small bound that moves with an outer loop is that of a triangle.
        let moves = |bound: Value| around.first().is_some_and(|&outermost| !nests.is_invariant(bound, &[outermost]));
        let is_triangle = longest <= u64::from(LONGEST_SIDE) && (moves(counter.start) || moves(counter.end));
        let likely = if is_triangle { likely.div_ceil(2) } else { likely };
        Self {
            likely,
            small: likely.min(guess.div_ceil(SMALL_LAUNCH_DIVISOR).max(LIKELY_TAPS)),
            longest,
            is_constant: false,
        }
    }
}

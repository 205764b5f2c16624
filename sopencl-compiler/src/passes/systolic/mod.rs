//! Runs a contraction, such as a matrix product or a convolution, on an array of lanes that is fed from tiles.
//!
//! ```text
//! loop (i) loop (j)                       tiled (j0) (i0)
//!   s = loop (k) (s = 0)                    loop (k0)
//!     next s + a[i][k] * b[k][j]    =>        fill a tile of a; fill a tile of b
//!   store c[i][j], s                          the array: 4 × 4 sums take 8 steps each in a cycle
//!                                           the epilogue: store the tile of c
//! ```
//!
//! `nest.rs` finds the loops, `step.rs` what the lanes compute, and `transfer.rs` what feeds them. `search.rs` picks a
//! shape by `model.rs`, and `build.rs` builds it.
//!
//! **Why it is right.** The band's iterations are independent, so their parts may mix in any order. Each keeps its own:
//! its sums take their steps in order, and all its stores are in the epilogue, in order. Only loads move ahead, and none
//! that follows a store to its memory. A load may run where the program would not, but only if it is in range. Every
//! check that can fail is made for the same values as before, and for no others.

mod area;
mod array;
mod build;
mod model;
mod nest;
mod search;
mod shape;
mod slope;
mod step;
mod sweep;
mod tiles;
mod transfer;

use super::LARGEST_KERNEL;
use super::lanes::BuiltLanes;
use super::rewrite::{Pass, Rewriter, rewrite};
use crate::Config;
use crate::analysis::{Nests, from_arrays};
use crate::config::tuning::systolic::{LEAST_GAIN, LIKELY_EXTENT, LIKELY_SAMPLES, LIKELY_TAPS, LONGEST_SIDE};
use crate::ir::{Expr, Kernel, Loop, LoopKind, Operator, Stmt, StmtKind, Value};
use cranelift_entity::EntitySet;
use model::{Extent, Model};
use nest::{Nest, Refusal};
use shape::Shape;
use slope::Slopes;
use step::{Bindings, Step};
use transfer::{Planner, Transfers};

/// Whether these settings allow arrays. A card paces and splits the outermost loop, and compute units share it.
pub fn is_wanted(config: &Config) -> bool {
    config.lanes > 1 && config.compute_units == 1 && config.on_card.card.is_none()
}

/// Gives nothing if no nest gets an array. Adds to `notes`, for the report, what it did and what it could not do.
pub fn run(kernel: &Kernel, config: &Config, notes: &mut Vec<String>, built: &mut BuiltLanes) -> Option<Kernel> {
    if !is_wanted(config) {
        return None;
    }
    let (nests, from_arrays) = (Nests::of(kernel), from_arrays(kernel));
    let mut pass =
        Systolic { kernel, config, nests, from_arrays, around: Vec::new(), notes, built, has_changed: false };
    let changed = rewrite(kernel, &mut pass);
    pass.has_changed.then_some(changed)
}

/// A nest that can run on an array.
pub struct Contraction<'k> {
    nest: Nest<'k>,
    step: Step,
    bindings: Bindings,
    transfers: Transfers,
    extents: Vec<Extent>,
}

impl Contraction<'_> {
    /// Whether the array and the tiles of this one can serve `other`.
    fn serves(&self, other: &Self) -> bool {
        let outline = |it: &Self| {
            let widths =
                Vec::from_iter(it.nest.counters.iter().map(|counter| it.nest.kernel.values.width(counter.index)));
            let all = it.transfers.fills.iter().chain([&it.transfers.epilogue]);
            (widths, Vec::from_iter(all.map(|transfer| (transfer.axes.clone(), transfer.members.clone()))))
        };
        self.step == other.step && outline(self) == outline(other)
    }
}

struct Systolic<'k, 'a> {
    kernel: &'k Kernel,
    config: &'a Config,
    nests: Nests<'k>,
    from_arrays: EntitySet<Value>,
    /// The open loops, the outermost first. All are sequential.
    around: Vec<&'k Loop>,
    notes: &'a mut Vec<String>,
    built: &'a mut BuiltLanes,
    has_changed: bool,
}

impl<'k> Pass<'k> for Systolic<'k, '_> {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let StmtKind::Loop(repeat) = &stmt.kind else { return self.copy(r, stmt) };
        self.around.push(repeat);
        self.copy(r, stmt);
        self.around.pop();
    }

    fn block(&mut self, r: &mut Rewriter<'k>, mut block: &'k [Stmt]) {
        let outer = r.new.site;
        while let [first, ..] = block {
            let (phases, length) = self.phases(block);
            let shape = self.choose(&phases);
            let taken = if shape.is_some() { length } else { 1 };
            for stmt in block[..taken].iter().filter(|it| shape.is_none() || !matches!(it.kind, StmtKind::Loop(_))) {
                r.new.site = stmt.site;
                self.stmt(r, stmt);
            }
            if let Some(shape) = shape {
                r.new.site = first.site;
                build::build(r, &phases, &shape);
            }
            block = &block[taken..];
        }
        r.new.site = outer;
    }
}

impl<'k> Systolic<'k, '_> {
    /// The nests at the start of `block` that can share an array, and how many statements they span. What lies between
    /// them can go first: it reads no memory, and a nest always ends, so a check after it would surely be reached.
    fn phases(&mut self, block: &'k [Stmt]) -> (Vec<Contraction<'k>>, usize) {
        let (mut phases, mut length) = (Vec::<Contraction<'k>>::new(), 0);
        for (at, stmt) in block.iter().enumerate() {
            if at > 0 && matches!(stmt.kind, StmtKind::Let { .. } | StmtKind::Check { .. }) {
                continue;
            }
            // The lanes of a work-item loop that is no band are better spent on its work-items.
            let is_free = self.around.iter().all(|repeat| repeat.is_sequential());
            let nest = is_free.then(|| Nest::find(self.kernel, &self.nests, &self.around, stmt)).flatten();
            match nest.map(|nest| self.contraction(nest)) {
                Some(Ok(next)) if phases.first().is_none_or(|first| first.serves(&next)) => phases.push(next),
                Some(Err(why)) if at == 0 => {
                    self.note(format!("{}: gets no systolic array, as {why}", stmt.site));
                    break;
                }
                _ => break,
            }
            length = at + 1;
        }
        (phases, length)
    }

    fn contraction(&self, nest: Nest<'k>) -> Result<Contraction<'k>, Refusal> {
        nest.check_order()?;
        let (step, bindings) = step::extract(&nest)?;
        let transfers =
            Planner::new(&nest, &self.nests.ranges, self.config).plan(&bindings.staged, &self.from_arrays)?;
        let mut guesses = vec![LIKELY_EXTENT; nest.counters.len()];
        for axis in transfers.fills.iter().flat_map(|fill| &fill.axes) {
            let Some((other, _)) = axis.slide else { continue };
            guesses[axis.dimension] = LIKELY_TAPS;
            guesses[other] = if nest.rank == 1 { LIKELY_SAMPLES } else { LIKELY_EXTENT };
        }
        let extents = Vec::from_iter(guesses.into_iter().enumerate().map(|(at, guess)| self.extent(&nest, at, guess)));
        if extents.iter().any(|extent| extent.longest == 0) {
            return Err("one of its loops never runs");
        }
        Ok(Contraction { nest, step, bindings, transfers, extents })
    }

    fn extent(&self, nest: &Nest<'k>, dimension: usize, guess: u64) -> Extent {
        let (counter, ranges) = (nest.counters[dimension], &self.nests.ranges);
        if let Some(trips) = self.kernel.values.trips(counter.bounds()) {
            return Extent { likely: trips, longest: trips, is_constant: true };
        }
        let longest = ranges.get(counter.end).max.saturating_sub(ranges.get(counter.start).min);
        // The type of a buffer often tells how far a counter goes.
        let slopes = Slopes::guessed(nest, dimension);
        let limits = nest.stmts.iter().filter_map(|stmt| match &stmt.kind {
            StmtKind::Let { expr: Expr::Apply(Operator::Less, sides), .. } if slopes.constant(sides[0]) == Some(1) => {
                self.kernel.values.as_constant(sides[1]).filter(|&limit| limit > 1)
            }
            _ => None,
        });
        // A small bound that moves with an outer loop is that of a triangle.
        let is_triangle = longest <= u64::from(LONGEST_SIDE)
            && [counter.start, counter.end]
                .iter()
                .any(|&it| !self.nests.is_invariant(it, &self.around[..self.around.len().min(1)]));
        let likely = limits.min().unwrap_or(guess).min(longest);
        Extent {
            likely: if is_triangle && !self.around.is_empty() { likely.div_ceil(2) } else { likely },
            longest,
            is_constant: false,
        }
    }

    fn choose(&mut self, phases: &[Contraction<'k>]) -> Option<Shape> {
        let first = phases.first()?;
        let model = Model::new(phases, self.config);
        let room = LARGEST_KERNEL / (first.step.nodes.len() as u64).max(1);
        let shape = search::best(&model, u64::from(self.config.lanes).min(room.max(1)) as u32);
        let Some(shape) = shape.filter(|shape| model.cycles(shape) * LEAST_GAIN <= model.steps()) else {
            self.note(format!(
                "{}: gets no systolic array, as filling its tiles would take too long",
                first.nest.site()
            ));
            return None;
        };
        log::debug!("{}: transfers move {:?} elements a cycle", first.nest.site(), shape.widths);
        for (at, Contraction { nest, .. }) in phases.iter().enumerate() {
            match nest.band[0].0.kind {
                LoopKind::Items => self.built.record_items(shape.lanes()),
                _ => self.built.record_loop(nest.site(), shape.lanes()),
            }
            self.note(match at {
                0 => describe(nest, &shape, self.config),
                _ => format!("{}: shares the systolic array of {}", nest.site(), first.nest.site()),
            });
        }
        self.has_changed = true;
        Some(shape)
    }

    fn note(&mut self, note: String) {
        log::debug!("{note}");
        self.notes.push(note);
    }
}

fn describe(nest: &Nest<'_>, shape: &Shape, config: &Config) -> String {
    let join = |part: &dyn Fn(usize) -> String| Vec::from_iter((0..shape.sides.len()).map(part)).join(" × ");
    let names = join(&|at| nest.name(at).map_or("_".into(), |name| format!("`{name}`")));
    let (lanes, tile) = (join(&|at| shape.sides[at].lanes.to_string()), join(&|at| shape.sides[at].length.to_string()));
    let unused = match shape.lanes() < config.lanes {
        true => "; more lanes would wait for the bus or find no work",
        false => "",
    };
    format!("{}: runs on a systolic array of {lanes} lanes along {names}, in tiles of {tile}{unused}", nest.site())
}

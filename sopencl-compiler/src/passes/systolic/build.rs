//! Builds the loops over tiles, with the transfers and the array inside them.
//!
//! Each transfer lies in the outermost loop that it can. The loops of the reduction's *chunks* are sequential, and the
//! sums wait in their tile from one chunk to the next.
//!
//! Nests that share an array are its *phases*. A loop runs them in turn. They share the loops over tiles, the tiles and
//! the array, with bounds that the phase selects. Each has its own transfers, which run only in its turn, and its own
//! tile of an operand that it walks in another direction.

use super::contraction::{Contraction, owner};
use super::shape::Shape;
use super::tiles::{Span, Tile};
use super::transfer::Transfer;
use crate::Site;
use crate::config::tuning::systolic::PACKED_BITS;
use crate::ir::{Bounds, Loop, LoopKind, Operator, Sharing, Unroll, Value};
use crate::passes::rewrite::{Builder, Rewriter};
use std::collections::BTreeMap;

pub const SEQUENTIAL: LoopKind = LoopKind::Sequential(Unroll::By(1));

pub struct Build<'a, 'k> {
    pub phases: &'a [Contraction<'k>],
    pub shape: &'a Shape,
    /// Whether it is each phase's turn.
    pub turns: Vec<Value>,
    /// What the next loop runs under.
    pub guard: Value,
    /// Whether the reduction has any step. If not, it gets one that changes nothing, so the sums pass through.
    pub has_steps: Value,
    /// The same for a fold.
    pub folds: Value,
    /// For each dimension. A cut one has its span once its loop is open.
    bounds: Vec<Bounds>,
    pub spans: BTreeMap<usize, Span>,
    /// By staged value, and by the first phase that lays it out so.
    staged: BTreeMap<(usize, usize), Tile>,
    /// For each sum that some phase computes the start of.
    pub starts: BTreeMap<usize, Tile>,
    pub sums: Vec<Tile>,
    /// For each value that a fold carries.
    pub states: Vec<Tile>,
}

pub fn build<'k>(r: &mut Rewriter<'k>, phases: &[Contraction<'k>], shape: &Shape) {
    r.new.site = phases[0].nest.site();
    let [start, end, step] = [0, phases.len() as u64, 1].map(|bits| r.new.constant(bits, u32::BITS));
    let turning =
        (phases.len() > 1).then(|| r.new.open_loop(SEQUENTIAL, r.new.yes, &[Bounds { start, end, step }], &[]));
    let turn = turning.as_ref().map_or(start, |repeat| repeat.counters[0].index);
    let turns = (0..phases.len()).map(|phase| r.new.equals(turn, phase as u64)).collect();
    let mut build = Build {
        phases,
        shape,
        turns,
        guard: r.new.yes,
        has_steps: r.new.yes,
        folds: r.new.yes,
        bounds: Vec::new(),
        spans: BTreeMap::new(),
        staged: BTreeMap::new(),
        starts: BTreeMap::new(),
        sums: Vec::new(),
        states: Vec::new(),
    };
    build.bound(r);
    build.band(r, 0);
    build.close(&mut r.new, turning, phases[0].nest.site());
}

impl<'k> Build<'_, 'k> {
    /// What `of` gives for the phase whose turn it is.
    pub fn pick(
        &self,
        r: &mut Rewriter<'k>,
        mut of: impl FnMut(&mut Rewriter<'k>, &Contraction<'k>) -> Value,
    ) -> Value {
        let first = of(r, &self.phases[0]);
        self.phases.iter().zip(&self.turns).skip(1).fold(first, |earlier, (phase, &is_turn)| {
            let own = of(r, phase);
            r.new.select(is_turn, own, earlier)
        })
    }

    pub fn rank(&self) -> usize {
        self.phases[0].nest.rank
    }

    fn bound(&mut self, r: &mut Rewriter<'k>) {
        self.guard = self.pick(r, |r, phase| {
            phase.nest.band.iter().fold(r.new.yes, |all, (repeat, _)| {
                let runs = r.runs(repeat);
                r.new.and(all, runs)
            })
        });
        let nest = &self.phases[0].nest;
        self.folds = nest.fold.as_ref().map_or(r.new.yes, |fold| r.runs(fold.repeat));
        self.has_steps = self.pick(r, |r, Contraction { nest, .. }| {
            let mut all = self.folds;
            for (repeat, _) in &nest.reduction {
                let has_points = r.new.less(r.get(repeat.counters[0].start), r.get(repeat.counters[0].end));
                let guard = if nest.varies(repeat.guard) { r.new.yes } else { r.get(repeat.guard) };
                let runs = r.new.and(guard, has_points);
                all = r.new.and(all, runs);
            }
            all
        });
        for (dimension, &side) in self.shape.sides.iter().enumerate() {
            let start = self.pick(r, |r, phase| r.get(phase.nest.counters[dimension].start));
            let end = self.pick(r, |r, phase| r.get(phase.nest.counters[dimension].end));
            let [zero, one] = [0, 1].map(|bits| r.new.constant(bits, r.new.width(start)));
            let is_sure = self.phases.iter().all(|phase| phase.extents[dimension].is_constant);
            let has_points = if dimension < nest.independent() || is_sure { r.new.yes } else { r.new.less(start, end) };
            let bounds = Bounds {
                start: r.new.select(has_points, start, zero),
                end: r.new.select(has_points, end, one),
                step: one,
            };
            self.bounds.push(bounds);
            if !side.is_cut {
                let span = Span::whole(&mut r.new, bounds, side, self.divisor(dimension));
                self.spans.insert(dimension, span);
            }
        }
    }

    /// A number that divides the iterations along `dimension` in every phase.
    fn divisor(&self, dimension: usize) -> u64 {
        let trips = self.phases.iter().map(|phase| phase.extents[dimension]);
        let trips = trips.map(|extent| if extent.is_constant { extent.longest } else { 1 });
        trips.reduce(|a, b| if a == b { a } else { 1 << (a | b).trailing_zeros() }).unwrap_or(1)
    }

    /// Opens one loop over the tiles of those `dimensions` that are cut, if any is.
    fn open(&mut self, new: &mut Builder, kind: LoopKind, dimensions: std::ops::Range<usize>) -> Option<Loop> {
        let cut: Vec<usize> = dimensions.rev().filter(|&dimension| self.shape.sides[dimension].is_cut).collect();
        cut.first()?;
        let stepping = |&dimension: &usize| {
            let bounds = self.bounds[dimension];
            Bounds { step: new.times(bounds.step, self.shape.sides[dimension].length.into()), ..bounds }
        };
        let bounds: Vec<Bounds> = cut.iter().map(stepping).collect();
        let repeat = new.open_loop(kind, std::mem::replace(&mut self.guard, new.yes), &bounds, &[]);
        for (&dimension, start) in cut.iter().zip(repeat.indices()) {
            let span =
                Span::cut(new, self.bounds[dimension], start, self.shape.sides[dimension], self.divisor(dimension));
            self.spans.insert(dimension, span);
        }
        Some(repeat)
    }

    fn close(&mut self, new: &mut Builder, repeat: Option<Loop>, site: Site) {
        let Some(repeat) = repeat else { return };
        (new.site, self.guard) = (site, repeat.guard);
        new.close_loop(repeat, &[], new.no);
    }

    /// All that lies in the loops over the first `open` dimensions.
    fn band(&mut self, r: &mut Rewriter<'k>, open: usize) {
        let Contraction { nest, transfers, .. } = &self.phases[0];
        self.fills(r, open);
        if open < nest.independent() {
            let depths = transfers.fills.iter().map(|fill| self.shape.depth(nest.rank, fill));
            let next = depths.filter(|&depth| depth > open).fold(nest.independent(), usize::min);
            let repeat = self.open(&mut r.new, LoopKind::Tiled, open..next);
            self.band(r, next);
            return self.close(&mut r.new, repeat, nest.site());
        }
        let (Some(fold), Some(finale)) = (&nest.fold, &transfers.finale) else {
            self.reduce(r);
            return (0..self.phases.len()).for_each(|phase| self.epilogue(r, phase));
        };
        let state = |current: Value| {
            let name = format!("{}_tile", r.old.values.name(current).map_or("state", |name| name));
            self.declare(&mut r.new, &name, finale, 1, r.old.values.width(current), PACKED_BITS)
        };
        self.states = fold.repeat.currents().map(state).collect();
        let tiles = self.open(&mut r.new, SEQUENTIAL, open..nest.rank);
        self.fills(r, nest.rank);
        self.reduce(r);
        let is_first = is_first(&mut r.new, tiles.as_ref());
        self.fold(r, fold, is_first);
        self.close(&mut r.new, tiles, fold.site);
        self.finale(r, fold, finale);
    }

    /// The sums of one tile of the band: what they start from, and the reduction.
    fn reduce(&mut self, r: &mut Rewriter<'k>) {
        let Contraction { nest, transfers, .. } = &self.phases[0];
        let width = self.shape.widths[transfers.fills.len()];
        let mut sums = Vec::new();
        for (at, sum) in nest.sums.iter().enumerate() {
            let name = r.old.values.name(sum.current).map_or("sum", |name| name);
            let bits = r.old.values.width(sum.current);
            let mut tile = |suffix: &str| {
                self.declare(&mut r.new, &format!("{name}_{suffix}"), &transfers.epilogue, width, bits, PACKED_BITS)
            };
            sums.push(tile("tile"));
            let start = self.phases.iter().any(|it| it.nest.varies(it.nest.sums[at].init)).then(|| tile("start"));
            self.starts.extend(start.map(|tile| (at, tile)));
        }
        self.sums = sums;
        (0..self.phases.len()).for_each(|phase| self.prologue(r, phase, width));

        let chunks = self.open(&mut r.new, SEQUENTIAL, self.rank()..self.shape.sides.len());
        let is_first = is_first(&mut r.new, chunks.as_ref());
        self.fills(r, self.shape.sides.len());
        self.array(r, is_first);
        self.close(&mut r.new, chunks, nest.reduction[0].1);
    }

    /// Declares and fills the tiles that belong inside the loops over so many dimensions.
    fn fills(&mut self, r: &mut Rewriter<'k>, open: usize) {
        let (phases, shape) = (self.phases, self.shape);
        for (phase, Contraction { nest, bindings, transfers, .. }) in phases.iter().enumerate() {
            for (at, fill) in transfers.fills.iter().enumerate().filter(|(_, it)| shape.depth(nest.rank, it) == open) {
                for &member in fill.members.iter().filter(|_| owner(phases, phase, at) == phase) {
                    let value = bindings.staged[member];
                    let source = nest.slice([value]).iter().rev().find_map(|&at| nest.stmts[at].kind.access());
                    let name = source.map_or("operand", |access| &r.old.memories[access.memory].name);
                    let bits = r.old.values.width(value);
                    let tile = self.declare(&mut r.new, &format!("{name}_tile"), fill, shape.widths[at], bits, bits);
                    self.staged.insert((member, phase), tile);
                }
                self.fill(r, phase, at);
            }
        }
    }

    /// Where `phase` keeps the staged value at `member`.
    pub fn staged(&self, phase: usize, member: usize) -> &Tile {
        let fill = self.phases[phase].transfers.fills.iter().position(|fill| fill.members.contains(&member));
        &self.staged[&(member, owner(self.phases, phase, fill.expect("a staged value has a fill")))]
    }

    /// A tile of elements of `bits`, each of which takes `room` of a packed word.
    fn declare(&self, new: &mut Builder, name: &str, transfer: &Transfer, width: u32, bits: u32, room: u32) -> Tile {
        let layout = self.shape.layout(transfer, width, room);
        new.site = self.phases[0].nest.site();
        // A local array gets a second slot, which only a loop over tiles needs.
        let is_in_loop = self.spans.keys().any(|&dimension| self.shape.sides[dimension].is_cut);
        let sharing = if is_in_loop { Sharing::Local } else { Sharing::Private };
        Tile {
            array: new.array_at(new.level(), name, bits * layout.packing, layout.words, sharing),
            axes: transfer.axes.clone(),
            layout,
            bits,
        }
    }
}

/// Whether a loop over tiles, if there is one, is in its first iteration.
fn is_first(new: &mut Builder, tiles: Option<&Loop>) -> Value {
    tiles.iter().flat_map(|repeat| &repeat.counters).fold(new.yes, |all, counter| {
        let is_at_start = new.apply(Operator::Equal, &[counter.index, counter.start], 1);
        new.and(all, is_at_start)
    })
}

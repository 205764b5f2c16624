//! Builds the loops of the transfers.
//!
//! Each is a loop over rows around a loop along one row, a *run*, which moves several elements at a time. So an access
//! walks whatever the start of its row is, even one that comes from memory. Where short rows follow each other in
//! memory, each step takes a whole row instead, and the run goes across them.

use super::build::Build;
use super::contraction::Contraction;
use super::nest::{Fold, Nest, sources};
use super::tiles::{PLACE_BITS, Span, Tile, aligned};
use super::transfer::{Axis, Transfer};
use crate::ir::{Access, Bounds, LoopKind, StmtKind, Value};
use crate::passes::rewrite::{Builder, Rewriter};
use cranelift_entity::EntitySet;
use hdl_lib::bits_for;

/// One element of a step along a run.
pub struct Element {
    /// Along each axis.
    pub places: Vec<Value>,
    pub exists: Value,
}

impl Element {
    /// Its word of a tile that is not packed.
    pub fn read(&self, new: &mut Builder, tile: &Tile) -> Value {
        let access = Access { guard: self.exists, in_range: self.exists, ..tile.word(new, &self.places) };
        new.load(access, tile.bits)
    }
}

impl<'k> Build<'_, 'k> {
    pub(super) fn fill(&self, r: &mut Rewriter<'k>, phase: usize, at: usize) {
        let own = &self.phases[phase];
        let fill = &own.transfers.fills[at];
        let guard = r.new.and(self.turns[phase], self.has_steps);
        let targets: Vec<_> =
            fill.members.iter().map(|it| (own.bindings.staged[*it], self.staged(phase, *it))).collect();
        self.sweep(r, &own.nest, fill, self.shape.widths[at], guard, &targets, |_, _| {});
    }

    pub(super) fn prologue(&self, r: &mut Rewriter<'k>, phase: usize, width: u32) {
        let own = &self.phases[phase];
        let Some(prologue) = &own.transfers.prologue else { return };
        let targets: Vec<_> = prologue.members.iter().map(|it| (own.nest.sums[*it].init, &self.starts[it])).collect();
        let guard = r.new.and(self.turns[phase], self.folds);
        self.sweep(r, &own.nest, prologue, width, guard, &targets, |_, _| {});
    }

    pub(super) fn epilogue(&self, r: &mut Rewriter<'k>, phase: usize) {
        let Contraction { nest, transfers, .. } = &self.phases[phase];
        let results = |r: &mut Rewriter<'k>, element: &Element| self.define_sums(r, nest, element);
        let width = self.shape.widths[transfers.fills.len()];
        self.sweep(r, nest, &transfers.epilogue, width, self.turns[phase], &[], results);
    }

    pub(super) fn finale(&self, r: &mut Rewriter<'k>, fold: &Fold<'k>, finale: &Transfer) {
        let results = |r: &mut Rewriter<'k>, element: &Element| {
            for (result, tile) in fold.repeat.results().zip(&self.states) {
                let word = element.read(&mut r.new, tile);
                r.define(result, word);
            }
        };
        self.sweep(r, &self.phases[0].nest, finale, 1, self.turns[0], &[], results);
    }

    /// Gives the nest's reduction its results.
    pub(super) fn define_sums(&self, r: &mut Rewriter<'k>, nest: &Nest<'k>, element: &Element) {
        let (outermost, _) = nest.reduction[0];
        for (sum, tile) in nest.sums.iter().zip(&self.sums) {
            let mut result = element.read(&mut r.new, tile);
            if nest.varies(outermost.guard) {
                result = r.new.select(r.get(outermost.guard), result, r.get(sum.init));
            }
            r.define(sum.result, result);
        }
    }

    /// Runs the statements of `transfer` at each place of its tile, and stores the `targets`. `reduce` stands in for the
    /// reduction.
    #[allow(clippy::too_many_arguments)]
    fn sweep(
        &self,
        r: &mut Rewriter<'k>,
        nest: &Nest<'k>,
        transfer: &Transfer,
        width: u32,
        guard: Value,
        targets: &[(Value, &Tile)],
        reduce: impl Fn(&mut Rewriter<'k>, &Element),
    ) {
        let accesses = transfer.slice.iter().map(|&at| nest.stmts[at]).filter(|stmt| stmt.kind.access().is_some());
        let site = accesses.map(|stmt| stmt.site).next_back().unwrap_or(nest.site());
        r.new.site = site;
        let mut guard = r.new.and(self.guard, guard);
        let spans: Vec<Span> = transfer.axes.iter().map(|&axis| self.span_of(&mut r.new, axis)).collect();
        // The axis of the run.
        let own = usize::from(self.shape.takes_rows(transfer, width));
        let bounds: Vec<Bounds> = spans[own + 1..].iter().map(|span| span.bounds).collect();
        let rows = (!bounds.is_empty()).then(|| {
            let guard = std::mem::replace(&mut guard, r.new.yes);
            r.new.open_loop(LoopKind::Tiled, guard, &bounds, &[])
        });
        let mut places = vec![r.new.no; spans.len()];
        let mut enter = |r: &mut Rewriter<'k>, axis: usize, index: Value| {
            places[axis] = spans[axis].place(&mut r.new, index);
            self.enter(r, nest, transfer.axes[axis], index);
        };
        (own + 1..).zip(rows.iter().flat_map(|it| it.indices())).for_each(|(axis, index)| enter(r, axis, index));
        let (of_row, of_run) = split(nest, transfer, own);
        of_row.iter().for_each(|&at| copy(r, nest, at, guard, transfer.guarded.contains(&at)));

        let step = r.new.times(spans[own].bounds.step, if own == 0 { width.into() } else { 1 });
        let run = r.new.open_loop(LoopKind::Tiled, guard, &[Bounds { step, ..spans[own].bounds }], &[]);
        enter(r, own, run.counters[0].index);
        let (of_step, of_element) = split(nest, transfer, 0);
        for &at in of_step.iter().filter(|at| of_run.contains(at)) {
            copy(r, nest, at, r.new.yes, transfer.guarded.contains(&at));
        }
        let (along, start) = (transfer.axes[0], if own == 0 { run.counters[0].index } else { spans[0].bounds.start });
        let first = r.new.resize(places[0], bits_for(self.shape.reading(along).length.into()));
        let first = aligned(&mut r.new, first, width, 0);
        let (before, after) = of_element.split_at(of_element.partition_point(|&at| at < nest.inside.end));
        let mut words: Vec<Option<Value>> = vec![None; targets.len()];
        for offset in 0..width {
            let index = r.new.plus(start, offset.into());
            self.enter(r, nest, along, index);
            places[0] = aligned(&mut r.new, first, width, offset);
            let element = Element { places: places.clone(), exists: spans[0].holds(&mut r.new, first, offset) };
            before.iter().for_each(|&at| copy(r, nest, at, element.exists, transfer.guarded.contains(&at)));
            reduce(r, &element);
            after.iter().for_each(|&at| copy(r, nest, at, element.exists, true));
            r.new.site = site;
            for (&(value, tile), word) in targets.iter().zip(&mut words) {
                *word = Some(word.map_or(r.get(value), |low| r.new.concat(low, r.get(value))));
                if let Some(word) = word.take_if(|_| (offset + 1).is_multiple_of(tile.layout.packing)) {
                    let access = tile.word(&mut r.new, &element.places);
                    r.new.store(access, word);
                }
            }
        }
        for repeat in [run].into_iter().chain(rows) {
            r.new.close_loop(repeat, &[], r.new.no);
        }
    }

    /// What a transfer covers along `axis`. The counter of a window is its place.
    fn span_of(&self, new: &mut Builder, axis: Axis) -> Span {
        let own = self.spans[&axis.dimension];
        let Some((other, factor)) = axis.slide else { return own };
        let shift = match factor {
            -1 => new.constant((self.shape.sides[other].length - 1).into(), PLACE_BITS),
            _ => {
                let last = new.plus(self.spans[&other].length, u64::MAX);
                new.times(last, factor.unsigned_abs())
            }
        };
        let length = new.add(own.length, shift);
        let [start, step] = [0, 1].map(|bits| new.constant(bits, PLACE_BITS));
        Span { bounds: Bounds { start, end: length, step }, length, granule: 1 }
    }

    /// Defines the nest's counters for `index` along `axis`. A window moves only the reduction's, beyond its bounds.
    fn enter(&self, r: &mut Rewriter<'k>, nest: &Nest<'k>, axis: Axis, index: Value) {
        let Some((other, factor)) = axis.slide else { return r.define(nest.counters[axis.dimension].index, index) };
        let moved = self.spans[&axis.dimension].index(&mut r.new, index);
        r.define(nest.counters[axis.dimension].index, moved);
        let place = if factor < 0 { self.shape.sides[other].length - 1 } else { 0 };
        let held = r.new.plus(self.spans[&other].bounds.start, place.into());
        r.define(nest.counters[other].index, held);
    }
}

/// The statements of `transfer` that hold still along its axes up to `last`, and the others.
fn split(nest: &Nest<'_>, transfer: &Transfer, last: usize) -> (Vec<usize>, Vec<usize>) {
    let dimensions = transfer.axes[..=last].iter().fold(0, |all, axis| all | axis.dimensions());
    let mut moving = EntitySet::new();
    transfer.slice.iter().copied().partition(|at| {
        let kind = &nest.stmts[*at].kind;
        let guard = kind.access().filter(|_| transfer.guarded.contains(at)).map(|access| access.guard);
        let moves = |value: Value| {
            let traits = nest.traits(value);
            moving.contains(value) || traits.is_pinned || traits.dimensions & dimensions != 0
        };
        let mut is_still = matches!(kind, StmtKind::Let { .. } | StmtKind::Load { .. });
        is_still &= !sources(kind).into_iter().chain(guard).any(moves);
        kind.for_each_result(|&result| is_still &= !moves(result));
        kind.for_each_result(|&result| moving.extend((!is_still).then_some(result)));
        is_still
    })
}

/// Copies the statement at `at`, with an effect only if `exists` is set. Unless it `keeps_guard`, a load runs wherever
/// it is in range.
pub fn copy<'k>(r: &mut Rewriter<'k>, nest: &Nest<'k>, at: usize, exists: Value, keeps_guard: bool) {
    let stmt = nest.stmts[at];
    r.new.site = stmt.site;
    let Some(old) = stmt.kind.access() else { return r.copy_guarded(&stmt.kind, exists) };
    let guard = if keeps_guard { r.new.and(exists, r.get(old.guard)) } else { exists };
    // What the old bounds showed to be in range need not be so for an element that does not exist.
    let in_range = r.new.and(exists, r.get(old.in_range));
    r.copy_access(&stmt.kind, Access { in_range, ..r.access_if(old, guard) });
}

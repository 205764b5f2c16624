//! Builds the epilogue of a fold: the fold's own loop over one tile of sums, for each place of the band.
//!
//! What it carries waits in tiles from one stretch of its counter to the next, as the sums do between chunks.

use super::build::{Build, SEQUENTIAL};
use super::nest::Fold;
use super::sweep::{Element, copy};
use super::tiles::Tile;
use crate::ir::{Bounds, Carries, LoopKind, Value};
use crate::passes::rewrite::Rewriter;

impl<'k> Build<'_, 'k> {
    /// `is_first` is set in the first stretch.
    pub(super) fn fold(&self, r: &mut Rewriter<'k>, fold: &Fold<'k>, is_first: Value) {
        let (nest, slice) = (&self.phases[0].nest, &self.phases[0].transfers.epilogue.slice);
        let (own, always) = (nest.rank - 1, r.new.yes);
        let run = |r: &mut Rewriter<'k>, part: std::ops::Range<usize>| {
            slice.range(part).for_each(|&at| copy(r, nest, at, always, true))
        };
        let mut places = vec![always; nest.rank];
        let mut enter = |r: &mut Rewriter<'k>, dimension: usize, index: Value| {
            r.define(nest.counters[dimension].index, index);
            places[dimension] = self.spans[&dimension].place(&mut r.new, index);
            let places = places.clone();
            move |tile: &Tile| Element {
                places: tile.axes.iter().map(|axis| places[axis.dimension]).collect(),
                exists: always,
            }
        };

        let bounds: Vec<Bounds> = (0..own).rev().map(|dimension| self.spans[&dimension].bounds).collect();
        let mut rows = r.new.open_loop(LoopKind::Tiled, self.guard, &bounds, &[]);
        rows.carries
            .extend(self.states.iter().filter(|_| is_first != always).map(|tile| (tile.array, Carries::Blocks)));
        let row = (0..own).rev().zip(rows.indices()).map(|(dimension, index)| enter(r, dimension, index)).last();
        let row = row.expect("a band has a dimension");
        run(r, 0..fold.inside.start);
        r.new.site = fold.site;
        let resume = |(init, tile): (Value, &Tile)| {
            let so_far = row(tile).read(&mut r.new, tile);
            r.new.select(is_first, r.get(init), so_far)
        };
        let inits: Vec<Value> = fold.repeat.inits().zip(&self.states).map(resume).collect();

        let repeat = r.new.open_loop(SEQUENTIAL, self.folds, &[self.spans[&own].bounds], &inits);
        r.define_all(fold.repeat.currents(), repeat.currents());
        let element = enter(r, own, repeat.counters[0].index);
        run(r, fold.inside.start..nest.inside.start);
        self.define_sums(r, nest, &element(&self.sums[0]));
        run(r, nest.inside.end..fold.inside.end);
        r.new.site = fold.site;
        let results = r.new.close_loop(repeat, &r.get_all(fold.repeat.nexts()), r.new.no);
        for (tile, result) in self.states.iter().zip(results) {
            let access = tile.word(&mut r.new, &row(tile).places);
            r.new.store(access, result);
        }
        r.new.close_loop(rows, &[], r.new.no);
    }
}

//! Builds the array itself: a loop over blocks of sums, around the reduction with all its lanes.
//!
//! ```text
//! tiled (j in 0..64 by 4) (i in 0..64 by 4)
//!   16 sums = loop (k in 0..128 by 8)
//!     32 words of `a`, 32 words of `b`, 128 steps
//! ```
//!
//! The lanes along the reduction form a chain, in which each adds its term to what the one before gave. So every sum
//! keeps its order, and `balance` makes a tree of it only where that changes no bit. A chain of floats is long, but the
//! blocks take turns in it.
//!
//! Lanes past the end of the band compute from unwritten words, and nothing reads their sums. Those past the end of the
//! reduction must change nothing. Mostly it is enough to give them zeros, which takes less than a select for each lane.

use super::build::{Build, SEQUENTIAL};
use super::contraction::Contraction;
use super::step::{Kind, Step};
use super::tiles::{PLACE_BITS, Tile, aligned};
use crate::ir::{Access, Bounds, Carries, Loop, LoopKind, Value};
use crate::passes::rewrite::{Builder, Rewriter};
use std::collections::HashMap;
use std::ops::Range;

/// A block of lanes, as its loops are built.
struct Lanes<'b, 'a, 'k> {
    build: &'b Build<'a, 'k>,
    step: &'a Step,
    /// For each dimension whose loop is open: the place of its first lane.
    firsts: Vec<Value>,
    fixed: Vec<Value>,
    /// Lanes share each read.
    words: HashMap<Access, Value>,
}

impl<'k> Build<'_, 'k> {
    /// `is_first` is set in the first chunk of the reduction.
    pub(super) fn array(&self, r: &mut Rewriter<'k>, is_first: Value) {
        let (nest, rank) = (&self.phases[0].nest, self.rank());
        let fixed =
            (0..self.phases[0].bindings.fixed.len()).map(|at| self.pick(r, |r, it| r.get(it.bindings.fixed[at])));
        let mut lanes = Lanes {
            build: self,
            step: &self.phases[0].step,
            firsts: Vec::new(),
            fixed: fixed.collect(),
            words: HashMap::new(),
        };
        let mut blocks = lanes.open(&mut r.new, LoopKind::Tiled, self.guard, 0..rank, &[]);
        blocks
            .carries
            .extend(self.sums.iter().filter(|_| self.shape.is_chunked(rank)).map(|tile| (tile.array, Carries::Blocks)));
        let mut block = vec![Vec::new()];
        for side in &self.shape.sides[..rank] {
            let extend = |lane: Vec<u32>| (0..side.lanes).map(move |offset| [&lane[..], &[offset]].concat());
            block = block.into_iter().flat_map(extend).collect();
        }

        r.new.site = nest.reduction[0].1;
        let mut inits = Vec::new();
        for (lane, (at, tile)) in block.iter().flat_map(|lane| self.sums.iter().enumerate().map(move |sum| (lane, sum)))
        {
            let computed = self.starts.get(&at).map(|tile| lanes.read(&mut r.new, tile, lane));
            let start = self.pick(r, |r, it| {
                let init = it.nest.sums[at].init;
                computed.filter(|_| it.nest.varies(init)).unwrap_or_else(|| r.get(init))
            });
            let so_far = lanes.read(&mut r.new, tile, lane);
            inits.push(r.new.select(is_first, start, so_far));
        }
        let is_wanted = self.pick(r, |r, phase| lanes.is_wanted(r, phase, &block));
        let reduction = lanes.open(&mut r.new, SEQUENTIAL, is_wanted, rank..self.shape.sides.len(), &inits);
        let currents: Vec<Value> = reduction.currents().collect();
        for (sum, &current) in nest.sums.iter().cycle().zip(&currents) {
            r.define(sum.current, current);
        }
        let chains = block.iter().zip(currents.chunks(nest.sums.len()));
        let nexts: Vec<Value> = chains.flat_map(|(lane, sums)| lanes.chain(&mut r.new, lane, sums)).collect();
        r.new.site = nest.reduction[nest.reduction.len() - 1].1;
        let results = r.new.close_loop(reduction, &nexts, r.new.no);
        for (lane, results) in block.iter().zip(results.chunks(nest.sums.len())) {
            for (tile, &result) in self.sums.iter().zip(results) {
                let (access, _) = lanes.word(&mut r.new, tile, lane);
                r.new.store(access, result);
            }
        }
        r.new.site = nest.band[nest.band.len() - 1].1;
        r.new.close_loop(blocks, &[], r.new.no);
    }
}

impl Lanes<'_, '_, '_> {
    /// Opens a loop in which the lanes move along `dimensions`. It has no counter for those that they cover at once.
    fn open(
        &mut self,
        new: &mut Builder,
        kind: LoopKind,
        guard: Value,
        dimensions: Range<usize>,
        inits: &[Value],
    ) -> Loop {
        let sides = &self.build.shape.sides;
        let mut moving: Vec<usize> =
            dimensions.clone().rev().filter(|&it| sides[it].length > sides[it].lanes).collect();
        moving.extend(moving.is_empty().then_some(dimensions.start));
        let start = new.constant(0, PLACE_BITS);
        let bounds = |&dimension: &usize| {
            let step = new.constant(sides[dimension].lanes.into(), PLACE_BITS);
            Bounds { start, end: self.build.spans[&dimension].length, step }
        };
        let bounds: Vec<Bounds> = moving.iter().map(bounds).collect();
        let repeat = new.open_loop(kind, guard, &bounds, inits);
        self.firsts.resize(dimensions.end, start);
        for (dimension, index) in
            moving.into_iter().zip(repeat.indices()).filter(|&(it, _)| sides[it].length > sides[it].lanes)
        {
            self.firsts[dimension] = index;
        }
        repeat
    }

    /// Whether any lane of the `block` may run its reduction. The sums of the others are never read.
    fn is_wanted<'k>(&self, r: &mut Rewriter<'k>, phase: &Contraction<'k>, block: &[Vec<u32>]) -> Value {
        let Contraction { nest, cheap_guards, .. } = phase;
        let slice = nest.slice(cheap_guards.iter().copied());
        block.iter().fold(r.new.no, |any, lane| {
            for (dimension, &offset) in lane.iter().enumerate() {
                let index = self.index(&mut r.new, dimension, offset);
                r.define(nest.counters[dimension].index, index);
            }
            slice.iter().for_each(|&at| r.copy_plain(&nest.stmts[at].kind));
            let all = cheap_guards.iter().fold(r.new.yes, |all, &guard| r.new.and(all, r.get(guard)));
            r.new.or(any, all)
        })
    }

    /// The counter of `dimension` in the lane at `offset`.
    fn index(&self, new: &mut Builder, dimension: usize, offset: u32) -> Value {
        let place = new.plus(self.firsts[dimension], offset.into());
        self.build.spans[&dimension].index(new, place)
    }

    /// The next `sums` of the `lane` with these offsets along the band.
    fn chain(&mut self, new: &mut Builder, lane: &[u32], sums: &[Value]) -> Vec<Value> {
        let fastest = self.firsts.len() - 1;
        let mut lane = lane.to_vec();
        lane.resize(fastest + 1, 0);
        let with_zeros = self.nodes(new, &lane, sums, new.no);
        let ignores_zeros = Vec::from_iter(self.step.nexts.iter().zip(sums).map(|(&at, &sum)| with_zeros[at] == sum));
        let has_steps = self.build.has_steps;
        let mut nexts = sums.to_vec();
        for offset in 0..self.build.shape.sides[fastest].lanes {
            lane[fastest] = offset;
            let is_inside = self.build.spans[&fastest].holds(new, self.firsts[fastest], offset);
            let exists = if ignores_zeros.contains(&true) { new.and(has_steps, is_inside) } else { new.yes };
            let nodes = self.nodes(new, &lane, &nexts, exists);
            for ((next, &at), &ignores_zeros) in nexts.iter_mut().zip(&self.step.nexts).zip(&ignores_zeros) {
                *next = if ignores_zeros { nodes[at] } else { new.select(is_inside, nodes[at], *next) };
            }
        }
        let unmasked = self.nodes(new, &lane, sums, new.yes);
        let hold = |((next, &sum), ignores_zeros): ((Value, &Value), bool)| {
            let guard = if ignores_zeros && self.step.guards.is_empty() { new.yes } else { has_steps };
            let guard = self.step.guards.iter().fold(guard, |all, &at| new.and(all, unmasked[at]));
            new.select(guard, next, sum)
        };
        nexts.into_iter().zip(sums).zip(ignores_zeros).map(hold).collect()
    }

    /// The values of one lane's step. Its staged values are zero unless `exists` is set.
    fn nodes(&mut self, new: &mut Builder, lane: &[u32], sums: &[Value], exists: Value) -> Vec<Value> {
        let build = self.build;
        let mut values: Vec<Value> = Vec::new();
        for (node, &site) in self.step.nodes.iter().zip(&build.phases[0].bindings.sites) {
            new.site = site;
            values.push(match &node.kind {
                &Kind::Constant(bits) => new.constant(bits, node.width),
                &Kind::Counter(dimension) => self.index(new, dimension, lane[dimension]),
                &Kind::Sum(at) => sums[at],
                &Kind::Fixed(at) => self.fixed[at],
                &Kind::Staged(at) => {
                    let mut element = self.read(new, build.staged(0, at), lane);
                    for (phase, &is_turn) in build.turns.iter().enumerate().skip(1) {
                        let own = self.read(new, build.staged(phase, at), lane);
                        element = new.select(is_turn, own, element);
                    }
                    let zero = new.constant(0, node.width);
                    new.select(exists, element, zero)
                }
                Kind::Apply(operator, operands) => {
                    new.apply(*operator, &Vec::from_iter(operands.iter().map(|&at| values[at])), node.width)
                }
                &Kind::Lookup { table, index, in_range } => {
                    let access = Access { in_range: values[in_range], ..new.word_of(table, values[index]) };
                    *self.words.entry(access).or_insert_with(|| new.load(access, node.width))
                }
            });
        }
        values
    }

    fn read(&mut self, new: &mut Builder, tile: &Tile, lane: &[u32]) -> Value {
        let (access, element) = self.word(new, tile, lane);
        let word = *self.words.entry(access).or_insert_with(|| new.load(access, tile.bits * tile.layout.packing));
        new.bits(word, element * tile.bits, tile.bits)
    }

    /// The word that has a lane's element, and which of its elements that is.
    fn word(&self, new: &mut Builder, tile: &Tile, lane: &[u32]) -> (Access, u32) {
        let shape = self.build.shape;
        let (mut places, mut element) = (Vec::new(), 0);
        for (at, &axis) in tile.axes.iter().enumerate() {
            let (mut first, mut offset) = (self.firsts[axis.dimension], lane[axis.dimension]);
            match axis.slide {
                None => {}
                Some((other, -1)) => {
                    let side = shape.sides[other];
                    let ahead = new.plus(first, (side.length - side.lanes).into());
                    first = new.sub(ahead, self.firsts[other]);
                    offset += side.lanes - 1 - lane[other];
                }
                Some((other, factor)) => {
                    let moved = new.times(self.firsts[other], factor.unsigned_abs());
                    first = new.add(first, moved);
                    offset += factor as u32 * lane[other];
                }
            }
            if at == 0 {
                element = offset % tile.layout.packing;
                offset -= element;
            }
            places.push(aligned(new, first, shape.reading(axis).alignment, offset));
        }
        (tile.word(new, &places), element)
    }
}

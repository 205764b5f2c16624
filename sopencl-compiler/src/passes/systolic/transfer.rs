//! The loops that move data between memory and the tiles: one for each group of staged values, one for what the sums
//! start from, and one for the rest of each iteration, its *epilogue*.
//!
//! A tile has an *axis* for each dimension that its values depend on. `x[i + k]` depends on two, but only through their
//! sum. It gets one axis for both, a *window*, so each word is fetched once and not for each `k`.

use super::nest::{Dimensions, Facts, Nest, Refusal};
use super::slope::{Slopes, has_room};
use crate::analysis::cost;
use crate::config::tuning::systolic::{LONGEST_SLIDE_STEP, SHORT_ROW_BEATS, WIDEST_TRANSFER};
use crate::config::tuning::tile::LONGEST_WALK_STRIDE;
use crate::ir::{Loop, Memory, StmtKind, Value};
use crate::{Config, ErrorKind, Site};
use cranelift_entity::EntitySet;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Axis {
    pub dimension: usize,
    /// For a window: a dimension of the band, and the steps of `dimension` that one of its own equals.
    pub slide: Option<(usize, i64)>,
}

impl Axis {
    pub fn dimensions(self) -> Dimensions {
        self.slide.iter().fold(1 << self.dimension, |all, &(other, _)| all | 1 << other)
    }
}

#[derive(Clone)]
pub struct Transfer {
    /// The fastest first. Its accesses walk along that one, if along any.
    pub axes: Vec<Axis>,
    /// The positions of the staged values that it stores, or of the sums whose starts.
    pub members: Vec<usize>,
    /// The positions of its statements in the nest.
    pub slice: BTreeSet<usize>,
    /// The loads among them that keep their guards.
    pub guarded: BTreeSet<usize>,
    /// What a step along the fastest axis moves in each buffer, in bytes. Nothing stands for a jump.
    pub traffic: Vec<Option<u64>>,
    /// The elements from one of its rows to the next in memory, if those are few.
    pub short_row: Option<u32>,
    /// Of the statements that each such step repeats.
    pub cost: u64,
}

impl Transfer {
    pub fn dimensions(&self) -> Dimensions {
        self.axes.iter().fold(0, |all, axis| all | axis.dimensions())
    }

    /// Whether it has just these `axes`, in any order.
    pub fn has_axes(&self, axes: &[Axis]) -> bool {
        self.axes.len() == axes.len() && axes.iter().all(|axis| self.axes.contains(axis))
    }

    fn has_window(&self) -> bool {
        self.axes.iter().any(|axis| axis.slide.is_some())
    }
}

pub struct Transfers {
    pub fills: Vec<Transfer>,
    /// Nothing if all sums start from values that are fixed in the nest.
    pub prologue: Option<Transfer>,
    /// In a fold, it is the fold's own body, and the rest of the iteration is the finale.
    pub epilogue: Transfer,
    pub finale: Option<Transfer>,
    /// The positions of the reduction's checks that no fill can make.
    pub unplaced: Vec<usize>,
}

pub struct Planner<'a, 'k> {
    nest: &'a Nest<'k>,
    around: &'a [&'k Loop],
    facts: &'a Facts<'k>,
    config: &'a Config,
    strides: Vec<Slopes>,
}

impl<'a, 'k> Planner<'a, 'k> {
    /// `nest` lies in the loops `around`.
    pub fn new(nest: &'a Nest<'k>, around: &'a [&'k Loop], facts: &'a Facts<'k>, config: &'a Config) -> Self {
        let strides = (0..nest.counters.len()).map(|dimension| Slopes::guessed(nest, dimension)).collect();
        Self { nest, around, facts, config, strides }
    }

    pub fn plan(&self, staged: &[Value]) -> Result<Transfers, Refusal> {
        let nest = self.nest;
        let mut fills = self.fills(staged);
        let (mut epilogue, finale) = self.ends();
        let computed: Vec<usize> = (0..nest.sums.len()).filter(|&sum| nest.varies(nest.sums[sum].init)).collect();
        let slice = nest.slice(computed.iter().map(|&sum| nest.sums[sum].init));
        let mut prologue = (!computed.is_empty()).then(|| self.transfer(epilogue.axes.clone(), computed, slice));
        let unplaced = self.place_checks(&mut fills, prologue.as_mut());
        for transfer in fills.iter_mut().chain(&mut prologue) {
            self.keep_guards(transfer);
            let mut accesses = transfer.slice.iter().filter_map(|&at| nest.stmts[at].kind.access());
            if accesses.any(|access| self.facts.from_arrays.contains(access.index)) {
                return Err("an index comes from an array on chip");
            }
        }
        fills.iter_mut().chain(&mut prologue).chain([&mut epilogue]).for_each(|transfer| self.measure(transfer));
        if fills.iter().any(|fill| fill.dimensions() == nest.all() && fill.traffic.contains(&None)) {
            return Err("each step reads another place in memory, and not the next one");
        }
        Ok(Transfers { fills, prologue, epilogue, finale, unplaced })
    }

    fn transfer(&self, axes: Vec<Axis>, members: Vec<usize>, slice: BTreeSet<usize>) -> Transfer {
        Transfer { axes, members, slice, guarded: BTreeSet::new(), traffic: Vec::new(), short_row: None, cost: 0 }
    }

    /// Values with the same axes share a fill. One that loads nothing does not mind their order.
    fn fills(&self, staged: &[Value]) -> Vec<Transfer> {
        let mut members = Vec::from_iter(staged.iter().enumerate().map(|(at, &it)| (at, self.nest.slice([it]))));
        members.sort_by_key(|(_, slice)| self.buffer_accesses(slice).is_empty());
        let mut fills: Vec<Transfer> = Vec::new();
        for (member, slice) in members {
            let axes = self.sorted(self.axes(staged[member]), &slice);
            let is_free = self.buffer_accesses(&slice).is_empty();
            match fills.iter_mut().find(|fill| fill.axes == axes || is_free && fill.has_axes(&axes)) {
                Some(fill) => {
                    fill.members.push(member);
                    fill.slice.extend(slice);
                }
                None => fills.push(self.transfer(axes, vec![member], slice)),
            }
        }
        fills
    }

    /// The epilogue and the finale.
    fn ends(&self) -> (Transfer, Option<Transfer>) {
        let nest = self.nest;
        let (outermost, _) = nest.reduction[0];
        let band = Vec::from_iter((0..nest.rank).rev().map(|dimension| Axis { dimension, slide: None }));
        // An iteration that skips the reduction keeps what it starts from.
        let skipped = outermost.inits().chain([outermost.guard]).filter(|_| nest.varies(outermost.guard));
        let end = |axes: Vec<Axis>, slice: BTreeSet<usize>| Transfer {
            guarded: slice.clone(),
            ..self.transfer(axes, Vec::new(), slice)
        };
        let Some(fold) = &nest.fold else {
            let slice = self.needed(|_| true, skipped);
            return (end(self.sorted(band, &slice), slice), None);
        };
        let carried = fold.repeat.inits().chain(fold.repeat.nexts());
        let (inner, outer) = (
            self.needed(|at| fold.inside.contains(&at), skipped.chain(carried)),
            self.needed(|at| !fold.inside.contains(&at), []),
        );
        let finale = end(self.sorted(band[1..].to_vec(), &outer), outer);
        (end(band, inner), Some(finale))
    }

    /// The effects outside the reduction whose positions are `wanted`, and what they and `values` need.
    fn needed(&self, wanted: impl Fn(usize) -> bool, values: impl IntoIterator<Item = Value>) -> BTreeSet<usize> {
        let mut needed = EntitySet::new();
        needed.extend(values);
        let is_needed = |&at: &usize| {
            let kind = &self.nest.stmts[at].kind;
            let mut is_needed = wanted(at) && !matches!(kind, StmtKind::Let { .. } | StmtKind::Load { .. });
            kind.for_each_result(|&result| is_needed |= needed.contains(result));
            kind.for_each_operand(|&operand| needed.extend(is_needed.then_some(operand)));
            is_needed
        };
        (0..self.nest.stmts.len()).rev().filter(|at| !self.nest.inside.contains(at)).filter(is_needed).collect()
    }

    /// Those of a tile for `value`, in the order of the nest's counters, the fastest first.
    fn axes(&self, value: Value) -> Vec<Axis> {
        let nest = self.nest;
        // A value that is the same everywhere still needs a loop, which gets the slowest dimension.
        let mut left = nest.traits(value).dimensions.max(1);
        let mut axes = Vec::new();
        for dimension in (0..nest.counters.len()).rev() {
            if left & 1 << dimension != 0 {
                let others = (0..nest.rank).filter(|other| dimension >= nest.rank && left & 1 << other != 0);
                let mut slides =
                    others.flat_map(|other| (1..=LONGEST_SLIDE_STEP).chain([-1]).map(move |it| (other, it)));
                let axis = Axis { dimension, slide: slides.find(|&slide| self.slides(value, dimension, slide)) };
                left &= !axis.dimensions();
                axes.push(axis);
            }
        }
        axes
    }

    /// Whether a step along `other` changes `value` as `factor` steps along `dimension` do.
    fn slides(&self, value: Value, dimension: usize, (other, factor): (usize, i64)) -> bool {
        let nest = self.nest;
        let [own, band] = [dimension, other].map(|it| nest.counters[it]);
        let has_room = |&index: &Value| has_room(nest, &self.facts.nests.ranges, index);
        // A forward window is filled with the band's counter at the start of its tile, and a backward one at the end.
        // Tiles that start at zero and have no known end are a power of two long, so no end wraps.
        let is_aligned = [band.start, band.end].map(|bound| nest.kernel.values.as_constant(bound)) == [Some(0), None];
        let mut safe = Vec::from_iter([own.index, band.index].into_iter().filter(has_room));
        safe.extend(
            (factor > 0 || is_aligned && nest.kernel.values.width(band.index) >= u32::BITS).then_some(band.index),
        );
        Slopes::exact(nest, &[(other, 1), (dimension, -factor)], &safe).is_flat(value)
    }

    /// The step of the access at `at` along `axis`, in elements, if it is short enough to be a walk.
    fn stride(&self, at: usize, axis: Axis) -> Option<u64> {
        let stride = self.strides[axis.dimension].constant(self.nest.stmts[at].kind.access()?.index)?;
        Some(stride.unsigned_abs()).filter(|&stride| stride <= LONGEST_WALK_STRIDE)
    }

    fn buffer_accesses(&self, slice: &BTreeSet<usize>) -> Vec<(usize, Memory)> {
        let memory = |&at: &usize| Some((at, self.nest.stmts[at].kind.access()?.memory));
        slice.iter().filter_map(memory).filter(|&(_, memory)| self.nest.kernel.memories[memory].is_buffer()).collect()
    }

    /// Puts the axis first along which most accesses of `slice` walk.
    fn sorted(&self, mut axes: Vec<Axis>, slice: &BTreeSet<usize>) -> Vec<Axis> {
        let accesses = self.buffer_accesses(slice);
        let cost = |axis: &Axis| {
            let strides = Vec::from_iter(accesses.iter().map(|&(at, _)| self.stride(at, *axis)));
            let jumps = strides.iter().filter(|stride| stride.is_none()).count();
            (jumps, strides.iter().flatten().sum::<u64>().wrapping_sub(1))
        };
        let best = (0..axes.len()).min_by_key(|&at| cost(&axes[at])).unwrap_or(0);
        axes[..=best].rotate_right(1);
        axes
    }

    /// Gives each check of the reduction to a fill, which makes it for the same values. One that cannot fail is given
    /// to all that can take it, as it frees their loads of a comparison. Returns those that are left.
    fn place_checks(&self, fills: &mut [Transfer], mut prologue: Option<&mut Transfer>) -> Vec<usize> {
        let nest = self.nest;
        let mut unplaced = Vec::new();
        for (at, stmt) in nest.stmts[..nest.inside.end].iter().enumerate() {
            let StmtKind::Check { ok, fault } = stmt.kind else { continue };
            let (data, traits, is_inside) = (&nest.kernel.faults[fault], nest.traits(ok), nest.inside.contains(&at));
            let is_known = data.is_ruled_out();
            let is_dropped = data.kind == ErrorKind::OutOfBounds && !self.config.bounds_checks;
            if self.facts.nests.ranges.get(ok).min == 1 || is_dropped || !is_known && !is_inside {
                continue;
            }
            // A fill runs whatever the guards that vary, and only if no loop of the reduction is empty.
            let (around, further) = nest.loops_around(at);
            let always_runs = |(repeat, _): &(&Loop, Site)| {
                (nest.varies(repeat.guard) || nest.kernel.values.as_constant(repeat.guard) == Some(1))
                    && repeat.counters.iter().all(|it| nest.kernel.values.trips(it.bounds()) > Some(0))
            };
            let is_reached = !around.iter().any(|(repeat, _)| nest.varies(repeat.guard))
                && (is_known || further.iter().all(always_runs));
            let needs = nest.slice([ok]);
            // Only a window that moves on by one has no places but those of the program.
            let suits_axis = |axis: &Axis| {
                let is_involved = traits.dimensions & axis.dimensions() != 0;
                axis.slide.is_none_or(|slide| !is_involved || slide.1 == 1 && self.slides(ok, axis.dimension, slide))
            };
            let suits = |it: &&mut Transfer| {
                is_reached
                    && !traits.recurs
                    && !traits.is_pinned
                    && traits.dimensions & !it.dimensions() == 0
                    && it.axes.iter().all(suits_axis)
            };
            let has_loads =
                |it: &Transfer| needs.iter().all(|at| it.slice.contains(at) || nest.stmts[*at].kind.access().is_none());
            let prologue = prologue.as_deref_mut().filter(|_| !is_inside);
            let mut hosts = Vec::from_iter(fills.iter_mut().chain(prologue).filter(suits));
            match is_known {
                true => hosts.retain(|host| has_loads(host)),
                false if hosts.is_empty() => unplaced.push(at),
                false => hosts.truncate(1),
            }
            hosts.into_iter().for_each(|host| host.slice.extend(needs.iter().copied().chain([at])));
        }
        unplaced
    }

    /// A load keeps its guard if that takes no more loads and no more dimensions. Otherwise only its range check holds
    /// it back.
    fn keep_guards(&self, transfer: &mut Transfer) {
        let nest = self.nest;
        for at in transfer.slice.clone() {
            let StmtKind::Load { result, access } = nest.stmts[at].kind else { continue };
            let (traits, needs) = (nest.traits(access.guard), nest.slice([access.guard]));
            if !transfer.has_window()
                && !traits.recurs
                && traits.dimensions & !nest.traits(result).dimensions == 0
                && needs.iter().all(|&at| nest.stmts[at].kind.access().is_none())
            {
                transfer.guarded.insert(at);
                transfer.slice.extend(needs);
            }
        }
    }

    fn short_row(&self, transfer: &Transfer) -> Option<u32> {
        let (nest, &[Axis { dimension, slide: None }, next, ..]) = (self.nest, &transfer.axes[..]) else { return None };
        let loops = Vec::from_iter(self.around.iter().copied().chain(nest.loops()));
        let mut row = None;
        for (at, memory) in self.buffer_accesses(&transfer.slice) {
            let kind = &nest.stmts[at].kind;
            let bits = nest.kernel.values.width(kind.accessed_value()?);
            let pattern = self.facts.patterns.pattern(&loops, memory, kind.access()?.index, bits);
            let stride =
                |dimension: usize| u64::try_from(pattern.constant_stride(nest.counters.len() - 1 - dimension)?).ok();
            let (along, across) = (stride(dimension)?, stride(next.dimension)?);
            let is_short = across.saturating_mul(bits.into()) <= SHORT_ROW_BEATS * u64::from(self.config.bus_bits);
            let length = across.checked_div(along).filter(|&length| length * along == across);
            (is_short && (along == 0 || *row.get_or_insert(length?) == length?)).then_some(())?;
        }
        row.map(|length| length as u32).filter(|length| (2..=WIDEST_TRANSFER).contains(length))
    }

    fn measure(&self, transfer: &mut Transfer) {
        let (nest, along) = (self.nest, transfer.axes[0]);
        let mut traffic: BTreeMap<(Memory, bool), Option<u64>> = BTreeMap::new();
        for (at, memory) in self.buffer_accesses(&transfer.slice) {
            let kind = &nest.stmts[at].kind;
            let bytes = kind.accessed_value().map_or(0, |value| u64::from(nest.kernel.values.width(value) / 8));
            let moved = self.stride(at, along).map(|stride| stride * bytes);
            let total = traffic.entry((memory, matches!(kind, StmtKind::Store { .. }))).or_insert(moved);
            *total = total.zip(moved).map(|(total, moved)| total.max(moved));
        }
        transfer.traffic = traffic.into_values().filter(|&bytes| bytes != Some(0)).collect();
        transfer.short_row = self.short_row(transfer);
        let repeats = |at: &&usize| {
            let mut dimensions = 0;
            nest.stmts[**at].kind.for_each_operand(|&operand| dimensions |= nest.traits(operand).dimensions);
            dimensions & along.dimensions() != 0
        };
        // Neighbouring indices and their checks merge into one.
        let addressing = nest.slice(
            transfer.slice.iter().filter_map(|&at| nest.stmts[at].kind.access()).flat_map(|it| [it.index, it.in_range]),
        );
        transfer.cost =
            transfer.slice.difference(&addressing).filter(repeats).map(|&at| cost(&nest.stmts[at].kind)).sum();
    }
}

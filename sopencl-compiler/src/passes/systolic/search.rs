//! Searches for the shape that the model likes best.
//!
//! Every way to spread the lanes is tried. For each, the sides of the tiles and the widths of the transfers are climbed
//! one notch at a time. Fewer lanes are tried until two halvings have not helped. They do where the bus cannot feed all.

use super::contraction::Extent;
use super::model::Model;
use super::shape::{Shape, Side};
use super::transfer::Transfer;
use crate::config::tuning::systolic::{LONGEST_SIDE, SIDE_GRANULE, WIDEST_TRANSFER};

/// The best shape with at least two lanes, and at most `lanes`.
pub fn best(model: &Model<'_, '_>, lanes: u32) -> Option<Shape> {
    let rank = model.phases[0].nest.rank;
    let extents = joined(model);
    let mut best: Option<(f64, Shape)> = None;
    for bits in (1..=lanes.ilog2()).rev() {
        let shapes = spreads(&extents, rank, bits).into_iter().map(|lanes| Space::new(model, &extents, &lanes).climb());
        let Some(found) = shapes.min_by(|a, b| a.0.total_cmp(&b.0)) else { continue };
        match &best {
            Some((score, shape)) if *score <= found.0 && shape.lanes() > 2 * found.1.lanes() => break,
            Some((score, _)) if *score <= found.0 => {}
            _ => best = Some(found),
        }
    }
    best.map(|(_, shape)| shape)
}

/// Extents that cover those of all nests.
fn joined(model: &Model<'_, '_>) -> Vec<Extent> {
    let join = |a: Extent, b: Extent| Extent {
        likely: a.likely.max(b.likely),
        small: a.small.max(b.small),
        longest: a.longest.max(b.longest),
        is_constant: a.is_constant && b.is_constant,
    };
    let first = &model.phases[0].extents;
    (0..first.len()).map(|at| model.phases.iter().map(|phase| phase.extents[at]).fold(first[at], join)).collect()
}

/// All ways to give `bits` doublings to the fastest dimension of the reduction and to two of the band. The steps of a
/// sum stay in order only if its lanes are neighbours along the fastest.
fn spreads(extents: &[Extent], rank: usize, bits: u32) -> Vec<Vec<u32>> {
    let mut spreads = vec![(Vec::new(), bits)];
    for (at, extent) in extents.iter().enumerate() {
        let extend = |(lanes, left): (Vec<u32>, u32)| {
            let is_free =
                if at < rank { lanes.iter().filter(|&&it| it > 1).count() < 2 } else { at + 1 == extents.len() };
            let most = if is_free { extent.likely.next_power_of_two().ilog2().min(left) } else { 0 };
            (0..=most).map(move |own| ([&lanes[..], &[1 << own]].concat(), left - own))
        };
        spreads = spreads.into_iter().flat_map(extend).collect();
    }
    spreads.into_iter().filter_map(|(lanes, left)| (left == 0).then_some(lanes)).collect()
}

/// The shapes with one spread of the lanes. A *point* has a position in each list of choices.
struct Space<'m, 'a, 'k> {
    model: &'m Model<'a, 'k>,
    /// For each dimension of the band, and then for the whole reduction, in ascending order.
    sides: Vec<Vec<Vec<Side>>>,
    /// The most doublings of each transfer's width.
    widths: Vec<usize>,
}

impl<'m, 'a, 'k> Space<'m, 'a, 'k> {
    fn new(model: &'m Model<'a, 'k>, extents: &[Extent], lanes: &[u32]) -> Self {
        let rank = model.phases[0].nest.rank;
        let choices: Vec<Vec<Side>> = extents.iter().zip(lanes).map(|(&extent, &lanes)| sides(extent, lanes)).collect();
        let mut sides: Vec<Vec<Vec<Side>>> =
            choices[..rank].iter().map(|it| it.iter().map(|&side| vec![side]).collect()).collect();
        // A chunk is a stretch of the reduction in its own order: one step of the slower dimensions, all of the faster.
        let mut chunk: Vec<Side> = choices[rank..].iter().map(|it| it[0]).collect();
        let mut chunks = vec![chunk.clone()];
        for (at, own) in choices[rank..].iter().enumerate().rev() {
            for &side in &own[1..] {
                chunk[at] = side;
                chunks.push(chunk.clone());
            }
            if chunk[at].is_cut {
                break;
            }
        }
        sides.push(chunks);

        let line = u64::from(model.config.bus_bits / 8);
        let doublings = |transfer: &Transfer| {
            let fitting = transfer.traffic.iter().map(|bytes| bytes.map_or(1, |bytes| (line / bytes).max(1)));
            let row = transfer.short_row.map_or(1, u32::next_power_of_two);
            fitting.fold(WIDEST_TRANSFER.into(), u64::min).max(row.into()).ilog2() as usize
        };
        let all = || model.phases.iter().map(|phase| &phase.transfers);
        let fills = (0..model.phases[0].transfers.fills.len()).map(|at| all().map(|it| doublings(&it.fills[at])).min());
        let outer = all().flat_map(|it| it.prologue.iter().chain([&it.epilogue])).map(doublings).min();
        // A fold takes its sums one by one.
        let outer = outer.filter(|_| model.phases[0].nest.fold.is_none());
        Self { model, sides, widths: fills.chain([outer]).map(Option::unwrap_or_default).collect() }
    }

    fn shape(&self, point: &[usize]) -> Shape {
        let (sides, widths) = point.split_at(self.sides.len());
        let sides = self.sides.iter().zip(sides).flat_map(|(choices, &at)| choices[at].iter().copied()).collect();
        let mut shape = Shape { sides, widths: Vec::new() };
        let width = |(at, &doublings): (usize, &usize)| {
            let all = self.model.phases.iter().map(|it| it.transfers.fills.get(at).unwrap_or(&it.transfers.epilogue));
            all.map(|transfer| shape.reading(transfer.axes[0]).length.next_power_of_two())
                .fold(1 << doublings, u32::min)
        };
        shape.widths = widths.iter().enumerate().map(width).collect();
        shape
    }

    fn climb(&self) -> (f64, Shape) {
        let lasts: Vec<usize> = self.sides.iter().map(|it| it.len() - 1).chain(self.widths.iter().copied()).collect();
        let score = |point: &[usize]| self.model.score(&self.shape(point));
        let mut point: Vec<usize> =
            self.sides.iter().map(|it| it.len() * 2 / 3).chain(self.widths.iter().copied()).collect();
        let mut best = score(&point);
        let mut try_move = |point: &mut Vec<usize>, changes: &[(usize, Option<usize>)]| {
            let mut moved = point.clone();
            for &(at, choice) in changes {
                moved[at] = choice.filter(|&choice| choice <= lasts[at])?;
            }
            best = Some(score(&moved)).filter(|&score| score < best)?;
            *point = moved;
            Some(())
        };
        let mut has_moved = true;
        while std::mem::take(&mut has_moved) {
            for at in 0..lasts.len() {
                // Leaving a side whole saves a loop, so its neighbours do not show whether that pays.
                let whole = (at < self.sides.len() && point[at] + 1 < lasts[at]).then_some(lasts[at]);
                for choice in [point[at].checked_sub(1), Some(point[at] + 1), whole] {
                    has_moved |= try_move(&mut point, &[(at, choice)]).is_some();
                }
            }
            // A tile may be better with the same size in another form.
            let pairs = (0..self.sides.len()).flat_map(|a| (0..self.sides.len()).map(move |b| (a, b)));
            has_moved = has_moved
                || pairs.filter(|(a, b)| a != b).any(|(longer, shorter)| {
                    let changes = [(longer, Some(point[longer] + 1)), (shorter, point[shorter].checked_sub(1))];
                    try_move(&mut point, &changes).is_some()
                });
        }
        (best, self.shape(&point))
    }
}

/// The sides that a tile can have along a dimension, in ascending order.
fn sides(extent: Extent, lanes: u32) -> Vec<Side> {
    let most = extent.likely.clamp(lanes.into(), LONGEST_SIDE.into()).next_power_of_two();
    let lengths = (lanes.ilog2()..=most.ilog2()).map(|bits| 1u32 << bits);
    let cut = lengths.filter(|&length| u64::from(length) < extent.longest).map(|length| match extent.is_constant {
        // Tiles of nearly one size, so that no short one waits for its fill.
        true => {
            let even = extent.longest.div_ceil(extent.longest.div_ceil(length.into())) as u32;
            even.next_multiple_of(lanes.max(SIDE_GRANULE)).min(length)
        }
        false => length,
    });
    let whole = u32::try_from(extent.longest.max(1)).ok().filter(|&length| length <= LONGEST_SIDE);
    let whole = whole.map(|length| Side { lanes, length: length.next_multiple_of(lanes), is_cut: false });
    cut.map(|length| Side { lanes, length, is_cut: true }).chain(whole).collect()
}

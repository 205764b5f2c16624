//! Chooses the sides of tiles and strips.

use super::plan::{Planner, Route};
use super::references::Reference;
use crate::config::tuning::dataflow::SLOT_BUDGET_BITS;
use crate::config::tuning::tile::{
    DEALT_SIDE, LENT_FACTOR, MOST_STAGING_LANES, NARROWEST_STRIP, SHORTEST_SIDE, STAGED_AT_ONCE, STRIP_BYTES,
    TILE_ROW_BEATS,
};
use std::fmt;

pub struct Shape {
    /// Along each counter.
    pub sides: Vec<Side>,
    /// The counters that run backward within a tile, so that the accesses which walk along them go forward.
    pub mirrored: Vec<usize>,
    /// The elements that an iteration of a staging loop moves. No staged side is shorter.
    pub at_once: u32,
    pub loans: Vec<Loan>,
}

/// If the range fills only a [`LENT_FACTOR`]th of the lender's side, the borrower's side grows by that factor.
#[derive(Clone, Copy)]
pub struct Loan {
    pub lender: usize,
    pub borrower: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// So many work-items, a power of two, but for the last tile.
    Cut(u32),
    Whole,
}

impl Shape {
    fn unstaged(sides: Vec<Side>) -> Self {
        Self { sides, mirrored: Vec::new(), at_once: 1, loans: Vec::new() }
    }
}

impl Side {
    /// The bits that it takes in a place in the tile.
    pub fn bits(self) -> u32 {
        if let Self::Cut(length) = self { length.ilog2() } else { 0 }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cut(length) => length.fmt(f),
            Self::Whole => f.write_str("all"),
        }
    }
}

/// The steps of `stride` that fit in `bytes`, as a power of two.
fn steps_in(bytes: u64, stride: i64) -> u32 {
    1 << (bytes / stride.unsigned_abs()).max(1).ilog2()
}

impl Planner<'_, '_> {
    /// Strips that keep `shared` in its cache. For compute units they are cut into tiles.
    pub fn strips(&self, order: &[usize], shared: &Reference<'_>) -> Shape {
        let across = shared.stride(order[0]).map_or(1, |stride| steps_in(STRIP_BYTES, stride));
        let mut sides = match self.config.compute_units {
            1 => vec![Side::Whole; order.len()],
            _ => self.dealt_tiles(order).sides,
        };
        sides[order[0]] = Side::Cut(across.max(NARROWEST_STRIP).max(self.config.lanes));
        Shape::unstaged(sides)
    }

    /// Tiles that only give the compute units something to share.
    pub fn dealt_tiles(&self, order: &[usize]) -> Shape {
        let mut sides = vec![Side::Cut(1); order.len()];
        sides[order[0]] = Side::Cut(self.row_length(order[0]));
        sides[order[1]] = Side::Cut(DEALT_SIDE);
        Shape::unstaged(sides)
    }

    /// The work-items along `counter` that give all its walks long bursts.
    fn row_length(&self, counter: usize) -> u32 {
        let burst_bytes = TILE_ROW_BEATS * u64::from(self.config.bus_bits / 8);
        let strides = self.references.all.iter().filter_map(|reference| reference.stride(counter));
        strides.map(|stride| steps_in(burst_bytes, stride)).fold(self.shortest_side(), u32::max)
    }

    fn shortest_side(&self) -> u32 {
        SHORTEST_SIDE.max(STAGED_AT_ONCE).max(self.config.lanes.min(MOST_STAGING_LANES))
    }

    /// The largest useful tile of which two fit the RAM, so that one can be staged while the other is worked on.
    pub fn staged_tiles(&self, fastest: usize, routes: &[Route]) -> Option<Shape> {
        let routed = || self.references.all.iter().zip(routes);
        let staged = || routed().filter(|(_, route)| matches!(route, Route::Staged(_))).map(|(reference, _)| reference);
        let is_tiled = |counter: usize| counter == fastest || routes.contains(&Route::Staged(counter));
        let counters = 0..self.items.counters.len();
        let mut sides: Vec<u32> =
            counters.clone().map(|at| if is_tiled(at) { self.row_length(at) } else { 1 }).collect();

        let has_flag = |reference: &Reference<'_>| self.references.needs_flag(reference);
        let item_bits: u64 = staged().map(|it| u64::from(it.word_bits + u32::from(has_flag(it)))).sum();
        let budget = SLOT_BUDGET_BITS.min(8 * u64::from(self.config.cache_bytes)) / 2;
        while sides.iter().fold(item_bits, |bits, &side| bits.saturating_mul(side.into())) > budget {
            *sides.iter_mut().max().filter(|longest| **longest > self.shortest_side())? /= 2;
        }

        // A mirrored counter is known only modulo 2³², which hides the stride of a word in an element of, say, three.
        let goes_backward = |&counter: &usize| {
            let mut walks = self.references.all.iter().filter(|it| it.stride(counter).is_some()).peekable();
            walks.peek().is_some() && walks.all(|it| it.stride(counter) < Some(0) && it.element_bytes.is_power_of_two())
        };
        let mirrored = counters.clone().filter(|&counter| is_tiled(counter)).filter(goes_backward).collect();
        let bus_bytes = u64::from(self.config.bus_bits / 8);
        let in_a_beat = staged().filter_map(Reference::walk).map(|(_, stride)| steps_in(bus_bytes, stride));
        let at_once = if self.config.lanes == 1 { in_a_beat.fold(STAGED_AT_ONCE, u32::min) } else { 1 };

        // A counter with one step in each tile can use all that is lent, and is often long, as that of a batch is.
        let untiled = counters.clone().find(|&counter| !is_tiled(counter) && self.references.use_counter(counter));
        let loan = |lender: usize| {
            let borrower = untiled.or(counters.clone().find(|&counter| counter != lender && is_tiled(counter)))?;
            (sides[lender] >= LENT_FACTOR * self.shortest_side()).then_some(Loan { lender, borrower })
        };
        let loans = counters.clone().filter_map(loan).collect();
        Some(Shape { sides: sides.into_iter().map(Side::Cut).collect(), mirrored, at_once, loans })
    }
}

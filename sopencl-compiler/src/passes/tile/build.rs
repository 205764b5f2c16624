//! Builds the loops that a plan asks for.
//!
//! The counters of a tile's loops run over its own part of the range, from a multiple of its side. So their low bits
//! are a work-item's place in the tile, and the lanes know those bits at compile time, as banking needs.
//!
//! Where the whole range is short along a side, the top bits of that side are zero. They then hold further bits of
//! another counter, whose side is so much longer.

use super::Keep;
use super::plan::{Plan, Route};
use super::references::{Reference, References};
use super::shape::{Loan, Shape, Side};
use crate::config::tuning::tile::LENT_FACTOR;
use crate::ir::{Bounds, Loop, LoopKind, Memory, Sharing, Stmt, StmtKind, Value};
use crate::passes::rewrite::{Builder, Pass, Rewriter};
use cranelift_entity::EntitySet;
use std::collections::BTreeSet;

pub fn build<'k>(r: &mut Rewriter<'k>, items: &'k Loop, references: &References<'k>, plan: &Plan) {
    let guard = r.get(items.guard);
    let whole: Vec<Bounds> = items.counters.iter().map(|counter| r.bounds(counter)).collect();
    let Some(shape) = &plan.shape else {
        let bounds: Vec<Bounds> = plan.order.iter().map(|&counter| whole[counter]).collect();
        let new = r.new.open_loop(LoopKind::Items, guard, &bounds, &[]);
        r.define_all(plan.order.iter().map(|&counter| items.counters[counter].index), new.indices());
        Keep.block(r, &items.body);
        r.new.close_loop(new, &[], r.new.no);
        return;
    };

    let is_made = |&Loan { lender, .. }: &Loan| {
        let too_long = (1 << shape.sides[lender].bits()) / LENT_FACTOR + 1;
        let too_long = r.new.constant(too_long.into(), r.new.width(whole[lender].end));
        r.new.less(whole[lender].end, too_long)
    };
    let are_made: Vec<Value> = shape.loans.iter().map(is_made).collect();
    let mut bounds = Vec::new();
    for &counter in &plan.order {
        let Side::Cut(side) = shape.sides[counter] else { continue };
        let mut step = r.new.times(whole[counter].step, side.into());
        for (_, &is_made) in shape.loans.iter().zip(&are_made).filter(|(loan, _)| loan.borrower == counter) {
            let longer = r.new.times(step, LENT_FACTOR.into());
            step = r.new.select(is_made, longer, step);
        }
        bounds.push(Bounds { step, ..whole[counter] });
    }
    let groups = r.new.open_loop(LoopKind::Groups, guard, &bounds, &[]);
    let mut parts = whole;
    let cut = plan.order.iter().filter(|&&counter| shape.sides[counter] != Side::Whole);
    for (&counter, tiles) in cut.zip(&groups.counters) {
        let is_full = r.new.stays_below(tiles.index, tiles.step, tiles.end);
        let next = r.new.add(tiles.index, tiles.step);
        parts[counter] = Bounds { start: tiles.index, end: r.new.select(is_full, next, tiles.end), ..parts[counter] };
    }

    let mut tile = Tile { items, references, order: &plan.order, shape, parts, are_made, staged: Vec::new() };
    for (reference, route) in references.all.iter().zip(&plan.routes) {
        if let Route::Staged(along) = *route {
            tile.declare(r, reference, along);
        }
    }
    tile.stage(r, true);
    tile.work(r);
    tile.stage(r, false);
    r.new.close_loop(groups, &[], r.new.no);
}

/// The body of the loop over tiles.
struct Tile<'k, 'a> {
    items: &'k Loop,
    references: &'a References<'k>,
    order: &'a [usize],
    shape: &'a Shape,
    /// What each counter covers in this tile.
    parts: Vec<Bounds>,
    /// Whether each loan is made in this launch.
    are_made: Vec<Value>,
    /// In program order.
    staged: Vec<Staged<'k, 'a>>,
}

struct Staged<'k, 'a> {
    reference: &'a Reference<'k>,
    along: usize,
    words: Memory,
    flags: Option<Memory>,
}

impl<'k, 'a> Tile<'k, 'a> {
    fn declare(&mut self, r: &mut Rewriter<'k>, reference: &'a Reference<'k>, along: usize) {
        let name = &r.old.memories[reference.access.memory].name;
        let length = 1 << self.shape.sides.iter().map(|side| side.bits()).sum::<u32>();
        let outer = std::mem::replace(&mut r.new.site, reference.stmt.site);
        let mut array = |suffix: &str, width: u32| {
            r.new.array_at(r.new.level(), &format!("{name}_{suffix}"), width, length, Sharing::Local)
        };
        let words = array("tile", reference.word_bits);
        let flags = self.references.needs_flag(reference).then(|| array("stored", 1));
        self.staged.push(Staged { reference, along, words, flags });
        r.new.site = outer;
    }

    /// Opens a loop over the tile in which `fastest` moves by `step`. Gives it with the value of each counter.
    fn open(&self, r: &mut Rewriter<'k>, fastest: usize, step: u32) -> (Loop, Vec<Value>) {
        let borrows = |counter: usize| self.shape.loans.iter().any(|loan| loan.borrower == counter);
        let moves = |counter: usize| self.shape.sides[counter] != Side::Cut(1) || borrows(counter);
        let slower = self.order.iter().filter(|&&counter| counter != fastest && moves(counter));
        let counters: Vec<usize> = [fastest].into_iter().chain(slower.copied()).collect();
        let mut bounds: Vec<Bounds> = counters.iter().map(|&counter| self.parts[counter]).collect();
        bounds[0].step = r.new.times(bounds[0].step, step.into());
        let new = r.new.open_loop(LoopKind::Items, r.new.yes, &bounds, &[]);
        let mut point: Vec<Value> = self.parts.iter().map(|part| part.start).collect();
        counters.into_iter().zip(new.indices()).for_each(|(counter, index)| point[counter] = index);
        (new, point)
    }

    /// Defines the old counters as those of the work-item at `point`, and gives its place in the tile's arrays.
    fn enter(&self, r: &mut Rewriter<'k>, point: &[Value]) -> Value {
        r.define_all(self.items.indices(), point.iter().copied());
        for &counter in &self.shape.mirrored {
            let Bounds { start, end, step } = self.parts[counter];
            let last = r.new.sub(end, step);
            let ends = r.new.add(start, last);
            let mirrored = r.new.sub(ends, point[counter]);
            r.define(self.items.counters[counter].index, mirrored);
        }
        self.place(&mut r.new, point)
    }

    fn place(&self, new: &mut Builder, point: &[Value]) -> Value {
        let lent_bits = LENT_FACTOR.ilog2();
        let sides = || point.iter().zip(&self.shape.sides).map(|(&index, side)| (index, side.bits()));
        let mut unplaced: Vec<Value> = sides().map(|(index, bits)| new.bits(index, bits, new.width(index))).collect();
        let mut digits = Vec::new();
        for (counter, (index, bits)) in sides().enumerate().filter(|&(_, (_, bits))| bits > 0) {
            let loan = self.shape.loans.iter().zip(&self.are_made).find(|(loan, _)| loan.lender == counter);
            let Some((&Loan { borrower, .. }, &is_made)) = loan else {
                digits.push(new.bits(index, 0, bits));
                continue;
            };
            let rest = unplaced[borrower];
            let own = new.bits(index, bits - lent_bits, lent_bits);
            let borrowed = new.bits(rest, 0, lent_bits);
            digits.extend([new.bits(index, 0, bits - lent_bits), new.select(is_made, borrowed, own)]);
            let higher = new.bits(rest, lent_bits, new.width(rest));
            unplaced[borrower] = new.select(is_made, higher, rest);
        }
        digits.into_iter().reduce(|low, high| new.concat(low, high)).unwrap_or(new.no)
    }

    /// The work-items themselves, with arrays in the place of their staged accesses.
    fn work(&self, r: &mut Rewriter<'k>) {
        let site = r.new.site;
        let (new, point) = self.open(r, self.order[0], 1);
        let place = self.enter(r, &point);
        let mut staged = self.staged.iter().peekable();
        for stmt in &self.items.body {
            r.new.site = stmt.site;
            let Some(staged) = staged.next_if(|staged| std::ptr::eq(staged.reference.stmt, stmt)) else {
                Keep.copy(r, stmt);
                continue;
            };
            r.copy_access(&stmt.kind, r.new.word_of(staged.words, place));
            if let Some(flags) = staged.flags {
                r.new.store(r.new.word_of(flags, place), r.get(staged.reference.access.guard));
            }
        }
        r.new.site = site;
        r.new.close_loop(new, &[], r.new.no);
    }

    /// The loops that fill the arrays of loads, or else those that drain the arrays of stores.
    fn stage(&self, r: &mut Rewriter<'k>, fills: bool) {
        let site = r.new.site;
        let staged = || self.staged.iter().filter(|staged| staged.reference.is_load() == fills);
        for along in staged().map(|staged| staged.along).collect::<BTreeSet<usize>>() {
            let moved: Vec<&Staged<'_, '_>> = staged().filter(|staged| staged.along == along).collect();
            let (new, mut point) = self.open(r, along, self.shape.at_once);
            let first = point[along];
            for offset in 0..self.shape.at_once {
                point[along] = r.new.plus(first, offset.into());
                let exists = if offset == 0 { r.new.yes } else { r.new.less(point[along], self.parts[along].end) };
                let place = self.enter(r, &point);
                self.addresses(r, exists);
                moved.iter().for_each(|staged| staged.transfer(r, &self.references.from_data, place, exists));
            }
            r.new.site = moved[0].reference.stmt.site;
            r.new.close_loop(new, &[], r.new.no);
        }
        r.new.site = site;
    }

    /// Repeats all that follows from the counters alone. What no address needs is dropped later. The checks that are
    /// ruled out come along, to free the staged accesses of their comparisons.
    fn addresses(&self, r: &mut Rewriter<'k>, exists: Value) {
        for Stmt { kind, site } in &self.items.body {
            let repeated = match *kind {
                StmtKind::Let { result, .. } => Some(result),
                StmtKind::Check { ok, fault } => r.old.faults[fault].is_ruled_out().then_some(ok),
                _ => None,
            };
            if repeated.is_some_and(|value| !self.references.from_data.contains(value)) {
                r.new.site = *site;
                r.copy_guarded(kind, exists);
            }
        }
    }
}

impl Staged<'_, '_> {
    /// Moves one word between the buffer and `place`, if its work-item `exists`.
    fn transfer(&self, r: &mut Rewriter<'_>, from_data: &EntitySet<Value>, place: Value, exists: Value) {
        let Reference { stmt, access, word_bits, .. } = self.reference;
        r.new.site = stmt.site;
        let is_wanted = match self.flags {
            Some(flags) => r.new.load(r.new.word_of(flags, place), 1),
            // Its range check guards a load that the program may not reach, so that it stays with no bounds checks.
            None if from_data.contains(access.guard) => r.get(access.in_range),
            None => r.get(access.guard),
        };
        let guard = r.new.and(exists, is_wanted);
        let in_buffer = r.access_if(access, guard);
        let in_tile = r.new.word_of(self.words, place);
        let (from, to) = if self.reference.is_load() { (in_buffer, in_tile) } else { (in_tile, in_buffer) };
        let word = r.new.load(from, *word_bits);
        r.new.store(to, word);
    }
}

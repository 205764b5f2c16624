//! Brings sequential nests into the form of a contraction: a band of independent loops around one nest of sums.
//!
//! ```text
//! loop (i in 0..m)                           loop (i in 0..m)
//!   loop (j in 0..n)                           loop (j in 0..n)
//!     c[i][j] *= beta                    =>      c[i][j] *= beta
//!   loop (k in 0..p)                             loop (k in 0..p)
//!     loop (j in 0..n)                             c[i][j] += a[i][k] * b[k][j]
//!       c[i][j] += a[i][k] * b[k][j]
//! ```
//!
//! `registers` then keeps the sum in a register. This takes loop distribution, interchange and fusion at once:
//! `region.rs` cuts the code into a piece for each store, `plan.rs` orders and groups the pieces and says why that is
//! legal, `hull.rs` makes triangles rectangular, and `build.rs` writes the new nests. Before all that,
//! `spill.rs` lets a sum reach a later loop through memory.
//!
//! The outermost loop is tried first. If its sums cannot all become contractions, it stays, as a loop over time steps
//! does, and the loops in it are tried. Without an array the new order is mostly the worse one, as its inner loop walks
//! down columns. So a nest keeps its order if a trial shows that one of its contractions would get none.

mod build;
mod hull;
mod plan;
mod region;
mod spill;

use crate::analysis::{Effects, Nests, from_arrays};
use crate::config::tuning::passes::{FEWEST_LANES_FOR_A_HULL, MOST_FUSED_NESTS};
use crate::ir::{Kernel, Loop, LoopKind, Stmt, StmtKind, Value};
use crate::passes::rewrite::{Pass, Rewriter, rewrite};
use crate::{ErrorKind, Result, Site};
use cranelift_entity::EntitySet;
use plan::Plan;
use region::Region;
use std::collections::BTreeSet;

/// The outermost loop of a contraction's band.
#[derive(Clone, Copy)]
pub enum Band {
    Items,
    Sequential(Site),
}

/// Gives nothing if no nest changes. `trial` runs the later passes on the result, and tells which bands got an array.
pub fn run<F: Fn(Band) -> bool>(
    kernel: &Kernel,
    lanes: u32,
    notes: &mut Vec<String>,
    trial: impl FnOnce(&Kernel) -> Result<F>,
) -> Result<Option<Kernel>> {
    if !kernel.has_loop(is_nest) {
        return Ok(None);
    }
    let spilled = spill::run(kernel);
    let kernel = spilled.as_ref().unwrap_or(kernel);
    let (nests, from_arrays) = (Nests::of(kernel), from_arrays(kernel));
    let attempt = |kept: BTreeSet<Site>| {
        let (nest, notes, bands, around) = Default::default();
        let mut pass =
            Reorder { nests: &nests, from_arrays: &from_arrays, lanes, kept, nest, notes, bands, around, settled: 0 };
        let reordered = rewrite(kernel, &mut pass);
        ((!pass.bands.is_empty()).then_some(reordered), pass)
    };
    let (mut reordered, mut pass) = attempt(BTreeSet::new());
    if let Some(has_array) = reordered.as_ref().map(trial).transpose()? {
        let kept: BTreeSet<Site> =
            pass.bands.iter().filter(|(_, bands)| !bands.iter().any(|&it| has_array(it))).map(|it| it.0).collect();
        if !kept.is_empty() {
            (reordered, pass) = attempt(kept);
        }
    }
    notes.extend(pass.notes);
    Ok(reordered)
}

fn is_nest(repeat: &Loop) -> bool {
    repeat.is_sequential() && repeat.body.iter().any(is_loop)
}

fn is_loop(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::Loop(_))
}

struct Reorder<'k, 'n> {
    nests: &'n Nests<'k>,
    from_arrays: &'n EntitySet<Value>,
    lanes: u32,
    /// The nests that are to keep their order.
    kept: BTreeSet<Site>,
    /// The open loops, the outermost first.
    nest: Vec<&'k Loop>,
    notes: Vec<String>,
    /// For each contraction that it has made: the site of its old nest, and the loops at which its band may begin.
    bands: Vec<(Site, Vec<Band>)>,
    /// The open loops again.
    around: Vec<Band>,
    /// How many nests so far were found in form, reordered or refused with a note.
    settled: usize,
}

impl<'k> Pass<'k> for Reorder<'k, '_> {
    fn block(&mut self, r: &mut Rewriter<'k>, mut block: &'k [Stmt]) {
        let outer = r.new.site;
        while let Some(first) = block.first() {
            r.new.site = first.site;
            let fused = self.fuse(r, block);
            if fused.is_none() {
                self.stmt(r, first);
            }
            block = &block[fused.unwrap_or(1)..];
        }
        r.new.site = outer;
    }

    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let StmtKind::Loop(old) = &stmt.kind else { return self.copy(r, stmt) };
        if !old.is_sequential() {
            return self.work_items(r, stmt, old);
        }
        let region = is_nest(old).then(|| Region::of(r.old, self.nests, &self.nest, std::slice::from_ref(stmt)));
        let region = region.flatten();
        match region.as_ref().and_then(Plan::of) {
            Some(Ok(plan)) if plan.changes_nothing() => {
                self.settled += 1;
                Keep.copy(r, stmt);
            }
            Some(Ok(plan)) if self.kept.contains(&plan.site()) => {
                self.note(format!("{}: keeps its order, as another would get no systolic array either", stmt.site));
                Keep.copy(r, stmt);
            }
            Some(Ok(plan)) if plan.fills_out_a_reduction() && self.lanes < FEWEST_LANES_FOR_A_HULL => {
                self.note(format!("{}: keeps its order, as half of a systolic array would be idle", stmt.site));
                Keep.copy(r, stmt);
            }
            Some(Ok(plan)) => self.build(r, &plan),
            outcome => {
                let settled = self.settled;
                self.nest.push(old);
                self.around.push(Band::Sequential(stmt.site));
                self.copy(r, stmt);
                self.around.pop();
                self.nest.pop();
                if let Some(Err(Some(why))) = outcome.filter(|_| self.settled == settled) {
                    self.note(format!("{}: is not reordered into a contraction, as {why}", stmt.site));
                }
            }
        }
    }
}

impl<'k> Reorder<'k, '_> {
    /// An array takes a loop over work-items only as a part of its band. So the whole body must be one contraction.
    fn work_items(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt, old: &'k Loop) {
        let [first, last] = [old.body.iter().position(is_loop), old.body.iter().rposition(is_loop)];
        let Some((first, last)) = first.zip(last).filter(|_| old.kind == LoopKind::Items && self.nest.is_empty())
        else {
            return Keep.copy(r, stmt);
        };
        self.nest.push(old);
        self.around.push(Band::Items);
        let new = r.open_loop(old, r.get(old.guard), &[]);
        Keep.block(r, &old.body[..first]);
        if !self.make_one(r, &old.body[first..=last]) {
            Keep.block(r, &old.body[first..=last]);
        }
        Keep.block(r, &old.body[last + 1..]);
        r.close_loop(old, new, &[]);
        self.around.pop();
        self.nest.pop();
    }

    /// Fuses the first nests of `block`, if all but one only start or finish the sums of that one. Gives the number of
    /// statements that it took.
    fn fuse(&mut self, r: &mut Rewriter<'k>, block: &'k [Stmt]) -> Option<usize> {
        is_loop(&block[0]).then_some(())?;
        let ends = Vec::from_iter((1..=block.len()).filter(|&end| is_loop(&block[end - 1])).take(MOST_FUSED_NESTS));
        ends[1..].iter().rev().copied().find(|&end| self.make_one(r, &block[..end]))
    }

    /// Makes one contraction of all the loops in `run`, if it can.
    fn make_one(&mut self, r: &mut Rewriter<'k>, run: &'k [Stmt]) -> bool {
        let written = Effects::of(run).writes;
        let between = || run.iter().filter(|stmt| !is_loop(stmt));
        let can_go_first = |stmt: &Stmt| match stmt.kind {
            StmtKind::Let { .. } | StmtKind::Declare(_) => true,
            StmtKind::Load { access, .. } => !written.contains(&access.memory),
            StmtKind::Check { fault, .. } => r.old.faults[fault].kind == ErrorKind::OutOfBounds,
            _ => false,
        };
        if between().all(can_go_first)
            && let Some(region) = Region::of(r.old, self.nests, &self.nest, run)
            && let Some(Ok(plan)) = Plan::of(&region)
            && plan.is_one_contraction()
            && !plan.changes_nothing()
            && !self.kept.contains(&plan.site())
        {
            between().for_each(|stmt| Keep.block(r, std::slice::from_ref(stmt)));
            self.build(r, &plan);
            return true;
        }
        false
    }

    fn build(&mut self, r: &mut Rewriter<'k>, plan: &Plan<'_, 'k>) {
        self.bands
            .extend(plan.bands().map(|site| (plan.site(), [&self.around[..], &[Band::Sequential(site)]].concat())));
        self.note(plan.to_string());
        build::build(r, plan, self.from_arrays);
    }

    fn note(&mut self, note: String) {
        log::debug!("{note}");
        self.notes.push(note);
        self.settled += 1;
    }
}

/// Copies code as it is.
struct Keep;

impl<'k> Pass<'k> for Keep {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        self.copy(r, stmt);
    }
}

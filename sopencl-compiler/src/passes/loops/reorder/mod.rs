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
//! legal, `hull.rs` makes triangles rectangular, and `build.rs` writes the new nests.
//!
//! The outermost loop is tried first. If its sums cannot all become contractions, it stays, as a loop over time steps
//! does, and the loops in it are tried.

mod build;
mod hull;
mod plan;
mod region;

use crate::analysis::{Effects, Nests, from_arrays};
use crate::config::tuning::passes::MOST_FUSED_NESTS;
use crate::ir::{Kernel, Loop, Stmt, StmtKind, Value};
use crate::passes::rewrite::{Pass, Rewriter, rewrite};
use cranelift_entity::EntitySet;
use plan::Plan;
use region::Region;

/// Gives nothing if no nest changes.
pub fn run(kernel: &Kernel, notes: &mut Vec<String>) -> Option<Kernel> {
    let nests = kernel.has_loop(is_nest).then(|| Nests::of(kernel))?;
    let from_arrays = from_arrays(kernel);
    let mut pass = Reorder { nests: &nests, from_arrays, nest: Vec::new(), notes, settled: 0, has_changed: false };
    let reordered = rewrite(kernel, &mut pass);
    pass.has_changed.then_some(reordered)
}

fn is_nest(repeat: &Loop) -> bool {
    repeat.is_sequential() && repeat.body.iter().any(|stmt| matches!(stmt.kind, StmtKind::Loop(_)))
}

struct Reorder<'k, 'n> {
    nests: &'n Nests<'k>,
    from_arrays: EntitySet<Value>,
    /// The open loops, the outermost first.
    nest: Vec<&'k Loop>,
    notes: &'n mut Vec<String>,
    /// How many nests so far were found in form, reordered or refused with a note.
    settled: usize,
    has_changed: bool,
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
        let region = is_nest(old).then(|| Region::of(r.old, self.nests, &self.nest, std::slice::from_ref(stmt)));
        let region = region.flatten();
        match region.as_ref().and_then(Plan::of) {
            Some(Ok(plan)) if plan.changes_nothing() => {
                self.settled += 1;
                Keep.copy(r, stmt);
            }
            Some(Ok(plan)) => self.build(r, &plan),
            outcome => {
                let settled = self.settled;
                self.nest.push(old);
                self.copy(r, stmt);
                self.nest.pop();
                if let Some(Err(Some(why))) = outcome.filter(|_| self.settled == settled) {
                    self.note(format!("{}: is not reordered into a contraction, as {why}", stmt.site));
                }
            }
        }
    }
}

impl<'k> Reorder<'k, '_> {
    /// Fuses the first nests of `block`, if all but one only start or finish the sums of that one. Gives the number of
    /// statements that it took.
    fn fuse(&mut self, r: &mut Rewriter<'k>, block: &'k [Stmt]) -> Option<usize> {
        let is_loop = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Loop(_));
        is_loop(&block[0]).then_some(())?;
        let ends: Vec<usize> =
            (1..=block.len()).filter(|&end| is_loop(&block[end - 1])).take(MOST_FUSED_NESTS).collect();
        for &end in ends[1..].iter().rev() {
            let (run, written) = (&block[..end], Effects::of(&block[..end]).writes);
            let between = || run.iter().filter(|stmt| !is_loop(stmt));
            let can_go_first = |stmt: &Stmt| match stmt.kind {
                StmtKind::Let { .. } | StmtKind::Declare(_) => true,
                StmtKind::Load { access, .. } => !written.contains(&access.memory),
                _ => false,
            };
            if between().all(can_go_first)
                && let Some(region) = Region::of(r.old, self.nests, &self.nest, run)
                && let Some(Ok(plan)) = Plan::of(&region)
                && plan.is_one_contraction()
                && !plan.changes_nothing()
            {
                between().for_each(|stmt| Keep.block(r, std::slice::from_ref(stmt)));
                self.build(r, &plan);
                return Some(end);
            }
        }
        None
    }

    fn build(&mut self, r: &mut Rewriter<'k>, plan: &Plan<'_, 'k>) {
        self.has_changed = true;
        self.note(plan.to_string());
        build::build(r, plan, &self.from_arrays);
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

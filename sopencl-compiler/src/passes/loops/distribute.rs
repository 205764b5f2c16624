//! Loop distribution: gives a slow sum a loop of its own, apart from stores that tie the outer iterations together.
//!
//! ```text
//! loop (i in 0..m)                        loop (i in 0..m)
//!   sum = loop (j in 0..n) (a = 0)          sum = loop (j in 0..n) (a = 0)
//!     s[j] += x[i][j]               =>        next a + x[i][j]
//!     next a + x[i][j]                      loop (j in 0..n)
//!                                             s[j] += x[i][j]
//! ```
//!
//! A float sum starts every cycle only if the loops of several rows take turns, and `s` keeps those in order. Apart, the
//! two loops run side by side, each in its own way. This is legal if the sum reads nothing that its loop writes.

use crate::analysis::{Dependences, Effects, Nests, Recurrences, cost};
use crate::config::tuning::passes::SLOW_OPERATION;
use crate::ir::*;
use crate::passes::rewrite::{Pass, Rewriter, rewrite};
use cranelift_entity::EntitySet;

/// Gives nothing if no loop gains.
pub fn run(kernel: &Kernel, notes: &mut Vec<String>) -> Option<Kernel> {
    kernel.has_loop(is_mixed).then_some(())?;
    let (nests, recurrences) = (Nests::of(kernel), Recurrences::of(kernel));
    let mut pass = Distribute { nests, recurrences, nest: Vec::new(), notes, has_changed: false };
    let distributed = rewrite(kernel, &mut pass);
    pass.has_changed.then_some(distributed)
}

/// Whether it is an innermost loop that both carries a value and stores.
fn is_mixed(repeat: &Loop) -> bool {
    let is_plain = |stmt: &Stmt| {
        !matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::Atomic { .. } | StmtKind::Transfer(_) | StmtKind::Declare(_))
    };
    !repeat.carried.is_empty()
        && repeat.body.iter().all(is_plain)
        && repeat.body.iter().any(|stmt| matches!(stmt.kind, StmtKind::Store { .. }))
}

struct Distribute<'k, 'n> {
    nests: Nests<'k>,
    recurrences: Recurrences,
    /// The open loops, the outermost first.
    nest: Vec<&'k Loop>,
    notes: &'n mut Vec<String>,
    has_changed: bool,
}

impl<'k> Pass<'k> for Distribute<'k, '_> {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let StmtKind::Loop(old) = &stmt.kind else { return self.copy(r, stmt) };
        if !self.would_gain(old) {
            self.nest.push(old);
            self.copy(r, stmt);
            self.nest.pop();
            return;
        }
        let written = Effects::of(&old.body).writes;
        let loads =
            old.body.iter().filter(|it| it.kind.access().is_some_and(|access| written.contains(&access.memory)));
        let stale = spread(
            old,
            loads.filter_map(|it| if let StmtKind::Load { result, .. } = it.kind { Some(result) } else { None }),
        );
        let carried = spread(old, old.currents());
        let is_store = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Store { .. });
        let obstacle = match old.counters.len() {
            _ if r.old.values.as_constant(old.stop) != Some(0) => Some("data decides when it ends"),
            _ if old.nexts().any(|next| stale.contains(next)) => Some("the sum reads what the loop stores"),
            _ if old.body.iter().any(|it| is_store(it) && uses(it, &carried)) => Some("the loop stores the sum"),
            0 => Some("it has no counter"),
            _ => None,
        };
        let note = match obstacle {
            Some(why) => format!("{}: its sum gets no loop of its own, as {why}", stmt.site),
            None => format!("{}: its sum gets a loop of its own, whose instances can take turns", stmt.site),
        };
        log::debug!("{note}");
        self.notes.push(note);
        if obstacle.is_some() {
            return self.copy(r, stmt);
        }
        self.has_changed = true;
        // What either loop does not need is dropped at the end of the pass.
        let mut part = |r: &mut Rewriter<'k>, keeps: &dyn Fn(&Stmt) -> bool| {
            let new = r.open_loop(old, r.get(old.guard), &[]);
            old.body.iter().filter(|it| keeps(it)).for_each(|it| self.block(r, std::slice::from_ref(it)));
            r.close_loop(old, new, &[]);
            r.get_all(old.results())
        };
        let is_check = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Check { .. });
        let sums = part(r, &|it| !(is_store(it) || is_check(it) && uses(it, &stale)));
        part(r, &|it| !(is_check(it) && uses(it, &carried) && !uses(it, &stale)));
        r.define_all(old.results(), sums);
    }
}

impl Distribute<'_, '_> {
    /// Whether `repeat` has a slow recurrence that starts afresh in each instance, and its stores keep those in order.
    fn would_gain(&self, repeat: &Loop) -> bool {
        let Some(outer) = self.nest.last().filter(|outer| outer.is_sequential() && is_mixed(repeat)) else {
            return false;
        };
        let is_slow = |stmt: &Stmt| match stmt.kind {
            StmtKind::Let { result, .. } if cost(&stmt.kind) >= SLOW_OPERATION => {
                repeat.currents().any(|current| self.recurrences.joins(current, result))
            }
            _ => false,
        };
        let is_fresh = || {
            let mut dependences = Dependences::default();
            outer.body.iter().for_each(|stmt| dependences.add(&stmt.kind));
            let from_before = dependences.reach(outer.currents().collect());
            !repeat.inits().any(|init| from_before.contains(init))
        };
        let is_tied = || {
            let (carries, written) = (self.nests.carries(&self.nest), Effects::of(&repeat.body).writes);
            written.iter().any(|memory| carries[memory] != Carries::Nothing)
        };
        repeat.body.iter().any(is_slow) && is_fresh() && is_tied()
    }
}

fn uses(stmt: &Stmt, values: &EntitySet<Value>) -> bool {
    let mut found = false;
    stmt.kind.for_each_operand(|&operand| found |= values.contains(operand));
    found
}

/// `seeds`, and all that one iteration of `repeat` computes from them.
fn spread(repeat: &Loop, seeds: impl Iterator<Item = Value>) -> EntitySet<Value> {
    let mut values = EntitySet::new();
    values.extend(seeds);
    for stmt in &repeat.body {
        if uses(stmt, &values) {
            stmt.kind.for_each_result(|&result| _ = values.insert(result));
        }
    }
    values
}

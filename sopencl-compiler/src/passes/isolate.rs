//! Gives a loop of their own to the few work-items that store more to local memory than the rest, as for a halo.
//!
//! ```text
//! store t[i + 1], a                   store t[i + 1], a
//! if i == 0                           barrier
//!   store t[0], b             =>      if i == 0
//!   store t[17], c                      store t[0], b
//!                                       store t[17], c
//!                                     barrier
//! ```
//!
//! In one loop, every work-item would take a turn on the array's write ports for each store. A barrier that all reach
//! changes no result, and `clip` then leaves the other work-items out of the new loop.

use super::rewrite::{Arm, Pass, Rewriter, rewrite};
use crate::analysis::{Definitions, Effects, Ranges, Uniformity};
use crate::config::tuning::passes::{MOST_UNCROWDED_STORES, RARE_ONE_IN, RARE_STORES_ONE_IN};
use crate::ir::*;
use std::collections::BTreeMap;

/// Gives nothing if there is nothing to isolate.
pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let definitions = Definitions::of(kernel);
    let ranges = Ranges::of(kernel);
    let mut isolate = Isolate { kernel, definitions, ranges, ids: Vec::new(), has_isolated: false };
    Some(rewrite(kernel, &mut isolate)).filter(|_| isolate.has_isolated)
}

struct Isolate<'k> {
    kernel: &'k Kernel,
    definitions: Definitions,
    ranges: Ranges,
    /// The counters of the loop over work-items, unless its barriers may diverge.
    ids: Vec<Value>,
    has_isolated: bool,
}

/// How many stores go to one array, and how many of them are in rare branches.
#[derive(Default)]
struct Stores {
    all: u32,
    rare: u32,
}

impl<'k> Pass<'k> for Isolate<'k> {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        if let StmtKind::Loop(items @ Loop { kind: LoopKind::Items, .. }) = &stmt.kind
            && !Uniformity::of(self.kernel, items).has_divergent_barrier
        {
            self.ids = items.indices().collect();
        }
        self.copy(r, stmt);
    }

    fn block(&mut self, r: &mut Rewriter<'k>, block: &'k [Stmt]) {
        let outer = r.new.site;
        // All work-items run a block that holds a barrier.
        let is_spine = !self.ids.is_empty() && Effects::of(block).has_barrier;
        for stretch in block.split_inclusive(|stmt| is_spine && Effects::of_stmt(stmt).has_barrier) {
            let is_crowded = is_spine && self.is_crowded(stretch);
            let mut waiting = Vec::new();
            for stmt in stretch {
                if is_crowded && self.is_rare_branch(stmt) {
                    waiting.push(stmt);
                    continue;
                }
                // Computations go ahead, so that they make no loops between the isolated ones.
                if !matches!(stmt.kind, StmtKind::Let { .. }) {
                    self.isolate(r, &std::mem::take(&mut waiting));
                }
                r.new.site = stmt.site;
                self.stmt(r, stmt);
            }
            self.isolate(r, &waiting);
        }
        r.new.site = outer;
    }
}

impl<'k> Isolate<'k> {
    /// Whether a local array takes more stores than it has ports, and enough of them are in rare branches.
    fn is_crowded(&self, stretch: &[Stmt]) -> bool {
        // A private array that lived across a new barrier would be needed for the whole group.
        let Effects { reads, writes, .. } = Effects::of(stretch);
        if reads.iter().chain(&writes).any(|&memory| self.kernel.memories[memory].is_private()) {
            return false;
        }
        let mut counts: BTreeMap<Memory, Stores> = BTreeMap::new();
        for stmt in stretch {
            let is_rare = self.is_rare_branch(stmt);
            if !Effects::of_stmt(stmt).has_loop {
                walk(std::slice::from_ref(stmt), &mut |inner| {
                    if let StmtKind::Store { access, .. } = inner.kind {
                        let stores = counts.entry(access.memory).or_default();
                        stores.all += 1;
                        stores.rare += u32::from(is_rare);
                    }
                });
            }
        }
        let is_local = |memory: Memory| self.kernel.memories[memory].is_local();
        counts.into_iter().any(|(memory, Stores { all, rare })| {
            is_local(memory) && all > MOST_UNCROWDED_STORES && RARE_STORES_ONE_IN * rare >= all
        })
    }

    /// Whether `stmt` is a chain of `if` and `else if` whose conditions are all rare, and which gives no value.
    fn is_rare_branch(&self, stmt: &Stmt) -> bool {
        let StmtKind::If(branch) = &stmt.kind else { return false };
        let is_chain = match &branch.else_block[..] {
            [next] => self.is_rare_branch(next),
            others => others.is_empty(),
        };
        let is_rare = is_chain && branch.merges.is_empty() && self.is_rare(branch.condition, true);
        is_rare && !Effects::of_stmt(stmt).has_barrier
    }

    /// Whether `condition` is as `holds` says for few work-items. Unlike the bounds of `clip` this is only a guess, on
    /// which no result depends.
    fn is_rare(&self, condition: Value, holds: bool) -> bool {
        let constant = |value| self.kernel.values.as_constant(value);
        let against = |id: Value, bound: Value| Some((self.extent(id)?, constant(bound)?));
        let passing = match self.definitions.get(condition) {
            Some((Operator::Not, &[inner])) => return self.is_rare(inner, !holds),
            Some((Operator::And, &[a, b])) if holds => return self.is_rare(a, true) || self.is_rare(b, true),
            Some((Operator::Equal, &[id, bound])) => against(id, bound).map(|(extent, _)| (1, extent)),
            Some((Operator::Less | Operator::LessSigned, &[a, b])) => Option::or(
                against(a, b).map(|(extent, bound)| (bound.min(extent), extent)),
                against(b, a).map(|(extent, bound)| ((extent - 1).saturating_sub(bound), extent)),
            ),
            _ => None,
        };
        passing.is_some_and(|(count, extent)| RARE_ONE_IN * if holds { count } else { extent - count } <= extent)
    }

    /// How many values `value` can take, if it is a local id.
    fn extent(&self, value: Value) -> Option<u64> {
        let id = self.definitions.operands(value, Operator::Bits { low: 0 }).map_or(value, |[whole]| whole);
        self.ids.contains(&id).then(|| self.ranges.get(id).max + 1)
    }

    /// Copies each arm of `chains` between barriers.
    fn isolate(&mut self, r: &mut Rewriter<'k>, chains: &[&'k Stmt]) {
        for &chain in chains {
            let mut next = Some(chain);
            let mut is_undecided = r.new.yes;
            while let Some(Stmt { kind: StmtKind::If(branch), site }) = next {
                log::debug!("{site}: puts this rare branch between barriers, as its stores crowd a local array");
                r.new.site = *site;
                r.new.push(StmtKind::Barrier);
                let own = r.get(branch.condition);
                let condition = r.new.and(is_undecided, own);
                r.new.open();
                self.block(r, &branch.then_block);
                let arm = r.new.close_arm(Vec::new());
                r.new.branch(condition, arm, Arm::default());
                let is_passed = r.new.not(own);
                (next, is_undecided) = (branch.else_block.first(), r.new.and(is_undecided, is_passed));
                r.new.push(StmtKind::Barrier);
                self.has_isolated = true;
            }
        }
    }
}

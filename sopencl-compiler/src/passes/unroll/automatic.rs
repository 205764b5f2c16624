//! Chooses the loops that unroll although no attribute asks for it.
//!
//! A short loop unrolls if it is small. A longer one unrolls only to free private arrays from RAM: a copy or a shift
//! then is mere wiring, where it took a cycle for each word.

use super::trips;
use crate::analysis::{Dependences, Effects, cost};
use crate::config::tuning::analysis::cost::SIMPLE;
use crate::config::tuning::passes::{
    MOST_AUTOMATIC_COST, MOST_AUTOMATIC_TRIPS, MOST_COPIED_WORDS, MOST_INDEXING_COST, MOST_PROMOTION_SELECTS,
    MOST_UNFOLDED_STATEMENTS, MOST_UNROLLED_LOGIC, MOST_WIRED_ELEMENTS, MOST_WIRED_LOGIC,
};
use crate::ir::*;
use std::collections::{BTreeMap, BTreeSet};
use std::slice::from_ref;

/// A loop that unrolls only if all its private arrays then become values.
struct Candidate<'k> {
    repeat: &'k Loop,
    arrays: BTreeSet<Memory>,
    /// It moves words between them again and again. That is worth reading them through selects elsewhere.
    is_busy_move: bool,
}

#[derive(Default)]
struct Survey<'k> {
    /// The indices of the short loops.
    short: Vec<Value>,
    candidates: Vec<Candidate<'k>>,
}

/// Whether no attribute says how the loop unrolls.
pub(super) fn may_choose(repeat: &Loop) -> bool {
    matches!(repeat.kind, LoopKind::Sequential(Unroll::Auto | Unroll::Elementwise))
}

/// Gives the indices of the loops.
pub(super) fn choose(kernel: &Kernel) -> BTreeSet<Value> {
    let mut survey = Survey::default();
    survey.block(kernel, &kernel.body, kernel.signature.group != Some([1; 3]));
    let Survey { short, mut candidates } = survey;
    // Candidates that share an array depend on each other. Each round that does not return drops one, so this ends.
    loop {
        let chosen = short.iter().copied().chain(candidates.iter().flat_map(|it| it.repeat.indices())).collect();
        let count = candidates.len();
        if count > 0 {
            let moved: BTreeSet<Memory> =
                candidates.iter().filter(|it| it.is_busy_move).flat_map(|it| &it.arrays).copied().collect();
            let selects = selects_left(kernel, &chosen);
            let is_freed = |array: &Memory| {
                selects.get(array).is_none_or(|&selects| selects <= MOST_PROMOTION_SELECTS && moved.contains(array))
            };
            candidates.retain(|candidate| candidate.arrays.iter().all(is_freed));
        }
        if candidates.len() == count {
            return chosen;
        }
    }
}

impl<'k> Survey<'k> {
    /// `is_repeated` says that `block` may run more than once in a launch.
    fn block(&mut self, kernel: &Kernel, block: &'k [Stmt], is_repeated: bool) {
        for stmt in block {
            match &stmt.kind {
                StmtKind::Loop(repeat) => {
                    self.repeat(kernel, stmt, repeat, is_repeated);
                    self.block(kernel, &repeat.body, true);
                }
                kind => kind.blocks().for_each(|inner| self.block(kernel, inner, is_repeated)),
            }
        }
    }

    fn repeat(&mut self, kernel: &Kernel, stmt: &Stmt, repeat: &'k Loop, is_repeated: bool) {
        let site = stmt.site;
        if repeat.kind == LoopKind::Sequential(Unroll::Full) && trips(kernel, repeat).is_none() {
            log::debug!("{site}: the loop has `#[unroll]`, but its count is not a constant so far");
        }
        if !may_choose(repeat) {
            return;
        }
        let unrolled_cost = unrolled_weight(kernel, stmt, MOST_AUTOMATIC_TRIPS, &cost);
        if let Some(cost @ ..=MOST_AUTOMATIC_COST) = unrolled_cost {
            log::debug!("{site}: the loop is short, and costs only {cost} unrolled");
            return self.short.extend(repeat.indices());
        }
        let candidate = is_few_words(kernel, stmt).then(|| Candidate::of(kernel, stmt, repeat, is_repeated)).flatten();
        match (&candidate, unrolled_cost) {
            (Some(_), _) => log::debug!("{site}: the loop has little logic, so it unrolls if its arrays become values"),
            (_, Some(cost)) => log::debug!("{site}: the loop would cost {cost} unrolled, over {MOST_AUTOMATIC_COST}"),
            _ => log::debug!("{site}: the loop or one in it is long, of unknown length or has a barrier"),
        }
        self.candidates.extend(candidate);
    }
}

impl<'k> Candidate<'k> {
    fn of(kernel: &Kernel, stmt: &Stmt, repeat: &'k Loop, is_repeated: bool) -> Option<Self> {
        let Effects { reads, writes, .. } = Effects::of(&repeat.body);
        let arrays: BTreeSet<Memory> =
            reads.union(&writes).copied().filter(|&memory| kernel.memories[memory].is_private()).collect();
        let is_logic = is_light_logic(kernel, stmt, &|_| false, MOST_UNROLLED_LOGIC);
        let is_busy_move = is_logic && is_repeated && !reads.is_empty() && !writes.is_empty();
        // A loop that runs once and only reads can do so through selects.
        let is_worthwhile = is_logic && (is_repeated || !writes.is_empty())
            || only_copies(stmt)
            || is_repeated && is_light_array(kernel, stmt, repeat);
        (is_worthwhile && !arrays.is_empty()).then_some(Self { repeat, arrays, is_busy_move })
    }
}

/// The sum of `weight` over a statement with all its loops unrolled, if each may be and has at most `longest` trips.
fn unrolled_weight(kernel: &Kernel, stmt: &Stmt, longest: u64, weight: &dyn Fn(&StmtKind) -> u64) -> Option<u64> {
    let copies = match &stmt.kind {
        StmtKind::Loop(repeat) => match (repeat.kind, trips(kernel, repeat)?) {
            (LoopKind::Sequential(Unroll::Full), trips) => trips,
            (_, trips) if may_choose(repeat) && trips <= longest => trips,
            _ => return None,
        },
        StmtKind::Barrier => return None,
        _ => 1,
    };
    let mut inner = stmt.kind.blocks().flatten().map(|stmt| unrolled_weight(kernel, stmt, longest, weight));
    Some(inner.try_fold(weight(&stmt.kind), |sum, more| Some(sum.saturating_add(more?)))?.saturating_mul(copies))
}

/// Whether a nest is constant, and stores no more words than may become registers.
fn is_few_words(kernel: &Kernel, stmt: &Stmt) -> bool {
    let is_store = |kind: &StmtKind| matches!(kind, StmtKind::Store { .. }).into();
    unrolled_weight(kernel, stmt, MOST_COPIED_WORDS, &is_store).is_some_and(|stores| stores <= MOST_COPIED_WORDS)
}

/// Whether a nest moves words, to or from any memory, and computes nothing but their places.
fn only_copies(stmt: &Stmt) -> bool {
    let mut computed = BTreeSet::new();
    let mut is_plain = true;
    walk(from_ref(stmt), &mut |stmt| match &stmt.kind {
        StmtKind::Let { result, .. } => is_plain &= computed.insert(*result) && cost(&stmt.kind) <= MOST_INDEXING_COST,
        StmtKind::Store { value, .. } => is_plain &= !computed.contains(value),
        StmtKind::Loop(repeat) => is_plain &= repeat.carried.is_empty(),
        kind => is_plain &= matches!(kind, StmtKind::Load { .. } | StmtKind::Check { .. }),
    });
    is_plain
}

/// Whether a loop makes a short array with simple operations, look-ups in tables, and loads that no other one steers.
fn is_light_array(kernel: &Kernel, stmt: &Stmt, repeat: &Loop) -> bool {
    if repeat.kind != LoopKind::Sequential(Unroll::Elementwise) || trips(kernel, repeat) > Some(MOST_WIRED_ELEMENTS) {
        return false;
    }
    let mut dependences = Dependences::default();
    let mut loaded = Vec::new();
    walk(&repeat.body, &mut |stmt| {
        dependences.add(&stmt.kind);
        if let StmtKind::Load { result, .. } = stmt.kind {
            loaded.push(result);
        }
    });
    let steered = dependences.reach(loaded);
    let is_simple = |access: &Access| match kernel.memories[access.memory].kind {
        MemoryKind::Table { .. } => true,
        MemoryKind::Buffer(_) => !steered.contains(access.index),
        _ => false,
    };
    is_light_logic(kernel, stmt, &is_simple, MOST_WIRED_LOGIC)
}

/// Whether a constant nest, unrolled and with its private arrays as values, leaves at `most` so many simple operations.
/// The loads for which `is_simple` holds count as such.
fn is_light_logic(kernel: &Kernel, stmt: &Stmt, is_simple: &dyn Fn(&Access) -> bool, most: u64) -> bool {
    let mut folded = BTreeSet::new();
    let is_known =
        |folded: &BTreeSet<Value>, it: Value| folded.contains(&it) || kernel.values.as_constant(it).is_some();
    let is_table = |access: &Access| matches!(kernel.memories[access.memory].kind, MemoryKind::Table { .. });
    walk(from_ref(stmt), &mut |stmt| match &stmt.kind {
        StmtKind::Loop(repeat) => folded.extend(repeat.indices()),
        StmtKind::Let { result, expr } if expr.operands().iter().all(|&operand| is_known(&folded, operand)) => {
            folded.insert(*result);
        }
        StmtKind::Load { result, access } if is_table(access) && is_known(&folded, access.index) => {
            folded.insert(*result);
        }
        _ => {}
    });
    let logic = |kind: &StmtKind| match kind {
        StmtKind::Let { result, .. } | StmtKind::Load { result, .. } if folded.contains(result) => 0,
        StmtKind::Let { expr: Expr::Apply(Operator::Select, operands), .. } if folded.contains(&operands[0]) => 0,
        StmtKind::Load { access, .. } | StmtKind::Store { access, .. }
            if kernel.memories[access.memory].is_private() =>
        {
            0
        }
        StmtKind::Load { access, .. } if is_simple(access) => SIMPLE,
        StmtKind::If(branch) if !folded.contains(&branch.condition) => SIMPLE,
        _ if cost(kind) > SIMPLE => u64::MAX,
        _ => cost(kind),
    };
    let is_within = |weight: &dyn Fn(&StmtKind) -> u64, most: u64| {
        unrolled_weight(kernel, stmt, MOST_COPIED_WORDS, weight).is_some_and(|total| total <= most)
    };
    is_within(&logic, most) && is_within(&|_| 1, MOST_UNFOLDED_STATEMENTS)
}

/// Whether a loop unrolls whole, if those of `chosen` do.
fn unrolls(repeat: &Loop, chosen: &BTreeSet<Value>) -> bool {
    repeat.indices().any(|index| repeat.kind == LoopKind::Sequential(Unroll::Full) || chosen.contains(&index))
}

/// The arrays that keep a run-time index when the loops of `chosen`, and all that ask for it, are unrolled. Each has
/// the selects that its loads would take if it were values, or no end of them if a store has such an index.
fn selects_left(kernel: &Kernel, chosen: &BTreeSet<Value>) -> BTreeMap<Memory, u64> {
    let mut dependences = Dependences::default();
    let mut seeds = Vec::new();
    walk(&kernel.body, &mut |stmt| {
        dependences.add(&stmt.kind);
        match &stmt.kind {
            StmtKind::Let { expr: Expr::Apply(..), .. } | StmtKind::If(_) => {}
            StmtKind::Loop(repeat) if unrolls(repeat, chosen) => {}
            kind => {
                kind.for_each_result(|&result| seeds.push(result));
                kind.for_each_parameter(|&parameter| seeds.push(parameter));
            }
        }
    });
    let unknown = dependences.reach(seeds);
    let mut selects = BTreeMap::new();
    let mut pending = vec![(&kernel.body, 1u64)];
    while let Some((block, copies)) = pending.pop() {
        for stmt in block {
            let trips = match &stmt.kind {
                StmtKind::Loop(repeat) if unrolls(repeat, chosen) => trips(kernel, repeat).unwrap_or(1),
                _ => 1,
            };
            pending.extend(stmt.kind.blocks().map(|inner| (inner, copies.saturating_mul(trips))));
            if let Some(access) = stmt.kind.access().filter(|access| unknown.contains(access.index))
                && let MemoryKind::Array { length, .. } = kernel.memories[access.memory].kind
            {
                let each = if matches!(stmt.kind, StmtKind::Load { .. }) { length.into() } else { u64::MAX };
                let total: &mut u64 = selects.entry(access.memory).or_default();
                *total = total.saturating_add(copies.saturating_mul(each));
            }
        }
    }
    selects
}

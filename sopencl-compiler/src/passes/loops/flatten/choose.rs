//! Which nests gain by being flattened.
//!
//! An outer iteration waits for its inner loop only if that lies in one of its recurrences. Even then the wait is hidden
//! where instances of the outer loop take turns. A flat loop has no such wait, but each of its iterations takes as long
//! as the longest recurrence through all its code. So a nest is flattened on trial, and the two paces are compared.

use super::nest::{Nest, can_stop};
use super::stepped;
use crate::analysis::{Dependences, Effects, Ranges, cost, for_each_use};
use crate::config::tuning::flatten::*;
use crate::ir::{Kernel, Loop, Memory, Stmt, StmtKind, walk};
use std::collections::BTreeMap;

/// The nests in `block` whose outer iterations wait for their inner loops, and have nothing else to do meanwhile.
pub fn waiting<'k>(block: &'k [Stmt], around: Option<&Loop>, found: &mut Vec<Nest<'k>>) {
    for stmt in block {
        let StmtKind::Loop(repeat) = &stmt.kind else { continue };
        if around.is_some_and(|outer| outer.is_sequential() && !lies_in_recurrence(outer, stmt)) {
            continue;
        }
        let recurs = |nest: &Nest| lies_in_recurrence(repeat, &repeat.body[nest.before.len()]);
        found.extend(Nest::of(stmt).filter(recurs));
        waiting(&repeat.body, Some(repeat), found);
    }
}

fn lies_in_recurrence(outer: &Loop, inner: &Stmt) -> bool {
    let own = Effects::of_stmt(inner);
    let mut shared = revisited(outer).filter(|memory| own.reads.contains(memory) || own.writes.contains(memory));
    shared.next().is_some() || passes_values(outer, inner)
}

/// Whether a result of `inner` reaches its next instance.
fn passes_values(outer: &Loop, inner: &Stmt) -> bool {
    let mut dependences = Dependences::default();
    for stmt in &outer.body {
        let mut results = Vec::new();
        stmt.kind.for_each_result(|&result| results.push(result));
        // The results of a loop come together, so the first stands for all.
        let Some((&first, others)) = results.split_first() else { continue };
        for_each_use(stmt, |value| dependences.connect(value, first));
        others.iter().for_each(|&other| dependences.connect(first, other));
    }
    outer.carried.iter().for_each(|carried| dependences.connect(carried.next, carried.current));
    let mut results = Vec::new();
    inner.kind.for_each_result(|&result| results.push(result));
    let reached = dependences.reach(results.clone());
    let mut recurs = false;
    for_each_use(inner, |value| recurs |= reached.contains(value) && !results.contains(&value));
    recurs
}

/// The memories that `repeat` writes, and has another access to.
fn revisited(repeat: &Loop) -> impl Iterator<Item = Memory> {
    let mut counts: BTreeMap<Memory, u32> = BTreeMap::new();
    walk(&repeat.body, &mut |stmt| {
        stmt.kind.access().into_iter().for_each(|it| *counts.entry(it.memory).or_default() += 1)
    });
    Effects::of(&repeat.body).writes.into_iter().filter(move |memory| counts.get(memory) > Some(&1))
}

/// Why `nest` is not worth a trial, if so.
pub fn obstacle(kernel: &Kernel, ranges: &Ranges, nest: &Nest) -> Option<String> {
    let surrounding: u64 = nest.before.iter().chain(nest.after).map(|stmt| cost(&stmt.kind)).sum();
    if let Some(buffer) = revisited(nest.outer).find(|&memory| kernel.memories[memory].is_buffer()) {
        Some(format!("each iteration would wait for the stores to `{}`", kernel.memories[buffer].name))
    } else if surrounding > MOST_SURROUNDING_COST {
        Some("the code around its inner loop is too large to run in each iteration".into())
    } else if !nest.is_rectangular(kernel) && !stepped::can_flatten(nest, ranges) {
        Some("its inner loop has counters that a state machine cannot carry".into())
    } else {
        None
    }
}

/// Why `nest` should stay, if its inner loop starts an iteration every `inner` cycles and its flat form every `flat`.
pub fn loss(kernel: &Kernel, ranges: &Ranges, nest: &Nest, inner: u64, flat: u64) -> Option<String> {
    let can_stop = can_stop(kernel, nest.inner);
    let lengths = nest.inner.counters.iter().map(|counter| {
        let longest = ranges.get(counter.end).max.saturating_sub(ranges.get(counter.start).min);
        longest.div_ceil(ranges.get(counter.step).min.max(1))
    });
    let most = lengths.reduce(u64::saturating_mul).unwrap_or(u64::MAX);
    let is_known = !can_stop && nest.inner.counters.iter().all(|it| kernel.values.trips(it.bounds()).is_some());
    let iterations = most.min(match can_stop {
        _ if is_known => most,
        true if Effects::of(&nest.inner.body).reads.is_empty() => COMPUTING_ITERATIONS,
        true => SEARCH_ITERATIONS,
        false => UNKNOWN_ITERATIONS,
    });
    // The nest pays for the code around its inner loop too, but only once an instance.
    let lost = flat.saturating_sub(inner).saturating_mul(iterations.saturating_sub(1));
    let only_shares_arrays = !can_stop && !passes_values(nest.outer, &nest.outer.body[nest.before.len()]);
    if iterations.saturating_mul(inner) > LONG_INSTANCE_CYCLES {
        Some("its inner loop is long enough to hide the way in and out".into())
    } else if lost >= ROUND_TRIP_CYCLES {
        Some(format!("each iteration of its inner loop would take about {flat} cycles, where it now takes {inner}"))
    } else if only_shares_arrays && flat > 1 {
        Some("its iterations could then no longer overlap".into())
    } else {
        None
    }
}

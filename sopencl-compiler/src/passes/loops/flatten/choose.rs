//! Which nests gain by being flattened.
//!
//! An outer iteration waits for its inner loop only if that lies in one of its recurrences. Even then the wait is
//! hidden where instances of the outer loop take turns. A flat loop has no such wait, but each iteration takes as long
//! as the longest recurrence through all its code. So a nest is flattened on trial, and the two paces are compared.

use super::nest::{Nest, can_stop};
use super::stepped;
use crate::analysis::{Effects, Nests, Ranges, cost, for_each_use};
use crate::config::tuning::flatten::*;
use crate::ir::{Carries, Kernel, Loop, Stmt, StmtKind, Value};
use petgraph::graph::{DiGraph, NodeIndex};
use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

/// Finds the nests in `stmt` whose outer iterations wait for their inner loops, and have nothing else to do meanwhile.
/// `around` has the loops around it, the outermost first.
pub fn waiting<'k>(nests: &Nests<'k>, stmt: &'k Stmt, around: &mut Vec<&'k Loop>, found: &mut Vec<Nest<'k>>) {
    let StmtKind::Loop(outer) = &stmt.kind else { return };
    around.push(outer);
    let awaited: Vec<&Stmt> = {
        let (recurrent, carries) = (LazyCell::new(|| recurrent(outer)), LazyCell::new(|| nests.carries(around)));
        let shares_a_memory = |inner: &Loop| {
            let own = Effects::of(&inner.body);
            own.reads.union(&own.writes).any(|memory| carries.get(memory) == Some(&Carries::Backward))
        };
        let is_awaited = |&(at, stmt): &(usize, &Stmt)| match &stmt.kind {
            StmtKind::Loop(inner) => !outer.is_sequential() || recurrent.contains(&at) || shares_a_memory(inner),
            _ => false,
        };
        outer.body.iter().enumerate().filter(is_awaited).map(|(_, inner)| inner).collect()
    };
    found.extend(Nest::of(stmt).filter(|_| !awaited.is_empty()));
    awaited.into_iter().for_each(|inner| waiting(nests, inner, around, found));
    around.pop();
}

/// The positions of the statements of `repeat` whose results reach them again in a later iteration.
fn recurrent(repeat: &Loop) -> HashSet<usize> {
    let mut graph = DiGraph::<Option<usize>, ()>::new();
    let mut nodes: HashMap<Value, NodeIndex> = repeat.currents().map(|it| (it, graph.add_node(None))).collect();
    for (at, stmt) in repeat.body.iter().enumerate() {
        let node = graph.add_node(Some(at));
        for_each_use(stmt, |value| _ = nodes.get(&value).map(|&from| graph.add_edge(from, node, ())));
        stmt.kind.for_each_result(|&result| _ = nodes.insert(result, node));
    }
    graph.extend_with_edges(repeat.carried.iter().filter_map(|it| Some((*nodes.get(&it.next)?, nodes[&it.current]))));
    let cycles = petgraph::algo::kosaraju_scc(&graph).into_iter().filter(|members| members.len() > 1);
    cycles.flatten().filter_map(|node| graph[node]).collect()
}

/// Why `nest` is not worth a trial, if so.
pub fn obstacle(kernel: &Kernel, ranges: &Ranges, nest: &Nest) -> Option<String> {
    let surrounding: u64 = nest.before.iter().chain(nest.after).map(|stmt| cost(&stmt.kind)).sum();
    if surrounding > MOST_SURROUNDING_COST {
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
    let effects = Effects::of(&nest.inner.body);
    let lengths = nest.inner.counters.iter().map(|counter| {
        let longest = ranges.get(counter.end).max.saturating_sub(ranges.get(counter.start).min);
        longest.div_ceil(ranges.get(counter.step).min.max(1))
    });
    let most = lengths.reduce(u64::saturating_mul).unwrap_or(u64::MAX);
    let is_known = !can_stop && nest.inner.counters.iter().all(|it| kernel.values.trips(it.bounds()).is_some());
    // A search through a table that has become registers still checks its index.
    let only_computes = effects.reads.is_empty() && !effects.has_check;
    let iterations = most.min(match can_stop {
        _ if is_known => most,
        true if only_computes => COMPUTING_ITERATIONS,
        true => SEARCH_ITERATIONS,
        false => UNKNOWN_ITERATIONS,
    });
    // The nest pays for the code around its inner loop too, but only once an instance.
    let lost = flat.saturating_sub(inner).saturating_mul(iterations.saturating_sub(1));
    let only_shares_memory = !can_stop && !recurrent(nest.outer).contains(&nest.before.len());
    let waits_for_a_load = effects.reads.iter().any(|&memory| kernel.memories[memory].is_buffer());
    let saved = ROUND_TRIP_CYCLES + if waits_for_a_load { FIRST_LOAD_CYCLES } else { 0 };
    if iterations.saturating_mul(inner) > LONG_INSTANCE_CYCLES {
        Some("its inner loop is long enough to hide the way in and out".into())
    } else if lost >= saved {
        Some(format!("each iteration of its inner loop would take about {flat} cycles, where it now takes {inner}"))
    } else if only_shares_memory && flat > 1 {
        Some("its iterations could then no longer overlap".into())
    } else {
        None
    }
}

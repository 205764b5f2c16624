//! Estimates the cycles from one iteration of an innermost loop to the next: those of its longest recurrence.
//!
//! It is a guess, which only chooses between two forms of a nest. A memory through which the loop depends on
//! itself counts as one more carried value.

use crate::Site;
use crate::analysis::{Nests, Patterns, Ranges, defined_in, distances};
use crate::config::tuning::flatten::levels::*;
use crate::ir::{Access, Carries, Expr, Kernel, Loop, Memory, Operator, StmtKind, Value};
use petgraph::graph::{DiGraph, NodeIndex};
use std::collections::{BTreeMap, HashMap};

/// The pace of the slowest innermost loop at each site.
pub fn paces(kernel: &Kernel) -> HashMap<Site, u64> {
    let nests = Nests::of(kernel);
    let patterns = Patterns::of(kernel, &nests.ranges);
    let mut paces = HashMap::new();
    let mut pending = vec![(&kernel.body, Vec::new())];
    while let Some((block, around)) = pending.pop() {
        for stmt in block {
            let StmtKind::Loop(repeat) = &stmt.kind else { continue };
            let nest = [&around[..], &[repeat]].concat();
            if repeat.body.iter().any(|stmt| matches!(stmt.kind, StmtKind::Loop(_))) {
                pending.push((&repeat.body, nest));
            } else if repeat.is_sequential() {
                let slowest = paces.entry(stmt.site).or_insert(1);
                *slowest = pace(kernel, &nests.ranges, &patterns, repeat, &nests.carries(&nest)).max(*slowest);
            }
        }
    }
    paces
}

fn pace(
    kernel: &Kernel,
    ranges: &Ranges,
    patterns: &Patterns,
    repeat: &Loop,
    carries: &BTreeMap<Memory, Carries>,
) -> u64 {
    let (varying, distances) = (defined_in(repeat), distances(repeat, &kernel.values, ranges));
    let follows_cursor = |value: Value| {
        let own = distances.get(&value)?;
        let next = distances.get(&repeat.carried[own.carried].next).filter(|next| next.carried == own.carried)?;
        let falls = next.amount.may_be_negative();
        next.amount.ahead(falls).and(own.amount.ahead(falls))
    };
    let is_streamed = |access: &Access, result: Value| {
        let index = patterns.index(access.memory, access.index, kernel.values.width(result));
        let moving: Vec<Value> = index.values().filter(|&value| varying.contains(value)).collect();
        !carries.contains_key(&access.memory) && matches!(moving[..], [one] if follows_cursor(one).is_some())
    };

    // Each node has its delay. Those of the carried values come first, and the others in the order of the code.
    let mut graph = DiGraph::<u64, ()>::new();
    let mut values: HashMap<Value, NodeIndex> = repeat.currents().map(|it| (it, graph.add_node(LOGIC))).collect();
    let entries: BTreeMap<Memory, NodeIndex> =
        ordered(kernel, carries).into_iter().map(|memory| (memory, graph.add_node(0))).collect();
    let mut memories = entries.clone();
    for stmt in &repeat.body {
        let node = graph.add_node(match &stmt.kind {
            StmtKind::Let { expr: Expr::Apply(operator, operands), .. } => delay(kernel, *operator, operands),
            StmtKind::Load { access, .. } if !kernel.memories[access.memory].is_buffer() => READ,
            StmtKind::Load { access, result } if is_streamed(access, *result) => TREE,
            StmtKind::Store { access, .. } if !kernel.memories[access.memory].is_buffer() => TREE,
            StmtKind::Transfer(_) => 0,
            kind => kind.access().map_or(0, |_| LOAD),
        });
        stmt.kind.for_each_operand(|value| _ = values.get(value).map(|&from| graph.add_edge(from, node, ())));
        stmt.kind.for_each_result(|&result| _ = values.insert(result, node));
        // Operations on channels keep their order at no cost.
        let access = stmt.kind.access().filter(|_| !matches!(stmt.kind, StmtKind::Transfer(_)));
        if let Some(last_write) = access.and_then(|access| memories.get_mut(&access.memory)) {
            graph.add_edge(*last_write, node, ());
            if !matches!(stmt.kind, StmtKind::Load { .. }) {
                *last_write = node;
            }
        }
    }
    let carried = repeat.carried.iter().filter_map(|it| Some((*values.get(&it.next)?, values[&it.current])));
    graph.extend_with_edges(carried.chain(memories.into_values().zip(entries.into_values())));
    let cycles = petgraph::algo::kosaraju_scc(&graph).into_iter().filter(|members| members.len() > 1);
    cycles.map(|members| longest_path(&graph, members).div_ceil(CYCLE)).fold(1, u64::max)
}

fn longest_path(graph: &DiGraph<u64, ()>, mut members: Vec<NodeIndex>) -> u64 {
    members.sort_unstable();
    let mut ready: HashMap<NodeIndex, u64> = HashMap::new();
    for node in members {
        let sources = graph.neighbors_directed(node, petgraph::Incoming);
        let inputs = sources.filter_map(|source| ready.get(&source)).copied().max().unwrap_or(0);
        let start = match graph[node] {
            READ if inputs > 0 => (inputs - 1) / CYCLE * CYCLE,
            delay if inputs % CYCLE + delay > CYCLE => inputs.next_multiple_of(CYCLE),
            _ => inputs,
        };
        ready.insert(node, start + graph[node]);
    }
    ready.into_values().max().unwrap_or(0)
}

fn delay(kernel: &Kernel, operator: Operator, operands: &[Value]) -> u64 {
    use Operator::*;
    let constant = operands.get(1).and_then(|&operand| kernel.values.as_constant(operand));
    match operator {
        _ if operator.is_wiring() => 0,
        Not => 0,
        Mul if constant.is_some_and(u64::is_power_of_two) => 0,
        And | Or | Xor | Select => LOGIC,
        Equal => TREE,
        Add | Sub | Less | LessSigned | ShiftLeft | ShiftRight | ShiftRightSigned | CountOnes | LeadingZeros => CHAIN,
        FloatEqual | FloatLess | FloatLessEqual | FloatMin | FloatMax => CYCLE,
        Mul | MulSigned => MULTIPLY,
        Div | Rem | DivSigned | RemSigned | FloatDiv | FloatSqrt => DIVIDE,
        _ => FLOAT,
    }
}

/// The memories whose accesses wait for the iteration before. A gate spares an array that, where rows lie between them.
fn ordered(kernel: &Kernel, carries: &BTreeMap<Memory, Carries>) -> Vec<Memory> {
    let waits = |(&memory, &way): (&Memory, &Carries)| {
        let is_gated = way == Carries::Rows && !kernel.memories[memory].is_buffer();
        (way > Carries::Forward && !is_gated).then_some(memory)
    };
    carries.iter().filter_map(waits).collect()
}

use super::*;
use proptest::prelude::*;
use std::collections::HashSet;

fn edge(from: usize, to: usize, latency: u32, distance: u32) -> Edge {
    Edge { from, to, latency, distance }
}

fn on(resource: Option<usize>) -> Operation {
    Operation { usage: resource.map(|resource| Usage { resource, offset: 0 }), bias: Bias::Early }
}

fn problems(most_operations: usize) -> impl Strategy<Value = Problem> {
    let operation = (proptest::option::of((0..3usize, 0..2u32)), any::<bool>()).prop_map(|(usage, late)| Operation {
        usage: usage.map(|(resource, offset)| Usage { resource, offset }),
        bias: if late { Bias::Late } else { Bias::Early },
    });
    proptest::collection::vec(operation, 1..=most_operations).prop_flat_map(|operations| {
        let count = operations.len();
        let edge = (0..count, 0..count, 0..6u32, 0..12u32).prop_map(|(a, b, latency, kind)| match kind {
            _ if a == b => edge(a, b, latency, 1),
            0 => edge(a, b, latency, 2),
            1 => edge(a, b, latency, 1),
            _ => edge(a.min(b), a.max(b), latency, 0),
        });
        let parts = (proptest::collection::vec(edge, 0..=2 * count), 1..3u32);
        parts.prop_map(move |(edges, least_ii)| Problem {
            operations: operations.clone(),
            edges,
            resources: 3,
            least_ii,
        })
    })
}

/// RecMII by walking every simple cycle.
fn worst_cycle(problem: &Problem, path: &mut Vec<Edge>) -> u32 {
    let first = path[0];
    let last = path[path.len() - 1];
    if last.to == first.from {
        return path.iter().map(|e| e.latency).sum::<u32>().div_ceil(path.iter().map(|e| e.distance).sum());
    }
    let mut worst = 0;
    for &next in problem.edges.iter().filter(|next| next.from == last.to) {
        if path.iter().all(|earlier| earlier.to != next.to) {
            path.push(next);
            worst = worst.max(worst_cycle(problem, path));
            path.pop();
        }
    }
    worst
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn schedules_keep_dependences_and_resources(problem in problems(40)) {
        let Schedule { ii, cycles, .. } = schedule(&problem);
        prop_assert!(ii >= problem.least_ii);
        for edge in &problem.edges {
            prop_assert!(cycles[edge.to] + edge.distance * ii >= cycles[edge.from] + edge.latency, "{edge:?}");
        }
        let mut taken = HashSet::new();
        for (at, operation) in problem.operations.iter().enumerate() {
            if let Some(Usage { resource, offset }) = operation.usage {
                prop_assert!(taken.insert((resource, (cycles[at] + offset) % ii)), "operation {at}");
            }
        }
    }

    #[test]
    fn without_resources_the_worst_cycle_sets_the_interval(mut problem in problems(8)) {
        problem.operations.iter_mut().for_each(|operation| operation.usage = None);
        let worst = problem.edges.iter().map(|&start| worst_cycle(&problem, &mut vec![start])).max().unwrap_or(0);
        prop_assert_eq!(schedule(&problem).ii, worst.max(problem.least_ii));
    }

    #[test]
    fn without_recurrences_the_busiest_resource_sets_the_interval(mut problem in problems(40)) {
        problem.edges.retain(|edge| edge.distance == 0);
        let uses = |resource| problem.operations.iter().filter(|op| op.usage.is_some_and(|u| u.resource == resource)).count();
        let worst = (0..3).map(|resource| uses(resource) as u32).max().unwrap();
        prop_assert_eq!(schedule(&problem).ii, worst.max(problem.least_ii));
    }
}

#[test]
fn the_example_in_the_module_comment() {
    let operations = vec![on(Some(0)), on(Some(0)), on(None)];
    let edges = vec![edge(0, 1, 3, 0), edge(1, 2, 2, 0), edge(2, 1, 1, 1)];
    let schedule = schedule(&Problem { operations, edges, resources: 1, least_ii: 1 });
    assert_eq!((schedule.ii, schedule.cycles), (3, vec![0, 4, 6]));
    assert_eq!((schedule.busiest, schedule.tightest.map(|r| r.operations)), (Some((0, 2)), Some(vec![1, 2])));
}

#[test]
fn the_order_starts_at_the_tightest_recurrence_and_swings() {
    // 0 → {1 ⇄ 2} → 3 → {4 ⇄ 5} → 6, and 7 joins at 8 below 6. The second recurrence is the tighter.
    let chain = [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 6), (6, 8), (7, 8)];
    let mut edges: Vec<Edge> = chain.into_iter().map(|(from, to)| edge(from, to, 1, 0)).collect();
    edges.extend([edge(2, 1, 1, 1), edge(5, 4, 4, 1)]);
    let problem = Problem { operations: vec![on(None); 9], edges, resources: 0, least_ii: 1 };
    let graph = graph::Graph::new(&problem);
    assert_eq!(order::swing(&graph, &bounds::recurrences(&graph)).operations, [5, 4, 3, 2, 1, 0, 6, 8, 7]);
}

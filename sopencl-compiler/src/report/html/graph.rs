//! Lays out tasks and the channels between them from left to right. A channel that closes a cycle runs backwards.

use super::layout::{Layout, lay_out};
use super::shapes::Point;
use std::collections::BTreeSet;

/// Sets a backward wire off from a forward one between the same boxes.
const BACKWARD_SHIFT: i32 = 10;

/// The tasks at the ends of a channel.
pub type Ends<'a> = [&'a BTreeSet<usize>; 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Node {
    Task(usize),
    /// Its position among those that are drawn.
    Channel(usize),
}

pub struct Wire {
    pub channel: usize,
    /// In the direction in which the items go.
    pub points: Vec<Point>,
    pub is_backward: bool,
}

pub struct Graph {
    pub size: Point,
    /// Each with its top left corner.
    pub nodes: Vec<(Node, Point)>,
    pub wires: Vec<Wire>,
}

impl Graph {
    /// `tasks` has all that are at the ends of `channels`.
    pub fn new(tasks: &[usize], channels: &[Ends<'_>]) -> Self {
        let nodes = order(tasks, channels);
        let place = |node| nodes.iter().position(|&other| other == node).expect("every node is ordered");
        let mut flows = Vec::new();
        for (channel, [senders, receivers]) in channels.iter().enumerate() {
            let own = place(Node::Channel(channel));
            flows.extend(senders.iter().map(|&task| (channel, place(Node::Task(task)), own)));
            flows.extend(receivers.iter().map(|&task| (channel, own, place(Node::Task(task)))));
        }
        let edges = Vec::from_iter(flows.iter().map(|&(_, from, to)| (from.min(to), from.max(to))));
        let Layout { size, corners, routes } = lay_out(nodes.len(), &edges);
        let wire = |(&(channel, from, to), mut points): (&(usize, usize, usize), Vec<Point>)| {
            if from > to {
                points.reverse();
                let last = points.len() - 1;
                [0, last].into_iter().for_each(|end| points[end].1 += BACKWARD_SHIFT);
            }
            Wire { channel, points, is_backward: from > to }
        };
        Self {
            size,
            wires: flows.iter().zip(routes).map(wire).collect(),
            nodes: nodes.into_iter().zip(corners).collect(),
        }
    }
}

/// Each node after those that send to it, but for one channel of each cycle, which stands just after its receiver.
fn order(tasks: &[usize], channels: &[Ends<'_>]) -> Vec<Node> {
    // The reverse of a depth-first postorder. It starts where items enter, so that a cycle begins there too.
    let is_fed = |task: &usize| channels.iter().any(|[from, to]| to.contains(task) && !from.is_empty());
    let has_port = |task: &usize| channels.iter().any(|[from, to]| to.contains(task) && from.is_empty());
    let mut roots = tasks.to_vec();
    roots.sort_by_key(|task| (is_fed(task), !has_port(task)));
    let (mut seen, mut ranked) = (BTreeSet::new(), Vec::new());
    roots.into_iter().for_each(|root| visit(root, channels, &mut seen, &mut ranked));
    ranked.reverse();

    let rank = |task: &usize| ranked.iter().position(|other| other == task);
    let channel = |(channel, [senders, receivers]): (usize, &Ends<'_>)| {
        let last_sender = senders.iter().filter_map(rank).max();
        let first_receiver = receivers.iter().filter_map(rank).min();
        (first_receiver.map_or(last_sender, |first| last_sender.min(Some(first))), Node::Channel(channel))
    };
    let mut nodes = Vec::from_iter(ranked.iter().map(|task| (rank(task), Node::Task(*task))));
    nodes.extend(channels.iter().enumerate().map(channel));
    nodes.sort_unstable();
    nodes.into_iter().map(|(_, node)| node).collect()
}

fn visit(task: usize, channels: &[Ends<'_>], seen: &mut BTreeSet<usize>, finished: &mut Vec<usize>) {
    if seen.insert(task) {
        let receivers = channels.iter().rev().filter(|[from, _]| from.contains(&task)).flat_map(|[_, to]| *to);
        receivers.for_each(|&next| visit(next, channels, seen, finished));
        finished.push(task);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_channel_that_closes_a_cycle_runs_backwards() {
        // A port feeds task 2, which sends to task 1 and gets answers back.
        let [port, one, two] = [BTreeSet::new(), [1].into(), [2].into()];
        let graph = Graph::new(&[1, 2], &[[&one, &two], [&two, &one], [&port, &two]]);
        let x = |node| graph.nodes.iter().find(|(other, _)| *other == node).unwrap().1.0;
        assert!([Node::Channel(2), Node::Task(2), Node::Channel(0), Node::Task(1)].map(x).is_sorted_by(|a, b| a < b));
        for Wire { channel, points, is_backward } in &graph.wires {
            assert_eq!([*is_backward, points[0].0 > points[1].0], [*channel == 0; 2]);
        }
    }
}

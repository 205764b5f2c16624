//! A slice's nodes in groups that can merge, as long as no path leaves a group and comes back to it.
//!
//! A topological order is kept up to date as in Pearce and Kelly (2006), so a merge looks only between its two groups.

use crate::config::tuning::sharing::LONGEST_CYCLE_SEARCH;
use crate::dataflow::Node;
use std::collections::{BTreeSet, HashMap};

/// A group has the number of one of its nodes: that node's position in the slice.
pub(super) struct Groups {
    group_of: Vec<usize>,
    groups: Vec<Group>,
}

#[derive(Default)]
struct Group {
    /// As the region numbers them, each after those that it reads.
    nodes: Vec<usize>,
    positions: Vec<usize>,
    /// The positions of the nodes that read it, and of those that it reads.
    readers: Vec<usize>,
    sources: Vec<usize>,
    /// Above the rank of every group that it reads.
    rank: usize,
}

impl Groups {
    /// A group for each of `members`.
    pub fn new(nodes: &[Node], members: &[usize]) -> Self {
        let mut groups = Vec::<Group>::new();
        let mut producers = HashMap::new();
        for (at, &node) in members.iter().enumerate() {
            let sources: Vec<usize> = nodes[node].uses().filter_map(|value| producers.get(&value).copied()).collect();
            sources.iter().for_each(|&source| groups[source].readers.push(at));
            groups.push(Group { nodes: vec![node], positions: vec![at], readers: Vec::new(), sources, rank: at });
            producers.extend(nodes[node].definitions().map(|value| (value, at)));
        }
        Self { group_of: (0..members.len()).collect(), groups }
    }

    pub fn nodes(&self, group: usize) -> &[usize] {
        &self.groups[group].nodes
    }

    /// The groups of two nodes, by rank.
    pub fn around(&self, positions: [usize; 2]) -> [usize; 2] {
        let mut pair = positions.map(|position| self.group_of[position]);
        pair.sort_by_key(|&group| self.groups[group].rank);
        pair
    }

    pub fn can_merge(&self, pair: [usize; 2]) -> bool {
        self.between(pair).is_some()
    }

    /// Appends the second group to the first, which must not read it, and returns whether that was possible.
    pub fn merge(&mut self, [first, second]: [usize; 2]) -> bool {
        let Some([before, after]) = self.between([first, second]) else { return false };
        let order: Vec<usize> = before.into_iter().chain([first, second]).chain(after).collect();
        let ranks: BTreeSet<usize> = order.iter().map(|&group| self.groups[group].rank).collect();
        order.into_iter().zip(ranks).for_each(|(group, rank)| self.groups[group].rank = rank);

        let Group { nodes, positions, readers, sources, .. } = std::mem::take(&mut self.groups[second]);
        positions.iter().for_each(|&position| self.group_of[position] = first);
        let merged = &mut self.groups[first];
        merged.nodes.extend(nodes);
        merged.positions.extend(positions);
        merged.readers.extend(readers);
        merged.sources.extend(sources);
        true
    }

    /// Of the groups ranked between two, those that lead to the later and those that follow from the earlier.
    fn between(&self, pair: [usize; 2]) -> Option<[Vec<usize>; 2]> {
        let [early, late] = self.around(pair);
        Some([self.search(late, early, |group| &group.sources)?, self.search(early, late, |group| &group.readers)?])
    }

    /// The groups that `from` reaches short of the rank of `to`, by rank. Gives nothing if one of them reaches `to`.
    fn search(&self, from: usize, to: usize, edges: fn(&Group) -> &Vec<usize>) -> Option<Vec<usize>> {
        let rank = |group: usize| self.groups[group].rank;
        let inside = rank(from).min(rank(to)) + 1..rank(from).max(rank(to));
        let mut stack = vec![from];
        let mut found = BTreeSet::new();
        while let Some(group) = stack.pop() {
            for next in edges(&self.groups[group]).iter().map(|&position| self.group_of[position]) {
                if next == to && group != from || found.len() > LONGEST_CYCLE_SEARCH {
                    return None;
                }
                if inside.contains(&rank(next)) && found.insert((rank(next), next)) {
                    stack.push(next);
                }
            }
        }
        Some(found.into_iter().map(|(_, group)| group).collect())
    }
}

//! Grammar induction on a dataflow graph: the most frequent pair of neighbours becomes a rule, again and again.
//!
//! Two groups of nodes are neighbours if one reads the other, or if both read one value, as in a butterfly. A round
//! takes every pair that does not compete with a more frequent one. The rounds are bounded, so the time is linear.

use super::groups::Groups;
use crate::config::tuning::sharing::{LARGEST_MACRO_UNIT, MOST_GRAMMAR_ROUNDS};
use crate::dataflow::NodeKind;
use crate::ir::{Operator, Value};
use crate::plan::sharing::{Binder, Turn};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// A kind of operation, or a rule.
type Symbol = usize;

/// Two symbols, and how the second is wired to the first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Digram {
    symbols: [Symbol; 2],
    /// For each operand in the second.
    interconnect: Vec<Option<Link>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Link {
    /// A multiplier sees all of its operand, so its turns must agree on the `width` of that.
    Result {
        step: usize,
        width: Option<u32>,
    },
    Operand(usize),
}

/// The matches of each rule, in program order. A rule comes after those that it is made of.
pub(super) fn induce(binder: &Binder<'_>, members: &[usize], free: &BTreeSet<usize>) -> Vec<Vec<Turn>> {
    let mut kinds = BTreeMap::new();
    let mut terminal = |&node: &usize| {
        let count = kinds.len();
        Some(*kinds.entry(binder.kind(node).filter(|_| free.contains(&node))?).or_insert(count))
    };
    let symbols = members.iter().map(&mut terminal).collect();
    let groups = Groups::new(binder.nodes, members);
    let mut grammar = Grammar { binder, groups, symbols, terminals: kinds.len(), rules: Vec::new() };
    let neighbours = neighbours(binder, members);
    for _ in 0..MOST_GRAMMAR_ROUNDS {
        if !grammar.round(&neighbours) {
            break;
        }
    }
    grammar.rules
}

/// Pairs of positions in `members`: each value's producer with each reader, and each reader with the next.
fn neighbours(binder: &Binder<'_>, members: &[usize]) -> Vec<[usize; 2]> {
    let mut producers = HashMap::new();
    let mut last_readers = HashMap::new();
    let mut pairs = Vec::new();
    for (at, node) in members.iter().map(|&node| &binder.nodes[node]).enumerate() {
        for value in node.inputs.iter().filter(|&&value| binder.values.as_constant(value).is_none()) {
            let earlier = producers.get(value).copied().into_iter().chain(last_readers.insert(value, at));
            pairs.extend(earlier.map(|earlier| [earlier, at]));
        }
        producers.extend(node.outputs.iter().map(|value| (value, at)));
    }
    pairs
}

struct Grammar<'a> {
    binder: &'a Binder<'a>,
    groups: Groups,
    /// For each group that may be part of a rule.
    symbols: Vec<Option<Symbol>>,
    terminals: usize,
    rules: Vec<Vec<Turn>>,
}

impl Grammar<'_> {
    /// Returns whether it found a rule.
    fn round(&mut self, neighbours: &[[usize; 2]]) -> bool {
        let pairs: BTreeSet<[usize; 2]> = neighbours.iter().map(|&pair| self.groups.around(pair)).collect();
        let mut digrams: BTreeMap<Digram, Vec<[usize; 2]>> = BTreeMap::new();
        for (digram, pair) in pairs.into_iter().filter_map(|pair| self.digram(pair)) {
            digrams.entry(digram).or_default().push(pair);
        }
        let mut ranked: Vec<_> = digrams.into_iter().map(|(digram, pairs)| (digram, disjoint(pairs))).collect();
        ranked.sort_by_key(|(digram, pairs)| {
            (Reverse((pairs.len(), digram.interconnect.iter().flatten().count())), pairs[0])
        });

        let mut taken = HashSet::new();
        for (Digram { symbols, .. }, mut pairs) in ranked {
            if pairs.len() > 1 && !symbols.iter().any(|symbol| taken.contains(symbol)) {
                pairs.retain(|&pair| self.groups.can_merge(pair));
                if pairs.len() > 1 {
                    taken.extend(symbols);
                    self.add_rule(pairs);
                }
            }
        }
        !taken.is_empty()
    }

    fn add_rule(&mut self, pairs: Vec<[usize; 2]>) {
        let symbol = self.terminals + self.rules.len();
        let mut matches = Vec::new();
        for pair in pairs {
            if self.groups.merge(pair) {
                self.symbols[pair[0]] = Some(symbol);
                matches.push(self.groups.nodes(pair[0]).to_vec());
            }
        }
        self.rules.push(matches);
    }

    /// What two groups are an occurrence of, and the groups in its order. `second` comes later in the graph.
    fn digram(&self, [first, second]: [usize; 2]) -> Option<(Digram, [usize; 2])> {
        let symbols = [self.symbols[first]?, self.symbols[second]?];
        if first == second || self.groups.nodes(first).len() + self.groups.nodes(second).len() > LARGEST_MACRO_UNIT {
            return None;
        }
        let interconnect = self.interconnect(first, second);
        let are_siblings = !interconnect.iter().any(|link| matches!(link, Some(Link::Result { .. })));
        Some(if are_siblings && symbols[0] > symbols[1] {
            (
                Digram { symbols: [symbols[1], symbols[0]], interconnect: self.interconnect(second, first) },
                [second, first],
            )
        } else {
            (Digram { symbols, interconnect }, [first, second])
        })
    }

    fn interconnect(&self, first: usize, second: usize) -> Vec<Option<Link>> {
        let Binder { values, nodes, .. } = *self.binder;
        let members = |group: usize| self.groups.nodes(group).iter().map(|&node| &nodes[node]);
        let link = |kind: &NodeKind, value: Value| {
            let is_product = matches!(kind, NodeKind::Apply(Operator::Mul | Operator::MulSigned));
            match members(first).position(|node| node.outputs[0] == value) {
                Some(step) => Some(Link::Result { step, width: is_product.then(|| values.width(value)) }),
                None if values.as_constant(value).is_some() => None,
                None => members(first).flat_map(|node| &node.inputs).position(|&read| read == value).map(Link::Operand),
            }
        };
        members(second).flat_map(|node| node.inputs.iter().map(|&value| link(&node.kind, value))).collect()
    }
}

/// Drops each pair that overlaps an earlier one.
fn disjoint(mut pairs: Vec<[usize; 2]>) -> Vec<[usize; 2]> {
    let mut used = HashSet::new();
    pairs.retain(|pair| {
        let is_free = !pair.iter().any(|group| used.contains(group));
        used.extend(pair.iter().copied().filter(|_| is_free));
        is_free
    });
    pairs
}

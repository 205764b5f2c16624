//! Finds the accesses of a region that can go to an array's banks together.
//!
//! Accesses form a *team* only if their indices differ modulo the banks by constants, which holds on every path. So no
//! two of them want one bank. They have equally many accesses and servers before them, or are writes with none after
//! them. So none depends on another, and no two teams depend on each other.

use crate::analysis::Affines;
use crate::config::tuning::lanes::MOST_BANKS;
use crate::dataflow::facts::Facts;
use crate::dataflow::{Action, ArrayInputs, KnownBits, Node, NodeKind, producers};
use crate::ir::{self, Memory, Operator, StmtKind, Value};
use cranelift_entity::EntityRef;
use hdl_lib::mask;
use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};

pub(super) struct Team {
    pub memory: Memory,
    pub writes: bool,
    /// So many low bits of the index choose the bank.
    pub bank_bits: u32,
    /// The position of each node, and how many banks after the first one's it lies.
    pub members: Vec<(usize, u64)>,
}

pub(super) struct Finder<'a, 'k> {
    facts: &'a Facts<'k>,
    /// The index of each load, by its result.
    indices: HashMap<Value, Value>,
    /// By the number of bank bits.
    affines: Vec<OnceCell<Affines<'k>>>,
}

impl Team {
    /// Whether each member goes to one bank only, and so needs no dealing.
    pub fn knows_its_banks(&self, nodes: &[Node]) -> bool {
        self.members.iter().all(|&(at, _)| !pattern(&nodes[at]).mask & mask(self.bank_bits) == 0)
    }
}

/// What is known of the index of an access to an array.
pub(super) fn pattern(node: &Node) -> KnownBits {
    let NodeKind::Array { pattern, .. } = node.kind else { unreachable!("a team has accesses to an array") };
    pattern
}

impl<'a, 'k> Finder<'a, 'k> {
    pub fn new(facts: &'a Facts<'k>) -> Self {
        let mut indices = HashMap::new();
        ir::walk(&facts.kernel.body, &mut |stmt| {
            if let StmtKind::Load { result, access } = stmt.kind {
                indices.insert(result, access.index);
            }
        });
        Self { facts, indices, affines: (0..=MOST_BANKS.ilog2()).map(|_| OnceCell::new()).collect() }
    }

    /// The teams of the arrays that have `bank_bits`. Each write is a team of its own, unless the region `has_lanes`.
    pub fn teams(&self, nodes: &[Node], bank_bits: &BTreeMap<Memory, u32>, has_lanes: bool) -> Vec<Team> {
        let (followed, producers) = (followed(nodes), producers(nodes));
        let mut teams: Vec<Team> = Vec::new();
        // The teams that each kind of access may still join, and the bank of the first member of each.
        let mut open = HashMap::new();
        let mut depths: HashMap<Value, u32> = HashMap::new();
        for (at, node) in nodes.iter().enumerate() {
            let depth = node.uses().filter_map(|value| depths.get(&value)).copied().max().unwrap_or(0);
            depths.extend(node.definitions().map(|value| (value, depth + u32::from(is_step(node)))));
            let NodeKind::Array { memory, action, .. } = node.kind else { continue };
            let Some(&bank_bits) = bank_bits.get(&memory) else { continue };
            let writes = action != Action::Read;
            let index = match writes {
                true => self.written_index(node, nodes, &producers).filter(|_| has_lanes),
                false => node.outputs.first().and_then(|result| self.indices.get(result)).copied(),
            };
            if let Some(index) = index.filter(|_| bank_bits > 0) {
                let (kernel, ranges) = (self.facts.kernel, &self.facts.addresses.ranges);
                let affines =
                    self.affines[bank_bits as usize].get_or_init(|| Affines::modulo(bank_bits, kernel, ranges));
                let form = affines.get(index);
                let depth =
                    if writes && !node.done.is_some_and(|it| followed.contains(&it)) { u32::MAX } else { depth };
                let candidates: &mut Vec<(usize, u64)> = open.entry((memory, writes, depth, form.terms)).or_default();
                let offset = |first: u64| form.constant.wrapping_sub(first) & mask(bank_bits);
                let has_room =
                    |&&(team, first): &&(usize, u64)| teams[team].members.iter().all(|it| it.1 != offset(first));
                if let Some(&(team, first)) = candidates.iter().rev().take(1 << bank_bits).find(has_room) {
                    teams[team].members.push((at, offset(first)));
                    continue;
                }
                candidates.push((teams.len(), form.constant));
            }
            teams.push(Team { memory, writes, bank_bits, members: vec![(at, 0)] });
        }
        teams
    }

    /// The kernel's value of which the index of `write` has the low bits.
    fn written_index(&self, write: &Node, nodes: &[Node], producers: &HashMap<Value, usize>) -> Option<Value> {
        let is_known = |value: &Value| value.index() < self.facts.kernel.values.keys().len();
        let index = ArrayInputs::of(&write.inputs).index;
        let uncut = producers.get(&index).map(|&at| &nodes[at]);
        let uncut = uncut.filter(|node| node.kind == NodeKind::Apply(Operator::Bits { low: 0 }));
        Some(index).filter(is_known).or(uncut.map(|node| node.inputs[0]).filter(is_known))
    }
}

fn is_step(node: &Node) -> bool {
    node.is_server() || node.kind.action().is_some() || node.operation().is_some()
}

/// The values on which an access or a server depends.
fn followed(nodes: &[Node]) -> HashSet<Value> {
    let mut followed = HashSet::new();
    for node in nodes.iter().rev() {
        if is_step(node) || node.definitions().any(|value| followed.contains(&value)) {
            followed.extend(node.uses());
        }
    }
    followed
}

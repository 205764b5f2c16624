//! Binding: packs turns into functional units, and prices them.

use super::{SharedUnit, Turn, shared_as};
use crate::UnitKind;
use crate::config::tuning::sharing::FULL_MULTIPLEXERS;
use crate::dataflow::timing::{self, Timings};
use crate::dataflow::{Node, NodeKind};
use crate::ir::{Operator, Value, Values};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

pub(in crate::plan) struct Binder<'a> {
    pub values: &'a Values,
    /// Those of the region.
    pub nodes: &'a [Node],
    pub timings: &'a Timings,
    /// The most turns that a unit can have.
    pub ii: usize,
}

/// An operator, and the widths that its turns must agree on.
pub(in crate::plan) type Kind = (Operator, Vec<u32>);

pub(in crate::plan) fn saving(units: &[SharedUnit]) -> i64 {
    units.iter().map(|unit| unit.saving).sum()
}

impl Binder<'_> {
    /// What nodes must have in common to run on one step. Only arithmetic has a kind.
    pub fn kind(&self, node: usize) -> Option<Kind> {
        use Operator::{Add, And, Mul, MulSigned, Not, Or, Select, Sub, Xor};
        let Node { kind: NodeKind::Apply(operator), inputs, outputs, .. } = &self.nodes[node] else { return None };
        let widths = match operator {
            Mul | MulSigned => Vec::new(),
            // The low bits of these do not depend on the higher ones, so a somewhat wider step serves.
            Add | Sub | And | Or | Xor | Not | Select => vec![self.values.width(outputs[0]).next_power_of_two()],
            _ => inputs.iter().chain(outputs).map(|&value| self.values.width(value)).collect(),
        };
        Some((*operator, widths))
    }

    pub fn widest(&self, values: impl Iterator<Item = Value>) -> u32 {
        values.map(|value| self.values.width(value)).max().unwrap_or(0)
    }

    /// The cost of a unit for `node` alone.
    pub fn own_cost(&self, node: usize) -> i64 {
        let node = &self.nodes[node];
        let NodeKind::Apply(operator) = node.kind else { return 0 };
        self.timings.cost(&timing::spec(self.values, operator, node))
    }

    /// The units for the kinds of operation that `members` has more of than `limits` allow, whatever they cost.
    pub fn within_limits(&self, members: &[usize], limits: &BTreeMap<UnitKind, u32>) -> Vec<SharedUnit> {
        let limit = |node: usize| limits.get(&UnitKind::of(self.kind(node)?.0)?).map(|&limit| limit as usize);
        let classes = self.classes(members.iter().copied().filter(|&node| limit(node).is_some()));
        let least_ii = |turns: &Vec<Turn>| turns.len().div_ceil(limit(turns[0][0]).unwrap_or(usize::MAX));
        let ii = classes.iter().map(least_ii).fold(self.ii, usize::max);
        let over_limit = classes.iter().filter(|turns| least_ii(turns) > 1);
        over_limit.flat_map(|turns| self.units(turns, ii)).collect()
    }

    /// The units of one step that save area on `nodes`.
    pub fn single_operators(&self, nodes: &BTreeSet<usize>) -> Vec<SharedUnit> {
        let classes = self.classes(nodes.iter().copied()).into_iter();
        classes.flat_map(|turns| self.pack(&turns, |unit| unit.saving)).collect()
    }

    /// Spreads `turns` over units in the way that gains most, and leaves out the units that gain nothing.
    pub fn pack(&self, turns: &[Turn], gain: impl Fn(&SharedUnit) -> i64) -> Vec<SharedUnit> {
        let longest = self.ii.min(turns.len()).max(1);
        let sizes = FULL_MULTIPLEXERS.into_iter().filter(|&size| size < longest).chain([longest]);
        let packing = |size: usize| -> Vec<_> { self.units(turns, size).filter(|unit| gain(unit) > 0).collect() };
        sizes.map(packing).max_by_key(|units| units.iter().map(&gain).sum::<i64>()).unwrap_or_default()
    }

    fn units(&self, turns: &[Turn], size: usize) -> impl Iterator<Item = SharedUnit> {
        turns.chunks(size).filter(|turns| turns.len() > 1).map(|turns| SharedUnit::new(self, turns))
    }

    /// Sorts nodes into those that can share a unit, each class from the widest down and otherwise in program order.
    fn classes(&self, nodes: impl Iterator<Item = usize>) -> Vec<Vec<Turn>> {
        let mut classes: BTreeMap<Kind, Vec<Turn>> = BTreeMap::new();
        for (node, (operator, widths)) in nodes.filter_map(|node| Some((node, self.kind(node)?))) {
            classes.entry((shared_as(operator), widths)).or_default().push(vec![node]);
        }
        let width = |turn: &Turn| self.values.width(self.nodes[turn[0]].outputs[0]);
        classes.values_mut().for_each(|turns| turns.sort_by_key(|turn| Reverse(width(turn))));
        classes.into_values().collect()
    }
}

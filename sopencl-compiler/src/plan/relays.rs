//! Relays: the registers through which a value reaches the many lanes that share it.
//!
//! ```text
//!                    ┌─▶ register ─▶ 4 multipliers
//! RAM ─▶ register ───┤
//!                    └─▶ register ─▶ 4 multipliers
//! ```
//!
//! DSP blocks and RAMs lie all over the device, so one net to all of them would set the clock. The schedule therefore
//! leaves a cycle for each level of a tree of registers, and `core/datapath/lines.rs` builds that tree. Unlike a chain,
//! it has all lanes in one cycle, so their results need no registers to bring them back in step.
//!
//! In a slice with many such units, or around a large array, all wires between them are long. There even a value with
//! one reader gets a relay.
//!
//! A relay only adds latency to an edge, so no result can change. A value that its readers feed back into gets none, as
//! that would raise the II.

use super::datapath::Context;
use crate::Config;
use crate::config::tuning::relays::{
    FAN_OUT, FEWEST_WIDE_ITERATIONS, LEAST_LARGE_UNIT, LEAST_WIDE_BITS, MOST_CLOSE_UNITS, SMALL_READERS, STEERED_BITS,
};
use crate::dataflow::timing::{self, Timings};
use crate::dataflow::{Action, Dataflow, Issue, Node, NodeKind, Region, recurrences};
use crate::ir::{Operator, Value, Values};
use std::collections::{BTreeMap, BTreeSet, HashMap};

#[derive(Default)]
pub struct Relays {
    /// The levels of registers between each shared value and its large readers.
    pub levels: BTreeMap<Value, u32>,
    /// The results that get a register at once, so that a RAM or a DSP block has a whole cycle for its wires.
    pub registered: BTreeSet<Value>,
    /// The shared values whose last level is a register for each reader. A DSP block with no registers of its own takes
    /// too much of its cycle to leave time for a long wire.
    pub private: BTreeSet<Value>,
    /// The reads that choose among several banks, and do so in a cycle of its own behind the RAMs' registers.
    pub gathered: BTreeSet<Value>,
}

impl Context<'_> {
    /// Those of the slice with `nodes`.
    pub fn relays(&self, nodes: &[Node]) -> Relays {
        let values = &self.flow.values;
        let mut readers: BTreeMap<Value, Vec<&Node>> = BTreeMap::new();
        let large = nodes.iter().filter(|node| self.config.lanes > 1 && is_large(values, self.timings, node));
        for node in large.clone() {
            let is_variable = |&&value: &&Value| values.as_constant(value).is_none() && values.width(value) > 0;
            let operands: BTreeSet<&Value> = node.inputs.iter().filter(is_variable).collect();
            operands.into_iter().for_each(|&value| readers.entry(value).or_default().push(node));
        }
        let serves_large_array = serves_large_array(self.flow, self.config, self.region);
        let is_spread_out = serves_large_array || large.count() > MOST_CLOSE_UNITS;
        readers.retain(|_, readers| is_spread_out || readers.len() > FAN_OUT as usize);
        let mut relays = Relays::default();
        if readers.is_empty() {
            return relays;
        }

        let all = &self.flow.regions[self.region].nodes;
        let mut recurrence_of: HashMap<Value, usize> = HashMap::new();
        for (number, members) in recurrences(all).enumerate() {
            recurrence_of.extend(members.into_iter().flat_map(|at| all[at].definitions()).map(|value| (value, number)));
        }
        let needs_private = serves_large_array && !self.config.target.description().costs.dsp_has_registers;
        for (value, readers) in readers {
            let mut results = readers.iter().flat_map(|node| node.definitions());
            if recurrence_of.get(&value).is_some_and(|own| results.any(|it| recurrence_of.get(&it) == Some(own))) {
                continue;
            }
            // A RAM's inputs have a whole cycle for their wires, and each level would delay the words to be written too.
            let units = readers.iter().filter(|node| node.kind.action().is_none()).count() as u32;
            let is_bare = |node: &&&Node| node.kind.action().is_some() || self.timings.of(values, node).latency == 0;
            let is_private = needs_private && units > 1 && readers.iter().all(|node| is_bare(&node));
            relays.private.extend(is_private.then_some(value));
            let levels = 1 + units.saturating_sub(1).checked_ilog(FAN_OUT).unwrap_or(0) + u32::from(is_private);
            log::debug!("{}: {} readers share {value}, through {levels} registers", readers[0].site, readers.len());
            relays.levels.insert(value, levels);
            let results = readers.iter().filter(is_bare).flat_map(|node| &node.outputs);
            relays.registered.extend(results.filter(|result| !recurrence_of.contains_key(result)));
        }
        if serves_large_array {
            let sums = sums_of_products(nodes, &relays.registered);
            relays.registered.extend(sums.into_iter().filter(|sum| !recurrence_of.contains_key(sum)));
            let words = nodes.iter().filter(|node| self.reads_several_banks(node)).map(|node| node.outputs[0]);
            relays.gathered = words.filter(|word| relays.registered.contains(word)).collect();
        }
        relays
    }

    fn reads_several_banks(&self, node: &Node) -> bool {
        let NodeKind::Array { memory, action: Action::Read, pattern } = node.kind else { return false };
        let banks = &self.banks[&memory];
        banks.shared_read(node).is_none() && banks.reachable(pattern).count() > 1
    }
}

/// Whether `bits` of what enters or leaves the loop `region` are the sums of an array, and come seldom enough to go
/// without wide enables.
pub fn is_wide(flow: &Dataflow, region: Region, bits: u32) -> bool {
    bits >= LEAST_WIDE_BITS && flow.is_tiled(region) && is_long(flow, region)
}

/// Whether `region` is an outer loop of a large array, and has a few cycles for each token. Its parts lie far apart, so
/// it spends those cycles on handshakes that end at a register.
pub fn is_unhurried(flow: &Dataflow, config: &Config, region: Region) -> bool {
    serves_large_array(flow, config, region)
        && flow.inner_loops(region).any(|inner| is_long(flow, inner) || is_unhurried(flow, config, inner))
}

pub fn serves_large_array(flow: &Dataflow, config: &Config, region: Region) -> bool {
    flow.is_tiled(region) && config.lanes as usize > MOST_CLOSE_UNITS
}

/// Whether a whole instance of the loop `region` keeps it busy for a few cycles.
fn is_long(flow: &Dataflow, region: Region) -> bool {
    let head = flow.regions[region].head.as_ref();
    head.is_some_and(|head| head.issue == Issue::Counted && head.most_iterations >= Some(FEWEST_WIDE_ITERATIONS))
}

/// The adders of the trees behind `registered` products. Their wires are long too. And Yosys would merge adders that
/// follow each other within a cycle into a carry-save tree, which takes twice the LUTs of carry chains.
fn sums_of_products(nodes: &[Node], registered: &BTreeSet<Value>) -> Vec<Value> {
    let (mut terms, mut sums) = (BTreeSet::new(), Vec::new());
    for node in nodes {
        let NodeKind::Apply(operator) = node.kind else { continue };
        let (result, has_term) = (node.outputs[0], node.inputs.iter().any(|input| terms.contains(input)));
        let is_sum = has_term && matches!(operator, Operator::Add | Operator::Sub);
        sums.extend(is_sum.then_some(result));
        terms.extend((is_sum || has_term && operator.is_wiring() || registered.contains(&result)).then_some(result));
    }
    sums
}

/// Whether `node` is a RAM or a unit that takes room of its own.
pub fn is_large(values: &Values, timings: &Timings, node: &Node) -> bool {
    match node.kind {
        NodeKind::Apply(operator) => timings.cost(&timing::spec(values, operator, node)) >= LEAST_LARGE_UNIT,
        NodeKind::Array { .. } => true,
        _ => false,
    }
}

/// How many small readers `node` counts as, for a signal of `width` bits that it reads.
pub fn load(values: &Values, timings: &Timings, node: &Node, width: u32) -> u32 {
    match node.kind {
        NodeKind::Apply(operator) if operator.is_wiring() => 0,
        _ if is_large(values, timings, node) => SMALL_READERS,
        _ if width == 1 => {
            let widest = node.inputs.iter().chain(&node.outputs).map(|&value| values.width(value)).max();
            widest.unwrap_or(1).div_ceil(STEERED_BITS).min(SMALL_READERS)
        }
        _ => 1,
    }
}

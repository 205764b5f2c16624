//! Lends one large functional unit to several slices that do not run together, such as the loops of a sequential task.
//!
//! The slices of a *pool* have its units one at a time. So a wrong guess that they keep apart costs only cycles.

use super::shared_as;
use crate::config::tuning::sharing::{LEAST_LOAN_SAVING, MOST_POOLED_SLICES};
use crate::dataflow::timing::{self, Timings};
use crate::dataflow::{Dataflow, LAUNCH, NodeKind, Region, recurrences};
use crate::ir::LoopKind;
use crate::plan::RegionPlan;
use crate::slice::{Part, Sliced};
use cranelift_entity::PrimaryMap;
use hdl_lib::arith::{Operand, UnitSpec};
use std::collections::{BTreeMap, BTreeSet};

/// A region, and one of its parts.
pub type SliceId = (Region, usize);
/// Those of one slice, by node. They are all from one pool.
pub type Loans = BTreeMap<usize, Loan>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Loan {
    pub pool: usize,
    /// Every operand is a variable, and a float adder serves for differences too.
    pub spec: UnitSpec,
    /// Tells apart the pool's units of this spec.
    pub copy: usize,
}

/// A node that could do without a unit of its own.
struct Borrower {
    slice: SliceId,
    node: usize,
    /// In LUTs, less its share of the multiplexers.
    saving: i64,
}

struct Lender<'a> {
    flow: &'a Dataflow,
    plans: &'a PrimaryMap<Region, RegionPlan>,
    timings: &'a Timings,
    /// For each region, the recurrence that a node lies in.
    recurrences: PrimaryMap<Region, BTreeMap<usize, Recurrence>>,
    /// The part that each loop is in its parent.
    parts: BTreeMap<Region, usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Recurrence {
    number: usize,
    passes_a_loop: bool,
}

#[derive(Default)]
struct Pool {
    slices: Vec<SliceId>,
    units: BTreeMap<(UnitSpec, usize), Vec<Borrower>>,
}

pub fn lend(flow: &Dataflow, plans: &PrimaryMap<Region, RegionPlan>, timings: &Timings) -> BTreeMap<SliceId, Loans> {
    let recurrences = flow.regions.keys().map(|region| recurrence_of(flow, region)).collect();
    let lender = Lender { flow, plans, timings, recurrences, parts: parts_of_loops(flow, plans) };
    let mut loans: BTreeMap<SliceId, Loans> = BTreeMap::new();
    for (pool, Pool { units, .. }) in lender.pools().into_iter().enumerate() {
        for ((spec, copy), borrowers) in units {
            if borrowers.iter().map(|borrower| borrower.saving).sum::<i64>() >= timings.cost(&spec) + LEAST_LOAN_SAVING
            {
                log::debug!("pool {pool} lends one {:?} to {} slices", spec.operator, borrowers.len());
                for Borrower { slice, node, .. } in borrowers {
                    loans.entry(slice).or_default().insert(node, Loan { pool, spec: spec.clone(), copy });
                }
            }
        }
    }
    loans
}

fn parts_of_loops(flow: &Dataflow, plans: &PrimaryMap<Region, RegionPlan>) -> BTreeMap<Region, usize> {
    let mut parts = BTreeMap::new();
    for (region, plan) in plans {
        for (number, part) in plan.sliced.parts.iter().enumerate() {
            if let Part::Server { node } = *part
                && let NodeKind::Loop(inner) = flow.regions[region].nodes[node].kind
            {
                parts.insert(inner, number);
            }
        }
    }
    parts
}

fn recurrence_of(flow: &Dataflow, region: Region) -> BTreeMap<usize, Recurrence> {
    let nodes = &flow.regions[region].nodes;
    let members = |(number, component): (usize, Vec<usize>)| {
        let passes_a_loop = component.iter().any(|&at| matches!(nodes[at].kind, NodeKind::Loop(_)));
        component.into_iter().map(move |at| (at, Recurrence { number, passes_a_loop }))
    };
    recurrences(nodes).enumerate().flat_map(members).collect()
}

impl Lender<'_> {
    /// Each slice joins the first pool that has a unit for it and no slice that may run beside it.
    fn pools(&self) -> Vec<Pool> {
        let mut pools: Vec<Pool> = Vec::new();
        for (region, plan) in self.plans {
            for slice in plan.datapaths.keys().map(|&part| (region, part)) {
                let candidates = self.candidates(slice);
                if candidates.is_empty() {
                    continue;
                }
                let suits = |pool: &Pool| {
                    pool.slices.len() < MOST_POOLED_SLICES
                        && candidates.keys().any(|unit| pool.units.contains_key(unit))
                        && pool.slices.iter().all(|&other| self.keep_apart(slice, other))
                };
                let at = (pools.len().saturating_sub(MOST_POOLED_SLICES)..pools.len())
                    .find(|&at| suits(&pools[at]))
                    .unwrap_or(pools.len());
                pools.resize_with(pools.len().max(at + 1), Pool::default);
                pools[at].slices.push(slice);
                candidates
                    .into_iter()
                    .for_each(|(unit, candidate)| pools[at].units.entry(unit).or_default().push(candidate));
            }
        }
        pools
    }

    /// The large operations of `slice` that can afford to wait, each under the unit that would serve it.
    fn candidates(&self, slice @ (region, part): SliceId) -> BTreeMap<(UnitSpec, usize), Borrower> {
        let Self { flow, timings, .. } = *self;
        let mut by_spec: BTreeMap<UnitSpec, Vec<Borrower>> = BTreeMap::new();
        for step in self.plans[region].datapaths[&part].steps.iter().filter(|step| step.binding.is_none()) {
            let node = &flow.regions[region].nodes[step.node];
            let NodeKind::Apply(operator) = node.kind else { continue };
            let is_urgent = self.recurrences[region].get(&step.node).is_some_and(|way| !way.passes_a_loop);
            let is_small = timings.serial_divider(flow, region, node).is_some();
            if crate::UnitKind::of(operator).is_none() || is_urgent || is_small {
                continue;
            }
            let own = timing::spec(&flow.values, operator, node);
            let widths = node.inputs.iter().map(|&input| flow.values.width(input));
            let saving = timings.cost(&own) - i64::from(widths.clone().sum::<u32>()) / 2;
            let spec = UnitSpec {
                operator: shared_as(operator),
                operands: widths.map(|width| Operand::Variable { width }).collect(),
                ..own
            };
            if saving >= LEAST_LOAN_SAVING {
                by_spec.entry(spec).or_default().push(Borrower { slice, node: step.node, saving });
            }
        }
        let number = |(spec, borrowers): (UnitSpec, Vec<Borrower>)| {
            borrowers.into_iter().enumerate().map(move |(copy, borrower)| ((spec.clone(), copy), borrower))
        };
        by_spec.into_iter().flat_map(number).collect()
    }

    /// Whether one waits for the other within an iteration of the region around both, and no later one catches up.
    fn keep_apart(&self, a: SliceId, b: SliceId) -> bool {
        let flow = self.flow;
        let region = flow.nest(a.0).find(|&outer| flow.nest(b.0).any(|other| other == outer)).unwrap_or(LAUNCH);
        let [a, b] = [a, b].map(|slice| self.part_within(region, slice));
        let is_loop = |outer: Region| {
            flow.regions[outer].head.as_ref().is_some_and(|head| matches!(head.kind, LoopKind::Sequential(_)))
        };
        let circle = || !self.recurrences_of(region, a).is_disjoint(&self.recurrences_of(region, b));
        let is_alone = region == LAUNCH || flow.is_sequential_task() && (!flow.nest(region).any(is_loop) || circle());
        is_alone
            && (region == LAUNCH || !flow.is_tiled(region))
            && leads_to(&self.plans[region].sliced, a.min(b), a.max(b))
    }

    /// The part of `region` that is `slice`, or is the loop around it.
    fn part_within(&self, region: Region, (own, part): SliceId) -> usize {
        self.flow.nest(own).take_while(|&inner| inner != region).last().map_or(part, |child| self.parts[&child])
    }

    fn recurrences_of(&self, region: Region, part: usize) -> BTreeSet<usize> {
        let nodes = match &self.plans[region].sliced.parts[part] {
            Part::Slice { nodes, .. } => &nodes[..],
            Part::Server { node } => std::slice::from_ref(node),
        };
        nodes.iter().filter_map(|node| Some(self.recurrences[region].get(node)?.number)).collect()
    }
}

fn leads_to(sliced: &Sliced, from: usize, to: usize) -> bool {
    let mut reached = BTreeSet::from([from]);
    for part in from + 1..=to {
        if sliced.inputs(part).any(|(_, queue)| reached.contains(&queue.from)) {
            reached.insert(part);
        }
    }
    reached.contains(&to)
}

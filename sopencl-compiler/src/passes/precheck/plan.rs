//! Which checks leave which loops.
//!
//! A check may come early only if its failure would surely happen. So it leaves a loop only where:
//!
//! - the loop has counters and no exit, and each loop between the two has the same bounds and guard every time;
//! - it is an `or` of conditions that hold still, and of at most one comparison of an index with a limit;
//! - no *obstacle* can end the run first: a loop without a counter, a wait for beats that may never come, or a check
//!   of another kind, such as an `assert!` that guards the index. In a sequential loop any obstacle counts. Work-items
//!   have no order, so among them only an earlier one counts. An assertion that is the same for the whole launch leaves
//!   too, and keeps its place in line.
//!
//! Of several bounds checks that fail, any may be named.

use super::corners::Corners;
use crate::analysis::{Definitions, Patterns, Polynomial, Ranges};
use crate::config::tuning::passes::{MOST_COMPARED_CHECKS, MOST_SHIFTED_TERMS};
use crate::interface::signature::ParamKind;
use crate::ir::{Counter, Fault, Kernel, Loop, Operator, Stmt, StmtKind, Value, walk};
use crate::{ErrorKind, Site};
use cranelift_entity::{EntitySet, SecondaryMap};
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub struct Plan<'k> {
    before: HashMap<*const Loop, Vec<EarlyCheck<'k>>>,
    ruled_out: HashSet<*const Stmt>,
    words: EntitySet<Value>,
}

/// It passes if one of `loops` is empty, one of `alternatives` is set, or `slack` is not negative.
pub struct EarlyCheck<'k> {
    /// Those that it leaves, the outermost first.
    pub loops: Vec<&'k Loop>,
    pub alternatives: Vec<Value>,
    pub slack: Option<Polynomial>,
    pub fault: Fault,
    pub site: Site,
}

/// A check in a loop, and how it could leave.
struct Candidate<'k> {
    stmt: &'k Stmt,
    ok: Value,
    fault: Fault,
    depth: usize,
    exit: Option<Exit<'k>>,
}

struct Exit<'k> {
    loops: Vec<&'k Loop>,
    alternatives: Vec<Value>,
    comparison: Option<Comparison>,
}

struct Comparison {
    index: Value,
    limit: Value,
    form: Polynomial,
    slacks: Vec<Polynomial>,
}

impl<'k> Plan<'k> {
    pub fn of(kernel: &'k Kernel, definitions: &Definitions, ranges: &Ranges) -> Self {
        let patterns = Patterns::of(kernel, ranges);
        let corners = Corners { values: &kernel.values, ranges, patterns: &patterns };
        let mut search = Search {
            kernel,
            definitions,
            corners,
            depths: SecondaryMap::new(),
            nest: Vec::new(),
            closed: 0,
            candidates: Vec::new(),
        };
        search.block(&kernel.body);
        let prices = Prices::of(&search);
        let mut plan = Self::default();
        for candidate in &search.candidates {
            let site = candidate.stmt.site;
            match &candidate.exit {
                None => log::debug!("{site}: this check stays in its loop"),
                Some(exit) if exit.comparison.as_ref().is_some_and(|comparison| !prices.pays(comparison)) => {
                    log::debug!("{site}: this check stays in its loop, where it shares a product");
                }
                Some(exit) => {
                    log::debug!("{site}: this check leaves {} of {} loops", exit.loops.len(), candidate.depth);
                    plan.add(&search, candidate, exit);
                }
            }
        }
        plan
    }

    pub fn is_empty(&self) -> bool {
        self.ruled_out.is_empty()
    }

    pub fn checks_before(&self, repeat: &Loop) -> &[EarlyCheck<'k>] {
        self.before.get(&std::ptr::from_ref(repeat)).map_or(&[], Vec::as_slice)
    }

    pub fn rules_out(&self, check: &Stmt) -> bool {
        self.ruled_out.contains(&std::ptr::from_ref(check))
    }

    /// Whether an early check keeps `value` below 2³² wherever it is defined, and it is better left uncut.
    pub fn fits_a_word(&self, value: Value) -> bool {
        self.words.contains(value)
    }

    fn add(&mut self, search: &Search<'k, '_>, candidate: &Candidate<'k>, exit: &Exit<'k>) {
        self.ruled_out.insert(candidate.stmt);
        let early = |slack| EarlyCheck {
            loops: exit.loops.clone(),
            alternatives: exit.alternatives.clone(),
            slack,
            fault: candidate.fault,
            site: candidate.stmt.site,
        };
        let checks = self.before.entry(exit.loops[0]).or_default();
        let Some(Comparison { index, limit, form, slacks }) = &exit.comparison else { return checks.push(early(None)) };
        slacks.iter().for_each(|slack| search.merge(checks, early(Some(slack.clone()))));
        let is_always_checked = exit.alternatives.is_empty() && search.depths[*index] == candidate.depth;
        // A product without the cut is wider. That pays only where the cut hides the stride, as for pixels of three bytes.
        let is_worth_it = form.products().next().is_none() || search.has_odd_elements();
        if is_always_checked && is_worth_it && search.corners.ranges.get(*limit).bits() <= u32::BITS {
            self.words.insert(*index);
        }
    }
}

struct Search<'k, 'a> {
    kernel: &'k Kernel,
    definitions: &'a Definitions,
    corners: Corners<'a>,
    /// How many loops lie around each value's definition.
    depths: SecondaryMap<Value, usize>,
    nest: Vec<&'k Loop>,
    /// No check leaves this many loops of the nest, from the outermost in.
    closed: usize,
    candidates: Vec<Candidate<'k>>,
}

impl<'k> Search<'k, '_> {
    fn block(&mut self, block: &'k [Stmt]) {
        let depth = self.nest.len();
        for stmt in block {
            stmt.kind.for_each_result(|&result| self.depths[result] = depth);
            stmt.kind.for_each_parameter(|&parameter| self.depths[parameter] = depth + 1);
            match stmt.kind {
                StmtKind::Check { ok, fault } if depth > 0 && self.can_fail(ok) => {
                    let is_bounds_check = self.is_bounds_check(fault);
                    let mut exits = (self.closed..depth).filter_map(|outer| self.exit(ok, outer));
                    let is_for_launch = |exit: &Exit| exit.loops.len() == depth && exit.comparison.is_none();
                    let exit = exits.next().filter(|exit| is_bounds_check || is_for_launch(exit));
                    if exit.is_none() && !is_bounds_check {
                        self.closed = depth;
                    }
                    self.candidates.push(Candidate { stmt, ok, fault, depth, exit });
                }
                StmtKind::Loop(ref repeat) => self.repeat(repeat),
                _ => {}
            }
        }
    }

    fn repeat(&mut self, repeat: &'k Loop) {
        let closed = self.closed;
        let mut has_obstacle = repeat.counters.is_empty();
        walk(&repeat.body, &mut |stmt| {
            has_obstacle |= match &stmt.kind {
                StmtKind::Check { ok, fault } => self.can_fail(*ok) && !self.is_bounds_check(*fault),
                StmtKind::Loop(inner) => inner.counters.is_empty(),
                StmtKind::Transfer(_) => self.kernel.signature.may_starve(),
                _ => false,
            }
        });
        self.nest.push(repeat);
        if self.kernel.values.as_constant(repeat.stop) != Some(0) || repeat.is_sequential() && has_obstacle {
            self.closed = self.nest.len();
        }
        self.block(&repeat.body);
        self.nest.pop();
        self.closed = if has_obstacle { self.closed.min(self.nest.len()) } else { closed };
    }

    fn has_odd_elements(&self) -> bool {
        let mut kinds = self.kernel.signature.params.values().map(|param| param.kind);
        kinds.any(|kind| matches!(kind, ParamKind::Buffer { element_bytes, .. } if !element_bytes.is_power_of_two()))
    }

    fn can_fail(&self, ok: Value) -> bool {
        self.corners.ranges.get(ok).min == 0
    }

    fn is_bounds_check(&self, fault: Fault) -> bool {
        self.kernel.faults[fault].kind == ErrorKind::OutOfBounds
    }

    /// How `ok` is checked inside only the `outer` outermost loops, if that is possible and worth it.
    fn exit(&self, ok: Value, outer: usize) -> Option<Exit<'k>> {
        let loops = &self.nest[outer..];
        let is_still = |value: Value| self.depths[value] <= outer;
        let inner_control: Vec<Value> = loops[1..].iter().flat_map(|repeat| repeat.control()).collect();
        if !inner_control.iter().all(|&value| is_still(value)) {
            return None;
        }
        let counters: Vec<Counter> = loops.iter().flat_map(|repeat| repeat.counters.iter().copied()).collect();
        let is_counter = |value: Value| counters.iter().any(|counter| counter.index == value);
        let parts = self.definitions.parts(ok, Operator::Or, |part| !is_still(part));
        let (alternatives, moving): (Vec<Value>, Vec<Value>) = parts.into_iter().partition(|&part| is_still(part));
        let comparison = match moving[..] {
            [] => None,
            [test] => {
                let [index, limit] = self.definitions.operands(test, Operator::Less).filter(|it| is_still(it[1]))?;
                let is_affine = |form: &Polynomial| form.values().all(|value| is_still(value) || is_counter(value));
                let form = self.corners.forms(index).find(is_affine)?;
                let slacks = self.corners.slacks(&form, limit, &counters)?;
                Some(Comparison { index, limit, form, slacks })
            }
            _ => return None,
        };

        // A guard that differs between instances would cost a loop the logic for divergence, unless it has that anyway.
        // And a product for each instance would come on top of the one that gives the instance its first index.
        let patterns = self.corners.patterns;
        let slacks = comparison.iter().flat_map(|comparison| &comparison.slacks);
        let diverges = !loops[0].control().into_iter().all(|value| patterns.is_fixed(value));
        let is_fixed = |value: Value| if is_counter(value) { !diverges } else { patterns.is_fixed(value) };
        let inputs: Vec<Value> =
            slacks.clone().flat_map(Polynomial::values).chain(alternatives.clone()).chain(inner_control).collect();
        let is_cheap = diverges && loops[0].is_sequential() && slacks.flat_map(Polynomial::products).next().is_none();
        let is_worth_it = outer == 0 || comparison.is_some() && (is_cheap || inputs.into_iter().all(is_fixed));
        is_worth_it.then(|| Exit { loops: loops.to_vec(), alternatives, comparison })
    }

    /// Adds `new` unless a recent check implies it. It takes the place of those that it implies, as the last tap of a
    /// stencil does for the others.
    fn merge(&self, checks: &mut Vec<EarlyCheck<'k>>, new: EarlyCheck<'k>) {
        let implies = |a: &EarlyCheck, b: &EarlyCheck| {
            let is_alike = a.alternatives == b.alternatives
                && std::ptr::eq(a.loops[a.loops.len() - 1], b.loops[b.loops.len() - 1]);
            let slacks = a.slack.as_ref().zip(b.slack.as_ref());
            is_alike && slacks.is_some_and(|(a, b)| self.corners.is_never_negative(&b.minus(a)))
        };
        let recent = checks.iter().rev().take(MOST_COMPARED_CHECKS).take_while(|old| self.is_bounds_check(old.fault));
        let first = checks.len() - recent.count();
        if !checks[first..].iter().any(|old| implies(old, &new)) {
            checks.extract_if(first.., |old| implies(&new, old)).for_each(drop);
            checks.push(new);
        }
    }
}

/// What the products in the checks' indices would cost a second time, before the loops.
struct Prices {
    /// The products that a check which stays needs at their full width.
    staying: HashSet<Vec<Value>>,
    /// How many checks have each value with each constant factor.
    users: HashMap<(Value, i64), u32>,
}

impl Prices {
    fn of(search: &Search) -> Self {
        let mut prices = Self { staying: HashSet::new(), users: HashMap::new() };
        for candidate in &search.candidates {
            match &candidate.exit {
                Some(exit) => {
                    let forms = exit.comparison.iter().map(|comparison| &comparison.form);
                    forms.flat_map(multiples).for_each(|multiple| *prices.users.entry(multiple).or_default() += 1);
                }
                None => {
                    let parts = search.definitions.parts(candidate.ok, Operator::Or, |_| true).into_iter();
                    for [index, _] in parts.filter_map(|part| search.definitions.operands(part, Operator::Less)) {
                        prices.staying.extend(search.corners.patterns.exact(index).products().map(Vec::from));
                    }
                }
            }
        }
        prices
    }

    /// Whether no product is built twice, and the sums for a constant factor are no more than the comparisons saved.
    fn pays(&self, Comparison { form, slacks, .. }: &Comparison) -> bool {
        let is_repaid = |multiple: (Value, i64)| {
            multiple.1.unsigned_abs().count_ones() <= self.users[&multiple].max(MOST_SHIFTED_TERMS)
        };
        let multiplies = slacks.iter().flat_map(Polynomial::products).next().is_some();
        let is_scaled =
            |&(_, factor): &(Value, i64)| slacks.iter().flat_map(multiples).any(|it| it.1.abs() == factor.abs());
        !(multiplies && form.products().any(|product| self.staying.contains(product)))
            && multiples(form).filter(is_scaled).all(is_repaid)
    }
}

/// The terms of `form` that are one value times a constant.
fn multiples(form: &Polynomial) -> impl Iterator<Item = (Value, i64)> {
    form.terms().filter_map(|(product, factor)| if let [value] = *product { Some((value, factor)) } else { None })
}

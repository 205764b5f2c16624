//! Regroups a chain of sums into a tree, and likewise one of `&`, `|`, `^`, minima or maxima.
//!
//! ```text
//! s = add a, b              s = add a, b
//! t = add s, c       =>     t = add c, d
//! u = add t, d              u = add s, t
//! ```
//!
//! In a chain, each term waits in registers for all those before it, and every adder is as wide as the total. The tree
//! always joins the two terms that are ready first, which gives the earliest result. So terms that do come one after
//! another stay a chain. A term that the result may feed in a later iteration, in a register or through memory, comes
//! last, to keep its recurrence short.
//!
//! These operations wrap, so any grouping gives the same bits. A partial result that something else reads, such as a
//! check for overflow, stays as it is and counts as one term. Indices keep their form, which their neighbours share.

use super::rewrite::{Builder, Pass, Rewriter, rewrite};
use crate::analysis::{Definitions, Recurrences, cost, index_arithmetic};
use crate::ir::{Kernel, Memory, Operator, Stmt, StmtKind, Value, walk};
use cranelift_entity::{EntitySet, SecondaryMap};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

/// Gives nothing if there is no chain.
pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let mut balance = Balance {
        definitions: Definitions::of(kernel),
        recurrences: Recurrences::of(kernel),
        links: SecondaryMap::new(),
        inner: EntitySet::new(),
        arrivals: SecondaryMap::new(),
        memories: HashMap::new(),
    };
    balance.find_chains(kernel);
    balance.time(&kernel.body, 0);
    balance.inner.keys().any(|value| balance.inner.contains(value)).then(|| rewrite(kernel, &mut balance))
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Join {
    /// With its differences.
    Sum,
    Bitwise(Operator),
    /// These name their comparison.
    Min(Operator),
    Max(Operator),
}

/// One step of a chain.
#[derive(Clone, Copy)]
struct Link {
    join: Join,
    operands: [Value; 2],
    subtracts: bool,
}

/// Roughly when a value is known. The fields are in their order of importance.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Arrival {
    /// How many loops are around it.
    depth: u32,
    /// The cost of the longest path to it within an iteration.
    time: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Term {
    recurs: bool,
    arrival: Arrival,
    /// Among equals, neighbours are joined.
    position: usize,
    is_negated: bool,
    value: Value,
}

struct Balance {
    definitions: Definitions,
    recurrences: Recurrences,
    links: SecondaryMap<Value, Option<Link>>,
    /// The links that only the next link of their chain reads.
    inner: EntitySet<Value>,
    arrivals: SecondaryMap<Value, Arrival>,
    /// What each value is loaded from or stored to.
    memories: HashMap<Value, Memory>,
}

impl<'k> Pass<'k> for Balance {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        match stmt.kind {
            StmtKind::Let { result, .. }
                if let Some(link) = self.links[result]
                    && !self.inner.contains(result)
                    && link.operands.iter().any(|&operand| self.inner.contains(operand)) =>
            {
                let terms = self.terms(r, result);
                log::debug!("{}: regroups {} terms", stmt.site, terms.len());
                let root = tree(&mut r.new, link.join, terms);
                self.arrivals[result].time = root.arrival.time;
                r.define(result, root.value);
            }
            _ => self.copy(r, stmt),
        }
    }
}

impl Balance {
    fn find_chains(&mut self, kernel: &Kernel) {
        let mut uses = SecondaryMap::<Value, u32>::new();
        walk(&kernel.body, &mut |stmt| stmt.kind.for_each_operand(|&operand| uses[operand] += 1));
        let indices = index_arithmetic(kernel, &self.definitions);
        walk(&kernel.body, &mut |stmt| {
            if let StmtKind::Load { result: value, access } | StmtKind::Store { value, access } = stmt.kind {
                self.memories.entry(value).or_insert(access.memory);
            }
            let StmtKind::Let { result, .. } = stmt.kind else { return };
            let Some(link) = self.link(kernel, result, &uses).filter(|_| !indices.contains(result)) else { return };
            self.links[result] = Some(link);
            // A minimum reads each operand twice: to compare it, and to select it.
            let own_uses = if matches!(link.join, Join::Min(_) | Join::Max(_)) { 2 } else { 1 };
            for operand in link.operands {
                if uses[operand] == own_uses && self.links[operand].is_some_and(|inner| inner.join == link.join) {
                    self.inner.insert(operand);
                }
            }
        });
    }

    fn link(&self, kernel: &Kernel, value: Value, uses: &SecondaryMap<Value, u32>) -> Option<Link> {
        use Operator::*;
        let (operator, operands) = self.definitions.get(value)?;
        let (join, operands) = match (operator, operands) {
            (Add | Sub, &[a, b]) => (Join::Sum, [a, b]),
            // Later stages read what guards imply from their form.
            (And | Or, _) if kernel.values.width(value) == 1 => return None,
            (And | Or | Xor, &[a, b]) => (Join::Bitwise(operator), [a, b]),
            (Select, &[condition, a, b]) if uses[condition] == 1 => match self.definitions.get(condition)? {
                (less @ (Less | LessSigned), compared) if compared == [a, b] => (Join::Min(less), [a, b]),
                (less @ (Less | LessSigned), compared) if compared == [b, a] => (Join::Max(less), [a, b]),
                _ => return None,
            },
            _ => return None,
        };
        Some(Link { join, operands, subtracts: operator == Sub })
    }

    /// Finds the arrivals in `block`, which has `depth` loops around it.
    fn time(&mut self, block: &[Stmt], depth: u32) {
        for stmt in block {
            let mut arrival = Arrival { depth, ..Arrival::default() };
            stmt.kind.for_each_operand(|&operand| {
                if self.arrivals[operand].depth == depth {
                    arrival.time = arrival.time.max(self.arrivals[operand].time);
                }
            });
            arrival.time += cost(&stmt.kind);
            stmt.kind.for_each_result(|&result| self.arrivals[result] = arrival);
            if let StmtKind::Loop(repeat) = &stmt.kind {
                let start = Arrival { depth: depth + 1, ..Arrival::default() };
                stmt.kind.for_each_parameter(|&parameter| self.arrivals[parameter] = start);
                self.time(&repeat.body, depth + 1);
            }
        }
    }

    /// The terms of the chain that ends in `root`, from left to right.
    fn terms(&self, r: &Rewriter, root: Value) -> Vec<Term> {
        let updates = |term| self.memories.get(&root).is_some_and(|memory| self.memories.get(&term) == Some(memory));
        let mut terms = Vec::new();
        let mut pending = vec![(root, false)];
        while let Some((value, is_negated)) = pending.pop() {
            match self.links[value].filter(|_| value == root || self.inner.contains(value)) {
                Some(Link { operands: [a, b], subtracts, .. }) => {
                    pending.extend([(b, is_negated != subtracts), (a, is_negated)]);
                }
                None => terms.push(Term {
                    recurs: self.recurrences.joins(value, root) || updates(value),
                    arrival: self.arrivals[value],
                    position: terms.len(),
                    is_negated,
                    value: r.get(value),
                }),
            }
        }
        terms
    }
}

/// The first term of a chain is never negated, so neither is the result.
fn tree(new: &mut Builder, join: Join, terms: Vec<Term>) -> Term {
    let mut ready: BinaryHeap<Reverse<Term>> = terms.into_iter().map(Reverse).collect();
    loop {
        let Reverse(early) = ready.pop().expect("a chain has terms");
        let Some(Reverse(late)) = ready.pop() else { return early };
        let (a, b) = if early.is_negated { (late, early) } else { (early, late) };
        let value = match join {
            Join::Sum if a.is_negated == b.is_negated => new.add(a.value, b.value),
            Join::Sum => new.sub(a.value, b.value),
            Join::Bitwise(operator) => new.apply(operator, &[a.value, b.value], new.width(a.value)),
            Join::Min(less) | Join::Max(less) => {
                let is_less = new.apply(less, &[a.value, b.value], 1);
                let (if_less, otherwise) = if join == Join::Min(less) { (a, b) } else { (b, a) };
                new.select(is_less, if_less.value, otherwise.value)
            }
        };
        let mut arrival = early.arrival.max(late.arrival);
        arrival.time += 1;
        ready.push(Reverse(Term { arrival, is_negated: a.is_negated, value, ..late }));
    }
}

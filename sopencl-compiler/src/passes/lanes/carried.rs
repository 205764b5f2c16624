//! Finds how the variables of a sequential loop can pass from lane to lane within one iteration.
//!
//! A variable's *chain* is the code from its current value to its next. Lanes need the chain to have the form
//! `next = current ⊕ term`, for an associative `⊕` and a term that does not depend on `current`. Each lane can then
//! work out its term alone, and gets `current` joined with the terms of the lanes before it.
//!
//! | chain | `⊕` | example |
//! | --- | --- | --- |
//! | Sums and differences, or one of `&`, `\|` and `^` | that operation | A count, a checksum, an index |
//! | Comparisons that select the lesser, or the greater | `min` or `max` | A peak |
//! | Nothing but selects, or no code at all | the later term | The place of the peak, the previous sample |
//!
//! A select between two values of the chain keeps that form, if its condition does not depend on `current`. All these
//! operations are exact, so no grouping changes a bit. No float operation is among them.
//!
//! A term may depend on another variable. So the body is put in an order in which each variable's terms come before the
//! statements that read it. There is no such order if two variables feed each other.

use crate::analysis::{Definitions, Effects, for_each_use};
use crate::ir::{Carried, Loop, Operator, Stmt, StmtKind, Value};
use cranelift_entity::EntitySet;
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Join {
    /// `Add`, `And`, `Or` or `Xor`.
    Apply(Operator),
    /// A minimum or a maximum, by this comparison.
    Extreme {
        less: Operator,
        is_min: bool,
    },
    Later,
}

/// How one value of a chain follows from earlier ones.
pub enum Link {
    /// `from ⊕ term`, where all of `conditions` are set, and otherwise `from`.
    Join {
        from: Value,
        term: Value,
        is_negated: bool,
        conditions: Vec<Value>,
    },
    Select {
        condition: Value,
        arms: [Value; 2],
    },
    /// It does not depend on the variable, and replaces it.
    Fresh,
}

pub struct Chain {
    pub carried: Carried,
    pub join: Join,
    /// By their results, which is the order of their definitions.
    pub links: BTreeMap<Value, Link>,
    /// Only the loop's result shows the variable, and there is a word with which to start it afresh.
    pub is_reduction: bool,
}

pub enum Step<'k> {
    Run(&'k Stmt),
    /// Gives each lane its value of the variable at this position.
    Pass(usize),
}

/// A loop's body in an order for lockstep.
pub struct Order<'k> {
    pub chains: Vec<Chain>,
    pub steps: Vec<Step<'k>>,
}

impl<'k> Order<'k> {
    /// Fails with a variable that lanes cannot pass on.
    pub fn of(repeat: &'k Loop, definitions: &Definitions) -> Result<Self, Value> {
        let chain = |carried: &Carried| Chain::of(repeat, *carried, definitions).ok_or(carried.current);
        let chains: Vec<Chain> = repeat.carried.iter().map(chain).collect::<Result<_, _>>()?;
        let mut unknown = EntitySet::new();
        unknown.extend(repeat.currents());
        repeat.body.iter().for_each(|stmt| stmt.kind.for_each_result(|&result| _ = unknown.insert(result)));
        let mut waiting: Vec<usize> = (0..chains.len()).collect();
        let mut rest: Vec<&Stmt> = repeat.body.iter().collect();
        let mut steps = Vec::new();
        while !rest.is_empty() || !waiting.is_empty() {
            let before = steps.len();
            waiting.retain(|&position| {
                let is_ready = !chains[position].inputs().any(|input| unknown.contains(input));
                if is_ready {
                    unknown.remove(chains[position].carried.current);
                    steps.push(Step::Pass(position));
                }
                !is_ready
            });
            steps.extend(take_ready(&mut rest, &mut unknown).into_iter().map(Step::Run));
            if steps.len() == before {
                return Err(chains[waiting[0]].carried.current);
            }
        }
        Ok(Self { chains, steps })
    }
}

/// Takes the statements that read nothing `unknown`. None overtakes an access that it conflicts with, and no loop
/// overtakes a check, as it might never end on what a failed access gave.
fn take_ready<'k>(rest: &mut Vec<&'k Stmt>, unknown: &mut EntitySet<Value>) -> Vec<&'k Stmt> {
    let mut held = Effects::default();
    let is_ready = |stmt: &mut &Stmt| {
        let own = Effects::of_stmt(stmt);
        let mut waits = own.has_loop && held.has_check
            || !own.writes.is_disjoint(&held.reads)
            || own.reads.union(&own.writes).any(|memory| held.writes.contains(memory));
        for_each_use(stmt, |value| waits |= unknown.contains(value));
        if waits {
            held.reads.extend(own.reads);
            held.writes.extend(own.writes);
            held.has_check |= own.has_check;
        } else {
            stmt.kind.for_each_result(|&result| _ = unknown.remove(result));
        }
        !waits
    };
    rest.extract_if(.., is_ready).collect()
}

impl Chain {
    pub fn of(repeat: &Loop, carried: Carried, definitions: &Definitions) -> Option<Self> {
        let mut dependent = EntitySet::new();
        dependent.insert(carried.current);
        let mut is_seen = false;
        for stmt in &repeat.body {
            let mut depends = false;
            for_each_use(stmt, |value| depends |= dependent.contains(value));
            stmt.kind.for_each_result(|&result| dependent.extend(depends.then_some(result)));
            is_seen |= depends && !matches!(stmt.kind, StmtKind::Let { .. });
        }
        is_seen |=
            repeat.carried.iter().any(|other| other.current != carried.current && dependent.contains(other.next));
        let (mut join, mut links) = (None, BTreeMap::new());
        let mut pending = vec![carried.next];
        while let Some(value) = pending.pop() {
            if value == carried.current || links.contains_key(&value) {
                continue;
            }
            let (link, own) = link(value, &dependent, definitions)?;
            if own.is_some_and(|own| *join.get_or_insert(own) != own) {
                return None;
            }
            match link {
                Link::Join { from, .. } => pending.push(from),
                Link::Select { arms, .. } => pending.extend(arms),
                Link::Fresh => {}
            }
            links.insert(value, link);
        }
        let join = join.unwrap_or(Join::Later);
        Some(Self { carried, join, links, is_reduction: !is_seen && join != Join::Later })
    }

    /// The values from which a lane works out its term.
    fn inputs(&self) -> impl Iterator<Item = Value> {
        self.links.iter().flat_map(|(&value, link)| match link {
            Link::Join { term, conditions, .. } => [&[*term], &conditions[..]].concat(),
            Link::Select { condition, .. } => vec![*condition],
            Link::Fresh => vec![value],
        })
    }
}

/// How `value` is made, and the join that this demands of its chain. `dependent` has all that depends on the variable.
fn link(value: Value, dependent: &EntitySet<Value>, definitions: &Definitions) -> Option<(Link, Option<Join>)> {
    use Operator::*;
    if !dependent.contains(value) {
        return Some((Link::Fresh, Some(Join::Later)));
    }
    let split = |a: Value, b: Value| match [a, b].map(|operand| dependent.contains(operand)) {
        [true, false] => Some((a, b)),
        [false, true] => Some((b, a)),
        _ => None,
    };
    match definitions.get(value)? {
        (operator @ (Add | Sub | And | Or | Xor), &[a, b]) => {
            let (from, term) = split(a, b).filter(|&(from, _)| operator != Sub || from == a)?;
            let join = Join::Apply(if operator == Sub { Add } else { operator });
            Some((Link::Join { from, term, is_negated: operator == Sub, conditions: Vec::new() }, Some(join)))
        }
        (Select, &[condition, a, b]) if !dependent.contains(condition) => {
            Some((Link::Select { condition, arms: [a, b] }, None))
        }
        (Select, &[condition, a, b]) => {
            let (from, term) = split(a, b)?;
            let parts = definitions.parts(condition, And, |part| dependent.contains(part));
            let (tests, conditions): (Vec<_>, Vec<_>) = parts.into_iter().partition(|&part| dependent.contains(part));
            let &[test] = &tests[..] else { return None };
            let inverse = definitions.operands(test, Not);
            let (less @ (Less | LessSigned), compared) = definitions.get(inverse.map_or(test, |[it]| it))? else {
                return None;
            };
            let takes_term_if_less = (a == term) != inverse.is_some();
            let join = Join::Extreme { less, is_min: (compared[0] == term) == takes_term_if_less };
            let is_extreme =
                (compared == [from, term] || compared == [term, from]) && (conditions.is_empty() || a == term);
            is_extreme.then_some((Link::Join { from, term, is_negated: false, conditions }, Some(join)))
        }
        _ => None,
    }
}

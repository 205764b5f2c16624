//! Builds the trees that join the lanes' terms of one variable. `carried.rs` says why that is right.
//!
//! The terms are joined first and the variable last, so its recurrence is one operation for any number of lanes.

use super::carried::{Chain, Join, Link};
use super::lockstep::Lockstep;
use crate::ir::{Operator, Value};
use crate::passes::rewrite::{Builder, Rewriter};
use hdl_lib::mask;
use std::collections::HashMap;

/// What some lanes do to a variable: they join `word` to it if `counts` is set.
#[derive(Clone, Copy)]
struct Term {
    counts: Value,
    word: Value,
}

/// One variable on its way through the lanes.
pub struct Passing<'c> {
    chain: &'c Chain,
    terms: Vec<Term>,
}

impl<'c> Passing<'c> {
    pub fn new(r: &mut Rewriter, lockstep: &mut Lockstep, chain: &'c Chain) -> Self {
        Self { chain, terms: lockstep.each(r, |r, _| term(r, chain)) }
    }

    /// Defines the variable in each lane, given what it is in the `first`. Gives what it is after the last.
    pub fn hand_on(&self, r: &mut Rewriter, lockstep: &mut Lockstep, first: Value) -> Value {
        let Chain { join, carried, .. } = *self.chain;
        let prefixes = prefixes(&mut r.new, join, &self.terms);
        let after = prefixes.into_iter().map(|prefix| apply(&mut r.new, join, first, prefix));
        let values: Vec<Value> = [first].into_iter().chain(after).collect();
        lockstep.each(r, |r, lane| r.define(carried.current, values[lane]));
        values[self.terms.len()]
    }

    /// What the lanes that exist make of `first`.
    pub fn total(&self, new: &mut Builder, first: Value, exists: &[Value]) -> Value {
        let masked = |(term, &exists): (&Term, &Value)| Term { counts: new.and(exists, term.counts), ..*term };
        let terms: Vec<Term> = self.terms.iter().zip(exists).map(masked).collect();
        let total = prefixes(new, self.chain.join, &terms)[terms.len() - 1];
        apply(new, self.chain.join, first, total)
    }
}

/// Where a reduction goes on from an outer loop's variable: the word that changes nothing. The loop starts from that,
/// and [`resume`] joins the variable to its result. So its instances need not wait for each other.
pub fn fresh_start(new: &mut Builder, chain: &Chain, init: Value) -> Option<Value> {
    let width = new.width(init);
    (chain.is_reduction && new.recurs(init)).then(|| new.constant(neutral(chain.join, width), width))
}

pub fn resume(new: &mut Builder, chain: &Chain, init: Value, result: Value) -> Value {
    apply(new, chain.join, init, Term { counts: new.yes, word: result })
}

fn neutral(join: Join, width: u32) -> u64 {
    match join {
        Join::Extreme { less: Operator::LessSigned, is_min: true } => mask(width - 1),
        Join::Extreme { less: Operator::LessSigned, is_min: false } => 1 << (width - 1),
        Join::Apply(Operator::And) | Join::Extreme { is_min: true, .. } => mask(width),
        _ => 0,
    }
}

/// That of the lane whose names `r` has.
fn term(r: &mut Rewriter, Chain { carried, join, links, .. }: &Chain) -> Term {
    let zero = r.new.constant(0, r.old.values.width(carried.current));
    let mut terms = HashMap::from([(carried.current, Term { counts: r.new.no, word: zero })]);
    // A fresh value may be a constant, whose number says nothing of its place.
    let (fresh, computed): (Vec<_>, Vec<_>) = links.iter().partition(|(_, link)| matches!(link, Link::Fresh));
    for (&value, link) in fresh.into_iter().chain(computed) {
        let term = match link {
            Link::Fresh => Term { counts: r.new.yes, word: r.get(value) },
            Link::Join { from, term, is_negated, conditions } => {
                let counts = conditions.iter().fold(r.new.yes, |all, &condition| r.new.and(all, r.get(condition)));
                let word = if *is_negated { r.new.sub(zero, r.get(*term)) } else { r.get(*term) };
                joined(&mut r.new, *join, terms[from], Term { counts, word })
            }
            Link::Select { condition, arms } => {
                let (condition, [a, b]) = (r.get(*condition), arms.map(|arm| terms[&arm]));
                let word = match [a.counts, b.counts].map(|counts| counts == r.new.no) {
                    [true, _] => b.word,
                    [_, true] => a.word,
                    _ => r.new.select(condition, a.word, b.word),
                };
                Term { counts: r.new.select(condition, a.counts, b.counts), word }
            }
        };
        terms.insert(value, term);
    }
    terms[&carried.next]
}

/// Each term joined with all before it, in `log n` levels. The last one's part of that network is a plain tree.
fn prefixes(new: &mut Builder, join: Join, terms: &[Term]) -> Vec<Term> {
    if terms.len() == 1 {
        return terms.to_vec();
    }
    let (early, late) = terms.split_at(terms.len() / 2);
    let (mut all, late) = (prefixes(new, join, early), prefixes(new, join, late));
    let so_far = all[early.len() - 1];
    all.extend(late.into_iter().map(|term| joined(new, join, so_far, term)));
    all
}

fn apply(new: &mut Builder, join: Join, word: Value, term: Term) -> Value {
    joined(new, join, Term { counts: new.yes, word }, term).word
}

fn joined(new: &mut Builder, join: Join, early: Term, late: Term) -> Term {
    if early.counts == new.no {
        return late;
    }
    let takes_late = match join {
        Join::Apply(operator) => {
            let width = new.width(early.word);
            let neutral = new.constant(neutral(join, width), width);
            let words = [early, late].map(|term| new.select(term.counts, term.word, neutral));
            return Term { counts: new.yes, word: new.apply(operator, &words, width) };
        }
        Join::Extreme { less, is_min } => {
            let sides = if is_min { [late.word, early.word] } else { [early.word, late.word] };
            let is_better = new.apply(less, &sides, 1);
            let wins = new.where_set(early.counts, is_better);
            new.and(late.counts, wins)
        }
        Join::Later => late.counts,
    };
    Term { counts: new.or(early.counts, late.counts), word: new.select(takes_late, late.word, early.word) }
}

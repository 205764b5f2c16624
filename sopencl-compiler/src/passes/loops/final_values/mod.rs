//! Takes an inner loop out of the outer loop's recurrences, so that its instances can follow each other without a gap.
//!
//! ```text
//! loop (i in 0..n) (at = 0) (sum = 0)             loop (i in 0..n) (at = 0) (sum = 0)
//!   a, s = loop (j in 0..count) (at) (sum)          part = loop (j in 0..count) (at) (sum = 0)
//!     x = load v[at]                          =>      x = load v[at]
//!     next at + 1, sum + x                            next at + 1, sum + x
//!   next a, s                                       next at + count, sum + part
//! ```
//!
//! An induction variable's final value has a closed form, and so has a value that follows the loop's counter.
//!
//! A *reduction* is a carried value that only has terms joined to it, all by one of `+`, `^`, `|` and `&`, and that
//! nothing else in the loop reads. These operators are associative on words, so the loop can start from the neutral
//! word, and its result is joined to the real start afterwards. That takes one more operator, so it is done only if it
//! frees the loop of every recurrence.

pub(super) mod induction;

use crate::analysis::{Definitions, Recurrences, defined_in};
use crate::ir::{Carried, Counter, Expr, Kernel, Loop, Operator, Stmt, StmtKind, Value, walk};
use crate::passes::rewrite::{Pass, Rewriter, rewrite};
use induction::Induction;
use std::collections::{HashMap, HashSet};

/// Gives nothing if no value qualifies.
pub fn run(kernel: &Kernel, notes: &mut Vec<String>) -> Option<Kernel> {
    // What leaves a loop may then be an induction variable or a reduction of the next loop out.
    std::iter::successors(round(kernel, notes), |kernel| round(kernel, notes)).last()
}

fn round(kernel: &Kernel, notes: &mut Vec<String>) -> Option<Kernel> {
    let recurrences = Recurrences::of(kernel);
    let definitions = Definitions::of(kernel);
    let mut used = HashSet::new();
    walk(&kernel.body, &mut |stmt| stmt.kind.for_each_operand(|&value| _ = used.insert(value)));
    let mut forms = HashMap::new();
    walk(&kernel.body, &mut |stmt| {
        let StmtKind::Loop(repeat) = &stmt.kind else { return };
        let recurs = |it: &&Carried| used.contains(&it.result) && recurrences.joins(it.init, it.result);
        let recurring: Vec<Carried> = repeat.carried.iter().filter(recurs).copied().collect();
        for (carried, form) in choose(kernel, &definitions, repeat, &recurring) {
            let name = kernel.values.name(carried.result).map_or("a value".into(), |name| format!("`{name}`"));
            let what = match form {
                Form::Reduction(_) => format!("each instance starts {name} afresh, and its part is joined afterwards"),
                _ => format!("the final value of {name} is worked out before the loop"),
            };
            log::debug!("{}: {what}", stmt.site);
            notes.push(format!("{}: {what}, so the next instance need not wait for it.", stmt.site));
            forms.insert(carried.result, form);
        }
    });
    (!forms.is_empty()).then(|| rewrite(kernel, &mut FinalValues { forms }))
}

#[derive(Clone, Copy)]
enum Form {
    Induction(Induction),
    /// Its next value is the counter's next index, as `count` leaves it.
    Counter(Counter),
    Reduction(Operator),
}

fn choose(kernel: &Kernel, definitions: &Definitions, repeat: &Loop, recurring: &[Carried]) -> Vec<(Carried, Form)> {
    if recurring.is_empty() {
        return Vec::new();
    }
    let varying = defined_in(repeat);
    let closed = |carried: Carried| {
        let counter = induction::plain_counter(kernel, repeat)?;
        if definitions.operands(carried.next, Operator::Add) == Some([counter.index, counter.step]) {
            return Some(Form::Counter(counter));
        }
        Induction::of(definitions, &varying, counter, carried).map(Form::Induction)
    };
    let form = |&carried: &Carried| {
        Some((carried, closed(carried).or_else(|| reduction(repeat, carried).map(Form::Reduction))?))
    };
    let all: Option<Vec<_>> = recurring.iter().map(form).collect();
    all.unwrap_or_else(|| recurring.iter().filter_map(|&carried| Some((carried, closed(carried)?))).collect())
}

/// The operator of `carried`, if that is a reduction.
fn reduction(repeat: &Loop, carried: Carried) -> Option<Operator> {
    use Operator::*;
    // Each of these is the current value, with or without further terms.
    let mut totals = HashSet::from([carried.current]);
    let mut operators = HashSet::new();
    let mut is_read = false;
    walk(&repeat.body, &mut |stmt| {
        if let StmtKind::Let { result, expr: Expr::Apply(operator, operands) } = &stmt.kind {
            let are_totals: Vec<bool> = operands.iter().map(|operand| totals.contains(operand)).collect();
            match (operator, &are_totals[..]) {
                (Select, [false, true, true]) => {}
                (Add | Xor | Or | And, [true, false] | [false, true]) => _ = operators.insert(*operator),
                (Sub, [true, false]) => _ = operators.insert(Add),
                _ => return is_read |= are_totals.contains(&true),
            }
            totals.insert(*result);
        } else {
            stmt.kind.for_each_operand(|operand| is_read |= totals.contains(operand));
        }
    });
    let others = repeat.carried.iter().filter(|other| other.current != carried.current);
    is_read |= others.map(|other| other.next).chain([repeat.stop]).any(|value| totals.contains(&value));
    let is_reduction = !is_read && !carried.is_invariant() && totals.contains(&carried.next) && operators.len() == 1;
    operators.into_iter().next().filter(|_| is_reduction)
}

struct FinalValues {
    /// By the carried values' results.
    forms: HashMap<Value, Form>,
}

impl<'k> Pass<'k> for FinalValues {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let StmtKind::Loop(old) = &stmt.kind else { return self.copy(r, stmt) };
        let mut new = r.open_loop(old, r.get(old.guard), &[]);
        for (carried, own) in old.carried.iter().zip(&mut new.carried) {
            if let Some(Form::Reduction(operator)) = self.forms.get(&carried.result) {
                let neutral = if *operator == Operator::And { u64::MAX } else { 0 };
                own.init = r.new.constant(neutral, r.new.width(own.init));
            }
        }
        self.block(r, &old.body);
        r.close_loop(old, new, &[]);
        for carried in &old.carried {
            let init = r.get(carried.init);
            let result = match self.forms.get(&carried.result) {
                None => continue,
                Some(Form::Reduction(operator)) => {
                    r.new.apply(*operator, &[init, r.get(carried.result)], r.new.width(init))
                }
                Some(Form::Induction(induction)) => {
                    let runs = r.runs(old);
                    induction.result(r, runs)
                }
                Some(Form::Counter(counter)) => {
                    let runs = r.runs(old);
                    let past = past_the_end(r, counter);
                    r.new.select(runs, past, init)
                }
            };
            r.define(carried.result, result);
        }
    }
}

/// The last index of a counter that is not empty, plus its step.
fn past_the_end(r: &mut Rewriter, counter: &Counter) -> Value {
    let bounds = r.bounds(counter);
    if r.new.as_constant(bounds.step) == Some(1) {
        return bounds.end;
    }
    let trips = induction::trips(r, counter);
    let distance = r.new.mul(trips, bounds.step);
    r.new.add(bounds.start, distance)
}

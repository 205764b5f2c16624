//! The operator behind each value, and what conditions imply by their form alone.
//!
//! After predication, passes keep asking how two guards relate. A load under `a & b` may take its word from a store
//! under `a`, because the first guard implies the second. Deciding that in general is as hard as satisfiability, so
//! [`Definitions::implies`] only takes `not`, `and` and `or` apart, and knows nothing of what a comparison means.
//!
//! The invariant is that "yes" is always true, and "no" only means "not shown". A value is defined once, so its
//! definition holds wherever it is visible, and each step of the search is a law of logic:
//!
//! - A condition implies itself.
//! - `p` implies `a & b` if it implies both, and `a | b` if it implies either.
//! - `a & b` implies `q` if either does, and `a | b` implies `q` if both do.
//! - A clear `and` is an `or` of clear parts, and a clear `or` is an `and` of them.
//!
//! The search ends at a fixed depth. [`Definitions::assuming`] ends because each step goes from a value to one of its
//! operands, which was defined earlier.

use crate::config::tuning::analysis::{IMPLICATION_DEPTH, MOST_PARTS};
use crate::ir::{Expr, Kernel, Operator, StmtKind, Value, walk};
use cranelift_entity::SecondaryMap;

#[derive(Default)]
pub struct Definitions(SecondaryMap<Value, Option<Definition>>);

#[derive(Clone)]
struct Definition {
    operator: Operator,
    operands: Vec<Value>,
}

/// The statement that a one-bit value is set, or that it is clear.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Literal {
    condition: Value,
    is_set: bool,
}

impl Literal {
    pub fn new(condition: Value, is_set: bool) -> Self {
        Self { condition, is_set }
    }
}

/// A literal as a conjunction or a disjunction of two others, or as neither.
enum Junction {
    All([Literal; 2]),
    Any([Literal; 2]),
    Atom,
}

impl Definitions {
    pub fn of(kernel: &Kernel) -> Self {
        let mut definitions = Self::default();
        walk(&kernel.body, &mut |stmt| {
            if let StmtKind::Let { result, expr } = &stmt.kind {
                definitions.record(*result, expr);
            }
        });
        definitions
    }

    pub fn record(&mut self, result: Value, expr: &Expr) {
        if let Expr::Apply(operator, operands) = expr {
            self.0[result] = Some(Definition { operator: *operator, operands: operands.clone() });
        }
    }

    pub fn get(&self, value: Value) -> Option<(Operator, &[Value])> {
        self.0[value].as_ref().map(|definition| (definition.operator, definition.operands.as_slice()))
    }

    /// The operands of `value`, if `operator` defines it.
    pub fn operands<const N: usize>(&self, value: Value, operator: Operator) -> Option<[Value; N]> {
        self.get(value).filter(|&(actual, _)| actual == operator).and_then(|(_, operands)| operands.try_into().ok())
    }

    /// The values of which `value` is the `and` or the `or`, as `operator` says. Only those that pass `opens` are taken
    /// apart, and only so many that the answer stays short.
    pub fn parts(&self, value: Value, operator: Operator, opens: impl Fn(Value) -> bool) -> Vec<Value> {
        let mut parts = Vec::new();
        let mut pending = vec![value];
        while let Some(part) = pending.pop() {
            match self.operands(part, operator) {
                Some([a, b]) if opens(part) && parts.len() + pending.len() + 2 <= MOST_PARTS => pending.extend([b, a]),
                _ => parts.push(part),
            }
        }
        parts
    }

    /// Whether `conclusion` is sure to hold wherever `premise` does.
    pub fn implies(&self, premise: Literal, conclusion: Literal) -> bool {
        self.implies_within(premise, conclusion, IMPLICATION_DEPTH)
    }

    /// A value that equals `value` wherever `fact` holds, found by leaving out the choices that it decides.
    pub fn assuming(&self, fact: Literal, mut value: Value) -> Value {
        let is = |condition, is_set| self.implies(fact, Literal::new(condition, is_set));
        loop {
            value = match self.get(value) {
                Some((Operator::Select, &[condition, a, _])) if is(condition, true) => a,
                Some((Operator::Select, &[condition, _, b])) if is(condition, false) => b,
                Some((operator @ (Operator::And | Operator::Or), &[a, b])) => match operator == Operator::And {
                    neutral if is(a, neutral) => b,
                    neutral if is(b, neutral) => a,
                    _ => return value,
                },
                _ => return value,
            };
        }
    }

    fn implies_within(&self, premise: Literal, conclusion: Literal, depth: u32) -> bool {
        let (premise, conclusion) = (self.without_not(premise), self.without_not(conclusion));
        if premise == conclusion || depth == 0 {
            return premise == conclusion;
        }
        let from = |part| self.implies_within(part, conclusion, depth - 1);
        let to = |part| self.implies_within(premise, part, depth - 1);
        match (self.junction(premise), self.junction(conclusion)) {
            (Junction::All(parts), _) if parts.contains(&conclusion) => true,
            (_, Junction::Any(parts)) if parts.contains(&premise) => true,
            (_, Junction::All([a, b])) => to(a) && to(b),
            (Junction::Any([a, b]), _) => from(a) && from(b),
            (Junction::All([a, b]), Junction::Any([c, d])) => from(a) || from(b) || to(c) || to(d),
            (Junction::All([a, b]), _) => from(a) || from(b),
            (_, Junction::Any([a, b])) => to(a) || to(b),
            _ => false,
        }
    }

    fn without_not(&self, literal: Literal) -> Literal {
        match self.get(literal.condition) {
            Some((Operator::Not, &[inner])) => Literal::new(inner, !literal.is_set),
            _ => literal,
        }
    }

    fn junction(&self, Literal { condition, is_set }: Literal) -> Junction {
        match (self.get(condition), is_set) {
            (Some((Operator::And, &[a, b])), true) | (Some((Operator::Or, &[a, b])), false) => {
                Junction::All([a, b].map(|part| self.without_not(Literal::new(part, is_set))))
            }
            (Some((Operator::And | Operator::Or, &[a, b])), _) => {
                Junction::Any([a, b].map(|part| self.without_not(Literal::new(part, is_set))))
            }
            _ => Junction::Atom,
        }
    }
}

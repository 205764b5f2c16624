//! Drops the checks that `precheck` has ruled out, and takes their comparisons out of the accesses.
//!
//! ```text
//! ok = less i, length
//! check ok | !c else "ruled out .."    =>    a = load x[i] if c in_range c
//! a = load x[i] if c in_range ok
//! ```
//!
//! Such a check cannot fail, so `c` implies `ok` throughout the block. An access whose guard implies `c` can thus have
//! that guard in the place of `ok`. A load that was moved ahead of the program has another guard, and keeps its
//! comparison. So does an array's access under a guard, as a read on chip would otherwise wait for it.
//!
//! That holds only for iterations that the loop really has. So, as after `prove`, no later pass may run a loop's body
//! at an index outside its bounds.

use super::rewrite::{Pass, Rewriter, rewrite};
use crate::analysis::{Definitions, Literal};
use crate::ir::{Access, FaultData, Kernel, Loop, Operator, Stmt, StmtKind, Value};
use std::collections::HashMap;

/// Gives nothing if no check is ruled out.
pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let discharge = || rewrite(kernel, &mut Discharge { definitions: Definitions::of(kernel), loops: Vec::new() });
    kernel.faults.values().any(FaultData::is_ruled_out).then(discharge)
}

struct Discharge {
    definitions: Definitions,
    /// The open ones, the outermost first.
    loops: Vec<Known>,
}

/// What is known of the old values in the body of a loop.
struct Known {
    guard: Value,
    /// For each part of a check that is ruled out, the other parts of each such check. It is set where those are clear.
    alternatives: HashMap<Value, Vec<Vec<Value>>>,
}

impl<'k> Pass<'k> for Discharge {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        match &stmt.kind {
            StmtKind::Check { fault, .. } if r.old.faults[*fault].is_ruled_out() => {}
            StmtKind::Loop(repeat) => {
                self.loops.push(self.known_in(r.old, repeat));
                self.copy(r, stmt);
                self.loops.pop();
            }
            // A wide copy of an id may have served only its check. Its name then passes to the id, for waveforms.
            &StmtKind::Let { result, .. }
                if let Some([source]) = self.definitions.operands(result, Operator::Bits { low: 0 })
                    && r.old.values.width(source) < r.old.values.width(result) =>
            {
                r.define(result, r.get(source));
                self.copy(r, stmt);
            }
            kind if let Some(old) = kind.access() => {
                let access = self.access(r, old);
                r.copy_access(kind, access);
            }
            _ => self.copy(r, stmt),
        }
    }
}

impl Discharge {
    fn known_in(&self, kernel: &Kernel, repeat: &Loop) -> Known {
        let mut known = Known { guard: repeat.guard, alternatives: HashMap::new() };
        for stmt in &repeat.body {
            if let StmtKind::Check { ok, fault } = stmt.kind
                && kernel.faults[fault].is_ruled_out()
            {
                let parts = self.definitions.parts(ok, Operator::Or, |_| true);
                for &part in &parts {
                    let others = parts.iter().copied().filter(|&other| other != part).collect();
                    known.alternatives.entry(part).or_default().push(others);
                }
            }
        }
        known
    }

    /// Whether `condition` is sure to be set in the open loops, or in them wherever `guard` is set.
    fn holds(&self, condition: Value, guard: Option<Value>) -> bool {
        let is_clear = |&other: &Value| {
            let mut premises = self.loops.iter().map(|known| known.guard).chain(guard);
            premises.any(|premise| self.definitions.implies(Literal::new(premise, true), Literal::new(other, false)))
        };
        let mut checks = self.loops.iter().filter_map(|known| known.alternatives.get(&condition)).flatten();
        checks.any(|others| others.iter().all(is_clear))
    }

    fn access(&self, r: &mut Rewriter, old: &Access) -> Access {
        let guard = self.replace_parts(r, old.guard, |r, part| self.holds(part, None).then_some(r.new.yes));
        // Accesses that were merged have the `or` of their guards.
        let cases = self.definitions.parts(old.guard, Operator::Or, |_| true);
        let is_buffer = r.old.memories[old.memory].is_buffer();
        let in_range = self.replace_parts(r, old.in_range, |r, part| match self.holds(part, None) {
            true => Some(r.new.yes),
            false => (is_buffer && cases.iter().all(|&case| self.holds(part, Some(case)))).then_some(guard),
        });
        Access { in_range, ..r.access_if(old, guard) }
    }

    /// The copy of an `and`, with what `replacement` gives for some of its parts.
    fn replace_parts(
        &self,
        r: &mut Rewriter,
        all: Value,
        replacement: impl Fn(&Rewriter, Value) -> Option<Value>,
    ) -> Value {
        let parts = self.definitions.parts(all, Operator::And, |_| true);
        let replacements: Vec<Option<Value>> = parts.iter().map(|&part| replacement(r, part)).collect();
        if replacements.iter().all(Option::is_none) {
            return r.get(all);
        }
        parts.into_iter().zip(replacements).fold(r.new.yes, |all, (old, new)| r.new.and(all, new.unwrap_or(r.get(old))))
    }
}

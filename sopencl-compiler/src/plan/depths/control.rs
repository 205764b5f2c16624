//! Finds the values that decide when a task uses its channels, and what is known of them with no data at hand.
//!
//! Arguments, loads and items are unknown. But the rates that matter are those of a task that keeps running, so it is
//! *assumed* that no check fails, that no loop exits on an unknown condition, and that sizes are not zero. For example:
//!
//! ```text
//! more = less i, n         `n` is unknown. The loop goes on, so `more` is assumed to be set, and the guard is known.
//! guard = and more, eighth
//! stop = not more
//! ```

use crate::config::tuning::channels::ASSUMING_ROUNDS;
use crate::ir::{Expr, Kernel, Loop, MemoryKind, Operator, Stmt, StmtKind, Value, walk};
use cranelift_entity::{EntitySet, SecondaryMap};

/// The least known thing that a value is computed from, within one iteration.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    /// Constants, counters, carried values, and whether streams have ended. The rehearsal follows these.
    #[default]
    Control,
    Argument,
    Data,
}

pub(super) struct Control<'k> {
    kernel: &'k Kernel,
    operations: SecondaryMap<Value, Option<(Operator, &'k [Value])>>,
    origins: SecondaryMap<Value, Origin>,
    /// What a bit is where it would be unknown.
    pub assumed: SecondaryMap<Value, Option<bool>>,
    has_assumed_more: bool,
    /// The bits that follow from those, while no stream has ended.
    steady: SecondaryMap<Value, Option<bool>>,
    /// The values that the rehearsal must compute.
    pub needed: EntitySet<Value>,
}

impl<'k> Control<'k> {
    pub fn of(kernel: &'k Kernel) -> Self {
        let (operations, origins, assumed, steady, needed) = Default::default();
        let mut control = Self { kernel, operations, origins, assumed, has_assumed_more: true, steady, needed };
        for _ in 0..ASSUMING_ROUNDS {
            if std::mem::take(&mut control.has_assumed_more) {
                control.follow(&kernel.body, Origin::Data);
            }
        }
        control.find_needed();
        control
    }

    /// A loop in `block` is assumed to run if nothing less known than `runs_on` decides that.
    fn follow(&mut self, block: &'k [Stmt], runs_on: Origin) {
        for stmt in block {
            let mut origin = Origin::Data;
            match &stmt.kind {
                StmtKind::Let { result, expr: Expr::Apply(operator, operands) } => {
                    self.operations[*result] = Some((*operator, operands));
                    origin = operands.iter().map(|&operand| self.origins[operand]).max().unwrap_or_default();
                }
                StmtKind::Let { expr: Expr::Query(..), .. } => origin = Origin::Control,
                StmtKind::Let { .. } => origin = Origin::Argument,
                StmtKind::Load { access, .. } => {
                    if matches!(self.kernel.memories[access.memory].kind, MemoryKind::Table { .. }) {
                        origin = self.origins[access.index];
                    }
                }
                StmtKind::Transfer(transfer) => {
                    transfer.results.iter().skip(1).for_each(|&word| self.define(word, Origin::Data));
                    transfer.results.iter().take(1).for_each(|&has_item| self.steady[has_item] = Some(true));
                    continue;
                }
                StmtKind::Check { ok, .. } => self.assume(*ok, true),
                StmtKind::Loop(repeat) => {
                    if self.origins[repeat.guard] <= runs_on {
                        self.assume(repeat.guard, true);
                    }
                    if uses_channels(repeat) {
                        self.follow(&repeat.body, Origin::Argument);
                        self.assume(repeat.stop, false);
                        origin = Origin::Control;
                    }
                }
                _ => {}
            }
            stmt.kind.for_each_result(|&result| self.define(result, origin));
        }
    }

    fn define(&mut self, value: Value, origin: Origin) {
        self.origins[value] = if self.assumed[value].is_some() { Origin::Control } else { origin };
        let derived = match self.operations[value] {
            Some((Operator::Not, &[operand])) => self.steady[operand].map(|bit| !bit),
            Some((operator @ (Operator::And | Operator::Or), &[a, b])) => {
                let decisive = Some(operator == Operator::Or);
                let [a, b] = [self.steady[a], self.steady[b]];
                if a == decisive || b == decisive { decisive } else { a.and(b) }
            }
            _ => None,
        };
        self.steady[value] = self.assumed[value].or(derived);
    }

    /// Assumes that `value` is `bit`, and whatever follows for the bits behind it.
    fn assume(&mut self, value: Value, bit: bool) {
        let mut pending = vec![(value, bit)];
        let mut seen = EntitySet::new();
        while let Some((value, bit)) = pending.pop() {
            let is_constant = self.kernel.values.as_constant(value).is_some();
            if is_constant || self.steady[value] == Some(!bit) || !seen.insert(value) {
                continue;
            }
            self.has_assumed_more |= self.assumed[value].replace(bit).is_none();
            (self.origins[value], self.steady[value]) = (Origin::Control, Some(bit));
            match self.operations[value] {
                Some((Operator::Not, &[operand])) => pending.push((operand, !bit)),
                Some((operator @ (Operator::And | Operator::Or), &[a, b])) => {
                    let needs_both = bit == (operator == Operator::And);
                    let needed = [(a, b), (b, a)]
                        .into_iter()
                        .filter(|&(_, other)| needs_both || self.steady[other] == Some(!bit));
                    pending.extend(needed.map(|(operand, _)| (operand, bit)));
                }
                _ => {}
            }
        }
    }

    fn find_needed(&mut self) {
        let mut sources: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
        let mut pending = Vec::new();
        walk(&self.kernel.body, &mut |stmt| match &stmt.kind {
            StmtKind::Let { result, expr } if self.may_be_known(*result) => sources[*result].extend(expr.operands()),
            StmtKind::Load { result, access } if self.may_be_known(*result) => sources[*result].push(access.index),
            StmtKind::Transfer(transfer) => pending.push(transfer.access.guard),
            StmtKind::Loop(repeat) => {
                pending.push(repeat.guard);
                pending.extend(repeat.counters.iter().flat_map(|it| [it.start, it.end, it.step]));
                pending.extend(uses_channels(repeat).then_some(repeat.stop));
                for carried in &repeat.carried {
                    sources[carried.result].push(carried.current);
                    sources[carried.current].extend([carried.init, carried.next]);
                }
            }
            _ => {}
        });
        while let Some(value) = pending.pop() {
            if self.needed.insert(value) {
                pending.extend(&sources[value]);
            }
        }
    }

    /// Logic and choices can be known though an operand is not.
    pub fn may_be_known(&self, value: Value) -> bool {
        let operator = self.operations[value].map(|(operator, _)| operator);
        let is_logic = matches!(operator, Some(Operator::And | Operator::Or | Operator::Not));
        self.origins[value] == Origin::Control
            || operator == Some(Operator::Select)
            || is_logic && self.kernel.values.width(value) == 1
    }
}

pub(super) fn uses_channels(repeat: &Loop) -> bool {
    let mut found = false;
    walk(&repeat.body, &mut |stmt| found |= matches!(stmt.kind, StmtKind::Transfer(_)));
    found
}

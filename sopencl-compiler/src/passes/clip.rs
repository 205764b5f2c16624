//! Leaves out the work-items that do nothing between two barriers, as in a tree reduction or a wavefront.
//!
//! ```text
//! items (i in 0..256)                 items (i in 0..min(256, half))
//!   c = less i, half           =>       c = less i, half
//!   store t[i], x if c                  store t[i], x if c
//! ```
//!
//! A comparison bounds the loop only if the guard of every store, atomic operation, check and inner loop implies it. A
//! work-item that fails it then does nothing that can be seen. The guards stay, so the new bounds need only enclose the
//! work-items that have an effect. They are worked out in whole numbers, and only where ranges show that the compared
//! value does not wrap.

use super::rewrite::{Pass, Rewriter, rewrite};
use crate::analysis::{Definitions, Literal, Patterns, Polynomial, Ranges, defined_in};
use crate::ir::{Bounds, Counter, Kernel, Loop, LoopKind, Operator, Stmt, StmtKind, Value};
use cranelift_entity::EntitySet;

/// No bound is built from anything larger, so that its sums cannot wrap.
const LARGEST_MAGNITUDE: i128 = 1 << 48;

/// The first work-item stays a multiple of `lanes`. Gives nothing if no loop can be clipped.
pub fn run(kernel: &Kernel, lanes: u32) -> Option<Kernel> {
    let ranges = Ranges::of(kernel);
    let mut clip = Clip {
        kernel,
        definitions: Definitions::of(kernel),
        patterns: Patterns::of(kernel, &ranges),
        ranges,
        lanes: lanes.into(),
        groups: Vec::new(),
        has_clipped: false,
    };
    let clipped = rewrite(kernel, &mut clip);
    clip.has_clipped.then_some(clipped)
}

struct Clip<'k> {
    kernel: &'k Kernel,
    ranges: Ranges,
    definitions: Definitions,
    patterns: Patterns<'k>,
    lanes: u64,
    /// The counters of the loop over work-groups.
    groups: Vec<Value>,
    has_clipped: bool,
}

/// A side of a comparison that is `offset` plus or minus a counter, and between `least` and `most`.
struct Moving {
    counter: usize,
    rises: bool,
    /// In whole numbers, and of old values that are known before the loop.
    offset: Polynomial,
    least: i128,
    most: i128,
}

/// A bound on the counter at this position: it is at least `sum` if `is_start`, and otherwise below `sum`.
struct Limit {
    counter: usize,
    is_start: bool,
    sum: Polynomial,
}

impl<'k> Pass<'k> for Clip<'k> {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        match &stmt.kind {
            StmtKind::Loop(old) if old.kind == LoopKind::Groups => self.groups = old.indices().collect(),
            StmtKind::Loop(old) if old.kind == LoopKind::Items && !self.groups.is_empty() && old.carried.is_empty() => {
                return self.clip(r, old);
            }
            _ => {}
        }
        self.copy(r, stmt);
    }
}

impl<'k> Clip<'k> {
    fn clip(&mut self, r: &mut Rewriter<'k>, old: &'k Loop) {
        let mut bounds: Vec<Bounds> = old.counters.iter().map(|counter| r.bounds(counter)).collect();
        let limits = self.limits(old);
        if limits.is_empty() {
            log::debug!("{}: runs all work-items: no test of the local id guards every effect", r.new.site);
        }
        for Limit { counter, is_start, sum } in limits {
            log::debug!(
                "{}: clips the {} of counter {counter} of the work-items",
                r.new.site,
                if is_start { "start" } else { "end" }
            );
            let Bounds { start, end, .. } = &mut bounds[counter];
            let limit = at_least_zero(r, &sum);
            let wide_end = r.new.resize(*end, u64::BITS);
            let limit = r.new.min(limit, wide_end);
            let limit = r.new.resize(limit, r.new.width(*end));
            if is_start {
                let alignment = r.new.constant(if counter == 0 { !(self.lanes - 1) } else { !0 }, r.new.width(limit));
                let limit = r.new.and(limit, alignment);
                *start = r.new.max(*start, limit);
            } else {
                *end = limit;
            }
            self.has_clipped = true;
        }
        let new = r.new.open_loop(old.kind, r.get(old.guard), &bounds, &[]);
        r.define_all(old.indices(), new.indices());
        self.block(r, &old.body);
        r.close_loop(old, new, &[]);
    }

    /// What the comparisons that all effects of `items` depend on say about its counters.
    fn limits(&self, items: &Loop) -> Vec<Limit> {
        let inside = defined_in(items);
        let effects = effects(items);
        let mut limits = Vec::new();
        for stmt in &items.body {
            let StmtKind::Let { result, .. } = stmt.kind else { continue };
            let Some((operator @ (Operator::Less | Operator::LessSigned | Operator::Equal), &[a, b])) =
                self.definitions.get(result)
            else {
                continue;
            };
            let (side, fixed) = if inside.contains(b) { (b, a) } else { (a, b) };
            let Some(moving) = self.moving(items, &inside, side).filter(|_| !inside.contains(fixed)) else { continue };
            for holds in [true, false] {
                if effects.iter().all(|&effect| self.definitions.implies(effect, Literal::new(result, holds))) {
                    limits.extend(self.compare(&moving, operator, side == a, holds, fixed));
                }
            }
        }
        limits
    }

    /// `side` as a counter plus an offset that is fixed for the loop, if it is one and cannot wrap.
    fn moving(&self, items: &Loop, inside: &EntitySet<Value>, side: Value) -> Option<Moving> {
        let width = self.kernel.values.width(side);
        let form = whole(0).plus(&self.patterns.linear(side), 1);
        let own: Vec<Value> = form.values().filter(|&value| inside.contains(value)).collect();
        let is_it =
            |counter: &Counter| own == [counter.index] && self.kernel.values.as_constant(counter.step) == Some(1);
        let counter = items.counters.iter().position(is_it)?;
        let (factor, offset) = form.split(own[0])?;
        let factor = factor.as_constant().filter(|factor| factor.unsigned_abs() == 1)?;
        // A test of the global id would clip only the last group, which is not worth its logic.
        if offset.values().any(|value| self.groups.contains(&value)) {
            return None;
        }
        let (least, most) = form.bounds(&self.ranges).into_inner();
        let largest = |(values, factor): (&[Value], i64)| {
            i128::from(values.first().map_or(1, |&value| self.ranges.get(value).max)) * i128::from(factor).abs()
        };
        let magnitude = form.terms().map(largest).fold(0, i128::saturating_add);
        let is_exact = magnitude < LARGEST_MAGNITUDE && -(1 << (width - 1)) <= least && most < 1 << (width - 1);
        is_exact.then_some(Moving { counter, rises: factor == 1, offset, least, most })
    }

    /// What follows where `operator` of `moving` and `fixed`, in that order if `is_first`, gives `holds`.
    fn compare(&self, moving: &Moving, operator: Operator, is_first: bool, holds: bool, fixed: Value) -> Vec<Limit> {
        let values = &self.kernel.values;
        let is_signed = operator == Operator::LessSigned;
        let is_positive = self.ranges.get(fixed).is_non_negative(values.width(fixed));
        let bound = match values.as_constant(fixed) {
            Some(bits) if is_signed => hdl_lib::signed(bits, values.width(fixed)).into(),
            Some(bits) => bits.into(),
            None if is_signed && !is_positive => return Vec::new(),
            None => 0,
        };
        let sum = |excess: i64| {
            let constant = whole(i128::clamp(bound, moving.least - 1, moving.most + 1) as i64 + excess);
            constant.plus(&Polynomial::value(fixed, u64::BITS), values.as_constant(fixed).is_none().into())
        };
        // As an unsigned word, a negative number is above all positive ones.
        let is_in_order = is_signed || moving.least >= 0;
        let mut limits = Vec::new();
        match operator {
            Operator::Equal if holds && (is_in_order || is_positive) => {
                limits.extend([moving.limit(true, sum(0)), moving.limit(false, sum(1))]);
            }
            Operator::Equal => {}
            _ if is_first == holds => {
                limits.push(moving.limit(false, sum((!holds).into())));
                limits.extend((!is_in_order && is_positive).then(|| moving.limit(true, whole(0))));
            }
            _ => limits.extend(is_in_order.then(|| moving.limit(true, sum(holds.into())))),
        }
        limits
    }
}

impl Moving {
    /// The bound on the counter that follows if this side is at least `bound`, or below it where `is_at_least` is
    /// clear.
    fn limit(&self, is_at_least: bool, bound: Polynomial) -> Limit {
        let sum = if self.rises { bound.minus(&self.offset) } else { self.offset.minus(&bound).plus(&whole(1), 1) };
        Limit { counter: self.counter, is_start: is_at_least == self.rises, sum }
    }
}

/// The conditions under which an iteration of `items` does something that can be seen.
pub(super) fn effects(items: &Loop) -> Vec<Literal> {
    let condition = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Store { access, .. } | StmtKind::Atomic { access, .. } => Some(Literal::new(access.guard, true)),
        StmtKind::Loop(repeat) => Some(Literal::new(repeat.guard, true)),
        StmtKind::Check { ok, .. } => Some(Literal::new(*ok, false)),
        _ => None,
    };
    items.body.iter().filter_map(condition).collect()
}

fn whole(constant: i64) -> Polynomial {
    Polynomial::constant(constant, u64::BITS)
}

/// Builds a linear `sum` in 64 bits, or zero where it is negative.
fn at_least_zero(r: &mut Rewriter, sum: &Polynomial) -> Value {
    let largest = r.new.constant(2 * LARGEST_MAGNITUDE as u64, u64::BITS);
    let [plus, minus] = [1, -1].map(|sign: i64| {
        let constant = r.new.constant((sign * sum.constant_term()).max(0) as u64, u64::BITS);
        let terms = sum.terms().filter_map(|(values, factor)| Some((*values.first()?, factor)));
        terms.filter(|(_, factor)| sign * factor > 0).fold(constant, |sum, (value, factor)| {
            // Only the other side of a comparison can be this large, and more would change nothing.
            let wide = r.new.resize(r.get(value), u64::BITS);
            let term = r.new.min(wide, largest);
            let term = r.new.times(term, factor.unsigned_abs());
            r.new.add(sum, term)
        })
    });
    let is_positive = r.new.less(minus, plus);
    let difference = r.new.sub(plus, minus);
    let zero = r.new.constant(0, u64::BITS);
    r.new.select(is_positive, difference, zero)
}

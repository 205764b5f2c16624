//! Flattens any nest into a state machine: a loop with no counter, which carries the indices of both.
//!
//! ```text
//! loop (i in 0..n) (a = 0)           loop (i = 0) (begins = 1) (a = 0) if 0 < n
//!   x = load v[i]                      x = load v[i]
//!   b = loop (c = a)                   b = f(a, x)
//!     d = f(c, x)              =>      ends = g(b)
//!     next d                           next select(ends & i != n - 1, i + 1, i), ends, b
//!     stop if g(d)                     stop if ends & i == n - 1
//!   next b
//! ```
//!
//! The outer index never passes its last value, so what was proved of it holds in iterations past the exit too.
//!
//! An inner loop with both a counter and an exit *tests first*: where the counter runs out, it takes one more iteration
//! that is not live. Each live iteration that ends an instance is then known to take the exit. That shortens the way
//! to the results, and keeps the stores of the inner loop apart from those after it.

use super::body::{Body, Phase};
use super::nest::{Nest, can_stop};
use super::takes_last_step;
use crate::analysis::{Ranges, WORD_BITS};
use crate::ir::{Bounds, Counter, Value};
use crate::passes::rewrite::Rewriter;
use hdl_lib::bits_for;

/// Whether the inner loop has at most one counter, whose index fits 64 bits even after its last step.
pub fn can_flatten(nest: &Nest, ranges: &Ranges) -> bool {
    let fits =
        |counter: &Counter| ranges.get(counter.end).max.checked_add(ranges.get(counter.step).max.max(1) - 1).is_some();
    nest.inner.counters.len() <= 1 && nest.inner.counters.iter().all(fits)
}

pub fn flatten(r: &mut Rewriter, nest: &Nest, ranges: &Ranges) {
    let Nest { outer, inner, .. } = *nest;
    let outer_index = outer.counters.first().map(|counter| Index::new(counter, ranges, WORD_BITS));
    let inner_index = inner.counters.first().map(|counter| Index::new(counter, ranges, 1));
    let (mut body, mut inits) = Body::new(r, nest, outer.carried.clone(), inner.carried.clone());
    let registers = inits.len();
    inits.push(r.new.yes);
    inits.extend(outer_index.map(|index| index.bounds(r).start));
    inits.extend(inner_index.map(|index| r.new.constant(0, index.width)));
    let guard = r.runs(outer);
    let flat = r.new.open_loop(outer.kind, guard, &[], &inits);
    let currents: Vec<Value> = flat.currents().collect();
    let begins = currents[registers];
    r.new.kernel.values.suggest_name(begins, "begins".into());
    let outer_index = outer_index.map(|index| index.at(r, currents[registers + 1]));
    body.before(r, currents[..registers].to_vec(), begins);

    let inner_index = inner_index.map(|index| {
        let start = index.bounds(r).start;
        let current = r.new.select(begins, start, currents[currents.len() - 1]);
        index.at(r, current)
    });
    let tests_first = can_stop(r.old, inner);
    let (in_bounds, is_last) = match inner_index {
        None => (r.new.yes, r.new.no),
        Some(index) if tests_first => (r.new.less(index.current, index.bounds.end), r.new.no),
        Some(index) => {
            let has_points = r.new.less(index.bounds.start, index.bounds.end);
            (r.new.where_set(begins, has_points), index.is_last(r))
        }
    };
    let is_entered = r.new.where_set(begins, r.get(inner.guard));
    let live = r.new.and(is_entered, in_bounds);
    body.inner(r, live, in_bounds);
    let is_done = r.new.or(is_last, r.get(inner.stop));
    let ends = r.new.where_set(live, is_done);
    let mut nexts = body.after(r, Phase { live, ends, tests_first: tests_first && inner_index.is_some() });

    nexts.push(ends);
    let is_last = outer_index.map_or(r.new.no, |index| index.is_last(r));
    if let Some(index) = outer_index {
        let has_more = r.new.not(is_last);
        let advances = r.new.and(ends, has_more);
        let following = index.following(r);
        nexts.push(r.new.select(advances, following, index.current));
    }
    nexts.extend(inner_index.map(|index| index.following(r)));
    let is_done = r.new.or(is_last, r.get(outer.stop));
    let stop = r.new.and(ends, is_done);
    let results = r.new.close_loop(flat, &nexts, stop);
    body.finish(r, results);
}

/// A counter whose index is to be carried. No analysis could find its range again, so it is cut to that here.
#[derive(Clone, Copy)]
struct Index {
    old: Counter,
    width: u32,
}

/// That index in one iteration.
#[derive(Clone, Copy)]
struct Position {
    current: Value,
    bounds: Bounds,
}

impl Index {
    fn new(counter: &Counter, ranges: &Ranges, fewest_bits: u32) -> Self {
        let step = ranges.get(counter.step).max.max(1);
        let largest = ranges.get(counter.end).max.saturating_add(step - 1).max(ranges.get(counter.start).max);
        Self { old: *counter, width: bits_for(largest.max(step)).max(fewest_bits) }
    }

    fn bounds(&self, r: &mut Rewriter) -> Bounds {
        r.bounds(&self.old).map(|bound| r.new.resize(bound, self.width))
    }

    /// Defines the old index as `current`.
    fn at(&self, r: &mut Rewriter, current: Value) -> Position {
        r.define(self.old.index, current);
        let index = r.new.resize(current, r.old.values.width(self.old.index));
        r.define(self.old.index, index);
        Position { current, bounds: self.bounds(r) }
    }
}

impl Position {
    fn is_last(&self, r: &mut Rewriter) -> Value {
        takes_last_step(&mut r.new, self.current, self.bounds.end, self.bounds.step)
    }

    fn following(&self, r: &mut Rewriter) -> Value {
        r.new.add(self.current, self.bounds.step)
    }
}

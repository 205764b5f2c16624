//! Flattens a rectangular nest into a loop with the counters of both.
//!
//! ```text
//! loop (y in 0..h) (a = 0)               loop (x in 0..w) (y in 0..h) (a = 0)
//!   b = loop (x in 0..w) (c = a)           d = f(a, x, y)
//!     next f(c, x, y)              =>      store out[y], d if x == w - 1
//!   store out[y], b                        next d
//!   next b
//! ```
//!
//! Induction variables become functions of the counters, so that indices keep their strides.

use super::body::{Body, Phase};
use super::nest::Nest;
use super::takes_last_step;
use crate::analysis::{Definitions, Ranges, defined_in};
use crate::ir::{Bounds, Carried, Counter, Loop, Operator, Value};
use crate::passes::loops::final_values::induction::{Induction, plain_counter};
use crate::passes::rewrite::Rewriter;
use hdl_lib::mask;

pub fn flatten(r: &mut Rewriter, nest: &Nest, definitions: &Definitions, ranges: &Ranges) {
    let Nest { outer, inner, .. } = *nest;
    let (outer_inductions, outer_carried) = inductions(r, definitions, outer);
    let (inner_inductions, inner_carried) = inductions(r, definitions, inner);
    let (mut guard, mut live) = (r.get(outer.guard), r.runs(inner));
    let mut bounds: Vec<Bounds> = inner.counters.iter().map(|counter| r.bounds(counter)).collect();
    if nest.is_perfect(&outer_carried) {
        guard = r.new.and(guard, r.get(inner.guard));
        live = r.new.yes;
    } else if live != r.new.yes {
        bounds = inner.counters.iter().map(|counter| never_empty(r, counter, live, ranges)).collect();
    }
    bounds.push(r.bounds(&outer.counters[0]));

    let (mut body, inits) = Body::new(r, nest, outer_carried, inner_carried);
    let flat = r.new.open_loop(outer.kind, guard, &bounds, &inits);
    r.define_all(inner.indices().chain(outer.indices()), flat.indices());
    let (mut begins, mut ends) = (r.new.yes, r.new.yes);
    for counter in &flat.counters[..inner.counters.len()] {
        let is_first = r.new.apply(Operator::Equal, &[counter.index, counter.start], 1);
        let is_last = takes_last_step(&mut r.new, counter.index, counter.end, counter.step);
        begins = r.new.and(begins, is_first);
        ends = r.new.and(ends, is_last);
    }
    define_currents(r, &outer_inductions);
    body.before(r, flat.currents().collect(), begins);
    define_currents(r, &inner_inductions);
    body.inner(r, live, live);
    define_results(r, inner, &inner_inductions);
    let nexts = body.after(r, Phase { live, ends, tests_first: false });
    let results = r.new.close_loop(flat, &nexts, r.new.no);
    body.finish(r, results);
    define_results(r, outer, &outer_inductions);
}

/// The induction variables of `repeat`, and its other carried values.
fn inductions(r: &Rewriter, definitions: &Definitions, repeat: &Loop) -> (Vec<Induction>, Vec<Carried>) {
    let varying = defined_in(repeat);
    let induction = |&carried: &Carried| Induction::of(definitions, &varying, plain_counter(r.old, repeat)?, carried);
    let others = repeat.carried.iter().filter(|carried| induction(carried).is_none());
    (repeat.carried.iter().filter_map(induction).collect(), others.copied().collect())
}

fn define_currents(r: &mut Rewriter, inductions: &[Induction]) {
    for induction in inductions {
        let current = induction.current(r);
        r.define(induction.carried.current, current);
    }
}

fn define_results(r: &mut Rewriter, repeat: &Loop, inductions: &[Induction]) {
    for induction in inductions {
        let runs = r.runs(repeat);
        let result = induction.result(r, runs);
        r.define(induction.carried.result, result);
    }
}

/// The bounds of `counter` where its loop `runs`, and otherwise those of one iteration, for the code around it.
fn never_empty(r: &mut Rewriter, counter: &Counter, runs: Value, ranges: &Ranges) -> Bounds {
    let Bounds { mut start, end, step } = r.bounds(counter);
    if ranges.get(counter.start).max == mask(r.new.width(start)) {
        let zero = r.new.constant(0, r.new.width(start));
        start = r.new.select(runs, start, zero);
    }
    let second = r.new.plus(start, 1);
    Bounds { start, end: r.new.select(runs, end, second), step }
}

//! Induction variables: carried values that grow by the same amount in each iteration of a counted loop.
//!
//! After `k` iterations such a value is `init + k × step`. Sums and product wrap alike, so the bits are the same.

use crate::analysis::Definitions;
use crate::ir::{Carried, Counter, Kernel, Loop, Operator, Value};
use crate::passes::rewrite::Rewriter;
use cranelift_entity::EntitySet;

#[derive(Clone, Copy)]
pub struct Induction {
    pub carried: Carried,
    counter: Counter,
    /// Defined outside the loop.
    step: Value,
}

/// The counter of a loop whose iterations can be counted before it starts, without a division.
pub fn plain_counter(kernel: &Kernel, repeat: &Loop) -> Option<Counter> {
    let &[counter] = &repeat.counters[..] else { return None };
    let is_plain = kernel.values.as_constant(counter.step)?.is_power_of_two();
    (is_plain && kernel.values.as_constant(repeat.stop) == Some(0)).then_some(counter)
}

/// The number of iterations of the copy of `counter`, if it has any.
pub fn trips(r: &mut Rewriter, counter: &Counter) -> Value {
    let bounds = r.bounds(counter);
    let length = r.new.sub(bounds.end, bounds.start);
    let span = r.new.plus(length, u64::MAX);
    let steps = r.new.div(span, bounds.step);
    r.new.plus(steps, 1)
}

impl Induction {
    /// `varying` has the values that the loop of `counter` defines.
    pub fn of(
        definitions: &Definitions,
        varying: &EntitySet<Value>,
        counter: Counter,
        carried: Carried,
    ) -> Option<Self> {
        let [a, b] = definitions.operands(carried.next, Operator::Add)?;
        let (base, step) = if varying.contains(b) { (b, a) } else { (a, b) };
        (base == carried.current && !varying.contains(step)).then_some(Self { carried, counter, step })
    }

    /// Its value in an iteration whose index is already copied.
    pub fn current(&self, r: &mut Rewriter) -> Value {
        let bounds = r.bounds(&self.counter);
        let distance = r.new.sub(r.get(self.counter.index), bounds.start);
        let before = r.new.div(distance, bounds.step);
        self.after(r, before)
    }

    /// Its value after the loop, which has iterations where `runs` is set.
    pub fn result(&self, r: &mut Rewriter, runs: Value) -> Value {
        let trips = trips(r, &self.counter);
        let none = r.new.constant(0, r.new.width(trips));
        let has_any = r.new.less(none, trips);
        // The end of a counter from zero is its length even where it is empty.
        let trips = if runs == has_any { trips } else { r.new.select(runs, trips, none) };
        self.after(r, trips)
    }

    fn after(&self, r: &mut Rewriter, iterations: Value) -> Value {
        let iterations = r.new.resize(iterations, r.old.values.width(self.step));
        let growth = r.new.mul(iterations, r.get(self.step));
        r.new.add(r.get(self.carried.init), growth)
    }
}

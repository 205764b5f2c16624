//! Jams the lanes' copies of an inner loop into one loop, which runs until the last lane is done.
//!
//! This is the second half of "unroll and jam". A lane that has had all its iterations is *inactive*: its effects are
//! guarded off, and the results that it needs are held until the loop ends.

use super::lockstep::Lockstep;
use crate::ir::{Bounds, Counter, Loop, Stmt, Value};
use crate::passes::rewrite::{Builder, Rewriter};

impl Lockstep {
    pub(super) fn jam<'k>(&mut self, r: &mut Rewriter<'k>, stmt: &Stmt, old: &'k Loop, enabled: &[Value]) {
        let entered = self.each(r, |r, lane| r.new.and(enabled[lane], r.get(old.guard)));
        let guard = r.new.any(entered.iter().copied());
        let count = old.counters.first().map(|counter| self.count(r, counter, &entered));

        // Lane by lane: the carried values, then whether the lane has stopped. Unused copies are dropped later.
        let inits = self.each(r, |r, _| r.get_all(old.inits()).into_iter().chain([r.new.no]).collect::<Vec<_>>());
        let bounds = count.as_ref().map(|count| count.bounds);
        let mut new = r.new.open_loop(old.kind, guard, bounds.as_slice(), &inits.concat());
        let currents = self.by_lane(old, &new.currents().collect::<Vec<_>>());
        let stops_apart = self.varying.contains(old.stop);
        let active = self.each(r, |r, lane| {
            r.define_all(old.currents(), currents[lane].iter().copied());
            // The guard of the whole loop need not be repeated inside.
            let mut active = if entered[lane] == guard { r.new.yes } else { entered[lane] };
            if let Some(count) = &count {
                let has_more = count.define_index(r, &old.counters[0], new.counters[0].index, lane);
                active = r.new.and(active, has_more);
            }
            let goes_on = if stops_apart { r.new.not(currents[lane][old.carried.len()]) } else { r.new.yes };
            r.new.and(active, goes_on)
        });
        old.body.iter().for_each(|inner| self.stmt(r, inner, &active));

        r.new.site = stmt.site;
        new.carries = self.carries(r, old);
        let (nexts, stop) = self.nexts(r, old, &currents, &active);
        let results = self.by_lane(old, &r.new.close_loop(new, &nexts, stop));
        self.each(r, |r, lane| r.define_all(old.results(), results[lane].iter().copied()));
    }

    /// What the jammed loop carries on, and its `stop`. A lane that is done holds the results that it will need.
    fn nexts(
        &mut self,
        r: &mut Rewriter,
        old: &Loop,
        currents: &[Vec<Value>],
        active: &[Value],
    ) -> (Vec<Value>, Value) {
        let diverges = old.control().into_iter().any(|value| self.varying.contains(value));
        let holds: Vec<bool> = old.results().map(|result| diverges && self.used.contains(result)).collect();
        let stops_apart = self.varying.contains(old.stop);
        let mut stop = r.new.yes;
        let nexts = self.each(r, |r, lane| {
            let is_done = if stops_apart { r.new.where_set(active[lane], r.get(old.stop)) } else { r.get(old.stop) };
            stop = r.new.and(stop, is_done);
            let next = |((next, &current), &holds)| {
                if holds { r.new.select(active[lane], r.get(next), current) } else { r.get(next) }
            };
            old.nexts().zip(&currents[lane]).zip(&holds).map(next).chain([is_done]).collect::<Vec<_>>()
        });
        (nexts.concat(), stop)
    }

    /// Deals out the carried values of a jammed loop. All lanes get the first one's copy of what does not vary.
    fn by_lane(&self, old: &Loop, values: &[Value]) -> Vec<Vec<Value>> {
        let is_shared = |position: usize| old.carried.get(position).is_some_and(|c| !self.varying.contains(c.current));
        let deal = |own: &[Value]| (0..own.len()).map(|at| if is_shared(at) { values[at] } else { own[at] }).collect();
        values.chunks(old.carried.len() + 1).map(deal).collect()
    }

    fn count(&mut self, r: &mut Rewriter, old: &Counter, active: &[Value]) -> Count {
        let first = self.each(r, |r, _| r.bounds(old))[0];
        if !self.varying.contains(old.index) {
            return Count { bounds: first, lengths: None, counts_trips: false };
        }
        let counts_trips = self.varying.contains(old.step);
        let lengths = self.each(r, |r, lane| {
            let bounds = r.bounds(old);
            length(&mut r.new, bounds, active[lane], counts_trips)
        });
        let [zero, one] = [0, 1].map(|constant| r.new.constant(constant, r.old.values.width(old.index)));
        let bounds = Bounds {
            start: zero,
            end: largest(&mut r.new, &lengths),
            step: if counts_trips { one } else { first.step },
        };
        Count { bounds, lengths: Some(lengths), counts_trips }
    }
}

/// The one counter of a jammed loop.
struct Count {
    bounds: Bounds,
    /// Where the lanes' bounds differ, the counter starts at zero, and these are its ends for each lane.
    lengths: Option<Vec<Value>>,
    /// Whether it counts iterations, as it must where the steps differ too, and not the distance from the start.
    counts_trips: bool,
}

impl Count {
    /// Defines a lane's own index, and gives whether that is below its end.
    fn define_index(&self, r: &mut Rewriter, old: &Counter, shared: Value, lane: usize) -> Value {
        let Some(lengths) = &self.lengths else {
            r.define(old.index, shared);
            return r.new.yes;
        };
        let distance = if self.counts_trips { r.new.mul(shared, r.get(old.step)) } else { shared };
        let index = r.new.add(r.get(old.start), distance);
        r.define(old.index, index);
        r.new.less(shared, lengths[lane])
    }
}

/// The distance that a counter covers, or its iterations. Zero unless `is_active`.
fn length(new: &mut Builder, Bounds { start, end, step }: Bounds, is_active: Value, in_trips: bool) -> Value {
    let mut length = new.sub(end, start);
    if in_trips {
        let last = new.plus(length, u64::MAX);
        let steps = new.div(last, step);
        length = new.plus(steps, 1);
    }
    let has_points = new.less(start, end);
    let zero = new.constant(0, new.width(start));
    let runs = new.and(is_active, has_points);
    new.select(runs, length, zero)
}

fn largest(new: &mut Builder, values: &[Value]) -> Value {
    if let [value] = values {
        return *value;
    }
    let (left, right) = values.split_at(values.len() / 2);
    let (left, right) = (largest(new, left), largest(new, right));
    new.max(left, right)
}

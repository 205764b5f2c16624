//! Skewing and interchange: runs a nest in wavefronts, where each step waits for the one to its left and the row above.
//!
//! ```text
//! loop (i in 0..m)                                     loop (t in 0..2 * (m - 1) + n)
//!   loop (j in 0..n)                             =>      loop (i in the rows that have 0 <= t - 2 * i < n)
//!     a[i][j] = a[i][j - 1] + a[i - 1][j + 1]              j = t - 2 * i
//!                                                          a[i][j] = a[i][j - 1] + a[i - 1][j + 1]
//! ```
//!
//! Step `(i, j)` runs in wavefront `lag × i + j`. That is legal if every dependence leads to a later wavefront, and the
//! steps of one wavefront are then independent. With a lag of zero, it is plain interchange.

use crate::ErrorKind;
use crate::analysis::{Effects, Nests, Reference, cost};
use crate::config::tuning::passes::{FEWEST_SKEWED_ROWS, LAGS, NEAR_DEPENDENCE, SLOW_OPERATION};
use crate::ir::*;
use crate::passes::rewrite::{Builder, Pass, Rewriter, rewrite};

/// No loop ever gets this far, so a longer one may be cut here. The number of a wavefront then fits 64 bits.
const LONGEST: u64 = 1 << 60;
const _: () = assert!(LAGS[LAGS.len() - 1] < 15);

/// Gives nothing if no nest gains.
pub fn run(kernel: &Kernel, notes: &mut Vec<String>) -> Option<Kernel> {
    kernel.has_loop(|outer| only_loop(outer).is_some()).then_some(())?;
    let mut pass = Skew { nests: Nests::of(kernel), nest: Vec::new(), notes, has_changed: false };
    let skewed = rewrite(kernel, &mut pass);
    pass.has_changed.then_some(skewed)
}

/// The one loop in `outer`, if that is an innermost one with a slow operation.
fn only_loop(outer: &Loop) -> Option<&Loop> {
    let mut loops =
        outer.body.iter().filter_map(|it| if let StmtKind::Loop(inner) = &it.kind { Some(inner) } else { None });
    let inner = loops.next().filter(|_| loops.next().is_none())?;
    let is_slow = inner.body.iter().any(|stmt| cost(&stmt.kind) >= SLOW_OPERATION);
    (outer.is_sequential() && inner.is_sequential() && is_slow && !Effects::of(&inner.body).has_loop).then_some(inner)
}

struct Skew<'k, 'n> {
    nests: Nests<'k>,
    /// The open loops, the outermost first.
    nest: Vec<&'k Loop>,
    notes: &'n mut Vec<String>,
    has_changed: bool,
}

impl<'k> Pass<'k> for Skew<'k, '_> {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let StmtKind::Loop(outer) = &stmt.kind else { return self.copy(r, stmt) };
        self.nest.push(outer);
        let inner = only_loop(outer).filter(|inner| self.would_gain(outer, inner));
        let lag = inner.map(|inner| self.lag(r.old, outer, inner));
        if let Some(lag) = lag {
            let what = match lag {
                Ok(0) => "is interchanged with the loop in it, which then has no recurrence".into(),
                Ok(lag) => format!("is skewed into wavefronts, each row {lag} behind the one before"),
                Err(why) => format!("is not skewed into wavefronts, as {why}"),
            };
            log::debug!("{}: {what}", stmt.site);
            self.notes.push(format!("{}: {what}", stmt.site));
        }
        match inner.zip(lag.and_then(Result::ok)) {
            Some((inner, lag)) => self.build(r, outer, inner, lag),
            None => self.copy(r, stmt),
        }
        self.nest.pop();
    }
}

impl<'k> Skew<'k, '_> {
    /// Whether `inner` always waits for what it has just stored, and its instances cannot take turns instead.
    fn would_gain(&self, outer: &'k Loop, inner: &'k Loop) -> bool {
        let (&[rows], &[columns]) = (&outer.counters[..], &inner.counters[..]) else { return false };
        let both = [&self.nest[..], &[inner]].concat();
        let waits = |references: Vec<Reference<'k>>| {
            self.nests.dependences(&both, &references).any(|it| {
                let pair = self.nests.pair(&both, it.source, it.sink);
                let distance = pair.distance(columns.index);
                !it.is_forward && !it.sink.writes() && !pair.with_at_least(&distance, NEAR_DEPENDENCE + 1).may_meet()
            })
        };
        self.nests.ranges.get(rows.end).max >= FEWEST_SKEWED_ROWS
            && self.nests.written(&both).into_values().flatten().any(waits)
            && self.nests.carries(&self.nest).values().any(|&carries| carries != Carries::Nothing)
    }

    /// The least lag that is legal, or why there is none.
    fn lag(&self, kernel: &Kernel, outer: &'k Loop, inner: &'k Loop) -> Result<u64, &'static str> {
        let (rows, columns) = (outer.counters[0], inner.counters[0]);
        let constant = |value| kernel.values.as_constant(value);
        let written = self.nests.written(&self.nest);
        let always_runs = constant(inner.guard) == Some(1)
            && self.nests.ranges.get(columns.start).max < self.nests.ranges.get(columns.end).min;
        // What stands beside the inner loop runs in each of its steps instead.
        let can_sink = |stmt: &Stmt| match stmt.kind {
            StmtKind::Let { .. } | StmtKind::Loop(_) => true,
            StmtKind::Load { access, .. } => !written.contains_key(&access.memory),
            StmtKind::Check { fault, .. } => always_runs || kernel.faults[fault].is_ruled_out(),
            _ => false,
        };
        if !outer.carried.is_empty() || !inner.carried.is_empty() {
            return Err("a variable passes from step to step");
        }
        if [outer.stop, inner.stop].map(constant) != [Some(0); 2] {
            return Err("data may end it");
        }
        if [rows.step, columns.step].map(constant) != [Some(1); 2]
            || ![columns.start, columns.end, inner.guard].iter().all(|&it| self.nests.is_invariant(it, &self.nest))
        {
            return Err("it is no rectangle with steps of one");
        }
        if !outer.body.iter().all(can_sink) || inner.body.iter().any(|it| matches!(it.kind, StmtKind::Declare(_))) {
            return Err("it does more than its inner loop");
        }
        let memories: Vec<_> = written.into_values().collect::<Option<_>>().ok_or("it has too many accesses")?;
        let dependences: Vec<_> = memories.iter().flat_map(|it| self.nests.dependences(&self.nest, it)).collect();
        let is_legal = |&lag: &u64| {
            !dependences.iter().any(|it| {
                let pair = self.nests.pair(&self.nest, it.source, it.sink);
                let later = pair.distance(columns.index).plus(&pair.distance(rows.index), lag as i64);
                pair.with_at_most(&later, 0).may_meet_later(outer)
            })
        };
        LAGS.into_iter().find(is_legal).ok_or("a step may depend on one far to its right in an earlier row")
    }

    fn build(&mut self, r: &mut Rewriter<'k>, outer: &'k Loop, inner: &'k Loop, lag: u64) {
        self.has_changed = true;
        let (rows, columns) = (outer.counters[0], inner.counters[0]);
        let (outer_runs, inner_runs) = (r.runs(outer), r.runs(inner));
        let [zero, one, longest] = [0, 1, LONGEST].map(|number| r.new.constant(number, u64::BITS));
        let [height, width] = [rows, columns].map(|counter| {
            let Bounds { start, end, .. } = r.bounds(&counter);
            let length = r.new.sub(end, start);
            let length = r.new.resize(length, u64::BITS);
            r.new.min(length, longest)
        });
        let guard = r.new.and(outer_runs, inner_runs);
        let last_row = r.new.sub(height, one);
        let last_start = r.new.times(last_row, lag);
        let end = r.new.add(last_start, width);
        let wavefronts = r.new.open_loop(outer.kind, guard, &[Bounds { start: zero, end, step: one }], &[]);
        let wavefront = wavefronts.counters[0].index;
        let (start, end) = if lag == 0 { (zero, height) } else { rows_of(&mut r.new, wavefront, lag, height, width) };

        let site = r.new.site;
        r.new.site = outer.body.iter().find(|it| matches!(it.kind, StmtKind::Loop(_))).map_or(site, |it| it.site);
        let steps = r.new.open_loop(inner.kind, r.new.yes, &[Bounds { start, end, step: one }], &[]);
        let row = steps.counters[0].index;
        let behind = r.new.times(row, lag);
        let column = r.new.sub(wavefront, behind);
        for (counter, place, length) in [(rows, row, height), (columns, column, width)] {
            // Later passes cannot see from the new bounds that the step is one of the old ones.
            let data = FaultData { kind: ErrorKind::OutOfBounds, site, message: RULED_OUT.into() };
            let (is_inside, fault) = (r.new.less(place, length), r.new.kernel.faults.push(data));
            r.new.check(is_inside, fault);
            let place = r.new.resize(place, hdl_lib::bits_for(self.nests.ranges.get(counter.end).max).max(1));
            let place = r.new.resize(place, r.old.values.width(counter.index));
            let index = r.new.add(r.get(counter.start), place);
            r.define(counter.index, index);
        }
        for stmt in &outer.body {
            match &stmt.kind {
                StmtKind::Loop(_) => self.block(r, &inner.body),
                _ => self.block(r, std::slice::from_ref(stmt)),
            }
        }
        r.new.close_loop(steps, &[], r.new.no);
        r.new.site = site;
        r.new.close_loop(wavefronts, &[], r.new.no);
    }
}

/// The first row that has a step in `wavefront`, and the one after the last. `lag` is a power of two.
fn rows_of(new: &mut Builder, wavefront: Value, lag: u64, height: Value, width: Value) -> (Value, Value) {
    let begun_by = |new: &mut Builder, wavefront| {
        let quotient = new.bits(wavefront, lag.ilog2(), u64::BITS);
        new.plus(quotient, 1)
    };
    let since_first_ended = new.sub(wavefront, width);
    let (begun, ended) = (begun_by(new, wavefront), begun_by(new, since_first_ended));
    let (none_has_ended, zero) = (new.less(wavefront, width), new.constant(0, u64::BITS));
    let start = new.select(none_has_ended, zero, ended);
    (new.min(start, height), new.min(begun, height))
}

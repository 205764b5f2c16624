//! Store-to-load forwarding across iterations: a stored word waits in registers for the later iteration that loads it.
//!
//! ```text
//! loop (i in 1..n)                  first = load sum[0]
//!   a = load sum[i - 1]       =>    loop (i in 1..n) (a = first)
//!   store sum[i], a + x               store sum[i], a + x
//!                                     next a + x
//! ```
//!
//! This is legal only if nothing else can write the word meanwhile. Another work-item cannot, as that would be a data
//! race, and `plan.rs` makes sure that no other store of the loop can. The words for the first iterations are loaded
//! before the loop, under their range checks, since the program might never have reached those loads.

mod plan;

use super::rewrite::{Pass, Rewriter, rewrite};
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use plan::{Planner, Word};
use std::collections::BTreeSet;

/// Gives nothing if no loop has such accesses.
pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let planner = kernel.has_loop(Loop::is_sequential).then(|| Planner::new(kernel))?;
    let mut pass = ForwardAcross { planner, nest: Vec::new(), forwarded: SecondaryMap::new(), has_changed: false };
    let forwarded = rewrite(kernel, &mut pass);
    pass.has_changed.then_some(forwarded)
}

struct ForwardAcross<'k> {
    planner: Planner<'k>,
    /// The open loops, the outermost first.
    nest: Vec<&'k Loop>,
    /// The carried value that replaces a load.
    forwarded: SecondaryMap<Value, Option<Value>>,
    has_changed: bool,
}

impl<'k> Pass<'k> for ForwardAcross<'k> {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        match &stmt.kind {
            StmtKind::Loop(old) => {
                self.nest.push(old);
                if old.is_sequential() {
                    self.repeat(r, old)
                } else {
                    self.copy(r, stmt)
                }
                self.nest.pop();
            }
            StmtKind::Load { result, .. } if let Some(value) = self.forwarded[*result] => r.define(*result, value),
            _ => self.copy(r, stmt),
        }
    }
}

impl<'k> ForwardAcross<'k> {
    fn repeat(&mut self, r: &mut Rewriter<'k>, old: &'k Loop) {
        let forwardings = self.planner.plan(&self.nest);
        self.has_changed |= !forwardings.is_empty();

        // Each forwarded load gets a shift register of carried values, with the oldest word first.
        let mut inits = Vec::new();
        let mut spans = Vec::new();
        for forwarding in &forwardings {
            log::debug!(
                "{}: forwards a store to `{}` to a load at a distance of {}",
                r.new.site,
                r.old.memories[forwarding.load.access.memory].name,
                forwarding.distance
            );
            let first = inits.len();
            inits.extend((0..forwarding.distance).map(|trip| preload(r, old, forwarding.load, trip)));
            spans.push(first..inits.len());
        }
        let new = r.open_loop(old, r.get(old.guard), &inits);
        let waiting: Vec<Value> = new.currents().skip(old.carried.len()).collect();
        for (forwarding, span) in forwardings.iter().zip(&spans) {
            self.forwarded[forwarding.load.value] = Some(waiting[span.start]);
        }
        self.block(r, &old.body);
        let shifted = forwardings
            .iter()
            .zip(spans)
            .map(|(forwarding, span)| [&waiting[span][1..], &[r.get(forwarding.stored)]].concat());
        r.close_loop(old, new, &shifted.collect::<Vec<_>>().concat());
    }
}

/// Does before the loop what `load` would do in the iteration `trip`.
fn preload(r: &mut Rewriter, old: &Loop, load: Word, trip: u64) -> Value {
    let Bounds { start, step, .. } = r.bounds(&old.counters[0]);
    let offset = r.new.times(step, trip);
    let index = r.new.add(start, offset);
    r.define(old.counters[0].index, index);
    let mut needed = BTreeSet::from([load.access.index, load.access.in_range]);
    let mut steps = Vec::new();
    for stmt in old.body.iter().rev() {
        if matches!(&stmt.kind, StmtKind::Let { result, .. } if needed.contains(result)) {
            stmt.kind.for_each_operand(|&operand| needed.extend([operand]));
            steps.push(&stmt.kind);
        }
    }
    steps.into_iter().rev().for_each(|kind| r.copy_plain(kind));
    let guard = r.new.and(r.get(old.guard), r.get(load.access.in_range));
    r.new.load(r.access_if(load.access, guard), r.old.values.width(load.value))
}

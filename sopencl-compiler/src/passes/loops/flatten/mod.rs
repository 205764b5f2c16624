//! Makes one loop of a nest whose outer iterations would each wait for a trip into the inner loop and out again.
//!
//! Each iteration of the flat loop is one of the inner loop. `body.rs` guards the code around that, and says why the
//! effects stay the same. A rectangular nest keeps its counters, in `counted.rs`, and so its walks. Any other becomes a
//! state machine, in `stepped.rs`, whose outer index is a cursor. `choose.rs` decides where it pays.

mod body;
mod choose;
mod counted;
mod nest;
mod pace;
mod stepped;

use crate::analysis::{Definitions, Effects, Nests, Ranges};
use crate::ir::{Kernel, Loop, Operator, Stmt, StmtKind, Value};
use crate::passes::lanes::{self, BuiltLanes};
use crate::passes::prove;
use crate::passes::rewrite::{Builder, Pass, Rewriter, rewrite};
use crate::{Config, Site};
use nest::Nest;
use std::collections::{BTreeMap, HashMap};

/// Gives nothing if no nest gains. Only a task's can, as work-items fill each other's waits.
pub fn run(kernel: &Kernel, config: &Config, notes: &mut Vec<String>) -> Option<Kernel> {
    let is_task = kernel.signature.group == Some([1; 3]) || !kernel.has_loop(|repeat| !repeat.is_sequential());
    if !is_task || waiting(kernel).is_empty() {
        return None;
    }
    // What the counters prove is lost with them.
    let proved = prove::run(kernel);
    let lanes = &lanes::foresee(kernel, config);
    let mut verdicts = BTreeMap::new();
    // A flat loop may be the inner loop of the next nest out.
    let flat =
        std::iter::successors(round(&proved, lanes, &mut verdicts), |kernel| round(kernel, lanes, &mut verdicts))
            .last();
    for ((site, inner_site), refusal) in verdicts {
        let verdict = match refusal {
            None => format!("flattened with the loop at {inner_site}, which each iteration would have waited for"),
            Some(reason) => format!("not flattened, as {reason}"),
        };
        log::debug!("{site}: {verdict}");
        notes.push(format!("{site}: {verdict}."));
    }
    flat
}

fn waiting(kernel: &Kernel) -> Vec<Nest<'_>> {
    let mut found = Vec::new();
    if kernel.has_loop(|repeat| repeat.is_sequential() && Effects::of(&repeat.body).has_loop) {
        let nests = Nests::of(kernel);
        kernel.body.iter().for_each(|stmt| choose::waiting(&nests, stmt, &mut Vec::new(), &mut found));
    }
    found
}

/// Flattens the nests of two loops that gain. `verdicts` gets, by their two sites, why any other stays.
fn round(kernel: &Kernel, lanes: &BuiltLanes, verdicts: &mut BTreeMap<(Site, Site), Option<String>>) -> Option<Kernel> {
    let (ranges, definitions) = (Ranges::of(kernel), Definitions::of(kernel));
    let mut keep_unless = |nest: &Nest, refusal: Option<String>| {
        verdicts.insert((nest.site, nest.inner_site), refusal.clone());
        refusal.is_none()
    };
    let flattened = |nests: &[Nest]| {
        let nests = nests.iter().map(|nest| (std::ptr::from_ref(nest.outer), nest)).collect();
        rewrite(kernel, &mut Flatten { nests, ranges: &ranges, definitions: &definitions })
    };
    let mut nests = waiting(kernel);
    // A flat loop can have no lanes, and those gain more.
    nests.retain(|nest| lanes.of_loop(nest.site).max(lanes.of_loop(nest.inner_site)) == 1);
    nests.retain(|nest| keep_unless(nest, choose::obstacle(kernel, &ranges, nest)));
    let trial = (!nests.is_empty()).then(|| flattened(&nests))?;
    let (before, after) = (pace::paces(kernel), pace::paces(&trial));
    nests.retain(|nest| {
        let flat = after.get(&nest.site).copied().unwrap_or(1);
        keep_unless(nest, choose::loss(kernel, &ranges, nest, before[&nest.inner_site], flat))
    });
    (!nests.is_empty()).then(|| flattened(&nests))
}

struct Flatten<'a> {
    /// By their outer loops.
    nests: HashMap<*const Loop, &'a Nest<'a>>,
    ranges: &'a Ranges,
    definitions: &'a Definitions,
}

impl<'k> Pass<'k> for Flatten<'_> {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        match &stmt.kind {
            StmtKind::Loop(outer) if let Some(nest) = self.nests.get(&std::ptr::from_ref(outer)) => {
                match nest.is_rectangular(r.old) {
                    true => counted::flatten(r, nest, self.definitions, self.ranges),
                    false => stepped::flatten(r, nest, self.ranges),
                }
            }
            _ => self.copy(r, stmt),
        }
    }
}

/// Whether an `index` below `end` is its counter's last.
fn takes_last_step(new: &mut Builder, index: Value, end: Value, step: Value) -> Value {
    if new.as_constant(step) == Some(1) {
        let last = new.plus(end, u64::MAX);
        return new.apply(Operator::Equal, &[index, last], 1);
    }
    let has_more = new.stays_below(index, step, end);
    new.not(has_more)
}

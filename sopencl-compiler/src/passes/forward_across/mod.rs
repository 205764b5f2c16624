//! Store-to-load forwarding across iterations: a stored word waits in registers for the later iteration that loads it.
//!
//! ```text
//! loop (i in 1..n)                  first = load sum[0]
//!   a = load sum[i - 1]       =>    loop (i in 1..n) (a = first)
//!   store sum[i], a + x               store sum[i], a + x
//!                                     next a + x
//! ```
//!
//! A word whose address never changes, as in `out[i] += ..` in a loop over `k`, stays in a register for the whole loop
//! and is stored once after it, if the loop wrote it.
//!
//! Both are legal only if nothing else can write the word meanwhile. Another work-item cannot, as that would be a data
//! race, and `plan.rs` makes sure that no other store of the loop can. The words for the first iterations are loaded
//! before the loop, under their range checks, since the program might never have reached those loads.

mod plan;

use super::promote;
use super::rewrite::{Pass, Rewriter, rewrite};
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use plan::{Planner, Word};
use std::collections::{BTreeMap, BTreeSet};

/// Gives nothing if no loop has such accesses.
pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let planner = kernel.has_loop(Loop::is_sequential).then(|| Planner::new(kernel))?;
    let mut pass = ForwardAcross {
        planner,
        nest: Vec::new(),
        kept: BTreeMap::new(),
        forwarded: SecondaryMap::new(),
        has_changed: false,
    };
    let forwarded = rewrite(kernel, &mut pass);
    pass.has_changed.then(|| promote::run(&forwarded))
}

/// The variables that stand for a word, and tell whether it was written.
#[derive(Clone, Copy)]
struct Kept {
    word: Memory,
    is_dirty: Memory,
}

struct ForwardAcross<'k> {
    planner: Planner<'k>,
    /// The open loops, the outermost first.
    nest: Vec<&'k Loop>,
    /// By memory and old index, for the loops that are open.
    kept: BTreeMap<(Memory, Value), Kept>,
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
            kind @ (StmtKind::Load { access, .. } | StmtKind::Store { access, .. })
                if let Some(kept) = self.kept.get(&(access.memory, access.index)) =>
            {
                let guard = r.get(access.guard);
                r.copy_access(kind, Access { guard, ..r.new.variable(kept.word) });
                if matches!(kind, StmtKind::Store { .. }) {
                    r.new.store(Access { guard, ..r.new.variable(kept.is_dirty) }, r.new.yes);
                }
            }
            _ => self.copy(r, stmt),
        }
    }
}

impl<'k> ForwardAcross<'k> {
    fn repeat(&mut self, r: &mut Rewriter<'k>, old: &'k Loop) {
        let mut plan = self.planner.plan(&self.nest);
        self.has_changed |= !plan.is_empty();
        plan.invariant.retain(|word| !self.kept.contains_key(&word.key()));
        let kept: Vec<Kept> = plan.invariant.iter().map(|&word| self.keep(r, old, word)).collect();

        // Each forwarded load gets a shift register of carried values, with the oldest word first.
        let mut inits = Vec::new();
        let mut spans = Vec::new();
        for forwarding in &plan.forwardings {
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
        for (forwarding, span) in plan.forwardings.iter().zip(&spans) {
            self.forwarded[forwarding.load.value] = Some(waiting[span.start]);
        }
        self.block(r, &old.body);
        let shifted = plan
            .forwardings
            .iter()
            .zip(spans)
            .map(|(forwarding, span)| [&waiting[span][1..], &[r.get(forwarding.stored)]].concat());
        r.close_loop(old, new, &shifted.collect::<Vec<_>>().concat());

        for (word, kept) in plan.invariant.into_iter().zip(kept) {
            self.kept.remove(&word.key());
            let value = r.new.load(r.new.variable(kept.word), r.old.values.width(word.value));
            let is_dirty = r.new.load(r.new.variable(kept.is_dirty), 1);
            r.new.store(r.access_if(word.access, is_dirty), value);
        }
    }

    /// Loads a word into a new variable before the loop.
    fn keep(&mut self, r: &mut Rewriter, old: &Loop, word: Word) -> Kept {
        let level = r.new.level();
        let name = &r.old.memories[word.access.memory].name;
        log::debug!("{}: keeps a word of `{name}` in a register for the whole loop", r.new.site);
        let mut variable = |width| r.new.array_at(level, name, width, 1, Sharing::Private);
        let kept = Kept { word: variable(r.old.values.width(word.value)), is_dirty: variable(1) };
        let value = load_early(r, old, word);
        r.new.store(r.new.variable(kept.word), value);
        r.new.store(r.new.variable(kept.is_dirty), r.new.no);
        self.kept.insert(word.key(), kept);
        kept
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
    load_early(r, old, load)
}

/// A load before the loop, which the program itself might never have reached.
fn load_early(r: &mut Rewriter, old: &Loop, word: Word) -> Value {
    let guard = r.new.and(r.get(old.guard), r.get(word.access.in_range));
    r.new.load(r.access_if(word.access, guard), r.old.values.width(word.value))
}

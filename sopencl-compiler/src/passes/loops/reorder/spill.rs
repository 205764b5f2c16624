//! Passes a sum to a later loop of its iteration through memory, so that the two loops can part.
//!
//! ```text
//! loop (i in 0..m)                           loop (i in 0..m)
//!   t = the sum of a[i][j] * x[j]              t = the sum of a[i][j] * x[j]
//!   loop (j in 0..n)                   =>      store kept[i], t
//!     y[j] += a[i][j] * t                      loop (j in 0..n)
//!                                                y[j] += a[i][j] * kept[i]
//! ```
//!
//! If the program stores the sum anyway, it is loaded from there. Otherwise it gets an array with a word for each
//! iteration, which is scalar expansion. Each load directly follows its store, so nothing changes, and `forward_within`
//! undoes this wherever the loops stay together.

use crate::analysis::{Dependences, Effects, Ranges, for_each_use};
use crate::config::tuning::passes::MOST_SPILLED_SUMS;
use crate::ir::{Access, Counter, Kernel, Loop, Sharing, Stmt, StmtKind, Value, walk};
use crate::passes::rewrite::{Pass, Rewriter, rewrite};
use std::collections::BTreeSet;
use std::slice::from_ref;

/// Gives nothing if no loop has a sum with another loop after it.
pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let has_two = |repeat: &Loop| {
        let mut loops = repeat.body.iter().filter_map(as_loop);
        repeat.is_sequential() && loops.any(|first| !first.carried.is_empty()) && loops.next().is_some()
    };
    kernel.has_loop(has_two).then(|| rewrite(kernel, &mut Spill { ranges: Ranges::of(kernel) }))
}

fn as_loop(stmt: &Stmt) -> Option<&Loop> {
    if let StmtKind::Loop(repeat) = &stmt.kind { Some(repeat) } else { None }
}

struct Spill {
    ranges: Ranges,
}

impl<'k> Pass<'k> for Spill {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        match as_loop(stmt) {
            Some(old) if !old.is_sequential() => super::Keep.copy(r, stmt),
            Some(old) if old.carried.is_empty() && old.counters.len() == 1 && Effects::of(&old.body).has_loop => {
                let new = r.open_loop(old, r.get(old.guard), &[]);
                self.body(r, old);
                r.close_loop(old, new, &[]);
            }
            _ => self.copy(r, stmt),
        }
    }
}

impl Spill {
    fn body<'k>(&mut self, r: &mut Rewriter<'k>, outer: &'k Loop) {
        let mut dependences = Dependences::default();
        walk(&outer.body, &mut |stmt| dependences.add(&stmt.kind));
        let moving = dependences.reach(outer.indices().collect());
        // It carries a sum, or adds to words that all outer iterations share.
        let sums = |stmt: &Stmt| {
            let Some(inner) = as_loop(stmt) else { return false };
            let mut sums = !inner.carried.is_empty();
            walk(&inner.body, &mut |it| {
                sums |= matches!(it.kind, StmtKind::Store { access, .. } if !moving.contains(access.index));
            });
            sums
        };
        let last = outer.body.iter().rposition(sums).unwrap_or(0);

        // The values that come from a sum, and not through memory.
        let mut summed = BTreeSet::new();
        for (at, stmt) in outer.body.iter().enumerate() {
            if !summed.is_empty() && sums(stmt) {
                let mut used = BTreeSet::new();
                outer.body[at..].iter().for_each(|later| for_each_use(later, |value| _ = used.insert(value)));
                for &value in summed.intersection(&used) {
                    self.expand(r, outer.counters[0], value);
                }
                summed.clear();
            }
            self.block(r, from_ref(stmt));
            match stmt.kind {
                StmtKind::Store { access, value } => {
                    if at < last && r.get(access.guard) == r.new.yes && summed.remove(&value) {
                        reload(r, r.access(&access), value);
                    }
                }
                ref kind => {
                    let mut is_summed = as_loop(stmt).is_some();
                    kind.for_each_operand(|operand| is_summed |= summed.contains(operand));
                    kind.for_each_result(|&result| summed.extend(is_summed.then_some(result)));
                }
            }
        }
    }

    fn expand(&self, r: &mut Rewriter, counter: Counter, value: Value) {
        let length = self.ranges.get(counter.end).max;
        if (1..=MOST_SPILLED_SUMS).contains(&length) {
            let values = &r.old.values;
            let name = values.name(value).map_or("sums", |name| name);
            let memory = r.new.array_at(0, name, values.width(value), length as u32, Sharing::Private);
            let (index, limit) = (r.get(counter.index), r.new.constant(length, values.width(counter.index)));
            let place = Access { in_range: r.new.less(index, limit), ..r.new.word_of(memory, index) };
            r.new.store(place, r.get(value));
            reload(r, place, value);
        }
    }
}

fn reload(r: &mut Rewriter, place: Access, value: Value) {
    let loaded = r.new.load(place, r.old.values.width(value));
    r.define(value, loaded);
}

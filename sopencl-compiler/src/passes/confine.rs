//! Makes a test such as `if row < m` the end of the loop over work-items, where it guards all that they do.
//!
//! ```text
//! items (i in 0..n)                 items (i in 0..min(n, m))
//!   c = less i, m             =>      store y[i], x
//!   store y[i], x if c
//! ```
//!
//! Kernels for GPUs begin so, as their range is rounded up to whole groups. Without the guard the nest is a box, whose
//! checks can be made once and whose lanes need no test each. The work-items that are left out had no effect.

use super::clip::effects;
use super::rewrite::{Pass, Rewriter, rewrite};
use crate::analysis::{Definitions, Literal, defined_in};
use crate::ir::{Bounds, Kernel, Loop, LoopKind, Operator, Stmt, StmtKind, Value};

/// Gives nothing if no test guards a whole outermost loop.
pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let mut confine = Confine { definitions: Definitions::of(kernel), tests: Vec::new() };
    let items = kernel.body.iter().find_map(|stmt| match &stmt.kind {
        StmtKind::Loop(repeat) if repeat.kind == LoopKind::Items => Some(repeat),
        _ => None,
    });
    confine.find_tests(kernel, items?);
    (!confine.tests.is_empty()).then(|| rewrite(kernel, &mut confine))
}

struct Confine {
    definitions: Definitions,
    tests: Vec<Test>,
}

/// `result` is `index < limit`.
struct Test {
    result: Value,
    index: Value,
    limit: Value,
}

impl Confine {
    fn find_tests(&mut self, kernel: &Kernel, items: &Loop) {
        let (inside, effects) = (defined_in(items), effects(items));
        for stmt in &items.body {
            let StmtKind::Let { result, .. } = stmt.kind else { continue };
            let Some([side, limit]) = self.definitions.operands(result, Operator::Less) else { continue };
            let narrow = self.definitions.operands(side, Operator::Bits { low: 0 }).map(|[narrow]| narrow);
            let index = narrow.filter(|&it| kernel.values.width(it) < kernel.values.width(side)).unwrap_or(side);
            if items.indices().any(|own| own == index)
                && !inside.contains(limit)
                && effects.iter().all(|&effect| self.definitions.implies(effect, Literal::new(result, true)))
            {
                log::debug!("{}: this test becomes the end of the work-items", stmt.site);
                self.tests.push(Test { result, index, limit });
            }
        }
    }
}

impl<'k> Pass<'k> for Confine {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        match &stmt.kind {
            &StmtKind::Let { result, .. } if self.tests.iter().any(|test| test.result == result) => {
                r.define(result, r.new.yes)
            }
            StmtKind::Loop(old) if old.indices().any(|index| index == self.tests[0].index) => {
                let mut bounds: Vec<Bounds> = old.counters.iter().map(|counter| r.bounds(counter)).collect();
                for (index, Bounds { end, .. }) in old.indices().zip(&mut bounds) {
                    for test in self.tests.iter().filter(|test| test.index == index) {
                        let limit = r.get(test.limit);
                        let wide = r.new.resize(*end, r.new.width(limit));
                        let least = r.new.min(limit, wide);
                        *end = r.new.resize(least, r.new.width(*end));
                    }
                }
                let new = r.new.open_loop(old.kind, r.get(old.guard), &bounds, &[]);
                r.define_all(old.indices(), new.indices());
                self.block(r, &old.body);
                r.close_loop(old, new, &[]);
            }
            _ => self.copy(r, stmt),
        }
    }
}

//! Writes an index that a loop carries, and moves by a constant, in terms of the loop's counter.
//!
//! ```text
//! loop (i in 0..n) (k = first)        loop (i in 0..n)
//!   store y[k], ..              =>      store y[first + 2 * i], ..
//!   next k + 2
//! ```
//!
//! Both wrap alike, so they are equal in every iteration. The analysis of dependences knows only counters, and could
//! not otherwise tell that the lanes store to different words.

use crate::analysis::{Definitions, Effects, index_arithmetic};
use crate::ir::{Kernel, Operator, Stmt, StmtKind, Value};
use crate::passes::rewrite::{Pass, Rewriter, rewrite};
use cranelift_entity::EntitySet;

pub fn run(kernel: &Kernel) -> Kernel {
    let definitions = Definitions::of(kernel);
    rewrite(kernel, &mut Induction { indices: index_arithmetic(kernel, &definitions), definitions })
}

struct Induction {
    definitions: Definitions,
    indices: EntitySet<Value>,
}

impl<'k> Pass<'k> for Induction {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let StmtKind::Loop(old) = &stmt.kind else { return self.copy(r, stmt) };
        let constant = |value: Value| r.old.values.as_constant(value);
        let effects = Effects::of(&old.body);
        let is_plain = constant(old.stop) == Some(0) && !effects.writes.is_empty() && !effects.has_loop;
        let (&[counter], true) = (&old.counters[..], is_plain) else { return self.copy(r, stmt) };
        let mut steps = Vec::new();
        for carried in old.carried.iter().filter(|it| self.indices.contains(it.current)) {
            if let Some([from, step]) = self.definitions.operands(carried.next, Operator::Add)
                && from == carried.current
                && constant(counter.step) == Some(1)
            {
                steps.extend(constant(step).map(|step| (carried, step)));
            }
        }
        let new = r.open_loop(old, r.get(old.guard), &[]);
        for (carried, step) in steps {
            let trips = r.new.sub(r.get(counter.index), r.get(counter.start));
            let trips = r.new.resize(trips, r.old.values.width(carried.current));
            let distance = r.new.times(trips, step);
            let value = r.new.add(r.get(carried.init), distance);
            r.define(carried.current, value);
        }
        self.block(r, &old.body);
        r.close_loop(old, new, &[]);
    }
}

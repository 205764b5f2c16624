//! A nest of two loops, and what its flat form must keep from one iteration to the next.

use crate::Site;
use crate::analysis::{Dependences, Effects, defined_in};
use crate::ir::{Carried, Kernel, Loop, Stmt, StmtKind, Value};
use cranelift_entity::EntitySet;

/// A sequential loop with just one loop in it, which is sequential and innermost.
pub struct Nest<'k> {
    pub site: Site,
    pub outer: &'k Loop,
    pub before: &'k [Stmt],
    pub inner_site: Site,
    pub inner: &'k Loop,
    pub after: &'k [Stmt],
    /// The values that the outer loop defines.
    pub varying: EntitySet<Value>,
}

/// What of the code before the inner loop matters after the first iteration of an instance.
pub struct Lifetimes {
    /// The values that each iteration computes or loads again.
    pub lasting: EntitySet<Value>,
    /// Those that it cannot, as the inner loop overwrites the memory or moves the cursor that they come from. They wait
    /// in registers.
    pub held: Vec<Value>,
}

impl<'k> Nest<'k> {
    pub fn of(stmt: &'k Stmt) -> Option<Self> {
        let StmtKind::Loop(outer) = &stmt.kind else { return None };
        let at = outer.body.iter().position(|stmt| !is_plain(stmt))?;
        let StmtKind::Loop(inner) = &outer.body[at].kind else { return None };
        let (before, after) = (&outer.body[..at], &outer.body[at + 1..]);
        let is_sequential = outer.is_sequential() && inner.is_sequential();
        (is_sequential && outer.counters.len() <= 1 && inner.body.iter().chain(after).all(is_plain)).then(|| Self {
            site: stmt.site,
            outer,
            before,
            inner_site: outer.body[at].site,
            inner,
            after,
            varying: defined_in(outer),
        })
    }

    /// Whether all instances of the inner loop have the same iterations, and only the counters end the two loops.
    pub fn is_rectangular(&self, kernel: &Kernel) -> bool {
        let is_counted = |repeat: &Loop| !repeat.counters.is_empty() && !can_stop(kernel, repeat);
        is_counted(self.outer)
            && is_counted(self.inner)
            && self.inner.counters.iter().all(|counter| kernel.values.as_constant(counter.step) > Some(0))
            && self.inner.control().into_iter().all(|value| !self.varying.contains(value))
    }

    /// Whether an outer iteration does nothing where the inner loop is empty, as far as `carried` is concerned.
    pub fn is_perfect(&self, carried: &[Carried]) -> bool {
        let is_pure = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Let { .. } | StmtKind::Load { .. });
        let passes_through =
            |outer: &Carried| self.inner.carried.iter().any(|it| it.init == outer.current && it.result == outer.next);
        self.before.iter().chain(self.after).all(is_pure) && carried.iter().all(passes_through)
    }

    /// `outer` and `inner` are the carried values that stay so. The others are computed from their initial values.
    pub fn lifetimes(&self, kernel: &Kernel, outer: &[Carried], inner: &[Carried]) -> Lifetimes {
        let mut lasting = EntitySet::new();
        for stmt in self.inner.body.iter().chain(self.after) {
            stmt.kind.for_each_operand(|&value| _ = lasting.insert(value));
        }
        lasting.extend(self.inner.counters.iter().flat_map(|counter| [counter.end, counter.step]));
        let is_computed = |own: &&Carried| inner.iter().all(|it| it.current != own.current);
        lasting.extend(self.inner.carried.iter().filter(is_computed).map(|carried| carried.init));
        lasting.extend([self.outer, self.inner].into_iter().flat_map(|repeat| repeat.nexts().chain([repeat.stop])));

        let cursors = self.cursors(kernel, outer, inner);
        let moved = dependences(self.before).reach(cursors.clone());
        let written = Effects::of(&self.outer.body).writes;
        let mut held = Vec::new();
        for stmt in self.before.iter().rev() {
            let mut results = Vec::new();
            stmt.kind.for_each_result(|&own| results.extend(lasting.contains(own).then_some(own)));
            let Some(&result) = results.first() else { continue };
            if moved.contains(result) || stmt.kind.access().is_some_and(|access| written.contains(&access.memory)) {
                held.extend(results);
            } else {
                stmt.kind.for_each_operand(|&value| _ = lasting.insert(value));
            }
        }
        held.extend(cursors.into_iter().filter(|&cursor| lasting.contains(cursor)));
        held.iter().for_each(|&value| _ = lasting.remove(value));
        Lifetimes { lasting, held }
    }

    /// Those of `outer` from which the inner loop goes on reading a buffer. Each needs one register to be a cursor.
    fn cursors(&self, kernel: &Kernel, outer: &[Carried], inner: &[Carried]) -> Vec<Value> {
        let indices = self.inner.body.iter().filter_map(|stmt| match stmt.kind {
            StmtKind::Load { access, .. } if kernel.memories[access.memory].is_buffer() => Some(access.index),
            _ => None,
        });
        let addressing = dependences(&self.inner.body).reversed().reach(indices.collect());
        let inits = inner.iter().filter(|it| addressing.contains(it.current)).map(|it| it.init);
        let sources = dependences(self.before).reversed().reach(inits.collect());
        outer.iter().map(|carried| carried.current).filter(|&current| sources.contains(current)).collect()
    }

    /// For each of `inner`, the position of one of `outer` whose register it can take over: one that its initial value
    /// comes from, and that nothing reads afterwards.
    pub fn partners(
        &self,
        kernel: &Kernel,
        outer: &[Carried],
        inner: &[Carried],
        lasting: &EntitySet<Value>,
    ) -> Vec<Option<usize>> {
        let dependences = dependences(self.before);
        let mut partners = vec![None; inner.len()];
        for (position, own) in outer.iter().enumerate().filter(|(_, own)| !lasting.contains(own.current)) {
            let reached = dependences.reach(vec![own.current]);
            let suits = |at: usize| {
                let Carried { init, current, .. } = inner[at];
                partners[at].is_none()
                    && reached.contains(init)
                    && lasting.contains(current)
                    && kernel.values.width(init) == kernel.values.width(own.current)
            };
            if let Some(at) = (0..inner.len()).filter(|&at| suits(at)).min_by_key(|&at| inner[at].result != own.next) {
                partners[at] = Some(position);
            }
        }
        partners
    }
}

/// Those within `block`, through the guards of loads too.
fn dependences(block: &[Stmt]) -> Dependences {
    let mut dependences = Dependences::default();
    for Stmt { kind, .. } in block {
        kind.for_each_operand(|&operand| kind.for_each_result(|&result| dependences.connect(operand, result)));
    }
    dependences
}

pub fn can_stop(kernel: &Kernel, repeat: &Loop) -> bool {
    kernel.values.as_constant(repeat.stop) != Some(0)
}

fn is_plain(stmt: &Stmt) -> bool {
    !matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::If(_) | StmtKind::Declare(_) | StmtKind::Barrier)
}

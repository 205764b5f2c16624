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
    /// The values that must be right in every iteration. Computations among them are simply repeated.
    pub lasting: EntitySet<Value>,
    /// Those of them that were read from a memory which the nest writes. They are held in registers.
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

    /// `registers` are the inner loop's carried values that stay so. The others are computed from their initial values.
    pub fn lifetimes(&self, registers: &[Carried]) -> Lifetimes {
        let mut lasting = EntitySet::new();
        for stmt in self.inner.body.iter().chain(self.after) {
            stmt.kind.for_each_operand(|&value| _ = lasting.insert(value));
        }
        lasting.extend(self.inner.counters.iter().flat_map(|counter| [counter.end, counter.step]));
        let is_computed = |own: &&Carried| registers.iter().all(|it| it.current != own.current);
        lasting.extend(self.inner.carried.iter().filter(is_computed).map(|carried| carried.init));
        lasting.extend([self.outer, self.inner].into_iter().flat_map(|repeat| repeat.nexts().chain([repeat.stop])));
        let written = Effects::of(&self.outer.body).writes;
        let mut held = Vec::new();
        for stmt in self.before.iter().rev() {
            match stmt.kind {
                StmtKind::Load { result, access } | StmtKind::Atomic { result, access, .. }
                    if written.contains(&access.memory) =>
                {
                    held.extend(lasting.contains(result).then_some(result));
                }
                StmtKind::Let { result, .. } | StmtKind::Load { result, .. } if lasting.contains(result) => {
                    stmt.kind.for_each_operand(|&value| _ = lasting.insert(value));
                }
                _ => {}
            }
        }
        Lifetimes { lasting, held }
    }

    /// For each of `inner`, the position of one of `outer` whose register it can take over: one that its initial value
    /// comes from, and that nothing reads afterwards.
    pub fn partners(&self, kernel: &Kernel, outer: &[Carried], inner: &[Carried]) -> Vec<Option<usize>> {
        let lasting = self.lifetimes(inner).lasting;
        let mut dependences = Dependences::default();
        self.before.iter().for_each(|stmt| dependences.add(&stmt.kind));
        let mut partners = vec![None; inner.len()];
        for (position, own) in outer.iter().enumerate().filter(|(_, own)| !lasting.contains(own.current)) {
            let reached = dependences.reach(vec![own.current]);
            let suits = |at: usize| {
                let init = inner[at].init;
                partners[at].is_none()
                    && reached.contains(init)
                    && kernel.values.width(init) == kernel.values.width(own.current)
            };
            if let Some(at) = (0..inner.len()).filter(|&at| suits(at)).min_by_key(|&at| inner[at].result != own.next) {
                partners[at] = Some(position);
            }
        }
        partners
    }
}

pub fn can_stop(kernel: &Kernel, repeat: &Loop) -> bool {
    kernel.values.as_constant(repeat.stop) != Some(0)
}

fn is_plain(stmt: &Stmt) -> bool {
    !matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::If(_) | StmtKind::Declare(_) | StmtKind::Barrier)
}

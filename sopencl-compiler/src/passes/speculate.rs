//! Lets a load run as early as its neighbour in the buffer, where only what was loaded decides whether it is needed.
//!
//! ```text
//! a = load x[i]                          a = load x[i]
//! b = load x[i + 1] if a > 0       =>    b = load x[i + 1] if in range
//! ```
//!
//! Both then share a port and mostly a bus word, where the second would have waited for the first.
//!
//! A load that steps through its buffer loses its guard too, where that waits for what earlier iterations loaded. So it is
//! in `if !escaped { escaped = text[i] == b'\\' }`, where the load would otherwise lie in a recurrence.
//!
//! A load has no effect, so it may happen more often than the program asks. Its new guard is implied by the old one,
//! and includes the range check. Only buffers that the kernel never writes take part.

use super::rewrite::{Pass, Rewriter, rewrite};
use crate::analysis::{Dependences, Effects, Patterns, Polynomial, Ranges, from_arrays};
use crate::config::tuning::passes::{LONGEST_UNGUARDED_STEP, NEIGHBOUR_BITS};
use crate::ir::{Access, Kernel, Loop, Memory, Stmt, StmtKind, Value};
use cranelift_entity::{EntitySet, SecondaryMap};
use std::collections::{BTreeSet, HashMap};

/// Gives nothing if no load moves.
pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let written = Effects::of(&kernel.body).writes;
    let from_arrays = from_arrays(kernel);
    let patterns = Patterns::of(kernel, &Ranges::of(kernel));
    let mut pass = Speculate {
        patterns,
        written,
        from_arrays,
        depths: SecondaryMap::new(),
        latest: HashMap::new(),
        nest: Vec::new(),
        recurring: EntitySet::new(),
        has_moved: false,
    };
    Some(rewrite(kernel, &mut pass)).filter(|_| pass.has_moved)
}

struct Speculate<'k> {
    patterns: Patterns<'k>,
    written: BTreeSet<Memory>,
    from_arrays: EntitySet<Value>,
    /// For each old value, the most loads from buffers that it comes after.
    depths: SecondaryMap<Value, u32>,
    /// The block's last load of each family.
    latest: HashMap<Family, Neighbour>,
    nest: Vec<&'k Loop>,
    /// The results of the loads in `nest` whose guards close a recurrence.
    recurring: EntitySet<Value>,
    has_moved: bool,
}

/// Loads whose indices differ only by a constant.
#[derive(PartialEq, Eq, Hash)]
struct Family {
    memory: Memory,
    base: Polynomial,
    width: u32,
}

#[derive(Clone, Copy)]
struct Neighbour {
    offset: i64,
    /// Where the program needs it.
    needed: Value,
    /// The guard of the first load of its chain, and that guard's depth.
    early: Value,
    depth: u32,
}

impl<'k> Pass<'k> for Speculate<'k> {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let mut depth = 0;
        stmt.kind.for_each_operand(|&value| depth = depth.max(self.depths[value]));
        match &stmt.kind {
            StmtKind::Load { result, access } if r.old.memories[access.memory].is_buffer() => {
                let access = match self.recurring.contains(*result) && self.steps_on(access) {
                    true => self.unguarded(r, access),
                    false => self.earliest(r, access, r.old.values.width(*result)),
                };
                r.copy_access(&stmt.kind, access);
                depth += 1;
            }
            StmtKind::Loop(repeat) => {
                self.recurring.extend(guarded_by_recurrence(repeat));
                self.nest.push(repeat);
                let outer = std::mem::take(&mut self.latest);
                self.copy(r, stmt);
                self.latest = outer;
                self.nest.pop();
            }
            _ => self.copy(r, stmt),
        }
        stmt.kind.for_each_result(|&result| self.depths[result] = depth);
    }
}

/// The loads in the body of `repeat` that feed a carried value, and whose guard but not address waits for such a load.
fn guarded_by_recurrence(repeat: &Loop) -> Vec<Value> {
    let mut dependences = Dependences::default();
    let mut loads = Vec::new();
    for stmt in &repeat.body {
        dependences.add(&stmt.kind);
        if let StmtKind::Load { result, access } = stmt.kind {
            loads.push((result, access));
        }
    }
    if loads.is_empty() || repeat.carried.is_empty() {
        return Vec::new();
    }
    repeat.carried.iter().for_each(|carried| dependences.connect(carried.next, carried.current));
    let loaded = dependences.reach(loads.iter().map(|&(result, _)| result).collect());
    let late = dependences.reach(repeat.currents().filter(|&current| loaded.contains(current)).collect());
    let carried = dependences.reversed().reach(repeat.nexts().collect());
    loads.retain(|&(result, access)| carried.contains(result) && late.contains(access.guard) && !late.contains(result));
    loads.into_iter().map(|(result, _)| result).collect()
}

impl Speculate<'_> {
    /// Whether a load could run in every iteration at little cost, as it would pass the same words of the bus.
    fn steps_on(&self, old: &Access) -> bool {
        let stride = self.patterns.constant_stride(&self.patterns.low_word(old.index), &self.nest);
        stride.is_some_and(|stride| stride.unsigned_abs() <= LONGEST_UNGUARDED_STEP)
            && !self.written.contains(&old.memory)
            && !old.depends_on(&self.from_arrays)
    }

    fn unguarded(&mut self, r: &mut Rewriter<'_>, old: &Access) -> Access {
        log::debug!("{}: runs this load from `{}` in every iteration", r.new.site, r.old.memories[old.memory].name);
        self.has_moved = true;
        let access = r.access(old);
        Access { guard: access.in_range, ..access }
    }

    fn earliest(&mut self, r: &mut Rewriter<'_>, old: &Access, width: u32) -> Access {
        let access = r.access(old);
        let depth = self.depths[old.guard];
        if self.written.contains(&old.memory) || old.depends_on(&self.from_arrays) {
            return access;
        }
        let index = self.patterns.low_word(old.index);
        let offset = index.constant_term();
        let family = Family { memory: old.memory, base: index.base(), width };
        let own = Neighbour { offset, needed: access.guard, early: access.guard, depth };
        let leader = self.latest.get(&family).copied().filter(|earlier| {
            let distance = offset.abs_diff(earlier.offset);
            distance <= NEIGHBOUR_BITS / u64::from(width)
                && earlier.depth < depth
                && r.new.implies(access.guard, earlier.needed)
        });
        self.latest.insert(family, leader.map_or(own, |leader| Neighbour { offset, needed: access.guard, ..leader }));
        let Some(leader) = leader else { return access };
        log::debug!(
            "{}: runs this load as early as its neighbour in `{}`",
            r.new.site,
            r.old.memories[old.memory].name
        );
        self.has_moved = true;
        // With the range in its guard, the load stays safe when bounds checks are off.
        Access { guard: r.new.and(leader.early, access.in_range), ..access }
    }
}

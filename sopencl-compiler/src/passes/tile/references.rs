//! The accesses of a loop over work-items to buffers, and how each counter of the loop moves them.

use crate::Site;
use crate::analysis::{Motion, Patterns, defined_in, for_each_use};
use crate::config::tuning::tile::LONGEST_WALK_STRIDE;
use crate::ir::{Access, Atomic, Kernel, Loop, MemoryKind, Stmt, StmtKind, Value, walk};
use cranelift_entity::EntitySet;
use std::collections::BTreeMap;

/// What one step of a counter does to an access.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Still,
    /// A small constant stride, in bytes.
    Walk(i64),
    /// Any other stride.
    Jump,
    Unknown,
}

/// One statement that accesses a buffer.
pub struct Reference<'k> {
    pub stmt: &'k Stmt,
    pub access: Access,
    pub word_bits: u32,
    pub element_bytes: u32,
    /// Along each counter of the work-items.
    pub steps: Vec<Step>,
    /// Along each inner loop around it, the innermost first.
    pub inner_steps: Vec<Step>,
}

pub struct References<'k> {
    /// In program order.
    pub all: Vec<Reference<'k>>,
    /// The values that a work-item cannot compute from its counters alone.
    pub from_data: EntitySet<Value>,
    /// An atomic operation that may show in which order the work-items ran.
    pub shows_order: Option<Site>,
    pub touches_local_memory: bool,
}

impl Reference<'_> {
    pub fn is_load(&self) -> bool {
        matches!(self.stmt.kind, StmtKind::Load { .. })
    }

    /// The counter along which it walks with the shortest stride, and that stride.
    pub fn walk(&self) -> Option<(usize, i64)> {
        let strides = (0..self.steps.len()).filter_map(|counter| Some((counter, self.stride(counter)?)));
        strides.min_by_key(|&(_, stride)| stride.unsigned_abs())
    }

    pub fn stride(&self, counter: usize) -> Option<i64> {
        if let Step::Walk(stride) = self.steps[counter] { Some(stride) } else { None }
    }

    /// Whether it jumps along `counter`, but walks along another.
    pub fn crosses(&self, counter: usize) -> bool {
        matches!(self.steps[counter], Step::Jump | Step::Unknown) && self.walk().is_some()
    }

    pub fn walks_along_inner_loop(&self) -> bool {
        matches!(self.inner_steps.first(), Some(Step::Walk(_)))
    }
}

impl<'k> References<'k> {
    /// Those of the last loop of `nest`.
    pub fn of(kernel: &'k Kernel, patterns: &Patterns<'k>, nest: &[&'k Loop]) -> Self {
        let items = nest[nest.len() - 1];
        let mut finder = Finder { kernel, patterns, items, nest: nest.to_vec(), depth: nest.len(), found: Vec::new() };
        finder.block(&items.body);
        let mut touches_local_memory = false;
        walk(&items.body, &mut |stmt| {
            touches_local_memory |= stmt.kind.access().is_some_and(|access| kernel.memories[access.memory].is_local());
        });
        Self { all: finder.found, from_data: from_data(items), shows_order: shows_order(items), touches_local_memory }
    }

    /// Whether staging `reference` takes a flag beside each word, to say if the work-item stored it.
    pub fn needs_flag(&self, reference: &Reference<'_>) -> bool {
        !reference.is_load() && self.from_data.contains(reference.access.guard)
    }

    /// Whether some access shows that the range is meant to extend along `counter`.
    pub fn use_counter(&self, counter: usize) -> bool {
        self.all.iter().any(|reference| matches!(reference.steps[counter], Step::Walk(_) | Step::Jump))
    }
}

struct Finder<'k, 'a> {
    kernel: &'k Kernel,
    patterns: &'a Patterns<'k>,
    items: &'k Loop,
    nest: Vec<&'k Loop>,
    /// The length of `nest` in the body of `items`.
    depth: usize,
    found: Vec<Reference<'k>>,
}

impl<'k> Finder<'k, '_> {
    fn block(&mut self, block: &'k [Stmt]) {
        for stmt in block {
            if let StmtKind::Loop(inner) = &stmt.kind {
                self.nest.push(inner);
                self.block(&inner.body);
                self.nest.pop();
            }
            self.found.extend(self.reference(stmt));
        }
    }

    fn reference(&self, stmt: &'k Stmt) -> Option<Reference<'k>> {
        let access = *stmt.kind.access()?;
        let MemoryKind::Buffer(param) = self.kernel.memories[access.memory].kind else { return None };
        let element_bytes = self.kernel.signature.params[param].kind.element_bytes();
        let word_bits = self.kernel.values.width(stmt.kind.accessed_value()?);
        let step = |motion: &Option<Motion>| {
            let Some(motion) = motion else { return Step::Unknown };
            match motion.stride.as_constant().map(|words| words.saturating_mul(i64::from(word_bits / 8))) {
                Some(0) => Step::Still,
                Some(bytes) if bytes.unsigned_abs() <= LONGEST_WALK_STRIDE * u64::from(element_bytes) => {
                    Step::Walk(bytes)
                }
                _ => Step::Jump,
            }
        };
        // Asking as for whole elements gives strides modulo 2³², which is enough for a guess, and sees through more.
        let pattern = self.patterns.pattern(&self.nest, access.memory, access.index, 8 * element_bytes);
        let mut steps = pattern.motions.iter().map(step);
        let inner_steps = steps.by_ref().take(self.nest.len() - self.depth).collect();
        let steps = steps.take(self.items.counters.len()).collect();
        Some(Reference { stmt, access, word_bits, element_bytes, steps, inner_steps })
    }
}

fn from_data(items: &Loop) -> EntitySet<Value> {
    let mut from_data = defined_in(items);
    items.indices().for_each(|index| _ = from_data.remove(index));
    for stmt in &items.body {
        if let StmtKind::Let { result, expr } = &stmt.kind
            && !expr.operands().iter().any(|&operand| from_data.contains(operand))
        {
            from_data.remove(*result);
        }
    }
    from_data
}

/// Updates of one kind commute, but for exchanges. Their old words show the order in any case.
fn shows_order(items: &Loop) -> Option<Site> {
    let mut used = EntitySet::new();
    items.body.iter().for_each(|stmt| for_each_use(stmt, |value| used.extend([value])));
    let mut kinds = BTreeMap::new();
    let mut found = None;
    walk(&items.body, &mut |stmt| {
        if let StmtKind::Atomic { result, access, op, .. } = stmt.kind {
            let kind = if op == Atomic::Sub { Atomic::Add } else { op };
            let is_mixed = *kinds.entry(access.memory).or_insert(kind) != kind;
            if is_mixed || used.contains(result) || matches!(op, Atomic::Exchange | Atomic::CompareExchange) {
                found.get_or_insert(stmt.site);
            }
        }
    });
    found
}

//! Ways to walk statements and the values that they read and define.

use super::{
    Access, Block, Bounds, Carried, Counter, Expr, If, Kernel, Loop, LoopKind, Query, Stmt, StmtKind, Transfer, Unroll,
    Value,
};
use cranelift_entity::EntitySet;

/// Visits every statement in order, each before those nested in it.
pub fn walk<'k>(block: &'k [Stmt], visit: &mut impl FnMut(&'k Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.kind.blocks().for_each(|inner| walk(inner, visit));
    }
}

/// As [`walk`].
pub fn walk_mut(block: &mut [Stmt], visit: &mut impl FnMut(&mut Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.kind.blocks_mut().for_each(|inner| walk_mut(inner, visit));
    }
}

impl Expr {
    pub fn operands(&self) -> &[Value] {
        match self {
            Self::Apply(_, operands) => operands,
            _ => &[],
        }
    }
}

/// Defines a shared and a mutable visitor from one list of fields, so that the two cannot disagree.
macro_rules! value_visitors {
    ($access:ident, $operands:ident, $results:ident, $parameters:ident, $($mut:tt)?) => {
        /// Visits what this statement reads itself. That includes what it takes from the ends of its blocks (merged
        /// values, `next` and `stop`), but nothing that the statements in them read.
        pub fn $operands(&$($mut)? self, mut visit: impl FnMut(&$($mut)? Value)) {
            if let Some(Access { index, guard, in_range, .. }) = self.$access() {
                [index, guard, in_range].into_iter().for_each(&mut visit);
            }
            match self {
                Self::Let { expr: Expr::Apply(_, operands), .. } | Self::Atomic { operands, .. } => {
                    for operand in operands {
                        visit(operand);
                    }
                }
                Self::Transfer(Transfer { channel, words, .. }) => {
                    std::iter::once(channel).chain(words).for_each(visit);
                }
                Self::Store { value, .. } | Self::Check { ok: value, .. } => visit(value),
                Self::If(branch) => {
                    visit(&$($mut)? branch.condition);
                    for merge in &$($mut)? branch.merges {
                        visit(&$($mut)? merge.then_value);
                        visit(&$($mut)? merge.else_value);
                    }
                }
                Self::Loop(repeat) => {
                    visit(&$($mut)? repeat.guard);
                    for counter in &$($mut)? repeat.counters {
                        visit(&$($mut)? counter.start);
                        visit(&$($mut)? counter.end);
                        visit(&$($mut)? counter.step);
                    }
                    for carried in &$($mut)? repeat.carried {
                        visit(&$($mut)? carried.init);
                        visit(&$($mut)? carried.next);
                    }
                    visit(&$($mut)? repeat.stop);
                }
                Self::Let { .. } | Self::Load { .. } | Self::Declare(_) | Self::Barrier => {}
            }
        }

        /// Visits what this statement defines for those after it.
        pub fn $results(&$($mut)? self, mut visit: impl FnMut(&$($mut)? Value)) {
            match self {
                Self::Let { result, .. } | Self::Load { result, .. } | Self::Atomic { result, .. } => visit(result),
                Self::Transfer(transfer) => {
                    for result in &$($mut)? transfer.results {
                        visit(result);
                    }
                }
                Self::If(branch) => {
                    for merge in &$($mut)? branch.merges {
                        visit(&$($mut)? merge.result);
                    }
                }
                Self::Loop(repeat) => {
                    for carried in &$($mut)? repeat.carried {
                        visit(&$($mut)? carried.result);
                    }
                }
                Self::Store { .. } | Self::Check { .. } | Self::Declare(_) | Self::Barrier => {}
            }
        }

        /// Visits what a loop defines for its body: indices and the current carried values.
        pub fn $parameters(&$($mut)? self, mut visit: impl FnMut(&$($mut)? Value)) {
            if let Self::Loop(repeat) = self {
                for counter in &$($mut)? repeat.counters {
                    visit(&$($mut)? counter.index);
                }
                for carried in &$($mut)? repeat.carried {
                    visit(&$($mut)? carried.current);
                }
            }
        }
    };
}

impl StmtKind {
    value_visitors!(access, for_each_operand, for_each_result, for_each_parameter,);
    value_visitors!(access_mut, for_each_operand_mut, for_each_result_mut, for_each_parameter_mut, mut);

    /// The blocks directly inside this statement.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        let blocks = match self {
            Self::If(branch) => [Some(&branch.then_block), Some(&branch.else_block)],
            Self::Loop(repeat) => [Some(&repeat.body), None],
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }

    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        let blocks = match self {
            Self::If(branch) => [Some(&mut branch.then_block), Some(&mut branch.else_block)],
            Self::Loop(repeat) => [Some(&mut repeat.body), None],
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }

    pub fn access(&self) -> Option<&Access> {
        match self {
            Self::Load { access, .. } | Self::Store { access, .. } | Self::Atomic { access, .. } => Some(access),
            Self::Transfer(transfer) => Some(&transfer.access),
            _ => None,
        }
    }

    pub fn access_mut(&mut self) -> Option<&mut Access> {
        match self {
            Self::Load { access, .. } | Self::Store { access, .. } | Self::Atomic { access, .. } => Some(access),
            Self::Transfer(transfer) => Some(&mut transfer.access),
            _ => None,
        }
    }

    /// The value that a store or an atomic operation writes, or that a load gives. It has the access's width.
    pub fn accessed_value(&self) -> Option<Value> {
        match *self {
            Self::Load { result: value, .. } | Self::Store { value, .. } | Self::Atomic { result: value, .. } => {
                Some(value)
            }
            _ => None,
        }
    }
}

impl Loop {
    pub fn is_sequential(&self) -> bool {
        matches!(self.kind, LoopKind::Sequential(_))
    }

    /// Whether it is a loop of a systolic array, or lies around one.
    pub fn has_tiles(&self) -> bool {
        let is_tiled = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Loop(inner) if inner.has_tiles());
        self.kind == LoopKind::Tiled || self.body.iter().any(is_tiled)
    }

    /// How many iterations of a sequential loop of the source one of its own stands for, by the pass `lanes`.
    pub fn lanes(&self) -> u32 {
        if let LoopKind::Sequential(Unroll::Lanes(lanes)) = self.kind { lanes } else { 1 }
    }

    /// The values that decide how many iterations there are.
    pub fn control(&self) -> Vec<Value> {
        let bounds = self.counters.iter().flat_map(|counter| [counter.start, counter.end, counter.step]);
        bounds.chain([self.guard, self.stop]).collect()
    }

    pub fn indices(&self) -> impl Iterator<Item = Value> {
        self.counters.iter().map(|counter| counter.index)
    }

    pub fn inits(&self) -> impl Iterator<Item = Value> {
        self.carried.iter().map(|carried| carried.init)
    }

    pub fn currents(&self) -> impl Iterator<Item = Value> {
        self.carried.iter().map(|carried| carried.current)
    }

    pub fn nexts(&self) -> impl Iterator<Item = Value> {
        self.carried.iter().map(|carried| carried.next)
    }

    pub fn results(&self) -> impl Iterator<Item = Value> {
        self.carried.iter().map(|carried| carried.result)
    }
}

impl Counter {
    pub fn bounds(&self) -> Bounds {
        Bounds { start: self.start, end: self.end, step: self.step }
    }
}

impl Bounds {
    pub fn map(self, mut change: impl FnMut(Value) -> Value) -> Self {
        Self { start: change(self.start), end: change(self.end), step: change(self.step) }
    }
}

impl Access {
    /// Whether the address, or its check, is one of `values`.
    pub fn depends_on(&self, values: &EntitySet<Value>) -> bool {
        values.contains(self.index) || values.contains(self.in_range)
    }
}

impl Carried {
    /// Whether it plainly stays at `init`.
    pub fn is_invariant(&self) -> bool {
        self.next == self.current || self.next == self.init
    }
}

impl If {
    /// One of the two blocks, and the values that it gives to the merges.
    pub fn arm(&self, is_then: bool) -> (&Block, impl Iterator<Item = Value>) {
        let values = self.merges.iter().map(move |merge| if is_then { merge.then_value } else { merge.else_value });
        (if is_then { &self.then_block } else { &self.else_block }, values)
    }

    pub fn results(&self) -> impl Iterator<Item = Value> {
        self.merges.iter().map(|merge| merge.result)
    }
}

impl Kernel {
    /// Whether any loop, at any depth, passes `test`.
    pub fn has_loop<'k>(&'k self, mut test: impl FnMut(&'k Loop) -> bool) -> bool {
        let mut found = false;
        walk(&self.body, &mut |stmt| found = found || matches!(&stmt.kind, StmtKind::Loop(repeat) if test(repeat)));
        found
    }

    /// Whether the kernel has a barrier or local memory, or asks about its group. Ask before any pass has run, as
    /// the answer is part of the kernel's interface and passes remove what has no effect.
    pub fn observes_group(&self) -> bool {
        let mut observes = false;
        walk(&self.body, &mut |stmt| {
            observes |= match &stmt.kind {
                StmtKind::Barrier => true,
                StmtKind::Declare(memory) => self.memories[*memory].is_local(),
                StmtKind::Let { expr: Expr::Query(query, _), .. } => {
                    !matches!(query, Query::GlobalId | Query::GlobalSize)
                }
                StmtKind::Loop(repeat) => repeat.kind == LoopKind::Groups,
                _ => false,
            }
        });
        observes
    }
}

/// The most branches and loops around any statement of `block`.
pub fn nesting(block: &[Stmt]) -> usize {
    let mut deepest = 0;
    for inner in block.iter().flat_map(|stmt| stmt.kind.blocks()) {
        deepest = deepest.max(1 + nesting(inner));
    }
    deepest
}

pub(super) fn has_barrier(block: &[Stmt]) -> bool {
    let mut found = false;
    walk(block, &mut |stmt| found |= matches!(stmt.kind, StmtKind::Barrier));
    found
}

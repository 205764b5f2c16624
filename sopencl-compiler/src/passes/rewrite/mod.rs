//! What passes share: each copies the old kernel into a [`Builder`], and steps in at the statements it cares about.

mod builder;
mod fold;
mod fold_logic;
mod operators;

pub use builder::{Arm, Builder};

use super::dead;
use crate::ir::{Access, Bounds, Carries, Counter, Expr, If, Kernel, Loop, Memory, Stmt, StmtKind, Value};
use cranelift_entity::SecondaryMap;
use std::collections::BTreeMap;

/// Runs `pass` over `old`, and drops what is left unused.
pub fn rewrite<'k>(old: &'k Kernel, pass: &mut impl Pass<'k>) -> Kernel {
    let mut r = Rewriter::new(old);
    pass.block(&mut r, &old.body);
    r.finish()
}

pub struct Rewriter<'k> {
    pub old: &'k Kernel,
    pub new: Builder,
    pub renaming: Renaming,
}

/// What old values and arrays have become. Copying a statement again replaces the entries of its earlier copy.
#[derive(Clone, Default)]
pub struct Renaming {
    values: SecondaryMap<Value, Option<Value>>,
    memories: SecondaryMap<Memory, Option<Memory>>,
}

impl<'k> Rewriter<'k> {
    pub fn new(old: &'k Kernel) -> Self {
        let mut new = Builder::new(old);
        let mut renaming = Renaming::default();
        for value in old.values.keys() {
            renaming.values[value] =
                old.values.as_constant(value).map(|bits| new.constant(bits, old.values.width(value)));
        }
        Self { old, new, renaming }
    }

    pub fn finish(self) -> Kernel {
        dead::remove(self.new.finish())
    }

    pub fn get(&self, old: Value) -> Value {
        self.renaming.values[old].expect("a value is defined before it is read")
    }

    pub fn get_all(&self, old: impl IntoIterator<Item = Value>) -> Vec<Value> {
        old.into_iter().map(|value| self.get(value)).collect()
    }

    pub fn define(&mut self, old: Value, new: Value) {
        if let Some(name) = self.old.values.name(old) {
            self.new.kernel.values.suggest_name(new, name.clone());
        }
        self.renaming.values[old] = Some(new);
    }

    pub fn define_all(&mut self, old: impl IntoIterator<Item = Value>, new: impl IntoIterator<Item = Value>) {
        old.into_iter().zip(new).for_each(|(old, new)| self.define(old, new));
    }

    /// Declares a new array for `old` in the open block at `level`.
    pub fn declare_at(&mut self, level: usize, old: Memory) {
        self.renaming.memories[old] = Some(self.new.declare_at(level, self.old.memories[old].clone()));
    }

    pub fn access(&self, old: &Access) -> Access {
        self.access_if(old, self.get(old.guard))
    }

    /// The place of `old`, under a new guard.
    pub fn access_if(&self, old: &Access, guard: Value) -> Access {
        Access { memory: self.memory(old.memory), index: self.get(old.index), guard, in_range: self.get(old.in_range) }
    }

    pub fn memory(&self, old: Memory) -> Memory {
        self.renaming.memories[old].unwrap_or(old)
    }

    /// What a copy of `old` with the same accesses carries through memory.
    pub fn carries(&self, old: &Loop) -> BTreeMap<Memory, Carries> {
        old.carries.iter().map(|(&memory, &carries)| (self.memory(memory), carries)).collect()
    }

    pub fn bounds(&self, old: &Counter) -> Bounds {
        old.bounds().map(|bound| self.get(bound))
    }

    /// Copies a statement that has no blocks.
    pub fn copy_plain(&mut self, kind: &StmtKind) {
        match kind {
            StmtKind::Let { result, expr } => {
                let width = self.old.values.width(*result);
                let value = match expr {
                    Expr::Apply(operator, operands) => {
                        self.new.apply(*operator, &self.get_all(operands.iter().copied()), width)
                    }
                    _ => self.new.compute(expr.clone(), width),
                };
                self.define(*result, value);
            }
            StmtKind::Load { access, .. } | StmtKind::Store { access, .. } | StmtKind::Atomic { access, .. } => {
                self.copy_access(kind, self.access(access));
            }
            StmtKind::Transfer(transfer) => self.copy_access(kind, self.access(&transfer.access)),
            StmtKind::Check { ok, fault } => self.new.check(self.get(*ok), *fault),
            StmtKind::Declare(memory) => self.declare_at(self.new.level(), *memory),
            StmtKind::Barrier => self.new.push(StmtKind::Barrier),
            StmtKind::If(_) | StmtKind::Loop(_) => unreachable!("a plain statement has no blocks"),
        }
    }

    /// Copies a load, a store, an atomic operation or a transfer, but to the new `access`.
    pub fn copy_access(&mut self, kind: &StmtKind, access: Access) {
        match kind {
            StmtKind::Load { result, .. } => {
                let value = self.new.load(access, self.old.values.width(*result));
                self.define(*result, value);
            }
            StmtKind::Atomic { result, op, operands, .. } => {
                let value = self.new.atomic(access, *op, self.get_all(operands.iter().copied()));
                self.define(*result, value);
            }
            StmtKind::Store { value, .. } => self.new.store(access, self.get(*value)),
            StmtKind::Transfer(old) => {
                let (channel, words) = (self.get(old.channel), self.get_all(old.words.iter().copied()));
                let widths = old.results.iter().map(|&result| self.old.values.width(result));
                let results = self.new.transfer(old.op, channel, access, words, widths);
                self.define_all(old.results.iter().copied(), results);
            }
            _ => unreachable!("only an access has a place in memory"),
        }
    }

    /// Copies a statement that has no blocks, so that it has no effect unless `guard` is set.
    pub fn copy_guarded(&mut self, kind: &StmtKind, guard: Value) {
        if let Some(access) = kind.access() {
            let guard = self.new.and(guard, self.get(access.guard));
            self.copy_access(kind, self.access_if(access, guard));
        } else if let StmtKind::Check { ok, fault } = *kind {
            let ok = self.new.where_set(guard, self.get(ok));
            self.new.check(ok, fault);
        } else {
            self.copy_plain(kind);
        }
    }

    /// Opens a copy of `old` under `guard`, which carries `more` after the values that `old` carries.
    pub fn open_loop(&mut self, old: &Loop, guard: Value, more: &[Value]) -> Loop {
        let bounds: Vec<Bounds> = old.counters.iter().map(|counter| self.bounds(counter)).collect();
        let inits = [&self.get_all(old.inits()), more].concat();
        let new = Loop { carries: self.carries(old), ..self.new.open_loop(old.kind, guard, &bounds, &inits) };
        self.define_all(old.indices().chain(old.currents()), new.indices().chain(new.currents()));
        for carried in old.carried.iter().filter(|carried| carried.is_invariant()) {
            self.define(carried.current, self.get(carried.init));
        }
        new
    }

    /// Ends what [`Self::open_loop`] began. `more` are the next values of what it added, and this gives their results.
    pub fn close_loop(&mut self, old: &Loop, new: Loop, more: &[Value]) -> Vec<Value> {
        let nexts = [&self.get_all(old.nexts()), more].concat();
        let mut results = self.new.close_loop(new, &nexts, self.get(old.stop));
        self.define_all(old.results(), results.drain(..old.carried.len()));
        results
    }

    /// The condition that the copy of `old` has an iteration.
    pub fn runs(&mut self, old: &Loop) -> Value {
        old.counters.iter().fold(self.get(old.guard), |runs, counter| {
            let has_points = self.new.less(self.get(counter.start), self.get(counter.end));
            self.new.and(runs, has_points)
        })
    }

    /// Whether the copy of `old` is sure to have no iteration.
    pub fn never_runs(&self, old: &Loop) -> bool {
        self.get(old.guard) == self.new.no || old.counters.iter().any(|c| self.new.trips(self.bounds(c)) == Some(0))
    }
}

pub trait Pass<'k> {
    /// Builds what replaces `stmt`, and defines its results.
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt);

    fn block(&mut self, r: &mut Rewriter<'k>, block: &'k [Stmt]) {
        let outer = r.new.site;
        for stmt in block {
            r.new.site = stmt.site;
            self.stmt(r, stmt);
        }
        r.new.site = outer;
    }

    /// Keeps `stmt`, and passes the statements inside it to [`Self::stmt`].
    fn copy(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        match &stmt.kind {
            StmtKind::If(branch) => self.copy_branch(r, branch),
            StmtKind::Loop(old) if r.never_runs(old) => r.define_all(old.results(), r.get_all(old.inits())),
            StmtKind::Loop(old) => {
                let new = r.open_loop(old, r.get(old.guard), &[]);
                self.block(r, &old.body);
                r.close_loop(old, new, &[]);
            }
            kind => r.copy_plain(kind),
        }
    }

    fn copy_branch(&mut self, r: &mut Rewriter<'k>, branch: &'k If) {
        let condition = r.get(branch.condition);
        let results = if let Some(bit) = r.new.as_constant(condition) {
            self.arm(r, branch, bit == 1)
        } else {
            let [then_arm, else_arm] = [true, false].map(|is_then| {
                r.new.open();
                let values = self.arm(r, branch, is_then);
                r.new.close_arm(values)
            });
            r.new.branch(condition, then_arm, else_arm)
        };
        r.define_all(branch.results(), results);
    }

    /// Passes one block of `branch` into the open block, and gives its values for the merges.
    fn arm(&mut self, r: &mut Rewriter<'k>, branch: &'k If, is_then: bool) -> Vec<Value> {
        let (block, values) = branch.arm(is_then);
        self.block(r, block);
        r.get_all(values)
    }
}

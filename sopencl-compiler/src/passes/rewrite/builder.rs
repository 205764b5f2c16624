//! Builds a kernel and simplifies it on the way.
//!
//! A computation is folded, shared with an equal one, and placed in the outermost open block that sees its operands.
//! So every pass also does constant folding, common subexpressions and code motion.
//!
//! Moving a computation out of a branch or a loop is legal because an [`Expr`] is pure and has a result for all
//! operands, even a division by zero. What can fail is a separate check, which stays where it is.

use crate::Site;
use crate::analysis::Definitions;
use crate::ir::*;
use cranelift_entity::{EntitySet, SecondaryMap};
use std::collections::HashMap;

pub struct Builder {
    /// All but its body, which is in `open`.
    pub kernel: Kernel,
    /// Given to each new statement.
    pub site: Site,
    /// The constant conditions. `no` also serves as the index zero.
    pub yes: Value,
    pub no: Value,
    pub(super) definitions: Definitions,
    pub(super) ranks: SecondaryMap<Value, Rank>,
    /// The unfinished blocks, from the root in. A block's position is its *level*.
    open: Vec<Block>,
    /// By expression and width. Each is placed where it is visible wherever its operands are, so closing a block never
    /// has to remove an entry.
    computed: HashMap<(Expr, u32), Value>,
    /// The conditions that an open block has checked.
    checked: EntitySet<Value>,
}

/// How late a value becomes known.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    level: usize,
    pub origin: Origin,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    /// Constants, arguments and sizes.
    #[default]
    Launch,
    Code,
    /// The previous iteration of the loop at its level.
    Recurrence,
}

/// A closed block of an [`If`], and the values that it gives to the merges.
#[derive(Default)]
pub struct Arm {
    pub block: Block,
    pub values: Vec<Value>,
}

impl Builder {
    /// An empty kernel with the signature, memories and faults of `like`.
    pub fn new(like: &Kernel) -> Self {
        let mut values = Values::default();
        let (yes, no) = (values.bit(true), values.bit(false));
        let signature = like.signature.clone();
        let memories = like.memories.clone();
        let faults = like.faults.clone();
        Self {
            kernel: Kernel { signature, form: like.form, values, memories, faults, body: Block::new() },
            site: like.signature.site,
            yes,
            no,
            definitions: Definitions::default(),
            ranks: SecondaryMap::new(),
            open: vec![Block::new()],
            computed: HashMap::new(),
            checked: EntitySet::new(),
        }
    }

    pub fn finish(mut self) -> Kernel {
        self.kernel.body = self.close();
        self.kernel
    }

    pub fn width(&self, value: Value) -> u32 {
        self.kernel.values.width(value)
    }

    pub fn as_constant(&self, value: Value) -> Option<u64> {
        self.kernel.values.as_constant(value)
    }

    pub fn constant(&mut self, bits: u64, width: u32) -> Value {
        self.kernel.values.constant(bits, width)
    }

    /// The level of the innermost open block.
    pub fn level(&self) -> usize {
        self.open.len() - 1
    }

    /// The outermost level that sees `value`.
    pub fn level_of(&self, value: Value) -> usize {
        self.ranks[value].level
    }

    /// Whether `value` comes from an earlier iteration of an open loop.
    pub fn recurs(&self, value: Value) -> bool {
        self.ranks[value].origin == Origin::Recurrence
    }

    fn fresh(&mut self, width: u32, level: usize, origin: Origin) -> Value {
        let value = self.kernel.values.fresh(width);
        self.ranks[value] = Rank { level, origin };
        value
    }

    fn push_at(&mut self, level: usize, kind: StmtKind) {
        self.open[level].push(Stmt { kind, site: self.site });
    }

    pub fn push(&mut self, kind: StmtKind) {
        self.push_at(self.level(), kind);
    }

    /// The statements of the innermost open block so far. They keep their positions.
    pub fn block_mut(&mut self) -> &mut [Stmt] {
        let level = self.level();
        &mut self.open[level]
    }

    pub fn apply(&mut self, operator: Operator, operands: &[Value], width: u32) -> Value {
        if let Some(constant) = self.kernel.values.evaluate(operator, operands, width) {
            return constant;
        }
        let mut operands = operands.to_vec();
        self.sort_operands(operator, &mut operands);
        self.fold(operator, &operands, width).unwrap_or_else(|| self.compute(Expr::Apply(operator, operands), width))
    }

    /// The value of `expr` as it stands.
    pub fn compute(&mut self, expr: Expr, width: u32) -> Value {
        let key = (expr, width);
        if let Some(&value) = self.computed.get(&key) {
            return value;
        }
        let expr = key.0.clone();
        let Rank { level, origin } = match expr {
            Expr::Query(Query::GlobalId | Query::LocalId | Query::GroupId, _) => {
                Rank { level: 0, origin: Origin::Code }
            }
            _ => expr.operands().iter().map(|&operand| self.ranks[operand]).max().unwrap_or_default(),
        };
        let result = self.fresh(width, level, origin);
        self.definitions.record(result, &expr);
        self.computed.insert(key, result);
        self.push_at(level, StmtKind::Let { result, expr });
        result
    }

    /// An access that always happens, to a word that is known to exist.
    pub fn word_of(&self, memory: Memory, index: Value) -> Access {
        Access { memory, index, guard: self.yes, in_range: self.yes }
    }

    /// The word of an array of length one.
    pub fn variable(&self, memory: Memory) -> Access {
        self.word_of(memory, self.no)
    }

    pub fn load(&mut self, access: Access, width: u32) -> Value {
        self.load_at(self.level(), access, width)
    }

    pub fn load_at(&mut self, level: usize, access: Access, width: u32) -> Value {
        if self.never_happens(access) {
            return self.constant(0, width);
        }
        if let MemoryKind::Table { words, .. } = &self.kernel.memories[access.memory].kind
            && let Some(index) = self.as_constant(access.index)
        {
            let word = usize::try_from(index).ok().and_then(|index| words.get(index).copied());
            return self.constant(word.unwrap_or(0), width);
        }
        let result = self.fresh(width, level, Origin::Code);
        self.push_at(level, StmtKind::Load { result, access });
        result
    }

    pub fn store(&mut self, access: Access, value: Value) {
        if !self.never_happens(access) {
            self.push(StmtKind::Store { access, value });
        }
    }

    pub fn atomic(&mut self, access: Access, op: Atomic, operands: Vec<Value>) -> Value {
        let width = self.width(operands[0]);
        if self.never_happens(access) {
            return self.constant(0, width);
        }
        let result = self.fresh(width, self.level(), Origin::Code);
        self.push(StmtKind::Atomic { result, access, op, operands });
        result
    }

    /// Gives a result for each of `widths`.
    pub fn transfer(
        &mut self,
        op: ChannelOp,
        channel: Value,
        access: Access,
        words: Vec<Value>,
        widths: impl IntoIterator<Item = u32>,
    ) -> Vec<Value> {
        if self.never_happens(access) {
            return widths.into_iter().map(|width| self.constant(0, width)).collect();
        }
        // Tasks run side by side, so none can rely on another's checks.
        if matches!(op, ChannelOp::Spawn | ChannelOp::EndTask) {
            self.checked.clear();
        }
        let results = Vec::from_iter(widths.into_iter().map(|width| self.fresh(width, self.level(), Origin::Code)));
        self.push(StmtKind::Transfer(Transfer { op, channel, access, words, results: results.clone() }));
        results
    }

    pub fn never_happens(&self, access: Access) -> bool {
        access.guard == self.no || access.in_range == self.no
    }

    pub fn check(&mut self, ok: Value, fault: Fault) {
        let alternatives = self.definitions.operands(ok, Operator::Or).unwrap_or([ok, ok]);
        if ok != self.yes && !alternatives.iter().any(|&part| self.checked.contains(part)) && self.checked.insert(ok) {
            self.push(StmtKind::Check { ok, fault });
        }
    }

    pub fn declare_at(&mut self, level: usize, data: MemoryData) -> Memory {
        let memory = self.kernel.memories.push(data);
        self.push_at(level, StmtKind::Declare(memory));
        memory
    }

    /// Declares an array that the user did not write.
    pub fn array_at(&mut self, level: usize, name: &str, width: u32, length: u32, sharing: Sharing) -> Memory {
        let kind = MemoryKind::Array { width, length, sharing };
        self.declare_at(level, MemoryData { name: name.into(), site: self.site, kind })
    }

    pub fn open(&mut self) {
        self.open.push(Block::new());
    }

    pub fn close(&mut self) -> Block {
        let block = self.open.pop().unwrap_or_default();
        for stmt in &block {
            if let StmtKind::Check { ok, .. } = stmt.kind {
                self.checked.remove(ok);
            }
        }
        block
    }

    /// Closes the innermost block as an arm that gives `values`.
    pub fn close_arm(&mut self, values: Vec<Value>) -> Arm {
        Arm { block: self.close(), values }
    }

    /// Adds an [`If`], and gives its merged values. Those that need neither block become selects.
    pub fn branch(&mut self, condition: Value, then_arm: Arm, else_arm: Arm) -> Vec<Value> {
        let level = self.level();
        let mut merges = Vec::new();
        let mut results = Vec::new();
        for (then_value, else_value) in then_arm.values.into_iter().zip(else_arm.values) {
            if self.level_of(then_value).max(self.level_of(else_value)) <= level {
                results.push(self.select(condition, then_value, else_value));
            } else {
                let origin = self.origin_at(level, &[condition, then_value, else_value]);
                let result = self.fresh(self.width(then_value), level, origin);
                merges.push(Merge { result, then_value, else_value });
                results.push(result);
            }
        }
        self.push(StmtKind::If(If { condition, then_block: then_arm.block, else_block: else_arm.block, merges }));
        results
    }

    /// The origin of a value at `level` that comes from `sources`.
    fn origin_at(&self, level: usize, sources: &[Value]) -> Origin {
        let recurs = sources.iter().any(|&source| self.ranks[source] == Rank { level, origin: Origin::Recurrence });
        if recurs { Origin::Recurrence } else { Origin::Code }
    }

    /// Opens the body of a loop, which [`Self::close_loop`] ends.
    pub fn open_loop(&mut self, kind: LoopKind, guard: Value, bounds: &[Bounds], inits: &[Value]) -> Loop {
        let level = self.level();
        let (counters, carried, body, carries) = Default::default();
        let mut repeat = Loop { kind, guard, counters, carried, body, stop: self.no, carries };
        for &Bounds { start, end, step } in bounds {
            let index = self.fresh(self.width(start), level + 1, Origin::Code);
            repeat.counters.push(Counter { index, start, end, step });
        }
        for &init in inits {
            let current = self.fresh(self.width(init), level + 1, Origin::Recurrence);
            let result = self.fresh(self.width(init), level, self.origin_at(level, &[init]));
            repeat.carried.push(Carried { current, init, next: current, result });
        }
        self.open();
        repeat
    }

    /// Gives the results of the carried values.
    pub fn close_loop(&mut self, mut repeat: Loop, nexts: &[Value], stop: Value) -> Vec<Value> {
        repeat.body = self.close();
        repeat.stop = stop;
        for (carried, &next) in repeat.carried.iter_mut().zip(nexts) {
            carried.next = next;
        }
        let result = |c: &Carried| if c.is_invariant() { c.init } else { c.result };
        let results = repeat.carried.iter().map(result).collect();
        self.push(StmtKind::Loop(repeat));
        results
    }
}

//! Writes IR statements into a stack of open blocks.

use super::wide::{LIMB_BITS, Wide, is_wide, limb_spans};
use crate::interface::signature::Signature;
use crate::ir::{
    Access, Block, Expr, Fault, FaultData, Form, If, Kernel, Memory, MemoryData, MemoryKind, Operator, Sharing, Stmt,
    StmtKind, Value, Values,
};
use crate::{ErrorKind, Site};
use cranelift_entity::PrimaryMap;
use hdl_lib::arith::Word;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// Its methods take `&self`, so that calls nest as the arithmetic does.
pub struct Builder {
    pub site: Cell<Site>,
    pub statements: Cell<usize>,
    pub on_chip_bytes: Cell<usize>,
    pub wide: RefCell<Wide>,
    /// The memory that stands for all channels, once one is used.
    pub channels: OnceCell<Memory>,
    values: RefCell<Values>,
    memories: RefCell<PrimaryMap<Memory, MemoryData>>,
    tables: RefCell<HashMap<Contents, Memory>>,
    faults: RefCell<PrimaryMap<Fault, FaultData>>,
    fault_numbers: RefCell<HashMap<(Site, String), Fault>>,
    frames: RefCell<Vec<Frame>>,
    frames_opened: Cell<usize>,
}

/// A table's width and words.
type Contents = (u32, Arc<[u64]>);

/// An open block.
pub struct Frame {
    pub block: Block,
    /// The jump targets that code in it may leave for.
    pub escapes: BTreeSet<usize>,
    kind: FrameKind,
    serial: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum FrameKind {
    /// A loop's or the kernel's.
    Body,
    Branch,
    /// What follows a conditional jump. It stays open until a frame below it closes or the jump lands.
    Guard(Value, Site),
}

/// A frame that may have closed since.
#[derive(Clone, Copy, PartialEq)]
pub struct Scope {
    pub depth: usize,
    serial: usize,
}

impl Scope {
    pub const ROOT: Self = Self { depth: 0, serial: 0 };
}

impl Builder {
    pub fn new(site: Site) -> Self {
        let builder = Self {
            site: Cell::new(site),
            statements: Cell::default(),
            on_chip_bytes: Cell::default(),
            wide: RefCell::default(),
            channels: OnceCell::new(),
            values: RefCell::default(),
            memories: RefCell::default(),
            tables: RefCell::default(),
            faults: RefCell::default(),
            fault_numbers: RefCell::default(),
            frames: RefCell::default(),
            frames_opened: Cell::default(),
        };
        builder.open(FrameKind::Body);
        builder
    }

    pub fn finish(self, signature: Signature) -> Kernel {
        let body = self.close(0).block;
        let (values, memories, faults) = (self.values.take(), self.memories.take(), self.faults.take());
        Kernel { signature, form: Form::WorkItem, values, memories, faults, body }
    }

    pub fn depth(&self) -> usize {
        self.frames.borrow().len() - 1
    }

    pub fn scope(&self) -> Scope {
        self.scope_at(self.depth())
    }

    pub fn scope_at(&self, depth: usize) -> Scope {
        Scope { depth, serial: self.frames.borrow()[depth].serial }
    }

    pub fn is_open(&self, scope: Scope) -> bool {
        self.frames.borrow().get(scope.depth).is_some_and(|frame| frame.serial == scope.serial)
    }

    /// The depth of the innermost loop's body, or of the kernel's.
    pub fn body_depth(&self) -> usize {
        self.frames.borrow().iter().rposition(|frame| frame.kind == FrameKind::Body).unwrap_or(0)
    }

    /// The loops that are open inside the frame at `depth`, outermost first.
    pub fn loops_inside(&self, depth: usize) -> Vec<Scope> {
        let is_body = |&depth: &usize| self.frames.borrow()[depth].kind == FrameKind::Body;
        (depth + 1..=self.depth()).filter(is_body).map(|depth| self.scope_at(depth)).collect()
    }

    /// Gives the new frame's depth.
    pub fn open(&self, kind: FrameKind) -> usize {
        let serial = self.frames_opened.replace(self.frames_opened.get() + 1);
        self.frames.borrow_mut().push(Frame { block: Block::new(), escapes: BTreeSet::new(), kind, serial });
        self.depth()
    }

    /// Closes the frame at `depth`, and the guards in it.
    pub fn close(&self, depth: usize) -> Frame {
        self.close_guards(depth);
        self.frames.borrow_mut().remove(depth)
    }

    /// Makes the frame at `depth` the innermost.
    pub fn close_guards(&self, depth: usize) {
        while self.depth() > depth {
            let Frame { block, escapes, kind, .. } = self.close(self.depth());
            self.escapes(|outer| outer.extend(escapes));
            if let FrameKind::Guard(condition, site) = kind {
                let outer = self.site.replace(site);
                self.branch(condition, block, Block::new());
                self.site.set(outer);
            }
        }
    }

    /// Reaches the innermost frame's [`Frame::escapes`].
    pub fn escapes<T>(&self, reach: impl FnOnce(&mut BTreeSet<usize>) -> T) -> T {
        let depth = self.depth();
        reach(&mut self.frames.borrow_mut()[depth].escapes)
    }

    pub fn branch(&self, condition: Value, then_block: Block, else_block: Block) {
        if !then_block.is_empty() || !else_block.is_empty() {
            self.push(StmtKind::If(If { condition, then_block, else_block, merges: Vec::new() }));
        }
    }

    pub fn push(&self, kind: StmtKind) {
        self.push_at(self.depth(), kind);
    }

    /// The statement comes before every frame that is open above `depth`.
    pub fn push_at(&self, depth: usize, kind: StmtKind) {
        if let StmtKind::Store { access, value } = kind
            && let Some(memories) = self.limb_memories(access.memory)
        {
            let store = |(memory, value)| StmtKind::Store { access: Access { memory, ..access }, value };
            return memories.into_iter().zip(self.limbs(value)).for_each(|limb| self.push_at(depth, store(limb)));
        }
        let statement = self.statement(kind);
        self.frames.borrow_mut()[depth].block.push(statement);
    }

    pub fn statement(&self, kind: StmtKind) -> Stmt {
        self.statements.update(|count| count + 1);
        Stmt { kind, site: self.site.get() }
    }

    pub fn fresh(&self, width: u32) -> Value {
        self.values.borrow_mut().fresh(width)
    }

    pub fn constant(&self, bits: u64, width: u32) -> Value {
        if width > LIMB_BITS {
            self.integer(bits.into(), width)
        } else {
            self.values.borrow_mut().constant(bits, width)
        }
    }

    /// None also for a constant that needs more than 64 bits.
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        if is_wide(value) { self.as_integer(value)?.try_into().ok() } else { self.values.borrow().as_constant(value) }
    }

    pub fn width(&self, value: Value) -> u32 {
        let width = |limb| self.values.borrow().width(limb);
        if is_wide(value) { self.limbs(value).into_iter().map(width).sum() } else { width(value) }
    }

    pub fn suggest_name(&self, value: Value, name: &str) {
        self.limbs(value).into_iter().for_each(|limb| self.values.borrow_mut().suggest_name(limb, name.into()));
    }

    pub fn define(&self, expr: Expr, width: u32) -> Value {
        let result = self.fresh(width);
        self.push(StmtKind::Let { result, expr });
        result
    }

    /// Folds where every operand is a constant.
    pub fn apply(&self, operator: Operator, operands: &[Value], width: u32) -> Value {
        if width > LIMB_BITS || operands.iter().copied().any(is_wide) {
            return self.apply_wide(operator, operands, width);
        }
        let word = |&operand: &Value| Some(Word { bits: self.as_constant(operand)?, width: self.width(operand) });
        match operands.iter().map(word).collect::<Option<Vec<_>>>() {
            Some(words) => self.constant(operator.evaluate(&words, width), width),
            None => self.define(Expr::Apply(operator, operands.to_vec()), width),
        }
    }

    pub fn check(&self, ok: Value, kind: ErrorKind, message: impl ToString) {
        if self.as_constant(ok) == Some(1) {
            return;
        }
        let site = self.site.get();
        let message = message.to_string();
        let new = || self.faults.borrow_mut().push(FaultData { kind, site, message: message.clone() });
        let fault = *self.fault_numbers.borrow_mut().entry((site, message.clone())).or_insert_with(new);
        self.push(StmtKind::Check { ok, fault });
    }

    pub fn memory(&self, name: &str, kind: MemoryKind) -> Memory {
        self.memories.borrow_mut().push(MemoryData { name: name.to_string(), site: self.site.get(), kind })
    }

    /// A ROM of these words, if all are constants.
    pub fn table(&self, name: &str, words: &[Value]) -> Option<Memory> {
        let limb = |(low, width)| {
            let limbs = words.iter().map(|&word| self.as_constant(self.bits(word, low, width)));
            Some(self.limb_table(name, width, limbs.collect::<Option<_>>()?))
        };
        let is_constant = words.iter().all(|&word| self.is_constant(word));
        let limbs = is_constant.then(|| limb_spans(self.width(words[0])).map(limb).collect::<Option<_>>())??;
        Some(self.join_memories(limbs))
    }

    fn limb_table(&self, name: &str, width: u32, words: Arc<[u64]>) -> Memory {
        *self.tables.borrow_mut().entry((width, words.clone())).or_insert_with(|| {
            self.on_chip_bytes.update(|bytes| bytes + words.len() * width.div_ceil(8) as usize);
            self.memory(name, MemoryKind::Table { width, words })
        })
    }

    /// A new array that lives as long as the frame at `depth`.
    pub fn declare(&self, name: &str, width: u32, length: usize, sharing: Sharing, depth: usize) -> Memory {
        if width > LIMB_BITS {
            let limbs = limb_spans(width).map(|(_, width)| self.declare(name, width, length, sharing, depth));
            return self.join_memories(limbs.collect());
        }
        if length > 1 {
            self.on_chip_bytes.update(|bytes| bytes.saturating_add(length.saturating_mul(width.div_ceil(8) as usize)));
        }
        let memory = self.memory(name, MemoryKind::Array { width, length: length.max(1) as u32, sharing });
        self.push_at(depth, StmtKind::Declare(memory));
        memory
    }

    pub fn access(&self, memory: Memory, index: Value, in_range: Value) -> Access {
        Access { memory, index, guard: self.bit(true), in_range }
    }

    pub fn load(&self, access: Access, width: u32) -> Value {
        if let Some(memories) = self.limb_memories(access.memory) {
            let limbs = memories.into_iter().zip(limb_spans(width));
            return self.join(limbs.map(|(memory, (_, width))| self.load(Access { memory, ..access }, width)));
        }
        let result = self.fresh(width);
        self.push(StmtKind::Load { result, access });
        result
    }

    /// A variable of one word in the frame at `depth`, which starts as `initial`.
    pub fn register(&self, name: &str, initial: Value, depth: usize) -> Register {
        let width = self.width(initial);
        let memory = self.declare(name, width, 1, Sharing::Private, depth);
        let register = Register { access: self.access(memory, self.constant(0, 32), self.bit(true)), width };
        self.push_at(depth, register.store(initial));
        register
    }

    pub fn get(&self, register: Register) -> Value {
        self.load(register.access, register.width)
    }

    pub fn set(&self, register: Register, value: Value) {
        self.push(register.store(value));
    }
}

/// A variable that the user did not write.
#[derive(Clone, Copy)]
pub struct Register {
    access: Access,
    width: u32,
}

impl Register {
    pub fn store(self, value: Value) -> StmtKind {
        StmtKind::Store { access: self.access, value }
    }
}

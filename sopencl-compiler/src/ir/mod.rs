//! The structured SSA form that every pass before slicing reads and writes.
//!
//! A value is a word of 1 to 64 bits with no other type. It is a constant, or is defined once and is visible from
//! there to the end of its block, nested blocks included.
//!
//! A kernel prints as text, and [`parse`] reads that back. Its documentation shows the form.

mod channels;
mod interpret;
mod parse;
mod print;
mod syntax;
mod values;
mod verify;
mod visit;

pub use channels::{ChannelOp, End, NUMBER_BITS, Transfer};
pub use interpret::interpret;
pub use parse::parse;
pub use print::mnemonic;
pub use values::{Value, Values};
pub use verify::verify;
pub use visit::{nesting, walk, walk_mut};

use crate::interface::signature::{Param, Signature};
use crate::{ErrorKind, Site};
use cranelift_entity::{PrimaryMap, entity_impl};
pub use hdl_lib::arith::{Atomic, Operator};
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Memory(u32);
entity_impl!(Memory, "m");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Fault(u32);
entity_impl!(Fault, "fault");

#[derive(Clone, Debug)]
pub struct Kernel {
    pub signature: Signature,
    pub form: Form,
    pub values: Values,
    pub memories: PrimaryMap<Memory, MemoryData>,
    pub faults: PrimaryMap<Fault, FaultData>,
    pub body: Block,
}

/// What a kernel's body stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// One work-item.
    WorkItem,
    /// The whole launch: groups and work-items are loops.
    Launch,
}

#[derive(Clone, Debug)]
pub struct MemoryData {
    /// The user's name.
    pub name: String,
    pub site: Site,
    pub kind: MemoryKind,
}

impl MemoryData {
    /// The comment of an array's module.
    pub fn description(&self) -> String {
        format!("`{}`, from {}.", self.name, self.site)
    }

    pub fn is_buffer(&self) -> bool {
        matches!(self.kind, MemoryKind::Buffer(_))
    }

    pub fn is_local(&self) -> bool {
        matches!(self.kind, MemoryKind::Array { sharing: Sharing::Local, .. })
    }

    pub fn is_private(&self) -> bool {
        matches!(self.kind, MemoryKind::Array { sharing: Sharing::Private, .. })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    /// Bytes in external memory. An access is 8, 16, 32 or 64 bits wide, and its index counts words of that width.
    /// A parameter has at most one such memory.
    Buffer(Param),
    /// `length` words of `width` bits on chip, which a [`StmtKind::Declare`] brings to life. A variable is an array
    /// of one word until it is promoted to values.
    Array { width: u32, length: u32, sharing: Sharing },
    /// Constant words.
    Table { width: u32, words: Arc<[u64]> },
    /// Stands for all channels at once. Each [`Transfer`] reads and writes its one word, so passes keep their order.
    Channels,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// One for each work-item.
    Private,
    /// One for each work-group, or for each tile.
    Local,
}

/// What the host reports when a check fails.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FaultData {
    /// `OutOfBounds`, `Arithmetic`, `Panic` or `DivergentBarrier`.
    pub kind: ErrorKind,
    pub site: Site,
    /// Such as "index out of range for `target`".
    pub message: String,
}

impl FaultData {
    /// Whether an earlier check keeps this one from ever failing. It then only states a fact for later passes.
    pub fn is_ruled_out(&self) -> bool {
        self.kind == ErrorKind::OutOfBounds && self.message == RULED_OUT
    }
}

/// The message of a check that is [ruled out](FaultData::is_ruled_out).
pub const RULED_OUT: &str = "ruled out before the loop";

/// The message of a `DivergentBarrier` fault.
pub const DIVERGENT_BARRIER: &str = "not all work-items of the group reach this barrier";

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub site: Site,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    Let {
        result: Value,
        expr: Expr,
    },
    /// Gives zero unless the access happens. Nothing may rely on that zero, so a pass is free to widen the guard.
    Load {
        result: Value,
        access: Access,
    },
    Store {
        access: Access,
        value: Value,
    },
    /// Gives the old word, or zero unless the access happens.
    Atomic {
        result: Value,
        access: Access,
        op: Atomic,
        operands: Vec<Value>,
    },
    Transfer(Transfer),
    /// Ends the launch with `fault` unless `ok` is set.
    Check {
        ok: Value,
        fault: Fault,
    },
    /// A new, unwritten instance of an array, which lives to the end of this block. In the work-item form, local
    /// arrays are declared in the outermost block, and a group shares the instance.
    Declare(Memory),
    Barrier,
    If(If),
    Loop(Loop),
}

/// A pure and total computation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    Apply(Operator, Vec<Value>),
    /// The result's width of bits from a value parameter, starting at `byte`.
    Argument {
        param: Param,
        byte: u32,
    },
    /// A buffer's length in elements: 32 bits.
    Length(Param),
    /// A work-item function in dimension 0, 1 or 2: 32 bits. The launch form has only the sizes.
    Query(Query, u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    GlobalId,
    LocalId,
    GroupId,
    GlobalSize,
    LocalSize,
    NumGroups,
}

/// A place in memory. The access happens only if both `guard` and `in_range` are set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub memory: Memory,
    /// Unsigned, of any width.
    pub index: Value,
    /// Whether the program is on this path. It is a constant one until predication.
    pub guard: Value,
    /// Implies that `index` is inside the memory, on any path. Reporting is left to a separate check.
    pub in_range: Value,
}

#[derive(Clone, Debug)]
pub struct If {
    pub condition: Value,
    pub then_block: Block,
    pub else_block: Block,
    pub merges: Vec<Merge>,
}

/// A value that an [`If`] defines from the ends of its two blocks: a phi where they join.
#[derive(Clone, Copy, Debug)]
pub struct Merge {
    pub result: Value,
    pub then_value: Value,
    pub else_value: Value,
}

/// Runs `body` for each point of `counters`, or without end where there are none, until `stop` is set at the end of
/// an iteration. There is no iteration at all if `guard` is clear or a counter is empty.
#[derive(Clone, Debug)]
pub struct Loop {
    pub kind: LoopKind,
    /// A constant one until predication.
    pub guard: Value,
    /// They count as nested loops would, with the first one innermost. Until `flatten`, a sequential
    /// loop has at most one.
    pub counters: Vec<Counter>,
    pub carried: Vec<Carried>,
    pub body: Block,
    /// Visible at the end of `body`; a constant zero where only the counters end the loop.
    pub stop: Value,
    /// What is known of the memories that it writes. Any other counts as [`Carries::Backward`].
    pub carries: BTreeMap<Memory, Carries>,
}

/// How the iterations of a sequential loop depend on each other through one memory, from the weakest way up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Carries {
    /// Nothing, and the stores in its body are those of different lanes, which never meet.
    Apart,
    Nothing,
    /// An access depends only on itself in earlier iterations, or on those before it in the code. Where two stand in
    /// one body, the first is a load.
    Forward,
    /// Besides, one inner loop loads what earlier iterations store outside it, as in forward substitution. Its end grows
    /// by one with each iteration, and at index `j` it depends only on those in which it ended by `j`.
    Trailing,
    /// It has several counters, and two accesses meet only at one index of the fastest, as in a line buffer.
    Rows,
    /// Of a tiled loop: two iterations meet only if they are of different instances and have the same indices.
    Blocks,
    Backward,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopKind {
    Sequential(Unroll),
    /// Over work-groups. Iterations are independent, carry nothing and never stop early.
    Groups,
    /// Over work-items, with the same promise. Until fission, iterations wait for each other at barriers.
    Items,
    /// Over the tiles of a systolic array, or the places in one, with the same promise. It has its lanes already.
    Tiled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unroll {
    /// Only if the loop is short and constant.
    Auto,
    /// The same, for a loop that makes an array by `from_fn` or `map`. No attribute can reach it, so it may be longer.
    Elementwise,
    Full,
    /// `By(1)` keeps the loop as it is.
    By(u32),
    /// The pass `lanes` has made so many iterations into one.
    Lanes(u32),
}

/// `index` takes `start`, `start + step` and so on while below `end`, and never wraps. All four are unsigned and of
/// one width; the last three are defined outside the loop, and `step` is not zero if the loop runs.
#[derive(Clone, Copy, Debug)]
pub struct Counter {
    pub index: Value,
    pub start: Value,
    pub end: Value,
    pub step: Value,
}

/// The start, end and step of a [`Counter`].
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub start: Value,
    pub end: Value,
    pub step: Value,
}

/// A value that passes from one iteration to the next: a phi at the head of the loop.
#[derive(Clone, Copy, Debug)]
pub struct Carried {
    /// Defined in the body: `init` in the first iteration, then the previous one's `next`.
    pub current: Value,
    pub init: Value,
    pub next: Value,
    /// Defined after the loop: the last iteration's `next`, or `init` if there was none.
    pub result: Value,
}

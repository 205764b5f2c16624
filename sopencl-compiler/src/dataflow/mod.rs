//! The dataflow form: each loop body is a graph through which one token passes per iteration.
//!
//! Program order is gone. What must happen in order is tied by *tokens*, values of width zero. Memory ports, inner loops
//! and gates are *servers*: they take any time, but answer in the order asked, so plain FIFOs can join everything.
//!
//! `nest/` lays out the loops, `iteration.rs` one iteration, and `body.rs` its statements. `address.rs` and `order.rs`
//! find the accesses that must stay in order, and `conflict.rs` ties those of different iterations. `walks/` finds the
//! loads that can be fetched ahead.

mod address;
mod body;
mod carry;
mod claims;
mod coalesce;
mod conflict;
mod counters;
mod cyclic;
mod emit;
mod facts;
mod graph;
mod inputs;
mod issue;
mod iteration;
mod nest;
mod order;
mod period;
mod print;
mod route;
mod running;
pub mod timing;
mod trail;
mod transfers;
mod walks;

pub use graph::{components, producers, ranks, recurrences};
pub use inputs::{
    AccessInputs, ArrayInputs, BackEdgeInputs, CursorInputs, EndInputs, FaultInputs, GatherInputs, TapInputs,
    TransferInputs,
};
pub use nest::build;
pub use print::Names;
pub use route::{Course, Gathering, NoStream, Obstacle, Route, Walk};
pub use transfers::Operation;

use crate::Site;
use crate::analysis::Pattern;
use crate::interface::signature::Signature;
use crate::ir::{Atomic, Expr, FaultData, LoopKind, Memory, MemoryData, MemoryKind, Operator, Unroll, Value, Values};
use cranelift_entity::{EntitySet, PrimaryMap, entity_impl};
use std::collections::BTreeMap;

/// The launch itself, or the body of one loop. The first is the launch, and a loop comes before those in it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Region(u32);
entity_impl!(Region, "region");

pub const LAUNCH: Region = Region(0);

/// A path from one iteration to a later one.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Feedback(u32);
entity_impl!(Feedback, "feedback");

/// Names the pattern of an access to a buffer.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PatternId(u32);
entity_impl!(PatternId, "pattern");

/// The width of the number that tells a loop's open instances apart.
pub const TAG_BITS: u32 = 8;

pub struct Dataflow {
    pub signature: Signature,
    pub values: Values,
    pub memories: PrimaryMap<Memory, MemoryData>,
    /// In the order of their codes.
    pub faults: Vec<FaultData>,
    /// The values that the control registers give: bits of arguments and sizes, and what is worked out from those.
    pub settings: BTreeMap<Value, Expr>,
    /// The values of the launch region, settings included. They sit in registers and travel in no FIFO.
    pub fixed: EntitySet<Value>,
    pub regions: PrimaryMap<Region, RegionData>,
    pub feedbacks: PrimaryMap<Feedback, FeedbackData>,
    pub patterns: PrimaryMap<PatternId, Pattern>,
}

pub struct RegionData {
    pub site: Site,
    pub parent: Option<Region>,
    /// Only the launch has none.
    pub head: Option<Header>,
    /// The arrays that live as long as one iteration.
    pub arrays: Vec<Memory>,
    /// Each after the nodes that it reads.
    pub nodes: Vec<Node>,
}

/// The sequencer of a loop, which turns each *instance* of the loop into a token per iteration.
///
/// An instance with nothing to do makes one token with `live` clear, so that results stay in order.
#[derive(Clone)]
pub struct Header {
    pub kind: LoopKind,
    pub issue: Issue,
    pub counters: Vec<Count>,
    pub sums: Vec<RunningSum>,
    /// The most iterations that an instance can have, if that is known.
    pub most_iterations: Option<u64>,
    /// Whether instances can differ in length. One that is empty because the range of the launch is does not count.
    pub divergent: bool,
    /// Neighbouring instances walk down neighbouring columns, so those that take turns share their bursts.
    pub shares_bursts: bool,
    /// It is an outermost loop with at most one counter, so a launch has just one pass of that.
    pub has_one_run: bool,
    /// What an instance takes from the enclosing region.
    pub imports: Vec<Value>,
    /// What it takes after those, and only its address generators need.
    pub described: Vec<Value>,
    pub live: Value,
    pub first: Value,
    /// The sequencer makes no more tokens for this instance.
    pub last: Value,
    /// It is the last token, or the fastest counter's last before a slower one moves.
    pub ends_run: Value,
    pub tag: Value,
    /// Which copy of the region's arrays an iteration has. No more iterations are in flight than it can count.
    pub slot: Option<Value>,
    pub walks: Vec<Walk>,
}

impl Header {
    /// The iterations of every instance, if its counters are all known at compile time.
    pub fn constant_iterations(&self, values: &Values) -> Option<u64> {
        let mut bounds = self.counters.iter().flat_map(Count::bounds);
        self.most_iterations.filter(|_| !self.divergent && bounds.all(|bound| values.as_constant(bound).is_some()))
    }
}

/// `index` goes from `start` by `step`. It ends at once if `is_single`, and otherwise one step after the count has
/// reached `limit`.
#[derive(Clone, Copy)]
pub struct Count {
    pub index: Value,
    pub start: Value,
    pub limit: Value,
    pub step: Value,
    pub is_single: Value,
    /// The count is two steps ahead of the index, so that `limit` is the counter's end. Otherwise it is the index.
    pub counts_ahead: bool,
}

impl Count {
    pub fn bounds(&self) -> [Value; 4] {
        [self.start, self.limit, self.step, self.is_single]
    }
}

/// A product with an index, which the sequencer keeps as a sum: `value` goes from `start` by `step` as that index moves.
#[derive(Clone, Copy)]
pub struct RunningSum {
    pub value: Value,
    /// The position of the counter.
    pub counter: usize,
    pub start: Value,
    pub step: Value,
    /// Its top bit only tells whether the product is too large for the others.
    pub saturates: bool,
}

/// The order in which a sequencer issues iterations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Issue {
    /// One instance after another; the counters end each.
    Counted,
    /// Likewise, but past a data-dependent exit until the news of it arrives. Those iterations have no effect.
    Speculative,
    /// Likewise, but each iteration waits for the exit condition on the one before.
    Stepwise,
    /// Several instances take turns, so that none waits for its own recurrences.
    Interleaved,
}

#[derive(Clone)]
pub struct FeedbackData {
    /// What is carried, for the report: "`sum`", or "the accesses to `m`".
    pub what: String,
    pub site: Site,
    /// The memory whose accesses it keeps in order.
    pub memory: Option<Memory>,
    /// So much work lies between two trips round it that their length hardly matters.
    pub is_rare: bool,
    /// Only the iteration this many later needs its token. A schedule may use that, while a FIFO holds back the next.
    pub distance: u32,
}

#[derive(Clone)]
pub struct Node {
    pub kind: NodeKind,
    pub inputs: Vec<Value>,
    /// Tokens to wait for.
    pub after: Vec<Value>,
    pub outputs: Vec<Value>,
    /// The token that says that the node has had its effect.
    pub done: Option<Value>,
    pub site: Site,
}

/// `inputs.rs` names the inputs of those kinds that have a fixed list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NodeKind {
    Apply(Operator),
    /// Only passes tokens on.
    Join,
    /// An access to an array on chip, which gives the old word unless it is a write. `pattern` is that of the index.
    Array {
        memory: Memory,
        action: Action,
        pattern: KnownBits,
    },
    /// A server: a memory port. It takes an index, an enable for each element, and then any words to write or operands.
    /// It gives the elements that it reads. Its [`Route`] may change the inputs.
    Buffer(BufferAccess),
    /// An operation on a channel. It happens as its slice admits a token, and its results are there at once.
    Transfer(Operation),
    /// A server: an inner loop. It takes that loop's imports, and gives its results.
    Loop(Region),
    /// A server that holds an iteration back while it may touch what an earlier one has not finished with.
    /// It takes an index and an enable for each access; `pairs` are the `(new, old)` accesses to compare.
    Gate {
        feedback: Feedback,
        pairs: Vec<(usize, usize)>,
    },
    /// Tells a gate or a frontier that the oldest iteration is finished.
    Release(Feedback),
    /// Sets a frontier to its first input, if its second is set. `trail.rs` explains both.
    Open(Feedback),
    /// A server that holds an iteration back until the outer loop's frontier has passed its first input, if its second
    /// is set.
    Trail(Feedback),
    /// Gives what the previous iteration sent along the back edge. Its input is the header's `first`, in which iteration
    /// it gives any value; a select behind it takes the initial one.
    Phi(Feedback),
    /// Sends a value to the phi of the next iteration.
    BackEdge(Feedback),
    /// Tells the sequencer whether the instance is over.
    ExitCondition,
    /// Reports a fault unless its check holds.
    Fault,
    /// Keeps its input, a value of the launch region, in a register for the loops.
    Latch,
    /// The end of an iteration.
    Finish,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Read,
    Write,
    Update(Atomic),
}

/// The bits in `mask` are as in `bits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct KnownBits {
    pub mask: u64,
    pub bits: u64,
}

/// An access to a window of consecutive elements of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferAccess {
    pub memory: Memory,
    pub action: Action,
    pub element_bits: u32,
    pub elements: u32,
    /// The same work-item or group may have written what it reads.
    pub follows_stores: bool,
    /// How many bytes the address moves from one iteration to the next, if that is constant.
    pub stride: Option<i64>,
    /// It touches only so many bytes from the start of the buffer.
    pub reach: u64,
    /// That of the last element.
    pub pattern: PatternId,
    pub route: Route,
}

impl BufferAccess {
    /// The longest step, in elements, at which it leaves out no word of a bus.
    pub fn covered(&self, bus_bits: u32) -> u64 {
        u64::from((bus_bits / self.element_bits).max(1) + self.elements - 1)
    }
}

impl NodeKind {
    pub fn action(&self) -> Option<Action> {
        match *self {
            Self::Array { action, .. } | Self::Buffer(BufferAccess { action, .. }) => Some(action),
            _ => None,
        }
    }
}

impl Node {
    pub fn is_server(&self) -> bool {
        matches!(self.kind, NodeKind::Buffer(_) | NodeKind::Loop(_) | NodeKind::Gate { .. } | NodeKind::Trail(_))
            && !self.is_at_cursor()
    }

    /// Whether it is a load that reads the window of a cursor.
    pub fn is_at_cursor(&self) -> bool {
        matches!(self.kind, NodeKind::Buffer(BufferAccess { route: Route::Cursor { .. }, .. }))
    }

    /// Whether it is a store that is sorted by instance before it is gathered.
    pub fn is_sorted(&self) -> bool {
        matches!(self.kind, NodeKind::Buffer(BufferAccess { route: Route::Gathered(it), .. }) if it.is_sorted)
    }

    /// Whether it is a store whose token says only that it has been taken. Its instance's result may wait for the rest.
    pub fn is_gathered(&self) -> bool {
        matches!(
            self.kind,
            NodeKind::Buffer(BufferAccess { route: Route::Gathered(Gathering { is_sorted: false, .. }), .. })
        )
    }

    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.inputs.iter().chain(&self.after).copied()
    }

    pub fn definitions(&self) -> impl Iterator<Item = Value> {
        self.outputs.iter().copied().chain(self.done)
    }
}

impl RegionData {
    pub fn is_innermost(&self) -> bool {
        !self.nodes.iter().any(|node| matches!(node.kind, NodeKind::Loop(_)))
    }
}

impl Header {
    /// The values that each token starts with.
    pub fn definitions(&self) -> impl Iterator<Item = Value> {
        let indices = self.counters.iter().map(|count| count.index);
        indices
            .chain(self.sums.iter().map(|sum| sum.value))
            .chain([self.first, self.last, self.ends_run, self.tag])
            .chain(self.slot)
            .chain(self.imports.iter().copied())
    }
}

impl Dataflow {
    /// How many bytes from the start of its buffer `access` can touch, by its index and by the buffer's type.
    pub fn reach(&self, access: &BufferAccess) -> u64 {
        let MemoryKind::Buffer(param) = self.memories[access.memory].kind else { return access.reach };
        self.signature.params[param].fixed_bytes().map_or(access.reach, |bytes| bytes.min(access.reach))
    }

    /// Whether `value` is a constant or in a register, so that a node of `region` can read it with no FIFO.
    pub fn is_broadcast(&self, region: Region, value: Value) -> bool {
        self.values.as_constant(value).is_some()
            || self.fixed.contains(value) && (region != LAUNCH || self.settings.contains_key(&value))
    }

    /// The cycles that `region` can take over a token because there is only one, or an inner loop takes as long.
    pub fn idle_cycles(&self, region: Region) -> u64 {
        let iterations = |node: &Node| {
            let NodeKind::Loop(inner) = node.kind else { return None };
            let head = self.regions[inner].head.as_ref()?;
            head.constant_iterations(&self.values).filter(|_| matches!(head.issue, Issue::Counted | Issue::Interleaved))
        };
        if region == LAUNCH {
            u64::MAX
        } else {
            self.regions[region].nodes.iter().filter_map(iterations).fold(1, u64::max)
        }
    }

    /// Whether the kernel is built for one work-item at a time.
    pub fn is_sequential_task(&self) -> bool {
        self.signature.group == Some([1; 3])
    }

    /// Whether `region` is, or lies in, a loop of a systolic array. Such loops run side by side, even in a task.
    pub fn is_tiled(&self, region: Region) -> bool {
        self.nest(region).any(|region| self.regions[region].head.as_ref().is_some_and(|it| it.kind == LoopKind::Tiled))
    }

    /// Those of the sequential loop that `region` is or lies in.
    pub fn lanes(&self, region: Region) -> u32 {
        let own = |region: Region| match self.regions[region].head.as_ref()?.kind {
            LoopKind::Sequential(Unroll::Lanes(lanes)) => Some(lanes),
            _ => None,
        };
        self.nest(region).find_map(own).unwrap_or(1)
    }

    /// `region` and those around it, innermost first.
    pub fn nest(&self, region: Region) -> impl Iterator<Item = Region> {
        std::iter::successors(Some(region), |&region| self.regions[region].parent)
    }

    /// The loops that lie right in `region`.
    pub fn inner_loops(&self, region: Region) -> impl Iterator<Item = Region> {
        self.regions[region].nodes.iter().filter_map(|node| match node.kind {
            NodeKind::Loop(inner) => Some(inner),
            _ => None,
        })
    }

    /// What a report calls `region`.
    pub fn label(&self, region: Region) -> &'static str {
        match self.regions[region].head.as_ref().map(|head| head.kind) {
            None => "launch",
            Some(LoopKind::Groups) => "work-groups",
            Some(LoopKind::Items) => "work-items",
            Some(LoopKind::Tiled) => "tiled loop",
            Some(LoopKind::Sequential(_)) => "loop",
        }
    }
}

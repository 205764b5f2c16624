//! The way that each access takes to its buffer.

use crate::ir::{Memory, Value};
use hdl_lib::memory::cursor::CursorShape;
use hdl_lib::memory::gather::GatherShape;
use hdl_lib::memory::walk::WalkShape;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// A load that an address generator fetches for: one of the taps of one of its loop's walks.
    Tap { walk: usize, tap: usize },
    /// A load at a cursor, which its slice reads from a window. It has [`CursorInputs`](super::CursorInputs), and is no
    /// server. The only tap of a `walk` fills the window, or else a memory port.
    Cursor { shape: CursorShape, walk: Option<usize> },
    /// A store that steps through its buffer, and fills whole bursts.
    Gathered(Gathering),
    /// Each address goes to the buffer's service as the datapath gives it.
    OnDemand(Obstacle),
}

impl Route {
    /// Whether an address generator fetches for it, so that it needs nothing of its buffer's service.
    pub fn has_walk(self) -> bool {
        matches!(self, Self::Tap { .. } | Self::Cursor { walk: Some(_), .. })
    }
}

/// How a store is gathered. Its node has [`GatherInputs`](super::GatherInputs).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gathering {
    pub shape: GatherShape,
    pub course: Course,
    /// Indices wrap at this width.
    pub index_bits: u32,
    /// Its loop is interleaved, so the stores of each instance are first sorted together.
    pub is_sorted: bool,
    /// An instance ends only once its stores have taken effect.
    pub is_awaited: bool,
}

/// How a gathered store goes through its buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Course {
    Forward,
    Backward,
    /// Forward, in those iterations in which a cursor moves.
    Cursor,
}

/// Why an access is no walk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    /// It is in no loop.
    Once,
    /// It does not move along its loop.
    Still,
    /// It has no stride.
    Irregular,
    /// Its stride skips lines, or is known only at the launch.
    LongStride,
    /// It is a store whose windows overlap or do not suit the bus, or which steps back in a loop that waits for it.
    Uneven,
    /// Data decides when its loop ends.
    Exit,
    /// Its runs are interleaved and differ in length, or they start anywhere and are short or differ.
    Ragged,
    /// It is a store for which other accesses of its loop wait.
    Awaited,
    /// It may read what its own loop has stored.
    FollowsStore,
    /// An outer loop comes back to what it read.
    Reuse,
    /// Its loop has too many loads of the buffer to give each a ring.
    ManyLoads,
    /// It is a store that must reach memory although its run may never end.
    Starving,
    OrderingPoint,
    Card,
    /// Its index follows a carried value.
    Cursor(NoStream),
}

/// Why a load whose index follows a carried value is not read from a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NoStream {
    /// The value may move both ways, or far.
    Jumps,
    /// The index is not linear in it, or changes in other ways too.
    Mixed,
    /// It may wrap where the index does not.
    Wraps,
    /// The loop writes the buffer.
    Written,
    /// Several instances of the loop take turns.
    Interleaved,
    /// The value does not wait for the load.
    Needless,
    Card,
}

/// The loads of one loop that share an address generator. Its values come from the region around the loop.
#[derive(Clone)]
pub struct Walk {
    pub memory: Memory,
    /// Its contexts are left for the plan to choose.
    pub shape: WalkShape,
    /// The index at which an instance's first run starts.
    pub start: Value,
    pub span: Value,
    /// From one run to the next, along each of the loop's slower counters.
    pub strides: Vec<Value>,
    pub pitch: Value,
    /// If clear, the instance's taps enable nothing.
    pub is_wanted: Value,
    /// An instance may not use the rows of the one before.
    pub is_fresh: bool,
}

impl Walk {
    pub fn values(&self) -> impl Iterator<Item = Value> {
        [self.start, self.span, self.pitch, self.is_wanted].into_iter().chain(self.strides.iter().copied())
    }
}

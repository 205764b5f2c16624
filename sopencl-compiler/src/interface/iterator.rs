//! The standard library's iterators. Each is a record of its state, as in Rust, and exists only during lowering.

/// Each variant lists its fields. `inner` is an iterator or a `&mut` to one, and `start..end` is what is left to give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IteratorKind {
    /// `start`, `end`, a reference to a slice.
    Elements,
    /// `start`, `end`, an array.
    Owned,
    /// `start`, `end`, a reference to a slice, the size of a piece.
    Pieces(Pieces),
    /// `start`, `end`, the item.
    RepeatN,
    /// The item.
    Repeat,
    /// A closure.
    RepeatWith,
    FromFn,
    /// The next item as an `Option`, a closure.
    Successors,

    /// `inner`.
    Copied,
    Rev,
    /// `inner`, a closure.
    Map,
    Inspect,
    Filter,
    FilterMap,
    MapWhile,
    /// `inner`, a closure, whether the closure has said no.
    TakeWhile,
    SkipWhile,
    /// `inner`, a closure, its state.
    Scan,
    /// `inner`, the next number.
    Enumerate,
    /// `inner`, the items that it may still give.
    Take,
    /// `inner`, the items to drop before the next one, the step. `skip` has a step of one.
    Skip,
    StepBy,
    /// `inner`, the second iterator.
    Zip,
    Chain,
    /// `inner`, a copy of it at its start.
    Cycle,
    /// The `cycle` of an iterator whose items can be had in any order: that iterator, the position of the next item.
    Round,
    /// `inner`, the iterator that has been begun as an `Option`.
    Flatten,
    /// `inner`, whether it has ended.
    Fuse,
    /// `inner`, whether it has been peeked at, what it then gave.
    Peekable,
}

/// How a slice is cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pieces {
    Windows,
    /// `is_exact` leaves out a last piece that is short.
    Chunks {
        is_exact: bool,
        from_back: bool,
    },
}

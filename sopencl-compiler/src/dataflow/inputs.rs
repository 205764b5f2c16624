//! Names for the inputs of each kind of node.
//!
//! A node keeps its inputs in one list, as most code treats them all alike. These types are the one place that knows
//! their order. `T` is a value in the dataflow graph, and a wire in a core.

/// Of [`Array`](super::NodeKind::Array).
pub struct ArrayInputs<'a, T> {
    pub index: T,
    pub enable: T,
    /// Which copy of the array this iteration has.
    pub slot: T,
    /// Nothing for a read, the word for a write, and the operands for an update.
    pub data: &'a [T],
}

impl<'a, T: Copy> ArrayInputs<'a, T> {
    pub fn of(inputs: &'a [T]) -> Self {
        let &[index, enable, slot, ref data @ ..] = inputs else { unreachable!("an array's access has three inputs") };
        Self { index, enable, slot, data }
    }
}

/// Of [`Buffer`](super::NodeKind::Buffer) or [`Array`](super::NodeKind::Array): what every access starts with.
pub struct AccessInputs<'a, T> {
    /// For a window of several elements, that of the last.
    pub index: T,
    /// For a window, that of the first element. Those of the others start `rest`.
    pub enable: T,
    /// For one element of a buffer: nothing for a read, the word for a write, and the operands for an update.
    pub rest: &'a [T],
}

impl<'a, T: Copy> AccessInputs<'a, T> {
    pub fn of(inputs: &'a [T]) -> Self {
        let &[index, enable, ref rest @ ..] = inputs else { unreachable!("an access has an index and an enable") };
        Self { index, enable, rest }
    }
}

/// Of a [`Buffer`](super::NodeKind::Buffer) that is the tap of a walk.
pub struct TapInputs<'a, T> {
    pub ends_run: T,
    /// Which of the open instances it belongs to.
    pub tag: T,
    pub enables: &'a [T],
}

impl<'a, T: Copy> TapInputs<'a, T> {
    pub fn of(inputs: &'a [T]) -> Self {
        let &[ends_run, tag, ref enables @ ..] = inputs else { unreachable!("a tap has a flag and a tag") };
        Self { ends_run, tag, enables }
    }

    pub fn to_vec(&self) -> Vec<T> {
        [&[self.ends_run, self.tag], self.enables].concat()
    }
}

/// Of a [`Buffer`](super::NodeKind::Buffer) that is a load at a cursor. The first five come from outside its slice.
#[derive(Clone, Copy)]
pub struct CursorInputs<T> {
    /// Where the instance's stream starts: the index of the window's last element, and the cursor.
    pub first_index: T,
    pub first_place: T,
    /// The elements in the buffer.
    pub length: T,
    pub is_first: T,
    pub is_live: T,
    pub cursor: T,
    /// The cursor, or a few places on.
    pub place: T,
}

impl<T: Copy> CursorInputs<T> {
    pub fn of(inputs: &[T]) -> Self {
        let &[first_index, first_place, length, is_first, is_live, cursor, place] = inputs else {
            unreachable!("a load at a cursor has seven inputs")
        };
        Self { first_index, first_place, length, is_first, is_live, cursor, place }
    }

    pub fn to_vec(self) -> Vec<T> {
        vec![self.first_index, self.first_place, self.length, self.is_first, self.is_live, self.cursor, self.place]
    }
}

/// Of a [`Buffer`](super::NodeKind::Buffer) that is a gathered store.
pub struct GatherInputs<'a, T> {
    pub index: T,
    /// Only a store at a cursor needs to know that its instance is empty.
    pub is_live: T,
    pub ends_run: T,
    /// Which of the open instances it belongs to, and whether it ends that.
    pub tag: T,
    pub is_last: T,
    /// An enable for each element, and then the elements.
    pub window: &'a [T],
}

impl<'a, T: Copy> GatherInputs<'a, T> {
    pub fn of(inputs: &'a [T]) -> Self {
        let &[index, ref window @ .., is_live, ends_run, tag, is_last] = inputs else {
            unreachable!("a store has flags")
        };
        Self { index, is_live, ends_run, tag, is_last, window }
    }

    pub fn to_vec(&self) -> Vec<T> {
        [&[self.index], self.window, &[self.is_live, self.ends_run, self.tag, self.is_last]].concat()
    }
}

/// Of [`BackEdge`](super::NodeKind::BackEdge).
pub struct BackEdgeInputs<T> {
    /// What the next iteration's phi gives.
    pub next: T,
    /// This is the instance's last iteration, so no phi will take the value.
    pub ends: T,
}

impl<T: Copy> BackEdgeInputs<T> {
    pub fn of(inputs: &[T]) -> Self {
        let &[next, ends] = inputs else { unreachable!("a back edge has two inputs") };
        Self { next, ends }
    }
}

/// Of [`ExitCondition`](super::NodeKind::ExitCondition), which has no results, or [`Finish`](super::NodeKind::Finish).
pub struct EndInputs<'a, T> {
    /// This is the instance's last iteration.
    pub ends: T,
    /// Which of the open instances it belongs to.
    pub tag: T,
    pub results: &'a [T],
}

impl<'a, T: Copy> EndInputs<'a, T> {
    pub fn of(inputs: &'a [T]) -> Self {
        let &[ends, tag, ref results @ ..] = inputs else { unreachable!("an end has a condition and a tag") };
        Self { ends, tag, results }
    }
}

/// Of [`Fault`](super::NodeKind::Fault).
pub struct FaultInputs<T> {
    pub ok: T,
    pub code: T,
}

impl<T: Copy> FaultInputs<T> {
    pub fn of(inputs: &[T]) -> Self {
        let &[ok, code] = inputs else { unreachable!("a fault has two inputs") };
        Self { ok, code }
    }
}

/// Of [`Transfer`](super::NodeKind::Transfer).
pub struct TransferInputs<'a, T> {
    pub enable: T,
    /// What it sends.
    pub words: &'a [T],
}

impl<'a, T: Copy> TransferInputs<'a, T> {
    pub fn of(inputs: &'a [T]) -> Self {
        let &[enable, ref words @ ..] = inputs else { unreachable!("a transfer has an enable") };
        Self { enable, words }
    }
}

//! Operations on channels, and the marks around tasks.
//!
//! ```text
//! s = begin_scope
//! tx, rx = open
//! t = spawn s               The front end lowers a task's code where it is spawned, between two marks in one block.
//! send tx, 7                `passes/tasks` cuts it out, and leaves only operations on channels with constant numbers.
//! end_task t
//! is_some, item = recv rx
//! end_scope s
//! ```
//!
//! An end of a channel, a scope and a task are each just a number, so they can be stored and chosen like any integer.

use super::{Access, Kernel, MemoryData, MemoryKind, StmtKind, Value, Values, walk};
use crate::interface::signature::Param;

/// The width of the number of a channel, a scope or a task.
pub const NUMBER_BITS: u32 = 32;

#[derive(Clone, Debug)]
pub struct Transfer {
    pub op: ChannelOp,
    /// Its number, or that of the scope or the task that a mark is about. Zero where there is none.
    pub channel: Value,
    /// Word zero of the kernel's [`MemoryKind::Channels`](super::MemoryKind::Channels), which gives the guard.
    pub access: Access,
    pub words: Vec<Value>,
    /// They mean nothing unless the guard is set.
    pub results: Vec<Value>,
}

/// An item is the scalars of its type, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChannelOp {
    /// Waits for room, and sends the words.
    Send,
    /// Waits for an item or the end. Gives whether there is an item, and then its words.
    Recv,
    /// As `Recv`, but leaves the item.
    Peek,
    /// Dropping an end twice does no harm.
    CloseSender,
    CloseReceiver,
    /// Drops a sender that a task gives, with the task's handle. That is refused if it can happen.
    Abandon,
    /// Makes a channel, and gives its number twice: as the sender, and as the receiver, whose name it takes. A word is
    /// the room that `sync_channel` asks for. Once channels are numbered it gives nothing: it waits until its
    /// channel is empty, and opens both ends again.
    Open,
    /// Gives the scope's number.
    BeginScope,
    /// Waits for all tasks of the scope.
    EndScope,
    /// Begins a task of the scope. Gives the task's number, whose name it takes.
    Spawn,
    EndTask,
    /// Waits for the task.
    Join,
}

impl Transfer {
    /// What the front end gives as the end that is a stream parameter. Zero is left for words that hold no end.
    pub fn port(param: Param) -> u64 {
        u64::from(param.as_u32()) + 1
    }

    /// The position of its channel among the design's, once tasks are cut out.
    pub fn number(&self, values: &Values) -> usize {
        values.as_constant(self.channel).expect("channels are numbered") as usize
    }
}

impl Kernel {
    /// Whether it has a stream parameter, a channel or a task.
    pub fn has_channels(&self) -> bool {
        let mut found = self.signature.streams().next().is_some();
        walk(&self.body, &mut |stmt| found |= matches!(stmt.kind, StmtKind::Transfer(_)));
        found
    }

    /// The access of a transfer that always happens.
    pub fn channels(&mut self) -> Access {
        let known = self.memories.iter().find(|(_, data)| data.kind == MemoryKind::Channels).map(|(memory, _)| memory);
        let data = MemoryData { name: "channels".into(), site: self.signature.site, kind: MemoryKind::Channels };
        let memory = known.unwrap_or_else(|| self.memories.push(data));
        let always = self.values.bit(true);
        Access { memory, index: self.values.constant(0, NUMBER_BITS), guard: always, in_range: always }
    }
}

impl ChannelOp {
    pub const ALL: [Self; 12] = [
        Self::Send,
        Self::Recv,
        Self::Peek,
        Self::CloseSender,
        Self::CloseReceiver,
        Self::Abandon,
        Self::Open,
        Self::BeginScope,
        Self::EndScope,
        Self::Spawn,
        Self::EndTask,
        Self::Join,
    ];

    /// Whether it waits for an item.
    pub fn reads(self) -> bool {
        matches!(self, Self::Recv | Self::Peek)
    }

    pub fn closes(self) -> bool {
        matches!(self, Self::CloseSender | Self::CloseReceiver)
    }

    /// Whether it is about a scope or a task.
    pub fn is_mark(self) -> bool {
        self.end().is_none() && self != Self::Open
    }

    /// The end that it is made on, if it is on one.
    pub fn end(self) -> Option<End> {
        match self {
            Self::Send | Self::CloseSender | Self::Abandon => Some(End::Sender),
            Self::Recv | Self::Peek | Self::CloseReceiver => Some(End::Receiver),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum End {
    Sender,
    Receiver,
}

//! Channels and tasks, as they work on the host and in a native run: a Kahn network on one thread.
//!
//! Every operation waits, and each channel has one sender and one receiver. So what the tasks compute depends neither
//! on the order of their turns nor on the room in the channels.

mod describe;
mod ends;
mod network;
mod queue;
mod tasks;
mod waits;

pub use describe::Item;
pub use ends::{Receiver, Sender, channel, sync_channel};
pub(crate) use network::{Opening, Run, during};
pub(crate) use queue::{Link, Role as QueueRole, Shared};
pub use tasks::{Movable, Scope, ScopedJoinHandle, scope};
pub(crate) use waits::Standstill;

//! The two ends of a channel.

use super::describe::Item;
use super::network::{self, Wait};
use super::queue::{End, Link, Queue, Role, Shared};
use sopencl_compiler::front::{Callee, Intrinsic, Witness};
use sopencl_compiler::interface::data::DeviceCopy;
use std::cell::Cell;
use std::collections::VecDeque;
use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::sync::MutexGuard;

/// Makes a channel. In a kernel the compiler picks its depth, and on the host it has no bound.
///
/// Neither end can be cloned, so a channel has one producer and one consumer.
#[track_caller]
pub fn channel<T: Item>() -> (Sender<T>, Receiver<T>) {
    sync_channel(0)
}

/// Makes a channel with room for at least `depth` items. In a kernel `depth` is a constant.
///
/// Only hardware has a bound. On the host and in a native run, a channel grows rather than let its tasks deadlock.
#[track_caller]
pub fn sync_channel<T: Item>(depth: usize) -> (Sender<T>, Receiver<T>) {
    let queue = Shared::new(Role::Inner, VecDeque::new());
    network::open(&queue.link(), depth, size_of::<T>());
    (Sender::onto(&queue), Receiver::onto(&queue))
}

/// Declares the type that tells the compiler what the function of the same name is.
macro_rules! opens {
    ($($name:ident$params:tt),*) => {$(
        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        pub struct $name {}

        impl $name {
            pub fn __describe<T: Item>(_: Witness<$params>, _: Witness<(Sender<T>, Receiver<T>)>) -> Callee {
                Callee::Intrinsic(Intrinsic::Channel(T::device_type), std::any::type_name::<Self>())
            }
        }
    )*};
}

opens!(channel(), sync_channel(usize,));

/// The end of a channel that items go into. Dropping it ends the stream.
///
/// As a kernel's parameter it is an AXI4-Stream master, with TLAST on its last item. The host passes one end of a
/// [`channel`], and finds the items in the other once the launch has succeeded. A launch that fails sends nothing.
///
/// A task takes it by value or by `&mut`. It cannot be shared, since the order of the items would then depend on timing.
pub struct Sender<T> {
    queue: Shared<VecDeque<T>>,
    link: Link,
    not_sync: PhantomData<Cell<()>>,
}

/// The end of a channel that items come out of. It is an [`Iterator`] over them.
///
/// As a kernel's parameter it is an AXI4-Stream slave, whose stream ends after the beat with TLAST. The host passes
/// `Receiver::from(items)`, or one end of a [`channel`]. The launch then takes the items that were sent before it, and
/// the stream ends there. Only inside a [`scope`](super::scope) does it first wait for the sender to be dropped.
pub struct Receiver<T> {
    queue: Shared<VecDeque<T>>,
    link: Link,
}

impl<T: Send + 'static> Sender<T> {
    pub(crate) fn onto(queue: &Shared<VecDeque<T>>) -> Self {
        queue.lock().sender = End::default();
        Self { queue: queue.clone(), link: queue.link(), not_sync: PhantomData }
    }
}

impl<T> Sender<T> {
    /// Waits for room, and sends `item`. If the receiver was dropped, the item is discarded.
    #[track_caller]
    pub fn send(&self, item: T) {
        let mut queue = self.queue.lock();
        queue.sender.user = network::mark();
        if queue.items.len() >= queue.capacity && !queue.receiver.is_dropped {
            drop(queue);
            network::wait(Wait::Room(self.link.clone()));
            queue = self.queue.lock();
        }
        if !queue.receiver.is_dropped {
            queue.items.push_back(item);
        }
    }

    /// Sends all of `items` at once, however little room there is.
    pub(crate) fn send_all(&self, items: Vec<T>) {
        let mut queue = self.queue.lock();
        if !queue.receiver.is_dropped {
            queue.items.extend(items);
        }
    }
}

impl<T: Send + 'static> Receiver<T> {
    pub(crate) fn onto(queue: &Shared<VecDeque<T>>) -> Self {
        queue.lock().receiver = End::default();
        Self { queue: queue.clone(), link: queue.link() }
    }
}

impl<T> Receiver<T> {
    /// Waits for an item, and takes it. Gives `None` once the sender was dropped and all items are taken.
    ///
    /// # Panics
    /// On the host, if the channel is empty, its sender is alive, and no task of a [`scope`](super::scope) can go on.
    /// It does not wait for another thread: join that first.
    #[track_caller]
    pub fn recv(&mut self) -> Option<T> {
        self.answered().items.pop_front()
    }

    /// Waits as [`recv`](Self::recv) does, and gives the item without taking it.
    #[track_caller]
    pub fn peek(&mut self) -> Option<T>
    where
        T: Copy,
    {
        self.answered().items.front().copied()
    }

    /// The queue, once it has an item or has ended.
    #[track_caller]
    fn answered(&mut self) -> MutexGuard<'_, Queue<VecDeque<T>>> {
        let mut queue = self.queue.lock();
        queue.receiver.user = network::mark();
        if !queue.items.is_empty() || queue.sender.is_dropped {
            return queue;
        }
        drop(queue);
        network::wait(Wait::Item(self.link.clone()));
        self.queue.lock()
    }

    /// What a launch takes. Among tasks, what has been sent so far would depend on their turns.
    pub(crate) fn into_items(self) -> VecDeque<T> {
        if network::has_tasks() { self.collect() } else { std::mem::take(&mut self.queue.lock().items) }
    }
}

/// A stream that has these items, and then ends.
impl<T: DeviceCopy> From<Vec<T>> for Receiver<T> {
    #[track_caller]
    fn from(items: Vec<T>) -> Self {
        let queue = Shared::new(Role::Inner, items.into());
        queue.lock().sender.is_dropped = true;
        Self::onto(&queue)
    }
}

impl<T> Iterator for Receiver<T> {
    type Item = T;

    #[track_caller]
    fn next(&mut self) -> Option<T> {
        self.recv()
    }
}

impl<T> FusedIterator for Receiver<T> {}

impl<T> Drop for Sender<T> {
    fn drop(&mut self) {
        let end = &mut self.queue.lock().sender;
        (end.is_dropped, end.last_owner) = (true, network::cancelled_task());
    }
}

impl<T> Drop for Receiver<T> {
    fn drop(&mut self) {
        let mut queue = self.queue.lock();
        (queue.receiver.is_dropped, queue.receiver.last_owner) = (true, network::cancelled_task());
        // A port keeps what was not read for the next launch.
        if queue.role == Role::Inner {
            let left = std::mem::take(&mut queue.items);
            if left.len() > 1 && queue.receiver.last_owner.is_some() {
                network::note_backlog();
            }
        }
    }
}

impl<T> fmt::Debug for Sender<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sender").finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for Receiver<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Receiver").finish_non_exhaustive()
    }
}

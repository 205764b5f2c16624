//! Channels and tasks outside of any kernel.

use sopencl::stream::{Receiver, channel, scope, sync_channel};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

fn panic_text(work: impl FnOnce()) -> String {
    let payload = catch_unwind(AssertUnwindSafe(work)).expect_err("it panics");
    payload.downcast_ref::<String>().cloned().unwrap_or_else(|| payload.downcast_ref::<&str>().unwrap().to_string())
}

#[test]
fn a_channel_has_no_bound_and_ends_with_its_sender() {
    let (sender, mut receiver) = sync_channel(1);
    (0..10_000).for_each(|item| sender.send(item));
    assert_eq!((receiver.peek(), receiver.peek(), receiver.recv()), (Some(0), Some(0), Some(0)));
    drop(sender);
    assert!(receiver.by_ref().eq(1..10_000));
    assert_eq!((receiver.peek(), receiver.recv()), (None, None));
}

#[test]
fn a_receive_that_nothing_can_answer_panics() {
    let (_sender, mut receiver) = channel::<u8>();
    let made = format!("host.rs:{}", line!() - 1);
    let text = panic_text(|| _ = receiver.recv());
    assert!(text.contains("deadlock") && text.contains(&made), "{text}");
}

#[test]
fn ends_move_between_threads() {
    let (sender, receiver) = channel();
    std::thread::spawn(move || (0..1000).for_each(|item| sender.send(item))).join().unwrap();
    assert!(receiver.eq(0..1000));
}

#[test]
fn a_long_stream_needs_little_memory() {
    let (sent, (sender, receiver)) = (&AtomicUsize::new(0), channel());
    let most_ahead = scope(|tasks| {
        tasks.spawn(move || (0..100_000usize).for_each(|item| (sender.send(item), sent.store(item + 1, Relaxed)).0));
        receiver.map(|item| sent.load(Relaxed) - item).max()
    });
    assert!(most_ahead < Some(1000), "{most_ahead:?}");
}

#[test]
fn a_panic_unwinds_every_task() {
    struct Counted<'a>(&'a AtomicUsize);
    impl Drop for Counted<'_> {
        fn drop(&mut self) {
            self.0.fetch_add(1, Relaxed);
        }
    }
    let dropped = &AtomicUsize::new(0);
    let ((_silent, mut never), (go, mut start)) = (channel::<u8>(), channel());
    let text = panic_text(|| {
        scope(|tasks| {
            tasks.spawn(|| {
                let _outer = Counted(dropped);
                scope(|inner| _ = inner.spawn(|| (Counted(dropped), never.recv()).1));
            });
            tasks.spawn(|| assert!(start.recv() != Some(7), "seven"));
            go.send(7);
        })
    });
    assert_eq!((&*text, dropped.load(Relaxed)), ("seven", 2));
    assert_eq!(scope(|tasks| tasks.spawn(|| Receiver::from(vec![1, 2]).sum::<i32>()).join().unwrap()), 3);
}

//! Channels between tasks, and the AXI4-Stream ports at a design's edge.
//!
//! ```text
//! send ─▶ queue ─▶ head ─▶ recv        pins ─▶ head ─▶ recv        send ─▶ last item ─▶ registers ─▶ pins
//! ```
//!
//! **Ports.** All three look alike to a task. [`Status`] comes from registers, or at most one gate behind them. An
//! [`Actions`] pulse may depend on it in the same cycle, and must be allowed by it. An item can pass in every cycle.
//!
//! **Invariant.** A receiver sees the end only behind the last item. An item reaches the head at most three cycles after
//! its push, if the head is free, so the sender's close is held back for that long.
//!
//! **Halt.** After a fault nobody may be left waiting. So a receiver then sees the end, and items are discarded.

use super::{Fifo, Stream};
use crate::netlist::{Builder, Wire};

/// What the tasks do to a channel in a cycle.
#[derive(Clone, Copy)]
pub struct Actions<'h> {
    pub push: Wire<'h>,
    pub item: Wire<'h>,
    /// It may also be set at the end, where there is nothing to take.
    pub pop: Wire<'h>,
    pub close_sender: Wire<'h>,
    pub close_receiver: Wire<'h>,
    /// Opens both ends again. The channel must be idle.
    pub open: Wire<'h>,
    /// Set from a fault until the next `open`.
    pub halt: Wire<'h>,
}

#[derive(Clone, Copy)]
pub struct Status<'h> {
    pub has_room: Wire<'h>,
    pub has_item: Wire<'h>,
    /// There is an item, or there will be none.
    pub can_read: Wire<'h>,
    /// It is never unknown to a four-state simulator, so that code may compute with it where there is none.
    pub item: Wire<'h>,
    /// Nothing of this launch is left in it.
    pub is_idle: Wire<'h>,
    /// An item enters, and one leaves.
    pub pushes: Wire<'h>,
    pub pops: Wire<'h>,
}

/// A channel with room for `depth` items, a power of two. Above a depth of one, its head holds one more: a task leaves
/// an item there until it has all that the same iteration waits for.
pub fn channel<'h>(depth: u32, actions: Actions<'h>) -> Status<'h> {
    let Actions { push, item, pop, close_sender, close_receiver, open, halt } = actions;
    let hw = push.builder();
    let input = Stream::new(push, item);
    let (head, has_room) = match depth {
        1 => {
            let head = head(input);
            (head, !head.valid)
        }
        2 => (head(input.registered().skidded()), *input.ready),
        _ => (head(Fifo::buffer("items", depth, input)), *input.ready),
    };
    let pushed = push.delayed_state(1);
    let is_under_way = (pushed | pushed.delayed_state(1)) & hw.bit(depth > 1);
    let is_closed = flag("is_closed", close_sender, open);
    let has_ended = flag("has_ended", is_closed & !is_under_way | halt, open);
    head.ready.drive(pop | flag("is_dropped", close_receiver | halt, open));
    Status {
        has_room,
        has_item: head.valid,
        can_read: head.valid | has_ended,
        item: head.data,
        is_idle: !head.valid & !is_under_way,
        pushes: push,
        pops: head.moves(),
    }
}

/// For a model of a [`channel`] that holds just `depth` items: the cycles from a push until its item can be read, and
/// from a pop until its place can be filled. The head's extra place makes up for the second.
pub fn delays(depth: u32) -> (u32, u32) {
    match depth {
        1 => (1, 1),
        2 => (2, 0),
        _ => (3, 0),
    }
}

/// The receiver of `beats`, which never end.
pub fn endless_input<'h>(beats: Stream<'h>, actions: Actions<'h>) -> Status<'h> {
    let head = head(beats.skidded());
    head.ready.drive(actions.pop & !actions.halt);
    Status { can_read: head.valid | actions.halt, ..receiving(beats, head) }
}

/// The receiver of one packet of `beats` for each `open`. Their top bit is TLAST.
///
/// What is left of a packet when its receiver is dropped is discarded, and the launch waits for that. After a fault the
/// launch does not wait, as the rest may never come. It is still discarded if the packet has been begun.
pub fn packet_input<'h>(beats: Stream<'h>, actions: Actions<'h>) -> Status<'h> {
    let Actions { pop, close_receiver, open, halt, .. } = actions;
    let hw = pop.builder();
    let head = head(beats.skidded());
    let is_last = head.data.top_bit();
    let (has_ended, skips) = (hw.state("has_ended", 1, 1), hw.state("skips", 1, 0));
    let is_dropped = flag("is_dropped", close_receiver, open);
    head.ready.drive((pop | is_dropped) & !*has_ended | *skips);
    let is_begun = hw.state("is_begun", 1, 0).set_when(head.moves(), !is_last);
    let ends = head.moves() & is_last;
    has_ended.set(!open & (*has_ended | ends & !*skips | halt));
    skips.set((*skips | halt & is_begun) & !ends);
    let has_item = head.valid & !*skips & !*has_ended;
    let item = head.data.resize(head.data.width() - 1);
    Status { has_item, can_read: has_item | *has_ended, item, is_idle: *has_ended, ..receiving(beats, head) }
}

/// A sender whose items leave as they are. Also gives them, from registers.
pub fn endless_output(Actions { push, item, halt, .. }: Actions<'_>) -> (Status<'_>, Stream<'_>) {
    let input = Stream::new(push & !halt, item);
    let beats = input.decoupled();
    (sending(input, *input.ready, beats, !beats.valid), beats)
}

/// A sender of one packet for each `open`, whose beats have TLAST on top. An item waits until the next one or the end
/// shows whether it is the last. A fault ends the packet too.
pub fn packet_output(Actions { push, item, close_sender, open, halt, .. }: Actions<'_>) -> (Status<'_>, Stream<'_>) {
    let hw = push.builder();
    let is_closed = flag("is_closed", close_sender | halt, open);
    let input = Stream::new(push & !is_closed, item);
    let is_held = hw.state("is_held", 1, 0);
    let held = hw.register("held", item.width()).set_when(input.valid, item);
    let known = Stream::new(*is_held & (input.valid | is_closed), hw.concat([held, is_closed]));
    let beats = known.decoupled();
    is_held.set(input.valid | *is_held & !known.moves());
    input.ready.drive(!*is_held | *known.ready);
    (sending(input, *input.ready, beats, !*is_held & !beats.valid), beats)
}

fn receiving<'h>(beats: Stream<'h>, head: Stream<'h>) -> Status<'h> {
    let (pushes, pops) = (beats.moves(), head.moves());
    Status { has_item: head.valid, can_read: head.valid, item: head.data, pushes, pops, ..nothing(pushes.builder()) }
}

fn sending<'h>(input: Stream<'h>, has_room: Wire<'h>, beats: Stream<'h>, is_idle: Wire<'h>) -> Status<'h> {
    let hw = has_room.builder();
    Status { has_room, item: input.data.like(0), is_idle, pushes: input.valid, pops: beats.moves(), ..nothing(hw) }
}

fn nothing(hw: &Builder) -> Status<'_> {
    let no = hw.bit(false);
    Status { has_room: no, has_item: no, can_read: no, item: hw.concat([]), is_idle: !no, pushes: no, pops: no }
}

/// As [`Stream::registered`], with data that is zero after reset and changes only to a real word.
fn head(input: Stream<'_>) -> Stream<'_> {
    let hw = input.valid.builder();
    let (valid, data) = (hw.state("has_item", 1, 0), hw.state("item", input.data.width(), 0));
    let output = Stream::new(*valid, *data);
    input.ready.drive(!*valid | *output.ready);
    valid.set_when(*input.ready, input.valid);
    data.set_when(input.moves(), input.data);
    output
}

/// A bit that `set` raises and `clear` lowers, which wins.
fn flag<'h>(name: &str, set: Wire<'h>, clear: Wire<'h>) -> Wire<'h> {
    let flag = set.builder().state(name, 1, 0);
    flag.set(!clear & (*flag | set))
}

//! Follows a design's channels and tasks from cycle to cycle, for what the plain counts of probes cannot tell.

use super::tuning::TRACED_ITEMS;
use hdl_lib::sim::{Pin, Pinout, Pins};
use sopencl_compiler::system::graph::StreamProbes;

pub struct Monitor {
    pub channels: Box<[ChannelRecord]>,
    pub tasks: Box<[TaskRecord]>,
    waits: Box<[Wait]>,
    /// Cycles since the launch began, and how many there were when an item last moved.
    now: u64,
    pub last_move: u64,
    /// The cycles that a starved run stood still before that was sure. They do not count.
    pub overtime: u64,
}

pub struct ChannelRecord {
    pub sender: EndRecord,
    pub receiver: EndRecord,
    /// The most items that it has held.
    pub peak: u64,
}

/// One end of a channel. Its stalls are counted when the item that it waited for moves.
pub struct EndRecord {
    moves: Pin,
    pub items: u64,
    pub stalls: u64,
    /// The stalls before the first item, and the most before any one.
    pub first_stall: u64,
    pub longest_stall: u64,
    /// For each of the first items, the cycles since the one before in which this end did not stall.
    pub gaps: Vec<u32>,
    /// When the last item moved.
    pub moved: u64,
    /// The stalls since then, and the latest of them.
    pending: u64,
    stalled: u64,
}

pub struct TaskRecord {
    is_running: Pin,
    /// The cycles in which it ran, and those of them in which it waited on a channel.
    pub running: u64,
    pub waiting: u64,
    /// The latest of those.
    waited: u64,
}

struct Wait {
    holds: Pin,
    task: usize,
    channel: usize,
    sends: bool,
}

impl Monitor {
    pub fn new(probes: &StreamProbes, pinout: &Pinout) -> Self {
        let end = |probe| EndRecord::new(pinout.probe(probe));
        let channels =
            probes.channels.iter().map(|it| ChannelRecord { sender: end(it.pushes), receiver: end(it.pops), peak: 0 });
        let task = |&probe| TaskRecord { is_running: pinout.probe(probe), running: 0, waiting: 0, waited: 0 };
        let waits = probes.waits.iter().map(|wait| Wait {
            holds: pinout.probe(wait.probe),
            task: wait.task,
            channel: wait.channel,
            sends: !wait.op.reads(),
        });
        let tasks = probes.running.iter().map(task).collect();
        Self { channels: channels.collect(), tasks, waits: waits.collect(), now: 0, last_move: 0, overtime: 0 }
    }

    /// Records a cycle. Time stands still until the launch `has_begun`, though ports may take items before.
    pub fn observe(&mut self, pins: &Pins, has_begun: bool) {
        self.now += u64::from(has_begun);
        let now = self.now;
        // Slice patterns, since an iterator costs a debug build more than the work does.
        let mut channels = &mut *self.channels;
        while let [ChannelRecord { sender, receiver, peak }, rest @ ..] = channels {
            if pins.is_set(receiver.moves) {
                receiver.record_item(now);
                self.last_move = now;
            }
            if pins.is_set(sender.moves) {
                sender.record_item(now);
                self.last_move = now;
                if sender.items > receiver.items + *peak {
                    *peak = sender.items - receiver.items;
                }
            }
            channels = rest;
        }
        let mut tasks = &mut *self.tasks;
        while let [task, rest @ ..] = tasks {
            task.running += pins.is_set(task.is_running) as u64;
            tasks = rest;
        }
        let mut waits = &*self.waits;
        while let [wait, rest @ ..] = waits {
            waits = rest;
            let task = &mut self.tasks[wait.task];
            if pins.is_set(wait.holds) && pins.is_set(task.is_running) {
                task.waiting += (task.waited != now) as u64;
                task.waited = now;
                let channel = &mut self.channels[wait.channel];
                let end = if wait.sends { &mut channel.sender } else { &mut channel.receiver };
                end.pending += (end.stalled != now && end.moved != now) as u64;
                end.stalled = now;
            }
        }
    }

    /// Whether some task ran in the last cycle, and each that did waited on a channel.
    pub fn do_all_wait(&self, pins: &Pins) -> bool {
        let mut running = self.tasks.iter().filter(|task| pins.is_set(task.is_running)).peekable();
        running.peek().is_some() && running.all(|task| task.waited == self.now)
    }

    /// Forgets the cycles since an item last moved, in a run that has stood still since.
    pub fn rewind(&mut self, pins: &Pins) {
        self.overtime = self.now - self.last_move;
        for task in self.tasks.iter_mut().filter(|task| pins.is_set(task.is_running)) {
            task.running = task.running.saturating_sub(self.overtime);
            task.waiting = task.waiting.saturating_sub(self.overtime);
        }
        self.now = self.last_move;
    }
}

impl EndRecord {
    fn new(moves: Pin) -> Self {
        let gaps = Vec::new();
        Self { moves, items: 0, stalls: 0, first_stall: 0, longest_stall: 0, gaps, moved: 0, pending: 0, stalled: 0 }
    }

    fn record_item(&mut self, now: u64) {
        if self.items < TRACED_ITEMS {
            self.gaps.push(u32::try_from(now - self.moved - self.pending).unwrap_or(u32::MAX));
        }
        if self.pending > 0 {
            self.first_stall = if self.items == 0 { self.pending } else { self.first_stall };
            self.longest_stall = self.longest_stall.max(self.pending);
            self.stalls += self.pending;
            self.pending = 0;
        }
        self.items += 1;
        self.moved = now;
    }
}

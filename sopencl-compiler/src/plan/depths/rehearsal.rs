//! Runs the scripts of all tasks together, with no more room in a channel than they need to go on.
//!
//! No item is sent before there is room for it. So the steps are in an order that is right for all greater depths too,
//! and at the horizon every task has come equally far.

use super::is_open;
use super::script::{Line, Script, Store};
use super::timing::Timing;
use crate::config::tuning::channels::{
    DEEPEST_COMPUTED, LINES_PER_TURN, MOST_REHEARSED_LINES, MOST_STEPS, ROUNDS_PER_SEARCH, STEPS_PER_TASK,
};
use crate::ir::ChannelOp;
use crate::passes::tasks::{Channel, Purpose};
use std::collections::BTreeSet;

pub(super) struct Recording {
    pub steps: Vec<Step>,
    pub queues: Vec<Queue>,
    /// The tasks came to rest before the horizon.
    is_complete: bool,
}

/// Loops and operations go by their positions in the [`Timing`].
#[derive(Clone, Copy)]
pub(super) enum Step {
    /// An instance of a loop starts its first iteration.
    Enter(usize),
    /// It starts so many more.
    Iterate(usize, u32),
    Leave(usize),
    Operate(usize, Effect),
}

#[derive(Clone, Copy)]
pub(super) enum Effect {
    None,
    Push,
    Pop,
    Peek,
    /// A read finds the end.
    End,
    Close,
    /// All items that are left are discarded.
    Clear,
}

#[derive(Clone, Default)]
pub(super) struct Queue {
    /// None if a send never waits.
    pub depth: Option<u32>,
    /// Nor does a read: it is a port, or its rate is not known.
    pub is_always_ready: bool,
    pub pushes: u64,
    pub pops: u64,
    is_closed: bool,
    is_dropped: bool,
    /// The sends and reads in the code that have never happened.
    pub unused_operations: usize,
}

impl Recording {
    /// Whether items passed through the channel, at rates that were known. One item alone shows no rate.
    pub fn is_regular(&self, channel: usize) -> bool {
        !self.queues[channel].is_always_ready && self.queues[channel].pops > u64::from(!self.is_complete)
    }
}

impl Queue {
    fn allows(&self, op: ChannelOp) -> bool {
        match (op, self.depth) {
            (ChannelOp::Send, Some(depth)) => self.pushes - self.pops < u64::from(depth) || self.is_dropped,
            (ChannelOp::Recv | ChannelOp::Peek, _) => self.pushes > self.pops || self.is_closed || self.is_always_ready,
            (ChannelOp::Open, _) => self.pushes == self.pops || self.is_always_ready,
            _ => true,
        }
    }

    fn operate(&mut self, op: ChannelOp) -> Effect {
        let (effect, pushes, pops) = match op {
            _ if self.is_always_ready => return Effect::None,
            ChannelOp::Send if self.is_dropped => return Effect::None,
            ChannelOp::Send => (Effect::Push, self.pushes + 1, self.pops),
            ChannelOp::Recv | ChannelOp::Peek if self.pushes == self.pops => return Effect::End,
            ChannelOp::Recv => (Effect::Pop, self.pushes, self.pops + 1),
            ChannelOp::Peek => return Effect::Peek,
            ChannelOp::CloseSender => {
                self.is_closed = true;
                return Effect::Close;
            }
            _ => {
                self.is_closed &= op != ChannelOp::Open;
                self.is_dropped = op != ChannelOp::Open;
                (Effect::Clear, self.pushes, self.pushes)
            }
        };
        (self.pushes, self.pops) = (pushes, pops);
        effect
    }

    fn give_up(&mut self) {
        (self.depth, self.is_always_ready) = (None, true);
    }
}

pub(super) fn run(scripts: &[Script<'_>], channels: &[Channel], timing: &Timing) -> Recording {
    let mut rehearsal = Rehearsal::new(scripts, channels, timing);
    let mut tasks = Vec::from_iter(scripts.iter().map(Task::new));
    let horizon = (STEPS_PER_TASK * tasks.len()).min(MOST_STEPS);
    let (mut round, mut is_complete) = (0, false);
    while !is_complete && rehearsal.steps.len() < horizon && rehearsal.lines < MOST_REHEARSED_LINES {
        round += 1;
        let before = rehearsal.lines;
        tasks.iter_mut().for_each(|task| rehearsal.take_turn(task));
        let has_moved = rehearsal.lines > before;
        // Some tasks may be deadlocked while others run on.
        let has_grown = (!has_moved || round % ROUNDS_PER_SEARCH == 0) && rehearsal.end_deadlocks(&tasks);
        is_complete = !has_moved && !has_grown;
    }
    let Rehearsal { steps, mut queues, is_unused, .. } = rehearsal;
    for (operation, _) in timing.operations.iter().zip(is_unused).filter(|&(_, is_unused)| is_unused) {
        queues[operation.channel].unused_operations += 1;
    }
    Recording { steps, queues, is_complete }
}

struct Task<'a, 'k> {
    lines: &'a [Line<'k>],
    values: Store,
    /// Its next line.
    at: usize,
    /// The channel that it last waited on, and for what.
    wait: Option<(usize, ChannelOp)>,
}

impl<'a, 'k> Task<'a, 'k> {
    fn new(script: &'a Script<'k>) -> Self {
        Self { lines: &script.lines, values: script.values.clone(), at: 0, wait: None }
    }
}

struct Rehearsal<'a> {
    channels: &'a [Channel],
    timing: &'a Timing,
    steps: Vec<Step>,
    queues: Vec<Queue>,
    /// For each loop, the iterations of its present instance.
    iterations: Vec<u64>,
    is_unused: Vec<bool>,
    /// How many have run.
    lines: usize,
}

impl<'a> Rehearsal<'a> {
    fn new(scripts: &[Script<'_>], channels: &'a [Channel], timing: &'a Timing) -> Self {
        let queue = |channel: &Channel| match channel.purpose {
            Purpose::Port(_) => Queue { is_always_ready: true, ..Queue::default() },
            Purpose::Start(_) | Purpose::Finish(_) => Queue::default(),
            _ => Queue { depth: Some(if is_open(channel) { 1 } else { channel.depth }), ..Queue::default() },
        };
        let mut is_unused = vec![false; timing.operations.len()];
        for line in scripts.iter().flat_map(|script| &script.lines) {
            if let Line::Operate { number, op, .. } = *line {
                is_unused[number] = op == ChannelOp::Send || op.reads();
            }
        }
        let (queues, iterations) = (channels.iter().map(queue).collect(), vec![0; timing.loops.len()]);
        Self { channels, timing, steps: Vec::new(), queues, iterations, is_unused, lines: 0 }
    }

    fn take_turn(&mut self, task: &mut Task<'_, '_>) {
        let (Task { lines, values, at, wait }, last) = (task, self.lines + LINES_PER_TURN);
        while *at < lines.len() && self.lines < last {
            match lines[*at] {
                Line::Apply { result, operator, operands } => values.apply(result, operator, operands),
                Line::Look { result, table, index } => {
                    values.set(result, values.get(index).and_then(|index| table.get(index as usize).copied()));
                }
                Line::Operate { number, op, guard, has_item } => {
                    let happens = if let Some(guard) = guard { values.get(guard) } else { Some(1) };
                    let Some(is_some) = self.operate(number, op, happens) else {
                        return *wait = Some((self.timing.operations[number].channel, op));
                    };
                    has_item.into_iter().for_each(|has_item| values.set(has_item, Some(is_some.into())));
                    *wait = None;
                }
                Line::Start { number } => self.steps.push(Step::Iterate(number, 1)),
                Line::Restart => {
                    *at = 0;
                    continue;
                }
                Line::Enter { ref head, ref operations, .. } if values.begin(head) => {
                    if values.get(head.repeat.guard).is_none() {
                        self.timing.operations[operations.clone()]
                            .iter()
                            .for_each(|it| self.queues[it.channel].give_up());
                    }
                    self.iterations[head.number] = 1;
                    self.steps.push(Step::Enter(head.number));
                }
                Line::Enter { lines, .. } => *at += lines,
                Line::Repeat { lines: length } => {
                    let Line::Enter { head, .. } = &lines[*at - length] else { unreachable!("a loop has its head") };
                    if values.advance(head)
                        && self.iterations[head.number] < self.timing.loops[head.number].iterations[1]
                    {
                        self.iterations[head.number] += 1;
                        self.steps.push(Step::Iterate(head.number, 1));
                        *at -= length;
                    } else {
                        self.steps.push(Step::Leave(head.number));
                    }
                }
                Line::Pass(ref head) => {
                    if values.begin(head) {
                        let fewest = self.timing.loops[head.number].iterations[0];
                        let mut trips = head.repeat.counters.iter().map(|counter| values.trips(counter));
                        let counted = trips.try_fold(1, |product: u64, trips| Some(product.saturating_mul(trips?)));
                        let iterations = counted.filter(|_| values.get(head.repeat.stop) == Some(0)).unwrap_or(fewest);
                        let more = u32::try_from(iterations.saturating_sub(1)).unwrap_or(u32::MAX);
                        self.steps.extend([
                            Step::Enter(head.number),
                            Step::Iterate(head.number, more),
                            Step::Leave(head.number),
                        ]);
                        head.repeat.results().for_each(|result| values.set(result, None));
                    }
                }
            }
            *at += 1;
            self.lines += 1;
        }
    }

    /// Tells whether a read got an item, or gives nothing if the operation must wait.
    fn operate(&mut self, number: usize, op: ChannelOp, happens: Option<u64>) -> Option<bool> {
        let channel = self.timing.operations[number].channel;
        match happens {
            Some(0) => return Some(false),
            // Like an exit, an end that data decides is taken not to come.
            None if op.closes() => return Some(false),
            None => self.queues[channel].give_up(),
            Some(_) => {}
        }
        if !self.queues[channel].allows(op) {
            return self.is_joined(channel).then_some(true);
        }
        let effect = self.queues[channel].operate(op);
        self.steps.push(Step::Operate(number, effect));
        self.is_unused[number] = false;
        Some(!matches!(effect, Effect::End))
    }

    /// Whether a read of `channel` joins a task that is not running.
    fn is_joined(&self, channel: usize) -> bool {
        let Purpose::Finish(task) = self.channels[channel].purpose else { return false };
        let mut starts = self.channels.iter().zip(&self.queues).filter(|(it, _)| it.purpose == Purpose::Start(task));
        starts.all(|(_, start)| start.pushes == self.queues[channel].pops)
    }

    /// Doubles the smallest full channel on each cycle of waiting tasks, and tells whether there was one.
    fn end_deadlocks(&mut self, tasks: &[Task<'_, '_>]) -> bool {
        let waits = tasks.iter().map(|task| task.wait.filter(|&(channel, op)| !self.queues[channel].allows(op)));
        let waits = Vec::from_iter(waits);
        let awaited = |task: usize| {
            let ends = waits[task].map(|(channel, op)| (&self.channels[channel], op.reads()));
            ends.into_iter().flat_map(|(channel, reads)| if reads { &channel.senders } else { &channel.receivers })
        };
        let mut full = Vec::from_iter((0..tasks.len()).filter_map(|task| match waits[task] {
            Some((channel, ChannelOp::Send)) if is_open(&self.channels[channel]) => Some((channel, task)),
            _ => None,
        }));
        full.sort_by_key(|&(channel, _)| self.queues[channel].depth);
        let mut freed = BTreeSet::new();
        for (channel, sender) in full {
            // It is deadlocked if it waits for itself, and no task that it waits for can run.
            let (mut reached, mut pending) = (BTreeSet::new(), vec![sender]);
            while let Some(task) = pending.pop() {
                pending.extend(awaited(task).filter(|&&other| reached.insert(other)));
            }
            if reached.contains(&sender) && reached.iter().all(|task| waits[*task].is_some() && !freed.contains(task)) {
                freed.insert(sender);
                match &mut self.queues[channel].depth {
                    Some(depth) if *depth < DEEPEST_COMPUTED => *depth *= 2,
                    _ => self.queues[channel].give_up(),
                }
            }
        }
        !freed.is_empty()
    }
}

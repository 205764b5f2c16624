//! Builds the channels between the cores of a design, and starts and joins its tasks.
//!
//! ```text
//! parent ─ start channel ─▶ launch ─▶ core ─▶ its stores are written ─▶ finish channel ─▶ parent
//! ```
//!
//! A task runs from the item in its start channel until memory has all that it stored. Its parent's join is a receive
//! that waits for that.

use super::graph::{Channel, ChannelProbes, ChannelWait, Purpose, StreamProbes};
use super::ports;
use crate::core::{Access, Ends};
use crate::interface::signature::Signature;
use crate::ir::ChannelOp;
use hdl_lib::netlist::{Builder, Forward, Wire};
use hdl_lib::parts::channel::{self, Actions, Status};

/// The wires of all channels and tasks, which the cores read before they are built.
pub(super) struct Network<'h, 'a> {
    hw: &'h Builder,
    channels: &'a [Channel],
    pending: Vec<[Forward<'h>; 7]>,
    /// For each task, whether it has started and not yet finished.
    running: Vec<Forward<'h>>,
    halt: Wire<'h>,
}

impl<'h, 'a> Network<'h, 'a> {
    pub fn new(channels: &'a [Channel], tasks: usize, halt: Wire<'h>) -> Self {
        let hw = halt.builder();
        let wires = |channel: &Channel| [1, 1, 1, channel.bits(), 1, 1, 1].map(|width| hw.forward(width));
        let running = (0..tasks).map(|_| hw.forward(1)).collect();
        Self { hw, channels, pending: channels.iter().map(wires).collect(), running, halt }
    }

    /// What the cores see of each channel.
    pub fn ends(&self) -> Vec<Ends<'h>> {
        let ends = |(number, data): (usize, &Channel)| Ends {
            name: data.name.clone(),
            status: self.status(number),
            is_handed_on: data.receivers.len() > 1,
            start: if let Purpose::Finish(task) = data.purpose { Some(self.start_channel(task)) } else { None },
        };
        self.channels.iter().enumerate().map(ends).collect()
    }

    fn status(&self, channel: usize) -> Status<'h> {
        let [has_room, has_item, can_read, item, is_idle, pushes, pops] = self.pending[channel].map(|wire| *wire);
        Status { has_room, has_item, can_read, item, is_idle, pushes, pops }
    }

    fn start_channel(&self, task: usize) -> usize {
        self.channels.iter().position(|it| it.purpose == Purpose::Start(task)).expect("it is spawned")
    }

    /// The pulse that starts a spawned task.
    pub fn start(&self, task: usize) -> Wire<'h> {
        self.status(self.start_channel(task)).has_item & !*self.running[task] & !self.halt
    }

    /// A task runs from a pulse on `start` to one on `done`.
    pub fn run(&self, task: usize, start: Wire<'h>, done: Wire<'h>) {
        let is_running = self.hw.state("is_running", 1, 0);
        self.running[task].drive(is_running.set(start | *is_running & !done));
    }

    /// Builds the channels, given each task's `accesses` and the pulse of a `launch`. Gives the pulse at its end.
    pub fn connect(
        self,
        signature: &Signature,
        launch: Wire<'h>,
        accesses: &[Vec<Access<'h>>],
    ) -> (Wire<'h>, StreamProbes) {
        let hw = self.hw;
        let mut users = vec![Vec::new(); self.channels.len()];
        accesses.iter().flatten().for_each(|access| users[access.channel].push(access));
        for (number, (data, users)) in self.channels.iter().zip(users).enumerate() {
            let build = || self.channel(signature, data, self.actions(data, launch, &users));
            let status = hw.for_site(data.site, || hw.module(&data.name, &data.description(), build));
            let Status { has_room, has_item, can_read, item, is_idle, pushes, pops } = status;
            let wires = [has_room, has_item, can_read, item, is_idle, pushes, pops];
            self.pending[number].iter().zip(wires).for_each(|(pending, wire)| pending.drive(wire));
        }

        let statuses = || (0..self.channels.len()).map(|number| self.status(number));
        let is_over = hw.all(self.running.iter().map(|&it| !*it).chain(statuses().map(|status| status.is_idle)));
        let is_launched = hw.state("is_launched", 1, 0);
        let done = (*is_launched & is_over).delayed_state(1).named("done");
        is_launched.set(launch | *is_launched & !is_over);

        let wait = |(task, access): (usize, &Access<'h>)| {
            let Access { channel, op, site, waits, .. } = *access;
            waits.as_constant().is_none().then(|| ChannelWait { task, channel, op, site, probe: hw.probe(waits) })
        };
        let by_task = accesses.iter().enumerate().flat_map(|(task, own)| own.iter().map(move |access| (task, access)));
        let probes = StreamProbes {
            channels: statuses()
                .map(|it| ChannelProbes { pushes: hw.probe(it.pushes), pops: hw.probe(it.pops) })
                .collect(),
            waits: by_task.filter_map(wait).collect(),
            running: self.running.iter().map(|&it| hw.probe(*it)).collect(),
            finished: hw.probe(done),
        };
        (done, probes)
    }

    /// The order of the program sees to it that no two `users` of one end act in the same cycle.
    fn actions(&self, data: &Channel, launch: Wire<'h>, users: &[&Access<'h>]) -> Actions<'h> {
        let hw = self.hw;
        let of = |op: ChannelOp| users.iter().filter(move |access| access.op == op);
        let any = |op: ChannelOp| hw.any(of(op).map(|access| access.happens));
        let items = Vec::from_iter(of(ChannelOp::Send).map(|access| (access.happens, access.item)));
        Actions {
            push: any(ChannelOp::Send),
            item: if items.is_empty() { hw.constant(0, data.bits()) } else { hw.one_hot(items) },
            pop: any(ChannelOp::Recv),
            close_sender: any(ChannelOp::CloseSender),
            close_receiver: any(ChannelOp::CloseReceiver),
            open: launch | any(ChannelOp::Open) & !self.halt,
            halt: self.halt,
        }
    }

    fn channel(&self, signature: &Signature, data: &Channel, actions: Actions<'h>) -> Status<'h> {
        match data.purpose {
            Purpose::Port(param) => ports::build(signature, param, actions),
            Purpose::Finish(task) => Status { can_read: !*self.running[task], ..channel::channel(data.depth, actions) },
            Purpose::Declared | Purpose::Start(_) | Purpose::Array => channel::channel(data.depth, actions),
        }
    }
}

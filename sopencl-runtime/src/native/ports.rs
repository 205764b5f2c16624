//! A kernel's stream parameters in a native run: how they end, and whether a free-running kernel starts again.

use crate::arguments::{Argument, Role, Stream};
use crate::stream::Link;

/// What an output may collect. An endless source of wide items would fill the host's memory before its fuel is spent.
const MOST_OUTPUT_BYTES: usize = 512 << 20;

pub(super) struct Ports(Vec<Port>);

struct Port {
    position: usize,
    link: Link,
    stream: Stream,
    is_input: bool,
    /// How many items it had when the run began, and when the launch did.
    at_first: usize,
    at_launch: usize,
}

impl Port {
    fn count(&self) -> usize {
        self.link.lock().items.count()
    }
}

impl Ports {
    pub fn new(arguments: &[Argument]) -> Self {
        let ports = arguments.iter().enumerate().filter_map(|(position, argument)| {
            let (Role::Receiver(stream) | Role::Sender(stream)) = argument.role else { return None };
            let (link, is_input) = (argument.elements.link()?, matches!(argument.role, Role::Receiver(_)));
            let mut queue = link.lock();
            // The host's plain stream ends after its items, but a stream of beats never does.
            queue.sender.is_dropped = is_input && !stream.is_beat;
            let most = MOST_OUTPUT_BYTES / stream.item_bytes;
            (queue.name, queue.capacity, queue.limit) = (argument.name, most, most);
            drop(queue);
            let count = argument.elements.length();
            Some(Port { position, link, stream, is_input, at_first: count, at_launch: count })
        });
        Self(ports.collect())
    }

    /// Whether another launch follows the one that has returned. It must be sure to differ from that one.
    pub fn launch_again(&mut self) -> bool {
        let inputs = || self.0.iter().filter(|port| port.is_input);
        let goes_on = inputs().all(|port| port.stream.is_beat)
            && inputs().any(|port| port.count() < port.at_launch)
            && inputs().any(|port| port.count() > 0);
        self.0.iter_mut().for_each(|port| port.at_launch = port.count());
        goes_on
    }

    /// The most items that went through one port.
    pub fn most_items(&self) -> u64 {
        self.0.iter().map(|port| port.count().abs_diff(port.at_first)).max().unwrap_or(0) as u64
    }

    /// The plain outputs that a starved launch has sent to and not closed, by position. Each holds its last item back.
    pub fn holding_back(&self) -> Vec<usize> {
        let holds = |port: &&Port| {
            let sender = port.link.lock().sender;
            let is_open = !sender.is_dropped || sender.last_owner.is_some();
            !port.is_input && !port.stream.is_beat && is_open && port.count() > port.at_launch
        };
        self.0.iter().filter(holds).map(|port| port.position).collect()
    }
}

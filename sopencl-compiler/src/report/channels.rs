//! What the report says of each channel that the kernel names: who uses its ends, and how deep it is and why.

use super::task::TaskReport;
use crate::Site;
use crate::interface::signature::{Direction, ParamKind};
use crate::system::accelerator::Accelerator;
use crate::system::graph::{Channel, DepthReason, Purpose};
use std::collections::BTreeSet;
use std::fmt;

#[derive(Clone, Debug)]
pub(crate) struct ChannelReport {
    /// Its position among all channels of the design.
    pub number: usize,
    pub name: String,
    pub site: Site,
    /// What the pins begin with, if it is a port.
    pub port: Option<String>,
    pub from: String,
    pub to: String,
    pub bits: u32,
    pub depth: u32,
    pub reason: DepthReason,
}

/// Leaves out the channels that the compiler adds to start and join tasks.
pub(super) fn describe(accelerator: &Accelerator, tasks: &[TaskReport]) -> Vec<ChannelReport> {
    let users = |users: &BTreeSet<usize>| match users.is_empty() {
        true => "no task".into(),
        false => Vec::from_iter(users.iter().map(|&task| &*tasks[task].title)).join(" then "),
    };
    let report = |(number, channel): (usize, &Channel)| {
        let (mut from, mut to) = (users(&channel.senders), users(&channel.receivers));
        let port = match channel.purpose {
            Purpose::Declared => None,
            Purpose::Port(param) => {
                let kind = accelerator.signature.params[param].kind;
                let is_input = matches!(kind, ParamKind::Stream(port) if port.direction == Direction::In);
                *(if is_input { &mut from } else { &mut to }) = accelerator.port_prefix(param);
                Some(accelerator.port_prefix(param))
            }
            _ => return None,
        };
        let Channel { site, depth, reason, .. } = *channel;
        Some(ChannelReport {
            number,
            name: channel.name.clone(),
            site,
            port,
            from,
            to,
            bits: channel.bits(),
            depth,
            reason,
        })
    };
    accelerator.channels.iter().enumerate().filter_map(report).collect()
}

impl ChannelReport {
    /// Why it has its depth.
    pub fn why(&self) -> String {
        match self.reason {
            DepthReason::Asked(items) => format!("for `sync_channel({items})`"),
            DepthReason::Computed => "from the rates of the tasks".into(),
            DepthReason::Default => "the default".into(),
        }
    }
}

impl fmt::Display for ChannelReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, site, from, to, bits, depth, .. } = self;
        write!(f, "`{name}` at {site}: from {from} to {to}, {bits} bits, room for {depth}, {}", self.why())
    }
}

//! What is known of each channel of a design.

use crate::Site;
use crate::interface::signature::Param;
use std::collections::BTreeSet;

#[derive(Clone, Debug)]
pub struct Channel {
    /// That of its receiver's variable, or of its parameter.
    pub name: String,
    /// Where it is made.
    pub site: Site,
    pub purpose: Purpose,
    /// The width of each word of an item.
    pub words: Vec<u32>,
    /// The items that it has room for: a power of two.
    pub depth: u32,
    pub reason: DepthReason,
    /// The tasks that use each end, one after another. Pins are no task.
    pub senders: BTreeSet<usize>,
    pub receivers: BTreeSet<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// `channel` or `sync_channel` made it. Those of one line come in the order in which they are made.
    Declared,
    Port(Param),
    /// Starts this task, with the values that it captures.
    Start(usize),
    /// Gives back what this task has computed, once it has finished.
    Finish(usize),
    /// Carries an array that a task borrows, to it or back.
    Array,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DepthReason {
    /// `sync_channel` asked for so many items.
    Asked(u32),
    /// It follows from the rates of the tasks.
    Computed,
    Default,
}

impl Channel {
    pub(super) fn new(name: &str, site: Site, purpose: Purpose, depth: u32) -> Self {
        let (words, senders, receivers) = Default::default();
        Self { name: name.into(), site, purpose, words, depth, reason: DepthReason::Default, senders, receivers }
    }

    /// The comment of its module.
    pub fn description(&self) -> String {
        format!("The channel `{}`, from {}.", self.name, self.site)
    }

    /// The width of an item.
    pub fn bits(&self) -> u32 {
        self.words.iter().sum()
    }
}

//! Finds the accesses of a loop that walk through their buffers, and gives the loads among them address generators.
//!
//! ```text
//! a = load u[(y - 1) * n + x]          walk of `u`: from -n, by 1, rows n apart
//! b = load u[y * n + x]          =>    a = tap 0      b = tap 1      c = tap 2
//! c = load u[(y + 1) * n + x]
//! ```
//!
//! A *tap* takes no index. The enclosing region describes each instance instead, and the hardware fetches its words as
//! soon as the instance is known. That is right for a load that waits for no token: nothing in its own loop is ordered
//! before it, and all else that it must follow is complete before its instance starts.

mod candidate;
mod cursors;
mod descriptor;
mod gather;
mod group;
pub(super) mod pieces;

pub(super) use cursors::Cursors;
pub(super) use descriptor::Descriptors;

use super::facts::Facts;
use super::{
    AccessInputs, Action, BufferAccess, Dataflow, Header, Issue, Node, NodeKind, Obstacle, Route, TAG_BITS, TapInputs,
    Walk,
};
use crate::Config;
use crate::analysis::Effects;
use crate::config::tuning::walks::most_taps;
use crate::ir::{Loop, LoopKind, Memory, StmtKind, Value};
use candidate::Candidate;
use group::Group;
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// A buffer's place in its page and a window add less than this to an index.
const INDEX_MARGIN: u64 = 1 << 13;

/// What decides whether the accesses of one loop are walks.
pub(super) struct Finder<'a, 'k> {
    pub facts: &'a Facts<'k>,
    pub config: &'a Config,
    /// The loop and those around it, the outermost first.
    pub nest: &'a [&'k Loop],
    pub head: &'a Header,
    /// The buffers that have an ordering point.
    pub ordered: &'a BTreeSet<Memory>,
}

impl Finder<'_, '_> {
    /// Sets the route of each access to a buffer in `nodes`, and gives the walks.
    pub fn route(&self, nodes: &mut [Node], descriptors: &mut Descriptors<'_, '_>) -> Vec<Walk> {
        let mut candidates: BTreeMap<Memory, Vec<Candidate>> = BTreeMap::new();
        let awaited: HashSet<Value> = nodes.iter().flat_map(Node::uses).collect();
        let cursors = Cursors::new(self.facts, self.nest, self.head);
        for (at, node) in nodes.iter_mut().enumerate() {
            let NodeKind::Buffer(access) = node.kind else { continue };
            let outcome = match access.action {
                Action::Read if matches!(access.route, Route::Cursor { .. } | Route::OnDemand(Obstacle::Cursor(_))) => {
                    continue;
                }
                Action::Read => self
                    .candidate(descriptors.flow(), at, node, access)
                    .map(|it| candidates.entry(access.memory).or_default().push(it)),
                _ => self.gather(
                    descriptors,
                    &cursors,
                    node,
                    access,
                    node.done.is_some_and(|done| awaited.contains(&done)),
                ),
            };
            outcome.unwrap_or_else(|obstacle| set_route(node, Route::OnDemand(obstacle)));
        }
        let mut walks = Vec::new();
        let tag = self.tag(descriptors);
        for candidates in candidates.into_values() {
            for group in self.walking_groups(descriptors.flow(), nodes, &candidates) {
                for (tap, member) in group.members.iter().enumerate() {
                    self.make_tap(&mut nodes[member.load.node], Route::Tap { walk: walks.len(), tap }, tag);
                }
                let shape = self.shape(&group);
                log::debug!("{}: {shape:?}", nodes[group.first().node].site);
                walks.push(descriptors.describe(&group, shape));
            }
        }
        nodes.iter_mut().for_each(|node| self.describe_stream(descriptors, node, &mut walks));
        walks
    }

    /// Those groups of one buffer's `candidates` that become walks. The other loads are told why they do not.
    fn walking_groups(&self, flow: &Dataflow, nodes: &mut [Node], candidates: &[Candidate]) -> Vec<Group> {
        let most_taps = most_taps(self.config.bus_bits) as usize;
        let memory = candidates[0].access.memory;
        let is_own =
            |node: &&Node| matches!(node.kind, NodeKind::Buffer(it) if it.memory == memory) && node.is_server();
        let mut loops = self.repeat().body.iter().filter(|stmt| matches!(stmt.kind, StmtKind::Loop(_)));
        // A walk beside a cache would fetch the same words a second time.
        let is_cached_anyway = !self.facts.written.contains(memory)
            && (nodes.iter().filter(is_own).count() > candidates.len()
                || loops.any(|inner| Effects::of_stmt(inner).reads.contains(&memory)));
        let (obstacle, mut groups) = match (candidates.len() <= most_taps).then(|| self.groups(candidates)) {
            None => (Obstacle::ManyLoads, Vec::new()),
            Some(_) if is_cached_anyway => (Obstacle::Reuse, Vec::new()),
            Some(groups) if self.follow_each_other(flow, &groups) => (Obstacle::Reuse, Vec::new()),
            Some(groups) => (Obstacle::LongStride, groups),
        };
        candidates.iter().for_each(|load| set_route(&mut nodes[load.node], Route::OnDemand(obstacle)));
        groups.retain(|group| self.is_dense(group));
        groups
    }

    fn make_tap(&self, node: &mut Node, route: Route, tag: Value) {
        let AccessInputs { enable, rest, .. } = AccessInputs::of(&node.inputs);
        let enables = &[&[enable], rest].concat();
        node.inputs = TapInputs { ends_run: self.head.ends_run, tag, enables }.to_vec();
        set_route(node, route);
    }

    fn repeat(&self) -> &Loop {
        self.nest.last().expect("a walk is in a loop")
    }

    fn can_exit(&self) -> bool {
        self.facts.kernel.values.as_constant(self.repeat().stop) != Some(0)
    }

    fn line_bytes(&self) -> u64 {
        (self.config.bus_bits / 8).into()
    }

    /// The constant step of an access along the fastest dimension.
    fn step(&self, flow: &Dataflow, access: BufferAccess) -> Result<i64, Obstacle> {
        let motion = flow.patterns[access.pattern].motions[0].as_ref();
        self.allow(access, motion.ok_or(Obstacle::Irregular)?.stride.as_constant().ok_or(Obstacle::LongStride)?)
    }

    /// Fails if `access` cannot go ahead of its buffer's service, whatever its `step`.
    fn allow(&self, access: BufferAccess, step: i64) -> Result<i64, Obstacle> {
        match step {
            0 => Err(Obstacle::Still),
            _ if self.config.on_card.card.is_some() => Err(Obstacle::Card),
            _ if self.ordered.contains(&access.memory) => Err(Obstacle::OrderingPoint),
            // Each compute unit gets only some of the iterations.
            _ if self.repeat().kind == LoopKind::Groups && self.config.compute_units > 1 => Err(Obstacle::Irregular),
            step => Ok(step),
        }
    }

    /// Tells the instances that take turns apart.
    fn tag(&self, descriptors: &mut Descriptors<'_, '_>) -> Value {
        match self.head.issue {
            Issue::Interleaved => self.head.tag,
            _ => descriptors.emit.flow.values.constant(0, TAG_BITS),
        }
    }

    /// The low bits of an index that tell all elements of the buffer that `access` reaches apart, from those around it
    /// too. `bits` are all that are right.
    fn index_bits(access: BufferAccess, bits: u32) -> u32 {
        let elements = access.reach / u64::from(access.element_bits / 8);
        hdl_lib::bits_for(elements.saturating_add(INDEX_MARGIN)).min(bits)
    }
}

fn set_route(node: &mut Node, route: Route) {
    if let NodeKind::Buffer(access) = &mut node.kind {
        access.route = route;
    }
}

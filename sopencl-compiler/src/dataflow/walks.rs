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

use super::descriptor::Descriptors;
use super::{
    AccessInputs, Action, BufferAccess, Dataflow, Header, Issue, Node, NodeKind, Obstacle, Route, TAG_BITS, TapInputs,
    Walk,
};
use crate::Config;
use crate::analysis::{Pattern, Polynomial};
use crate::config::tuning::walks::{
    FEWEST_TAPS, LARGEST_ROW_GAP, MOST_ROWS, MOST_TAP_BITS, MOST_TAPS, SHORT_RUN_LINES, SMALLEST_RING_BYTES,
    SPECULATED_LINES, WIDEST_ROW_BYTES,
};
use crate::dataflow::facts::Facts;
use crate::ir::{Loop, LoopKind, Memory, Value};
use hdl_lib::memory::walk::{Rings, TapShape, WalkShape};
use std::collections::{BTreeMap, BTreeSet, HashSet};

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

/// A load that could be a tap.
#[derive(Clone)]
pub(super) struct Candidate {
    /// The position of its node.
    pub node: usize,
    pub access: BufferAccess,
    /// Those of its elements, but for the holes in its window.
    pub enables: Vec<Value>,
    pub step: i64,
    /// The index of its first element in the loop's first iteration.
    pub start: Polynomial,
    /// Along the loop's slower counters.
    pub strides: Vec<Polynomial>,
    /// Along the next slower dimension, of this loop or of the one around it.
    pub pitch: Option<Polynomial>,
}

/// Loads that move together. Each lies some rows and some elements from the first.
pub(super) struct Group {
    pub members: Vec<(Candidate, i64, i64)>,
}

/// How far the loop's fastest counter goes in one run.
#[derive(Clone, Copy)]
pub(super) struct Length {
    /// The counter's step.
    pub step: u64,
    /// The counter's last value is no further than this from its first.
    pub longest: u64,
    /// It is the same in all instances.
    pub is_fixed: bool,
    pub is_constant: bool,
}

impl Finder<'_, '_> {
    /// Sets the route of each access to a buffer in `nodes`, and gives the walks.
    pub fn route(&self, nodes: &mut [Node], descriptors: &mut Descriptors<'_, '_>) -> Vec<Walk> {
        let mut candidates: BTreeMap<Memory, Vec<Candidate>> = BTreeMap::new();
        let awaited: HashSet<Value> = nodes.iter().flat_map(Node::uses).collect();
        for (at, node) in nodes.iter_mut().enumerate() {
            let NodeKind::Buffer(access) = node.kind else { continue };
            let flow = descriptors.flow();
            let outcome = match access.action {
                Action::Read => self
                    .candidate(flow, at, node, access)
                    .map(|it| candidates.entry(access.memory).or_default().push(it)),
                _ => self.gather(flow, node, access, node.done.is_some_and(|done| awaited.contains(&done))),
            };
            outcome.unwrap_or_else(|obstacle| set_route(node, Route::OnDemand(obstacle)));
        }
        let mut walks = Vec::new();
        let no_tag = descriptors.emit.flow.values.constant(0, TAG_BITS);
        let tag = if self.head.issue == Issue::Interleaved { self.head.tag } else { no_tag };
        let most_taps = (MOST_TAP_BITS / self.config.bus_bits).clamp(FEWEST_TAPS, MOST_TAPS) as usize;
        for candidates in candidates.into_values() {
            let mut refuse =
                |obstacle| candidates.iter().for_each(|it| set_route(&mut nodes[it.node], Route::OnDemand(obstacle)));
            if candidates.len() > most_taps {
                refuse(Obstacle::ManyLoads);
                continue;
            }
            let groups = self.groups(&candidates);
            if self.follow_each_other(descriptors.flow(), &groups) {
                refuse(Obstacle::Reuse);
                continue;
            }
            for group in groups {
                let is_dense = self.is_dense(&group);
                for (tap, (member, ..)) in group.members.iter().enumerate() {
                    match is_dense {
                        true => self.make_tap(&mut nodes[member.node], Route::Tap { walk: walks.len(), tap }, tag),
                        false => set_route(&mut nodes[member.node], Route::OnDemand(Obstacle::LongStride)),
                    }
                }
                if is_dense {
                    let shape = self.shape(&group);
                    log::debug!("{}: {shape:?}", nodes[group.members[0].0.node].site);
                    walks.push(descriptors.describe(&group, shape, self.length().expect("a walk's loop is counted")));
                }
            }
        }
        walks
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
        match motion.ok_or(Obstacle::Irregular)?.stride.as_constant().ok_or(Obstacle::LongStride)? {
            0 => Err(Obstacle::Still),
            _ if self.config.on_card.card.is_some() => Err(Obstacle::Card),
            _ if self.ordered.contains(&access.memory) => Err(Obstacle::OrderingPoint),
            // Each compute unit gets only some of the iterations.
            _ if self.repeat().kind == LoopKind::Groups && self.config.compute_units > 1 => Err(Obstacle::Irregular),
            step => Ok(step),
        }
    }

    /// Makes a store wait for its bursts to fill, if its lines follow each other.
    fn gather(&self, flow: &Dataflow, node: &mut Node, access: BufferAccess, is_awaited: bool) -> Result<(), Obstacle> {
        let step = self.step(flow, access)?;
        let route = match self.head.issue {
            _ if access.action != Action::Write => return Err(Obstacle::OrderingPoint),
            _ if step.unsigned_abs() > access.covered(self.config.bus_bits) => return Err(Obstacle::LongStride),
            _ if is_awaited => return Err(Obstacle::Awaited),
            // These sequencers do not know which store is an instance's last.
            Issue::Interleaved | Issue::Stepwise if self.can_exit() => return Err(Obstacle::Exit),
            Issue::Interleaved => Route::Regrouped,
            _ => Route::Gathered,
        };
        node.inputs.extend((route == Route::Regrouped).then_some(self.head.tag).into_iter().chain([self.head.last]));
        set_route(node, route);
        Ok(())
    }

    fn length(&self) -> Result<Length, Obstacle> {
        let (repeat, values) = (self.repeat(), &self.facts.kernel.values);
        let counter = repeat.counters.first().ok_or(Obstacle::Exit)?;
        let step = values.as_constant(counter.step).filter(|&step| step > 0).ok_or(Obstacle::LongStride)?;
        let ranges = &self.facts.addresses.ranges;
        let distance = self.facts.distance(counter);
        let constant = distance.as_ref().and_then(Polynomial::as_constant).map(|distance| u64::from(distance as u32));
        let longest = constant.unwrap_or(ranges.get(counter.end).max.saturating_sub(ranges.get(counter.start).min));
        Ok(Length { step, longest: longest.max(1) - 1, is_fixed: distance.is_some(), is_constant: constant.is_some() })
    }

    fn candidate(&self, flow: &Dataflow, at: usize, node: &Node, access: BufferAccess) -> Result<Candidate, Obstacle> {
        let step = self.step(flow, access)?;
        let length = self.length()?;
        let pattern = &flow.patterns[access.pattern];
        let rank = self.repeat().counters.len();
        let motions: Option<Vec<_>> = pattern.motions[..rank].iter().map(Option::as_ref).collect();
        let motions = motions.ok_or(Obstacle::Irregular)?;
        let start = &motions[rank - 1].start;
        let strides: Vec<Polynomial> = motions[1..].iter().map(|motion| motion.stride.clone()).collect();
        let values = || strides.iter().chain([start]).flat_map(Polynomial::values);
        let coefficient = step.unsigned_abs() / length.step;
        if !values().all(|value| self.facts.addresses.patterns.is_invariant(value, self.nest))
            || values().any(|value| self.facts.from_arrays.contains(value))
            || !step.unsigned_abs().is_multiple_of(length.step)
            || coefficient.checked_mul(length.longest).is_none()
        {
            return Err(Obstacle::Irregular);
        }
        // What is fetched past an exit is wasted, which a launch can afford once.
        let repeats = self.facts.outer_motions(pattern, self.nest).next().is_some();
        if self.can_exit() && (repeats || self.head.issue != Issue::Speculative) {
            return Err(Obstacle::Exit);
        }
        if !node.after.is_empty() {
            return Err(Obstacle::FollowsStore);
        }
        if self.head.issue == Issue::Interleaved && !length.is_fixed {
            return Err(Obstacle::Ragged);
        }
        if !self.facts.written.contains(access.memory) {
            self.is_read_once(pattern, access, coefficient * length.longest, length)?;
        }
        let start = start.minus(&Polynomial::constant((access.elements - 1).into(), start.bits));
        let AccessInputs { enable, rest, .. } = AccessInputs::of(&node.inputs);
        let inner = rest.iter().copied().filter(|&enable| flow.values.as_constant(enable) != Some(0));
        let enables = [enable].into_iter().chain(inner).chain(rest.last().copied()).collect();
        let pitch = pattern.motions.get(1).and_then(|motion| Some(motion.as_ref()?.stride.clone()));
        Ok(Candidate { node: at, access, enables, step, start, strides, pitch })
    }

    /// Fails if later runs are likely to read what earlier ones did, which a cache would keep.
    fn is_read_once(&self, pattern: &Pattern, access: BufferAccess, span: u64, length: Length) -> Result<(), Obstacle> {
        let is_short = span.saturating_mul((access.element_bits / 8).into()) < SHORT_RUN_LINES * self.line_bytes();
        let overlap = if length.is_constant { span / 2 } else { access.covered(self.config.bus_bits) };
        for motion in self.facts.outer_motions(pattern, self.nest) {
            match motion.map(|motion| motion.stride.as_constant()) {
                Some(Some(stride)) if stride.unsigned_abs() <= overlap => return Err(Obstacle::Reuse),
                None if !length.is_fixed => return Err(Obstacle::Ragged),
                None if is_short => return Err(Obstacle::Reuse),
                _ => {}
            }
        }
        Ok(())
    }

    fn groups(&self, candidates: &[Candidate]) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        for candidate in candidates {
            let joins = |group: &mut Group| {
                let Some((row, offset)) = group.members[0].0.place_of(candidate) else { return false };
                group.members.push((candidate.clone(), row, offset));
                self.can_serve(group) || group.members.pop().is_none()
            };
            if !groups.iter_mut().any(joins) {
                groups.push(Group { members: vec![(candidate.clone(), 0, 0)] });
            }
        }
        groups
    }

    /// Whether one of a read-only buffer's `groups` is likely to read what another did a while before, which a cache
    /// would keep. So it is with the planes of a stencil in a volume, and with the rows of one over a flat range.
    fn follow_each_other(&self, flow: &Dataflow, groups: &[Group]) -> bool {
        let [Group { members }, _, ..] = groups else { return false };
        let (first, ..) = &members[0];
        let motions: Vec<_> = self.facts.outer_motions(&flow.patterns[first.access.pattern], self.nest).collect();
        let others = || groups[1..].iter().map(|group| &group.members[0].0).filter(|it| it.step == first.step);
        // Otherwise the loads of a flat range are more likely to be fields that lie in arrays of their own.
        let is_stencil = |group: &Group| {
            let looks_back = group.members[0].0.start.terms().any(|(_, coefficient)| coefficient < 0);
            looks_back || u64::from(self.shape(group).width()) > first.step.unsigned_abs()
        };
        let is_planes_apart = |other: &Candidate| {
            motions.iter().skip(1).flatten().any(|plane| {
                let distance = other.start.minus(&first.start);
                let rest = in_rows(&distance, Some(&plane.stride));
                rest.0 != 0 && in_rows(&rest.1, first.pitch.as_ref()).1.as_constant().is_some()
            })
        };
        !self.facts.written.contains(first.access.memory)
            && if motions.is_empty() {
                others().next().is_some() && groups.iter().any(is_stencil)
            } else {
                others().any(is_planes_apart)
            }
    }

    /// Whether one address generator suits all of `group`.
    fn can_serve(&self, group: &Group) -> bool {
        let spread = |place: fn(&(Candidate, i64, i64)) -> i64| {
            let places = || group.members.iter().map(place);
            places().max().unwrap_or(0).abs_diff(places().min().unwrap_or(0))
        };
        let (first, ..) = &group.members[0];
        let rows = spread(|&(_, row, _)| row);
        let is_compact = spread(|&(.., offset)| offset) <= WIDEST_ROW_BYTES / u64::from(first.access.element_bits / 8)
            && rows < MOST_ROWS.min(LARGEST_ROW_GAP * group.members.len() as u64);
        if !is_compact || rows == 0 {
            return is_compact;
        }
        let Ok(length) = self.length() else { return false };
        let shape = self.shape(group);
        let rings = Rings::new(&shape, self.config.bus_bits / 8, self.config.limits.used().burst_beats);
        // The rows of one instance can always be kept. Those of the one before only if nothing else has changed.
        let has_rows = !first.strides.is_empty() || length.is_fixed && !group.follows_stores();
        let is_fixed = |value: Value| self.facts.addresses.patterns.is_fixed(value);
        self.head.issue == Issue::Counted
            && has_rows
            && first.pitch.iter().flat_map(Polynomial::values).all(is_fixed)
            && rings.buffered_span > if length.is_fixed { 0 } else { shape.longest_span }
    }

    /// Whether the taps of each row use most of the lines that a run passes.
    fn is_dense(&self, group: &Group) -> bool {
        let mut covered: BTreeMap<i64, u64> = BTreeMap::new();
        group
            .members
            .iter()
            .for_each(|(it, row, _)| *covered.entry(*row).or_default() += it.access.covered(self.config.bus_bits));
        covered.into_values().all(|covered| group.members[0].0.step.unsigned_abs() <= covered)
    }

    /// The size of the largest ring.
    fn most_bytes(&self, group: &Group) -> u32 {
        let reach = group.members.iter().map(|(it, ..)| it.access.reach).fold(1, u64::max);
        let speculated = if self.can_exit() { SPECULATED_LINES * self.line_bytes() } else { u64::MAX };
        // Each run starts a new block, so a ring takes some room beyond the buffer.
        let needed = reach.saturating_mul(2).max(SMALLEST_RING_BYTES);
        (needed.min(speculated).min(self.config.cache_bytes.into()) as u32).next_power_of_two()
    }

    fn shape(&self, group: &Group) -> WalkShape {
        let (first, ..) = &group.members[0];
        let (top, left) = group.corner();
        let tap = |(it, row, offset): &(Candidate, i64, i64)| TapShape {
            row: (row - top) as u32,
            offset: (offset - left) as u32,
            elements: it.access.elements,
        };
        WalkShape {
            element_bytes: first.access.element_bits / 8,
            step: first.step,
            taps: group.members.iter().map(tap).collect(),
            contexts: 1,
            is_inside: false,
            may_end_early: self.can_exit(),
            longest_span: self.length().map_or(0, |length| first.step.unsigned_abs() / length.step * length.longest),
            most_bytes: self.most_bytes(group),
        }
    }
}

fn set_route(node: &mut Node, route: Route) {
    if let NodeKind::Buffer(access) = &mut node.kind {
        access.route = route;
    }
}

impl Candidate {
    /// The rows and the elements from this to `other`, if they move together.
    fn place_of(&self, other: &Self) -> Option<(i64, i64)> {
        let motion = |it: &Self| (it.access.element_bits, it.step, it.strides.clone(), it.pitch.clone());
        let distance = (motion(self) == motion(other)).then(|| other.start.minus(&self.start))?;
        let (rows, rest) = in_rows(&distance, self.pitch.as_ref());
        Some((rows, rest.as_constant()?))
    }
}

/// The nearest whole number of times that `pitch` goes into `distance`, by its last term, and what is left.
fn in_rows(distance: &Polynomial, pitch: Option<&Polynomial>) -> (i64, Polynomial) {
    let Some((pitch, (product, unit))) = pitch.and_then(|pitch| Some((pitch, pitch.terms().last()?))) else {
        return (0, distance.clone());
    };
    let amount = distance.terms().find(|&(term, _)| term == product).map_or(0, |(_, amount)| amount);
    let rows = (amount as f64 / unit as f64).round() as i64;
    (rows, distance.plus(pitch, rows.wrapping_neg()))
}

impl Group {
    /// The least row and the least offset.
    pub fn corner(&self) -> (i64, i64) {
        self.members.iter().fold((0, 0), |(top, left), &(_, row, offset)| (top.min(row), left.min(offset)))
    }

    /// The value that enables all the elements of all windows, if there is just one.
    pub fn common_enable(&self) -> Option<Value> {
        let mut enables = self.members.iter().flat_map(|(it, ..)| &it.enables).copied();
        enables.next().filter(|&first| enables.all(|other| other == first))
    }

    pub fn follows_stores(&self) -> bool {
        self.members.iter().any(|(it, ..)| it.access.follows_stores)
    }
}

//! Which loads share an address generator: those that move together, a few rows or elements apart.

use super::Finder;
use super::candidate::Candidate;
use crate::analysis::Polynomial;
use crate::config::tuning::walks::{
    LARGEST_ROW_GAP, MOST_ROWS, SMALLEST_RING_BYTES, SPECULATED_LINES, WIDEST_ROW_BYTES,
};
use crate::dataflow::{Dataflow, Issue};
use crate::ir::Value;
use hdl_lib::memory::walk::{Rings, TapShape, WalkShape};
use std::collections::BTreeMap;

/// Loads that move together. There is at least one.
pub(super) struct Group {
    pub members: Vec<Member>,
}

/// A load that lies so many rows and elements after the first of its group.
pub(super) struct Member {
    pub load: Candidate,
    row: i64,
    offset: i64,
}

impl Finder<'_, '_> {
    pub(super) fn groups(&self, candidates: &[Candidate]) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        for candidate in candidates {
            let joins = |group: &mut Group| {
                let Some((row, offset)) = group.first().place_of(candidate) else { return false };
                group.members.push(Member { load: candidate.clone(), row, offset });
                self.can_serve(group) || group.members.pop().is_none()
            };
            if !groups.iter_mut().any(joins) {
                groups.push(Group { members: vec![Member { load: candidate.clone(), row: 0, offset: 0 }] });
            }
        }
        groups
    }

    /// Whether one of a read-only buffer's `groups` is likely to read what another did a while before, which a cache
    /// would keep. So it is with the planes of a stencil in a volume, and with the rows of one over a flat range.
    pub(super) fn follow_each_other(&self, flow: &Dataflow, groups: &[Group]) -> bool {
        let first = groups[0].first();
        let motions: Vec<_> = self.facts.outer_motions(&flow.patterns[first.access.pattern], self.nest).collect();
        let others = || groups[1..].iter().map(Group::first).filter(|it| it.step == first.step);
        // Otherwise the loads of a flat range are more likely to be fields that lie in arrays of their own.
        let is_stencil = |group: &Group| {
            let looks_back = group.first().start.terms().any(|(_, coefficient)| coefficient < 0);
            looks_back || u64::from(self.shape(group).width()) > first.step.unsigned_abs()
        };
        let is_planes_apart = |other: &Candidate| {
            motions.iter().skip(1).flatten().any(|plane| {
                let (planes, rest) = in_rows(&other.start.minus(&first.start), Some(&plane.stride));
                let (_, rest) = in_rows(&rest, first.pitch.as_ref());
                planes != 0 && rest.as_constant().is_some()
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
        let spread = |place: fn(&Member) -> i64| {
            let places = || group.members.iter().map(place);
            places().max().unwrap_or(0).abs_diff(places().min().unwrap_or(0))
        };
        let first @ Candidate { length, .. } = group.first();
        let rows = spread(|member| member.row);
        let is_compact = spread(|member| member.offset) <= WIDEST_ROW_BYTES / u64::from(first.access.element_bits / 8)
            && rows < MOST_ROWS.min(LARGEST_ROW_GAP * group.members.len() as u64);
        if !is_compact || rows == 0 {
            return is_compact;
        }
        let shape = self.shape(group);
        let rings = Rings::new(&shape, self.config.bus());
        // The rows of one instance can always be kept. Those of the one before only if nothing else has changed.
        let has_rows = !first.strides.is_empty() || length.is_fixed && !group.follows_stores();
        let is_fixed = |value: Value| self.facts.addresses.patterns.is_fixed(value);
        self.head.issue == Issue::Counted
            && has_rows
            && first.pitch.iter().flat_map(Polynomial::values).all(is_fixed)
            && rings.buffered_span > if length.is_fixed { 0 } else { shape.longest_span }
    }

    /// Whether the taps of each row use most of the lines that a run passes.
    pub(super) fn is_dense(&self, group: &Group) -> bool {
        let mut covered: BTreeMap<i64, u64> = BTreeMap::new();
        for Member { load, row, .. } in &group.members {
            *covered.entry(*row).or_default() += load.access.covered(self.config.bus_bits);
        }
        covered.into_values().all(|covered| group.first().step.unsigned_abs() <= covered)
    }

    /// The size of the largest ring.
    fn most_bytes(&self, group: &Group) -> u32 {
        let reach = group.members.iter().map(|member| member.load.access.reach).fold(1, u64::max);
        let speculated = if self.can_exit() { SPECULATED_LINES * self.line_bytes() } else { u64::MAX };
        // Each run starts a new block, so a ring takes some room beyond the buffer.
        let needed = reach.saturating_mul(2).max(SMALLEST_RING_BYTES);
        (needed.min(speculated).min(self.config.cache_bytes.into()) as u32).next_power_of_two()
    }

    pub(super) fn shape(&self, group: &Group) -> WalkShape {
        let first = group.first();
        let (top, left) = group.corner();
        let tap = |Member { load, row, offset }: &Member| TapShape {
            row: (row - top) as u32,
            offset: (offset - left) as u32,
            elements: load.access.elements,
        };
        WalkShape {
            element_bytes: first.access.element_bits / 8,
            step: first.step,
            taps: group.members.iter().map(tap).collect(),
            contexts: 1,
            is_inside: false,
            has_one_run: self.head.has_one_run,
            has_one_span: false,
            piece_bytes: self.config.bus_bits / 8,
            pitch: first.pitch.as_ref().and_then(Polynomial::as_constant).map(i64::unsigned_abs),
            longest_span: first.step.unsigned_abs() / first.length.step * first.length.longest,
            most_bytes: self.most_bytes(group),
        }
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
    pub fn first(&self) -> &Candidate {
        &self.members[0].load
    }

    /// The least row and the least offset.
    pub fn corner(&self) -> (i64, i64) {
        self.members.iter().fold((0, 0), |(top, left), member| (top.min(member.row), left.min(member.offset)))
    }

    /// The value that enables all the elements of all windows, if there is just one.
    pub fn common_enable(&self) -> Option<Value> {
        let mut enables = self.members.iter().flat_map(|member| &member.load.enables).copied();
        enables.next().filter(|&first| enables.all(|other| other == first))
    }

    pub fn follows_stores(&self) -> bool {
        self.members.iter().any(|member| member.load.access.follows_stores)
    }
}

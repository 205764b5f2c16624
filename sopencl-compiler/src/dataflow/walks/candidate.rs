//! Whether one load could be the tap of a walk.

use super::Finder;
use crate::analysis::{Pattern, Polynomial};
use crate::config::tuning::walks::SHORT_RUN_LINES;
use crate::dataflow::{AccessInputs, BufferAccess, Dataflow, Issue, Node, Obstacle};
use crate::ir::{LoopKind, Value};

/// A load that could be a tap.
#[derive(Clone)]
pub(super) struct Candidate {
    /// The position of its node.
    pub node: usize,
    pub access: BufferAccess,
    /// Those of its elements, but for the holes in its window.
    pub enables: Vec<Value>,
    pub step: i64,
    pub length: Length,
    /// The index of its first element in the loop's first iteration.
    pub start: Polynomial,
    /// Along the loop's slower counters.
    pub strides: Vec<Polynomial>,
    /// Along the next slower dimension, of this loop or of the one around it.
    pub pitch: Option<Polynomial>,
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
    fn length(&self) -> Result<Length, Obstacle> {
        let (repeat, values) = (self.repeat(), &self.facts.kernel.values);
        let counter = repeat.counters.first().ok_or(Obstacle::Exit)?;
        let step = values.as_constant(counter.step).filter(|&step| step > 0).ok_or(Obstacle::LongStride)?;
        let ranges = &self.facts.addresses.ranges;
        let distance = self.facts.distance(counter);
        let constant = distance.as_ref().and_then(|it| Some(it.as_constant()? as u64 & hdl_lib::mask(it.bits)));
        let longest = constant.unwrap_or(ranges.get(counter.end).max.saturating_sub(ranges.get(counter.start).min));
        Ok(Length { step, longest: longest.max(1) - 1, is_fixed: distance.is_some(), is_constant: constant.is_some() })
    }

    pub(super) fn candidate(
        &self,
        flow: &Dataflow,
        at: usize,
        node: &Node,
        access: BufferAccess,
    ) -> Result<Candidate, Obstacle> {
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
        if self.can_exit() && !(self.head.has_one_run && self.head.issue == Issue::Speculative) {
            return Err(Obstacle::Exit);
        }
        if !node.after.is_empty() {
            return Err(Obstacle::FollowsStore);
        }
        if self.head.issue == Issue::Interleaved && !length.is_fixed {
            return Err(Obstacle::Ragged);
        }
        // A tile has taken the place of a cache.
        if !self.facts.written.contains(access.memory) && self.repeat().kind != LoopKind::Tiled {
            self.is_read_once(pattern, access, coefficient * length.longest, length)?;
        }
        let start = start.minus(&Polynomial::constant((access.elements - 1).into(), start.bits));
        let AccessInputs { enable, rest, .. } = AccessInputs::of(&node.inputs);
        let inner = rest.iter().copied().filter(|&enable| flow.values.as_constant(enable) != Some(0));
        let enables = [enable].into_iter().chain(inner).chain(rest.last().copied()).collect();
        let pitch = pattern.motions.get(1).and_then(|motion| Some(motion.as_ref()?.stride.clone()));
        Ok(Candidate { node: at, access, enables, step, length, start, strides, pitch })
    }

    /// Fails if a cache would do better: later runs are likely to read the words or the blocks that earlier ones did.
    fn is_read_once(&self, pattern: &Pattern, access: BufferAccess, span: u64, length: Length) -> Result<(), Obstacle> {
        let is_short = span.saturating_mul((access.element_bits / 8).into()) < SHORT_RUN_LINES * self.line_bytes();
        let overlap = if length.is_constant { span / 2 } else { access.covered(self.config.bus_bits) };
        for motion in self.facts.outer_motions(pattern, self.nest) {
            match motion.map(|motion| motion.stride.as_constant()) {
                Some(Some(stride)) if stride.unsigned_abs() <= overlap => return Err(Obstacle::Reuse),
                None if is_short || !length.is_fixed => return Err(Obstacle::Ragged),
                _ => {}
            }
        }
        Ok(())
    }
}

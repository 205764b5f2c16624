//! What a loop carries from one iteration to a later one through a memory, and in which direction.
//!
//! Every part of the hardware serves its iterations in order. So if a store waits for a load of its own iteration, it
//! has also waited for that load in all earlier ones. A dependence that runs *forward* through the code thus needs no
//! more than that, and iterations still overlap. Only one that runs *backward* makes a recurrence.

use super::{Nests, Reference};
use crate::analysis::Polynomial;
use crate::ir::{Carries, Loop, Memory, StmtKind};
use std::collections::BTreeMap;
use std::ptr;

/// A reference, and another that may touch its word in a later iteration. One of them writes.
pub struct Dependence<'r, 'k> {
    pub source: &'r Reference<'k>,
    pub sink: &'r Reference<'k>,
    pub is_forward: bool,
}

impl<'k> Nests<'k> {
    /// For each memory that the last loop of `nest` writes. That loop is sequential.
    pub fn carries(&self, nest: &[&'k Loop]) -> BTreeMap<Memory, Carries> {
        self.carries_through(nest, |_| true)
    }

    /// The same for only those that are `wanted`.
    pub fn carries_through(&self, nest: &[&'k Loop], wanted: impl Fn(Memory) -> bool) -> BTreeMap<Memory, Carries> {
        let of_memory = |references: Vec<Reference<'k>>| {
            let mut carries = Carries::Nothing;
            for dependence in self.dependences(nest, &references) {
                match dependence.is_forward {
                    true => carries = carries.max(Carries::Forward),
                    false if self.trails(nest, &references, &dependence) => carries = Carries::Trailing,
                    false if self.meet_in_columns(nest, &references) => return Carries::Rows,
                    false => return Carries::Backward,
                }
            }
            carries
        };
        let written = self.written(nest).into_iter().filter(|&(memory, _)| wanted(memory));
        written.map(|(memory, references)| (memory, references.map_or(Carries::Backward, of_memory))).collect()
    }

    /// Those among `references`, to one memory, that the last loop of `nest` carries.
    pub fn dependences<'r>(
        &self,
        nest: &[&'k Loop],
        references: &'r [Reference<'k>],
    ) -> impl Iterator<Item = Dependence<'r, 'k>> {
        let numbered = || references.iter().enumerate();
        let pairs = numbered().flat_map(move |source| numbered().map(move |sink| (source, sink)));
        pairs.filter_map(move |((from, source), (to, sink))| {
            let meet = || self.pair(nest, source, sink).may_meet_later(nest[nest.len() - 1]);
            // Side by side, only a write is made to wait for a load. Other ties would cost more than they gain.
            let are_side_by_side = ptr::eq(source.nest[source.nest.len() - 1], sink.nest[sink.nest.len() - 1]);
            let is_forward = from == to || from < to && !(are_side_by_side && source.writes());
            ((source.writes() || sink.writes()) && meet()).then_some(Dependence { source, sink, is_forward })
        })
    }

    /// Whether `references` are as [`Carries::Rows`] says.
    fn meet_in_columns(&self, nest: &[&'k Loop], references: &[Reference<'k>]) -> bool {
        let [fastest, _, ..] = nest[nest.len() - 1].counters[..] else { return false };
        self.dependences(nest, references).all(|Dependence { source, sink, .. }| {
            let pair = self.pair(nest, source, sink);
            let distance = pair.distance(fastest.index);
            !pair.clone().with_at_least(&distance, 1).may_meet() && !pair.with_at_most(&distance, -1).may_meet()
        })
    }

    /// Whether `dependence` is as [`Carries::Trailing`] says.
    fn trails(&self, nest: &[&'k Loop], all: &[Reference<'k>], dependence: &Dependence<'_, 'k>) -> bool {
        let Dependence { source, sink, .. } = *dependence;
        let (outer, Some(&inner)) = (nest[nest.len() - 1], sink.nest.get(nest.len())) else { return false };
        let (&[rows], &[columns]) = (&outer.counters[..], &inner.counters[..]) else { return false };
        let constant = |value| self.kernel.values.as_constant(value);
        let is_inside = |reference: &Reference<'k>| reference.nest.len() > nest.len();
        let is_only_reader =
            |reference: &Reference<'k>| ptr::eq(reference.nest[nest.len()], inner) && !reference.writes();
        let end = self.whole(nest, columns.end);
        matches!(source.stmt.kind, StmtKind::Store { .. })
            && all.iter().filter(|it| is_inside(it)).all(is_only_reader)
            && [rows.step, columns.step].map(constant) == [Some(1); 2]
            && [outer.stop, inner.stop].map(constant) == [Some(0); 2]
            && self.is_invariant(columns.start, nest)
            && end.minus(&Polynomial::value(rows.index, u64::BITS)).values().all(|it| self.is_invariant(it, nest))
            && {
                let pair = self.pair(nest, source, sink);
                let beyond = end.minus(&pair.of_second(&self.whole(&[], columns.index)));
                !pair.with_at_least(&beyond, 1).may_meet_later(outer)
            }
    }
}

//! Whether one store can be gathered into whole bursts.

use super::cursors::Cursors;
use super::{Descriptors, Finder, set_route};
use crate::dataflow::{Action, BufferAccess, Course, GatherInputs, Gathering, Issue, Node, Obstacle, Route};
use crate::ir::Value;
use hdl_lib::memory::gather::GatherShape;

impl Finder<'_, '_> {
    /// Gathers a store if its lines follow each other, and no other access of its loop waits for it.
    pub(super) fn gather(
        &self,
        descriptors: &mut Descriptors<'_, '_>,
        cursors: &Cursors<'_, '_>,
        node: &mut Node,
        access: BufferAccess,
        is_followed: bool,
    ) -> Result<(), Obstacle> {
        let is_sorted = self.head.issue == Issue::Interleaved;
        // The memory system does not know of the stores that are still being sorted.
        let is_awaited = is_sorted || self.facts.is_touched_after(access.memory, self.nest);
        let at_cursor = cursors.store_step(&descriptors.flow().patterns[access.pattern].index).filter(|_| !is_sorted);
        let (course, step) = match (self.step(descriptors.flow(), access), at_cursor) {
            (Err(Obstacle::Irregular), Some(step)) => (Course::Cursor, self.allow(access, step)?),
            // A cursor mostly goes on where the last instance left it, and a burst then can too.
            (Ok(_), Some(step)) if !self.head.has_one_run && !is_awaited => (Course::Cursor, step),
            (Ok(step @ ..0), _) => (Course::Backward, step.saturating_neg()),
            (step, _) => (Course::Forward, step?),
        };
        let shape = GatherShape {
            element_bytes: access.element_bits / 8,
            elements: access.elements,
            step: step as u32,
            piece_bytes: self.config.bus_bits / 8,
            is_steady: false,
        };
        match self.head.issue {
            _ if access.action != Action::Write => return Err(Obstacle::OrderingPoint),
            _ if self.facts.kernel.signature.may_starve() => return Err(Obstacle::Starving),
            _ if step.unsigned_abs() > access.covered(self.config.bus_bits) => return Err(Obstacle::LongStride),
            _ if step < i64::from(access.elements) || !shape.suits() => return Err(Obstacle::Uneven),
            // Turning a run round takes as long again, which each instance would have to wait for.
            _ if course == Course::Backward && is_awaited && !self.head.has_one_run => return Err(Obstacle::Uneven),
            _ if is_followed => return Err(Obstacle::Awaited),
            _ if course == Course::Cursor && !is_awaited => {}
            // These sequencers do not know which store is an instance's last.
            Issue::Interleaved | Issue::Stepwise if self.can_exit() => return Err(Obstacle::Exit),
            _ => {}
        }
        let index_bits = Self::index_bits(access, descriptors.flow().patterns[access.pattern].index.bits);
        let (index, window) = node.inputs.split_first().expect("a store has an index");
        let enables = &window[..access.elements as usize];
        let start = (course == Course::Forward).then(|| self.steady_start(descriptors, access, enables, index_bits));
        let start = start.flatten();
        let always = descriptors.emit.flow.values.bit(true);
        let inputs = GatherInputs {
            index: start.unwrap_or(*index),
            is_live: if course == Course::Cursor { self.head.live } else { always },
            ends_run: if course == Course::Cursor { always } else { self.head.ends_run },
            tag: self.tag(descriptors),
            is_last: self.head.last,
            window,
        };
        node.inputs = inputs.to_vec();
        let shape = GatherShape { is_steady: start.is_some(), ..shape };
        set_route(node, Route::Gathered(Gathering { shape, course, index_bits, is_sorted, is_awaited }));
        Ok(())
    }

    /// The index at which every run of the launch starts, if there is one. The loop then need not compute any.
    fn steady_start(
        &self,
        descriptors: &mut Descriptors<'_, '_>,
        access: BufferAccess,
        enables: &[Value],
        index_bits: u32,
    ) -> Option<Value> {
        let start = descriptors.flow().patterns[access.pattern].motions[0].as_ref()?.start.clone();
        // A run begins at its first store that enables anything.
        let has_no_gap = !enables.iter().any(|&enable| descriptors.is_varying(enable));
        let is_fixed = start.values().all(|value| descriptors.emit.is_fixed(value));
        (has_no_gap && is_fixed && self.head.issue != Issue::Interleaved)
            .then(|| descriptors.low_bits(&start, index_bits))
    }
}

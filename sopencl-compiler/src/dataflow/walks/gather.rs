//! Whether one store can be gathered into whole bursts.

use super::{Descriptors, Finder, set_route};
use crate::dataflow::{Action, BufferAccess, GatherInputs, Gathering, Issue, Node, Obstacle, Route};
use crate::ir::Value;
use hdl_lib::memory::gather::GatherShape;

impl Finder<'_, '_> {
    /// Gathers a store if its lines follow each other, and no other access of its loop waits for it.
    pub(super) fn gather(
        &self,
        descriptors: &mut Descriptors<'_, '_>,
        node: &mut Node,
        access: BufferAccess,
        is_followed: bool,
    ) -> Result<(), Obstacle> {
        let step = self.step(descriptors.flow(), access)?;
        let shape = GatherShape {
            element_bytes: access.element_bits / 8,
            elements: access.elements,
            step: step as u32,
            piece_bytes: self.config.bus_bits / 8,
            is_steady: false,
        };
        match self.head.issue {
            _ if access.action != Action::Write => return Err(Obstacle::OrderingPoint),
            _ if step.unsigned_abs() > access.covered(self.config.bus_bits) => return Err(Obstacle::LongStride),
            _ if step < access.elements.into() || !shape.suits() => return Err(Obstacle::Uneven),
            _ if is_followed => return Err(Obstacle::Awaited),
            // These sequencers do not know which store is an instance's last.
            Issue::Interleaved | Issue::Stepwise if self.can_exit() => return Err(Obstacle::Exit),
            _ => {}
        }
        let is_sorted = self.head.issue == Issue::Interleaved;
        // The memory system does not know of the stores that are still being sorted.
        let is_awaited = is_sorted || self.facts.is_touched_after(access.memory, self.nest);
        let index_bits = Self::index_bits(access, descriptors.flow().patterns[access.pattern].index.bits);
        let (index, window) = node.inputs.split_first().expect("a store has an index");
        let start = self.steady_start(descriptors, access, &window[..access.elements as usize], index_bits);
        let inputs = GatherInputs {
            index: start.unwrap_or(*index),
            ends_run: self.head.ends_run,
            tag: self.tag(descriptors),
            is_last: self.head.last,
            window,
        };
        node.inputs = inputs.to_vec();
        let shape = GatherShape { is_steady: start.is_some(), ..shape };
        set_route(node, Route::Gathered(Gathering { shape, index_bits, is_sorted, is_awaited }));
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

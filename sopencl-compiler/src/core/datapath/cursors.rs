//! The loads of a slice that read the window of a cursor.

use super::Slice;
use crate::dataflow::{CursorInputs, Node, NodeKind};
use hdl_lib::memory::cursor::Reader;

impl Slice<'_, '_, '_> {
    /// Reads the window of `node` in `cycle`, and holds each token back until that is sure to have its words.
    pub(super) fn read_window(&mut self, cycle: u32, node: &Node) {
        let NodeKind::Buffer(access) = node.kind else { unreachable!("only a load has a window") };
        let inputs = CursorInputs::of(&node.inputs);
        let reader = Reader {
            is_offered: self.is_offered,
            is_first: self.at(inputs.is_first, 0),
            is_live: self.at(inputs.is_live, 0),
            first_place: self.at(inputs.first_place, 0),
            first_index: self.at(inputs.first_index, 0),
            admits: self.valid[0],
            interval: self.datapath.ii,
            delay: cycle,
            cursor: self.at(inputs.cursor, cycle),
            place: self.at(inputs.place, cycle),
        };
        let length = self.core.broadcast(inputs.length);
        let window = self.core.window(self.region, node, &reader, length);
        let elements = window.word.split(node.outputs.iter().map(|_| access.element_bits));
        node.outputs.iter().zip(elements).for_each(|(&value, element)| self.define(value, cycle, element));
        let what = format!("the stream of `{}` at {}", self.core.plan.flow.memories[access.memory].name, node.site);
        self.interconnect.stalls.held_by_system(&what, self.is_offered & !window.can_admit);
        self.windows_ready.push(window.can_admit);
    }
}

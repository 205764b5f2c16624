//! Computes where the stream of a cursor starts, in the region around its loop, and chooses what fetches it.
//!
//! An outermost loop has one stream in a launch, which an endless walk fetches. Any other stream starts anew for each
//! instance, mostly near where it was. It goes through a memory port, so that the buffer's cache can keep its words.

use crate::analysis::Polynomial;
use crate::config::tuning::walks::{SMALLEST_RING_BYTES, SPECULATED_LINES};
use crate::dataflow::walks::{Descriptors, Finder, set_route};
use crate::dataflow::{BufferAccess, CursorInputs, Node, NodeKind, Route, Walk};
use crate::interface::signature::ParamKind;
use crate::ir::{Expr, MemoryKind, Operator, Value};
use hdl_lib::memory::cursor::PLACE_BITS;
use hdl_lib::memory::walk::{TapShape, WalkShape};

impl Finder<'_, '_> {
    /// Completes `node` if it is a load at a cursor, and adds to `walks` if one fetches for it.
    pub(in crate::dataflow::walks) fn describe_stream(
        &self,
        descriptors: &mut Descriptors<'_, '_>,
        node: &mut Node,
        walks: &mut Vec<Walk>,
    ) {
        let NodeKind::Buffer(access @ BufferAccess { route: Route::Cursor { shape, .. }, .. }) = node.kind else {
            return;
        };
        let pattern = &descriptors.flow().patterns[access.pattern];
        let offset = &pattern.motions[0].as_ref().expect("a stream has a stride").start;
        let offset = self.facts.addresses.patterns.factored(offset, pattern, self.nest);
        let bits = offset.bits;
        let inputs = CursorInputs::of(&node.inputs);
        let init = shape.wraps_at.map_or(inputs.first_place, |bits| descriptors.resize(inputs.first_place, bits));
        let scale = if shape.falls { shape.step.wrapping_neg() } else { shape.step };
        let last = offset.plus(&Polynomial::value(init, bits), scale);
        let inputs = CursorInputs {
            first_index: descriptors.low_bits(&last, bits),
            first_place: descriptors.resize(init, shape.wraps_at.unwrap_or(PLACE_BITS)),
            length: length(descriptors, access, bits),
            ..inputs
        };
        node.inputs = inputs.to_vec();

        let is_dense = shape.step.unsigned_abs() <= access.covered(self.config.bus_bits);
        if self.head.has_one_run && is_dense && shape.wraps_at.is_none() && !self.ordered.contains(&access.memory) {
            set_route(node, Route::Cursor { shape, walk: Some(walks.len()) });
            let first = last.minus(&Polynomial::constant((access.elements - 1).into(), bits));
            walks.push(Walk {
                memory: access.memory,
                shape: self.endless(access, shape.step, descriptors.flow().reach(&access)),
                start: descriptors.low_bits(&first, bits),
                span: descriptors.emit.flow.values.constant(hdl_lib::mask(bits), bits),
                strides: Vec::new(),
                pitch: descriptors.emit.flow.values.constant(0, bits),
                is_wanted: self.head.live,
                is_fresh: true,
            });
        }
    }

    fn endless(&self, access: BufferAccess, step: i64, reach: u64) -> WalkShape {
        let needed = reach.saturating_mul(2).max(SMALLEST_RING_BYTES);
        let most_bytes = needed.min(SPECULATED_LINES * self.line_bytes()).min(self.config.cache_bytes.into());
        WalkShape {
            element_bytes: access.element_bits / 8,
            step,
            taps: vec![TapShape { row: 0, offset: 0, elements: access.elements }],
            contexts: 1,
            is_inside: false,
            has_one_run: true,
            has_one_span: true,
            piece_bytes: self.config.bus_bits / 8,
            pitch: None,
            longest_span: WalkShape::ENDLESS,
            most_bytes: (most_bytes as u32).next_power_of_two(),
        }
    }
}

/// How many elements from the start of its buffer `access` may read. A copy on the chip may have no more than its reach.
fn length(descriptors: &mut Descriptors<'_, '_>, access: BufferAccess, bits: u32) -> Value {
    let flow = &mut *descriptors.emit.flow;
    let MemoryKind::Buffer(param) = flow.memories[access.memory].kind else { unreachable!("only buffers have ports") };
    let (data, bytes) = (&flow.signature.params[param], access.element_bits / 8);
    let ParamKind::Buffer { element_bytes, .. } = data.kind else { unreachable!("a buffer is no value") };
    let reach = (flow.reach(&access) / u64::from(bytes)).min(hdl_lib::mask(bits));
    if data.fixed_bytes().is_some() {
        return flow.values.constant(reach, bits);
    }
    let known = flow.settings.iter().find(|&(_, expr)| *expr == Expr::Length(param)).map(|(&value, _)| value);
    let length = known.unwrap_or_else(|| flow.values.fresh(u32::BITS));
    flow.settings.insert(length, Expr::Length(param));
    flow.fixed.insert(length);
    let words = Polynomial::constant(0, bits).plus(&Polynomial::value(length, bits), (element_bytes / bytes).into());
    let words = descriptors.low_bits(&words, bits);
    if reach >= u64::from(u32::MAX) {
        return words;
    }
    let reach = descriptors.emit.flow.values.constant(reach, bits);
    let is_shorter = descriptors.emit.apply(Operator::Less, &[words, reach], 1);
    descriptors.emit.select(is_shorter, words, reach)
}

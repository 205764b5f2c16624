//! What one iteration hands to the next: values and tokens.

use super::emit::Emitter;
use super::{Feedback, FeedbackData, Header, NodeKind};
use crate::Site;
use crate::ir::{Memory, Operator, Value};

/// A feedback path whose start is laid out, and whose end is not yet.
pub(super) struct OpenPhi {
    pub feedback: Feedback,
    phi: Value,
    /// What the previous iteration passed; a token if the path carries only order.
    pub previous: Value,
}

impl OpenPhi {
    pub fn new(emit: &mut Emitter<'_>, head: &Header, width: u32, what: String, memory: Option<Memory>) -> Self {
        let feedback =
            emit.flow.feedbacks.push(FeedbackData { what, site: emit.site, memory, is_rare: false, distance: 1 });
        let previous = emit.flow.values.fresh(width);
        let phi = emit.effect(NodeKind::Phi(feedback), vec![head.first], vec![], vec![previous]);
        Self { feedback, phi, previous }
    }

    /// Opens a path for `current`, which is `init` in the first iteration.
    pub fn variable(emit: &mut Emitter<'_>, head: &Header, current: Value, init: Value, what: String) -> Self {
        let open = Self::new(emit, head, emit.flow.values.width(current), what, None);
        emit.define(Operator::Select, vec![head.first, init, open.previous], current);
        open
    }

    /// Makes reports cite `site` for this path.
    pub fn blame(&self, emit: &mut Emitter<'_>, site: Site) {
        emit.flow.feedbacks[self.feedback].site = site;
    }

    pub fn close(self, emit: &mut Emitter<'_>, next: Value, ends: Value) {
        emit.effect(NodeKind::BackEdge(self.feedback), vec![next, ends], vec![self.phi], vec![]);
    }
}

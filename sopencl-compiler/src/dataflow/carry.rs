//! What one iteration hands to the next: values and tokens.

use super::emit::Emitter;
use super::{Feedback, FeedbackData, Head, NodeKind};
use crate::Site;
use crate::ir::{Memory, Operator, Value};

/// A feedback path whose start is laid out, and whose end is not yet.
pub(super) struct Open {
    feedback: Feedback,
    recalled: Value,
    /// What the previous iteration passed; a token if the path carries only order.
    pub previous: Value,
}

impl Open {
    pub fn new(emit: &mut Emitter<'_>, head: &Head, width: u32, what: String, memory: Option<Memory>) -> Self {
        let feedback = emit.flow.feedbacks.push(FeedbackData { what, site: emit.site, memory });
        let previous = emit.flow.values.fresh(width);
        let recalled = emit.effect(NodeKind::Recall(feedback), vec![head.first], vec![], vec![previous]);
        Self { feedback, recalled, previous }
    }

    /// Opens a path for `current`, which is `init` in the first iteration.
    pub fn variable(emit: &mut Emitter<'_>, head: &Head, current: Value, init: Value, what: String) -> Self {
        let open = Self::new(emit, head, emit.flow.values.width(current), what, None);
        emit.define(Operator::Select, vec![head.first, init, open.previous], current);
        open
    }

    /// Makes reports cite `site` for this path.
    pub fn blame(&self, emit: &mut Emitter<'_>, site: Site) {
        emit.flow.feedbacks[self.feedback].site = site;
    }

    pub fn close(self, emit: &mut Emitter<'_>, next: Value, ends: Value) {
        emit.effect(NodeKind::Pass(self.feedback), vec![next, ends], vec![self.recalled], vec![]);
    }
}

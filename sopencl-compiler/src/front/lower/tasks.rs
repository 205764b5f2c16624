//! Scopes and their tasks. A task's closure is lowered where it is spawned, between two marks, like any other call.

use super::value::{Object, Place};
use super::{Flow, Halt, Lowerer};
use crate::interface::streams::OUTCOME;
use crate::interface::types::{Scalar, Type};
use crate::ir::{ChannelOp, NUMBER_BITS, Value};

impl Lowerer<'_> {
    /// `scope(body)`.
    pub fn task_scope(&mut self, body: Object) -> Flow<Object> {
        let ir = self.ir;
        let number = ir.transfer(ChannelOp::BeginScope, ir.constant(0, NUMBER_BITS), Vec::new(), &[NUMBER_BITS])[0];
        let scope = Object::record(Type::scope(), [Object::scalar(number, Scalar::U32)]);
        let scope = Object::reference(self.hold("scope", scope));
        self.call_up_to(ChannelOp::EndScope, number, body, vec![scope])
    }

    /// Gives the task's handle, whose type is `described` where rustc can tell.
    pub fn spawn(&mut self, scope: &Place, code: Object, described: Option<&Type>) -> Flow<Object> {
        let ir = self.ir;
        let number = ir.transfer(ChannelOp::Spawn, self.number_in(scope)?, Vec::new(), &[NUMBER_BITS])[0];
        ir.suggest_name(number, self.sole_callee(&code.ty).unwrap_or("task"));
        let outcome = match self.call_up_to(ChannelOp::EndTask, number, code, Vec::new()) {
            // A task that never ends does not stop the code that spawned it.
            Err(Halt::Diverged) => Object::vacant(),
            outcome => outcome?,
        };
        let handle = Object::record(Type::task(outcome.ty.clone()), [Object::scalar(number, Scalar::U32), outcome]);
        self.completed(handle, described)
    }

    pub fn join_task(&mut self, handle: &Place) -> Flow<Object> {
        let ir = self.ir;
        ir.transfer(ChannelOp::Join, self.number_in(handle)?, Vec::new(), &[]);
        let outcome = self.take(&ir.field(handle, OUTCOME))?;
        if outcome.ty.is_never() { Err(Halt::Diverged) } else { Ok(ir.ok(outcome)) }
    }

    /// Calls `closure`, and then sets the `mark` in the same block, even if the call never returns.
    fn call_up_to(&mut self, mark: ChannelOp, number: Value, closure: Object, arguments: Vec<Object>) -> Flow<Object> {
        let outcome = self.without_jumps(|this| this.call_once(closure, arguments));
        self.ir.transfer(mark, number, Vec::new(), &[]);
        outcome
    }
}

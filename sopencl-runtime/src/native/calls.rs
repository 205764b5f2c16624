//! Calls in progress. Each has a frame, which gives barriers, atomics and panics their line.
//!
//! A twin leaves a call as it was written, and only tells the frame where the operands lie. If the callee has a twin,
//! that claims the call and reports its own accesses. If not, the callee was the standard library's, and the frame
//! reports the [`Effect`] that a function of its name has.

use super::effects::{Effect, Operand};
use super::peek::Loan;
use super::state::NOWHERE;
use super::watch::{Spot, Watch, if_running, is_reference};
use sopencl_compiler::ErrorKind;

/// Deeper than this, calls can only be recursion.
const DEEPEST_CALL: u32 = 200;

#[derive(Clone, Copy)]
pub(super) struct Call {
    pub spot: &'static Spot,
    /// A hash of this call's spot and of all those that led to it.
    pub path: u64,
    pub depth: u32,
    /// The epoch in which it began.
    pub epoch: u32,
    /// What the call does to its operands unless a twin claims it.
    pub effect: Effect,
    /// A method's receiver is the first.
    pub operands: [Operand; 3],
    pub loan: Loan,
    /// The variable that takes the second half of the result, after which a channel is named.
    pub result: &'static str,
}

/// Ends the call when it is dropped.
pub struct Frame(Watch, Option<Call>);

impl Call {
    pub const OUTERMOST: Self = Self {
        spot: &NOWHERE,
        path: 0,
        depth: 0,
        epoch: 0,
        effect: Effect::None,
        operands: [Operand::Unknown; 3],
        loan: Loan::NONE,
        result: "",
    };
}

impl Watch {
    /// Starts a call. Pass the frame and the call to [`Self::returned`].
    #[inline]
    pub fn call(self, spot: &'static Spot, effect: Effect) -> Frame {
        if_running!(self, state => {
            let outer = state.call;
            let path = (outer.path ^ spot.id).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
            state.call = Call { spot, path, depth: outer.depth + 1, epoch: state.clock.epoch, effect, ..Call::OUTERMOST };
            return Frame(self, Some(outer));
        });
        Frame(self, None)
    }

    /// Notes that the call that has just started stands in `let (_, name) = ..`.
    pub fn name_result(self, name: &'static str) {
        if_running!(self, state => { state.call.result = name });
    }

    /// `_frame` holds the `Frame`, and whatever else had to be evaluated before the call.
    #[inline]
    pub fn returned<F, R>(self, _frame: F, result: R) -> R {
        self.report_effect(std::any::type_name::<R>);
        result
    }

    /// Apart from [`Self::returned`], which a user's build compiles for each call.
    #[inline]
    fn report_effect(self, result_name: fn() -> &'static str) {
        if_running!(self, state => {
            if matches!(state.call.effect, Effect::Convert) {
                let gives_array = result_name().starts_with("core::result::Result<[");
                state.call.effect = if gives_array { Effect::Contains } else { Effect::Clone };
            }
            if !matches!(state.call.effect, Effect::None) {
                state.report_effect();
            }
        });
    }

    /// Starts the twin of a helper, or of a function that takes no `self`.
    pub fn begin_function(self, spot: &'static Spot) {
        self.begin(spot);
        if_running!(self, state => {
            // `into` has read its receiver by the time that it calls the user's `from`.
            let is_kept = matches!(state.call.effect, Effect::None | Effect::Read);
            let calls_back = matches!(state.call.effect, Effect::Map | Effect::FillWith | Effect::Consume);
            if !is_kept && !calls_back {
                state.call.effect = Effect::None;
            }
        });
    }

    /// Starts the twin of a method whose `self` has the type `T`.
    pub fn begin_method<T>(self, _receiver: &T, spot: &'static Spot) {
        self.begin(spot);
        if_running!(self, state => {
            let call = &mut state.call;
            let is_seen = !matches!((call.effect, call.operands[0]), (Effect::None, Operand::Unknown));
            // An operator has no frame, so one among the operands begins in the frame of their call.
            if is_seen && (call.spot.name == spot.name || call.effect.is_done_by(spot.name)) {
                call.effect = Effect::None;
                let receiver = std::mem::replace(&mut call.operands[0], Operand::Unknown);
                if let Operand::Memory(span) = receiver && span.bytes == size_of::<T>() && !is_reference::<T>() {
                    state.read_early(span);
                }
            }
        });
    }

    /// Burns fuel for an item or a call of a closure, which is an iteration of the consumer that is running, if any.
    pub fn step(self, spot: &'static Spot, what: &str) {
        if_running!(self, state => {
            state.burn(spot, what);
            // To wait at a barrier for other work-items is no work.
            if matches!(state.call.effect, Effect::Consume) && state.call.epoch == state.clock.epoch {
                state.work.count_step(state.call.spot, spot.id);
            }
        });
    }

    #[inline(always)]
    fn begin(self, spot: &'static Spot) {
        if_running!(self, state => {
            state.burn(spot, "this function");
            if state.call.depth > DEEPEST_CALL {
                let message = format_args!("`{}` is recursive, which has no hardware: write a loop", spot.name);
                state.fail(ErrorKind::Unsupported, state.call.spot.site, message);
            }
        });
    }
}

impl Drop for Frame {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(outer) = self.1 {
            self.0.state().call = outer;
        }
    }
}

//! A divider for rare divisions: one row of the long division, which finds a bit of the quotient in each cycle.
//!
//! It takes about three LUTs a bit, where the pipelined one takes two for each bit of each of its rows.
//!
//! **Ports.** It takes its operands at a pulse on `start`. The result shows [`Timing::latency`] cycles later, and only
//! in that cycle. A further pulse before then abandons the division.
//!
//! **Invariant.** After `n` steps, the low `n` bits of `word` and all of `rest` are the quotient and the remainder of the
//! dividend's top `n` bits. Its other bits wait at the top of `word`. So a divisor of zero gives all ones, and leaves
//! the dividend, as [`Operator::evaluate`] says.

use super::bits::negate_if;
use super::delay::carry_chain_ps;
use super::{Operand, Operator, Timing, UnitSpec, logic_budget_ps};
use crate::netlist::Wire;
use crate::target::Target;
use crate::tuning::arith::NARROWEST_SERIAL_DIVISION;

pub struct SerialDivider {
    spec: UnitSpec,
    timing: Timing,
}

impl SerialDivider {
    /// Nothing unless `spec` is a wide integer division by a variable, and a step fits the clock.
    pub fn new(spec: &UnitSpec, target: Target, clock_mhz: u32) -> Option<Self> {
        use Operator::{Div, DivSigned, Rem, RemSigned};
        let (Div | DivSigned | Rem | RemSigned, [_, Operand::Variable { .. }]) = (spec.operator, &spec.operands[..])
        else {
            return None;
        };
        let delays = &target.description().delays;
        let mux_ps = delays.lut + delays.fan_out;
        let step_ps = carry_chain_ps(delays, spec.width + 1) + mux_ps;
        let negation_ps = if is_signed(spec) { step_ps } else { 0 };
        let timing = Timing { latency: spec.width + 1, before_ps: negation_ps + mux_ps, after_ps: negation_ps };
        let fits = step_ps.max(timing.before_ps) <= logic_budget_ps(target, clock_mhz);
        (spec.width >= NARROWEST_SERIAL_DIVISION && fits).then(|| Self { spec: spec.clone(), timing })
    }

    pub fn timing(&self) -> Timing {
        self.timing
    }

    pub fn build<'h>(&self, start: Wire<'h>, dividend: Wire<'h>, divisor: Wire<'h>) -> Wire<'h> {
        let hw = start.builder();
        let width = self.spec.width;
        hw.module(&self.spec.module_name(), &format!("A bit a cycle. Latency {}.", self.timing.latency), || {
            let held = |name, wire: Wire<'h>| hw.register(name, wire.width()).set_when(start, wire);
            let signs = [dividend, divisor].map(|operand| operand.top_bit() & hw.bit(is_signed(&self.spec)));
            let divisor = held("divisor", negate_if(signs[1], divisor));
            let [word, rest] = ["word", "rest"].map(|name| hw.register(name, width));

            let shifted = hw.concat([word.top_bit(), rest.resize(width - 1)]);
            let difference = shifted.resize(width + 1) - divisor.resize(width + 1);
            // Before the last step `rest` has fewer bits than a word, so the shift loses none.
            let borrows = difference.top_bit();
            rest.set(start.mux(rest.like(0), borrows.mux(shifted, difference.resize(width))));
            word.set(start.mux(negate_if(signs[0], dividend), hw.concat([!borrows, word.resize(width - 1)])));

            let (magnitude, is_negative) = match self.spec.operator {
                Operator::Div | Operator::DivSigned => (*word, signs[0] ^ signs[1]),
                _ => (*rest, signs[0]),
            };
            if is_signed(&self.spec) { negate_if(held("is_negative", is_negative), magnitude) } else { magnitude }
        })
    }
}

fn is_signed(spec: &UnitSpec) -> bool {
    matches!(spec.operator, Operator::DivSigned | Operator::RemSigned)
}

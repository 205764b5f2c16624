//! A functional unit that operations take turns on: its multiplexers, and the steps behind them.
//!
//! It has no handshake. The schedule gives each turn a cycle of the interval, and its slice selects that turn's operands
//! a cycle ahead. Results leave at fixed times, from which the slice's delay lines take them.

use crate::dataflow::timing::Timings;
use crate::plan::{Cast, SharedUnit, Source, UnitInput};
use hdl_lib::arith::Operand;
use hdl_lib::netlist::Wire;

/// What one turn brings to an input.
pub(super) struct Offer<'h> {
    pub operand: Wire<'h>,
    /// Set in the cycle before the input is to take it.
    pub is_next: Wire<'h>,
}

/// Gives the result of each step. `offers` holds those of every turn for each input.
pub(super) fn build<'h>(unit: &SharedUnit, offers: &[Vec<Offer<'h>>], timings: &Timings) -> Vec<Wire<'h>> {
    let hw = offers[0][0].operand.builder();
    let name = if unit.is_macro() { "macro_unit" } else { "shared_unit" };
    hw.module(name, &format!("Takes {} turns in an interval.", unit.turns.len()), || {
        // Each source's wire in its first cycle and the following ones: the inputs, and then the steps.
        let mut lines: Vec<_> =
            unit.inputs.iter().zip(offers).map(|(input, offers)| vec![choose(input, offers)]).collect();
        for step in &unit.steps {
            let operand = |(&source, operand): (&Source, &Operand)| {
                let taps = match source {
                    Source::Constant(word) => return hw.constant(word.bits, word.width),
                    Source::Input(input) => &mut lines[input],
                    Source::Step(step) => &mut lines[unit.inputs.len() + step],
                };
                let age = unit.cycle_of(source).map_or(0, |first| step.cycle - first) as usize;
                while taps.len() <= age {
                    taps.push(taps[taps.len() - 1].delayed(1));
                }
                let Operand::Variable { width } = *operand else { unreachable!("a constant is built in") };
                taps[age].resize(width)
            };
            let operands: Vec<Wire<'h>> = step.sources.iter().zip(&step.spec.operands).map(operand).collect();
            lines.push(vec![timings.unit(&step.spec).build(hw, &operands)]);
        }
        lines[unit.inputs.len()..].iter().map(|taps| taps[0]).collect()
    })
}

/// A multiplexer over the distinct operands, and its register. The select is a binary number from a register, which
/// lets one LUT choose among four.
fn choose<'h>(input: &UnitInput, offers: &[Offer<'h>]) -> Wire<'h> {
    let hw = offers[0].operand.builder();
    let mut distinct = Vec::<(Wire<'h>, Cast)>::new();
    let mut indices = Vec::new();
    for (offer, &(_, cast)) in offers.iter().zip(&input.choices) {
        let known = distinct.iter().position(|&(wire, other)| wire.is_same(offer.operand) && other == cast);
        indices.push(known.unwrap_or(distinct.len()));
        distinct.extend(known.is_none().then_some((offer.operand, cast)));
    }
    let bit = |bit: u32| {
        let set = offers.iter().zip(&indices).filter(|&(_, index)| index >> bit & 1 == 1);
        hw.any(set.map(|(offer, _)| offer.is_next))
    };
    let select = hw.concat((0..distinct.len().next_power_of_two().ilog2()).map(bit)).delayed(1).named("select");
    let cast = |(wire, cast): (Wire<'h>, Cast)| match cast {
        Cast::ZeroExtend => wire.resize(input.width),
        Cast::SignExtend => wire.resize_signed(input.width),
        Cast::FlipSign => hdl_lib::arith::negate_float(wire),
    };
    select.pick(&distinct.into_iter().map(cast).collect::<Vec<_>>()).delayed(1).named("operand")
}

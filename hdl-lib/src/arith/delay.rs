//! How long each node takes on a target, the wire to it included.

use crate::bits_for;
use crate::netlist::{Binary, Net, Netlist, Op};
use crate::target::{Delays, Description, Target};

/// The time in a cycle that is left for logic.
pub fn logic_budget_ps(target: Target, clock_mhz: u32) -> u32 {
    (1_000_000 / clock_mhz).saturating_sub(target.description().delays.register)
}

/// The delay of a combinational node.
pub fn delay_ps(target: Target, netlist: &Netlist, net: Net) -> u32 {
    let delays = &target.description().delays;
    let is_constant = |net: Net| matches!(netlist.nodes[net].op, Op::Constant(_));
    let width = |net: Net| netlist.nodes[net].width;
    let fan_out = if width(net) > 4 { delays.fan_out } else { 0 };
    match netlist.nodes[net].op {
        Op::Mux([_, a, b]) if is_constant(a) && is_constant(b) => 3 * fan_out,
        Op::Mux(_) if fan_out == 0 => delays.gate,
        Op::Mux(_) => delays.lut + fan_out,
        Op::Binary(op, a, b) => {
            let variables = u32::from(!is_constant(a)) + u32::from(!is_constant(b));
            match op {
                Binary::And | Binary::Or | Binary::Xor if variables < 2 => 0,
                Binary::And | Binary::Or | Binary::Xor => delays.gate,
                Binary::Add | Binary::Sub | Binary::Less if variables * width(a) <= 4 => delays.lut,
                Binary::Add | Binary::Sub => carry_chain_ps(delays, width(a)),
                Binary::Less => carry_chain_ps(delays, width(a) + 1),
                Binary::Mul => multiply_ps(target, width(a), width(b)),
                Binary::MulSigned => delays.dsp,
                Binary::Equal => delays.lut * levels(variables * width(a)).div_ceil(2),
                Binary::ShiftLeft | Binary::ShiftRight | Binary::ShiftRightSigned => {
                    fan_out + delays.lut * width(b).min(levels(width(a)) + 1)
                }
            }
        }
        // A table: one LUT for each 16 words, and the multiplexers between those. Each bit of the address goes to all.
        Op::Read { .. } => 2 * (delays.lut + fan_out),
        // An inverter merges into a neighbouring LUT.
        _ => 0,
    }
}

/// How much deeper a node makes the logic between registers, carry chains and DSP blocks, in halves of a LUT of four
/// inputs. `None` for those, through which synthesis does not look.
pub(super) fn half_luts(netlist: &Netlist, net: Net) -> Option<u32> {
    let is_constant = |net: Net| matches!(netlist.nodes[net].op, Op::Constant(_));
    let width = |net: Net| netlist.nodes[net].width;
    Some(match netlist.nodes[net].op {
        Op::Mux([_, a, b]) => u32::from(!is_constant(a)) + u32::from(!is_constant(b)),
        Op::Binary(Binary::And | Binary::Or | Binary::Xor, a, b) => u32::from(!is_constant(a) && !is_constant(b)),
        Op::Binary(Binary::Equal, a, b) => levels(width(a) * if is_constant(b) { 1 } else { 2 }),
        Op::Binary(Binary::ShiftLeft | Binary::ShiftRight | Binary::ShiftRightSigned, a, _) => 2 * levels(width(a)),
        Op::Binary(..) => return None,
        Op::Read { .. } => 2,
        _ => 0,
    })
}

pub(super) fn multiply_ps(target: Target, a_width: u32, b_width: u32) -> u32 {
    let Description { delays, dsp: (_, short), .. } = target.description();
    delays.dsp + levels(target.dsp_blocks(a_width, b_width)) * carry_chain_ps(delays, *short)
}

pub(super) fn carry_chain_ps(delays: &Delays, width: u32) -> u32 {
    delays.carry_chain + delays.carry_bit * width
}

/// The depth of a binary tree.
fn levels(leaves: u32) -> u32 {
    bits_for(leaves.saturating_sub(1).into())
}

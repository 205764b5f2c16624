//! Prices operators by the bit, in hundredths of a LUT.
//!
//! A bit of a gate or a multiplexer costs nothing if it is unread, and less for each operand that is constant. An
//! inverter merges into a neighbouring LUT, and a multiplier is counted in DSP blocks, so both are free here.

use super::connectivity::Connectivity;
use crate::bits_for;
use crate::netlist::{Binary, Net, Op};
use crate::target::Costs;

/// The cost of the node `net`, which computes `op`.
pub fn hundredths_of_luts(costs: &Costs, connectivity: &Connectivity, net: Net, op: &Op) -> u32 {
    let result = &connectivity.bits[net];
    // `prices` are those of a bit with no, one and two variable operands.
    let bitwise = |a: Net, b: Net, prices: [u32; 3]| {
        let columns = result.iter().zip(connectivity.bits[a].iter().zip(&connectivity.bits[b]));
        let read = columns.filter(|&(&bit, _)| connectivity.is_read(bit));
        read.map(|(_, (a, b))| prices[usize::from(a.is_some()) + usize::from(b.is_some())]).sum()
    };
    let (op, a, b) = match *op {
        Op::Mux([_, a, b]) => return bitwise(a, b, [0, costs.mux_input, 2 * costs.mux_input]),
        Op::Binary(op, a, b) => (op, a, b),
        _ => return 0,
    };
    match op {
        Binary::And | Binary::Or | Binary::Xor => bitwise(a, b, [0, 0, costs.gate]),
        Binary::Add | Binary::Sub => {
            // A column that nothing reads still makes a carry.
            let length = result.iter().rposition(|&bit| connectivity.is_read(bit)).map_or(0, |top| top + 1);
            let columns = connectivity.bits[a].iter().zip(&connectivity.bits[b]).take(length);
            columns.map(|(a, b)| if a.is_some() && b.is_some() { costs.adder } else { costs.counter }).sum()
        }
        Binary::Less => connectivity.variable_bits(a).max(connectivity.variable_bits(b)) * costs.less,
        Binary::Equal => (connectivity.variable_bits(a) + connectivity.variable_bits(b)) * costs.equal_input,
        Binary::Mul | Binary::MulSigned => 0,
        Binary::ShiftLeft | Binary::ShiftRight | Binary::ShiftRightSigned => {
            let width = result.len() as u32;
            let read = result.iter().filter(|&&bit| connectivity.is_read(bit)).count() as u32;
            if connectivity.variable_bits(a) == 0 {
                return read * costs.gate;
            }
            // Each stage keeps only the bits that the shorter shifts after it can reach.
            let stages = 0..connectivity.variable_bits(b).min(bits_for(u64::from(width) - 1));
            stages.map(|stage| width.min(read + (1 << stage) - 1)).sum::<u32>() * 2 * costs.mux_input
        }
    }
}

//! The operators on words, in gates, as Yosys would build them.

use super::gates::{Gates, HIGH, Kind, LOW, Signal};
use crate::netlist::Binary;
use std::iter;

/// Yosys gives no carry chain to a sum or a comparison of up to so many bits.
const WIDEST_IN_GATES: usize = 4;

/// The bits of a result of `width`, lowest first.
pub fn binary(gates: &mut Gates, op: Binary, a: &[Signal], b: &[Signal], width: usize) -> Vec<Signal> {
    let pairs = || iter::zip(a, b).map(|(&a, &b)| (a, b));
    match op {
        Binary::And => pairs().map(|(a, b)| gates.and(a, b)).collect(),
        Binary::Or => pairs().map(|(a, b)| gates.or(a, b)).collect(),
        Binary::Xor => pairs().map(|(a, b)| gates.xor(a, b)).collect(),
        Binary::Add => sum(gates, pairs().collect(), LOW),
        Binary::Sub => sum(gates, pairs().map(|(a, b)| (a, !b)).collect(), HIGH),
        Binary::Equal => {
            let matches = pairs().map(|(a, b)| !gates.xor(a, b)).collect();
            vec![gates.all(matches)]
        }
        Binary::Less => vec![less(gates, pairs().filter(|(a, b)| a != b).collect())],
        Binary::Mul | Binary::MulSigned => {
            let factors = gates.bundle(a.iter().chain(b).copied());
            (0..width).map(|_| gates.fresh(Kind::Product, [factors, LOW, LOW])).collect()
        }
        Binary::ShiftLeft => {
            let reversed: Vec<Signal> = a.iter().rev().copied().collect();
            shift_down(gates, reversed, b, LOW).into_iter().rev().collect()
        }
        Binary::ShiftRight => shift_down(gates, a.to_vec(), b, LOW),
        Binary::ShiftRightSigned => shift_down(gates, a.to_vec(), b, a[a.len() - 1]),
    }
}

fn sum(gates: &mut Gates, columns: Vec<(Signal, Signal)>, carry_in: Signal) -> Vec<Signal> {
    // The lowest columns only pass an operand on, while the other one and the carry are idle.
    let passes = |&(a, b): &(Signal, Signal)| a == carry_in || b == carry_in;
    let first = columns.iter().take_while(|&column| passes(column)).count();
    // Above the operands there is at most a carry.
    let length = columns.iter().rposition(|&column| column != (LOW, LOW)).map_or(0, |top| top + 2).min(columns.len());
    let is_chain = length > first + WIDEST_IN_GATES;
    let mut carry = carry_in;
    let column = |(place, (a, b)): (usize, (Signal, Signal))| {
        if place >= length {
            return LOW;
        }
        if is_chain && place >= first {
            carry = gates.shared(Kind::Sum, [a, b, carry]);
            return carry;
        }
        let differs = gates.xor(a, b);
        let bit = gates.xor(differs, carry);
        carry = gates.mux(differs, carry, a);
        bit
    };
    columns.into_iter().enumerate().map(column).collect()
}

/// The `columns` are those in which the operands can differ.
fn less(gates: &mut Gates, columns: Vec<(Signal, Signal)>) -> Signal {
    // No word is below a bound because of the bound's low zeros, so a power of two takes a test for zero.
    let columns: Vec<_> = columns.into_iter().skip_while(|&(a, b)| b == LOW || a == HIGH).collect();
    let is_power = columns.iter().all(|&(_, b)| b.is_constant()) && columns.iter().skip(1).all(|&(_, b)| b == LOW);
    let is_chain = columns.len() > WIDEST_IN_GATES && !is_power;
    columns.into_iter().fold(LOW, |is_less, (a, b)| {
        if is_chain {
            return gates.shared(Kind::Comparison, [a, b, is_less]);
        }
        let differs = gates.xor(a, b);
        gates.mux(differs, b, is_less)
    })
}

fn shift_down(gates: &mut Gates, word: Vec<Signal>, distance: &[Signal], fill: Signal) -> Vec<Signal> {
    distance.iter().enumerate().fold(word, |word, (digit, &shifts)| {
        let moved = |place: usize| word.get(place.saturating_add(1 << digit)).copied().unwrap_or(fill);
        (0..word.len()).map(|place| gates.mux(shifts, moved(place), word[place])).collect()
    })
}

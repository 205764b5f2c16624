//! Adds operations to the graph in their cheapest form. A cycle's time is mostly that of fetching its instructions.

use super::limbs::{Expr, Graph, Limb};
use crate::netlist::Binary::{self, Add, And, Equal, Less, Mul, Or, ShiftLeft, ShiftRight, ShiftRightSigned, Sub, Xor};
use crate::{bits_for, mask};

/// A constant with more bits than this takes an instruction of its own.
const IMMEDIATE_BITS: u32 = 31;

impl Graph {
    pub fn alu(&mut self, op: Binary, a: Limb, b: Limb) -> Limb {
        let folded = match (op, self.as_constant(a), self.as_constant(b)) {
            (ShiftLeft | ShiftRight | ShiftRightSigned, _, Some(far @ 64..)) => Some(self.with(op, a, far % 64)),
            (_, Some(a), Some(b)) => Some(self.constant(op.evaluate(a, b, 64))),
            (And | Or | Xor | Add | Mul | Equal, Some(_), None) => Some(self.alu(op, b, a)),
            (ShiftLeft | ShiftRight | ShiftRightSigned, Some(0), _) => Some(a),
            (_, _, Some(b)) => self.fold_constant(op, a, b),
            (And, ..) => self.and_not(a, b).or_else(|| self.and_not(b, a)),
            _ => None,
        };
        folded.unwrap_or_else(|| self.push(Expr::Alu(op, [a, b]), self.result_bits(op, a, b)))
    }

    /// An operation with a constant second operand.
    pub fn with(&mut self, op: Binary, a: Limb, b: u64) -> Limb {
        let b = self.constant(b);
        self.alu(op, a, b)
    }

    pub fn select(&mut self, select: Limb, if_set: Limb, if_clear: Limb) -> Limb {
        let is_bit = self.possible(select) == 1;
        let arms = self.possible(if_set) | self.possible(if_clear);
        match (self.as_constant(select), self.as_constant(if_set), self.as_constant(if_clear)) {
            (Some(0), ..) => return if_clear,
            (Some(_), ..) => return if_set,
            _ if if_set == if_clear => return if_set,
            (_, _, Some(0)) if is_bit && arms == 1 => return self.alu(And, select, if_set),
            (_, Some(1), _) if is_bit && arms == 1 => return self.alu(Or, select, if_clear),
            (_, Some(0), _) if is_bit && arms == 1 => return self.push(Expr::AndNot([if_clear, select]), 1),
            _ => {}
        }
        let test = match (self.unfold(select), self.limbs[select].expr) {
            (Some((Xor, inverse, 1)), _) if is_bit => return self.select(inverse, if_clear, if_set),
            (Some((Equal, tested, 0)), _) => return self.select(tested, if_clear, if_set),
            (_, Expr::Differs([tested, zero])) if self.is_own(select) && self.as_constant(zero) == Some(0) => tested,
            _ => self.in_place(select).map_or(select, |(field, _)| field),
        };
        self.push(Expr::Select([test, if_set, if_clear]), arms)
    }

    fn fold_constant(&mut self, op: Binary, a: Limb, b: u64) -> Option<Limb> {
        let possible = self.possible(a);
        Some(match (op, b, self.unfold(a)) {
            (Or | Xor | Add | Sub | ShiftLeft | ShiftRight | ShiftRightSigned, 0, _) => a,
            (And, ..) if possible & !b == 0 => a,
            (Less | Mul, 0, _) => self.constant(0),
            (Less, ..) if possible < b => self.constant(1),
            (Equal, ..) if b & !possible != 0 => self.constant(0),
            (Mul, ..) if b.is_power_of_two() => self.with(ShiftLeft, a, b.ilog2().into()),
            (And, _, Some((And, inner, kept))) => self.with(And, inner, kept & b),
            (Xor, _, Some((Xor, inner, flipped))) => self.with(Xor, inner, flipped ^ b),
            (Equal, ..) if possible == 1 => self.with(Xor, a, b ^ 1),
            (Equal, ..) => {
                let (field, low) = self.in_place(a)?;
                self.with(Equal, field, b << low)
            }
            (Xor, 1, _) if self.is_own(a) => match self.limbs[a].expr {
                Expr::Alu(Equal, operands) => self.push(Expr::Differs(operands), 1),
                Expr::Differs(operands) => self.push(Expr::Alu(Equal, operands), 1),
                _ => return None,
            },
            _ => return None,
        })
    }

    /// `a & b` where `b` is an inverse.
    fn and_not(&mut self, a: Limb, b: Limb) -> Option<Limb> {
        let (op, inverse, flipped) = self.unfold(b)?;
        let possible = self.possible(a);
        (op == Xor && possible & !flipped == 0).then(|| self.push(Expr::AndNot([a, inverse]), possible))
    }

    /// For a field that was shifted down and masked: the same field where it was, and its lowest bit's place.
    fn in_place(&mut self, limb: Limb) -> Option<(Limb, u64)> {
        let (And, shifted, kept) = self.unfold(limb)? else { return None };
        let (ShiftRight, whole, low) = self.unfold(shifted)? else { return None };
        (bits_for(kept) + low as u32 <= IMMEDIATE_BITS).then(|| (self.with(And, whole, kept << low), low))
    }

    /// The parts of an operation with a constant second operand.
    fn unfold(&self, limb: Limb) -> Option<(Binary, Limb, u64)> {
        let Expr::Alu(op, [a, b]) = self.limbs[limb].expr else { return None };
        self.as_constant(b).filter(|_| self.is_own(limb)).map(|b| (op, a, b))
    }

    /// To look into another cluster's operation would add to what crosses the border.
    fn is_own(&self, limb: Limb) -> bool {
        self.limbs[limb].cluster == self.cluster
    }

    fn result_bits(&self, op: Binary, a: Limb, b: Limb) -> u64 {
        let constant = self.as_constant(b);
        let a = self.possible(a);
        let b = self.possible(b);
        match (op, constant) {
            (ShiftLeft | ShiftRight | ShiftRightSigned, Some(distance)) => op.evaluate(a, distance, 64),
            (ShiftRight, _) => mask(bits_for(a)),
            (And, _) => a & b,
            (Or | Xor, _) => a | b,
            (Add, _) if a & b == 0 => a | b,
            (Add, _) => mask(bits_for(a.saturating_add(b))),
            (Mul, _) => mask(bits_for(a.saturating_mul(b))),
            (Equal | Less, _) => 1,
            (Sub | Binary::MulSigned | ShiftLeft | ShiftRightSigned, _) => u64::MAX,
        }
    }
}

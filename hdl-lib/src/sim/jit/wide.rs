//! The netlist's binary operators on any number of limbs, least significant first.

use super::limbs::{Graph, Limb};
use crate::netlist::Binary;

impl Graph {
    /// Operands have no bits set past their widths. The result, which is `width` wide, may have.
    pub fn binary(&mut self, op: Binary, a: &[Limb], b: &[Limb], width: u32) -> Vec<Limb> {
        match op {
            Binary::And | Binary::Or | Binary::Xor | Binary::Mul => self.limbwise(op, a, b),
            Binary::MulSigned => {
                let spare = u64::from(u64::BITS - width / 2);
                let [a, b] = [a[0], b[0]].map(|factor| {
                    let raised = self.with(Binary::ShiftLeft, factor, spare);
                    self.with(Binary::ShiftRightSigned, raised, spare)
                });
                vec![self.alu(Binary::Mul, a, b)]
            }
            Binary::Add | Binary::Sub => self.ripple(op, a, b),
            Binary::Equal => {
                let equal = self.limbwise(Binary::Equal, a, b);
                Vec::from_iter(equal.into_iter().reduce(|a, b| self.alu(Binary::And, a, b)))
            }
            Binary::Less => vec![self.less(a, b)],
            Binary::ShiftLeft => {
                let zero = self.constant(0);
                let reversed = a.iter().rev().copied().collect();
                self.shift(Binary::ShiftLeft, reversed, b[0], zero).into_iter().rev().collect()
            }
            Binary::ShiftRight => {
                let zero = self.constant(0);
                self.shift(Binary::ShiftRight, a.to_vec(), b[0], zero)
            }
            Binary::ShiftRightSigned => {
                let mut limbs = a.to_vec();
                let top = a.len() - 1;
                let spare = u64::from(width.next_multiple_of(64) - width);
                let aligned = self.with(Binary::ShiftLeft, a[top], spare);
                limbs[top] = self.with(Binary::ShiftRightSigned, aligned, spare);
                let sign = self.with(Binary::ShiftRightSigned, aligned, 63);
                self.shift(Binary::ShiftRight, limbs, b[0], sign)
            }
        }
    }

    fn limbwise(&mut self, op: Binary, a: &[Limb], b: &[Limb]) -> Vec<Limb> {
        a.iter().zip(b).map(|(&a, &b)| self.alu(op, a, b)).collect()
    }

    fn ripple(&mut self, op: Binary, a: &[Limb], b: &[Limb]) -> Vec<Limb> {
        let mut carry = self.constant(0);
        let limb = |(&a, &b): (&Limb, &Limb)| {
            let partial = self.alu(op, a, b);
            let total = self.alu(op, partial, carry);
            let [first, second] = match op {
                Binary::Add => [(partial, a), (total, partial)],
                _ => [(a, b), (partial, carry)],
            }
            .map(|(low, high)| self.alu(Binary::Less, low, high));
            carry = self.alu(Binary::Or, first, second);
            total
        };
        a.iter().zip(b).map(limb).collect()
    }

    fn less(&mut self, a: &[Limb], b: &[Limb]) -> Limb {
        let lowest = self.alu(Binary::Less, a[0], b[0]);
        a.iter().zip(b).skip(1).fold(lowest, |below, (&a, &b)| {
            let equal = self.alu(Binary::Equal, a, b);
            let less = self.alu(Binary::Less, a, b);
            self.select(equal, below, less)
        })
    }

    /// Moves bits towards the first of `limbs`, with `fill` following the last: by whole limbs, then by the rest.
    fn shift(&mut self, op: Binary, mut limbs: Vec<Limb>, distance: Limb, fill: Limb) -> Vec<Limb> {
        let at = |limbs: &[Limb], index: usize| limbs.get(index).copied().unwrap_or(fill);
        let stages = limbs.len().next_power_of_two().ilog2();
        for stage in 0..stages {
            let moves = self.with(Binary::And, distance, 64 << stage);
            limbs = (0..limbs.len()).map(|i| self.select(moves, at(&limbs, i + (1 << stage)), limbs[i])).collect();
        }
        let too_far = self.with(Binary::ShiftRight, distance, u64::from(6 + stages));
        let back = if op == Binary::ShiftLeft { Binary::ShiftRight } else { Binary::ShiftLeft };
        let complement = self.with(Binary::Xor, distance, 63);
        let funnel = |i: usize| {
            // In two steps, since a shift by 64 would be a shift by none.
            let neighbour = self.with(back, at(&limbs, i + 1), 1);
            let own = self.alu(op, limbs[i], distance);
            let entering = self.alu(back, neighbour, complement);
            let shifted = self.alu(Binary::Or, own, entering);
            self.select(too_far, fill, shifted)
        };
        (0..limbs.len()).map(funnel).collect()
    }
}

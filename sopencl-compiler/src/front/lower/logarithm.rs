//! Logarithms and square roots of integers.

use super::builder::Builder;
use super::value::{Object, Typed};
use super::{Flow, Lowerer};
use crate::ErrorKind;
use crate::interface::types::Scalar;
use crate::ir::{Unroll, Value};

impl Builder {
    fn log2(&self, x: Value) -> Value {
        self.sub(self.constant((self.width(x) - 1).into(), 32), self.leading_zeros(x))
    }

    /// Between two powers of two lies at most one power of `base`. So the leading bit picks a logarithm from a table,
    /// and with it the greatest number that has that logarithm.
    fn constant_logarithm(&self, x: Value, base: u128) -> Value {
        let width = self.width(x);
        let largest = u128::MAX >> (u128::BITS - width);
        let entry = |zeros: u32| {
            let logarithm = (1u128 << (width - 1 - zeros)).ilog(base);
            let greatest = base.checked_pow(logarithm + 1).map_or(largest, |power| largest.min(power - 1));
            (self.constant(logarithm.into(), 32), self.integer(greatest, width))
        };
        let (logarithms, greatest): (Vec<_>, Vec<_>) = (0..width).map(entry).unzip();
        let zeros = self.leading_zeros(x);
        self.add(self.pick(&logarithms, zeros), self.resize(self.less(self.pick(&greatest, zeros), x, false), 32))
    }

    /// A row for each bit of the root, which takes `4 root + 1` from the remainder if it can.
    fn square_root(&self, x: Value) -> Value {
        let radicand = self.trim(x);
        let (mut root, mut remainder) = (self.bit(false), self.bit(false));
        for (row, pair) in (0..self.width(radicand).div_ceil(2)).rev().enumerate() {
            let bits = row as u32 + 1;
            let partial = self.resize(self.concat(self.bits(radicand, 2 * pair, 2), remainder), bits + 3);
            let rest = self.sub(partial, self.resize(self.concat(self.constant(1, 2), root), bits + 3));
            let fits = self.not(self.sign(rest));
            remainder = self.select(fits, self.resize(rest, bits + 1), self.resize(partial, bits + 1));
            root = self.resize(self.concat(fits, root), bits);
        }
        self.resize(root, self.width(x))
    }
}

impl Lowerer<'_> {
    /// `isqrt`, `ilog2`, `ilog10` or `ilog`, which give an `Option` if they are `checked`, and else may fault.
    pub fn logarithm_or_root(&mut self, name: &str, a: Typed, operands: &[Value], checked: bool) -> Flow<Object> {
        let ir = self.ir;
        let x = a.value;
        let exceeds = |value, bound| ir.less(ir.like(x, bound), value, a.signed());
        let count = |value| Object::scalar(value, Scalar::U32);
        let (ok, needs, result) = match (name, operands) {
            ("isqrt", []) => {
                let ok = if a.signed() { ir.not(ir.sign(x)) } else { ir.bit(true) };
                (ok, "a number that is not negative", a.with(ir.square_root(x)).into())
            }
            ("ilog2", []) => (exceeds(x, 0), "a positive number", count(ir.log2(x))),
            ("ilog10", []) => (exceeds(x, 0), "a positive number", count(ir.constant_logarithm(x, 10))),
            ("ilog", &[base]) => {
                let ok = ir.and(exceeds(x, 0), exceeds(base, 1));
                let logarithm = match ir.as_integer(base) {
                    Some(base @ 2..) => ir.constant_logarithm(x, base),
                    _ => self.count_powers(a, base, ok)?,
                };
                (ok, "a positive number and a base from 2 up", count(logarithm))
            }
            _ => return self.no_hardware(name),
        };
        if checked {
            return Ok(Object::option(ok, result));
        }
        ir.check(ok, ErrorKind::Panic, format_args!("`{name}` needs {needs}"));
        Ok(result)
    }

    /// How many powers of `base` are at most `a`, by a loop. That ends at once unless the operands are `ok`.
    fn count_powers(&mut self, a: Typed, base: Value, ok: Value) -> Flow<Value> {
        let ir = self.ir;
        let power = ir.register("power", ir.like(base, 1), ir.depth());
        let count = ir.register("logarithm", ir.constant(0, 32), ir.depth());
        self.repeat(Unroll::Auto, None, |_, last| {
            let next = ir.product(a.with(ir.get(power)), base);
            let fits = ir.and(ir.and(ok, ir.not(next.overflowed)), ir.at_most(next.wrapped, a.value, false));
            ir.set(power, next.wrapped);
            ir.set(count, ir.add(ir.get(count), ir.resize(fits, 32)));
            ir.set(last, ir.not(fits));
            Ok(())
        })?;
        Ok(ir.get(count))
    }
}

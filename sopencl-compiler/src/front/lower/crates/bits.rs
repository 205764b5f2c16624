//! The methods that see a fixed-point number or a narrow integer as its bits.

use super::fixed::fraction;
use super::policy::{Fitted, Policy};
use crate::ErrorKind;
use crate::front::lower::builder::Builder;
use crate::front::lower::value::{Object, Typed};
use crate::front::lower::{Flow, Lowerer};
use crate::interface::types::Scalar;
use crate::ir::{Operator, Value};

/// The methods that mean what those of a primitive integer do, at any width.
const AS_FOR_INTEGERS: &str = "count_ones count_zeros leading_ones leading_zeros trailing_ones trailing_zeros \
    reverse_bits swap_bytes to_be to_le is_positive is_negative is_power_of_two";

impl Builder {
    /// `<<` or `>>`, which mask the distance as for the primitive integer that stores the number.
    pub(super) fn stored_shift(&self, a: Typed, distance: Value, left: bool) -> Value {
        let stored = 8 * a.scalar.bytes() as u32;
        self.unbounded_shift(a, self.resize(distance, stored.ilog2()), left)
    }

    fn unbounded_shift(&self, a: Typed, distance: Value, left: bool) -> Value {
        let right = if a.signed() { Operator::ShiftRightSigned } else { Operator::ShiftRight };
        self.op(if left { Operator::ShiftLeft } else { right }, &[a.value, distance])
    }

    /// A distance modulo the width of `a`.
    fn within(&self, a: Typed, distance: Value) -> Value {
        let bits = a.scalar.bits();
        self.resize(
            self.op(Operator::Rem, &[distance, self.like(distance, bits.into())]),
            hdl_lib::bits_for(bits.into()),
        )
    }

    fn rotate(&self, a: Typed, distance: Value, left: bool) -> Value {
        let near = self.within(a, distance);
        let far = self.sub(self.like(near, a.scalar.bits().into()), near);
        let (up, down) = if left { (near, far) } else { (far, near) };
        self.or(self.op(Operator::ShiftLeft, &[a.value, up]), self.op(Operator::ShiftRight, &[a.value, down]))
    }

    /// The bits of `source` from `start` up.
    fn extract(&self, source: Typed, start: Value, to: Scalar) -> Value {
        let spare = source.scalar.bits().checked_sub(to.bits());
        let fits = spare.map_or(self.bit(false), |spare| self.at_most(start, self.like(start, spare.into()), false));
        self.check(fits, ErrorKind::Panic, "the bits to extract reach past the end of the number");
        self.resize(self.shift(source, start, false), to.bits())
    }
}

impl Lowerer<'_> {
    /// A function whose result is or holds a number of the type `to`.
    pub(super) fn bit_function(&mut self, name: &str, a: Typed, others: &[Typed], to: Scalar) -> Flow<Option<Object>> {
        let ir = self.ir;
        let bits = a.scalar.bits();
        let integer = Typed { value: a.value, scalar: Scalar::Int { bits, signed: a.signed() } };
        let (policy, operation) = Policy::of(name);
        let value = match (operation, others) {
            ("to_bits" | "to_unsigned" | "cast_signed" | "cast_unsigned" | "from_unsigned", []) => {
                ir.resize(a.value, to.bits())
            }
            ("from_bits", []) => {
                let fitted = ir.unsigned(a.value).fit(Scalar::Int { bits: to.bits(), signed: false });
                self.scalar(Policy::Strict.apply(fitted, ir))?.value
            }
            ("new" | "from_", []) => return self.convert_number(Policy::Strict, a, to).map(Some),
            (_, [])
                if matches!(to, Scalar::Narrow { .. })
                    && (name.starts_with("from_u") || name.starts_with("from_i")) =>
            {
                return self.convert_number(Policy::Strict, a, to).map(Some);
            }
            (_, [start]) if name.starts_with("extract_") => ir.extract(a, start.value, to),
            ("is_zero", []) => ir.equals(a.value, 0),
            ("rotate_left" | "rotate_right", [distance]) => ir.rotate(a, distance.value, name == "rotate_left"),
            ("unbounded_shl" | "unbounded_shr", [distance]) => {
                ir.unbounded_shift(a, distance.value, name.ends_with('l'))
            }
            // In `arbitrary-int` this leaves bits set above those of an unsigned type.
            ("shl", _) if policy == Policy::Overflowing && matches!(a.scalar, Scalar::Narrow { .. }) => {
                return Ok(None);
            }
            ("shl" | "shr", &[Typed { value: distance, .. }]) => {
                let wrapped = a.with(ir.unbounded_shift(a, ir.within(a, distance), operation == "shl"));
                let overflowed = ir.at_most(ir.like(distance, bits.into()), distance, false);
                return Ok(Some(policy.apply(Fitted { wrapped, overflowed, below: ir.bit(false) }, ir)));
            }
            ("int_log2", []) => {
                let highest = ir.constant((i64::from(bits) - 1 - i64::from(fraction(a.scalar))) as u64, 32);
                let wrapped = Typed { value: ir.sub(highest, ir.leading_zeros(a.value)), scalar: to };
                let fitted = Fitted { wrapped, overflowed: ir.bit(false), below: ir.bit(false) };
                let is_positive = ir.less(ir.like(a.value, 0), a.value, a.signed());
                let fault = (ErrorKind::Panic, "`int_log2` needs a positive number");
                return Ok(Some(policy.apply(policy.require(is_positive, fault, fitted, ir), ir)));
            }
            (_, []) if AS_FOR_INTEGERS.split_whitespace().any(|listed| listed == name) => {
                let answer = self.integer_method(name, integer, &[])?;
                self.scalar(answer)?.value
            }
            _ => return Ok(None),
        };
        Ok(Some(Object::scalar(value, to)))
    }
}

//! Comparisons. A fixed-point number compares exactly with any other, with an integer, and with a float.

use super::convert::{Scaled, is_any_float};
use super::exact::Exact;
use super::fixed::fraction;
use crate::front::lower::builder::Builder;
use crate::front::lower::value::Typed;
use crate::interface::types::Scalar;
use crate::ir::Value;
use hdl_lib::arith::Format;

impl Builder {
    /// Two integers or two floats of one width that stand to each other as `a` does to `b`.
    pub fn comparable(&self, a: Typed, b: Typed) -> (Typed, Typed) {
        match (a.scalar, b.scalar) {
            (Scalar::Half { .. }, Scalar::Half { .. }) => (self.padded(a), self.padded(b)),
            (Scalar::Fixed { .. }, other) if is_any_float(other) => self.beside_float(a, b),
            (other, Scalar::Fixed { .. }) if is_any_float(other) => {
                let (b, a) = self.beside_float(b, a);
                (a, b)
            }
            (Scalar::Fixed { .. }, _) | (_, Scalar::Fixed { .. }) => {
                let point = fraction(a.scalar).max(fraction(b.scalar));
                alike(self.align(a, point), self.align(b, point))
            }
            _ => (a, b),
        }
    }

    fn beside_float(&self, fixed: Typed, float: Typed) -> (Typed, Typed) {
        let Scaled { is_negative, whole, half, sticky, is_huge, is_nan, .. } = self.scale_float(float, fixed.scalar);
        // A bit below puts the float between two numbers of the type, and one above puts it beyond all of them.
        let magnitude = self.concat(self.concat(self.or(half, sticky), whole), is_huge);
        let (a, b) = alike(self.exact(fixed) << 1, self.unsigned(magnitude).negate_if(is_negative));
        if self.as_constant(is_nan) == Some(0) {
            return (a, b);
        }
        // Only floats can be unordered.
        let float = |number| self.constant(Format::HALF.encode(number), Format::HALF.width());
        let cases: [(Value, f64); 3] =
            [(self.less(a.value, b.value, a.signed()), -1.0), (self.equal(a.value, b.value), 0.0), (is_nan, f64::NAN)];
        let sign = cases.into_iter().fold(float(1.0), |other, (holds, sign)| self.select(holds, float(sign), other));
        let sign = Typed { value: sign, scalar: Scalar::Float { bits: Format::HALF.width() } };
        (sign, sign.with(float(0.0)))
    }
}

fn alike(a: Exact, b: Exact) -> (Typed, Typed) {
    let (bits, signed) = a.common(b);
    let integer = |number: Exact| Typed { value: number.wrap(bits), scalar: Scalar::Int { bits, signed } };
    (integer(a), integer(b))
}

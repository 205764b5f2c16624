//! The polar form of a `Complex<f32>` or a `Complex<f64>`. `src/polar.rs` has the same for the native run.

use super::complex::complex;
use crate::front::lower::value::{Object, Typed};
use crate::front::lower::{Flow, Lowerer};
use crate::front::syntax::{BinaryOp, Comparison};
use crate::ir::Value;

impl Lowerer<'_> {
    /// `floats` has each real operand, and both parts of a complex one.
    pub(super) fn polar_function(&mut self, name: &str, floats: &[Typed]) -> Flow<Option<Object>> {
        Ok(Some(match (name, floats) {
            ("norm", &[re, im]) => self.float_method("hypot", re, &[im.value])?,
            ("arg", &[re, im]) => self.float_method("atan2", im, &[re.value])?,
            ("to_polar", &[re, im]) => Object::tuple([
                self.float_method("hypot", re, &[im.value])?,
                self.float_method("atan2", im, &[re.value])?,
            ]),
            ("cis", &[angle]) => self.unit_at(angle)?,
            ("from_polar", &[radius, angle]) => {
                let unit = self.unit_at(angle)?;
                self.arithmetic(BinaryOp::Mul, unit, radius.into())?
            }
            ("exp", &[re, im]) => self.complex_exponential(re, im)?,
            _ => return Ok(None),
        }))
    }

    fn unit_at(&mut self, angle: Typed) -> Flow<Object> {
        Ok(complex(self.float_method("cos", angle, &[])?, self.float_method("sin", angle, &[])?))
    }

    fn float_is(&mut self, test: &str, float: Typed) -> Flow<Value> {
        let answer = self.float_method(test, float, &[])?;
        Ok(self.scalar(answer)?.value)
    }

    /// The product alone would give a NaN where an infinite or undefined radius meets an angle of zero, or none at all.
    fn complex_exponential(&mut self, re: Typed, im: Typed) -> Flow<Object> {
        let ir = self.ir;
        let (radius, unit) = (self.float_method("exp", re, &[])?, self.unit_at(im)?);
        let product = self.arithmetic(BinaryOp::Mul, unit, radius)?;
        let (x, y) = (self.scalar(product.field(0))?.value, self.scalar(product.field(1))?.value);

        let zero = ir.like(re.value, 0);
        let is_lost = ir.and(self.float_is("is_infinite", re)?, ir.not(self.float_is("is_finite", im)?));
        let vanishes = ir.and(is_lost, ir.sign(re.value));
        let is_real = ir.and(ir.not(self.float_is("is_finite", re)?), ir.compare(Comparison::Eq, im, zero));
        let x = ir.select(vanishes, zero, ir.select(is_lost, re.value, x));
        let y = ir.select(vanishes, zero, ir.select(is_real, im.value, y));
        Ok(complex(re.with(x).into(), re.with(y).into()))
    }
}

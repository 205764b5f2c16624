//! `Complex<T>`, from the arithmetic of `T`. Floats round at each step, so the steps are those of `num-complex`.

use super::is_complex;
use crate::front::lower::value::Object;
use crate::front::lower::{Flow, Lowerer};
use crate::front::resolve::crates::no_hardware;
use crate::front::syntax::BinaryOp::{self, Add, Div, Mul, Rem, Sub};
use crate::interface::types::Type;

pub fn complex(re: Object, im: Object) -> Object {
    Object::record(Type::complex(re.ty.clone()), [re, im])
}

fn parts(number: &Object) -> [Object; 2] {
    [number.field(0), number.field(1)]
}

impl Lowerer<'_> {
    pub(super) fn each_part(
        &mut self,
        number: &Object,
        mut change: impl FnMut(&mut Self, Object) -> Flow<Object>,
    ) -> Flow<Object> {
        Ok(complex(change(self, number.field(0))?, change(self, number.field(1))?))
    }

    fn on_parts(&mut self, op: BinaryOp, a: &Object, b: &Object) -> Flow<Object> {
        self.arithmetic(op, a.clone(), b.clone())
    }

    /// The sum or the difference of two products.
    fn two_products(&mut self, first: [&Object; 2], op: BinaryOp, second: [&Object; 2]) -> Flow<Object> {
        let first = self.on_parts(Mul, first[0], first[1])?;
        let second = self.on_parts(Mul, second[0], second[1])?;
        self.arithmetic(op, first, second)
    }

    fn norm_squared(&mut self, number: &Object) -> Flow<Object> {
        let [re, im] = parts(number);
        self.two_products([&re, &re], Add, [&im, &im])
    }

    /// An operator on two complex numbers, or on one and a real one.
    pub(super) fn complex_arithmetic(&mut self, op: BinaryOp, left: Object, right: Object) -> Flow<Object> {
        if left.ty == right.ty {
            return self.of_two_complex(op, &left, &right);
        }
        if left.ty.parts().next() != Some(&right.ty) {
            return self.of_real_and_complex(op, &left, &right);
        }
        match op {
            Add | Sub => Ok(complex(self.arithmetic(op, left.field(0), right)?, left.field(1))),
            _ => self.each_part(&left, |this, part| this.on_parts(op, &part, &right)),
        }
    }

    fn of_two_complex(&mut self, op: BinaryOp, left: &Object, right: &Object) -> Flow<Object> {
        let ([a, b], [c, d]) = (parts(left), parts(right));
        match op {
            Mul => {
                Ok(complex(self.two_products([&a, &c], Sub, [&b, &d])?, self.two_products([&a, &d], Add, [&b, &c])?))
            }
            Div => {
                let norm = self.norm_squared(right)?;
                let re = self.two_products([&a, &c], Add, [&b, &d])?;
                let im = self.two_products([&b, &c], Sub, [&a, &d])?;
                self.complex_arithmetic(Div, complex(re, im), norm)
            }
            Rem => {
                let quotient = self.of_two_complex(Div, left, right)?;
                let one = self.one(&a.ty)?;
                let fraction = self.complex_arithmetic(Rem, quotient.clone(), one)?;
                let whole = self.of_two_complex(Sub, &quotient, &fraction)?;
                let taken = self.of_two_complex(Mul, right, &whole)?;
                self.of_two_complex(Sub, left, &taken)
            }
            _ => Ok(complex(self.on_parts(op, &a, &c)?, self.on_parts(op, &b, &d)?)),
        }
    }

    fn of_real_and_complex(&mut self, op: BinaryOp, real: &Object, right: &Object) -> Flow<Object> {
        let [re, im] = parts(right);
        let zero = self.zero(&real.ty)?;
        match op {
            Add => Ok(complex(self.on_parts(Add, real, &re)?, im)),
            Sub => Ok(complex(self.on_parts(Sub, real, &re)?, self.on_parts(Sub, &zero, &im)?)),
            Mul => self.each_part(right, |this, part| this.on_parts(Mul, real, &part)),
            Div => {
                let (scaled, norm) = (self.of_real_and_complex(Mul, real, right)?, self.norm_squared(right)?);
                let [re, im] = parts(&self.complex_arithmetic(Div, scaled, norm)?);
                Ok(complex(re, self.arithmetic(Sub, zero, im)?))
            }
            _ => self.of_two_complex(op, &complex(real.clone(), zero), right),
        }
    }

    /// A function that takes or gives a complex number.
    pub(super) fn complex_function(&mut self, name: &str, operands: &[Object], result: &Type) -> Flow<Option<Object>> {
        let scalars =
            operands.iter().flat_map(|it| if is_complex(&it.ty) { parts(it).into() } else { vec![it.clone()] });
        let floats: Option<Vec<_>> = scalars.map(|it| it.as_scalar().filter(|it| it.scalar.is_float())).collect();
        if let Some(answer) = floats.map_or(Ok(None), |floats| self.polar_function(name, &floats))? {
            return Ok(Some(answer));
        }
        Ok(Some(match (name, operands) {
            ("new", [re, im]) => complex(re.clone(), im.clone()),
            _ if result.is_user_defined() || operands[0].ty.is_user_defined() => return Ok(None),
            ("from", [re]) => complex(re.clone(), self.zero(&re.ty)?),
            (_, [own, ..]) if !is_complex(&own.ty) => return Ok(None),
            ("norm_sqr", [own]) => self.norm_squared(own)?,
            ("scale", [own, factor]) => self.on_parts(Mul, own, factor)?,
            ("unscale", [own, divisor]) => self.on_parts(Div, own, divisor)?,
            ("conj", [own]) => self.conjugate(own)?,
            ("inv", [own]) => self.inverse(own)?,
            ("l1_norm", [own]) => {
                let [re, im] = parts(&self.each_part(own, |this, part| this.part_method("abs", part))?);
                self.arithmetic(Add, re, im)?
            }
            ("powu" | "powi", [own, exponent]) => self.complex_power(own, exponent)?,
            ("is_nan" | "is_finite" | "is_infinite", [own]) => self.complex_test(name, own)?,
            _ => return Ok(None),
        }))
    }

    fn conjugate(&mut self, number: &Object) -> Flow<Object> {
        Ok(complex(number.field(0), self.crate_unary("neg", number.field(1))?))
    }

    fn inverse(&mut self, number: &Object) -> Flow<Object> {
        let (norm, conjugate) = (self.norm_squared(number)?, self.conjugate(number)?);
        self.arithmetic(Div, conjugate, norm)
    }

    /// A method of `T` that takes no argument.
    fn part_method(&mut self, name: &str, part: Object) -> Flow<Object> {
        let answer = match part.as_scalar() {
            Some(a) if a.scalar.is_float() => Some(self.float_method(name, a, &[])?),
            Some(a) if a.scalar.is_integer() => Some(self.integer_method(name, a, &[])?),
            _ => self.crate_function(name, std::slice::from_ref(&part), &part.ty)?,
        };
        answer.map_or_else(|| self.refuse(no_hardware(name)), Ok)
    }

    fn complex_test(&mut self, name: &str, number: &Object) -> Flow<Object> {
        let ir = self.ir;
        let mut test = |name| {
            let [re, im] = parts(&self.each_part(number, |this, part| this.part_method(name, part))?);
            Ok((self.scalar(re)?.value, self.scalar(im)?.value))
        };
        let (re, im) = test(name)?;
        Ok(Object::bool(match name {
            "is_finite" => ir.and(re, im),
            "is_nan" => ir.or(re, im),
            _ => test("is_nan").map(|(a, b)| ir.and(ir.or(re, im), ir.not(ir.or(a, b))))?,
        }))
    }

    /// By squaring, from the exponent's lowest bit up. A negative one inverts the base first.
    fn complex_power(&mut self, base: &Object, exponent: &Object) -> Flow<Object> {
        let exponent = self.scalar(exponent.clone())?;
        let Some(bits) = self.ir.as_constant(exponent.value) else {
            return self.refuse("a power of a complex number needs a constant exponent: multiply in a loop");
        };
        let is_negative = exponent.signed() && (bits as i32) < 0;
        let mut rest = if is_negative { (bits as i32).unsigned_abs() } else { bits as u32 };
        let mut square = if is_negative { self.inverse(base)? } else { base.clone() };
        let mut product = None;
        while rest != 0 {
            if rest % 2 == 1 {
                product = Some(product.map_or(Ok(square.clone()), |so_far| self.on_parts(Mul, &so_far, &square))?);
            }
            rest /= 2;
            if rest != 0 {
                square = self.on_parts(Mul, &square, &square)?;
            }
        }
        product.map_or_else(|| self.one(&base.ty), Ok)
    }
}

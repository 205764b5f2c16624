//! `TryFrom` and `TryInto`.

use super::builder::Builder;
use super::instance::Standard;
use super::sum::{ERROR, VALUE};
use super::value::{Object, Place, Typed};
use super::{Flow, Lowerer};
use crate::interface::types::{RecordKind, Scalar, Type};
use crate::ir::Value;

/// The bits that all surrogates share, which are no `char`s, and a mask for those bits.
const SURROGATE: (u64, u64) = (0xd800, !0x7ff);

impl Builder {
    /// `from as to`, and whether that is the same number and a valid value.
    fn narrowed(&self, from: Typed, to: Scalar) -> (Typed, Value) {
        let new = self.cast(from, to);
        let is_negative = |number: Typed| if number.signed() { self.sign(number.value) } else { self.bit(false) };
        let mut fits = self.not(self.xor(is_negative(from), is_negative(new)));
        if to.bits() < from.scalar.bits() {
            fits = self.and(fits, self.equal(self.cast(new, from.scalar).value, from.value));
        }
        if to == Scalar::Char {
            let is_surrogate = self.equals(self.and(new.value, self.like(new.value, SURROGATE.1)), SURROGATE.0);
            let is_in_range = self.at_most(new.value, self.like(new.value, char::MAX.into()), false);
            fits = self.and(fits, self.and(is_in_range, self.not(is_surrogate)));
        }
        (new, fits)
    }
}

impl Lowerer<'_> {
    pub fn try_convert(&mut self, call: &Standard, source: Place) -> Flow<Object> {
        let ir = self.ir;
        let Some(result) = call.result.as_ref().filter(|ty| ty.record_kind() == Some(RecordKind::Result)) else {
            return self.no_hardware(call.name);
        };
        if let [method] = &call.overloads[..] {
            let argument = self.adjusted(source, &method.function.params[0])?;
            let converted = self.inline(method.clone(), vec![argument])?;
            return Ok(if method.function.syntax.name == "try_from" { converted } else { ir.ok(converted) });
        }
        let (to, error) = (&result.fields()[VALUE].ty, &result.fields()[ERROR].ty);
        if error.is_never() {
            let source = if let Type::Slice(_) = source.ty { Object::reference(source) } else { self.read(&source)? };
            return Ok(ir.ok(self.convert("into", source, to.clone())?));
        }
        let is_whole = |scalar: Scalar| scalar.is_integer() || matches!(scalar, Scalar::Bool | Scalar::Char);
        let (value, fits) = match (&source.ty, to.pointee()) {
            (&Type::Scalar(from), &Type::Scalar(to)) if is_whole(from) && is_whole(to) => {
                let from = self.read(&source)?;
                let (new, fits) = ir.narrowed(self.scalar(from)?, to);
                (new.into(), fits)
            }
            (from, array @ Type::Array(element, length))
                if from.pointee().element() == Some(element) && !error.is_user_defined() =>
            {
                let slice = self.peel(source)?;
                let fits = ir.equals(slice.length, *length as u64);
                let array = Place { ty: array.clone(), ..ir.subslice(&slice, ir.usize(0), ir.usize(*length), fits) };
                (if to.indirections() > 0 { Object::reference(array) } else { self.read(&array)? }, fits)
            }
            _ => return self.no_hardware(call.name),
        };
        Ok(Object::result(ir.not(fits), value, self.blank(error)?))
    }
}

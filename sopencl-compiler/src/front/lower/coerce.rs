//! Coercions, which the syntax does not show. A value meets the type that rustc has for it wherever one is spelt.

use super::value::Object;
use super::{Flow, Lowerer};
use crate::interface::types::Type;

/// Whether two types can be the same one to Rust, where a slice may be known as an array.
pub fn is_alike(a: &Type, b: &Type) -> bool {
    let (a, b) = (a.pointee(), b.pointee());
    if a.is_never() || b.is_never() {
        return true;
    }
    if a.declaration().is_some() || b.declaration().is_some() {
        return a == b;
    }
    a.parts().count() == b.parts().count() && a.parts().zip(b.parts()).all(|(a, b)| is_alike(a, b))
}

impl Lowerer<'_> {
    /// Follows references until at most `indirections` are left.
    pub fn follow(&mut self, mut object: Object, indirections: u32) -> Flow<Object> {
        while object.ty.indirections() > indirections {
            object = self.read(&self.referent(&object)?)?;
        }
        Ok(object)
    }

    /// The object as a value of `ty`.
    pub fn coerce(&mut self, object: Object, ty: &Type) -> Flow<Object> {
        if *ty == Type::Opaque {
            return Ok(object);
        }
        let object = self.completed(object, Some(ty))?;
        if !ty.has_reference() || ty.declaration().is_some() {
            return self.follow(object, 0);
        }
        if let Some(kind) = ty.record_kind() {
            let field = |(position, field): (usize, &crate::interface::types::Field)| {
                Ok((field.name, self.coerce(object.field(position), &field.ty)?))
            };
            let fields = ty.fields().iter().enumerate().map(field).collect::<Flow<Vec<_>>>()?;
            let ty = Type::record(kind, fields.iter().map(|(name, field)| (*name, field.ty.clone())));
            return Ok(Object::record(ty, fields.into_iter().map(|(_, field)| field)));
        }
        self.check_alike(&object.ty, ty)?;
        self.follow(object, ty.indirections())
    }

    /// Two types that rustc has joined differ only if it called the user's `Deref`.
    pub fn check_alike(&self, a: &Type, b: &Type) -> Flow<()> {
        if is_alike(a, b) { Ok(()) } else { self.refuse_deref() }
    }

    pub fn refuse_deref<T>(&self) -> Flow<T> {
        self.refuse("`Deref` has no hardware: name the field, or call a `#[device]` method")
    }
}

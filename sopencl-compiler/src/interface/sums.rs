//! Sum types: `Option`, `Result` and enums with fields.
//!
//! A sum is a [`Record`] whose first field is the tag. Its other fields are those of all variants, with offsets that
//! overlap as in a `#[repr(C)]` enum. On chip each field has room of its own, so the variants of an enum share a field
//! where they have one type at one offset: `Add(u32, u32)` and `Neg(u32)` take two words together.

use super::data::{BuiltIn, Data, DeviceCopy, Words, to_words};
use super::types::{Declaration, Field, Record, RecordKind, Scalar, Type};
use hdl_lib::{bits_for, mask};
use std::any::{TypeId, type_name};
use std::cell::RefCell;
use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;

/// The position of a sum's tag among its fields.
pub const TAG: usize = 0;

#[derive(Debug, PartialEq, Eq)]
pub struct Variant {
    pub name: &'static str,
    pub discriminant: i128,
    /// Each with its name, and its position among the fields of the sum.
    pub fields: Vec<(&'static str, usize)>,
    /// Whether it has any value at all, which `Err(Infallible)` has not.
    pub is_inhabited: bool,
}

impl Variant {
    /// Where the field with this name or number stands among its own.
    pub(crate) fn index_of(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|&(own, _)| own == name).or_else(|| name.parse().ok())
    }
}

/// A variant as it is written: its name, its discriminant and its fields.
pub type Written = (&'static str, i128, Vec<(&'static str, Type)>);

impl Type {
    /// `Infallible`. During lowering it also stands for the type of a payload that is absent and has no description.
    pub fn never() -> Self {
        Self::record(RecordKind::Never, [])
    }

    pub fn option(payload: Type) -> Self {
        let variants = vec![("None", 0, Vec::new()), ("Some", 1, vec![("value", payload)])];
        Self::sum(RecordKind::Option, None, 1, ("is_some", Scalar::Bool), variants)
    }

    pub fn result(value: Type, error: Type) -> Self {
        let variants = vec![("Ok", 0, vec![("value", value)]), ("Err", 1, vec![("error", error)])];
        Self::sum(RecordKind::Result, None, 1, ("is_err", Scalar::Bool), variants)
    }

    /// The enum `T`. `repr` is the type of its tag, if it asks for one.
    pub fn enumeration<T>(declaration: Declaration, repr: Option<Type>, variants: Vec<Written>) -> Self {
        let largest = variants.iter().map(|&(_, discriminant, _)| discriminant).max().unwrap_or(0);
        let tag = match repr {
            Some(Self::Scalar(Scalar::Size { signed })) => Scalar::Int { bits: 64, signed },
            Some(Self::Scalar(tag)) if tag != Scalar::U8 => tag,
            // It takes a byte in memory, but only the bits that it needs on chip.
            _ if u8::try_from(largest).is_ok() => Scalar::Int { bits: bits_for(largest as u64).max(1), signed: false },
            _ => Scalar::Int { bits: bits_for(largest as u64).next_power_of_two(), signed: false },
        };
        Self::sum(RecordKind::Enum(type_name::<T>()), Some(declaration), align_of::<T>(), ("tag", tag), variants)
    }

    fn sum(
        kind: RecordKind,
        declaration: Option<Declaration>,
        least_align: usize,
        (tag_name, tag): (&'static str, Scalar),
        written: Vec<Written>,
    ) -> Self {
        let payloads: Vec<_> =
            written.iter().map(|(.., fields)| Self::record(RecordKind::Tuple, fields.clone())).collect();
        let payload_align = payloads.iter().map(Self::align).max().unwrap_or(1);
        let start = tag.bytes().next_multiple_of(payload_align);
        let align = payload_align.max(tag.bytes()).max(least_align);
        let size = (start + payloads.iter().map(Self::size).max().unwrap_or(0)).next_multiple_of(align);

        let mut fields = vec![Field { name: tag_name, ty: Self::Scalar(tag), offset: 0, first_leaf: 0 }];
        let mut leaves = 1;
        let mut position_of = |Field { name, ty, offset, .. }: &Field, may_share: bool| {
            let fits = |&at: &usize| may_share && fields[at].offset == start + offset && fields[at].ty == *ty;
            (TAG + 1..fields.len()).find(fits).unwrap_or_else(|| {
                fields.push(Field { name, ty: ty.clone(), offset: start + offset, first_leaf: leaves });
                leaves += ty.leaves();
                fields.len() - 1
            })
        };
        let mut variants = Vec::new();
        for ((name, discriminant, _), payload) in written.into_iter().zip(&payloads) {
            // Lowering finds the payloads of a `Result` at fixed positions, and the order of shared fields by their
            // offsets.
            let may_share = declaration.is_some() && payload.parts().all(|part| part.size() > 0);
            let own = payload.fields().iter().map(|field| (field.name, position_of(field, may_share))).collect();
            variants.push(Variant { name, discriminant, fields: own, is_inhabited: payload.is_inhabited() });
        }
        Self::Record(Arc::new(Record { kind, fields, variants, declaration, item: None, size, align, leaves }))
    }

    /// Empty unless it is a sum.
    pub fn variants(&self) -> &[Variant] {
        match self {
            Self::Record(record) => &record.variants,
            _ => &[],
        }
    }

    pub fn is_sum(&self) -> bool {
        !self.variants().is_empty()
    }

    pub(crate) fn is_never(&self) -> bool {
        self.record_kind() == Some(RecordKind::Never)
    }

    fn is_inhabited(&self) -> bool {
        match self {
            Self::Array(_, 0) | Self::Slice(_) => true,
            _ if self.is_sum() => self.variants().iter().any(|variant| variant.is_inhabited),
            _ => !self.is_never() && self.parts().all(Self::is_inhabited),
        }
    }

    /// The number of the variant with this tag. A tag that names none gives the first that has a value.
    pub(crate) fn variant_with(&self, tag: u64) -> usize {
        let bits = if let Self::Scalar(scalar) = self.fields()[TAG].ty { scalar.bits() } else { u64::BITS };
        let is_it = |it: &Variant| it.is_inhabited && (it.discriminant as u64 ^ tag) & mask(bits) == 0;
        let variants = || self.variants().iter();
        variants().position(is_it).or_else(|| variants().position(|it| it.is_inhabited)).unwrap_or(0)
    }
}

/// The description of a type. A buffer would otherwise build it anew for each element.
fn cached(id: TypeId, describe: fn() -> Type) -> Type {
    thread_local!(static TYPES: RefCell<HashMap<TypeId, Type>> = RefCell::default());
    TYPES.with_borrow(|types| types.get(&id).cloned()).unwrap_or_else(|| {
        let ty = describe();
        TYPES.with_borrow_mut(|types| types.insert(id, ty.clone()));
        ty
    })
}

/// Puts the variant with this number of the sum `T`, given the words of its fields. Other variants' fields are zeros.
pub fn put_variant<T: Data>(number: usize, given: &[Vec<u64>], words: &mut Vec<u64>) {
    join_variant(&cached(typeid::of::<T>(), T::device_type), number, given, words);
}

/// Not generic, as a user's build would compile it for each type.
fn join_variant(ty: &Type, number: usize, given: &[Vec<u64>], words: &mut Vec<u64>) {
    let variant = &ty.variants()[number];
    words.push(variant.discriminant as u64);
    for (position, field) in ty.fields().iter().enumerate().skip(TAG + 1) {
        match variant.fields.iter().position(|&(_, own)| own == position) {
            Some(own) => words.extend(&given[own]),
            None => words.resize(words.len() + field.ty.words(), 0),
        }
    }
}

/// Takes a value of the sum `T`, and gives the number of its variant and the words of that variant's fields.
pub fn take_variant<T: Data>(words: Words) -> (usize, std::vec::IntoIter<u64>) {
    split_variant(&cached(typeid::of::<T>(), T::device_type), words)
}

pub(super) fn split_variant(ty: &Type, words: Words) -> (usize, std::vec::IntoIter<u64>) {
    let fields: Vec<_> = ty.fields().iter().map(|field| take_value(&field.ty, words)).collect();
    let number = ty.variant_with(fields[TAG][0]);
    let live: Vec<_> =
        ty.variants()[number].fields.iter().flat_map(|&(_, position)| &fields[position]).copied().collect();
    (number, live.into_iter())
}

/// The words of one value.
fn take_value(ty: &Type, words: Words) -> Vec<u64> {
    let repeated = |ty, count, words: Words| (0..count).flat_map(|_| take_value(ty, words)).collect::<Vec<_>>();
    match ty {
        _ if !ty.has_reference() => (0..ty.words()).map(|_| u64::take_words(words)).collect(),
        Type::Reference { target, .. } => {
            let count = u64::take_words(words);
            let element = if let Type::Slice(element) = &**target { element } else { target };
            [vec![count], repeated(element, count as usize, words)].concat()
        }
        Type::Array(element, length) => repeated(element, *length, words),
        _ => ty.fields().iter().flat_map(|field| take_value(&field.ty, words)).collect(),
    }
}

#[diagnostic::do_not_recommend]
impl<T: DeviceCopy> DeviceCopy for Option<T> {}

impl<T> BuiltIn for Option<T> {}

#[diagnostic::do_not_recommend]
impl<T: Data> Data for Option<T> {
    fn device_type() -> Type {
        Type::option(T::device_type())
    }

    fn put_words(&self, words: &mut Vec<u64>) {
        match self {
            None => put_variant::<Self>(0, &[], words),
            Some(payload) => put_variant::<Self>(1, &[to_words(payload)], words),
        }
    }

    fn take_words(words: Words) -> Self {
        let (number, mut words) = take_variant::<Self>(words);
        (number == 1).then(|| T::take_words(&mut words))
    }

    fn visit_targets(&self, visit: &mut dyn FnMut(usize, usize)) {
        self.iter().for_each(|payload| payload.visit_targets(visit));
    }
}

#[diagnostic::do_not_recommend]
impl<T: DeviceCopy, E: DeviceCopy> DeviceCopy for Result<T, E> {}

impl<T, E> BuiltIn for Result<T, E> {}

#[diagnostic::do_not_recommend]
impl<T: Data, E: Data> Data for Result<T, E> {
    fn device_type() -> Type {
        Type::result(T::device_type(), E::device_type())
    }

    fn put_words(&self, words: &mut Vec<u64>) {
        match self {
            Ok(value) => put_variant::<Self>(0, &[to_words(value)], words),
            Err(error) => put_variant::<Self>(1, &[to_words(error)], words),
        }
    }

    fn take_words(words: Words) -> Self {
        match take_variant::<Self>(words) {
            (0, mut words) => Ok(T::take_words(&mut words)),
            (_, mut words) => Err(E::take_words(&mut words)),
        }
    }

    fn visit_targets(&self, visit: &mut dyn FnMut(usize, usize)) {
        match self {
            Ok(value) => value.visit_targets(visit),
            Err(error) => error.visit_targets(visit),
        }
    }
}

#[diagnostic::do_not_recommend]
impl DeviceCopy for Infallible {}

impl BuiltIn for Infallible {}

#[diagnostic::do_not_recommend]
impl Data for Infallible {
    fn device_type() -> Type {
        Type::never()
    }

    fn put_words(&self, _: &mut Vec<u64>) {}

    fn take_words(_: Words) -> Self {
        panic!("`Infallible` has no value")
    }
}

/// The errors of `TryFrom`, which hold nothing. Each comes with a conversion that fails.
macro_rules! conversion_errors {
    ($($ty:ty: $failure:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl DeviceCopy for $ty {}

        impl BuiltIn for $ty {}

        #[diagnostic::do_not_recommend]
        impl Data for $ty {
            fn device_type() -> Type {
                Type::record(RecordKind::Struct(type_name::<Self>()), [])
            }

            fn put_words(&self, _: &mut Vec<u64>) {}

            fn take_words(_: Words) -> Self {
                $failure.unwrap_err()
            }
        }
    )*};
}

conversion_errors! {
    std::num::TryFromIntError: u8::try_from(-1_i8);
    std::array::TryFromSliceError: <[u8; 1]>::try_from(&[][..]);
    std::char::CharTryFromError: char::try_from(u32::MAX);
    std::char::TryFromCharError: u8::try_from(char::MAX);
}

//! The types of the kernel language, and how they lie in device memory: as in C, whatever rustc does on the host.

use super::iterator::IteratorKind;
use super::probe::TraitMethods;
use super::sums::Variant;
use crate::Site;
use hdl_lib::arith::Format;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Scalar(Scalar),
    Array(Arc<Type>, usize),
    Slice(Arc<Type>),
    Record(Arc<Record>),
    Reference {
        target: Arc<Type>,
        mutable: bool,
    },
    /// What rustc cannot describe, such as a closure among a helper's parameters. The value has a type of its own.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    Char,
    Int {
        bits: u32,
        signed: bool,
    },
    /// `usize` or `isize`.
    Size {
        signed: bool,
    },
    Float {
        bits: u32,
    },
    Enum(&'static Enum),
    /// A type of `fixed`, with so many of its bits below the point.
    Fixed {
        bits: u32,
        signed: bool,
        fraction: u32,
    },
    /// A type of `arbitrary-int`. In a buffer it is extended to `stored` bits.
    Narrow {
        bits: u32,
        signed: bool,
        stored: u32,
    },
    /// `f16` or `bf16`, of `half`.
    Half {
        brain: bool,
    },
}

/// A field-less enum.
#[derive(Debug)]
pub struct Enum {
    pub name: &'static str,
    /// As rustc spells it.
    pub path: fn() -> &'static str,
    /// None for the standard library's.
    pub declaration: Option<Declaration>,
    pub host_bytes: usize,
    pub variants: &'static [(&'static str, i128)],
}

/// Each is a `static`.
impl PartialEq for Enum {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Enum {}

static ORDERING: Enum = Enum {
    name: "Ordering",
    path: std::any::type_name::<std::cmp::Ordering>,
    declaration: None,
    host_bytes: 1,
    variants: &[("Less", -1), ("Equal", 0), ("Greater", 1)],
};

/// What `#[derive(DeviceCopy)]` saw of a struct or an enum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declaration {
    pub site: Site,
    pub module: &'static str,
    /// The standard traits that `#[device]` saw derived, and `OnChip` if it saw no `DeviceCopy`.
    pub derives: &'static [&'static str],
    /// The private fields of a struct with `Deref`. Outside of its module, their names mean those of the target.
    pub shadowed: &'static [&'static str],
    pub methods: TraitMethods,
}

impl Declaration {
    /// Whether the type is neither `DeviceCopy` nor derives `Copy`.
    pub(crate) fn may_lack_copy(&self) -> bool {
        self.derives.contains(&"OnChip") && !self.derives.contains(&"Copy")
    }
}

/// A fixed list of fields.
#[derive(Debug, PartialEq, Eq)]
pub struct Record {
    pub kind: RecordKind,
    pub fields: Vec<Field>,
    /// Empty unless it is a [sum](super::sums).
    pub(super) variants: Vec<Variant>,
    pub(super) declaration: Option<Declaration>,
    /// What an end of a channel carries. It is no part of the value.
    pub(super) item: Option<Type>,
    pub(super) size: usize,
    pub(super) align: usize,
    pub(super) leaves: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordKind {
    Tuple,
    /// Whether it is `Some`, then the payload.
    Option,
    /// Whether it is `Err`, then the value, then the error.
    Result,
    /// An enum with fields, by its path.
    Enum(&'static str),
    /// It has no value.
    Never,
    /// The bounds that it has, named `start` and `end`. With both, an inclusive one also has `is_exhausted`.
    Range {
        inclusive: bool,
    },
    Struct(&'static str),
    /// `Wrapping` or `Saturating`, around an integer.
    Wrapper(Overflow),
    /// That of `num-complex`.
    Complex,
    /// The captures of the closure that has this number during lowering.
    Closure(usize),
    Iterator(IteratorKind),
    /// These are [those of streams](super::streams).
    Sender,
    Receiver,
    Scope,
    Task,
    /// A `&str`, which can only be printed, and so needs no bits.
    Text,
}

/// What arithmetic does at the ends of an integer's range. Each variant prints as the type that does so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overflow {
    Wrapping,
    Saturating,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Field {
    /// Empty in a tuple.
    pub name: &'static str,
    pub ty: Type,
    pub offset: usize,
    /// How many leaves the fields before it have.
    pub first_leaf: usize,
}

impl Scalar {
    pub const U8: Self = Self::Int { bits: 8, signed: false };
    pub const U32: Self = Self::Int { bits: 32, signed: false };
    pub const I32: Self = Self::Int { bits: 32, signed: true };
    pub const USIZE: Self = Self::Size { signed: false };
    pub const ORDERING: Self = Self::Enum(&ORDERING);

    /// The width of a value in the datapath.
    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Char => 32,
            Self::Int { bits, .. } | Self::Float { bits } => bits,
            Self::Fixed { bits, .. } | Self::Narrow { bits, .. } => bits,
            Self::Half { .. } => 16,
            Self::Size { .. } => 64,
            Self::Enum(kind) if kind.host_bytes > 0 => 8 * kind.host_bytes as u32,
            // A lone variant takes no room on the host.
            Self::Enum(kind) if kind.variants.iter().all(|&(_, value)| i8::try_from(value).is_ok()) => 8,
            Self::Enum(_) => 64,
        }
    }

    pub fn bytes(self) -> usize {
        let bits = if let Self::Narrow { stored, .. } = self { stored } else { self.bits() };
        bits.div_ceil(8) as usize
    }

    /// Whether it has more than 64 bits.
    pub fn is_wide(self) -> bool {
        self.bits() > 64
    }

    /// Its words, lowest first, each with its byte offset. Only a wide integer has more than one.
    pub(crate) fn limbs(self) -> impl Iterator<Item = (Self, usize)> {
        let limb = if self.is_wide() { Self::Int { bits: 64, signed: false } } else { self };
        (0..self.bytes()).step_by(limb.bytes()).map(move |offset| (limb, offset))
    }

    pub fn is_signed(self) -> bool {
        match self {
            Self::Int { signed, .. } | Self::Size { signed } => signed,
            Self::Fixed { signed, .. } | Self::Narrow { signed, .. } => signed,
            Self::Enum(kind) => kind.variants.iter().any(|&(_, value)| value < 0),
            Self::Bool | Self::Char | Self::Float { .. } | Self::Half { .. } => false,
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Int { .. } | Self::Size { .. })
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float { .. })
    }

    /// That of any float, those of `half` included.
    pub fn format(self) -> Option<Format> {
        match self {
            Self::Half { brain: true } => Some(Format::BRAIN),
            Self::Half { .. } | Self::Float { .. } => Format::find(self.bits()),
            _ => None,
        }
    }
}

impl Record {
    pub(super) fn laid_out(
        kind: RecordKind,
        declaration: Option<Declaration>,
        least_align: usize,
        fields: impl IntoIterator<Item = (&'static str, Type)>,
    ) -> Self {
        let mut record = Self {
            kind,
            declaration,
            fields: Vec::new(),
            variants: Vec::new(),
            item: None,
            size: 0,
            align: least_align,
            leaves: 0,
        };
        for (name, ty) in fields {
            let offset = record.size.next_multiple_of(ty.align());
            let first_leaf = record.leaves;
            record.size = offset + ty.size();
            record.align = record.align.max(ty.align());
            record.leaves += ty.leaves();
            record.fields.push(Field { name, ty, offset, first_leaf });
        }
        record.size = record.size.next_multiple_of(record.align);
        record
    }
}

impl Type {
    pub fn array(element: Type, length: usize) -> Self {
        Self::Array(Arc::new(element), length)
    }

    pub fn reference(target: Type, mutable: bool) -> Self {
        Self::Reference { target: Arc::new(target), mutable }
    }

    pub fn tuple(fields: impl IntoIterator<Item = Type>) -> Self {
        Self::record(RecordKind::Tuple, fields.into_iter().map(|ty| ("", ty)))
    }

    pub fn complex(part: Type) -> Self {
        Self::record(RecordKind::Complex, [("re", part.clone()), ("im", part)])
    }

    pub fn record(kind: RecordKind, fields: impl IntoIterator<Item = (&'static str, Type)>) -> Self {
        let fields: Vec<_> = fields.into_iter().collect();
        match (kind, &fields[..]) {
            (RecordKind::Option, [_, (_, payload)]) => Self::option(payload.clone()),
            (RecordKind::Result, [_, (_, value), (_, error)]) => Self::result(value.clone(), error.clone()),
            _ => Self::Record(Record::laid_out(kind, None, 1, fields).into()),
        }
    }

    /// The struct `T`.
    pub fn structure<T>(declaration: Declaration, fields: impl IntoIterator<Item = (&'static str, Type)>) -> Self {
        let kind = RecordKind::Struct(std::any::type_name::<T>());
        Self::Record(Record::laid_out(kind, Some(declaration), align_of::<T>(), fields).into())
    }

    /// In bytes of device memory.
    pub fn size(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.bytes(),
            Self::Array(element, length) => element.size() * length,
            Self::Record(record) => record.size,
            Self::Slice(_) | Self::Reference { .. } | Self::Opaque => 0,
        }
    }

    pub fn align(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.bytes(),
            Self::Array(element, _) | Self::Slice(element) => element.align(),
            Self::Record(record) => record.align,
            Self::Reference { .. } | Self::Opaque => 1,
        }
    }

    /// How many parts it has that are not aggregates, counting one element of each array.
    pub(crate) fn leaves(&self) -> usize {
        match self {
            Self::Array(element, _) | Self::Slice(element) => element.leaves(),
            Self::Record(record) => record.leaves,
            Self::Scalar(_) | Self::Reference { .. } | Self::Opaque => 1,
        }
    }

    /// How many parts it has that are not aggregates, counting every element and every limb.
    pub(crate) fn words(&self) -> usize {
        match self {
            Self::Array(element, length) => element.words().saturating_mul(*length),
            Self::Record(record) => record.fields.iter().map(|field| field.ty.words()).sum(),
            Self::Scalar(scalar) => scalar.limbs().count(),
            Self::Slice(_) | Self::Reference { .. } | Self::Opaque => 1,
        }
    }

    /// Each scalar with its byte offset, in order. A wide integer counts as its limbs.
    pub fn scalars(&self) -> Vec<(Scalar, usize)> {
        let moved = |ty: &Type, by: usize| ty.scalars().into_iter().map(move |(scalar, at)| (scalar, at + by));
        match self {
            Self::Scalar(scalar) => scalar.limbs().collect(),
            Self::Array(element, length) => (0..*length).flat_map(|i| moved(element, i * element.size())).collect(),
            Self::Record(record) => record.fields.iter().flat_map(|field| moved(&field.ty, field.offset)).collect(),
            Self::Slice(_) | Self::Reference { .. } | Self::Opaque => Vec::new(),
        }
    }

    pub(crate) fn fields(&self) -> &[Field] {
        match self {
            Self::Record(record) => &record.fields,
            _ => &[],
        }
    }

    /// The position of the field that has this name or number.
    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        let numbered = || name.parse().ok().filter(|&position| position < self.fields().len());
        self.fields().iter().position(|field| field.name == name).or_else(numbered)
    }

    pub(crate) fn record_kind(&self) -> Option<RecordKind> {
        match self {
            Self::Record(record) => Some(record.kind),
            _ => None,
        }
    }

    /// If it is `Wrapping` or `Saturating`, or refers to one.
    pub(crate) fn overflow(&self) -> Option<Overflow> {
        if let Some(RecordKind::Wrapper(overflow)) = self.pointee().record_kind() { Some(overflow) } else { None }
    }

    pub(crate) fn element(&self) -> Option<&Type> {
        match self {
            Self::Array(element, _) | Self::Slice(element) => Some(element),
            _ => None,
        }
    }

    /// The type behind every reference.
    pub(crate) fn pointee(&self) -> &Type {
        match self {
            Self::Reference { target, .. } => target.pointee(),
            _ => self,
        }
    }

    pub(crate) fn indirections(&self) -> u32 {
        match self {
            Self::Reference { target, .. } => 1 + target.indirections(),
            _ => 0,
        }
    }

    /// The types of its fields, its elements or its target.
    pub fn parts(&self) -> impl Iterator<Item = &Type> {
        let inner = match self {
            Self::Array(inner, _) | Self::Slice(inner) | Self::Reference { target: inner, .. } => Some(&**inner),
            _ => None,
        };
        inner.into_iter().chain(self.fields().iter().map(|field| &field.ty))
    }

    /// The path and the declaration of the user's struct or enum.
    pub fn declaration(&self) -> Option<(&'static str, Declaration)> {
        match self {
            Self::Scalar(Scalar::Enum(kind)) => Some(((kind.path)(), kind.declaration?)),
            Self::Record(record) if let RecordKind::Struct(path) | RecordKind::Enum(path) = record.kind => {
                Some((path, record.declaration?))
            }
            _ => None,
        }
    }

    /// The `T` of a `sopencl::stream::Beat<T>`, which is all that its module declares.
    pub fn beat_data(&self) -> Option<&Self> {
        let (_, declaration) = self.declaration()?;
        (declaration.module == "sopencl::stream").then(|| &self.fields()[0].ty)
    }

    /// Whether it is or holds a struct, an enum or text: something whose operators are not the language's own.
    pub(crate) fn is_user_defined(&self) -> bool {
        self.declaration().is_some()
            || self.record_kind() == Some(RecordKind::Text)
            || self.parts().any(Self::is_user_defined)
    }

    /// Whether it is a number type of another crate.
    #[cfg(feature = "crates")]
    pub(crate) fn is_of_crate(&self) -> bool {
        matches!(self, Self::Scalar(Scalar::Fixed { .. } | Scalar::Narrow { .. } | Scalar::Half { .. }))
            || self.record_kind() == Some(RecordKind::Complex)
    }

    pub(crate) fn has_reference(&self) -> bool {
        self.indirections() > 0 || self.parts().any(Self::has_reference)
    }
}

//! How the types of a kernel's arguments lie in registers and memory, in the manifest's terms.

use serde_json::{Map, Value, json};
use sopencl_compiler::interface::types::{RecordKind, Scalar, Type};

/// The size and alignment of `ty`, and its scalar, its element or its fields.
pub fn describe(ty: &Type) -> Value {
    let mut layout = json!({ "type": spelling(ty), "bytes": ty.size(), "align": ty.align() });
    match ty {
        Type::Scalar(scalar) => {
            layout["scalar"] = primitive(*scalar).into();
            if let Scalar::Enum(kind) = scalar {
                let variant = |&(name, value): &(&str, i128)| (name.into(), json!(value));
                layout["variants"] = kind.variants.iter().map(variant).collect::<Map<_, _>>().into();
            }
        }
        Type::Array(element, length) => (layout["element"], layout["length"]) = (describe(element), json!(length)),
        Type::Record(record) => {
            let fields = record.fields.iter().enumerate().map(|(position, field)| {
                let name = if field.name.is_empty() { position.to_string() } else { field.name.into() };
                json!({ "name": name, "offset": field.offset, "layout": describe(&field.ty) })
            });
            layout["fields"] = fields.collect();
        }
        Type::Slice(_) | Type::Reference { .. } | Type::Opaque => {}
    }
    layout
}

/// `ty` as a driver takes it: one scalar, or a count of one kind of scalar, or else a count of bytes.
pub fn flattened(ty: &Type) -> (Option<String>, Option<usize>) {
    let mut inner = ty;
    while let Type::Array(element, _) = inner {
        inner = element;
    }
    let is_array = inner != ty;
    if let Type::Record(record) = inner
        && let RecordKind::Wrapper(_) = record.kind
    {
        inner = &record.fields[0].ty;
    }
    match inner {
        // C has no integers of 128 bits on most small processors.
        Type::Scalar(scalar) if scalar.is_wide() => (None, Some(ty.size())),
        Type::Scalar(scalar) => (Some(primitive(*scalar)), is_array.then(|| ty.size() / scalar.bytes())),
        _ => (None, Some(ty.size())),
    }
}

/// Where `ty` has a `usize` or an `isize`, which must fit 32 bits in a value.
pub fn sizes(ty: &Type) -> Value {
    let size = |(scalar, offset): (Scalar, usize)| match scalar {
        Scalar::Size { signed } => Some(json!({ "offset": offset, "signed": signed })),
        _ => None,
    };
    ty.scalars().into_iter().filter_map(size).collect()
}

/// `ty` as in Rust. A struct has its whole path, as `type_name` gives it.
pub fn spelling(ty: &Type) -> String {
    match ty {
        Type::Scalar(Scalar::Size { signed }) => if *signed { "isize" } else { "usize" }.into(),
        Type::Scalar(Scalar::Enum(kind)) => kind.name.into(),
        Type::Scalar(scalar) => primitive(*scalar),
        Type::Array(element, length) => format!("[{}; {length}]", spelling(element)),
        Type::Slice(element) => format!("[{}]", spelling(element)),
        Type::Reference { target, mutable } => format!("&{}{}", if *mutable { "mut " } else { "" }, spelling(target)),
        Type::Record(record) => {
            let fields: Vec<_> = record.fields.iter().map(|field| spelling(&field.ty)).collect();
            match (record.kind, &fields[..]) {
                (RecordKind::Struct(name), _) => name.into(),
                (RecordKind::Option, [_, payload]) => format!("Option<{payload}>"),
                (RecordKind::Wrapper(overflow), [inner]) => format!("{overflow:?}<{inner}>"),
                (_, [only]) => format!("({only},)"),
                _ => format!("({})", fields.join(", ")),
            }
        }
        Type::Opaque => "_".into(),
    }
}

/// The primitive type of a fixed width that has the bits of `scalar`.
fn primitive(scalar: Scalar) -> String {
    match scalar {
        Scalar::Bool => "bool".into(),
        Scalar::Float { bits } => format!("f{bits}"),
        _ => format!("{}{}", if scalar.is_signed() { 'i' } else { 'u' }, scalar.bits()),
    }
}

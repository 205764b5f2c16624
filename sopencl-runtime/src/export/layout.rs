//! How the types of a kernel's arguments lie in registers and memory, in the manifest's terms.

use serde_json::{Map, Value, json};
use sopencl_compiler::interface::sums::{TAG, Variant};
use sopencl_compiler::interface::types::{Field, Record, RecordKind, Scalar, Type};

/// The size and alignment of `ty`, and its scalar, its element or its fields.
pub fn describe(ty: &Type) -> Value {
    let mut layout = json!({ "type": spelling(ty), "bytes": ty.size(), "align": ty.align() });
    match ty {
        Type::Scalar(scalar) => {
            layout["scalar"] = primitive(*scalar).into();
            match *scalar {
                Scalar::Enum(kind) => {
                    let variant = |&(name, value): &(&str, i128)| (name.into(), json!(value));
                    layout["variants"] = kind.variants.iter().map(variant).collect::<Map<_, _>>().into();
                }
                Scalar::Fixed { fraction, .. } => layout["fraction_bits"] = fraction.into(),
                Scalar::Narrow { bits, .. } => layout["bits"] = bits.into(),
                Scalar::Half { brain } => layout["format"] = if brain { "bfloat16" } else { "binary16" }.into(),
                _ => {}
            }
        }
        Type::Array(element, length) => (layout["element"], layout["length"]) = (describe(element), json!(length)),
        Type::Record(record) if is_overlaid(ty) => {
            // A reader that knows no `payloads` sees a struct with a field-less enum, and padding.
            let tag = Field { name: "tag", ty: Type::Scalar(tag(record)), offset: 0, first_leaf: 0 };
            let mut tag = field(tag.name, &tag);
            tag["layout"]["variants"] = by_variant(ty, |variant| json!(variant.discriminant));
            layout["fields"] = json!([tag]);
            layout["payloads"] = by_variant(ty, |variant| {
                variant.fields.iter().map(|&(name, position)| field(name, &record.fields[position])).collect()
            });
        }
        Type::Record(record) => {
            let fields = record.fields.iter().enumerate().map(|(position, it)| match it.name {
                "" => field(&position.to_string(), it),
                name => field(name, it),
            });
            layout["fields"] = fields.collect();
        }
        Type::Slice(_) | Type::Reference { .. } | Type::Opaque => {}
    }
    layout
}

fn field(name: &str, field: &Field) -> Value {
    json!({ "name": name, "offset": field.offset, "layout": describe(&field.ty) })
}

/// Whether it is a `Result` or an enum with fields. An `Option` lies as a struct does.
fn is_overlaid(ty: &Type) -> bool {
    matches!(ty, Type::Record(record) if matches!(record.kind, RecordKind::Result | RecordKind::Enum(_)))
}

/// The integer that holds the tag of such a type in memory.
fn tag(record: &Record) -> Scalar {
    let own = &record.fields[TAG].ty;
    Scalar::Int { bits: 8 * own.size() as u32, signed: matches!(own, Type::Scalar(it) if it.is_signed()) }
}

fn by_variant(ty: &Type, describe: impl Fn(&Variant) -> Value) -> Value {
    ty.variants().iter().map(|variant| (variant.name.into(), describe(variant))).collect::<Map<_, _>>().into()
}

/// Lines of a comment on how each `Result` and enum with fields within `types` lies.
pub fn enums<'t>(types: impl Iterator<Item = &'t Type>) -> Vec<String> {
    fn collect<'t>(ty: &'t Type, found: &mut Vec<&'t Type>) {
        found.extend((is_overlaid(ty) && !found.contains(&ty)).then_some(ty));
        ty.parts().for_each(|part| collect(part, found));
    }
    let mut found = Vec::new();
    types.for_each(|ty| collect(ty, &mut found));
    let mut lines = Vec::new();
    for ty in found {
        let Type::Record(record) = ty else { continue };
        lines.push(format!(
            "{} has {} bytes, and its tag is the {} at 0:",
            spelling(ty),
            ty.size(),
            primitive(tag(record))
        ));
        for Variant { name, discriminant, fields, .. } in ty.variants() {
            let field = |&(name, position): &(&str, usize)| {
                let Field { ty, offset, .. } = &record.fields[position];
                format!(", {name}: {} at {offset}", spelling(ty))
            };
            lines.push(format!("  {discriminant} is {name}{}", fields.iter().map(field).collect::<String>()));
        }
    }
    lines
}

/// `ty` as a driver takes it: one scalar, or a count of one kind of scalar, or else a count of bytes.
pub fn flattened(ty: &Type) -> (Option<String>, Option<usize>) {
    let mut inner = ty;
    while let Type::Array(element, _) = inner {
        inner = element;
    }
    let is_complex = matches!(inner, Type::Record(record) if record.kind == RecordKind::Complex);
    let is_array = inner != ty || is_complex;
    if let Type::Record(record) = inner
        && let RecordKind::Wrapper(_) | RecordKind::Complex = record.kind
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
    sizes_at(ty, 0, &[]).into()
}

/// The same for a part at `offset`, which is there only `when` some tags have certain values.
fn sizes_at(ty: &Type, offset: usize, when: &[Value]) -> Vec<Value> {
    match ty {
        Type::Scalar(Scalar::Size { signed }) if when.is_empty() => vec![json!({ "offset": offset, "signed": signed })],
        Type::Scalar(Scalar::Size { signed }) => vec![json!({ "offset": offset, "signed": signed, "when": when })],
        Type::Array(element, length) => {
            (0..*length).flat_map(|index| sizes_at(element, offset + index * element.size(), when)).collect()
        }
        Type::Record(record) if is_overlaid(ty) => {
            let of_variant = |variant: &Variant| {
                let bytes = &variant.discriminant.to_le_bytes()[..tag(record).bytes()];
                let tests = (offset..).zip(bytes).map(|(offset, byte)| json!({ "offset": offset, "byte": byte }));
                let when: Vec<_> = when.iter().cloned().chain(tests).collect();
                let fields = variant.fields.iter().map(|&(_, position)| &record.fields[position]);
                fields.flat_map(|field| sizes_at(&field.ty, offset + field.offset, &when)).collect::<Vec<_>>()
            };
            ty.variants().iter().flat_map(of_variant).collect()
        }
        Type::Record(record) => {
            record.fields.iter().flat_map(|it| sizes_at(&it.ty, offset + it.offset, when)).collect()
        }
        _ => Vec::new(),
    }
}

/// `ty` as in Rust. A struct has its whole path, as `type_name` gives it.
pub fn spelling(ty: &Type) -> String {
    match ty {
        Type::Scalar(Scalar::Size { signed }) => if *signed { "isize" } else { "usize" }.into(),
        Type::Scalar(Scalar::Enum(kind)) => kind.name.into(),
        Type::Scalar(Scalar::Fixed { bits, signed, fraction }) => {
            format!("{}{}F{fraction}", if *signed { 'I' } else { 'U' }, bits - fraction)
        }
        Type::Scalar(Scalar::Narrow { bits, signed, .. }) => format!("{}{bits}", if *signed { 'i' } else { 'u' }),
        Type::Scalar(Scalar::Half { brain }) => if *brain { "bf16" } else { "f16" }.into(),
        Type::Scalar(scalar) => primitive(*scalar),
        Type::Array(element, length) => format!("[{}; {length}]", spelling(element)),
        Type::Slice(element) => format!("[{}]", spelling(element)),
        Type::Reference { target, mutable } => format!("&{}{}", if *mutable { "mut " } else { "" }, spelling(target)),
        Type::Record(record) => {
            let fields: Vec<_> = record.fields.iter().map(|field| spelling(&field.ty)).collect();
            match (record.kind, &fields[..]) {
                (RecordKind::Struct(name) | RecordKind::Enum(name), _) => name.into(),
                (RecordKind::Never, _) => "Infallible".into(),
                (RecordKind::Result, [_, value, error]) => format!("Result<{value}, {error}>"),
                (RecordKind::Option, [_, payload]) => format!("Option<{payload}>"),
                (RecordKind::Wrapper(overflow), [inner]) => format!("{overflow:?}<{inner}>"),
                (RecordKind::Complex, [part, _]) => format!("Complex<{part}>"),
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
        _ => format!("{}{}", if scalar.is_signed() { 'i' } else { 'u' }, 8 * scalar.bytes()),
    }
}

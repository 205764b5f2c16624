//! Host values as the bytes of device memory, and as text.

use super::data::{Data, DeviceCopy, Words, to_words};
use super::sums::{Variant, split_variant};
use super::types::{RecordKind, Scalar, Type};
use hdl_lib::{mask, signed};
use std::any::TypeId;
use std::slice;

/// Whether `T` is a number that lies in host memory as it does in a buffer. Large buffers mostly hold those, and a
/// debug build would take longer to convert them one by one than to simulate their use.
fn is_plain<T: 'static>() -> bool {
    let unsigned = [TypeId::of::<u8>(), TypeId::of::<u16>(), TypeId::of::<u32>(), TypeId::of::<u64>()];
    let signed = [TypeId::of::<i8>(), TypeId::of::<i16>(), TypeId::of::<i32>(), TypeId::of::<i64>()];
    let mut numbers = unsigned.into_iter().chain(signed).chain([TypeId::of::<f32>(), TypeId::of::<f64>()]);
    cfg!(target_endian = "little") && numbers.any(|number| number == TypeId::of::<T>())
}

fn words_of<T: DeviceCopy>(values: &[T]) -> Vec<u64> {
    let mut words = Vec::with_capacity(values.len());
    values.iter().for_each(|value| value.put_words(&mut words));
    words
}

/// The values as a buffer holds them. Padding is zero.
pub fn to_bytes<T: DeviceCopy>(values: &[T]) -> Vec<u8> {
    if is_plain::<T>() {
        // SAFETY: a number has no padding, so all of these bytes are initialised.
        return unsafe { slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }.to_vec();
    }
    let ty = T::device_type();
    let size = ty.size();
    let scalars = ty.scalars();
    let mut bytes = vec![0; size * values.len()];
    for (index, words) in words_of(values).chunks(scalars.len().max(1)).enumerate() {
        for (word, &(scalar, offset)) in words.iter().zip(&scalars) {
            let at = index * size + offset;
            // The fields of variants overlap, but only those of the live one are other than zero.
            bytes[at..at + scalar.bytes()].iter_mut().zip(word.to_le_bytes()).for_each(|(byte, new)| *byte |= new);
        }
    }
    bytes
}

/// Fills `values` from the start of `bytes`. Bytes that name no variant of an enum give its first.
pub fn from_bytes<T: DeviceCopy>(bytes: &[u8], values: &mut [T]) {
    if is_plain::<T>() && bytes.len() == size_of_val(values) {
        // SAFETY: any bytes make a valid number, and `values` is borrowed for as long as they are.
        return unsafe { slice::from_raw_parts_mut(values.as_mut_ptr().cast(), bytes.len()) }.copy_from_slice(bytes);
    }
    let ty = T::device_type();
    let scalars = ty.scalars();
    for (value, bytes) in values.iter_mut().zip(bytes.chunks_exact(ty.size().max(1))) {
        *value = T::take_words(&mut scalars.iter().map(|&(scalar, at)| {
            let mut word = [0; 8];
            let length = scalar.bytes();
            word[..length].copy_from_slice(&bytes[at..at + length]);
            u64::from_le_bytes(word)
        }));
    }
}

/// Whether each `usize` and `isize` in the value survives the 32 bits that the hardware reads of an argument.
pub fn fits_32_bits<T: DeviceCopy>(value: &T) -> bool {
    let fits = |(word, (scalar, _))| match scalar {
        Scalar::Size { signed: false } => u32::try_from(word).is_ok(),
        Scalar::Size { signed: true } => i32::try_from(word as i64).is_ok(),
        _ => true,
    };
    to_words(value).into_iter().zip(T::device_type().scalars()).all(fits)
}

/// The first index at which the values differ in their bits, counting all NaNs equal.
pub fn first_difference<T: DeviceCopy>(a: &[T], b: &[T]) -> Option<usize> {
    let scalars = T::device_type().scalars();
    let is_nan = |word: u64, at: usize| float(word, scalars[at % scalars.len()].0).is_some_and(f64::is_nan);
    let mut pairs = words_of(a).into_iter().zip(words_of(b)).enumerate();
    pairs.position(|(at, (a, b))| a != b && !(is_nan(a, at) && is_nan(b, at))).map(|at| at / scalars.len())
}

fn float(word: u64, scalar: Scalar) -> Option<f64> {
    scalar.format().map(|format| format.decode(word << format.padding))
}

/// The value much as a derived `Debug` prints it.
pub fn show<T: DeviceCopy>(value: &T) -> String {
    show_words(&T::device_type(), &mut to_words(value).into_iter())
}

fn show_words(ty: &Type, words: Words) -> String {
    if let Type::Scalar(scalar) = ty {
        return match (scalar.is_wide(), scalar.is_signed()) {
            (true, true) => i128::take_words(words).to_string(),
            (true, false) => u128::take_words(words).to_string(),
            (false, _) => show_scalar(*scalar, words.next().unwrap_or(0)),
        };
    }
    if let Type::Array(element, length) = ty {
        return format!("[{}]", (0..*length).map(|_| show_words(element, words)).collect::<Vec<_>>().join(", "));
    }
    if ty.is_sum() {
        return show_variant(ty, words);
    }
    let fields: Vec<_> = ty.fields().iter().map(|field| show_words(&field.ty, words)).collect();
    match ty.record_kind() {
        Some(RecordKind::Wrapper(overflow)) => format!("{overflow:?}({})", fields[0]),
        Some(RecordKind::Struct(path)) => {
            let named = ty.fields().iter().zip(fields).map(|(field, text)| format!("{}: {text}", field.name));
            format!("{} {{ {} }}", short_name(path), named.collect::<Vec<_>>().join(", "))
        }
        Some(RecordKind::Complex) => format!("Complex {{ re: {}, im: {} }}", fields[0], fields[1]),
        _ => format!("({})", fields.join(", ")),
    }
}

fn show_variant(ty: &Type, words: Words) -> String {
    let (number, mut words) = split_variant(ty, words);
    let Variant { name, fields, .. } = &ty.variants()[number];
    let has_braces = ty.declaration().is_some() && fields.iter().any(|(name, _)| name.parse::<usize>().is_err());
    let show = |&(name, position): &(&str, usize)| {
        let value = show_words(&ty.fields()[position].ty, &mut words);
        if has_braces { format!("{name}: {value}") } else { value }
    };
    match fields.iter().map(show).collect::<Vec<_>>().join(", ") {
        _ if fields.is_empty() => name.to_string(),
        list if has_braces => format!("{name} {{ {list} }}"),
        list => format!("{name}({list})"),
    }
}

fn show_scalar(scalar: Scalar, word: u64) -> String {
    let word = word & mask(scalar.bits());
    match scalar {
        Scalar::Bool => (word != 0).to_string(),
        Scalar::Float { bits: 32 } => format!("{:?}", f32::from_bits(word as u32)),
        Scalar::Float { .. } => format!("{:?}", f64::from_bits(word)),
        Scalar::Half { .. } => format!("{:?}", float(word, scalar).unwrap_or_default() as f32),
        Scalar::Fixed { bits, signed, fraction } => {
            let whole = show_scalar(Scalar::Int { bits, signed }, word);
            format!("{whole} / 2^{fraction}")
        }
        Scalar::Enum(kind) => {
            let variant = kind.variants.iter().find(|&&(_, value)| value as u64 & mask(scalar.bits()) == word);
            variant.map_or_else(|| word.to_string(), |(name, _)| name.to_string())
        }
        _ if scalar.is_signed() => signed(word, scalar.bits()).to_string(),
        _ => word.to_string(),
    }
}

/// A type's name without its module and its generic arguments.
pub(crate) fn short_name(path: &str) -> &str {
    let path = path.split('<').next().unwrap_or(path);
    path.rsplit("::").next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tuple_lies_as_in_c_with_zeros_for_padding() {
        let values = [(1u8, -2i16, Some(3u32), true)];
        let bytes = to_bytes(&values);
        assert_eq!(bytes, [1, 0, 0xfe, 0xff, 1, 0, 0, 0, 3, 0, 0, 0, 1, 0, 0, 0]);
        let mut back = [(0, 0, None, false)];
        from_bytes(&bytes, &mut back);
        assert_eq!(back, values);
        assert_eq!(show(&values[0]), "(1, -2, Some(3), true)");
    }

    #[test]
    fn nans_are_alike_but_zeros_are_not() {
        assert_eq!(first_difference(&[[f32::NAN, 1.0], [0.0, 1.0]], &[[-f32::NAN, 1.0], [-0.0, 1.0]]), Some(1));
    }

    #[test]
    fn only_sizes_must_fit_32_bits() {
        assert!(fits_32_bits(&(u64::MAX, u32::MAX as usize, -1isize)));
        assert!(!fits_32_bits(&[0, 1usize << 32]) && !fits_32_bits(&Some(1isize << 31)));
    }
}

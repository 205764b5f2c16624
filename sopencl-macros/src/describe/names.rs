//! What the macros can tell from a name alone.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::{ExprPath, Path, Type};

/// The methods that the compiler has for numbers, arrays and slices.
const METHODS: &str = "\
    wrapping_add wrapping_sub wrapping_mul wrapping_div wrapping_rem wrapping_neg wrapping_abs wrapping_shl \
    wrapping_shr wrapping_pow wrapping_add_signed wrapping_add_unsigned wrapping_sub_signed wrapping_sub_unsigned \
    wrapping_div_euclid wrapping_rem_euclid saturating_add saturating_sub saturating_mul saturating_div \
    saturating_neg saturating_abs saturating_pow saturating_add_signed saturating_add_unsigned saturating_sub_signed \
    saturating_sub_unsigned checked_add checked_sub checked_mul checked_div checked_rem checked_neg checked_abs \
    checked_shl checked_shr checked_pow checked_add_signed checked_add_unsigned checked_sub_signed \
    checked_sub_unsigned checked_div_euclid checked_rem_euclid checked_next_power_of_two checked_ilog2 \
    overflowing_add overflowing_sub overflowing_mul overflowing_neg min max clamp abs abs_diff unsigned_abs pow \
    rem_euclid div_euclid div_ceil next_multiple_of is_multiple_of signum is_positive is_negative is_power_of_two \
    next_power_of_two ilog2 rotate_left rotate_right count_ones count_zeros leading_zeros leading_ones \
    trailing_zeros trailing_ones reverse_bits swap_bytes to_be to_le to_be_bytes to_le_bytes to_ne_bytes cast_signed \
    cast_unsigned to_bits sqrt mul_add floor ceil round round_ties_even trunc fract recip powi copysign is_nan \
    is_finite is_infinite is_sign_negative is_sign_positive to_degrees to_radians exp ln sin cos sin_cos powf cmp \
    partial_cmp clone len is_empty swap fill copy_from_slice reverse get get_mut first last split_at split_at_mut \
    first_mut last_mut as_slice as_mut_slice contains";

/// Methods of iterators and `Option`, whose types a probe cannot pass. A user's method cannot have such a name.
const UNPROBED: &str = "\
    iter iter_mut into_iter rev step_by enumerate zip copied cloned is_some is_none unwrap unwrap_or expect";

const REFUSED_FOR_FLOATS: &str =
    "tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp2 exp_m1 ln_1p log log2 log10 cbrt hypot";

/// Methods of the standard library that have no hardware, with what to write instead.
const REFUSED: &[(&str, &str)] = &[
    (
        "map filter filter_map flat_map flatten fold reduce sum product count any all find position for_each chain \
         collect next nth peekable scan take_while skip_while min_by max_by min_by_key max_by_key chunks chunks_mut \
         chunks_exact chunks_exact_mut windows sort sort_by sort_by_key sort_unstable binary_search copy_within concat",
        "write a `for` loop",
    ),
    (REFUSED_FOR_FLOATS, "build it from `exp`, `ln`, `sin`, `cos`, `powf` and `sqrt` in a `#[device]` function"),
    ("isqrt ilog ilog10 total_cmp classify midpoint", "write it as a `#[device]` function"),
    (
        "and_then or_else map_or map_or_else unwrap_or_else unwrap_or_default is_some_and ok_or then then_some",
        "write a `match` or an `if`",
    ),
    ("to_vec to_owned to_string push pop insert remove extend", "there is no heap: use an array of fixed size"),
    ("try_into", "use `as`, or copy the elements"),
    ("as_ptr as_mut_ptr get_unchecked get_unchecked_mut", "index the slice"),
];

/// Functions of a primitive type, which a path reaches even through an alias in lower case.
const ASSOCIATED: &str = "from default from_bits from_be_bytes from_le_bytes from_ne_bytes";

fn lists(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|listed| listed == name)
}

pub fn is_known_method(name: &str) -> bool {
    lists(METHODS, name)
}

pub fn is_unprobed_method(name: &str) -> bool {
    lists(UNPROBED, name)
}

/// Whether an iterator has hardware for this method.
pub fn is_adapter(name: &str) -> bool {
    is_unprobed_method(name) || lists("take skip contains clone", name)
}

pub fn makes_iterator(name: &str) -> bool {
    lists("iter iter_mut into_iter rev step_by enumerate zip", name)
}

pub fn is_refused_for_floats(name: &str) -> bool {
    lists(REFUSED_FOR_FLOATS, name)
}

pub fn advice_for_refused_method(name: &str) -> Option<&'static str> {
    REFUSED.iter().find(|(list, _)| lists(list, name)).map(|&(_, advice)| advice)
}

/// Whether the standard library's methods of this name, which have no hardware, change their receiver.
pub fn is_refused_mutator(name: &str) -> bool {
    lists("next nth push pop insert remove extend copy_within sort sort_by sort_by_key sort_unstable", name)
}

/// Whether a method of this name may be the user's own, or one that changes a slice.
pub fn may_mutate(name: &str) -> bool {
    let is_standard = is_known_method(name) || is_unprobed_method(name) || advice_for_refused_method(name).is_some();
    !is_standard || lists("swap fill copy_from_slice reverse", name)
}

pub fn is_standard_function(name: &str) -> bool {
    lists("min max swap replace", name)
}

pub fn is_work_item_function(name: &str) -> bool {
    lists("global_id local_id group_id global_size local_size num_groups", name)
}

/// Whether the path is that of a work-item function, of a number's own function, or of `Some`.
pub fn is_pure_function(path: &Path) -> bool {
    let of_number = path.segments.len() == 2 && scalar(&path.segments[0].ident.to_string()).is_some();
    of_number || is_work_item_function(&last_name(path)) || is_option_variant(path, "Some")
}

pub fn is_capitalised(ident: &Ident) -> bool {
    ident.unraw().to_string().trim_start_matches('_').starts_with(char::is_uppercase)
}

pub fn last_name(path: &Path) -> String {
    path.segments.last().map(|segment| segment.ident.unraw().to_string()).unwrap_or_default()
}

/// Whether the path is `Option`'s variant `name`.
pub fn is_option_variant(path: &Path, name: &str) -> bool {
    last_name(path) == name && path.segments.iter().nth_back(1).is_none_or(|parent| parent.ident == "Option")
}

/// Whether the path names a function in a module, rather than one of a type or a trait.
pub fn is_free_function(path: &ExprPath) -> bool {
    let in_module = |parent: &syn::PathSegment| {
        !is_capitalised(&parent.ident)
            && scalar(&parent.ident.to_string()).is_none()
            && !lists(ASSOCIATED, &last_name(&path.path))
    };
    path.qself.is_none() && path.path.segments.iter().nth_back(1).is_none_or(in_module)
}

/// Tokens for the `Scalar` of this name.
pub fn scalar(name: &str) -> Option<TokenStream> {
    let signed = name.starts_with('i');
    let bits = name.get(1..).and_then(|bits| bits.parse::<u32>().ok());
    Some(match name {
        "bool" => quote!(Scalar::Bool),
        "char" => quote!(Scalar::U32),
        "usize" | "isize" => quote!(Scalar::Size { signed: #signed }),
        "f32" | "f64" => quote!(Scalar::Float { bits: #bits }),
        _ if lists("u8 u16 u32 u64 i8 i16 i32 i64", name) => quote!(Scalar::Int { bits: #bits, signed: #signed }),
        _ => return None,
    })
}

pub fn scalar_type(ty: &Type) -> Option<TokenStream> {
    match ty {
        Type::Group(syn::TypeGroup { elem, .. }) | Type::Paren(syn::TypeParen { elem, .. }) => scalar_type(elem),
        Type::Path(path) if path.qself.is_none() => scalar(&path.path.get_ident()?.to_string()),
        _ => None,
    }
}

/// Whether the type is spelt with the language's own types alone.
pub fn is_plain(ty: &Type) -> bool {
    match ty {
        Type::Array(syn::TypeArray { elem, .. })
        | Type::Group(syn::TypeGroup { elem, .. })
        | Type::Reference(syn::TypeReference { elem, .. })
        | Type::Slice(syn::TypeSlice { elem, .. }) => is_plain(elem),
        Type::Tuple(tuple) => tuple.elems.iter().all(is_plain),
        _ => scalar_type(ty).is_some(),
    }
}

/// FNV-1a.
pub fn hash(name: &Ident) -> u64 {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    name.unraw().to_string().bytes().fold(0xcbf2_9ce4_8422_2325, step)
}

//! The names of the standard library's methods. A name only says what to ask rustc, never what a call reaches.

use super::crates::{self, Proof};

/// The methods that have hardware, by the class of types that has them. `sopencl_compiler::front::class` has the types.
/// A name may stand in several classes.
const CLASSES: &[(&str, &str)] = &[
    (
        "Integer",
        "wrapping_add wrapping_sub wrapping_mul wrapping_div wrapping_rem wrapping_neg wrapping_shl wrapping_shr \
         wrapping_pow wrapping_div_euclid wrapping_rem_euclid saturating_add saturating_sub saturating_mul \
         saturating_div saturating_pow checked_add checked_sub checked_mul checked_div checked_rem checked_neg \
         checked_shl checked_shr checked_pow checked_div_euclid checked_rem_euclid checked_ilog2 overflowing_add \
         overflowing_sub overflowing_mul overflowing_div overflowing_rem overflowing_neg overflowing_shl \
         overflowing_shr overflowing_pow overflowing_div_euclid overflowing_rem_euclid abs_diff pow ilog2 rotate_left \
         rotate_right count_ones count_zeros leading_zeros leading_ones trailing_zeros trailing_ones reverse_bits \
         swap_bytes to_be to_le isqrt ilog ilog10 checked_ilog checked_ilog10 unbounded_shl unbounded_shr",
    ),
    (
        "Signed",
        "wrapping_abs saturating_abs checked_abs overflowing_abs saturating_neg unsigned_abs is_positive is_negative \
         cast_unsigned wrapping_add_unsigned wrapping_sub_unsigned saturating_add_unsigned saturating_sub_unsigned \
         checked_add_unsigned checked_sub_unsigned overflowing_add_unsigned overflowing_sub_unsigned \
         checked_isqrt",
    ),
    (
        "Unsigned",
        "div_ceil next_multiple_of is_multiple_of is_power_of_two next_power_of_two checked_next_power_of_two \
         cast_signed wrapping_add_signed wrapping_sub_signed saturating_add_signed saturating_sub_signed \
         checked_add_signed checked_sub_signed overflowing_add_signed overflowing_sub_signed carrying_add \
         borrowing_sub carrying_mul carrying_mul_add",
    ),
    (
        "Float",
        "to_bits sqrt mul_add floor ceil round round_ties_even trunc fract recip powi copysign is_nan is_finite \
         is_infinite is_sign_negative is_sign_positive to_degrees to_radians exp ln sin cos sin_cos powf \
         is_normal is_subnormal exp2 exp_m1 ln_1p log log2 log10 tan asin acos atan atan2 sinh cosh tanh hypot cbrt",
    ),
    ("FloatOrder", "total_cmp"),
    (
        "Ascii",
        "is_ascii is_ascii_alphabetic is_ascii_uppercase is_ascii_lowercase is_ascii_alphanumeric is_ascii_digit \
         is_ascii_hexdigit is_ascii_punctuation is_ascii_graphic is_ascii_whitespace is_ascii_control \
         to_ascii_uppercase to_ascii_lowercase eq_ignore_ascii_case",
    ),
    ("Char", "is_digit to_digit"),
    ("SignedOrFloat", "abs signum"),
    ("Number", "midpoint rem_euclid div_euclid to_be_bytes to_le_bytes to_ne_bytes"),
    ("Extreme", "min max clamp"),
    ("Slice", "len is_empty get first last split_at iter"),
    ("SliceMut", "swap fill copy_from_slice reverse get_mut first_mut last_mut split_at_mut iter_mut"),
    ("Array", "as_slice"),
    ("ArrayMut", "as_mut_slice"),
    ("ArrayValue", "map"),
    ("Arrays", "as_flattened"),
    ("ArraysMut", "as_flattened_mut"),
    (
        "Slice",
        "starts_with ends_with is_sorted split_at_checked split_first split_last first_chunk last_chunk \
         split_first_chunk split_last_chunk as_chunks as_rchunks",
    ),
    (
        "SliceMut",
        "rotate_left rotate_right copy_within fill_with swap_with_slice clone_from_slice split_at_mut_checked \
         split_first_mut split_last_mut first_chunk_mut last_chunk_mut split_first_chunk_mut split_last_chunk_mut \
         as_chunks_mut as_rchunks_mut",
    ),
    ("Contains", "contains"),
    ("OptionTest", "is_some is_none"),
    ("OptionValue", "is_some_and is_none_or ok_or ok_or_else filter xor zip unzip"),
    ("OptionMut", "take take_if replace insert get_or_insert get_or_insert_with get_or_insert_default"),
    ("ResultTest", "is_ok is_err"),
    ("ResultValue", "is_ok_and is_err_and ok err map_err inspect_err unwrap_err expect_err"),
    ("SumRef", "as_ref iter"),
    ("SumMut", "as_mut iter_mut"),
    (
        "SumValue",
        "unwrap unwrap_or unwrap_or_else unwrap_or_default expect map map_or map_or_else inspect and and_then or \
         or_else flatten transpose",
    ),
    ("Reborrow", "as_deref"),
    ("ReborrowMut", "as_deref_mut"),
    ("Bool", "then then_some"),
    ("Ordering", "is_eq is_ne is_lt is_le is_gt is_ge reverse then then_with"),
    ("TryInto", "try_into"),
    ("Copied", "copied cloned"),
    ("IntoIterator", "into_iter"),
    ("Slice", "windows chunks chunks_exact rchunks rchunks_exact"),
    ("SliceMut", "chunks_mut chunks_exact_mut rchunks_mut rchunks_exact_mut"),
    (
        "Iterator",
        "rev step_by enumerate zip skip take map inspect filter filter_map map_while take_while skip_while scan chain \
         cycle flatten flat_map fuse peekable count last sum product for_each fold rfold reduce min max min_by max_by \
         min_by_key max_by_key",
    ),
    ("Next", "by_ref next next_back nth nth_back find rfind find_map position rposition any all try_fold try_for_each"),
    ("Length", "len"),
    ("RangeTest", "is_empty"),
    ("Remainder", "remainder"),
    ("IntoRemainder", "into_remainder"),
    ("Peek", "peek peek_mut next_if next_if_eq"),
    ("Sender", "send"),
    ("Receiver", "recv"),
    ("Scope", "spawn"),
    ("Task", "join"),
    ("Clone", "clone"),
    ("Into", "into"),
    ("PartialEq", "eq ne"),
    ("PartialOrd", "lt le gt ge partial_cmp"),
    ("Ord", "cmp"),
];

/// The traits of `core::ops`. Each is a class too.
const OPERATORS: &str = "Neg Not Index IndexMut Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr AddAssign SubAssign \
    MulAssign DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign";

const FLOAT_FUNCTIONS: &str = "asinh acosh atanh";

/// The methods that have no hardware, but cannot fault, so that their results may be printed.
const PRINTABLE: &[(&str, &str)] = &[("Float", FLOAT_FUNCTIONS), ("Iterator", "collect"), ("Slice", "to_vec")];

/// The advice for a method that has no hardware, as the name of the compiler's function that fails with it.
const ADVICE: &[(&str, &str)] = &[
    (
        "loop_method",
        "partition unzip is_sorted_by is_sorted_by_key size_hint chunk_by split splitn rsplit sort sort_by sort_by_key \
         sort_unstable sort_unstable_by sort_unstable_by_key binary_search binary_search_by binary_search_by_key \
         partition_point",
    ),
    ("float_method", FLOAT_FUNCTIONS),
    ("option_method", "as_deref as_deref_mut as_slice as_mut_slice unwrap_unchecked unwrap_err_unchecked"),
    ("heap_method", "collect concat to_vec to_owned to_string"),
];

pub fn lists(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|listed| listed == name)
}

fn find(table: &[(&'static str, &str)], name: &str) -> Option<&'static str> {
    table.iter().find(|(_, names)| lists(names, name)).map(|&(key, _)| key)
}

/// The classes of the standard library alone.
pub fn own_classes(method: &str) -> impl Iterator<Item = &'static str> {
    let listed = CLASSES.iter().filter(|(_, names)| lists(names, method)).map(|&(class, _)| class);
    listed.chain(operator_trait(method))
}

pub fn classes(method: &str) -> Vec<&'static str> {
    own_classes(method).chain(crates::classes(method).map(|(class, _)| class)).collect()
}

pub fn operator_trait(method: &str) -> Option<&'static str> {
    OPERATORS.split_whitespace().find(|name| {
        let spelt = name.to_lowercase().replace("assign", "_assign").replace("mut", "_mut");
        spelt == method
    })
}

/// The class under which an inherent method of this name is a candidate for decoys. None where any type is, as the
/// standard library's method is a trait's, or several classes have one.
pub fn candidate_class(method: &str) -> Option<&'static str> {
    if crates::classes(method).any(|(_, proof)| proof == Proof::Trait) {
        return None;
    }
    let mut classes = classes(method);
    // Nothing comes before a method that takes an iterator by value.
    classes.retain(|&class| class != "Iterator");
    let class = match classes[..] {
        [] => find(PRINTABLE, method).unwrap_or("Own"),
        [class] => class,
        _ => return None,
    };
    (!lists("Clone PartialEq PartialOrd Ord Next Length", class) && !lists(OPERATORS, class)).then_some(class)
}

pub fn is_of_numbers(class: &str) -> bool {
    lists("Integer Signed Unsigned Float SignedOrFloat Number", class)
}

pub fn printable_class(method: &str) -> Option<&'static str> {
    find(PRINTABLE, method)
}

pub fn advice(method: &str) -> &'static str {
    if crates::is_known_to_lack_hardware(method) {
        return "crate_method";
    }
    find(ADVICE, method).unwrap_or("method")
}

/// The methods that an `impl Iterator` brings.
pub fn iterator_methods() -> impl Iterator<Item = &'static str> {
    let of_iterators = CLASSES.iter().filter(|(class, _)| lists("Iterator Next Length Copied IntoIterator", class));
    of_iterators.flat_map(|(_, names)| names.split_whitespace())
}

//! The names of other crates' number types and of their methods, each under the feature of its crate's name.
//!
//! As for the [standard library](super::standard), a name only says what to ask rustc.

use super::standard::lists;

/// How a call shows that no other method of its name stands beside that of the class.
#[derive(Clone, Copy, PartialEq)]
pub enum Proof {
    /// The method takes `self`, and is found with no trait in scope.
    Inherent,
    /// It is still the only one with the class's trait in scope.
    Trait,
    /// The same for a trait that rustc tries on any receiver, as it does `Into`. No decoy could stand beside it.
    Blanket,
    /// It borrows `self`, and the class's bounds alone show that the type has it.
    Bounds,
}

/// Methods of one class. Each of `names` comes with each of `prefixes`, in which `_` stands for none.
struct Methods {
    class: &'static str,
    proof: Proof,
    prefixes: &'static str,
    names: &'static str,
}

const fn methods(class: &'static str, proof: Proof, prefixes: &'static str, names: &'static str) -> Methods {
    Methods { class, proof, prefixes, names }
}

const PLAIN: &str = "_";
const POLICIES: &str = "wrapping saturating checked overflowing strict unwrapped";
const EVERY_FORM: &str = "_ wrapping saturating checked overflowing strict unwrapped";
const COUNTS: &str = "count_ones count_zeros leading_ones leading_zeros trailing_ones trailing_zeros reverse_bits \
    rotate_left rotate_right";

const FIXED: &[Methods] = &[
    methods("Fixed", Proof::Inherent, POLICIES, "neg add sub mul div mul_int div_int"),
    methods(
        "Fixed",
        Proof::Inherent,
        EVERY_FORM,
        "to_num ceil floor round round_ties_even recip mul_add add_prod dist hypot sqrt lerp",
    ),
    methods("Fixed", Proof::Inherent, "checked strict unwrapped", "rem rem_int rem_euclid"),
    methods("Fixed", Proof::Inherent, "wrapping checked overflowing strict unwrapped unbounded", "shl shr"),
    methods("Fixed", Proof::Inherent, PLAIN, COUNTS),
    methods(
        "Fixed",
        Proof::Inherent,
        PLAIN,
        "to_bits int frac round_to_zero rem_euclid abs_diff mean is_zero int_log2 checked_int_log2 cast_signed \
         cast_unsigned swap_bytes to_be to_le to_be_bytes to_le_bytes to_ne_bytes",
    ),
    methods("FixedMut", Proof::Bounds, EVERY_FORM, "mul_acc"),
    methods("FixedSigned", Proof::Inherent, EVERY_FORM, "abs signum add_unsigned sub_unsigned"),
    methods("FixedSigned", Proof::Inherent, PLAIN, "is_positive is_negative unsigned_abs unsigned_dist"),
    methods("FixedUnsigned", Proof::Inherent, EVERY_FORM, "add_signed sub_signed"),
    methods("FixedUnsigned", Proof::Inherent, PLAIN, "is_power_of_two"),
    methods("FixedWide", Proof::Inherent, "wide", "mul mul_signed mul_unsigned div sdiv"),
    methods("ToFixed", Proof::Trait, EVERY_FORM, "to_fixed"),
    methods("LossyInto", Proof::Blanket, PLAIN, "lossy_into"),
    methods("LosslessTryInto", Proof::Blanket, PLAIN, "lossless_try_into"),
];

const ARBITRARY_INT: &[Methods] = &[
    methods("Narrow", Proof::Inherent, "wrapping saturating checked overflowing", "add sub mul div"),
    methods("Narrow", Proof::Inherent, "wrapping checked", "shl shr"),
    methods("Narrow", Proof::Inherent, PLAIN, COUNTS),
    methods("Narrow", Proof::Inherent, PLAIN, "overflowing_shr widen"),
    methods("NarrowSigned", Proof::Inherent, "wrapping saturating checked overflowing", "neg"),
    methods("NarrowSigned", Proof::Inherent, PLAIN, "to_bits is_positive is_negative"),
    methods("AnyInteger", Proof::Trait, "as", "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize"),
    methods("AnyInteger", Proof::Trait, PLAIN, "value as_ to_unsigned"),
];

const HALF: &[Methods] = &[
    methods(
        "Half",
        Proof::Inherent,
        PLAIN,
        "to_bits to_f32 to_f64 to_f32_const to_f64_const to_be_bytes to_le_bytes to_ne_bytes is_nan is_finite \
         is_infinite is_normal is_sign_negative is_sign_positive signum copysign",
    ),
    methods("HalfRef", Proof::Bounds, PLAIN, "total_cmp"),
];

const NUM_COMPLEX: &[Methods] = &[
    methods("Complex", Proof::Bounds, PLAIN, "norm_sqr scale unscale powu"),
    methods("ComplexNeg", Proof::Bounds, PLAIN, "conj inv powi"),
    methods("ComplexSigned", Proof::Bounds, PLAIN, "l1_norm"),
    methods("Polar", Proof::Inherent, PLAIN, "norm arg to_polar exp"),
    methods("ComplexFloat", Proof::Inherent, PLAIN, "is_nan is_finite is_infinite"),
];

/// Each crate's methods that have hardware, and the names of some that have none.
const CRATES: [(bool, &[Methods], &str); 4] = [
    (
        cfg!(feature = "fixed"),
        FIXED,
        "inv_lerp int_log int_log10 div_euclid_int rem_euclid_int signed_bits significant_bits highest_one",
    ),
    (cfg!(feature = "arbitrary-int"), ARBITRARY_INT, ""),
    (cfg!(feature = "half"), HALF, ""),
    (cfg!(feature = "num-complex"), NUM_COMPLEX, "powc expf finv fdiv"),
];

impl Methods {
    fn has(&self, method: &str) -> bool {
        is_among(self.prefixes, self.names, method)
    }
}

fn is_among(prefixes: &str, names: &str, method: &str) -> bool {
    let (prefix, rest) = method.split_once('_').unwrap_or_default();
    lists(prefixes, PLAIN) && lists(names, method) || lists(prefixes, prefix) && lists(names, rest)
}

/// The classes that have a method of this name.
pub fn classes(method: &str) -> impl Iterator<Item = (&'static str, Proof)> {
    let has = move |it: &&Methods| it.has(method);
    let enabled = CRATES.into_iter().filter(|&(is_enabled, ..)| is_enabled);
    enabled.flat_map(|(_, methods, _)| methods).filter(has).map(|it| (it.class, it.proof))
}

pub fn is_known_to_lack_hardware(method: &str) -> bool {
    CRATES.into_iter().any(|(is_enabled, _, names)| is_enabled && lists(names, method))
}

/// Whether `ty` is the name of one of the crates' types, and no function of that crate with hardware has this name.
pub fn is_unknown_function(ty: &str, name: &str) -> bool {
    const BYTES: &str = "from_be_bytes from_le_bytes from_ne_bytes";
    let bits = |digits: &str| digits.parse::<u8>().ok().filter(|bits| bits.to_string() == digits).map(u32::from);
    let fixed_bits = ty.strip_prefix(['I', 'U']).and_then(|rest| rest.split_once('F'));
    let fixed_bits = fixed_bits.and_then(|(integer, fraction)| Some(bits(integer)? + bits(fraction)?));
    let (methods, is_function) = if cfg!(feature = "fixed") && matches!(fixed_bits, Some(8 | 16 | 32 | 64 | 128)) {
        (FIXED, name == "from_bits" || lists(BYTES, name) || is_among(EVERY_FORM, "from_num", name))
    } else if cfg!(feature = "arbitrary-int") && matches!(ty.strip_prefix(['u', 'i']).and_then(bits), Some(1..64)) {
        let is_of_integer = is_among("from extract", "u8 u16 u32 u64 u128 i8 i16 i32 i64 i128", name);
        (ARBITRARY_INT, is_of_integer || lists("new try_new masked_new from_ from_bits from_unsigned", name))
    } else if cfg!(feature = "half") && matches!(ty, "f16" | "bf16") {
        (HALF, lists(BYTES, name) || lists("from_bits from_f32 from_f64 from_f32_const min max clamp", name))
    } else if cfg!(feature = "num-complex") && matches!(ty, "Complex32" | "Complex64") {
        (NUM_COMPLEX, lists("new cis from_polar", name))
    } else {
        return false;
    };
    !is_function && !methods.iter().any(|it| it.has(name))
}

/// Whether it is the name of a type, such as `u12`, although it has the case of a module's.
pub fn is_type(name: &str) -> bool {
    let is_integer = name.strip_prefix(['u', 'i']).is_some_and(|bits| bits.parse::<u8>().is_ok());
    cfg!(feature = "arbitrary-int") && is_integer || cfg!(feature = "half") && matches!(name, "f16" | "bf16")
}

/// Whether the call is `T::lit("0.5")`, which parses its text when the crate builds.
pub fn is_literal(call: &syn::ExprCall) -> bool {
    use syn::{Expr, ExprLit, Lit};
    let is_lit = matches!(&*call.func, Expr::Path(path)
        if !super::names::is_free_function(path) && super::names::last_name(&path.path) == "lit");
    let is_text = |text| matches!(super::expr::unwrapped(text), Expr::Lit(ExprLit { lit: Lit::Str(_), .. }));
    cfg!(feature = "fixed") && is_lit && call.args.len() == 1 && call.args.iter().all(is_text)
}

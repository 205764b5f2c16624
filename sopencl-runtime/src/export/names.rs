//! Names and text that are safe in every language that an export writes.

use hdl_lib::verilog::identifier;
use std::collections::HashSet;

/// The keywords of C23, C++23, Rust and Python, then common macros, then the parameters of the PYNQ driver.
const RESERVED: &str = "\
    alignas alignof auto bool break case char const constexpr continue default do double else enum extern false float \
    for goto if inline int long nullptr register restrict return short signed sizeof static static_assert struct \
    switch thread_local true typedef typeof typeof_unqual union unsigned void volatile while \
    and and_eq asm bitand bitor catch char8_t char16_t char32_t class co_await co_return co_yield compl concept \
    const_cast consteval constinit decltype delete dynamic_cast explicit export friend mutable namespace new noexcept \
    not not_eq operator or or_eq private protected public reinterpret_cast requires static_cast template this throw \
    try typeid typename using virtual wchar_t xor xor_eq \
    abstract as async await become box crate dyn final fn gen impl in let loop macro match mod move mut override priv \
    pub ref self super trait type unsafe unsized use where yield \
    assert def del elif except finally from global import is lambda none nonlocal pass raise with \
    complex errno linux null stderr stdin stdout unix \
    global_size local_size timeout";

/// Macros and types of C's standard headers that `is_standard_c` has no pattern for.
const STANDARD_C: &str = "\
    BUFSIZ CHAR_BIT CLOCKS_PER_SEC DECIMAL_DIG EDOM EILSEQ EOF ERANGE EXIT_FAILURE EXIT_SUCCESS FILENAME_MAX FOPEN_MAX \
    HUGE_VAL HUGE_VALF HUGE_VALL INFINITY MB_CUR_MAX MB_LEN_MAX NAN RAND_MAX SEEK_CUR SEEK_END SEEK_SET TMP_MAX i386";
/// The types that `limits.h` and `stdint.h` give limits for, without a `U` in front or a number of bits behind.
const INTEGERS: &str = "\
    CHAR INT INT_FAST INT_LEAST INTMAX INTPTR LLONG LONG PTRDIFF SCHAR SHRT SIG_ATOMIC SIZE WCHAR WINT";
/// What `float.h` says of each float type.
const FLOAT_FACTS: &str = "DIG EPSILON MANT_DIG MAX MAX_10_EXP MAX_EXP MIN MIN_10_EXP MIN_EXP RADIX TRUE_MIN";
/// How the macros of the C driver go on after the design's name.
const DRIVER_MACROS: [&str; 6] = ["REG_", "CONTROL_", "WINDOW_", "FLUSH", "INVALIDATE", "BARRIER"];

/// Hands out identifiers that differ in more than case, since drivers spell constants in capitals.
pub struct Names {
    /// In lower case.
    taken: HashSet<String>,
    /// How the macros of this design's headers begin.
    own_macros: Vec<String>,
}

impl Names {
    pub fn new(design: &str) -> Self {
        let constants = DRIVER_MACROS.map(|rest| format!("{}_{rest}", design.to_uppercase()));
        let own_macros = constants.into_iter().chain([format!("SOPENCL_{design}_")]).collect();
        Self { taken: RESERVED.split(' ').map(String::from).collect(), own_macros }
    }

    /// `wanted` in ASCII, with as many underscores after it as make it new. Where it is the start of the name that is
    /// reserved, no ending would help, so it gains `arg` in front.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let mut name = identifier(wanted);
        if belongs_to_the_compiler(&name) || self.own_macros.iter().any(|start| name.starts_with(start)) {
            name = format!("arg_{}", name.strip_prefix('_').unwrap_or(&name));
        }
        while is_standard_c(&name) || !self.taken.insert(name.to_lowercase()) {
            name.push('_');
        }
        name
    }
}

/// C keeps names like `__LINE__` and `_Bool`, Python mangles `__x`, and Rust has no field `_`. An unused `_N` is safe.
fn belongs_to_the_compiler(name: &str) -> bool {
    matches!(name.as_bytes(), [b'_'] | [b'_', b'_', ..] | [b'_', b'A'..=b'Z', _, ..])
}

/// Whether `name` is a macro or a type like `EOF`, `UINT8_MAX`, `FLT_EPSILON` or `uint32_t`.
fn is_standard_c(name: &str) -> bool {
    let is_in = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
    let is_integer = |stem: &str| {
        let stem = ["8", "16", "32", "64"].iter().find_map(|bits| stem.strip_suffix(bits)).unwrap_or(stem);
        is_in(INTEGERS, stem.strip_prefix('U').unwrap_or(stem))
    };
    let is_integer_name = match name.rsplit_once('_') {
        Some((stem, "MIN" | "MAX" | "WIDTH")) => is_integer(stem),
        // Only the types of a fixed width, as the header declares its fields with those.
        Some((stem, "t")) => stem.ends_with(['8', '6', '2', '4']) && is_integer(&stem.to_uppercase()),
        _ => false,
    };
    let is_float_fact =
        name.split_once('_').is_some_and(|(ty, fact)| is_in("FLT DBL LDBL", ty) && is_in(FLOAT_FACTS, fact));
    is_in(STANDARD_C, name) || is_integer_name || is_float_fact
}

/// `text` as one line that neither ends nor escapes anything, in a comment or between double quotes.
pub fn harmless(text: &str) -> String {
    let spell = |letter: char| match letter {
        '"' => "'".into(),
        '\\' => "/".into(),
        ' '..='~' => letter.to_string(),
        _ if letter.is_whitespace() => " ".into(),
        _ => format!("u{:04x}", u32::from(letter)),
    };
    // Two question marks start a trigraph in C.
    text.chars().map(spell).collect::<String>().replace("??", "? ?").replace("??", "? ?")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_and_text_become_safe() {
        let mut names = Names::new("fir");
        assert_eq!(["x", "X", "r#in", "in_", "int"].map(|name| names.fresh(name)), ["x", "X_", "in_", "in__", "int_"]);
        assert_eq!(harmless("\"a\"\n???/ ö\\"), "'a' ? ? ?/ u00f6/");
    }

    #[test]
    fn only_what_c_has_taken_is_renamed() {
        let fresh = |name| Names::new("fir").fresh(name);
        for name in ["SIZE_MAX", "UINT_LEAST16_MAX", "INT64_MIN", "ULLONG_WIDTH", "uint32_t", "DBL_EPSILON", "EOF"] {
            assert_eq!(fresh(name), format!("{name}_"));
        }
        for name in ["N", "EPS", "X_MAX", "size_max", "delta_t", "size_t", "INT_PART", "_unused", "_N", "FIR_TAPS"] {
            assert_eq!(fresh(name), name);
        }
        assert_eq!(["_Bool", "__x", "_", "FIR_REG_X"].map(fresh), ["arg_Bool", "arg__x", "arg_", "arg_FIR_REG_X"]);
    }
}

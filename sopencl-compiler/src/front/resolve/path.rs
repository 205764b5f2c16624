//! Takes apart the path that rustc gives for a function, to compare it with that of an `impl` block.
//!
//! | `type_name` gives | owner | trait |
//! | --- | --- | --- |
//! | `app::Pair<u8>::new` | `app::Pair<u8>` | |
//! | `<app::Q15 as core::ops::Mul<f32>>::mul` | `app::Q15` | `core::ops::Mul<f32>` |
//! | `app::<impl core::ops::Neg for app::Pair<_>>::neg` | `app::Pair<_>` | `core::ops::Neg` |
//!
//! Rust does not promise this text. So a match only allows a [probe](super::probe), which has the last word: should the
//! text change, a kernel is refused, and never miscompiled.

const PRIMITIVES: &str = "bool char u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Path {
    /// The type, or the module of a free function.
    pub owner: &'static str,
    pub of_trait: Option<TraitPath>,
    pub name: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TraitPath {
    /// Without the generic arguments.
    pub path: &'static str,
    /// Empty where there are none, or all have their defaults.
    pub arguments: &'static str,
}

impl Path {
    pub fn parse(text: &'static str) -> Self {
        let (parent, last) = split_last(text);
        let name = without_generics(last);
        let qualified = split_last(parent).1.strip_prefix('<').and_then(|inner| inner.strip_suffix('>'));
        let Some(qualified) = qualified else { return Self { owner: parent, of_trait: None, name } };
        let (owner, of_trait) = match qualified.strip_prefix("impl ").map(|header| split(header, " for ")).as_deref() {
            Some(&[of_trait, owner]) => (owner, Some(of_trait)),
            Some(owner) => (owner[0], None),
            None => {
                let parts = split(qualified, " as ");
                (parts[0], parts.get(1).copied())
            }
        };
        Self { owner, of_trait: of_trait.map(TraitPath::parse), name }
    }

    /// Whether its owner is a type, by the case of its name. A wrong answer only leads to a lookup that finds nothing.
    pub fn is_associated(self) -> bool {
        let (module, name) = split_last(self.owner);
        let is_primitive = module.is_empty() && (name.starts_with('[') || PRIMITIVES.split(' ').any(|it| it == name));
        let is_half = module.starts_with("half::") && matches!(name, "f16" | "bf16");
        self.of_trait.is_some() || is_primitive || is_half || name.starts_with(char::is_uppercase)
    }

    /// The function that holds the item `text`.
    pub fn around(text: &'static str) -> Self {
        Self::parse(split_last(text).0)
    }
}

impl TraitPath {
    fn parse(text: &'static str) -> Self {
        let last = split_last(text).1;
        let (path, arguments) = text.split_at(text.len() - last.len() + without_generics(last).len());
        Self { path, arguments: arguments.get(1..arguments.len().saturating_sub(1)).unwrap_or("") }
    }

    pub fn name(self) -> &'static str {
        split_last(self.path).1
    }

    pub fn is_standard(self) -> bool {
        is_standard(self.path)
    }
}

/// Whether the path starts in the standard library.
pub fn is_standard(path: &str) -> bool {
    path.starts_with("core::") || path.starts_with("std::")
}

pub fn without_generics(text: &str) -> &str {
    text.split('<').next().unwrap_or(text)
}

/// The type behind one reference.
pub fn referent(ty: &str) -> Option<&str> {
    ty.strip_prefix("&mut ").or_else(|| ty.strip_prefix('&'))
}

/// The types in a tuple.
pub fn fields(tuple: &str) -> Vec<&str> {
    split(tuple[1..tuple.len() - 1].trim_end_matches(','), ", ")
}

/// The types in the brackets that end a type's path.
pub fn generic_arguments(ty: &str) -> Vec<&str> {
    split(ty.strip_suffix('>').and_then(|ty| ty.split_once('<')).map_or("", |(_, list)| list), ", ")
}

fn split_last(text: &str) -> (&str, &str) {
    let last = split(text, "::").pop().unwrap_or(text);
    (text[..text.len() - last.len()].trim_end_matches("::"), last)
}

/// Splits at each `separator` outside of brackets.
fn split<'t>(text: &'t str, separator: &str) -> Vec<&'t str> {
    let mut parts = Vec::new();
    let mut start = 0;
    for (at, _) in outside_brackets(text) {
        if at >= start && text[at..].starts_with(separator) {
            parts.push(&text[start..at]);
            start = at + separator.len();
        }
    }
    parts.push(&text[start..]);
    parts
}

/// The characters that no bracket of `text` encloses.
fn outside_brackets(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut depth = 0;
    text.char_indices().filter(move |&(at, character)| {
        let (is_outside, is_arrow) = (depth == 0, text[..at].ends_with('-'));
        depth += i32::from("<([".contains(character)) - i32::from(">)]".contains(character) && !is_arrow);
        is_outside
    })
}

/// Whether `text` is an instance of `pattern`, in which `_` and each of `constants` stand for any generic argument.
pub fn is_instance(mut text: &str, mut pattern: &str, constants: &[&str]) -> bool {
    let argument = |text: &str| outside_brackets(text).find(|&(_, c)| ",;>)]".contains(c)).map_or(text.len(), |c| c.0);
    let token = |text: &str| {
        let end = text.find(|c: char| !c.is_alphanumeric() && !"_:'".contains(c)).unwrap_or(text.len());
        if end == 0 { text.chars().next().map_or(0, char::len_utf8) } else { end }
    };
    while !pattern.is_empty() {
        let (wanted, rest) = pattern.split_at(token(pattern));
        if wanted == "_" || constants.contains(&wanted) {
            (text, pattern) = (&text[argument(text)..], rest);
        } else if wanted == &text[..token(text)] {
            (text, pattern) = (&text[wanted.len()..], rest);
        } else if matches!(wanted, "<" | ",") {
            // An instance leaves out the arguments that have their defaults.
            let end = outside_brackets(rest).find(|&(_, c)| c == '>').map_or(rest.len(), |c| c.0);
            pattern = rest.get(end + usize::from(wanted == "<")..).unwrap_or("");
        } else {
            return false;
        }
    }
    text.is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::any::{type_name, type_name_of_val};
    use std::ops::Mul;

    struct Pair<T, const N: usize = 2>(T);

    mod elsewhere {
        impl<T, const N: usize> std::ops::Mul<&u8> for super::Pair<T, N> {
            type Output = &'static str;
            fn mul(self, _: &u8) -> &'static str {
                struct Inside;
                std::any::type_name::<Inside>()
            }
        }
    }

    #[test]
    fn a_call_matches_the_impl_that_it_reaches() {
        let block = Path::around(Pair::<u8>(1) * &2);
        let call = Path::parse(type_name_of_val(&<Pair<(u8, [i8; 3]), 7> as Mul<&u8>>::mul));
        assert_eq!((block.name, block.of_trait), (call.name, call.of_trait));
        assert_eq!(call.of_trait.map(|it| (it.name(), it.arguments, it.is_standard())), Some(("Mul", "&u8", true)));
        assert!(is_instance(call.owner, block.owner, &["N"]));
        assert!(is_instance(type_name::<Pair<u8>>(), block.owner, &["N"]));
        assert!(!is_instance(type_name::<&Pair<u8>>(), block.owner, &["N"]));
        assert!(!is_instance(type_name::<Option<u8>>(), block.owner, &["N"]));
    }

    #[test]
    fn the_standard_functions_have_their_owners() {
        let power = Path::parse(type_name_of_val(&u32::pow));
        assert_eq!(power, Path { owner: "u32", of_trait: None, name: "pow" });
        assert_eq!(fields(type_name::<(&mut [(u8, u8)], f32)>()), ["&mut [(u8, u8)]", "f32"]);
    }
}

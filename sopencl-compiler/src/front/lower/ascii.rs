//! The methods of `u8` and `char` that class and convert characters.

use super::builder::Builder;
use super::value::{Object, Typed};
use crate::ErrorKind;
use crate::interface::types::Scalar;
use crate::ir::Value;

/// The bit in which a letter's two cases differ.
const LOWER_CASE: u64 = 0x20;

/// The first and the last character of each range that the test `name` accepts.
fn ranges(name: &str) -> Option<&'static str> {
    Some(match name.strip_prefix("is_ascii")? {
        "" => "\0\x7f",
        "_uppercase" => "AZ",
        "_lowercase" => "az",
        "_alphabetic" => "AZaz",
        "_digit" => "09",
        "_alphanumeric" => "09AZaz",
        "_hexdigit" => "09AFaf",
        "_punctuation" => "!/:@[`{~",
        "_graphic" => "!~",
        "_whitespace" => "\t\n\x0c\r  ",
        "_control" => "\0\x1f\x7f\x7f",
        _ => return None,
    })
}

impl Builder {
    fn is_among(&self, character: Value, ranges: &str) -> Value {
        let is_ascii = self.equals(self.bits(character, 7, self.width(character) - 7), 0);
        let code = self.resize(character, 7);
        let is_within = |&[first, last]: &[u8; 2]| {
            let [first, last] = [first, last].map(|bound| self.like(code, bound.into()));
            self.and(self.at_most(first, code, false), self.at_most(code, last, false))
        };
        self.and(
            is_ascii,
            ranges.as_bytes().as_chunks().0.iter().map(is_within).fold(self.bit(false), |any, next| self.or(any, next)),
        )
    }

    /// Changes the case of these letters.
    fn swap_case(&self, character: Value, letters: &str) -> Value {
        let swapped = self.xor(character, self.like(character, LOWER_CASE));
        self.select(self.is_among(character, letters), swapped, character)
    }

    fn check_radix(&self, radix: Value, least: u64) {
        let ok = self
            .and(self.at_most(self.like(radix, least), radix, false), self.at_most(radix, self.like(radix, 36), false));
        self.check(ok, ErrorKind::Panic, "a radix must be from 2 to 36");
    }

    /// Whether the character is a digit, and its value.
    fn digit(&self, character: Value, radix: Value) -> (Value, Value) {
        self.check_radix(radix, 2);
        // The low bits of `a` and of `A` are one.
        let letter = self.add(self.resize(self.resize(character, 5), 32), self.like(radix, 9));
        let value = self.select(self.bits(character, 6, 1), letter, self.resize(self.resize(character, 4), 32));
        (self.and(self.is_among(character, "09AZaz"), self.less(value, radix, false)), value)
    }

    /// None if there is no such method.
    pub fn character_method(&self, name: &str, a: Typed, operands: &[Value]) -> Option<Object> {
        let x = a.value;
        let character = |is_some, code| Object::option(is_some, Object::scalar(code, Scalar::Char));
        let is_below = |bound| self.less(x, self.like(x, bound), false);
        Some(match (name, operands) {
            ("to_ascii_uppercase", []) => a.with(self.swap_case(x, "az")).into(),
            ("to_ascii_lowercase", []) => a.with(self.swap_case(x, "AZ")).into(),
            ("eq_ignore_ascii_case", &[other]) => {
                Object::bool(self.equal(self.swap_case(x, "AZ"), self.swap_case(other, "AZ")))
            }
            ("is_digit", &[radix]) => Object::bool(self.digit(x, radix).0),
            ("to_digit", &[radix]) => {
                let (is_digit, value) = self.digit(x, radix);
                Object::option(is_digit, Object::scalar(value, Scalar::U32))
            }
            ("from_digit", &[radix]) => {
                self.check_radix(radix, 0);
                let zero = self.select(is_below(10), self.like(x, b'0'.into()), self.like(x, (b'a' - 10).into()));
                character(self.less(x, radix, false), self.add(self.resize(self.resize(x, 6), 32), zero))
            }
            ("from_u32", []) => {
                let is_surrogate = self.equals(self.bits(x, 11, 21), 0xd800 >> 11);
                character(self.and(is_below(u64::from(char::MAX) + 1), self.not(is_surrogate)), x)
            }
            _ => Object::bool(self.is_among(x, ranges(name)?)),
        })
    }
}

//! The types of the streams' items, and the words that tasks compute with.

use super::Graph;
use crate::code::{Code, Role};
use crate::scalar::Scalar;

/// In `pack` a `$` is a `u32`, and in `unpack` an item. The functions are the harness's.
#[derive(Clone, Copy)]
pub struct Item {
    pub name: &'static str,
    pub pack: &'static str,
    pub unpack: &'static str,
}

const fn item(name: &'static str, pack: &'static str, unpack: &'static str) -> Item {
    Item { name, pack, unpack }
}

pub const WORD: Item = item("u32", "$", "$");
const PLAIN: [Item; 10] = [
    item("u8", "$ as u8", "($ as u32)"),
    item("i16", "$ as i16", "($ as u32)"),
    item("bool", "$ & 1 == 0", "($ as u32)"),
    item("f32", "$ as f32", "($ as u32)"),
    item("u64", "to_long($)", "of_long($)"),
    item("[u8; 3]", "to_pixel($)", "of_pixel($)"),
    item("[u32; 5]", "to_row($)", "of_row($)"),
    item("Option<u16>", "to_option($)", "of_option($)"),
    item("Sample", "to_sample($)", "of_sample($)"),
    item("Command", "to_command($)", "of_command($)"),
];
pub const BEATS: [Item; 2] = [
    item("Beat<u8>", "to_byte_beat($)", "of_byte_beat($)"),
    item("Beat<Sample>", "to_sample_beat($)", "of_sample_beat($)"),
];

/// None can overflow. The last ones take many cycles.
const OPERATIONS: [(u32, &str); 10] = [
    (6, "($ ^ $)"),
    (4, "(($ >> 1) + ($ >> 1))"),
    (1, "$.wrapping_add($)"),
    (2, "($ >> 1 ^ $)"),
    (2, "($ << 3 ^ $)"),
    (1, "($ & $)"),
    (1, "$.min($)"),
    (1, "$.wrapping_mul($ | 1)"),
    (1, "($ / ($ & 63 | 1))"),
    (1, "(($ as f32 * 0.75 + $ as f32) as u32)"),
];

impl Graph<'_> {
    pub(super) fn item(&mut self, may_be_beat: bool) -> Item {
        match self.generator.between(0..=7) {
            0..4 => WORD,
            4 if may_be_beat => self.generator.pick(&BEATS),
            _ => self.generator.pick(&PLAIN),
        }
    }

    /// An expression of `u32`, with operators up to `depth` deep.
    pub(super) fn word(&mut self, depth: u32) -> Code {
        let value = Role::Value(Scalar::U32);
        if depth > 0 {
            let (operation, below) = (self.generator.weighted(&OPERATIONS), self.generator.between(0..=depth - 1));
            return Code::new(value, operation, [self.word(below), self.word(0)]);
        }
        let is_literal = self.generator.one_in(8);
        match self.generator.variable(|variable| !is_literal && variable.scalar == Scalar::U32) {
            Some(variable) => Code::new(value, variable.text, []),
            None => Code::new(value, format!("{}u32", self.generator.between(0..=300)), []),
        }
    }

    pub(super) fn any_word(&mut self) -> Code {
        let depth = self.generator.pick(&[0, 0, 1, 1, 2]);
        self.word(depth)
    }

    /// True about one time in `rarity`, a power of two.
    pub(super) fn rarely(&mut self, rarity: u32) -> Code {
        let test = format!("$ & {} == {}", rarity - 1, self.generator.between(0..=rarity - 1));
        Code::new(Role::Value(Scalar::Bool), test, [self.any_word()])
    }

    pub(super) fn condition(&mut self) -> Code {
        match self.generator.between(0..=3) {
            0 => Code::new(Role::Value(Scalar::Bool), "$ <= $", [self.word(0), self.word(0)]),
            rarity => self.rarely(1 << rarity),
        }
    }
}

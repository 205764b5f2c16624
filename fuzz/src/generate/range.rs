//! Ranges at the ends of their types, under the adaptors that `for` takes.

use super::Generator;
use crate::code::Code;
use crate::scalar::Scalar;

/// The number of `char`s, less one.
const CHAR_SPAN: u64 = char::MAX as u64 - 0x800;

impl Generator {
    /// An iterator of about `trips` items at most, and their type. With `None` the items are `char`s.
    pub(super) fn edge_range(&mut self, trips: u32) -> (Code, Option<Scalar>) {
        let trips = trips.min(12);
        let bits = self.pick(&[8, 16, 32, 64, 64]);
        let signed = self.one_in(2);
        let item = self.weighted(&[
            (1, None),
            (1, Some(Scalar::Size { signed })),
            (4, Some(Scalar::Integer { signed, bits })),
        ]);
        let range = match self.between(0..=5) {
            0 => self.endless_range(item, trips),
            1 | 2 => self.short_range(item, trips),
            _ => self.whole_range(item, trips),
        };
        (range, item)
    }

    /// A few items that touch an end of the type, or for `char` the gap of the surrogates.
    fn short_range(&mut self, item: Option<Scalar>, trips: u32) -> Code {
        let is_inclusive = self.one_in(2);
        let dots = if is_inclusive { "..=" } else { ".." };
        let range = match item {
            Some(scalar) => {
                let length = Code::fixed(format!("($ as u32 % {trips}) as {scalar}"), [self.integer(0)]);
                let template = match self.between(0..=4) {
                    0 | 1 => format!("({scalar}::MAX - ${dots}{scalar}::MAX)"),
                    2 | 3 => format!("({scalar}::MIN{dots}{scalar}::MIN + $)"),
                    _ => format!("({scalar}::MAX{dots}{scalar}::MIN + $)"),
                };
                Code::fixed(template, [length])
            }
            None => {
                let (starts, end) = self.pick(&[
                    (r"['\u{d7fd}', '\u{d7ff}', '\u{e000}']", r"'\u{e001}'"),
                    (r"['\u{10fffc}', '\u{10fffe}', char::MAX]", "char::MAX"),
                ]);
                Code::fixed(format!("({starts}[$]{dots}{end})"), [self.index(3)])
            }
        };
        let step = self.pick(&[1, 2, 3, u64::MAX]);
        self.adapted(range, Code::text(step.to_string()), has_exact_size(item, is_inclusive))
    }

    /// All of a type, cut down by a long step, a long skip, or a `take`.
    fn whole_range(&mut self, item: Option<Scalar>, trips: u32) -> Code {
        let is_inclusive = !self.one_in(3);
        let (name, span) =
            item.map_or(("char".into(), CHAR_SPAN), |own| (own.to_string(), u64::MAX >> (64 - own.bits())));
        let reversal = if self.one_in(3) { ".rev()" } else { "" };
        let range = format!("({name}::MIN{}{name}::MAX){reversal}", if is_inclusive { "..=" } else { ".." });
        let is_exact = has_exact_size(item, is_inclusive);
        match self.between(0..=4) {
            0 => Code::fixed(format!("{range}.skip($)"), [self.just_below(span, trips)]),
            1 => Code::fixed(format!("{range}.take($)"), [self.just_below(trips.into(), 2)]),
            _ => {
                let step = span / u64::from(self.between(1..=trips));
                let step = self.just_below(step, 2);
                self.adapted(Code::text(range), step, is_exact)
            }
        }
    }

    /// It stops before the type does, where Rust would panic.
    fn endless_range(&mut self, item: Option<Scalar>, trips: u32) -> Code {
        let (skip, step) = (self.between(0..=3), self.between(1..=3));
        let start = match item {
            Some(scalar) => format!("{scalar}::MAX - {}", skip + step * trips + 1),
            None => r"'\u{d7fc}'".into(),
        };
        let skipped = if skip == 0 { String::new() } else { format!(".skip({skip})") };
        let stepped = if step == 1 { String::new() } else { format!(".step_by({step})") };
        Code::fixed(format!("({start}..){skipped}{stepped}.take($)"), [self.just_below(trips.into(), 2)])
    }

    /// `range` with one `step_by` among other adaptors. Past the first of them only an exact size allows `rev`.
    fn adapted(&mut self, mut range: Code, step: Code, is_exact: bool) -> Code {
        let count = self.between(1..=3);
        let step_at = self.between(0..=count - 1);
        for at in 0..count {
            range = match self.between(0..=3) {
                _ if at == step_at => Code::fixed("$.step_by($)", [range, step.clone()]),
                0 | 1 if is_exact || at == 0 => Code::fixed("$.rev()", [range]),
                2 => Code::fixed("$.take($)", [range, self.just_below(if at < step_at { u64::MAX } else { 4 }, 3)]),
                _ => Code::fixed("$.skip($)", [range, self.just_below(2, 3)]),
            };
        }
        range
    }

    /// A `usize` that is less than `spread` below `most`, and is known either at once or only at run time.
    fn just_below(&mut self, most: u64, spread: u32) -> Code {
        if self.one_in(2) {
            return Code::text((most - u64::from(self.between(0..=spread - 1))).to_string());
        }
        Code::fixed(format!("{most} - $ as usize % {spread}"), [self.integer(0)])
    }
}

/// Whether the range is an `ExactSizeIterator`.
fn has_exact_size(item: Option<Scalar>, is_inclusive: bool) -> bool {
    match item {
        Some(Scalar::Integer { bits, .. }) => bits <= if is_inclusive { 16 } else { 32 },
        Some(Scalar::Size { .. }) => !is_inclusive,
        _ => false,
    }
}

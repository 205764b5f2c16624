//! Markdown tables, and the way that they show numbers.

use sopencl::prelude::Area;
use std::fmt::{self, Display};

/// The heads of the cells that [`area`] gives.
pub const AREA: &str = "LUTs | flip-flops | DSPs | RAMs";

/// Heads and rows are given with ` | ` between their cells.
pub struct Table(Vec<String>);

impl Table {
    /// The columns of `words` come first and are aligned left, and those of `numbers` are aligned right.
    pub fn new(words: &str, numbers: &str) -> Self {
        let rule = words.split('|').map(|_| "---").chain(numbers.split('|').map(|_| "---:"));
        Self(vec![format!("{words} | {numbers}"), Vec::from_iter(rule).join(" | ")])
    }

    pub fn row(&mut self, cells: String) {
        self.0.push(cells);
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "| {} |", self.0.join(" |\n| "))
    }
}

/// A count with commas between its thousands.
pub fn grouped(count: impl Display) -> String {
    let mut digits = count.to_string();
    for at in (1..=digits.len().saturating_sub(3)).rev().step_by(3) {
        digits.insert(at, ',');
    }
    digits
}

pub fn area(Area { luts, flip_flops, dsps, block_rams }: Area) -> String {
    [luts, flip_flops, dsps, block_rams].map(grouped).join(" | ")
}

/// By how many percent `value` exceeds `base`.
pub fn percent_over(value: impl Into<u64>, base: impl Into<u64>) -> f64 {
    100.0 * (value.into() as f64 / base.into() as f64 - 1.0)
}

//! A number of cycles that data, or a launch's sizes, may leave open.

use std::fmt;
use std::ops::{Add, Div, Mul};

/// Means over many iterations, so they need not be whole. `most` is infinite where nothing bounds it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cycles {
    pub least: f64,
    pub most: f64,
}

impl Cycles {
    pub fn exactly(cycles: impl Into<f64>) -> Self {
        let cycles = cycles.into();
        Self { least: cycles, most: cycles }
    }

    pub fn between(least: impl Into<f64>, most: impl Into<f64>) -> Self {
        Self { least: least.into(), most: most.into() }
    }

    /// Where data may avoid them altogether.
    pub fn or_none(self) -> Self {
        Self { least: 0.0, ..self }
    }

    pub fn max(self, other: Self) -> Self {
        Self { least: self.least.max(other.least), most: self.most.max(other.most) }
    }

    pub fn minus(self, other: Self) -> Self {
        let least = (self.least - other.least).max(0.0);
        Self { least, most: (self.most - other.most).max(least) }
    }
}

impl Add for Cycles {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { least: self.least + other.least, most: self.most + other.most }
    }
}

impl Mul for Cycles {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let most = if self.most == 0.0 || other.most == 0.0 { 0.0 } else { self.most * other.most };
        Self { least: self.least * other.least, most }
    }
}

impl Div<u32> for Cycles {
    type Output = Self;

    fn div(self, by: u32) -> Self {
        Self { least: self.least / f64::from(by), most: self.most / f64::from(by) }
    }
}

/// As in "4", "1.5", "1 to 38" or "64 or more".
impl fmt::Display for Cycles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |cycles: f64| if cycles < 10.0 { (cycles * 10.0).round() / 10.0 } else { cycles.round() };
        match (shown(self.least), shown(self.most)) {
            (least, f64::INFINITY) => write!(f, "{least} or more"),
            (least, most) if least < most => write!(f, "{least} to {most}"),
            (least, _) => write!(f, "{least}"),
        }
    }
}

//! The buffers of a contraction, and the ways in which its counters index them.

use super::{Contractions, Dimension};
use crate::code::Code;
use crate::generate::case::Parameter;
use crate::generate::nest::tame;
use crate::scalar::Scalar;
use rand::seq::SliceRandom;

pub struct Buffer {
    name: String,
    /// The slowest first.
    axes: Vec<Axis>,
    /// Whether it is a plain slice, with its rows laid out by hand.
    is_flat: bool,
    /// Whether that is done in 32 bits.
    is_narrow: bool,
}

struct Axis {
    index: String,
    extent: u32,
    /// A literal, or an argument.
    extent_text: String,
    is_constant: bool,
}

impl Axis {
    fn along(dimension: &Dimension) -> Self {
        let Dimension { name, end, end_text, is_constant, .. } = dimension.clone();
        Self { index: name, extent: end, extent_text: end_text, is_constant }
    }
}

impl Buffer {
    /// The word at the counters' values.
    pub fn word(&self) -> String {
        self.word_at(&Vec::from_iter(self.axes.iter().map(|axis| axis.index.clone())))
    }

    fn word_at(&self, indices: &[String]) -> String {
        if !self.is_flat {
            return format!("{}[{}]", self.name, indices.join("]["));
        }
        let cast = |number: &str| format!("(({number}) as {})", if self.is_narrow { "u32" } else { "usize" });
        let step = |outer: String, (axis, index): (&Axis, &String)| {
            format!("({outer} * {} + {})", cast(&axis.extent_text), cast(index))
        };
        format!("{}[{} as usize]", self.name, self.axes.iter().zip(indices).skip(1).fold(cast(&indices[0]), step))
    }
}

impl Contractions<'_> {
    fn buffer(&mut self, axes: Vec<Axis>, scalar: Scalar, is_written: bool) -> Buffer {
        let is_flat = !axes[1..].iter().all(|axis| axis.is_constant) || self.g.one_in(4);
        let is_slice = is_flat || !axes[0].is_constant || self.wants_fault || self.g.one_in(3);
        let extents = Vec::from_iter(axes.iter().map(|axis| axis.extent));
        let (mut len, inner) = match (is_flat, is_slice) {
            (true, _) => (extents.iter().product(), &[][..]),
            (false, true) => (extents[0], &extents[1..]),
            (false, false) => (1, &extents[..]),
        };
        if self.wants_fault && self.g.one_in(2) {
            self.wants_fault = false;
            len = len.saturating_sub(self.g.pick(&[1, 1, 2, 30]));
        }
        let element = inner.iter().rfold(scalar.to_string(), |inner, extent| format!("[{inner}; {extent}]"));
        // Floats are below one, so that no sum overflows.
        let word =
            if scalar.is_float() { format!("({}) / 5000.0", tame(scalar).marked()) } else { tame(scalar).marked() };
        let data = inner.iter().fold(word, |inner, _| format!("std::array::from_fn(|_| {inner})"));
        let (name, seed, borrow) = (self.g.name('m'), self.g.between(0..=9999), if is_written { "&mut " } else { "&" });
        let (ty, part) = if is_slice { (format!("[{element}]"), "") } else { (element.clone(), "[0]") };
        let argument = Code::text(format!("{borrow}buffer::<{element}>({len}, {seed}, |d| {data}){part}"));
        self.parameters.push(Parameter { declaration: format!("@{name}: {borrow}{ty}"), argument });
        Buffer { name, axes, is_flat, is_narrow: self.g.one_in(5) }
    }

    /// A buffer with a word for each point of `band`.
    pub(super) fn output(&mut self, band: &[Dimension], scalar: Scalar) -> Buffer {
        let mut axes = Vec::from_iter(band.iter().map(Axis::along));
        if self.g.one_in(5) {
            axes.shuffle(&mut self.g.rng);
        }
        self.buffer(axes, scalar, true)
    }

    /// A load from a new buffer that depends on all of `dimensions`, in the type of the sums.
    pub(super) fn operand(&mut self, dimensions: &[Dimension]) -> String {
        let mut left = dimensions.to_vec();
        if self.g.one_in(2) {
            left.shuffle(&mut self.g.rng);
        }
        let (mut axes, mut conditions) = (Vec::new(), Vec::new());
        while !left.is_empty() {
            let own = left.remove(0);
            let Dimension { name, end, end_text, .. } = &own;
            let (index, extent) = match self.g.between(0..=19) {
                0 => (format!("{end_text} - 1 - {name}"), *end),
                1 => {
                    let stride = self.g.pick(&[2, 3, 9]);
                    (format!("{name} * {stride}"), end * stride)
                }
                2 => {
                    let keys = self.buffer(vec![Axis::along(&own)], Scalar::Integer { signed: false, bits: 8 }, false);
                    (format!("({} & 15) as usize", keys.word()), 16)
                }
                3..=7 if let Some(tap) = left.pop() => self.window(&own, &tap, &mut conditions),
                _ => {
                    axes.push(Axis::along(&own));
                    continue;
                }
            };
            let extent = extent.max(1);
            let extent_text = if self.is_literal { extent.to_string() } else { self.argument(extent) };
            axes.push(Axis { index, extent, extent_text, is_constant: self.is_literal });
        }
        let load = format!("({} as {})", self.buffer(axes, self.word, false).word(), self.sum);
        match conditions.join(" && ") {
            inside if inside.is_empty() => load,
            inside => format!("(if {inside} {{ {load} }} else {{ {} }})", self.sum.plain(false)),
        }
    }

    /// The index of a convolution, and its extent. One that is padded with zeros adds to `conditions`.
    fn window(&mut self, own: &Dimension, tap: &Dimension, conditions: &mut Vec<String>) -> (String, u32) {
        let (place, offset) = (&own.name, &tap.name);
        match self.g.between(0..=5) {
            0 => (format!("{place} + {} - {offset}", tap.end_text), own.end + tap.end),
            1 => {
                let stride = self.g.between(2..=5);
                (format!("{place} * {stride} + {offset}"), own.end * stride + tap.end)
            }
            2 => {
                conditions.push(format!("{place} + {offset} >= 1 && {place} + {offset} - 1 < {}", own.end_text));
                (format!("{place} + {offset} - 1"), own.end)
            }
            _ => (format!("{place} + {offset}"), (own.end + tap.end).saturating_sub(1)),
        }
    }

    /// A word of `output` that is likely to belong to another point: a neighbour, or one that `others` pick.
    pub(super) fn word_nearby(&mut self, output: &Buffer, others: &[Dimension]) -> String {
        let mut indices = Vec::from_iter(output.axes.iter().map(|axis| axis.index.clone()));
        let at = self.g.between(0..=indices.len() as u32 - 1) as usize;
        let Axis { index, extent_text, .. } = &output.axes[at];
        let alike = Vec::from_iter(others.iter().filter(|it| it.end_text == *extent_text).map(|it| it.name.clone()));
        indices[at] = match self.g.between(0..=4) {
            0 => format!("({index} + 1).min({extent_text} - 1)"),
            1 => format!("{index}.saturating_sub(1)"),
            2.. if !alike.is_empty() && !self.g.one_in(3) => self.g.pick(&alike),
            _ => "0".into(),
        };
        output.word_at(&indices)
    }
}

//! Where the points of a nest lie in a buffer.

use super::Nest;
use crate::code::Code;
use crate::generate::memory::Element;
use crate::scalar::Scalar;
use rand::seq::SliceRandom;

/// A layout takes no padding or step that would stretch it much beyond so many elements.
const LONGEST_SPREAD: u32 = 12_000;

/// An id or a counter, which is below `count`.
#[derive(Clone)]
pub struct Axis {
    pub text: String,
    pub count: u32,
    pub is_sequential: bool,
}

/// A `usize` that the generator knows, but the compiler may not.
#[derive(Clone)]
pub struct Size {
    pub text: String,
    pub value: u32,
}

/// A buffer, which grows to hold each layout that is put in it.
pub struct Grid {
    pub name: String,
    pub element: Element,
    pub len: u32,
    pub is_written: bool,
    /// Further layouts may be put in it.
    pub is_open: bool,
}

/// An offset, plus each axis times a stride.
pub struct Layout {
    offset: Option<Size>,
    /// The shortest stride first.
    pub dimensions: Vec<Dimension>,
}

pub struct Dimension {
    pub axis: Axis,
    /// How far a coordinate may lie beyond the axis.
    pub halo: u32,
    stride: Size,
    /// The last coordinate, from which a backward dimension counts down.
    last: Option<Size>,
}

impl Size {
    pub fn literal(value: u32) -> Self {
        Self { text: format!("{value}usize"), value }
    }
}

impl Dimension {
    fn extent(&self) -> u32 {
        (self.axis.count + self.halo).max(1)
    }

    /// The coordinate `shift` beyond the axis.
    pub fn shifted(&self, shift: u32) -> String {
        if shift == 0 { self.axis.text.clone() } else { format!("({} + {shift})", self.axis.text) }
    }
}

impl Layout {
    /// The elements that a buffer needs for it.
    pub fn len(&self) -> u32 {
        let spans = self.dimensions.iter().map(|dimension| (dimension.extent() - 1) * dimension.stride.value);
        self.offset.as_ref().map_or(0, |offset| offset.value) + spans.sum::<u32>() + 1
    }

    pub fn index(&self, mut coordinate: impl FnMut(&Dimension) -> String) -> String {
        let term = |dimension: &Dimension| {
            let forward = coordinate(dimension);
            let steps = dimension.last.as_ref().map_or(forward.clone(), |last| format!("({} - {forward})", last.text));
            if dimension.stride.text == Size::literal(1).text {
                steps
            } else {
                format!("{steps} * {}", dimension.stride.text)
            }
        };
        let offset = self.offset.iter().map(|offset| offset.text.clone());
        let terms: Vec<String> = self.dimensions.iter().rev().map(term).chain(offset).collect();
        if terms.is_empty() { Size::literal(0).text } else { terms.join(" + ") }
    }

    /// The index of the point itself.
    pub fn own_index(&self) -> String {
        self.index(|dimension| dimension.shifted(0))
    }
}

impl Nest<'_> {
    /// Lays out `axes`, each with its halo, mostly in that order. Rows may overlap unless the layout `is_written`.
    pub(super) fn layout(&mut self, mut axes: Vec<(Axis, u32)>, is_written: bool) -> Layout {
        if self.g.one_in(3) {
            axes.shuffle(&mut self.g.rng);
        }
        let points: u32 = axes.iter().map(|(axis, halo)| (axis.count + halo).max(1)).product();
        let step = if self.g.one_in(4) { self.g.between(2..=9).min(LONGEST_SPREAD / points).max(1) } else { 1 };
        let mut dimensions: Vec<Dimension> = Vec::new();
        for (axis, halo) in axes {
            let stride = match dimensions.last() {
                None if self.g.one_in(12) => self.size(step),
                None => Size::literal(step),
                Some(inner) => {
                    let row = inner.extent() * inner.stride.value;
                    let pitch = match self.g.between(0..=9) {
                        0 if !is_written => self.g.between(0..=row),
                        1 | 2 => row + self.g.between(1..=5),
                        3 if points * step < LONGEST_SPREAD / 4 => row.next_power_of_two(),
                        _ => row,
                    };
                    self.size(pitch)
                }
            };
            let last = self.g.one_in(7).then(|| self.size((axis.count + halo).saturating_sub(1)));
            dimensions.push(Dimension { axis, halo, stride, last });
        }
        let offset = self.g.pick(&[0, 1, 3, 7, 250, 1021]);
        Layout { offset: self.g.one_in(3).then(|| self.size(offset)), dimensions }
    }

    /// A new buffer of exactly `len` elements.
    pub(super) fn grid(&mut self, element: Element, len: u32, is_written: bool) -> usize {
        self.grids.push(Grid { name: self.g.name('m'), element, len, is_written, is_open: false });
        self.grids.len() - 1
    }

    /// A read-only buffer of at least `len` elements, which other reads may share.
    pub(super) fn input(&mut self, len: u32) -> usize {
        let open = self.grids.iter().rposition(|grid| grid.is_open).filter(|_| self.g.one_in(4));
        let grid = open.unwrap_or_else(|| {
            let element = self.element();
            self.grid(element, 0, false)
        });
        let len = len + self.g.pick(&[0, 0, 0, 1, 40]);
        self.grids[grid].len = self.grids[grid].len.max(len);
        self.grids[grid].is_open = true;
        grid
    }

    /// One scalar of the element at `index`.
    pub(super) fn place(&mut self, grid: usize, index: &str) -> (Code, Scalar) {
        let Grid { name, element, .. } = &self.grids[grid];
        let whole = format!("{name}[{index}]");
        match element {
            Element::Row(scalar, len) => (Code::text(format!("{whole}[{}]", self.g.between(0..=len - 1))), *scalar),
            _ => self.g.part(Code::text(whole), element),
        }
    }
}

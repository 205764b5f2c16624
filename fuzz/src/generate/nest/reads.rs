//! What a point of a nest reads from read-only buffers.

use super::Nest;
use super::layout::{Axis, Dimension};
use crate::code::Code;
use crate::generate::expression::{combine, convert};
use crate::generate::memory::Element;
use crate::scalar::Scalar;

/// Keeps a stencil's hardware quick to build.
const MOST_TAPS: u32 = 9;

impl Nest<'_> {
    pub(super) fn reads(&mut self, axes: &[Axis]) -> Vec<Code> {
        let count = self.g.between(1..=3);
        let read = |_| match self.g.between(0..=11) {
            0..4 if self.room >= 4 => self.reduction(axes),
            4..7 => self.stencil(axes),
            7 => self.lookup(axes),
            _ => self.walk(axes),
        };
        let mut reads: Vec<Code> = (0..count).map(read).collect();
        if self.g.faults_left > 0 {
            reads.push(self.walk(axes));
        }
        reads
    }

    /// Adds `value` to the sum, mostly in such a way that the order of the terms shows.
    pub(super) fn gather(&mut self, (value, own): (Code, Scalar)) -> Code {
        let sum = &self.sum;
        let so_far = match self.scalar {
            Scalar::Integer { .. } if self.g.one_in(2) => format!("{sum}.rotate_left(1)"),
            _ => sum.clone(),
        };
        let total = combine(Code::text(so_far), convert(value, own, self.scalar), self.scalar);
        Code::statement(format!("{sum} = $;"), [total])
    }

    pub(super) fn gather_from(&mut self, grid: usize, index: &str) -> Code {
        let place = self.place(grid, index);
        self.gather(place)
    }

    /// `axes` with no halo, and now and then without one of them, along which the elements are then used again.
    fn most_of(&mut self, axes: &[Axis]) -> Vec<(Axis, u32)> {
        let left_out = self.g.one_in(4).then(|| self.g.between(0..=axes.len() as u32 - 1) as usize);
        axes.iter().enumerate().filter(|&(at, _)| Some(at) != left_out).map(|(_, axis)| (axis.clone(), 0)).collect()
    }

    /// One element for each point, from a buffer that the walk may leave at either end.
    fn walk(&mut self, axes: &[Axis]) -> Code {
        let kept = self.most_of(axes);
        let layout = self.layout(kept, false);
        let (index, len) = (layout.own_index(), layout.len());
        let faults = self.g.faults_left > 0 && self.g.one_in(2);
        if !faults && !self.g.one_in(3) {
            let grid = self.input(len);
            let read = self.gather_from(grid, &index);
            return self.sometimes_guarded(axes, Code::block(vec![read]), 6);
        }
        let (element, missing) = (self.element(), self.g.pick(&[0, 1, 1, 5, 70]));
        let grid = self.grid(element, len.saturating_sub(missing).max(1), false);
        let (name, back) = (self.grids[grid].name.clone(), self.g.pick(&[1, 2, 9, 100]));
        let back = self.size(back).text;
        let index = match self.g.between(0..=7) {
            0 => format!("({index}).wrapping_sub({back})"),
            1 => format!("(({index}) as i32 - {back} as i32) as usize"),
            2 => format!("(({index}) as u32).wrapping_sub({back} as u32) as usize"),
            3 => format!("({index}) as u8 as usize"),
            4 => format!("{index} + (({back} & 1) << 32)"),
            5 if !faults => return self.gather_from(grid, &format!("({index}) % {name}.len()")),
            6 if !faults => return self.gather_from(grid, &format!("({index}).min({name}.len() - 1)")),
            _ => index,
        };
        let read = self.gather_from(grid, &index);
        if faults {
            self.g.faults_left -= 1;
            return self.sometimes_guarded(axes, Code::block(vec![read]), 3);
        }
        Code::statement(format!("if ({index}) < {name}.len() {{\n$}}"), [read])
    }

    /// A window along one axis, or some taps in up to five rows. Its border is in the buffer, guarded or clamped.
    fn stencil(&mut self, axes: &[Axis]) -> Code {
        let halos = [self.g.pick(&[0, 1, 2, 2, 4, 7]), self.g.between(1..=4), self.g.pick(&[0, 2])];
        let layout = self.layout(axes.iter().cloned().zip(halos.into_iter().chain([0])).collect(), false);
        let grid = self.input(layout.len());
        let border = self.g.between(0..=3);
        let mut taps = Vec::new();
        for tap in 0..self.g.between(2..=MOST_TAPS) {
            let mut guards = Vec::new();
            let index = layout.index(|dimension| {
                let Dimension { axis: Axis { text, count, .. }, halo, .. } = dimension;
                let shift = if tap < 2 { tap * halo } else { self.g.between(0..=*halo) };
                let (moved, centre) = (dimension.shifted(shift), halo / 2);
                match border {
                    0 | 1 if shift < centre => {
                        let back = centre - shift;
                        guards.extend((border == 0).then(|| format!("{text} >= {back}")));
                        if border == 0 {
                            format!("({text} - {back})")
                        } else {
                            format!("{text}.saturating_sub({back})")
                        }
                    }
                    0 | 1 if shift > centre => {
                        let ahead = dimension.shifted(shift - centre);
                        guards.extend((border == 0).then(|| format!("{ahead} < {count}")));
                        if border == 0 { ahead } else { format!("{ahead}.min({})", count.saturating_sub(1)) }
                    }
                    0 | 1 => text.clone(),
                    _ => moved,
                }
            });
            let read = self.gather_from(grid, &index);
            let guard = guards.join(" && ");
            taps.push(if guard.is_empty() { read } else { Code::statement(format!("if {guard} {{\n$}}"), [read]) });
        }
        Code::block(taps)
    }

    /// A small table, at an index that is bounded by a mask, a remainder or a type.
    fn lookup(&mut self, axes: &[Axis]) -> Code {
        let source = if self.g.one_in(2) { format!("({} as usize)", self.sum) } else { self.g.pick(axes).text };
        let bound = self.g.pick(&[1, 3, 8, 20, 64]);
        let (index, len) = match self.g.between(0..=4) {
            0 => (format!("{source} as u8 as usize"), 256),
            1 => (format!("{source} & {bound}"), bound + 1),
            2 => (format!("{source}.min({bound})"), bound + 1),
            3 => (format!("{source} % {}", self.size(bound).text), bound),
            // The buffer is shorter than the bound that the compiler can see.
            _ => (format!("({source} % {}) & 255", self.size(bound).text), bound),
        };
        let grid = self.input(len);
        self.gather_from(grid, &index)
    }

    /// An inner loop along rows, down columns or over a window, or the two operands of a product.
    fn reduction(&mut self, axes: &[Axis]) -> Code {
        let room = self.room;
        let most = self.length(0);
        let code = self.repeat(most, axes, |this, inner| match this.g.between(0..=5) {
            0 | 1 if axes.len() > 1 => this.product(axes, &inner),
            2 => {
                let halos =
                    axes.iter().zip(0..).map(|(axis, at)| (axis.clone(), if at == 0 { inner.count } else { 0 }));
                let layout = this.layout(halos.collect(), false);
                let grid = this.input(layout.len());
                let index = layout.index(|Dimension { axis, halo, .. }| match halo {
                    0 => axis.text.clone(),
                    _ => format!("({} + {})", axis.text, inner.text),
                });
                vec![this.gather_from(grid, &index), this.walk(&[inner])]
            }
            3 => vec![this.walk(&[axes, &[inner]].concat())],
            _ => {
                let rows = [std::slice::from_ref(&inner), axes].concat();
                let vector = this.g.one_in(2).then(|| this.walk(&[inner]));
                let row = if this.g.one_in(5) { this.stencil(&rows) } else { this.walk(&rows) };
                vector.into_iter().chain([row]).collect()
            }
        });
        self.room = room;
        self.sometimes_guarded(axes, Code::block(vec![code]), 5)
    }

    fn product(&mut self, axes: &[Axis], inner: &Axis) -> Vec<Code> {
        let operands = [[inner, &axes[1]], [&axes[0], inner]].map(|pair| {
            let layout = self.layout(pair.map(|axis| (axis.clone(), 0)).into(), false);
            let grid = self.grid(Element::Scalar(self.scalar), layout.len(), false);
            self.place(grid, &layout.own_index()).0
        });
        let template = if self.scalar.is_float() { "($ * $)" } else { "$.wrapping_mul($)" };
        vec![self.gather((Code::fixed(template, operands), self.scalar))]
    }
}

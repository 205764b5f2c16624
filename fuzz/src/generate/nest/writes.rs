//! What a point of a nest writes, and what it reads of the buffers that are written.

use super::Nest;
use super::layout::{Axis, Dimension, Layout};
use crate::code::Code;
use crate::generate::expression::convert;
use crate::generate::memory::{COMMUTING, Element};
use crate::scalar::Scalar;

impl Nest<'_> {
    pub(super) fn writes(&mut self, axes: &[Axis]) -> Vec<Code> {
        let is_sequential = axes[0].is_sequential;
        let mut writes = vec![if self.g.one_in(if is_sequential { 2 } else { 5 }) {
            self.in_place(axes)
        } else {
            self.output(axes)
        }];
        writes.extend(match self.g.between(0..=11) {
            0 | 1 => Some(self.output(axes)),
            2 | 3 => Some(self.copy(axes)),
            4 => Some(self.tally(axes)),
            5 if axes.len() == 2 && !is_sequential => Some(self.swap(axes)),
            _ => None,
        });
        writes
    }

    /// A buffer with a place for each point, and for `halo` more along each sequential axis.
    fn owned(&mut self, axes: &[Axis], element: Element, halo: u32) -> (usize, Layout) {
        let with_halo = |axis: &Axis| (axis.clone(), if axis.is_sequential { halo.min(1 + axis.count * 2) } else { 0 });
        let layout = self.layout(axes.iter().map(with_halo).collect(), true);
        let len = layout.len() + self.g.pick(&[0, 0, 3]);
        (self.grid(element, len, true), layout)
    }

    /// Stores the sum to a whole element, or to a part of one.
    fn store(&mut self, grid: usize, index: &str) -> Code {
        let (sum, own) = (Code::text(&self.sum), self.scalar);
        if self.g.one_in(3) {
            let (place, scalar) = self.place(grid, index);
            return Code::statement("$ = $;", [place, convert(sum, own, scalar)]);
        }
        let value = self.grids[grid].element.construct(|scalar| convert(sum.clone(), own, scalar));
        Code::statement(format!("{}[{index}] = $;", self.grids[grid].name), [value])
    }

    fn output(&mut self, axes: &[Axis]) -> Code {
        let element = self.element();
        let (grid, layout) = self.owned(axes, element, 0);
        if self.g.faults_left > 0 {
            self.g.faults_left -= 1;
            self.grids[grid].len = (layout.len() - 1).max(1);
        }
        let store = self.store(grid, &layout.own_index());
        self.sometimes_guarded(axes, Code::block(vec![store]), 4)
    }

    /// Reads and writes of one buffer, behind and ahead of each other along the sequential axes.
    fn in_place(&mut self, axes: &[Axis]) -> Code {
        let (element, halo) = (self.element(), self.g.pick(&[0, 1, 2, 2, 5, 20, 70]));
        let halo = if axes.iter().filter(|axis| axis.is_sequential).count() > 2 { halo.min(2) } else { halo };
        let (grid, layout) = self.owned(axes, element, halo);
        let mut order = vec![false; self.g.between(1..=3) as usize];
        order.push(true);
        order.extend(self.g.pick(&[&[][..], &[], &[], &[false], &[false, true], &[true]]));
        let access = |stores: bool| {
            let index = layout.index(|dimension| dimension.shifted(self.g.between(0..=dimension.halo)));
            let access = if stores { self.store(grid, &index) } else { self.gather_from(grid, &index) };
            self.sometimes_guarded(axes, Code::block(vec![access]), 8)
        };
        Code::block(order.into_iter().map(access).collect())
    }

    /// Whole elements from one layout to another: a transpose, a rotation or a permutation.
    fn copy(&mut self, axes: &[Axis]) -> Code {
        let element = self.g.shape();
        let reversed: Vec<Axis> = axes.iter().rev().cloned().collect();
        let (target, to) = self.owned(&reversed, element.clone(), 0);
        let from = self.layout(axes.iter().map(|axis| (axis.clone(), 0)).collect(), false);
        let source = self.grid(element, from.len(), false);
        let [target, source] = [target, source].map(|grid| &self.grids[grid].name);
        Code::statement(format!("{target}[{}] = {source}[{}];", to.own_index(), from.own_index()), [])
    }

    /// Atomic updates along some of the axes.
    fn tally(&mut self, axes: &[Axis]) -> Code {
        let kept = axes.iter().filter(|_| self.g.one_in(2)).map(|axis| (axis.clone(), 0)).collect();
        let layout = self.layout(kept, false);
        let grid = self.grid(Element::Scalar(Scalar::U32), layout.len(), true);
        let (kind, name) = (self.g.pick(&COMMUTING), &self.grids[grid].name);
        Code::statement(format!("atomic_{kind}(&mut {name}[{}], {} as u32);", layout.own_index(), self.sum), [])
    }

    /// Transposes a square in place.
    fn swap(&mut self, axes: &[Axis]) -> Code {
        let (element, side) = (self.element(), axes[0].count.min(axes[1].count));
        let grid = self.grid(element, side * side, true);
        let side = self.size(side).text;
        let (x, y, name) = (&axes[0].text, &axes[1].text, &self.grids[grid].name);
        let [upper, lower] = [(x, y), (y, x)].map(|(row, column)| format!("{name}[{row} * {side} + {column}]"));
        Code::statement(format!("if {x} < {y} && {y} < {side} {{ ({upper}, {lower}) = ({lower}, {upper}); }}"), [])
    }

    /// Each work-item stores to a buffer, and after a barrier reads what others of its `group` stored.
    pub(super) fn exchange(&mut self, ids: &[Axis], group: &[u32]) -> Vec<Code> {
        let element = self.element();
        let (grid, layout) = self.owned(ids, element, 0);
        let mut statements = self.reads(ids);
        statements.extend(self.g.one_in(3).then(|| self.gather_from(grid, &layout.own_index())));
        statements.extend([self.store(grid, &layout.own_index()), Code::statement("barrier();", [])]);

        let at = self.g.between(0..=ids.len() as u32 - 1) as usize;
        let side = group[at];
        let read = |this: &mut Self, member: &str| {
            let index = layout.index(|Dimension { axis, .. }| match axis.text == ids[at].text {
                true => format!("(group_id({at}) * {side} + {member})"),
                false => axis.text.clone(),
            });
            this.gather_from(grid, &index)
        };
        statements.push(match self.g.between(0..=3) {
            0 => read(self, &format!("({side} - 1 - local_id({at}))")),
            1 => Code::statement(
                format!("if local_id({at}) + 1 < {side} {{\n$}}"),
                [read(self, &format!("local_id({at}) + 1"))],
            ),
            2 => read(self, &format!("(local_id({at}) + 1) % {side}")),
            _ => self.repeat(side.min(self.room.max(4)), ids, |this, member| vec![read(this, &member.text)]),
        });
        statements.push(self.output(ids));
        statements
    }
}

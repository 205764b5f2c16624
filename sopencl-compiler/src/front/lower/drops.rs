//! Moves and drops, which matter only for the ends of channels: dropping one closes it.
//!
//! Each end carries a *drop flag*. Values are copied freely during lowering, but a move clears the flags in its source.
//! So of all copies of an end that will be dropped, exactly one has its flag set. A variant that an enum does not hold
//! has none set. Nearly all flags are constants, which the passes fold. [`super::lifetimes`] says when a place is
//! dropped.

use super::builder::FrameKind;
use super::channels::is_receiver;
use super::memory::is_writable;
use super::value::{Column, Object, Place, leaves};
use super::{Flow, Lowerer};
use crate::interface::streams::DROP_FLAG;
use crate::interface::types::{RecordKind, Type};
use crate::ir::{Block, ChannelOp, Sharing, StmtKind, Value};

/// An end in a place.
struct End {
    place: Place,
    /// It is what a task gives, and that task may still be using it.
    is_in_handle: bool,
}

fn is_end(ty: &Type) -> bool {
    ty.item().is_some()
}

impl Lowerer<'_> {
    /// Whether dropping a value of this type may close an end.
    pub fn owns_ends(&self, ty: &Type) -> bool {
        match ty {
            Type::Array(element, _) => self.owns_ends(element),
            _ => is_end(ty) || self.owning_fields(ty).next().is_some(),
        }
    }

    /// A closure also has copies of the ends that it only borrows.
    fn owning_fields(&self, ty: &Type) -> impl Iterator<Item = usize> {
        (0..ty.fields().len()).filter(move |&at| !self.is_lent_to(ty, at) && self.owns_ends(&ty.fields()[at].ty))
    }

    fn ends_in(&self, place: &Place) -> Vec<End> {
        let ir = self.ir;
        match place.ty {
            _ if !self.owns_ends(&place.ty) => Vec::new(),
            _ if is_end(&place.ty) => vec![End { place: place.clone(), is_in_handle: false }],
            Type::Array(_, length) => {
                (0..length).flat_map(|at| self.ends_in(&ir.element(place, ir.usize(at)))).collect()
            }
            _ => {
                let is_handle = place.ty.record_kind() == Some(RecordKind::Task);
                let ends = self.owning_fields(&place.ty).flat_map(|at| self.ends_in(&ir.field(place, at)));
                ends.map(|end| End { is_in_handle: end.is_in_handle || is_handle, ..end }).collect()
            }
        }
    }

    fn flags_in(&self, place: &Place) -> Vec<Place> {
        self.ends_in(place).iter().map(|end| self.ir.field(&end.place, DROP_FLAG)).collect()
    }

    /// The positions of the drop flags among the leaves.
    fn flag_leaves(&self, ty: &Type) -> Vec<usize> {
        let in_field = |at: usize| {
            let field = &ty.fields()[at];
            self.flag_leaves(&field.ty).into_iter().map(|leaf| field.first_leaf + leaf)
        };
        match ty {
            Type::Array(element, _) => self.flag_leaves(element),
            _ if is_end(ty) => vec![ty.fields()[DROP_FLAG].first_leaf],
            _ => self.owning_fields(ty).flat_map(in_field).collect(),
        }
    }

    /// Clears the flags of a new variable in the frame at `depth`, as it may be dropped without being assigned.
    pub fn clear_new_flags(&self, ty: &Type, columns: &[Column], depth: usize) {
        let ir = self.ir;
        for leaf in self.flag_leaves(ty) {
            let Column::Variable(memory) = columns[leaf] else { continue };
            for at in 0..leaves(ty)[leaf].1 as u64 {
                let access = ir.access(memory, ir.constant(at, 32), ir.bit(true));
                ir.push_at(depth, StmtKind::Store { access, value: ir.bit(false) });
            }
        }
    }

    /// A copy of `source` that owns nothing yet. Only its flags can be written.
    pub fn unowned_copy(&mut self, source: &Place) -> Flow<Place> {
        let Object { ty, columns, .. } = self.read(source)?;
        Ok(self.with_new_flags(&source.name, ty, columns))
    }

    pub fn with_new_flags(&self, name: &str, ty: Type, mut columns: Vec<Column>) -> Place {
        let ir = self.ir;
        for leaf in self.flag_leaves(&ty) {
            columns[leaf] = Column::Variable(ir.declare(name, 1, leaves(&ty)[leaf].1, Sharing::Private, ir.depth()));
        }
        self.clear_new_flags(&ty, &columns, ir.depth());
        ir.chip_place(name, ty, columns, ir.scope())
    }

    /// Makes `to`, which is a copy of `from`, the owner of its ends.
    pub fn hand_over(&mut self, to: &Place, from: &Place) -> Flow<()> {
        self.flags_in(to).iter().zip(&self.flags_in(from)).try_for_each(|(to, from)| self.copy(to, from))?;
        self.disown(from)
    }

    /// Clears the flags. A place that cannot be written is never dropped.
    pub fn disown(&mut self, place: &Place) -> Flow<()> {
        let flags = self.flags_in(place);
        let mut writable = flags.iter().filter(|flag| is_writable(flag));
        writable.try_for_each(|flag| self.write(flag, Object::bool(self.ir.bit(false))))
    }

    /// Uses a place by value. Rust never copies an end, so that is a move.
    pub fn take(&mut self, place: &Place) -> Flow<Object> {
        let object = self.read(place)?;
        self.disown(place).map(|()| object)
    }

    /// The value is moved only if `condition` holds, and else means nothing.
    pub fn take_if(&mut self, condition: Value, place: &Place) -> Flow<Object> {
        if !self.owns_ends(&place.ty) {
            return self.read(place);
        }
        let copy = self.unowned_copy(place)?;
        self.when(condition, |this| this.hand_over(&copy, place))?;
        self.read(&copy)
    }

    pub fn drop_value(&mut self, value: Object) -> Flow<()> {
        if self.owns_ends(&value.ty) { self.drop_place(&self.hold("value", value)) } else { Ok(()) }
    }

    pub fn drop_value_if(&mut self, condition: Value, value: &Object) -> Flow<()> {
        if self.owns_ends(&value.ty) { self.when(condition, |this| this.drop_value(value.clone())) } else { Ok(()) }
    }

    /// Dropping it again does nothing.
    pub fn drop_place(&mut self, place: &Place) -> Flow<()> {
        let ir = self.ir;
        for End { place: end, is_in_handle } in self.ends_in(place) {
            let op = match (is_receiver(&end.ty), is_in_handle) {
                (false, false) => ChannelOp::CloseSender,
                (false, true) => ChannelOp::Abandon,
                (true, false) => ChannelOp::CloseReceiver,
                // A pass closes it after its last use.
                (true, true) => continue,
            };
            let (is_owned, number) = (self.word_in(&end, DROP_FLAG)?, self.number_in(&end)?);
            // Not `when`, which would guard what follows it against the jump that may have led here.
            let depth = ir.open(FrameKind::Branch);
            ir.transfer(op, number, Vec::new(), &[]);
            ir.branch(is_owned, ir.close(depth).block, Block::new());
        }
        self.disown(place)
    }

    /// An assignment, which drops the old value.
    pub fn overwrite(&mut self, place: &Place, object: Object) -> Flow<()> {
        self.drop_place(place)?;
        self.write(place, object)
    }
}

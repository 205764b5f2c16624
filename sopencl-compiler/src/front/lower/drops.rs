//! Closes the ends of channels where Rust drops them.
//!
//! A pass closes each end after its last use, which is late enough to be right, and outside of loops soon enough. But
//! a loop may be done with an end while it goes on, and something may wait for that. Lowering does not track moves, so
//! it closes an end only where types and syntax prove that Rust drops it.

use super::channels::is_receiver;
use super::instance::Binding;
use super::value::{Object, Place};
use super::{Flow, Lowerer};
use crate::front::syntax::{Expr, Kind};
use crate::interface::iterator::IteratorKind;
use crate::interface::types::{RecordKind, Type};
use crate::ir::ChannelOp;

/// Which ends a drop closes, by their types.
type Chosen<'c> = &'c dyn Fn(&Type) -> bool;

fn is_end(ty: &Type) -> bool {
    ty.item().is_some()
}

/// Whether dropping it closes an end. A closure's record also has the ends that it only borrows, so none counts.
fn owns(ty: &Type, is_chosen: Chosen) -> bool {
    match ty.record_kind() {
        _ if is_end(ty) => is_chosen(ty),
        Some(RecordKind::Closure(_) | RecordKind::Task) => false,
        _ => ty.indirections() == 0 && ty.parts().any(|part| owns(part, is_chosen)),
    }
}

/// Whether a callee that is given a value of `ty` can leave an `end` somewhere behind it.
fn can_take(ty: &Type, end: &Type) -> bool {
    ty.reaches(&|part| part.indirections() > 0 && part.reaches(&|target| target == end))
}

/// Whether it is an iterator that gives away the ends in an array.
pub fn hands_out_ends(ty: &Type) -> bool {
    match ty.record_kind() {
        Some(RecordKind::Iterator(IteratorKind::Owned)) => owns(ty, &|_| true),
        Some(RecordKind::Iterator(_)) => ty.parts().any(hands_out_ends),
        _ => false,
    }
}

impl Lowerer<'_> {
    /// `drop(value)`.
    pub fn drop_value(&mut self, value: Object) -> Flow<Object> {
        self.close_ends(&self.hold("value", value), &|_| true).map(|()| Object::unit())
    }

    /// Drops what a statement that is only a call gives, as `slot.take();` does.
    pub fn drop_result(&mut self, statement: &Expr, result: Object) -> Flow<()> {
        let is_call = matches!(statement.1, Kind::Call(..) | Kind::CallClosure(..) | Kind::Method(..));
        if is_call && owns(&result.ty, &|_| true) { self.drop_value(result).map(drop) } else { Ok(()) }
    }

    /// Drops the old value in `place`, which `target` names and which is about to be assigned.
    pub fn drop_assigned(&mut self, target: &Expr, place: &Place) -> Flow<()> {
        if self.is_never_moved(target) { self.close_ends(place, &|_| true) } else { Ok(()) }
    }

    /// Rust moves nothing out through an index or a reference.
    fn is_never_moved(&self, place: &Expr) -> bool {
        match place.1 {
            Kind::Index(..) | Kind::Deref(_) => true,
            Kind::Field(&Expr(_, Kind::Variable(variable)), _) => {
                matches!(&self.activation.variables[variable], Binding::Bound(record) if record.ty.indirections() > 0)
            }
            Kind::Field(record, _) => self.is_never_moved(record),
            _ => false,
        }
    }

    /// Lowers a call, and then drops the ends among its arguments that it cannot have kept.
    ///
    /// An end may live on in the result, behind one of the values whose types are `lent`, or in a task.
    pub fn dropping_arguments(
        &mut self,
        arguments: Vec<Object>,
        lent: impl FnOnce(&[Object]) -> Vec<Type>,
        call: impl FnOnce(&mut Self, Vec<Object>) -> Flow<Object>,
    ) -> Flow<Object> {
        let owners: Vec<_> = arguments.iter().filter(|argument| owns(&argument.ty, &|_| true)).cloned().collect();
        if owners.is_empty() {
            return call(self, arguments);
        }
        let (lent, spawns) = (lent(&arguments), self.spawns);
        // The callee must not take over, and change, an array that is read again here.
        let arguments = arguments.into_iter().map(|argument| Object { sole_owner: false, ..argument }).collect();
        let result = call(self, arguments)?;
        if self.spawns == spawns {
            let is_dropped =
                |end: &Type| !result.ty.reaches(&|part| part == end) && !lent.iter().any(|ty| can_take(ty, end));
            owners.into_iter().try_for_each(|owner| self.close_ends(&self.hold("value", owner), &is_dropped))?;
        }
        Ok(result)
    }

    fn close_ends(&mut self, place: &Place, is_chosen: Chosen) -> Flow<()> {
        let ir = self.ir;
        match (&place.ty, place.ty.record_kind()) {
            (ty, _) if !owns(ty, is_chosen) => Ok(()),
            (ty, _) if is_end(ty) => {
                let op = if is_receiver(ty) { ChannelOp::CloseReceiver } else { ChannelOp::CloseSender };
                ir.transfer(op, self.number_in(place)?, Vec::new(), &[]);
                Ok(())
            }
            (&Type::Array(_, length), _) => {
                (0..length).try_for_each(|at| self.close_ends(&ir.element(place, ir.usize(at)), is_chosen))
            }
            (_, Some(RecordKind::Iterator(kind))) => self.close_items(kind, place, is_chosen),
            _ => self.each_field(place, |this, field, is_there| {
                this.when(is_there, |this| this.close_ends(field, is_chosen))
            }),
        }
    }

    /// An iterator's record keeps a copy of the items that it has given away.
    fn close_items(&mut self, kind: IteratorKind, iterator: &Place, is_chosen: Chosen) -> Flow<()> {
        let ir = self.ir;
        let part = |position| ir.field(iterator, position);
        match kind {
            IteratorKind::Owned | IteratorKind::RepeatN => {
                let (start, end, items) = (self.word_in(iterator, 0)?, self.word_in(iterator, 1)?, part(2));
                let Type::Array(_, length) = items.ty.clone() else {
                    return self.when(ir.less(start, end, false), |this| this.close_ends(&items, is_chosen));
                };
                (0..length).map(|at| ir.usize(at)).try_for_each(|at| {
                    let is_left = match kind {
                        IteratorKind::Owned => ir.and(ir.at_most(start, at, false), ir.less(at, end, false)),
                        _ => ir.less(start, end, false),
                    };
                    self.when(is_left, |this| this.close_ends(&ir.element(&items, at), is_chosen))
                })
            }
            IteratorKind::Peekable => {
                let is_peeked = self.word_in(iterator, 1)?;
                self.when(is_peeked, |this| this.close_ends(&part(2), is_chosen))?;
                self.close_ends(&part(0), is_chosen)
            }
            _ => self.each_field(iterator, |this, field, _| this.close_ends(field, is_chosen)),
        }
    }
}

//! The methods of arrays and slices: those that look into one, and the way to all others.

use super::compare::Overloads;
use super::instance::Standard;
use super::rearrange::REARRANGING;
use super::value::{Object, Place};
use super::{Flow, Lowerer};
use crate::front::syntax::Comparison;
use crate::interface::iterator::Pieces;
use crate::interface::types::Type;
use crate::ir::Value;

/// Whether the call changes a slice, or lends it mutably.
pub fn changes_slice(call: &Standard) -> bool {
    // Integers have a `rotate_left` too, which gives its result.
    let gives_nothing = call.result.as_ref().is_none_or(|result| *result == Type::tuple([]));
    call.name.contains("_mut") || REARRANGING.contains(&call.name) && gives_nothing
}

impl Lowerer<'_> {
    pub fn slice_method(&mut self, call: &Standard, slice: Place, arguments: Vec<Object>) -> Flow<Object> {
        let (name, overloads) = (call.name, &call.overloads[..]);
        let ir = self.ir;
        let length = slice.length;
        let mut get =
            |index: Object| self.part(&slice, index).map(|(part, ok)| Object::option(ok, Object::reference(part)));
        match (name, &arguments[..]) {
            ("len", []) => Ok(Object::usize(length)),
            ("is_empty", []) => Ok(Object::bool(ir.equals(length, 0))),
            ("as_slice" | "as_mut_slice", []) => Ok(Object::reference(slice)),
            ("iter" | "iter_mut", []) => Ok(self.elements_of(&slice)),
            (_, [size]) if let Some(pieces) = Pieces::named(name) => self.pieces_of(&slice, pieces, size),
            ("get" | "get_mut", [index]) => get(index.clone()),
            ("first" | "first_mut", []) => get(Object::usize(ir.usize(0))),
            ("last" | "last_mut", []) => get(Object::usize(ir.decrement(length))),
            ("contains", [item]) => self.contains(&slice, item, overloads),
            ("starts_with" | "ends_with", [part]) => {
                self.has_at_end(&slice, part, name == "ends_with", overloads).map(Object::bool)
            }
            ("is_sorted", []) => self.is_sorted(&slice, overloads).map(Object::bool),
            ("map", [change]) => self.map_array(&slice, change.clone(), call.result.as_ref()),
            _ if REARRANGING.contains(&name) => self.rearrange(name, &slice, &arguments).map(|()| Object::unit()),
            _ => self.split(name.trim_end_matches("_mut"), &slice, &arguments, call.result.as_ref()),
        }
    }

    fn contains(&mut self, slice: &Place, item: &Object, overloads: Overloads) -> Flow<Object> {
        let ir = self.ir;
        let item = self.hold("item", item.clone());
        let found = ir.register("found", ir.bit(false), ir.depth());
        self.for_each_index(slice, slice.length, false, |this, at| {
            let before = ir.get(found);
            let is_new = if overloads.is_empty() { ir.bit(true) } else { ir.not(before) };
            let is_it =
                |this: &mut Self| this.compare_through(Comparison::Eq, ir.element(slice, at), item.clone(), overloads);
            ir.set(found, ir.or(before, this.and_lazily(is_new, overloads, is_it)?));
            Ok(())
        })?;
        Ok(Object::bool(ir.get(found)))
    }

    /// Whether `slice` starts with `part`, or ends with it.
    fn has_at_end(&mut self, slice: &Place, part: &Object, is_last: bool, overloads: Overloads) -> Flow<Value> {
        let ir = self.ir;
        let part = self.peel(self.referent(part)?)?;
        let fits = ir.at_most(part.length, slice.length, false);
        let start = if is_last { ir.sub(slice.length, part.length) } else { ir.usize(0) };
        let end = Place { length: part.length, ..ir.subslice(slice, start, slice.length, fits) };
        self.and_lazily(fits, overloads, |this| this.compare_through(Comparison::Eq, part, end, overloads))
    }

    fn is_sorted(&mut self, slice: &Place, overloads: Overloads) -> Flow<Value> {
        let ir = self.ir;
        let sorted = ir.register("sorted", ir.bit(true), ir.depth());
        let pairs = ir.sub(slice.length, ir.resize(ir.is_nonzero(slice.length), 64));
        self.for_each_index(slice, pairs, false, |this, at| {
            let (first, second) = (ir.element(slice, at), ir.element(slice, ir.increment(at)));
            let rises = |this: &mut Self| this.compare_through(Comparison::Le, first, second, overloads);
            ir.set(sorted, this.and_lazily(ir.get(sorted), overloads, rises)?);
            Ok(())
        })?;
        Ok(ir.get(sorted))
    }
}

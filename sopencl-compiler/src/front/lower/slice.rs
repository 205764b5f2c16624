//! The methods of arrays and slices.

use super::compare::Overloads;
use super::value::{Object, Place};
use super::{Flow, Lowerer};
use crate::ErrorKind;
use crate::front::syntax::Comparison;
use crate::ir::Operator;

impl Lowerer<'_> {
    pub fn slice_method(
        &mut self,
        name: &str,
        slice: Place,
        arguments: Vec<Object>,
        overloads: Overloads,
    ) -> Flow<Object> {
        let ir = self.ir;
        let length = slice.length;
        let mut get =
            |index: Object| self.part(&slice, index).map(|(part, ok)| Object::option(ok, Object::reference(part)));
        match (name, &arguments[..]) {
            ("len", []) => Ok(Object::usize(length)),
            ("is_empty", []) => Ok(Object::bool(ir.equals(length, 0))),
            ("as_slice" | "as_mut_slice", []) => Ok(Object::reference(slice)),
            ("iter" | "iter_mut", []) => self.adapt(name, Object::reference(slice), arguments),
            ("get" | "get_mut", [index]) => get(index.clone()),
            ("first" | "first_mut", []) => get(Object::usize(ir.usize(0))),
            ("last" | "last_mut", []) => get(Object::usize(ir.decrement(length))),
            ("swap", [a, b]) => {
                let (a, b) = (self.checked_part(&slice, a.clone())?, self.checked_part(&slice, b.clone())?);
                self.swap(&a, &b)
            }
            ("split_at" | "split_at_mut", [middle]) => {
                let middle = self.scalar(middle.clone())?.value;
                let ok = ir.at_most(middle, length, false);
                ir.check(ok, ErrorKind::OutOfBounds, format_args!("index out of range for `{}`", slice.name));
                let half = |start, end| Object::reference(ir.subslice(&slice, start, end, ok));
                Ok(Object::tuple([half(ir.usize(0), middle), half(middle, length)]))
            }
            ("contains", [item]) => self.contains(&slice, item, overloads),
            _ => self.slice_update(name, &slice, &arguments).map(|()| Object::unit()),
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

    fn slice_update(&mut self, name: &str, slice: &Place, arguments: &[Object]) -> Flow<()> {
        let ir = self.ir;
        let length = slice.length;
        match (name, arguments) {
            ("fill", [value]) => {
                self.check_clone(&value.ty)?;
                self.for_each_index(slice, length, false, |this, at| this.write(&ir.element(slice, at), value.clone()))
            }
            ("copy_from_slice", [source]) => {
                let source = self.peel(self.referent(source)?)?;
                self.check_alike(&slice.ty, &source.ty)?;
                let message =
                    format_args!("`copy_from_slice` needs `{}` and `{}` to be of one length", slice.name, source.name);
                ir.check(ir.equal(length, source.length), ErrorKind::Panic, message);
                self.copy_elements(
                    slice,
                    &source,
                    if ir.as_constant(source.length).is_some() { source.length } else { length },
                )
            }
            ("reverse", []) => {
                let half = ir.op(Operator::ShiftRight, &[length, ir.bit(true)]);
                self.for_each_index(slice, half, false, |this, at| {
                    this.swap(&ir.element(slice, at), &ir.element(slice, ir.sub(ir.decrement(length), at))).map(drop)
                })
            }
            _ => self.no_hardware(name),
        }
    }
}

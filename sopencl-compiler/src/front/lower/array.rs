//! The functions that make an array of a closure's results, or of one value.

use super::value::{Object, Place};
use super::{Flow, Lowerer};
use crate::interface::types::Type;
use crate::ir::{Unroll, Value};

impl Lowerer<'_> {
    /// Writes what `make` gives for each index, in order.
    pub fn write_each(&mut self, slice: &Place, make: impl Fn(&mut Self, Value) -> Flow<Object>) -> Flow<()> {
        let ir = self.ir;
        let counter = ir.counter(ir.usize(0), slice.length, ir.usize(1));
        self.repeat(Unroll::Elementwise, Some(counter), |this, _| {
            let element = make(this, counter.index)?;
            this.write(&ir.element(slice, counter.index), element)
        })
    }

    /// `array::from_fn` and `array::repeat`.
    pub fn array_function(&mut self, name: &str, argument: Object, result: Option<&Type>) -> Flow<Object> {
        let ty = self.array_type(result)?;
        if name == "array::repeat" {
            self.check_clone(ty)?;
            return self.repeated(argument, ty.clone());
        }
        let make = self.callable(argument)?;
        self.build("array", ty, |this, array| {
            this.write_each(array, |this, at| this.call_value(&make, vec![Object::usize(at)]))
        })
    }

    pub fn map_array(&mut self, array: &Place, change: Object, result: Option<&Type>) -> Flow<Object> {
        let ty = self.array_type(result)?;
        // The array is taken by value, so the closure may write to where it came from.
        let taken = self.take(array)?;
        let taken = self.hold(&array.name, taken);
        let change = self.callable(change)?;
        self.build(&array.name, ty, |this, mapped| {
            this.write_each(mapped, |this, at| {
                let element = this.read(&this.ir.element(&taken, at))?;
                this.call_value(&change, vec![element])
            })
        })
    }

    fn array_type<'t>(&self, result: Option<&'t Type>) -> Flow<&'t Type> {
        let Some(ty) = result else {
            return self.refuse("a closure cannot fill an array with closures or iterators: keep their data in it");
        };
        self.check_size(ty).map(|()| ty)
    }
}

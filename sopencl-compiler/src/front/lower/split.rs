//! The methods that lend parts of a slice, or regroup its elements. They only compute indices.

use super::builder::Builder;
use super::value::{Object, Place};
use super::{Flow, Halt, Lowerer};
use crate::ErrorKind;
use crate::interface::types::Type;
use crate::ir::{Operator, Value};

impl Lowerer<'_> {
    /// `name` is without its `_mut`. The method's `result` gives the length of a chunk.
    pub fn split(&mut self, name: &str, slice: &Place, arguments: &[Object], result: Option<&Type>) -> Flow<Object> {
        let ir = self.ir;
        match (name, arguments, result.and_then(chunk_length)) {
            ("split_at" | "split_at_checked" | "split_at_mut_checked", [middle], _) => {
                let middle = self.scalar(middle.clone())?.value;
                let ok = ir.at_most(middle, slice.length, false);
                if name == "split_at" {
                    ir.check(ok, ErrorKind::OutOfBounds, format_args!("index out of range for `{}`", slice.name));
                }
                let halves =
                    pair(ir.subslice(slice, ir.usize(0), middle, ok), ir.subslice(slice, middle, slice.length, ok));
                Ok(if name == "split_at" { halves } else { Object::option(ok, halves) })
            }
            ("split_first" | "split_last", [], _) => {
                let (end, rest, ok) = ir.split_off(slice, 1, name == "split_last");
                Ok(Object::option(ok, pair(ir.element(&end, ir.usize(0)), rest)))
            }
            ("first_chunk" | "last_chunk" | "split_first_chunk" | "split_last_chunk", [], Some(count)) => {
                let (chunk, rest, ok) = ir.split_off(slice, count, name.contains("last"));
                let parts = match name {
                    "split_first_chunk" => pair(chunk, rest),
                    "split_last_chunk" => pair(rest, chunk),
                    _ => Object::reference(chunk),
                };
                Ok(Object::option(ok, parts))
            }
            ("as_chunks" | "as_rchunks", [], Some(count)) => self.chunked(slice, count, name == "as_rchunks"),
            ("as_flattened", [], _) => {
                let flat = ir.flattened(slice);
                let fits = ir.at_most(flat.length, ir.usize(u32::MAX as usize), false);
                let message =
                    format_args!("`{}` flattens to more elements than an index of 32 bits reaches", slice.name);
                ir.check(fits, ErrorKind::OutOfBounds, message);
                Ok(Object::reference(flat))
            }
            _ => self.no_hardware(name),
        }
    }

    /// The arrays of `count` elements, and the rest, in the order in which they lie.
    fn chunked(&mut self, slice: &Place, count: usize, is_from_end: bool) -> Flow<Object> {
        let ir = self.ir;
        if count == 0 {
            ir.check(ir.bit(false), ErrorKind::Panic, "a chunk needs at least one element");
            return Err(Halt::Diverged);
        }
        let chunks = ir.op(Operator::Div, &[slice.length, ir.usize(count)]);
        let covered = ir.mul(chunks, ir.usize(count));
        let middle = if is_from_end { ir.sub(slice.length, covered) } else { covered };
        let part = |start, end| ir.subslice(slice, start, end, ir.bit(true));
        let (front, back) = (part(ir.usize(0), middle), part(middle, slice.length));
        let grouped = |part| ir.grouped(part, count, chunks);
        Ok(if is_from_end { pair(front, grouped(back)) } else { pair(grouped(front), back) })
    }
}

impl Builder {
    /// The first or the last `count` elements as an array, the other elements, and whether there are so many.
    fn split_off(&self, slice: &Place, count: usize, is_last: bool) -> (Place, Place, Value) {
        let (zero, taken) = (self.usize(0), self.usize(count));
        let ok = self.at_most(taken, slice.length, false);
        let left = self.sub(slice.length, taken);
        let (start, rest) = if is_last { (left, zero..left) } else { (zero, taken..slice.length) };
        (self.subarray(slice, start, count, ok), self.subslice(slice, rest.start, rest.end, ok), ok)
    }
}

fn pair(first: Place, second: Place) -> Object {
    Object::tuple([first, second].map(Object::reference))
}

/// The length of the arrays that a method's result groups the elements into. That is the part with one more level.
fn chunk_length(result: &Type) -> Option<usize> {
    fn targets(ty: &Type) -> Vec<&Type> {
        if ty.indirections() > 0 { vec![ty.pointee()] } else { ty.parts().flat_map(targets).collect() }
    }
    match targets(result)[..] {
        [Type::Array(_, length), ..] | [_, Type::Array(_, length)] => Some(*length),
        [Type::Slice(first), Type::Slice(second)] => match (&**first, &**second) {
            (Type::Array(element, length), other) if **element == *other => Some(*length),
            (_, Type::Array(_, length)) => Some(*length),
            _ => None,
        },
        _ => None,
    }
}

//! From a place to its fields, elements and subslices.

use super::builder::{Builder, Scope};
use super::value::{Column, Place, Region, Target};
use crate::interface::types::Type;
use crate::ir::{Memory, Value};
use std::rc::Rc;
use std::sync::Arc;

impl Builder {
    /// The whole of `columns`, which live as long as `scope`.
    pub fn chip_place(&self, name: &str, ty: Type, columns: Vec<Column>, scope: Scope) -> Place {
        self.whole(name, ty, Region::Chip { columns: columns.into(), first_leaf: 0, whole: true, stride: 1, scope })
    }

    /// A whole buffer: a slice, an array or one element.
    pub fn buffer_place(&self, name: &str, ty: Type, memory: Memory) -> Place {
        let unit = ty.element().unwrap_or(&ty).size();
        self.whole(name, ty, Region::Buffer { memory, unit, offset: 0 })
    }

    fn whole(&self, name: &str, ty: Type, region: Region) -> Place {
        let targets = vec![Target { when: self.bit(true), region, index: self.constant(0, 32) }];
        self.settle(Place { ty, name: Rc::from(name), targets, in_range: self.bit(true), length: self.usize(0) })
    }

    /// Gives an array its length, and makes its indices count its elements.
    fn settle(&self, mut place: Place) -> Place {
        let Type::Array(element, length) = &place.ty else { return place };
        place.length = self.usize(*length);
        self.descend(&mut place.targets, element, *length);
        place
    }

    /// Makes indices that count arrays count the elements of those arrays.
    fn descend(&self, targets: &mut [Target], element: &Type, length: usize) {
        for Target { region, index, .. } in targets {
            match region {
                // A chunk may start at any element, so its index counts elements already.
                Region::Chip { stride: stride @ 2.., .. } => *stride /= length,
                Region::Chip { .. } => *index = self.mul(*index, self.like(*index, length as u64)),
                Region::Buffer { unit, .. } => {
                    let coarse = std::mem::replace(unit, gcd(*unit, element.size()));
                    *index = self.scale(*index, coarse / *unit, 0);
                }
            }
        }
    }

    /// `index * factor + addend`, in a word that is wide enough for any buffer.
    pub fn scale(&self, index: Value, factor: usize, addend: usize) -> Value {
        if (factor, addend) == (1, 0) {
            return index;
        }
        self.add(self.mul(self.resize(index, 64), self.usize(factor)), self.usize(addend))
    }

    pub fn field(&self, record: &Place, position: usize) -> Place {
        let field = &record.ty.fields()[position];
        let mut place = Place { ty: field.ty.clone(), ..record.clone() };
        for target in &mut place.targets {
            match &mut target.region {
                Region::Chip { first_leaf, .. } => *first_leaf += field.first_leaf,
                Region::Buffer { offset, .. } => *offset += field.offset,
            }
        }
        self.settle(place)
    }

    pub fn has_element(&self, sequence: &Place, position: Value) -> Value {
        self.less(position, sequence.length, false)
    }

    /// An element of an array or a slice, which is never accessed if it is out of range.
    pub fn element(&self, sequence: &Place, position: Value) -> Place {
        self.element_if(sequence, position, self.has_element(sequence, position))
    }

    /// `ok` is [`Self::has_element`].
    pub fn element_if(&self, sequence: &Place, position: Value, ok: Value) -> Place {
        self.settle(self.advance(sequence, position, ok))
    }

    pub fn has_span(&self, sequence: &Place, start: Value, end: Value) -> Value {
        self.and(self.at_most(start, end, false), self.at_most(end, sequence.length, false))
    }

    /// `ok` implies [`Self::has_span`].
    pub fn subslice(&self, sequence: &Place, start: Value, end: Value, ok: Value) -> Place {
        let first = self.advance(sequence, start, ok);
        Place { ty: Type::Slice(Arc::new(first.ty.clone())), length: self.sub(end, start), ..first }
    }

    /// The `count` elements from `start`, as an array. `ok` implies that there are so many.
    pub fn subarray(&self, sequence: &Place, start: Value, count: usize, ok: Value) -> Place {
        let first = self.advance(sequence, start, ok);
        Place { ty: Type::array(first.ty.clone(), count), length: self.usize(count), ..first }
    }

    /// A slice as so many `chunks`, each an array of `count` of its elements.
    pub fn grouped(&self, slice: Place, count: usize, chunks: Value) -> Place {
        let chunk = self.subarray(&slice, self.usize(0), count, self.bit(true));
        let mut place = Place { ty: Type::Slice(Arc::new(chunk.ty.clone())), length: chunks, ..chunk };
        for target in &mut place.targets {
            if let Region::Chip { stride, .. } = &mut target.region {
                *stride = stride.saturating_mul(count);
            }
        }
        place
    }

    /// A slice of arrays as one slice of all their elements.
    pub fn flattened(&self, arrays: &Place) -> Place {
        let mut place = self.advance(arrays, self.usize(0), self.bit(true));
        let Type::Array(element, length) = place.ty.clone() else { return place };
        self.descend(&mut place.targets, &element, length);
        Place { ty: Type::Slice(element), length: self.mul(arrays.length, self.usize(length)), ..place }
    }

    /// `length` elements from `start` on. `ok` implies that there are so many.
    pub fn piece(&self, sequence: &Place, start: Value, length: Value, ok: Value) -> Place {
        Place { length, ..self.subslice(sequence, start, start, ok) }
    }

    /// Moves on by `count` elements, and takes the element's type.
    fn advance(&self, sequence: &Place, count: Value, ok: Value) -> Place {
        let ty = sequence.ty.element().unwrap_or(&sequence.ty).clone();
        // No length needs more bits, so neither does an index that is in range.
        let count = self.resize(count, 32);
        let mut targets = sequence.targets.clone();
        for Target { region, index, .. } in &mut targets {
            let step = match region {
                Region::Chip { whole, stride, .. } => {
                    *whole = false;
                    self.mul(count, self.like(count, *stride as u64))
                }
                Region::Buffer { unit, .. } => self.scale(count, ty.size() / *unit, 0),
            };
            let width = self.width(*index).max(self.width(step));
            *index = self.add(self.resize(*index, width), self.resize(step, width));
        }
        Place {
            ty,
            targets,
            in_range: self.and(sequence.in_range, ok),
            name: sequence.name.clone(),
            length: sequence.length,
        }
    }
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}

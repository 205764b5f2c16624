//! The methods that overwrite or move the elements of a slice.

use super::value::{Object, Place};
use super::{Flow, Lowerer};
use crate::ErrorKind;
use crate::config::tuning::front::{BARREL_ROTATED_WORDS, ROTATED_ASIDE_WORDS, STRAIGHT_LINE_WORDS};
use crate::interface::types::Type;
use crate::ir::{Operator, Value};

/// The methods that [`Lowerer::rearrange`] has.
pub const REARRANGING: [&str; 10] = [
    "swap",
    "fill",
    "fill_with",
    "copy_from_slice",
    "clone_from_slice",
    "swap_with_slice",
    "copy_within",
    "reverse",
    "rotate_left",
    "rotate_right",
];

impl Lowerer<'_> {
    pub fn rearrange(&mut self, name: &str, slice: &Place, arguments: &[Object]) -> Flow<()> {
        let ir = self.ir;
        match (name, arguments) {
            ("swap", [a, b]) => {
                let (a, b) = (self.checked_part(slice, a.clone())?, self.checked_part(slice, b.clone())?);
                self.swap(&a, &b).map(drop)
            }
            ("fill", [value]) => {
                self.check_clone(&value.ty)?;
                self.for_each_index(slice, slice.length, false, |this, at| {
                    this.write(&ir.element(slice, at), value.clone())
                })
            }
            ("fill_with", [make]) => {
                let make = self.callable(make.clone())?;
                self.write_each(slice, |this, at| {
                    let new = this.call_value(&make, Vec::new())?;
                    this.drop_place(&ir.element(slice, at)).map(|()| new)
                })
            }
            ("copy_from_slice" | "clone_from_slice", [source]) => {
                if name == "clone_from_slice" {
                    self.check_clone(&slice.ty)?;
                }
                let (source, count) = self.counterpart(name, slice, source)?;
                self.copy_elements(slice, &source, count)
            }
            ("swap_with_slice", [other]) => {
                let (other, count) = self.counterpart(name, slice, other)?;
                self.for_each_index(slice, count, false, |this, at| {
                    this.swap(&ir.element(slice, at), &ir.element(&other, at)).map(drop)
                })
            }
            ("copy_within", [range, start]) => {
                let from = self.checked_part(slice, range.clone())?;
                let start = self.scalar(start.clone())?.value;
                let ok = ir.and(from.in_range, ir.at_most(start, ir.sub(slice.length, from.length), false));
                ir.check(ok, ErrorKind::Panic, format_args!("`copy_within` writes past the end of `{}`", slice.name));
                let to = Place { length: from.length, ..ir.subslice(slice, start, slice.length, ok) };
                let first = range.ty.position("start").and_then(|at| range.field(at).as_scalar());
                self.move_elements(&to, &from, ir.less(first.map_or(ir.usize(0), |it| it.value), start, false))
            }
            ("reverse", []) => self.reverse(slice),
            ("rotate_left" | "rotate_right", [distance]) => {
                let distance = self.scalar(distance.clone())?.value;
                let ok = ir.at_most(distance, slice.length, false);
                ir.check(ok, ErrorKind::Panic, format_args!("`{name}` goes past the end of `{}`", slice.name));
                self.rotate(slice, distance, name == "rotate_left", ok)
            }
            _ => self.no_hardware(name),
        }
    }

    /// The slice that `other` refers to, which must be as long as `slice`, and that length.
    fn counterpart(&mut self, name: &str, slice: &Place, other: &Object) -> Flow<(Place, Value)> {
        let ir = self.ir;
        let other = self.peel(self.referent(other)?)?;
        self.check_alike(&slice.ty, &other.ty)?;
        let message = format_args!("`{name}` needs `{}` and `{}` to be of one length", slice.name, other.name);
        ir.check(ir.equal(slice.length, other.length), ErrorKind::Panic, message);
        let count = if ir.as_constant(other.length).is_some() { other.length } else { slice.length };
        Ok((other, count))
    }

    /// The slice's length, if that is a constant and the elements have at most so many words.
    fn length_within(&self, slice: &Place, length: Value, most_words: usize) -> Option<usize> {
        let words = slice.ty.element().map_or(1, Type::words).max(1);
        self.ir
            .as_constant(length)
            .filter(|&length| length <= (most_words / words) as u64)
            .map(|length| length as usize)
    }

    /// Copies between two slices of one length that may overlap. `is_upward` says that `to` starts after `from`.
    fn move_elements(&mut self, to: &Place, from: &Place, is_upward: Value) -> Flow<()> {
        let ir = self.ir;
        if let Some(count) = self.length_within(from, from.length, STRAIGHT_LINE_WORDS) {
            let elements = self.read(&ir.subarray(from, ir.usize(0), count, ir.bit(true)))?;
            return self.write(&ir.subarray(to, ir.usize(0), count, ir.bit(true)), elements);
        }
        let walk = |this: &mut Self, position: &dyn Fn(Value) -> Value| {
            this.count_to(from.length, |this, step| {
                let at = position(step);
                this.copy(&ir.element(to, at), &ir.element(from, at))
            })
            .map(|()| Object::unit())
        };
        let last = ir.decrement(from.length);
        self.branch(is_upward, |this| walk(this, &|step| ir.sub(last, step)), |this| walk(this, &|step| step)).map(drop)
    }

    fn reverse(&mut self, slice: &Place) -> Flow<()> {
        let ir = self.ir;
        let half = ir.op(Operator::ShiftRight, &[slice.length, ir.bit(true)]);
        self.for_each_index(slice, half, false, |this, at| {
            this.swap(&ir.element(slice, at), &ir.element(slice, ir.sub(ir.decrement(slice.length), at))).map(drop)
        })
    }

    /// `ok` says that the distance is at most the length.
    fn rotate(&mut self, slice: &Place, distance: Value, is_left: bool, ok: Value) -> Flow<()> {
        let ir = self.ir;
        if ir.as_constant(ok) == Some(0) {
            return Ok(());
        }
        let rest = ir.sub(slice.length, distance);
        let ways = [(distance, is_left), (rest, !is_left)].into_iter();
        let near = |(distance, is_left)| Some((self.length_within(slice, distance, ROTATED_ASIDE_WORDS)?, is_left));
        if let Some((distance, is_left)) = ways.filter_map(near).min() {
            return self.rotate_by_shifting(slice, distance, is_left, ok);
        }
        if let Some(count) = self.length_within(slice, slice.length, BARREL_ROTATED_WORDS) {
            return self.rotate_in_stages(&ir.subarray(slice, ir.usize(0), count, ir.bit(true)), distance, is_left);
        }
        let middle = ir.select(ok, if is_left { distance } else { rest }, ir.usize(0));
        for (start, end) in [(ir.usize(0), middle), (middle, slice.length), (ir.usize(0), slice.length)] {
            self.reverse(&ir.subslice(slice, start, end, ok))?;
        }
        Ok(())
    }

    /// Sets the elements that wrap around aside, and shifts the others. So a delay line becomes registers or a ring.
    fn rotate_by_shifting(&mut self, slice: &Place, distance: usize, is_left: bool, ok: Value) -> Flow<()> {
        let ir = self.ir;
        if distance == 0 {
            return Ok(());
        }
        let kept = ir.select(ok, ir.sub(slice.length, ir.usize(distance)), ir.usize(0));
        let wrapping = |start| ir.subarray(slice, start, distance, ok);
        let shifted = |start| Place { length: kept, ..ir.subslice(slice, start, slice.length, ok) };
        let (front, back) = (wrapping(ir.usize(0)), wrapping(kept));
        let (low, high) = (shifted(ir.usize(0)), shifted(ir.usize(distance)));
        let (leaving, arriving, to, from) = if is_left { (front, back, low, high) } else { (back, front, high, low) };
        let aside = self.read(&leaving)?;
        self.move_elements(&to, &from, ir.bit(!is_left))?;
        self.write(&arriving, aside)
    }

    /// A barrel shifter: each bit of the distance chooses whether to rotate by its weight.
    fn rotate_in_stages(&mut self, array: &Place, distance: Value, is_left: bool) -> Flow<()> {
        let ir = self.ir;
        let Type::Array(element, count) = &array.ty else { return self.ill_typed("an array") };
        let copy = self.read(array)?;
        let copy = self.hold(&array.name, copy);
        let elements = (0..*count).map(|at| self.read(&ir.element(&copy, ir.usize(at))));
        let mut elements = elements.collect::<Flow<Vec<_>>>()?;
        // A distance of the whole length moves nothing, so a power of two needs no stage for it.
        for stage in (0..).take_while(|stage| 1 << stage < *count) {
            let (is_set, mut moved) = (ir.bits(distance, stage, 1), elements.clone());
            moved.rotate_left(if is_left { 1 << stage } else { count - (1 << stage) });
            let chosen = moved.iter().zip(&elements).map(|(moved, still)| self.choose_value(is_set, moved, still));
            elements = chosen.collect::<Flow<_>>()?;
        }
        let rotated = self.array(element, elements)?;
        self.write(array, rotated)
    }
}

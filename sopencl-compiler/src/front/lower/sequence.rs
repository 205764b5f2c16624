//! Iterators. Each one that a kernel may use has a count and an item for any index, so a `for` is a counted loop.

use super::builder::Builder;
use super::value::{Column, Object, Place, Typed};
use super::{Flow, Lowerer};
use crate::ErrorKind;
use crate::front::types::{RecordKind, Type};
use crate::ir::{Counter, Operator, Value};
use std::rc::Rc;

pub enum Sequence {
    Range {
        start: Typed,
        end: Value,
        inclusive: bool,
    },
    /// `start..`, which wraps as in a release build.
    From(Typed),
    /// References to the elements of a slice.
    Elements(Place),
    Copied(Rc<Sequence>),
    Enumerate(Rc<Sequence>),
    Zip(Rc<Sequence>, Rc<Sequence>),
    /// With its count.
    Rev(Rc<Sequence>, Value),
    StepBy(Rc<Sequence>, Value),
    Skip(Rc<Sequence>, Value),
    Take(Rc<Sequence>, Value),
}

/// A sequence as a loop's counter.
pub struct Walk<'s> {
    pub counter: Counter,
    sequence: &'s Sequence,
    /// The counter's index is the item itself, not its position.
    direct: bool,
}

impl Builder {
    pub fn counter(&self, start: Value, end: Value, step: Value) -> Counter {
        Counter { index: self.fresh(self.width(start)), start, end, step }
    }
}

impl Sequence {
    /// 64 bits. The one count that needs more, that of a full inclusive range, is one short.
    fn count(&self, ir: &Builder) -> Value {
        match self {
            &Self::Range { start, end, inclusive } => {
                let distance = ir.resize(ir.sub(end, start.value), 64);
                if !inclusive {
                    return ir.select(ir.less(start.value, end, start.signed()), distance, ir.usize(0));
                }
                let least = u64::from(start.signed()) << 63;
                let is_full = || ir.and(ir.equals(start.value, least), ir.equals(end, !least));
                let is_short = if ir.width(end) < 64 { ir.bit(true) } else { ir.not(is_full()) };
                let count = ir.add(distance, ir.resize(is_short, 64));
                ir.select(ir.at_most(start.value, end, start.signed()), count, ir.usize(0))
            }
            Self::From(_) => ir.constant(u64::MAX, 64),
            Self::Elements(slice) => slice.length,
            Self::Copied(inner) | Self::Enumerate(inner) => inner.count(ir),
            Self::Zip(endless, other) | Self::Zip(other, endless) if matches!(**endless, Self::From(_)) => {
                other.count(ir)
            }
            Self::Zip(first, second) => ir.lesser(first.count(ir), second.count(ir)),
            Self::Rev(_, count) => *count,
            Self::StepBy(inner, step) => {
                let count = inner.count(ir);
                let steps = ir.op(Operator::Div, &[ir.decrement(count), *step]);
                ir.select(ir.is_nonzero(count), ir.increment(steps), count)
            }
            Self::Skip(inner, skipped) => {
                let count = inner.count(ir);
                ir.sub(count, ir.lesser(count, *skipped))
            }
            Self::Take(inner, taken) => ir.lesser(inner.count(ir), *taken),
        }
    }

    fn item(&self, lowerer: &mut Lowerer, position: Value) -> Flow<Object> {
        let ir = lowerer.ir;
        match self {
            Self::Range { start, .. } | Self::From(start) => {
                Ok(start.with(ir.add(start.value, ir.resize(position, start.scalar.bits()))).into())
            }
            Self::Elements(slice) => Ok(Object::reference(ir.element(slice, position))),
            Self::Copied(inner) => {
                let reference = inner.item(lowerer, position)?;
                lowerer.read(&lowerer.referent(&reference)?)
            }
            Self::Enumerate(inner) => Ok(Object::tuple([Object::usize(position), inner.item(lowerer, position)?])),
            Self::Zip(first, second) => {
                Ok(Object::tuple([first.item(lowerer, position)?, second.item(lowerer, position)?]))
            }
            Self::Rev(inner, count) => match **inner {
                // Counting down from the end itself is right even where the count is one short.
                Self::Range { start, end, inclusive } => {
                    let top = if inclusive { end } else { ir.decrement(end) };
                    Ok(start.with(ir.sub(top, ir.resize(position, ir.width(end)))).into())
                }
                _ => inner.item(lowerer, ir.sub(ir.decrement(*count), position)),
            },
            Self::StepBy(inner, step) => inner.item(lowerer, ir.mul(position, *step)),
            Self::Skip(inner, skipped) => inner.item(lowerer, ir.add(position, *skipped)),
            Self::Take(inner, _) => inner.item(lowerer, position),
        }
    }

    pub fn walk(&self, ir: &Builder) -> Walk<'_> {
        let (sequence, step) = match self {
            Self::StepBy(inner, step) => (&**inner, *step),
            _ => (self, ir.usize(1)),
        };
        match *sequence {
            Self::Range { start, end, inclusive } if !start.signed() && (!inclusive || ir.width(end) < 64) => {
                let is_narrow =
                    !inclusive && ir.as_constant(step).is_some_and(|step| step <= hdl_lib::mask(ir.width(end)));
                let fit = |value| ir.resize(value, if is_narrow { ir.width(end) } else { 64 });
                let end = if inclusive { ir.increment(fit(end)) } else { fit(end) };
                Walk { counter: ir.counter(fit(start.value), end, fit(step)), sequence, direct: true }
            }
            _ => Walk { counter: ir.counter(ir.usize(0), sequence.count(ir), step), sequence, direct: false },
        }
    }
}

impl Walk<'_> {
    pub fn item(&self, lowerer: &mut Lowerer) -> Flow<Object> {
        match self.sequence {
            Sequence::Range { start, .. } if self.direct => {
                Ok(start.with(lowerer.ir.resize(self.counter.index, start.scalar.bits())).into())
            }
            sequence => sequence.item(lowerer, self.counter.index),
        }
    }
}

impl Lowerer<'_> {
    /// What `IntoIterator` makes of the object.
    pub fn sequence(&mut self, object: Object) -> Flow<Rc<Sequence>> {
        if let [Column::Sequence(sequence)] = &object.columns[..] {
            return Ok(sequence.clone());
        }
        let bound = |name| object.ty.position(name).and_then(|position| object.field(position).as_scalar());
        let sequence = match (object.ty.record_kind(), bound("start"), bound("end")) {
            (Some(RecordKind::Range { inclusive }), Some(start), Some(end)) => {
                Sequence::Range { start, end: end.value, inclusive }
            }
            (Some(RecordKind::Range { .. }), Some(start), None) => Sequence::From(start),
            _ if object.ty.element().is_some() => {
                Sequence::Copied(Rc::new(Sequence::Elements(self.hold("array", object))))
            }
            _ if object.ty.pointee().element().is_some() => Sequence::Elements(self.peel(self.referent(&object)?)?),
            _ => return self.refuse("a kernel can iterate only over a range, an array or a slice"),
        };
        Ok(Rc::new(sequence))
    }

    /// The method `name` of an iterator.
    pub fn adapt(&mut self, name: &str, receiver: Object, arguments: Vec<Object>) -> Flow<Object> {
        let (ir, inner) = (self.ir, self.sequence(receiver)?);
        let mut arguments = arguments.into_iter();
        let sequence = match (name, arguments.next()) {
            ("iter" | "iter_mut" | "into_iter", None) => return Ok(iterator(inner)),
            ("copied" | "cloned", None) => Sequence::Copied(inner),
            ("enumerate", None) => Sequence::Enumerate(inner),
            ("rev", None) => Sequence::Rev(inner.clone(), inner.count(ir)),
            ("zip", Some(other)) => Sequence::Zip(inner, self.sequence(other)?),
            ("skip", Some(count)) => Sequence::Skip(inner, self.scalar(count)?.value),
            ("take", Some(count)) => Sequence::Take(inner, self.scalar(count)?.value),
            ("step_by", Some(step)) => {
                let step = self.scalar(step)?.value;
                ir.check(ir.is_nonzero(step), ErrorKind::Panic, "`step_by` needs a step that is not zero");
                // The loop may start before the fault has stopped it.
                Sequence::StepBy(inner, ir.or(step, ir.resize(ir.equals(step, 0), 64)))
            }
            _ => return self.refuse(format!("`{name}` has no hardware: write a `for` loop")),
        };
        Ok(iterator(Rc::new(sequence)))
    }
}

fn iterator(sequence: Rc<Sequence>) -> Object {
    Object::new(Type::Opaque, vec![Column::Sequence(sequence)])
}

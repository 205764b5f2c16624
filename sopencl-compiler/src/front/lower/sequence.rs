//! Iterators. Each one that a kernel may use has a count and an item for any index, so a `for` is a counted loop.

use super::builder::Builder;
use super::value::{Column, Object, Place, Typed};
use super::{Flow, Lowerer};
use crate::ErrorKind;
use crate::interface::types::{RecordKind, Scalar, Type};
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
    /// The `char`s that have these ranks.
    Chars(Rc<Sequence>),
    /// References to the elements of a slice.
    Elements(Place),
    /// The elements of an array that it owns.
    Owned(Place),
    Copied(Rc<Sequence>),
    Enumerate(Rc<Sequence>),
    Zip(Rc<Sequence>, Rc<Sequence>),
    Rev(Rc<Sequence>, Count),
    StepBy(Rc<Sequence>, Value),
    Skip(Rc<Sequence>, Value),
    Take(Rc<Sequence>, Value),
}

/// How many items a sequence has. An inclusive range of 64 bits may have 2⁶⁴, which is one too many for a word.
#[derive(Clone, Copy)]
pub struct Count {
    saturated: Value,
    is_one_short: Value,
}

/// A sequence as a loop's counter.
pub struct Walk<'s> {
    pub counter: Counter,
    sequence: &'s Sequence,
    /// What the counter's index is to be multiplied by, to give a position. None if it is the item itself.
    scale: Option<Value>,
}

/// The surrogates, which are no `char`s.
const SURROGATES: std::ops::Range<u64> = 0xd800..0xe000;

impl Builder {
    pub fn counter(&self, start: Value, end: Value, step: Value) -> Counter {
        Counter { index: self.fresh(self.width(start)), start, end, step }
    }

    /// How many `char`s come before this one.
    fn char_rank(&self, character: Value) -> Value {
        let character = self.resize(character, 64);
        let gap = self.constant(SURROGATES.end - SURROGATES.start, 64);
        self.select(self.less(character, self.like(gap, SURROGATES.end), false), character, self.sub(character, gap))
    }

    fn char_at(&self, rank: Value) -> Value {
        let gap = self.constant(SURROGATES.end - SURROGATES.start, 64);
        self.resize(
            self.select(self.less(rank, self.like(gap, SURROGATES.start), false), rank, self.add(rank, gap)),
            32,
        )
    }
}

impl Count {
    fn exactly(count: Value, ir: &Builder) -> Self {
        Self { saturated: count, is_one_short: ir.bit(false) }
    }

    /// The position of the last item, if there is one.
    fn last(self, ir: &Builder) -> Value {
        ir.select(self.is_one_short, self.saturated, ir.decrement(self.saturated))
    }

    fn of_range(start: Typed, end: Value, inclusive: bool, ir: &Builder) -> Self {
        let distance = ir.resize(ir.sub(end, start.value), 64);
        if !inclusive {
            return Self::exactly(ir.select(ir.less(start.value, end, start.signed()), distance, ir.usize(0)), ir);
        }
        let least = u64::from(start.signed()) << 63;
        let is_full = || ir.and(ir.equals(start.value, least), ir.equals(end, !least));
        let is_one_short = if ir.width(end) < 64 { ir.bit(false) } else { is_full() };
        let count = ir.add(distance, ir.resize(ir.not(is_one_short), 64));
        Self { saturated: ir.select(ir.at_most(start.value, end, start.signed()), count, ir.usize(0)), is_one_short }
    }

    fn step_by(self, step: Value, ir: &Builder) -> Self {
        let is_one_short = ir.and(self.is_one_short, ir.equals(step, 1));
        let count = ir.add(ir.op(Operator::Div, &[self.last(ir), step]), ir.resize(ir.not(is_one_short), 64));
        Self { saturated: ir.select(ir.is_nonzero(self.saturated), count, self.saturated), is_one_short }
    }

    fn skip(self, skipped: Value, ir: &Builder) -> Self {
        let left = ir.sub(self.saturated, ir.lesser(self.saturated, skipped));
        let is_any = ir.is_nonzero(skipped);
        let saturated = ir.add(left, ir.resize(ir.and(self.is_one_short, is_any), 64));
        Self { saturated, is_one_short: ir.and(self.is_one_short, ir.not(is_any)) }
    }

    /// None is endless.
    fn lesser(a: Option<Self>, b: Option<Self>, ir: &Builder) -> Option<Self> {
        let (Some(a), Some(b)) = (a, b) else { return a.or(b) };
        Some(Self {
            saturated: ir.lesser(a.saturated, b.saturated),
            is_one_short: ir.and(a.is_one_short, b.is_one_short),
        })
    }
}

impl Sequence {
    /// None if it is endless.
    fn count(&self, ir: &Builder) -> Option<Count> {
        match self {
            &Self::Range { start, end, inclusive } => Some(Count::of_range(start, end, inclusive, ir)),
            Self::From(_) => None,
            Self::Elements(slice) | Self::Owned(slice) => Some(Count::exactly(slice.length, ir)),
            Self::Chars(inner) | Self::Copied(inner) | Self::Enumerate(inner) => inner.count(ir),
            Self::Zip(first, second) => Count::lesser(first.count(ir), second.count(ir), ir),
            Self::Rev(_, count) => Some(*count),
            Self::StepBy(inner, step) => Some(inner.count(ir)?.step_by(*step, ir)),
            Self::Skip(inner, skipped) => Some(inner.count(ir)?.skip(*skipped, ir)),
            Self::Take(inner, taken) => Count::lesser(inner.count(ir), Some(Count::exactly(*taken, ir)), ir),
        }
    }

    fn sources(&self) -> Vec<&Self> {
        match self {
            Self::Range { .. } | Self::From(_) | Self::Elements(_) | Self::Owned(_) => vec![self],
            Self::Zip(first, second) => [first.sources(), second.sources()].concat(),
            Self::Chars(inner) | Self::Copied(inner) | Self::Enumerate(inner) | Self::Rev(inner, _) => inner.sources(),
            Self::StepBy(inner, _) | Self::Skip(inner, _) | Self::Take(inner, _) => inner.sources(),
        }
    }

    /// The arrays that a clone of it clones.
    pub fn owned(&self) -> Vec<&Type> {
        let arrays = self.sources().into_iter();
        arrays.filter_map(|source| if let Self::Owned(array) = source { Some(&array.ty) } else { None }).collect()
    }

    fn item(&self, lowerer: &mut Lowerer, position: Value) -> Flow<Object> {
        let ir = lowerer.ir;
        match self {
            Self::Range { start, .. } | Self::From(start) => {
                Ok(start.with(ir.add(start.value, ir.resize(position, start.scalar.bits()))).into())
            }
            Self::Chars(ranks) => {
                let rank = ranks.item(lowerer, position)?;
                let rank = lowerer.scalar(rank)?.value;
                if matches!(**ranks, Self::From(_)) {
                    // Rust finds the next `char` before it gives this one.
                    let last = ir.char_rank(ir.constant(char::MAX.into(), 32));
                    let has_next = ir.and(ir.less(rank, last, false), ir.less(position, last, false));
                    ir.check(has_next, ErrorKind::Panic, "the range goes past `char::MAX`");
                }
                Ok(Object::scalar(ir.char_at(rank), Scalar::Char))
            }
            Self::Elements(slice) => Ok(Object::reference(ir.element(slice, position))),
            Self::Owned(array) => lowerer.read(&ir.element(array, position)),
            Self::Copied(inner) => {
                let reference = inner.item(lowerer, position)?;
                lowerer.read(&lowerer.referent(&reference)?)
            }
            Self::Enumerate(inner) => Ok(Object::tuple([Object::usize(position), inner.item(lowerer, position)?])),
            Self::Zip(first, second) => {
                Ok(Object::tuple([first.item(lowerer, position)?, second.item(lowerer, position)?]))
            }
            Self::Rev(inner, count) => match **inner {
                Self::Range { start, end, inclusive } => {
                    let top = if inclusive { end } else { ir.decrement(end) };
                    Ok(start.with(ir.sub(top, ir.resize(position, ir.width(end)))).into())
                }
                _ => inner.item(lowerer, ir.sub(count.last(ir), position)),
            },
            Self::StepBy(inner, step) => inner.item(lowerer, ir.mul(position, *step)),
            Self::Skip(inner, skipped) => inner.item(lowerer, ir.add(position, *skipped)),
            Self::Take(inner, _) => inner.item(lowerer, position),
        }
    }

    /// A walk of 2⁶⁴ iterations or more never ends, so it may be one short.
    pub fn walk(&self, ir: &Builder) -> Walk<'_> {
        let (zero, one) = (ir.usize(0), ir.usize(1));
        let (sequence, step) = match self {
            Self::StepBy(inner, step) => (&**inner, *step),
            _ => (self, one),
        };
        if let Self::Range { start, end, inclusive } = *sequence
            && !start.signed()
            && (!inclusive || ir.width(end) < 64)
        {
            let is_narrow = !inclusive && ir.as_constant(step).is_some_and(|step| step <= hdl_lib::mask(ir.width(end)));
            let fit = |value| ir.resize(value, if is_narrow { ir.width(end) } else { 64 });
            let end = if inclusive { ir.increment(fit(end)) } else { fit(end) };
            return Walk { counter: ir.counter(fit(start.value), end, fit(step)), sequence, scale: None };
        }
        let Some(count) = sequence.count(ir) else {
            return Walk { counter: ir.counter(zero, ir.constant(u64::MAX, 64), one), sequence, scale: Some(step) };
        };
        // A counter cannot reach the last position of a full range, so that one is counted in steps.
        let is_full = if step == one { ir.bit(false) } else { count.is_one_short };
        let end = match ir.as_constant(is_full) {
            Some(0) => count.saturated,
            _ => ir.select(is_full, count.step_by(step, ir).saturated, count.saturated),
        };
        let counter = ir.counter(zero, end, ir.select(is_full, one, step));
        Walk { counter, sequence, scale: Some(ir.select(is_full, step, one)) }
    }
}

impl Walk<'_> {
    pub fn item(&self, lowerer: &mut Lowerer) -> Flow<Object> {
        let ir = lowerer.ir;
        let index = self.counter.index;
        match (self.sequence, self.scale) {
            (Sequence::Range { start, .. }, None) => Ok(start.with(ir.resize(index, start.scalar.bits())).into()),
            (sequence, scale) => sequence.item(lowerer, scale.map_or(index, |scale| ir.mul(index, scale))),
        }
    }
}

impl Lowerer<'_> {
    /// What `IntoIterator` makes of the object.
    pub fn sequence(&mut self, object: Object) -> Flow<Rc<Sequence>> {
        if let (Type::Opaque, [Column::Sequence(sequence)]) = (&object.ty, &object.columns[..]) {
            return Ok(sequence.clone());
        }
        let bound = |name| object.ty.position(name).and_then(|position| object.field(position).as_scalar());
        let range = |start, end: Option<Typed>, inclusive| {
            end.map_or(Sequence::From(start), |end| Sequence::Range { start, end: end.value, inclusive })
        };
        let sequence = match (object.ty.record_kind(), bound("start"), bound("end")) {
            (Some(RecordKind::Range { .. }), Some(start), _) if start.scalar.is_wide() => {
                return self.refuse("a range of 128-bit integers cannot be iterated: count in `u64`, and cast");
            }
            (Some(RecordKind::Range { inclusive }), Some(start), end) if start.scalar == Scalar::Char => {
                let rank = |bound: Typed| Typed { value: self.ir.char_rank(bound.value), scalar: Scalar::USIZE };
                Sequence::Chars(Rc::new(range(rank(start), end.map(rank), inclusive)))
            }
            (Some(RecordKind::Range { inclusive }), Some(start), end) => range(start, end, inclusive),
            _ if object.ty.element().is_some() => Sequence::Owned(self.hold("array", object)),
            _ if object.ty.pointee().element().is_some() => Sequence::Elements(self.peel(self.referent(&object)?)?),
            _ => return self.refuse("a kernel can iterate only over a range, an array or a slice"),
        };
        Ok(Rc::new(sequence))
    }

    /// The method `name` of an iterator.
    pub fn adapt(&mut self, name: &str, receiver: Object, arguments: Vec<Object>) -> Flow<Object> {
        let ir = self.ir;
        let inner = self.sequence(receiver)?;
        let mut arguments = arguments.into_iter();
        let sequence = match (name, arguments.next()) {
            ("iter" | "iter_mut" | "into_iter", None) => return Ok(iterator(inner)),
            ("copied", None) => Sequence::Copied(inner),
            ("cloned", None) => {
                for source in inner.sources() {
                    if let Sequence::Elements(slice) = source {
                        self.check_clone(&slice.ty)?;
                    }
                }
                Sequence::Copied(inner)
            }
            ("enumerate", None) => Sequence::Enumerate(inner),
            ("rev", None) if let Some(count) = inner.count(ir) => Sequence::Rev(inner.clone(), count),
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

//! What is left of a counted iterator: how many items, and the item at any position.

use super::kind;
use crate::ErrorKind;
use crate::front::lower::builder::Builder;
use crate::front::lower::value::{Object, Place, Typed};
use crate::front::lower::{Flow, Lowerer};
use crate::interface::iterator::{IteratorKind, Pieces};
use crate::interface::types::{RecordKind, Scalar};
use crate::ir::{Counter, Operator, Value};

/// The fields of a range that has a start.
pub const RANGE_START: usize = 0;
pub const RANGE_END: usize = 1;
pub const RANGE_IS_EXHAUSTED: usize = 2;

pub enum Sequence {
    Range {
        start: Typed,
        end: Value,
        /// For an inclusive range: whether it has given its end.
        is_exhausted: Option<Value>,
    },
    /// `start..`, which wraps as in a release build.
    From(Typed),
    /// The `char`s that have these ranks.
    Chars(Box<Sequence>),
    /// The items of a source from one position up to another.
    Between(Source, Value, Value),
    Repeat(Object),
    /// Over and over. It takes no notice of an item's position, but keeps its own in a variable.
    Round(Box<Sequence>, Place),
    Mapped(Box<Sequence>, Mapping),
    /// With its first number.
    Enumerate(Box<Sequence>, Value),
    Zip(Box<Sequence>, Box<Sequence>),
    Rev(Box<Sequence>, Count),
    StepBy(Box<Sequence>, Value),
    Skip(Box<Sequence>, Value),
    Take(Box<Sequence>, Value),
}

pub enum Source {
    /// References to the elements of a slice.
    Elements(Place),
    /// The elements of an array that it owns.
    Owned(Place),
    /// With their size.
    Pieces(Place, Pieces, Value),
    /// Also the one item of `once` or an `Option`.
    Repeat(Place),
}

/// What an adaptor does that gives one item for each.
pub enum Mapping {
    Copy,
    Call(Place),
    Inspect(Place),
}

impl Mapping {
    pub fn apply(&self, lowerer: &mut Lowerer, item: Object) -> Flow<Object> {
        match self {
            Self::Copy => lowerer.read(&lowerer.referent(&item)?),
            Self::Call(closure) => lowerer.call_value(closure, vec![item]),
            Self::Inspect(closure) => lowerer.call_value(closure, vec![lowerer.lent(&item)]).map(|_| item),
        }
    }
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
    pub(super) fn char_rank(&self, character: Value) -> Value {
        let character = self.resize(character, 64);
        let gap = self.constant(SURROGATES.end - SURROGATES.start, 64);
        self.select(self.less(character, self.like(gap, SURROGATES.end), false), character, self.sub(character, gap))
    }

    pub(super) fn char_at(&self, rank: Value) -> Value {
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

    fn of_range(start: Typed, end: Value, is_exhausted: Option<Value>, ir: &Builder) -> Self {
        let distance = ir.resize(ir.sub(end, start.value), 64);
        let Some(is_exhausted) = is_exhausted else {
            return Self::exactly(ir.select(ir.less(start.value, end, start.signed()), distance, ir.usize(0)), ir);
        };
        let least = u64::from(start.signed()) << 63;
        let is_full = || ir.and(ir.equals(start.value, least), ir.equals(end, !least));
        let is_one_short = if ir.width(end) < 64 { ir.bit(false) } else { is_full() };
        let count = ir.add(distance, ir.resize(ir.not(is_one_short), 64));
        let is_any = ir.and(ir.at_most(start.value, end, start.signed()), ir.not(is_exhausted));
        Self { saturated: ir.select(is_any, count, ir.usize(0)), is_one_short }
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
            &Self::Range { start, end, is_exhausted } => Some(Count::of_range(start, end, is_exhausted, ir)),
            Self::From(_) | Self::Repeat(_) => None,
            Self::Round(inner, _) => {
                Some(Count::exactly(ir.select(inner.is_any(ir), ir.constant(u64::MAX, 64), ir.usize(0)), ir))
            }
            &Self::Between(_, start, end) => Some(Count::exactly(ir.sub(end, start), ir)),
            Self::Chars(inner) | Self::Mapped(inner, _) | Self::Enumerate(inner, _) => inner.count(ir),
            Self::Zip(first, second) => Count::lesser(first.count(ir), second.count(ir), ir),
            Self::Rev(_, count) => Some(*count),
            Self::StepBy(inner, step) => Some(inner.count(ir)?.step_by(*step, ir)),
            Self::Skip(inner, skipped) => Some(inner.count(ir)?.skip(*skipped, ir)),
            Self::Take(inner, taken) => Count::lesser(inner.count(ir), Some(Count::exactly(*taken, ir)), ir),
        }
    }

    /// The same as one word, which may be one short.
    pub fn length(&self, ir: &Builder) -> Option<Value> {
        self.count(ir).map(|count| count.saturated)
    }

    pub fn is_any(&self, ir: &Builder) -> Value {
        match self {
            &Self::Between(_, start, end) => ir.less(start, end, false),
            Self::Mapped(inner, _) | Self::Enumerate(inner, _) => inner.is_any(ir),
            _ => self.length(ir).map_or(ir.bit(true), |length| ir.is_nonzero(length)),
        }
    }

    /// What has no end can be reversed only if it repeats one item, and then stays the same.
    pub fn reversed(self, ir: &Builder) -> Self {
        match self.count(ir) {
            Some(count) => Self::Rev(self.into(), count),
            None => self,
        }
    }

    pub fn item(&self, lowerer: &mut Lowerer, position: Value) -> Flow<Object> {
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
            Self::Between(source, start, end) => {
                let position = ir.add(*start, position);
                match source {
                    Source::Elements(slice) => Ok(Object::reference(ir.element(slice, position))),
                    Source::Owned(array) => lowerer.take(&ir.element(array, position)),
                    Source::Pieces(slice, pieces, size) => {
                        Ok(Object::reference(pieces.piece(slice, *size, position, ir.less(position, *end, false), ir)))
                    }
                    Source::Repeat(item) => lowerer.take(item),
                }
            }
            Self::Repeat(item) => Ok(item.clone()),
            Self::Round(inner, next) => {
                let last = ir.decrement(inner.length(ir).unwrap_or(ir.usize(0)));
                let position = lowerer.word_at(next)?;
                lowerer.write(
                    next,
                    Object::usize(ir.select(ir.equal(position, last), ir.usize(0), ir.increment(position))),
                )?;
                // This changes nothing, but shows the passes how little of a buffer is read.
                inner.item(lowerer, ir.lesser(position, last))
            }
            Self::Mapped(inner, mapping) => inner.item(lowerer, position).and_then(|item| mapping.apply(lowerer, item)),
            Self::Enumerate(inner, first) => {
                Ok(Object::tuple([Object::usize(ir.add(*first, position)), inner.item(lowerer, position)?]))
            }
            Self::Zip(first, second) => {
                Ok(Object::tuple([first.item(lowerer, position)?, second.item(lowerer, position)?]))
            }
            Self::Rev(inner, count) => match **inner {
                Self::Range { start, end, is_exhausted } => {
                    let top = if is_exhausted.is_some() { end } else { ir.decrement(end) };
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
        if let Self::Range { start, end, is_exhausted } = *sequence
            && let inclusive = is_exhausted.is_some()
            && !start.signed()
            && (!inclusive || ir.width(end) < 64)
        {
            let is_narrow = !inclusive && ir.as_constant(step).is_some_and(|step| step <= hdl_lib::mask(ir.width(end)));
            let fit = |value| ir.resize(value, if is_narrow { ir.width(end) } else { 64 });
            let end = is_exhausted.map_or(fit(end), |is_exhausted| ir.add(fit(end), fit(ir.not(is_exhausted))));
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
    /// What is left of the iterator that `it` holds or refers to, as it is now.
    pub(super) fn sequence(&mut self, it: &Place) -> Flow<Sequence> {
        use IteratorKind::*;
        let ir = self.ir;
        let it = &self.peel(it.clone())?;
        let kind = match (kind(&it.ty), it.ty.record_kind()) {
            (Some(kind), _) => kind,
            (None, Some(RecordKind::Range { .. })) => return self.range_sequence(it),
            _ => return self.refuse_length(),
        };
        let inner = |this: &mut Self| this.sequence(&ir.field(it, 0)).map(Box::new);
        let between =
            |this: &mut Self, source| Ok(Sequence::Between(source, this.word_in(it, 0)?, this.word_in(it, 1)?));
        Ok(match kind {
            Elements => self.peel(ir.field(it, 2)).and_then(|slice| between(self, Source::Elements(slice)))?,
            Owned => between(self, Source::Owned(ir.field(it, 2)))?,
            Pieces(pieces) => {
                let source = Source::Pieces(self.peel(ir.field(it, 2))?, pieces, self.word_in(it, 3)?);
                between(self, source)?
            }
            RepeatN => between(self, Source::Repeat(ir.field(it, 2)))?,
            Repeat => Sequence::Repeat(self.read_field(it, 0)?),
            Round => Sequence::Round(inner(self)?, self.state(ir.field(it, 1))?),
            Copied | Map | Inspect => Sequence::Mapped(inner(self)?, self.mapping(kind, it)?),
            Rev => inner(self)?.reversed(ir),
            Enumerate => Sequence::Enumerate(inner(self)?, self.word_in(it, 1)?),
            Take => Sequence::Take(inner(self)?, self.word_in(it, 1)?),
            Zip => Sequence::Zip(inner(self)?, self.sequence(&ir.field(it, 1))?.into()),
            Skip | StepBy => {
                let (inner, wait) = (inner(self)?, self.word_in(it, 1)?);
                let rest = if ir.as_constant(wait) == Some(0) { *inner } else { Sequence::Skip(inner, wait) };
                if kind == Skip { rest } else { Sequence::StepBy(rest.into(), self.word_in(it, 2)?) }
            }
            _ => return self.refuse_length(),
        })
    }

    fn refuse_length<T>(&self) -> Flow<T> {
        self.refuse("hardware does not know the length of this iterator: call `count` on a clone of it")
    }

    pub(super) fn mapping(&mut self, kind: IteratorKind, it: &Place) -> Flow<Mapping> {
        match kind {
            IteratorKind::Copied => Ok(Mapping::Copy),
            IteratorKind::Inspect => self.closure_in(it, 1).map(Mapping::Inspect),
            _ => self.closure_in(it, 1).map(Mapping::Call),
        }
    }

    fn range_sequence(&mut self, range: &Place) -> Flow<Sequence> {
        let ir = self.ir;
        let range = self.read(range)?;
        let bounds: Option<Vec<_>> =
            (0..range.ty.fields().len()).map(|position| range.field(position).as_scalar()).collect();
        let Some(&[start, ref rest @ ..]) = bounds.as_deref().filter(|bounds| !bounds[0].scalar.is_wide()) else {
            return self.refuse_length();
        };
        let is_of_chars = start.scalar == Scalar::Char;
        let rank = |bound: Typed| {
            if is_of_chars { Typed { value: ir.char_rank(bound.value), scalar: Scalar::USIZE } } else { bound }
        };
        let ranks = match *rest {
            [] => Sequence::From(rank(start)),
            [end, ref flag @ ..] => Sequence::Range {
                start: rank(start),
                end: rank(end).value,
                is_exhausted: flag.first().map(|flag| flag.value),
            },
        };
        Ok(if is_of_chars { Sequence::Chars(ranks.into()) } else { ranks })
    }
}

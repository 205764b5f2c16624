//! What the standard library's functions and comparisons, which have no twins, read and write.

use super::shadow::Access;
use super::state::State;
use super::watch::{Watch, if_running, is_reference, target};
use sopencl_compiler::interface::data::DeviceCopy;
use std::ops::{Bound, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

/// What a call does to its operands, if it reaches the standard library.
#[derive(Clone, Copy)]
pub enum Effect {
    None,
    /// Reads its receiver, unless that is an array or a slice, whose other methods only borrow it.
    Read,
    /// Reads its receiver, unless that is a slice.
    Clone,
    /// The same, and calls its argument.
    Map,
    /// Reads its first operand. A slice is read only if it is turned into an array, and not into a reference to one.
    Convert,
    /// Runs the loop of an iterator, whose closures and items report their own reads.
    Consume,
    /// Reads both operands.
    Compare,
    /// Reads every element, and the target of any argument.
    Contains,
    /// Reads its argument and as many elements at one end, if it has so many.
    StartsWith,
    EndsWith,
    /// Writes every element, from a value, a closure or the slice that is its argument. An `Option` is one element.
    Fill,
    FillWith,
    CopyFromSlice,
    /// Reads the elements in a range, and writes as many from an index on.
    CopyWithin,
    /// Reads an `Option`, and writes it if it changes.
    Amend,
    /// These move a slice's elements. Of anything else, they read it.
    Reverse,
    Rotate,
    /// Exchanges the elements at two indices.
    Swap,
    /// Reads and writes the target of the first operand, as `mem::replace` does.
    Replace,
    /// The same for both operands.
    Exchange,
}

#[derive(Clone, Copy)]
pub(super) enum Operand {
    Unknown,
    Index(usize),
    Range(Bound<usize>, Bound<usize>),
    Memory(Span),
}

/// Where a value lies.
#[derive(Clone, Copy)]
pub struct Span {
    pub(super) address: usize,
    /// [`Self::SCALAR`] if the size is unknown.
    pub(super) bytes: usize,
    pub(super) kind: Kind,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Other,
    Array(Elements),
    Slice(Elements),
}

/// Appends the words of so many elements at an address.
pub(super) type PutWords = unsafe fn(usize, usize, &mut Vec<u64>);

#[derive(Clone, Copy)]
pub(super) struct Elements {
    pub count: usize,
    /// Only where the call may overwrite them.
    pub put_words: Option<PutWords>,
}

impl Span {
    const SCALAR: usize = usize::MAX;

    #[inline(always)]
    pub(super) fn of<T: ?Sized>(value: &T, kind: Kind) -> Self {
        Self { address: value as *const T as *const () as usize, bytes: size_of_val(value), kind }
    }

    fn elements(self) -> Option<Elements> {
        match self.kind {
            Kind::Array(elements) | Kind::Slice(elements) if self.bytes != 0 => Some(elements),
            _ => None,
        }
    }

    /// The receiver's elements as words, if they are shared and the call may overwrite them.
    fn words(self, state: &State) -> Option<Vec<u64>> {
        let Elements { count, put_words } = self.elements()?;
        let mut words = Vec::new();
        state.region_at(self.address)?;
        // SAFETY: the span was taken of that many elements of the function's type, and shared memory outlives the run.
        unsafe { put_words?(self.address, count, &mut words) };
        Some(words)
    }
}

impl Effect {
    /// Whether the standard library leaves this effect to a method of that name, as `<` does to `partial_cmp`.
    pub(super) fn is_done_by(self, method: &str) -> bool {
        matches!(self, Self::Compare | Self::Contains | Self::StartsWith | Self::EndsWith)
            && matches!(method, "eq" | "ne" | "lt" | "le" | "gt" | "ge" | "partial_cmp" | "cmp")
    }

    /// Whether it matters what the receiver held before the call.
    #[inline(always)]
    fn overwrites(self) -> bool {
        matches!(self, Self::Fill | Self::FillWith | Self::CopyFromSlice | Self::CopyWithin | Self::Amend)
    }
}

impl Watch {
    /// Notes the receiver of the innermost call.
    #[inline(always)]
    pub fn receiver(self, span: Option<Span>) {
        if_running!(self, state => {
            if let Some(span) = span {
                state.note(0, Operand::Memory(span));
            }
        });
    }

    /// Notes an argument of the innermost call, which may be of any type.
    pub fn argument<T>(self, position: usize, value: T) -> T {
        self.argument_at(position, &value);
        value
    }

    /// The same, without taking the argument.
    pub fn argument_at<T>(self, position: usize, value: &T) {
        if_running!(self, state => {
            let operand = if typeid::of::<T>() == typeid::of::<usize>() {
                // SAFETY: `T` is `usize`.
                Operand::Index(unsafe { std::mem::transmute_copy(value) })
            } else if let Some(address) = target(value).or_else(|| slice_target(value)) {
                Operand::Memory(Span { address, bytes: Span::SCALAR, kind: Kind::Other })
            } else {
                range(value).unwrap_or(Operand::Unknown)
            };
            state.note(position, operand);
        });
    }

    /// Notes an argument that is written as `&mut place`.
    pub fn argument_mut<T: ?Sized>(self, position: usize, place: &mut T) -> &mut T {
        if_running!(self, state => { state.note(position, Operand::Memory(Span::of(place, Kind::Other))) });
        place
    }

    /// Starts to note an operand that stands for what is behind its references. `__measure` ends it.
    #[inline(always)]
    pub fn whole<T: ?Sized>(self, position: usize, value: &T) -> Whole<'_, T> {
        Whole { watch: self, position, value }
    }
}

/// The bounds of `value`, if it is a range of indices.
fn range<T>(value: &T) -> Option<Operand> {
    macro_rules! try_types {
        ($($ty:ty)*) => {$(
            if typeid::of::<T>() == typeid::of::<$ty>() {
                // SAFETY: `T` is that type.
                let range = unsafe { &*std::ptr::from_ref(value).cast::<$ty>() };
                return Some(Operand::Range(range.start_bound().cloned(), range.end_bound().cloned()));
            }
        )*};
    }
    try_types!(Range<usize> RangeFrom<usize> RangeTo<usize> RangeInclusive<usize> RangeToInclusive<usize> RangeFull);
    None
}

/// The address of the first element, if `value` is a reference to a slice.
fn slice_target<T>(value: &T) -> Option<usize> {
    let is_slice = size_of::<T>() == size_of::<&[()]>() && is_reference::<T>();
    // SAFETY: `T` is a wide reference, and any two words make a valid raw slice. Nothing is read through it.
    is_slice.then(|| unsafe { std::mem::transmute_copy::<T, *const [()]>(value) }.addr())
}

pub struct Whole<'a, T: ?Sized> {
    watch: Watch,
    position: usize,
    value: &'a T,
}

/// Data, or references that lead to it. `Way` only keeps the implementations apart.
///
/// One trait covers both, as rustc may not know yet which of them an operand is.
pub trait Extent<Way> {
    fn span(&self) -> Span;
}

impl<T: DeviceCopy> Extent<()> for T {
    #[inline(always)]
    fn span(&self) -> Span {
        Span::of(self, Kind::Other)
    }
}

impl<T> Extent<[(); 0]> for [T] {
    fn span(&self) -> Span {
        Span::of(self, Kind::Other)
    }
}

impl<T: Extent<Way> + ?Sized, Way> Extent<(Way,)> for &T {
    fn span(&self) -> Span {
        T::span(self)
    }
}

impl<T: Extent<Way> + ?Sized, Way> Extent<(Way,)> for &mut T {
    fn span(&self) -> Span {
        T::span(self)
    }
}

impl<T: Extent<Way> + ?Sized, Way> Extent<(Way,)> for Option<&T> {
    fn span(&self) -> Span {
        self.map_or(Span::of(&(), Kind::Other), T::span)
    }
}

pub trait Measured<'a, T: ?Sized, Way> {
    fn __measure(self) -> &'a T;
}

impl<'a, T: Extent<Way> + ?Sized, Way> Measured<'a, T, Way> for Whole<'a, T> {
    #[inline(always)]
    fn __measure(self) -> &'a T {
        if_running!(self.watch, state => { state.call.operands[self.position] = Operand::Memory(self.value.span()) });
        self.value
    }
}

pub trait Unmeasured<'a, T: ?Sized> {
    fn __measure(&self) -> &'a T;
}

impl<'a, T: ?Sized> Unmeasured<'a, T> for Whole<'a, T> {
    #[inline(always)]
    fn __measure(&self) -> &'a T {
        self.value
    }
}

impl State {
    #[inline(always)]
    pub(super) fn note(&mut self, position: usize, operand: Operand) {
        self.call.operands[position] = operand;
        // After each operand, as the next may hold another such call, or a barrier.
        if self.call.effect.overwrites()
            && let Operand::Memory(receiver) = self.call.operands[0]
        {
            self.overwritten = receiver.words(self).unwrap_or_default();
        }
    }

    /// Reports what the innermost call did, now that it has returned and no twin has claimed it.
    pub(super) fn report_effect(&mut self) {
        let [first, second, third] = self.call.operands;
        if let Operand::Memory(other) = second {
            match self.call.effect {
                Effect::Compare | Effect::Contains => self.report_span(other, Access::Read),
                Effect::Exchange => self.report_span(other, Access::Update),
                _ => {}
            }
        }
        let Operand::Memory(span) = first else { return };
        match (self.call.effect, span.kind) {
            (Effect::Read | Effect::Reverse | Effect::Rotate, Kind::Other)
            | (Effect::Clone | Effect::Map, Kind::Other | Kind::Array(_))
            | (Effect::Compare | Effect::Contains, _) => self.read_early(span),
            (Effect::Replace | Effect::Exchange, _) => self.report_span(span, Access::Update),
            _ => span.elements().into_iter().for_each(|it| self.report_elements(span, it.count, [second, third])),
        }
    }

    /// The effects on some of the `count` elements of a receiver.
    fn report_elements(&mut self, span: Span, count: usize, arguments: [Operand; 2]) {
        let bytes = span.bytes / count;
        match (self.call.effect, arguments) {
            (Effect::Fill | Effect::FillWith, _) => self.report_writes(span, count, 0..count),
            (Effect::CopyFromSlice, [Operand::Memory(source), _]) => {
                self.report_span(Span { address: source.address, ..span }, Access::Read);
                self.report_writes(span, count, 0..count);
            }
            (Effect::CopyWithin, [Operand::Range(start, end), Operand::Index(to)]) => {
                let copied = [(); usize::MAX][..count][(start, end)].len();
                let from = if let Bound::Included(from) = start { from } else { 0 };
                self.report_span(
                    Span { address: span.address + from * bytes, bytes: copied * bytes, ..span },
                    Access::Read,
                );
                self.report_writes(span, count, to..to + copied);
            }
            (Effect::Amend, _) => {
                let is_same = span.words(self).is_some_and(|now| now == self.overwritten);
                self.report_span(span, if is_same { Access::Read } else { Access::Update });
            }
            (effect @ (Effect::StartsWith | Effect::EndsWith), [Operand::Memory(part), _]) => {
                // Of a part of unknown length, only one element is sure to be read.
                let part = if part.bytes == Span::SCALAR { Span { bytes, ..part } } else { part };
                let Some(rest) = span.bytes.checked_sub(part.bytes) else { return };
                let skipped = if matches!(effect, Effect::EndsWith) { rest } else { 0 };
                self.report_span(Span { address: span.address + skipped, ..part }, Access::Read);
                self.report_span(part, Access::Read);
            }
            (Effect::Swap, [Operand::Index(a), Operand::Index(b)]) => self.report_updates(span, count, [a, b]),
            // The middle one of an odd number stays where it is.
            (Effect::Reverse, _) => self.report_updates(span, count, (0..count).filter(|at| 2 * at + 1 != count)),
            (Effect::Rotate, _) => self.report_updates(span, count, 0..count),
            _ => {}
        }
    }

    /// Reports a read that Rust made before it evaluated the other operands, unless a barrier among them has put that
    /// in the past.
    #[inline(always)]
    pub(super) fn read_early(&mut self, span: Span) {
        if self.call.epoch == self.clock.epoch {
            self.report_span(span, Access::Read);
        }
    }

    #[inline(always)]
    fn report_span(&mut self, span: Span, access: Access) {
        match span.bytes {
            0 => {}
            Span::SCALAR => self.access_scalar(span.address, access, self.call.spot),
            bytes => self.access(span.address, bytes, access, self.call.spot),
        }
    }

    fn report_updates(&mut self, span: Span, count: usize, indices: impl IntoIterator<Item = usize>) {
        let bytes = span.bytes / count;
        for index in indices.into_iter().filter(|&index| index < count) {
            self.access(span.address + index * bytes, bytes, Access::Update, self.call.spot);
        }
    }

    /// Element by element, as work-items that write the same bits do not race.
    fn report_writes(&mut self, span: Span, count: usize, written: Range<usize>) {
        let (Some(now), before) = (span.words(self), std::mem::take(&mut self.overwritten)) else { return };
        let (bytes, words) = (span.bytes / count, now.len() / count);
        for index in written {
            let element = index * words..(index + 1) * words;
            let is_same = || before.get(element.clone()) == now.get(element.clone());
            self.access(span.address + index * bytes, bytes, Access::Write(&is_same), self.call.spot);
        }
    }
}

//! Finds where a method's receiver lies, without touching the call.
//!
//! A twin cannot borrow the receiver for the call, as only rustc knows whether the method wants a value, a `&` or a
//! `&mut`. So a [`Peek`] follows the receiver's fields and indices while Rust evaluates them. It never runs a user's
//! `Index`, which may have effects: the twin of that `index` lends it the result instead.

use super::effects::{Elements, Kind, Operand, PutWords, Span};
use super::state::State;
use super::watch::{Watch, if_running};
use sopencl_compiler::interface::data::Data;
use std::any::TypeId;
use std::mem::{MaybeUninit, transmute};
use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

/// A place, unless it is unknown. Generated code keeps it only while it evaluates that place.
pub struct Peek<T: ?Sized>(Option<*const T>);

/// Leads from an element to a receiver. It takes a watch, as it cannot capture one.
type Locate<T> = fn(Watch, &T) -> Option<Span>;

/// Room for any reference.
type Erased = MaybeUninit<[*const (); 2]>;

/// What a user's `index` gave for the receiver of a call.
#[derive(Clone, Copy)]
pub(super) struct Loan {
    /// The type of the element that is awaited.
    element: Option<fn() -> TypeId>,
    /// An erased [`Locate`], if only fields lead from the element to the receiver.
    fields: Option<fn()>,
    lent: Option<Erased>,
}

impl Loan {
    pub const NONE: Self = Self { element: None, fields: None, lent: None };
}

impl Watch {
    #[inline(always)]
    pub fn peek<T: ?Sized>(self, place: &T) -> Peek<T> {
        Peek(Some(place))
    }

    /// Says that the element of an indexing is unknown until a user's `index` lends it.
    pub fn await_element<T: ?Sized>(self) -> Peek<T> {
        if_running!(self, state => { state.call.loan = Loan { element: Some(typeid::of::<T>), ..Loan::NONE } });
        Peek(None)
    }

    /// The place that `fields` lead to from an element that Rust has evaluated.
    #[inline(always)]
    pub fn fields<T: ?Sized, F: ?Sized>(self, element: Peek<T>, fields: fn(&T) -> &F) -> Peek<F> {
        if_running!(self, state => {
            if let Some(element) = element.get().or_else(|| state.lent()) {
                return Peek(Some(fields(element)));
            }
        });
        Peek(None)
    }

    /// Notes the receiver that `fields` lead to from an element that Rust is about to evaluate.
    #[inline(always)]
    pub fn receiver_in<T: ?Sized>(self, element: Peek<T>, fields: Locate<T>) {
        if_running!(self, state => {
            match element.get() {
                Some(element) => self.receiver(fields(self, element)),
                // SAFETY: `lend` gives the function its type back before it calls it.
                None => state.call.loan.fields = Some(unsafe { transmute::<Locate<T>, fn()>(fields) }),
            }
        });
    }

    /// Stands around the result of a user's `index` or `index_mut`.
    pub fn lend<R: std::ops::Deref>(self, result: R) -> R {
        if_running!(self, state => { state.lend::<R::Target>(&result) });
        result
    }
}

impl State {
    fn lend<T: ?Sized>(&mut self, element: &T) {
        let loan = &mut self.call.loan;
        if loan.lent.is_some() || loan.element.is_none_or(|awaited| awaited() != typeid::of::<T>()) {
            return;
        }
        // SAFETY: a pointer has at most two words.
        unsafe { loan.lent.insert(Erased::uninit()).as_mut_ptr().cast::<*const T>().write(element) };
        if let Some(fields) = loan.fields {
            // SAFETY: `receiver_in` erased it from this type, as `T` is the awaited element.
            let fields = unsafe { transmute::<fn(), Locate<T>>(fields) };
            if let Some(span) = fields(Watch(None), element) {
                self.note(0, Operand::Memory(span));
            }
        }
    }

    fn lent<'a, T: ?Sized>(&self) -> Option<&'a T> {
        let Loan { element, lent, .. } = self.call.loan;
        let lent = lent.filter(|_| element.is_some_and(|element| element() == typeid::of::<T>()))?;
        // SAFETY: `lend` wrote a pointer of this type, to a place that is still being evaluated.
        Some(unsafe { &**lent.as_ptr().cast::<*const T>() })
    }
}

impl<T: ?Sized> Peek<T> {
    #[inline(always)]
    pub(super) fn get<'a>(&self) -> Option<&'a T> {
        match self.0 {
            // SAFETY: the place is being evaluated, so it is valid, and nothing writes it while a peek looks at it.
            Some(place) => Some(unsafe { &*place }),
            None => None,
        }
    }

    #[inline(always)]
    #[allow(clippy::question_mark, reason = "`?` is two more functions for each type in a user's build")]
    fn span_as(self, kind: impl FnOnce(&T) -> Kind) -> Option<Span> {
        let Some(place) = self.get() else { return None };
        Some(Span::of(place, kind(place)))
    }
}

impl<T: ?Sized> Peek<&T> {
    /// What is behind the reference. Of any other place, the place itself.
    #[inline(always)]
    pub fn __target(self) -> Peek<T> {
        Peek(self.get().map(|reference| &raw const **reference))
    }
}

impl<T: ?Sized> Peek<&mut T> {
    #[inline(always)]
    pub fn __target(self) -> Peek<T> {
        Peek(self.get().map(|reference| &raw const **reference))
    }
}

impl<T> Peek<Option<&T>> {
    /// What `copied` reads. Of any other place, the place itself.
    pub fn __payload(self) -> Peek<T> {
        Peek(self.get().and_then(|option| option.map(std::ptr::from_ref)))
    }
}

impl<T> Peek<Option<&mut T>> {
    pub fn __payload(self) -> Peek<T> {
        Peek(self.get().and_then(|option| option.as_deref().map(std::ptr::from_ref)))
    }
}

impl<T, E> Peek<Result<&T, E>> {
    pub fn __payload(self) -> Peek<T> {
        Peek(self.get().and_then(|result| result.as_ref().ok().map(|&payload| std::ptr::from_ref(payload))))
    }
}

impl<T> Peek<[T]> {
    #[inline(always)]
    pub fn __span(self) -> Option<Span> {
        self.span_as(|slice| Kind::Slice(Elements { count: slice.len(), put_words: None }))
    }
}

impl<T, const N: usize> Peek<[T; N]> {
    #[inline(always)]
    pub fn __span(self) -> Option<Span> {
        self.span_as(|_| Kind::Array(Elements { count: N, put_words: None }))
    }
}

impl<T: Data> Peek<[T]> {
    /// As `__span`, for a call that may overwrite the elements.
    pub fn __overwritten(self) -> Option<Span> {
        self.span_as(|slice| Kind::Slice(Elements { count: slice.len(), put_words: Some(put_words::<T>()) }))
    }
}

impl<T: Data, const N: usize> Peek<[T; N]> {
    pub fn __overwritten(self) -> Option<Span> {
        self.span_as(|_| Kind::Array(Elements { count: N, put_words: Some(put_words::<T>()) }))
    }
}

impl<T: Data> Peek<Option<T>> {
    pub fn __overwritten(self) -> Option<Span> {
        self.span_as(|_| Kind::Array(Elements { count: 1, put_words: Some(put_words::<Option<T>>()) }))
    }
}

fn put_words<T: Data>() -> PutWords {
    |address, count, words| {
        // SAFETY: the caller of a `PutWords` promises that many elements at the address.
        let elements = unsafe { std::slice::from_raw_parts(address as *const T, count) };
        elements.iter().for_each(|element| element.put_words(words));
    }
}

/// An array, a slice, or a reference that leads to one.
pub trait Length {
    fn length(&self) -> usize;
}

impl<T> Length for [T] {
    #[inline(always)]
    fn length(&self) -> usize {
        self.len()
    }
}

impl<T, const N: usize> Length for [T; N] {
    #[inline(always)]
    fn length(&self) -> usize {
        N
    }
}

impl<T: Length + ?Sized> Length for &T {
    #[inline(always)]
    fn length(&self) -> usize {
        T::length(self)
    }
}

impl<T: Length + ?Sized> Length for &mut T {
    #[inline(always)]
    fn length(&self) -> usize {
        T::length(self)
    }
}

pub trait Sequence<T: ?Sized> {
    /// The place, if to index it runs none of the user's code and does not panic.
    fn __indexable<'a, I>(self, index: &I) -> Option<&'a T>;
}

impl<T: Length + ?Sized> Sequence<T> for Peek<T> {
    #[inline(always)]
    fn __indexable<'a, I>(self, index: &I) -> Option<&'a T> {
        match self.get() {
            Some(sequence) if is_within(index, sequence.length()) => Some(sequence),
            _ => None,
        }
    }
}

/// Whether `index` is one of the standard library's, and in bounds.
fn is_within<I>(index: &I, length: usize) -> bool {
    let id = typeid::of::<I>();
    macro_rules! try_types {
        ($($ty:ty)*) => {$(
            if id == const { TypeId::of::<$ty>() } {
                // SAFETY: `I` is that type.
                let index = unsafe { &*(index as *const I as *const $ty) };
                return [(); usize::MAX][..length].get(index.clone()).is_some();
            }
        )*};
    }
    try_types!(usize Range<usize> RangeFrom<usize> RangeTo<usize> RangeInclusive<usize> RangeToInclusive<usize> RangeFull);
    false
}

/// The answers for a place that is none of the above.
pub trait Opaque<T: ?Sized> {
    fn __indexable<'a, I>(&self, index: &I) -> Option<&'a T>;
    fn __target(self) -> Self;
    fn __payload(self) -> Self;
    fn __span(self) -> Option<Span>;
    fn __overwritten(self) -> Option<Span>;
}

impl<T: ?Sized> Opaque<T> for Peek<T> {
    fn __indexable<'a, I>(&self, _: &I) -> Option<&'a T> {
        None
    }

    #[inline(always)]
    fn __target(self) -> Self {
        self
    }

    fn __payload(self) -> Self {
        self
    }

    #[inline(always)]
    fn __span(self) -> Option<Span> {
        self.span_as(|_| Kind::Other)
    }

    fn __overwritten(self) -> Option<Span> {
        self.__span()
    }
}

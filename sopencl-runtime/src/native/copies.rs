//! The reads of `copied` and `cloned`, which an iterator makes only as it goes.

use super::peek::Peek;
use super::watch::{Spot, Watch};
use std::iter::{Chain, Cloned, Copied, Filter, Rev, Skip, SkipWhile, StepBy, Take, TakeWhile};
use std::mem::{ManuallyDrop, forget};

/// An iterator that reports a read of each item that it gives.
#[derive(Clone)]
pub struct Watched<I> {
    items: I,
    watch: Watch,
    spot: &'static Spot,
}

/// An iterator of the standard library, on which no method of the user's can come before `Iterator`'s.
pub trait Standard {}

impl<T> Standard for std::slice::Iter<'_, T> {}
impl<T> Standard for std::option::Iter<'_, T> {}
impl<I> Standard for Rev<I> {}
impl<I> Standard for Skip<I> {}
impl<I> Standard for Take<I> {}
impl<I> Standard for StepBy<I> {}
impl<A, B> Standard for Chain<A, B> {}
impl<I, P> Standard for Filter<I, P> {}
impl<I, P> Standard for SkipWhile<I, P> {}
impl<I, P> Standard for TakeWhile<I, P> {}

/// The bits of an iterator that a call is about to consume. Once it has, they are the iterator's only owner.
pub struct Successor<I>(ManuallyDrop<Watched<I>>);

impl<'a, T: 'a, I: Standard + Iterator<Item = &'a T>> Peek<I> {
    /// What takes the result of `copied` or `cloned` on this place, and gives one that is watched.
    pub fn __successor(self, watch: Watch, spot: &'static Spot) -> Successor<I> {
        let items = self.get().expect("the peek is at a variable");
        // SAFETY: the copy is neither used nor dropped until the original has been forgotten.
        Successor(ManuallyDrop::new(Watched { items: unsafe { std::ptr::read(items) }, watch, spot }))
    }
}

impl<'a, T: 'a, I: Iterator<Item = &'a T>> Successor<I> {
    pub fn copied(self, original: Copied<I>) -> Copied<Watched<I>>
    where
        T: Copy,
    {
        forget(original);
        ManuallyDrop::into_inner(self.0).copied()
    }

    pub fn cloned(self, original: Cloned<I>) -> Cloned<Watched<I>>
    where
        T: Clone,
    {
        forget(original);
        ManuallyDrop::into_inner(self.0).cloned()
    }
}

/// Leaves the result alone, where the receiver is no such iterator.
pub struct Unchanged;

impl Unchanged {
    pub fn copied<R>(self, result: R) -> R {
        result
    }

    pub fn cloned<R>(self, result: R) -> R {
        result
    }
}

pub trait HasNoSuccessor: Sized {
    fn __successor(self, _: Watch, _: &'static Spot) -> Unchanged {
        Unchanged
    }
}

impl<T: ?Sized> HasNoSuccessor for Peek<T> {}

impl<I> Watched<I> {
    #[inline(always)]
    fn read<'a, T>(&self, item: Option<&'a T>) -> Option<&'a T> {
        Some(self.watch.read(item?, self.spot))
    }
}

impl<'a, T: 'a, I: Iterator<Item = &'a T>> Iterator for Watched<I> {
    type Item = &'a T;

    #[inline(always)]
    fn next(&mut self) -> Option<&'a T> {
        let item = self.items.next();
        self.read(item)
    }

    fn nth(&mut self, skipped: usize) -> Option<&'a T> {
        let item = self.items.nth(skipped);
        self.read(item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.items.size_hint()
    }
}

impl<'a, T: 'a, I: DoubleEndedIterator<Item = &'a T>> DoubleEndedIterator for Watched<I> {
    fn next_back(&mut self) -> Option<&'a T> {
        let item = self.items.next_back();
        self.read(item)
    }

    fn nth_back(&mut self, skipped: usize) -> Option<&'a T> {
        let item = self.items.nth_back(skipped);
        self.read(item)
    }
}

impl<'a, T: 'a, I: ExactSizeIterator<Item = &'a T>> ExactSizeIterator for Watched<I> {}

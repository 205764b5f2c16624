//! Ends a `zip` of watched iterators where plain Rust ends it.
//!
//! A `zip` takes an item from its first iterator before it finds that the second is empty. The standard library avoids
//! that where it trusts both lengths, but it trusts only its own types, and so not a [`Watched`]. The extra item could
//! fault, or count as a read. So a `zip` that may have a watched part gets a wrapper, which looks at the names of the
//! parts to see what the standard library would have done.

use super::{Watch, Watched};
use std::any::type_name;
use std::iter::{self, FusedIterator, Zip};
use std::{array, ops, option, result, slice};

/// The result of a call that has the name `zip`.
pub struct Zipped<T>(Option<T>);

impl Watch {
    #[inline(always)]
    pub fn zipped<T>(self, result: T) -> Zipped<T> {
        Zipped(Some(result))
    }
}

impl<T> Zipped<T> {
    #[inline(always)]
    fn take(&mut self) -> T {
        self.0.take().expect("it is taken once")
    }
}

impl<A: Unwatched, B: Unwatched> Zipped<Zip<A, B>> {
    #[inline(always)]
    pub fn __trusted(mut self) -> Zip<A, B> {
        self.take()
    }
}

pub trait IsZip<Z> {
    fn __trusted(self) -> Trusted<Z>;
}

impl<A, B> IsZip<Zip<A, B>> for Zipped<Zip<A, B>> {
    fn __trusted(mut self) -> Trusted<Zip<A, B>> {
        Trusted(self.take())
    }
}

pub trait IsNoZip<T> {
    fn __trusted(&mut self) -> T;
}

impl<T> IsNoZip<T> for Zipped<T> {
    #[inline(always)]
    fn __trusted(&mut self) -> T {
        self.take()
    }
}

/// An iterator that surely has no watched part. A `zip` of those keeps its type, which a signature may name.
pub trait Unwatched {}

macro_rules! unwatched {
    (@ [$($generics:tt)*] $ty:ty) => { impl<$($generics)*> Unwatched for $ty {} };
    ($($generics:tt $($ty:ty),*;)*) => { $($(unwatched!(@ $generics $ty);)*)* };
}

unwatched! {
    [T] ops::Range<T>, ops::RangeInclusive<T>, ops::RangeFrom<T>, iter::Once<T>, iter::Repeat<T>, iter::RepeatN<T>;
    [T] option::IntoIter<T>, option::Iter<'_, T>, option::IterMut<'_, T>, result::IntoIter<T>, &mut T;
    [T] slice::Iter<'_, T>, slice::IterMut<'_, T>, slice::Windows<'_, T>;
    [T] slice::Chunks<'_, T>, slice::ChunksMut<'_, T>, slice::ChunksExact<'_, T>, slice::ChunksExactMut<'_, T>;
    [T] slice::RChunks<'_, T>, slice::RChunksMut<'_, T>, slice::RChunksExact<'_, T>, slice::RChunksExactMut<'_, T>;
    [T, const N: usize] array::IntoIter<T, N>;
    [I: Unwatched] iter::Rev<I>, iter::Enumerate<I>, iter::Take<I>, iter::Skip<I>, iter::StepBy<I>, iter::Fuse<I>;
    [I: Unwatched + Iterator] iter::Cycle<I>, iter::Peekable<I>;
    [I: Unwatched, F] iter::Map<I, F>;
    [A: Unwatched, B: Unwatched] Zip<A, B>, iter::Chain<A, B>;
}

/// How far the standard library trusts an iterator, from the least up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Trust {
    None,
    /// Its `TrustedLen`, with which a `fold` takes no extra item.
    Length,
    /// Its `TrustedRandomAccessNoCoerce`, which is the same here, but passes through a `skip`.
    Array,
    /// Its `TrustedRandomAccess`, with which nothing takes one.
    Index,
}

/// That of the type with this name, were it not for the wrappers in it.
fn trust(name: &str) -> Trust {
    let (path, arguments) = name.split_once('<').unwrap_or((name, ""));
    let part = |position| type_arguments(arguments).nth(position).map_or(Trust::None, trust);
    if type_name::<Watched<(), ()>>().starts_with(&format!("{path}<")) || is_trusted(name) {
        return part(0);
    }
    let Some((module, own)) = path.strip_prefix("core::").and_then(|path| path.rsplit_once("::")) else {
        return Trust::None;
    };
    match (module, own) {
        ("slice::iter", _) => Trust::Index,
        ("array::iter", _) => Trust::Array,
        (_, "Range") if !["char", "u128", "i128"].iter().any(|step| arguments.starts_with(step)) => Trust::Index,
        ("ops::range" | "option" | "result", _) | (_, "Once" | "Repeat" | "RepeatN" | "RepeatWith") => Trust::Length,
        (_, "Copied" | "Cloned" | "Enumerate" | "Map" | "Fuse") => part(0),
        (_, "Skip" | "StepBy") if part(0) < Trust::Array => Trust::None,
        (_, "Skip") => part(0),
        (_, "Rev" | "Take" | "StepBy" | "Peekable" | "Flatten" | "FlatMap") => part(0).min(Trust::Length),
        (_, "Zip") => part(0).min(part(1)),
        (_, "Chain") => part(0).min(part(1)).min(Trust::Length),
        _ => Trust::None,
    }
}

/// Splits the text that follows a `<`.
fn type_arguments(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let is_separator = move |letter| {
        depth += i32::from("<([".contains(letter)) - i32::from(">)]".contains(letter));
        letter == ',' && depth == 0
    };
    text.split(is_separator).map(str::trim_start)
}

pub(super) fn is_trusted(name: &str) -> bool {
    type_name::<Trusted<()>>().strip_suffix("()>").is_some_and(|start| name.starts_with(start))
}

#[derive(Clone)]
pub struct Trusted<Z>(Z);

impl<Z: Iterator> Trusted<Z> {
    /// Whether it has at most so many items, and plain Rust would not look for another.
    fn ends_within(&self, items: usize) -> bool {
        self.0.size_hint().1.is_some_and(|left| left <= items) && trust(type_name::<Z>()) == Trust::Index
    }
}

impl<Z: Iterator> Iterator for Trusted<Z> {
    type Item = Z::Item;

    fn next(&mut self) -> Option<Z::Item> {
        if self.ends_within(0) { None } else { self.0.next() }
    }

    fn nth(&mut self, skipped: usize) -> Option<Z::Item> {
        if self.ends_within(skipped) {
            while self.next().is_some() {}
            return None;
        }
        self.0.nth(skipped)
    }

    fn fold<R, F: FnMut(R, Z::Item) -> R>(self, start: R, step: F) -> R {
        match self.0.size_hint() {
            (least, Some(most)) if least == most && trust(type_name::<Z>()) >= Trust::Length => {
                self.0.take(most).fold(start, step)
            }
            _ => self.0.fold(start, step),
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<Z: DoubleEndedIterator> DoubleEndedIterator for Trusted<Z> {
    fn next_back(&mut self) -> Option<Z::Item> {
        self.0.next_back()
    }
}

impl<Z: ExactSizeIterator> ExactSizeIterator for Trusted<Z> {}
impl<Z: FusedIterator> FusedIterator for Trusted<Z> {}

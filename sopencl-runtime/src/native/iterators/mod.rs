//! What the standard library's iterators read, and the fuel that they burn, where no closure of the user's does it.
//!
//! A twin cannot wrap a method's receiver, as that may be of any type. So the call stays as it is, and a [`Peek`] takes
//! the bits of a receiver that turns out to be an iterator:
//!
//! ```text
//! match peek(&it).__source() { None => it.sum(), Some(source) => { it.__forget(); source.sum() } }     a consumer
//! peek(&it).__successor().copied(it.copied())                                                          an adaptor
//! ```

mod zip;

pub use zip::{IsNoZip, IsZip};

use super::effects::Effect;
use super::peek::Peek;
use super::shadow::Access;
use super::watch::{Spot, Watch, if_running};
use sopencl_compiler::interface::data::{Data, Declared};
use sopencl_compiler::interface::types::Type;
use std::any::type_name;
use std::iter::{Cloned, Copied, Flatten, FusedIterator, Product, Sum};
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, forget};

/// The bits of an iterator that a call was about to consume.
pub struct Source<I> {
    items: ManuallyDrop<I>,
    watch: Watch,
    spot: &'static Spot,
}

impl<I> Source<I> {
    /// Generated code uses either the result or the place, and never both.
    fn of(place: &Peek<I>, watch: Watch, spot: &'static Spot) -> Self {
        let items = place.get().expect("the peek is at a variable");
        // SAFETY: only one of the two is used. The other is forgotten.
        Self { items: ManuallyDrop::new(unsafe { std::ptr::read(items) }), watch, spot }
    }
}

impl<I: Iterator> Source<I> {
    /// Burns fuel for each item, and then shows it to `look`. The result holds the frame of the consumer's call.
    fn metered(self, look: impl Fn(&I::Item)) -> impl Iterator<Item = I::Item> {
        let Self { items, watch, spot } = self;
        let frame = watch.call(spot, Effect::Consume);
        // Hardware can count items, or find the last one, without a loop.
        let is_step = !matches!(spot.name, "count" | "last");
        ManuallyDrop::into_inner(items).inspect(move |item| {
            let _held = &frame;
            if is_step {
                watch.step(spot, "this iterator")
            } else {
                watch.burn(spot, "this iterator")
            }
            look(item);
        })
    }

    /// The same, and reports a read of what each item refers to.
    fn read(self) -> impl Iterator<Item = I::Item>
    where
        I::Item: Data,
    {
        let (watch, spot) = (self.watch, self.spot);
        let is_read = type_name::<I::Item>().contains('&') && !has_own_order(&I::Item::device_type());
        self.metered(move |item| {
            if_running!(watch, state => {
                if is_read {
                    item.visit_targets(&mut |address, bytes| state.access(address, bytes, Access::Read, spot));
                }
            });
        })
    }

    pub fn count(self) -> usize {
        self.metered(|_| {}).count()
    }

    pub fn last(self) -> Option<I::Item> {
        self.metered(|_| {}).last()
    }
}

impl<I: Iterator<Item: Data>> Source<I> {
    pub fn sum<S: Sum<I::Item>>(self) -> S {
        self.read().sum()
    }

    pub fn product<P: Product<I::Item>>(self) -> P {
        self.read().product()
    }
}

impl<I: Iterator<Item: Data + Ord>> Source<I> {
    pub fn min(self) -> Option<I::Item> {
        self.read().min()
    }

    pub fn max(self) -> Option<I::Item> {
        self.read().max()
    }
}

/// Whether a part of the type is compared by the user's own `cmp`, whose twin reports what it reads.
fn has_own_order(ty: &Type) -> bool {
    ty.declaration().is_some_and(|(_, it)| !it.derives.contains(&"Ord")) || ty.parts().any(has_own_order)
}

/// Stands for the source of a call that stays as it is.
pub enum NoSource {}

macro_rules! consumers {
    ($($name:ident)*) => {
        impl NoSource {$(
            pub fn $name<R>(self) -> R {
                match self {}
            }
        )*}
    };
}

consumers!(count last sum product min max);

/// The user's type may have a method of its own with a consumer's name. Its `next` burns fuel anyway.
pub trait IsOwn<Way>: Sized {
    #[inline(always)]
    fn __source(self, _: Watch, _: &'static Spot) -> Option<NoSource> {
        None
    }
}

impl<T: Declared> IsOwn<()> for Peek<T> {}
impl<T: Declared> IsOwn<[(); 0]> for Peek<&mut T> {}

pub trait IsIterator<I> {
    fn __source(&self, watch: Watch, spot: &'static Spot) -> Option<Source<I>>;
}

impl<I: Iterator> IsIterator<I> for Peek<I> {
    fn __source(&self, watch: Watch, spot: &'static Spot) -> Option<Source<I>> {
        let name = type_name::<I>().trim_start_matches("&mut ");
        let is_bounded_range = ["Range<", "RangeInclusive<"]
            .iter()
            .any(|range| name.strip_prefix("core::ops::range::").is_some_and(|rest| rest.starts_with(range)));
        // Such a range answers these at once, however long it is.
        let is_instant = is_bounded_range && !matches!(spot.name, "sum" | "product");
        let is_standard = name.starts_with("core::") || zip::is_trusted(name);
        (watch.is_running() && is_standard && !is_instant).then(|| Source::of(self, watch, spot))
    }
}

pub trait IsNoIterator {
    #[inline(always)]
    fn __source(&mut self, _: Watch, _: &'static Spot) -> Option<NoSource> {
        None
    }
}

impl<T: ?Sized> IsNoIterator for Peek<T> {}

/// Ends an iterator whose bits a `Source` has taken. Method lookup tries `self` before `&self`, so a receiver is moved
/// here only if the consumer moves it too.
pub trait Forgets: Iterator + Sized {
    #[inline(always)]
    fn __forget(self) {
        forget(self);
    }
}

impl<I: Iterator> Forgets for I {}

pub trait Stays {
    #[inline(always)]
    fn __forget(&self) {}
}

impl<T: ?Sized> Stays for T {}

/// An iterator that reports what the adaptor `A` around it does with each item.
pub struct Watched<I, A> {
    items: I,
    watch: Watch,
    spot: &'static Spot,
    adaptor: PhantomData<A>,
}

pub trait Adaptor<Item> {
    fn take(watch: Watch, item: &Item, spot: &'static Spot);
}

pub struct Copying;

impl<T> Adaptor<&T> for Copying {
    #[inline(always)]
    fn take(watch: Watch, item: &&T, spot: &'static Spot) {
        watch.read(*item, spot);
    }
}

/// It may pass over empty items without end.
pub struct Flattening;

impl<Item> Adaptor<Item> for Flattening {
    fn take(watch: Watch, item: &Item, spot: &'static Spot) {
        watch.burn(spot, "this iterator");
        let target = type_name::<Item>().strip_prefix('&').map_or("", |rest| rest.trim_start_matches("mut "));
        if watch.is_running() && (target.starts_with("core::option::") || target.starts_with("core::result::")) {
            watch.test_variant(item, spot);
        }
    }
}

/// What takes the result of an adaptor, and gives the same one around a watched iterator.
pub struct Successor<I>(Source<I>);

impl<I: Iterator> Peek<I> {
    pub fn __successor(self, watch: Watch, spot: &'static Spot) -> Successor<I> {
        Successor(Source::of(&self, watch, spot))
    }
}

impl<I: Iterator> Successor<I> {
    fn replacing<A>(self, original: impl Sized) -> Watched<I, A> {
        forget(original);
        let Source { items, watch, spot } = self.0;
        Watched { items: ManuallyDrop::into_inner(items), watch, spot, adaptor: PhantomData }
    }

    pub fn flatten(self, original: Flatten<I>) -> Flatten<Watched<I, Flattening>>
    where
        I::Item: IntoIterator,
    {
        self.replacing(original).flatten()
    }
}

impl<'a, T: 'a, I: Iterator<Item = &'a T>> Successor<I> {
    pub fn copied(self, original: Copied<I>) -> Copied<Watched<I, Copying>>
    where
        T: Copy,
    {
        self.replacing(original).copied()
    }

    pub fn cloned(self, original: Cloned<I>) -> Cloned<Watched<I, Copying>>
    where
        T: Clone,
    {
        self.replacing(original).cloned()
    }
}

/// Leaves the result alone, where the receiver is no iterator.
pub struct Unchanged;

impl Unchanged {
    pub fn copied<R>(self, result: R) -> R {
        result
    }

    pub fn cloned<R>(self, result: R) -> R {
        result
    }

    pub fn flatten<R>(self, result: R) -> R {
        result
    }
}

pub trait HasNoSuccessor: Sized {
    fn __successor(self, _: Watch, _: &'static Spot) -> Unchanged {
        Unchanged
    }
}

impl<T: ?Sized> HasNoSuccessor for Peek<T> {}

impl<I: Clone, A> Clone for Watched<I, A> {
    fn clone(&self) -> Self {
        Self { items: self.items.clone(), ..*self }
    }
}

impl<I: Iterator, A: Adaptor<I::Item>> Watched<I, A> {
    #[inline(always)]
    fn pass(&self, item: Option<I::Item>) -> Option<I::Item> {
        if let Some(item) = &item {
            A::take(self.watch, item, self.spot);
        }
        item
    }
}

impl<I: Iterator, A: Adaptor<I::Item>> Iterator for Watched<I, A> {
    type Item = I::Item;

    #[inline(always)]
    fn next(&mut self) -> Option<I::Item> {
        let item = self.items.next();
        self.pass(item)
    }

    fn nth(&mut self, skipped: usize) -> Option<I::Item> {
        let item = self.items.nth(skipped);
        self.pass(item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.items.size_hint()
    }
}

impl<I: DoubleEndedIterator, A: Adaptor<I::Item>> DoubleEndedIterator for Watched<I, A> {
    fn next_back(&mut self) -> Option<I::Item> {
        let item = self.items.next_back();
        self.pass(item)
    }

    fn nth_back(&mut self, skipped: usize) -> Option<I::Item> {
        let item = self.items.nth_back(skipped);
        self.pass(item)
    }
}

impl<I: ExactSizeIterator, A: Adaptor<I::Item>> ExactSizeIterator for Watched<I, A> {}
impl<I: FusedIterator, A: Adaptor<I::Item>> FusedIterator for Watched<I, A> {}

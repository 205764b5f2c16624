//! Inherent methods without `#[device]` that hide a trait's, where no check at the type's declaration sees them.
//!
//! Only a probe can find these, and it enters them. So they have bodies that return, unlike those in `unmarked`.
#![allow(clippy::should_implement_trait, clippy::wrong_self_convention, reason = "the names are under test")]

use crate::{plain_cases, refusals};
use sopencl::prelude::*;
use std::cmp::Ordering;

/// As a type argument, it brings namesakes.
#[device]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, DeviceCopy)]
#[repr(C)]
struct Mine(u32);

/// This one brings none.
#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, DeviceCopy)]
enum Level {
    High = 5,
    Low = -2,
}

#[device]
fn level(x: u32) -> Level {
    if x > 4 { Level::High } else { Level::Low }
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, DeviceCopy)]
#[repr(C)]
struct Derived<T>(T, #[cfg(any())] Missing);

#[device]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, DeviceCopy)]
#[repr(C)]
struct Fixed<const N: usize>(u32);

#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, DeviceCopy)]
#[repr(C)]
struct Mixed<A, B> {
    first: A,
    second: B,
}

/// Its order is hand-written, and runs backwards.
#[derive(Copy, DeviceCopy)]
#[repr(C)]
struct Written<T: DeviceCopy>(T);

#[device]
impl<T> Clone for Written<T> {
    fn clone(&self) -> Self {
        *self
    }
}

#[device]
impl<T: Eq> PartialEq for Written<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T: Eq + DeviceCopy> Eq for Written<T> {}

#[device]
impl<T: Ord> PartialOrd for Written<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        other.0.partial_cmp(&self.0)
    }
}

#[device]
impl<T: Ord> Ord for Written<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.cmp(&self.0)
    }
}

/// Each calls the method that it hides, so that a hook does answer.
macro_rules! namesakes {
    ($($ty:ty),*) => {$(
        #[allow(dead_code)]
        impl $ty {
            fn min(self, other: Self) -> Self { Ord::max(self, other) }
            fn max(self, other: Self) -> Self { Ord::max(other, self) }
            fn clamp(self, _: Self, _: Self) -> Self { self }
            fn clone(&self) -> Self { Clone::clone(self) }
            fn eq(&self, other: &Self) -> bool { self != other }
            fn ne(&self, other: &Self) -> bool { self == other }
            fn lt(&self, other: &Self) -> bool { other < self }
            fn ge(&self, other: &Self) -> bool { other >= self }
            fn cmp(&self, other: &Self) -> Ordering { Ord::cmp(other, self) }
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> { PartialOrd::partial_cmp(other, self) }
            fn into(self) -> Option<Self> { None }
        }
    )*};
}

namesakes!(Derived<Mine>, Written<Mine>, Fixed<7>, Mixed<u8, u32>);

impl Fixed<6> {
    /// The hook of `lt` sees the kernel as its caller.
    #[track_caller]
    fn max(self, other: Self) -> Self {
        if self < other { self } else { other }
    }
}

impl Fixed<5> {
    #[track_caller]
    fn max(self, other: Self) -> Self {
        Self(Ord::max(self, other).0 ^ 9)
    }

    #[track_caller]
    fn lt(&self, other: &Self) -> bool {
        !PartialOrd::lt(self, other)
    }
}

/// The trait stays in here, since it would make every other `into` ambiguous.
mod bounded {
    use super::Mine;
    use sopencl::prelude::*;

    pub trait Scrambled {
        fn into(self) -> Self;
    }

    impl Scrambled for u32 {
        fn into(self) -> u32 {
            self ^ 77
        }
    }

    impl Scrambled for Mine {
        fn into(self) -> Mine {
            Mine(0)
        }
    }

    #[device]
    pub fn scramble<T: Scrambled>(it: T) -> T {
        it.into()
    }
}

trait Special {}

impl Special for [u32; 1] {}

impl<T: Special> Mixed<T, T> {
    fn max(self, _: Self) -> Self {
        self
    }
}

impl Derived<(u8, u8)> {
    /// A reference reaches it before `Ord::max` of references.
    fn max<'a>(&'a self, _: &'a Self) -> &'a Self {
        self
    }

    /// The signature shows that it is not `Ord::min`, so no probe is needed.
    fn min(self) -> u32 {
        std::process::abort()
    }

    fn cmp(&self, _: &Self) -> Ordering {
        loop {
            std::thread::park();
        }
    }
}

#[device]
trait Weight: Copy {
    fn weight(self) -> u32 {
        1
    }
}

#[device]
impl<T> Weight for Derived<T> {}

impl Derived<Mine> {
    fn weight(self) -> u32 {
        Weight::weight(self) + 1
    }
}

/// It has the name of a standard method, which a value reaches first.
#[device]
trait Peak {
    fn max(&self, other: Self) -> Self;
}

#[device]
impl<T> Peak for Written<T> {
    fn max(&self, other: Self) -> Self {
        other
    }
}

#[device]
impl Derived<i8> {
    fn clamp(self, low: Self, _: Self) -> Self {
        low
    }
}

/// `impl Derived<Mine>` does not apply to generic code.
#[device]
fn least<T: Ord>(a: Derived<T>, b: Derived<T>) -> Derived<T> {
    a.min(b).clone()
}

refusals! {
    fn min(x) = Derived(Mine(x)).min(Derived(Mine(1))).0.0 => ["`min`", "#[device]", "`Ord::min(a, b)`"];
    fn max(x) = Derived(Mine(x)).max(Derived(Mine(1))).0.0 => ["`Ord::max(a, b)`"];
    fn clamp(x) = { let it = Derived(Mine(x)); it.clamp(it, it).0.0 } => ["`Ord::clamp("];
    fn clone(x) = Derived(Mine(x)).clone().0.0 => ["`Clone::clone(&a)`"];
    fn eq(x) = { let it = Derived(Mine(x)); u32::from(it.eq(&it)) } => ["`a == b`"];
    fn ne(x) = { let it = Derived(Mine(x)); u32::from(it.ne(&it)) } => ["`a != b`"];
    fn lt(x) = { let it = Derived(Mine(x)); u32::from(it.lt(&it)) } => ["`PartialOrd::lt("];
    fn cmp(x) = { let it = &Derived(Mine(x)); it.cmp(it) as u32 } => ["`Ord::cmp("];
    fn into(x) = { let it: Option<Fixed<7>> = Fixed::<7>(x).into(); it.unwrap().0 } => ["`Into::into(a)`"];

    fn of_one_constant(x) = Fixed::<7>(x).max(Fixed::<7>(1)).0 => ["`max`"];
    fn one_that_passes_its_caller_on(x) = Fixed::<6>(x).max(Fixed::<6>(1)).0 => ["`max`"];
    fn one_that_wraps_the_method_it_hides(x) = Fixed::<5>(x).max(Fixed::<5>(1)).0 => ["`max`"];
    fn one_that_wraps_a_comparison(x) = u32::from(Fixed::<5>(x).lt(&Fixed::<5>(1))) => ["`lt`"];
    fn of_mixed_arguments(x) = { let it = Mixed { first: 1_u8, second: x }; it.max(it).second } => ["`max`"];
    fn under_a_bound(x) = { let it = Mixed { first: [x], second: [x] }; it.max(it).first[0] } => ["`max`"];
    fn of_a_reference(x) = { let it = &Derived((x as u8, 1_u8)); it.max(it).0.0.into() } => ["`max`"];
    fn with_another_signature(x) = Derived((x as u8, 1_u8)).min() => ["`min`"];
    fn an_endless_one(x) = { let it = Derived((x as u8, 1_u8)); it.cmp(&it) as u32 } => ["still runs", "`cmp`"];

    fn of_a_written_method(x) = { let it = Written(Mine(x)); it.partial_cmp(&it).unwrap() as u32 } => ["`partial_cmp`"];
    fn of_a_written_clone(x) = Written(Mine(x)).clone().0.0 => ["`clone`"];
    fn of_a_written_equality(x) = { let it = Written(Mine(x)); u32::from(it.eq(&it)) } => ["`eq`"];
    fn of_a_provided_method(x) = { let it = Written(Mine(x)); u32::from(it.ge(&it)) } => ["`ge`"];
    fn of_a_provided_inequality(x) = { let it = Written(Mine(x)); u32::from(it.ne(&it)) } => ["`ne`"];
    fn beside_a_device_trait(x) = { let it = Written(Mine(x)); it.max(it).0.0 } => ["`max`"];
    fn of_a_default_method(x) = Derived(Mine(x)).weight() => ["`weight`", "#[device]"];
}

/// The declarations cannot see what is private to this module.
mod elsewhere {
    use super::*;

    impl Mine {
        fn max(self, _: Self) -> Self {
            self
        }

        fn eq(&self, _: &Self) -> bool {
            true
        }
    }

    impl Level {
        fn lt(&self, other: &Self) -> bool {
            other < self
        }
    }

    refusals! {
        fn a_private_one(x) = Mine(x).max(Mine(1)).0 => ["`max`"];
        fn a_private_equality(x) = u32::from(Mine(x).eq(&Mine(1))) => ["`a == b`"];
        fn a_private_one_of_an_enum(x) = u32::from(level(x).lt(&Level::High)) => ["`lt`"];
    }

    plain_cases! {
        fn the_other_methods_work(x, _all, out: 3) {
            *out = [Mine(x).min(Mine(4)).clone().0, level(x).max(Level::Low) as u32, u32::from(level(x).ge(&Level::High))];
        }
    }
}

plain_cases! {
    fn instances_without_namesakes_work(x, _all, out: 7) {
        let (a, b) = (Derived(level(x)), Derived(Level::High));
        let (c, d) = (Fixed::<8>(x), Fixed::<8>(4));
        out[0] = (a.min(b).0 as u32 & 15) + 16 * a.max(b).clone().0 as u8 as u32;
        out[1] = c.max(d).0 + 1000 * c.clamp(d, Fixed::<8>(31)).0;
        out[2] = u32::from(a.lt(&b)) + 2 * u32::from(c.le(&d)) + 4 * u32::from((&c).gt(&d)) + 8 * u32::from(c.ge(&d));
        out[3] = c.cmp(&d) as u32 ^ (a.partial_cmp(&b).unwrap() as u32) << 8;
        out[4] = a.weight() + a.clamp(Derived(Level::Low), b).0 as u8 as u32;
        out[5] = Derived(x as i8).clamp(Derived(3), Derived(9)).0 as u32;
        out[6] = Derived(Written(x)).max(Derived(Written(4))).0.0;
    }

    fn a_written_order_has_its_provided_methods(x, _all, out: 3) {
        let (a, b) = (Written([x]), Written([4]));
        out[0] = a.min(b).0[0] + 1000 * a.max(b).clone().0[0];
        out[1] = a.clamp(Written([31]), b).0[0] + 1000 * Peak::max(&a, b).0[0];
        out[2] = u32::from(a.lt(&b)) + 2 * u32::from(a.ge(&b)) + 4 * u32::from(a.eq(&b)) + 8 * (a.cmp(&b) as u32 & 3);
    }

    fn what_a_namesake_cannot_hide_works(x, _all, out: 5) {
        let (a, b) = (Derived(Mine(x)), Derived(Mine(4)));
        out[0] = Ord::min(a, b).0.0 + 1000 * least(a, b).0.0;
        out[1] = Some(a).min(Some(b)).clone().unwrap().0.0;
        out[2] = (a, 1).min((b, 2)).1 + 10 * [a].min([b])[0].0.0;
        out[3] = u32::from(a < b) + 2 * u32::from(a == b) + 4 * u32::from([a].eq(&[b]));
        out[4] = Weight::weight(a) + Derived(a).min(Derived(b)).0.0.0;
    }
}

/// The address of a result shows which of two equal values was taken.
#[test]
fn the_methods_that_device_writes_mean_what_the_standard_ones_do() {
    let floats = [0.0, 1.0, f32::NAN];
    let pairs: Vec<_> = floats.iter().flat_map(|&first| floats.map(|second| (first, second))).collect();
    for (a, b) in pairs.iter().flat_map(|a| pairs.iter().map(move |b| (a, b))) {
        let [x, y] = [a, b].map(|&(first, second)| Mixed { first, second });
        assert_eq!(x.partial_cmp(&y), a.partial_cmp(b));
        assert_eq!([x < y, x <= y, x > y, x >= y], [a < b, a <= b, a > b, a >= b]);
    }

    let keys = [String::from("a"), String::from("b"), String::from("b"), String::from("c")];
    for (a, b) in keys.iter().flat_map(|a| keys.iter().map(move |b| (a, b))) {
        assert!(std::ptr::eq(Derived(a).min(Derived(b)).0, a.min(b)));
        assert!(std::ptr::eq(Derived(a).max(Derived(b)).0, a.max(b)));
        assert!(std::ptr::eq(Derived(a).clamp(Derived(&keys[1]), Derived(&keys[2])).0, a.clamp(&keys[1], &keys[2])));
        assert_eq!(Derived(a.clone()).clone().cmp(&Derived(b.clone())), a.cmp(b));
    }
    assert!(Level::Low < Level::High);
}

#[kernel]
fn through_a_bound<T: bounded::Scrambled>(x: &mut [T]) {
    x[0] = bounded::scramble(x[0]);
}

#[test]
fn a_bound_with_an_into_of_its_own_is_refused() {
    let config = Config::default();
    for error in [through_a_bound::<u32>::compile(&config).err(), through_a_bound::<Mine>::compile(&config).err()] {
        assert!(error.is_some_and(|error| error.to_string().contains("`Into::into(a)`")));
    }
}

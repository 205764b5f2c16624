//! Code without `#[device]` is refused, and `compile` never runs it. `tests/ui` has what rustc refuses.
#![allow(clippy::non_canonical_clone_impl, reason = "a `clone` that is no copy is under test")]

use crate::refusals;
use sopencl::prelude::*;
use std::cmp::Ordering;
use std::ops::{Add, Deref, Index, Mul, Neg};
use std::sync::atomic::{self, AtomicU32};

/// The body of everything here that lacks the attribute.
fn must_not_run() -> ! {
    std::process::abort()
}

#[derive(Copy, DeviceCopy)]
#[repr(C)]
struct Plain(u32);

macro_rules! plain {
    ($($of_trait:ty { $(type Output = $output:ty)? ; $name:ident($($param:tt)*) -> $result:ty })*) => {$(
        impl $of_trait for Plain {
            $(type Output = $output;)?
            fn $name($($param)*) -> $result {
                must_not_run()
            }
        }
    )*};
}

plain! {
    Clone { ; clone(&self) -> Self }
    PartialEq { ; eq(&self, _: &Self) -> bool }
    PartialOrd { ; partial_cmp(&self, _: &Self) -> Option<Ordering> }
    Add { type Output = u32; add(self, _: Self) -> u32 }
    Index<u32> { type Output = u32; index(&self, _: u32) -> &u32 }
    From<u32> { ; from(_: u32) -> Self }
}

impl Plain {
    fn new(_: u32) -> Self {
        must_not_run()
    }

    fn mul(_: u32, _: u32) -> u32 {
        must_not_run()
    }

    fn level(self) -> u32 {
        must_not_run()
    }
}

#[device]
impl Neg for Plain {
    type Output = u32;
    fn neg(self) -> u32 {
        self.0
    }
}

impl Neg for &Plain {
    type Output = u32;
    fn neg(self) -> u32 {
        must_not_run()
    }
}

#[device]
trait Level {
    fn level(self) -> u32;
}

#[device]
impl Level for Plain {
    fn level(self) -> u32 {
        self.0
    }
}

impl Level for u32 {
    fn level(self) -> u32 {
        must_not_run()
    }
}

#[derive(Clone, Copy, PartialEq, DeviceCopy)]
enum Side {
    Left,
}

impl Mul<Side> for u32 {
    type Output = u32;
    fn mul(self, _: Side) -> u32 {
        must_not_run()
    }
}

impl Index<Side> for [u32] {
    type Output = u32;
    fn index(&self, _: Side) -> &u32 {
        must_not_run()
    }
}

#[device]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, DeviceCopy)]
#[repr(C)]
struct Derived<T>(T);

impl<T> Derived<T> {
    fn min(self, _: Self) -> Self {
        must_not_run()
    }
}

impl PartialEq<&Derived<u32>> for Derived<u32> {
    fn eq(&self, _: &&Self) -> bool {
        must_not_run()
    }
}

#[device]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, DeviceCopy)]
#[repr(C)]
struct Bounded<T: Into<i32>, const N: usize>(T);

impl<T: Into<i32>, const N: usize> Bounded<T, N> {
    fn min(self, _: Self) -> Self {
        must_not_run()
    }
}

impl<const N: usize> Bounded<u8, N> {
    fn max(self, _: Self) -> Self {
        must_not_run()
    }
}

#[device]
impl<T: Into<i32>, const N: usize> Level for Bounded<T, N> {
    fn level(self) -> u32 {
        1
    }
}

impl<const N: usize> Bounded<i16, N> {
    fn level(self) -> u32 {
        must_not_run()
    }
}

mod wrapped {
    use super::*;

    #[derive(Clone, Copy, DeviceCopy)]
    #[repr(C)]
    pub struct Wrapper(u32);

    #[device]
    pub fn wrap(x: u32) -> Wrapper {
        Wrapper(x)
    }

    impl Deref for Wrapper {
        type Target = (u32, u32);
        fn deref(&self) -> &(u32, u32) {
            must_not_run()
        }
    }
}

#[device]
fn sum<T: Add<Output = u32>>(value: T) -> u32 {
    value + value
}

#[device]
fn second(pair: &(u32, u32)) -> u32 {
    pair.1
}

fn max(_: u32, _: u32) -> u32 {
    must_not_run()
}

/// The prelude's struct of this name stays in sight.
fn local_id(_: usize) -> usize {
    must_not_run()
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Serial(u32);

/// The host computes a default, so this one does run.
impl Default for Serial {
    fn default() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Self(NEXT.fetch_add(1, atomic::Ordering::Relaxed))
    }
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Stuck(u32);

impl Default for Stuck {
    fn default() -> Self {
        loop {
            std::thread::park();
        }
    }
}

refusals! {
    fn a_default_that_never_returns(x) = x + Stuck::default().0 => ["still runs", "impl Default"];
    fn a_default_that_changes(x) = x + Serial::default().0 => ["impl Default"];
    fn a_constructor(x) = Plain::new(x).0 => ["`new`", "#[device]"];
    fn a_function_named_like_an_operator(x) = Plain::mul(x, 3) => ["`mul`", "#[device]"];
    fn a_namesake_of_a_standard_function(x) = max(x, 1) => ["unmarked::max", "#[device]"];
    fn a_namesake_of_a_work_item_function(x) = x + local_id(0) as u32 => ["unmarked::local_id", "#[device]"];
    fn an_operator(x) = Plain(x) + Plain(1) => ["`add`", "#[device]"];
    fn an_operator_in_generic_code(x) = sum(Plain(x)) => ["`add`", "#[device]"];
    fn an_operator_by_its_name(x) = Plain(x).add(Plain(1)) => ["`add`", "#[device]"];
    fn an_operator_of_a_reference(x) = -&Plain(x) => ["`neg`", "#[device]"];
    fn an_operator_of_a_number(x) = x * Side::Left => ["`mul`", "#[device]"];
    fn a_method_of_a_number(x) = x.mul(Side::Left) => ["`mul`", "#[device]"];
    fn an_index(x) = Plain(x)[0] => ["`index`", "#[device]"];
    fn an_index_of_a_slice(x) = [x][..][Side::Left] => ["`index`", "#[device]"];
    fn a_conversion(x) = Plain::from(x).0 => ["`from`", "#[device]"];
    fn a_conversion_by_into(x) = { let plain: Plain = x.into(); plain.0 } => ["`into`", "#[device]"];
    fn an_impl_of_a_device_trait(x) = x.level() => ["`level`", "`u32`", "#[device]"];
    fn a_method_that_hides_a_device_traits(x) = Plain(x).level() => ["`level`", "#[device]"];
    fn a_method_that_hides_a_derived_one(x) = Derived(x).min(Derived(1)).0 => ["`min`", "#[device]"];

    fn one_under_bounds(x) = { let it = Bounded::<i8, 3>(x as i8); it.min(it).0 as u32 } => ["`min`", "#[device]"];
    fn one_of_a_single_instance(x) = { let it = Bounded::<u8, 1>(x as u8); it.max(it).0.into() } => ["`max`", "#[device]"];
    fn one_that_hides_a_generic_impl(x) = Bounded::<i16, 2>(x as i16).level() => ["`level`", "#[device]"];

    fn equality(x) = u32::from(Plain(x) == Plain(1)) => ["`eq` of `Plain`", "impl PartialEq"];
    fn equality_of_a_part(x) = u32::from(Derived(Plain(x)) != Derived(Plain(1))) => ["`eq` of `Plain`"];
    fn equality_with_a_reference(x) = u32::from(Derived(x) == &Derived(1)) => ["impl PartialEq"];
    fn equality_in_contains(x) = u32::from([Plain(1)].contains(&Plain(x))) => ["`eq` of `Plain`"];
    fn order_in_contains(x) = u32::from((Plain(1)..).contains(&Plain(x))) => ["`partial_cmp` of `Plain`"];
    fn a_derive_that_is_not_marked(x) = x + u32::from(Side::Left == Side::Left) => ["above the `#[derive]` of `Side`"];

    fn a_clone(x) = Plain(x).clone().0 => ["`clone` of `Plain`"];
    fn a_clone_of_a_part(x) = Some(Plain(x)).clone().unwrap().0 => ["`clone` of `Plain`"];
    fn a_clone_in_cloned(x) = Some(&Plain(x)).cloned().unwrap().0 => ["`clone` of `Plain`"];
    fn a_clone_in_fill(x) = { let mut all = [Plain(0); 2]; all.fill(Plain(x)); all[0].0 } => ["`clone` of `Plain`"];
    fn a_clone_of_a_capture(x) = { let it = Plain(x); (move || { it }.0).clone()() } => ["`clone` of `Plain`"];

    fn a_private_field_through_deref(x) = wrapped::wrap(x).0 => ["`Deref`"];
    fn an_argument_through_deref(x) = { let it = wrapped::wrap(x); second(&it) } => ["`Deref`"];
    fn a_variable_through_deref(x) = { let it = wrapped::wrap(x); let pair: &(u32, u32) = &it; pair.0 } => ["`Deref`"];
}

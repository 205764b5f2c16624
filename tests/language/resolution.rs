//! The user's code with the names of the standard library's. A call reaches what it reaches in rustc.

use crate::plain_cases;
use sopencl::prelude::*;

mod numbers {
    use super::*;

    /// Where a number has these itself, its own come first.
    #[device]
    trait Real: Copy {
        fn abs(self) -> Self;
        fn pow(self, exponent: u32) -> Self;
        fn add(self, other: Self) -> Self;
        fn signum(&self) -> Self;
    }

    macro_rules! reals {
        ($($ty:ty)*) => {$(
            #[device]
            impl Real for $ty {
                fn abs(self) -> Self { self + 100 }
                fn pow(self, exponent: u32) -> Self { self.pow(exponent) + 1 }
                fn add(self, other: Self) -> Self { self * other }
                fn signum(&self) -> Self { *self + 7 }
            }
        )*};
    }

    reals!(i32 u32);

    #[device]
    fn through_the_trait<T: Real>(value: T) -> T {
        value.abs().pow(1).add(value.signum())
    }

    plain_cases! {
        fn a_trait_on_numbers(x, _all, out: 7) {
            let signed = x as i32 - 9;
            let reference = &signed;
            *out = [
                signed.abs() as u32, x.abs(), x.pow(2), x.add(3), through_the_trait(signed) as u32,
                (signed.signum() * 1000 + reference.signum()) as u32, (reference.abs() + Real::abs(signed)) as u32,
            ];
        }
    }
}

mod arrays {
    use super::*;

    #[device]
    trait Vector {
        fn len(self) -> u32;
        fn first(&self) -> u32;
        fn reverse(&mut self);
        fn min(self, other: Self) -> Self;
        fn sum(&self) -> u32;
    }

    #[device]
    impl Vector for [f32; 2] {
        fn len(self) -> u32 {
            (self[0] * self[0] + self[1] * self[1]).sqrt() as u32
        }

        fn first(&self) -> u32 {
            self[1] as u32
        }

        fn reverse(&mut self) {
            self[0] = -self[0];
        }

        fn min(self, other: Self) -> Self {
            [self[0].min(other[0]), self[1].min(other[1])]
        }

        fn sum(&self) -> u32 {
            (self[0] + self[1]) as u32
        }
    }

    plain_cases! {
        fn a_trait_on_arrays(x, all, out: 6) {
            let mut vector = [3.0, x as f32];
            vector.reverse();
            let (own, of_slice) = (vector.len(), vector[..].len() as u32);
            *out = [own, of_slice, vector.first(), vector.min([0.0, 9.0])[1] as u32, vector.sum(), all.len() as u32];
        }
    }
}

#[device]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, DeviceCopy)]
#[repr(C)]
struct Bag(u32);

#[device]
impl Bag {
    fn iter(&self) -> u32 {
        self.0 + 1
    }

    fn unwrap(self) -> Self {
        Self(self.0 * 2)
    }

    fn zip(self, other: Self) -> Self {
        Self(self.0 ^ other.0)
    }

    fn to_vec(&self) -> [u32; 2] {
        [self.0; 2]
    }

    /// `Ord::min` takes its receiver by value, so a `Bag` itself comes to that first.
    fn min(&self, other: Self) -> Self {
        Self(self.0 + other.0)
    }

    fn max(self, other: Self) -> Self {
        Self(self.0 * other.0)
    }

    fn clone(&self) -> Self {
        Self(0)
    }

    fn into(self) -> u32 {
        self.0 + 5
    }

    const fn mul(a: u32, b: u32) -> u32 {
        a * b % 5
    }

    fn from_bits(bits: u32) -> u32 {
        !bits
    }
}

#[device]
fn larger<T: Ord>(a: T, b: T) -> T {
    a.max(b).clone()
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Dial(u32);

/// Only a receiver of just the declared form reaches these before the standard ones.
#[device]
impl Dial {
    const fn clone(&mut self, by: u32) -> &mut u32 {
        self.0 += by;
        &mut self.0
    }

    const fn into(&self) -> &u32 {
        &self.0
    }
}

mod own {
    use super::*;

    #[device]
    pub fn swap(a: &mut u32, b: &mut u32) {
        *a += *b;
    }

    #[device]
    pub fn size_of() -> u32 {
        9
    }

    #[derive(Clone, Copy, DeviceCopy)]
    #[repr(C)]
    pub struct Some(pub u32, pub u32);
}

mod prelude_names {
    use super::*;

    #[derive(Clone, Copy, DeviceCopy)]
    #[repr(C)]
    struct Option(u32);

    #[derive(Clone, Copy, DeviceCopy)]
    #[repr(C)]
    struct Box<T>(T, T);

    plain_cases! {
        fn tuple_structs(x, _all, out: 2) {
            let Option(inner) = Option(x + 1);
            *out = [inner, Box(x, 3).0 + Some(Option(2)).unwrap().0];
        }
    }
}

plain_cases! {
    fn methods_of_a_struct(x, _all, out: 8) {
        let (bag, four) = (Bag(x), Bag(4));
        *out = [
            bag.unwrap().zip(four).iter() + bag.to_vec()[1], bag.min(four).0, Bag::min(&bag, four).0, bag.max(four).0,
            larger(bag, four).0, bag.clone().0 + Clone::clone(&bag).0, bag.into(), Bag::mul(x, 3) ^ Bag::from_bits(x),
        ];
    }

    fn const_methods_with_the_names_of_traits(x, _all, out: 1) {
        let mut dial = Dial(x);
        let turned = (&mut dial).clone(2);
        *turned *= 3;
        let read = (&dial).into();
        out[0] = *read;
    }

    fn functions_and_types(x, _all, out: 4) {
        type u8 = u16;
        let (mut a, mut b) = (x, 3);
        own::swap(&mut a, &mut b);
        let own::Some(first, _) = own::Some(a, b);
        *out = [first, own::size_of(), (x * 100) as u8 as u32, std::cmp::min::<u32>(x, 4)];
    }

    fn an_item_hides_a_variable(x, _all, out: 2) {
        let limit = x;
        out[0] = limit;
        {
            static limit: u32 = 5;
            out[1] = limit;
        }
    }

    fn operators_by_their_names(x, _all, out: 2) {
        use std::ops::{AddAssign, BitXor, Not};
        let mut sum = x;
        sum.add_assign(4);
        *out = [sum.bitxor(&1), u32::from((x > 3).not())];
    }
}

//! `#[device] trait`, and the standard library's code that calls the user's.

use crate::plain_cases;
use sopencl::prelude::*;
use std::cmp::Ordering;
use std::ops::{Index, Range};

#[device]
trait Shape: Copy {
    type Area: Into<u32>;
    const SIDES: u32;

    fn area(self) -> Self::Area;

    fn doubled(self) -> u32 {
        2 * self.area().into()
    }

    fn score(&self, bonus: impl Into<u32>) -> u32 {
        self.doubled() + Self::SIDES + Self::base() + bonus.into()
    }

    fn base() -> u32 {
        1000
    }
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Square(u8);

#[device]
impl Shape for Square {
    type Area = u16;
    const SIDES: u32 = 4;

    fn area(self) -> u16 {
        u16::from(self.0) * u16::from(self.0)
    }
}

#[device]
impl<T: Into<u32>> Shape for (T, T) {
    type Area = u32;
    const SIDES: u32 = 3;

    fn area(self) -> u32 {
        self.0.into() * self.1.into()
    }

    fn doubled(self) -> u32 {
        self.area()
    }
}

#[device]
fn best<A: Shape, B: Shape>(a: A, b: B) -> u32 {
    a.score(1u8).max(B::score(&b, true))
}

#[device]
trait Row {
    fn at(&self, i: usize) -> u32;

    fn ends(&self) -> u32 {
        self.at(0) * 1000 + self.at(1)
    }
}

#[device]
impl Row for [u32] {
    fn at(&self, i: usize) -> u32 {
        self[i * (self.len() - 1)]
    }
}

#[device]
trait Cursor {
    fn take(&mut self) -> u32;
}

#[device]
impl Cursor for &[u32] {
    fn take(&mut self) -> u32 {
        let first = self[0];
        *self = &self[1..];
        first
    }
}

#[device]
trait Scale<By> {
    fn scale(self, by: By) -> u32;
}

#[device]
impl Scale<u8> for Square {
    fn scale(self, by: u8) -> u32 {
        u32::from(self.0) * u32::from(by)
    }
}

#[device]
impl Scale<bool> for Square {
    fn scale(self, by: bool) -> u32 {
        u32::from(self.0) << u32::from(by)
    }
}

/// Each method has the name of a standard one that rustc finds first, and other types.
#[device]
trait Behind<A> {
    fn cmp(&mut self, other: A) -> A;
    fn pow(&self, other: &A) -> u32;
    fn max(&self, other: u32) -> [A; 2];
}

#[device]
impl Behind<u8> for i64 {
    fn cmp(&mut self, other: u8) -> u8 {
        other + 1
    }

    fn pow(&self, other: &u8) -> u32 {
        u32::from(*other) + 2
    }

    fn max(&self, other: u32) -> [u8; 2] {
        [other as u8, 3]
    }
}

#[device]
trait Versioned {
    fn version(&self) -> u32 {
        7
    }
}

#[device]
impl<T> Versioned for T {}

/// The host may still use a trait without default methods through `dyn`.
const _: Option<(&dyn Cursor, &dyn Behind<u8>)> = None;

/// `PartialOrd` runs backwards, `Ord` goes by the low bits, and all multiples of 4 are equal.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Odd(u32);

#[device]
impl PartialEq for Odd {
    fn eq(&self, other: &Self) -> bool {
        self.0 % 4 == other.0 % 4
    }
}

#[device]
impl PartialEq<u32> for Odd {
    fn eq(&self, other: &u32) -> bool {
        self.0 == other + 1
    }
}

impl Eq for Odd {}

#[device]
impl PartialOrd for Odd {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        other.0.partial_cmp(&self.0)
    }
}

#[device]
impl Ord for Odd {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.0 % 8).cmp(&(other.0 % 8))
    }

    fn max(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

#[device]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, DeviceCopy)]
#[repr(C)]
struct Tagged<T>(bool, T);

#[derive(Copy, DeviceCopy)]
#[repr(C)]
struct Aged(u32);

#[device]
impl Clone for Aged {
    fn clone(&self) -> Self {
        Self(self.0 + 1)
    }
}

#[device]
impl Default for Aged {
    fn default() -> Self {
        Self(40)
    }
}

#[derive(Clone, Copy, DeviceCopy)]
enum End {
    Front,
    Back,
}

#[device]
impl Index<End> for [u32] {
    type Output = u32;
    fn index(&self, end: End) -> &u32 {
        &self[if let End::Front = end { 2 } else { self.len() - 1 }]
    }
}

#[device]
impl Index<Range<usize>> for Square {
    type Output = u8;
    fn index(&self, range: Range<usize>) -> &u8 {
        if range.start == 0 { &self.0 } else { &9 }
    }
}

#[device]
fn least<T: Ord>(a: T, b: T) -> T {
    a.min(b)
}

plain_cases! {
    fn default_methods(x, all, out: 5) {
        let square = Square(x as u8);
        *out = [square.score(3u32), (x, 2).score(0u8), best(square, (x as u8, 9)), Square::base(), all[0].version()];
    }

    fn traits_of_slices_and_references(x, all, out: 3) {
        let mut rest = &all[x as usize % 4..];
        *out = [all.ends() + [x, 1, 2].ends(), rest.take() * 100 + rest.take(), rest.len() as u32];
    }

    fn a_generic_trait_goes_by_its_arguments(x, _all, out: 2) {
        *out = [Square(x as u8).scale(3u8), Square(x as u8).scale(x > 3)];
    }

    fn a_generic_trait_behind_a_standard_method(x, _all, out: 6) {
        let (mut a, b) = (i64::from(x), 7);
        *out = [
            a.cmp(&b) as u32,
            a.pow(2) as u32,
            a.max(b) as u32,
            (&mut a).cmp(5).into(),
            (&a).pow(&9),
            Behind::max(&a, x)[0].into(),
        ];
    }

    fn the_standard_library_calls_the_users_order(x, _all, out: 8) {
        let (a, b) = (Odd(x), Odd(4));
        out[0] = a.min(b).0 + 1000 * least(a, b).0;
        out[1] = a.max(b).0 + 1000 * std::cmp::max(a, b).0;
        out[2] = a.clamp(Odd(31), Odd(2)).0;
        out[3] = u32::from((Odd(5)..Odd(1)).contains(&a)) + 2 * u32::from((..=b).contains(&a));
        out[4] = u32::from([Odd(1), Odd(6)].contains(&a)) + 2 * u32::from(a == 3) + 4 * u32::from(a != 3);
        out[5] = a.cmp(&b) as u32;
        out[6] = (&a).max(&b).0 + Ord::min(a, b).0;
        out[7] = u32::from(PartialOrd::lt(&a, &b)) + 2 * u32::from(a.ge(&b)) + 4 * u32::from(&&a == &&b);
    }

    fn aggregates_compare_their_parts_as_the_user_does(x, _all, out: 6) {
        let (a, b) = (Odd(x), Odd(4));
        out[0] = u32::from((1, a) == (1, b)) + 2 * u32::from((1, a) < (1, b)) + 4 * u32::from((x, a) <= (3, b));
        out[1] = u32::from([a, b] == [b, a]) + 2 * u32::from([a, b][..x as usize % 3] > [b][..]);
        out[2] = u32::from(Some(a) != Some(b)) + 2 * u32::from(None < Some(a));
        out[3] = u32::from(Tagged(true, a) >= Tagged(x > 1, b)) + 2 * u32::from(Tagged(true, a) == Tagged(true, b));
        out[4] = Tagged(false, a).cmp(&Tagged(false, b)) as u32;
        out[5] = Tagged(false, a).max(Tagged(false, b)).1.0 + (a, 1).min((b, 2)).1;
    }

    fn clone_default_and_index(x, all, out: 4) {
        out[0] = Aged(x).clone().0 + Clone::clone(&Aged(x)).0 + (&&Aged(x)).clone().0;
        out[1] = Aged::default().0 + <[Aged; 2]>::default()[1].0 + Tagged(true, x).clone().1;
        out[2] = all[if x > 3 { End::Front } else { End::Back }];
        out[3] = Square(5)[x as usize % 2..3].into();
    }
}

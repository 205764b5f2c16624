//! `Result`, `?`, `TryFrom`, and the combinators.

use crate::{assert_fails, plain_cases, refusals};
use sopencl::prelude::*;
use std::cmp::Ordering;
use std::convert::Infallible;
use std::num::TryFromIntError;

#[device]
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
enum Flaw {
    Odd,
    Large(u32),
    Narrow,
}

#[device]
impl From<TryFromIntError> for Flaw {
    fn from(_: TryFromIntError) -> Self {
        Self::Narrow
    }
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Even(u32);

impl Default for Even {
    fn default() -> Self {
        Self(42)
    }
}

#[device]
impl TryFrom<u32> for Even {
    type Error = Flaw;

    fn try_from(x: u32) -> Result<Self, Flaw> {
        if x % 2 == 1 { Err(Flaw::Odd) } else { Ok(Self(x)) }
    }
}

#[device]
impl From<Even> for u32 {
    fn from(even: Even) -> u32 {
        even.0 / 2
    }
}

#[device]
fn halve(x: u32) -> Result<u8, Flaw> {
    if x == 100 {
        Err(Flaw::Large(x))?;
    }
    let even: Even = x.try_into()?;
    Ok(u8::try_from(even.0 * 5)? / 10)
}

#[device]
fn code(result: Result<u8, Flaw>) -> u32 {
    match result {
        Ok(n) => n as u32,
        Err(Flaw::Large(n)) => 1000 + n,
        Err(Flaw::Odd) => 2000,
        Result::Err(Flaw::Narrow) => 3000,
    }
}

#[device]
fn widen<T, E: From<T>>(result: Result<u32, T>) -> Result<u32, E> {
    Ok(result? + 1)
}

#[device]
fn tail(all: &[u32], from: u32) -> Result<&[u32], &u32> {
    if from == 1 {
        return Ok(&[8, 9]);
    }
    all.get(from as usize..).ok_or(&all[3])
}

#[device]
fn flat(option: Option<u32>) -> u32 {
    option.unwrap_or(999)
}

#[device]
fn either(result: Result<u32, u32>) -> u32 {
    let (Ok(n) | Err(n)) = result;
    2 * n + result.is_err() as u32
}

plain_cases! {
    fn question_marks_convert_errors(x, all, out: 6) {
        out[0] = code(halve(x));
        out[1] = widen::<u8, u64>(if x > 4 { Err(x as u8) } else { Ok(x) }).unwrap_or_else(|wide| (wide << 20) as u32);
        let second = |from| -> Result<u32, &u32> { Ok(*tail(all, from)?.get(1).ok_or(&all[4])?) };
        out[2] = match second(x) { Ok(n) | Err(&n) => n };
        let sum = |x: u32| { let mut sum = 0; for k in 0..3 { sum += all.get(x as usize + k)?; } Some(sum) };
        out[3] = flat(sum(x));
        let Ok(wide) = u64::try_from(x);
        let sure: Result<u32, Infallible> = Ok(wide as u32);
        out[4] = match sure { Ok(n) => n, Err(never) => match never {} };
        out[5] = if x < 9 { Ok(x) } else { Err("too large") }.unwrap_or(0);
    }

    fn imports_may_rename_ok_and_err(x, _all, out: 1) {
        use Result::{Err as Good, Ok as Bad};
        out[0] = match if x < 5 { Good(x) } else { Bad(x as u8) } { Bad(n) => n as u32 + 500, Good(n) => n };
    }

    fn combinators_of_option(x, _all, out: 16) {
        let (a, b) = ((x % 2 == 0).then(|| 600 / (x + 1)), (x > 3).then_some(x));
        out[0] = flat(a.map(|n| n + 1)) + a.map_or(1, |n| n * 2) + b.map_or_else(|| 5, |n| 100 / n);
        out[1] = flat(a.and(b)) * 3 + flat(a.or(b));
        out[2] = flat(a.and_then(|n| n.checked_sub(50))) * 3 + flat(a.or_else(|| b));
        out[3] = flat(a.xor(b)) * 3 + flat(b.filter(|n| n % 3 == 1));
        let (left, right) = a.zip(b).unzip();
        out[4] = flat(left) * 3 + flat(right);
        out[5] = flat(a.map(|_| b).flatten());
        out[6] = either(a.ok_or(x)) * 3 + either(b.ok_or_else(|| x + 1));
        out[7] = a.unwrap_or_else(|| x) + b.unwrap_or_default() + b.map(|n| Even(n)).unwrap_or_default().0;
        out[8] = a.is_some_and(|n| n > 100) as u32 + 2 * b.is_none_or(|n| n > 10) as u32;
        let mut seen = 0;
        out[9] = flat(b.inspect(|n| seen = *n).as_ref().copied()) + seen;
        let mut c = a;
        if let Some(n) = c.as_mut() { *n += 1 }
        out[10] = flat(c.take()) + flat(c.replace(x + 1)) + flat(c);
        let (mut c, mut d, mut e) = (a, b, a.map(|n| Even(n)));
        *c.get_or_insert(x + 2) += 1;
        *d.get_or_insert_with(|| x * 2) += 1;
        out[11] = flat(c) * 3 + flat(d) + e.get_or_insert_default().0;
        out[12] = flat(d.take_if(|n| { *n += 1; *n > 7 })) * 3 + flat(d);
        *d.insert(x + 1) += 2;
        out[13] = flat(d);
        let mut lent = c.as_mut();
        lent.as_deref_mut().map(|n| *n += 5);
        out[14] = flat(lent.cloned());
        let r = &mut c;
        out[15] = flat(r.map(|n| { *r = None; n }).xor(c));
    }

    fn combinators_of_result(x, _all, out: 11) {
        let (a, b) = (if x % 2 == 0 { Ok(x) } else { Err(x + 1) }, if x > 3 { Ok(x * 2) } else { Err(7) });
        out[0] = either(a.map(|n| n + 1).map_err(|e| e * 3));
        out[1] = a.map_or(1, |n| n + 2) + b.map_or_else(|e| e, |n| n / 2);
        out[2] = either(a.and(b)) * 3 + either(a.or(b));
        out[3] = either(a.and_then(|n| b.map(|m| m + n))) * 3 + either(b.or_else(|e| a.map_err(|f| e + f)));
        out[4] = flat(a.ok()) * 3 + flat(a.err());
        out[5] = a.is_ok() as u32 + 2 * a.is_ok_and(|n| n > 3) as u32 + 4 * a.is_err_and(|e| e > 4) as u32;
        out[6] = if a.is_ok() { a.expect("even") } else { a.unwrap_err() } + b.unwrap_or_default();
        let (mut c, mut seen) = (a, 0);
        match c.as_mut() { Ok(n) => *n += 1, Err(e) => *e += 2 }
        out[7] = either(c.as_ref().copied().map_err(|e| *e).inspect(|n| seen = *n).inspect_err(|e| seen = e * 9)) + seen;
        out[8] = either(a.map(|_| b).flatten());
        out[9] = a.map(|_| b.ok()).transpose().map_or(5, |it| either(it));
        out[10] = either(a.ok().map(|_| b).transpose().map(|it| flat(it))) + (a < b) as u32;
    }

    fn payloads_without_a_description(x, _all, out: 4) {
        let add = (x > 3).then(|| move |n: u32| n + x);
        out[0] = add.map_or(0, |f| f(1));
        let chosen = if x % 2 == 0 { Err(x) } else { Ok(move || x * 3) };
        out[1] = match chosen { Ok(f) => f(), Err(n) => n };
        let scale = |by: Option<u32>| { let by = by?; Some(move |n: u32| n * by) };
        out[2] = scale(x.checked_sub(2)).filter(|f| f(1) != 5).map_or(1, |f| f(2));
        out[3] = if let Some(f) = false.then(|| move || x) { f() } else { 8 };
    }

    fn iterators_as_payloads(x, all, out: 4) {
        out[0] = (x > 3).then(|| all.iter().skip(x as usize % 4)).map_or(0, |rest| rest.sum());
        out[1] = all.get(x as usize..).map(|rest| rest.iter().map(|n| n + x)).and_then(|mut it| it.nth(1)).unwrap_or(1);
        let evens = |from| {
            let from = halve(from)? as usize;
            Ok(all.get(from..).ok_or(Flaw::Large(0))?.iter().filter(|n| *n % 2 == 0))
        };
        out[2] = match evens(x) { Ok(evens) => evens.count() as u32, Err(flaw) => code(Err(flaw)) };
        out[3] = (x % 2 == 0).then_some(0..x % 5).map(|range| range.rev()).map_or(9, |it| it.fold(0, |a, b| a * 5 + b));
    }

    fn constructors_as_functions(x, _all, out: 3) {
        let small = u8::try_from(x * 3).map_err(|_| x);
        out[0] = code(small.map_err(Flaw::Large));
        out[1] = flat(x.checked_sub(4).map(Some).flatten()) + either(x.checked_sub(2).map_or(Err(1), Ok));
        out[2] = small.map(u32::from).map(Even).map_or(0, |even| even.0) + small.ok().map(Ok::<u8, Flaw>).map_or(0, code);
    }

    fn combinators_of_ordering(x, _all, out: 3) {
        let (a, b) = ((x % 3).cmp(&1), x.cmp(&7));
        out[0] = (a.then(b) as i32 * 3 + a.reverse().then_with(|| b.reverse()) as i32) as u32;
        out[1] = u32::from_le_bytes([a.is_lt() as u8, a.is_le() as u8, a.is_gt() as u8, a.is_ge() as u8]);
        out[2] = b.is_eq() as u32 + 2 * b.is_ne() as u32 + 4 * (a.reverse() == Ordering::Less) as u32;
    }

    fn checked_conversions(x, all, out: 9) {
        let signed = x as i32 * 3 - 140;
        out[0] = i8::try_from(signed).map_or(999, |n| n as u32);
        out[1] = u8::try_from(signed).map_or(999, |n| n as u32) + u64::try_from(signed).is_ok() as u32;
        out[2] = i32::try_from(x << 24).unwrap_or(-1) as u32;
        let size: Result<usize, _> = (signed as i64).try_into();
        out[3] = size.unwrap_or(5) as u32;
        out[4] = char::try_from(x * 0x1200).map_or(1, |c| u8::try_from(c).map_or(c as u32, |_| 2));
        let some = &all[..x as usize % 5];
        out[5] = <[u32; 3]>::try_from(some).map_or(0, |three| three[2]);
        out[6] = some[..].try_into().map_or(0, |two: &[u32; 2]| two[1]);
        let mut bytes = x.to_le_bytes();
        let pair: &mut [u8; 2] = (&mut bytes[x as usize % 2..][..2]).try_into().unwrap();
        pair[1] = 9;
        out[7] = u32::from_le_bytes(bytes[..].try_into().unwrap());
        out[8] = Even::try_from(x).map_or(1, |even| u32::try_from(even).unwrap());
    }

    fn conversions_at_the_ends_of_each_range(x, _all, out: 11) {
        *out = [0; 11];
        for bit in [0, 7, 8, 15, 16, 31, 32, 63, 64, 127] {
            let near = (1i128 << bit).wrapping_sub(x as i128 % 2);
            let n = if x % 4 < 2 { near } else { !near };
            let fits = [
                u64::try_from(n).is_ok(), i64::try_from(n as u128).is_ok(), u128::try_from(n as i64).is_ok(),
                i128::try_from(n as u128).is_ok(), i32::try_from(n as i64).is_ok(), u32::try_from(n as isize).is_ok(),
                i16::try_from(n as u16).is_ok(), u16::try_from(n as i8).is_ok(), i8::try_from(n as usize).is_ok(),
                bool::try_from(n as i16).is_ok(), char::try_from((n as u32 >> 4).wrapping_add(0xd800 - x % 2)).is_ok(),
            ];
            for k in 0..11 {
                out[k] = out[k] * 2 + fits[k] as u32;
            }
        }
    }
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Unmarked(u32);

impl From<u8> for Unmarked {
    fn from(byte: u8) -> Self {
        Self(byte.into())
    }
}

impl TryFrom<u32> for Unmarked {
    type Error = ();

    fn try_from(x: u32) -> Result<Self, ()> {
        Ok(Self(x + 1))
    }
}

refusals! {
    fn a_conversion_of_an_error_needs_device(x) =
        (|| -> Result<u32, Unmarked> { Ok(x.checked_sub(1).ok_or(3u8)?) })().unwrap_or(0) => ["`from` has no hardware"];
    fn try_into_needs_device(x) = x.try_into().map_or(0, |it: Unmarked| it.0) => ["`try_into` has no hardware"];
    fn try_from_through_from_needs_device(x) = Unmarked::try_from(x as u8).map_or(0, |it| it.0) => ["no hardware"];
}

#[test]
fn unwrapping_an_error_faults() -> sopencl::Result<()> {
    #[kernel]
    fn narrow(values: &mut [u32]) {
        values[0] = u8::try_from(values[0]).unwrap().into();
    }
    let run = narrow::compile(&Config::default())?.simulate(NdRange::single(), (&mut [256],));
    assert_fails(run, ErrorKind::Panic, &["on an `Err` value"]);
    Ok(())
}

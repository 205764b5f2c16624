//! The kernel language means what the same Rust means. A case is a kernel and one call.
#![deny(warnings)]

mod aggregates;
mod calls;
mod closures;
mod control;
mod enums;
mod everyday;
mod frames;
mod higher_order;
mod iterators;
mod limits;
mod namesakes;
mod numbers;
mod order;
mod paths;
mod patterns;
mod printing;
mod ranges;
mod references;
mod resolution;
mod results;
mod sha256;
mod shared;
mod slices;
mod spelling;
mod traits;
mod unmarked;
mod wide;
mod wrappers;
mod zips;

use sopencl::__private::{Kernel, compile, front, source};
use sopencl::Result;
use sopencl::prelude::*;
use sopencl_compiler::ir;
use sopencl_runtime::Launch;

const FUEL: u64 = 10_000_000;
const INPUTS: [u32; 12] = [0, 1, 2, 3, 4, 5, 7, 12, 31, 64, 100, 255];

fn lower<K: Kernel>() -> Result<ir::Kernel> {
    let kernel = front::lower(&source::<K>()?)?;
    ir::verify(&kernel)?;
    Ok(kernel)
}

/// Holds the front end's IR, interpreted, to the native run.
#[track_caller]
fn interpret<K: Kernel>(range: NdRange, args: K::Args<'_>) -> Result<()> {
    let (kernel, mut launch) = (lower::<K>()?, Launch::new::<K>(range, args, false)?);
    let mut images = launch.images();
    ir::interpret(&kernel, &launch.geometry(), &mut images, FUEL)?;
    let expected = launch.run_native(FUEL)?.images;
    assert!(expected != launch.images(), "the kernel changed nothing");
    if let Some(found) = launch.first_difference(&expected, &images) {
        panic!("`{}[{}]` is {}, not {}", found.buffer, found.index, found.actual, found.expected);
    }
    launch.write_back(&images);
    Ok(())
}

/// Runs a kernel of the form `fn(x: &[u32], out: &mut [[u32; N]])`, as IR and in hardware, and gives `out`.
#[track_caller]
fn check<K, const N: usize>() -> Result<Vec<[u32; N]>>
where
    K: for<'a> Kernel<Args<'a> = (&'a [u32], &'a mut [[u32; N]])>,
{
    let x = INPUTS;
    let (range, mut out) = (NdRange::over(x.len()), vec![[77; N]; x.len()]);
    interpret::<K>(range, (&x, &mut out.clone()))?;
    compile::<K>(&Config::default())?.verify(range, (&x, &mut out))?;
    Ok(out)
}

/// Makes a test of each body, which sees an input `$x` among `$all`, and fills the array `$out`.
macro_rules! cases {
    ($(fn $name:ident($x:ident, $all:ident, $out:ident: $n:literal) $body:block)*) => {$(
        #[test]
        fn $name() -> sopencl::Result<()> {
            #[kernel]
            #[allow(clippy::all, reason = "a case spells things oddly on purpose")]
            fn case($all: &[u32], rows: &mut [[u32; $n]]) {
                let ($x, $out) = ($all[global_id(0)], &mut rows[global_id(0)]);
                $body
            }
            crate::check::<case, $n>().map(drop)
        }
    )*};
}
use cases;

/// The same, and each body also runs as a plain function that no attribute has touched.
macro_rules! plain_cases {
    ($(fn $name:ident($x:ident, $all:ident, $out:ident: $n:literal) $body:block)*) => {$(
        #[test]
        #[allow(warnings, clippy::all, reason = "a case spells things oddly on purpose")]
        fn $name() -> sopencl::Result<()> {
            #[kernel]
            fn case($all: &[u32], rows: &mut [[u32; $n]]) {
                let ($x, $out) = ($all[global_id(0)], &mut rows[global_id(0)]);
                $body
            }
            fn plain($x: u32, $all: &[u32], $out: &mut [u32; $n]) $body
            for (x, row) in crate::INPUTS.into_iter().zip(crate::check::<case, $n>()?) {
                let mut expected = [77; $n];
                plain(x, &crate::INPUTS, &mut expected);
                assert_eq!(row, expected, "for {x}");
            }
            Ok(())
        }
    )*};
}
use plain_cases;

/// Makes a test of each expression that `compile` must refuse with these words.
macro_rules! refusals {
    ($(fn $name:ident($x:ident) = $body:expr => $words:expr;)*) => {$(
        #[test]
        fn $name() {
            #[kernel]
            fn case(out: &mut [u32]) {
                let $x = out[0];
                out[0] = $body;
            }
            crate::assert_fails_in(file!(), crate::lower::<case>(), ErrorKind::Unsupported, &$words);
        }
    )*};
}
use refusals;

/// The error must have this kind, this file's name and each of `words`.
#[track_caller]
fn assert_fails<T>(result: Result<T>, kind: ErrorKind, words: &[&str]) {
    assert_fails_in(std::panic::Location::caller().file(), result, kind, words);
}

#[track_caller]
fn assert_fails_in<T>(file: &str, result: Result<T>, kind: ErrorKind, words: &[&str]) {
    let Err(error) = result else { panic!("expected {kind:?}") };
    assert_eq!(error.kind(), kind, "{error}");
    for word in words.iter().chain([&file]) {
        assert!(error.to_string().contains(word), "no {word:?} in: {error}");
    }
}

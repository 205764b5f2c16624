//! The number types of other crates give the bits that those crates' own code gives.
#![deny(warnings)]

mod area;
mod complex;
mod conversions;
mod fixed_point;
mod halves;
mod iterators;
mod narrow;
mod resolution;
mod units;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use sopencl::__private::{Kernel, compile, front, source};
use sopencl::Result;
use sopencl::prelude::*;
use sopencl_compiler::interface::bytes::{first_difference, show};
use sopencl_compiler::ir;
use sopencl_runtime::Launch;

/// How many of a case's inputs go through the simulated hardware.
const SIMULATED: usize = 200;

/// A value from any words, which each type cuts to its own width.
fn of_words<T: DeviceCopy>(words: impl IntoIterator<Item = u64>) -> T {
    T::take_words(&mut words.into_iter())
}

/// Every value of a type whose scalars have `bits` bits each, or every combination of such values.
fn every<T: DeviceCopy>(bits: u32) -> Vec<T> {
    let scalars = T::device_type().scalars().len() as u32;
    (0..1u64 << (bits * scalars)).map(|count| of_words((0..scalars).map(|at| count >> (at * bits)))).collect()
}

/// Values whose scalars are often zero, small, near a limit or a tie, or a long run of one bit.
fn awkward<T: DeviceCopy>(count: usize) -> Vec<T> {
    let mut random = SmallRng::seed_from_u64(18);
    let mut word = |bits: u32| {
        let (any, place) = (random.random::<u64>(), random.random_range(0..bits));
        let word = match random.random_range(0..8) {
            0 => any % 3,
            1 => (1 << (bits - 1)) + any % 2,
            2 => (1 << place) - any % 2,
            3 => any << place,
            4 | 5 => any >> (63 - place),
            _ => any,
        };
        if random.random() { word } else { word.wrapping_neg() }
    };
    let scalars = T::device_type().scalars();
    (0..count).map(|_| of_words(scalars.iter().map(|(scalar, _)| word(scalar.bits())))).collect()
}

/// What the front end's IR gives for each input.
fn interpret<K, X: DeviceCopy, Y: DeviceCopy>(inputs: &[X]) -> Result<Vec<Y>>
where
    K: for<'a> Kernel<Args<'a> = (&'a [X], &'a mut [Y])>,
{
    let kernel = front::lower(&source::<K>()?)?;
    ir::verify(&kernel)?;
    let mut outputs = vec![of_words([]); inputs.len()];
    let mut launch = Launch::new::<K>(NdRange::over(inputs.len()), (inputs, &mut outputs), false)?;
    let mut images = launch.images();
    ir::interpret(&kernel, &launch.geometry(), &mut images, u64::MAX)?;
    launch.write_back(&images);
    drop(launch);
    Ok(outputs)
}

#[track_caller]
fn assert_same<X: DeviceCopy, Y: DeviceCopy>(inputs: &[X], outputs: &[Y], plain: impl Fn(X) -> Y) {
    let expected: Vec<Y> = inputs.iter().copied().map(plain).collect();
    if let Some(at) = first_difference(outputs, &expected) {
        panic!("{}\ngives {}\n  not {}", show(&inputs[at]), show(&outputs[at]), show(&expected[at]));
    }
}

/// Holds the hardware to the native run, on inputs from all over the list.
fn simulate<K, X: DeviceCopy, Y: DeviceCopy>(inputs: &[X]) -> Result<()>
where
    K: for<'a> Kernel<Args<'a> = (&'a [X], &'a mut [Y])>,
{
    let some: Vec<X> = inputs.iter().copied().step_by((inputs.len() / SIMULATED) | 1).collect();
    let mut outputs = vec![of_words([]); some.len()];
    compile::<K>(&Config::default())?.verify(NdRange::over(some.len()), (&some, &mut outputs)).map(drop)
}

/// Makes a module of each function, with the same body as a kernel and as plain Rust.
macro_rules! cases {
    ($(fn $name:ident<$($T:ident: $bound:path),*>($x:tt: $X:ty) -> $Y:ty $body:block)*) => {$(
        #[allow(dead_code, clippy::all, reason = "a case spells things oddly on purpose")]
        mod $name {
            use super::*;

            #[kernel]
            pub fn case<$($T: $bound),*>(inputs: &[$X], outputs: &mut [$Y]) {
                let $x = inputs[global_id(0)];
                outputs[global_id(0)] = $body;
            }

            pub fn interpret<$($T: $bound + DeviceCopy),*>(inputs: &[$X]) -> Result<Vec<$Y>> {
                crate::interpret::<case<$($T),*>, _, _>(inputs)
            }

            /// Holds the front end's IR to plain Rust.
            #[track_caller]
            pub fn check<$($T: $bound + DeviceCopy),*>(inputs: &[$X]) -> Result<()> {
                crate::assert_same(inputs, &interpret::<$($T),*>(inputs)?, |$x: $X| -> $Y { $body });
                Ok(())
            }

            /// The same, and holds the hardware to the native run.
            #[track_caller]
            pub fn verify<$($T: $bound + DeviceCopy),*>(inputs: &[$X]) -> Result<()> {
                check::<$($T),*>(inputs)?;
                crate::simulate::<case<$($T),*>, _, _>(inputs)
            }
        }
    )*};
}
use cases;

/// The `wrapping_`, `saturating_`, `checked_` and `overflowing_` form of a method.
type Forms<T> = (T, T, Option<T>, (T, bool));

#[track_caller]
fn assert_fails<T>(result: Result<T>, kind: ErrorKind, words: &str) {
    let Err(error) = result else { panic!("expected {kind:?}") };
    assert!(error.kind() == kind && error.to_string().contains(words), "{error}");
}

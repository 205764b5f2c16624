//! What `compile` refuses, and the faults that the front end checks for.

use crate::{assert_fails, refusals};
use sopencl::Result;
use sopencl::prelude::*;

#[device]
fn ping(x: u32) -> u32 {
    if x == 0 { 0 } else { pong(x - 1) }
}

#[device]
fn pong(x: u32) -> u32 {
    ping(x) + 1
}

macro_rules! eightfold {
    ($last:ident) => {
        #[device]
        fn $last(x: u32) -> u32 {
            x ^ x >> 3 ^ x << 5
        }
    };
    ($first:ident $next:ident $($rest:ident)*) => {
        #[device]
        fn $first(x: u32) -> u32 {
            $next($next($next($next($next($next($next($next(x))))))))
        }
        eightfold!($next $($rest)*);
    };
}

eightfold!(d0 d1 d2 d3 d4 d5 d6 d7 d8 d9);

refusals! {
    fn recursion(x) = ping(x) => ["`ping` is recursive"];
    fn endless_inlining(x) = d0(x) => ["operations"];
    fn a_huge_array(x) = [x; 1 << 28][x as usize] => ["bytes on chip"];
}

#[kernel]
#[rustfmt::skip]
fn many(
    a0: u8, a1: u8, a2: u8, a3: u8, a4: u8, a5: u8, a6: u8, a7: u8, a8: u8, a9: u8, b0: u8, b1: u8, b2: u8, b3: u8,
    b4: u8, b5: u8, b6: u8, b7: u8, b8: u8, b9: u8, c0: u8, c1: u8, c2: u8, c3: u8, c4: u8, c5: u8, c6: u8, c7: u8,
    c8: u8, c9: u8, d0: u8, d1: u8, d2: u8, out: &mut [[u8; 33]],
) {
    out[0] = [
        a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, b0, b1, b2, b3, b4, b5, b6, b7, b8, b9, c0, c1, c2, c3, c4, c5, c6, c7,
        c8, c9, d0, d1, d2,
    ];
}

#[test]
#[rustfmt::skip]
fn a_kernel_has_more_parameters_than_a_tuple_has_fields() -> Result<()> {
    let mut out = [[0; 33]];
    many::compile(&Config::default())?.verify(NdRange::single(), (
        0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29,
        30, 31, 32, &mut out,
    ))?;
    assert_eq!(out[0], std::array::from_fn(|at| at as u8));
    Ok(())
}

#[kernel]
fn faulty(which: u32, zero: i32, out: &mut [i32]) {
    let (table, far) = ([[1; 3]; 3], (1 << 32) + zero as usize);
    out[0] = match which {
        0 => table[0][3 + zero as usize],
        1 => out[far],
        2 => out[1 + zero as usize..zero as usize].len() as i32,
        3 => (i32::MIN + zero) % (zero - 1),
        4 => 7i32.wrapping_div(zero),
        5 => zero.checked_sub(i32::MIN).unwrap(),
        6 => 1.clamp(2, zero),
        7 => {
            out.copy_from_slice(&table[0]);
            0
        }
        _ => {
            for _ in (0..3).step_by(zero as usize) {}
            0
        }
    };
}

#[test]
fn hardware_faults_where_rust_panics() -> Result<()> {
    use ErrorKind::{Arithmetic, OutOfBounds, Panic};
    let design = faulty::compile(&Config::default())?;
    let expected = [
        (OutOfBounds, "`table`"),
        (OutOfBounds, "`out`"),
        (OutOfBounds, "`out`"),
        (Arithmetic, "MIN / -1"),
        (Arithmetic, "by zero"),
        (Panic, "None"),
        (Panic, "clamp"),
        (Panic, "copy_from_slice"),
        (Panic, "step_by"),
    ];
    for (which, (kind, word)) in (0..).zip(expected) {
        assert_fails(design.simulate(NdRange::single(), (which, 0, &mut [0; 2])), kind, &[word]);
    }
    Ok(())
}

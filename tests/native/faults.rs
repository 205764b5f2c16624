//! Panics, endless loops and divergent barriers.

use crate::{assert_fails, marked};
use sopencl::prelude::*;

#[device]
fn nth(values: &[u32], n: usize) -> u32 {
    values[n] // in a helper
}

#[kernel]
fn faulty(mistake: u32, n: usize, input: &[u32], output: &mut [u32]) {
    output[0] = 1;
    let table = [[1, 2], [3, 4]];
    let word = n as u32;
    match mistake {
        0 => output[n] = 2,                                     // store
        1 => output[0] = nth(&input[1..], n),                   // helper
        2 => output[0] = table[1][n],                           // private
        3 => output[1..n].fill(0),                              // subslice
        4 => output.swap(0, n),                                 // swap
        5 => output[0] /= word - 9,                             // divide
        6 => output[0] = word.rem_euclid(word - 9),             // method
        7 => output[0] = (i32::MIN % (8 - word as i32)) as u32, // lowest
        8 => assert!(input[0] == word),                         // assert
        9 => panic!("attempt to use {word}"),                   // panic
        10 => output[0] = word.clamp(word, 0),                  // clamp
        11 => output.copy_from_slice(&input[1..]),              // copy
        12 => output[0] = input.split_at(n).0[0],               // split
        _ => output[0] = word * u32::MAX,                       // overflow
    }
}

#[test]
fn a_panic_gets_its_kind_line_and_buffer() {
    use ErrorKind::{Arithmetic, OutOfBounds, Panic};
    let cases = [
        (OutOfBounds, "store", "`output`: the index is 9 and the length 3"),
        (OutOfBounds, "in a helper", "`values`, which refers to `input`"),
        (OutOfBounds, "private", "`table`"),
        (OutOfBounds, "subslice", "`output`"),
        (OutOfBounds, "swap", "`output`"),
        (Arithmetic, "divide", "by zero"),
        (Arithmetic, "method", "zero"),
        (Arithmetic, "lowest", "overflow"),
        (Panic, "assert", "assertion failed: input[0] == word"),
        (Panic, "panic", "attempt to use 9"),
        (Panic, "clamp", "min"),
        (Panic, "copy", "length (2) does not match"),
        (OutOfBounds, "split", "`split_at`"),
    ];
    let mut output = [7; 3];
    for (mistake, (kind, mark, words)) in (0..).zip(cases) {
        let result = faulty::run_native(NdRange::single(), (mistake, 9, &[0; 3], &mut output));
        assert_fails(result, kind, &[&marked!("faults.rs", mark), words, "work-item 0"]);
    }
    assert_eq!(output, [7; 3]);
}

#[test]
fn overflow_follows_the_profile() {
    let mut output = [0];
    let result = faulty::run_native(NdRange::single(), (13, 9, &[], &mut output));
    if cfg!(debug_assertions) {
        assert_fails(result, ErrorKind::Arithmetic, &[&marked!("faults.rs", "overflow"), "wrapping_"]);
    } else {
        assert_eq!(output, [9_u32.wrapping_neg()]);
    }
}

#[test]
fn a_helper_on_the_host_panics_as_plain_rust() {
    assert!(faulty::run_native(NdRange::single(), (0, 9, &[], &mut [0])).is_err());
    let payload = std::panic::catch_unwind(|| nth(&[1], 4)).unwrap_err();
    assert!(payload.downcast_ref::<String>().is_some_and(|text| text.starts_with("index out of bounds")));
}

#[device]
fn synchronize() {
    barrier(); // shared barrier
}

#[kernel(group = [4])]
fn divergent(mistake: u32) {
    let is_low = local_id(0) < 2;
    if mistake == 0 && is_low {
        barrier(); // lone barrier
    } else if mistake == 1 && is_low {
        barrier(); // low barrier
    } else if mistake == 1 {
        barrier(); // high barrier
    } else if mistake == 2 && is_low {
        synchronize();
    } else if mistake == 2 {
        synchronize();
    }
}

#[test]
fn work_items_must_meet_at_one_barrier() {
    let check = |mistake, words: &[&str]| {
        assert_fails(divergent::run_native(NdRange::over(4), (mistake,)), ErrorKind::DivergentBarrier, words);
    };
    check(0, &[&marked!("faults.rs", "lone barrier"), "work-item 0", "returned"]);
    check(1, &[&marked!("faults.rs", "low barrier"), &marked!("faults.rs", "high barrier"), "work-item 2"]);
    check(2, &[&marked!("faults.rs", "shared barrier"), "another call"]);
}

#[device]
fn ping(n: u32) -> u32 {
    pong(n)
}

#[device]
fn pong(n: u32) -> u32 {
    if n == 0 { 0 } else { ping(n) }
}

#[kernel]
fn recursive(out: &mut [u32]) {
    out[0] = ping(1);
}

#[test]
fn mutual_recursion_is_an_error_and_not_a_stack_overflow() {
    assert_fails(recursive::run_native(NdRange::single(), (&mut [0],)), ErrorKind::Unsupported, &["recursive"]);
}

#[rustfmt::skip]
#[kernel(group = [2])]
fn endless(flag: &[u32]) {
    while flag[0] == 0 { // endless
        barrier();
    }
}

#[test]
fn fuel_ends_an_endless_loop() -> sopencl::Result<()> {
    let launch = sopencl_runtime::Launch::new::<endless>(NdRange::over(2), (&[0],), true)?;
    assert_fails(launch.run_native(1000), ErrorKind::Timeout, &[&marked!("faults.rs", "endless"), "1000"]);
    Ok(())
}

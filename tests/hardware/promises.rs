//! `#[ii(n)]`.

use crate::common::*;
use sopencl::{Kernel, Result, prelude::*};

#[track_caller]
fn assert_refused<K: Kernel>(compiled: Result<Design<K>>, said: &[&str]) {
    let Err(error) = compiled else { panic!("it compiles") };
    let says_all = said.iter().all(|words| error.to_string().contains(words));
    assert!(error.kind() == ErrorKind::Unsupported && says_all, "{error}");
}

#[kernel(group = [1])]
fn total<const II: usize>(x: &[f32], out: &mut [f32]) {
    let mut sum = 0.0;
    #[ii(II)]
    for &term in x {
        sum += term;
    }
    out[0] = sum;
}
const TOTAL_LOOP: u32 = line!() - 5;

#[test]
fn a_recurrence_breaks_a_promise_that_is_shorter() -> Result<()> {
    let place = format!("{}:{TOTAL_LOOP}: `#[ii(1)]`", file!());
    assert_refused(total::<1>::compile(&Config::default()), &[&place, "through `sum`", "float_add"]);
    let run = total::<8>::compile(&Config::default())?.verify(NdRange::single(), (&floats(500, 1), &mut [0.0]))?;
    assert!(run.cycles() < 500 * 8);
    Ok(())
}

#[test]
fn an_interval_of_zero_is_refused() {
    assert_refused(total::<0>::compile(&Config::default()), &["out of range"]);
}

#[device]
fn add_all(a: &[u32], b: &[u32], out: &mut [u32]) {
    let mut i = 0;
    #[ii(1)]
    while i < out.len() {
        out[i] = a[i] ^ b[i];
        i += 1;
    }
}

#[kernel(group = [1])]
fn combine(a: &[u32], b: &[u32], out: &mut [u32]) {
    add_all(a, b, out);
}

#[test]
fn settings_can_break_a_helpers_promise() -> Result<()> {
    let x = Vec::from_iter(0..2000);
    let run = combine::compile(&Config::default())?.verify(NdRange::single(), (&x, &x, &mut [0; 2000]))?;
    assert!(run.cycles() < 2300);
    assert_refused(combine::compile(&Config::default().target_ii(2)), &["II 2", "target_ii(2)"]);
    assert_refused(combine::compile(&Config::default().bus_bits(32)), &["II 2", "the bus"]);
    Ok(())
}

#[test]
fn a_chain_through_memory_counts() {
    #[kernel(group = [1])]
    fn follow(next: &[u32], steps: usize, out: &mut [u32]) {
        let mut at = 0;
        #[ii(2)]
        for _ in 0..steps {
            at = next[at as usize];
        }
        out[0] = at;
    }
    assert_refused(follow::compile(&Config::default()), &["load of `next`"]);
}

#[test]
fn sums_that_take_turns_keep_it() -> Result<()> {
    #[kernel(group = [1])]
    fn row_sums<const OUTER: usize>(rows: &[[f32; 40]], sums: &mut [f32]) {
        #[ii(OUTER)]
        for row in 0..sums.len() {
            let mut sum = 0.0;
            #[ii(1)]
            for column in 0..40 {
                sum += rows[row][column];
            }
            sums[row] = sum;
        }
    }
    row_sums::<40>::compile(&Config::default())?;
    assert_refused(row_sums::<39>::compile(&Config::default()), &["`#[ii(39)]`", "II 40", "inner loop"]);
    Ok(())
}

#[test]
fn an_unrolled_loop_is_judged_by_the_iterations_of_the_source() -> Result<()> {
    #[kernel(group = [1])]
    fn widen<const II: usize>(x: &[u64], y: &mut [u64]) {
        #[unroll(4)]
        #[ii(II)]
        for i in 0..x.len() {
            let mut word = x[i];
            #[ii(1)]
            for _ in 0..3 {
                word ^= word << 7;
            }
            y[i] = word;
        }
    }
    let narrow = Config::default().bus_bits(32);
    widen::<2>::compile(&narrow)?;
    assert_refused(widen::<1>::compile(&narrow), &["the bus"]);
    Ok(())
}

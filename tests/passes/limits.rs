//! Which loops unroll, and how large a kernel may grow.

use crate::stages;
use sopencl::__private::Kernel;
use sopencl::{Result, prelude::*};
use sopencl_compiler::ir::{self, StmtKind};

/// How many sequential loops and private arrays the passes leave.
fn loops_and_arrays<K: Kernel>() -> Result<(usize, usize)> {
    let (_, kernel) = stages::<K>(&Config::default())?.pop().unwrap();
    let mut loops = 0;
    ir::walk(&kernel.body, &mut |stmt| {
        loops += usize::from(matches!(&stmt.kind, StmtKind::Loop(repeat) if repeat.is_sequential()));
    });
    Ok((loops, kernel.memories.values().filter(|memory| memory.is_private()).count()))
}

#[kernel]
fn square_filter<const N: usize>(image: &[f32], taps: &[f32], out: &mut [f32]) {
    let mut sum = 0.0;
    for dy in 0..N {
        for dx in 0..N {
            sum += taps[dy * N + dx] * image[global_id(0) + dy * 100 + dx];
        }
    }
    out[global_id(0)] = sum;
}

#[kernel]
fn unroll_forbidden(out: &mut [u32]) {
    #[unroll(1)]
    for k in 0..2 {
        out[k] = 1;
    }
}

#[kernel]
fn unroll_unknown(out: &mut [u32]) {
    #[unroll]
    for word in out.iter_mut() {
        *word = 1;
    }
}

#[test]
fn only_short_constant_loops_unroll_unasked() -> Result<()> {
    assert_eq!(loops_and_arrays::<square_filter<3>>()?, (0, 0));
    assert_eq!(loops_and_arrays::<square_filter<5>>()?, (0, 0));
    assert_eq!(loops_and_arrays::<square_filter<8>>()?, (1, 0));
    assert_eq!(loops_and_arrays::<square_filter<16>>()?, (2, 0));
    assert_eq!(loops_and_arrays::<unroll_forbidden>()?, (1, 0));
    assert_eq!(loops_and_arrays::<unroll_unknown>()?, (1, 0));
    Ok(())
}

#[kernel]
fn copy_then_index<const IS_CONSTANT: bool>(x: &[u32], out: &mut [u32]) {
    let mut own = [0; 20];
    for k in 0..20 {
        own[k] = x[global_id(0) * 20 + k];
    }
    out[global_id(0)] = own[if IS_CONSTANT { 7 } else { x[0] as usize }];
}

#[test]
fn a_copy_unrolls_only_if_its_array_then_becomes_values() -> Result<()> {
    assert_eq!(loops_and_arrays::<copy_then_index<true>>()?, (0, 0));
    assert_eq!(loops_and_arrays::<copy_then_index<false>>()?, (2, 1));
    Ok(())
}

const OUTER_LINE: u32 = line!() + 5;
#[kernel]
fn rounds<const OUTER: u32, const INNER: u32>(v: &mut [u32]) {
    let mut word = v[global_id(0)];
    #[unroll]
    for i in 0..OUTER {
        #[unroll]
        for k in 0..INNER {
            word = word.wrapping_mul(word) ^ i ^ k;
        }
    }
    v[global_id(0)] = word;
}

#[test]
fn too_much_unrolling_is_refused() {
    let refusal = |result: Result<Vec<_>>| {
        let error = result.expect_err("the kernel is too large");
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        error.to_string()
    };
    let default = Config::default();
    assert!(refusal(stages::<rounds<4_000_000_000, 2>>(&default)).contains(&format!("limits.rs:{OUTER_LINE}")));
    assert!(refusal(stages::<rounds<1000, 1000>>(&default)).contains("#[unroll(4)]"));
}

#[test]
fn lanes_stop_short_of_a_huge_kernel() -> Result<()> {
    let stages = stages::<rounds<30, 30>>(&Config::default().lanes(1024).bus_bits(512))?;
    assert!(stages.last().unwrap().1.to_string().contains(" by 8)"), "the bus could feed 16");
    Ok(())
}

#[kernel(group = [256])]
fn hoard(v: &mut [u8]) {
    let mut own = [0; 5000];
    own[usize::from(v[local_id(0)])] = 1;
    barrier();
    v[local_id(0)] = own[local_id(0)];
}

#[test]
fn a_huge_array_across_a_barrier_is_refused() {
    let error = stages::<hoard>(&Config::default()).expect_err("the contexts are too large");
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains("`own` lives across a barrier"), "{error}");
}

//! The floor that the native run counts, against counts worked out from the kernels.

use crate::common::words;
use sopencl::{Result, prelude::*};

#[kernel]
fn nested(out: &mut [u32], rounds: u32) {
    let mut x = global_id(0) as u32;
    for round in 0..rounds {
        #[unroll(2)]
        for step in 0..round {
            x ^= step;
        }
        for shift in 1..9 {
            x ^= x >> shift;
        }
    }
    out[global_id(0)] = x;
}

#[test]
fn is_the_busiest_loop_over_what_starts_in_a_cycle() -> Result<()> {
    for (lanes, rounds, floor) in [(1, 0, 16), (1, 3, 16 * 3), (1, 9, 16 * 36 / 2), (4, 9, 16 * 36 / 8)] {
        let design = nested::compile(&Config::default().lanes(lanes))?;
        assert_eq!(design.verify(NdRange::over(16), (&mut [0; 16], rounds))?.floor(), Some(floor));
        assert_eq!(design.simulate(NdRange::over(16), (&mut [0; 16], rounds))?.floor(), None);
    }
    Ok(())
}

#[kernel]
fn blend(a: &[u32], b: &[u32], out: &mut [u32]) {
    let i = global_id(0);
    out[i] = a[i] ^ a[i / 2] ^ b[i / 4];
    out[i] ^= 1;
}

#[test]
fn counts_each_bus_word_once() -> Result<()> {
    let design = blend::compile(&Config::default().bus_bits(32))?;
    let run = design.verify(NdRange::over(64), (&words(1000, 1), &words(1000, 2), &mut [0; 64]))?;
    assert_eq!(run.floor(), Some(64 + 16));
    Ok(())
}

#[kernel(group = [8])]
fn triangle(out: &mut [u32; 8], rounds: usize) {
    for round in 0..rounds {
        if local_id(0) <= round {
            out[local_id(0)] += 1;
        }
        barrier();
    }
}

#[test]
fn leaves_out_iterations_that_only_wait() -> Result<()> {
    let run = triangle::compile(&Config::default())?.verify(NdRange::new(8, 8), (&mut [0; 8], 8))?;
    assert_eq!(run.floor(), Some((1..=8).sum()));
    Ok(())
}

//! Blocked LU decomposition, with the kernels of the `lud` example. Checked against Gaussian elimination.

#[path = "../../lud/kernels.rs"]
pub mod kernels;

use crate::bench::{Bench, Outcome, expect_equal, random};
use kernels::{B, lud_diagonal, lud_internal, lud_perimeter};
use rand::Rng;
use sopencl::prelude::*;

pub fn run(bench: &mut Bench) -> Outcome {
    let n = bench.size(48, 256);
    bench.problem = format!("{n} × {n}");
    // A heavy diagonal makes pivoting needless.
    let mut random = random();
    let mut m: Vec<f32> =
        (0..n * n).map(|at| if at % (n + 1) == 0 { n as f32 } else { random.random_range(-1.0..1.0) }).collect();
    let expected = bench.on_cpu(|| eliminate(m.clone(), n));

    let diagonal = bench.compile(lud_diagonal::compile)?;
    let perimeter = bench.compile(lud_perimeter::compile)?;
    let internal = bench.compile(lud_internal::compile)?;
    for at in (0..n).step_by(B) {
        let rest = n - at - B;
        bench.launch(&diagonal, NdRange::new(B, B), (&mut m, n, at))?;
        if rest > 0 {
            bench.launch(&perimeter, NdRange::new(2 * rest, 2 * B), (&mut m, n, at))?;
            bench.launch(&internal, NdRange::new([rest, rest], [B, B]), (&mut m, n, at))?;
        }
    }
    expect_equal("factors", &m, &expected)
}

fn eliminate(mut m: Vec<f32>, n: usize) -> Vec<f32> {
    for k in 0..n {
        let (above, below) = m.split_at_mut((k + 1) * n);
        let pivot = &above[k * n..];
        for row in below.chunks_mut(n) {
            let factor = row[k] / pivot[k];
            row[k] = factor;
            row[k + 1..].iter_mut().zip(&pivot[k + 1..]).for_each(|(entry, above)| *entry -= factor * above);
        }
    }
    m
}

//! LU decomposition, blocked and in place.

#[path = "../../examples/lud/kernels.rs"]
mod kernels;

use crate::common::floats;
use kernels::{B, lud_diagonal, lud_internal, lud_perimeter};
use sopencl::{Result, prelude::*};

#[kernel(group = [32])]
fn lud_in_place(m: &mut [f32], n: usize) {
    let me = local_id(0);
    for k in 0..n {
        for row in (k + 1 + me..n).step_by(32) {
            m[row * n + k] /= m[k * n + k];
        }
        barrier();
        for row in k + 1..n {
            for col in (k + 1 + me..n).step_by(32) {
                m[row * n + col] -= m[row * n + k] * m[k * n + col];
            }
        }
        barrier();
    }
}

/// A matrix that needs no pivoting, and its factors by Doolittle's method, which rounds in the kernels' order.
fn matrix_and_factors(n: usize) -> (Vec<f32>, Vec<f32>) {
    let mut matrix = floats(n * n, 4);
    (0..n).for_each(|i| matrix[i * n + i] += n as f32);
    let mut lu = matrix.clone();
    for (row, col) in (0..n * n).map(|at| (at / n, at % n)) {
        let value = (0..row.min(col)).fold(lu[row * n + col], |value, k| value - lu[row * n + k] * lu[k * n + col]);
        lu[row * n + col] = if col < row { value / lu[col * n + col] } else { value };
    }
    (matrix, lu)
}

#[test]
fn blocked() -> Result<()> {
    let (n, config) = (64, Config::default());
    let (mut m, expected) = matrix_and_factors(n);
    let (diagonal, perimeter, internal) =
        (lud_diagonal::compile(&config)?, lud_perimeter::compile(&config)?, lud_internal::compile(&config)?);
    for at in (0..n).step_by(B) {
        let rest = n - at - B;
        diagonal.verify(NdRange::new(B, B), (&mut m, n, at))?;
        perimeter.verify(NdRange::new(2 * rest, 2 * B), (&mut m, n, at))?;
        internal.verify(NdRange::new([rest, rest], [B, B]), (&mut m, n, at))?;
    }
    assert_eq!(m, expected);
    Ok(())
}

#[test]
fn in_place_under_bus_stalls() -> Result<()> {
    let (mut m, expected) = matrix_and_factors(37);
    lud_in_place::compile(&Config::default())?
        .testbench()
        .random_stalls(7)
        .verify(NdRange::new(32, 32), (&mut m, 37))?;
    assert_eq!(m, expected);
    Ok(())
}

#[test]
#[ignore = "needs iverilog and verilator"]
fn all_engines_agree_to_the_cycle() -> Result<()> {
    let (design, (matrix, expected)) = (lud_in_place::compile(&Config::default())?, matrix_and_factors(6));
    let mut cycles = Vec::new();
    for engine in [Engine::InProcess, Engine::Icarus, Engine::Verilator] {
        let mut m = matrix.clone();
        cycles.push(
            design.testbench().engine(engine).random_stalls(2).simulate(NdRange::new(32, 32), (&mut m, 6))?.cycles(),
        );
        assert_eq!(m, expected);
    }
    assert_eq!(cycles, [cycles[0]; 3]);
    Ok(())
}

//! Conjugate gradients on the barotropic operator, with every vector resident on the card.

use super::kernels::{PARTIAL_SUMS, barotropic, combine, dot};
use super::sea::Sea;
use sopencl::{Result, prelude::*};

/// The residual's norm is to fall by this factor.
pub const TOLERANCE: f64 = 1e-8;
const MOST_ITERATIONS: usize = 200;

pub struct Solution {
    pub x: Vec<f64>,
    pub iterations: usize,
    pub launches: usize,
}

/// Solves `barotropic(x) = sea.field`.
pub fn solve(board: &Board, config: &Config, sea: &Sea) -> Result<Solution> {
    let (operator, dot, combine) = (barotropic::compile(config)?, dot::compile(config)?, combine::compile(config)?);
    let (cells, zeros) = (NdRange::over(sea.field.len()), vec![0.0; sea.field.len()]);
    let [a0, an, ae, ane] = sea.weights.each_ref().map(|weights| board.buffer(&weights[..]));
    let [mut x, mut product] = [(); 2].map(|()| board.buffer(&zeros[..]));
    let [mut residual, mut direction] = [(); 2].map(|()| board.buffer(&sea.field[..]));
    // Only these sums cross the link in an iteration.
    let dot = |a: &Resident<f64>, b: &Resident<f64>| -> Result<f64> {
        let mut sums = [0.0; PARTIAL_SUMS];
        dot.simulate_on(board, NdRange::over(PARTIAL_SUMS), (a, b, &mut sums))?;
        Ok(sums.iter().sum())
    };

    let mut norm: f64 = sea.field.iter().map(|value| value * value).sum();
    let (goal, mut iterations) = (norm * TOLERANCE * TOLERANCE, 0);
    while norm > goal && iterations < MOST_ITERATIONS {
        operator.simulate_on(board, sea.range(), (&a0, &an, &ae, &ane, &direction, &mut product, sea.n))?;
        let step = norm / dot(&direction, &product)?;
        combine.simulate_on(board, cells, (step, &direction, 1.0, &mut x))?;
        combine.simulate_on(board, cells, (-step, &product, 1.0, &mut residual))?;
        let previous = std::mem::replace(&mut norm, dot(&residual, &residual)?);
        combine.simulate_on(board, cells, (1.0, &residual, norm / previous, &mut direction))?;
        iterations += 1;
    }
    Ok(Solution { x: x.read()?, iterations, launches: 6 * iterations })
}

/// The norm of `barotropic(x) - sea.field` over that of `sea.field`, worked out on the CPU.
pub fn relative_residual(sea: &Sea, x: &[f64]) -> Result<f64> {
    let ([a0, an, ae, ane], mut ax) = (&sea.weights, vec![0.0; x.len()]);
    barotropic::run_native(sea.range(), (a0, an, ae, ane, x, &mut ax, sea.n))?;
    let error: f64 = ax.iter().zip(&sea.field).map(|(got, wanted)| (got - wanted).powi(2)).sum();
    Ok((error / sea.field.iter().map(|value| value * value).sum::<f64>()).sqrt())
}

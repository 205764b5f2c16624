//! Two operators of the Parallel Ocean Program on an `n` × `n` grid, and the vector steps of conjugate gradients.

use sopencl::prelude::*;

/// The work-items that share a dot product.
pub const PARTIAL_SUMS: usize = 64;

/// The symmetric nine-point operator of the barotropic solver. The edge of the grid is held at zero.
#[kernel]
pub fn barotropic(a0: &[f64], an: &[f64], ae: &[f64], ane: &[f64], x: &[f64], ax: &mut [f64], n: usize) {
    let (i, j) = (global_id(0), global_id(1));
    let c = j * n + i;
    ax[c] = if i == 0 || j == 0 || i == n - 1 || j == n - 1 {
        0.0
    } else {
        a0[c] * x[c]
            + an[c] * x[c + n]
            + an[c - n] * x[c - n]
            + ae[c] * x[c + 1]
            + ae[c - 1] * x[c - 1]
            + ane[c] * x[c + n + 1]
            + ane[c - n] * x[c - n + 1]
            + ane[c - 1] * x[c + n - 1]
            + ane[c - n - 1] * x[c - n - 1]
    };
}

/// The gradient of `f` at level `k`, which is zero below the sea floor `kmu`.
#[kernel]
pub fn grad(dxur: &[f64], dyur: &[f64], f: &[f64], kmu: &[i32], k: i32, gx: &mut [f64], gy: &mut [f64], n: usize) {
    let (i, j) = (global_id(0), global_id(1));
    let c = j * n + i;
    (gx[c], gy[c]) = if i == n - 1 || j == n - 1 || k > kmu[c] {
        (0.0, 0.0)
    } else {
        let diagonal = f[c + n + 1] - f[c];
        (dxur[c] * 0.5 * (diagonal - f[c + n] + f[c + 1]), dyur[c] * 0.5 * (diagonal + f[c + n] - f[c + 1]))
    };
}

/// The sums add up to the dot product.
#[kernel]
pub fn dot(a: &[f64], b: &[f64], sums: &mut [f64]) {
    let share = (global_id(0)..a.len()).step_by(PARTIAL_SUMS);
    sums[global_id(0)] = share.map(|at| a[at] * b[at]).sum();
}

/// `y = a x + b y`.
#[kernel]
pub fn combine(a: f64, x: &[f64], b: f64, y: &mut [f64]) {
    let i = global_id(0);
    y[i] = a * x[i] + b * y[i];
}

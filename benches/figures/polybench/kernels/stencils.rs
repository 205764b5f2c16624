//! Stencils that step through time.

use super::Matrix;
use sopencl::prelude::*;

with_plain_copies! {
    /// Diffusion by alternating directions. A half step solves a tridiagonal system along each column, or each row.
    #[kernel(group = [1])]
    pub fn adi(
        rate: f32,
        u: &mut Matrix<40, 40>,
        v: &mut Matrix<40, 40>,
        p: &mut Matrix<40, 40>,
        q: &mut Matrix<40, 40>,
    ) {
        let side = -rate / 2.0;
        let middle = 1.0 + rate;
        for _ in 0..4 {
            for i in 1..39 {
                v[0][i] = 1.0;
                p[i][0] = 0.0;
                q[i][0] = v[0][i];
                for j in 1..39 {
                    let known = -side * u[j][i - 1] + (1.0 + 2.0 * side) * u[j][i] - side * u[j][i + 1];
                    p[i][j] = -side / (side * p[i][j - 1] + middle);
                    q[i][j] = (known - side * q[i][j - 1]) / (side * p[i][j - 1] + middle);
                }
                v[39][i] = 1.0;
                for j in (1..39).rev() {
                    v[j][i] = p[i][j] * v[j + 1][i] + q[i][j];
                }
            }
            for i in 1..39 {
                u[i][0] = 1.0;
                p[i][0] = 0.0;
                q[i][0] = u[i][0];
                for j in 1..39 {
                    let known = -side * v[i - 1][j] + (1.0 + 2.0 * side) * v[i][j] - side * v[i + 1][j];
                    p[i][j] = -side / (side * p[i][j - 1] + middle);
                    q[i][j] = (known - side * q[i][j - 1]) / (side * p[i][j - 1] + middle);
                }
                u[i][39] = 1.0;
                for j in (1..39).rev() {
                    u[i][j] = p[i][j] * u[i][j + 1] + q[i][j];
                }
            }
        }
    }

    /// Maxwell's equations on a staggered grid, driven along its first row.
    #[kernel(group = [1])]
    pub fn fdtd_2d(source: &[f32; 8], ex: &mut Matrix<40, 60>, ey: &mut Matrix<40, 60>, hz: &mut Matrix<40, 60>) {
        for t in 0..8 {
            for j in 0..60 {
                ey[0][j] = source[t];
            }
            for i in 1..40 {
                for j in 0..60 {
                    ey[i][j] -= 0.5 * (hz[i][j] - hz[i - 1][j]);
                }
            }
            for i in 0..40 {
                for j in 1..60 {
                    ex[i][j] -= 0.5 * (hz[i][j] - hz[i][j - 1]);
                }
            }
            for i in 0..39 {
                for j in 0..59 {
                    hz[i][j] -= 0.7 * (ex[i][j + 1] - ex[i][j] + ey[i + 1][j] - ey[i][j]);
                }
            }
        }
    }

    #[device]
    fn diffuse(from: &[Matrix<20, 20>; 20], to: &mut [Matrix<20, 20>; 20]) {
        for i in 1..19 {
            for j in 1..19 {
                for k in 1..19 {
                    to[i][j][k] = 0.125 * (from[i + 1][j][k] - 2.0 * from[i][j][k] + from[i - 1][j][k])
                        + 0.125 * (from[i][j + 1][k] - 2.0 * from[i][j][k] + from[i][j - 1][k])
                        + 0.125 * (from[i][j][k + 1] - 2.0 * from[i][j][k] + from[i][j][k - 1])
                        + from[i][j][k];
                }
            }
        }
    }

    #[kernel(group = [1])]
    pub fn heat_3d(a: &mut [Matrix<20, 20>; 20], b: &mut [Matrix<20, 20>; 20]) {
        for _ in 0..4 {
            diffuse(a, b);
            diffuse(b, a);
        }
    }

    #[kernel(group = [1])]
    pub fn jacobi_1d(a: &mut [f32; 120], b: &mut [f32; 120]) {
        for _ in 0..100 {
            for i in 1..119 {
                b[i] = 0.33333 * (a[i - 1] + a[i] + a[i + 1]);
            }
            for i in 1..119 {
                a[i] = 0.33333 * (b[i - 1] + b[i] + b[i + 1]);
            }
        }
    }

    #[kernel(group = [1])]
    pub fn jacobi_2d(a: &mut Matrix<60, 60>, b: &mut Matrix<60, 60>) {
        for _ in 0..8 {
            for i in 1..59 {
                for j in 1..59 {
                    b[i][j] = 0.2 * (a[i][j] + a[i][j - 1] + a[i][j + 1] + a[i + 1][j] + a[i - 1][j]);
                }
            }
            for i in 1..59 {
                for j in 1..59 {
                    a[i][j] = 0.2 * (b[i][j] + b[i][j - 1] + b[i][j + 1] + b[i + 1][j] + b[i - 1][j]);
                }
            }
        }
    }

    #[kernel(group = [1])]
    pub fn seidel_2d(a: &mut Matrix<90, 90>) {
        for _ in 0..3 {
            for i in 1..89 {
                for j in 1..89 {
                    let above = a[i - 1][j - 1] + a[i - 1][j] + a[i - 1][j + 1];
                    let so_far = above + a[i][j - 1] + a[i][j] + a[i][j + 1];
                    a[i][j] = (so_far + a[i + 1][j - 1] + a[i + 1][j] + a[i + 1][j + 1]) / 9.0;
                }
            }
        }
    }
}

//! Routines of BLAS.

use super::Matrix;
use sopencl::prelude::*;

with_plain_copies! {
    #[kernel(group = [1])]
    pub fn gemm(alpha: f32, beta: f32, a: &Matrix<30, 40>, b: &Matrix<40, 50>, c: &mut Matrix<30, 50>) {
        for i in 0..30 {
            for j in 0..50 {
                c[i][j] *= beta;
            }
            for k in 0..40 {
                for j in 0..50 {
                    c[i][j] += alpha * a[i][k] * b[k][j];
                }
            }
        }
    }

    /// The same on PolyBench's medium data set.
    #[kernel(group = [1])]
    pub fn gemm_medium(alpha: f32, beta: f32, a: &Matrix<200, 240>, b: &Matrix<240, 220>, c: &mut Matrix<200, 220>) {
        for i in 0..200 {
            for j in 0..220 {
                c[i][j] *= beta;
            }
            for k in 0..240 {
                for j in 0..220 {
                    c[i][j] += alpha * a[i][k] * b[k][j];
                }
            }
        }
    }

    /// Adds two outer products to `a`, and multiplies by its transpose and by itself.
    #[kernel(group = [1])]
    pub fn gemver(
        alpha: f32,
        beta: f32,
        a: &mut Matrix<120, 120>,
        u1: &[f32; 120],
        v1: &[f32; 120],
        u2: &[f32; 120],
        v2: &[f32; 120],
        w: &mut [f32; 120],
        x: &mut [f32; 120],
        y: &[f32; 120],
        z: &[f32; 120],
    ) {
        for i in 0..120 {
            for j in 0..120 {
                a[i][j] = a[i][j] + u1[i] * v1[j] + u2[i] * v2[j];
            }
        }
        for i in 0..120 {
            for j in 0..120 {
                x[i] += beta * a[j][i] * y[j];
            }
        }
        for i in 0..120 {
            x[i] += z[i];
        }
        for i in 0..120 {
            for j in 0..120 {
                w[i] += alpha * a[i][j] * x[j];
            }
        }
    }

    #[kernel(group = [1])]
    pub fn gesummv(
        alpha: f32,
        beta: f32,
        a: &Matrix<150, 150>,
        b: &Matrix<150, 150>,
        x: &[f32; 150],
        ax: &mut [f32; 150],
        y: &mut [f32; 150],
    ) {
        for i in 0..150 {
            ax[i] = 0.0;
            y[i] = 0.0;
            for j in 0..150 {
                ax[i] += a[i][j] * x[j];
                y[i] += b[i][j] * x[j];
            }
            y[i] = alpha * ax[i] + beta * y[i];
        }
    }

    /// A product with a symmetric matrix, of which `a` holds the lower triangle.
    #[kernel(group = [1])]
    pub fn symm(alpha: f32, beta: f32, a: &Matrix<40, 40>, b: &Matrix<40, 50>, c: &mut Matrix<40, 50>) {
        for i in 0..40 {
            for j in 0..50 {
                let mut sum = 0.0;
                for k in 0..i {
                    c[k][j] += alpha * b[i][j] * a[i][k];
                    sum += b[k][j] * a[i][k];
                }
                c[i][j] = beta * c[i][j] + alpha * b[i][j] * a[i][i] + alpha * sum;
            }
        }
    }

    #[kernel(group = [1])]
    pub fn syrk(alpha: f32, beta: f32, a: &Matrix<60, 30>, c: &mut Matrix<60, 60>) {
        for i in 0..60 {
            for j in 0..=i {
                c[i][j] *= beta;
            }
            for k in 0..30 {
                for j in 0..=i {
                    c[i][j] += alpha * a[i][k] * a[j][k];
                }
            }
        }
    }

    #[kernel(group = [1])]
    pub fn syr2k(alpha: f32, beta: f32, a: &Matrix<60, 30>, b: &Matrix<60, 30>, c: &mut Matrix<60, 60>) {
        for i in 0..60 {
            for j in 0..=i {
                c[i][j] *= beta;
            }
            for k in 0..30 {
                for j in 0..=i {
                    c[i][j] += a[j][k] * alpha * b[i][k] + b[j][k] * alpha * a[i][k];
                }
            }
        }
    }

    #[kernel(group = [1])]
    pub fn trmm(alpha: f32, a: &Matrix<40, 40>, b: &mut Matrix<40, 50>) {
        for i in 0..40 {
            for j in 0..50 {
                for k in i + 1..40 {
                    b[i][j] += a[k][i] * b[k][j];
                }
                b[i][j] *= alpha;
            }
        }
    }
}

//! Factorisations, and solvers of linear systems.

use super::Matrix;
use sopencl::prelude::*;

with_plain_copies! {
    #[kernel(group = [1])]
    pub fn cholesky(a: &mut Matrix<64, 64>) {
        for i in 0..64 {
            for j in 0..i {
                for k in 0..j {
                    a[i][j] -= a[i][k] * a[j][k];
                }
                a[i][j] /= a[j][j];
            }
            for k in 0..i {
                a[i][i] -= a[i][k] * a[i][k];
            }
            a[i][i] = a[i][i].sqrt();
        }
    }

    /// Solves the Yule-Walker equations of the autocorrelations `r`.
    #[kernel(group = [1])]
    pub fn durbin(r: &[f32; 120], y: &mut [f32; 120]) {
        let mut z = [0.0f32; 120];
        let mut alpha = -r[0];
        let mut beta = 1.0;
        y[0] = alpha;
        for k in 1..120 {
            beta *= 1.0 - alpha * alpha;
            let mut sum = 0.0;
            for i in 0..k {
                sum += r[k - i - 1] * y[i];
            }
            alpha = -(r[k] + sum) / beta;
            for i in 0..k {
                z[i] = y[i] + alpha * y[k - i - 1];
            }
            for i in 0..k {
                y[i] = z[i];
            }
            y[k] = alpha;
        }
    }

    /// The QR factorisation, by the modified Gram-Schmidt process.
    #[kernel(group = [1])]
    pub fn gramschmidt(a: &mut Matrix<40, 36>, r: &mut Matrix<36, 36>, q: &mut Matrix<40, 36>) {
        for k in 0..36 {
            let mut norm = 0.0f32;
            for i in 0..40 {
                norm += a[i][k] * a[i][k];
            }
            r[k][k] = norm.sqrt();
            for i in 0..40 {
                q[i][k] = a[i][k] / r[k][k];
            }
            for j in k + 1..36 {
                r[k][j] = 0.0;
                for i in 0..40 {
                    r[k][j] += q[i][k] * a[i][j];
                }
                for i in 0..40 {
                    a[i][j] -= q[i][k] * r[k][j];
                }
            }
        }
    }

    #[kernel(group = [1])]
    pub fn lu(a: &mut Matrix<56, 56>) {
        for i in 0..56 {
            for j in 0..i {
                for k in 0..j {
                    a[i][j] -= a[i][k] * a[k][j];
                }
                a[i][j] /= a[j][j];
            }
            for j in i..56 {
                for k in 0..i {
                    a[i][j] -= a[i][k] * a[k][j];
                }
            }
        }
    }

    #[kernel(group = [1])]
    pub fn trisolv(l: &Matrix<204, 204>, b: &[f32; 204], x: &mut [f32; 204]) {
        for i in 0..204 {
            x[i] = b[i];
            for j in 0..i {
                x[i] -= l[i][j] * x[j];
            }
            x[i] /= l[i][i];
        }
    }
}

//! Chains of products of matrices and vectors.

use super::Matrix;
use sopencl::prelude::*;

with_plain_copies! {
    /// PolyBench's `2mm`.
    #[kernel(group = [1])]
    pub fn two_mm(
        alpha: f32,
        beta: f32,
        a: &Matrix<24, 42>,
        b: &Matrix<42, 30>,
        c: &Matrix<30, 48>,
        ab: &mut Matrix<24, 30>,
        d: &mut Matrix<24, 48>,
    ) {
        for i in 0..24 {
            for j in 0..30 {
                ab[i][j] = 0.0;
                for k in 0..42 {
                    ab[i][j] += alpha * a[i][k] * b[k][j];
                }
            }
        }
        for i in 0..24 {
            for j in 0..48 {
                d[i][j] *= beta;
                for k in 0..30 {
                    d[i][j] += ab[i][k] * c[k][j];
                }
            }
        }
    }

    /// PolyBench's `3mm`.
    #[kernel(group = [1])]
    pub fn three_mm(
        a: &Matrix<20, 30>,
        b: &Matrix<30, 25>,
        c: &Matrix<25, 40>,
        d: &Matrix<40, 35>,
        ab: &mut Matrix<20, 25>,
        cd: &mut Matrix<25, 35>,
        product: &mut Matrix<20, 35>,
    ) {
        for i in 0..20 {
            for j in 0..25 {
                ab[i][j] = 0.0;
                for k in 0..30 {
                    ab[i][j] += a[i][k] * b[k][j];
                }
            }
        }
        for i in 0..25 {
            for j in 0..35 {
                cd[i][j] = 0.0;
                for k in 0..40 {
                    cd[i][j] += c[i][k] * d[k][j];
                }
            }
        }
        for i in 0..20 {
            for j in 0..35 {
                product[i][j] = 0.0;
                for k in 0..25 {
                    product[i][j] += ab[i][k] * cd[k][j];
                }
            }
        }
    }

    #[kernel(group = [1])]
    pub fn atax(a: &Matrix<116, 124>, x: &[f32; 124], ax: &mut [f32; 116], y: &mut [f32; 124]) {
        for j in 0..124 {
            y[j] = 0.0;
        }
        for i in 0..116 {
            ax[i] = 0.0;
            for j in 0..124 {
                ax[i] += a[i][j] * x[j];
            }
            for j in 0..124 {
                y[j] += a[i][j] * ax[i];
            }
        }
    }

    #[kernel(group = [1])]
    pub fn bicg(a: &Matrix<150, 140>, p: &[f32; 140], r: &[f32; 150], s: &mut [f32; 140], q: &mut [f32; 150]) {
        for j in 0..140 {
            s[j] = 0.0;
        }
        for i in 0..150 {
            q[i] = 0.0;
            for j in 0..140 {
                s[j] += r[i] * a[i][j];
                q[i] += a[i][j] * p[j];
            }
        }
    }

    /// Multiplies each row of a tensor by a matrix, in place.
    #[kernel(group = [1])]
    pub fn doitgen(a: &mut [Matrix<8, 30>; 10], c: &Matrix<30, 30>, sum: &mut [f32; 30]) {
        for r in 0..10 {
            for q in 0..8 {
                for p in 0..30 {
                    sum[p] = 0.0;
                    for s in 0..30 {
                        sum[p] += a[r][q][s] * c[s][p];
                    }
                }
                for p in 0..30 {
                    a[r][q][p] = sum[p];
                }
            }
        }
    }

    #[kernel(group = [1])]
    pub fn mvt(a: &Matrix<120, 120>, y1: &[f32; 120], y2: &[f32; 120], x1: &mut [f32; 120], x2: &mut [f32; 120]) {
        for i in 0..120 {
            for j in 0..120 {
                x1[i] += a[i][j] * y1[j];
            }
        }
        for i in 0..120 {
            for j in 0..120 {
                x2[i] += a[j][i] * y2[j];
            }
        }
    }
}

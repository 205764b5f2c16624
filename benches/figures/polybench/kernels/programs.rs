//! Statistics, an image filter and two dynamic programs.

use super::Matrix;
use sopencl::prelude::*;

with_plain_copies! {
    /// Of 50 samples of 40 variables.
    #[kernel(group = [1])]
    pub fn covariance(data: &mut Matrix<50, 40>, mean: &mut [f32; 40], cov: &mut Matrix<40, 40>) {
        for j in 0..40 {
            mean[j] = 0.0;
            for i in 0..50 {
                mean[j] += data[i][j];
            }
            mean[j] /= 50.0;
        }
        for i in 0..50 {
            for j in 0..40 {
                data[i][j] -= mean[j];
            }
        }
        for i in 0..40 {
            for j in i..40 {
                cov[i][j] = 0.0;
                for k in 0..50 {
                    cov[i][j] += data[k][i] * data[k][j];
                }
                cov[i][j] /= 49.0;
                cov[j][i] = cov[i][j];
            }
        }
    }

    /// Deriche's recursive smoothing: a filter runs each way along the rows, and then each way along the columns.
    #[kernel(group = [1])]
    pub fn deriche(
        a: [f32; 4],
        b: [f32; 2],
        image: &Matrix<72, 64>,
        forward: &mut Matrix<72, 64>,
        backward: &mut Matrix<72, 64>,
        out: &mut Matrix<72, 64>,
    ) {
        for i in 0..72 {
            let (mut x1, mut y1, mut y2) = (0.0, 0.0, 0.0);
            for j in 0..64 {
                forward[i][j] = a[0] * image[i][j] + a[1] * x1 + b[0] * y1 + b[1] * y2;
                x1 = image[i][j];
                y2 = y1;
                y1 = forward[i][j];
            }
        }
        for i in 0..72 {
            let (mut x1, mut x2, mut y1, mut y2) = (0.0, 0.0, 0.0, 0.0);
            for j in (0..64).rev() {
                backward[i][j] = a[2] * x1 + a[3] * x2 + b[0] * y1 + b[1] * y2;
                x2 = x1;
                x1 = image[i][j];
                y2 = y1;
                y1 = backward[i][j];
            }
        }
        for i in 0..72 {
            for j in 0..64 {
                out[i][j] = forward[i][j] + backward[i][j];
            }
        }
        for j in 0..64 {
            let (mut x1, mut y1, mut y2) = (0.0, 0.0, 0.0);
            for i in 0..72 {
                forward[i][j] = a[0] * out[i][j] + a[1] * x1 + b[0] * y1 + b[1] * y2;
                x1 = out[i][j];
                y2 = y1;
                y1 = forward[i][j];
            }
        }
        for j in 0..64 {
            let (mut x1, mut x2, mut y1, mut y2) = (0.0, 0.0, 0.0, 0.0);
            for i in (0..72).rev() {
                backward[i][j] = a[2] * x1 + a[3] * x2 + b[0] * y1 + b[1] * y2;
                x2 = x1;
                x1 = out[i][j];
                y2 = y1;
                y1 = backward[i][j];
            }
        }
        for i in 0..72 {
            for j in 0..64 {
                out[i][j] = forward[i][j] + backward[i][j];
            }
        }
    }

    /// The shortest paths between all pairs of nodes.
    #[kernel(group = [1])]
    pub fn floyd_warshall(path: &mut [[i32; 40]; 40]) {
        for k in 0..40 {
            for i in 0..40 {
                for j in 0..40 {
                    path[i][j] = path[i][j].min(path[i][k] + path[k][j]);
                }
            }
        }
    }

    /// The most pairs that each stretch of an RNA can fold into. Two bases pair if their codes add up to 3.
    #[kernel(group = [1])]
    pub fn nussinov(bases: &[u8; 64], pairs: &mut [[i32; 64]; 64]) {
        for i in (0..64).rev() {
            for j in i + 1..64 {
                pairs[i][j] = pairs[i][j].max(pairs[i][j - 1]);
                pairs[i][j] = pairs[i][j].max(pairs[i + 1][j]);
                if i + 1 < j {
                    pairs[i][j] = pairs[i][j].max(pairs[i + 1][j - 1] + i32::from(bases[i] + bases[j] == 3));
                } else {
                    pairs[i][j] = pairs[i][j].max(pairs[i + 1][j - 1]);
                }
                for k in i + 1..j {
                    pairs[i][j] = pairs[i][j].max(pairs[i][k] + pairs[k + 1][j]);
                }
            }
        }
    }
}

//! Plain contractions, which `lanes` turns into systolic arrays.

use sopencl::prelude::*;

pub type Matrix<const ROWS: usize, const COLUMNS: usize> = [[f32; COLUMNS]; ROWS];

/// PolyBench's, at its medium size.
#[kernel(group = [1])]
pub fn gemm(alpha: f32, beta: f32, a: &Matrix<200, 240>, b: &Matrix<240, 220>, c: &mut Matrix<200, 220>) {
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

#[kernel]
pub fn product(a: &[i16], b: &[i16], c: &mut [i32], depth: usize) {
    let (col, row, columns) = (global_id(0), global_id(1), global_size(0));
    let mut sum = 0i32;
    for k in 0..depth {
        sum = sum.wrapping_add(a[row * depth + k] as i32 * b[k * columns + col] as i32);
    }
    c[row * columns + col] = sum;
}

#[kernel]
pub fn convolve(x: &[[[i8; 16]; 34]; 34], w: &[[[[i8; 16]; 3]; 3]; 32], y: &mut [[[i8; 32]; 32]; 32]) {
    let (filter, px, py) = (global_id(0), global_id(1), global_id(2));
    let mut sum = 0;
    for ky in 0..3 {
        for kx in 0..3 {
            for channel in 0..16 {
                sum += x[py + ky][px + kx][channel] as i32 * w[filter][ky][kx][channel] as i32;
            }
        }
    }
    y[py][px][filter] = (sum >> 9).clamp(0, 127) as i8;
}

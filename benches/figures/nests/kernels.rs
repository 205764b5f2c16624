//! Sequential loops, each of which needs another mechanism to run near a step a cycle.

use sopencl::prelude::*;

#[kernel(group = [1])]
pub fn merge(a: &[u32], b: &[u32], out: &mut [u32]) {
    let (mut i, mut j) = (0, 0);
    for slot in out {
        if j == b.len() || (i < a.len() && a[i] <= b[j]) {
            *slot = a[i];
            i += 1;
        } else {
            *slot = b[j];
            j += 1;
        }
    }
}

#[kernel(group = [1])]
pub fn row_scans(rows: &mut [[u32; 16]]) {
    for r in 0..rows.len() {
        for i in 1..16 {
            rows[r][i] += rows[r][i - 1];
        }
    }
}

#[kernel(group = [1])]
pub fn forward_substitution(l: &[[f32; 100]; 100], b: &[f32; 100], x: &mut [f32; 100]) {
    for i in 0..100 {
        x[i] = b[i];
        for j in 0..i {
            x[i] -= l[i][j] * x[j];
        }
        x[i] /= l[i][i];
    }
}

#[kernel(group = [1])]
pub fn gauss_seidel(a: &mut [[f32; 80]; 80]) {
    for _ in 0..4 {
        for i in 1..79 {
            for j in 1..79 {
                let above = a[i - 1][j - 1] + a[i - 1][j] + a[i - 1][j + 1];
                let so_far = above + a[i][j - 1] + a[i][j] + a[i][j + 1];
                a[i][j] = (so_far + a[i + 1][j - 1] + a[i + 1][j] + a[i + 1][j + 1]) / 9.0;
            }
        }
    }
}

#[kernel(group = [1])]
pub fn largest_keys(keys: &[u32], best: &mut [u32; 16]) {
    let mut top = [0; 16];
    for &key in keys {
        let mut at = 0;
        while at < 16 && key > top[at] {
            if at > 0 {
                top[at - 1] = top[at];
            }
            at += 1;
        }
        if at > 0 {
            top[at - 1] = key;
        }
    }
    *best = top;
}

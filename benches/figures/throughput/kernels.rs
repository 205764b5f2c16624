//! Kernels as one would first write them, with no pragma.

use sopencl::prelude::*;

#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_id(0);
    y[i] = a * x[i] + y[i];
}

#[kernel]
pub fn transpose(a: &[f32], b: &mut [f32], n: usize) {
    let (x, y) = (global_id(0), global_id(1));
    b[x * n + y] = a[y * n + x];
}

#[kernel]
pub fn gemv(a: &[f32], x: &[f32], y: &mut [f32], n: usize) {
    let row = global_id(0);
    let mut sum = 0.0;
    for k in 0..n {
        sum += a[row * n + k] * x[k];
    }
    y[row] = sum;
}

#[kernel(group = [16, 16])]
pub fn gemm<T: Number>(a: &[T], b: &[T], c: &mut [T], n: usize) {
    let (col, row) = (global_id(0), global_id(1));
    let mut sum = T::default();
    for k in 0..n {
        sum += a[row * n + k] * b[k * n + col];
    }
    c[row * n + col] = sum;
}

#[kernel]
pub fn jacobi(u: &[f32], next: &mut [f32], n: usize) {
    let (x, y) = (global_id(0), global_id(1));
    let at = y * n + x;
    let inside = x > 0 && y > 0 && x < n - 1 && y < n - 1;
    next[at] = if inside { 0.25 * (u[at - 1] + u[at + 1] + u[at - n] + u[at + n]) } else { u[at] };
}

#[kernel]
pub fn filter3x3(image: &[i32], taps: &[i32], out: &mut [i32]) {
    let (x, y) = (global_id(0), global_id(1));
    let mut sum = 0;
    for dy in 0..3 {
        for dx in 0..3 {
            sum += taps[dy * 3 + dx] * image[(y + dy) * 64 + x + dx];
        }
    }
    out[y * 64 + x] = sum;
}

#[kernel]
pub fn spmv_ellpack(values: &[f64], columns: &[u32], x: &[f64], y: &mut [f64], width: usize) {
    let row = global_id(0);
    let mut sum = 0.0;
    for j in row * width..(row + 1) * width {
        sum += values[j] * x[columns[j] as usize];
    }
    y[row] = sum;
}

#[kernel]
pub fn spmv_crs(values: &[f64], columns: &[u32], starts: &[u32], x: &[f64], y: &mut [f64]) {
    let row = global_id(0);
    let mut sum = 0.0;
    for j in starts[row] as usize..starts[row + 1] as usize {
        sum += values[j] * x[columns[j] as usize];
    }
    y[row] = sum;
}

#[kernel]
pub fn mandelbrot(steps: &mut [u32]) {
    let (cx, cy) = (global_id(0) as f32 / 40.0 - 2.2, global_id(1) as f32 / 40.0 - 1.2);
    let (mut x, mut y, mut n) = (0.0, 0.0, 0);
    while n < 100 && x * x + y * y < 4.0 {
        (x, y) = (x * x - y * y + cx, 2.0 * x * y + cy);
        n += 1;
    }
    steps[global_id(1) * 128 + global_id(0)] = n;
}

#[kernel]
pub fn histogram(pixels: &[u8], bins: &mut [u32]) {
    atomic_add(&mut bins[pixels[global_id(0)] as usize], 1);
}

#[kernel(group = [1])]
pub fn running_sum(step: &[u32], sum: &mut [u32]) {
    for i in 1..sum.len() {
        sum[i] = sum[i - 1].wrapping_add(step[i]);
    }
}

#[kernel(group = [1])]
pub fn products_up_to(limit: i32, a: &[i32], b: &[i32], out: &mut [i32]) {
    let mut i = 0;
    loop {
        let product = a[i] * b[i];
        out[i] = product;
        if product >= limit {
            break;
        }
        i += 1;
    }
}

//! Six plain kernels, of the kinds that small FPGAs are bought for.

use sopencl::prelude::*;

#[kernel(group = [1])]
pub fn halve(input: &[i16], output: &mut [i16]) {
    for (from, to) in input.iter().zip(output) {
        *to = *from >> 1;
    }
}

#[kernel]
pub fn vector_sum(a: &[u32], b: &[u32], sum: &mut [u32]) {
    let i = global_id(0);
    sum[i] = a[i].wrapping_add(b[i]);
}

const TABLE: [u32; 256] = {
    let (mut table, mut i) = ([0; 256], 0);
    while i < 256 * 8 {
        let crc = if i % 8 == 0 { i as u32 / 8 } else { table[i / 8] };
        table[i / 8] = crc >> 1 ^ if crc & 1 == 1 { 0xedb8_8320 } else { 0 };
        i += 1;
    }
    table
};

#[kernel]
pub fn checksums(bytes: &[u8], page: usize, sums: &mut [u32]) {
    let mut crc = !0;
    for &byte in &bytes[global_id(0) * page..][..page] {
        crc = crc >> 8 ^ TABLE[(crc as u8 ^ byte) as usize];
    }
    sums[global_id(0)] = !crc;
}

#[kernel]
pub fn video_filter(taps: &[i16; 9], image: &[[u8; 1920]], out: &mut [[u8; 1920]]) {
    let (x, y) = (global_id(0), global_id(1));
    let mut sum = 0;
    for dy in 0..3 {
        for dx in 0..3 {
            sum += taps[dy * 3 + dx] as i32 * image[y + dy][x + dx] as i32;
        }
    }
    out[y][x] = (sum >> 8).clamp(0, 255) as u8;
}

#[kernel(group = [16, 16])]
pub fn matrix_product(a: &[f32], b: &[f32], c: &mut [f32], n: usize) {
    let (col, row) = (global_id(0), global_id(1));
    let mut sum = 0.0;
    for k in 0..n {
        sum += a[row * n + k] * b[k * n + col];
    }
    c[row * n + col] = sum;
}

#[kernel]
pub fn sparse_product(values: &[f32], columns: &[u32], starts: &[u32], x: &[f32; 500], y: &mut [f32]) {
    let row = global_id(0);
    let mut sum = 0.0;
    for j in starts[row] as usize..starts[row + 1] as usize {
        sum += values[j] * x[columns[j] as usize];
    }
    y[row] = sum;
}

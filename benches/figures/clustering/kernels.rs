//! Kernels whose loop bodies repeat a pattern of operations.

use sopencl::prelude::*;

/// Sixteen add-rotate-xor steps: four ChaCha quarter rounds on one column.
#[kernel]
pub fn scramble(blocks: &mut [[u32; 4]]) {
    let [mut a, mut b, mut c, mut d] = blocks[global_id(0)];
    #[unroll]
    for _ in 0..4 {
        a = a.wrapping_add(b);
        d = (d ^ a).rotate_left(16);
        c = c.wrapping_add(d);
        b = (b ^ c).rotate_left(12);
        a = a.wrapping_add(b);
        d = (d ^ a).rotate_left(8);
        c = c.wrapping_add(d);
        b = (b ^ c).rotate_left(7);
    }
    blocks[global_id(0)] = [a, b, c, d];
}

/// A plane rotation by a cosine and a sine in units of 2^-12.
#[device]
fn rotate(x: i32, y: i32, cos: i32, sin: i32) -> (i32, i32) {
    ((x * cos + y * sin) >> 12, (y * cos - x * sin) >> 12)
}

/// The 8-point DCT of Loeffler, Ligtenberg and Moschytz, in fixed point and scaled by √8.
#[kernel]
pub fn dct8(rows: &[[i16; 8]], out: &mut [[i16; 8]]) {
    let row = rows[global_id(0)];
    let (mut sum, mut difference) = ([0; 4], [0; 4]);
    #[unroll]
    for k in 0..4 {
        sum[k] = i32::from(row[k]) + i32::from(row[7 - k]);
        difference[k] = i32::from(row[k]) - i32::from(row[7 - k]);
    }
    let (outer, inner) = (sum[0] + sum[3], sum[1] + sum[2]);
    let (y2, y6) = rotate(sum[1] - sum[2], sum[0] - sum[3], 2217, 5352);
    let (p4, p7) = rotate(difference[3], difference[0], 3406, 2276);
    let (p5, p6) = rotate(difference[2], difference[1], 4017, 799);
    let (q4, q7) = (p4 + p6, p7 + p5);
    let (y3, y5) = (((p7 - p5) * 5793) >> 12, ((p4 - p6) * 5793) >> 12);
    out[global_id(0)] = [
        (outer + inner) as i16,
        (q7 + q4) as i16,
        y2 as i16,
        y3 as i16,
        (outer - inner) as i16,
        y5 as i16,
        y6 as i16,
        (q7 - q4) as i16,
    ];
}

/// H.264's six-tap filter for luma half samples, eight at a time.
#[kernel]
pub fn half_samples(rows: &[[u8; 16]], out: &mut [[u8; 8]]) {
    let row = rows[global_id(0)];
    let mut halves = [0; 8];
    #[unroll]
    for k in 0..8 {
        let outer = i16::from(row[k]) + i16::from(row[k + 5]);
        let middle = i16::from(row[k + 1]) + i16::from(row[k + 4]);
        let inner = i16::from(row[k + 2]) + i16::from(row[k + 3]);
        halves[k] = ((outer - 5 * middle + 20 * inner + 16) >> 5).clamp(0, 255) as u8;
    }
    out[global_id(0)] = halves;
}

/// H.264's forward transform of a 4 × 4 block: the rows, and then the columns.
#[kernel]
pub fn transform4x4(blocks: &mut [[[i16; 4]; 4]]) {
    let mut block = blocks[global_id(0)];
    #[unroll]
    for _ in 0..2 {
        let rows = block;
        #[unroll]
        for k in 0..4 {
            let [a, b, c, d] = rows[k];
            let (outer, inner, wide, narrow) = (a + d, b + c, a - d, b - c);
            block[0][k] = outer + inner;
            block[1][k] = (wide << 1) + narrow;
            block[2][k] = outer - inner;
            block[3][k] = wide - (narrow << 1);
        }
    }
    blocks[global_id(0)] = block;
}

/// The sum of absolute differences of motion estimation.
#[kernel]
pub fn block_distance(current: &[[u8; 16]], reference: &[[u8; 16]], out: &mut [u16]) {
    let (current, reference) = (current[global_id(0)], reference[global_id(0)]);
    let mut sum = 0;
    #[unroll]
    for k in 0..16 {
        sum += u16::from(current[k].abs_diff(reference[k]));
    }
    out[global_id(0)] = sum;
}

/// An odd-even transposition network.
#[kernel]
pub fn sort8(rows: &mut [[u16; 8]]) {
    let mut row = rows[global_id(0)];
    #[unroll]
    for pass in 0..8 {
        #[unroll]
        for k in 0..7 {
            if k % 2 == pass % 2 {
                (row[k], row[k + 1]) = if row[k] < row[k + 1] { (row[k], row[k + 1]) } else { (row[k + 1], row[k]) };
            }
        }
    }
    rows[global_id(0)] = row;
}

//! ChaCha20, as in RFC 8439. Each work-item encrypts one block of 64 bytes.

use sopencl::prelude::*;
use std::array;

const CONSTANT: [u8; 16] = *b"expand 32-byte k";

#[kernel]
pub fn chacha20(key: [u8; 32], nonce: [u8; 12], counter: u32, input: &[[u8; 64]], output: &mut [[u8; 64]]) {
    let i = global_id(0);
    let stream = keystream(&key, &nonce, counter.wrapping_add(i as u32));
    output[i] = array::from_fn(|at| input[i][at] ^ stream[at / 4].to_le_bytes()[at % 4]);
}

#[device]
fn keystream(key: &[u8; 32], nonce: &[u8; 12], counter: u32) -> [u32; 16] {
    let word = |bytes: &[u8], at: usize| u32::from_le_bytes(bytes.as_chunks().0[at]);
    let start: [u32; 16] = array::from_fn(|at| match at {
        0..4 => word(&CONSTANT, at),
        4..12 => word(key, at - 4),
        12 => counter,
        _ => word(nonce, at - 13),
    });
    let mut state = start;
    #[unroll]
    for _ in 0..10 {
        for column in 0..4 {
            quarter_round(&mut state, [column, 4 + column, 8 + column, 12 + column]);
        }
        for diagonal in 0..4 {
            quarter_round(&mut state, array::from_fn(|row| 4 * row + (diagonal + row) % 4));
        }
    }
    array::from_fn(|at| state[at].wrapping_add(start[at]))
}

#[device]
fn quarter_round(x: &mut [u32; 16], [a, b, c, d]: [usize; 4]) {
    for (sum, addend, mixed, distance) in [(a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)] {
        x[sum] = x[sum].wrapping_add(x[addend]);
        x[mixed] = (x[mixed] ^ x[sum]).rotate_left(distance);
    }
}

//! AES-128 in counter mode, as in FIPS 197 and NIST SP 800-38A. Each work-item encrypts one block of 16 bytes.

use sopencl::prelude::*;
use std::array;

/// Four columns of four bytes.
type Block = [[u8; 4]; 4];

/// The counter block is the nonce, then a big-endian count of blocks.
#[kernel]
pub fn aes128_ctr(key: [u8; 16], nonce: [u8; 12], counter: u32, input: &[[u8; 16]], output: &mut [[u8; 16]]) {
    let i = global_id(0);
    let (nonce, count) = (nonce.as_chunks().0, counter.wrapping_add(i as u32));
    let stream = encrypt([nonce[0], nonce[1], nonce[2], count.to_be_bytes()], &key);
    output[i] = array::from_fn(|at| input[i][at] ^ stream.as_flattened()[at]);
}

#[device]
fn encrypt(block: Block, key: &[u8; 16]) -> Block {
    let mut key: Block = array::from_fn(|column| key.as_chunks().0[column]);
    let mut state = array::from_fn(|column| xor(block[column], key[column]));
    let mut round_constant = 1;
    #[unroll]
    for round in 1..=10 {
        key = next_key(key, round_constant);
        round_constant = double(round_constant);
        state = array::from_fn(|column| {
            let shifted = substitute(array::from_fn(|row| state[(column + row) % 4][row]));
            xor(if round < 10 { mix(shifted) } else { shifted }, key[column])
        });
    }
    state
}

#[device]
fn next_key(key: Block, round_constant: u8) -> Block {
    let mut word = substitute(key[3]);
    word.rotate_left(1);
    word[0] ^= round_constant;
    key.map(|column| {
        word = xor(word, column);
        word
    })
}

#[device]
fn substitute(column: [u8; 4]) -> [u8; 4] {
    column.map(|byte| SBOX[byte as usize])
}

#[device]
fn mix(column: [u8; 4]) -> [u8; 4] {
    let all = column[0] ^ column[1] ^ column[2] ^ column[3];
    array::from_fn(|row| column[row] ^ all ^ double(column[row] ^ column[(row + 1) % 4]))
}

#[device]
fn xor(a: [u8; 4], b: [u8; 4]) -> [u8; 4] {
    array::from_fn(|row| a[row] ^ b[row])
}

/// The product with 2 in the cipher's field of 256 elements.
#[device]
const fn double(byte: u8) -> u8 {
    byte << 1 ^ if byte >= 0x80 { 0x1b } else { 0 }
}

/// Each byte's inverse in the field, through an affine map. 3 generates the field, so its powers give the inverses.
const SBOX: [u8; 256] = {
    let mut powers = [1; 256];
    let mut exponent = 1;
    while exponent < 256 {
        powers[exponent] = powers[exponent - 1] ^ double(powers[exponent - 1]);
        exponent += 1;
    }
    let mut table = [0x63; 256];
    while exponent > 1 {
        exponent -= 1;
        let x: u8 = powers[255 - exponent];
        table[powers[exponent] as usize] ^=
            x ^ x.rotate_left(1) ^ x.rotate_left(2) ^ x.rotate_left(3) ^ x.rotate_left(4);
    }
    table
};

//! Whole jobs as a Rust programmer would first write them. rustc must infer as much in device code as in plain Rust.

use crate::plain_cases;
use sopencl::prelude::*;
use std::array;

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
enum Flaw {
    Truncated,
    BadDistance(u8),
}

#[device]
struct Reader<'a> {
    rest: &'a [u8],
}

#[device]
impl<'a> Reader<'a> {
    fn byte(&mut self) -> Result<u8, Flaw> {
        let (&first, rest) = self.rest.split_first().ok_or(Flaw::Truncated)?;
        self.rest = rest;
        Ok(first)
    }

    fn bytes(&mut self, count: usize) -> Result<&'a [u8], Flaw> {
        let (taken, rest) = self.rest.split_at_checked(count).ok_or(Flaw::Truncated)?;
        self.rest = rest;
        Ok(taken)
    }

    fn peek(&self) -> Option<&u8> {
        self.rest.first()
    }
}

#[device]
enum Piece<'a> {
    Literal(&'a [u8]),
    Copy { distance: usize, length: usize },
}

#[device]
fn piece<'a>(reader: &mut Reader<'a>) -> Result<Piece<'a>, Flaw> {
    Ok(match reader.byte()? {
        head if head % 2 == 0 => Piece::Literal(reader.bytes(usize::from(head / 2 % 4))?),
        head => Piece::Copy { distance: reader.byte()?.into(), length: (head % 5).into() },
    })
}

#[device]
fn inflate(source: &[u8], out: &mut [u8]) -> Result<usize, Flaw> {
    let (mut reader, mut at) = (Reader { rest: source }, 0);
    while reader.peek().is_some() {
        match piece(&mut reader)? {
            Piece::Literal(bytes) => {
                out[at..][..bytes.len()].copy_from_slice(bytes);
                at += bytes.len();
            }
            Piece::Copy { distance, length } => {
                let from = at.checked_sub(distance).ok_or(Flaw::BadDistance(distance as u8))?;
                (0..length).for_each(|i| out[at + i] = out[from + i]);
                at += length;
            }
        }
    }
    Ok(at)
}

#[device]
fn dot<T: Number>(a: &[T], b: &[T]) -> T {
    a.iter().zip(b).fold(T::default(), |sum, (&a, &b)| sum + a * b)
}

#[device]
fn total<T: Number + std::iter::Sum>(items: impl Iterator<Item = T>) -> T {
    items.sum()
}

#[device]
fn sort_by_key<T, K: PartialOrd>(items: &mut [T], key: impl Fn(&T) -> K) {
    for i in 1..items.len() {
        let place = items[..i].iter().position(|other| key(&items[i]) < key(other)).unwrap_or(i);
        items[place..=i].rotate_right(1);
    }
}

plain_cases! {
    fn a_decompressor(x, _all, out: 2) {
        let (source, mut plain) = ([6, 1, 2, 3, 3, x as u8, 4, 8, 9, 9, 2], [0; 20]);
        out[0] = inflate(&source[..11 - x as usize % 3], &mut plain).map_or_else(
            |flaw| match flaw {
                Flaw::Truncated => 1000,
                Flaw::BadDistance(distance) => 2000 + u32::from(distance),
            },
            |length| length as u32,
        );
        out[1] = plain.iter().fold(0, |all: u32, &byte| all.wrapping_mul(3).wrapping_add(byte.into()));
    }

    fn a_layer_of_a_network(x, all, out: 3) {
        let input: [i8; 6] = array::from_fn(|i| (all[i + 4] ^ x) as i8);
        let weights = [[1i8, -2, 3], [4, 5, -6]];
        let maps = weights.map(|kernel| -> [i32; 4] {
            array::from_fn(|at| input[at..].iter().zip(kernel).map(|(&a, b)| a as i32 * b as i32).sum::<i32>().max(0))
        });
        let pooled = maps.iter().flat_map(|map| map.chunks(2).map(|pair| *pair.iter().max().unwrap()));
        let (class, score) = pooled.enumerate().max_by_key(|&(_, score)| score).unwrap();
        *out = [class as u32, score as u32, dot(&maps[0], &maps[1]) as u32];
    }

    fn statistics(x, all, out: 3) {
        let samples = all.iter().map(|&word| (word * x % 17) as f32 - 8.0);
        let mean = total(samples.clone()) / all.len() as f32;
        let variance = samples.clone().map(|sample| (sample - mean).powi(2)).sum::<f32>() / samples.len() as f32;
        let crossings = samples.clone().zip(samples.clone().skip(1)).filter(|(a, b)| a.signum() != b.signum()).count();
        *out = [variance.sqrt().to_bits(), samples.max_by(f32::total_cmp).unwrap().to_bits(), crossings as u32];
    }

    fn a_sort(x, all, out: 2) {
        let mut pairs: [(u8, u8); 5] = array::from_fn(|i| ((all[i + 6] ^ x) as u8 % 4, i as u8));
        sort_by_key(&mut pairs, |pair| pair.0);
        out[0] = pairs.iter().fold(0, |all, &(_, place)| all * 10 + u32::from(place));
        out[1] = pairs.windows(2).all(|pair| pair[0] <= pair[1]).into();
    }

    fn text(x, _all, out: 3) {
        let line = b"12, 7,x,340";
        let mut bytes = line.iter().copied().skip(x as usize % 5).peekable();
        let mut sum = 0;
        while bytes.peek().is_some() {
            let digits = bytes.by_ref().take_while(u8::is_ascii_digit);
            sum += digits.fold(0, |number, digit| number * 10 + u32::from(digit - b'0'));
        }
        let commas = line.iter().enumerate().filter_map(|(at, &byte)| (byte == b',').then(|| 1 << at));
        *out = [sum, commas.reduce(|a, b| a | b).unwrap_or_default(), (0..32).rev().find(|bit| x >> bit & 1 == 1).unwrap_or(99)];
    }
}

//! `match` and destructuring.

use crate::cases;
use sopencl::prelude::*;

#[device]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, DeviceCopy)]
enum Mode {
    None = -1,
    Slow = 3,
    Fast = 200,
}

#[derive(Clone, Copy, PartialEq, DeviceCopy)]
#[repr(C)]
struct Job {
    mode: Mode,
    cost: (u8, u32),
}

const LIMIT: u32 = 31;
const FREE: Job = Job { mode: Mode::None, cost: (0, 0) };

#[device]
fn job(x: u32) -> Job {
    Job { mode: [Mode::None, Mode::Slow, Mode::Fast][x as usize % 3], cost: (x as u8 & 1, x) }
}

cases! {
    fn literals_ranges_and_constants(x, _all, out: 4) {
        out[0] = match x { 0 => 1, 1 | 2 => 2, n @ 3..LIMIT if n % 2 == 0 => n, LIMIT => 4, 64.. => 5, _ => 6 };
        out[1] = match x as i8 { i8::MIN..=-1 => 1, 0 => 2, 1..=i8::MAX => 3 };
        out[2] = match x as u8 { b'a'..=b'z' => 1, b'@' => 2, _ => 3 };
        out[3] = match (x as f32 - 2.0, x > 1) { (-2.0..0.0, _) => 1, (0.0, true) => 2, _ => 3 };
    }

    fn structs_and_enums(x, _all, out: 3) {
        use Mode::Fast;
        out[0] = match job(x) {
            FREE => 0,
            Job { mode: Mode::None, .. } => 1,
            Job { mode: Fast, cost: (1, cost) } => cost,
            Job { cost: (.., cost), mode } => cost + mode as u32,
        };
        out[1] = job(x).mode as i32 as u32;
        out[2] = u32::from(job(x).mode < Mode::Slow) + job(x).mode.max(Mode::Slow) as u32;
    }

    fn a_guard_is_tried_for_each_alternative(x, _all, out: 2) {
        out[0] = match (x, 100 - x % 100) { (a, _) | (_, a) if a > 90 => a, _ => 0 };
        out[1] = match (x.checked_sub(5), x % 2) { (Some(a @ (0 | 2 | 7)), _) | (None, a @ 1) => a + 1, _ => 0 };
    }

    fn slices_and_arrays(x, all, out: 4) {
        out[0] = match &all[..x as usize % 5] {
            [] => 0,
            [only] => *only + 50,
            [first, .., 2] => first + 60,
            [_, rest @ ..] => rest.len() as u32 + rest[0],
        };
        let [a, middle @ .., b] = [x, 2, 3, x + 4];
        out[1] = a + b + middle[x as usize % 2];
        if let [.., y, z] = &mut out[..] {
            (*y, *z) = (x, x + 1);
        }
    }

    fn byte_strings(x, _all, out: 1) {
        let text = [x as u8, b'o'];
        out[0] = match &text[..1 + x as usize / 100 % 2] { b"do" => 1, b"@" => 2, b"d" => 3, _ => 4 };
    }

    fn binding_modes(x, _all, out: 3) {
        let mut pair = (x, Some(x + 1));
        if let (a, Some(b)) = &mut pair {
            *b += *a;
        }
        let (ref mut a, _) = pair;
        *a += 1;
        match pair.1 { Some(ref mut b) if *b > 8 => *b = 0, _ => {} }
        let &(mut copy, ref option) = &pair;
        copy += 1;
        *out = [copy, pair.0, option.unwrap_or(9)];
    }

    fn assignments_destructure(x, _all, out: 4) {
        let (mut a, mut b) = (x, 1);
        (a, b) = (b, a + b);
        [out[0], _, out[1]] = [a, 0, b];
        Job { cost: (_, out[2]), .. } = job(b);
        (out[0], .., out[3]) = (out[1], 0, 0, out[0]);
    }
}

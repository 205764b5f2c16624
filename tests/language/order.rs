//! Operands, receivers and indices are evaluated in Rust's order.

use crate::plain_cases;
use sopencl::prelude::*;
use std::ops::AddAssign;

#[device]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, DeviceCopy)]
#[repr(C)]
struct Sum(u32);

#[device]
impl AddAssign<u32> for Sum {
    fn add_assign(&mut self, other: u32) {
        self.0 += other;
    }
}

#[device]
impl Sum {
    fn plus(self, other: u32) -> u32 {
        self.0 + other
    }
}

#[device]
fn bump(count: &mut usize) -> u32 {
    *count += 1;
    *count as u32
}

#[device]
fn add_in_generic_code<T: Number>(row: &mut [T; 4], value: T) {
    let mut at = 0;
    row[at] += {
        at += 1;
        value
    };
    row[at + 1] += value;
}

plain_cases! {
    fn a_receiver_comes_before_the_arguments(x, _all, out: 7) {
        let mut slot = Some(x);
        out[0] = slot.unwrap_or({ slot = None; 77 });
        let (mut pair, mut array, mut sum, mut value) = ((x, 1), [x, 1], Sum(x), x);
        out[1] = pair.min({ pair = (0, 0); (50, 0) }).0;
        out[2] = array.max({ array[0] = 1000; [3, 0] })[0];
        out[3] = sum.plus({ sum.0 = 0; 1 }) + sum.max({ sum.0 = 9; Sum(2) }).0;
        let reference = &mut value;
        out[4] = reference.wrapping_add({ *reference = 0; 1 });
        let mut chosen = &x;
        out[5] = chosen.pow({ chosen = &3; 2 }) + *chosen.min({ chosen = &0; &9 });
        let mut range = 0..x;
        for (a, b) in range.clone().zip({ range = 5..9; 0..3 }) { out[6] += a + b; }
    }

    fn a_slice_is_taken_before_the_arguments_of_its_method(x, all, out: 2) {
        let mut rest = &all[1..];
        out[0] = *rest.get({ rest = &all[5..]; 0 }).unwrap() + x;
        out[1] = rest.split_at({ rest = all; 2 }).1[0];
    }

    fn a_reference_is_followed_after_the_index(x, all, out: 4) {
        let mut rest = &all[1..];
        out[0] = rest[{ rest = all; 0 }];
        out[1] = rest[{ rest = &all[4..]; 1 }..][0];
        let (first, second) = ([[x, 1], [2, 3]], [[4, 5], [6, 7]]);
        let mut grid = &first;
        out[2] = grid[1][{ grid = &second; 0 }];
        let mut pair = (&all[2..], 0);
        out[3] = (*pair.0)[{ pair.0 = &all[6..]; 1 }];
    }

    fn only_primitives_take_the_right_side_first(x, _all, out: 12) {
        let (mut at, mut sums, mut row) = (0, [Sum(0); 4], [0; 4]);
        out[at] += bump(&mut at);
        out[at] += &bump(&mut at);
        sums[at] += bump(&mut at) + x;
        out[{ at += 1; at }] *= at as u32;
        add_in_generic_code(&mut row, x);
        out[5] = sums[2].0 * 10 + sums[3].0;
        out[8..].copy_from_slice(&row);
    }

    fn aggregates_are_built_from_left_to_right(x, _all, out: 6) {
        let mut a = x;
        let tuple = (a, { a += 1; a }, a);
        let array = [a, { a *= 2; a }];
        let range = a..{ a += 3; a };
        let copy = (array, { let mut array = array; array[0] = 0; array });
        *out = [tuple.0, tuple.2, array[0], range.start, range.end, copy.0[0] + copy.1[0]];
    }
}

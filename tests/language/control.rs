//! Branches, loops, jumps and iterators.

use crate::cases;
use sopencl::prelude::*;

cases! {
    fn jumps_leave_blocks_and_loops(x, all, out: 4) {
        out[0] = 'found: {
            for (i, &a) in all.iter().enumerate() {
                for &b in &all[..i] {
                    if a + b == x {
                        break 'found a * 1000 + b;
                    }
                }
            }
            9
        };
        let mut n = x;
        'outer: while n > 1 {
            loop {
                n -= 1;
                match n % 7 {
                    0 => continue 'outer,
                    3 if n < 20 => break 'outer,
                    5 => break,
                    _ => out[1] += 1,
                }
            }
            out[2] += n;
        }
        out[3] = 1 + if x == 4 { return } else { n };
    }

    fn conditions_short_circuit_and_chain(x, all, out: 4) {
        let i = x as usize;
        out[0] = u32::from(i < all.len() && all[i] > 2 || x != 0 && 100 / x == 20);
        if let Some(&a) = all.get(i) && a > 1 && let Some(b) = a.checked_sub(4) {
            out[1] = a * 10 + b;
        } else {
            out[1] = 0;
        }
        let mut rest = x;
        while let Some(less) = rest.checked_sub(30) && less != 4 {
            rest = less;
        }
        out[2] = rest;
        let Some(y @ 3..) = x.checked_sub(1) else { return };
        out[3] = y;
    }

    fn ranges_of_every_kind(x, _all, out: 8) {
        let (byte, signed) = (x as u8, x as i8);
        for i in byte..=255 { out[0] += u32::from(i); }
        for i in (-128..=signed).rev().step_by(50) { out[1] = out[1].wrapping_mul(31).wrapping_add(i as u32); }
        for i in (0..byte).step_by(300) { out[2] += u32::from(i) + 1; }
        for i in (3..x).step_by(x as usize / 4 + 1).rev() { out[3] = out[3].wrapping_mul(31).wrapping_add(i); }
        for i in u64::MAX - 2..=u64::MAX { out[4] ^= i as u32; }
        for (k, i) in (signed..5).enumerate().skip(2).take(3) { out[5] += k as u32 * i.unsigned_abs() as u32; }
        for i in x.. {
            if i % 5 == 0 { break; }
            out[6] += 1;
        }
        let range = 2..x;
        out[7] = u32::from(range.contains(&4)) + range.start * 2 + u32::from((..=5).contains(&x)) * 8;
    }

    fn iterators_over_slices_and_arrays(x, all, out: 6) {
        for (slot, (i, a)) in out.iter_mut().zip(all.iter().enumerate().rev()) {
            *slot = a + i as u32 + x;
        }
        for (a, b) in [x, 1, 2].into_iter().zip([(4, 5), (6, x)]) {
            out[0] += a * b.0 + b.1;
        }
        for slot in &mut out[4..] {
            *slot ^= 3;
        }
        for (i, a) in (10u32..).zip(all.iter().copied().step_by(5)) {
            out[1] += i * a;
        }
    }

    fn an_iterator_may_be_named(x, all, out: 1) {
        let later = all.iter().skip(x as usize % 4);
        for (k, value) in later.take(2).enumerate() {
            out[0] += value << k;
        }
    }

    fn an_iterator_may_be_borrowed_for_its_last_use(x, _all, out: 1) {
        let mut pair = (0..x % 8, 1);
        out[0] = 0;
        for (item, _) in (&mut pair.0).zip(0..3) {
            out[0] += item + pair.1;
        }
    }

    fn operands_are_evaluated_in_order(x, _all, out: 5) {
        let mut a = x;
        out[0] = a + { a += 5; a };
        let mut i = 1;
        out[i] = { i += 1; a };
        a += { a = 3; 1 };
        out[3] = a;
        out[4] = a.max({ a = 0; 2 }) + u32::from(a < { a = 9; 5 }) + a;
    }

    fn variables_may_be_assigned_later(x, _all, out: 2) {
        let (a, b);
        let mut c: [u32; 2];
        if x > 4 { (a, b) = (1, x); c = [x, 2]; } else { a = x; b = 7; c = [0; 2]; }
        c[1] += a;
        *out = [b + c[0], c[1]];
    }

    fn unrolling_changes_nothing(x, _all, out: 3) {
        const FACTOR: usize = 2;
        #[unroll]
        for i in 0..20 {
            if i == x { break; }
            out[0] += i;
        }
        #[unroll(FACTOR + 1)]
        for i in 0..x { out[1] += i; }
        #[unroll(1)]
        while out[2] < x { out[2] += 40; }
    }

    fn standard_macros(x, all, out: 2) {
        assert!(x < 1000, "x is {x}");
        assert_eq!(x, all[global_id(0)]);
        debug_assert_ne!(all.len(), 0, "empty");
        out[0] = u32::from(matches!(x, 1 | 3..=7 if x != 5));
        if x > 1000 {
            println!("{x} {}", (x as f32).tan());
            unreachable!();
        }
        out[1] = if cfg!(test) { 1 } else { todo!() };
    }

    fn dimensions_may_be_computed(x, _all, out: 2) {
        let d = x as usize % 3;
        *out = [global_id(d) as u32, global_size(d) as u32];
    }
}

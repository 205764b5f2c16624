//! Closures are values with their own captures.

use crate::plain_cases;
use sopencl::prelude::*;

plain_cases! {
    fn each_has_its_own_captures(x, all, out: 4) {
        let adder = |k: u32| move |v: u32| v + k;
        let (one, hundred) = (adder(1), adder(100));
        let scaled = |a: u32| move |b: u32| move |c: u32| a * 100 + b * 10 + c;
        let (first, second) = (scaled(x), scaled(2));
        let reader = |at: usize| { let row = &all[at..]; move |i: usize| row[i] };
        let (near, far) = (reader(1), reader(7));
        *out = [one(x) + hundred(0), adder(x)(2), first(3)(4) + second(5)(x), near(2) * 1000 + far(2)];
    }

    fn a_copy_counts_on_its_own(x, _all, out: 5) {
        let mut count = x;
        let mut next = move || { count += 1; count };
        next();
        let (mut copy, mut clone) = (next, next.clone());
        next();
        *out = [next(), copy(), { clone(); clone(); clone() }, count, { let mut last = copy; last() }];
    }

    fn counters_from_one_maker_are_apart(x, _all, out: 3) {
        let counter = |mut count: u32| move |by: u32| { count += by; count };
        let (mut a, mut b) = (counter(0), counter(1000));
        for i in 0..x % 5 {
            a(i);
            b(2);
            std::mem::swap(&mut a, &mut b);
        }
        *out = [a(0), b(0), counter(5)(x)];
    }

    fn one_is_chosen_and_assigned_at_run_time(x, _all, out: 4) {
        let adder = |k: u32| move |v: u32| v + k;
        let chosen = if x > 4 { adder(x) } else { adder(1000) };
        let mut latest = adder(0);
        for i in 0..x % 4 {
            latest = adder(latest(i) * 2);
        }
        let (pair, maybe, table) = ((adder(7), 1), Some(adder(x)), [adder(1), adder(x)]);
        out[0] = chosen(1);
        out[1] = latest(0);
        out[2] = (pair.0)(pair.1) + if let Some(add) = maybe { add(1) } else { 0 };
        out[3] = table[x as usize % 2](3);
    }

    fn a_borrow_sees_the_variable_and_a_move_does_not(x, _all, out: 4) {
        let (mut total, mut table) = (0, [x; 12]);
        let snapshot = move |at: usize| table[at];
        let mut add = |amount: u32| { total += amount; table[3] = total; };
        add(x);
        add(2);
        let once = move || { total += 5; total };
        let mut again = once;
        *out = [snapshot(3), table[3], again() + again(), total];
    }

    fn a_parameter_of_one_call_is_not_that_of_another(x, all, out: 2) {
        let twice = |v: u32| v * 2;
        let sum = |a: u32, b: u32| a + twice(twice(b)) + a;
        let at = |row: &[u32], i: usize| -> u32 { row[i] };
        *out = [sum(sum(x, 1), sum(2, x)), at(&[x, 5], 0) + at(&all, 1) + (|| x)()];
    }
}

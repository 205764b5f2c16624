//! Hardware closes a sender exactly where Rust drops it.
//!
//! Each case owns the senders `a` and `b`, and waits for ticks between its steps. With too few ticks it stops for good,
//! and two other tasks report the streams that have ended by then. The same code on the host, with a type that notes its
//! drop, says which those should be.
#![allow(unused, clippy::all, reason = "the cases keep, move and drop values for nothing")]

use sopencl::__private::compile;
use sopencl::prelude::*;
use sopencl::stream::{Beat, Receiver, Sender, channel, scope};
use sopencl::{Kernel, Result};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

type Tick = Beat<u8>;

/// Each case runs with these values of `n`.
const CHOICES: [u32; 3] = [0, 1, 2];

/// Stands for a sender on the host, and notes how many ticks came before its drop.
struct Probe<'p> {
    ticks: &'p AtomicUsize,
    dropped_after: &'p AtomicUsize,
}

impl Probe<'_> {
    fn send(&self, _: u32) {}
}

impl Drop for Probe<'_> {
    fn drop(&mut self) {
        self.dropped_after.store(self.ticks.load(SeqCst), SeqCst);
    }
}

struct Clock<'c>(&'c AtomicUsize);

impl Clock<'_> {
    fn recv(&mut self) -> Option<()> {
        self.0.fetch_add(1, SeqCst);
        Some(())
    }
}

#[device]
fn report_the_end(stream: Receiver<u32>, report: Sender<Tick>) {
    for _ in stream {}
    report.send(Tick::default());
}

fn check<K>(plain: for<'p> fn(u32, Probe<'p>, Probe<'p>, &mut Clock<'p>)) -> Result<()>
where
    K: for<'a> Kernel<Args<'a> = (u32, Receiver<Tick>, Sender<Tick>, Sender<Tick>)>,
{
    let design = compile::<K>(&Config::default())?;
    for n in CHOICES {
        let [ticks, a, b] = [0, usize::MAX, usize::MAX].map(AtomicUsize::new);
        let probe = |dropped_after| Probe { ticks: &ticks, dropped_after };
        plain(n, probe(&a), probe(&b), &mut Clock(&ticks));
        for given in 0..=ticks.load(SeqCst) {
            let arguments = |a_in, b_in| (n, Receiver::from(vec![Tick::default(); given]), a_in, b_in);
            let ((a_in, a_report), (b_in, b_report)) = (channel(), channel());
            design.simulate(NdRange::single(), arguments(a_in, b_in))?;
            let expected = [&a, &b].map(|dropped_after| dropped_after.load(SeqCst) <= given);
            assert_eq!([a_report, b_report].map(|it| it.count() == 1), expected, "n = {n}, after {given} ticks");
            design.verify(NdRange::single(), arguments(channel().0, channel().0))?;
        }
    }
    Ok(())
}

/// What the cases call, for both kinds of sender.
macro_rules! helpers {
    ($(#[$device:meta])? [$($life:lifetime)?] $end:ty, $clock:ty) => {
        $(#[$device])?
        pub struct Pair<$($life)?> {
            pub first: $end,
            pub second: $end,
            pub count: u32,
        }

        $(#[$device])?
        impl<$($life)?> Pair<$($life)?> {
            pub fn look(&self) {}

            pub fn into_first(self) -> $end {
                self.first
            }
        }

        $(#[$device])?
        pub fn consume<$($life)?>(_: $end) {}

        $(#[$device])?
        pub fn pass<$($life)?>(end: $end) -> $end {
            end
        }

        $(#[$device])?
        pub fn keep<$($life)?>(end: $end, t: &mut $clock) -> u32 {
            t.recv();
            0
        }

        $(#[$device])?
        pub fn count(words: &mut [u32]) -> u32 {
            words.len() as u32
        }

        $(#[$device])?
        pub fn call_once(f: impl FnOnce(), t: &mut $clock) {
            f();
            t.recv();
        }

        $(#[$device])?
        pub fn call_again<F: FnMut()>(mut f: F, t: &mut $clock) {
            f();
            t.recv();
        }

        $(#[$device])?
        pub fn once<$($life)?>(end: $end) -> impl FnOnce() {
            move || end.send(1)
        }
    };
}

mod on_chip {
    use super::*;
    helpers!(#[device] [] Sender<u32>, Receiver<Tick>);
}

mod on_host {
    use super::*;
    helpers!(['p] Probe<'p>, Clock);
}

/// Whatever a body leaves is dropped after one more tick.
macro_rules! cases {
    (|$n:ident, $a:ident, $b:ident, $t:ident| $($name:ident { $($body:tt)* })*) => {$(
        #[test]
        fn $name() -> Result<()> {
            use on_chip::*;
            #[device]
            fn subject($n: u32, $a: Sender<u32>, $b: Sender<u32>, $t: &mut Receiver<Tick>) {
                { $($body)* }
                $t.recv();
            }
            #[kernel(group = [1])]
            fn case(n: u32, mut ticks: Receiver<Tick>, a_report: Sender<Tick>, b_report: Sender<Tick>) {
                let ((a_in, a), (b_in, b)) = (channel(), channel());
                scope(|tasks| {
                    tasks.spawn(|| report_the_end(a, a_report));
                    tasks.spawn(|| report_the_end(b, b_report));
                    subject(n, a_in, b_in, &mut ticks);
                });
            }
            check::<case>(|$n, $a, $b, $t| {
                use on_host::{Pair, call_again, call_once, consume, keep, once, pass};
                use std::thread::scope;
                { $($body)* }
                $t.recv();
            })
        }
    )*};
}

cases! { |n, a, b, t|
    a_sender_outlives_its_last_use {
        a.send(1);
        t.recv();
        { let moved = b; t.recv(); }
        t.recv();
    }
    a_move_may_depend_on_a_condition {
        if n == 0 { consume(a); } else if n == 1 { let kept = a; t.recv(); }
        let chosen = match n { 2 => Some(b), _ => None };
        t.recv();
    }
    a_loop_drops_what_it_overwrites_or_declares {
        let (mut first, mut second) = (Some(a), Some(b));
        for i in 0..n + 2 {
            if i == n { first = None; }
            let taken = second.take_if(|_| i == 1);
            t.recv();
        }
    }
    a_jump_drops_the_scopes_that_it_leaves {
        let mut slot = Some(a);
        'outer: {
            let held = b;
            for i in 0..n + 1 {
                let taken = slot.take();
                if n == 1 { continue; }
                if i == 1 { break 'outer; }
                t.recv();
            }
            t.recv();
        }
        t.recv();
    }
    a_jump_drops_the_operands_before_it {
        let pair = 'made: {
            Some((a, if n == 0 { break 'made None } else { t.recv() }, Pair { first: b, second: break 'made None, count: 0 }))
        };
        t.recv();
    }
    a_deferred_variable_is_dropped_if_it_was_assigned {
        {
            let mut late;
            let mut ends = [a, b].into_iter();
            for _ in 0..n { late = ends.next(); t.recv(); }
            t.recv();
        }
        t.recv();
    }
    a_part_may_be_moved_alone {
        let mut pair = Pair { first: a, second: b, count: 0 };
        pair.look();
        if n == 0 { consume(pair.first); t.recv(); } else if n == 1 { let first = pair.into_first(); t.recv(); }
        else { let other = Pair { count: 1, ..pair }; t.recv(); }
        t.recv();
    }
    a_pattern_moves_only_if_it_matches {
        let ends = (Some(a), [b]);
        match ends {
            (Some(first), _) if n == 0 => { t.recv(); }
            (None, [second]) | (_, [second]) if n == 1 => { t.recv(); }
            (ref first, _) => { t.recv(); }
        }
        t.recv();
    }
    a_wildcard_moves_nothing {
        let _ = a;
        let pair = (a, b);
        let mut first;
        t.recv();
        if n == 0 { (first, _) = pair; } else if n == 1 { (_, first) = (pair.0, pair.1); } else { _ = pair.0; }
        t.recv();
    }
    a_temporary_ends_with_its_statement {
        let first = (pass(a).send(1), t.recv());
        t.recv();
        if (b, n).1 == 0 { t.recv(); }
        t.recv();
    }
    a_borrowed_receiver_ends_with_its_statement {
        let (mut first, mut second) = (Some(a), Some(b));
        first.take().unwrap().send(1);
        t.recv();
        match n {
            0 => { let (x, y) = (second.take().unwrap().send(1), n); t.recv(); }
            1 => if second.take().is_some() { t.recv(); },
            _ => while let Some(1) = second.take().as_ref().map(|_| 1) { t.recv(); },
        }
        t.recv();
    }
    a_scrutinee_lives_through_its_arms {
        match (a, n) { (_, 0) => { t.recv(); } _ => {} }
        if let (_, 1) = (b, n) { t.recv(); } else { t.recv(); }
        t.recv();
    }
    a_let_may_extend_a_temporary {
        let first = (&pass(a), 1);
        t.recv();
        let Some((ref second, 1)) = Some((b, n)) else { t.recv(); return };
        t.recv();
    }
    a_chain_of_lets_drops_what_it_has_bound {
        if let Some(first) = Some(a) && n > 0 && let (second, 1) = (b, n) { t.recv(); } else { t.recv(); }
        t.recv();
    }
    a_blocks_last_temporaries_end_with_it {
        let both = ({ pass(a).send(1) }, t.recv(), keep(b, t), t.recv());
    }
    a_closure_takes_what_it_moves {
        { let unused = || consume(a); t.recv(); }
        let sometimes = || if n == 0 { consume(b) };
        t.recv();
        sometimes();
        t.recv();
    }
    a_closure_borrows_what_it_does_not_move {
        { let lends = || a.send(1); lends(); }
        { let takes = move || b.send(1); takes(); t.recv(); }
        t.recv();
    }
    a_closure_that_only_copies_and_borrows_keeps_its_ends {
        let (mut words, double) = ([n; 2], |word: u32| 2 * word);
        let (pair, borrowed) = ((n, words), &mut words);
        { let mut sends = move || { borrowed[0] = double(pair.1[0]); a.send(count(borrowed)) }; sends(); t.recv(); }
        let words = &mut words;
        let closes = move || { let moved = words; drop(b) };
        t.recv();
        closes();
        t.recv();
    }
    a_closure_captures_fields_apart {
        let mut pair = Pair { first: a, second: b, count: 0 };
        { let counts = move || pair.count; }
        t.recv();
        let split = || { pair.count += 1; pair.second.send(pair.count); if n == 0 { consume(pair.first) } };
        t.recv();
        if n < 2 { split() } else { drop(split) }
        t.recv();
    }
    a_closure_may_take_by_a_pattern_or_an_inner_closure {
        let (slot, pair) = (Some(a), (b, 1));
        { let matches = || if let Some(end) = slot {}; t.recv(); }
        { let nests = || { let inner = move || pair.0.send(1); }; t.recv(); }
        t.recv();
    }
    a_bound_says_whether_a_call_uses_a_closure_up {
        if n == 0 { call_once(move || a.send(1), t) } else { call_again(move || a.send(1), t) }
        let returned = once(b);
        t.recv();
        returned();
        t.recv();
    }
    a_task_drops_only_what_it_has_taken {
        let mut a = a;
        scope(|tasks| {
            tasks.spawn(|| { (&mut a).send(1); t.recv(); if n == 0 { consume(b); t.recv(); } });
        });
        t.recv();
    }
    a_task_may_give_a_sender_back {
        let back = scope(|tasks| tasks.spawn(|| if n == 0 { a } else { b }).join().unwrap());
        t.recv();
    }
    options_drop_what_they_do_not_give {
        let (first, second) = (Some(a), (n > 0).then_some(b));
        t.recv();
        let kept = match n { 0 => first.filter(|_| n == 1), 1 => first.or(second), _ => first.xor(second) };
        t.recv();
    }
    options_drop_what_they_replace_or_do_not_call {
        let mut slot = (n > 0).then(|| a);
        t.recv();
        if n == 1 { slot.insert(b); } else { slot.get_or_insert(b); }
        t.recv();
        let value = slot.ok_or(3).map(|_| 1).unwrap_or(0);
        t.recv();
    }
    results_drop_their_other_side {
        let outcome = if n == 0 { Ok(1) } else { Err(a) };
        let both = outcome.ok().zip(Some(b));
        t.recv();
    }
    a_loop_over_ends_drops_each_in_its_turn {
        for (i, end) in [a, b].into_iter().enumerate() {
            if i as u32 == n { break; }
            t.recv();
        }
        t.recv();
    }
    a_loop_over_ends_may_stay_rolled {
        let mut ends = [a, b].into_iter().take(n as usize);
        while let Some(end) = ends.next() { t.recv(); }
        t.recv();
    }
    adaptors_drop_the_items_that_they_pass_over {
        let mut ends = [a, b].into_iter();
        let found = match n { 0 => ends.nth(1), 1 => ends.find(|_| t.recv().is_none()), _ => ends.by_ref().take_while(|_| n < 2).next() };
        t.recv();
    }
    consumers_drop_the_items_that_they_do_not_give {
        let ends = [(a, 1), (b, 0)].into_iter().inspect(|_| _ = t.recv());
        let found = match n { 0 => ends.last(), 1 => ends.max_by_key(|end| end.1), _ => { ends.count(); None } };
        t.recv();
    }
    an_iterator_owns_its_closures_and_its_first_half {
        let first = (0..n).map(move |i| a.send(i));
        for () in first.chain((0..2).map(move |i| b.send(i))) { t.recv(); }
        t.recv();
    }
    a_peeked_or_flattened_end_stays_in_its_iterator {
        let mut ends = [Some(a), None, Some(b)].into_iter().flatten().peekable();
        ends.peek();
        t.recv();
        ends.next_if(|_| n > 0);
        t.recv();
        if n > 1 { ends.next(); }
        t.recv();
    }
    ends_may_change_places {
        let mut slots = [Some(a), Some(b), None];
        slots.swap(0, n as usize);
        std::mem::take(&mut slots[0]);
        t.recv();
        slots[1..].fill_with(|| { t.recv(); None });
        t.recv();
    }
}

#[test]
fn a_sender_that_a_task_gives_must_be_joined() {
    #[kernel(group = [1])]
    fn abandons(output: Sender<u32>) {
        scope(|tasks| _ = tasks.spawn(|| output));
    }
    let error = abandons::compile(&Config::default()).err().expect("the kernel is refused");
    assert!(error.to_string().contains("must be joined"), "{error}");
}

/// rustc makes each of these closures `FnOnce`, so that its call drops `output`.
#[test]
fn a_call_that_may_drop_a_sender_unseen_is_refused() {
    #[device]
    struct Token(u32);

    #[device]
    fn spend(token: Token) -> u32 {
        token.0
    }

    #[device]
    fn send_all<'a>(words: impl IntoIterator<Item = &'a u32>, output: Sender<u32>) {
        let send = move || words.into_iter().for_each(|&word| output.send(word));
        send();
    }

    #[kernel(group = [1])]
    fn moves_a_struct(output: Sender<u32>) {
        let token = Token(1);
        let send = move || output.send(spend(token));
        send();
    }

    #[kernel(group = [1])]
    fn moves_a_borrow(words: &mut [u32], output: Sender<u32>) {
        let send = move || {
            let moved = words;
            output.send(moved[0]);
        };
        send();
    }

    #[kernel(group = [1])]
    fn uses_a_closure_up(output: Sender<u32>) {
        let token = Token(1);
        let inner = || spend(token);
        let send = move || output.send(inner());
        send();
    }

    #[kernel(group = [1])]
    fn moves_an_unknown_type(words: &[u32], output: Sender<u32>) {
        send_all(words, output);
    }

    let config = Config::default();
    for error in [
        moves_a_struct::compile(&config).err(),
        moves_a_borrow::compile(&config).err(),
        uses_a_closure_up::compile(&config).err(),
        moves_an_unknown_type::compile(&config).err(),
    ] {
        let error = error.expect("the kernel is refused").to_string();
        assert!(error.contains("only rustc can tell") && error.contains("drops.rs:"), "{error}");
    }
}

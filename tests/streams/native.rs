//! The native run of kernels with streams and tasks.

use sopencl::Result;
use sopencl::prelude::*;
use sopencl::stream::{Beat, Receiver, Receiver as Input, Sender, channel, scope, sync_channel};
use sopencl_compiler::Site;
use sopencl_runtime::Launch;

/// The line of this file that ends in the comment `// mark`.
fn site(mark: &str) -> Site {
    let position = include_str!("native.rs").lines().position(|line| line.ends_with(&format!("// {mark}")));
    Site { file: file!(), line: position.expect("the mark is in the file") as u32 + 1 }
}

#[track_caller]
fn assert_fails(result: Result<()>, kind: ErrorKind, words: &[&str], marks: &[&str]) {
    let error = result.expect_err("the launch fails");
    assert_eq!(error.kind(), kind, "{error}");
    for word in words.iter().map(|word| word.to_string()).chain(marks.iter().map(|mark| site(mark).to_string())) {
        assert!(error.to_string().contains(&word), "no {word:?} in: {error}");
    }
}

fn beats(data: impl IntoIterator<Item = u8>) -> Receiver<Beat<u8>> {
    Receiver::from(data.into_iter().map(|data| Beat { data, last: false, user: false }).collect::<Vec<_>>())
}

fn single() -> NdRange {
    NdRange::single()
}

type Output = Sender<u32>;

#[device]
fn sum_of_quotients(dividend: u32, input: Input<u32>, output: Output) {
    let (quotients_in, quotients) = channel();
    let total = scope(|tasks| {
        tasks.spawn(move || {
            for divisor in input {
                quotients_in.send(dividend / divisor); // divides
            }
        });
        tasks.spawn(|| quotients.sum::<u32>()).join().unwrap()
    });
    output.send(total);
}

#[kernel(group = [1])]
fn quotients(dividend: u32, input: Input<u32>, output: Output) {
    output.send(dividend);
    sum_of_quotients(dividend, input, output);
}

#[test]
fn a_helper_with_tasks_runs_in_a_kernel_and_on_the_host() -> Result<()> {
    let (output, results) = channel();
    quotients::run_native(single(), (12, Receiver::from(vec![1, 2, 3]), output))?;
    assert_eq!(results.collect::<Vec<_>>(), [12, 22]);
    let (output, results) = channel();
    sum_of_quotients(12, Receiver::from(vec![1, 2, 3]), output);
    assert_eq!(results.collect::<Vec<_>>(), [22]);
    Ok(())
}

#[test]
fn a_fault_in_a_task_names_its_line_and_sends_nothing() {
    let (output, results) = channel();
    let divisors = (0..2000).rev().collect::<Vec<_>>();
    let result = quotients::run_native(single(), (12, Receiver::from(divisors), output));
    assert_fails(result, ErrorKind::Arithmetic, &["divide by zero"], &["divides"]);
    assert_eq!(results.count(), 0);
}

#[test]
fn a_launch_takes_what_was_sent_before_it() -> Result<()> {
    let ((sender, input), (output, results)) = (channel(), channel());
    sender.send(4);
    quotients::run_native(single(), (12, input, output))?;
    sender.send(0);
    assert_eq!(results.collect::<Vec<_>>(), [12, 3]);
    Ok(())
}

#[test]
fn launches_are_tasks_of_the_host() {
    let ((middle_in, middle), (output, results)) = (channel(), channel());
    scope(|tasks| {
        tasks.spawn(|| quotients::run_native(single(), (60, middle, output)).unwrap());
        tasks.spawn(|| quotients::run_native(single(), (6, Receiver::from(vec![3]), middle_in)).unwrap());
    });
    assert_eq!(results.collect::<Vec<_>>(), [60, 40]);
}

#[kernel(group = [1])]
fn halves(x: &mut [u32]) {
    let (low, high) = x.split_at_mut(2);
    scope(|tasks| {
        tasks.spawn(move || delay(0, low));
        tasks.spawn(move || delay(1, high));
    });
}

#[device]
fn delay(first: u32, half: &mut [u32]) {
    #[local]
    let mut last: u32;
    last = first;
    for slot in half {
        scope(|tasks| _ = tasks.spawn(barrier));
        *slot = std::mem::replace(&mut last, *slot);
    }
}

#[test]
fn tasks_write_halves_of_a_buffer() -> Result<()> {
    let mut x = [5, 6, 7, 8];
    halves::run_native(single(), (&mut x,))?;
    assert_eq!(x, [0, 5, 1, 7]);
    Ok(())
}

#[test]
fn each_task_has_its_own_local_memory() -> Result<()> {
    #[device]
    fn remember(number: u32, mut input: Receiver<u32>) -> u32 {
        #[local]
        let mut kept: u32;
        kept = number;
        input.recv();
        kept
    }
    #[kernel(group = [1])]
    fn both(out: &mut [u32]) {
        let ((a_in, a), (b_in, b)) = (channel(), channel());
        scope(|tasks| {
            for (number, (input, slot)) in [a, b].into_iter().zip(out).enumerate() {
                tasks.spawn(move || *slot = remember(number as u32 + 1, input));
            }
            a_in.send(0);
            b_in.send(0);
        });
    }
    let mut out = [0; 2];
    both::run_native(single(), (&mut out,))?;
    assert_eq!(out, [1, 2]);
    Ok(())
}

#[test]
fn a_launch_has_one_work_item() {
    let advice = ["NdRange::single()"];
    let with_ports = quotients::run_native(NdRange::over(0), (1, Receiver::from(vec![1]), channel().0));
    assert_fails(with_ports, ErrorKind::Launch, &advice, &[]);
    assert_fails(halves::run_native(NdRange::over(2), (&mut [0; 4],)), ErrorKind::Launch, &advice, &[]);
}

#[test]
fn a_deadlock_names_its_cycle() {
    #[kernel(group = [1])]
    fn polite(out: &mut [u32]) {
        let ((ping_in, mut ping), (pong_in, mut pong)) = (channel::<u32>(), channel()); // makes both
        let (idle_in, idle) = channel::<u32>();
        scope(|tasks| {
            tasks.spawn(|| out[0] = idle.sum());
            tasks.spawn(move || ping_in.send(pong.recv().unwrap())); // first
            tasks.spawn(move || {
                let item = ping.recv().unwrap(); // second waits
                pong_in.send(item);
                idle_in.send(item);
            });
        });
    }
    let result = polite::run_native(single(), (&mut [0],));
    assert!(result.as_ref().is_err_and(|error| !error.to_string().contains("idle")), "{result:?}");
    assert_fails(result, ErrorKind::Deadlock, &["`ping`", "`pong`"], &["makes both", "first", "second waits"]);
}

#[test]
fn a_sender_that_outlives_its_scope_is_a_deadlock() {
    #[kernel(group = [1])]
    fn forgetful(out: &mut [u32]) {
        let (sender, items) = channel();
        scope(|tasks| {
            tasks.spawn(|| {
                for item in items {
                    out[0] += item; // adds
                }
            });
            sender.send(1u32);
        });
    }
    let waits = format!("waits at {}:{}", file!(), site("adds").line - 1);
    let words = ["`items`", "the kernel's body holds", "drop a sender", &waits];
    assert_fails(forgetful::run_native(single(), (&mut [0],)), ErrorKind::Deadlock, &words, &[]);
}

#[test]
fn an_endless_task_runs_out_of_fuel() -> Result<()> {
    #[kernel(group = [1])]
    fn rally() {
        let ((ping_in, ping), (pong_in, pong)) = (channel(), channel());
        ping_in.send(0u8);
        scope(|tasks| {
            tasks.spawn(move || ping.for_each(|ball| pong_in.send(ball)));
            tasks.spawn(move || pong.for_each(|ball| ping_in.send(ball)));
        });
    }
    let result = Launch::new::<rally>(single(), (), false)?.run_native(10_000);
    assert_fails(result.map(|_| ()), ErrorKind::Timeout, &[], &[]);
    Ok(())
}

#[test]
fn an_endless_output_does_not_fill_the_memory() {
    #[kernel(group = [1])]
    fn blank(rows: Sender<[u64; 512]>) {
        loop {
            rows.send([0; 512]); // floods
        }
    }
    assert_fails(blank::run_native(single(), (channel().0,)), ErrorKind::Timeout, &["`rows`"], &["floods"]);
}

/// Each item waits for the sum of its block.
#[kernel(group = [1])]
fn shares(block: usize, x: &[u32], output: Sender<u32>) {
    let (read_in, read) = channel(); // read
    let ((direct_in, mut direct), (sum_in, sums)) = (sync_channel(4), channel()); // parallel
    scope(|tasks| {
        tasks.spawn(move || x.iter().for_each(|&item| read_in.send(item)));
        tasks.spawn(move || {
            let mut sum = 0;
            for (at, item) in read.enumerate() {
                direct_in.send(item);
                sum += item;
                if at % block == block - 1 {
                    sum_in.send(std::mem::take(&mut sum));
                }
            }
        });
        for sum in sums {
            direct.by_ref().take(block).for_each(|item| output.send(sum - item));
        }
    });
}

#[test]
fn depth_is_no_cause_of_deadlock_and_the_least_is_found() -> Result<()> {
    let (x, (output, results)) = (vec![1; 6000], channel());
    shares::run_native(single(), (3000, &x, output))?;
    assert!(results.eq([2999; 6000]));
    let channels = [(site("read"), 2), (site("parallel"), 4), (site("parallel"), 2)];
    for (block, least) in [(3, 4), (5, 5), (3000, 3000)] {
        let launch = Launch::new::<shares>(single(), (block, &x, channel().0), false)?;
        assert_eq!(launch.least_depths(&channels, u64::MAX, false)?, [2, least, 2]);
    }
    Ok(())
}

#[test]
fn fuel_ends_an_endless_iterator_that_owns_something() -> Result<()> {
    #[kernel(group = [1])]
    fn endless(owns_an_end: bool, output: Output) {
        if owns_an_end {
            std::iter::once(output).map(|_| 0).chain(0u64..).count(); // counts
        } else {
            output.send([1].into_iter().cycle().max().unwrap_or(0)); // cycles
        }
    }
    let run =
        |owns_an_end| Launch::new::<endless>(single(), (owns_an_end, channel().0), true)?.run_native(1000).map(drop);
    assert_fails(run(false), ErrorKind::Timeout, &["this iterator"], &["cycles"]);
    assert_fails(run(true), ErrorKind::Timeout, &["this iterator"], &["counts"]);
    Ok(())
}

#[kernel(group = [1])]
fn number(input: Receiver<Beat<u8>>, plain: Sender<u8>, framed: Sender<Beat<u8>>) {
    let (counts_in, counts) = channel();
    scope(|tasks| {
        tasks.spawn(move || (0..=255).cycle().for_each(|count| counts_in.send(count)));
        for (beat, count) in input.zip(counts) {
            plain.send(beat.data + count);
            framed.send(Beat { last: true, ..beat });
        }
    });
}

#[test]
fn a_starved_launch_succeeds_and_holds_a_plain_item_back() -> Result<()> {
    for count in [0, 1, 3] {
        let ((plain, sums), (framed, copies)) = (channel(), channel());
        number::run_native(single(), (beats(vec![10; count]), plain, framed))?;
        assert_eq!(sums.collect::<Vec<_>>(), [10, 11][..count.saturating_sub(1)]);
        assert_eq!(copies.collect::<Vec<_>>(), vec![Beat { data: 10, last: true, user: false }; count]);
    }
    Ok(())
}

#[test]
fn a_deadlock_beside_a_starved_task_is_one() {
    #[kernel(group = [1])]
    fn stuck(input: Receiver<Beat<u8>>) {
        let (sender, mut own) = channel::<u8>();
        scope(|tasks| {
            tasks.spawn(|| input.count());
            tasks.spawn(move || sender.send(own.recv().unwrap())); // waits for itself
        });
    }
    assert_fails(stuck::run_native(single(), (beats([1]),)), ErrorKind::Deadlock, &["`own`"], &["waits for itself"]);
}

#[test]
fn a_difference_in_length_is_a_difference() -> Result<()> {
    let launch = Launch::new::<quotients>(single(), (12, Receiver::from(vec![4]), channel().0), false)?;
    let native = launch.run_native(1000)?;
    assert_eq!(native.images[2], [12, 0, 0, 0, 3, 0, 0, 0]);
    let mut short = native.images.clone();
    short[2].truncate(4);
    let difference = launch.first_deviation(&native, &short).expect("a difference");
    assert_eq!((difference.buffer, difference.index), ("output", 1));
    assert_eq!((&*difference.expected, &*difference.actual), ("3", "missing"));
    Ok(())
}

#[test]
fn the_floor_is_that_of_the_slowest_task() -> Result<()> {
    #[device]
    fn churn(rounds: u32, mut state: u32) -> u32 {
        for round in 0..rounds {
            state = state << 1 ^ state >> 3 ^ round;
        }
        state
    }
    #[kernel(group = [1])]
    fn both(short: u32, long: u32, output: Sender<u32>) {
        scope(|tasks| {
            let other = tasks.spawn(move || churn(long, 1));
            output.send(churn(short, 2) ^ other.join().unwrap());
        });
    }
    let run = both::compile(&Config::default())?.verify(single(), (600, 900, channel().0))?;
    assert_eq!(run.floor(), Some(900));
    Ok(())
}

#[test]
fn starved_hardware_gets_as_far_as_its_depths_let_it() -> Result<()> {
    #[kernel(group = [1])]
    fn paced(ticks: Receiver<Beat<u8>>, made: Sender<Beat<u8>>, taken: Sender<Beat<u8>>) {
        let (queue_in, queue) = sync_channel(4);
        scope(|tasks| {
            tasks.spawn(move || {
                for data in 0..200 {
                    queue_in.send(data);
                    made.send(Beat { data, last: false, user: false });
                }
            });
            ticks.zip(queue).for_each(|(tick, data)| taken.send(Beat { data, ..tick }));
        });
    }
    let ((made, all), (taken, few)) = (channel(), channel());
    let run = paced::compile(&Config::default())?.verify(single(), (beats([0; 10]), made, taken))?;
    assert!(few.map(|beat| beat.data).eq(0..10));
    assert!((14..100).contains(&all.count()) && run.floor() <= Some(run.cycles()), "{run:?}");
    Ok(())
}

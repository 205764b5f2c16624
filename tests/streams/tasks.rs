//! What tasks share with their parents: values, arrays, buffers and ends.

use sopencl::stream::{Receiver, Sender, channel, scope};
use sopencl::{Result, prelude::*};

fn numbers(count: u32) -> Vec<u32> {
    (0..count).map(|i| i.wrapping_mul(0x9e37_79b9) >> 20).collect()
}

#[device]
fn feed(x: &[u32], output: Sender<u32>) {
    x.iter().for_each(|&item| output.send(item));
}

#[test]
fn values_go_to_a_task_and_come_back() -> Result<()> {
    #[kernel(group = [1])]
    fn totals(gains: &[u32], x: &[u32], out: &mut [u32; 2]) {
        let (gain, mut count, (sender, receiver)) = (gains[1] + 1, 0, channel());
        let total = scope(|tasks| {
            tasks.spawn(|| feed(x, sender));
            let adder = tasks.spawn(|| receiver.inspect(|_| count += 1).map(|item| item * gain).sum::<u32>());
            adder.join().unwrap()
        });
        *out = [total, count];
    }
    let (x, mut out) = (numbers(100), [0; 2]);
    totals::compile(&Config::default())?
        .testbench()
        .random_stalls(1)
        .verify(NdRange::single(), (&[9, 2], &x, &mut out))?;
    assert_eq!(out, [3 * x.iter().sum::<u32>(), 100]);
    Ok(())
}

#[test]
fn a_borrowed_array_is_copied_both_ways() -> Result<()> {
    #[kernel(group = [1])]
    fn histogram(x: &[u32], out: &mut [u32; 64]) {
        let (mut counts, (sender, receiver)) = ([1u32; 64], channel());
        counts[x[0] as usize % 64] = 50;
        scope(|tasks| {
            tasks.spawn(|| feed(x, sender));
            tasks.spawn(|| receiver.for_each(|item| counts[item as usize % 64] += 1));
        });
        *out = counts;
    }
    let (x, mut out) = (numbers(300), [0; 64]);
    histogram::compile(&Config::default())?.verify(NdRange::single(), (&x, &mut out))?;
    assert_eq!(out.iter().sum::<u32>(), 63 + 50 + 300);
    Ok(())
}

#[test]
fn a_parent_and_its_tasks_see_each_others_stores() -> Result<()> {
    #[kernel(group = [1])]
    fn rounds(count: u32, y: &mut [u32]) {
        for round in 0..count {
            y[0] += round;
            let half = y.len() / 2;
            let (low, high) = y.split_at_mut(half);
            let (sender, receiver) = channel();
            scope(|tasks| {
                tasks.spawn(move || low.iter_mut().for_each(|item| sender.send(std::mem::replace(item, *item + 1))));
                tasks.spawn(|| high.iter_mut().zip(receiver).for_each(|(slot, item)| *slot += item));
            });
            y[1] = y[half];
        }
    }
    let (mut y, mut expected) = (numbers(22), numbers(22));
    for round in 0..3 {
        expected[0] += round;
        for i in 0..11 {
            expected[11 + i] += expected[i];
            expected[i] += 1;
        }
        expected[1] = expected[11];
    }
    rounds::compile(&Config::default())?.testbench().random_stalls(2).verify(NdRange::single(), (3, &mut y))?;
    assert_eq!(y, expected);
    Ok(())
}

#[test]
fn a_router_feeds_tasks_that_are_spawned_in_a_loop() -> Result<()> {
    #[kernel(group = [1])]
    fn route(input: Receiver<u32>, sums: &mut [u32; 3]) {
        let [(a, from_a), (b, from_b), (c, from_c)] = std::array::from_fn(|_| channel::<u32>());
        scope(|tasks| {
            for (sum, items) in sums.iter_mut().zip([from_a, from_b, from_c]) {
                tasks.spawn(move || *sum = items.sum());
            }
            let outputs = [a, b, c];
            for item in input {
                outputs[item as usize % 3].send(item);
            }
        });
    }
    let (items, mut sums) = (numbers(500), [0; 3]);
    let run =
        route::compile(&Config::default())?.verify(NdRange::single(), (Receiver::from(items.clone()), &mut sums))?;
    assert_eq!(sums, [0, 1, 2].map(|lane| items.iter().filter(|&&item| item % 3 == lane).sum::<u32>()));
    assert!(run.cycles() < 700, "{}", run.cycles());
    Ok(())
}

#[test]
fn a_task_may_be_spawned_under_a_condition() -> Result<()> {
    #[kernel(group = [1])]
    fn maybe(is_wanted: bool, x: &[u32], output: Sender<u32>) {
        scope(|tasks| {
            if is_wanted {
                tasks.spawn(|| feed(x, output));
            }
        });
    }
    let design = maybe::compile(&Config::default())?;
    for (is_wanted, count) in [(false, 0), (true, 20)] {
        let (output, results) = channel();
        design.verify(NdRange::single(), (is_wanted, &numbers(20), output))?;
        assert_eq!(results.collect::<Vec<_>>(), numbers(count));
    }
    Ok(())
}

#[test]
fn lanes_work_inside_a_task() -> Result<()> {
    #[kernel(group = [1])]
    fn dots(x: &[u32], y: &[u32], output: Sender<u32>) {
        let (sender, receiver) = channel();
        scope(|tasks| {
            tasks.spawn(move || sender.send(x.iter().zip(y).fold(0u32, |sum, (a, b)| sum.wrapping_add(a ^ b))));
            tasks.spawn(move || receiver.for_each(|sum| output.send(sum)));
        });
    }
    let (x, y, (output, results)) = (numbers(4096), vec![5; 4096], channel());
    let run = dots::compile(&Config::default().lanes(4).bus_bits(256))?.verify(NdRange::single(), (&x, &y, output))?;
    assert_eq!(results.collect::<Vec<_>>(), [x.iter().map(|a| a ^ 5).sum::<u32>()]);
    assert!(run.cycles() < 1300, "{}", run.cycles());
    Ok(())
}

#[test]
fn a_fault_names_its_line_in_any_task() -> Result<()> {
    #[kernel(group = [1])]
    fn faulty(at: usize, by: u32, x: &[u32], y: &mut [u32]) {
        let (sender, receiver) = channel();
        scope(|tasks| {
            tasks.spawn(move || feed(&x[at..], sender));
            tasks.spawn(|| y.iter_mut().zip(receiver).for_each(|(slot, item)| *slot = 1000 / (item ^ by)));
        });
    }
    let (design, x, mut y) = (faulty::compile(&Config::default())?, numbers(500), vec![0; 500]);
    for (at, by, kind, line) in [(501, 1 << 20, ErrorKind::OutOfBounds, 7), (0, x[40], ErrorKind::Arithmetic, 6)] {
        let (error, line) = (design.simulate(NdRange::single(), (at, by, &x, &mut y)).unwrap_err(), line!() - line + 1);
        assert!(error.kind() == kind && error.to_string().contains(&format!("tasks.rs:{line}:")), "{error}");
    }
    design.verify(NdRange::single(), (0, 1 << 20, &x, &mut y)).map(drop)
}

#[test]
fn what_hardware_cannot_share_is_refused() {
    #[kernel(group = [1])]
    fn many(count: u32, out: &mut u32) {
        scope(|tasks| (0..count).for_each(|_| drop(tasks.spawn(|| 1))));
        *out = 1;
    }
    #[kernel(group = [1])]
    fn halves(x: &[u32], out: &mut u32) {
        let mut table = [0u32; 128];
        let (low, high) = table.split_at_mut(64);
        scope(|tasks| {
            tasks.spawn(|| low[x[0] as usize % 64] = 1);
            tasks.spawn(|| high[x[1] as usize % 64] = 2);
        });
        *out = table[x[2] as usize % 128];
    }
    let config = Config::default();
    let errors = [many::compile(&config).err(), halves::compile(&config).err()].map(Option::unwrap);
    for (error, advice) in errors.iter().zip(["constant bounds", "an array of its own"]) {
        assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains(advice), "{error}");
    }
    let error = halves::compile(&config.free_running(true)).err().unwrap();
    assert!(error.kind() == ErrorKind::Config && error.to_string().contains("`x` is a buffer"), "{error}");
}

#[test]
fn a_task_reads_on_where_its_parent_stopped() -> Result<()> {
    #[kernel(group = [1])]
    fn header(mut input: Receiver<u32>, out: &mut [u32; 2]) {
        let first = input.recv().unwrap_or(0);
        *out = [first, scope(|tasks| tasks.spawn(|| input.sum()).join().unwrap())];
    }
    let mut out = [0; 2];
    header::compile(&Config::default())?.verify(NdRange::single(), (Receiver::from(vec![5, 10, 20]), &mut out))?;
    assert_eq!(out, [5, 30]);
    Ok(())
}

/// The parent's loop is unrolled, and the product puts the first join in one slice with the second spawn.
#[test]
fn a_join_holds_while_its_task_starts_again() -> Result<()> {
    #[kernel(group = [1])]
    fn twice(mut state: u32, output: Sender<u32>) {
        for _ in 0..2 {
            let (sender, mut items) = channel();
            state ^= scope(|tasks| {
                let task = tasks.spawn(move || {
                    sender.send(state + 2);
                    (0..state).sum::<u32>()
                });
                output.send(items.recv().unwrap_or(0).wrapping_mul(state));
                task.join().unwrap()
            });
        }
    }
    let (output, results) = channel();
    twice::compile(&Config::default())?.verify(NdRange::single(), (4, output))?;
    assert_eq!(Vec::from_iter(results), [24, 8]);
    Ok(())
}

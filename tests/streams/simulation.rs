//! Streams on the testbench: ports, starvation, free-running designs, deadlocks and profiles.

use crate::depths::fork;
use sopencl::stream::{Beat, Receiver, Sender, channel, scope, sync_channel};
use sopencl::{Result, prelude::*};
use std::fmt::Debug;

#[track_caller]
fn assert_fails(result: Result<impl Debug>, kind: ErrorKind, words: &[&str]) -> String {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    words.iter().for_each(|word| assert!(error.to_string().contains(word), "no {word:?} in: {error}"));
    error.to_string()
}

fn count(n: u32) -> Receiver<u32> {
    Receiver::from(Vec::from_iter(0..n))
}

fn beats(n: u32) -> Vec<Beat<u32>> {
    (0..n).map(|data| Beat { data, last: data % 4 == 3, user: data % 3 == 0 }).collect()
}

fn free_running() -> Config {
    Config::default().free_running(true)
}

#[kernel(group = [1])]
fn add(step: u32, input: Receiver<u32>, output: Sender<u32>) {
    for item in input {
        output.send(item + step);
    }
}

#[test]
fn ports_run_at_full_rate_unless_they_are_stalled() -> Result<()> {
    for config in [Config::default(), free_running()] {
        let design = add::compile(&config)?;
        let run = |bench: Testbench<'_, add>| {
            let (output, results) = channel();
            let run = bench.verify(NdRange::single(), (5, count(1000), output))?;
            assert!(results.eq(5..1005) && !run.is_starved());
            Result::Ok(run)
        };
        let free = run(design.testbench())?;
        assert!((1000..1030).contains(&free.cycles()) && free.floor() == Some(1000), "{free:?}");
        assert!(run(design.testbench().random_stalls(1))?.cycles() > 1300);
        let empty = design.simulate(NdRange::single(), (5, count(0), channel().0));
        assert_fails(empty, ErrorKind::Launch, &["`input` has no items"]);
    }
    Ok(())
}

#[test]
fn items_may_be_wide_and_padded() -> Result<()> {
    #[kernel(group = [1])]
    fn turn(input: Receiver<Beat<(u8, u64, u16)>>, output: Sender<Beat<(u16, [u64; 2])>>) {
        for Beat { data: (small, large, middle), last, user } in input {
            output.send(Beat { data: (middle, [large, small as u64]), last: user, user: last });
        }
    }
    let given =
        beats(50).into_iter().map(|it| Beat { data: (it.data as u8, !0 << it.data, 7), last: it.last, user: it.user });
    let (output, results) = channel();
    let design = turn::compile(&Config::default())?;
    design.testbench().random_stalls(4).simulate(NdRange::single(), (Receiver::from(Vec::from_iter(given)), output))?;
    assert!(results.eq((0..50).map(|at| Beat { data: (7, [!0 << at, at]), last: at % 3 == 0, user: at % 4 == 3 })));
    Ok(())
}

#[test]
fn a_mismatch_names_the_stream_and_the_item_and_blames_no_pass() -> Result<()> {
    #[kernel(group = [1])]
    fn wrong(step: u32, input: Receiver<u32>, output: Sender<u32>) {
        for item in input {
            if item != step {
                output.send(item + step);
            }
        }
    }
    let design = Design::<add>::new(wrong::compile(&Config::default())?.accelerator().clone());
    for (items, words) in [(9, "`output[3]` is 7 in hardware, but 6 natively"), (4, "`output[3]` is missing")] {
        let (output, results) = channel();
        let run = design.verify(NdRange::single(), (3, count(items), output));
        assert!(!assert_fails(run, ErrorKind::Mismatch, &[words]).contains("stage"));
        assert_eq!(results.count(), 0);
    }
    Ok(())
}

#[kernel(group = [1])]
fn sums(input: Receiver<Beat<u32>>, output: Sender<u32>) {
    let (sender, totals) = channel();
    scope(|tasks| {
        tasks.spawn(move || {
            let mut sum = 0;
            for beat in input {
                sum += beat.data;
                if beat.last {
                    sender.send(sum);
                    sum = 0;
                }
            }
        });
        tasks.spawn(move || totals.for_each(|total| output.send(total)));
    });
}

#[test]
fn a_starved_run_ends_as_its_last_item_moves() -> Result<()> {
    let design = sums::compile(&Config::default())?;
    let (output, results) = channel();
    let run = design.testbench().max_cycles(150).verify(NdRange::single(), (Receiver::from(beats(102)), output))?;
    assert!(run.is_starved() && (102..130).contains(&run.cycles()), "{run:?}");
    assert!(run.profile().tasks().iter().all(|task| task.running_cycles() <= run.cycles()));
    // The last sum is held back, as nothing says whether it is the last.
    assert!(results.eq((0..24).map(|packet| 16 * packet + 6)));
    assert!(design.verify(NdRange::single(), (Receiver::from(beats(0)), channel().0))?.is_starved());
    let late = design.testbench().max_cycles(90).simulate(NdRange::single(), (Receiver::from(beats(102)), channel().0));
    assert_fails(late, ErrorKind::Timeout, &["90 cycles"]);
    Ok(())
}

#[test]
fn a_starved_run_has_stored_what_it_was_given() -> Result<()> {
    #[kernel(group = [1])]
    fn capture(mut input: Receiver<Beat<u32>>, frame: &mut [u32], count: &mut u32) {
        *count = 1;
        frame[0] = input.recv().unwrap().data + 100;
        *count = 2;
        for (slot, beat) in frame[1..].iter_mut().zip(input) {
            *slot = beat.data;
        }
        *count = 3;
    }
    let design = capture::compile(&Config::default())?;
    for (given, stage) in [(0, 1), (1, 2), (37, 2), (60, 3)] {
        let (mut frame, mut count) = ([999; 50], 0);
        let args = (Receiver::from(beats(given)), &mut frame[..], &mut count);
        design.testbench().random_stalls(4).verify(NdRange::single(), args)?;
        assert_eq!((count, frame.iter().filter(|&&word| word != 999).count()), (stage, 50.min(given as usize)));
    }
    Ok(())
}

#[test]
fn a_starved_run_cannot_vouch_for_a_store_ahead_of_its_receive() -> Result<()> {
    #[kernel(group = [1])]
    fn delayed(mut input: Receiver<Beat<u32>>, frame: &mut [u32]) {
        let mut last = 7;
        for slot in frame {
            *slot = last;
            last = input.recv().unwrap().data;
        }
    }
    let (design, mut frame) = (delayed::compile(&Config::default())?, [9; 5]);
    let short = design.simulate(NdRange::single(), (Receiver::from(beats(3)), &mut frame));
    assert_fails(short, ErrorKind::Launch, &["more beats", "`frame`"]);
    assert_eq!(frame, [9; 5]);
    design.verify(NdRange::single(), (Receiver::from(beats(40)), &mut frame))?;
    assert_eq!(frame, [7, 0, 1, 2, 3]);
    Ok(())
}

/// Each launch takes two beats.
#[kernel(group = [1])]
fn pairs(scale: u64, mut input: Receiver<Beat<u32>>, output: Sender<u64>) {
    let (a, b) = (input.recv().unwrap().data, input.recv().unwrap().data);
    assert!(b < 50, "too large");
    output.send(scale * (a + b) as u64);
}

fn check_free_running(engine: Engine) -> Result<String> {
    let (design, mut runs) = (pairs::compile(&free_running())?, String::new());
    for (given, seed) in [(20, 0), (21, 1)] {
        let ((output, results), bench) = (channel(), design.testbench().engine(engine).random_stalls(seed));
        let run = bench.verify(NdRange::single(), (1 << 40, Receiver::from(beats(given)), output))?;
        assert!(results.eq((0..10).map(|pair| (4 * pair + 1) << 40)));
        assert_eq!(run.is_starved(), given == 21);
        runs += &format!("{run:?}");
    }
    let failing =
        design.testbench().engine(engine).simulate(NdRange::single(), (1, Receiver::from(beats(60)), channel().0));
    assert_fails(failing, ErrorKind::Panic, &["simulation.rs:", "too large"]);
    Ok(runs)
}

#[test]
fn a_free_running_design_starts_again_while_beats_are_left() -> Result<()> {
    check_free_running(Engine::InProcess)?;
    let (output, results) = channel();
    pairs::compile(&Config::default())?.verify(NdRange::single(), (1, Receiver::from(beats(20)), output))?;
    assert!(results.eq([1]));
    Ok(())
}

#[device]
fn add_up(block: u32, input: Receiver<u32>, output: Sender<u32>) {
    let (mut sum, mut seen) = (0, 0);
    for item in input {
        (sum, seen) = (sum + item, seen + 1);
        if seen == block {
            output.send(sum);
            (sum, seen) = (0, 0);
        }
    }
}

#[device]
fn subtract(block: u32, mut input: Receiver<u32>, totals: Receiver<u32>, output: &mut [u32]) {
    let mut at = 0;
    for total in totals {
        for _ in 0..block {
            output[at] = total - input.recv().unwrap();
            at += 1;
        }
    }
}

/// Takes each item from the sum of its block, so `direct` must hold a block.
#[kernel(group = [1])]
fn others<const DEPTH: usize>(block: u32, input: &[u32], output: &mut [u32]) {
    let (direct_in, direct) = sync_channel(DEPTH);
    let ((summed_in, summed), (totals_in, totals)) = (channel(), channel());
    scope(|tasks| {
        tasks.spawn(|| fork(input.iter().copied(), direct_in, summed_in));
        tasks.spawn(|| add_up(block, summed, totals_in));
        tasks.spawn(|| subtract(block, direct, totals, output));
    });
}

/// The results must be right after a success, and untouched after an error.
fn run_others<const DEPTH: usize>(bench: Testbench<'_, others<DEPTH>>, block: u32, blocks: u32) -> Result<Run> {
    let input = Vec::from_iter(0..block * blocks);
    let mut output = vec![7; input.len()];
    let run = bench.verify(NdRange::single(), (block, &input, &mut output));
    let expected = |&item: &u32| (item - item % block..).take(block as usize).sum::<u32>() - item;
    assert_eq!(output, Vec::from_iter(input.iter().map(|item| if run.is_ok() { expected(item) } else { 7 })));
    run
}

fn check_deadlock(engine: Engine) -> Result<String> {
    let design = others::<16>::compile(&Config::default())?;
    let waited = std::sync::Mutex::new(0);
    let bench = design.testbench().engine(engine).progress(|cycles| *waited.lock().unwrap() = cycles);
    let words = ["room in `direct` (tests/streams/simulation.rs:", "`totals`", "`summed`", "`sync_channel(100)`"];
    let message = assert_fails(run_others(bench, 100, 2), ErrorKind::Deadlock, &words);
    assert_eq!(message.lines().filter(|line| line.starts_with("  tests/streams/")).count(), 3);
    assert!(*waited.lock().unwrap() == 0, "it went on for thousands of cycles");
    let run = run_others(design.testbench().engine(engine).random_stalls(1), 16, 4)?;
    Ok(format!("{message}{run:?}"))
}

#[test]
fn a_deadlock_names_its_cycle_and_a_depth_that_cures_it() -> Result<()> {
    check_deadlock(Engine::InProcess)?;
    let cured = others::<100>::compile(&Config::default())?;
    run_others(cured.testbench(), 100, 2)?;
    let many = cured.simulate(NdRange::over(2), (1, &[1], &mut [0]));
    assert_fails(many, ErrorKind::Launch, &["NdRange::single()"]);
    Ok(())
}

#[test]
fn no_depth_is_advised_for_tasks_that_wait_for_each_other() -> Result<()> {
    #[kernel(group = [1])]
    fn polite(mut input: Receiver<Beat<u32>>, output: Sender<u32>) {
        let ((ask, questions), (answer, mut answers)) = (channel(), channel());
        scope(|tasks| {
            tasks.spawn(move || questions.for_each(|question: u32| answer.send(question + 1)));
            tasks.spawn(move || {
                while let Some(known) = answers.recv() {
                    ask.send(known + input.recv().unwrap().data);
                    output.send(known);
                }
            });
        });
    }
    let design = polite::compile(&Config::default())?;
    for given in [0, 9] {
        let run = design.simulate(NdRange::single(), (Receiver::from(beats(given)), channel().0));
        let message = assert_fails(run, ErrorKind::Deadlock, &["`questions`", "`answers`", "No depth would help"]);
        assert!(!message.contains("sync_channel"));
    }
    Ok(())
}

#[test]
fn a_slow_memory_and_stalls_are_no_deadlock() -> Result<()> {
    let design = others::<16>::compile(&Config::default())?;
    assert!(run_others(design.testbench().read_latency(80_000), 16, 2)?.cycles() > 80_000);
    for seed in 0..10 {
        run_others(design.testbench().dram(Dram::arty_a7()).random_stalls(seed), 16, 20)?;
    }
    Ok(())
}

#[test]
fn a_long_computation_is_no_deadlock() -> Result<()> {
    #[kernel(group = [1])]
    fn ponder(rounds: u32, input: Receiver<Beat<u32>>, output: Sender<Beat<u32>>) {
        let (sender, thoughts) = channel();
        scope(|tasks| {
            tasks.spawn(move || {
                for beat in input {
                    sender.send(Beat { data: (0..rounds).fold(beat.data, |state, round| state ^ round), ..beat });
                }
            });
            tasks.spawn(move || thoughts.for_each(|beat| output.send(beat)));
        });
    }
    let ((output, results), design) = (channel(), ponder::compile(&Config::default())?);
    let run = design.simulate(NdRange::single(), (60_001, Receiver::from(beats(2)), output))?;
    assert!(results.map(|beat| beat.data).eq([60_000, 60_001]) && run.cycles() > 120_000);
    Ok(())
}

fn find<'r>(run: &'r Run, name: &str) -> &'r ChannelProfile {
    run.profile().channels().iter().find(|channel| channel.name() == name).unwrap()
}

#[test]
fn the_depth_advised_for_a_fork_and_join_removes_its_stalls() -> Result<()> {
    let tight = run_others(others::<32>::compile(&Config::default())?.testbench(), 32, 100)?;
    let direct = find(&tight, "direct");
    assert_eq!((direct.items(), direct.depth(), direct.better_depth()), (3200, 32, Some(64)), "{}", tight.profile());
    assert!((32..=33).contains(&direct.peak()) && direct.full_stalls() > 200, "{}", tight.profile());
    assert!(tight.profile().to_string().contains("`sync_channel(64)`"));
    assert_eq!(["summed", "totals"].map(|name| find(&tight, name).better_depth()), [None; 2]);

    let roomy = run_others(others::<64>::compile(&Config::default())?.testbench(), 32, 100)?;
    let direct = find(&roomy, "direct");
    assert_eq!((direct.full_stalls(), direct.better_depth()), (0, None), "{}", roomy.profile());
    assert!(roomy.cycles() + 200 < tight.cycles());
    Ok(())
}

#[test]
fn the_depth_advised_beside_a_long_pipeline_removes_its_stalls() -> Result<()> {
    #[kernel(group = [1])]
    fn beside<const DEPTH: usize>(input: Receiver<u32>, output: Sender<u32>) {
        let (direct_in, direct) = sync_channel(DEPTH);
        let ((slow_in, slow), (quotients_in, quotients)) = (channel(), channel());
        scope(|tasks| {
            tasks.spawn(|| fork(input, direct_in, slow_in));
            tasks.spawn(move || slow.for_each(|item: u32| quotients_in.send(u32::MAX / (item | 1))));
            tasks.spawn(move || direct.zip(quotients).for_each(|(a, b): (u32, u32)| output.send(a ^ b)));
        });
    }
    let tight = beside::<2>::compile(&Config::default())?.verify(NdRange::single(), (count(2000), channel().0))?;
    assert_eq!(find(&tight, "direct").better_depth(), Some(32), "{}", tight.profile());
    let roomy = beside::<32>::compile(&Config::default())?.verify(NdRange::single(), (count(2000), channel().0))?;
    assert_eq!(find(&roomy, "direct").full_stalls(), 0);
    assert!(roomy.cycles() < 2100 && tight.cycles() > 10_000);
    Ok(())
}

/// Keeps the items with a bit set, which come in bursts, for a task that takes two cycles for each.
#[kernel(group = [1])]
fn bursts<const DEPTH: usize>(bit: u32, input: Receiver<u32>, output: Sender<u32>) {
    let (sender, kept) = sync_channel(DEPTH);
    scope(|tasks| {
        tasks.spawn(move || input.filter(|item| item & bit == bit).for_each(|item| sender.send(item)));
        tasks.spawn(move || {
            for item in kept {
                output.send(item);
                output.send(!item);
            }
        });
    });
}

#[test]
fn the_depth_advised_for_bursts_removes_their_stalls() -> Result<()> {
    let (tight, roomy) = (bursts::<4>::compile(&Config::default())?, bursts::<64>::compile(&Config::default())?);
    let run = tight.verify(NdRange::single(), (64, count(6400), channel().0))?;
    assert_eq!(find(&run, "kept").better_depth(), Some(64), "{}", run.profile());
    assert!(run.cycles() > 8500 && find(&run, "kept").empty_stalls() > 2000);
    let run = roomy.verify(NdRange::single(), (64, count(6400), channel().0))?;
    assert!(run.cycles() < 6510 && find(&run, "kept").full_stalls() == 0, "{}", run.profile());

    // With no pauses the second task sets the pace, and its channel is full at any depth.
    let run = tight.verify(NdRange::single(), (0, count(1000), channel().0))?;
    assert!(find(&run, "kept").full_stalls() > 900 && find(&run, "kept").better_depth().is_none());
    assert_eq!(run.profile().pace(), Some(2), "{}", run.profile());
    assert!(["it sets the pace", "waiting on a channel"].iter().all(|it| run.profile().to_string().contains(it)));
    let run = tight.verify(NdRange::single(), (7, count(1000), channel().0))?;
    assert_eq!(run.profile().pace(), Some(1), "{}", run.profile());
    Ok(())
}

#[test]
fn the_explorer_takes_streams_and_lists_a_deadlock() -> Result<()> {
    let explorer = Explorer::new(add::compile, &Config::default()).lanes([1, 2]).target_ii([1, 2]).bus_bits([64]);
    let found = explorer.fastest(|design| design.simulate(NdRange::single(), (1, count(500), channel().0)))?;
    assert!(found.best().is_ok_and(|best| (500..530).contains(&best.cycles())), "{found}");
    let explorer = Explorer::new(others::<16>::compile, &Config::default()).lanes([1]).target_ii([1]).bus_bits([64]);
    let found = explorer.cache_bytes([2048]).fastest(|design| run_others(design.testbench(), 100, 1))?;
    assert!(found.best().is_err() && found.to_string().contains("deadlocked"), "{found}");
    Ok(())
}

fn assert_agrees(engine: Engine) -> Result<()> {
    assert_eq!(check_free_running(engine)?, check_free_running(Engine::InProcess)?);
    assert_eq!(check_deadlock(engine)?, check_deadlock(Engine::InProcess)?);
    Ok(())
}

#[test]
#[ignore = "needs iverilog"]
fn icarus_agrees_to_the_cycle() -> Result<()> {
    assert_agrees(Engine::Icarus)
}

#[test]
#[ignore = "needs verilator"]
fn verilator_agrees_to_the_cycle() -> Result<()> {
    assert_agrees(Engine::Verilator)
}

//! The depths that the compiler chooses, held to simulations with other depths.

use sopencl::stream::{Receiver, Sender, channel, scope, sync_channel};
use sopencl::{Result, prelude::*};

/// Defines a kernel whose channel `tested` has the compiler's depth, and a twin in which it has the depth `N`.
macro_rules! twins {
    ($chosen:ident, $asked:ident, |$input:ident, $output:ident, $sender:ident, $tested:ident| $body:expr) => {
        #[kernel(group = [1])]
        fn $chosen($input: Receiver<u32>, $output: Sender<u32>) {
            let ($sender, $tested) = channel();
            $body
        }

        #[kernel(group = [1])]
        fn $asked<const N: usize>($input: Receiver<u32>, $output: Sender<u32>) {
            let ($sender, $tested) = sync_channel(N);
            $body
        }
    };
}

/// Checks that the compiler chooses `$depth`, that a far greater one gains nothing, and that half of it loses.
macro_rules! assert_least {
    ($chosen:ident, $asked:ident, $depth:literal, $items:expr) => {{
        let (config, items) = (Config::default(), || Receiver::from(Vec::from_iter(0..$items)));
        let run = $chosen::compile(&config)?.verify(NdRange::single(), (items(), channel().0))?;
        assert_eq!(depth(&run, "tested"), $depth, "{}", run.profile());
        let best = $asked::<{ 8 * $depth }>::compile(&config)?.verify(NdRange::single(), (items(), channel().0))?;
        assert!(run.cycles() <= best.cycles() * 101 / 100, "{}\n{}", run.profile(), best.profile());
        match $asked::<{ $depth / 2 }>::compile(&config)?.verify(NdRange::single(), (items(), channel().0)) {
            Ok(half) => assert!(half.cycles() > run.cycles() * 101 / 100, "{}", half.profile()),
            Err(error) => assert_eq!(error.kind(), ErrorKind::Deadlock, "{error}"),
        }
        run
    }};
}

fn depth(run: &Run, name: &str) -> u32 {
    run.profile().channels().iter().find(|channel| channel.name() == name).unwrap().depth()
}

#[device]
pub fn fork(input: impl Iterator<Item = u32>, left: Sender<u32>, right: Sender<u32>) {
    for item in input {
        left.send(item);
        right.send(item);
    }
}

#[device]
fn add_up(block: u32, input: Receiver<u32>, output: Sender<u32>) {
    let (mut sum, mut seen) = (0u32, 0);
    for item in input {
        (sum, seen) = (sum.wrapping_add(item), seen + 1);
        if seen == block {
            output.send(sum);
            (sum, seen) = (0, 0);
        }
    }
}

#[device]
fn subtract(block: u32, mut input: Receiver<u32>, totals: Receiver<u32>, output: Sender<u32>) {
    for total in totals {
        for _ in 0..block {
            output.send(total.wrapping_sub(input.recv().unwrap()));
        }
    }
}

#[device]
fn blocks(block: u32, input: Receiver<u32>, output: Sender<u32>, sender: Sender<u32>, direct: Receiver<u32>) {
    let ((summed_in, summed), (totals_in, totals)) = (channel(), channel());
    scope(|tasks| {
        tasks.spawn(|| fork(input, sender, summed_in));
        tasks.spawn(|| add_up(block, summed, totals_in));
        tasks.spawn(|| subtract(block, direct, totals, output));
    });
}

#[test]
fn a_join_gets_room_for_a_block() -> Result<()> {
    twins!(chosen, asked, |input, output, sender, tested| blocks(100, input, output, sender, tested));
    let run = assert_least!(chosen, asked, 128, 5000);
    assert_eq!([depth(&run, "summed"), depth(&run, "totals")], [2, 1]);
    Ok(())
}

#[test]
fn a_block_that_just_fits_gets_room_for_the_latency_too() -> Result<()> {
    twins!(chosen, asked, |input, output, sender, tested| blocks(64, input, output, sender, tested));
    assert_least!(chosen, asked, 128, 6400);
    Ok(())
}

#[test]
fn a_path_beside_a_long_pipeline_gets_its_latency() -> Result<()> {
    twins!(chosen, asked, |input, output, sender, tested| {
        let ((slow_in, slow), (quotients_in, quotients)) = (channel(), channel());
        scope(|tasks| {
            tasks.spawn(|| fork(input, sender, slow_in));
            tasks.spawn(move || slow.for_each(|item: u32| quotients_in.send(u32::MAX / (item | 1))));
            tasks.spawn(move || tested.zip(quotients).for_each(|(a, b): (u32, u32)| output.send(a ^ b)));
        });
    });
    assert_least!(chosen, asked, 32, 3000);
    Ok(())
}

#[test]
fn bursts_get_room_for_what_the_receiver_lags() -> Result<()> {
    twins!(chosen, asked, |input, output, sender, tested| {
        scope(|tasks| {
            tasks.spawn(move || {
                for (at, item) in input.enumerate() {
                    if at % 200 < 100 {
                        sender.send(item);
                    }
                }
            });
            tasks.spawn(move || {
                for item in tested {
                    output.send(item);
                    output.send(!item);
                }
            });
        });
    });
    assert_least!(chosen, asked, 64, 6000);
    Ok(())
}

#[test]
fn the_end_of_a_stream_of_constant_length_counts() -> Result<()> {
    twins!(chosen, asked, |input, output, sender, tested| {
        let (copy_in, copy) = channel();
        scope(|tasks| {
            tasks.spawn(|| fork(input.take(300), sender, copy_in));
            let largest = tasks.spawn(|| copy.fold(0, u32::max)).join().unwrap();
            tasks.spawn(move || tested.for_each(|item: u32| output.send(largest - item)));
        });
    });
    assert_least!(chosen, asked, 512, 300);
    Ok(())
}

#[test]
fn a_slow_receiver_gets_no_room_that_would_only_fill_up() -> Result<()> {
    #[kernel(group = [1])]
    fn repeat(input: Receiver<u32>, fast: Sender<u32>, slow: Sender<u32>) {
        let ((left_in, left), (right_in, right)) = (channel(), channel());
        scope(|tasks| {
            tasks.spawn(|| fork(input, left_in, right_in));
            tasks.spawn(move || left.for_each(|item| fast.send(item)));
            tasks.spawn(move || right.for_each(|item| (0..40).for_each(|step| slow.send(item + step))));
        });
    }
    let items = Receiver::from(Vec::from_iter(0..100));
    let run = repeat::compile(&Config::default())?.verify(NdRange::single(), (items, channel().0, channel().0))?;
    assert!(depth(&run, "left") <= 2 && depth(&run, "right") <= 2 && run.cycles() < 4100, "{}", run.profile());
    Ok(())
}

#[test]
fn the_default_stays_where_data_decides_or_past_the_limit() -> Result<()> {
    #[kernel(group = [1])]
    fn by_argument(block: u32, input: Receiver<u32>, output: Sender<u32>) {
        let (sender, tested) = channel();
        blocks(block, input, output, sender, tested);
    }
    #[kernel(group = [1])]
    fn too_long(input: Receiver<u32>, output: Sender<u32>) {
        let (sender, tested) = channel();
        blocks(5000, input, output, sender, tested);
    }
    let items = |n| Receiver::from(Vec::from_iter(0..n));
    let run = by_argument::compile(&Config::default())?.verify(NdRange::single(), (2, items(10), channel().0))?;
    assert_eq!(["tested", "summed", "totals"].map(|name| depth(&run, name)), [2; 3]);
    let error = too_long::compile(&Config::default())?.verify(NdRange::single(), (items(5000), channel().0));
    let error = error.unwrap_err().to_string();
    assert!(error.contains("whose 2 places are full") && error.contains("sync_channel(5000)"), "{error}");
    Ok(())
}

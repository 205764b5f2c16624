//! What device code can do with channels and tasks. `verify` holds the hardware to the native run, and a test holds
//! both to values that are worked out by hand or by the standard library's own iterators.
#![deny(warnings)]

use sopencl::__private::{compile as compile_with, front, source};
use sopencl::prelude::*;
use sopencl::stream::{self, Beat, Receiver, Scope, ScopedJoinHandle, Sender, channel, scope, sync_channel};
use sopencl::{Kernel, Result};
use std::array::from_fn;

const ITEMS: [u32; 11] = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5];

fn compile<K: Kernel>() -> Result<Design<K>> {
    compile_with(&Config::default())
}

/// What a kernel sends for each of these lists of items.
fn outputs<K, I: DeviceCopy, O: DeviceCopy>(inputs: &[&[I]]) -> Result<Vec<Vec<O>>>
where
    K: for<'a> Kernel<Args<'a> = (Receiver<I>, Sender<O>)>,
{
    let design = compile::<K>()?;
    let run = |items: &&[I]| {
        let (output, results) = channel();
        design.testbench().random_stalls(1).verify(NdRange::single(), (Receiver::from(items.to_vec()), output))?;
        Ok(results.collect())
    };
    inputs.iter().map(run).collect()
}

fn output<K, I: DeviceCopy, O: DeviceCopy>(items: &[I]) -> Result<Vec<O>>
where
    K: for<'a> Kernel<Args<'a> = (Receiver<I>, Sender<O>)>,
{
    Ok(outputs::<K, I, O>(&[items])?.remove(0))
}

/// Each body runs in hardware on a stream, and on the host on a plain iterator. What it leaves is sent last.
macro_rules! like_an_iterator {
    ($($name:ident: |$input:ident, $send:ident| $body:tt)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            #[kernel(group = [1])]
            fn case(mut $input: Receiver<u32>, output: Sender<u32>) {
                let $send = |item| output.send(item);
                $body
                $input.for_each(|item| output.send(1000 + item));
            }
            let expected = |items: &[u32]| {
                let (mut $input, sent) = (items.iter().copied().filter(|_| true), std::cell::RefCell::new(Vec::new()));
                let $send = |item: u32| sent.borrow_mut().push(item);
                $body
                $input.for_each(|item| $send(1000 + item));
                sent.into_inner()
            };
            let inputs = [&ITEMS[..], &ITEMS[..4], &ITEMS[..3], &ITEMS[..1]];
            assert_eq!(outputs::<case, _, _>(&inputs)?, inputs.map(expected));
            Ok(())
        }
    )*};
}

like_an_iterator! {
    take_stops_at_its_count: |input, send| {
        let count = input.next().unwrap_or(0) as usize;
        input.by_ref().take(0).for_each(send);
        for (i, item) in input.by_ref().enumerate().take(count).take(5) {
            send(item * i as u32);
        }
        send((&mut input).take(2).map(|item| item * item).sum());
    }
    a_zip_takes_one_more_only_from_its_first: |input, send| {
        for (weight, item) in [10, 20, 30].iter().zip(&mut input) {
            send(weight + item);
        }
        for (item, weight) in input.by_ref().zip([40, 50]) {
            send(weight + item);
        }
        input.by_ref().map(|item| item + 1).zip(0..2).for_each(|(item, i)| send(item << i));
    }
    a_loop_that_is_left_takes_no_more: |input, send| {
        for (item, i) in input.by_ref().zip(0..8) {
            if item == 4 {
                break;
            }
            send(item + i);
        }
        for item in &mut input {
            if item > 5 {
                break;
            }
        }
    }
    a_take_in_a_variable_keeps_its_count: |input, send| {
        let mut first = input.by_ref().take(5);
        (0..2).zip(&mut first).for_each(|(i, item)| send(i + item));
        send(first.count() as u32);
    }
    searches_leave_the_rest: |input, send| {
        send(input.position(|item| item == 4).map_or(99, |at| at as u32));
        send(input.nth(1).unwrap_or(99));
        send(input.find(|item| item % 2 == 0).unwrap_or(99));
        send(input.any(|item| item == 5).into());
    }
    adaptors_that_drop_items_take_them: |input, send| {
        input.by_ref().skip(1).step_by(2).take(2).for_each(send);
        send(input.by_ref().take_while(|&item| item != 2).filter(|item| item % 2 == 1).max().unwrap_or(0));
        let mut rest = input.by_ref().peekable();
        send(rest.next_if(|&item| item == 6).unwrap_or(0) + rest.peek().map_or(0, |item| item * 10));
    }
    a_chain_asks_its_first_half_no_more_once_that_has_ended: |input, send| {
        let mut both = input.by_ref().zip(0..1).map(|(item, _)| item).chain(7..9);
        while let Some(item) = both.next() {
            send(item + both.by_ref().take(0).sum::<u32>());
        }
    }
    closures_that_take_items_are_not_skipped: |input, send| {
        (0..3).map(|_| input.next()).skip(2).for_each(|item| send(item.unwrap_or(99)));
        let block: [u32; 3] = from_fn(|_| input.next().unwrap_or(0));
        block.into_iter().rev().chain(input.by_ref().take(1)).for_each(send);
    }
}

#[test]
fn a_peek_leaves_the_item() -> Result<()> {
    #[kernel(group = [1])]
    fn run_lengths(mut input: Receiver<u8>, output: Sender<(u8, u32)>) {
        while let Some(item) = input.recv() {
            let mut length = 1;
            while input.peek() == Some(item) {
                input.recv();
                length += 1;
            }
            output.send((item, length));
        }
    }
    assert_eq!(output::<run_lengths, _, _>(b"aaabcc")?, [(b'a', 3), (b'b', 1), (b'c', 2)]);
    Ok(())
}

#[test]
fn an_item_may_be_any_data() -> Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
    enum Message {
        Wide(u128),
        Bytes([u8; 3], Option<i16>),
        Stop,
    }
    #[kernel(group = [1])]
    fn turn(input: Receiver<Message>, output: Sender<Message>) {
        for message in input {
            output.send(match message {
                Message::Wide(0) => Message::Stop,
                Message::Wide(bits) => Message::Bytes([bits as u8, (bits >> 64) as u8, 0], None),
                Message::Bytes([a, ..], Some(b)) => Message::Wide(u128::from(a) << 100 | b as u16 as u128),
                other => other,
            });
        }
    }
    use Message::*;
    let items = [Wide(0), Wide(7 << 64 | 0xff05), Bytes([1, 2, 3], Some(-1)), Bytes([4, 5, 6], None), Stop];
    let expected = [Stop, Bytes([5, 7, 0], None), Wide(1 << 100 | 0xffff), Bytes([4, 5, 6], None), Stop];
    assert_eq!(output::<turn, _, _>(&items)?, expected);
    Ok(())
}

#[test]
fn a_beat_is_a_plain_struct() -> Result<()> {
    #[kernel(group = [1])]
    fn mark_repeats(input: Receiver<Beat<u8>>, output: Sender<Beat<u8>>) {
        let mut previous = Beat::default();
        for beat in input {
            match beat {
                Beat { data: 0, last: false, .. } => {}
                _ => output.send(Beat { user: beat == previous, ..beat }),
            }
            previous = beat;
        }
    }
    let beat = |data, last, user| Beat { data, last, user };
    let items = [beat(1, false, false), beat(1, false, false), beat(0, false, true), beat(0, true, true)];
    let expected = [beat(1, false, false), beat(1, false, true), beat(0, true, false)];
    assert_eq!(output::<mark_repeats, _, _>(&items)?, expected);
    Ok(())
}

#[device]
fn relay<T>(input: impl Iterator<Item = T>, output: Sender<T>, change: impl Fn(T) -> T) {
    input.for_each(|item| output.send(change(item)));
}

#[device]
fn add(amount: u32, input: Receiver<u32>, output: Sender<u32>) {
    relay(input, output, |item| item + amount);
}

#[test]
fn a_chain_of_stages_is_spawned_in_a_loop() -> Result<()> {
    #[kernel(group = [1])]
    fn chain(mut input: Receiver<u32>, output: Sender<u32>) {
        scope(|tasks| {
            for stage in 1..=3 {
                let (sender, next) = channel::<u32>();
                tasks.spawn(move || relay(input, sender, |item| item * 10 + stage));
                input = next;
            }
            tasks.spawn(|| add(0, input, output));
        });
    }
    assert_eq!(output::<chain, _, _>(&[4, 5])?, [4123, 5123]);
    Ok(())
}

#[test]
fn a_helper_may_spawn_a_task_and_give_its_output() -> Result<()> {
    #[device]
    fn doubled<'s, T: Number>(tasks: &'s Scope<'s, '_>, input: Receiver<T>) -> Receiver<T> {
        let (sender, receiver) = stream::sync_channel(3);
        tasks.spawn(move || relay(input, sender, |item| item + item));
        receiver
    }
    #[device]
    fn wait_for(task: ScopedJoinHandle<'_, u32>) -> u32 {
        task.join().unwrap()
    }
    #[kernel(group = [1])]
    fn total(input: Receiver<u32>, output: Sender<u32>) {
        let sum = scope(|tasks| {
            let items = doubled(tasks, doubled(tasks, input));
            wait_for(tasks.spawn(|| items.sum()))
        });
        output.send(sum);
    }
    assert_eq!(output::<total, _, _>(&ITEMS)?, [4 * 44]);
    Ok(())
}

#[test]
fn arrays_of_ends_take_run_time_indices() -> Result<()> {
    #[kernel(group = [1])]
    fn sort_out(input: Receiver<u32>, output: Sender<u32>) {
        let mut receivers: [Option<Receiver<u32>>; 3] = from_fn(|_| None);
        let senders: [_; 3] = from_fn(|i| {
            let (sender, receiver) = channel();
            receivers[i] = Some(receiver);
            sender
        });
        scope(|tasks| {
            tasks.spawn(move || input.for_each(|item| senders[item as usize % 3].send(item)));
            let sums = receivers.map(|receiver| tasks.spawn(|| receiver.unwrap().sum()));
            sums.into_iter().for_each(|sum| output.send(sum.join().unwrap()));
        });
    }
    assert_eq!(output::<sort_out, _, _>(&ITEMS)?, [21, 6, 17]);
    Ok(())
}

#[test]
fn workers_are_spawned_over_an_array_of_channels() -> Result<()> {
    #[kernel(group = [1])]
    fn farm(input: Receiver<u32>, output: Sender<u32>) {
        scope(|tasks| {
            let jobs: [_; 2] = from_fn(|_| channel());
            let mut workers = jobs.map(|(job_in, job)| {
                let (result_in, result) = channel();
                tasks.spawn(|| add(100, job, result_in));
                (job_in, result)
            });
            for (i, item) in input.enumerate() {
                let (job, result) = &mut workers[i % 2];
                job.send(item);
                output.send(result.recv().unwrap());
            }
        });
    }
    assert_eq!(output::<farm, _, _>(&ITEMS)?, ITEMS.map(|item| item + 100));
    Ok(())
}

#[test]
fn scopes_borrow_ends_in_turn() -> Result<()> {
    #[device]
    fn copy(count: usize, input: &mut Receiver<u32>, output: &Sender<u32>) {
        input.take(count).for_each(|item| output.send(item));
    }
    #[kernel(group = [1])]
    fn halves(mut input: Receiver<u32>, mut output: Sender<u32>) {
        for count in [2, 3] {
            let (input, output) = (&mut input, &mut output);
            scope(|tasks| _ = tasks.spawn(move || copy(count, input, output)));
        }
        output.send(input.sum());
    }
    assert_eq!(output::<halves, _, _>(&ITEMS)?, [3, 1, 4, 1, 5, 30]);
    Ok(())
}

/// In each round the receiver is waited for while other senders are still in use, so only a drop can end its stream.
#[test]
fn a_drop_or_a_return_closes_just_its_own_ends() -> Result<()> {
    #[device]
    fn finish(sender: Sender<u32>, item: u32) {
        sender.send(item);
    }
    #[device]
    fn pass_on(sender: Sender<u32>, slot: &mut Option<Sender<u32>>) {
        *slot = Some(sender);
    }
    #[device]
    fn give_back(sender: Sender<u32>) -> Sender<u32> {
        sender
    }
    #[kernel(group = [1])]
    fn rounds(input: Receiver<u32>, output: Sender<u32>) {
        let ((a_in, a), (b_in, b), (c_in, c)) = (sync_channel(2), sync_channel(2), sync_channel(2));
        let (mut senders, mut receivers) = ([a_in, b_in, c_in].into_iter(), [a, b, c]);
        for (receiver, item) in receivers.iter_mut().zip(input) {
            let mut slot = None;
            pass_on(give_back(senders.next().unwrap()), &mut slot);
            if item % 2 == 1 {
                finish(slot.unwrap(), item);
            } else {
                drop(slot);
            }
            output.send(receiver.sum());
        }
    }
    assert_eq!(output::<rounds, _, _>(&[3, 4, 5])?, [3, 0, 5]);
    Ok(())
}

/// Each stream is longer than its channel, so the next one can flow only once the other side has seen it closed.
#[test]
fn a_loop_over_ends_closes_each_in_its_turn() -> Result<()> {
    #[kernel(group = [1])]
    fn turns(mut input: Receiver<u32>, output: Sender<u32>) {
        let length = input.recv().unwrap();
        let ((a_in, a), (b_in, b), (c_in, c), (d_in, d)) = (channel(), channel(), channel(), channel());
        scope(|tasks| {
            tasks.spawn(move || {
                for sender in [a_in, b_in, c_in, d_in] {
                    (0..length).for_each(|item| sender.send(item));
                }
            });
            for (receiver, limit) in [a, b, c, d].into_iter().zip([100, 3, 100, 4]) {
                output.send(receiver.take(limit).sum());
            }
        });
    }
    assert_eq!(output::<turns, _, _>(&[40])?, [780, 3, 780, 6]);
    Ok(())
}

#[test]
fn emptying_a_slot_closes_its_end() -> Result<()> {
    #[kernel(group = [1])]
    fn any_order(input: Receiver<u32>, output: Sender<u32>) {
        let ((a_in, a), (b_in, b), (c_in, c)) = (sync_channel(4), sync_channel(4), sync_channel(4));
        let (mut senders, mut receivers) = ([Some(a_in), Some(b_in), Some(c_in)], [a, b, c]);
        for item in input {
            senders.iter().flatten().for_each(|sender| sender.send(item));
            let at = item as usize % 3;
            if item < 10 {
                senders[at] = None;
            } else {
                senders[at].take();
            }
            output.send(receivers[at].by_ref().sum());
        }
    }
    assert_eq!(output::<any_order, _, _>(&[2, 12, 4])?, [2, 14, 18]);
    Ok(())
}

#[test]
fn a_struct_may_hold_ends() -> Result<()> {
    #[device]
    struct Stage {
        input: Receiver<u32>,
        sum: u32,
    }
    #[device]
    impl Stage {
        fn new(input: Receiver<u32>) -> Self {
            Self { input, sum: 0 }
        }

        fn run(mut self, output: Sender<u32>) {
            while let Some(item) = self.input.recv() {
                self.sum += item;
                output.send(self.sum);
            }
        }
    }
    #[kernel(group = [1])]
    fn sums(input: Receiver<u32>, output: Sender<u32>) {
        let stage = Stage::new(input);
        scope(|tasks| _ = tasks.spawn(|| stage.run(output)));
    }
    assert_eq!(output::<sums, _, _>(&[1, 2, 3])?, [1, 3, 6]);
    Ok(())
}

#[test]
fn a_name_does_not_make_a_channel() -> Result<()> {
    mod own {
        use sopencl::prelude::*;

        #[derive(Clone, Copy, DeviceCopy)]
        #[repr(C)]
        pub struct Sender<T>(pub T);

        #[device]
        impl Sender<u32> {
            pub fn send(&self, item: u32) -> u32 {
                self.0 + item
            }
        }

        #[device]
        pub fn channel() -> u32 {
            40
        }
    }
    #[kernel]
    fn namesakes(sender: own::Sender<u32>, out: &mut [u32]) {
        out[global_id(0)] = sender.send(own::channel());
    }
    let mut out = [0; 2];
    compile::<namesakes>()?.verify(NdRange::over(2), (own::Sender(2), &mut out))?;
    assert_eq!(out, [42; 2]);
    Ok(())
}

#[test]
fn channels_and_tasks_take_their_names_from_the_code() -> Result<()> {
    #[kernel(group = [1])]
    fn named(input: Receiver<u32>, output: Sender<u32>) {
        let (raised_in, raised) = channel();
        let [(lane_in, lane)] = {
            let lanes: [_; 1] = from_fn(|_| channel());
            lanes
        };
        scope(|tasks| {
            tasks.spawn(|| add(1, input, raised_in));
            tasks.spawn(move || raised.for_each(|item| lane_in.send(item)));
            add(2, lane, output);
        });
    }
    let kernel = front::lower(&source::<named>()?)?.to_string();
    let defined =
        |op| kernel.lines().filter_map(move |line| line.split_once(op)?.0.rsplit(' ').next()?.split('.').next());
    assert_eq!(Vec::from_iter(defined(" = open").chain(defined(" = spawn"))), ["raised", "lanes", "add", "task"]);
    Ok(())
}

#[track_caller]
fn assert_refused<K: Kernel>(line: u32, advice: &str) {
    let Err(error) = compile::<K>() else { panic!("the kernel compiled") };
    assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
    assert!(
        error.to_string().contains(&format!("language.rs:{line}")) && error.to_string().contains(advice),
        "{error}"
    );
}

#[test]
fn streams_and_tasks_need_a_group_of_one() {
    #[kernel(group = [SIZE])]
    fn port<const SIZE: usize>(_input: Receiver<u32>) {}
    assert_refused::<port<2>>(line!() - 1, "group = [1]");
    #[kernel]
    fn task(out: &mut [u32]) {
        out[0] = scope(|_| 1);
    }
    assert_refused::<task>(line!() - 2, "group = [1]");
}

#[test]
fn a_port_needs_items_with_bits() {
    #[kernel(group = [1])]
    fn ticks(_output: Sender<Beat<()>>) {}
    assert_refused::<ticks>(line!() - 1, "no bits");
}

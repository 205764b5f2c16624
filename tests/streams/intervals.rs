//! Operations on channels keep a loop's interval, and the order of the program.

use sopencl::stream::{Beat, Receiver, Sender, channel, scope};
use sopencl::{Kernel, Result, prelude::*};

fn numbers(count: u32) -> Vec<u32> {
    (0..count).map(|i| i.wrapping_mul(0x9e37_79b9) >> 8).collect()
}

/// Checks a kernel from one stream to another against `expected`, with stalls and without. Gives the cycles without.
fn cycles<K, A: DeviceCopy, B: DeviceCopy + PartialEq + std::fmt::Debug>(
    design: &Design<K>,
    items: &[A],
    expected: &[B],
) -> Result<u64>
where
    K: for<'a> Kernel<Args<'a> = (Receiver<A>, Sender<B>)>,
{
    let mut cycles = 0;
    for bench in [design.testbench().random_stalls(5), design.testbench()] {
        let (output, results) = channel();
        cycles = bench.verify(NdRange::single(), (Receiver::from(items.to_vec()), output))?.cycles();
        assert_eq!(results.collect::<Vec<_>>(), expected);
    }
    Ok(cycles)
}

#[test]
fn a_receive_that_its_own_item_decides_keeps_the_interval() -> Result<()> {
    #[kernel(group = [1])]
    fn expand(mut runs: Receiver<(u8, u16)>, output: Sender<u16>) {
        let (mut left, mut value) = (0, 0);
        #[ii(1)]
        loop {
            if left == 0 {
                let Some(run) = runs.recv() else { break };
                (left, value) = run;
            }
            output.send(value);
            left = left.saturating_sub(1);
        }
    }
    let runs: Vec<_> = (0..300u16).map(|i| (1 + (i % 5) as u8, i)).collect();
    let expected: Vec<_> = runs.iter().flat_map(|&(count, value)| vec![value; count.into()]).collect();
    let cycles = cycles(&expand::compile(&Config::default())?, &runs, &expected)?;
    assert!((900..930).contains(&cycles), "{cycles}");
    Ok(())
}

#[test]
fn a_send_behind_a_long_pipeline_keeps_the_interval() -> Result<()> {
    #[kernel(group = [1])]
    fn roots(input: Receiver<f32>, output: Sender<f32>) {
        for x in input {
            let root = x.sqrt();
            if root > 10.0 {
                output.send(root * 3.0);
            }
        }
    }
    let items: Vec<f32> = (0..1000).map(|i| (i * 7 % 300) as f32).collect();
    let expected: Vec<_> = items.iter().map(|x| x.sqrt()).filter(|&root| root > 10.0).map(|root| root * 3.0).collect();
    let cycles = cycles(&roots::compile(&Config::default())?, &items, &expected)?;
    assert!((1000..1080).contains(&cycles), "{cycles}");
    Ok(())
}

#[test]
fn operations_on_one_end_take_a_cycle_each() -> Result<()> {
    #[kernel(group = [1])]
    fn fold(mut input: Receiver<u32>, output: Sender<u32>) {
        while let Some(a) = input.recv() {
            let (b, c, d) = (input.recv().unwrap(), input.recv().unwrap(), input.recv().unwrap());
            output.send(a.wrapping_mul(b));
            output.send(c ^ d);
        }
    }
    let items = numbers(1000);
    let expected: Vec<_> = items.chunks(4).flat_map(|it| [it[0].wrapping_mul(it[1]), it[2] ^ it[3]]).collect();
    let cycles = cycles(&fold::compile(&Config::default())?, &items, &expected)?;
    assert!((1000..1050).contains(&cycles), "{cycles}");
    Ok(())
}

#[test]
fn receives_in_different_slices_keep_their_order() -> Result<()> {
    #[kernel(group = [1])]
    fn escapes(mut input: Receiver<u32>, output: Sender<u32>) {
        for _ in 0..200 {
            let first = input.recv().unwrap_or(0);
            let is_escape = (first as f32).sqrt() > 3000.0;
            output.send(if is_escape { input.recv().unwrap_or(1) } else { first });
        }
    }
    let items = numbers(400);
    let mut rest = items.iter().copied();
    let mut next = || rest.next().unwrap();
    let expected =
        [(); 200].map(|()| Some(next()).filter(|&it| (it as f32).sqrt() <= 3000.0).unwrap_or_else(&mut next));
    let design = escapes::compile(&Config::default())?;
    assert!(design.report().to_string().contains("the order of its operations on channels"), "{}", design.report());
    cycles(&design, &items, &expected).map(drop)
}

#[test]
fn packets_with_a_length_in_front() -> Result<()> {
    #[kernel(group = [1])]
    fn sums(mut input: Receiver<u32>, output: Sender<u32>) {
        while let Some(length) = input.recv() {
            let mut sum = 0u32;
            for _ in 0..length {
                sum = sum.wrapping_add(input.recv().unwrap());
            }
            output.send(sum);
        }
    }
    let packets: Vec<Vec<u32>> = (0..100).map(|i| numbers(i * 7 % 20)).collect();
    let items: Vec<u32> = packets.iter().flat_map(|it| [&[it.len() as u32], &it[..]].concat()).collect();
    let expected: Vec<u32> = packets.iter().map(|it| it.iter().sum()).collect();
    let cycles = cycles(&sums::compile(&Config::default())?, &items, &expected)?;
    assert!(cycles < items.len() as u64 + 12 * 100, "{cycles}");
    Ok(())
}

#[test]
fn a_send_never_passes_a_receive_that_starves() -> Result<()> {
    #[kernel(group = [1])]
    fn prompt(mut input: Receiver<Beat<u32>>, output: Sender<Beat<u32>>) {
        let beat = |data| Beat { data, last: false, user: false };
        loop {
            output.send(beat(1));
            let first = input.recv().unwrap().data;
            output.send(beat((first as f32).sqrt() as u32));
            input.recv();
        }
    }
    let beat = |data| Beat { data, last: false, user: false };
    let design = prompt::compile(&Config::default().free_running(true))?;
    cycles(&design, &[81, 0, 49].map(beat), &[1, 9, 1, 7].map(beat)).map(drop)
}

#[test]
fn a_receive_never_holds_back_the_send_that_it_answers() -> Result<()> {
    #[kernel(group = [1])]
    fn ask(input: Receiver<u32>, output: Sender<u32>) {
        let ((question_in, questions), (answer_in, mut answers)) = (channel(), channel());
        scope(|tasks| {
            tasks.spawn(move || questions.for_each(|question: u32| answer_in.send(question / 7)));
            for item in input {
                question_in.send(item.wrapping_mul(item));
                output.send(answers.recv().unwrap());
            }
            drop(question_in);
        });
    }
    let items = numbers(100);
    let expected: Vec<_> = items.iter().map(|item| item.wrapping_mul(*item) / 7).collect();
    cycles(&ask::compile(&Config::default())?, &items, &expected).map(drop)
}

/// For each item, the sum of those one and two lines of five before it.
fn sums_above(items: &[u32]) -> Vec<u32> {
    let above = |at: usize, by: usize| at.checked_sub(by).map_or(0, |at| items[at]);
    (0..items.len()).map(|at| above(at, 5) + above(at, 10)).collect()
}

#[test]
fn line_buffers_keep_the_interval_however_they_are_laid_out() -> Result<()> {
    #[kernel(group = [1])]
    fn rows(input: Receiver<u32>, output: Sender<u32>) {
        let (mut lines, mut x) = ([[0; 5]; 2], 0);
        #[ii(1)]
        for (i, item) in input.enumerate() {
            output.send(lines[0][x] + lines[1][x]);
            (lines[0][x], lines[1][x]) = (lines[1][x], item);
            x = if i % 5 == 4 { 0 } else { x + 1 };
        }
    }
    #[kernel(group = [1])]
    fn columns(input: Receiver<u32>, output: Sender<u32>) {
        let (mut lines, mut x) = ([[0; 2]; 5], 0);
        #[ii(1)]
        for item in input {
            let [older, newer] = lines[x];
            output.send(older + newer);
            lines[x] = [newer, item];
            x = if x == 4 { 0 } else { x + 1 };
        }
    }
    #[kernel(group = [1])]
    fn packed(input: Receiver<u32>, output: Sender<u32>) {
        let (mut lines, mut x) = ([0u64; 5], 0);
        #[ii(1)]
        for item in input {
            output.send(lines[x] as u32 + (lines[x] >> 32) as u32);
            lines[x] = lines[x] << 32 | item as u64;
            x += 1;
            if x == 5 {
                x = 0;
            }
        }
    }
    let (config, items) = (Config::default(), numbers(500));
    let expected = sums_above(&items);
    assert!(cycles(&rows::compile(&config)?, &items, &expected)? < 550);
    assert!(cycles(&columns::compile(&config)?, &items, &expected)? < 550);
    assert!(cycles(&packed::compile(&config)?, &items, &expected)? < 550);
    Ok(())
}

#[test]
fn neighbouring_loads_are_not_merged_across_a_wait() -> Result<()> {
    #[kernel(group = [1])]
    fn offer(x: &[u32], mut wishes: Receiver<bool>, output: Sender<u32>) {
        for pair in x.chunks_exact(2) {
            output.send(pair[0]);
            if wishes.recv() == Some(true) {
                output.send(pair[1]);
            }
        }
    }
    let (wishes, (output, results)) = (Receiver::from(vec![true, false, true]), channel());
    offer::compile(&Config::default())?.verify(NdRange::single(), (&[1, 2, 3, 4, 5, 6, 7, 8], wishes, output))?;
    assert_eq!(results.collect::<Vec<_>>(), [1, 2, 3, 5, 6, 7]);
    Ok(())
}

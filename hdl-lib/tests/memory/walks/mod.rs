//! Walks: the burst rules of the address generator, and random shapes under random pauses.

mod rig;

use hdl_lib::memory::walk::{Rings, TapShape, WalkShape};
use hdl_lib::sim::axi::{Region, Settings};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rig::{Launch, Rig, Run};

const PAGE: u64 = 4096;

fn buffer(offset: u64, bytes: u64) -> Region {
    let bytes = (0..bytes).map(|at| (at.wrapping_mul(0x9e37_79b9) >> 13) as u8).collect();
    Region { name: "buffer".into(), base: 7 * PAGE + offset, bytes, writable: false }
}

fn single_tap(step: i64, elements: u32, longest_span: u64) -> WalkShape {
    let taps = vec![TapShape { row: 0, offset: 0, elements }];
    WalkShape {
        element_bytes: 8,
        step,
        taps,
        contexts: 1,
        is_inside: false,
        has_one_run: false,
        has_one_span: false,
        piece_bytes: 16,
        pitch: None,
        longest_span,
        most_bytes: 1 << 16,
    }
}

/// Runs a launch of a single tap. Each run must read just the words of the buffer that it passes over, each once, in
/// bursts that stay within a page and are as few as aligned blocks allow.
fn check_bursts(rig: &mut Rig, region: &Region, runs: Vec<Run>) {
    let word_bytes = u64::from(rig.bus_bits / 8);
    let block_bytes = word_bytes * u64::from(rig.burst_beats);
    let covered = region.base / word_bytes..(region.base + region.bytes.len() as u64).div_ceil(word_bytes);
    let launch = Launch { region: region.clone(), runs, ..Launch::default() };
    let mut bursts = rig.run(&launch).into_iter();
    for run in &launch.runs {
        let lowest = if rig.shape.step < 0 { run.start - run.span as i64 } else { run.start };
        let passed = (lowest..lowest + run.span as i64 + i64::from(rig.shape.width())).map(|index| {
            let within_pages = (region.base % PAGE).wrapping_add_signed(8 * index) % (8 << rig.index_bits);
            (region.base / PAGE * PAGE + within_pages) / word_bytes
        });
        let mut wanted: Vec<u64> = passed.filter(|word| covered.contains(word) && !region.bytes.is_empty()).collect();
        wanted.dedup();
        let blocks = wanted.chunk_by(|a, b| a * word_bytes / block_bytes == b * word_bytes / block_bytes).count();
        let mut read = Vec::new();
        for (address, beats) in bursts.by_ref().take(blocks) {
            assert!(address % PAGE + beats * word_bytes <= PAGE && beats <= u64::from(rig.burst_beats));
            read.extend((address / word_bytes..).take(beats as usize));
        }
        read.sort_unstable();
        wanted.sort_unstable();
        assert_eq!(read, wanted, "{run:?} in {} bytes at {:#x}", region.bytes.len(), region.base);
    }
    assert_eq!(bursts.next(), None);
}

/// Every run of up to eight elements, at every place around every buffer of up to six elements near the end of a page.
#[test]
fn the_burst_rules_hold_for_all_short_runs_around_all_small_buffers() {
    for (step, elements, burst_beats) in [(1, 1, 2), (-1, 1, 2), (2, 3, 1), (-2, 2, 4)] {
        let mut rig = Rig::new(single_tap(step, elements, 7), 128, burst_beats, 10);
        for (before_end, length) in (0..=5).flat_map(|before_end| (0..=6).map(move |length| (before_end, length))) {
            let runs = (-9..15).flat_map(|start| (0..8).map(move |span| Run::new(start, span)));
            check_bursts(&mut rig, &buffer((PAGE - 8 * before_end) % PAGE, 8 * length), runs.collect());
        }
    }
}

/// Indices of ten bits wrap after two pages. So some of these runs leave the buffer and come back into it.
#[test]
fn the_burst_rules_hold_for_every_start_of_runs_that_wrap() {
    for (step, burst_beats) in [(8, 16), (-8, 4)] {
        let mut rig = Rig::new(single_tap(step, 1, 255), 512, burst_beats, 10);
        let runs = (0..1024).flat_map(|start| [0, 135].map(|span| Run::new(start, span)));
        check_bursts(&mut rig, &buffer(8 * 21, 8 * 960), runs.collect());
    }
}

fn random_shape(random: &mut SmallRng, bus_bits: u32) -> WalkShape {
    let (rows, contexts) = *[(1, 1), (2, 1), (3, 1), (5, 1), (1, 2), (1, 8)].choose(random).unwrap();
    let mut tap = |row, offset| TapShape { row, offset, elements: *[1, 1, 2, 3, 4, 9].choose(random).unwrap() };
    let mut taps = vec![tap(0, 0), tap(rows - 1, 2)];
    taps.extend((1..rows.min(3) - 1).map(|row| tap(row, 11)));
    WalkShape {
        element_bytes: 1 << random.random_range(0..4),
        step: *[1, 1, 2, 4, 7, -1, -3].choose(random).unwrap(),
        taps,
        contexts,
        is_inside: false,
        has_one_run: rows * contexts == 1 && random.random(),
        has_one_span: false,
        piece_bytes: 1 << random.random_range(2..=(bus_bits / 8).ilog2()),
        pitch: random.random::<bool>().then_some(100),
        longest_span: 4095,
        most_bytes: 1 << random.random_range(10..14),
    }
}

/// Runs that mostly slide by the pitch, and now and then jump or have no iterations.
fn random_launch(random: &mut SmallRng, shape: &WalkShape, rings: &Rings) -> Launch {
    let fitting = rings.buffered_span.clamp(1, 600);
    let span = *[0, 5, 40, fitting - 1, fitting, 700].choose(random).unwrap();
    let pitch = *[0, 3, span as i64 + 1, span as i64 + 30, -77].choose(random).unwrap();
    let elements = *[0, 9, 3000, 3000].choose(random).unwrap();
    let mut start = 0;
    let run = |_| {
        start = if random.random_ratio(1, 4) { random.random_range(-50..2500) } else { start + pitch };
        let live = !random.random_ratio(1, 8);
        let unused = if shape.has_one_run { random.random_range(0..=span) } else { 0 };
        Run {
            start,
            span,
            unused,
            live,
            is_wanted: live && !random.random_ratio(1, 8),
            is_fresh: random.random_ratio(1, 10),
        }
    };
    let runs = (0..if shape.has_one_run { 1 } else { 12 }).map(run).collect();
    let element_bytes = u64::from(shape.element_bytes);
    Launch {
        region: buffer(random.random_range(0..PAGE / element_bytes) * element_bytes, elements * element_bytes),
        runs,
        pitch,
        bus: Settings { stalls: random.random::<bool>().then(|| random.random()), ..Settings::default() },
        pauses: Some(random.random()),
        cancel: random.random_ratio(1, 4).then(|| random.random_range(1..400)),
    }
}

#[test]
fn random_walks_give_the_right_windows_from_one_launch_to_the_next() {
    for seed in 0..60 {
        let random = &mut SmallRng::seed_from_u64(seed);
        let (bus_bits, burst_beats) = (32 << random.random_range(0..5), 1 << random.random_range(0..7));
        let shape = random_shape(random, bus_bits);
        println!("seed {seed}: {shape:?} on {bus_bits} bits, bursts of {burst_beats}");
        let rings = Rings::new(&shape, rig::bus(bus_bits, burst_beats));
        let mut rig = Rig::new(shape.clone(), bus_bits, burst_beats, 32);
        for _ in 0..5 {
            rig.run(&random_launch(random, &shape, &rings));
        }
    }
}

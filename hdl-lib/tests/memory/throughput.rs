//! Common patterns of access run near their floor in cycles and in beats.

use crate::program::{PortShape, Program, System};
use crate::rig::{self, Conditions, Outcome};
use hdl_lib::arith::Atomic;
use hdl_lib::memory::{Blocks, PortKind, Service};
use hdl_lib::sim::Simulator;
use hdl_lib::sim::axi::Settings;
use rand::Rng;

const LOAD: PortKind = PortKind::Load { follows_stores: false };
const STORE: PortKind = PortKind::Store;
const CACHED: Service = Service::Cached { bytes: 16 << 10, copies: 4, blocks: None };
const ORDERED: Service = Service::Ordered { bytes: 4 << 10, preloaded: 0, block_lines: 1 };
/// Cycles for filling and draining, beside the latency of the bus.
const SLACK: u64 = 90;

fn block_cache(block_lines: u32, row_lines: u32) -> Service {
    Service::BlockCached {
        blocks: Blocks { bytes: 16 << 10, block_lines, row_lines, tags: 512, ahead: 256, pieces: 1 },
        copies: 1,
    }
}

/// Each port is its buffer, its kind, its element's bytes and its window.
fn system(bus_bits: u32, services: &[Service], ports: &[(usize, PortKind, u32, u32)]) -> System {
    let port = |&(buffer, kind, element_bytes, elements)| PortShape::new(buffer, kind, element_bytes, elements, 256);
    System::new(bus_bits, services.to_vec(), ports.iter().map(port).collect())
}

/// Runs `program`, and holds it to `floor` cycles and a little more.
#[track_caller]
fn run_within(program: &Program, read_latency: u32, floor: u64) -> Outcome {
    let conditions = Conditions { bus: Settings { read_latency, ..Settings::default() }, ..Conditions::default() };
    let outcome = rig::run(&mut Simulator::new(&rig::netlist(&program.system)), program, &conditions);
    println!("floor {floor}: {outcome:?}");
    assert!(outcome.cycles <= floor + u64::from(read_latency) + SLACK, "{outcome:?} against a floor of {floor}");
    outcome
}

#[test]
fn sequential_windows_move_each_word_once_in_bursts() {
    // The floor is the bus's where two windows fill a word, and else the ports'.
    for (bus_bits, window, skew, latency) in [(128, 1, 0, 32), (512, 8, 0, 100), (512, 8, 20, 100), (128, 4, 4, 32)] {
        let ports = [(0, LOAD, 4, window), (1, LOAD, 4, window), (2, STORE, 4, window)];
        let system = system(bus_bits, &[Service::Streamed; 3], &ports);
        let mut program = Program::new(&system, &[(skew, 16384); 3], 1);
        for first in (0..4096).step_by(window as usize) {
            (0..3).for_each(|port| program.access(port, first));
        }
        let words = (skew + 16384).div_ceil(u64::from(bus_bits / 8));
        let outcome = run_within(&program, latency, u64::from(4096 / window).max(2 * words));
        assert_eq!((outcome.beats_read, outcome.write_beats, outcome.bytes_written), (2 * words, words, 16384));
        assert!(outcome.read_bursts <= outcome.beats_read / 3, "{outcome:?}");
    }
}

#[test]
fn an_urgent_port_holds_nothing_back() {
    let mut system = system(128, &[Service::Streamed], &[(0, LOAD, 4, 1)]);
    system.ports[0].is_urgent = true;
    let mut program = Program::new(&system, &[(0, 400)], 1);
    (0..100).for_each(|index| program.access(0, index));
    assert!(run_within(&program, 32, 100).cycles <= 100 + 32 + 14);
}

#[test]
fn each_master_brings_a_word_a_cycle() {
    let system = System { masters: 2, ..system(128, &[Service::Streamed; 2], &[(0, LOAD, 4, 4), (1, LOAD, 4, 4)]) };
    let mut program = Program::new(&system, &[(0, 16000); 2], 1);
    (0..2000).for_each(|step| program.access(step % 2, step as i64 / 2 * 4));
    assert_eq!(run_within(&program, 32, 1000).beats_read, 2000);
}

#[test]
fn a_window_that_slides_either_way_reads_each_word_once() {
    for firsts in [(-5..1000).collect::<Vec<_>>(), (-5..1000).rev().collect()] {
        let mut program = Program::new(&system(128, &[Service::Streamed], &[(0, LOAD, 4, 6)]), &[(0, 4000)], 1);
        firsts.into_iter().for_each(|first| program.access(0, first));
        assert_eq!(run_within(&program, 32, 1005).beats_read, 250);
    }
}

#[test]
fn scattered_accesses_go_at_one_a_cycle() {
    for service in [Service::Streamed, CACHED] {
        let system = system(128, &[service, Service::Streamed], &[(0, LOAD, 4, 1), (1, STORE, 4, 1)]);
        let mut program = Program::new(&system, &[(0, 1 << 20); 2], 1);
        for step in 0..4000 {
            let index = program.random.random_range(0..1 << 18);
            program.access(step % 2, index);
        }
        run_within(&program, 100, 2000);
    }
}

#[test]
fn a_stencil_reads_its_grid_once() {
    const ROW: i64 = 1024;
    for (lanes, skew) in [(1, 0), (4, 0), (4, 4)] {
        let system = system(128, &[CACHED], &[(0, LOAD, 4, lanes), (0, LOAD, 4, lanes + 2), (0, LOAD, 4, lanes)]);
        let mut program = Program::new(&system, &[(skew, 12 * 4096)], 1);
        for at in (ROW..11 * ROW).step_by(lanes as usize) {
            [at - ROW, at - 1, at + ROW].into_iter().enumerate().for_each(|(port, first)| program.access(port, first));
        }
        let words = 12 * 256 + skew / 4;
        assert!(run_within(&program, 32, words.max(10 * 1024 / u64::from(lanes))).beats_read <= words + 2);
    }
}

#[test]
fn nine_sequential_ports_make_do_with_four_copies() {
    let mut program = Program::new(&system(128, &[CACHED], &[(0, LOAD, 4, 1); 9]), &[(0, 6 * 4096)], 1);
    for at in 1024..5 * 1024 {
        (0..9).for_each(|port| program.access(port, at + (port as i64 / 3 - 1) * 1024 + port as i64 % 3 - 1));
    }
    assert_eq!(run_within(&program, 32, 4096).beats_read, 6 * 256);
}

#[test]
fn ports_that_miss_together_drift_apart() {
    let mut program = Program::new(&system(128, &[CACHED], &[(0, LOAD, 4, 1); 4]), &[(0, 64 * 4096)], 1);
    for step in 0..2048 {
        (0..4).for_each(|port| program.access(port, (step % 16 * 4 + port as i64) * 1024 + step / 16));
    }
    // The last port falls behind by the first misses of the other three.
    assert_eq!(run_within(&program, 32, 2048 + 48).beats_read, 2048);
}

#[test]
fn a_tile_with_a_power_of_two_stride_stays_cached() {
    for stride in [128, 1024, 4096, 1 << 14] {
        let mut program = Program::new(&system(128, &[CACHED], &[(0, LOAD, 4, 1)]), &[(0, 32 * 4 * stride)], 1);
        (0..3 * 512).for_each(|step| program.access(0, step / 16 % 32 * stride as i64 + step % 16));
        let beats = run_within(&program, 32, 3 * 512).beats_read;
        assert!(beats <= 128 + 32, "{beats} beats at a stride of {stride}");
    }
}

#[test]
fn windows_wider_than_the_bus_leave_the_cache_at_one_a_cycle() {
    let system = system(512, &[Service::Cached { bytes: 32 << 10, copies: 1, blocks: None }], &[(0, LOAD, 8, 16)]);
    let mut program = Program::new(&system, &[(0, 32 << 10)], 1);
    (0..2048).for_each(|step| program.access(0, step % 64 * 64 + step / 64 % 4 * 16));
    // Each window of the first pass misses two lines.
    assert_eq!(run_within(&program, 32, 2048 + 256).beats_read, 512);
}

#[test]
fn interleaved_rows_and_gathers_cost_only_their_first_reads() {
    let system = system(128, &[CACHED; 3], &[(0, LOAD, 8, 1), (1, LOAD, 4, 1), (2, LOAD, 8, 1)]);
    let mut program = Program::new(&system, &[(0, 38400), (0, 19200), (0, 3840)], 1);
    for step in 0..4800 {
        let (entry, column) =
            (step / 160 * 160 + step % 16 * 10 + step % 160 / 16, program.random.random_range(0..480));
        [entry, entry, column].into_iter().enumerate().for_each(|(port, index)| program.access(port, index));
    }
    // While the gathers still miss, the three ports want more than the bus gives.
    assert_eq!(run_within(&program, 32, 4800 + 150).beats_read, 2400 + 1200 + 240);
}

#[test]
fn blocks_that_all_miss_together_stall_no_hit() {
    let system = system(128, &[block_cache(16, 1)], &[(0, LOAD, 4, 1)]);
    let mut program = Program::new(&system, &[(0, 8 * 4352)], 1);
    (0..8192).for_each(|step| program.access(0, step % 8 * 1088 + step / 8));
    // Only the first block of each row is waited for.
    let outcome = run_within(&program, 32, 8192 + 8 * 16);
    assert_eq!((outcome.beats_read, outcome.read_bursts), (2048, 128));
}

#[test]
fn blocks_that_go_unused_give_way_to_single_lines_and_come_back() {
    let system = system(128, &[block_cache(8, 1)], &[(0, LOAD, 4, 1)]);
    let mut program = Program::new(&system, &[(0, 1 << 22)], 1);
    for _ in 0..2000 {
        let index = program.random.random_range(1 << 16..1 << 20);
        program.access(0, index);
    }
    (0..65536).for_each(|index| program.access(0, index));
    // The budget starts with 32 blocks, and is renewed once 8,192 lines have been fetched.
    let outcome = run_within(&program, 32, 2000 + 65536 + 32 * 8);
    assert!(outcome.beats_read <= 8192 + 16384 && outcome.read_bursts <= 8192 + 2048, "{outcome:?}");
}

#[test]
fn the_loads_of_a_stencil_share_one_copy() {
    const ROW: i64 = 250;
    let mut program = Program::new(&system(128, &[block_cache(16, 2)], &[(0, LOAD, 4, 1); 5]), &[(4, 20_000)], 1);
    for (y, x) in (0..20).flat_map(|y| (0..ROW).map(move |x| (y, x))) {
        for (port, (dy, dx)) in [(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)].into_iter().enumerate() {
            program.access(port, (y + dy).clamp(0, 19) * ROW + (x + dx).clamp(0, ROW - 1));
        }
    }
    // Two rows of the cache lie partly outside the buffer.
    assert!(run_within(&program, 32, 5000 + 20 * 2).beats_read <= 1251 + 2);
}

#[test]
fn colliding_atomics_never_stall() {
    let mut program =
        Program::new(&system(128, &[ORDERED], &[(0, PortKind::Atomic(Atomic::Add), 4, 1)]), &[(0, 64)], 1);
    for _ in 0..3000 {
        let bin = program.random.random::<i64>() & program.random.random_range(0..16);
        program.access(0, bin);
    }
    let outcome = run_within(&program, 32, 3000);
    assert_eq!((outcome.beats_read, outcome.write_beats), (4, 4));
}

#[test]
fn atomics_that_miss_seldom_wait_for_a_write_back() {
    let system = system(
        128,
        &[Service::Ordered { bytes: 8 << 10, preloaded: 0, block_lines: 1 }],
        &[(0, PortKind::Atomic(Atomic::Add), 4, 1)],
    );
    let mut program = Program::new(&system, &[(0, 1 << 18)], 1);
    for _ in 0..8000 {
        let bin = program.random.random_range(0..1 << 16);
        program.access(0, bin);
    }
    run_within(&program, 32, 8000 * 3 / 2);
}

#[test]
fn an_ordering_point_fetches_nothing_for_stores_and_writes_only_their_bytes() {
    let mut program = Program::new(&system(128, &[ORDERED], &[(0, STORE, 2, 1)]), &[(0, 1 << 16)], 1);
    (0..4096).for_each(|step| program.access(0, 8 * step + 3));
    // The flush takes a cycle for each line of the cache.
    let outcome = run_within(&program, 32, 4096 + 256);
    assert_eq!((outcome.beats_read, outcome.bytes_written), (0, 8192));
}

#[test]
fn a_line_that_was_wholly_stored_is_not_fetched() {
    let ports = [(0, STORE, 4, 1), (0, PortKind::Load { follows_stores: true }, 4, 1)];
    let mut program = Program::new(&system(128, &[ORDERED], &ports), &[(0, 1024)], 1);
    (0..256).for_each(|index| program.access(0, index));
    (0..256).rev().for_each(|index| program.access(1, index));
    assert_eq!(run_within(&program, 32, 2 * 256 + 64).beats_read, 0);
}

#[test]
fn stores_to_other_lines_cost_a_load_no_turn() {
    let ports = [(0, STORE, 4, 1), (0, PortKind::Load { follows_stores: true }, 4, 2)];
    let mut program = Program::new(&system(128, &[ORDERED], &ports), &[(0, 4096)], 1);
    (0..4000).for_each(|step| program.access(step % 2, (step % 2 * 512 + step / 2 % 500) as i64));
    run_within(&program, 32, 2000 + 125);
}

#[test]
fn a_load_waits_for_a_store_to_an_ordering_point_only_briefly() {
    let ports = [(0, STORE, 4, 1), (0, PortKind::Load { follows_stores: true }, 4, 1)];
    let mut program = Program::new(
        &system(128, &[Service::Ordered { bytes: 64 << 10, preloaded: 0, block_lines: 1 }], &ports),
        &[(0, 64)],
        1,
    );
    (0..200).for_each(|step| program.access(step % 2, 5));
    run_within(&program, 100, 100 * 26);
}

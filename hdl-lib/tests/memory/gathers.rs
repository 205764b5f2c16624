//! Gathered stores: random shapes and runs under random pauses, against a plain array.

use bitvec::prelude::*;
use hdl_lib::memory::gather::{Awaited, Gather, GatherShape};
use hdl_lib::memory::{self, Buffer, Bus, Limits, Service};
use hdl_lib::netlist::Builder;
use hdl_lib::parts::Stream;
use hdl_lib::sim::Simulator;
use hdl_lib::sim::axi::{Memory, Region, Settings, Traffic};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

const MOST_AWAITED: usize = 8;
const ELEMENTS: i64 = 3000;

struct Store {
    /// Of the window's first element.
    index: i64,
    /// Nothing for an element that is not enabled.
    elements: Vec<Option<u64>>,
    ends_run: bool,
    is_awaited: bool,
}

struct Rig {
    shape: GatherShape,
    limits: Limits,
    simulator: Simulator,
}

impl Rig {
    fn new(shape: GatherShape, bits: u32, burst_beats: u32) -> Self {
        let hw = Builder::new("rig", "");
        let window = hw.input("window", shape.elements * (1 + 8 * shape.element_bytes));
        let stores = Stream::new(hw.input("offers", 1), window);
        hw.output("accepts", *stores.ready);
        let (written, reports) = Stream::pending(&hw, 0);
        reports.ready.drive(hw.bit(true));
        hw.output("written", reports.valid);
        let awaited = Some(Awaited { is_set: hw.input("is_awaited", 1), most: MOST_AWAITED as u32, written });
        let (index, ends_run) = (hw.input("index", 32), hw.input("ends_run", 1));
        let buffer = Buffer {
            name: "buffer".into(),
            base: hw.input("base", 64),
            bytes: hw.constant(0, 32),
            master: 0,
            service: Service::Streamed,
            ports: Vec::new(),
            walks: Vec::new(),
            gathers: vec![Gather { name: "store".into(), shape, stores, index, ends_run, awaited }],
        };
        let limits = Limits { burst_beats, ..Limits::WIDEST };
        let bus = Bus { bits, masters: 1, limits, latency: 32 };
        hw.output(
            "done",
            memory::build(
                &hw,
                bus,
                vec![memory::Tenant {
                    start: hw.input("start", 1),
                    finish: hw.input("finish", 1),
                    buffers: vec![buffer],
                }],
            )
            .done[0],
        );
        Self { shape, limits, simulator: Simulator::new(&hw.finish().unwrap()) }
    }

    /// Runs a launch on a buffer that starts `offset` elements into a page. Gives its cycles and its traffic.
    fn run(&mut self, offset: u64, stores: &[Store], pauses: Option<u64>) -> (u32, Traffic) {
        let size = self.shape.element_bytes as usize;
        let mut expected = vec![0xee; ELEMENTS as usize * size];
        let base = (5 << 12) + offset * size as u64;
        let region = Region { name: "buffer".into(), base, bytes: expected.clone(), writable: true };
        let settings = Settings { stalls: pauses, limits: self.limits, ..Settings::default() };
        let mut memory = Memory::new(self.simulator.pins().pinout(), vec![region], &settings);
        let mut random = pauses.map(SmallRng::seed_from_u64);
        // For each awaited store, the bytes that it and those before it leave, and which of them no later one changes.
        let mut awaited: Vec<(usize, Vec<u8>)> = Vec::new();
        let mut last_writers = vec![0; expected.len()];
        for (number, store) in stores.iter().enumerate() {
            for (index, element) in (store.index..).zip(&store.elements).filter_map(|(at, it)| Some((at, (*it)?))) {
                let bytes = index as usize * size..(index as usize + 1) * size;
                expected[bytes.clone()].copy_from_slice(&element.to_le_bytes()[..size]);
                last_writers[bytes].fill(number);
            }
            awaited.extend(store.is_awaited.then(|| (number, expected.clone())));
        }

        let (mut taken, mut reported, mut is_finished) = (0, 0, false);
        for cycle in 0..1_000_000 {
            let is_allowed = awaited.get(reported + MOST_AWAITED).is_none_or(|&(number, _)| taken < number);
            let offers = cycle > 0 && is_allowed && random.as_mut().is_none_or(|random| random.random_ratio(7, 8));
            let is_through = taken == stores.len() && reported == awaited.len();
            self.drive(base, cycle == 0, is_through && !is_finished, stores.get(taken).filter(|_| offers));
            is_finished = is_through;
            memory.cycle(&mut self.simulator).unwrap();

            let is_set = |name| self.simulator.get(self.simulator.port(name)) == 1;
            taken += usize::from(is_set("offers") && is_set("accepts"));
            if is_set("written") {
                let (number, bytes) = &awaited[reported];
                let is_there = |at: usize| last_writers[at] > *number || memory.regions()[0].bytes[at] == bytes[at];
                assert!((0..bytes.len()).all(is_there), "store {number} is reported too soon");
                reported += 1;
            }
            if is_set("done") {
                memory.check_drained().unwrap();
                assert!(memory.regions()[0].bytes == expected);
                return (cycle, memory.traffic());
            }
        }
        panic!("stuck after {taken} stores and {reported} reports");
    }

    fn drive(&mut self, base: u64, starts: bool, finishes: bool, store: Option<&Store>) {
        let mut set = |name, value| self.simulator.set(self.simulator.port(name), value);
        set("base", base);
        set("start", starts.into());
        set("finish", finishes.into());
        set("offers", store.is_some().into());
        let Some(store) = store else { return };
        let has_index = store.elements.iter().any(Option::is_some);
        set("index", if has_index { (store.index + i64::from(self.shape.elements) - 1) as u32 } else { 0xbad }.into());
        set("ends_run", store.ends_run.into());
        set("is_awaited", store.is_awaited.into());
        let mut window: BitVec<u64> = store.elements.iter().map(Option::is_some).collect();
        for element in &store.elements {
            window.extend(&element.unwrap_or(0).view_bits::<Lsb0>()[..8 * self.shape.element_bytes as usize]);
        }
        let pin = self.simulator.port("window");
        self.simulator.pins_mut().set_wide(pin, &window);
    }
}

/// A run of `count` stores from `start`. An element inside the buffer is enabled with this `chance`.
fn run_of(random: &mut SmallRng, shape: GatherShape, start: i64, count: i64, chance: f64) -> Vec<Store> {
    let store = |number: i64| {
        let index = start + number * i64::from(shape.step);
        let element = |at: i64| ((0..ELEMENTS).contains(&at) && random.random_bool(chance)).then(|| random.random());
        let elements = (index..index + i64::from(shape.elements)).map(element).collect();
        Store { index, elements, ends_run: number + 1 == count, is_awaited: false }
    };
    (0..count).map(store).collect()
}

#[test]
fn random_runs_leave_the_right_bytes_and_are_reported_once_they_are_written() {
    for seed in 0..24 {
        let random = &mut SmallRng::seed_from_u64(seed);
        let bits: u32 = 32 << random.random_range(0..5);
        let shape = std::iter::repeat_with(|| {
            let elements = *[1, 1, 1, 2, 3, 4, 8].choose(random).unwrap();
            GatherShape {
                element_bytes: 1 << random.random_range(0..4),
                elements,
                step: elements + [0, 0, 1, 3].choose(random).unwrap(),
                piece_bytes: 1 << random.random_range(2..=(bits / 8).ilog2()),
                is_steady: false,
            }
        })
        .find(|shape| shape.suits())
        .unwrap();
        let burst_beats = 1 << random.random_range(0..7);
        println!("seed {seed}: {shape:?} on {bits} bits, bursts of {burst_beats}");
        let mut rig = Rig::new(shape, bits, burst_beats);
        for _ in 0..2 {
            let mut stores = Vec::new();
            for _ in 0..20 {
                let start = if random.random_ratio(1, 5) { -20 } else { random.random_range(0..ELEMENTS) };
                let count = *[1, 1, 2, 5, 40, 150].choose(random).unwrap();
                let chance = *[0.0, 0.05, 0.5, 1.0, 1.0].choose(random).unwrap();
                stores.extend(run_of(random, shape, start, count, chance));
                stores.last_mut().unwrap().is_awaited = random.random();
            }
            rig.run(random.random_range(0..4096), &stores, random.random::<bool>().then(|| random.random()));
        }
    }
}

#[test]
fn runs_follow_each_other_at_a_store_a_cycle_in_whole_bursts() {
    let shape = GatherShape { element_bytes: 4, elements: 1, step: 1, piece_bytes: 16, is_steady: false };
    let random = &mut SmallRng::seed_from_u64(1);
    let stores: Vec<Store> = (0..20).flat_map(|row| run_of(random, shape, 128 * row, 128, 1.0)).collect();
    let (cycles, traffic) = Rig::new(shape, 128, 16).run(0, &stores, None);
    assert_eq!((traffic.writes.count, traffic.writes.beats), (40, 640));
    assert!(cycles < 2560 + 64, "{cycles} cycles");
}

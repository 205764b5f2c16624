//! One walk with its runs and taps on pins, and a driver that checks each window against the buffer.

use bitvec::field::BitField;
use hdl_lib::memory::walk::{Runs, Tap, Walk, WalkShape};
use hdl_lib::memory::{self, Buffer, Bus, Limits, Service};
use hdl_lib::netlist::Builder;
use hdl_lib::parts::Stream;
use hdl_lib::sim::axi::{Memory, Region, Settings};
use hdl_lib::sim::{Pin, Simulator};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

/// Cycles without a run, a request or a response that count as a deadlock.
const DEADLOCK: u32 = 20_000;

#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub start: i64,
    pub span: u64,
    /// The part of the span that is left when the run ends.
    pub unused: u64,
    pub live: bool,
    pub is_wanted: bool,
    pub is_fresh: bool,
}

impl Run {
    pub fn new(start: i64, span: u64) -> Self {
        Self { start, span, unused: 0, live: true, is_wanted: true, is_fresh: false }
    }
}

pub struct Launch {
    pub region: Region,
    pub runs: Vec<Run>,
    pub pitch: i64,
    pub bus: Settings,
    /// The seed of random pauses in the runs and at each tap.
    pub pauses: Option<u64>,
    /// The cycle from which the launch is cancelled.
    pub cancel: Option<u32>,
}

impl Default for Launch {
    fn default() -> Self {
        let region = Region { name: String::new(), base: 0, bytes: Vec::new(), writable: false };
        let bus = Settings { read_latency: 4, ..Settings::default() };
        Self { region, runs: Vec::new(), pitch: 0, bus, pauses: None, cancel: None }
    }
}

pub fn bus(bits: u32, burst_beats: u32) -> Bus {
    Bus { bits, masters: 1, limits: Limits { burst_beats, ..Limits::WIDEST }, latency: 32 }
}

struct Request {
    run: usize,
    position: i64,
    ends_run: bool,
}

pub struct Rig {
    pub shape: WalkShape,
    pub bus_bits: u32,
    pub burst_beats: u32,
    pub index_bits: u32,
    simulator: Simulator,
}

impl Rig {
    pub fn new(shape: WalkShape, bus_bits: u32, burst_beats: u32, index_bits: u32) -> Self {
        let hw = Builder::new("rig", "");
        let starts = Stream::new(hw.input("offers", 1), hw.input("run_start", index_bits));
        hw.output("accepts", *starts.ready);
        let runs = Runs {
            starts,
            span: hw.input("span", hdl_lib::bits_for(shape.longest_span)),
            is_wanted: hw.input("is_wanted", 1),
            is_fresh: hw.input("is_fresh", 1),
            context: hw.input("context", 8).resize(shape.contexts.ilog2()),
        };
        let tap = |(number, elements): (usize, u32)| {
            let input = |name: &str, width| hw.input(&format!("tap{number}_{name}"), width);
            let requests = Stream::new(input("asks", 1), input("enables", elements));
            let (responses, answers) = Stream::pending(&hw, 8 * shape.element_bytes * elements);
            answers.ready.drive(input("takes", 1));
            for (name, wire) in [("accepts", *requests.ready), ("answers", answers.valid), ("window", answers.data)] {
                hw.output(&format!("tap{number}_{name}"), wire);
            }
            Tap { requests, ends_run: input("ends_run", 1), context: input("context", 8), responses }
        };
        let walk = Walk {
            name: "walk".into(),
            shape: shape.clone(),
            runs,
            pitch: hw.input("pitch", index_bits),
            taps: shape.taps.iter().map(|tap| tap.elements).enumerate().map(tap).collect(),
            cancel: hw.input("cancel", 1),
            is_pending: starts.valid,
            is_far: false,
        };
        let buffer = Buffer {
            name: "buffer".into(),
            base: hw.input("base", 64),
            bytes: hw.input("bytes", 32),
            master: 0,
            service: Service::Streamed,
            ports: Vec::new(),
            walks: vec![walk],
            gathers: Vec::new(),
        };
        let bus = bus(bus_bits, burst_beats);
        let built = memory::build(
            &hw,
            bus,
            vec![memory::Tenant { start: hw.input("start", 1), finish: hw.input("finish", 1), buffers: vec![buffer] }],
        );
        hw.output("done", built.done[0]);
        Self { shape, bus_bits, burst_beats, index_bits, simulator: Simulator::new(&hw.finish().unwrap()) }
    }

    /// The requests of all runs. As many runs as there are contexts take turns.
    fn requests(&self, runs: &[Run]) -> Vec<Request> {
        let trips = |run: &Run| if run.live { (run.span - run.unused) / self.shape.step.unsigned_abs() + 1 } else { 1 };
        let mut requests = Vec::new();
        for batch in Vec::from_iter(runs.iter().enumerate()).chunks(self.shape.contexts as usize) {
            for trip in 0..batch.iter().map(|(_, run)| trips(run)).max().unwrap() {
                requests.extend(batch.iter().filter(|(_, run)| trip < trips(run)).map(|&(number, run)| Request {
                    run: number,
                    position: run.start + trip as i64 * self.shape.step,
                    ends_run: trip + 1 == trips(run),
                }));
            }
        }
        requests
    }

    /// The enables with which a tap makes `request`, and the bytes that it should get.
    fn window(&self, launch: &Launch, tap: usize, request: &Request) -> (u64, Vec<u8>) {
        let (tap, size) = (self.shape.taps[tap], self.shape.element_bytes as usize);
        let first = request.position + i64::from(tap.row) * launch.pitch + i64::from(tap.offset);
        let (mut enables, mut window) = (0, Vec::new());
        for element in 0..tap.elements {
            let index = ((first + i64::from(element)) as u64 & hdl_lib::mask(self.index_bits)) as usize;
            let bytes = launch
                .region
                .bytes
                .get(index * size..(index + 1) * size)
                .filter(|_| launch.runs[request.run].is_wanted);
            enables |= u64::from(bytes.is_some()) << element;
            window.extend(bytes.unwrap_or(&[0; 8][..size]));
        }
        (enables, window)
    }

    /// Gives the address and the beats of each burst.
    pub fn run(&mut self, launch: &Launch) -> Vec<(u64, u64)> {
        let pins = |prefix: &str, names: &str| -> Vec<Pin> {
            names.split(' ').map(|name| self.simulator.port(&format!("{prefix}{name}"))).collect()
        };
        let settings = pins("", "base bytes pitch");
        let control = pins("", "start finish cancel done");
        let offer = pins("", "offers run_start span is_wanted is_fresh context accepts");
        let addresses = pins("m_axi_gmem_ar", "valid ready addr len");
        let tap_pins = |tap| pins(&format!("tap{tap}_"), "asks takes enables ends_run context accepts answers window");
        let taps: Vec<_> = (0..self.shape.taps.len()).map(tap_pins).collect();
        let index = |index: i64| index as u64 & hdl_lib::mask(self.index_bits);
        let values = [launch.region.base, launch.region.bytes.len() as u64, index(launch.pitch)];
        settings.into_iter().zip(values).for_each(|(pin, value)| self.simulator.set(pin, value));

        let mut memory = Memory::new(self.simulator.pins().pinout(), vec![launch.region.clone()], &launch.bus);
        let requests = self.requests(&launch.runs);
        let mut random = launch.pauses.map(SmallRng::seed_from_u64);
        let mut chances = vec![1.0; 1 + 2 * taps.len()];
        let (mut asked, mut answered) = (vec![0; taps.len()], vec![0; taps.len()]);
        let (mut offered, mut idle, mut is_finished) = (0, 0, false);
        let mut bursts = Vec::new();
        for cycle in 0.. {
            let is_cancelled = launch.cancel.is_some_and(|cancel| cycle >= cancel);
            let may = |chance: &mut f64| {
                let Some(random) = &mut random else { return cycle > 0 };
                *chance = if random.random_ratio(1, 200) {
                    [1.0, 1.0, 0.5, 0.05][random.random_range(0..4)]
                } else {
                    *chance
                };
                cycle > 0 && random.random_bool(*chance)
            };
            let may: Vec<bool> = chances.iter_mut().map(may).collect();
            let is_through = offered == launch.runs.len() && answered.iter().all(|&count| count == requests.len());
            let mut driven = vec![(
                &control[..],
                vec![(cycle == 0).into(), (is_through && !is_finished).into(), is_cancelled.into()],
            )];
            is_finished = is_through;
            driven.push((
                &offer,
                match launch.runs.get(offered).filter(|_| may[0]) {
                    Some(run) => {
                        vec![
                            1,
                            index(run.start),
                            run.span,
                            run.is_wanted.into(),
                            run.is_fresh.into(),
                            offered as u64 % 256,
                        ]
                    }
                    None => vec![0],
                },
            ));
            for (tap, pins) in taps.iter().enumerate() {
                // Each tap waits for the answers of the next, as if its guard came from that load.
                let is_due = tap + 1 == taps.len() || asked[tap] < answered[tap + 1];
                let takes = may[1 + 2 * tap].into();
                driven.push((
                    pins,
                    match requests.get(asked[tap]).filter(|_| is_due && may[2 + 2 * tap]) {
                        Some(it) => {
                            vec![1, takes, self.window(launch, tap, it).0, it.ends_run.into(), it.run as u64 % 256]
                        }
                        None => vec![0, takes],
                    },
                ));
            }
            for (pins, values) in driven {
                pins.iter().zip(values).for_each(|(&pin, value)| self.simulator.set(pin, value));
            }
            memory.cycle(&mut self.simulator).unwrap();

            let both = |a: Pin, b: Pin| self.simulator.pins().is_set(a) && self.simulator.pins().is_set(b);
            if both(addresses[0], addresses[1]) {
                bursts.push((self.simulator.get(addresses[2]), self.simulator.get(addresses[3]) + 1));
            }
            offered += usize::from(both(offer[0], offer[6]));
            for (tap, pins) in taps.iter().enumerate() {
                asked[tap] += usize::from(both(pins[0], pins[5]));
                if both(pins[1], pins[6]) {
                    let got: Vec<u8> =
                        self.simulator.pins().get_wide(pins[7]).chunks(8).map(BitField::load_le).collect();
                    let (_, wanted) = self.window(launch, tap, &requests[answered[tap]]);
                    assert!(got == wanted || is_cancelled, "response {} of tap {tap} is wrong", answered[tap]);
                    (answered[tap], idle) = (answered[tap] + 1, 0);
                }
            }
            idle += 1;
            assert!(idle < DEADLOCK, "stuck after {offered} runs and {answered:?} responses");
            if self.simulator.pins().is_set(control[3]) {
                break;
            }
        }
        memory.check_drained().unwrap();
        bursts
    }
}

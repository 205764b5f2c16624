//! Random systems under random programs and stalls. `MEMORY_STRESS=n` runs `n` systems of each service.

use crate::program::{PortShape, Program, System};
use crate::rig::{self, Conditions};
use hdl_lib::arith::Atomic;
use hdl_lib::memory::{Blocks, Limits, PortKind, Service};
use hdl_lib::sim::axi::{Device, Dram, Settings, Violation};
use hdl_lib::sim::external::{Executable, Process, Tool};
use hdl_lib::sim::{Model, Pins, Simulator};
use rand::{Rng, SeedableRng, rngs::SmallRng, seq::IndexedRandom};
use std::fmt::Debug;
use std::ops::Range;

const STREAMED: usize = 0;
const CACHED: usize = 1;
const ORDERED: usize = 2;
const BLOCK_CACHED: usize = 3;
const PRELOADED: usize = 4;
const ONCE: usize = 5;
const REGISTER: usize = 6;
const SCATTERED: usize = 7;
const NARROW: usize = 8;
const SERVICES: usize = 9;

fn pick<T: Copy>(random: &mut SmallRng, choices: &[T]) -> T {
    *choices.choose(random).unwrap()
}

/// One or two buffers, of which the first has the given kind of service.
fn system(service: usize, seed: u64) -> System {
    let random = &mut SmallRng::seed_from_u64(seed * SERVICES as u64 + service as u64);
    let (burst_beats, reads_in_flight) = [(1, 8), (16, 128), (4, 1), (16, 128), (2, 3), (16, 128)][seed as usize % 6];
    let limits = Limits { burst_beats, reads_in_flight, ..Limits::WIDEST };
    let mut system = System {
        bus_bits: 32 << (seed % 5),
        masters: 1 + seed as u32 / 5 % 2,
        limits,
        services: vec![],
        ports: vec![],
    };
    for buffer in 0..random.random_range(1..=2) {
        let bytes = pick(random, &[64, 256, 1024, 4096]);
        let copies = pick(random, &[1, 2, 4, 4]);
        let block_lines = pick(random, &[1, 2, 4, 16, 32]);
        let row_lines = pick(random, &[1, 1, 2, 4]).min(2048 / system.bus_bits);
        let blocks = Blocks {
            bytes,
            block_lines,
            row_lines,
            tags: pick(random, &[16, 64, 512]),
            ahead: pick(random, &[4, 16, 128]),
            pieces: 1,
        };
        let services: [_; SERVICES] = [
            Service::Streamed,
            Service::Cached { bytes, copies, blocks: pick(random, &[None, Some(blocks), Some(blocks)]) },
            Service::Ordered { bytes, preloaded: pick(random, &[0, 0, 40, 2048]), block_lines },
            Service::BlockCached { blocks, copies: pick(random, &[1, 1, 2]) },
            Service::Preloaded { bytes: pick(random, &[8, 40, 256, 2008]) },
            Service::Once,
            Service::Register,
            Service::Scattered { bytes },
            Service::BlockCached {
                blocks: Blocks { row_lines: 1, pieces: (system.bus_bits / 64).max(1), ..blocks },
                copies: 4,
            },
        ];
        let service = if buffer == 0 { services[service] } else { pick(random, &services) };
        system.services.push(service);
        let element_bytes = pick(random, &[4, 8]);
        for _ in 0..pick(random, &[1, 1, 2, 3, 4, 4]) {
            let port = port(random, buffer, service);
            system.ports.push(match service {
                Service::Register | Service::Scattered { .. } => PortShape { element_bytes, elements: 1, ..port },
                Service::BlockCached { blocks: Blocks { pieces: 2.., .. }, .. } => PortShape { elements: 1, ..port },
                Service::Preloaded { .. } if seed.is_multiple_of(2) => PortShape { elements: 1, ..port },
                _ => port,
            });
        }
        if matches!(service, Service::Cached { .. } | Service::BlockCached { .. }) && seed.is_multiple_of(3) {
            system.ports.push(PortShape { kind: PortKind::Store, ..port(random, buffer, service) });
        }
    }
    system
}

fn port(random: &mut SmallRng, buffer: usize, service: Service) -> PortShape {
    let atomics = [Atomic::Add, Atomic::Max { signed: true }, Atomic::Exchange, Atomic::CompareExchange];
    let load = PortKind::Load { follows_stores: random.random_ratio(3, 4) };
    let kinds = [load, PortKind::Store, PortKind::Atomic(pick(random, &atomics))];
    let kind = match service {
        Service::Streamed => pick(random, &kinds[..2]),
        _ if service.is_ordering_point() => pick(random, &kinds),
        _ => PortKind::Load { follows_stores: false },
    };
    let (element_bytes, elements) = match kind {
        PortKind::Atomic(_) => (pick(random, &[4, 8]), 1),
        _ => (pick(random, &[1, 2, 4, 8]), pick(random, &[1, 1, 1, 2, 3, 4, 6, 9, 16])),
    };
    let in_flight = pick(random, &[1, 4, 16, 64]);
    PortShape { buffer, kind, element_bytes, elements, in_flight, is_urgent: random.random_ratio(1, 4) }
}

/// Ports take turns at runs of strided or scattered accesses, some of them partly or wholly disabled.
fn program(system: &System, seed: u64, accesses: usize) -> Program {
    let random = &mut SmallRng::seed_from_u64(seed);
    let buffer = |buffer| {
        let ports = system.ports.iter().filter(|port| port.buffer == buffer);
        let alignment = ports.map(|port| u64::from(port.element_bytes)).max().unwrap();
        let skew = pick(random, &[0, 3000, 4040]) + random.random_range(0..56);
        let bytes = match system.services[buffer] {
            Service::Register => pick(random, &[0, 8, 8, 8]),
            _ => pick(random, &[0, 8, 40, 256, 296, 1024, 2000, 2000, 20_000, 20_000]),
        };
        (skew / alignment * alignment, bytes)
    };
    let buffers: Vec<_> = (0..system.services.len()).map(buffer).collect();
    let mut program = Program::new(system, &buffers, seed);
    let mut cursors = vec![(0, 1, 1.0); system.ports.len()];
    let mut port = 0;
    for _ in 0..accesses {
        if random.random_ratio(1, 3) {
            port = random.random_range(0..cursors.len());
        }
        let (shape, (first, stride, density)) = (system.ports[port], &mut cursors[port]);
        let (window, length) =
            (i64::from(shape.elements), (buffers[shape.buffer].1 / shape.element_bytes as usize) as i64);
        if random.random_ratio(1, 30) {
            let scattered = random.random_range(0..=length);
            *stride = pick(random, &[0, 1, 1, -1, window, window, -window, 64, scattered]);
            *density = pick(random, &[1.0, 1.0, 1.0, 0.6, 0.1]);
        }
        *first = (*first + *stride + window - 1).rem_euclid(length + window) - (window - 1);
        let may_touch = allowed_bytes(system, shape);
        program.access_some(port, *first, |offset| may_touch(offset) && random.random_bool(*density));
    }
    program
}

/// Keeps the stores to a buffer apart from any load of it that does not follow stores, within the same lines, and
/// loads within what is preloaded.
fn allowed_bytes(system: &System, shape: PortShape) -> impl Fn(usize) -> bool {
    let is_unordered = |port: &PortShape| port.kind == PortKind::Load { follows_stores: false };
    let siblings = || system.ports.iter().filter(|port| port.buffer == shape.buffer);
    let is_split = siblings().any(is_unordered) && siblings().any(|port| port.writes());
    let reach = match system.services[shape.buffer] {
        Service::Preloaded { bytes } => bytes as usize,
        Service::Register => shape.element_bytes as usize,
        _ => usize::MAX,
    };
    move |offset| match offset / 8 % 3 == 0 {
        _ if offset >= reach => false,
        true => !(is_split && shape.writes()),
        false => !(is_split && is_unordered(&shape)),
    }
}

/// Several launches on one device, with new data at much the same addresses.
fn launches<D: Device<Error: Debug>>(device: &mut D, system: &System, seed: u64, accesses: usize) {
    println!("seed {seed}: {system:?}");
    for launch in seed * 4..seed * 4 + 4 {
        let random = &mut SmallRng::seed_from_u64(launch);
        let bus = Settings {
            read_latency: pick(random, &[1, 7, 32, 150]),
            write_latency: pick(random, &[1, 8, 90]),
            stalls: (launch % 4 != 0).then_some(launch),
            limits: system.limits,
            dram: random.random_ratio(1, 3).then(Dram::arty_a7),
            ..Settings::default()
        };
        let conditions = Conditions { bus, pauses: (launch % 4 > 1).then_some(launch), laggard: None };
        assert_eq!(rig::run(device, &program(system, launch, accesses), &conditions).errors, 0);
    }
}

fn seeds(default: u64) -> Range<u64> {
    0..std::env::var("MEMORY_STRESS").map_or(default, |count| count.parse().unwrap())
}

fn stress(service: usize) {
    for seed in seeds(10) {
        let system = system(service, seed);
        launches(&mut Simulator::new(&rig::netlist(&system)), &system, seed, if service == ONCE { 100 } else { 800 });
    }
}

#[test]
fn streams_match_the_reference() {
    stress(STREAMED);
}

#[test]
fn read_caches_match_the_reference() {
    stress(CACHED);
}

#[test]
fn block_caches_match_the_reference() {
    stress(BLOCK_CACHED);
    stress(NARROW);
}

#[test]
fn preloads_match_the_reference() {
    stress(PRELOADED);
    stress(ONCE);
}

/// Its positions wrap many times, while hits lie just within what may be overwritten.
#[test]
fn a_block_cache_outlasts_its_positions() {
    let load = PortShape::new(0, PortKind::Load { follows_stores: false }, 4, 1, 64);
    let blocks = Blocks { bytes: 256, block_lines: 4, row_lines: 1, tags: 32, ahead: 16, pieces: 1 };
    let system = System::new(32, vec![Service::BlockCached { blocks, copies: 1 }], vec![load]);
    let mut sim = Simulator::new(&rig::netlist(&system));
    for length in [65, 80, 128, 400] {
        let mut program = Program::new(&system, &[(4084, 4 * length)], 1);
        let mut index = 0;
        for step in 0..12_000 {
            // One block is left alone for most of the time.
            index = (index + pick(&mut program.random, &[1, 1, 1, 1, 2, 17])) % (length as i64 - 3);
            program.access(0, if step % 1009 == 0 { 0 } else { 3 + index });
        }
        let outcome = rig::run(&mut sim, &program, &Conditions { pauses: Some(1), ..Conditions::default() });
        assert!(outcome.beats_read > 4096, "{outcome:?}");
    }
}

#[test]
fn ordering_points_match_the_reference() {
    stress(ORDERED);
    stress(SCATTERED);
    stress(REGISTER);
}

/// The simulator is there only for its pins.
struct Icarus(Process, Simulator);

impl Device for Icarus {
    type Error = Violation;

    fn pins_mut(&mut self) -> &mut Pins {
        self.1.pins_mut()
    }

    fn cycle(&mut self) -> Result<(), Violation> {
        self.0.cycle(self.1.pins_mut()).unwrap();
        Ok(())
    }
}

#[test]
#[ignore = "needs iverilog"]
fn no_unknown_bit_reaches_a_live_signal() {
    for seed in seeds(2) {
        for system in (0..SERVICES).map(|service| system(service, seed)) {
            let netlist = rig::netlist(&system);
            let process = Executable::build(Tool::Icarus, &netlist).unwrap().start().unwrap();
            launches(&mut Icarus(process, Model::interpreted(&netlist).start()), &system, seed, 100);
        }
    }
}

#[test]
fn bus_errors_are_reported_and_the_next_launch_is_right() {
    let kinds = [PortKind::Load { follows_stores: true }, PortKind::Store];
    let ports = kinds.map(|kind| PortShape::new(0, kind, 4, 1, 16));
    for service in [Service::Streamed, Service::Ordered { bytes: 256, preloaded: 0, block_lines: 1 }] {
        let system = System::new(64, vec![service], ports.to_vec());
        let (mut sim, program) = (Simulator::new(&rig::netlist(&system)), program(&system, 1, 400));
        for (failing_reads, failing_writes) in [(0..u64::MAX, 0..0), (0..0, 0..u64::MAX)] {
            let bus = Settings { failing_reads, failing_writes, ..Settings::default() };
            assert!(rig::run(&mut sim, &program, &Conditions { bus, ..Conditions::default() }).errors > 0);
            assert_eq!(rig::run(&mut sim, &program, &Conditions::default()).errors, 0);
        }
    }
}

#[test]
fn a_port_whose_responses_wait_holds_up_no_other() {
    let load = PortShape::new(0, PortKind::Load { follows_stores: false }, 4, 3, 32);
    let [one_copy, two_copies] = [1, 2].map(|copies| Service::Cached { bytes: 1024, copies, blocks: None });
    let blocks = Blocks { bytes: 1024, block_lines: 4, row_lines: 2, tags: 64, ahead: 32, pieces: 1 };
    let blocks = Service::BlockCached { blocks, copies: 1 };
    let preloaded = Service::Preloaded { bytes: 40_000 };
    let ordered = Service::Ordered { bytes: 1024, preloaded: 0, block_lines: 1 };
    for service in [Service::Streamed, one_copy, two_copies, blocks, preloaded, ordered] {
        let system = System::new(64, vec![service], vec![load; 2]);
        let mut program = Program::new(&system, &[(4, 40_000)], 1);
        (0..1000).for_each(|step| program.access(step % 2, 7 * step as i64));
        let conditions = Conditions { laggard: Some(1), ..Conditions::default() };
        let outcome = rig::run(&mut Simulator::new(&rig::netlist(&system)), &program, &conditions);
        assert!((32..=80).contains(&outcome.backlog), "{outcome:?}");
    }
}

#[test]
fn a_system_with_no_buffer_has_its_ports_and_ends() {
    let system = System::new(128, vec![], vec![]);
    let mut sim = Simulator::new(&rig::netlist(&system));
    assert!(rig::run(&mut sim, &Program::new(&system, &[], 0), &Conditions::default()).cycles < 8);
}

//! A memory system with its ports on pins, and a driver that runs a [`Program`] through them.

use crate::program::{Access, INDEX_BITS, PortShape, Program, System};
use hdl_lib::memory::{self, Buffer, Bus, MemoryPort, PortKind};
use hdl_lib::netlist::{Builder, Netlist};
use hdl_lib::parts::Stream;
use hdl_lib::sim::axi::{Device, Memory, Settings};
use hdl_lib::sim::{Pin, Pins};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::fmt::Debug;

/// Cycles without a request or a response that count as a deadlock.
const DEADLOCK: u64 = 20_000;

pub fn netlist(system: &System) -> Netlist {
    let hw = Builder::new("rig", "");
    let buffer = |(index, &service)| {
        let ports = system.ports.iter().enumerate().filter(|(_, shape)| shape.buffer == index);
        let ports = ports.map(|(index, &shape)| port(&hw, index, shape)).collect();
        Buffer {
            name: format!("buffer{index}"),
            base: hw.input(&format!("base{index}"), 64),
            bytes: hw.input(&format!("bytes{index}"), 32),
            master: index as u32 % system.masters,
            service,
            ports,
            walks: Vec::new(),
            gathers: Vec::new(),
        }
    };
    let buffers = system.services.iter().enumerate().map(buffer).collect();
    let bus = Bus { bits: system.bus_bits, masters: system.masters, limits: system.limits, latency: 32 };
    let built = memory::build(
        &hw,
        bus,
        vec![memory::Tenant { start: hw.input("start", 1), finish: hw.input("finish", 1), buffers }],
    );
    hw.output("done", built.done[0]);
    hw.output("error", built.error);
    hw.finish().unwrap()
}

fn port(hw: &Builder, index: usize, shape: PortShape) -> MemoryPort<'_> {
    let PortShape { kind, element_bytes, elements, in_flight, is_urgent, .. } = shape;
    let name = format!("port{index}");
    let widths = [INDEX_BITS, elements, 8 * shape.payload_bytes()];
    let valid = hw.input(&format!("{name}_asks"), 1);
    let mut fields = hw.input(&format!("{name}_request"), widths.iter().sum()).split(widths);
    // Whatever has no meaning is junk, and X in a four-state simulator.
    let enabled = valid & fields[1].any_set();
    for (field, has_meaning) in fields.iter_mut().zip([enabled, valid, enabled]) {
        let junk = hw.register("junk", field.width());
        *field = has_meaning.mux(*field, junk.set(!*junk));
    }
    let requests = Stream::new(valid, hw.concat(fields));
    hw.output(&format!("{name}_accepts"), *requests.ready);

    let (responses, answers) =
        Stream::pending(hw, if kind == PortKind::Store { 0 } else { 8 * element_bytes * elements });
    answers.ready.drive(hw.input(&format!("{name}_takes"), 1));
    hw.output(&format!("{name}_answers"), answers.valid);
    let shown = answers.valid.mux(answers.data, answers.data.like(0));
    hw.output(&format!("{name}_response"), shown.resize(shown.width().max(1)));
    MemoryPort {
        name,
        kind,
        element_bytes,
        elements,
        index_bits: INDEX_BITS,
        in_flight,
        is_urgent,
        requests,
        responses,
    }
}

#[derive(Clone, Default)]
pub struct Conditions {
    pub bus: Settings,
    /// The seed of random pauses in requests and in taking responses.
    pub pauses: Option<u64>,
    /// This port takes no response until it has made all its requests or been refused, and all others are through.
    pub laggard: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub cycles: u64,
    pub beats_read: u64,
    pub bytes_written: u64,
    pub read_bursts: u64,
    pub write_beats: u64,
    pub errors: u64,
    /// The most requests of the laggard that were unanswered at once.
    pub backlog: usize,
}

/// Runs one launch. Unless the bus fails, checks each response and the memory at the end.
pub fn run<D: Device<Error: Debug>>(device: &mut D, program: &Program, conditions: &Conditions) -> Outcome {
    let pins = device.pins_mut();
    let [start, finish, done, error] = ["start", "finish", "done", "error"].map(|name| pins.pinout().port(name));
    let channel = |name| ["valid", "ready"].map(|signal| pins.pinout().port(&format!("m_axi_gmem_{name}{signal}")));
    let (read_addresses, write_data) = (channel("ar"), channel("w"));
    let mut memory = Memory::new(pins.pinout(), program.before.clone(), &conditions.bus);
    for (index, region) in program.before.iter().enumerate() {
        pins.set(pins.pinout().port(&format!("base{index}")), region.base);
        pins.set(pins.pinout().port(&format!("bytes{index}")), region.bytes.len() as u64);
    }
    let checks = conditions.bus.failing_reads.is_empty() && conditions.bus.failing_writes.is_empty();
    let driver = |(index, accesses)| Driver::new(pins, index, accesses, conditions.pauses, checks);
    let mut drivers: Vec<_> = program.accesses.iter().map(Vec::as_slice).enumerate().map(driver).collect();

    let (mut outcome, mut progress, mut finished) = (Outcome::default(), 0, false);
    loop {
        let pins = device.pins_mut();
        let answered: Vec<usize> = drivers.iter().map(|driver| driver.answered).collect();
        let is_awaited = |index: usize| drivers[index].answered < drivers[index].accesses.len();
        let others_run = (0..drivers.len()).any(|index| Some(index) != conditions.laggard && is_awaited(index));
        let finishes = outcome.cycles > 0 && !finished && !(0..drivers.len()).any(is_awaited);
        finished |= finishes;
        pins.set(start, (outcome.cycles == 0).into());
        pins.set(finish, finishes.into());
        for (index, driver) in drivers.iter_mut().enumerate() {
            driver.drive(pins, &answered, others_run && Some(index) == conditions.laggard);
        }
        memory.cycle(device).unwrap();
        let pins = device.pins_mut();
        assert!(pins.is_known(done) && pins.is_known(error));
        outcome.cycles += 1;
        outcome.errors += pins.get(error);
        outcome.read_bursts += u64::from(read_addresses.iter().all(|&pin| pins.is_set(pin)));
        outcome.write_beats += u64::from(write_data.iter().all(|&pin| pins.is_set(pin)));
        if drivers.iter_mut().map(|driver| driver.observe(pins)).filter(|&moved| moved).count() > 0 {
            progress = outcome.cycles;
        }
        let backlog = conditions.laggard.map_or(0, |index| drivers[index].asked - drivers[index].answered);
        outcome.backlog = outcome.backlog.max(backlog);
        assert!(outcome.cycles - progress < DEADLOCK, "stuck after {answered:?} responses");
        if pins.is_set(done) {
            break;
        }
    }
    assert!(finished, "done came before finish");
    memory.check_drained().unwrap();
    for (got, want) in memory.regions().iter().zip(&program.after).filter(|_| checks) {
        assert_eq!(
            got.bytes.iter().zip(&want.bytes).position(|(a, b)| a != b),
            None,
            "first wrong byte of {}",
            got.name
        );
    }
    let beats_read = memory.bytes_read() * 8 / u64::from(program.system.bus_bits);
    Outcome { beats_read, bytes_written: memory.bytes_written(), ..outcome }
}

/// The datapath's end of one port.
struct Driver<'p> {
    index: usize,
    accesses: &'p [Access],
    /// asks, request, accepts, answers, response and takes.
    pins: [Pin; 6],
    asked: usize,
    answered: usize,
    /// The source of pauses, and the chances of asking and of taking in the current spell.
    pauses: Option<(SmallRng, [f64; 2])>,
    checks: bool,
}

impl<'p> Driver<'p> {
    fn new(pins: &Pins, index: usize, accesses: &'p [Access], pauses: Option<u64>, checks: bool) -> Self {
        let signals = ["asks", "request", "accepts", "answers", "response", "takes"];
        let pins = signals.map(|signal| pins.pinout().port(&format!("port{index}_{signal}")));
        let pauses = pauses.map(|seed| (SmallRng::seed_from_u64(seed << 8 | index as u64), [1.0; 2]));
        Self { index, accesses, pins, asked: 0, answered: 0, pauses, checks }
    }

    fn drive(&mut self, pins: &mut Pins, answered: &[usize], lags: bool) {
        let [may_ask, may_take] = self.pauses.as_mut().map_or([true; 2], |(random, chances)| {
            if random.random_ratio(1, 100) {
                *chances = chances.map(|_| [1.0, 1.0, 0.7, 0.3, 0.02][random.random_range(0..5)]);
            }
            chances.map(|chance| random.random_bool(chance))
        });
        let [asks, request, .., takes] = self.pins;
        let is_due = |access: &&Access| may_ask && access.after.iter().zip(answered).all(|(need, have)| need <= have);
        let next = self.accesses.get(self.asked).filter(is_due);
        pins.set(asks, next.is_some().into());
        next.into_iter().for_each(|access| pins.set_wide(request, &access.request));
        pins.set(takes, (may_take && !lags).into());
    }

    /// Whether anything moved.
    fn observe(&mut self, pins: &Pins) -> bool {
        let [asks, _, accepts, answers, response, takes] = self.pins;
        assert!([accepts, answers, response].iter().all(|&pin| pins.is_known(pin)), "port {} gives X", self.index);
        let (asked, answered) = (pins.is_set(asks) && pins.is_set(accepts), pins.is_set(answers) && pins.is_set(takes));
        if answered {
            assert!(self.answered < self.asked, "port {} answers without a request", self.index);
            let want = &self.accesses[self.answered].response;
            let is_right = !self.checks || pins.get_wide(response)[..want.len()] == *want;
            assert!(is_right, "response {} of port {} is wrong", self.answered, self.index);
        }
        self.asked += usize::from(asked);
        self.answered += usize::from(answered);
        asked || answered
    }
}

//! The control registers and their setup, through the AXI4-Lite master under stalls.

use hdl_lib::arith::{Operator, Word};
use hdl_lib::control::{self, ControlSpec, Program, Term};
use hdl_lib::netlist::Builder;
use hdl_lib::sim::Simulator;
use hdl_lib::sim::axi::{Control, Violation};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

const START: u32 = 1;
const DONE_AND_READY: u32 = 0b1010;
const IDLE: u32 = 4;
const STATUS: u32 = 0x1234;

/// The registers, with each of `results` on an output. The output `launches` counts start pulses.
pub struct Device {
    sim: Simulator,
    master: Control,
    pub setup_cycles: u32,
}

impl Device {
    pub fn new(writable: &[u32], program: &Program, results: &[Term], seed: u64) -> Self {
        let hw = Builder::new("registers", "");
        let spec = ControlSpec { status: hw.constant(STATUS.into(), 13), writable, end: 0x80, program, results };
        let built = control::build(&hw, &spec, hw.input("done", 1));
        built.results.iter().enumerate().for_each(|(number, &wire)| hw.output(&format!("result_{number}"), wire));
        let launches = hw.state("launches", 8, 0);
        hw.output("launches", launches.set_when(built.start, *launches + 1));
        let setup_cycles = built.setup_cycles;
        let sim = Simulator::new(&hw.finish().unwrap());
        Self { master: Control::new(sim.pins().pinout(), Some(seed)), sim, setup_cycles }
    }

    /// Registers at 0x18, 0x1c, 0x40 and 0x50. The result is the sum of the first and the third.
    fn adder(seed: u64) -> Self {
        let mut program = Program::default();
        let terms = [0x18, 0x40].map(|offset| program.read(offset, 32));
        let sum = program.apply(Operator::Add, &terms, 32);
        Self::new(&[0x18, 0x1c, 0x40, 0x50], &program, &[sum], seed)
    }

    pub fn write(&mut self, offset: u32, word: u32) -> Result<(), Violation> {
        self.master.write(&mut self.sim, offset, word)
    }

    fn read(&mut self, offset: u32) -> Result<u32, Violation> {
        self.master.read(&mut self.sim, offset)
    }

    fn get(&mut self, output: &str) -> u64 {
        self.sim.get(self.sim.port(output))
    }

    pub fn wait(&mut self, cycles: u32) {
        (0..cycles).for_each(|_| self.sim.clock());
    }

    fn end_launch(&mut self) {
        for done in [1, 0, 0] {
            self.sim.set(self.sim.port("done"), done);
            self.sim.clock();
        }
    }

    /// Makes a launch, and gives the first `count` results that it saw.
    pub fn launch(&mut self, count: usize) -> Result<Vec<u64>, Violation> {
        self.write(0, START)?;
        let results = (0..count).map(|number| self.get(&format!("result_{number}"))).collect();
        self.end_launch();
        Ok(results)
    }
}

#[test]
fn registers_take_the_strobed_bytes_and_read_back() -> Result<(), Violation> {
    for seed in 0..4 {
        let mut device = Device::adder(seed);
        device.write(0x18, 0x1122_3344)?;
        device.master.write_bytes(&mut device.sim, 0x18, 0xaabb_ccdd, 0b0110)?;
        device.master.write_bytes(&mut device.sim, 0x40, 0xffff_ff01, 0b0001)?;
        device.master.write_bytes(&mut device.sim, 0x50, 0x89ab_cdef, 0b1000)?;
        let unused = [0x14, 0x20, 0x44, 0x54, 0x7c];
        unused.iter().chain(&[0x10]).try_for_each(|&offset| device.write(offset, 7))?;
        let used = [(0x18, 0x11bb_cc44), (0x1c, 0), (0x40, 1), (0x50, 0x8900_0000), (0x10, STATUS), (0, IDLE)];
        for (offset, word) in used.into_iter().chain(unused.map(|offset| (offset, 0))) {
            assert_eq!(device.read(offset)?, word, "at {offset:#x}");
        }
        assert_eq!(device.launch(1)?, [0x11bb_cc45]);
    }
    Ok(())
}

#[test]
fn a_reset_clears_the_registers() -> Result<(), Violation> {
    let mut device = Device::adder(0);
    let offsets = [0x18, 0x1c, 0x40, 0x50];
    offsets.iter().try_for_each(|&offset| device.write(offset, u32::MAX))?;
    device.sim.reset();
    assert_eq!(offsets.map(|offset| device.read(offset).unwrap()), [0; 4]);
    assert_eq!(device.launch(1)?, [0]);
    Ok(())
}

#[test]
fn a_launch_keeps_its_results_whatever_the_host_does() -> Result<(), Violation> {
    let mut device = Device::adder(3);
    device.write(0x18, 5)?;
    device.write(0, START)?;
    device.write(0x40, 10)?;
    assert_eq!(device.read(0x18)?, 5);
    for _ in 0..2 * device.setup_cycles {
        device.wait(1);
        assert_eq!(device.get("result_0"), 5);
    }
    device.end_launch();
    assert_eq!(device.launch(1)?, [15]);
    Ok(())
}

#[test]
fn start_pulses_once_and_done_clears_on_read() -> Result<(), Violation> {
    let mut device = Device::adder(1);
    for launch in 1..=2 {
        assert_eq!(device.read(0)?, IDLE);
        device.write(0, START)?;
        device.write(0, START)?;
        assert_eq!((device.read(0)?, device.get("launches")), (START, launch));
        device.end_launch();
        assert_eq!((device.read(0x0c)?, device.get("interrupt")), (0, 0));
        assert_eq!(device.read(0)?, DONE_AND_READY | IDLE);
    }
    Ok(())
}

#[test]
fn the_interrupt_needs_both_enables_and_toggles_off() -> Result<(), Violation> {
    let mut device = Device::adder(2);
    device.write(0x08, 1)?;
    device.launch(0)?;
    for (offset, word, status, interrupt) in [(0x04, 0, 1, 0), (0x04, 1, 1, 1), (0x0c, 1, 0, 0), (0x0c, 2, 2, 1)] {
        device.write(offset, word)?;
        assert_eq!((device.read(0x0c)?, device.get("interrupt")), (status, interrupt));
    }
    Ok(())
}

/// A value of a random program. Its operands are positions of earlier ones.
enum Step {
    Constant(u64),
    Read(u32),
    Apply(Operator, Vec<usize>),
}

#[derive(Default)]
struct RandomProgram {
    program: Program,
    steps: Vec<(Step, u32, Term)>,
}

impl RandomProgram {
    fn push(&mut self, step: Step, width: u32) -> usize {
        let term = match &step {
            &Step::Constant(bits) => self.program.constant(bits, width),
            &Step::Read(offset) => self.program.read(offset, width),
            Step::Apply(operator, operands) => {
                let operands: Vec<Term> = operands.iter().map(|&operand| self.steps[operand].2).collect();
                self.program.apply(*operator, &operands, width)
            }
        };
        self.steps.push((step, width, term));
        self.steps.len() - 1
    }

    fn operand(&mut self, width: u32, random: &mut SmallRng) -> usize {
        match random.random_range(0..6) {
            0 => self.push(Step::Constant(edgy(random)), width),
            1 => self.push(Step::Read(0x18 + random.random_range(0..16)), width),
            _ => {
                let old = random.random_range(0..self.steps.len());
                self.push(Step::Apply(Operator::Bits { low: 0 }, vec![old]), width)
            }
        }
    }

    fn grow(&mut self, random: &mut SmallRng) {
        use Operator::*;
        let bits = Bits { low: random.random_range(0..40) };
        let all =
            [Not, And, Or, Xor, Add, Sub, Mul, MulSigned, Equal, Less, LessSigned, Select, SignExtend, Concat, bits];
        let operator = *all.choose(random).unwrap();
        let [width, other] = [(); 2].map(|()| *[1, 2, 9, 31, 32, 33, 63, 64].choose(random).unwrap());
        let (widths, width) = match operator {
            Not => (vec![width], width),
            Mul | MulSigned => (vec![other, 32], width),
            Equal | Less | LessSigned => (vec![width, width], 1),
            Select => (vec![1, width, width], width),
            SignExtend => (vec![width.min(63)], other.max(width.min(63) + 1)),
            Concat => (vec![width.min(32), other.min(32)], width.min(32) + other.min(32)),
            Bits { .. } => (vec![other], width),
            _ => (vec![width, width], width),
        };
        let operands = widths.into_iter().map(|width| self.operand(width, random)).collect();
        self.push(Step::Apply(operator, operands), width);
    }

    /// `bytes` are those of the registers from 0x18 on.
    fn evaluate(&self, bytes: &[u8]) -> Vec<u64> {
        let mut words: Vec<Word> = Vec::new();
        for &(ref step, width, _) in &self.steps {
            let bits = match step {
                &Step::Constant(bits) => bits,
                &Step::Read(offset) => u64::from_le_bytes(bytes[offset as usize - 0x18..][..8].try_into().unwrap()),
                Step::Apply(operator, operands) => {
                    operator.evaluate(&operands.iter().map(|&operand| words[operand]).collect::<Vec<_>>(), width)
                }
            };
            words.push(Word { bits: bits & hdl_lib::mask(width), width });
        }
        words.iter().map(|word| word.bits).collect()
    }
}

fn edgy(random: &mut SmallRng) -> u64 {
    *[0, 1, u64::MAX, random.random(), random.random::<u64>() >> random.random_range(0..64)].choose(random).unwrap()
}

#[test]
fn the_setup_agrees_with_the_operators_on_random_programs() -> Result<(), Violation> {
    let writable = [0x18, 0x1c, 0x20, 0x24, 0x28, 0x2c];
    for seed in 0..40 {
        let random = &mut SmallRng::seed_from_u64(seed);
        let mut code = RandomProgram::default();
        code.push(Step::Read(0x18), 64);
        (0..20).for_each(|_| code.grow(random));
        // The lengths of the passes follow from the results that are asked for.
        let asked: Vec<usize> = (0..code.steps.len()).filter(|_| random.random_ratio(1 + seed as u32 % 8, 8)).collect();
        let results: Vec<Term> = asked.iter().map(|&step| code.steps[step].2).collect();
        let mut device = Device::new(&writable, &code.program, &results, seed);
        for _ in 0..6 {
            let words = writable.map(|_| edgy(random) as u32);
            for (offset, word) in writable.into_iter().zip(words) {
                device.wait(random.random_range(0..device.setup_cycles + 5));
                device.write(offset, word)?;
            }
            let wanted = code.evaluate(words.map(u32::to_le_bytes).as_flattened());
            let wanted: Vec<u64> = asked.iter().map(|&step| wanted[step]).collect();
            assert_eq!(device.launch(asked.len())?, wanted, "seed {seed}");
        }
    }
    Ok(())
}

//! What a generated case calls: its input data, and the comparison of the native run with the hardware.

use sopencl::prelude::*;
use sopencl::{Error, Kernel, Result};
use std::fmt;
use std::process::ExitCode;

pub use crate::items::*;
pub use crate::{check, check_graph};
#[cfg(feature = "crates")]
pub use {
    arbitrary_int::{i7, i19, i41, traits::Integer as _, u3, u12, u24},
    fixed::types::{I1F15, I4F4, I8F8, I16F16, I32F32, U0F8, U8F24},
    half::{bf16, f16},
    num_complex::Complex,
};

/// Several times what the slowest generated kernel takes.
pub const MAX_CYCLES: u64 = 20_000_000;
/// Icarus runs a few hundred cycles a second, so longer runs stay in process.
const ICARUS_CYCLES: u64 = 1500;

pub type Outcome = std::result::Result<(), Disagreement>;
pub type Case = fn() -> Outcome;

/// Prints as a line that names the kind of failure, then the details.
pub struct Disagreement(String);

impl Disagreement {
    pub fn from_error(step: &str, error: &Error) -> Self {
        Self(format!("{step}: {:?}\n{error}", error.kind()))
    }

    pub fn needless_deadlock(error: Option<Error>) -> Self {
        Self(format!("a deadlock with depths that are enough\n{error:?}"))
    }
}

impl fmt::Debug for Disagreement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// One way to build and run a kernel.
pub struct Trial {
    pub config: Config,
    read_latency: Option<u32>,
    dram: Option<Dram>,
    stalls: Option<u64>,
    icarus: bool,
}

impl Trial {
    pub fn new(config: Config) -> Self {
        Self { config, read_latency: None, dram: None, stalls: None, icarus: false }
    }

    pub fn read_latency(self, read_latency: u32) -> Self {
        Self { read_latency: Some(read_latency), ..self }
    }

    pub fn dram(self, dram: Dram) -> Self {
        Self { dram: Some(dram), ..self }
    }

    pub fn random_stalls(self, seed: u64) -> Self {
        Self { stalls: Some(seed), ..self }
    }

    pub fn also_on_icarus(self) -> Self {
        Self { icarus: true, ..self }
    }

    pub fn testbench<'a, K: Kernel>(&self, design: &'a Design<K>, engine: Engine) -> Testbench<'a, K> {
        let bench = design.testbench().engine(engine).max_cycles(MAX_CYCLES);
        let bench = self.read_latency.into_iter().fold(bench, Testbench::read_latency);
        let bench = self.dram.into_iter().fold(bench, Testbench::dram);
        self.stalls.into_iter().fold(bench, Testbench::random_stalls)
    }

    /// Holds the hardware to the `native` outcome. `run` verifies on an engine, or with `false` only simulates.
    pub fn judge(&self, native: &Result<()>, run: &dyn Fn(Engine, bool) -> Result<Run>) -> Outcome {
        match native {
            Ok(()) => self.expect_success(run),
            Err(fault) if is_fault(fault) => expect_fault(fault, run(Engine::InProcess, false)),
            Err(error) => Err(Disagreement::from_error("native run", error)),
        }
    }

    /// Holds a kernel with streams to its native run. `false` says that it deadlocked for lack of depth, and said so.
    ///
    /// Only `verify` launches a free-running kernel more than once, so that gives the fault to expect.
    pub fn judge_graph(
        &self,
        native: Result<()>,
        run: &dyn Fn(Engine, bool) -> Result<Run>,
    ) -> std::result::Result<bool, Disagreement> {
        if let Some(error) = native.err().filter(|error| !is_fault(error)) {
            return Err(Disagreement::from_error("native run", &error));
        }
        let lacks_depth =
            |error: &Error| error.kind() == ErrorKind::Deadlock && error.to_string().contains("sync_channel(");
        match run(Engine::InProcess, true) {
            Ok(verified) => self.compare_with_icarus(verified.cycles(), run).map(|()| true),
            Err(error) if lacks_depth(&error) => Ok(false),
            Err(fault) if is_fault(&fault) => match run(Engine::InProcess, false) {
                // No depths let the launch end, so there is no advice.
                Err(error) if error.kind() == ErrorKind::Deadlock => Ok(false),
                simulated => expect_fault(&fault, simulated).map(|()| true),
            },
            Err(error) => Err(Disagreement::from_error("verify", &error)),
        }
    }

    fn expect_success(&self, run: &dyn Fn(Engine, bool) -> Result<Run>) -> Outcome {
        let verified = run(Engine::InProcess, true).map_err(|error| Disagreement::from_error("verify", &error))?;
        self.compare_with_icarus(verified.cycles(), run)
    }

    fn compare_with_icarus(&self, in_process: u64, run: &dyn Fn(Engine, bool) -> Result<Run>) -> Outcome {
        if self.icarus && in_process <= ICARUS_CYCLES {
            let icarus =
                run(Engine::Icarus, true).map_err(|error| Disagreement::from_error("Icarus", &error))?.cycles();
            if icarus != in_process {
                return Err(Disagreement(format!("Icarus takes {icarus} cycles, not {in_process}")));
            }
        }
        Ok(())
    }
}

fn expect_fault(fault: &Error, simulated: Result<Run>) -> Outcome {
    match simulated {
        Ok(_) => Err(Disagreement(format!("missed fault: {:?}\n{fault}", fault.kind()))),
        // A case has at most one line that can fault.
        Err(error) if error.kind() == fault.kind() && line(&error) == line(fault) => Ok(()),
        Err(error) => Err(Disagreement(format!("wrong fault: {:?}\n{error}\nnatively: {fault}", error.kind()))),
    }
}

fn is_fault(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::OutOfBounds | ErrorKind::Arithmetic | ErrorKind::Panic)
}

/// The first source line that the error names.
fn line(error: &Error) -> Option<String> {
    Some(error.to_string().split_once(".rs:")?.1.chars().take_while(char::is_ascii_digit).collect())
}

/// Stands in for a [`Board`] in the native run, whose buffers all stay on the host.
pub struct Host;

impl Host {
    pub fn buffer<T>(&self, elements: Vec<T>) -> Vec<T> {
        elements
    }
}

/// Runs `kernel` natively and as `trial` says. `range` and `args` are evaluated anew for every run.
///
/// With `board = card` at the end the kernel runs on that card, and `args` may call `board.buffer(..)`.
#[macro_export]
macro_rules! check {
    ($kernel:ty, $trial:expr, $range:expr, $args:expr) => {
        $crate::check!(@judge $kernel, $trial, <$kernel>::run_native($range, $args), |bench, verify| {
            if verify { bench.verify($range, $args) } else { bench.simulate($range, $args) }
        })
    };
    ($kernel:ty, $trial:expr, $range:expr, $args:expr, $board:ident = $card:expr) => {{
        let (mut trial, $board) = ($trial, $crate::harness::Host);
        trial.config = trial.config.card($card);
        $crate::check!(@judge $kernel, trial, <$kernel>::run_native($range, $args), |bench, verify| {
            let $board = Board::new($card);
            if verify { bench.verify_on(&$board, $range, $args) } else { bench.simulate_on(&$board, $range, $args) }
        })
    }};
    (@judge $kernel:ty, $trial:expr, $native:expr, |$bench:ident, $verify:ident| $run:expr) => {{
        use $crate::harness::{Disagreement, Trial};
        let (trial, native): (Trial, _) = ($trial, $native);
        let design = <$kernel>::compile(&trial.config).map_err(|error| Disagreement::from_error("compile", &error))?;
        trial.judge(&native, &|engine, $verify| {
            let $bench = trial.testbench(&design, engine);
            $run
        })
    }};
}

/// Runs a kernel with streams or tasks as [`check!`] does. If it lacks depth, the one after a `|` must not.
#[macro_export]
macro_rules! check_graph {
    ($($kernel:ty)|+, $trial:expr, $args:expr) => {{
        use $crate::harness::{Disagreement, Trial};
        let trial: Trial = $trial;
        $(
            let design = <$kernel>::compile(&trial.config).map_err(|error| Disagreement::from_error("compile", &error))?;
            let run = |engine, verify| {
                let bench = trial.testbench(&design, engine);
                if verify { bench.verify(NdRange::single(), $args) } else { bench.simulate(NdRange::single(), $args) }
            };
            if trial.judge_graph(<$kernel>::run_native(NdRange::single(), $args), &run)? {
                return Ok(());
            }
        )+
        Err(Disagreement::needless_deadlock(run(Engine::InProcess, false).err()))
    }};
}

/// Holds a `#[device]` function to the same source as `plain` Rust.
///
/// `verify` cannot see a mistake that the macros make in both the hardware and the native code.
pub fn compare_with_plain(device: fn(u32, u32) -> u64, plain: fn(u32, u32) -> u64) -> Outcome {
    for (a, b) in buffer(64, 0, |data| (data.integer(32) as u32, data.integer(32) as u32)) {
        let (found, expected) = (device(a, b), plain(a, b));
        if found != expected {
            return Err(Disagreement(format!("unlike plain Rust\n({a}, {b}) gives {found}, not {expected}")));
        }
    }
    Ok(())
}

/// The `main` of a batch: runs the case that the first argument names.
pub fn main(cases: &[(&str, Case)]) -> ExitCode {
    let wanted = std::env::args().nth(1).unwrap_or_default();
    let (_, case) = cases.iter().find(|(name, _)| *name == wanted).expect("the name of a case");
    case().map_or_else(
        |disagreement| {
            eprintln!("{disagreement:?}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// `len` elements that depend on `seed` alone.
pub fn buffer<T>(len: usize, seed: u64, element: fn(&mut Data) -> T) -> Vec<T> {
    let mut data = Data(seed);
    (0..len).map(|_| element(&mut data)).collect()
}

/// Input values: many small, some at the edges, the rest anywhere. Kept cases rely on the sequence staying as it is.
pub struct Data(u64);

impl Data {
    fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        self.0 ^ self.0 >> 32
    }

    pub fn flag(&mut self) -> bool {
        self.word() & 1 == 1
    }

    /// To be cast to a type of `bits` bits.
    pub fn integer(&mut self, bits: u32) -> u64 {
        let word = self.word();
        match self.word() % 8 {
            0..3 => word % 8,
            3 => (word % 4).wrapping_neg(),
            4 => (1 << (bits - 1)) - word % 2,
            _ => word,
        }
    }

    pub fn float(&mut self) -> f64 {
        const EDGES: [f64; 8] = [0.0, -0.0, 1.0, 1e-40, -3e38, 1e-310, f64::INFINITY, f64::NAN];
        let word = self.word();
        match self.word() % 16 {
            0 => EDGES[word as usize % EDGES.len()],
            1..4 => f64::from(word as i8) / 2.0,
            _ => f64::from(word as i32) / 1e8,
        }
    }
}

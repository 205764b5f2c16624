//! What the host programs share: they compile and launch through a [`Bench`], which adds up what each kernel did.

use cpu_time::ThreadTime;
use rand::{SeedableRng, rngs::SmallRng};
use sopencl::{Kernel, Result, prelude::*};
use std::any::{Any, type_name};
use std::fmt::Debug;
use std::hint::black_box;
use std::path::Path;
use std::time::Duration;

pub type Outcome = std::result::Result<(), Box<dyn std::error::Error>>;

/// The CPU's time is the mean of so many runs.
const CPU_RUNS: u32 = 10;

#[derive(Default)]
pub struct Bench {
    /// Whether to solve the small problem of the tests.
    is_small: bool,
    dram: Option<Dram>,
    /// If there is one, only this design is simulated, and all other kernels run natively.
    only: Option<Box<dyn Any>>,
    pub problem: String,
    pub kernels: Vec<Tally>,
    pub cpu_time: Duration,
}

/// One kernel, and all its launches.
pub struct Tally {
    pub name: &'static str,
    pub design: Box<dyn AnyDesign>,
    pub runs: Vec<Run>,
    #[allow(dead_code, reason = "only `benches/figures` searches")]
    pub fastest: Box<Search>,
}

/// Finds a kernel's fastest design within a budget and on a DRAM, for its launches in a host program.
pub type Search = dyn Fn(fn(&mut Bench) -> Outcome, Area, Dram) -> Result<Candidate>;

impl Bench {
    pub fn new(is_small: bool) -> Self {
        Self { is_small, ..Self::default() }
    }

    /// Launches on a DRAM, or with `None` on the ideal memory.
    pub fn on(self, dram: Option<Dram>) -> Self {
        Self { dram, ..self }
    }

    /// Simulates no kernel.
    #[allow(dead_code, reason = "only `benches/figures` searches")]
    pub fn natively(self) -> Self {
        Self { only: Some(Box::new(())), ..self }
    }

    pub fn size<T>(&self, small: T, full: T) -> T {
        if self.is_small { small } else { full }
    }

    /// Every kernel gets the default settings, except in a search.
    pub fn compile<K: Kernel + 'static>(&mut self, compile: fn(&Config) -> Result<Design<K>>) -> Result<Design<K>> {
        let given = self.only.as_ref().and_then(|design| design.downcast_ref()).cloned();
        let design = given.map_or_else(|| compile(&Config::default()), Ok)?;
        let is_small = self.is_small;
        let fastest: Box<Search> = Box::new(move |program, budget, dram| {
            let explorer = Explorer::new(compile, &Config::default()).budget(budget).dram(dram);
            explorer.fastest(|design| Self::new(is_small).try_out(program, Box::new(design.clone())))?.best().cloned()
        });
        self.kernels.push(Tally { name: name::<K>(), design: Box::new(design.clone()), runs: Vec::new(), fastest });
        Ok(design)
    }

    /// Runs `program` with `design` for one of its kernels. A wrong answer is a `Mismatch`.
    fn try_out(self, program: fn(&mut Self) -> Outcome, design: Box<dyn Any>) -> Result<()> {
        program(&mut Self { only: Some(design), ..self }).map_err(|failure| match failure.downcast() {
            Ok(error) => *error,
            Err(wrong) => sopencl::Error::new(ErrorKind::Mismatch, wrong),
        })
    }

    /// Simulates the hardware, and holds it to the kernel's native run.
    pub fn launch<K: Kernel + 'static>(&mut self, design: &Design<K>, range: NdRange, args: K::Args<'_>) -> Result<()> {
        if self.only.as_ref().is_some_and(|only| !only.is::<Design<K>>()) {
            return K::run_native(range, args);
        }
        let run = testbench(design, self.dram).verify(range, args)?;
        let tally = self.kernels.iter_mut().find(|tally| tally.name == name::<K>());
        tally.expect("the design came from `compile`").runs.push(run);
        Ok(())
    }

    /// Runs the plain version, and times it by this thread's clock, which stands still while others use the core.
    pub fn on_cpu<T>(&mut self, plain: impl Fn() -> T) -> T {
        let (runs, start) = (self.size(1, CPU_RUNS), ThreadTime::now());
        (1..runs).for_each(|_| drop(black_box(black_box(&plain)())));
        let answer = plain();
        self.cpu_time = start.elapsed() / runs;
        answer
    }

    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.kernels.iter().flat_map(|tally| &tally.runs)
    }

    /// The milliseconds of all launches at the designs' clock, and those of the plain version.
    pub fn milliseconds(&self) -> [f64; 2] {
        [self.runs().map(Run::seconds).sum(), self.cpu_time.as_secs_f64()].map(|seconds| seconds * 1e3)
    }
}

/// A testbench with a DRAM, or with `None` the ideal memory.
pub fn testbench<K: Kernel>(design: &Design<K>, dram: Option<Dram>) -> Testbench<'_, K> {
    dram.into_iter().fold(design.testbench(), Testbench::dram)
}

/// The cycles of some launches, and the sum of their floors.
pub fn cycles_and_floor<'a>(runs: impl IntoIterator<Item = &'a Run>) -> (u64, u64) {
    runs.into_iter().fold((0, 0), |(cycles, floor), run| (cycles + run.cycles(), floor + run.floor().unwrap_or(0)))
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

fn name<K>() -> &'static str {
    type_name::<K>().rsplit("::").next().unwrap_or_default()
}

/// A [`Design`] of whatever kernel.
pub trait AnyDesign {
    fn report(&self) -> &Report;
    fn estimate(&self, target: Target) -> Area;
    fn export(&self, dir: &Path) -> Result<Exported>;
    fn synthesize(&self, target: Target) -> Result<Synthesis>;
    #[allow(dead_code, reason = "only `benches/figures` routes")]
    fn place_and_route(&self, target: Target) -> Result<Synthesis>;
}

impl<K: Kernel> AnyDesign for Design<K> {
    fn report(&self) -> &Report {
        self.report()
    }

    fn estimate(&self, target: Target) -> Area {
        self.estimate(target)
    }

    fn export(&self, dir: &Path) -> Result<Exported> {
        self.export(dir)
    }

    fn synthesize(&self, target: Target) -> Result<Synthesis> {
        self.synthesize(target)
    }

    fn place_and_route(&self, target: Target) -> Result<Synthesis> {
        self.place_and_route(target)
    }
}

/// The same numbers in every run.
pub fn random() -> SmallRng {
    SmallRng::seed_from_u64(13)
}

pub fn expect_equal<T: PartialEq + Debug>(what: &str, actual: &[T], expected: &[T]) -> Outcome {
    expect(what, actual, expected, |actual, expected| actual == expected)
}

pub fn expect_close(what: &str, actual: &[f32], expected: &[f32], tolerance: f32) -> Outcome {
    expect(what, actual, expected, |actual, expected| (actual - expected).abs() <= tolerance)
}

fn expect<T: Debug>(what: &str, actual: &[T], expected: &[T], agree: impl Fn(&T, &T) -> bool) -> Outcome {
    if actual.len() != expected.len() {
        return Err(format!("{what} has {} elements, but should have {}", actual.len(), expected.len()).into());
    }
    match (0..actual.len()).find(|&at| !agree(&actual[at], &expected[at])) {
        Some(at) => Err(format!("{what}[{at}] is {:?}, but should be {:?}", actual[at], expected[at]).into()),
        None => Ok(()),
    }
}

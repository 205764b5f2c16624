//! Interprets a kernel before and after a pass, so that an expected file is more than the pass's own word.

use crate::Outcome;
use crate::case::Settings;
use rand::prelude::*;
use sopencl_compiler::ErrorKind;
use sopencl_compiler::interface::signature::{Geometry, Image, ParamKind};
use sopencl_compiler::ir::{self, Kernel};

const DEFAULT_LENGTH: u64 = 16;
const RUNS_PER_LAUNCH: u64 = 16;
const MOST_ITERATIONS: u64 = 10_000;

struct Launch {
    geometry: Geometry,
    /// For each parameter, its value or its length.
    numbers: Vec<u64>,
}

impl Launch {
    fn new(kernel: &Kernel, mut settings: Settings) -> Outcome<Self> {
        let global = [settings.need("global")?, settings.take("height")?.unwrap_or(1), 1];
        let mut numbers = Vec::new();
        for param in kernel.signature.params.values() {
            numbers.push(match param.kind {
                ParamKind::Value { .. } => settings.need(&param.name)?,
                _ => settings.take(&param.name)?.unwrap_or(DEFAULT_LENGTH),
            });
        }
        settings.finish()?;
        Ok(Self { geometry: Geometry { global, group: kernel.signature.group.unwrap_or([1; 3]) }, numbers })
    }

    /// Every other seed gives only small elements, which serve as indices and are often equal or zero.
    fn arguments(&self, kernel: &Kernel, seed: u64) -> Vec<Image> {
        let mut rng = SmallRng::seed_from_u64(seed);
        let largest = if seed.is_multiple_of(2) { 3 } else { u64::MAX };
        let bytes_of = |number: u64, bytes: u32| number.to_le_bytes().into_iter().cycle().take(bytes as usize);
        let images = kernel.signature.params.values().zip(&self.numbers).map(|(param, &number)| match param.kind {
            ParamKind::Value { bytes } => bytes_of(number, bytes).collect(),
            kind => (0..number).flat_map(|_| bytes_of(rng.random_range(0..=largest), kind.element_bytes())).collect(),
        });
        images.collect()
    }

    /// The arguments afterwards, or the kind of the check that failed.
    fn run(&self, kernel: &Kernel, mut arguments: Vec<Image>) -> Outcome<Result<Vec<Image>, ErrorKind>> {
        match ir::interpret(kernel, &self.geometry, &mut arguments, MOST_ITERATIONS) {
            Ok(()) => Ok(Ok(arguments)),
            Err(error) if error.kind() == ErrorKind::Timeout || error.to_string().contains("an unchecked access") => {
                Err(error.into())
            }
            Err(error) => Ok(Err(error.kind())),
        }
    }
}

/// Fails unless the two kernels agree in every run, and some run changes a buffer.
pub fn compare(before: &Kernel, after: &Kernel, launches: Vec<Settings>) -> Outcome<()> {
    let mut has_effect = false;
    for (settings, number) in launches.into_iter().zip(1..) {
        let launch = Launch::new(before, settings)?;
        for seed in 0..RUNS_PER_LAUNCH {
            let arguments = launch.arguments(before, seed);
            let wanted = launch.run(before, arguments.clone())?;
            let got = launch.run(after, arguments.clone())?;
            if got != wanted {
                return Err(format!("launch {number} on {arguments:?} gives {got:?}, not {wanted:?}").into());
            }
            has_effect |= wanted.is_ok_and(|results| results != arguments);
        }
    }
    if has_effect { Ok(()) } else { Err("no `// launch:` runs to its end and changes a buffer".into()) }
}

#[test]
fn a_different_result_is_noticed() -> Outcome<()> {
    let case = crate::case::Case::read(&crate::files("ir")[0])?;
    let idle = Kernel { body: Vec::new(), ..case.kernel.clone() };
    let error = compare(&case.kernel, &idle, case.launches).unwrap_err();
    assert!(error.to_string().starts_with("launch 1 on"), "{error}");
    Ok(())
}

//! The command line of the fuzzer; see docs/internals/fuzzing.md.

use indicatif::ProgressBar;
use sopencl_fuzz::{Code, Failure, Runner, generate, is_contraction, is_graph, is_in_place, is_lockstep, shrink};
use std::collections::BTreeMap;
use std::error::Error;
use std::hash::{BuildHasher, RandomState};
use std::process::ExitCode;
use std::sync::Mutex;
use std::{env, io, thread};

const USAGE: &str =
    "usage: sopencl-fuzz run|in-place|contractions|lockstep|graphs [FIRST_SEED] COUNT | shrink SEED | show SEED";
/// Cases that share one build.
const BATCH: usize = 25;
/// Every so many seeds run on Icarus too.
const ICARUS_EVERY: u64 = 16;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let (command, numbers) = arguments.split_first().ok_or(USAGE)?;
    let numbers: Vec<u64> = numbers.iter().map(|text| text.parse().map_err(|_| USAGE)).collect::<Result<_, _>>()?;
    let is_wanted = |&seed: &u64| match command.as_str() {
        "in-place" => is_in_place(seed),
        "contractions" => is_contraction(seed),
        "lockstep" => is_lockstep(seed),
        "graphs" => is_graph(seed),
        _ => true,
    };
    let seeds = |first, count| (first..u64::MAX).filter(is_wanted).take(count as usize);
    match (command.as_str(), &numbers[..]) {
        ("run" | "in-place" | "contractions" | "lockstep" | "graphs", &[first, count]) => {
            return Ok(run(seeds(first, count), count)?);
        }
        ("run" | "in-place" | "contractions" | "lockstep" | "graphs", &[count]) => {
            let first = fresh_seed();
            println!("first seed: {first}");
            return Ok(run(seeds(first, count), count)?);
        }
        ("shrink", &[seed]) => print!("{}", shrunk(seed)?),
        ("show", &[seed]) => print!("{}", case(seed)),
        _ => return Err(USAGE.into()),
    }
    Ok(ExitCode::SUCCESS)
}

/// A seed that no earlier run is likely to have covered, and that is short enough to type.
fn fresh_seed() -> u64 {
    RandomState::new().hash_one(()) % 1_000_000_000_000
}

fn case(seed: u64) -> Code {
    generate(seed, seed.is_multiple_of(ICARUS_EVERY))
}

fn run(seeds: impl Iterator<Item = u64> + Send, count: u64) -> io::Result<ExitCode> {
    let runner = Runner::new()?;
    let (seeds, progress) = (Mutex::new(seeds), ProgressBar::new(count));
    let work = || work(&runner, &seeds, &progress);
    let workers = thread::available_parallelism()?.get();
    let found = thread::scope(|scope| {
        let workers: Vec<_> = (0..workers).map(|_| scope.spawn(work)).collect();
        workers.into_iter().map(|worker| worker.join().expect("no worker panics")).collect::<io::Result<Vec<_>>>()
    })?;
    progress.finish_and_clear();

    let failures: BTreeMap<u64, Failure> = found.into_iter().flatten().collect();
    let mut classes: BTreeMap<&str, Vec<u64>> = BTreeMap::new();
    failures.iter().for_each(|(&seed, failure)| classes.entry(&failure.class).or_default().push(seed));
    classes.iter().for_each(|(class, seeds)| println!("{class}: seeds {seeds:?}"));
    println!("{} of {count} kernels failed", failures.len());
    Ok(if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Runs batches until the seeds run out.
fn work(
    runner: &Runner,
    seeds: &Mutex<impl Iterator<Item = u64>>,
    progress: &ProgressBar,
) -> io::Result<Vec<(u64, Failure)>> {
    let mut failures = Vec::new();
    loop {
        let batch: Vec<u64> = seeds.lock().expect("no worker panics").by_ref().take(BATCH).collect();
        if batch.is_empty() {
            return Ok(failures);
        }
        let cases: Vec<Code> = batch.iter().copied().map(case).collect();
        for (&seed, failure) in batch.iter().zip(runner.run(&cases)?) {
            let Some(failure) = failure else { continue };
            progress.suspend(|| println!("seed {seed}: {}\n", failure.report));
            failures.push((seed, failure));
        }
        progress.inc(batch.len() as u64);
    }
}

/// The smallest case found that fails as the seed's does, below a comment with its failure.
fn shrunk(seed: u64) -> io::Result<String> {
    let runner = Runner::new()?;
    let failure_of = |case: &Code| {
        let failure = runner.run(std::slice::from_ref(case))?.remove(0);
        failure.ok_or_else(|| io::Error::other(format!("seed {seed} does not fail")))
    };
    let class = failure_of(&case(seed))?.class;
    let is_alike = |failure: Option<Failure>| failure.is_some_and(|failure| failure.class == class);
    let small = shrink(case(seed), |candidates| Ok(runner.run(candidates)?.into_iter().map(is_alike).collect()))?;
    let comment: String = failure_of(&small)?.report.lines().map(|line| format!("//! {line}\n")).collect();
    Ok(format!("{comment}\n{small}"))
}

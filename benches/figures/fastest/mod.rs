//! The fastest design of each kernel and application that fits an ECP5-85k, on DRAM, beside one core of the CPU.

mod application;

use crate::applications::APPLICATIONS;
use crate::bench::geometric_mean;
use crate::options::Rows;
use crate::polybench::cases::{Race, races};
use crate::table::{AREA, Table, area, grouped};
use crate::throughput::DRAM;
use crate::{Outcome, machine};
use sopencl::prelude::*;
use std::time::Duration;

/// The default of `Config`, which every design here has.
const CLOCK_MHZ: f64 = 100.0;
/// A PolyBench kernel takes microseconds on the CPU, so its time is the median of many runs.
const CPU_RUNS: usize = 101;

/// Both sides' results on one problem.
struct Finish {
    settings: String,
    cycles: u64,
    area: Area,
    cpu_time: Duration,
}

impl Finish {
    /// The design's, and the CPU's.
    fn microseconds(&self) -> [f64; 2] {
        [self.cycles as f64 / CLOCK_MHZ, self.cpu_time.as_secs_f64() * 1e6]
    }

    fn speedup(&self) -> f64 {
        let [design, cpu] = self.microseconds();
        cpu / design
    }
}

pub fn polybench(rows: &Rows) -> Outcome<String> {
    let measure = |Race { fastest, on_cpu, .. }| {
        let best = fastest(&Config::default(), DRAM)?;
        let mut times = [(); CPU_RUNS].map(|()| on_cpu());
        times.sort();
        let settings = format!("`{best}`");
        Ok(Finish { settings, cycles: best.cycles(), area: best.area(), cpu_time: times[CPU_RUNS / 2] })
    };
    section("kernel", rows, races().into_iter().map(|race| (race.name, race)), measure)
}

pub fn dwarfs(rows: &Rows) -> Outcome<String> {
    let programs = APPLICATIONS.into_iter().map(|application| (application.name, application.run));
    section("application", rows, programs, application::fastest)
}

/// Each row is also printed once it is known. One that fails costs the others nothing, but keeps all from the page.
fn section<T>(
    head: &str,
    rows: &Rows,
    problems: impl Iterator<Item = (&'static str, T)>,
    measure: impl Fn(T) -> Outcome<Finish>,
) -> Outcome<String> {
    let numbers = format!("cycles | {AREA} | design, µs | CPU, µs | speedup");
    let mut table = Table::new(&format!("{head} | settings"), &numbers);
    let mut speedups = Vec::new();
    let mut failures = Vec::new();
    for (name, problem) in problems.filter(|(name, _)| rows.include(name)) {
        match machine::timed(|| measure(problem)) {
            Ok((finish, seconds)) => {
                let row = row(name, &finish);
                eprintln!("{row} ({seconds:.0} CPU-seconds)");
                table.row(row);
                speedups.push((name, finish.speedup()));
            }
            Err(failure) => failures.push(format!("{name}: {failure}")),
        }
    }
    if speedups.is_empty() && failures.is_empty() {
        return Ok(format!("No {head} has such a name."));
    }
    let text = format!("{}\n\n{table}\n\n{}", machine::description(), verdict(speedups));
    if failures.is_empty() { Ok(text) } else { Err(format!("{}\n\n{text}", failures.join("\n")).into()) }
}

fn row(name: &str, finish: &Finish) -> String {
    let time = |microseconds: f64| match microseconds {
        ..100.0 => format!("{microseconds:.1}"),
        _ => grouped(microseconds.round()),
    };
    let [design, cpu] = finish.microseconds().map(time);
    let Finish { settings, cycles, .. } = finish;
    let speedup = finish.speedup();
    let digits = if speedup < 0.1 { 3 } else { 2 };
    format!(
        "`{name}` | {settings} | {} | {} | {design} | {cpu} | {speedup:.digits$}",
        grouped(cycles),
        area(finish.area)
    )
}

/// Says who wins where, the widest margin first.
fn verdict(mut speedups: Vec<(&str, f64)>) -> String {
    let all = speedups.len();
    let mean = geometric_mean(&Vec::from_iter(speedups.iter().map(|(_, speedup)| *speedup)));
    let margin = |speedup: f64| speedup.max(speedup.recip());
    speedups.sort_by(|a, b| margin(b.1).total_cmp(&margin(a.1)));
    let (designs, cpus): (Vec<_>, Vec<_>) = speedups.into_iter().partition(|(_, speedup)| *speedup > 1.0);
    let wins = |side: &str, won: Vec<(&str, f64)>| {
        let names = Vec::from_iter(won.iter().map(|(name, speedup)| format!("`{name}` ({:.1})", margin(*speedup))));
        match names.len() {
            0 => format!("- **{side} wins on none.**"),
            count => format!("- **{side} wins on {count} of {all}**, by these factors: {}.", names.join(", ")),
        }
    };
    format!(
        "{}\n{}\n- The geometric mean of the speedups is {mean:.2}.",
        wins("The CPU", cpus),
        wins("The design", designs)
    )
}

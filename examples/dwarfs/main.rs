//! Runs an application of each of Berkeley's thirteen dwarfs in simulated hardware, and checks its answer.
//!
//! `cargo run --release --example dwarfs [-- [--small] [--dram] [--details] [--synthesize] [--export DIR] [NAME..]]`

mod applications;
mod bench;

use applications::{APPLICATIONS, Application};
use bench::{Bench, Outcome, Tally, cycles_and_floor, geometric_mean};
use sopencl::prelude::*;
use std::path::PathBuf;
use std::process::ExitCode;

const USAGE: &str = "usage: dwarfs [--small] [--dram] [--details] [--synthesize] [--export DIR] [NAME..]
  --small       solve the small problems of the tests
  --dram        run on the model of an Arty A7's DRAM, not on the ideal memory
  --details     print each kernel's report, and the profile of its longest launch
  --synthesize  give the area that Yosys measures, not the estimate
  --export DIR  write each kernel's Verilog to DIR
  NAME          run only the applications whose name or dwarf contains this";

#[derive(Default)]
struct Options {
    is_small: bool,
    dram: Option<Dram>,
    shows_details: bool,
    synthesizes: bool,
    export_dir: Option<PathBuf>,
    filters: Vec<String>,
}

fn main() -> ExitCode {
    match options().map_err(Into::into).and_then(|options| run(&options)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            eprintln!("error: {failure}");
            ExitCode::FAILURE
        }
    }
}

fn options() -> Result<Options, String> {
    let (mut options, mut arguments) = (Options::default(), std::env::args().skip(1));
    while let Some(argument) = arguments.next() {
        match argument.as_str() {
            "--small" => options.is_small = true,
            "--dram" => options.dram = Some(Dram::arty_a7()),
            "--details" => options.shows_details = true,
            "--synthesize" => options.synthesizes = true,
            "--export" => options.export_dir = Some(arguments.next().ok_or(USAGE)?.into()),
            flag if flag.starts_with('-') => return Err(USAGE.into()),
            filter if APPLICATIONS.iter().any(|application| matches(application, filter)) => {
                options.filters.push(argument);
            }
            filter => {
                let names = APPLICATIONS.map(|application| application.name).join(", ");
                return Err(format!("no application matches `{filter}`; there are {names}"));
            }
        }
    }
    Ok(options)
}

fn matches(application: &Application, filter: &str) -> bool {
    application.name.contains(filter) || application.dwarf.contains(filter)
}

fn run(options: &Options) -> Outcome {
    println!("| dwarf | application | problem | cycles | floor | ratio | LUTs | DSPs | RAMs | ms | CPU ms |");
    println!("| --- | --- | --- |{}", " ---: |".repeat(8));
    let mut ratios = Vec::new();
    for application in &APPLICATIONS {
        if options.filters.is_empty() || options.filters.iter().any(|filter| matches(application, filter)) {
            let mut bench = Bench::new(options.is_small).on(options.dram);
            (application.run)(&mut bench).map_err(|failure| format!("{}: {failure}", application.name))?;
            ratios.push(print_row(application, &bench, options)?);
            bench.kernels.iter().try_for_each(|tally| finish(tally, options))?;
        }
    }
    let mean = geometric_mean(&ratios);
    let worst = ratios.iter().copied().fold(0.0, f64::max);
    println!("\nEvery answer is right. Cycles over floor: {mean:.2} in the geometric mean, {worst:.2} at most.");
    Ok(())
}

/// Gives the cycles over the floor.
fn print_row(Application { dwarf, name, .. }: &Application, bench: &Bench, options: &Options) -> sopencl::Result<f64> {
    let area = |Tally { design, .. }: &Tally| match options.synthesizes {
        true => design.synthesize(Target::default()).map(|synthesis| synthesis.area()),
        false => Ok(design.estimate(Target::default())),
    };
    let Area { luts, dsps, block_rams, .. } = bench.kernels.iter().map(area).sum::<sopencl::Result<_>>()?;
    let (cycles, floor) = cycles_and_floor(bench.runs());
    let ratio = cycles as f64 / floor as f64;
    let [ms, cpu_ms] = bench.milliseconds();
    println!(
        "| {dwarf} | {name} | {} | {cycles} | {floor} | {ratio:.2} | {luts} | {dsps} | {block_rams} | {ms:.2} | \
         {cpu_ms:.2} |",
        bench.problem
    );
    Ok(ratio)
}

fn finish(Tally { name, design, runs, .. }: &Tally, options: &Options) -> sopencl::Result<()> {
    if let Some(longest) = runs.iter().max_by_key(|run| run.cycles()).filter(|_| options.shows_details) {
        let (cycles, floor) = cycles_and_floor(runs);
        println!("\n{}\n", design.report());
        println!("{name}: {} launches, {cycles} cycles, floor {floor}", runs.len());
        println!("the longest: floor {}, {}\n", cycles_and_floor([longest]).1, longest.profile());
    }
    options.export_dir.iter().try_for_each(|dir| design.export(dir).map(drop))
}

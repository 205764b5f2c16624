//! Measures the project's figures and writes `docs/figures.md`, whose prose is in `page.md` beside this file.
//!
//! `cargo bench --bench figures [-- [--only WORD] SECTION...]`

// The applications name `crate::bench`, so these stand at the root, as they do in the example.
#[path = "../../examples/dwarfs/applications/mod.rs"]
mod applications;
#[path = "../../examples/dwarfs/bench.rs"]
#[allow(dead_code, reason = "only the example prints reports")]
mod bench;

mod arrays;
mod build_time;
mod cards;
mod clustering;
mod designs;
mod dwarfs;
mod fastest;
mod first_run;
mod float_units;
mod litedram;
mod machine;
mod nests;
mod options;
mod page;
mod polybench;
mod small;
mod synthesis;
mod table;
mod throughput;
mod turnaround;
mod verilator;

use options::{Options, Rows};
use std::process::ExitCode;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// A part of the page that is measured as a whole.
struct Section {
    name: &'static str,
    /// Gives its Markdown.
    measure: fn(&Rows) -> Outcome<String>,
    /// Whether it runs when no section is named. These need only Rust, and take minutes together.
    is_default: bool,
    /// The Cargo profiles to measure it in, once each. With none, it is measured in this process.
    profiles: &'static [&'static str],
}

const SECTIONS: [Section; 20] = [
    Section::by_default("throughput", throughput::measure),
    Section::by_default("dwarfs", dwarfs::measure),
    Section::by_default("polybench", polybench::measure),
    Section::by_default("clustering", clustering::estimated),
    Section::by_default("cards", cards::measure),
    Section::by_default("turnaround", turnaround::measure),
    Section::when_named("fastest-polybench", fastest::polybench),
    Section::when_named("fastest-dwarfs", fastest::dwarfs),
    Section::when_named("litedram", litedram::measure),
    Section::when_named("small", small::measure),
    Section::when_named("nests", nests::measure),
    Section::when_named("arrays", arrays::measure),
    Section::when_named("routing", synthesis::routed),
    Section::when_named("synthesis", synthesis::against_the_estimate),
    Section::when_named("float-units", float_units::measure),
    Section::when_named("clustering-yosys", clustering::synthesized),
    Section { profiles: &["plain", "full"], ..Section::when_named("user-builds", turnaround::measure) },
    Section { profiles: &["full"], ..Section::when_named("verilator", verilator::measure) },
    Section::when_named("build-time", build_time::measure),
    Section::when_named("first-run", first_run::measure),
];

impl Section {
    const fn by_default(name: &'static str, measure: fn(&Rows) -> Outcome<String>) -> Self {
        Self { name, measure, is_default: true, profiles: &[] }
    }

    const fn when_named(name: &'static str, measure: fn(&Rows) -> Outcome<String>) -> Self {
        Self { is_default: false, ..Self::by_default(name, measure) }
    }

    fn run(&self, options: &Options) -> Outcome<String> {
        if self.profiles.is_empty() || options.is_in_this_build {
            return (self.measure)(&options.rows);
        }
        let in_profile = |profile: &&str| -> Outcome<String> {
            let mut cargo = machine::cargo();
            cargo.args(["bench", "--profile", profile, "--bench", "figures", "--", "--this-build", self.name]);
            cargo.args(options.rows.word.iter().flat_map(|word| ["--only", word]));
            Ok(format!("Built with the profile `{profile}`:\n\n{}", machine::output(&mut cargo)?.trim_end()))
        };
        Ok(self.profiles.iter().map(in_profile).collect::<Outcome<Vec<_>>>()?.join("\n\n"))
    }
}

fn main() -> ExitCode {
    // Only `cargo bench` passes this. `cargo test --all-targets` runs benchmarks too, and must not rewrite the page.
    if !std::env::args().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    match Options::parse(std::env::args().skip(1)).and_then(|options| run(&options)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            eprintln!("error: {failure}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Outcome<()> {
    let known = SECTIONS.map(|section| section.name);
    if let Some(name) = options.sections.iter().find(|name| !known.contains(&name.as_str())) {
        return Err(format!("no section is called `{name}`; there are {}", known.join(", ")).into());
    }
    let is_wanted = |section: &&Section| match &options.sections[..] {
        [] => section.is_default,
        names => names.iter().any(|name| name == section.name),
    };
    for section in SECTIONS.iter().filter(is_wanted) {
        eprintln!("measuring {}", section.name);
        let (text, seconds) = machine::timed(|| section.run(options))?;
        println!("{}\n", text.trim_end());
        eprintln!("{} took {seconds:.0} CPU-seconds", section.name);
        // After each section, so that a failure in a later one loses nothing.
        if options.writes_the_page() {
            page::update(section.name, &text)?;
        }
    }
    Ok(())
}

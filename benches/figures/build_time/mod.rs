//! The time that rustc takes for a crate with one kernel. The other files here are those crates.

use crate::options::Rows;
use crate::table::Table;
use crate::{Outcome, machine};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/figures/build_time");
const CRATES: [(&str, &str); 2] = [("saxpy", "small.rs"), ("a parser of frames", "kernel.rs")];
/// What `cargo check` and `cargo build` ask for.
const FLAGS: [&[&str]; 2] = [&["--emit=metadata"], &["--emit=link", "-Cdebuginfo=2"]];
/// Each figure is the median of this many.
const REPEATS: usize = 3;

pub fn measure(_: &Rows) -> Outcome<String> {
    machine::require_times_of_children()?;
    let library = library()?;
    let mut table = Table::new("kernel", "lines of its file | checking, s | a debug build, s");
    for (name, file) in CRATES {
        let source = Path::new(FOLDER).join(file);
        let [check, build] = FLAGS.map(|flags| seconds(&source, flags, &library));
        table.row(format!("{name} | {} | {:.1} | {:.1}", fs::read_to_string(&source)?.lines().count(), check?, build?));
    }
    Ok(format!("{}\n\n{}\n\n{table}", machine::description(), machine::versions(&[("rustc", "--version")])?))
}

/// sopencl as the tests have it, and so with macros that are not optimised, as in a user's debug build.
fn library() -> Outcome<PathBuf> {
    let build = ["test", "--workspace", "--test", "figures", "--no-run", "--message-format=json"];
    let messages = machine::output(machine::cargo().args(build))?;
    let mut messages = messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let library = messages.find(|it| it["reason"] == "compiler-artifact" && it["target"]["name"] == "sopencl");
    Ok(library.as_ref().and_then(|it| it["filenames"][0].as_str()).ok_or("Cargo did not build sopencl")?.into())
}

fn seconds(source: &Path, flags: &[&str], library: &Path) -> Outcome<f64> {
    let scratch = tempfile::tempdir()?;
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
    rustc.arg(source).args(flags).args(["--edition=2024", "--crate-type=lib", "--out-dir"]).arg(scratch.path());
    rustc.arg(format!("--extern=sopencl={}", library.display()));
    rustc.arg(format!("-Ldependency={}", library.with_file_name("").display()));
    let samples = (0..REPEATS).map(|_| Ok(machine::timed(|| machine::output(&mut rustc))?.1));
    let mut samples = samples.collect::<Outcome<Vec<f64>>>()?;
    samples.sort_by(f64::total_cmp);
    Ok(samples[REPEATS / 2])
}

//! The README's first command, with nothing built yet.

use crate::options::Rows;
use crate::table::Table;
use crate::{Outcome, machine};

const ARGUMENTS: &str = "run --release --example lud";

pub fn measure(_: &Rows) -> Outcome<String> {
    machine::require_times_of_children()?;
    let target_dir = tempfile::tempdir()?;
    let mut cargo = machine::cargo();
    // A compiler cache would make the build a warm one.
    cargo.args(ARGUMENTS.split(' ')).env("CARGO_TARGET_DIR", target_dir.path()).env("RUSTC_WRAPPER", "");
    let mut table = Table::new(&format!("`cargo {ARGUMENTS}`"), "CPU-seconds");
    for run in ["the first time", "again"] {
        let (_, seconds) = machine::timed(|| machine::output(&mut cargo))?;
        table.row(format!("{run} | {seconds:.0}"));
    }
    Ok(format!("{}\n\n{}\n\n{table}", machine::description(), machine::versions(&[("rustc", "--version")])?))
}

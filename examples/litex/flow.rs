//! Hands an exported design to the LiteX scripts beside this file.

use super::model::Solve;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

pub type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// Runs `script`, which builds in `folder` and imports the export there. Prints what it prints, and gives that too.
pub fn python(script: &Path, folder: &Path, options: &[&str]) -> Outcome<String> {
    let mut command = Command::new("python3");
    command.arg("-Bu").arg(script).arg(folder).args(options).env("PYTHONPATH", folder).stdout(Stdio::piped());
    let mut child = command.spawn().map_err(|error| format!("cannot run python3: {error}"))?;
    let mut said = String::new();
    for line in BufReader::new(child.stdout.take().expect("it is piped")).lines() {
        let line = line?;
        println!("{line}");
        said += &(line + "\n");
    }
    if !child.wait()?.success() {
        return Err(format!("{} failed", script.display()).into());
    }
    Ok(said)
}

/// What the firmware printed of its solve on the accelerator.
pub fn solve_in(console: &str) -> Outcome<Solve> {
    Ok(Solve { sweeps: figure(console, "sweeps")?, busy_cycles: figure(console, "the accelerator is busy")? })
}

/// The number on the firmware's line `label: number`.
pub fn figure(console: &str, label: &str) -> Outcome<u64> {
    let number =
        console.lines().find_map(|line| line.strip_prefix(label)?.strip_prefix(':')?.split_whitespace().next());
    Ok(number.ok_or_else(|| format!("the firmware did not print `{label}`"))?.parse()?)
}

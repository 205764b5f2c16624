//! What `export` writes, under the tools that take it, or under stand-ins for them.

mod bare_metal;
mod board;
mod card;
mod drivers;
mod enums;
mod files;
mod kernels;
mod names;
mod scripts;
mod sizes;
mod streams;
mod testbench;
mod verilog;

use sopencl::{Kernel, Result, prelude::*};
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// The warnings that the C and C++ headers are held to.
const STRICT: &str = "-Wall -Wextra -Wpedantic -Wshadow -Werror";

/// A folder whose name needs quoting everywhere.
fn folder() -> TempDir {
    tempfile::Builder::new().prefix("an [export] $").tempdir().unwrap()
}

/// For tools that go through `make`, which takes no such name.
fn plain_folder() -> TempDir {
    tempfile::tempdir().unwrap()
}

/// Verilator's lint, with every warning that applies to several modules in one file.
fn lint(dir: impl AsRef<Path>) -> Command {
    command(dir, "verilator --lint-only -Wall -Wno-DECLFILENAME")
}

fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/export").join(path)
}

/// `line` is a program and its arguments, with spaces between.
fn command(dir: impl AsRef<Path>, line: &str) -> Command {
    let mut words = line.split(' ');
    let mut command = Command::new(words.next().unwrap());
    command.args(words).current_dir(dir).env("PYTHONDONTWRITEBYTECODE", "1");
    command
}

/// Whether the command succeeded, and all that it printed.
#[track_caller]
fn outcome(command: &mut Command) -> (bool, String) {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    (output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}

#[track_caller]
fn succeed(command: &mut Command) -> String {
    let (success, said) = outcome(command);
    assert!(success, "{command:?} failed:\n{said}");
    said
}

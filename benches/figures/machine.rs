//! The machine that measures: its CPU time and memory, and the programs that it runs.

use crate::Outcome;
use std::process::{Command, Stdio};
use std::{env, fs, thread};

/// The result of `work`, and the seconds that all threads and child processes spent on it.
///
/// Other work on the machine disturbs CPU time less than it does the clock.
pub fn timed<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<(T, f64)> {
    let seconds = || cpu_time::ProcessTime::now().as_duration().as_secs_f64() + seconds_of_children();
    let start = seconds();
    work().map(|result| (result, seconds() - start))
}

#[cfg(unix)]
fn seconds_of_children() -> f64 {
    // SAFETY: a `rusage` is plain numbers, and `getrusage` writes only to the one that it is given.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime].iter().map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6).sum()
}

#[cfg(not(unix))]
fn seconds_of_children() -> f64 {
    0.0
}

/// Fails where [`timed`] would leave out the programs that a section runs.
pub fn require_times_of_children() -> Outcome<()> {
    if cfg!(unix) { Ok(()) } else { Err("this section times other programs, which needs a Unix system".into()) }
}

/// As Linux words it. `getrusage` would give the peak of Cargo, which started this process.
pub fn peak_memory() -> String {
    linux_field("/proc/self/status", "VmHWM").unwrap_or_else(|| "unknown".into())
}

/// The sentence that stands before times.
pub fn description() -> String {
    let processor = linux_field("/proc/cpuinfo", "model name").unwrap_or_else(|| env::consts::ARCH.into());
    format!("Machine: {processor}, {} cores.", thread::available_parallelism().map_or(1, usize::from))
}

fn linux_field(file: &str, name: &str) -> Option<String> {
    let text = fs::read_to_string(file).ok()?;
    let (_, value) = text.lines().filter_map(|line| line.split_once(':')).find(|(key, _)| key.trim() == name)?;
    Some(value.trim().into())
}

/// A list of what each program prints when it is given its flag.
pub fn versions(programs: &[(&str, &str)]) -> Outcome<String> {
    let version = |&(program, flag): &(&str, &str)| -> Outcome<String> {
        Ok(format!("- {}", output(Command::new(program).arg(flag))?.lines().next().unwrap_or(program)))
    };
    Ok(programs.iter().map(version).collect::<Outcome<Vec<_>>>()?.join("\n"))
}

/// The Cargo that built this program, in the root of the repository and showing its progress.
pub fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(env!("CARGO_MANIFEST_DIR")).stderr(Stdio::inherit());
    cargo
}

/// What `command` prints, if it succeeds.
pub fn output(command: &mut Command) -> Outcome<String> {
    let name = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("cannot run {name}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{name} failed:\n{}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

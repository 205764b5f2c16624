//! Builds a batch of cases into one program, and runs each case in a process of its own.
//!
//! It calls rustc itself on the libraries that cargo built for the running program: nothing is built twice, and
//! batches do not queue for cargo's lock.

use crate::Code;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, io, thread};

/// A case that takes longer has hung.
const TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Clone, Debug)]
pub struct Failure {
    /// The same for failures that are likely to have one cause.
    pub class: String,
    pub report: String,
}

impl Failure {
    fn new(summary: &str, report: String) -> Self {
        Self { class: summary.chars().filter(|c| !c.is_ascii_digit()).take(100).collect(), report }
    }
}

pub struct Runner {
    /// This crate, as cargo built it last.
    library: PathBuf,
    dependencies: PathBuf,
}

impl Runner {
    /// Finds the libraries beside the running program, which cargo must have built.
    pub fn new() -> io::Result<Self> {
        let program = env::current_exe()?;
        let not_found = || io::Error::other("no build of the fuzzer's library is in reach: start it through cargo");
        let mut folders = program.ancestors().map(|folder| folder.join("deps"));
        let dependencies = folders.find(|folder| folder.is_dir()).ok_or_else(not_found)?;
        let mut builds = Vec::new();
        for entry in fs::read_dir(&dependencies)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with("libsopencl_fuzz-") && name.ends_with(".rlib") {
                builds.push((entry.metadata()?.modified()?, entry.path()));
            }
        }
        Ok(Self { library: builds.into_iter().max().ok_or_else(not_found)?.1, dependencies })
    }

    /// The failure of each case, if any. One that does not build has failed too.
    pub fn run(&self, cases: &[Code]) -> io::Result<Vec<Option<Failure>>> {
        let scratch = tempfile::tempdir_in(&self.dependencies)?;
        let folder = scratch.path();
        for (index, case) in cases.iter().enumerate() {
            fs::write(folder.join(format!("case{index}.rs")), case.to_string())?;
        }
        let mut unbuilt = BTreeMap::new();
        loop {
            let rest: Vec<usize> = (0..cases.len()).filter(|index| !unbuilt.contains_key(index)).collect();
            let Err(errors) = self.build(folder, &rest)? else { break };
            let blamed: Vec<_> = rest.iter().filter_map(|&index| Some((index, blame(&errors, index)?))).collect();
            if blamed.is_empty() {
                return Err(io::Error::other(format!("rustc failed on a batch:\n{errors}")));
            }
            unbuilt.extend(blamed);
        }
        let outcome = |index| unbuilt.remove(&index).map_or_else(|| run_case(folder, index), |why| Ok(Some(why)));
        (0..cases.len()).map(outcome).collect()
    }

    /// The inner error holds rustc's messages.
    fn build(&self, folder: &Path, cases: &[usize]) -> io::Result<Result<(), String>> {
        let modules: String = cases.iter().map(|index| format!("mod case{index};\n")).collect();
        let table: String = cases.iter().map(|index| format!("(\"{index}\", case{index}::case),")).collect();
        let main =
            format!("{modules}fn main() -> std::process::ExitCode {{ sopencl_fuzz::harness::main(&[{table}]) }}");
        fs::write(folder.join("main.rs"), main)?;
        let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
        rustc.current_dir(folder).args(["main.rs", "-o", "batch", "--edition=2024", "--error-format=short"]);
        rustc.args(["--cap-lints=allow", "-Cstrip=debuginfo", "-Ccodegen-units=1"]);
        rustc.arg(format!("-Ldependency={}", self.dependencies.display()));
        rustc.args(["sopencl", "sopencl_fuzz"].map(|name| format!("--extern={name}={}", self.library.display())));
        let output = rustc.output()?;
        Ok(if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into_owned()) })
    }
}

fn blame(errors: &str, index: usize) -> Option<Failure> {
    let file = format!("case{index}.rs:");
    let own: Vec<&str> = errors.lines().filter(|line| line.starts_with(&file)).collect();
    Some(Failure::new(own.first()?, own.join("\n")))
}

fn run_case(folder: &Path, index: usize) -> io::Result<Option<Failure>> {
    let log = folder.join("log");
    let mut batch = Command::new(folder.join("batch"));
    // Some kernels print.
    batch.stdout(Stdio::null());
    let mut child = batch.arg(index.to_string()).env("RUST_BACKTRACE", "0").stderr(File::create(&log)?).spawn()?;
    let start = Instant::now();
    let status = loop {
        match child.try_wait()? {
            Some(status) => break status,
            None if start.elapsed() > TIMEOUT => child.kill()?,
            None => thread::sleep(Duration::from_millis(5)),
        }
    };
    let report = format!("{}{status}", fs::read_to_string(log)?.trim_start());
    Ok((!status.success()).then(|| Failure::new(report.lines().next().unwrap_or_default(), report.clone())))
}

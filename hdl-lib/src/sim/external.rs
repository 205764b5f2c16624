//! Runs the exported Verilog in Icarus or Verilator, one cycle at a time over a pair of pipes.

pub use crate::verilog::tool::ToolError;

use super::{Pin, Pins};
use crate::netlist::Netlist;
use crate::verilog::tool::last_lines;
use crate::verilog::{self, HARNESS};
use std::fmt::{self, Write as _};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write as _};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::Arc;
use tempfile::TempDir;

/// Registers and RAMs start as repeatable junk, as they do in this process.
const VERILATOR_MAIN: &str = r#"#include "Vharness.h"
int main() {
    Verilated::randReset(2);
    Verilated::randSeed(1);
    Vharness harness;
    for (harness.clock = 0; !Verilated::gotFinish(); harness.clock = !harness.clock) harness.eval();
}
"#;
/// The pipes bound the speed, so optimising the C++ would only make the build longer.
const VERILATOR_OPTIONS: &str = "--cc --exe --build -j 0 -Wno-fatal --x-assign unique --x-initial unique \
    --prefix Vharness -MAKEFLAGS OPT_FAST=-O0 -MAKEFLAGS OPT_GLOBAL=-O0 -o harness main.cpp --top-module";
const SOURCES: [&str; 2] = ["design.v", "harness.v"];
const ERROR_LOG: &str = "errors.log";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Icarus,
    Verilator,
}

impl Tool {
    fn failed(self, why: impl fmt::Display) -> ToolError {
        ToolError(format!("{self:?} failed: {why}"))
    }

    fn not_started(self, command: &Command, error: &io::Error) -> ToolError {
        let (debian, homebrew) = match self {
            Self::Icarus => ("iverilog", "icarus-verilog"),
            Self::Verilator => ("verilator make g++", "verilator"),
        };
        ToolError(format!(
            "cannot run `{}`: {error}. Install {self:?} with `apt-get install {debian}` or `brew install {homebrew}`, \
             or use Engine::InProcess, which needs no tool",
            command.get_program().display()
        ))
    }
}

/// A design that a tool has compiled, in a folder that goes when the last user does.
pub struct Executable {
    tool: Tool,
    folder: Arc<TempDir>,
}

impl Executable {
    pub fn build(tool: Tool, netlist: &Netlist) -> Result<Self, ToolError> {
        let folder =
            write_sources(netlist).map_err(|error| tool.failed(format_args!("no temporary files: {error}")))?;
        let (program, options) = match tool {
            Tool::Icarus => ("iverilog", "-g2005 -o harness.vvp -s"),
            Tool::Verilator => ("verilator", VERILATOR_OPTIONS),
        };
        let mut command = Command::new(program);
        command.args(options.split(' ')).arg(HARNESS).args(SOURCES).current_dir(&folder);
        let output = command.output().map_err(|error| tool.not_started(&command, &error))?;
        if !output.status.success() {
            return Err(tool.failed(format_args!("{}\n{}", output.status, last_lines(&output.stderr))));
        }
        Ok(Self { tool, folder: Arc::new(folder) })
    }

    /// The design just after reset.
    pub fn start(&self) -> Result<Process, ToolError> {
        let tool = self.tool;
        let folder = self.folder.path();
        let mut command = match tool {
            Tool::Icarus => Command::new("vvp"),
            Tool::Verilator => Command::new(folder.join("obj_dir/harness")),
        };
        if tool == Tool::Icarus {
            command.arg("-n").arg(folder.join("harness.vvp"));
        }
        let log = File::create(folder.join(ERROR_LOG)).map_err(|error| tool.failed(error))?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log);
        let mut child = command.spawn().map_err(|error| tool.not_started(&command, &error))?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let output = BufReader::new(output);
        let folder = self.folder.clone();
        let mut process = Process { tool, child, input, output, line: String::new(), folder };
        process.receive()?;
        Ok(process)
    }
}

fn write_sources(netlist: &Netlist) -> io::Result<TempDir> {
    let folder = TempDir::with_prefix("sopencl-")?;
    let [design, harness] = SOURCES.map(|name| folder.path().join(name));
    fs::write(design, verilog::generate(netlist))?;
    fs::write(harness, verilog::harness(netlist))?;
    fs::write(folder.path().join("main.cpp"), VERILATOR_MAIN)?;
    Ok(folder)
}

/// A running [`Executable`].
pub struct Process {
    tool: Tool,
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    line: String,
    folder: Arc<TempDir>,
}

impl Process {
    /// Runs one cycle on the inputs in `pins`, and replaces the outputs with what the rising edge saw.
    pub fn cycle(&mut self, pins: &mut Pins) -> Result<(), ToolError> {
        let pinout = pins.pinout.clone();
        self.line.clear();
        for (_, pin) in &pinout.inputs {
            for (index, word) in pins.words[pin.words()].iter().rev().enumerate() {
                _ = if index == 0 { write!(self.line, " {word:x}") } else { write!(self.line, "{word:016x}") };
            }
        }
        self.line.push('\n');
        self.input.write_all(self.line.as_bytes()).map_err(|error| self.stopped(error))?;
        self.receive()?;
        pins.four_state = self.tool == Tool::Icarus;
        let mut numbers = self.line.split_ascii_whitespace();
        let parsed = pinout.outputs.iter().try_for_each(|&(_, pin)| parse(numbers.next()?, pin, pins));
        parsed.ok_or_else(|| self.stopped(format_args!("it printed `{}`", self.line.trim_end())))
    }

    fn receive(&mut self) -> Result<(), ToolError> {
        self.line.clear();
        match self.output.read_line(&mut self.line) {
            Ok(0) => Err(self.stopped("it ended early")),
            Ok(_) => Ok(()),
            Err(error) => Err(self.stopped(error)),
        }
    }

    fn stopped(&self, why: impl fmt::Display) -> ToolError {
        let log = fs::read(self.folder.path().join(ERROR_LOG)).unwrap_or_default();
        self.tool.failed(format!("{why}\n{}", last_lines(&log)).trim_end())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only if the process has already gone.
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// Sets `pin` from hex digits, among which X and Z mark unknown bits.
fn parse(digits: &str, pin: Pin, pins: &mut Pins) -> Option<()> {
    (digits.len() == pin.width.div_ceil(4) as usize).then_some(())?;
    for (word, digits) in pin.words().zip(digits.as_bytes().rchunks(16)) {
        let (mut bits, mut unknown) = (0, 0);
        for &digit in digits {
            (bits, unknown) = match digit {
                b'0'..=b'9' => (bits << 4 | u64::from(digit - b'0'), unknown << 4),
                b'a'..=b'f' => (bits << 4 | u64::from(digit - b'a' + 10), unknown << 4),
                b'x' | b'X' | b'z' | b'Z' => (bits << 4, unknown << 4 | 0xf),
                _ => return None,
            };
        }
        (pins.words[word], pins.unknown[word]) = (bits, unknown);
    }
    Some(())
}

//! An exported design as a free-running Verilator program.

use crate::Outcome;
use crate::machine::output;
use sopencl::prelude::Exported;
use std::fs;
use std::process::Command;
use tempfile::TempDir;

const COMMON_OPTIONS: &str = "--cc --exe --build -j 0 --prefix Vdesign -o harness harness.cpp";
const FASTEST_RUN: &str = "-O3 --x-assign fast --x-initial fast --noassert -CFLAGS -march=native \
    -MAKEFLAGS OPT_FAST=-O3 -MAKEFLAGS OPT_GLOBAL=-O3";
const FASTEST_BUILD: &str = "-MAKEFLAGS OPT_FAST=-O0 -MAKEFLAGS OPT_GLOBAL=-O0";

/// Offsets of the register map.
const GLOBAL_SIZE: u32 = 0x18;
const ARGUMENTS: u32 = 0x40;

#[derive(Clone, Copy)]
pub enum Goal {
    FastestRun,
    FastestBuild,
}

/// A buffer is a whole number of bus words.
pub enum Argument<'a> {
    Word(u32),
    Floats(&'a mut [f32]),
    Integers(&'a mut [i32]),
    Halves(&'a [i16]),
}

pub struct Verilated(TempDir);

impl Verilated {
    pub fn build(export: impl FnOnce(&TempDir) -> sopencl::Result<Exported>, goal: Goal) -> Outcome<Self> {
        let folder = tempfile::tempdir()?;
        let exported = export(&folder)?;
        fs::write(folder.path().join("harness.cpp"), include_str!("harness.cpp"))?;
        let options = match goal {
            Goal::FastestRun => FASTEST_RUN,
            Goal::FastestBuild => FASTEST_BUILD,
        };
        let mut verilator = Command::new("verilator");
        verilator.args(COMMON_OPTIONS.split(' ').chain(options.split(' '))).args(["--top-module", exported.top()]);
        output(verilator.arg(exported.verilog()).current_dir(&folder))?;
        Ok(Self(folder))
    }

    /// Makes the same launch `repeats` times. Gives the cycles of one, and the CPU seconds of all.
    pub fn launch(&self, sizes: [[usize; 2]; 2], arguments: &mut [Argument], repeats: u32) -> Outcome<(u64, f64)> {
        let mut harness = Command::new(self.0.path().join("obj_dir/harness"));
        harness.arg(repeats.to_string());
        let mut set = |offset: u32, text: String| _ = harness.arg(offset.to_string()).arg(text);
        let [[x, y], [group_x, group_y]] = sizes;
        let sizes = [x, y, 1, group_x, group_y, 1, x / group_x, y / group_y, 1];
        (GLOBAL_SIZE..).step_by(4).zip(sizes).for_each(|(offset, size)| set(offset, size.to_string()));

        let (mut offset, mut buffers) = (ARGUMENTS, Vec::new());
        for argument in arguments {
            let (bytes, elements): (Vec<u8>, usize) = match argument {
                Argument::Word(word) => {
                    set(offset, word.to_string());
                    offset += 8;
                    continue;
                }
                Argument::Floats(it) => (it.iter().flat_map(|float| float.to_le_bytes()).collect(), it.len()),
                Argument::Integers(it) => (it.iter().flat_map(|word| word.to_le_bytes()).collect(), it.len()),
                Argument::Halves(it) => (it.iter().flat_map(|half| half.to_le_bytes()).collect(), it.len()),
            };
            let file = self.0.path().join(offset.to_string());
            fs::write(&file, bytes)?;
            set(offset, format!("@{}", file.display()));
            set(offset + 8, elements.to_string());
            offset += 16;
            buffers.push((argument, file));
        }

        let printed = output(&mut harness)?;
        for (argument, file) in buffers {
            let bytes = fs::read(file)?;
            let words = bytes.as_chunks().0.iter().copied();
            match argument {
                Argument::Floats(it) => it.copy_from_slice(&Vec::from_iter(words.map(f32::from_le_bytes))),
                Argument::Integers(it) => it.copy_from_slice(&Vec::from_iter(words.map(i32::from_le_bytes))),
                Argument::Word(_) | Argument::Halves(_) => {}
            }
        }
        let (cycles, seconds) = printed.trim().split_once(' ').ok_or("the harness printed no figures")?;
        Ok((cycles.parse()?, seconds.parse()?))
    }
}

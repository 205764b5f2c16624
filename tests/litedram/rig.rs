//! Runs launches on an exported design and LiteDRAM's own Verilog, both under Verilator.
//!
//! It needs `verilator`, `g++`, and a `python3` with the LiteX packages of `.ci/requirements.txt`.

use hdl_lib::control::{GLOBAL_ENABLE, INTERRUPT_ENABLE};
use sopencl::{Kernel, prelude::*};
use sopencl_compiler::interface::registers::CONTROL;
use sopencl_runtime::Launch;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, iter};
use tempfile::TempDir;

pub type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

const CONTROLLER: &str = include_str!("controller.py");
const HARNESS: &str = include_str!("harness.cpp");
const VERILATOR_OPTIONS: &str = "--cc -Wno-fatal -Wno-lint -Wno-style -Wno-COMBDLY -Wno-INITIALDLY --x-assign 0 \
    --x-initial 0 --Mdir .";
const PAGE_BYTES: usize = 4096;

/// Each preset, by the name that `controller.py` has for its board.
pub const BOARDS: [(&str, Dram); 2] = [("arty_a7", Dram::arty_a7()), ("versa_ecp5", Dram::versa_ecp5())];

/// The settings that suit the controller's port.
pub fn config() -> Config {
    Config::default().address_bits(32)
}

/// One design, linked with the controller of each board.
pub struct Rig<K> {
    pub design: Design<K>,
    folder: TempDir,
}

impl<K: Kernel> Rig<K> {
    pub fn new(design: Design<K>) -> Outcome<Self> {
        let folder = tempfile::tempdir()?;
        let exported = design.export(&folder)?;
        verilate(folder.path(), "Vdesign", exported.verilog(), exported.top(), "-O0")?;
        fs::write(folder.path().join("harness.cpp"), HARNESS)?;
        for (board, _) in BOARDS {
            let controller = controller(board)?;
            let mut link = compiler(folder.path())?;
            link.args(["harness.cpp", "Vdesign.o", "-pthread", "-o", board]).arg("-I").arg(&controller);
            output(link.args(["Vdram.o", "verilated.o", "verilated_threads.o"].map(|file| controller.join(file))))?;
        }
        Ok(Self { design, folder })
    }

    /// The cycles of a launch on LiteDRAM. Its results must be those of the native run, and are not kept.
    pub fn cycles(&self, board: &str, range: NdRange, args: K::Args<'_>) -> Outcome<u64> {
        let accelerator = self.design.accelerator();
        let launch = Launch::new::<K>(range, args, accelerator.observes_group)?;
        let mut images = launch.images();
        let is_buffer = Vec::from_iter(accelerator.signature.params.values().map(|param| param.kind.is_buffer()));

        let mut memory = Vec::new();
        let mut bases = Vec::new();
        for (image, &is_buffer) in iter::zip(&images, &is_buffer) {
            bases.push(memory.len() as u64);
            if is_buffer {
                memory.extend_from_slice(image);
                memory.resize(memory.len().next_multiple_of(PAGE_BYTES), 0);
            }
        }
        let file = self.folder.path().join("memory");
        fs::write(&file, memory)?;

        let mut registers = accelerator.registers.settings(&accelerator.signature, launch.geometry(), &images);
        registers.extend(accelerator.registers.addresses(&accelerator.signature, &bases));
        registers.extend([(GLOBAL_ENABLE, 1), (INTERRUPT_ENABLE, 1), (CONTROL, 1)]);
        let words = registers.into_iter().flat_map(|(offset, word)| [offset.to_string(), word.to_string()]);
        let cycles = output(Command::new(self.folder.path().join(board)).arg(&file).args(words))?.trim().parse()?;

        let memory = fs::read(file)?;
        for ((image, base), _) in iter::zip(&mut images, bases).zip(is_buffer).filter(|(_, is_buffer)| *is_buffer) {
            *image = memory[base as usize..][..image.len()].to_vec();
        }
        match launch.first_difference(&launch.run_native(u64::MAX)?.images, &images) {
            Some(wrong) => Err(format!("`{}[{}]` is wrong on LiteDRAM", wrong.buffer, wrong.index).into()),
            None => Ok(cycles),
        }
    }
}

/// The folder of a board's compiled controller. That takes a while, so it stays in the target directory.
fn controller(board: &str) -> Outcome<PathBuf> {
    let mut hasher = DefaultHasher::new();
    (CONTROLLER, output(Command::new("verilator").arg("--version"))?).hash(&mut hasher);
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("litedram-{board}-{:x}", hasher.finish()));
    fs::create_dir_all(&folder)?;
    let lock = fs::File::create(folder.join("lock"))?;
    lock.lock()?;
    if !folder.join("Vdram.o").exists() {
        fs::write(folder.join("controller.py"), CONTROLLER)?;
        output(Command::new("python3").args(["controller.py", board, "dram.v"]).current_dir(&folder))?;
        let runtime = ["verilated.cpp", "verilated_threads.cpp"];
        let headers = headers()?;
        output(compiler(&folder)?.arg("-c").args(runtime.map(|file| headers.join(file))))?;
        verilate(&folder, "Vdram", Path::new("dram.v"), "dram", "-O1")?;
    }
    Ok(folder)
}

/// Makes `PREFIX.h` and `PREFIX.o`. The C++ is compiled as one file, since each would read the same long headers.
fn verilate(folder: &Path, prefix: &str, verilog: &Path, top: &str, optimisation: &str) -> Outcome<()> {
    let mut verilator = Command::new("verilator");
    verilator.args(VERILATOR_OPTIONS.split(' ')).args(["--prefix", prefix, "--top-module", top]);
    output(verilator.arg(verilog).current_dir(folder))?;
    let mut all = String::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().display().to_string();
        if name.starts_with(prefix) && name.ends_with(".cpp") {
            all += &format!("#include \"{name}\"\n");
        }
    }
    fs::write(folder.join("all.cpp"), all)?;
    output(compiler(folder)?.args([optimisation, "-c", "all.cpp", "-o", &format!("{prefix}.o")])).map(drop)
}

fn compiler(folder: &Path) -> Outcome<Command> {
    let headers = headers()?;
    let mut compiler = Command::new("g++");
    compiler.args(["-std=c++17", "-w", "-I"]).arg(&headers).arg("-I").arg(headers.join("vltstd")).current_dir(folder);
    Ok(compiler)
}

fn headers() -> Outcome<PathBuf> {
    let root = output(Command::new("verilator").args(["--getenv", "VERILATOR_ROOT"]))?;
    Ok(Path::new(root.trim()).join("include"))
}

/// What `command` prints, if it succeeds.
fn output(command: &mut Command) -> Outcome<String> {
    let name = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("cannot run {name}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{name} failed:\n{}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

//! The C, Rust, PYNQ and XRT drivers against the simulated registers. Each `hosts/host.*` makes the same launches.

use crate::kernels::{Window, event, fixed_group, free_group, mix, saxpy};
use crate::*;
use hdl_lib::sim::axi::Region;
use std::sync::LazyLock;

static MIX: LazyLock<Design<mix>> = LazyLock::new(|| mix::compile(&Config::default().address_bits(40)).unwrap());
const TABLE: [i32; 4] = [-70_000, 1, 2, 3];

fn input() -> Vec<u16> {
    (0..40).map(|i| 1000 * i + 1).collect()
}

fn exported() -> Result<TempDir> {
    let (dir, config) = (folder(), Config::default());
    MIX.export(&dir)?;
    fixed_group::compile(&config)?.export(&dir)?;
    free_group::compile(&config)?.export(&dir)?;
    event::compile(&config)?.export(&dir)?;
    Ok(dir)
}

/// Runs `host`, whose last launch must give what the native run gives. It finds its inputs in memory if `preloaded`.
fn serve(host: &mut Command, design: &Design<mix>, preloaded: bool) -> Result<()> {
    let region = |base, bytes: Vec<u8>, writable| {
        let bytes = if preloaded { bytes } else { vec![0xa5; bytes.len()] };
        Region { name: String::new(), base, bytes, writable }
    };
    let regions = vec![
        region(0x1_0000_0ffe, input().into_iter().flat_map(u16::to_le_bytes).collect(), false),
        region(0x2_0000_0004, TABLE.into_iter().flat_map(i32::to_le_bytes).collect(), false),
        region(0x3_ffff_ffc8, vec![0; 8 * 35], true),
    ];
    let regions = board::serve(host, &design.accelerator().netlist, regions);
    let (window, mut expected) = (Window { bias: 200, first: 5 }, [0; 35]);
    mix::run_native(
        NdRange::over([7, 5]),
        (-300, &input(), [2, 3, 60_000], window, -9, true, &TABLE, 1.5, &mut expected),
    )?;
    assert_eq!(regions[2].bytes, expected.map(i64::to_le_bytes).concat());
    Ok(())
}

#[test]
#[ignore = "needs gcc and g++"]
fn c() -> Result<()> {
    let dir = exported()?;
    for compiler in ["g++ -x c++ -std=c++11 -fsyntax-only", "gcc -std=c99 -O2 -o host"] {
        let line = format!("{compiler} {STRICT} -I.");
        succeed(command(&dir, &line).arg(fixture("hosts/host.c")));
    }
    serve(&mut Command::new(dir.path().join("host")), &MIX, true)
}

#[test]
fn rust() -> Result<()> {
    let dir = exported()?;
    serve(&mut rust_host(&dir, &["mix", "fixed_group", "free_group", "event"], "hosts/host.rs"), &MIX, true)
}

/// Builds `source` on a `no_std` crate `drivers`, which has a module for each of `designs`.
pub fn rust_host(dir: &TempDir, designs: &[&str], source: &str) -> Command {
    let module = |name| format!("/// A driver.\npub mod {name} {{ include!(\"{name}_driver.rs\"); }}\n");
    let modules: String = designs.iter().map(module).collect();
    std::fs::write(dir.path().join("drivers.rs"), format!("//! Drivers.\n#![no_std]\n{modules}")).unwrap();
    succeed(&mut command(dir, "rustc --edition 2024 --crate-type lib -D warnings -D missing_docs drivers.rs"));
    succeed(command(dir, "rustc --edition 2024 --extern drivers=libdrivers.rlib -o host").arg(fixture(source)));
    Command::new(dir.path().join("host"))
}

/// Runs a host of saxpy that checks its own results. The memory has neither of its buffers until it flushes them.
fn serve_cached(build: impl FnOnce(&TempDir) -> Command) -> Result<()> {
    let (dir, design) = (folder(), saxpy::compile(&Config::default())?);
    design.export(&dir)?;
    let region = |base, writable| Region { name: String::new(), base, bytes: vec![0xa5; 8], writable };
    let regions = vec![region(0x1_4000_0000, false), region(0x1_4000_0ff8, true)];
    board::serve(&mut build(&dir), &design.accelerator().netlist, regions);
    Ok(())
}

#[test]
#[ignore = "needs gcc"]
fn c_keeps_to_its_window_and_calls_its_cache_hooks() -> Result<()> {
    serve_cached(|dir| {
        succeed(command(dir, &format!("gcc -std=c99 -O2 {STRICT} -I. -o host")).arg(fixture("hosts/cached.c")));
        Command::new(dir.path().join("host"))
    })
}

#[test]
fn rust_keeps_to_its_window_and_calls_its_cache_hooks() -> Result<()> {
    serve_cached(|dir| rust_host(dir, &["saxpy"], "hosts/cached.rs"))
}

#[test]
#[ignore = "needs gcc"]
fn a_c_session_writes_only_what_changed() -> Result<()> {
    serve_cached(|dir| {
        succeed(command(dir, &format!("gcc -std=c99 -O2 {STRICT} -I. -o host")).arg(fixture("hosts/session.c")));
        Command::new(dir.path().join("host"))
    })
}

#[test]
fn a_rust_session_writes_only_what_changed() -> Result<()> {
    serve_cached(|dir| rust_host(dir, &["saxpy"], "hosts/session.rs"))
}

#[test]
#[ignore = "needs g++"]
fn xrt() -> Result<()> {
    let (dir, design) = (exported()?, mix::compile(&Config::default().compute_units(2).master_per_unit(true))?);
    design.export(&dir)?;
    let mut build = command(&dir, &format!("g++ -std=c++17 {STRICT} -o host -I. -I"));
    succeed(build.args([fixture("hosts"), fixture("hosts/host.cpp")]));
    serve(Command::new(dir.path().join("host")).current_dir(&dir), &design, false)
}

#[test]
#[ignore = "needs python3 with numpy, pytest, ruff and mypy"]
fn pynq() -> Result<()> {
    let dir = exported()?;
    succeed(&mut command(&dir, "ruff check --no-cache --isolated ."));
    succeed(&mut command(&dir, "mypy --strict --ignore-missing-imports --allow-subclassing-any mix_pynq.py"));
    serve(command(&dir, "python3").arg(fixture("hosts/host.py")).env("PYTHONPATH", dir.path()), &MIX, false)
}

/// Takes cargo's steps for `examples/firmware` on the libraries of this test, since cargo would build them all again.
#[test]
fn a_build_script_exports_a_driver_for_its_crate() {
    let (dir, firmware) = (plain_folder(), Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/firmware"));
    let libraries = std::env::current_exe().unwrap().parent().unwrap().to_owned();
    let is_sopencl = |name: &str| name.starts_with("libsopencl-") && name.ends_with(".rlib");
    let builds = libraries.read_dir().unwrap().flatten().filter(|file| is_sopencl(&file.file_name().to_string_lossy()));
    let newest = builds.max_by_key(|file| file.metadata().unwrap().modified().unwrap()).unwrap().path();
    let rustc = || command(&dir, "rustc --edition 2024 -D warnings -C strip=debuginfo");
    let sopencl = format!("--extern=sopencl={}", newest.display());
    succeed(rustc().arg(sopencl).arg("-L").arg(libraries).arg(firmware.join("build.rs")));
    let said = succeed(Command::new(dir.path().join("build")).env("OUT_DIR", dir.path()));
    assert_eq!(said, "cargo::rerun-if-changed=build.rs\n");
    succeed(rustc().arg("--crate-type=lib").arg(firmware.join("src/lib.rs")).env("OUT_DIR", dir.path()));
}

//! The outside simulators against the built-in one.

use crate::*;
use std::{env, process::Command};

fn assert_agrees(engine: Engine) -> Result<()> {
    for seed in 0..3 {
        let on = |engine| run_scale(SCALE.testbench().engine(engine).random_stalls(seed), 50);
        assert_eq!(format!("{:?}", on(engine)?), format!("{:?}", on(Engine::InProcess)?));
    }
    let on_dram = |engine| run_scale(SCALE.testbench().engine(engine).dram(Dram::arty_a7()), 200);
    assert_eq!(format!("{:?}", on_dram(engine)?), format!("{:?}", on_dram(Engine::InProcess)?));
    let short = SCALE.testbench().engine(engine).simulate(NdRange::over(2), (1, &[0], &mut [0; 2]));
    assert_fails(short, ErrorKind::OutOfBounds, &["main.rs:", "input"]);
    Ok(())
}

#[test]
#[ignore = "needs iverilog"]
fn icarus_agrees_to_the_cycle() -> Result<()> {
    assert_agrees(Engine::Icarus)
}

#[test]
#[ignore = "needs verilator"]
fn verilator_agrees_to_the_cycle() -> Result<()> {
    assert_agrees(Engine::Verilator)
}

#[test]
fn a_missing_tool_says_how_to_install_it() {
    if env::var_os("PATH").is_none_or(|path| path != "nowhere") {
        let again =
            Command::new(env::current_exe().unwrap()).arg("a_missing_tool").env("PATH", "nowhere").output().unwrap();
        let said = String::from_utf8_lossy(&again.stdout);
        return assert!(said.contains("ok. 1 passed"), "{said}");
    }
    for (engine, package) in [(Engine::Icarus, "install iverilog"), (Engine::Verilator, "install verilator")] {
        assert_fails(run_scale(SCALE.testbench().engine(engine), 1), ErrorKind::Tool, &[package]);
    }
}

//! The testbench of a design for a card.

use crate::kernels::{add, event};
use crate::testbench::icarus;
use crate::*;
use std::fs;

/// Leaves the edge of the grid unwritten, and so writes parts of words.
#[kernel]
fn blend(grid: &[u16], gains: &[u16], out: &mut [u16], width: usize) {
    let at = (global_id(1) + 1) * width + global_id(0) + 1;
    out[at] = grid[at - width] ^ grid[at + width].wrapping_add(gains[at]);
}

fn export_blend(dir: &TempDir, config: &Config, [width, height]: [usize; 2]) -> Result<Exported> {
    let [grid, gains, mut out] = [7, 11, 13].map(|step| Vec::from_iter((0..width * height).map(|i| (step * i) as u16)));
    let range = NdRange::over([width - 2, height - 2]);
    blend::compile(config)?.testbench().export(dir, range, (&grid, &gains, &mut out, width))
}

#[track_caller]
fn assert_passes(dir: &TempDir, top: &str) {
    let (passed, said) = icarus(dir, &format!("{top}.v {top}_tb.v"));
    assert!(passed && said.starts_with(&format!("PASS {top}: ")), "{said}");
    let stalled = succeed(&mut command(dir, "vvp tb +stalls=7"));
    assert!(stalled.starts_with("PASS"), "{stalled}");
}

#[test]
#[ignore = "needs iverilog"]
fn it_passes_in_every_mode_and_on_two_fpgas() -> Result<()> {
    let src6 = |transfer| Config::default().card(Card::src6()).transfer(transfer);
    let slow_banks = Card::new("slow").link_words(1).banks(1).bank_latency(9);
    for (config, fpgas) in [
        (src6(Transfer::Staged), 1),
        (src6(Transfer::DualStream).stream_output(true), 1),
        (src6(Transfer::Gather).fpgas(2), 2),
        (Config::default().card(Card::pcie()).transfer(Transfer::Stream), 1),
        (Config::default().card(slow_banks).transfer(Transfer::Staged), 1),
    ] {
        let dir = folder();
        let exported = export_blend(&dir, &config, [23, 9])?;
        assert_eq!(exported.run().unwrap().transfers().unwrap().fpgas(), fpgas);
        assert_passes(&dir, "blend");
    }
    let dir = folder();
    event::compile(&src6(Transfer::Auto))?.testbench().export(&dir, NdRange::over(9), ())?;
    assert_passes(&dir, "event");
    Ok(())
}

#[test]
#[ignore = "needs iverilog"]
fn it_passes_with_buffers_larger_than_the_banks() -> Result<()> {
    let dir = folder();
    export_blend(&dir, &Config::default().card(Card::src6().bank_bytes(8 << 10)), [41, 103])?;
    let (passed, said) = icarus(&dir, "blend.v blend_tb.v");
    assert!(passed && said.starts_with("PASS"), "{said}");
    Ok(())
}

#[kernel]
fn add_to_even(bytes: &mut [u8]) {
    if global_id(0) % 2 == 0 {
        bytes[global_id(0)] += 1;
    }
}

#[test]
#[ignore = "needs iverilog"]
fn it_fails_loudly_on_other_hardware() -> Result<()> {
    let (dir, config) = (folder(), Config::default().card(Card::src6()).transfer(Transfer::Staged).name("add"));
    add::<1>::compile(&config)?.testbench().export(&dir, NdRange::over(21), (&mut [0x40; 23],))?;
    let assert_fails = |words: &str| {
        let (passed, said) = icarus(&dir, "add.v add_tb.v");
        assert!(!passed && said.contains("FAIL add") && said.contains(words) && !said.contains("PASS"), "{said}");
    };
    add::<2>::compile(&config)?.export(&dir)?;
    assert_fails("bytes[0] is 42, but should be 41");
    add_to_even::compile(&config)?.export(&dir)?;
    assert_fails("bytes[1] is 40, but should be 41");

    // The banks must be as slow as the design expects.
    add::<1>::compile(&config)?.export(&dir)?;
    let testbench = dir.path().join("add_tb.v");
    fs::write(&testbench, fs::read_to_string(&testbench).unwrap().replace("BANK_LATENCY = ", "BANK_LATENCY = 1 + "))
        .unwrap();
    assert_fails("bytes differ");
    Ok(())
}

#[test]
#[ignore = "needs verilator"]
fn verilator_runs_it() -> Result<()> {
    let dir = plain_folder();
    export_blend(&dir, &Config::default().card(Card::src6()).fpgas(2), [23, 9])?;
    let mut verilator = command(&dir, "verilator --binary --top-module blend_tb blend.v blend_tb.v -MAKEFLAGS");
    succeed(verilator.arg("OPT_FAST=-O0 OPT_GLOBAL=-O0"));
    let said = succeed(&mut Command::new(dir.path().join("obj_dir/Vblend_tb")));
    assert!(said.starts_with("PASS blend"), "{said}");
    Ok(())
}

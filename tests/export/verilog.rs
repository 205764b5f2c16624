//! The exported Verilog itself.

use crate::kernels::{event, lud, mix, saxpy, three_masters};
use crate::*;
use std::fs;

#[test]
fn inner_modules_carry_the_name_and_cite_the_source() -> Result<()> {
    let dir = folder();
    let text = fs::read_to_string(saxpy::compile(&Config::default().name("axpy"))?.export(&dir)?.verilog()).unwrap();
    let mut modules = text.lines().filter(|line| line.starts_with("module "));
    assert!(modules.next() == Some("module axpy(") && modules.all(|line| line.starts_with("module axpy__")));
    let line = include_str!("kernels.rs").lines().position(|line| line.contains("a * x[i] + y[i]")).unwrap() + 1;
    assert!(text.contains(&format!("kernels.rs:{line}")));
    Ok(())
}

#[test]
#[ignore = "needs verilator"]
fn it_is_lint_clean_with_one_waiver() -> Result<()> {
    let (dir, config) = (plain_folder(), Config::default());
    let exports = [
        lud::lud_diagonal::compile(&config)?.export(&dir)?,
        lud::lud_perimeter::compile(&config)?.export(&dir)?,
        lud::lud_internal::compile(&config)?.export(&dir)?,
        saxpy::compile(&three_masters().max_burst_beats(1).max_reads_in_flight(1))?.export(&dir)?,
        mix::compile(&config.clone().target_ii(4).name("vector"))?.export(&dir)?,
        event::compile(&config)?.export(&dir)?,
    ];
    for verilog in exports.iter().map(Exported::verilog) {
        assert_eq!(succeed(lint(&dir).arg(verilog)), "");
        let text = fs::read_to_string(verilog).unwrap();
        let waivers: Vec<_> = text.lines().filter(|line| line.contains("lint_")).collect();
        assert!(matches!(waivers[..], [line] if line.contains("output wire interrupt;")), "{waivers:?}");
    }
    Ok(())
}

#[test]
#[ignore = "needs verilator"]
fn it_is_lint_clean_on_a_card() -> Result<()> {
    let (dir, on) = (plain_folder(), |card| Config::default().card(card));
    let narrow = Card::new("narrow").link_words(1).banks(1);
    for config in [on(Card::src6()).fpgas(2).compute_units(2), on(Card::pcie()), on(narrow)] {
        succeed(lint(&dir).arg(saxpy::compile(&config)?.export(&dir)?.verilog()));
    }
    Ok(())
}

#[kernel]
fn table(input: &[u32], größe: u32, output: &mut [u32]) {
    let (wire, logic) = (global_id(0), größe + 1);
    output[wire] = input[wire] ^ logic;
}

#[test]
#[ignore = "needs iverilog and verilator"]
fn verilog_keywords_are_fine_as_names() -> Result<()> {
    let (design, dir) = (table::compile(&Config::default())?, plain_folder());
    design.testbench().engine(Engine::Icarus).verify(NdRange::over(2), (&[1, 2], 3, &mut [0; 2]))?;
    succeed(lint(&dir).args(["--top-module", "table"]).arg(design.export(&dir)?.verilog()));
    Ok(())
}

#[test]
#[ignore = "needs yosys"]
fn it_has_no_latch_or_loop() -> Result<()> {
    let dir = folder();
    lud::lud_perimeter::compile(&Config::default())?.export(&dir)?;
    let check = "hierarchy -check -top lud_perimeter; proc; flatten; check -assert; select -assert-none t:$dlatch";
    succeed(command(&dir, "yosys -q lud_perimeter.v -p").arg(check));
    Ok(())
}

//! The text of a small design, and random designs under the outside tools.

use crate::random_design::{random_design, stir};
use hdl_lib::estimate::estimate_area;
use hdl_lib::netlist::{Builder, Netlist, Wire};
use hdl_lib::parts::{Fifo, Stream};
use hdl_lib::sim::external::{Executable, Tool};
use hdl_lib::sim::{Model, Simulator};
use hdl_lib::target::Target;
use hdl_lib::verilog::{generate, top_name};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use std::process::Command;

fn large_cleared_ram() -> Netlist {
    let hw = Builder::new("cleared", "");
    let (marks, address) = (hw.cleared_ram("marks", 1, 10_000), hw.input("address", 14));
    marks.write(hw.input("sets", 1), address, hw.bit(true));
    hw.output("mark", marks.read(address));
    hw.finish().unwrap()
}

#[test]
fn a_large_ram_is_cleared_in_loops_that_quartus_takes() {
    let (text, mut cleared) = (generate(&large_cleared_ram()), 0);
    for line in text.lines().filter(|line| line.contains("for (at = 0;")) {
        let number = |before, after| line.split_once(before).unwrap().1.split_once(after).unwrap().0.parse::<u32>();
        let (first, words) = (number("marks[", " + at]").unwrap(), number("at < ", ";").unwrap());
        assert!(first == cleared && words <= 5000, "{line}");
        cleared += words;
    }
    assert_eq!(cleared, 10_000);
}

/// Two equal queues, a table between them, and a probe that must not show.
fn queues(depth: u32) -> Netlist {
    let hw = Builder::new("queues", "Two queues in a row");
    let input = Stream::new(hw.input("valid", 1), hw.input("data", 16));
    let first = Fifo::buffer("first", depth, input);
    let scaled = hw.module("scale", "kernel.rs:7", || {
        let factor = hw.rom("table", 4, &[3, 5]).read(first.data.bit(0)).named("größe");
        first.data.times(factor, 16)
    });
    let second = Fifo::buffer("second", depth, first.with_data(scaled));
    second.ready.drive(hw.input("taken", 1));
    hw.probe(second.data.is(77).named("only_probed"));
    [("ready", *input.ready), ("full", second.valid), ("result", second.data)]
        .into_iter()
        .for_each(|(name, wire)| hw.output(name, wire));
    hw.finish().unwrap()
}

#[test]
fn equal_modules_are_printed_once_and_probes_never() {
    let text = generate(&queues(4));
    assert_eq!(text.matches("endmodule").count(), 3);
    assert!(!text.contains("only_probed"));
    insta::assert_snapshot!(text);
}

/// Runs a tool on the design's text, and wants it to say nothing.
fn assert_silent(netlist: &Netlist, program: &str, arguments: &[&str]) {
    let file = tempfile::Builder::new().suffix(".v").tempfile().unwrap();
    std::fs::write(&file, generate(netlist)).unwrap();
    let output = Command::new(program).args(arguments).arg(file.path()).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr) + String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && said.is_empty(), "{said}");
}

#[test]
#[ignore = "needs verilator"]
fn verilator_finds_no_lint() {
    let lint = ["--lint-only", "-Wall", "-Wno-DECLFILENAME"];
    assert_silent(&queues(4), "verilator", &lint);
    assert_silent(&large_cleared_ram(), "verilator", &lint);
    // Random logic does compare with constants that decide the result.
    let lint = [&lint[..], &["-Wno-CMPCONST", "-Wno-UNSIGNED"]].concat();
    (0..8).for_each(|seed| assert_silent(&random_design(seed, 100, false), "verilator", &lint));
}

#[test]
#[ignore = "needs yosys"]
fn yosys_finds_no_fault_and_no_latch() {
    for netlist in (0..3).map(|seed| random_design(seed, 60, false)) {
        let script = format!(
            "hierarchy -check -top {}; proc; flatten; check -assert; select -assert-none t:$dlatch",
            top_name(&netlist)
        );
        assert_silent(&netlist, "yosys", &["-q", "-w", "Replacing memory", "-p", &script]);
    }
}

#[test]
#[ignore = "needs yosys"]
fn yosys_infers_block_and_lut_ram() {
    for (depth, cell) in [(1024, "DP16KD"), (16, "TRELLIS_DPR16X4")] {
        let script = format!("synth_ecp5 -top queues -run :map_ffram; select -assert-min 2 t:{cell}");
        assert_silent(&queues(depth), "yosys", &["-q", "-p", &script]);
    }
}

#[test]
#[ignore = "needs yosys"]
fn reset_costs_no_inverter_for_each_flip_flop() {
    let hw = Builder::new("chain", "");
    hw.output("late", hw.input("early", 32).delayed_state(1));
    let script = "synth_xilinx -noiopad -top chain; select -assert-min 32 t:FDRE; select -assert-max 3 t:INV t:LUT*";
    assert_silent(&hw.finish().unwrap(), "yosys", &["-q", "-p", script]);
}

#[test]
#[ignore = "needs yosys"]
fn yosys_and_the_estimate_merge_equal_registers_unless_they_are_replicas() {
    let hw = Builder::new("copies", "");
    let word = hw.input("word", 8);
    let [plain, state] = [Wire::delayed, Wire::delayed_state].map(|delayed| [(); 2].map(|()| delayed(word, 1)));
    hw.output("replicas", hw.concat(plain.into_iter().chain(state).map(Wire::kept_apart)));
    hw.output("merged", hw.concat([(); 2].map(|()| (!word).delayed(1))));
    let netlist = hw.finish().unwrap();
    assert_eq!(estimate_area(&netlist, Target::Ecp5).flip_flops, 5 * 8);
    // One more holds the reset.
    assert_silent(&netlist, "yosys", &["-q", "-p", "synth_ecp5 -top copies; select -assert-count 41 t:TRELLIS_FF"]);
}

fn assert_same_as_interpreter(tool: Tool, seed: u64, steps: usize) {
    let (netlist, mut random) = (random_design(seed, steps, true), SmallRng::seed_from_u64(seed));
    let mut process = Executable::build(tool, &netlist).unwrap().start().unwrap();
    let mut sims: [Simulator; 2] = [(); 2].map(|()| Model::interpreted(&netlist).start());
    for cycle in 0..40 {
        (0..3).for_each(|_| stir(&mut random, &netlist, &mut sims));
        let [reference, outside] = &mut sims;
        reference.clock();
        process.cycle(outside.pins_mut()).unwrap();
        for name in netlist.outputs.iter().map(|port| &port.name) {
            let pin = reference.port(name);
            assert!(outside.pins().is_known(pin), "{name} is X in cycle {cycle} of seed {seed}");
            let (got, expected) = (outside.pins().get_wide(pin), reference.pins().get_wide(pin));
            assert_eq!(got, expected, "{name} in cycle {cycle} of seed {seed}");
        }
    }
}

#[test]
#[ignore = "needs iverilog"]
fn icarus_agrees_with_the_interpreter() {
    (0..20).for_each(|seed| assert_same_as_interpreter(Tool::Icarus, seed, 120));
}

#[test]
#[ignore = "needs verilator"]
fn verilator_agrees_with_the_interpreter() {
    assert_same_as_interpreter(Tool::Verilator, 1, 400);
}

//! The DRAM model beside the controller that it stands for.

mod launches;
mod rig;

use launches::Comparison;
use rig::Outcome;

fn assert_within_a_tenth(comparisons: &[Comparison]) {
    for Comparison { launch, board, model, litedram } in comparisons {
        println!("{launch} on {board}: the model gives {model} cycles, and LiteDRAM {litedram}");
    }
    assert!(comparisons.iter().all(|pair| pair.model.abs_diff(pair.litedram) <= pair.litedram / 10));
}

#[test]
#[ignore = "needs verilator, g++ and LiteDRAM"]
fn streams_take_litedrams_cycles() -> Outcome<()> {
    launches::streams().map(|all| assert_within_a_tenth(&all))
}

#[test]
#[ignore = "needs verilator, g++ and LiteDRAM"]
fn tiles_take_litedrams_cycles() -> Outcome<()> {
    launches::tiles().map(|all| assert_within_a_tenth(&all))
}

#[test]
#[ignore = "needs verilator, g++ and LiteDRAM"]
fn gathers_and_scatters_take_litedrams_cycles() -> Outcome<()> {
    launches::indirect().map(|all| assert_within_a_tenth(&all))
}

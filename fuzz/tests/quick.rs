//! A short run on fixed seeds.

use sopencl_fuzz::{Runner, generate, is_graph};

fn assert_clean(seeds: impl Iterator<Item = u64> + Clone, icarus: bool) {
    let cases: Vec<_> = seeds.clone().map(|seed| generate(seed, icarus)).collect();
    let outcomes = Runner::new().and_then(|runner| runner.run(&cases)).unwrap();
    let report =
        |(seed, failure): (u64, Option<sopencl_fuzz::Failure>)| Some(format!("seed {seed}: {}", failure?.report));
    let reports: Vec<String> = seeds.zip(outcomes).filter_map(report).collect();
    assert!(reports.is_empty(), "{}", reports.join("\n\n"));
}

#[test]
fn hardware_agrees_with_rustc() {
    assert_clean(0..20, false);
}

#[test]
fn launches_over_parts_of_resident_buffers_agree_too() {
    let is_resident = |&seed: &u64| generate(seed, false).to_string().contains("board.buffer(");
    assert_clean((20..).filter(is_resident).take(4), false);
}

#[test]
fn graphs_of_tasks_agree_too() {
    assert_clean((20..).filter(|&seed| is_graph(seed)).take(8), false);
}

#[test]
#[ignore = "needs iverilog"]
fn icarus_agrees_too() {
    assert_clean(20..24, true);
}

#[test]
fn a_seed_gives_one_case() {
    assert_eq!(generate(7, false).to_string(), generate(7, false).to_string());
    assert_ne!(generate(7, false).to_string(), generate(8, false).to_string());
}

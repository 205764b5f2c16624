//! The applications of `examples/dwarfs`, each on a small problem.

#[path = "../../examples/dwarfs/applications/mod.rs"]
mod applications;
#[path = "../../examples/dwarfs/bench.rs"]
#[allow(dead_code)]
mod bench;

use applications::APPLICATIONS;
use bench::{Bench, Outcome, cycles_and_floor};
use sopencl::prelude::*;
use std::process::Command;

/// Runs the applications that `filter` picks, each of which checks its own answer.
fn solve(filter: impl Fn(&str) -> bool) -> Vec<Bench> {
    let solve = |application: &applications::Application| {
        let mut bench = Bench::new(true);
        (application.run)(&mut bench).unwrap_or_else(|failure| panic!("{}: {failure}", application.name));
        assert!(bench.runs().all(|run| (1..run.cycles()).contains(&run.floor().unwrap())), "{}", application.name);
        bench
    };
    APPLICATIONS.iter().filter(|application| filter(application.dwarf)).map(solve).collect()
}

/// Each test has a limit on cycles over floor. It is looser where a small problem is mostly the latency of launches.
macro_rules! dwarfs {
    ($($test:ident: $dwarf:literal within $limit:literal,)*) => {$(
        #[test]
        fn $test() {
            let ratio = |(cycles, floor)| cycles as f64 / floor as f64;
            let benches = solve(|dwarf| dwarf == $dwarf);
            let ratios: Vec<f64> = benches.iter().map(|bench| ratio(cycles_and_floor(bench.runs()))).collect();
            assert!(!ratios.is_empty() && ratios.iter().all(|&ratio| ratio < $limit), "{ratios:?}");
        }
    )*};
}

dwarfs! {
    dense_linear_algebra: "dense linear algebra" within 2.0,
    sparse_linear_algebra: "sparse linear algebra" within 1.3,
    spectral: "spectral" within 1.5,
    n_body: "n-body" within 1.3,
    structured_grid: "structured grid" within 3.5,
    unstructured_grid: "unstructured grid" within 1.5,
    map_reduce: "MapReduce" within 1.6,
    combinational_logic: "combinational logic" within 1.1,
    graph_traversal: "graph traversal" within 2.0,
    dynamic_programming: "dynamic programming" within 4.0,
    backtracking: "backtracking" within 2.5,
    graphical_models: "graphical models" within 1.3,
    finite_state_machines: "finite state machines" within 1.1,
}

#[test]
fn a_search_counts_the_launches_of_one_kernel_alone() -> Outcome {
    let program = applications::srad::run;
    let dram = Dram::arty_a7();
    let mut bench = Bench::new(true).on(Some(dram));
    program(&mut bench)?;
    let tally = &bench.kernels[1];
    // This leaves no room for a second lane.
    let found = (tally.fastest)(program, tally.design.estimate(Target::Ecp5), dram)?;
    assert_eq!((found.config(), found.cycles()), (&Config::default(), cycles_and_floor(&tally.runs).0));
    Ok(())
}

#[test]
#[ignore = "needs verilator"]
fn every_design_is_lint_clean() -> Outcome {
    let dir = tempfile::tempdir()?;
    for tally in solve(|_| true).iter().flat_map(|bench| &bench.kernels) {
        let exported = tally.design.export(dir.path())?;
        let flags = ["--lint-only", "-Wall", "-Wno-DECLFILENAME"];
        let output = Command::new("verilator").args(flags).arg(exported.verilog()).output()?;
        assert!(output.status.success(), "{}: {}", tally.name, String::from_utf8_lossy(&output.stderr));
    }
    Ok(())
}

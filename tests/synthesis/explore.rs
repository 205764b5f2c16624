//! The search, held to a plain run of the designs that it chooses.

use sopencl::{Result, prelude::*};

const ITEMS: usize = 2048;

#[kernel]
fn invert(x: &[u32], y: &mut [u32]) {
    y[global_id(0)] = !x[global_id(0)];
}

fn workload(design: &Design<invert>) -> Result<u64> {
    Ok(design.verify(NdRange::over(ITEMS), (&[7; ITEMS], &mut [0; ITEMS]))?.cycles())
}

fn explorer() -> Explorer<invert> {
    Explorer::new(invert::compile, &Config::default()).lanes([1, 2]).target_ii([1]).bus_bits([32, 64])
}

/// Stands in for a simulation where the cycles do not matter.
fn no_workload(_: &Design<invert>) -> Result<u64> {
    Ok(1000)
}

#[test]
fn the_front_trades_area_for_cycles() -> Result<()> {
    let found = explorer().run(workload)?;
    // Two lanes need two words a cycle from the bus, and the smallest ring hides this memory's latency.
    let plain = Config::default().cache_bytes(2048);
    let configs: Vec<Config> = found.front().iter().map(|candidate| candidate.config().clone()).collect();
    assert_eq!(configs.first(), Some(&plain.clone().bus_bits(32)), "{found}");
    assert_eq!(found.best()?.config(), &plain.lanes(2).bus_bits(64), "{found}");
    assert_eq!(found.best()?.cycles(), workload(&invert::compile(found.best()?.config())?)?);
    assert!(found.to_string().ends_with("12 designs: 6 ran, 0 over the budget, 6 pruned, 0 failed"), "{found}");

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("plots/front.svg");
    found.plot(&path)?;
    assert!(std::fs::read_to_string(&path).unwrap().contains("2, 1, 64, 2K (best)"));
    assert_eq!(found.plot(path.join("below a file.svg")).unwrap_err().kind(), ErrorKind::Io);
    Ok(())
}

#[test]
fn a_need_picks_the_smallest_design_that_meets_it() -> Result<()> {
    let found = explorer().bus_bits([64]).within_cycles(2 * ITEMS as u64).run(workload)?;
    assert_eq!(found.best()?.config(), &Config::default().bus_bits(64).cache_bytes(2048), "{found}");
    let error = explorer().within_cycles(999).run(no_workload)?.best().unwrap_err();
    assert!(error.to_string().ends_with("takes 1000 cycles"), "{error}");
    Ok(())
}

#[test]
fn a_budget_keeps_larger_designs_from_running() -> Result<()> {
    let budget = invert::compile(&Config::default().bus_bits(32))?.estimate(Target::Ecp5);
    let found = explorer().budget(budget).run(|design| {
        assert!(design.estimate(Target::Ecp5).fits(budget));
        no_workload(design)
    })?;
    assert_eq!(found.best()?.area(), budget);
    let error = explorer().budget(Area::default()).run(no_workload)?.best().unwrap_err();
    assert!(error.kind() == ErrorKind::Config && error.to_string().starts_with("no design fits"), "{error}");
    Ok(())
}

#[test]
fn bad_choices_and_failing_workloads_are_errors() {
    for bad in [explorer().lanes([]), explorer().lanes([3]), explorer().target_ii([0]), explorer().cache_bytes([100])] {
        assert_eq!(bad.run(no_workload).unwrap_err().kind(), ErrorKind::Config);
    }
    let one = explorer().lanes([1]).bus_bits([32]).cache_bytes([2048]);
    let error = one.run(|design| Ok(design.verify(NdRange::over(2), (&[1], &mut [0; 2]))?.cycles())).unwrap_err();
    assert!(error.kind() == ErrorKind::OutOfBounds && error.to_string().contains("bus_bits(32)"), "{error}");

    let hurried = |design: &Design<invert>| {
        Ok(design.testbench().max_cycles(10).simulate(NdRange::over(64), (&[1; 64], &mut [0; 64]))?.cycles())
    };
    assert_eq!(one.run(hurried).unwrap().best().unwrap_err().kind(), ErrorKind::Timeout);
}

#[test]
#[ignore = "needs yosys"]
fn synthesis_confirms_the_choice() -> Result<()> {
    let (best, synthesis) = explorer().lanes([1]).bus_bits([32]).run(no_workload)?.confirm()?;
    assert_eq!(best.config(), &Config::default().bus_bits(32).cache_bytes(2048));
    assert!(synthesis.area().luts > 0 && synthesis.clock_mhz().is_none(), "{synthesis}");
    Ok(())
}

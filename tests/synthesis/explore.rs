//! The search, held to a plain run of the designs that it chooses.

use hdl_lib::netlist::{Netlist, Node, Op};
use sopencl::{Result, prelude::*};
use std::sync::Mutex;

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
    assert!(found.to_string().ends_with("12 designs: 5 ran, 0 over the budget, 7 pruned, 0 failed"), "{found}");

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
fn the_fastest_design_fills_the_bus_and_no_more() -> Result<()> {
    let launched = Mutex::new(Vec::new());
    let found = Explorer::new(invert::compile, &Config::default()).lanes([1, 2, 4, 8, 16]).bus_bits([64]).fastest(
        |design| {
            launched.lock().unwrap().push(design.estimate(Target::Ecp5).luts);
            workload(design)
        },
    )?;
    let best = found.best()?;
    assert_eq!(best.to_string(), "lanes(2).bus_bits(64)", "{found}");
    assert_eq!(best.cycles(), workload(&invert::compile(best.config())?)?);
    let slowest = invert::compile(&Config::default().bus_bits(64))?.estimate(Target::Ecp5).luts;
    assert!(!launched.lock().unwrap().contains(&slowest), "one lane ran, though its floor rules it out");
    Ok(())
}

#[test]
fn both_searches_run_on_a_dram_with_a_bus_of_its_width() -> Result<()> {
    let dram = Dram::arty_a7().word_bits(64);
    let explorer = Explorer::new(invert::compile, &Config::default()).lanes([2]).target_ii([1]).dram(dram);
    for found in [explorer.fastest(workload)?, explorer.run(workload)?] {
        let best = found.best()?;
        assert!(best.to_string().starts_with("lanes(2).bus_bits(64)"), "{found}");
        let design = invert::compile(best.config())?;
        let run = design.testbench().dram(dram).verify(NdRange::over(ITEMS), (&[7; ITEMS], &mut [0; ITEMS]))?;
        assert_eq!(best.cycles(), run.cycles());
        assert!(best.cycles() > workload(&design)?, "reads and writes share a DRAM's time");
    }
    Ok(())
}

#[test]
fn a_deadlock_does_not_pass_for_a_slow_design() -> Result<()> {
    fn broken_on_four_lanes(config: &Config) -> Result<Design<invert>> {
        let design = invert::compile(config)?;
        let mut accelerator = design.accelerator().clone();
        if design.report().to_string().contains(": 4 lanes") {
            let Netlist { nodes, outputs, .. } = &mut accelerator.netlist;
            let port = outputs.iter_mut().find(|output| output.name == "m_axi_gmem_arvalid").unwrap();
            port.net = nodes.push(Node { op: Op::Constant(0), ..nodes[port.net].clone() });
        }
        Ok(Design::new(accelerator))
    }
    let explorer = Explorer::new(broken_on_four_lanes, &Config::default());
    let found = explorer.lanes([4, 8]).target_ii([4]).bus_bits([256]).cache_bytes([2048]).fastest(workload)?;
    assert!(found.best().is_ok() && found.to_string().contains("is deadlocked"), "{found}");
    Ok(())
}

#[test]
fn a_slower_design_is_cut_short_across_launches() -> Result<()> {
    // The floor does not count the interval, so it rules out neither design.
    let explorer = explorer().lanes([4, 8]).target_ii([4]).bus_bits([256]).cache_bytes([2048]);
    let launches = Mutex::new(Vec::new());
    let found = explorer.fastest(|design| {
        (0..4).try_for_each(|_| {
            let cycles = workload(design);
            launches.lock().unwrap().push(cycles.as_ref().map_err(|error| error.kind()).copied());
            cycles.map(drop)
        })
    })?;
    let launches = launches.into_inner().unwrap();
    assert_eq!(found.best()?.cycles(), launches[..4].iter().flatten().sum::<u64>());
    assert_eq!(launches[6..], [Err(ErrorKind::Timeout)], "{launches:?}");
    Ok(())
}

#[test]
fn a_design_whose_lanes_are_idle_is_not_followed_to_its_end() -> Result<()> {
    let slow = Dram::arty_a7().t_ccd(100);
    let explorer = Explorer::new(invert::compile, &Config::default()).lanes([1, 2, 4]).cache_bytes([2048]).dram(slow);
    let ends = Mutex::new(Vec::new());
    let found = explorer.fastest(|design| {
        let cycles = workload(design);
        ends.lock().unwrap().push(cycles.is_ok());
        cycles
    })?;
    assert_eq!(ends.into_inner().unwrap()[..3], [false, false, true]);
    assert!(found.best()?.to_string().starts_with("lanes(1)"), "{found}");
    Ok(())
}

#[test]
fn the_fastest_design_is_verified_whatever_the_workload_calls() {
    #[kernel]
    fn racy(y: &mut [u32]) {
        y[0] = global_id(0) as u32;
    }
    let workload = |design: &Design<racy>| design.simulate(NdRange::over(4), (&mut [0],));
    assert!(workload(&racy::compile(&Config::default()).unwrap()).is_ok());
    let error = Explorer::new(racy::compile, &Config::default()).lanes([1]).fastest(workload).unwrap_err();
    assert_eq!(error.kind(), racy::run_native(NdRange::over(4), (&mut [0],)).unwrap_err().kind(), "{error}");
}

#[test]
fn a_search_for_speed_says_why_it_has_no_answer() -> Result<()> {
    let errors = [
        (explorer().fastest(no_workload).unwrap_err(), "must launch"),
        (explorer().within_cycles(9).fastest(workload).unwrap_err(), "call `run`"),
        (explorer().dram(Dram::arty_a7().word_bits(3)).fastest(workload).unwrap_err(), "word_bits(3)"),
        (explorer().budget(Area::default()).fastest(workload)?.best().unwrap_err(), "no design fits"),
    ];
    for (error, words) in errors {
        assert!(error.kind() == ErrorKind::Config && error.to_string().contains(words), "{error}");
    }
    Ok(())
}

#[test]
#[ignore = "needs yosys"]
fn synthesis_confirms_the_choice() -> Result<()> {
    let (best, synthesis) = explorer().lanes([1]).bus_bits([32]).run(no_workload)?.confirm()?;
    assert_eq!(best.config(), &Config::default().bus_bits(32).cache_bytes(2048));
    assert!(synthesis.area().luts > 0 && synthesis.clock_mhz().is_none(), "{synthesis}");
    Ok(())
}

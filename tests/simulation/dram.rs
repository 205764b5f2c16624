//! Runs on the DRAM model, and what their profiles say.

use crate::*;

#[kernel]
fn gather(x: &[u32], at: &[u32], y: &mut [u32]) {
    y[global_id(0)] += x[at[global_id(0)] as usize];
}

fn run_gather(bench: Testbench<'_, gather>, stride: u32) -> Result<Run> {
    let x: Vec<u32> = (0..1 << 14).collect();
    let at: Vec<u32> = (0..500).map(|i| i * stride % (1 << 14)).collect();
    let mut y = vec![1; at.len()];
    let run = bench.verify(NdRange::new(at.len(), 50), (&x, &at, &mut y))?;
    assert_eq!(y, Vec::from_iter(at.iter().map(|at| at + 1)));
    Ok(run)
}

#[test]
fn the_profile_counts_bursts_rows_and_turnarounds() -> Result<()> {
    let design = scale::compile(&Config::default().max_burst_beats(1))?;
    let ideal = run_scale(design.testbench(), 1024)?;
    let profile = ideal.profile();
    assert_eq!((profile.mean_read_burst(), profile.mean_write_burst()), (Some(1.0), Some(1.0)));
    assert_eq!((profile.row_misses(), profile.turnarounds(), profile.share_of_peak()), (None, None, None));

    // The input fills one row and the output four, each in a bank of its own.
    let run = run_scale(design.testbench().dram(Dram::arty_a7().t_refi(u32::MAX)), 1024)?;
    let profile = run.profile();
    assert_eq!(profile.row_misses(), Some(5));
    assert!(profile.turnarounds().is_some_and(|count| (1..=2 * 128).contains(&count)), "{profile}");
    assert_eq!(profile.share_of_peak(), Some(10_240.0 / (16.0 * run.cycles() as f64)));
    let text = profile.to_string();
    assert!(
        ["128 beats in 128 bursts", "5 row misses", "of its peak"].iter().all(|words| text.contains(words)),
        "{text}"
    );
    Ok(())
}

#[test]
fn scattered_reads_cost_rows_and_time() -> Result<()> {
    let design = gather::compile(&Config::default())?;
    let near = run_gather(design.testbench().dram(Dram::arty_a7()), 1)?;
    let far = run_gather(design.testbench().dram(Dram::arty_a7()), 4999)?;
    assert!(far.profile().row_misses() > near.profile().row_misses(), "{}\n{}", far.profile(), near.profile());
    assert!(far.cycles() > near.cycles());
    Ok(())
}

#[test]
fn any_bus_runs_on_any_dram() -> Result<()> {
    let narrow = Dram::versa_ecp5().word_bits(16).banks(1).row_bytes(256).t_refi(210);
    let wide = Dram::arty_a7().word_bits(1024).banks(64).t_ccd(40).write_latency(0);
    for config in
        [Config::default().bus_bits(32), Config::default().bus_bits(512).compute_units(3).master_per_unit(true)]
    {
        let design = gather::compile(&config)?;
        for (seed, dram) in (0..).zip([Dram::arty_a7(), narrow, wide]) {
            let run = run_gather(design.testbench().dram(dram), 37)?;
            assert!(run.profile().share_of_peak().is_some_and(|share| share <= 1.0), "{}", run.profile());
            run_gather(design.testbench().dram(dram).random_stalls(seed), 37)?;
        }
    }
    Ok(())
}

#[test]
fn a_dram_that_cannot_be_is_refused() {
    let arty = Dram::arty_a7();
    for (dram, words) in [
        (arty.banks(6), ["`banks(6)`", "power of two"]),
        (arty.word_bits(0), ["`word_bits(0)`", "from 16 to 1024"]),
        (arty.t_rp(u32::MAX), ["`t_rp(", "from 1 to 255"]),
        (arty.t_rfc(500), ["`t_refi(782)`", "at least 1064"]),
    ] {
        assert_fails(run_scale(SCALE.testbench().dram(dram), 1), ErrorKind::Config, &words);
    }
    assert_fails(run_scale(SCALE.testbench().dram(arty).read_latency(9), 1), ErrorKind::Config, &["read_latency"]);
}

#[test]
fn a_card_has_no_dram() -> Result<()> {
    let design = scale::compile(&Config::default().card(Card::src6()))?;
    assert_fails(run_scale(design.testbench().dram(Dram::arty_a7()), 1), ErrorKind::Config, &["`dram`", "card"]);
    Ok(())
}

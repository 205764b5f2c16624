//! Designs for ports with limits, which the simulated memory holds them to.

use crate::throughput::kernels::saxpy;
use sopencl::{Result, prelude::*};

fn run_saxpy(bench: Testbench<'_, saxpy>, n: usize) -> Result<Run> {
    let (x, mut y): (Vec<_>, Vec<_>) = (0..n).map(|i| (i as f32, 0.5)).unzip();
    bench.verify(NdRange::over(n), (3.0, &x, &mut y))
}

#[test]
fn eight_reads_keep_a_zynq_port_busy() -> Result<()> {
    let zynq = Config::default().bus_bits(64).address_bits(32).max_burst_beats(16).max_reads_in_flight(8);
    let design = saxpy::compile(&zynq)?;
    run_saxpy(design.testbench().random_stalls(1), 3000)?;
    let cycles = run_saxpy(design.testbench(), 3000)?.cycles();
    assert!((3000..3200).contains(&cycles), "{cycles}");
    Ok(())
}

#[test]
fn one_read_of_one_beat_waits_out_each_latency() -> Result<()> {
    let design = saxpy::compile(&Config::default().max_burst_beats(1).max_reads_in_flight(1))?;
    let run = run_saxpy(design.testbench().read_latency(50), 200)?;
    assert!(run.bytes_read() == 1600 && run.cycles() > 100 * 50, "{run:?}");
    Ok(())
}

#[kernel]
fn tally(keys: &[u32], totals: &mut [u64]) {
    atomic_add(&mut totals[keys[global_id(0)] as usize], 0x1_8000_0001);
}

#[test]
fn an_atomic_may_be_longer_than_a_burst() -> Result<()> {
    let design = tally::compile(&Config::default().bus_bits(32).cache_bytes(1024).max_burst_beats(1))?;
    let keys: Vec<u32> = (0..600).map(|i| i * i % 401).collect();
    design.testbench().random_stalls(3).verify(NdRange::over(600), (&keys, &mut [7; 401])).map(drop)
}

#[test]
fn buffers_may_fill_the_address_space_but_not_more() -> Result<()> {
    let design = saxpy::compile(&Config::default().address_bits(16))?;
    run_saxpy(design.testbench().random_stalls(2), 8192)?;
    let error = run_saxpy(design.testbench(), 8193).unwrap_err();
    assert!(error.kind() == ErrorKind::Launch && error.to_string().contains("address_bits(16)"), "{error}");
    Ok(())
}

#[test]
fn a_limit_out_of_range_is_an_error() {
    let config = Config::default;
    for wrong in [
        config().address_bits(15),
        config().address_bits(65),
        config().max_burst_beats(0),
        config().max_reads_in_flight(0),
        config().memory_latency(0),
        config().memory_latency(1025),
    ] {
        assert_eq!(saxpy::compile(&wrong).unwrap_err().kind(), ErrorKind::Config);
    }
}

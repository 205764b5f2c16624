//! Kernels and launches that suit a card badly.

use crate::common::*;
use sopencl::{Result, prelude::*};

/// Between them they use every path of the hardware. `Auto` has the hardware of `Gather`.
fn configs() -> [Config; 3] {
    [on_src6(Staged), on_src6(DualStream).stream_output(true), on_src6(Gather)]
}

#[kernel]
fn shuffle(from: &[u32], to: &[u32], x: &[u16], out: &mut [u16]) {
    let i = global_id(0);
    out[to[i] as usize] = x[from[i] as usize];
}

#[test]
fn indirect_arrays_are_staged_and_the_rest_stream() -> Result<()> {
    let from: Vec<u32> = words(701, 1).iter().map(|word| word % 999).collect();
    let to: Vec<u32> = (0..701).map(|i| i * 37 % 1501).collect();
    let x: Vec<u16> = words(999, 2).into_iter().map(|word| word as u16).collect();
    for config in configs() {
        let design = shuffle::compile(&config)?;
        let run =
            design.testbench().random_stalls(1).verify(NdRange::over(701), (&from, &to, &x, &mut vec![7; 1501]))?;
        assert_explains(&run, "staged in, as an index comes from memory");
        assert!(design.report().to_string().contains("`out`, from the card: is staged, as an index comes from memory"));
        assert_eq!(run.bytes_read(), 2 * 2808 + 2000);
    }
    Ok(())
}

#[kernel]
fn sift(x: &[u8], weights: &[u64], out: &mut [u8]) {
    let i = global_id(0);
    if x[i] > 100 {
        out[i] = x[i] ^ weights[i] as u8;
    }
}

#[test]
fn unwritten_bytes_keep_the_hosts_values_at_any_length() -> Result<()> {
    for config in configs() {
        let design = sift::compile(&config)?;
        for n in [0, 1, 7, 9, 1023, 1025, 2301] {
            let (x, weights) = (Vec::from_iter(words(n, 1).into_iter().map(|word| word as u8)), longs(n, 2));
            let mut out = Vec::from_iter((0..n + 5).map(|i| i as u8));
            let run = design.testbench().random_stalls(n as u64).verify(NdRange::over(n), (&x, &weights, &mut out))?;
            assert_eq!(run.bytes_read() as usize, n.next_multiple_of(8) + 8 * n);
        }
    }
    Ok(())
}

#[kernel]
fn divide(x: &[u32], divisors: &[u32], out: &mut [u32]) {
    let i = global_id(0);
    out[i] = x[i] / divisors[i];
}

#[test]
fn a_fault_in_mid_stream_names_its_line_and_changes_nothing() -> Result<()> {
    let (x, mut divisors, mut out) = (words(6000, 1), vec![3; 6000], vec![9; 6000]);
    divisors[2500] = 0;
    let design = divide::compile(&on_small_card(Auto))?;
    let bench = design.testbench().random_stalls(2);
    assert_fails(bench.simulate(NdRange::over(6000), (&x, &divisors, &mut out)), ErrorKind::Arithmetic, "awkward.rs");
    assert_fails(bench.simulate(NdRange::over(6000), (&x[..2000], &divisors, &mut out)), ErrorKind::OutOfBounds, "`x`");
    assert_fails(bench.simulate(NdRange::over(5), (&x, &divisors, &mut [])), ErrorKind::OutOfBounds, "`out`");
    assert_fails(
        bench.max_cycles(500).simulate(NdRange::over(2000), (&x, &divisors, &mut out)),
        ErrorKind::Timeout,
        "500",
    );
    assert!(out.iter().all(|&value| value == 9));
    Ok(())
}

#[test]
fn without_bounds_checks_the_card_refuses_a_stray_access() -> Result<()> {
    let design = accumulate::compile(&on_src6(Auto).bounds_checks(false))?;
    for (x, y) in [(400, 602), (602, 400), (602, 601)] {
        assert_fails(
            design.simulate(NdRange::over(602), (&words(x, 1), &mut words(y, 2))),
            ErrorKind::OutOfBounds,
            "outside",
        );
    }
    design.verify(NdRange::over(601), (&words(601, 1), &mut words(601, 2))).map(drop)
}

#[test]
fn groups_with_barriers_stream_on_several_compute_units() -> Result<()> {
    for config in [Config::default().lanes(4), Config::default().compute_units(3)] {
        let design = reverse_groups::compile(&config.card(small_card()))?;
        let run =
            design.testbench().random_stalls(3).verify(NdRange::over(4800), (&words(4800, 1), &mut vec![0; 4800]))?;
        assert_explains(&run, "through a window");
    }
    Ok(())
}

#[test]
fn atomics_stay_in_their_bank_while_the_input_streams() -> Result<()> {
    let design = histogram::compile(&on_small_card(Auto).fpgas(2))?;
    let run = design.verify(NdRange::over(5000), (&words(5000, 1), &mut vec![1; 512]))?;
    assert_explains(&run, "as atomics need one memory");
    Ok(())
}

#[kernel(group = [1])]
fn mark(places: &[u32], out: &mut [u32]) {
    for i in 0..places.len() / 2 {
        out[places[2 * i] as usize % 300] = i as u32;
        out[places[2 * i + 1] as usize % 300] = !i as u32;
    }
}

#[test]
fn an_output_behind_a_write_back_cache_is_not_sent() -> Result<()> {
    let design = mark::compile(&on_src6(Auto))?;
    assert!(design.report().to_string().contains("write-back cache"), "{}", design.report());
    let run = design.verify(NdRange::single(), (&words(400, 1), &mut words(301, 2)))?;
    assert_eq!(run.bytes_read(), 1600);
    Ok(())
}

#[kernel]
fn mirror(x: &[u64], unused: &[u64], out: &mut [u64]) {
    let i = global_id(0);
    out[i] = x[x.len() - 1 - i] ^ unused.len() as u64;
}

#[test]
fn a_mode_with_nothing_to_stream_is_staged() -> Result<()> {
    let design = mirror::compile(&on_src6(DualStream))?;
    let run = design.verify(NdRange::over(500), (&longs(500, 1), &longs(900, 2), &mut vec![0; 500]))?;
    assert_eq!((transfers(&run).mode(), run.bytes_read()), (Staged, 4000));
    assert_explains(&run, "as the first iterations need all of it");
    Ok(())
}

#[kernel]
fn only_checks(limit: usize) {
    assert!(global_id(0) < limit);
}

#[test]
fn a_kernel_needs_no_buffer() -> Result<()> {
    let design = only_checks::compile(&on_src6(Auto).fpgas(2))?;
    assert_eq!(design.verify(NdRange::over(100), (100,))?.bytes_read(), 0);
    assert_fails(design.simulate(NdRange::over(100), (99,)), ErrorKind::Panic, "awkward.rs");
    Ok(())
}

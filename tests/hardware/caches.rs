//! Caches and preloads. On the DRAM, a burst to another row costs eleven cycles before its first beat.

use crate::common::{assert_near_floor, below, floats, words};
use sopencl::{Result, prelude::*};

#[track_caller]
fn assert_reports(report: impl ToString, line: &str) {
    let report = report.to_string();
    assert!(report.contains(line), "no `{line}` in\n{report}");
}

#[kernel]
fn spmv(values: &[f32], columns: &[u32], starts: &[u32], x: &[f32], y: &mut [f32]) {
    let row = global_id(0);
    let mut sum = 0.0;
    for j in starts[row] as usize..starts[row + 1] as usize {
        sum += values[j] * x[columns[j] as usize];
    }
    y[row] = sum;
}

#[test]
fn ragged_rows_that_take_turns_come_in_blocks() -> Result<()> {
    let mut starts = vec![0];
    below(100, 400, 1).iter().for_each(|length| starts.push(starts[starts.len() - 1] + length));
    let entries = starts[100] as usize;
    let (values, columns) = (floats(entries, 2), below(entries, 2000, 3));
    let (x, mut y) = (floats(2000, 4), vec![0.0; 100]);
    // The usual cache only just holds a block of each of these long rows.
    for (config, slack) in [(Config::default(), entries / 2), (Config::default().cache_bytes(32 << 10), entries / 3)] {
        let design = spmv::compile(&config)?;
        assert_reports(design.report(), "in blocks of 16 bus words");
        let on_dram = design.testbench().dram(Dram::arty_a7());
        let run = on_dram.verify(NdRange::over(100), (&values, &columns, &starts, &x, &mut y))?;
        assert_near_floor(&run, entries, slack);
    }
    Ok(())
}

#[kernel]
fn gather(table: &[u32], keys: &[u32], out: &mut [u32]) {
    out[global_id(0)] = table[keys[global_id(0)] as usize];
}

#[test]
fn a_table_that_fits_comes_in_blocks_and_a_large_one_in_words() -> Result<()> {
    let design = gather::compile(&Config::default().cache_bytes(32 << 10))?;
    let (table, keys, mut out) = (words(8192, 1), below(8000, 8192, 2), vec![0; 8000]);
    let run = design.testbench().dram(Dram::arty_a7()).verify(NdRange::over(8000), (&table, &keys, &mut out))?;
    // Each of the table's 256 blocks takes 20 cycles.
    assert_near_floor(&run, 8000, 256 * 20 + 500);
    assert_eq!(run.bytes_read(), 4 * (8192 + 8000));

    let (table, keys) = (words(1 << 18, 1), below(8000, 1 << 18, 2));
    let run = design.verify(NdRange::over(8000), (&table, &keys, &mut out))?;
    assert!(run.bytes_read() <= (16 + 4) * 8000 + 4096, "{}", run.profile());
    Ok(())
}

#[kernel]
fn substitute(table: &[u32], keys: &[u8], out: &mut [u32]) {
    out[global_id(0)] = table[keys[global_id(0)] as usize];
}

#[test]
fn a_table_with_a_byte_for_its_index_is_preloaded() -> Result<()> {
    let design = substitute::compile(&Config::default())?;
    assert_reports(design.report(), "preloaded into 1 KiB");
    // Only the part that an index can reach is read, and nothing beyond a shorter table.
    for length in [1000, 256, 100, 4] {
        let keys: Vec<u8> = below(2000, length.min(256), 2).into_iter().map(|key| key as u8).collect();
        let (table, mut out) = (words(length as usize, 1), vec![0; 2000]);
        let run = design.testbench().dram(Dram::arty_a7()).verify(NdRange::over(2000), (&table, &keys, &mut out))?;
        assert_eq!(run.bytes_read(), 2000 + 4 * u64::from(length.min(256)));
        assert_near_floor(&run, 2000, 400);
    }
    Ok(())
}

#[kernel(group = [8])]
fn decode(table: &[u16; 24], keys: &[u32], out: &mut [u16]) {
    out[global_id(0)] = table[keys[global_id(0)] as usize];
}

#[test]
fn an_array_is_preloaded_by_its_type_and_still_checked() -> Result<()> {
    let design = decode::compile(&Config::default().lanes(2))?;
    assert_reports(design.report(), "preloaded into 48 bytes");
    let table: [u16; 24] = std::array::from_fn(|key| 1000 + 7 * key as u16);
    let (mut keys, mut out) = (below(64, 24, 1), vec![0; 64]);
    design.verify(NdRange::new(64, 8), (&table, &keys, &mut out))?;
    keys[40] = 24;
    let error = design.simulate(NdRange::new(64, 8), (&table, &keys, &mut out)).unwrap_err();
    assert_eq!(error.kind(), sopencl::prelude::ErrorKind::OutOfBounds);
    Ok(())
}

#[kernel]
fn mix(x: &[u32], factors: &[u32], first: usize, out: &mut [u32]) {
    let x = x[global_id(0)];
    out[global_id(0)] = (factors[first] & x) ^ (factors[first + 1] & x >> 1) ^ (factors[first + 5] & x >> 2);
}

#[test]
fn loads_outside_the_loops_go_straight_to_registers() -> Result<()> {
    let design = mix::compile(&Config::default())?;
    assert_reports(design.report(), "read once into registers");
    let (x, factors, mut out) = (words(40, 1), words(20, 2), vec![0; 40]);
    for first in [0, 3, 14] {
        design.verify(NdRange::over(40), (&x, &factors, first, &mut out))?;
    }
    Ok(())
}

#[kernel]
fn histogram(pixels: &[u8], bins: &mut [u32]) {
    atomic_add(&mut bins[pixels[global_id(0)] as usize], 1);
}

#[test]
fn the_bins_of_a_histogram_come_and_go_in_bursts() -> Result<()> {
    let design = histogram::compile(&Config::default())?;
    assert_reports(design.report(), "write-back cache of 2 KiB");
    let pixels: Vec<u8> = words(2000, 1).into_iter().map(|word| word as u8).collect();
    let mut bins = words(256, 2).into_iter().map(|word| word / 2).collect::<Vec<_>>();
    let run = design.testbench().dram(Dram::arty_a7()).verify(NdRange::over(2000), (&pixels, &mut bins))?;
    let profile = run.profile();
    assert!(profile.mean_read_burst() > Some(12.0) && profile.mean_write_burst() > Some(12.0), "{profile}");
    Ok(())
}

#[kernel(group = [1])]
fn echo(samples: &mut [u32], delay: usize) {
    for i in delay..samples.len() {
        samples[i] = samples[i].wrapping_add(samples[i - delay]);
    }
}

#[test]
fn a_loop_in_place_fetches_blocks_only_from_a_slow_memory() -> Result<()> {
    let design = echo::compile(&Config::default())?;
    let mut samples = words(12_000, 1);
    let run = design.testbench().dram(Dram::arty_a7()).verify(NdRange::single(), (&mut samples, 3000))?;
    assert_near_floor(&run, 9000, 10_000);
    assert!(run.profile().mean_write_burst() > Some(12.0), "{}", run.profile());
    assert_near_floor(&design.verify(NdRange::single(), (&mut samples, 3000))?, 9000, 4500);
    Ok(())
}

#[kernel(group = [1])]
fn mismatch(a: &[u32], b: &[u32], out: &mut [u32]) {
    let mut i = 0;
    while a[i] == b[i] {
        i += 1;
    }
    out[0] = i as u32;
}

#[test]
fn two_scans_that_the_data_ends_keep_up() -> Result<()> {
    let (a, mut b, mut out) = (words(5001, 1), words(5001, 1), vec![0]);
    b[5000] ^= 1;
    let design = mismatch::compile(&Config::default())?;
    let run = design.testbench().dram(Dram::arty_a7()).verify(NdRange::single(), (&a, &b, &mut out))?;
    assert_eq!(out, [5000]);
    assert_near_floor(&run, 5000, 500);
    Ok(())
}

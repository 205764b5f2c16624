//! Queues that are sized from need, slices that stall, and the forms of counters.

use crate::common::*;
use sopencl::{Result, prelude::*};

#[kernel]
fn gather(places: &[u32], table: &[u32], out: &mut [u32]) {
    let i = global_id(0);
    out[i] = table[places[i] as usize] ^ i as u32;
}

#[test]
fn a_far_memory_is_hidden_where_it_is_expected() -> Result<()> {
    let (places, table) = (below(4000, 1 << 18, 1), words(1 << 18, 2));
    let cycles = |config: Config| {
        let design = gather::compile(&config)?;
        let bench = design.testbench().read_latency(160);
        bench.verify(NdRange::over(4000), (&places, &table, &mut [0; 4000])).map(|run| run.cycles())
    };
    let (near, far) = (cycles(Config::default().memory_latency(1))?, cycles(Config::default().memory_latency(160))?);
    assert!(far * 5 < near * 4, "{far} cycles against {near}");
    Ok(())
}

/// Its rows start anywhere and may be empty. Every slice is short enough to stall.
#[kernel]
fn row_sums(starts: &[u32], values: &[u32], sums: &mut [u32]) {
    let mut sum = 0u32;
    for at in (starts[global_id(0)]..starts[global_id(0) + 1]).step_by(3) {
        sum = sum.wrapping_add(values[at as usize] ^ at);
    }
    sums[global_id(0)] = sum;
}

fn run_row_sums(bench: Testbench<'_, row_sums>, rows: usize) -> Result<Run> {
    let mut starts = below(rows + 1, 4 * rows as u32, 3);
    starts.sort_unstable();
    bench.verify(NdRange::over(rows), (&starts, &words(4 * rows, 4), &mut vec![0; rows]))
}

#[test]
fn slices_that_stall_are_smaller_and_give_the_same() -> Result<()> {
    let [stalling, running] = [110, 111].map(|mhz| row_sums::compile(&Config::default().clock_mhz(mhz)));
    let designs = [stalling?, running?];
    for design in &designs {
        run_row_sums(design.testbench().random_stalls(5), 300)?;
    }
    let [stalling, running] = designs.map(|design| design.estimate(Target::Ecp5).luts);
    assert!(stalling + 100 < running, "{stalling} LUTs against {running}");
    Ok(())
}

#[test]
#[ignore = "needs iverilog"]
fn no_unknown_bit_leaves_a_slice_that_stalls() -> Result<()> {
    let design = row_sums::compile(&Config::default())?;
    run_row_sums(design.testbench().engine(Engine::Icarus), 20).map(drop)
}

/// The sum needs its carried value only after the division.
#[kernel]
fn harmonic(sums: &mut [f32], terms: u32) {
    let mut sum = 0.0;
    for term in 0..terms {
        sum += global_id(0) as f32 / (term + 1) as f32;
    }
    sums[global_id(0)] = sum;
}

#[test]
fn only_the_recurrence_itself_is_hidden_by_taking_turns() -> Result<()> {
    let design = harmonic::compile(&Config::default())?;
    assert!(design.report().to_string().contains("interleaves up to 8 instances"), "{}", design.report());
    assert_near_floor(&design.verify(NdRange::over(64), (&mut [0.0; 64], 50))?, 64 * 50, 300);
    Ok(())
}

/// A group's range of work-items may be empty, and so then is the loop in them.
#[kernel(group = [4])]
fn triangle(a: &[f32], sums: &mut [f32], n: usize) {
    let mut sum = 0.0;
    if local_id(0) < group_id(0) % 3 {
        for k in 0..n {
            sum += a[k] * global_id(0) as f32;
        }
    }
    sums[global_id(0)] = sum;
    barrier();
}

#[test]
fn empty_instances_keep_their_place_among_even_ones() -> Result<()> {
    let design = triangle::compile(&Config::default())?;
    design.testbench().random_stalls(6).verify(NdRange::new(48, 4), (&floats(9, 7), &mut [1.0; 48], 9)).map(drop)
}

//! Loads that address generators fetch ahead, and stores that gather, on DRAM.

use crate::common::*;
use sopencl::{Result, prelude::*};

/// Holds a run on DRAM within `percent` of `floor`.
#[track_caller]
fn assert_within(run: &Run, floor: u64, percent: u64) {
    let profile = run.profile();
    assert!(run.cycles() <= floor * (100 + percent) / 100, "{} cycles against {floor}\n{profile}", run.cycles());
}

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_id(0);
    y[i] = a * x[i] + y[i];
}

#[test]
fn streams_move_in_whole_bursts() -> Result<()> {
    let (x, mut y) = (floats(1 << 15, 1), floats(1 << 15, 2));
    for (config, floor, percent, beats) in [
        (Config::default(), 1 << 15, 3, 16.0),
        (Config::default().lanes(4), 3 << 13, 30, 16.0),
        (Config::default().lanes(4).max_burst_beats(256), 3 << 13, 30, 64.0),
    ] {
        let design = saxpy::compile(&config)?;
        let run = design.testbench().dram(Dram::arty_a7()).verify(NdRange::over(1 << 15), (3.0, &x, &mut y))?;
        assert_within(&run, floor, percent);
        assert!(run.profile().mean_read_burst() > Some(0.95 * beats));
        assert!(run.profile().mean_write_burst() > Some(0.5 * beats));
    }
    Ok(())
}

#[kernel]
fn jacobi(u: &[f32], next: &mut [f32], n: usize) {
    let (x, y) = (global_id(0), global_id(1));
    let at = y * n + x;
    let inside = x > 0 && y > 0 && x < n - 1 && y < global_size(1) - 1;
    next[at] = if inside { 0.25 * (u[at - 1] + u[at + 1] + u[at - n] + u[at + n]) } else { u[at] };
}

#[test]
fn a_stencil_reads_each_row_once() -> Result<()> {
    let (u, mut next) = (floats(500 * 60, 1), vec![0.0; 500 * 60]);
    let design = jacobi::compile(&Config::default())?;
    let run = design.testbench().dram(Dram::arty_a7()).verify(NdRange::over([500, 60]), (&u, &mut next, 500))?;
    assert_within(&run, 30_000, 3);
    assert!(run.bytes_read() < 4 * 30_000 * 103 / 100);
    Ok(())
}

#[test]
fn rows_of_any_length_are_right_whether_they_fit_or_not() -> Result<()> {
    for config in [Config::default().cache_bytes(2048), Config::default().cache_bytes(4096).lanes(4).bus_bits(32)] {
        let design = jacobi::compile(&config)?;
        for n in [1, 2, 3, 17, 64, 127, 150, 190, 260, 420, 1100] {
            let (u, mut next) = (floats(n * 7, 1), vec![0.0; n * 7]);
            design.testbench().random_stalls(n as u64).verify(NdRange::over([n, 7]), (&u, &mut next, n))?;
        }
    }
    Ok(())
}

#[kernel(group = [1])]
fn blur(image: &[u8], out: &mut [u8], width: usize, height: usize) {
    for y in 2..height - 2 {
        for x in 0..width {
            let mut sum = 0u16;
            for dy in 0..5 {
                sum += u16::from(image[(y + dy - 2) * width + x]);
            }
            out[y * width + x] = (sum / 5) as u8;
        }
    }
}

#[test]
fn a_sequential_nest_has_line_buffers_too() -> Result<()> {
    let image: Vec<u8> = words(640 * 44, 1).iter().map(|&word| word as u8).collect();
    let mut out = vec![0; image.len()];
    let design = blur::compile(&Config::default())?;
    let run = design.testbench().dram(Dram::arty_a7()).verify(NdRange::single(), (&image, &mut out, 640, 44))?;
    assert_within(&run, 640 * 40, 3);
    assert!(run.bytes_read() < 640 * 44 * 104 / 100);
    Ok(())
}

#[kernel]
fn gemv(a: &[f32], x: &[f32], y: &mut [f32], n: usize) {
    let row = global_id(0);
    if row % 64 != 5 {
        let mut sum = 0.0;
        for k in 0..n {
            sum += a[row * n + k] * x[k];
        }
        y[row] = sum;
    }
}

#[test]
fn rows_in_turn_get_bursts() -> Result<()> {
    let (a, x, mut y) = (floats(128 * 500, 1), floats(500, 2), vec![0.0; 128]);
    for (lanes, floor, percent) in [(1, 64_000, 8), (4, 16_000, 75)] {
        let design = gemv::compile(&Config::default().lanes(lanes))?;
        let run = design.testbench().dram(Dram::arty_a7()).verify(NdRange::over(128), (&a, &x, &mut y, 500))?;
        assert_within(&run, floor, percent);
        for n in [0, 1, 5] {
            design.testbench().random_stalls(3).verify(NdRange::over(77), (&a[..77 * n], &x, &mut y, n))?;
        }
    }
    Ok(())
}

#[kernel]
fn mirror(x: &[u16], y: &mut [u16], shift: usize) {
    let i = global_id(0);
    let from = shift.wrapping_sub(2 * i);
    y[i] = if from < x.len() { x[from] } else { 7 };
}

#[test]
fn a_walk_may_go_backward_and_start_or_end_outside_its_buffer() -> Result<()> {
    let x: Vec<u16> = (0..20_000).collect();
    let mut y = vec![0; 12_000];
    let design = mirror::compile(&Config::default())?;
    let run = design.testbench().dram(Dram::arty_a7()).verify(NdRange::over(12_000), (&x, &mut y, 21_001))?;
    assert_eq!([y[500], y[501], y[10_500], y[10_501]], [7, 19_999, 1, 7]);
    assert_within(&run, 12_000, 3);
    design.verify(NdRange::over(100), (&x[..0], &mut y, 50))?;
    Ok(())
}

#[test]
fn a_fault_cancels_the_walks() -> Result<()> {
    let (u, mut next) = (floats(300 * 9, 1), vec![0.0; 300 * 4]);
    let design = jacobi::compile(&Config::default())?;
    let error = design.testbench().dram(Dram::arty_a7()).simulate(NdRange::over([300, 9]), (&u, &mut next, 300));
    assert_eq!(error.unwrap_err().kind(), ErrorKind::OutOfBounds);
    Ok(())
}

#[kernel]
fn scan_rows(a: &[f32], sums: &mut [f32], n: usize) {
    let mut sum = 0.0;
    for at in global_id(0) * n..(global_id(0) + 1) * n {
        sum += a[at];
        sums[at] = sum;
    }
}

#[test]
fn the_stores_of_rows_in_turn_are_sorted_into_bursts() -> Result<()> {
    let (a, mut sums) = (floats(64 * 512, 1), vec![0.0; 64 * 512]);
    let design = scan_rows::compile(&Config::default())?;
    let run = design.testbench().dram(Dram::arty_a7()).verify(NdRange::over(64), (&a, &mut sums, 512))?;
    assert_within(&run, 64 * 512, 15);
    assert!(run.profile().mean_write_burst() > Some(15.0));
    for n in [0, 1, 63, 65] {
        design.testbench().random_stalls(2).verify(NdRange::over(21), (&a, &mut sums, n))?;
    }
    Ok(())
}

#[kernel]
fn column_parities(a: &[u32], parities: &mut [u32], n: usize) {
    let mut parity = 0;
    for row in 0..n {
        parity ^= a[row * n + global_id(0)];
    }
    parities[global_id(0)] = parity;
}

#[test]
fn work_items_that_walk_down_columns_share_their_bursts() -> Result<()> {
    let (a, mut parities) = (words(512 * 512, 1), vec![0; 64]);
    let design = column_parities::compile(&Config::default())?;
    let run = design.testbench().dram(Dram::arty_a7()).verify(NdRange::over(64), (&a, &mut parities, 512))?;
    assert_within(&run, 64 * 512, 3);
    Ok(())
}

#[kernel(group = [1])]
fn copy_common_prefix(a: &[u32], b: &[u32], prefix: &mut [u32]) {
    for i in 0..a.len() {
        if a[i] != b[i] {
            break;
        }
        prefix[i] = a[i];
    }
}

#[test]
fn a_walk_that_data_ends_reads_little_past_its_exit() -> Result<()> {
    let (a, mut prefix) = (words(40_000, 1), vec![0; 40_000]);
    let mut b = a.clone();
    b[10_000] ^= 1;
    let design = copy_common_prefix::compile(&Config::default())?;
    let run = design.testbench().dram(Dram::arty_a7()).verify(NdRange::single(), (&a, &b, &mut prefix))?;
    assert_within(&run, 10_000, 8);
    assert!(run.bytes_read() <= 2 * (4 * 10_000 + 4096));
    Ok(())
}

#[test]
fn the_report_gives_each_pattern_its_service_and_the_reason() -> Result<()> {
    let stencil = jacobi::compile(&Config::default())?.report().to_string();
    let product = gemv::compile(&Config::default())?.report().to_string();
    for (report, words) in [
        (&stencil, "steps on by 4 bytes; an address generator fetches it ahead in bursts of 16"),
        (&stencil, "line buffers for 3 rows of up to"),
        (&stencil, "steps on by 4 bytes; gathered into bursts"),
        (&product, "rows in turn"),
        (&product, "no address generator, as later iterations may come back to the same words"),
    ] {
        assert!(report.contains(words), "no {words:?} in {report}");
    }
    Ok(())
}

/// Rings start out unwritten, and runs that are empty or cancelled have arbitrary starts.
#[test]
#[ignore = "needs iverilog"]
fn no_unknown_bit_leaves_a_walk() -> Result<()> {
    let (x, mut y) = (floats(600, 1), vec![0.0; 600]);
    let stencil = jacobi::compile(&Config::default().cache_bytes(2048))?;
    for n in [20, 190] {
        stencil.testbench().engine(Engine::Icarus).verify(NdRange::over([n, 3]), (&x, &mut y, n))?;
    }
    let error = stencil.testbench().engine(Engine::Icarus).simulate(NdRange::over([50, 20]), (&x, &mut y, 50));
    assert_eq!(error.unwrap_err().kind(), ErrorKind::OutOfBounds);
    let (product, scan) = (gemv::compile(&Config::default())?, scan_rows::compile(&Config::default())?);
    for n in [0, 25] {
        product.testbench().engine(Engine::Icarus).verify(NdRange::over(20), (&x, &x, &mut y, n))?;
        scan.testbench().engine(Engine::Icarus).verify(NdRange::over(20), (&x, &mut y, n))?;
    }
    let a = words(300, 1);
    let prefix = copy_common_prefix::compile(&Config::default())?;
    let b = [&a[..40], &[0; 260]].concat();
    prefix.testbench().engine(Engine::Icarus).verify(NdRange::single(), (&a, &b, &mut vec![0; 300]))?;
    Ok(())
}

#[kernel]
fn upper_parts(last: &mut [i64], table: &[i64], rows: &mut [[[i64; 17]; 16]; 25]) {
    let (x, y) = (global_id(0), global_id(1));
    for k in y + 1..17 {
        last[y * 16 + x] = table[k * 16 + x];
        rows[y][x][k] = rows[y][x][k].max(1);
    }
}

/// The rows get shorter, so later ones end first. None may take the place in which an open one sorts its stores.
#[test]
fn rows_of_uneven_length_keep_their_stores_apart() -> Result<()> {
    let design = upper_parts::compile(&Config::default())?;
    assert!(design.report().to_string().contains("sorted by row"), "{}", design.report());
    let mut numbers = 0..;
    let mut rows = [[[0; 17]; 16]; 25].map(|plane| plane.map(|row| row.map(|_| numbers.next().unwrap())));
    design.verify(NdRange::over([16, 25]), (&mut [0; 400], &[1; 272], &mut rows))?;
    Ok(())
}

//! The benchmark's kernels at small sizes, and more stencils: each stays within a fixed number of cycles of its floor.

#[path = "../../benches/figures/throughput/cases.rs"]
mod cases;
#[path = "../../benches/figures/throughput/kernels.rs"]
pub mod kernels;

use crate::common::{assert_near_floor, floats, words};
use sopencl::{Result, prelude::*};

macro_rules! near_floor {
    ($($name:ident: $case:expr, $slack:expr;)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            let run = $case?;
            assert_near_floor(&run, run.floor().unwrap() as usize, $slack);
            Ok(())
        }
    )*};
}

near_floor! {
    lanes_fill_a_wide_bus_from_far_away: cases::saxpy_on_8_lanes(None, 1 << 15), 300;
    a_float_reduction_starts_every_cycle: cases::gemm_f32(None, 32), 300;
    lanes_share_the_tiles_of_a_matrix: cases::gemm_f64_on_16_lanes(None, 48), 1900;
    a_filter_loads_its_taps_once: cases::stencil2d(None, 32), 300;
    dependent_loads_do_not_wait_on_themselves: cases::ellpack(None, 256, 10), 500;
    short_uneven_loops_leave_no_empty_slots: cases::crs(None, 256, 1000), 700;
    divergent_work_items_keep_the_pipeline_full: cases::mandelbrot_rows(None, 40), 21_000;
    colliding_atomics_do_not_stall: cases::skewed_histogram(None, 4096), 400;
    a_store_is_forwarded_to_the_next_load: cases::prefix_sum(None, 2000), 250;
    a_data_dependent_exit_is_speculated: cases::early_exit(None, 501), 180;
}

#[test]
fn plain_kernels_keep_their_pace_on_dram() -> Result<()> {
    let dram = Some(Dram::arty_a7());
    assert_near_floor(&cases::saxpy_f32(dram, 1 << 14, 1)?, 1 << 14, 600);
    assert_near_floor(&cases::plain_transpose(dram, 128)?, 1 << 14, 2_500);
    assert_near_floor(&cases::gemv_on_4_lanes(dram, 256)?, 1 << 14, 10_000);
    Ok(())
}

#[test]
fn a_stencil_reads_its_grid_once() -> Result<()> {
    for lanes in [1, 4] {
        let run = cases::jacobi_step(None, 128, lanes)?;
        assert_near_floor(&run, run.floor().unwrap().max(run.bytes_read() / 16) as usize, 350);
        // The window overhangs each end of a row by one element, which costs a word of the bus.
        assert!((4 * 128 * 128..=(4 * 128 + 2 * 16) * 128).contains(&run.bytes_read()));
    }
    Ok(())
}

#[kernel]
fn clamped_blur(image: &[u32], out: &mut [u32], width: usize, height: usize) {
    let (x, y) = (global_id(0), global_id(1));
    let mut sum = 0;
    for dy in 0..3 {
        for dx in 0..3 {
            sum ^= image[((y + dy).clamp(1, height) - 1) * width + (x + dx).clamp(1, width) - 1];
        }
    }
    out[y * width + x] = sum;
}

#[test]
fn a_stencil_of_many_ports_reads_its_grid_once() -> Result<()> {
    let (image, mut out): (Vec<u32>, _) = ((0..8192).collect(), vec![0; 8192]);
    let run =
        clamped_blur::compile(&Config::default())?.verify(NdRange::over([1024, 8]), (&image, &mut out, 1024, 8))?;
    assert_near_floor(&run, 8192, 300);
    assert_eq!(run.bytes_read(), 4 * 8192);
    Ok(())
}

#[kernel]
fn relax_one_colour(u: &mut [f32], n: usize) {
    let y = global_id(1) + 1;
    let at = y * n + 2 * global_id(0) + 1 + y % 2;
    u[at] = 0.25 * (u[at - 1] + u[at + 1] + u[at - n] + u[at + n]);
}

#[test]
fn a_stencil_in_place_reads_its_grid_once() -> Result<()> {
    let design = relax_one_colour::compile(&Config::default())?;
    let (range, mut u) = (NdRange::over([31, 62]), floats(64 * 64, 1));
    design.testbench().random_stalls(1).verify(range, (&mut u, 64))?;
    let run = design.verify(range, (&mut u, 64))?;
    assert!(run.bytes_read() <= 4 * 64 * 64 && run.cycles() < 31 * 62 + 300, "{}", run.profile());
    Ok(())
}

#[kernel]
fn mixed_fields(x: &[u32], out: &mut [(u64, i8, u32)]) {
    let word = x[global_id(0)];
    out[global_id(0)] = (u64::from(word) << 20, word as i8, !word);
}

#[test]
fn fields_of_several_widths_cross_the_bus_once() -> Result<()> {
    let (x, mut out) = (words(1000, 1), vec![(0, 0, 0); 1000]);
    let run = mixed_fields::compile(&Config::default())?.verify(NdRange::over(1000), (&x, &mut out))?;
    assert_near_floor(&run, 1000, 150);
    Ok(())
}

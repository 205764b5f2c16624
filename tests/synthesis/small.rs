//! The small designs of the benchmark keep their speed, and do not grow back.

#[path = "../../benches/figures/small/cases.rs"]
mod cases;
#[path = "../../benches/figures/small/kernels.rs"]
mod kernels;

use cases::*;
use sopencl::{Kernel, Result, prelude::*};

/// Holds a design to `slack` cycles above its floor, and its estimate to `[LUTs, flip-flops, DSPs, block RAMs]`. No
/// narrower bus may make it larger.
#[track_caller]
fn assert_small<K: Kernel>(
    compile: fn(&Config) -> Result<Design<K>>,
    config: Config,
    launch: fn(&Design<K>) -> Result<Run>,
    slack: u64,
    [luts, flip_flops, dsps, block_rams]: [u32; 4],
) -> Result<()> {
    let design = compile(&config)?;
    let run = launch(&design)?;
    assert!(run.cycles() <= run.floor().unwrap() + slack, "{:?} is the floor of {}", run.floor(), run.profile());
    let area = design.estimate(Target::Ecp5);
    assert!(area.fits(Area { luts, flip_flops, dsps, block_rams }), "{area}");

    let on = |bits| compile(&config.clone().bus_bits(bits)).map(|design| design.estimate(Target::Ecp5));
    let areas = [on(32)?, on(64)?, on(128)?, on(256)?];
    // A narrower bus has more words to count, which takes a few LUTs.
    let is_no_larger = |narrow: &Area, wide: &Area| narrow.fits(Area { luts: wide.luts + wide.luts / 100, ..*wide });
    assert!(areas.is_sorted_by(is_no_larger), "{areas:#?}");
    Ok(())
}

#[test]
fn a_copy_loop() -> Result<()> {
    assert_small(halve::compile, COPY_BUS(), halve_samples, 150, [920, 1200, 0, 2])
}

#[test]
fn a_vector_sum() -> Result<()> {
    assert_small(vector_sum::compile, SUM_BUS(), sum_vectors, 200, [1550, 2300, 0, 6])
}

#[test]
fn checksums_of_pages() -> Result<()> {
    assert_small(checksums::compile, Config::default(), check_pages, 600, [2200, 2700, 0, 3])
}

#[test]
fn a_video_filter() -> Result<()> {
    assert_small(video_filter::compile, Config::default(), filter_rows, 1500, [3600, 4300, 9, 10])
}

#[test]
fn a_matrix_product() -> Result<()> {
    assert_small(matrix_product::compile, Config::default(), multiply_matrices, 5000, [4700, 5200, 4, 14])
}

#[test]
fn a_sparse_product() -> Result<()> {
    assert_small(sparse_product::compile, Config::default(), multiply_rows, 1600, [6000, 5800, 4, 20])
}

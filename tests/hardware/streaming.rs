//! Ranges, buses and groups.

use crate::common::*;
use crate::throughput::kernels::saxpy;
use sopencl::{Result, prelude::*};

#[test]
fn saxpy_takes_one_element_a_cycle() -> Result<()> {
    let (x, mut y) = (floats(4096, 1), floats(4096, 2));
    let expected: Vec<f32> = x.iter().zip(&y).map(|(x, y)| 2.5 * x + y).collect();
    let run = saxpy::compile(&Config::default())?.verify(NdRange::new(4096, 256), (2.5, &x, &mut y))?;
    assert_eq!(y, expected);
    assert_eq!((run.bytes_read(), run.bytes_written()), (2 * 4 * 4096, 4 * 4096));
    assert_near_floor(&run, 4096, 200);
    Ok(())
}

#[test]
fn any_length_on_any_bus_leaves_the_rest_alone() -> Result<()> {
    for (bits, lanes) in [(32, 1), (64, 4), (512, 2)] {
        let design = saxpy::compile(&Config::default().bus_bits(bits).lanes(lanes))?;
        for n in [0, 1, 3, 257] {
            let (x, mut y) = (vec![1.0; n], vec![5.0; n + 7]);
            design.testbench().random_stalls(n as u64).verify(NdRange::over(n), (2.0, &x, &mut y))?;
            assert_eq!(y, [vec![7.0; n], vec![5.0; 7]].concat());
        }
    }
    Ok(())
}

#[kernel]
fn ids(out: &mut [[u8; 4]]) {
    let flat = (global_id(2) * global_size(1) + global_id(1)) * global_size(0) + global_id(0);
    out[flat] = [local_id(0) as u8, group_id(1) as u8, local_size(2) as u8, num_groups(0) as u8];
}

#[test]
fn small_groups_in_three_dimensions_follow_each_other_without_a_drain() -> Result<()> {
    let mut out = vec![[0; 4]; 12 * 8 * 10];
    let run = ids::compile(&Config::default())?.verify(NdRange::new([12, 8, 10], [4, 2, 2]), (&mut out,))?;
    let expected: Vec<[u8; 4]> = (0..960).map(|i| [(i % 4) as u8, (i / 12 % 8 / 2) as u8, 2, 3]).collect();
    assert_eq!(out, expected);
    assert_near_floor(&run, 960, 120);
    Ok(())
}

#[kernel(group = [64])]
fn group_sums(x: &[u32], sums: &mut [u32]) {
    #[local]
    let mut partial: [u32; 64];
    let me = local_id(0);
    partial[me] = x[global_id(0)];
    let mut stride = 32;
    while stride > 0 {
        barrier();
        if me < stride {
            partial[me] = partial[me].wrapping_add(partial[me + stride]);
        }
        stride /= 2;
    }
    if me == 0 {
        sums[group_id(0)] = partial[0];
    }
}

#[test]
fn groups_overlap_around_a_barrier_in_a_loop() -> Result<()> {
    let (x, mut sums) = (words(64 * 20, 3), vec![0; 20]);
    group_sums::compile(&Config::default())?
        .testbench()
        .random_stalls(1)
        .verify(NdRange::new(x.len(), 64), (&x, &mut sums))?;
    let expected: Vec<u32> = x.chunks(64).map(|group| group.iter().fold(0u32, |sum, &v| sum.wrapping_add(v))).collect();
    assert_eq!(sums, expected);
    Ok(())
}

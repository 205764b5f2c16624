//! Several compute units.

use crate::common::*;
use crate::throughput::kernels::{histogram, saxpy};
use sopencl::{Result, prelude::*};

#[test]
fn units_with_a_master_each_multiply_the_bandwidth() -> Result<()> {
    let (x, mut y) = (floats(8192, 1), floats(8192, 2));
    let narrow = Config::default().bus_bits(64).compute_units(4);
    // One unit fills a 64-bit bus with its two loads.
    let shared = saxpy::compile(&narrow)?.verify(NdRange::new(8192, 256), (2.0, &x, &mut y))?;
    assert_near_floor(&shared, 8192, 300);
    let own = saxpy::compile(&narrow.master_per_unit(true))?.verify(NdRange::new(8192, 256), (2.0, &x, &mut y))?;
    assert_near_floor(&own, 8192 / 4, 300);
    Ok(())
}

#[test]
fn atomics_stay_exact_across_units_and_partial_groups() -> Result<()> {
    let design = histogram::compile(&Config::default().compute_units(3).master_per_unit(true))?;
    for n in [0, 1, 1999] {
        let pixels: Vec<u8> = below(n, 4, 1).into_iter().map(|pixel| pixel as u8).collect();
        let mut bins = [0; 4];
        design.testbench().random_stalls(1).verify(NdRange::over(n), (&pixels, &mut bins))?;
        assert_eq!(bins, [0, 1, 2, 3].map(|bin| pixels.iter().filter(|&&pixel| pixel == bin).count() as u32));
    }
    Ok(())
}

#[kernel]
fn elementary(words: &[u32], out: &mut [[f32; 4]]) {
    let x = f32::from_bits(words[global_id(0)]);
    out[global_id(0)] = [x.exp(), x.ln(), x.sin(), x.cos()];
}

/// As chains of `mul_add`, each of the four would take more LUTs than this.
#[test]
fn the_elementary_functions_of_an_f32_are_small() -> Result<()> {
    let design = elementary::compile(&Config::default())?;
    let edges = [0.0, 1e-45, 1e-39, 0.75, 1.0, 1.5, 88.7, 88.8, 103.0, 104.0, f32::MAX, f32::INFINITY, f32::NAN];
    let chosen = edges.into_iter().chain(floats(200, 1).into_iter().map(|x| x * 100.0)).flat_map(|x| [x, -x]);
    let inputs: Vec<u32> = chosen.map(f32::to_bits).chain(words(400, 2)).collect();
    design.verify(NdRange::over(inputs.len()), (&inputs, &mut vec![[0.0; 4]; inputs.len()]))?;
    assert!(design.estimate(Target::Ecp5).luts <= 6300, "{}", design.report());
    Ok(())
}

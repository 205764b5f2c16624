//! The slices, schedules and shared arithmetic of small kernels. `INSTA_UPDATE=always` writes the snapshots anew.

use sopencl::{Result, prelude::*};

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_id(0);
    y[i] = a * x[i] + y[i];
}

#[kernel]
fn accumulate(x: &[f32], out: &mut [f32]) {
    for &term in x {
        out[global_id(0)] += term;
    }
}

#[test]
fn slices() -> Result<()> {
    insta::assert_snapshot!(accumulate::compile(&Config::default())?.accelerator().tasks[0].plan.slices());
    Ok(())
}

#[test]
fn schedules() -> Result<()> {
    insta::assert_snapshot!(saxpy::compile(&Config::default().target_ii(2))?.accelerator().tasks[0].plan.schedules());
    Ok(())
}

#[kernel]
fn butterflies(v: &mut [[u32; 2]]) {
    let [mut a, mut b] = v[global_id(0)];
    #[unroll]
    for _ in 0..4 {
        (a, b) = (a.wrapping_add(b), a.wrapping_sub(b) ^ a);
    }
    v[global_id(0)] = [a, b];
}

#[test]
fn cluster() -> Result<()> {
    let units = |clustering: bool| -> Result<String> {
        Ok(butterflies::compile(&Config::default().target_ii(4).clustering(clustering))?.accelerator().tasks[0]
            .plan
            .units())
    };
    insta::assert_snapshot!(format!("{}\n\nbecomes\n\n{}", units(false)?, units(true)?));
    Ok(())
}

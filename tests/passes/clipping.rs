//! Phases in which only some work-items act: the same results, in fewer cycles.

use sopencl::{Result, prelude::*};

macro_rules! guarded {
    ($name:ident: |$x:ident, $y:ident, $step:ident, $far:ident| $($guard:expr),*) => {
        #[kernel(group = [8, 2])]
        pub fn $name(v: &mut [u32], $step: i8, $far: u64) {
            let ($x, $y) = (local_id(0), local_id(1));
            $(
                if $guard {
                    v[global_id(0) * 2 + $y] = v[global_id(0) * 2 + $y].wrapping_mul(3) + 1;
                }
                barrier();
            )*
        }
    };
}

guarded!(every_form: |x, y, step, far|
    (x as u64) < far,
    x as u64 >= far,
    x as u64 == far && y == 1,
    x > step as u8 as usize,
    x as u32 + 2 <= step as u32,
    (step as u8 as usize).wrapping_sub(x) < 3,
    (step as u8 as u32).wrapping_sub(x as u32) > 3,
    (x as u64).wrapping_sub(2) <= far,
    x as i32 - 3 == i32::from(step),
    i32::from(step as u8) - x as i32 >= 0 && i32::from(step as u8) - (x as i32) < 4,
    x as i32 - 5 > -2
);

#[test]
fn guards_of_every_form() -> Result<()> {
    for lanes in [1, 4] {
        let design = every_form::compile(&Config::default().lanes(lanes))?;
        for step in -4..12 {
            design.verify(NdRange::new([16, 2], [8, 2]), (&mut [0; 32], step, step as u64))?;
        }
    }
    Ok(())
}

#[kernel(group = [256])]
pub fn tree_sum(x: &[u32], sums: &mut [u32]) {
    #[local]
    let mut partial: [u32; 256];
    let (me, mut half) = (local_id(0), 128);
    partial[me] = x[global_id(0)];
    while half > 0 {
        barrier();
        if me < half {
            partial[me] += partial[me + half];
        }
        half /= 2;
    }
    if me == 0 {
        sums[group_id(0)] = partial[0];
    }
}

#[test]
fn a_reduction_takes_a_cycle_for_each_load_and_sum() -> Result<()> {
    let (x, mut sums) = (vec![3; 8192], [0; 32]);
    let run = tree_sum::compile(&Config::default())?.verify(NdRange::new(8192, 256), (&x, &mut sums))?;
    assert_eq!(sums, [768; 32]);
    assert!(run.cycles() < 2 * 8192 + 400, "{} cycles", run.cycles());
    Ok(())
}

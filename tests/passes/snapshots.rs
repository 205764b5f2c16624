//! The IR before and after each pass. `INSTA_UPDATE=always` writes the snapshots anew.

use crate::stages;
use sopencl::{Result, prelude::*};

/// Defines a test that shows the first run of `$pass` on `$kernel`.
macro_rules! snapshot {
    ($name:ident: $pass:literal on $kernel:ty $(, $setting:ident($value:expr))?) => {
        #[test]
        fn $name() -> Result<()> {
            let stages = stages::<$kernel>(&Config::default()$(.$setting($value))?)?;
            let at = stages.iter().position(|&(pass, _)| pass == $pass).expect("the pass has work");
            insta::assert_snapshot!(format!("{}\nbecomes\n\n{}", stages[at - 1].1, stages[at].1));
            Ok(())
        }
    };
}

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_id(0);
    y[i] = a * x[i] + y[i];
}

#[kernel]
fn triangle(out: &mut [u32]) {
    let mut sum = 0;
    for k in 0..global_id(0) as u32 {
        sum += k;
    }
    out[global_id(0)] = sum;
}

#[kernel]
fn lookup(out: &mut [u8]) {
    let mut few = [1, 2, 3];
    let many = [2, 3, 5, 7, 11, 13];
    few[global_id(0)] = 9;
    out[0] = few[1] + many[global_id(1)];
}

#[kernel]
fn filter(x: &[i32], taps: &[i32], out: &mut [i32]) {
    let mut sum = 0;
    for k in 0..3 {
        sum += taps[k] * x[global_id(0) + k];
    }
    out[global_id(0)] = sum;
}

#[kernel(group = [1])]
fn by_pairs(v: &mut [u32]) {
    #[unroll(2)]
    for i in 0..v.len() {
        v[i] = 7;
    }
}

#[kernel(group = [8])]
fn rotate(out: &mut [u32], turns: u32) {
    #[local]
    let mut ring: [u32; 8];
    let me = local_id(0);
    ring[me] = me as u32;
    for _ in 0..turns {
        barrier();
        let next = ring[(me + 1) % 8];
        barrier();
        ring[me] = next;
    }
    out[me] = ring[me];
}

#[kernel(group = [4])]
fn keep_array(at: &[u8; 4], out: &mut [u8; 4]) {
    let mut own = [0; 16];
    own[usize::from(at[local_id(0)]) % 16] = 1;
    barrier();
    out[local_id(0)] = own[3];
}

#[kernel(group = [2])]
fn first_group_swaps(v: &mut [u32; 2]) {
    if global_id(0) < 2 {
        let other = v[1 - local_id(0)];
        barrier();
        v[local_id(0)] = other;
    }
}

#[kernel]
fn share(v: &mut [u32], divisor: u32) {
    let i = global_id(0);
    v[i] = if divisor != 0 { v[i] / divisor } else { v[i] + 1 };
}

#[kernel(group = [1])]
fn clear_every_other(v: &mut [u32]) {
    let mut i = 0;
    while i < v.len() {
        v[i] = 0;
        i += 2;
    }
}

#[kernel(group = [1])]
fn find(v: &[u32], key: u32, at: &mut [u32; 1]) {
    let mut i = 0;
    while v[i as usize] != key {
        i += 1;
    }
    at[0] = i;
}

#[kernel(group = [1])]
fn running_sum(sum: &mut [u32; 100]) {
    for i in 1..100u32 {
        sum[i as usize] = sum[(i - 1) as usize] * 3 / 10;
    }
}

#[kernel]
fn accumulate(x: &[f32], out: &mut [f32]) {
    for &term in x {
        out[global_id(0)] += term;
    }
}

#[kernel]
fn column_sums(x: &[u32], out: &mut [u32]) {
    let mut sum = 0;
    for row in 0..20 {
        sum += x[row * 1000 + global_id(0)];
    }
    out[global_id(0)] = sum;
}

#[kernel(group = [8])]
fn wavefront(out: &mut [u8; 8], diagonal: usize) {
    if local_id(0) <= diagonal {
        out[local_id(0)] = 1;
    }
}

#[kernel]
fn find_pairs(text: &[u8], found: &mut [bool]) {
    let at = global_id(0);
    found[at] = text[at] == b'o' && text[at + 1] == b'k';
}

#[kernel(group = [8])]
fn halo(out: &mut [u8; 8]) {
    #[local]
    let mut line: [u8; 10];
    let me = local_id(0);
    line[me + 1] = 1;
    if me == 0 {
        line[0] = 2;
    } else if me == 7 {
        line[9] = 3;
    }
    barrier();
    out[me] = line[me] + line[me + 2];
}

snapshot!(promote_variables: "promote" on triangle);
snapshot!(promote_arrays: "promote" on lookup);
snapshot!(unroll_whole: "unroll" on filter);
snapshot!(unroll_by_two: "unroll" on by_pairs);
snapshot!(serialize_items: "serialize" on saxpy);
snapshot!(serialize_groups: "serialize" on rotate);
snapshot!(serialize_clipped_groups: "serialize" on saxpy, compute_units(2));
snapshot!(hoist: "hoist" on filter);
snapshot!(peel: "peel" on halo);
snapshot!(resume: "resume" on first_group_swaps);
snapshot!(fission: "fission" on rotate);
snapshot!(fission_with_an_array: "fission" on keep_array);
snapshot!(predicate: "predicate" on share);
snapshot!(count: "count" on clear_every_other);
snapshot!(exits: "exits" on find);
snapshot!(extend: "extend" on running_sum);
snapshot!(forward: "forward" on share);
snapshot!(tunnel_at_a_distance: "tunnel" on running_sum);
snapshot!(tunnel_in_place: "tunnel" on accumulate);
snapshot!(clip: "clip" on wavefront);
snapshot!(speculate: "speculate" on find_pairs);
snapshot!(lanes: "lanes" on saxpy, lanes(2));
snapshot!(lanes_that_diverge: "lanes" on triangle, lanes(2));
snapshot!(prove: "prove" on rotate);
snapshot!(unchecked: "unchecked" on filter, bounds_checks(false));
snapshot!(strength: "strength" on running_sum);
snapshot!(narrow: "narrow" on rotate);
snapshot!(sink: "sink" on column_sums);

#[test]
fn slices() -> Result<()> {
    insta::assert_snapshot!(accumulate::compile(&Config::default())?.accelerator().plan.slices());
    Ok(())
}

#[test]
fn schedules() -> Result<()> {
    insta::assert_snapshot!(saxpy::compile(&Config::default().target_ii(2))?.accelerator().plan.schedules());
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
        Ok(butterflies::compile(&Config::default().target_ii(4).clustering(clustering))?.accelerator().plan.units())
    };
    insta::assert_snapshot!(format!("{}\n\nbecomes\n\n{}", units(false)?, units(true)?));
    Ok(())
}

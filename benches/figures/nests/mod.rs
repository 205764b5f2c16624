//! Five sequential loops, routed, to show that their cycles are not bought with the clock.

mod kernels;

use crate::Outcome;
use crate::designs::{matrix, numbers};
use crate::options::Rows;
use crate::synthesis::{ToolTable, Tools};
use crate::table::{AREA, area, grouped};
use kernels::*;
use rand::{Rng, SeedableRng, rngs::SmallRng};
use sopencl::{Kernel, Result, prelude::*};

pub fn measure(rows: &Rows) -> Outcome<String> {
    let mut table = ToolTable::new(rows, &format!("steps | cycles | a step | {AREA} | MHz"))?;
    let keys: Vec<u32> = SmallRng::seed_from_u64(1).random_iter().take(20_000).collect();
    let [mut long, mut short] = [&keys[..5000], &keys[5000..8000]].map(Vec::from);
    [&mut long, &mut short].into_iter().for_each(|list| list.sort_unstable());
    let task = NdRange::single;
    let plain = Config::default();

    let launch = |it: &Design<merge>| it.verify(task(), (&long, &short, &mut vec![0; 8000]));
    table.add("merge", merge::compile, &plain, cells(8000, &launch))?;
    let launch = |it: &Design<row_scans>| it.verify(task(), (&mut vec![[1; 16]; 512],));
    table.add("row_scans", row_scans::compile, &plain, cells(512 * 15, &launch))?;
    let b = std::array::from_fn(|row| row as f32);
    let launch = |it: &Design<forward_substitution>| it.verify(task(), (&square(&matrix(100)), &b, &mut [0.0; 100]));
    table.add("forward_substitution", forward_substitution::compile, &plain, cells(100 * 99 / 2, &launch))?;
    let launch = |it: &Design<gauss_seidel>| it.verify(task(), (&mut square(&numbers(80 * 80)),));
    table.add("gauss_seidel", gauss_seidel::compile, &plain, cells(4 * 78 * 78, &launch))?;
    let launch = |it: &Design<largest_keys>| it.verify(task(), (&keys, &mut [0; 16]));
    table.add("largest_keys", largest_keys::compile, &plain, cells(20_000, &launch))?;
    Ok(table.to_string())
}

fn square<const N: usize>(numbers: &[f32]) -> [[f32; N]; N] {
    std::array::from_fn(|row| std::array::from_fn(|column| numbers[row * N + column]))
}

fn cells<K: Kernel>(
    steps: u64,
    launch: &dyn Fn(&Design<K>) -> Result<Run>,
) -> impl FnOnce(&Design<K>, Tools<'_>) -> Outcome<String> {
    move |design, tools| {
        let cycles = launch(design)?.cycles();
        let routed = tools.route()?;
        let pace = cycles as f64 / steps as f64;
        Ok(format!("{} | {} | {pace:.2} | {} | {}", grouped(steps), grouped(cycles), area(routed.area), routed.mhz))
    }
}

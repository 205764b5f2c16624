//! Five sequential loops, routed, to show that their cycles are not bought with the clock.

mod kernels;

use crate::designs::{matrix, numbers};
use crate::options::Rows;
use crate::table::{AREA, Table, area, grouped};
use crate::{Outcome, machine, synthesis};
use kernels::*;
use rand::{Rng, SeedableRng, rngs::SmallRng};
use sopencl::{Kernel, Result, prelude::*};

pub fn measure(rows: &Rows) -> Outcome<String> {
    let version = machine::versions(&[("yosys", "-V")])?;
    let table = Table::new("design", &format!("steps | cycles | a step | {AREA} | MHz"));
    let mut section = Section { rows, version: &version, table };
    let keys: Vec<u32> = SmallRng::seed_from_u64(1).random_iter().take(20_000).collect();
    let [mut long, mut short] = [&keys[..5000], &keys[5000..8000]].map(Vec::from);
    [&mut long, &mut short].into_iter().for_each(|list| list.sort_unstable());
    let task = NdRange::single;

    section.add("merge", merge::compile, 8000, |it| it.verify(task(), (&long, &short, &mut vec![0; 8000])))?;
    section.add("row_scans", row_scans::compile, 512 * 15, |it| it.verify(task(), (&mut vec![[1; 16]; 512],)))?;
    section.add("forward_substitution", forward_substitution::compile, 100 * 99 / 2, |it| {
        let b = std::array::from_fn(|row| row as f32);
        it.verify(task(), (&square(&matrix(100)), &b, &mut [0.0; 100]))
    })?;
    section.add("gauss_seidel", gauss_seidel::compile, 4 * 78 * 78, |it| {
        it.verify(task(), (&mut square(&numbers(80 * 80)),))
    })?;
    section.add("largest_keys", largest_keys::compile, 20_000, |it| it.verify(task(), (&keys, &mut [0; 16])))?;
    Ok(format!("{version}\n\n{}", section.table))
}

fn square<const N: usize>(numbers: &[f32]) -> [[f32; N]; N] {
    std::array::from_fn(|row| std::array::from_fn(|column| numbers[row * N + column]))
}

struct Section<'a> {
    rows: &'a Rows,
    version: &'a str,
    table: Table,
}

impl Section<'_> {
    fn add<K: Kernel>(
        &mut self,
        name: &str,
        compile: fn(&Config) -> Result<Design<K>>,
        steps: u64,
        launch: impl Fn(&Design<K>) -> Result<Run>,
    ) -> Outcome<()> {
        if self.rows.include(name) {
            let design = compile(&Config::default())?;
            let cycles = launch(&design)?.cycles();
            let routed = synthesis::route(name, &design, self.version)?;
            let (pace, [steps, cycles]) = (cycles as f64 / steps as f64, [steps, cycles].map(grouped));
            self.table.row(format!(
                "`{name}` | {steps} | {cycles} | {pace:.2} | {} | {}",
                area(routed.area),
                routed.mhz
            ));
        }
        Ok(())
    }
}

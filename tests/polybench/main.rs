//! The sequential loop nests of `benches/figures/polybench`, on the ideal memory.

#[path = "../../benches/figures/polybench/cases.rs"]
#[allow(dead_code, reason = "only the benchmark lists the cases")]
mod cases;
#[path = "../../benches/figures/polybench/kernels/mod.rs"]
mod kernels;

use sopencl::{Kernel, Result, prelude::*};

/// The most cycles that a step may take.
struct Limit(f64);

impl cases::Meter for Limit {
    fn measure<K: Kernel>(
        &mut self,
        name: &str,
        steps: usize,
        design: &Design<K>,
        launch: impl Fn(Testbench<K>) -> Result<Run>,
    ) -> Result<()> {
        let pace = launch(design.testbench())?.cycles() as f64 / steps as f64;
        println!("{name}: {pace:.2} cycles a step");
        assert!(pace <= self.0, "{}", design.report());
        Ok(())
    }
}

/// The figures time the copies, so they must do the kernels' work. This one has a helper.
#[test]
fn a_plain_copy_gives_the_kernels_results() -> Result<()> {
    use kernels::{Plain, heat_3d};
    use std::array::from_fn;
    let start = [1, 2].map(|seed| from_fn(|i| from_fn(|j| from_fn(|k| ((seed + i * j + k * k) % 7) as f32))));
    let ([mut a, mut b], [mut plain_a, mut plain_b]) = (start, start);
    heat_3d::run_native(NdRange::single(), (&mut a, &mut b))?;
    heat_3d::run_plain((&mut plain_a, &mut plain_b));
    assert!([a, b] == [plain_a, plain_b] && [a, b] != start);
    Ok(())
}

macro_rules! paces {
    ($($name:ident within $limit:literal,)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            cases::$name(&mut Limit($limit))
        }
    )*};
}

paces! {
    gemm within 1.30,
    gemver within 1.25,
    gesummv within 1.10,
    symm within 1.35,
    syrk within 1.15,
    syr2k within 1.10,
    trmm within 1.10,
    two_mm within 1.10,
    three_mm within 0.90,
    atax within 0.60,
    bicg within 1.15,
    doitgen within 1.25,
    mvt within 0.80,
    cholesky within 2.05,
    durbin within 2.55,
    gramschmidt within 1.10,
    lu within 1.85,
    trisolv within 1.20,
    covariance within 1.10,
    deriche within 0.90,
    floyd_warshall within 1.25,
    nussinov within 2.20,
    adi within 1.35,
    fdtd_2d within 0.85,
    heat_3d within 1.50,
    jacobi_1d within 1.30,
    jacobi_2d within 1.10,
    seidel_2d within 3.00,
}

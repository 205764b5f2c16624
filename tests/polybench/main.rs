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

macro_rules! paces {
    ($($name:ident within $limit:literal,)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            cases::$name(&mut Limit($limit))
        }
    )*};
}

paces! {
    gemm within 150.0,
    gemver within 150.0,
    gesummv within 150.0,
    symm within 150.0,
    syrk within 150.0,
    syr2k within 150.0,
    trmm within 150.0,
    two_mm within 150.0,
    three_mm within 150.0,
    atax within 150.0,
    bicg within 150.0,
    doitgen within 150.0,
    mvt within 150.0,
    cholesky within 150.0,
    durbin within 150.0,
    gramschmidt within 150.0,
    lu within 150.0,
    trisolv within 150.0,
    covariance within 150.0,
    deriche within 150.0,
    floyd_warshall within 150.0,
    nussinov within 150.0,
    adi within 150.0,
    fdtd_2d within 150.0,
    heat_3d within 150.0,
    jacobi_1d within 150.0,
    jacobi_2d within 150.0,
    seidel_2d within 150.0,
}

//! The card's hardware on an outside simulator.

use crate::common::*;
use sopencl::{Result, prelude::*};

#[test]
#[ignore = "needs iverilog"]
fn icarus_counts_the_same_cycles() -> Result<()> {
    let x = words(531, 1);
    for config in [on_src6(DualStream).stream_output(true), on_src6(Gather).fpgas(2)] {
        let design = accumulate::compile(&config)?;
        let cycles = [Engine::InProcess, Engine::Icarus].map(|engine| {
            let bench = design.testbench().engine(engine).random_stalls(1);
            bench.verify(NdRange::over(x.len()), (&x, &mut words(x.len(), 2))).map(|run| run.cycles())
        });
        assert_eq!(cycles[0].clone()?, cycles[1].clone()?);
    }
    Ok(())
}

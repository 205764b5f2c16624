//! Real kernels through the passes: how far they may grow, that their IR reads back, and that the hardware of awkward
//! ones still gives rustc's results. Each pass alone is tested in `sopencl-compiler/tests/filetests`.

mod awkward;
mod clipping;
mod limits;
mod snapshots;
mod text;

use sopencl::__private::{Kernel, source};
use sopencl::{Result, prelude::*};
use sopencl_compiler::{front, ir, passes};

/// The kernel from the front end and after each pass.
fn stages<K: Kernel>(config: &Config) -> Result<Vec<(&'static str, ir::Kernel)>> {
    let kernel = front::lower(&source::<K>()?)?;
    let mut stages = vec![("front end", kernel.clone())];
    passes::run(kernel, config, &mut |pass, kernel| stages.push((pass, kernel.clone())))?;
    Ok(stages)
}

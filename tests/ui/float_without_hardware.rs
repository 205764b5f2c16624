use sopencl::prelude::*;

#[kernel]
fn k(x: &[f32], out: &mut [f32]) {
    out[0] = x[0].asinh();
}

fn main() -> sopencl::Result<()> {
    k::compile(&Config::default())?.verify(NdRange::over(1), (&[1.0], &mut [0.0]))?;
    Ok(())
}

use sopencl::prelude::*;

#[kernel]
fn k(x: &[f32], out: &mut [f32]) {
    #[ii(1)]
    let first = x[0];
    out[0] = first;
}

fn main() -> sopencl::Result<()> {
    k::compile(&Config::default())?.verify(NdRange::over(1), (&[1.0], &mut [0.0]))?;
    Ok(())
}

use sopencl::prelude::*;

#[kernel]
fn k(x: &[f32], out: &mut [f32]) {
    #[ii(x.len())]
    for i in 0..out.len() {
        out[i] = x[0];
    }
}

fn main() -> sopencl::Result<()> {
    k::compile(&Config::default())?.verify(NdRange::over(1), (&[1.0], &mut [0.0]))?;
    Ok(())
}

//! Calls by a path that the build must let through, beside those that `tests/ui` has it refuse.

use sopencl::Result;
use sopencl::prelude::*;

#[device]
trait Twice {
    fn twice(x: Self) -> Self;
}

#[device]
impl Twice for u32 {
    fn twice(x: u32) -> u32 {
        2 * x
    }
}

#[device]
fn plus<T: Into<u32>, const N: u32>(x: T) -> u32 {
    x.into() + N
}

#[test]
fn traits_of_primitives_and_generic_arguments() -> Result<()> {
    #[kernel]
    fn calls<const N: u32>(x: &mut [u32; 4]) {
        x[0] = u32::twice(x[0]) + <u32>::twice(3);
        x[1] = plus::<u8, N>(x[1] as u8) + plus::<_, 10>(true);
        x[2] = f32::cbrt(x[2] as f32) as u32;
        atomic_add::<u32>(&mut x[3], 1);
    }
    let mut x = [1, 2, 27, 4];
    calls::<5>::compile(&Config::default())?.verify(NdRange::single(), (&mut x,))?;
    assert_eq!(x, [8, 18, 3, 5]);
    Ok(())
}

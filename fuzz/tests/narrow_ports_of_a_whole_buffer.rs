//! The ports of an ordering point name lines in fewer bits than the reader that fetches its buffer whole.

use sopencl::prelude::*;
use sopencl_fuzz::harness::*;

#[kernel(group = [1])]
fn subject(grid: &mut [u16], keys: &[u8]) {
    for &key in keys {
        let at = usize::from(key) * 10;
        grid[at] = grid[at].wrapping_mul(3).wrapping_add(grid[at + 1]);
    }
}

#[test]
fn case() -> Outcome {
    let trial = Trial::new(Config::default().bus_bits(256));
    let keys = buffer(200, 1, |d| d.integer(8) as u8);
    check!(subject, trial, NdRange::single(), (&mut buffer(2560, 2, |d| d.integer(16) as u16), &keys))
}

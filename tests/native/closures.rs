//! Closures are values in a twin, and capture what the user's do.
#![allow(clippy::all)]

use crate::same_as_plain_rust;
use sopencl::Result;
use sopencl::prelude::*;

same_as_plain_rust! {
    a_closure_that_moves_keeps_its_own_copy(v) {
        let (mut count, parts) = (v[0], (v[1], &mut v[2]));
        let mut next = move || {
            count += parts.0;
            count
        };
        let mut copy = next;
        *parts.1 = next() + next();
        (v[0], v[1]) = (copy(), count);
    }
}

#[kernel(group = [1])]
fn copies_a_local(out: &mut [u32; 2]) {
    #[local]
    let mut tile: [u32; 2];
    tile.fill(1);
    let mut own = move |at: usize| {
        tile[at] += 10;
        tile[at]
    };
    tile[0] = 2;
    *out = [own(0), tile[0]];
}

#[test]
fn a_closure_that_moves_copies_local_memory() -> Result<()> {
    let mut out = [0; 2];
    copies_a_local::run_native(NdRange::single(), (&mut out,))?;
    assert_eq!(out, [11, 2]);
    Ok(())
}

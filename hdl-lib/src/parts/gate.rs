//! Holds an iteration back while an unfinished one uses the same address.
//!
//! Without a match an iteration passes in every cycle, and shows at the output two cycles later.

use super::{Fifo, Stream};
use crate::netlist::Wire;
use crate::tuning::parts::KEY_BITS;

/// An address that an iteration uses.
#[derive(Clone, Copy)]
pub struct Claim<'h> {
    pub address: Wire<'h>,
    pub enable: Wire<'h>,
}

/// `claims` belong to the iteration on offer in `iterations`, and each of `pairs` names one of them and one of an
/// earlier iteration that it may not meet. `release` pulses when the oldest iteration that has passed is finished; at
/// most `depth` can be unfinished, a power of two from 2 up.
pub fn gate<'h>(
    depth: u32,
    iterations: Stream<'h>,
    claims: &[Claim<'h>],
    pairs: &[(usize, usize)],
    release: Wire<'h>,
) -> Stream<'h> {
    let hw = release.builder();
    hw.module("gate", "", || {
        let key_bits = claims.iter().map(|claim| claim.address.width()).max().unwrap_or(0).min(KEY_BITS);
        let claims: Vec<Claim<'h>> =
            claims.iter().map(|&claim| Claim { address: key(claim.address, key_bits), ..claim }).collect();
        let passes = iterations.moves();
        let open = hw.state("open", depth, 0);
        let mut older = claims.clone();
        let mut matches = Vec::new();
        for age in 0..depth {
            for claim in &mut older {
                claim.address = hw.register("address", key_bits).set_when(passes, claim.address);
                claim.enable = hw.register("enable", 1).set_when(passes, claim.enable);
            }
            let meets = |&(new, old): &(usize, usize)| {
                claims[new].enable & older[old].enable & claims[new].address.equals(older[old].address)
            };
            matches.push(open.bit(age) & hw.any(pairs.iter().map(meets)));
        }
        iterations.ready.drive(!open.top_bit() & !hw.any(matches));
        open.set_when(passes ^ release, release.mux(*open >> 1, *open << 1 | 1));
        Fifo::unchecked("passed", depth, passes, hw.concat([]))
    })
}

/// Folds all of `address` into the key, so that large strides still differ.
fn key(address: Wire<'_>, bits: u32) -> Wire<'_> {
    let lows = (0..address.width()).step_by(bits.max(1) as usize);
    lows.map(|low| address.above(low).resize(bits)).fold(address.builder().constant(0, bits), |key, part| key ^ part)
}

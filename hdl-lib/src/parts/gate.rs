//! An interlock: holds an iteration back while an unfinished one uses the same address.
//!
//! In `count[key[i]] += 1`, an iteration depends on an earlier one only if their keys are equal, which the compiler
//! cannot know. The gate compares the addresses as the loop runs, so only iterations that do collide wait.
//!
//! **Ports.** It takes a stream of iterations, each with the addresses that it *claims*, and gives a stream without
//! data that has a word for each one that has passed. Without a match an iteration passes in every cycle, and shows at
//! the output two cycles later. A pulse on `release` finishes the oldest.
//!
//! **Invariant.** The claims of the iterations that have passed lie in a shift register, the youngest first. Iterations
//! finish in order, so the unfinished ones are always its first few entries, and `open` has a bit set for each of
//! those.
//!
//! **Why it is right.** Addresses are compared by a hash. Equal addresses have equal hashes, so no collision is missed,
//! and a false match only waits. An iteration waits only for ones that have passed already and need nothing more from
//! the gate, so the wait ends.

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
/// earlier iteration that it must not collide with. `release` pulses when the oldest iteration that has passed is
/// finished; at most `depth` can be unfinished, a power of two from 2 up.
///
/// If it `is_unhurried`, it compares in one cycle and lets the iteration pass in the next. Meanwhile others can only
/// finish, so the answer still holds. The latency is the same, but an iteration passes only in every other cycle.
pub fn gate<'h>(
    depth: u32,
    iterations: Stream<'h>,
    claims: &[Claim<'h>],
    pairs: &[(usize, usize)],
    release: Wire<'h>,
    is_unhurried: bool,
) -> Stream<'h> {
    let hw = release.builder();
    hw.module("gate", "", || {
        let key_bits = claims.iter().map(|claim| claim.address.width()).max().unwrap_or(0).min(KEY_BITS);
        let claims: Vec<Claim<'h>> =
            claims.iter().map(|&claim| Claim { address: key(claim.address, key_bits), ..claim }).collect();
        let passes = hw.forward(1);
        let open = hw.state("open", depth, 0);
        let mut older = claims.clone();
        let mut matches = Vec::new();
        for age in 0..depth {
            for claim in &mut older {
                claim.address = hw.register("address", key_bits).set_when(*passes, claim.address);
                claim.enable = hw.register("enable", 1).set_when(*passes, claim.enable);
            }
            let meets = |&(new, old): &(usize, usize)| {
                claims[new].enable & older[old].enable & claims[new].address.equals(older[old].address)
            };
            matches.push(open.bit(age) & hw.any(pairs.iter().map(meets)));
        }
        let is_clear = !open.top_bit() & !hw.any(matches);
        let may_pass = iterations.valid & is_clear;
        passes.drive(if is_unhurried { (may_pass & !*passes).delayed_state(1) } else { may_pass });
        iterations.ready.drive(if is_unhurried { *passes } else { is_clear });
        open.set_when(*passes ^ release, release.mux(*open >> 1, *open << 1 | 1));
        let queue = if is_unhurried { Fifo::eager } else { Fifo::unchecked };
        queue("passed", depth, *passes, hw.concat([]))
    })
}

/// Folds all of `address` into the key, so that large strides still differ.
fn key(address: Wire<'_>, bits: u32) -> Wire<'_> {
    let lows = (0..address.width()).step_by(bits.max(1) as usize);
    lows.map(|low| address.above(low).resize(bits)).fold(address.builder().constant(0, bits), |key, part| key ^ part)
}

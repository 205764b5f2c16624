//! Lets one comparison of a gate stand for the accesses of all lanes.
//!
//! ```text
//! load y[j], load y[j + 1], load y[j + 2], load y[j + 3]    =>    claims the block j / 4, if j is a multiple of 4
//! ```
//!
//! A gate has comparators for each pair of its *claims*, so it can afford only a few. In a loop with `n` lanes, an
//! access claims the aligned block of `n` words that it lies in. Two accesses to one word surely claim one block, so no
//! conflict is missed. Accesses share a claim if their low bits are known, and their indices less those bits have one
//! form.

use super::address::Addresses;
use crate::analysis::Polynomial;
use crate::ir::Value;

/// Accesses that lie in one block, and all read or all write.
pub(super) struct Claim {
    /// Their positions among those that were given, each with its place in the block, if that is known.
    pub members: Vec<(usize, Option<u64>)>,
    block: Option<(bool, Polynomial)>,
}

/// For `accesses`, each an index and whether it writes. With one lane, each has a claim of its own.
pub(super) fn claims(
    addresses: &Addresses<'_>,
    lanes: u32,
    accesses: impl Iterator<Item = (Value, bool)>,
) -> Vec<Claim> {
    let low = u64::from(lanes - 1);
    let mut claims: Vec<Claim> = Vec::new();
    for (at, (index, writes)) in accesses.enumerate() {
        let range = addresses.ranges.get(index);
        let is_placed = lanes > 1 && (range.known_zeros | range.known_ones) & low == low;
        let place = is_placed.then_some(range.known_ones & low);
        let block = place.map(|place| {
            let form = addresses.patterns.low_word(index);
            (writes, form.minus(&Polynomial::constant(place as i64, form.bits)))
        });
        match claims.iter_mut().find(|claim| block.is_some() && claim.block == block) {
            Some(claim) => claim.members.push((at, place)),
            None => claims.push(Claim { members: vec![(at, place)], block }),
        }
    }
    claims
}

/// Whether no two iterations of a loop with `lanes` would claim one block by accident, and so wait for each other.
pub(super) fn are_aligned(claims: &[Claim], lanes: u32) -> bool {
    lanes == 1 || claims.iter().all(|claim| claim.members.len() == lanes as usize)
}

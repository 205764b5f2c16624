//! What registers and RAMs hold at the start: repeatable junk wherever hardware promises nothing.

use crate::mask;
use crate::netlist::{Net, Netlist, Op, Ram};
use cranelift_entity::EntityRef;

/// How many 64-bit limbs hold `width` bits.
pub fn limbs(width: u32) -> usize {
    width.div_ceil(64) as usize
}

/// The limbs of a number of `width` bits whose value is `bits`.
pub fn zero_extended(bits: u64, width: u32) -> impl Iterator<Item = u64> {
    (0..limbs(width)).map(move |limb| if limb == 0 { bits } else { 0 })
}

/// The limbs of a register or a clocked read.
pub fn register(netlist: &Netlist, net: Net) -> Vec<u64> {
    let node = &netlist.nodes[net];
    match node.op {
        Op::Register { reset: Some(bits), .. } => zero_extended(bits, node.width).collect(),
        _ => junk(net.index() as u64, node.width, 1),
    }
}

/// The limbs of each word of a memory, then of the word that a read past the end gives.
pub fn memory(netlist: &Netlist, ram: Ram) -> Vec<u64> {
    let data = &netlist.rams[ram];
    let mut words = junk(!(ram.index() as u64), data.width, data.depth as usize + 1);
    words.iter_mut().zip(&data.contents).for_each(|(word, bits)| *word = bits & mask(data.width));
    words
}

/// SplitMix64, written out since `rand` takes several times as long to fill a RAM in a debug build.
fn junk(seed: u64, width: u32, words: usize) -> Vec<u64> {
    let mut state = seed << 32;
    let per_word = limbs(width);
    let top_mask = mask((width + 63) % 64 + 1);
    let limb = |index: usize| {
        state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (bits ^ (bits >> 31)) & if index % per_word == per_word - 1 { top_mask } else { u64::MAX }
    };
    (0..words * per_word).map(limb).collect()
}

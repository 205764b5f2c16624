//! Packs gates into LUTs.
//!
//! A gate with one reader goes into that reader's LUT, as long as the LUT has inputs enough. That is the best cover of a
//! tree. Synthesis also restructures logic, and trades area for depth, which a target's mean factor stands for.

use super::gates::{Gate, Signal};
use super::lower::Lowered;
use cranelift_entity::{EntitySet, SecondaryMap};

/// For each gate, how many live gates and outputs read it.
pub fn readers(Lowered { gates, live, outputs, .. }: &Lowered) -> SecondaryMap<Gate, u32> {
    let mut readers = SecondaryMap::with_capacity(gates.gates.len());
    let inputs = gates.gates.iter().filter(|&(gate, _)| live.contains(gate)).flat_map(|(_, data)| &data.inputs);
    inputs.chain(outputs).for_each(|signal| readers[signal.gate()] += 1);
    readers
}

/// The gates that are the output of a LUT with so many `inputs`.
pub fn cover(Lowered { gates, live, .. }: &Lowered, readers: &SecondaryMap<Gate, u32>, inputs: usize) -> Vec<Gate> {
    let logic = || gates.gates.iter().filter(|&(gate, data)| data.is_logic() && live.contains(gate));
    let mut leaves: SecondaryMap<Gate, Vec<Gate>> = SecondaryMap::with_capacity(gates.gates.len());
    let mut inside = EntitySet::new();
    for (gate, data) in logic() {
        let mut own: Vec<Gate> = data.inputs.into_iter().filter(|it| !it.is_constant()).map(Signal::gate).collect();
        let mut candidates = own.clone();
        candidates.retain(|&input| gates.gates[input].is_logic() && readers[input] == 1);
        candidates.sort_by_key(|&input| leaves[input].len());
        for input in candidates {
            let more = std::mem::take(&mut leaves[input]).into_iter().filter(|leaf| !own.contains(leaf));
            let merged: Vec<Gate> = more.chain(own.iter().copied().filter(|&leaf| leaf != input)).collect();
            if merged.len() <= inputs {
                own = merged;
                inside.insert(input);
            }
        }
        leaves[gate] = own;
    }
    logic().map(|(gate, _)| gate).filter(|&gate| !inside.contains(gate)).collect()
}

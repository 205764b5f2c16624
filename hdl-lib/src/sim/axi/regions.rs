//! The bytes behind the memory model, and which of them a design may touch.

use super::{Nearest, Violation};
use std::ops::Range;

/// What a read gives for the bytes of a bus word that lie in no region.
const FILLER: u8 = 0xa5;

/// One buffer in the address space.
#[derive(Clone, Debug)]
pub struct Region {
    pub name: String,
    pub base: u64,
    pub bytes: Vec<u8>,
    pub writable: bool,
}

impl Region {
    fn end(&self) -> u64 {
        self.base + self.bytes.len() as u64
    }

    /// The part of `addresses` that is in this region, as indices into `bytes`.
    fn overlap(&self, addresses: &Range<u64>) -> Range<usize> {
        let index = |address: u64| (address.clamp(self.base, self.end()) - self.base) as usize;
        index(addresses.start)..index(addresses.end)
    }
}

pub struct Regions(pub Vec<Region>);

impl Regions {
    /// `beats` words of `word_bytes` from `address` up.
    pub fn read(&self, address: u64, beats: usize, word_bytes: usize) -> Result<Vec<u8>, Violation> {
        let mut bytes = vec![FILLER; beats * word_bytes];
        let addresses = address..address.saturating_add(bytes.len() as u64);
        let mut touched = vec![false; beats];
        for region in self.0.iter().filter(|region| region.base < addresses.end && address < region.end()) {
            let source = &region.bytes[region.overlap(&addresses)];
            let first = region.base.saturating_sub(address);
            let target = first as usize..first as usize + source.len();
            if !target.is_empty() {
                touched[target.start / word_bytes..target.end.div_ceil(word_bytes)].fill(true);
                bytes[target].copy_from_slice(source);
            }
        }
        match touched.iter().position(|touched| !touched) {
            Some(beat) => Err(self.refusal(false, address + (beat * word_bytes) as u64)),
            None => Ok(bytes),
        }
    }

    pub fn write(&mut self, mut address: u64, mut bytes: &[u8]) -> Result<(), Violation> {
        while !bytes.is_empty() {
            let holds = |region: &&mut Region| region.writable && region.base <= address && address < region.end();
            let Some(region) = self.0.iter_mut().find(holds) else { return Err(self.refusal(true, address)) };
            let target = &mut region.bytes[(address - region.base) as usize..];
            let count = target.len().min(bytes.len());
            target[..count].copy_from_slice(&bytes[..count]);
            (address, bytes) = (address + count as u64, &bytes[count..]);
        }
        Ok(())
    }

    fn refusal(&self, write: bool, address: u64) -> Violation {
        let distance = |region: &&Region| address.abs_diff(address.clamp(region.base, region.end()));
        let nearest = self.0.iter().min_by_key(distance).map(|region| Nearest {
            name: region.name.clone(),
            offset: i128::from(address) - i128::from(region.base),
            bytes: region.bytes.len(),
        });
        Violation::Refused { write, address, nearest }
    }
}

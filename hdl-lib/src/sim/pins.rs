//! The values on a design's ports, as one array of words that every engine and bus model shares.

use crate::mask;
use crate::netlist::{Netlist, Port, Probe};
use bitvec::{slice::BitSlice, view::BitView};
use cranelift_entity::PrimaryMap;
use std::ops::Range;
use std::sync::Arc;

/// A handle to one port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pin {
    pub(super) word: usize,
    pub(super) width: u32,
    /// The bits of the first word that are in use.
    mask: u64,
}

impl Pin {
    pub(super) fn words(self) -> Range<usize> {
        self.word..self.word + self.width.div_ceil(64) as usize
    }
}

/// Where each port lies, in the netlist's order. Each starts a new word.
#[derive(Debug, Default)]
pub struct Pinout {
    pub(super) inputs: Vec<(String, Pin)>,
    pub(super) outputs: Vec<(String, Pin)>,
    pub(super) probes: PrimaryMap<Probe, Pin>,
    pub(super) words: usize,
}

impl Pinout {
    pub(super) fn of(netlist: &Netlist) -> Self {
        let mut pinout = Self::default();
        let mut place = |port: &Port| (port.name.clone(), pinout.place(netlist.nodes[port.net].width));
        let inputs = netlist.inputs.iter().map(&mut place).collect();
        let outputs = netlist.outputs.iter().map(&mut place).collect();
        let probes = netlist.probes.values().map(|_| pinout.place(1)).collect();
        Self { inputs, outputs, probes, ..pinout }
    }

    fn place(&mut self, width: u32) -> Pin {
        let pin = Pin { word: self.words, width, mask: mask(width) };
        self.words += width.div_ceil(64).max(1) as usize;
        pin
    }

    /// The input or output called `name`. Panics if there is none.
    pub fn port(&self, name: &str) -> Pin {
        self.find(name).unwrap_or_else(|| panic!("no port is called {name}"))
    }

    pub fn probe(&self, probe: Probe) -> Pin {
        self.probes[probe]
    }

    pub(super) fn find(&self, name: &str) -> Option<Pin> {
        self.ports().find(|port| port.0 == name).map(|port| port.1)
    }

    pub(super) fn name(&self, pin: Pin) -> &str {
        self.ports().find(|port| port.1.word == pin.word).map_or("a probe", |port| &port.0)
    }

    fn ports(&self) -> impl Iterator<Item = &(String, Pin)> {
        self.inputs.iter().chain(&self.outputs)
    }
}

/// The value of every port.
///
/// A bus model calls these dozens of times a cycle, so the small ones are inlined even in a debug build.
pub struct Pins {
    pub(super) pinout: Arc<Pinout>,
    pub(super) words: Box<[u64]>,
    /// The bits of `words` that are X or Z.
    pub(super) unknown: Box<[u64]>,
    /// Whether the engine can give X at all.
    pub(super) four_state: bool,
}

impl Pins {
    pub(super) fn new(pinout: Arc<Pinout>) -> Self {
        let words: Box<[u64]> = vec![0; pinout.words].into();
        Self { unknown: words.clone(), words, four_state: false, pinout }
    }

    pub fn pinout(&self) -> &Pinout {
        &self.pinout
    }

    /// All ports and probes at once, as the pinout lays them out.
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// The low 64 bits.
    #[inline(always)]
    pub fn get(&self, pin: Pin) -> u64 {
        self.words[pin.word]
    }

    #[inline(always)]
    pub fn is_set(&self, pin: Pin) -> bool {
        self.words[pin.word] != 0
    }

    /// Truncates or extends with zeros.
    #[inline(always)]
    pub fn set(&mut self, pin: Pin, bits: u64) {
        if pin.width > 64 {
            self.words[pin.words()].fill(0);
        }
        self.words[pin.word] = bits & pin.mask;
    }

    /// Whether no bit is X or Z.
    pub fn is_known(&self, pin: Pin) -> bool {
        self.unknown[pin.words()].iter().all(|&bits| bits == 0)
    }

    pub fn get_wide(&self, pin: Pin) -> &BitSlice<u64> {
        &self.words[pin.words()].view_bits()[..pin.width as usize]
    }

    /// Truncates or extends with zeros.
    pub fn set_wide(&mut self, pin: Pin, bits: &BitSlice<u64>) {
        self.set(pin, 0);
        let width = bits.len().min(pin.width as usize);
        self.words[pin.words()].view_bits_mut()[..width].copy_from_bitslice(&bits[..width]);
    }

    /// Sets a port to little-endian `bytes`, which are as wide as it is.
    pub fn set_bytes(&mut self, pin: Pin, bytes: &[u8]) {
        let mut word = pin.word;
        let mut rest = bytes;
        while let [a, b, c, d, e, f, g, h, ref tail @ ..] = *rest {
            self.words[word] = u64::from_le_bytes([a, b, c, d, e, f, g, h]);
            (word, rest) = (word + 1, tail);
        }
        if !rest.is_empty() {
            self.words[word] = rest.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
        }
    }

    pub(super) fn append_bytes(&self, pin: Pin, bytes: &mut Vec<u8>) {
        let mut word = pin.word;
        let mut left = pin.width as usize / 8;
        while left >= 8 {
            bytes.extend_from_slice(&self.words[word].to_le_bytes());
            (word, left) = (word + 1, left - 8);
        }
        if left > 0 {
            bytes.extend_from_slice(&self.words[word].to_le_bytes()[..left]);
        }
    }

    /// A bit for each byte that holds an X, of a port of at most 64 bytes.
    pub(super) fn unknown_bytes(&self, pin: Pin) -> u64 {
        let bytes = self.unknown[pin.words()].iter().flat_map(|word| word.to_le_bytes());
        bytes.rfold(0, |high, byte| high << 1 | u64::from(byte != 0))
    }
}

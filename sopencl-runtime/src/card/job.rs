//! What the host has ready for one FPGA: its descriptors, and the words that follow them on the link.

use super::banks::{Home, Spot};
use super::choice::Choice;
use super::part::Part;
use super::program::{self, Order};
use super::{in_bytes, reorder};
use hdl_lib::card::{Descriptor, Wiring};
use sopencl_compiler::interface::signature::Image;
use sopencl_compiler::system::card::Layout;
use std::iter::zip;
use std::ops::Range;

pub struct Job<'a> {
    pub banks: Range<usize>,
    /// What its banks hold already.
    pub resting: Vec<(Home, &'a [u8])>,
    pub program: Vec<Order>,
    /// The seconds that count for interleaving.
    pub reordering: f64,
    /// The words that each channel is sent, and those of a pair in turn.
    pub sources: Vec<&'a [u8]>,
    pub interleaved: Vec<u8>,
}

impl<'a> Job<'a> {
    /// `images` must be padded to whole words.
    pub fn new(layout: &Layout, part: &Part<'_>, choice: &Choice, spots: &[Spot], images: &'a [Image]) -> Self {
        let word_bytes = layout.card.facts().wiring().word_bytes();
        let source = |at: usize| &images[part.arrays[at].param][in_bytes(&part.arrays[at].words, word_bytes)];
        let sources: Vec<&[u8]> = (0..part.arrays.len()).map(source).collect();
        let paired =
            choice.pair().map(|pair| pair.map(|at| &sources[at][..part.paired_words(pair) as usize * word_bytes]));
        let (interleaved, reordering) =
            paired.map(|pair| reorder::interleave(layout.card.facts(), pair)).unwrap_or_default();
        let resting = zip(&part.arrays, &sources).filter_map(|(array, &bytes)| Some((array.home()?.clone(), bytes)));
        let resting = resting.collect();
        let program = program::write(layout, part, choice, spots);
        Self { banks: part.banks.clone(), resting, program, reordering, sources, interleaved }
    }

    /// What follows `descriptor`: its words, and any padding. Each is to be padded to whole beats. `sent` counts the
    /// bytes of each channel so far.
    pub fn payload(&self, descriptor: Descriptor, wiring: Wiring, sent: &mut [usize]) -> [&[u8]; 2] {
        let mut next = |channel: u8, words: u32| {
            let sent = &mut sent[usize::from(channel)];
            let bytes = *sent..*sent + words as usize * wiring.word_bytes();
            *sent = bytes.end;
            bytes
        };
        match descriptor {
            Descriptor::Send(channel, fields) => {
                [&self.sources[usize::from(channel)][next(channel, fields.words)], &[]]
            }
            Descriptor::SendFirst(channel, fields) => {
                next(channel, fields.words);
                [&[], &[]]
            }
            Descriptor::SendSecond(channel, fields) => {
                let bytes = next(channel, fields.words);
                let words = &self.interleaved[2 * bytes.start..2 * bytes.end];
                // The de-interleaver takes beats in twos, and a byte is padded to a beat.
                let odd_beats = words.len().div_ceil(wiring.beat_bytes()) % 2;
                [words, &[0][..odd_beats]]
            }
            _ => [&[], &[]],
        }
    }
}

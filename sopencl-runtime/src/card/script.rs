//! The host's side of a launch, written out beforehand for a Verilog testbench to play.

use super::job::Job;
use super::part::Part;
use super::program::Order;
use super::{choice, pad_to_words};
use hdl_lib::card::{Descriptor, Placement};
use sopencl_compiler::interface::signature::{Geometry, Image};
use sopencl_compiler::system::card::Layout;
use std::iter::zip;
use std::ops::Range;

/// What passes between the host and one FPGA.
pub struct Script {
    /// All that the link brings, in whole beats.
    pub bytes: Vec<u8>,
    /// For each channel: the position of its parameter, and the words of it that come back.
    pub fetches: Vec<(usize, Range<u32>)>,
    /// The banks that it owns, and how many words of each it may use.
    pub banks: Range<usize>,
    pub bank_words: u32,
}

/// A script for each FPGA, with no resident buffer. An error says why the launch does not suit the card.
pub fn scripts(layout: &Layout, geometry: Geometry, mut images: Vec<Image>) -> Result<Vec<Script>, String> {
    let (parts, _) = Part::all(layout, geometry, &images, None)?;
    let (plan, _) = choice::choose(layout, &parts)?;
    pad_to_words(layout, &mut images);
    let script = |(part, spots): (&Part<'_>, &Vec<_>)| {
        Script::of(layout, part, &Job::new(layout, part, &plan.choice, spots, &images))
    };
    Ok(zip(&parts, &plan.spots).map(script).collect())
}

impl Script {
    fn of(layout: &Layout, part: &Part<'_>, job: &Job<'_>) -> Self {
        let wiring = layout.card.facts().wiring();
        let fetches = part.arrays.iter().map(|array| (array.param, array.words.start..array.words.start)).collect();
        let mut script = Self { bytes: Vec::new(), fetches, banks: job.banks.clone(), bank_words: 0 };
        let mut sent = vec![0; part.arrays.len()];
        // The host's waits only stand for limits of a card's library. The hardware needs none of them.
        for order in &job.program {
            let Order::Give(descriptor) = *order else { continue };
            let [words, padding] = job.payload(descriptor, wiring, &mut sent);
            for bytes in [&descriptor.encode(), words, padding] {
                script.bytes.extend(bytes);
                script.bytes.resize(script.bytes.len().next_multiple_of(wiring.beat_bytes()), 0);
            }
            match descriptor {
                Descriptor::Fetch(channel, fields) => script.fetches[usize::from(channel)].1.end += fields.words,
                Descriptor::Place(_, placement) => script.bank_words = script.bank_words.max(end_in_bank(placement)),
                _ => {}
            }
        }
        script
    }
}

fn end_in_bank(Placement { offset, window_bits, end, .. }: Placement) -> u32 {
    offset.wrapping_add(1u32.checked_shl(window_bits).unwrap_or(end))
}

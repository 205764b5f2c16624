//! One launch on a card, as its driver would make it.
//!
//! `part` finds what each FPGA needs and when, `choice` picks what streams, `banks` places the arrays, `program` writes
//! the descriptors, `job` adds the words that follow them, and `host` runs them.

mod arguments;
mod banks;
mod board;
mod choice;
mod host;
mod job;
mod part;
mod program;
mod reorder;
mod script;
mod transfers;
mod tuning;

pub use arguments::Arguments;
pub use board::{Board, Resident};
pub(crate) use script::{Script, scripts};

use crate::arguments::refuse_launch;
use crate::sim::Run;
use crate::sim::hardware::Hardware;
use crate::sim::settings::Settings;
use board::Visit;
use hdl_lib::card::Written;
use host::Outcome;
use job::Job;
use part::Part;
use sopencl_compiler::Result;
use sopencl_compiler::interface::signature::{Geometry, Image};
use sopencl_compiler::system::card::Layout;
use std::iter::zip;
use std::ops::Range;

/// The run, and the arguments as it left them. `visit` tells which of them are resident.
pub(crate) fn launch(
    hardware: &Hardware,
    layout: &Layout,
    settings: &Settings<'_>,
    (geometry, mut images): (Geometry, Vec<Image>),
    visit: Option<&Visit>,
) -> Result<(Run, Vec<Image>)> {
    let accelerator = &hardware.accelerator;
    let word_bytes = layout.card.facts().wiring().word_bytes();
    let (kernel, name) = (accelerator.signature.site, &accelerator.signature.name);
    let refuse = |why: String| refuse_launch(name, kernel, why);
    let (parts, remark) = Part::all(layout, geometry, &images, visit).map_err(refuse)?;
    let (plan, estimates) = choice::choose(layout, &parts).map_err(refuse)?;
    log::debug!("{kernel}: arrays cross the link as {:?}; the estimates are {estimates:?}", plan.choice.mode);

    let registers = crate::sim::host::registers(accelerator, geometry, &images);
    let lengths: Vec<usize> = images.iter().map(Vec::len).collect();
    pad_to_words(layout, &mut images);
    let job = |(part, spots): (_, &Vec<_>)| Job::new(layout, part, &plan.choice, spots, &images);
    let jobs: Vec<Job<'_>> = zip(&parts, &plan.spots).map(job).collect();
    let reordering = jobs.iter().fold(0.0, |seconds, job| seconds + job.reordering);
    let Outcome { mut run, mut fpgas, running } = host::run(hardware, layout, settings, &registers, jobs)?;

    for ((part, spots), fpga) in zip(&parts, &plan.spots).zip(&mut fpgas) {
        for (at, array) in part.arrays.iter().enumerate().filter(|(_, array)| array.channel.writes) {
            let image = &mut images[array.param];
            let start = array.words.start as usize;
            if array.stay.is_some() {
                let bytes = in_bytes(&spots[at].home(array).words, word_bytes);
                image.copy_from_slice(fpga.banks.contents(spots[at].bank).bytes_mut(bytes));
            }
            let image = &mut image[..lengths[array.param]];
            let fetched = &fpga.fetched[at];
            if !fpga.journals[at].iter().all(|written| merge(image, written, fetched, start, word_bytes)) {
                return Err(host::stray(kernel));
            }
        }
    }
    zip(&mut images, lengths).for_each(|(image, length)| image.truncate(length));
    visit.inspect(|visit| visit.note(&parts[0], &plan.spots[0]));
    let measured = transfers::Measured { cycles: run.cycles, running, reordering, fpgas: &fpgas };
    run.transfers = Some(transfers::explain(layout, &parts, &plan, estimates, remark, &measured));
    Ok((run, images))
}

fn pad_to_words(layout: &Layout, images: &mut [Image]) {
    let word_bytes = layout.card.facts().wiring().word_bytes();
    images.iter_mut().for_each(|image| image.resize(image.len().next_multiple_of(word_bytes), 0));
}

fn in_bytes(words: &Range<u32>, word_bytes: usize) -> Range<usize> {
    words.start as usize * word_bytes..words.end as usize * word_bytes
}

/// Copies what was `written` from `fetched`, which begins at the word `start`. Tells whether it all lies in `image`.
fn merge(image: &mut [u8], written: &Written, fetched: &[u8], start: usize, word_bytes: usize) -> bool {
    let mut copy = |bytes: Range<usize>| {
        let source = bytes.start.checked_sub(start * word_bytes).and_then(|at| fetched.get(at..at + bytes.len()));
        image.get_mut(bytes).zip(source).map(|(target, source)| target.copy_from_slice(source)).is_some()
    };
    if written.strobes.count_ones() as usize == word_bytes {
        return copy(written.words.start * word_bytes..written.words.end * word_bytes);
    }
    let strobed =
        |word: usize| (0..word_bytes).filter(|at| written.strobes >> at & 1 == 1).map(move |at| word * word_bytes + at);
    written.words.clone().flat_map(strobed).all(|byte| copy(byte..byte + 1))
}

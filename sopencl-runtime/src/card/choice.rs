//! The cost model. It estimates the time of each way to move a launch's arrays, and takes the quickest that fits.

use super::banks::{self, Spot};
use super::part::{Array, Part};
use super::reorder;
use super::tuning::{FIXED_CYCLES, MOST_CANDIDATES, SAMPLES};
use hdl_lib::card::{BUFFER_WORDS, BURST_WORDS};
use sopencl_compiler::config::{Facts, Transfer};
use sopencl_compiler::system::card::Layout;
use std::cmp::Reverse;
use std::iter::zip;

/// What streams. Arrays are given by their channels.
#[derive(Clone, PartialEq, Eq)]
pub struct Choice {
    pub mode: Transfer,
    pub inputs: Vec<usize>,
    pub outputs: Vec<usize>,
}

pub struct Plan {
    pub choice: Choice,
    /// For each part and array.
    pub spots: Vec<Vec<Spot>>,
    pub seconds: f64,
}

/// The best estimate of each mode that was open, or nothing where the arrays do not fit.
pub type Estimates = Vec<(Transfer, Option<f64>)>;

impl Choice {
    pub fn pair(&self) -> Option<[usize; 2]> {
        self.inputs[..].try_into().ok().filter(|_| self.mode == Transfer::DualStream)
    }

    pub fn streams(&self, at: usize) -> bool {
        self.inputs.contains(&at) || self.outputs.contains(&at)
    }

    /// Whether it stages some arrays that could stream.
    pub fn is_restricted(&self) -> bool {
        self.mode != Transfer::Gather
    }

    /// One array of a pair may run far ahead of its use, so neither can wait for room.
    pub fn needs_only_a_window(&self, at: usize, array: &Array<'_>) -> bool {
        let flows_in = self.inputs.contains(&at) && self.pair().is_none();
        self.streams(at) && (flows_in || !array.is_sent) && (self.outputs.contains(&at) || !array.is_fetched)
    }
}

/// The error says why the most frugal way does not fit.
pub fn choose(layout: &Layout, parts: &[Part<'_>]) -> Result<(Plan, Estimates), String> {
    let card = layout.card.facts();
    let modes = match layout.transfer {
        Transfer::Auto => vec![Transfer::Staged, Transfer::Stream, Transfer::DualStream, Transfer::Gather],
        mode => vec![mode],
    };
    let plan = |choice: Choice| -> Result<Plan, String> {
        let spots = parts.iter().map(|part| banks::place(card, part, &choice)).collect::<Result<Vec<_>, _>>()?;
        Ok(Plan { seconds: seconds(layout, parts, &choice, &spots), choice, spots })
    };
    let mut best = Err(String::new());
    let mut estimates = Estimates::new();
    for mode in modes {
        let open = choices(layout, parts, mode).into_iter();
        // Under `Auto`, a mode that has nothing to stream is one that was tried already.
        let open = open.filter(|choice| layout.transfer == mode || choice.mode == mode);
        if let Some(plan) = open.map(plan).reduce(quicker) {
            estimates.push((mode, plan.as_ref().ok().map(|plan| plan.seconds)));
            best = quicker(best, plan);
        }
    }
    Ok((best?, estimates))
}

/// The first wins a tie, and the second a tie of errors.
fn quicker(first: Result<Plan, String>, second: Result<Plan, String>) -> Result<Plan, String> {
    match (first, second) {
        (Ok(first), Ok(second)) if second.seconds < first.seconds => Ok(second),
        (Ok(first), _) => Ok(first),
        (Err(_), second) => second,
    }
}

/// What `mode` can stream. Where the arrays are too few, each choice has the mode that it amounts to.
fn choices(layout: &Layout, parts: &[Part<'_>], mode: Transfer) -> Vec<Choice> {
    let able = |test: fn(&Array<'_>) -> bool| {
        let mut able: Vec<_> =
            (0..layout.channels.len()).filter(|&at| parts.iter().any(|part| test(&part.arrays[at]))).collect();
        able.sort_by_key(|&at| Reverse(parts[0].arrays[at].length()));
        able
    };
    let mut inputs = able(|array| array.is_sent && array.inward_obstacle().is_none());
    let mut outputs = able(|array| array.is_fetched && array.outward_obstacle().is_none());
    let wanted = match mode {
        Transfer::Stream => 1,
        Transfer::DualStream => layout.card.facts().link_words.min(2) as usize,
        Transfer::Gather => return vec![Choice { mode, inputs, outputs }],
        _ => return vec![Choice { mode, inputs: Vec::new(), outputs: Vec::new() }],
    };
    inputs.truncate(MOST_CANDIDATES);
    outputs.truncate(if layout.stream_output { MOST_CANDIDATES } else { 0 });
    let choice = |inputs: &Vec<usize>, outputs: Vec<usize>| {
        let mode = match inputs.len() {
            0 if outputs.is_empty() => Transfer::Staged,
            0 | 1 => Transfer::Stream,
            _ => Transfer::DualStream,
        };
        Choice { mode, inputs: inputs.clone(), outputs }
    };
    let with_outputs = |inputs| subsets(&outputs, 1).into_iter().map(move |outputs| choice(&inputs, outputs));
    subsets(&inputs, wanted).into_iter().flat_map(with_outputs).collect()
}

/// All ways to take `size` of `items`, or all of them if they are no more.
fn subsets(items: &[usize], size: usize) -> Vec<Vec<usize>> {
    match items {
        _ if size == 0 => vec![Vec::new()],
        [first, rest @ ..] if items.len() > size => {
            let with_first = subsets(rest, size - 1).into_iter().map(|others| [vec![*first], others].concat());
            with_first.chain(subsets(rest, size)).collect()
        }
        _ => vec![items.to_vec()],
    }
}

/// The FPGAs compute at once, but take turns on the link.
fn seconds(layout: &Layout, parts: &[Part<'_>], choice: &Choice, spots: &[Vec<Spot>]) -> f64 {
    let card = layout.card.facts();
    let (mut staging, mut streaming, mut computing, mut reordering) = (0.0, 0.0, 0.0f64, 0.0);
    for (part, spots) in zip(parts, spots) {
        let model = Model { card, part, choice };
        staging += model.staging(&choice.inputs, |array| array.is_sent);
        staging += model.staging(&choice.outputs, |array| array.is_fetched);
        streaming += model.link(part.ends.len());
        computing = computing.max(model.overlapped(layout.interval, spots));
        let paired = choice.pair().map_or(0, |pair| part.paired_words(pair) as usize * card.wiring().word_bytes());
        reordering += reorder::estimate(card, paired);
    }
    let cycles = staging + computing.max(streaming) + FIXED_CYCLES + f64::from(2 * card.link_latency);
    reordering + cycles / (f64::from(card.clock_mhz) * 1e6)
}

/// All its figures are cycles.
struct Model<'a> {
    card: &'a Facts,
    part: &'a Part<'a>,
    choice: &'a Choice,
}

impl Model<'_> {
    /// Several arrays at once fill the link, but each moves at most a word a cycle. A burst has a descriptor.
    fn together(&self, words: &[u32]) -> f64 {
        let beats = words.iter().map(|&words| f64::from(words)).sum::<f64>() / f64::from(self.card.link_words);
        let with_descriptors = beats * (1.0 + f64::from(self.card.link_words) / f64::from(BURST_WORDS));
        words.iter().map(|&words| f64::from(words)).fold(with_descriptors, f64::max)
    }

    fn staging(&self, streamed: &[usize], moves: fn(&Array<'_>) -> bool) -> f64 {
        let staged = self.part.arrays.iter().enumerate().filter(|(at, array)| moves(array) && !streamed.contains(at));
        let words: Vec<u32> = staged.map(|(_, array)| array.length()).collect();
        if self.choice.is_restricted() { words.into_iter().map(f64::from).sum() } else { self.together(&words) }
    }

    /// The link's time until `step` can start, with what was written before it sent back.
    fn link(&self, step: usize) -> f64 {
        let moved = |streamed: &[usize], end: &dyn Fn(&Array<'_>) -> u32| -> Vec<u32> {
            streamed.iter().map(|&at| &self.part.arrays[at]).map(|array| end(array) - array.words.start).collect()
        };
        let inward = moved(&self.choice.inputs, &|array| *array.heads.get(step).unwrap_or(&array.words.end));
        let outward = moved(&self.choice.outputs, &|array| array.tails[step]);
        match self.card.full_duplex {
            true => self.together(&inward).max(self.together(&outward)),
            false => self.together(&[inward, outward].concat()),
        }
    }

    /// From the kernel's start to its end. At any step it may have waited for the link, and then has the rest to do.
    fn overlapped(&self, interval: u32, spots: &[Spot]) -> f64 {
        let Part { work, arrays, banks, .. } = self.part;
        let mut ports = vec![0.0; banks.end];
        for (at, array) in arrays.iter().enumerate().filter(|&(at, _)| !spots[at].is_on_chip) {
            let (flows_in, flows_out) = (self.choice.inputs.contains(&at), self.choice.outputs.contains(&at));
            let passes = match flows_in && array.channel.has_buffer {
                true => u32::from(array.window() > BUFFER_WORDS),
                false => [array.channel.reads, array.channel.writes, flows_in, flows_out].map(u32::from).iter().sum(),
            };
            ports[spots[at].bank] += f64::from(passes) * f64::from(array.length());
        }
        let all_work = work[work.len() - 1];
        let alone = ports.into_iter().fold(all_work * f64::from(interval), f64::max);
        let left = |step: usize| step.checked_sub(1).map_or(1.0, |previous| 1.0 - work[previous] / all_work.max(1.0));
        let steps = (0..work.len()).step_by(work.len().div_ceil(SAMPLES));
        steps.map(|step| self.link(step) + alone * left(step)).fold(0.0, f64::max)
    }
}

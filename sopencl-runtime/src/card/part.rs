//! One FPGA's part of a launch: the words of each array that it needs, and from when until when.

use super::banks::{Home, Space};
use super::board::Visit;
use hdl_lib::card::{ALL, BURST_WORDS};
use sopencl_compiler::interface::signature::{Geometry, Image};
use sopencl_compiler::system::card::{Channel, Layout, Share, Step};
use std::ops::Range;

/// The margin lets a window be added to any word's number.
const MOST_WORDS: usize = 1 << 31;

pub struct Part<'a> {
    /// The start and the end of each counter of the outermost loop.
    pub counters: Vec<[u32; 2]>,
    /// For each step: the iterations up to its end, and the estimated work up to there.
    pub ends: Vec<u32>,
    pub work: Vec<f64>,
    /// One for each channel.
    pub arrays: Vec<Array<'a>>,
    /// The banks that it owns, and what resident buffers leave of them.
    pub banks: Range<usize>,
    pub space: Space,
}

pub struct Array<'a> {
    pub channel: &'a Channel,
    pub param: usize,
    pub words: Range<u32>,
    /// For each step: it and the earlier ones touch no word from here on.
    pub heads: Vec<u32>,
    /// For each step, and for the end: it and the later ones touch no word before this.
    pub tails: Vec<u32>,
    pub is_sent: bool,
    pub is_fetched: bool,
    pub stay: Option<Stay>,
}

/// A resident buffer.
#[derive(Clone)]
pub struct Stay {
    pub id: u64,
    /// It has none before its first launch.
    pub home: Option<Home>,
}

impl<'a> Part<'a> {
    /// The parts, and why they are fewer than was asked for. The error says what is too large.
    pub fn all(
        layout: &'a Layout,
        geometry: Geometry,
        images: &[Image],
        visit: Option<&Visit>,
    ) -> Result<(Vec<Self>, Option<&'static str>), String> {
        let wiring = layout.card.facts().wiring();
        let length = |channel: &Channel| images[channel.param.as_u32() as usize].len().div_ceil(wiring.word_bytes());
        if let Some(channel) = layout.channels.iter().find(|channel| length(channel) > MOST_WORDS) {
            return Err(format!("`{}` has more than {MOST_WORDS} words, which is the most on a card", channel.name));
        }
        let stay = |channel: &Channel| visit?.stay(channel.param.as_u32() as usize);
        let hindrance = if layout.has_atomics {
            Some("atomics need one memory")
        } else {
            visit.is_some_and(Visit::has_residents).then_some("the bank of a resident buffer has one owner")
        };
        let shares = layout.shares(geometry, images, if hindrance.is_some() { 1 } else { layout.fpgas });
        let count = shares.len();
        let each = wiring.banks as usize / shares.len();
        let part = |(fpga, share): (usize, Share)| {
            let mut arrays: Vec<Array<'a>> = Vec::new();
            for (at, channel) in layout.channels.iter().enumerate() {
                let stay = stay(channel);
                let whole = 0..length(channel) as u64;
                // A resident buffer is sent and kept whole, however little of it this launch touches.
                let needed = |step: &Step| if stay.is_some() { whole.clone() } else { step.words[at].clone() };
                let mut array = Array::new(channel, share.steps.iter().map(needed));
                if let Some(stay) = stay {
                    let is_first = !arrays.iter().any(|other| other.stay.as_ref().is_some_and(|its| its.id == stay.id));
                    (array.is_sent, array.is_fetched) = (is_first && stay.home.is_none(), false);
                    array.stay = Some(stay);
                }
                arrays.push(array);
            }
            let work = share.steps.iter().scan(0.0, |sum, step| {
                *sum += step.work as f64;
                Some(*sum)
            });
            let work = work.collect();
            let ends = share.steps.iter().map(|step| step.end).collect();
            let space = Space::new(wiring, visit.into_iter().flat_map(Visit::homes));
            Self { counters: share.counters, ends, work, arrays, banks: fpga * each..(fpga + 1) * each, space }
        };
        let remark = (count < layout.fpgas as usize).then(|| hindrance.unwrap_or("the range has too few parts"));
        Ok((shares.into_iter().enumerate().map(part).collect(), remark))
    }

    fn before(&self, step: usize) -> u32 {
        step.checked_sub(1).map_or(0, |previous| self.ends[previous])
    }

    /// How many iterations can run with only the words of `array` before `end`.
    pub fn allowed_by(&self, array: &Array<'_>, end: u32) -> u32 {
        let steps = array.heads.partition_point(|&head| head <= end);
        if steps == self.ends.len() { ALL } else { self.before(steps) }
    }

    /// After how many iterations the words of `array` before `end` are never touched again.
    pub fn done_with(&self, array: &Array<'_>, end: u32) -> u32 {
        self.before(array.tails.partition_point(|&tail| tail < end))
    }

    /// How many words of each of two arrays the host interleaves. Only an array's last burst may be short.
    pub fn paired_words(&self, pair: [usize; 2]) -> u32 {
        let [a, b] = pair.map(|at| self.arrays[at].length());
        if a == b { a } else { a.min(b) / BURST_WORDS * BURST_WORDS }
    }
}

impl<'a> Array<'a> {
    fn new(channel: &'a Channel, steps: impl Iterator<Item = Range<u64>>) -> Self {
        let steps: Vec<_> =
            steps.map(|words| (!words.is_empty()).then_some(words.start as u32..words.end as u32)).collect();
        let touched = steps.iter().flatten().cloned();
        let words = touched.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..0);
        let (mut heads, mut tails) = (vec![words.start; steps.len()], vec![words.end; steps.len() + 1]);
        for (at, step) in steps.iter().enumerate() {
            heads[at] = heads[at.saturating_sub(1)].max(step.as_ref().map_or(0, |step| step.end));
        }
        for (at, step) in steps.iter().enumerate().rev() {
            tails[at] = tails[at + 1].min(step.as_ref().map_or(words.end, |step| step.start));
        }
        let param = channel.param.as_u32() as usize;
        Self { channel, param, words, heads, tails, is_sent: channel.reads, is_fetched: channel.writes, stay: None }
    }

    pub fn length(&self) -> u32 {
        self.words.end - self.words.start
    }

    /// Where it lies from an earlier launch.
    pub fn home(&self) -> Option<&Home> {
        self.stay.as_ref()?.home.as_ref()
    }

    /// The most words that are in use at once.
    pub fn window(&self) -> u32 {
        self.heads.iter().zip(&self.tails).map(|(head, tail)| head.saturating_sub(*tail)).max().unwrap_or(0)
    }

    /// Why it cannot flow to the kernel.
    pub fn inward_obstacle(&self) -> Option<&'static str> {
        self.obstacle().or((self.heads[0] == self.words.end).then_some("the first iterations need all of it"))
    }

    /// Why it cannot flow from the kernel.
    pub fn outward_obstacle(&self) -> Option<&'static str> {
        let is_late = self.tails[self.heads.len() - 1] == self.words.start;
        let cached = self.channel.writes_late.then_some("a write-back cache holds its stores");
        self.obstacle().or(cached).or(is_late.then_some("the last iterations may write any of it"))
    }

    fn obstacle(&self) -> Option<&'static str> {
        self.stay.as_ref().map(|_| "it is resident").or(self.channel.obstacle)
    }
}

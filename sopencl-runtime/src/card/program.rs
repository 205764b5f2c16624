//! Writes the descriptors of one FPGA.
//!
//! They are in the order of the steps that need them, and none waits for an iteration that a later one permits. So the
//! list cannot deadlock, however slow the kernel or the link is.

use super::banks::Spot;
use super::choice::Choice;
use super::part::Part;
use super::tuning::FETCH_LAG;
use hdl_lib::card::{ALL, BURST_WORDS, Descriptor, LONGEST_MOVE, Move, Placement};
use sopencl_compiler::system::card::Layout;

#[derive(Clone, Copy)]
pub enum Order {
    Give(Descriptor),
    /// The host waits for all that it has asked for.
    Await,
}

pub fn write(layout: &Layout, part: &Part<'_>, choice: &Choice, spots: &[Spot]) -> Vec<Order> {
    let starts = || part.arrays.iter().map(|array| array.words.start).collect();
    let mut writer = Writer { part, choice, spots, sent: starts(), fetched: starts(), orders: Vec::new() };
    let staged = |streamed: &[usize], moves: &dyn Fn(usize) -> bool| -> Vec<usize> {
        (0..spots.len()).filter(|at| moves(*at) && !streamed.contains(at)).collect()
    };
    (0..spots.len()).for_each(|at| writer.place(at));
    for (counter, &[start, end]) in (0..).zip(&part.counters).filter(|_| layout.fpgas > 1) {
        writer.give(Descriptor::Share { counter, start, end });
    }
    writer.stage_in(&staged(&choice.inputs, &|at| part.arrays[at].is_sent));
    writer.give(Descriptor::Start);
    (0..part.ends.len()).for_each(|step| writer.stream(step));
    writer.in_turn(&choice.outputs, |writer, at| writer.fetch_before(at, u32::MAX, BURST_WORDS));
    writer.stage_out(&staged(&choice.outputs, &|at| part.arrays[at].is_fetched));
    writer.give(Descriptor::End);
    writer.orders
}

/// Brings `words` from `spot` to the host, with no run of the kernel.
pub fn read_back(channel: u8, spot: Spot, words: u32) -> Vec<Order> {
    let place = Descriptor::Place(channel, Placement { end: words, ..placement(spot) });
    let fetch = |done| Descriptor::Fetch(channel, Move { words: LONGEST_MOVE.min(words - done), ..Move::default() });
    let fetches = (0..words).step_by(LONGEST_MOVE as usize).map(fetch);
    [place].into_iter().chain(fetches).chain([Descriptor::End]).map(Order::Give).collect()
}

fn placement(Spot { bank, offset, window, .. }: Spot) -> Placement {
    Placement { bank: bank as u8, offset, window_bits: window.map_or(32, u32::ilog2), ..Placement::default() }
}

struct Writer<'a> {
    part: &'a Part<'a>,
    choice: &'a Choice,
    spots: &'a [Spot],
    /// The next word of each array in each direction.
    sent: Vec<u32>,
    fetched: Vec<u32>,
    orders: Vec<Order>,
}

impl Writer<'_> {
    fn give(&mut self, descriptor: Descriptor) {
        self.orders.push(Order::Give(descriptor));
    }

    fn place(&mut self, at: usize) {
        let array = &self.part.arrays[at];
        let placement = Placement {
            first: array.words.start,
            end: array.words.end,
            buffered: self.spots[at].is_on_chip || array.channel.has_buffer && self.choice.inputs.contains(&at),
            journaled: array.is_fetched,
            ..placement(self.spots[at])
        };
        self.give(Descriptor::Place(at as u8, placement));
        self.give(Descriptor::Send(at as u8, Move { permits: self.permits(at), ..Move::default() }));
    }

    /// The iterations that have their words of an input, or their room in the window of an output.
    fn permits(&self, at: usize) -> u32 {
        let end = match self.spots[at].window {
            _ if self.choice.inputs.contains(&at) => self.sent[at],
            Some(window) => self.fetched[at].saturating_add(window),
            None => return ALL,
        };
        self.part.allowed_by(&self.part.arrays[at], end)
    }

    /// Lets `arrays` take turns for as long as `step` has something to do for any.
    fn in_turn(&mut self, arrays: &[usize], step: impl Fn(&mut Self, usize) -> bool) {
        while arrays.iter().fold(false, |any, &at| step(self, at) | any) {}
    }

    fn stage_in(&mut self, arrays: &[usize]) {
        match self.choice.is_restricted() {
            true => arrays.iter().for_each(|&at| while self.send_before(at, u32::MAX, LONGEST_MOVE) {}),
            false => self.in_turn(arrays, |writer, at| writer.send_before(at, u32::MAX, BURST_WORDS)),
        }
    }

    fn stage_out(&mut self, arrays: &[usize]) {
        if !self.choice.is_restricted() {
            return self.in_turn(arrays, |writer, at| writer.fetch_before(at, u32::MAX, BURST_WORDS));
        }
        for (position, &at) in arrays.iter().enumerate() {
            self.orders.extend((position > 0).then_some(Order::Await));
            while self.fetch_before(at, u32::MAX, LONGEST_MOVE) {}
        }
    }

    /// Moves what `step` needs, and what earlier steps have finished with.
    fn stream(&mut self, step: usize) {
        let part = self.part;
        let choice = self.choice;
        if let Some(pair) = choice.pair() {
            let needed = pair.map(|at| part.arrays[at].heads[step] - part.arrays[at].words.start);
            let common = part.paired_words(pair);
            let start = part.arrays[pair[0]].words.start;
            while self.sent[pair[0]] - start < common.min(needed[0].max(needed[1])) {
                let words = BURST_WORDS.min(common - (self.sent[pair[0]] - start));
                let [first, second] = pair.map(|at| self.send(at, words));
                self.give(Descriptor::SendFirst(pair[0] as u8, first));
                self.give(Descriptor::SendSecond(pair[1] as u8, second));
            }
        }
        self.in_turn(&choice.outputs, |writer, at| {
            let array = &part.arrays[at];
            let arrived = if array.is_sent { writer.sent[at] } else { array.words.end };
            let finished = array.tails[step.saturating_sub(FETCH_LAG)].min(arrived);
            // The window of an array that is sent too makes its room with each send.
            let window = writer.spots[at].window.filter(|_| !array.is_sent);
            let displaced = window.map_or(0, |window| array.heads[step].saturating_sub(window));
            writer.fetch_before(at, displaced.max(finished.saturating_sub(BURST_WORDS - 1)), BURST_WORDS)
        });
        self.in_turn(&choice.inputs, |writer, at| writer.send_before(at, part.arrays[at].heads[step], BURST_WORDS));
    }

    /// Sends up to `most` words, if the next is before `end`.
    fn send_before(&mut self, at: usize, end: u32, most: u32) -> bool {
        let array = &self.part.arrays[at];
        let words = most.min(array.words.end - self.sent[at]);
        if words == 0 || self.sent[at] >= end {
            return false;
        }
        if let Some(window) = self.spots[at].window.filter(|_| array.is_fetched) {
            while self.fetch_before(at, (self.sent[at] + words).saturating_sub(window), BURST_WORDS) {}
        }
        let fields = self.send(at, words);
        self.give(Descriptor::Send(at as u8, fields));
        true
    }

    fn send(&mut self, at: usize, words: u32) -> Move {
        self.sent[at] += words;
        let displaces = |kept: u32| self.part.done_with(&self.part.arrays[at], self.sent[at].saturating_sub(kept));
        let after = self.spots[at].window.map_or(0, displaces);
        let keep = displaces(hdl_lib::card::BUFFER_WORDS);
        Move { words, after, keep, permits: self.permits(at) }
    }

    /// Fetches up to `most` words, if the next is before `end`.
    fn fetch_before(&mut self, at: usize, end: u32, most: u32) -> bool {
        let array = &self.part.arrays[at];
        let words = most.min(array.words.end - self.fetched[at]);
        if words == 0 || self.fetched[at] >= end {
            return false;
        }
        self.fetched[at] += words;
        let after = if self.choice.outputs.contains(&at) { self.part.done_with(array, self.fetched[at]) } else { ALL };
        self.give(Descriptor::Fetch(at as u8, Move { words, after, keep: 0, permits: self.permits(at) }));
        true
    }
}

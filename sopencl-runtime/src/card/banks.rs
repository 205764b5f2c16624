//! Assigns arrays to banks: whole and each in a bank of its own where there is room, and otherwise ever more tightly.

use super::choice::Choice;
use super::part::{Array, Part};
use hdl_lib::card::{BUFFER_WORDS, BURST_WORDS, Wiring};
use sopencl_compiler::config::Facts;
use std::cmp::Reverse;
use std::ops::Range;

/// Words of a bank.
#[derive(Clone)]
pub struct Home {
    pub bank: usize,
    pub words: Range<u32>,
}

/// Where an array lies: word `n` is at `offset + n`, or at `offset + n % window`.
#[derive(Clone, Copy, Default)]
pub struct Spot {
    pub bank: usize,
    pub offset: u32,
    pub window: Option<u32>,
    /// The window is the stream buffer, and it uses no bank.
    pub is_on_chip: bool,
}

impl Spot {
    const ON_CHIP: Self = Self { bank: 0, offset: 0, window: Some(BUFFER_WORDS), is_on_chip: true };

    /// For a resident buffer, which lies whole.
    pub fn home(&self, array: &Array<'_>) -> Home {
        Home { bank: self.bank, words: self.offset..self.offset + array.words.end }
    }
}

/// The free stretches of each bank.
#[derive(Clone)]
pub struct Space(Vec<Vec<Range<u32>>>);

impl Space {
    pub fn new<'a>(wiring: Wiring, taken: impl Iterator<Item = &'a Home>) -> Self {
        let mut banks = vec![vec![0..wiring.bank_words as u32; 1]; wiring.banks as usize];
        for Home { bank, words } in taken.filter(|home| !home.words.is_empty()) {
            let rest = |free: &Range<u32>| [free.start..free.end.min(words.start), free.start.max(words.end)..free.end];
            banks[*bank] = banks[*bank].iter().flat_map(rest).filter(|free| !free.is_empty()).collect();
        }
        Self(banks)
    }

    fn fits(&self, bank: usize, words: u32) -> bool {
        words == 0 || self.0[bank].iter().any(|free| free.len() >= words as usize)
    }

    fn take(&mut self, bank: usize, words: u32) -> u32 {
        self.0[bank].iter_mut().find(|free| free.len() >= words as usize).map_or(0, |free| {
            free.start += words;
            free.start - words
        })
    }

    fn free(&self, bank: usize) -> usize {
        self.0[bank].iter().map(ExactSizeIterator::len).sum()
    }
}

/// From the fastest to the most compact.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Thrift {
    Whole,
    /// An array that streams gets a window with room for the link to run ahead.
    Windows,
    /// Windows are as small as can be, and a buffer's loads and stores share its words.
    Tight,
    /// Banks are filled with no regard to their ports.
    Packed,
}

/// Arrays that share their words.
struct Request {
    arrays: Vec<usize>,
    words: Range<u32>,
    window: Option<u32>,
}

impl Request {
    fn size(&self) -> u32 {
        self.window.unwrap_or(self.words.end - self.words.start)
    }
}

/// A spot for each array. The error names the one that does not fit.
pub fn place(card: &Facts, part: &Part<'_>, choice: &Choice) -> Result<Vec<Spot>, String> {
    let mut looser = [Thrift::Whole, Thrift::Windows, Thrift::Tight].into_iter();
    let spots = looser.find_map(|thrift| attempt(part, choice, thrift).ok());
    spots.map_or_else(|| attempt(part, choice, Thrift::Packed), Ok).map_err(|request| {
        let array = &part.arrays[request.arrays[0]];
        let bytes = u64::from(request.size()) * u64::from(card.word_bits / 8);
        let obstacle =
            [(array.channel.reads, array.inward_obstacle()), (array.channel.writes, array.outward_obstacle())];
        let advice = match obstacle.into_iter().find_map(|(applies, obstacle)| obstacle.filter(|_| applies)) {
            _ if request.window.is_some() => "That is only its moving window; split the launch".into(),
            _ if choice.is_restricted() && array.stay.is_none() && array.channel.obstacle.is_none() => {
                "If it is accessed in a moving window, `Transfer::Gather` and `Auto` need room for that alone".into()
            }
            Some(why) => format!("All of it has to fit, as {why}; split the launch"),
            None => "Split the launch".into(),
        };
        let name = &array.channel.name;
        let banks = part.banks.len();
        let room = format!("the {banks} banks of {} bytes that an FPGA has on `{}`", card.bank_bytes, card.name);
        format!("`{name}` needs {bytes} bytes in one bank, and none is left with so many of {room}. {advice}")
    })
}

fn attempt(part: &Part<'_>, choice: &Choice, thrift: Thrift) -> Result<Vec<Spot>, Request> {
    let mut space = part.space.clone();
    let mut spots = vec![Spot::ON_CHIP; part.arrays.len()];
    let mut loads = vec![0; part.banks.end];
    let mut requests = requests(part, choice, thrift);
    requests.sort_by_key(|request| (part.arrays[request.arrays[0]].home().is_none(), Reverse(request.size())));
    for request in requests {
        let (bank, start) = match part.arrays[request.arrays[0]].home() {
            Some(home) => (home.bank, home.words.start),
            None => {
                let mut banks = part.banks.clone().filter(|&bank| space.fits(bank, request.size()));
                let bank = match thrift {
                    Thrift::Packed => banks.next(),
                    _ => banks.min_by_key(|&bank| (loads[bank], Reverse(space.free(bank)))),
                };
                let Some(bank) = bank else { return Err(request) };
                (bank, space.take(bank, request.size()))
            }
        };
        let offset = if request.window.is_some() { start } else { start.wrapping_sub(request.words.start) };
        for at in request.arrays {
            let Array { channel, words, .. } = &part.arrays[at];
            loads[bank] += words.len() * (usize::from(channel.reads) + usize::from(channel.writes));
            spots[at] = Spot { bank, offset, window: request.window, is_on_chip: false };
        }
    }
    Ok(spots)
}

/// An output needs no bank if its stream buffer holds several times its window, so that the kernel need not wait.
fn is_on_chip(choice: &Choice, at: usize, array: &Array<'_>) -> bool {
    choice.outputs.contains(&at) && array.channel.has_buffer && array.window() <= BUFFER_WORDS / 4
}

fn requests(part: &Part<'_>, choice: &Choice, thrift: Thrift) -> Vec<Request> {
    let mut requests: Vec<Request> = Vec::new();
    for (at, array) in part.arrays.iter().enumerate().filter(|&(at, array)| !is_on_chip(choice, at, array)) {
        let shares_with = |other: usize| match (&array.stay, &part.arrays[other].stay) {
            (Some(stay), Some(its)) => stay.id == its.id,
            _ => {
                let is_staged = !choice.streams(at) && !choice.streams(other);
                thrift >= Thrift::Tight && part.arrays[other].param == array.param && is_staged
            }
        };
        if let Some(request) = requests.iter_mut().find(|request| shares_with(request.arrays[0])) {
            request.arrays.push(at);
            request.words = request.words.start.min(array.words.start)..request.words.end.max(array.words.end);
            continue;
        }
        // The bursts at both ends of a window may reach past it.
        let slack = if thrift == Thrift::Windows { 2 * BUFFER_WORDS } else { 2 * BURST_WORDS };
        let window = (thrift != Thrift::Whole && choice.needs_only_a_window(at, array))
            .then(|| (array.window() + slack).checked_next_power_of_two())
            .flatten();
        let window = window.filter(|&window| window < array.length());
        requests.push(Request { arrays: vec![at], words: array.words.clone(), window });
    }
    requests
}

//! The back end of the memory system for a card with banks of its own behind a DMA link.
//!
//! Such an FPGA cannot reach the host's memory. The host must send each array and fetch the results, and to save time
//! it does so while the kernel runs.
//!
//! ```text
//! s_axis_link ─▶ engine, de-interleaver ─▶ channel: commands, stream buffer, journal ⇄ bank controllers ⇄ bank pins
//! m_axis_link ◀─ uplink ◀──────────────────┘   ⇅
//!                                 the kernel's streaming units
//! ```
//!
//! **Ports.** An AXI4-Stream in each direction, and the pins of each bank. The host leads with a list of
//! [`Descriptor`]s. Each *channel* moves one array, and takes the place of an AXI4 master for its streaming units.
//!
//! **Invariant.** An iteration of the kernel's main loop starts only when every channel *permits* it, which a channel
//! does once it has the words or the room for it. In return, a transfer waits until the iterations that it depends on
//! have ended. The [`Pacer`] keeps both counts.
//!
//! **Why it cannot deadlock.** No read of the kernel ever waits for a word to cross the link, so an iteration that has
//! started ends as long as the host takes what is sent to it. The hardware trusts the host for the rest: no descriptor
//! may wait for an iteration that only a later descriptor permits.

mod banks;
mod buffer;
mod channel;
mod commands;
mod descriptor;
mod engine;
mod journal;
mod pacer;
mod requests;
mod uplink;

pub use descriptor::{ALL, Descriptor, LONGEST_MOVE, MOST_CHANNELS, Move, Placement, Written};
pub use pacer::{Pacer, Share};

use crate::memory::{self, Buffer, Bus, MemorySystem};
use crate::netlist::{Builder, Probe, Wire};
use channel::{Channel, Clients};
use engine::Engine;
use std::mem::take;

/// The words of a burst on the link. A channel queues two bursts in each direction. The host's side of the protocol
/// counts on this.
pub const BURST_WORDS: u32 = 128;
/// The words that a stream buffer holds. The host's descriptors say when it must spill, so they count on this too.
pub const BUFFER_WORDS: u32 = 16 * BURST_WORDS;
/// The counters that a range can have.
const DIMENSIONS: usize = 3;

/// What the pins of the FPGA lead to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wiring {
    /// A power of two from 64 to 512.
    pub word_bits: u32,
    /// The words in a beat of the link: a power of two.
    pub link_words: u32,
    pub banks: u32,
    pub bank_words: u64,
    /// Cycles from a read's address to its data: at least one.
    pub bank_latency: u32,
}

impl Wiring {
    pub fn word_bytes(&self) -> usize {
        self.word_bits as usize / 8
    }

    pub fn beat_bytes(&self) -> usize {
        self.word_bytes() * self.link_words as usize
    }

    fn beat_bits(&self) -> u32 {
        self.word_bits * self.link_words
    }

    fn address_bits(&self) -> u32 {
        crate::bits_for(self.bank_words - 1)
    }

    /// The depth of a channel's queues to and from the link.
    fn queued_beats(&self) -> u32 {
        2 * BURST_WORDS / self.link_words
    }
}

/// The path of one buffer's loads, its stores or both.
#[derive(Clone, Debug)]
pub struct ChannelSpec {
    pub name: String,
    /// The [`Buffer::master`] whose accesses it takes. Of two channels for one master, the first reads.
    pub master: u32,
    pub reads: bool,
    pub writes: bool,
    /// Only a channel that does not both read and write can have a stream buffer.
    pub has_buffer: bool,
}

#[derive(Clone, Debug)]
pub struct CardProbes {
    /// Set from the kernel's start to its end.
    pub running: Probe,
    /// For each channel: set for each word that its stream buffer spills to the bank.
    pub spills: Vec<Probe>,
}

/// What begins and ends the work of a card.
#[derive(Clone, Copy)]
pub struct Pulses<'h> {
    /// The host has set the start bit. The kernel itself starts later, at [`Pacer::start`].
    pub launch: Wire<'h>,
    /// The kernel has had its last response, as in [`memory::build`].
    pub finish: Wire<'h>,
}

/// Builds the memory system for `buffers`, each of which has base zero and a master of its own. The channels,
/// the banks and the link take the place of those masters.
///
/// From a pulse on `launch` it follows descriptors, and it is done after the last. Its error is an access outside the
/// words that a channel was given.
pub fn build<'h>(
    hw: &'h Builder,
    wiring: Wiring,
    bus: Bus,
    specs: &[ChannelSpec],
    pacer: Pacer<'h>,
    Pulses { launch, finish }: Pulses<'h>,
    buffers: Vec<Buffer<'h>>,
) -> (MemorySystem<'h>, CardProbes) {
    let bus = Bus { masters: buffers.len() as u32, ..bus };
    let mut masters = Vec::new();
    let system = memory::build_on(hw, bus, vec![memory::Tenant { start: pacer.start(), finish, buffers }], |clients| {
        masters = clients;
        memory::Status::of_all(hw, &[])
    });
    hw.module("card", "The DMA engine, a channel for each array, and the bank controllers.", || {
        let engine = Engine::new(hw, wiring, specs.len(), launch);
        let progress = pacer.progress(engine.starts, system.done[0]);
        let channel = |(spec, inlet): (&ChannelSpec, _)| {
            let master = &mut masters[spec.master as usize];
            // An ordering point has a reader even if it only stores.
            let readers = take(&mut master.readers);
            let writers = if spec.writes { take(&mut master.writers) } else { Vec::new() };
            let clients = Clients {
                readers: readers.into_iter().map(|client| client.interface).collect(),
                writers: writers.into_iter().map(|client| client.interface).collect(),
            };
            Channel::new(wiring, spec, inlet, progress, &clients)
        };
        let channels: Vec<_> = specs.iter().zip(&engine.inlets).map(channel).collect();
        banks::build(hw, wiring, &channels.iter().map(|channel| channel.bank).collect::<Vec<_>>());
        let is_sending = uplink::build(hw, wiring, &channels.iter().map(|each| &each.packets[..]).collect::<Vec<_>>());

        let is_busy = hw.any(channels.iter().map(|channel| channel.is_busy));
        engine.is_idle.drive(!(is_busy | is_sending | progress.running));
        pacer.connect(engine.starts, channels.iter().map(|channel| channel.permitted).collect(), &engine.shares);
        let spills = channels.iter().map(|channel| hw.probe(channel.spills)).collect();
        let error = hw.any(channels.iter().map(|channel| channel.is_out_of_range));
        let probes = CardProbes { running: hw.probe(progress.running), spills };
        (MemorySystem { done: vec![engine.ends], error, ..system }, probes)
    })
}

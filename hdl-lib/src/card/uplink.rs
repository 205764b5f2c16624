//! The AXI4-Stream master `m_axis_link_`, on which the channels take turns packet by packet.
//!
//! **Ports.** Streams of [`Packets`] from the channels, and the link, whose outputs come from registers. TID is the
//! channel. TUSER is set for a run of the journal, and clear for a burst of fetched words.
//!
//! **Invariant.** A source keeps the link from a packet's first beat to its last, so packets never interleave. A packet
//! is offered only once it is whole, so it crosses at a beat a cycle although its bank gives only a word a cycle.
//!
//! **Why it is right.** A fetch reserves a place in the [`Packer`] for each beat before it reads the beat's first word,
//! so no word arrives without room. That queue holds two of the longest packets, so a packet can always become whole.

use super::descriptor::CHANNEL_BITS;
use super::{BURST_WORDS, Wiring};
use crate::memory::plumbing::{Arbiter, capture, fields, queue, skid, widen};
use crate::netlist::{Builder, Wire};
use crate::parts::{Credits, Stream};

pub struct Packets<'h> {
    pub beats: Stream<'h>,
    /// A bit for each word of the beat that counts.
    pub words: Wire<'h>,
    pub is_last: Wire<'h>,
    pub is_journal: bool,
    /// It has or expects a beat.
    pub is_busy: Wire<'h>,
}

/// Packs fetched words into packets.
pub struct Packer<'h> {
    pub packets: Packets<'h>,
    /// A place for another beat may be reserved.
    pub has_room: Wire<'h>,
}

impl<'h> Packer<'h> {
    pub fn new(wiring: Wiring, reserves: Wire<'h>, arrives: Wire<'h>, word: Wire<'h>, is_last: Wire<'h>) -> Self {
        let hw = word.builder();
        let lanes = wiring.link_words;
        hw.module("packer", "Gathers fetched words into whole packets.", || {
            let lane = hw.state("lane", lanes.ilog2(), 0);
            lane.set_when(arrives, is_last.mux(lane.like(0), *lane + 1));
            let keep = |index: u32| hw.state("word", word.width(), 0).set_when(arrives & lane.is(index.into()), word);
            let filled = hw.concat((0..lanes).map(|index| !lane.less(lane.like(index.into())) | hw.bit(index == 0)));
            let pushes = (arrives & (is_last | lane.is(u64::from(lanes - 1)))).delayed_state(1);
            let fields @ [.., closes] = [hw.concat((0..lanes).map(keep)), filled.delayed(1), is_last.delayed(1)];
            let (head, [beat, words, is_last]) = queue("beats", wiring.queued_beats(), pushes, fields);

            let whole = Credits::new(2 * BURST_WORDS, pushes & closes, head.moves() & is_last).taken.any_set();
            let beats = Stream::new(head.valid & whole, beat);
            head.ready.drive(*beats.ready & whole);
            let reserved = Credits::new(wiring.queued_beats(), reserves, beats.moves());
            let packets = Packets { beats, words, is_last, is_journal: false, is_busy: reserved.taken.any_set() };
            Self { packets, has_room: reserved.available }
        })
    }
}

/// Takes the sources of each channel. Gives whether a beat is on its way out.
pub fn build<'h>(hw: &'h Builder, wiring: Wiring, channels: &[&[Packets<'h>]]) -> Wire<'h> {
    hw.module("uplink", "Sends packets to the host.", || {
        let widths = [wiring.beat_bits(), wiring.link_words, 1, CHANNEL_BITS, 1];
        let tagged = |(channel, source): (usize, &Packets<'h>)| {
            let tags = [hw.constant(channel as u64, CHANNEL_BITS), hw.bit(source.is_journal)];
            let data = hw.concat([source.beats.data, source.words, source.is_last].into_iter().chain(tags));
            (source.beats.with_data(data), source.is_last)
        };
        let sources = channels.iter().enumerate().flat_map(|(at, sources)| sources.iter().map(move |each| (at, each)));
        let sources: Vec<_> = sources.map(tagged).collect();
        let out = match sources.is_empty() {
            true => Stream::new(hw.bit(false), hw.constant(0, widths.iter().sum())),
            false => merge(hw, &sources),
        };
        out.ready.drive(hw.input("m_axis_link_tready", 1));
        let [data, words, last, id, user] = fields(out.data, widths);
        let keep = widen(words, wiring.beat_bits() / 8);
        let signals =
            [("data", data), ("keep", keep), ("last", last), ("id", id), ("user", user), ("valid", out.valid)];
        for (signal, wire) in signals {
            hw.output(&format!("m_axis_link_t{signal}"), wire);
        }
        out.valid
    })
}

/// Each source comes with whether its beat ends a packet.
fn merge<'h>(hw: &'h Builder, sources: &[(Stream<'h>, Wire<'h>)]) -> Stream<'h> {
    let is_held = hw.state("in_packet", 1, 0);
    let has_room = hw.forward(1);
    let holder = hw.forward(sources.len().next_power_of_two().ilog2());
    let offer = |(index, (beats, _)): (u64, &(Stream<'h>, _))| {
        let offer = Stream::new(beats.valid & (!*is_held | holder.is(index)), beats.data);
        beats.ready.drive(*offer.ready);
        offer
    };
    let offers: Vec<_> = (0..).zip(sources).map(offer).collect();
    let turn = Arbiter::new(&offers, *has_room);
    holder.drive(capture("holder", turn.grants, turn.index));
    is_held.set_when(turn.grants, !turn.select(sources.iter().map(|&(_, is_last)| is_last)));
    let (out, room) = skid(turn.grants, turn.select(offers.iter().map(|offer| offer.data)));
    has_room.drive(room);
    out
}

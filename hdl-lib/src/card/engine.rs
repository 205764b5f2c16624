//! The DMA engine: reads descriptors from the AXI4-Stream slave `s_axis_link_`, and deals them and their words out.
//!
//! ```text
//! the link:   Place  Start  Send  beat beat beat  Fetch  Send  beat …  End
//! ```
//!
//! **Ports.** The link on one side, from a pulse on `launch` until the `End` descriptor; an [`Inlet`] for each channel
//! on the other. It takes a beat a cycle, and a descriptor costs no more than its own beats.
//!
//! **Invariant.** `beats_left` counts the data that the last send announced. While it is zero, the next beat belongs to
//! a descriptor. So the link needs no framing.
//!
//! **Why it is right.** A send, a fetch or a beat waits only while the queue of the channel at hand is full. Every
//! other descriptor waits until the kernel and all channels are idle. So no placement changes under a transfer, and
//! `End` comes after the last word has left.

use super::descriptor::{COUNT_BITS, DESCRIPTOR_BITS, Fields, Opcode};
use super::pacer::Share;
use super::{DIMENSIONS, Wiring};
use crate::memory::plumbing::{capture, chunks, skid};
use crate::netlist::{Builder, Forward, Wire};
use crate::parts::Stream;

pub struct Engine<'h> {
    pub inlets: Vec<Inlet<'h>>,
    /// One for each counter.
    pub shares: Vec<Share<'h>>,
    pub starts: Wire<'h>,
    pub ends: Wire<'h>,
    /// Neither the kernel nor a channel has work.
    pub is_idle: Forward<'h>,
}

/// What the engine gives one channel. Each push needs its room.
pub struct Inlet<'h> {
    pub descriptor: Fields<'h>,
    pub places: Wire<'h>,
    pub pushes_command: Wire<'h>,
    pub has_command_room: Forward<'h>,
    pub beat: Wire<'h>,
    pub pushes_beat: Wire<'h>,
    pub has_beat_room: Forward<'h>,
}

impl<'h> Engine<'h> {
    pub fn new(hw: &'h Builder, wiring: Wiring, channels: usize, launch: Wire<'h>) -> Self {
        hw.module("dma_engine", "Follows the descriptors that come over the link.", || {
            let beat = receive(hw, wiring);
            let is_launched = hw.state("launched", 1, 0);
            let beats_left = hw.state("beats_left", COUNT_BITS + 1, 0);
            let is_idle = hw.forward(1);
            let is_data = beats_left.any_set();
            let offered = beat.valid & *is_launched;
            let (descriptor, is_whole) = assemble(beat, offered & !is_data);
            let [command_rooms, beat_rooms] =
                [(); 2].map(|()| (0..channels).map(|_| hw.forward(1)).collect::<Vec<_>>());
            let has_room = |rooms: &[Forward<'h>], channel: Wire<'h>| {
                hw.all((0..).zip(rooms).map(|(index, room)| **room | !channel.is(index)))
            };

            let is_any = |opcodes: &[Opcode]| hw.any(opcodes.iter().map(|&opcode| descriptor.is(opcode)));
            let is_command = is_any(&[Opcode::Send, Opcode::Fetch, Opcode::SendFirst, Opcode::SendSecond]);
            let may_pass = is_command.mux(has_room(&command_rooms, descriptor.channel), *is_idle);
            let accepts = offered & !is_data & is_whole & may_pass;
            let takes = |opcode| accepts & descriptor.is(opcode);
            let starts = takes(Opcode::Start);
            let ends = takes(Opcode::End);
            is_launched.set(launch | *is_launched & !ends);

            let keep = |name, enable, wire: Wire<'h>| hw.state(name, wire.width(), 0).set_when(enable, wire);
            let target = keep("target", accepts, descriptor.channel);
            let partner = keep("partner", takes(Opcode::SendFirst), descriptor.channel);
            let is_paired = keep("paired", accepts, descriptor.is(Opcode::SendSecond));
            let moves =
                offered & is_data & has_room(&beat_rooms, target) & (has_room(&beat_rooms, partner) | !is_paired);
            let beats = (descriptor.count.resize(COUNT_BITS + 1) + u64::from(wiring.link_words - 1))
                >> wiring.link_words.ilog2();
            let announced = descriptor.is(Opcode::SendSecond).mux(beats << 1, beats);
            beats_left.set_when(
                takes(Opcode::Send) | takes(Opcode::SendSecond) | moves,
                is_data.mux(*beats_left - 1, announced),
            );
            beat.ready.drive(moves | accepts | offered & !is_data & !is_whole);

            let [firsts, seconds] = deinterleave(wiring, beat.data, moves);
            let delivers = moves & (beats_left.bit(0) | !is_paired);
            let inlet = |index: usize| {
                let is_named = descriptor.channel.is(index as u64);
                let is_partner = is_paired & partner.is(index as u64);
                Inlet {
                    descriptor,
                    places: takes(Opcode::Place) & is_named,
                    pushes_command: accepts & is_command & is_named,
                    has_command_room: command_rooms[index],
                    beat: is_partner.mux(firsts, is_paired.mux(seconds, beat.data)),
                    pushes_beat: delivers & (target.is(index as u64) | is_partner),
                    has_beat_room: beat_rooms[index],
                }
            };
            let share = |counter| {
                let sets = takes(Opcode::Share) & descriptor.channel.is(counter);
                Share { start: keep("share_start", sets, descriptor.a), end: keep("share_end", sets, descriptor.b) }
            };
            let inlets = (0..channels).map(inlet).collect();
            let shares = (0..DIMENSIONS as u64).map(share).collect();
            Self { inlets, shares, starts, ends, is_idle }
        })
    }
}

fn receive(hw: &Builder, wiring: Wiring) -> Stream<'_> {
    let room = hw.forward(1);
    let valid = hw.input("s_axis_link_tvalid", 1);
    let data = hw.input("s_axis_link_tdata", wiring.beat_bits());
    let (beat, has_room) = skid(valid & *room, data);
    room.drive(has_room);
    hw.output("s_axis_link_tready", has_room);
    beat
}

/// The descriptor that ends with `beat`, and whether it does. On a link of 64 bits one takes two beats.
fn assemble<'h>(beat: Stream<'h>, is_offered: Wire<'h>) -> (Fields<'h>, Wire<'h>) {
    let hw = is_offered.builder();
    if beat.data.width() >= DESCRIPTOR_BITS {
        return (Fields::of(beat.data), hw.bit(true));
    }
    let has_lower = hw.state("has_lower_half", 1, 0);
    let lower = hw.state("lower_half", beat.data.width(), 0).set_when(is_offered & !*has_lower, beat.data);
    (Fields::of(hw.concat([lower, beat.data])), has_lower.set_when(is_offered & *beat.ready, !*has_lower))
}

/// The even and the odd words of `beat` and the one that moved before it.
fn deinterleave<'h>(wiring: Wiring, beat: Wire<'h>, moves: Wire<'h>) -> [Wire<'h>; 2] {
    let hw = beat.builder();
    hw.module("deinterleaver", "Splits two beats of interleaved words into a beat for each array.", || {
        let words = chunks(hw.concat([capture("earlier", moves, beat), beat]), 2 * wiring.link_words);
        [0, 1].map(|first| hw.concat(words.iter().copied().skip(first).step_by(2)))
    })
}

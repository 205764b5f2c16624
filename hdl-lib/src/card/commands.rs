//! Runs one channel's sends and fetches in order, a word a cycle, with two idle cycles between two of them.
//!
//! A command may have to wait for the kernel. Each channel queues its own, with the beats of its sends, so that the
//! engine can go on to other channels meanwhile.
//!
//! **Ports.** The engine pushes commands and beats, each while there is room for it. `sends` or `fetches` offers the
//! next word, and the channel takes it with `moves`.
//!
//! **Invariant.** A command moves no word until `after` iterations have ended, and its `permits` shows only once its
//! last word has moved. So a send overwrites nothing that is still needed, and no iteration starts ahead of its data.
//!
//! `must_spill` comes from a register, and so is a cycle late. The count of ended iterations only grows, so that can
//! only spill a word which need not have been.

use super::descriptor::{COUNT_BITS, Fields, Opcode};
use super::engine::Inlet;
use super::pacer::Progress;
use super::{BURST_WORDS, Wiring};
use crate::memory::plumbing::{capture, chunks, count_since, queue};
use crate::netlist::{Forward, Wire};
use crate::parts::{Credits, Fifo};
use crate::tuning::card::QUEUED_COMMANDS;

pub struct Commands<'h> {
    /// `word` is on offer, as word `sent` of the array.
    pub sends: Wire<'h>,
    pub sent: Wire<'h>,
    pub word: Wire<'h>,
    /// The word that it pushes out of the stream buffer may still be read.
    pub must_spill: Wire<'h>,
    /// Word `fetched` of the array is wanted.
    pub fetches: Wire<'h>,
    pub fetched: Wire<'h>,
    pub opens_beat: Wire<'h>,
    pub closes_packet: Wire<'h>,
    /// The word is taken, or asked for.
    pub moves: Forward<'h>,
    pub permitted: Wire<'h>,
    pub is_busy: Wire<'h>,
}

impl<'h> Commands<'h> {
    pub fn new(wiring: Wiring, inlet: &Inlet<'h>, progress: Progress<'h>) -> Self {
        let hw = inlet.places.builder();
        let descriptor = inlet.descriptor;
        hw.module("commands", "Sends and fetches, each once the kernel has come far enough.", || {
            let Fields { a: after, b: keep, c: permits, .. } = descriptor;
            let fields = [descriptor.is(Opcode::Fetch), descriptor.count, after, keep, permits];
            let (next, [is_fetch, count, after, keep, permits]) =
                queue("commands", QUEUED_COMMANDS, inlet.pushes_command, fields);
            let is_active = hw.state("active", 1, 0);
            let is_due = hw.state("due", 1, 0);
            let moves = hw.forward(1);
            let left = hw.register("words_left", COUNT_BITS);
            let ends = *is_due & left.is(0);
            let goes_on = *is_due & left.any_set();
            next.ready.drive(!*is_active | ends);
            let loads = next.moves();
            let [is_fetch, after, keep, permits] =
                [("is_fetch", is_fetch), ("after", after), ("keep", keep), ("permits", permits)]
                    .map(|(name, field)| capture(name, loads, field));
            left.set_when(loads | *moves, loads.mux(count, *left - 1));
            is_active.set(loads | *is_active & !ends);
            is_due.set(*is_active & !ends & progress.is_past(after));
            let queued = Credits::new(QUEUED_COMMANDS, inlet.pushes_command, ends);
            inlet.has_command_room.drive(queued.available);

            let in_burst = count_since("in_burst", BURST_WORDS.ilog2(), loads, *moves);
            let lane = in_burst.resize(wiring.link_words.ilog2());
            let beats = Fifo::unchecked("beats", wiring.queued_beats(), inlet.pushes_beat, inlet.beat);
            beats.ready.drive(*moves & !is_fetch & (left.is(1) | lane.is(u64::from(wiring.link_words - 1))));
            inlet.has_beat_room.drive(Credits::new(wiring.queued_beats(), inlet.pushes_beat, beats.moves()).available);

            let first_word = descriptor.b;
            let pointer = |name, steps: Wire<'h>| {
                let pointer = hw.state(name, 32, 0);
                pointer.set_when(inlet.places | steps, inlet.places.mux(first_word, *pointer + 1))
            };
            let permitted = hw.state("permitted", 32, 0);
            Self {
                sends: goes_on & !is_fetch & beats.valid,
                sent: pointer("sent", *moves & !is_fetch),
                word: lane.pick(&chunks(beats.data, wiring.link_words)),
                must_spill: (*is_active & !progress.is_past(keep)).delayed_state(1),
                fetches: goes_on & is_fetch,
                fetched: pointer("fetched", *moves & is_fetch),
                opens_beat: lane.is(0),
                closes_packet: left.is(1) | in_burst.is(u64::from(BURST_WORDS - 1)),
                moves,
                permitted: permitted.set_when(inlet.places | ends, ends.mux(permits, permits.like(0))),
                is_busy: queued.taken.any_set(),
            }
        })
    }
}

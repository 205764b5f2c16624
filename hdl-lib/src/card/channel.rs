//! One array's way between the link, its bank and the kernel.
//!
//! Four kinds of access compete for the array. By priority, they are:
//!
//! ```text
//! the kernel's writes ─┐  ┌─▶ queue ─▶ bank ─┐
//! the kernel's reads ──┼──┤                  ├─▶ in order ─▶ the kernel's readers, or the packer
//! the link's sends ────┤  └─▶ stream buffer ─┘
//! the link's fetches ──┘
//! ```
//!
//! **Ports.** Commands and beats from the engine's [`Inlet`], the [`Reader`]s and [`Writer`]s of the streaming units, a
//! [`BankClient`], and [`Packets`] for the host. One access a cycle goes to the bank. Those that the stream buffer
//! serves alone go on beside it.
//!
//! **Invariant.** All accesses to the bank leave through one queue, so they take effect in order. That is why a write
//! can be answered as soon as its last word has entered the queue: a read that follows it is behind it.
//!
//! **Why it is right.** The stream buffer answers sooner than the bank. So each read leaves a tag in a queue, which
//! says where its word will come from and who asked for it, and words are handed out in the order of the tags. A read
//! or a fetch starts only with room for its word all the way, so the bank never has to hold an answer back.

use super::banks::{Access, BankClient};
use super::commands::Commands;
use super::descriptor::Placed;
use super::engine::Inlet;
use super::pacer::Progress;
use super::requests::Request;
use super::uplink::{Packer, Packets};
use super::{BUFFER_WORDS, ChannelSpec, Wiring, buffer, journal};
use crate::bits_for;
use crate::memory::lines::{Reader, Writer};
use crate::memory::plumbing::{Stage, lowest, queue, skid};
use crate::netlist::{Forward, Wire};
use crate::parts::{Credits, Fifo};
use crate::tuning::card::READ_CYCLES;
use std::array::from_fn;

/// The kinds of access, by priority.
const WRITE: usize = 0;
const READ: usize = 1;
const SEND: usize = 2;
const FETCH: usize = 3;

/// The kernel's streaming units that a channel serves.
pub struct Clients<'h> {
    pub readers: Vec<Reader<'h>>,
    pub writers: Vec<Writer<'h>>,
}

pub struct Channel<'h> {
    pub bank: BankClient<'h>,
    pub packets: Vec<Packets<'h>>,
    /// How many iterations it lets start.
    pub permitted: Wire<'h>,
    pub is_busy: Wire<'h>,
    pub spills: Wire<'h>,
    /// Pulses for an access of the kernel outside the channel's words. Such a write changes nothing.
    pub is_out_of_range: Wire<'h>,
}

/// The accesses of a channel in this cycle. The arrays have an entry for each kind.
struct Traffic<'h> {
    wiring: Wiring,
    placed: Placed<'h>,
    link: Commands<'h>,
    read: Request<'h>,
    write: Request<'h>,
    data: Wire<'h>,
    strobes: Wire<'h>,
    /// The stream buffer takes the link's words.
    buffers_input: Wire<'h>,
    /// The first stage of the queue to the bank.
    stage: Stage<'h>,
    /// Which access enters that, and which are done by the stream buffer alone.
    to_bank: [Wire<'h>; 4],
    on_chip: [Wire<'h>; 4],
    has_journal_room: Forward<'h>,
    has_packer_room: Forward<'h>,
    has_answer_room: Forward<'h>,
}

/// The words that leave the stream buffer, each a cycle after its access.
struct Buffered<'h> {
    /// For a read or a fetch that needs no bank.
    hit: Wire<'h>,
    /// For the bank, pushed out by a send.
    spilled: Wire<'h>,
}

impl<'h> Channel<'h> {
    pub fn new(
        wiring: Wiring,
        spec: &ChannelSpec,
        inlet: &Inlet<'h>,
        progress: Progress<'h>,
        clients: &Clients<'h>,
    ) -> Self {
        let hw = inlet.places.builder();
        hw.module(&format!("{}_channel", spec.name), &format!("Moves `{}`.", spec.name), || {
            let traffic = Traffic::new(wiring, spec, inlet, progress, clients);
            let Traffic { link, read, write, .. } = &traffic;
            let Buffered { hit, spilled } = traffic.stream_buffer(spec);
            let (bank, is_queued) = traffic.queue_for_bank(spilled);
            let packer = traffic.answer(&clients.readers, bank, hit);
            let records = *write.moves & traffic.placed.journaled;
            let (runs, has_room) = journal::build(wiring, records, write.word, traffic.strobes, progress.running);
            traffic.has_journal_room.drive(has_room);

            // For a channel that only reads, both go unused and vanish.
            let packets = if spec.writes { vec![packer, runs] } else { Vec::new() };
            Self {
                bank,
                permitted: link.permitted,
                is_busy: link.is_busy | is_queued | hw.any(packets.iter().map(|packets| packets.is_busy)),
                packets,
                spills: traffic.spills(),
                is_out_of_range: (*read.moves & read.is_out_of_range | *write.moves & write.is_out_of_range)
                    .delayed_state(1),
            }
        })
    }
}

impl<'h> Traffic<'h> {
    fn new(
        wiring: Wiring,
        spec: &ChannelSpec,
        inlet: &Inlet<'h>,
        progress: Progress<'h>,
        Clients { readers, writers }: &Clients<'h>,
    ) -> Self {
        let hw = inlet.places.builder();
        let placed = inlet.descriptor.placed(inlet.places);
        let link = Commands::new(wiring, inlet, progress);
        let read = Request::next(hw, "reads", &Vec::from_iter(readers.iter().map(|each| each.bursts)), &placed);
        let write = Request::next(hw, "writes", &Vec::from_iter(writers.iter().map(|each| each.bursts)), &placed);
        let [has_journal_room, has_packer_room, has_answer_room] = [(); 3].map(|()| hw.forward(1));
        let [buffers_input, buffers_output] =
            [spec.reads, spec.writes].map(|way| placed.buffered & hw.bit(spec.has_buffer && way));

        let may_fetch = link.fetches & hw.bit(spec.writes) & *has_packer_room & *has_answer_room;
        let wanted = [write.valid & *has_journal_room, read.valid & *has_answer_room, link.sends, may_fetch];
        let is_hit = buffers_input & buffer::holds(&link, read.word);
        let spares_bank = [buffers_output, is_hit, buffers_input & !link.must_spill, buffers_output];
        let needs_bank: [_; 4] = from_fn(|kind| wanted[kind] & !spares_bank[kind]);
        let stage = Stage::new("accessing", hw.any(needs_bank));
        let first = lowest(hw.concat(needs_bank));
        let to_bank: [_; 4] = from_fn(|kind| first.bit(kind as u32) & stage.advances);
        let on_chip: [_; 4] = from_fn(|kind| wanted[kind] & spares_bank[kind]);

        let moves = |kind: usize| to_bank[kind] | on_chip[kind];
        write.moves.drive(moves(WRITE));
        read.moves.drive(moves(READ));
        link.moves.drive(moves(SEND) | moves(FETCH));
        let (data, strobes) = take_word(wiring, writers, &write);
        Self {
            wiring,
            placed,
            link,
            read,
            write,
            data,
            strobes,
            buffers_input,
            stage,
            to_bank,
            on_chip,
            has_journal_room,
            has_packer_room,
            has_answer_room,
        }
    }

    fn spills(&self) -> Wire<'h> {
        self.to_bank[SEND] & self.buffers_input
    }

    fn stream_buffer(&self, spec: &ChannelSpec) -> Buffered<'h> {
        let link = &self.link;
        let nothing = self.data.like(0);
        match (spec.has_buffer, spec.writes) {
            (false, _) => Buffered { hit: nothing, spilled: nothing },
            (true, false) => {
                let hit = buffer::Read { enable: self.on_chip[READ], word: self.read.word };
                let spill = buffer::Read { enable: self.spills(), word: link.sent };
                let [hit, spilled] = buffer::build(*link.moves, link.sent, link.word, [hit, spill]);
                Buffered { hit, spilled }
            }
            (true, true) => {
                let enables = self.on_chip[WRITE].mux(self.strobes, self.strobes.like(0));
                let fetch = buffer::Read { enable: self.on_chip[FETCH], word: link.fetched };
                let [hit] = buffer::build(enables, self.write.word, self.data, [fetch]);
                Buffered { hit, spilled: nothing }
            }
        }
    }

    /// Also gives whether an access is in the queue.
    fn queue_for_bank(&self, spilled: Wire<'h>) -> (BankClient<'h>, Wire<'h>) {
        let Self { ref link, placed, stage, to_bank, strobes, .. } = *self;
        let displaced = self.buffers_input.mux(link.sent - u64::from(BUFFER_WORDS), link.sent);
        let word = spilled.builder().one_hot(to_bank.into_iter().zip([
            self.write.word,
            self.read.word,
            displaced,
            link.fetched,
        ]));
        let [offset, word, mask] = [placed.offset, stage.hold("word", word), placed.mask]
            .map(|field| field.resize(self.wiring.address_bits()));
        let data = stage.hold("data", to_bank[WRITE].mux(self.data, link.word));
        let access = Access {
            address: offset + (word & mask),
            data: stage.hold("spilling", self.spills()).mux(spilled, data),
            strobes: stage.hold("strobes", to_bank[WRITE].mux(strobes, to_bank[SEND].spread(strobes.width()))),
            is_read: stage.hold("reading", to_bank[READ] | to_bank[FETCH]),
        };
        let (accesses, has_room) = skid(stage.valid & *stage.ready, access.packed());
        stage.ready.drive(has_room);
        (BankClient::new(placed.bank, accesses, access), stage.valid | accesses.valid)
    }

    /// Hands each word from the bank or the stream buffer to whoever asked, in order. Gives the packets of those
    /// fetched.
    fn answer(&self, readers: &[Reader<'h>], bank: BankClient<'h>, buffered: Wire<'h>) -> Packets<'h> {
        let Self { ref link, wiring, to_bank, on_chip, .. } = *self;
        // The link counts as the client after the last reader.
        let to_link = readers.len() as u64;
        let depth = (wiring.bank_latency + READ_CYCLES).next_power_of_two();
        let reader = self.read.client.resize(bits_for(to_link));
        let fetches = to_bank[FETCH] | on_chip[FETCH];
        let hits = on_chip[READ] | on_chip[FETCH];
        let asks = *self.read.moves | fetches;
        let tag = [hits, fetches.mux(reader.like(to_link), reader), link.closes_packet].map(|field| field.delayed(1));
        let (order, [is_hit, client, is_last]) = queue("order", depth, asks.delayed_state(1), tag);
        let from_bank = Fifo::unchecked("from_bank", depth, *bank.answers, *bank.word);
        let from_chip = Fifo::unchecked("from_buffer", depth, hits.delayed_state(1), buffered);
        // A word from the stream buffer is there as soon as its tag.
        order.ready.drive(is_hit | from_bank.valid);
        from_bank.ready.drive(order.valid & !is_hit);
        from_chip.ready.drive(order.valid & is_hit);
        let arrives = order.moves().delayed_state(1);
        self.has_answer_room.drive(Credits::new(depth, asks, arrives).available);

        let [client, is_last, word] =
            [client, is_last, is_hit.mux(from_chip.data, from_bank.data)].map(|wire| wire.delayed(1));
        (0..).zip(readers).for_each(|(index, reader)| reader.arrivals.drive(arrives & client.is(index), word));
        let packer = Packer::new(wiring, fetches & link.opens_beat, arrives & client.is(to_link), word, is_last);
        self.has_packer_room.drive(packer.has_room | !link.opens_beat);
        packer.packets
    }
}

/// The data and the strobes of `write`. A burst is answered once its last word has moved.
fn take_word<'h>(wiring: Wiring, writers: &[Writer<'h>], write: &Request<'h>) -> (Wire<'h>, Wire<'h>) {
    let hw = write.valid.builder();
    if writers.is_empty() {
        return (hw.constant(0, wiring.word_bits), hw.constant(0, wiring.word_bits / 8));
    }
    for (client, writer) in (0..).zip(writers) {
        let takes = *write.moves & write.client.is(client);
        writer.words.ready.drive(takes);
        writer.answered.drive((takes & write.ends_burst).delayed_state(1));
    }
    let (words, strobes): (Vec<_>, Vec<_>) = writers.iter().map(|writer| (writer.words.data, writer.strobes)).unzip();
    (write.client.pick(&words), write.is_out_of_range.mux(strobes[0].like(0), write.client.pick(&strobes)))
}

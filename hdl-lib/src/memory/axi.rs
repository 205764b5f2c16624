//! The arbiter and the adapter from the line protocol to an AXI4 master.
//!
//! **Ports.** Any number of [`Reader`]s and [`Writer`]s, the *clients*, on one side, and the signals `m_axi_gmem*` on
//! the other. One burst is granted in a cycle in each direction, in the [long turns](super::turns) that DRAM needs.
//! An address is offered two cycles after its grant, and an answer reaches its client one cycle after it crosses the
//! bus. No output depends on an input of the same cycle.
//!
//! **Invariant.** All bursts have id 0, so each direction is answered in order. A queue holds the client of each
//! unanswered burst, and its head is the client that the next answer is for. Credits keep that queue from overflowing.
//!
//! **Why it cannot deadlock.** A reader has room for what it asks for, so RREADY is low only while a line is handed on
//! in pieces, and BREADY never. A writer has all the data of a burst before its grant, so a burst pauses only while
//! pieces are joined. The data does not wait for AWREADY, since a slave may want to see it first.
//!
//! AXI4 does not order reads against writes, and nor does this adapter. A client that reads what was written must wait
//! for the write's response first.

use super::lines::{Arrivals, BURST_BITS, Bursts, Client, PAGE_BITS, Prefetcher, Reader, Writer};
use super::plumbing::{Arbiter, Stage, bits, capture, chunks, queue};
use super::spec::{Bus, Limits};
use super::turns::{self, Direction};
use crate::netlist::{Builder, Forward, Wire};
use crate::parts::{Credits, Fifo, Stream};
use crate::tuning::memory::{FEWEST_BURSTS_IN_FLIGHT, UNSENT_WRITES, WRITES_IN_FLIGHT};
use std::collections::BTreeMap;

/// AXI4's type of burst with rising addresses.
const INCR: u64 = 0b01;
/// Normal memory, non-cacheable, bufferable.
const CACHE: u64 = 0b0011;

/// One AXI4 master, and the clients that share it.
pub struct Master<'h> {
    signals: Signals<'h>,
    pub readers: Vec<Client<'h, Reader<'h>>>,
    pub prefetchers: Vec<Prefetcher<'h>>,
    pub writers: Vec<Client<'h, Writer<'h>>>,
    /// The writers whose bursts are long.
    pub gatherers: Vec<Client<'h, Writer<'h>>>,
}

/// What a master, or one of its directions, says of itself.
#[derive(Clone, Copy)]
pub struct Status<'h> {
    /// Pulses for each error response.
    pub error: Wire<'h>,
    /// A burst that was granted before this cycle is unanswered.
    pub is_busy: Wire<'h>,
}

impl<'h> Status<'h> {
    pub fn of_all(hw: &'h Builder, parts: &[Self]) -> Self {
        Self { error: hw.any(parts.iter().map(|it| it.error)), is_busy: hw.any(parts.iter().map(|it| it.is_busy)) }
    }
}

impl<'h> Master<'h> {
    pub fn new(hw: &'h Builder, index: u32, bus: Bus) -> Self {
        let name = if index == 0 { "gmem".into() } else { format!("gmem{index}") };
        let signals = Signals { hw, name, bus_bytes: bus.bits / 8, limits: bus.limits.used(), latency: bus.latency };
        Self { signals, readers: vec![], prefetchers: vec![], writers: vec![], gatherers: vec![] }
    }

    pub fn build(self) -> Status<'h> {
        let Self { signals, mut readers, prefetchers, mut writers, gatherers } = self;
        let Signals { hw, limits, .. } = signals;
        let reads_in_flight = signals.in_flight(readers.len(), prefetchers.len(), limits.reads_in_flight);
        let writes_in_flight = signals.in_flight(writers.len(), gatherers.len(), WRITES_IN_FLIGHT);
        writers.extend(gatherers);
        let has_both = readers.len() + prefetchers.len() > 0 && !writers.is_empty();
        let [reads, writes] = turns::directions(hw, limits.burst_beats.ilog2(), has_both);
        let narrowest = prefetchers.iter().map(|it| it.client.interface.arrivals.data.width()).min();
        let piece_bits = narrowest.map_or(0, |width| (8 * signals.bus_bytes / width).ilog2());
        let pieces = hw.forward(piece_bits);
        let may_read_ahead = if readers.is_empty() { hw.bit(true) } else { turns::may_read_ahead(&reads, *pieces) };
        let mut ends = vec![None; readers.len()];
        for Prefetcher { mut client, ends_burst } in prefetchers {
            let first = client.interface.bursts.first;
            let admitted = Stream::new(first.valid & may_read_ahead, first.data);
            first.ready.drive(*admitted.ready & may_read_ahead);
            client.interface.bursts.first = admitted;
            readers.push(client);
            ends.push(Some(ends_burst));
        }
        let more_pieces = |client: &Client<'h, Reader<'h>>| {
            let Reader { bursts, arrivals } = client.interface;
            bursts
                .first
                .moves()
                .mux(pieces.like((8 * signals.bus_bytes / arrivals.data.width() - 1).into()), pieces.like(0))
        };
        pieces.drive(readers.iter().map(more_pieces).fold(pieces.like(0), |all, own| all | own).delayed(1));
        let reads = read(&signals, readers, &ends, reads_in_flight, reads);
        Status::of_all(hw, &[reads, write(&signals, writers, writes_in_flight, writes)])
    }
}

/// Makes the top-level signals of one master.
struct Signals<'h> {
    hw: &'h Builder,
    name: String,
    bus_bytes: u32,
    limits: Limits,
    latency: u32,
}

impl<'h> Signals<'h> {
    /// The unanswered bursts of a direction, some of whose clients may make `short` ones.
    fn in_flight(&self, short: usize, long: usize, most: u32) -> u32 {
        let wanted = match (short, long) {
            (0 | 1, 0) | (0, 1) => most,
            (0, _) => self.latency / 2,
            _ => 2 * self.latency,
        };
        wanted.next_power_of_two().max(FEWEST_BURSTS_IN_FLIGHT).min(most)
    }

    fn input(&self, signal: &str, width: u32) -> Wire<'h> {
        self.hw.input(&format!("m_axi_{}_{signal}", self.name), width)
    }

    fn output(&self, signal: &str, wire: Wire<'h>) {
        self.hw.output(&format!("m_axi_{}_{signal}", self.name), wire);
    }
}

/// Makes the AR and R channels. `ends` has a wire for each client that wants to know the end of its bursts.
fn read<'h>(
    signals: &Signals<'h>,
    mut clients: Vec<Client<'h, Reader<'h>>>,
    ends: &[Option<Forward<'h>>],
    in_flight: u32,
    direction: Direction<'h>,
) -> Status<'h> {
    let &Signals { hw, ref name, bus_bytes, .. } = signals;
    hw.module(&format!("{name}_read"), "Takes read bursts in turn, and hands each answer to its client.", || {
        if clients.is_empty() {
            clients.push(idle(hw, |bursts| Reader { bursts, arrivals: Arrivals::pending(hw, bus_bytes) }));
        }
        let answered = hw.forward(1);
        let bursts: Vec<_> = clients.iter().map(|client| client.with(client.interface.bursts)).collect();
        let grants = addresses(signals, "ar", in_flight, &bursts, hw.bit(true), *answered, direction);

        let pieces_of = |client: &Client<'h, Reader<'h>>| 8 * bus_bytes / client.interface.arrivals.data.width();
        let piece = hw.state("piece", clients.iter().map(pieces_of).fold(1, u32::max).ilog2(), 0);
        let is_last_of = |pieces: u32| hw.all((0..pieces.ilog2()).map(|bit| piece.bit(bit)));
        let is_last_piece = grants.oldest.pick(&clients.iter().map(pieces_of).map(is_last_of).collect::<Vec<_>>());
        let valid = hw.forward(1);
        let ready = !*valid | is_last_piece;
        let (offered, error) = answers(signals, "r", ready);
        valid.drive(hw.state("valid", 1, 0).set_when(ready, offered));
        piece.set(ready.mux(piece.like(0), *piece + 1));
        let data = capture("data", ready, signals.input("rdata", 8 * bus_bytes));
        answered.drive(*valid & is_last_piece & capture("last", ready, signals.input("rlast", 1)));

        let mut by_count = BTreeMap::new();
        for (index, client) in clients.iter().enumerate() {
            let is_oldest = grants.oldest.is(index as u64);
            let count = pieces_of(client);
            let data = *by_count.entry(count).or_insert_with(|| piece.resize(count.ilog2()).pick(&chunks(data, count)));
            client.interface.arrivals.drive(*valid & is_oldest, data);
            ends.get(index).into_iter().flatten().for_each(|end| end.drive(*answered & is_oldest));
        }
        Status { error, is_busy: grants.is_busy }
    })
}

/// Makes the AW, W and B channels.
fn write<'h>(
    signals: &Signals<'h>,
    mut clients: Vec<Client<'h, Writer<'h>>>,
    in_flight: u32,
    direction: Direction<'h>,
) -> Status<'h> {
    let &Signals { hw, ref name, bus_bytes, .. } = signals;
    hw.module(&format!("{name}_write"), "Takes write bursts in turn, sends their data, and reports responses.", || {
        if clients.is_empty() {
            let words = never(hw, 8 * bus_bytes);
            let strobes = hw.constant(0, bus_bytes);
            clients.push(idle(hw, |bursts| Writer { bursts, words, strobes, answered: hw.forward(1) }));
        }
        let (offered, error) = answers(signals, "b", hw.bit(true));
        let valid = offered.delayed_state(1);
        let room = hw.forward(1);
        let bursts: Vec<_> = clients.iter().map(|client| client.with(client.interface.bursts)).collect();
        let grants = addresses(signals, "aw", in_flight, &bursts, *room, valid, direction);
        let writers: Vec<_> = clients.iter().map(|client| client.interface).collect();
        room.drive(send_data(signals, &grants, &writers));
        for (index, writer) in (0..).zip(&writers) {
            writer.answered.drive(valid & grants.oldest.is(index));
        }
        Status { error, is_busy: grants.is_busy }
    })
}

fn never(hw: &Builder, width: u32) -> Stream<'_> {
    Stream::new(hw.bit(false), hw.constant(0, width))
}

/// A client that asks for nothing, so that the ports are there all the same.
fn idle<'h, Interface>(hw: &'h Builder, interface: impl FnOnce(Bursts<'h>) -> Interface) -> Client<'h, Interface> {
    let bursts = Bursts { first: never(hw, PAGE_BITS), more: hw.constant(0, BURST_BITS) };
    Client::new(hw.constant(0, 64), interface(bursts))
}

/// The R or the B channel: whether it offers an answer, and a cycle later whether that is an error.
fn answers<'h>(signals: &Signals<'h>, channel: &str, ready: Wire<'h>) -> (Wire<'h>, Wire<'h>) {
    signals.output(&format!("{channel}ready"), ready);
    signals.input(&format!("{channel}id"), 1);
    let valid = signals.input(&format!("{channel}valid"), 1);
    let error = valid & signals.input(&format!("{channel}resp"), 2).top_bit();
    (valid, error.delayed_state(1))
}

/// The order in which bursts go out.
struct Grants<'h> {
    arbiter: Arbiter<'h>,
    /// The length less one of the burst that is granted.
    more: Wire<'h>,
    /// The client of the oldest burst that is unanswered.
    oldest: Wire<'h>,
    is_busy: Wire<'h>,
}

/// The AR or the AW channel. `answered` pulses at the end of each burst.
fn addresses<'h>(
    signals: &Signals<'h>,
    channel: &str,
    in_flight: u32,
    clients: &[Client<'h, Bursts<'h>>],
    room: Wire<'h>,
    answered: Wire<'h>,
    direction: Direction<'h>,
) -> Grants<'h> {
    let &Signals { hw, bus_bytes, limits, .. } = signals;
    let open = hw.forward(1);
    let streams = clients.iter().map(|client| client.interface.first).collect::<Vec<_>>();
    let arbiter = turns::clients(&streams, *open, &direction);
    let order = Fifo::unchecked("order", in_flight.max(2), arbiter.grants, arbiter.index);
    order.ready.drive(answered);
    let chosen = Stage::new("chosen", arbiter.grants);
    let Credits { available: has_credit, taken } = Credits::new(in_flight, arbiter.grants, answered);
    open.drive(direction.is_open & room & chosen.advances & has_credit);

    let more = arbiter.select(clients.iter().map(|client| client.interface.more.resize(direction.more.width())));
    let chosen_more = chosen.hold("more", more);
    let line = chosen.hold("line", arbiter.select(streams.iter().map(|first| first.data)));
    let low = clients.iter().map(|client| client.origin_bits).fold(PAGE_BITS, u32::min);
    let origin = |client: &Client<'h, Bursts<'h>>| {
        let cleared = hw.constant(0, client.origin_bits - low);
        hw.concat([cleared, client.base.resize(limits.address_bits).above(client.origin_bits)])
    };
    let origin = arbiter.select(clients.iter().map(origin));
    let origin = if clients.len() == 1 { origin } else { chosen.hold("origin", origin) };
    let offset = hw.concat([hw.constant(0, bus_bytes.ilog2()), line]).resize(limits.address_bits);
    let address = hw.concat([offset.resize(low), origin + offset.above(low)]);

    let offered = Stage::after("offered", chosen.stream(address));
    offered.ready.drive(signals.input(&format!("{channel}ready"), 1));
    direction.wants.drive(has_credit & hw.any(streams.iter().map(|first| first.valid)));
    direction.is_sending.drive(chosen.valid | offered.valid);
    direction.is_stalled.drive(!offered.advances);
    direction.granted.drive(arbiter.grants.delayed_state(1));
    direction.more.drive(chosen_more);
    let fields = [
        ("valid", offered.valid),
        ("addr", offered.hold("address", address)),
        ("len", offered.hold("more", chosen_more).resize(8)),
        ("size", hw.constant(bus_bytes.ilog2().into(), 3)),
        ("burst", hw.constant(INCR, 2)),
        ("id", hw.constant(0, 1)),
        ("lock", hw.constant(0, 1)),
        ("cache", hw.constant(CACHE, 4)),
        ("prot", hw.constant(0, 3)),
        ("qos", hw.constant(0, 4)),
    ];
    fields.into_iter().for_each(|(signal, wire)| signals.output(&format!("{channel}{signal}"), wire));
    Grants { arbiter, more, oldest: order.data, is_busy: taken.any_set() }
}

/// The W channel, which does not wait for AWREADY. Gives whether another burst may be granted.
fn send_data<'h>(signals: &Signals<'h>, Grants { arbiter, more, .. }: &Grants<'h>, writers: &[Writer<'h>]) -> Wire<'h> {
    let hw = signals.hw;
    let grants = arbiter.grants;
    let (burst, [client, more]) = queue("unsent", UNSENT_WRITES, grants, [arbiter.index, *more]);
    let has_word = burst.valid & client.pick(&writers.iter().map(|writer| writer.words.valid).collect::<Vec<_>>());
    let beat = Stage::new("beat", has_word);
    let sends = has_word & beat.advances;
    let sent = hw.state("sent", more.width(), 0);
    let is_last = sent.equals(more);
    sent.set_when(sends, is_last.mux(sent.like(0), *sent + 1));
    burst.ready.drive(sends & is_last);
    for (index, writer) in (0..).zip(writers) {
        writer.words.ready.drive(sends & client.is(index));
    }

    let (words, strobes): (Vec<_>, Vec<_>) = writers.iter().map(|writer| (writer.words.data, writer.strobes)).unzip();
    beat.ready.drive(signals.input("wready", 1));
    signals.output("wvalid", beat.valid);
    // A byte with no strobe is zero. It would otherwise be stale or X, and an X stops some bus models.
    let (word, strobes) = (client.pick(&words), client.pick(&strobes));
    let bytes = bits(strobes).into_iter().zip(chunks(word, signals.bus_bytes));
    signals.output("wdata", hw.concat(bytes.map(|(is_set, byte)| beat.hold("data", is_set.mux(byte, byte.like(0))))));
    signals.output("wstrb", beat.hold("strobes", strobes));
    signals.output("wlast", beat.hold("last", is_last));
    Credits::new(UNSENT_WRITES, grants, burst.moves()).available
}

//! The arbiter and the adapter from the line protocol to an AXI4 master.
//!
//! **Ports.** Any number of [`Reader`]s and [`Writer`]s, the *clients*, on one side, and the signals `m_axi_gmem*` on
//! the other. One burst is granted in a cycle in each direction, in the [long turns](super::turns) that DRAM needs. An
//! address is offered two cycles after its grant, and an answer reaches its client one cycle after it crosses the bus. Every output is a register or a constant.
//!
//! **Invariant.** All bursts have id 0, so each direction is answered in order. A queue holds the client of each
//! unanswered burst, and its head is the client that the next answer is for. Credits keep that queue from overflowing.
//!
//! **Why it cannot deadlock.** A reader has room for what it asks for, so RREADY and BREADY are always high. A writer
//! has all the data of a burst before its grant, so no burst stalls halfway. The data does not wait for AWREADY, since a
//! slave may want to see it first.
//!
//! AXI4 does not order reads against writes, and nor does this adapter. A client that reads what was written must wait
//! for the write's response first.

use super::lines::{Arrivals, BURST_BITS, Bursts, Client, PAGE_BITS, Reader, Writer};
use super::plumbing::{Arbiter, Stage, overlay, queue};
use super::spec::{Bus, Limits};
use super::turns::{self, Direction};
use crate::netlist::{Builder, Wire};
use crate::parts::{Credits, Fifo, Stream};
use crate::tuning::memory::{UNSENT_WRITES, WRITES_IN_FLIGHT};

/// AXI4's type of burst with rising addresses.
const INCR: u64 = 0b01;
/// Normal memory, non-cacheable, bufferable.
const CACHE: u64 = 0b0011;

/// One AXI4 master, and the clients that share it.
pub struct Master<'h> {
    signals: Signals<'h>,
    pub readers: Vec<Client<'h, Reader<'h>>>,
    /// The readers that run far ahead of their loops, and give way to the others.
    pub prefetchers: Vec<Client<'h, Reader<'h>>>,
    pub writers: Vec<Client<'h, Writer<'h>>>,
}

impl<'h> Master<'h> {
    pub fn new(hw: &'h Builder, index: u32, bus: Bus) -> Self {
        let name = if index == 0 { "gmem".into() } else { format!("gmem{index}") };
        let signals = Signals { hw, name, bus_bytes: bus.bits / 8, limits: bus.limits.used() };
        Self { signals, readers: vec![], prefetchers: vec![], writers: vec![] }
    }

    /// Gives a pulse for each error response.
    pub fn build(mut self) -> Wire<'h> {
        let Signals { hw, limits, .. } = self.signals;
        let has_both = self.readers.len() + self.prefetchers.len() > 0 && !self.writers.is_empty();
        let [reads, writes] = turns::directions(hw, limits.burst_beats.ilog2(), has_both);
        let may_read_ahead = if self.readers.is_empty() { hw.bit(true) } else { turns::may_read_ahead(&reads) };
        for mut client in self.prefetchers {
            let first = client.interface.bursts.first;
            let admitted = Stream::new(first.valid & may_read_ahead, first.data);
            first.ready.drive(*admitted.ready & may_read_ahead);
            client.interface.bursts.first = admitted;
            self.readers.push(client);
        }
        read(&self.signals, self.readers, reads) | write(&self.signals, self.writers, writes)
    }
}

/// Makes the top-level signals of one master.
struct Signals<'h> {
    hw: &'h Builder,
    name: String,
    bus_bytes: u32,
    limits: Limits,
}

impl<'h> Signals<'h> {
    fn input(&self, signal: &str, width: u32) -> Wire<'h> {
        self.hw.input(&format!("m_axi_{}_{signal}", self.name), width)
    }

    fn output(&self, signal: &str, wire: Wire<'h>) {
        self.hw.output(&format!("m_axi_{}_{signal}", self.name), wire);
    }
}

/// Makes the AR and R channels. Gives a pulse for each beat with an error response.
fn read<'h>(signals: &Signals<'h>, mut clients: Vec<Client<'h, Reader<'h>>>, direction: Direction<'h>) -> Wire<'h> {
    let &Signals { hw, ref name, bus_bytes, limits } = signals;
    hw.module(&format!("{name}_read"), "Takes read bursts in turn, and hands each answer to its client.", || {
        if clients.is_empty() {
            clients.push(idle(hw, |bursts| Reader { bursts, arrivals: Arrivals::pending(hw, bus_bytes) }));
        }
        let (valid, error) = answers(signals, "r");
        let data = signals.input("rdata", 8 * bus_bytes).delayed(1);
        let is_last = signals.input("rlast", 1).delayed(1);
        let bursts: Vec<_> = clients.iter().map(|client| (client.base, client.interface.bursts)).collect();
        let grants =
            addresses(signals, "ar", limits.reads_in_flight, &bursts, hw.bit(true), valid & is_last, direction);
        for (index, client) in (0..).zip(&clients) {
            client.interface.arrivals.drive(valid & grants.oldest.is(index), data);
        }
        error
    })
}

/// Makes the AW, W and B channels. Gives a pulse for each error response.
fn write<'h>(signals: &Signals<'h>, mut clients: Vec<Client<'h, Writer<'h>>>, direction: Direction<'h>) -> Wire<'h> {
    let &Signals { hw, ref name, bus_bytes, .. } = signals;
    hw.module(&format!("{name}_write"), "Takes write bursts in turn, sends their data, and reports responses.", || {
        if clients.is_empty() {
            let words = never(hw, 8 * bus_bytes);
            let strobes = hw.constant(0, bus_bytes);
            clients.push(idle(hw, |bursts| Writer { bursts, words, strobes, answered: hw.forward(1) }));
        }
        let (valid, error) = answers(signals, "b");
        let room = hw.forward(1);
        let bursts: Vec<_> = clients.iter().map(|client| (client.base, client.interface.bursts)).collect();
        let grants = addresses(signals, "aw", WRITES_IN_FLIGHT, &bursts, *room, valid, direction);
        let writers: Vec<_> = clients.iter().map(|client| client.interface).collect();
        room.drive(send_data(signals, &grants, &writers));
        for (index, writer) in (0..).zip(&writers) {
            writer.answered.drive(valid & grants.oldest.is(index));
        }
        error
    })
}

fn never(hw: &Builder, width: u32) -> Stream<'_> {
    Stream::new(hw.bit(false), hw.constant(0, width))
}

/// A client that asks for nothing, so that the ports are there all the same.
fn idle<'h, Interface>(hw: &'h Builder, interface: impl FnOnce(Bursts<'h>) -> Interface) -> Client<'h, Interface> {
    let bursts = Bursts { first: never(hw, PAGE_BITS), more: hw.constant(0, BURST_BITS) };
    Client { base: hw.constant(0, 64), interface: interface(bursts) }
}

/// The R or the B channel, one cycle late: whether it has an answer, and whether that is an error.
fn answers<'h>(signals: &Signals<'h>, channel: &str) -> (Wire<'h>, Wire<'h>) {
    signals.output(&format!("{channel}ready"), signals.hw.bit(true));
    signals.input(&format!("{channel}id"), 1);
    let valid = signals.input(&format!("{channel}valid"), 1);
    let error = valid & signals.input(&format!("{channel}resp"), 2).top_bit();
    (valid.delayed_state(1), error.delayed_state(1))
}

/// The order in which bursts go out.
struct Grants<'h> {
    arbiter: Arbiter<'h>,
    /// The length less one of the burst that is granted.
    more: Wire<'h>,
    /// The client of the oldest burst that is unanswered.
    oldest: Wire<'h>,
}

/// The AR or the AW channel, for bursts with their buffers' addresses. `answered` pulses at the end of each.
fn addresses<'h>(
    signals: &Signals<'h>,
    channel: &str,
    in_flight: u32,
    clients: &[(Wire<'h>, Bursts<'h>)],
    room: Wire<'h>,
    answered: Wire<'h>,
    direction: Direction<'h>,
) -> Grants<'h> {
    let &Signals { hw, bus_bytes, limits, .. } = signals;
    let open = hw.forward(1);
    let streams = clients.iter().map(|(_, bursts)| bursts.first).collect::<Vec<_>>();
    let arbiter = turns::clients(&streams, *open, &direction);
    let order = Fifo::unchecked("order", in_flight.max(2), arbiter.grants, arbiter.index);
    order.ready.drive(answered);
    let chosen = Stage::new("chosen", arbiter.grants);
    let has_credit = Credits::new(in_flight, arbiter.grants, answered).available;
    open.drive(direction.is_open & room & chosen.advances & has_credit);

    let more = arbiter.select(clients.iter().map(|(_, bursts)| bursts.more.resize(direction.more.width())));
    let chosen_more = chosen.hold("more", more);
    let line = chosen.hold("line", arbiter.select(streams.iter().map(|first| first.data)));
    let pages = clients.iter().map(|(base, _)| base.resize(limits.address_bits).above(PAGE_BITS));
    let page = chosen.hold("page", arbiter.select(pages));
    let offset = hw.concat([hw.constant(0, bus_bytes.ilog2()), line]).resize(limits.address_bits);
    let address = hw.concat([offset.resize(PAGE_BITS), page + offset.above(PAGE_BITS)]);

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
    Grants { arbiter, more, oldest: order.data }
}

/// The W channel, which does not wait for AWREADY. Gives whether another burst may be granted.
fn send_data<'h>(signals: &Signals<'h>, Grants { arbiter, more, .. }: &Grants<'h>, writers: &[Writer<'h>]) -> Wire<'h> {
    let hw = signals.hw;
    let grants = arbiter.grants;
    let (burst, [client, more]) = queue("unsent", UNSENT_WRITES, grants, [arbiter.index, *more]);
    let beat = Stage::new("beat", burst.valid);
    let sends = burst.valid & beat.advances;
    let sent = hw.state("sent", more.width(), 0);
    let is_last = sent.equals(more);
    sent.set_when(sends, is_last.mux(sent.like(0), *sent + 1));
    burst.ready.drive(beat.advances & is_last);
    for (index, writer) in (0..).zip(writers) {
        writer.words.ready.drive(sends & client.is(index));
    }

    let (words, strobes): (Vec<_>, Vec<_>) = writers.iter().map(|writer| (writer.words.data, writer.strobes)).unzip();
    beat.ready.drive(signals.input("wready", 1));
    signals.output("wvalid", beat.valid);
    // A byte with no strobe is zero. It would otherwise be stale or X, and an X stops some bus models.
    let (word, strobes) = (client.pick(&words), client.pick(&strobes));
    signals.output("wdata", beat.hold("data", overlay(strobes, word, word.like(0))));
    signals.output("wstrb", beat.hold("strobes", strobes));
    signals.output("wlast", beat.hold("last", is_last));
    Credits::new(UNSENT_WRITES, grants, burst.moves()).available
}

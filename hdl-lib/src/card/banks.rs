//! The bank controllers. Each gives its bank's one port to the channels that are placed in it, in turn, a word a cycle.
//!
//! The host chooses each channel's bank anew for a launch, so every channel is wired to every controller.
//!
//! **Ports.** A [`BankClient`] for each channel: a stream of accesses, and a pulse with the word of each read, two
//! cycles more than the bank's latency after it was taken. The pins `bankN_` are those of a synchronous SRAM: `en`,
//! `addr`, `we` with a bit for each byte and none for a read, `wdata` and `rdata`. Every output is a register.
//!
//! **Invariant.** A channel changes its bank only while it is idle, and all reads take the same time. So its accesses
//! take effect in order, and a delayed pulse is enough to tell whose word a bank is showing. The arbiter is round-robin
//! and a bank never stalls, so no channel starves.

use super::Wiring;
use crate::memory::plumbing::{Arbiter, capture, unpack};
use crate::netlist::{Builder, Forward, Wire};
use crate::parts::Stream;

#[derive(Clone, Copy)]
pub struct Access<'h> {
    pub address: Wire<'h>,
    pub data: Wire<'h>,
    pub strobes: Wire<'h>,
    pub is_read: Wire<'h>,
}

impl<'h> Access<'h> {
    fn fields(self) -> [Wire<'h>; 4] {
        [self.address, self.data, self.strobes, self.is_read]
    }

    pub fn packed(self) -> Wire<'h> {
        self.data.builder().concat(self.fields())
    }
}

/// A channel, as its bank's controller sees it. Reads are answered in order.
#[derive(Clone, Copy)]
pub struct BankClient<'h> {
    bank: Wire<'h>,
    accesses: Stream<'h>,
    access: Access<'h>,
    pub answers: Forward<'h>,
    pub word: Forward<'h>,
}

impl<'h> BankClient<'h> {
    /// `accesses` carries what `like` packs.
    pub fn new(bank: Wire<'h>, accesses: Stream<'h>, like: Access<'h>) -> Self {
        let hw = bank.builder();
        let [address, data, strobes, is_read] = unpack(accesses.data, like.fields());
        let access = Access { address, data, strobes, is_read };
        Self { bank, accesses, access, answers: hw.forward(1), word: hw.forward(data.width()) }
    }
}

pub fn build<'h>(hw: &'h Builder, wiring: Wiring, clients: &[BankClient<'h>]) {
    let banks =
        (0..wiring.banks).map(|bank| hw.module("bank_controller", "", || controller(hw, wiring, bank, clients)));
    let (offers, words): (Vec<_>, Vec<_>) = banks.unzip();
    for (index, client) in clients.iter().enumerate() {
        let is_taken = hw.any(offers.iter().map(|offers| offers[index].moves()));
        client.accesses.ready.drive(is_taken);
        // The pins have a register in each direction.
        client.answers.drive((is_taken & client.access.is_read).delayed_state(wiring.bank_latency + 2));
        client.word.drive(client.bank.resize(crate::bits_for(u64::from(wiring.banks) - 1)).pick(&words));
    }
}

/// Gives what each client offers to this bank, and the word that was read.
fn controller<'h>(
    hw: &'h Builder,
    wiring: Wiring,
    bank: u32,
    clients: &[BankClient<'h>],
) -> (Vec<Stream<'h>>, Wire<'h>) {
    let offer = |client: &BankClient<'h>| {
        Stream::new(client.accesses.valid & client.bank.is(bank.into()), client.accesses.data)
    };
    let offers: Vec<_> = clients.iter().map(offer).collect();
    let turn = (!clients.is_empty()).then(|| Arbiter::new(&offers, hw.bit(true)));
    let output = |pin: &str, width: u32, field: fn(Access<'h>) -> Wire<'h>| {
        let chosen = |turn: &Arbiter<'h>| {
            capture(pin, turn.grants, turn.select(clients.iter().map(|client| field(client.access))))
        };
        hw.output(&format!("bank{bank}_{pin}"), turn.as_ref().map_or_else(|| hw.constant(0, width), chosen));
    };
    output("addr", wiring.address_bits(), |access| access.address);
    output("wdata", wiring.word_bits, |access| access.data);
    output("we", wiring.word_bits / 8, |access| access.strobes);
    hw.output(&format!("bank{bank}_en"), turn.map_or_else(|| hw.bit(false), |turn| turn.grants.delayed_state(1)));
    (offers, hw.input(&format!("bank{bank}_rdata"), wiring.word_bits).delayed(1))
}

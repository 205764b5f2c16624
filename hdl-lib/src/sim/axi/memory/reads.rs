//! The memory's AR and R channels.

use super::{Addresses, DramPort, Master, Settings, touches};
use crate::sim::axi::channel::known;
use crate::sim::axi::regions::Regions;
use crate::sim::axi::stalls::Stalls;
use crate::sim::axi::{OKAY, SLVERR, Violation};
use crate::sim::{Pin, Pins};
use std::collections::VecDeque;
use std::ops::Range;

pub struct Reads {
    pub(super) addresses: Addresses,
    /// valid, ready, data, resp and last.
    pins: [Pin; 5],
    stalls: Stalls,
    latency: u64,
    failing: Range<u64>,
    answers: VecDeque<Answer>,
    /// When the first of `answers` may start; never if there is none.
    due: u64,
    /// The bytes of the first answer that have been offered.
    sent: usize,
    offering: bool,
    pub bytes: u64,
}

struct Answer {
    due: u64,
    address: u64,
    data: Vec<u8>,
}

impl Reads {
    pub fn new(master: &Master<'_>, settings: &Settings) -> Self {
        Self {
            addresses: Addresses::new(master, "ar", Stalls::new(master.stalls, 0)),
            pins: ["rvalid", "rready", "rdata", "rresp", "rlast"].map(|name| master.port(name)),
            stalls: Stalls::new(master.stalls, 1),
            latency: if settings.dram.is_some() { 1 } else { settings.read_latency.into() },
            failing: settings.failing_reads.clone(),
            answers: VecDeque::new(),
            due: u64::MAX,
            sent: 0,
            offering: false,
            bytes: 0,
        }
    }

    pub fn drive(&mut self, pins: &mut Pins, now: u64, port: &mut DramPort<'_>) {
        let (takes_address, has_beat) = match port {
            Some(port) => (port.takes_read(), port.has_beat()),
            None => (true, true),
        };
        pins.set(self.addresses.receiver.ready, (self.addresses.stalls.open() && takes_address) as u64);
        if self.offering {
            return;
        }
        let [valid, _, _, response, last] = self.pins;
        self.offering = self.due <= now && has_beat && self.stalls.open();
        pins.set(valid, self.offering as u64);
        if self.offering {
            self.offer(pins);
            if let Some(port) = port {
                port.offer_beat();
            }
        } else {
            // These mislead a design that ignores `valid`.
            pins.set(response, SLVERR);
            pins.set(last, 1);
        }
    }

    fn offer(&mut self, pins: &mut Pins) {
        let [_, _, data, response, last] = self.pins;
        let answer = &self.answers[0];
        let word_bytes = self.addresses.word_bytes;
        let fails = touches(&self.failing, answer.address + self.sent as u64, word_bytes);
        pins.set_bytes(data, &answer.data[self.sent..self.sent + word_bytes]);
        pins.set(response, if fails { SLVERR } else { OKAY });
        self.sent += word_bytes;
        pins.set(last, (self.sent == answer.data.len()) as u64);
        if pins.is_set(last) {
            self.answers.pop_front();
            (self.sent, self.due) = (0, self.answers.front().map_or(u64::MAX, |next| next.due));
        }
    }

    pub fn observe(
        &mut self,
        pins: &Pins,
        now: u64,
        regions: &Regions,
        port: &mut DramPort<'_>,
    ) -> Result<(), Violation> {
        let [_, ready, .., last] = self.pins;
        let is_ready = known(pins, ready)? != 0;
        if self.offering && is_ready {
            self.offering = false;
            self.bytes += self.addresses.word_bytes as u64;
            if let Some(port) = port {
                port.free_beat();
            }
        }
        if !self.addresses.receiver.is_quiet(pins)
            && let Some(burst) = self.addresses.observe(pins)?
        {
            let in_flight = self.answers.len() + usize::from(self.offering && pins.is_set(last)) + 1;
            if in_flight > self.addresses.limits.reads_in_flight as usize {
                let name = &self.addresses.name;
                return Err(Violation::Protocol(format!("{in_flight} reads on {name} are more than the port allows")));
            }
            let data = regions.read(burst.address, burst.beats, self.addresses.word_bytes)?;
            self.answers.push_back(Answer { due: now + self.latency, address: burst.address, data });
            self.due = self.answers[0].due;
            if let Some(port) = port {
                port.start_read(burst.address, burst.beats);
            }
        }
        Ok(())
    }

    pub fn is_drained(&self) -> bool {
        !self.offering && self.answers.is_empty() && !self.addresses.receiver.waiting
    }
}

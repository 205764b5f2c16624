//! The memory's AW, W and B channels.

use super::{Addresses, Burst, DramPort, Master, Settings, touches};
use crate::sim::axi::channel::{Receiver, known};
use crate::sim::axi::regions::Regions;
use crate::sim::axi::stalls::Stalls;
use crate::sim::axi::{OKAY, SLVERR, Violation};
use crate::sim::{Pin, Pins};
use std::collections::VecDeque;
use std::ops::Range;

pub struct Writes {
    pub(super) addresses: Addresses,
    beats: Receiver,
    /// data, strb and last.
    beat_pins: [Pin; 3],
    /// valid, ready and resp.
    response_pins: [Pin; 3],
    beat_stalls: Stalls,
    response_stalls: Stalls,
    /// AXI lets a slave wait for data before it takes an address. This one does under odd seeds.
    waits_for_data: bool,
    latency: u64,
    failing: Range<u64>,
    /// Addresses that have no data yet, and data that has no address yet. One of them is empty.
    bursts: VecDeque<Burst>,
    loads: VecDeque<Load>,
    /// The beats since the last WLAST.
    partial: Load,
    pending: VecDeque<Pending>,
    /// When the first of `pending` may be answered; never if there is none.
    due: u64,
    offering: bool,
    /// The write whose response is offered for the first time in this cycle.
    landing: Option<Pending>,
    pub bytes: u64,
}

/// The data of one burst.
#[derive(Default)]
struct Load {
    data: Vec<u8>,
    strobes: Vec<u64>,
}

impl Load {
    fn with_room_of(other: &Self) -> Self {
        Self { data: Vec::with_capacity(other.data.len()), strobes: Vec::with_capacity(other.strobes.len()) }
    }
}

struct Pending {
    due: u64,
    address: u64,
    load: Load,
}

impl Writes {
    pub fn new(master: &Master<'_>, settings: &Settings) -> Self {
        Self {
            addresses: Addresses::new(master, "aw", Stalls::new(master.stalls, 2)),
            beats: Receiver::new(master.pinout, &format!("{}w", master.prefix), &["data", "strb", "last"]),
            beat_pins: ["wdata", "wstrb", "wlast"].map(|name| master.port(name)),
            response_pins: ["bvalid", "bready", "bresp"].map(|name| master.port(name)),
            beat_stalls: Stalls::new(master.stalls, 3),
            response_stalls: Stalls::new(master.stalls, 4),
            waits_for_data: settings.stalls.is_some_and(|seed| seed % 2 == 1),
            latency: if settings.dram.is_some() { 1 } else { settings.write_latency.into() },
            failing: settings.failing_writes.clone(),
            bursts: VecDeque::new(),
            loads: VecDeque::new(),
            partial: Load::default(),
            pending: VecDeque::new(),
            due: u64::MAX,
            offering: false,
            landing: None,
            bytes: 0,
        }
    }

    pub fn drive(&mut self, pins: &mut Pins, now: u64, port: &mut DramPort<'_>) {
        let (takes_address, takes_beat, has_response) = match port {
            Some(port) => (port.takes_write(), port.takes_beat(), port.has_response()),
            None => (true, true, true),
        };
        let willing = takes_address && (!self.waits_for_data || self.has_data());
        pins.set(self.addresses.receiver.ready, (self.addresses.stalls.open() && willing) as u64);
        pins.set(self.beats.ready, (self.beat_stalls.open() && takes_beat) as u64);
        if self.offering {
            return;
        }
        let [valid, _, response] = self.response_pins;
        self.offering = self.due <= now && has_response && self.response_stalls.open();
        pins.set(valid, self.offering as u64);
        // While `valid` is low, this misleads a design that ignores it.
        pins.set(response, SLVERR);
        if self.offering {
            let succeeds = |write: &Pending| !touches(&self.failing, write.address, write.load.data.len());
            self.landing = self.pending.pop_front().filter(succeeds);
            self.due = self.pending.front().map_or(u64::MAX, |next| next.due);
            pins.set(response, if self.landing.is_some() { OKAY } else { SLVERR });
            if let Some(port) = port {
                port.offer_response();
            }
        }
    }

    pub fn observe(
        &mut self,
        pins: &Pins,
        now: u64,
        regions: &mut Regions,
        port: &mut DramPort<'_>,
    ) -> Result<(), Violation> {
        let [_, ready, _] = self.response_pins;
        if self.offering || pins.four_state {
            self.offering &= known(pins, ready)? == 0;
            self.landing.take().map_or(Ok(()), |write| write.commit(regions, self.addresses.word_bytes))?;
        }
        if !self.addresses.receiver.is_quiet(pins)
            && let Some(burst) = self.addresses.observe(pins)?
        {
            self.bursts.push_back(burst);
            if let Some(port) = port {
                port.start_write(burst.address, burst.beats);
            }
            self.pair(now)?;
        }
        if !self.beats.is_quiet(pins) && self.beats.transfers(pins, None)? {
            self.take_beat(pins);
            if let Some(port) = port {
                port.take_beat();
            }
            self.pair(now)?;
        }
        Ok(())
    }

    fn take_beat(&mut self, pins: &Pins) {
        let [data, strobes, last] = self.beat_pins;
        let strobes = pins.get(strobes);
        pins.append_bytes(data, &mut self.partial.data);
        self.partial.strobes.push(strobes);
        self.bytes += u64::from(strobes.count_ones());
        if pins.is_set(last) {
            let room = Load::with_room_of(&self.partial);
            self.loads.push_back(std::mem::replace(&mut self.partial, room));
        }
    }

    /// Joins the oldest address to its data, once that is whole.
    fn pair(&mut self, now: u64) -> Result<(), Violation> {
        let Some(&Burst { address, beats }) = self.bursts.front() else { return Ok(()) };
        match self.loads.pop_front() {
            None if self.partial.strobes.len() < beats => Ok(()),
            Some(load) if load.strobes.len() == beats => {
                self.bursts.pop_front();
                self.pending.push_back(Pending {
                    due: now + self.latency + self.response_stalls.delay(),
                    address,
                    load,
                });
                self.due = self.pending[0].due;
                Ok(())
            }
            _ => Err(Violation::Protocol(format!("WLAST is not on beat {beats} of the burst at {address:#x}"))),
        }
    }

    fn has_data(&self) -> bool {
        self.beats.waiting || !self.loads.is_empty() || !self.partial.strobes.is_empty()
    }

    pub fn is_drained(&self) -> bool {
        let has_address = self.addresses.receiver.waiting || !self.bursts.is_empty();
        !has_address && !self.has_data() && self.pending.is_empty() && !self.offering
    }
}

impl Pending {
    /// Writes each run of strobed bytes in one piece, however many beats it spans.
    fn commit(&self, regions: &mut Regions, word_bytes: usize) -> Result<(), Violation> {
        let mut write =
            |run: &Range<usize>| regions.write(self.address + run.start as u64, &self.load.data[run.clone()]);
        let mut run = 0..0;
        let mut beat_start = 0;
        let mut beats = &self.load.strobes[..];
        while let [mut left, ref later @ ..] = *beats {
            while left != 0 {
                let low = left.trailing_zeros();
                let first = beat_start + low as usize;
                let bytes = (!(left >> low)).trailing_zeros();
                if first != run.end {
                    write(&run)?;
                    run.start = first;
                }
                run.end = first + bytes as usize;
                left &= !crate::mask(low + bytes);
            }
            (beat_start, beats) = (beat_start + word_bytes, later);
        }
        write(&run)
    }
}

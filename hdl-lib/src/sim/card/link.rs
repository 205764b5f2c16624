//! The DMA link between the host and the AXI4-Stream ports of a card's FPGAs.
//!
//! It carries a beat a cycle, either way or both ways, and finishes one packet before it begins the next in that
//! direction. Where it can go only one way, beats for the host go first. Each FPGA has a short queue at its end.

use crate::sim::axi::{Receiver, Stalls, Violation, known};
use crate::sim::{Pin, Pinout, Pins};
use std::collections::VecDeque;

/// The beats that an FPGA's end holds in each direction, beside those on the wire.
const QUEUED_BEATS: usize = 4;

#[derive(Clone, Copy)]
pub struct LinkSettings {
    pub is_full_duplex: bool,
    /// Cycles that a beat is on its way.
    pub latency: u32,
    /// The seed of random stalls at both ports of each FPGA.
    pub stalls: Option<u64>,
}

/// What an FPGA sent.
#[derive(Default)]
pub struct Packet {
    pub fpga: usize,
    /// TID and TUSER.
    pub id: usize,
    pub user: bool,
    pub bytes: Vec<u8>,
}

pub struct Link {
    ends: Vec<End>,
    settings: LinkSettings,
    beat_bytes: usize,
    now: u64,
    /// The FPGA whose turn it is to get a packet, and the one whose turn it is to send a beat.
    turns: [usize; 2],
    arriving: VecDeque<(u64, Packet)>,
    beats: u64,
}

struct End {
    /// Whole beats that the host has queued, and the number of them in each packet that has yet to cross.
    bytes: VecDeque<u8>,
    packets: VecDeque<usize>,
    /// When each beat that has crossed reaches the port.
    crossed: VecDeque<u64>,
    is_offering: bool,
    /// The slave's tvalid, tready and tdata.
    slave: [Pin; 3],
    master: Receiver,
    /// The master's tdata, tkeep, tlast, tid and tuser.
    payload: [Pin; 5],
    /// The packet that the FPGA is sending, and its beats that have yet to cross. The last of a packet holds all of it.
    packet: Vec<u8>,
    sent: VecDeque<Option<Packet>>,
    stalls: [Stalls; 2],
    beat: Vec<u8>,
}

impl Link {
    pub fn new(pinout: &Pinout, fpgas: usize, settings: LinkSettings) -> Self {
        let payload = ["data", "keep", "last", "id", "user"];
        let end = |fpga: u64| End {
            bytes: VecDeque::new(),
            packets: VecDeque::new(),
            crossed: VecDeque::new(),
            is_offering: false,
            slave: ["valid", "ready", "data"].map(|pin| pinout.port(&format!("s_axis_link_t{pin}"))),
            master: Receiver::new(pinout, "m_axis_link_t", &payload),
            payload: payload.map(|pin| pinout.port(&format!("m_axis_link_t{pin}"))),
            packet: Vec::new(),
            sent: VecDeque::new(),
            stalls: [9, 10].map(|channel| Stalls::new(settings.stalls.map(|seed| seed ^ fpga << 32), channel)),
            beat: Vec::new(),
        };
        let beat_bytes = pinout.port("s_axis_link_tdata").width as usize / 8;
        let ends = (0..fpgas as u64).map(end).collect();
        let arriving = VecDeque::new();
        Self { ends, settings, beat_bytes, now: 0, turns: [0; 2], arriving, beats: 0 }
    }

    /// Queues a packet for `fpga`. Each part is padded with zeros to whole beats.
    pub fn send(&mut self, fpga: usize, parts: &[&[u8]]) {
        let End { bytes, packets, .. } = &mut self.ends[fpga];
        let before = bytes.len();
        for &part in parts {
            bytes.extend(part);
            bytes.resize(bytes.len().next_multiple_of(self.beat_bytes), 0);
        }
        packets.push_back((bytes.len() - before) / self.beat_bytes);
    }

    /// The packets for `fpga` that have yet to cross.
    pub fn backlog(&self, fpga: usize) -> usize {
        self.ends[fpga].packets.len()
    }

    /// The next packet that has reached the host.
    pub fn receive(&mut self) -> Option<Packet> {
        self.arriving.pop_front_if(|(due, _)| *due <= self.now).map(|(_, packet)| packet)
    }

    /// Whether the host has got all that the FPGAs sent.
    pub fn is_drained(&self) -> bool {
        self.arriving.is_empty() && self.ends.iter().all(|end| end.sent.is_empty())
    }

    /// The beats that have crossed, either way.
    pub fn beats(&self) -> u64 {
        self.beats
    }

    /// Moves the wire on by a cycle.
    pub fn advance(&mut self) {
        self.now += 1;
        if !self.carry_up() || self.settings.is_full_duplex {
            self.carry_down();
        }
    }

    fn carry_up(&mut self) -> bool {
        let Some(fpga) = self.next_from(self.turns[1], |end| !end.sent.is_empty()) else { return false };
        let packet = self.ends[fpga].sent.pop_front().flatten();
        self.turns[1] = fpga + usize::from(packet.is_some());
        self.arriving.extend(packet.map(|packet| (self.now + u64::from(self.settings.latency), packet)));
        self.beats += 1;
        true
    }

    fn carry_down(&mut self) {
        let Some(fpga) = self.next_from(self.turns[0], |end| !end.packets.is_empty()) else { return };
        let end = &mut self.ends[fpga];
        let latency = self.settings.latency;
        self.turns[0] = fpga;
        if end.crossed.len() < QUEUED_BEATS + latency as usize {
            end.crossed.push_back(self.now + u64::from(latency));
            end.packets[0] -= 1;
            self.turns[0] += usize::from(end.packets.pop_front_if(|beats| *beats == 0).is_some());
            self.beats += 1;
        }
    }

    fn next_from(&self, first: usize, is_waiting: impl Fn(&End) -> bool) -> Option<usize> {
        (first..first + self.ends.len()).map(|fpga| fpga % self.ends.len()).find(|&fpga| is_waiting(&self.ends[fpga]))
    }

    pub fn drive(&mut self, fpga: usize, pins: &mut Pins) {
        let end = &mut self.ends[fpga];
        if end.stalls[0].open() && !end.is_offering && end.crossed.pop_front_if(|due| *due <= self.now).is_some() {
            end.beat.clear();
            end.beat.extend(end.bytes.drain(..self.beat_bytes));
            pins.set_bytes(end.slave[2], &end.beat);
            end.is_offering = true;
        }
        pins.set(end.slave[0], end.is_offering.into());
        pins.set(end.master.ready, (end.stalls[1].open() && end.sent.len() < QUEUED_BEATS).into());
    }

    pub fn observe(&mut self, fpga: usize, pins: &Pins) -> Result<(), Violation> {
        let end = &mut self.ends[fpga];
        end.is_offering &= known(pins, end.slave[1])? == 0;
        let [data, keep, last, id, user] = end.payload;
        // A fetched byte that the kernel did not write may be X. The journal tells the host to drop it.
        if end.master.is_quiet(pins) || !end.master.transfers(pins, Some(data))? {
            return Ok(());
        }
        let length =
            end.packet.len() + pins.words[keep.words()].iter().map(|bits| bits.count_ones() as usize).sum::<usize>();
        pins.append_bytes(data, &mut end.packet);
        end.packet.truncate(length);
        let id = pins.get(id) as usize;
        let user = pins.is_set(user);
        end.sent.push_back(pins.is_set(last).then(|| Packet {
            fpga,
            id,
            user,
            bytes: std::mem::take(&mut end.packet),
        }));
        Ok(())
    }
}

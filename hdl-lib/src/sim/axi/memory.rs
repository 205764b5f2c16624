//! An AXI4 memory on the ports `m_axi_gmem_*`, and on `m_axi_gmem1_*` and so on where a design has them.
//!
//! It is as awkward as AXI allows: a read sees memory as it was when its address was taken, and a write takes effect
//! only as its response is offered. Its timing is ideal, with fixed latencies, or that of a [`Dram`].

mod reads;
mod writes;

use super::channel::Receiver;
use super::dram::{Controller, Dram, DramCounts};
use super::regions::{Region, Regions};
use super::stalls::Stalls;
use super::{Device, Violation};
use crate::memory::Limits;
use crate::sim::{Pin, Pinout, Pins};
use reads::Reads;
use std::ops::Range;
use writes::Writes;

const PAGE_BYTES: u64 = 4096;
const INCR: u64 = 1;

#[derive(Clone, Debug)]
pub struct Settings {
    /// Cycles from a read's address to its first beat: at least one.
    pub read_latency: u32,
    /// Cycles from a write's last beat to its response: at least one.
    pub write_latency: u32,
    /// Takes the place of both latencies. It must have passed [`check_dram`](super::check_dram).
    pub dram: Option<Dram>,
    /// The seed of random stalls on all five channels.
    pub stalls: Option<u64>,
    /// Reads of these addresses get SLVERR.
    pub failing_reads: Range<u64>,
    /// Bursts that write to these addresses get SLVERR, and change nothing.
    pub failing_writes: Range<u64>,
    /// Longer bursts and more reads in flight are refused.
    pub limits: Limits,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            read_latency: 32,
            write_latency: 8,
            dram: None,
            stalls: None,
            failing_reads: 0..0,
            failing_writes: 0..0,
            limits: Limits::WIDEST,
        }
    }
}

/// What has crossed the buses of all masters since reset.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    pub reads: Bursts,
    pub writes: Bursts,
    pub dram: Option<DramCounts>,
}

/// The bursts of one direction whose addresses were taken.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bursts {
    pub count: u64,
    pub beats: u64,
    /// Of whole beats, whatever their strobes.
    pub bytes: u64,
}

/// Gives each master at most one read beat and takes at most one write beat a cycle, in order.
///
/// In each cycle call [`drive`](Self::drive), clock the design, and call [`observe`](Self::observe).
pub struct Memory {
    regions: Regions,
    /// One of each for every master.
    reads: Box<[Reads]>,
    writes: Box<[Writes]>,
    dram: Option<Controller>,
    now: u64,
}

impl Memory {
    /// `regions` must not overlap.
    pub fn new(pinout: &Pinout, regions: Vec<Region>, settings: &Settings) -> Self {
        let masters = (0..).map_while(|index| Master::find(pinout, index, settings));
        let channels = masters.map(|master| (Reads::new(&master, settings), Writes::new(&master, settings)));
        let (reads, writes): (Vec<_>, Vec<_>) = channels.unzip();
        let dram =
            settings.dram.map(|dram| Controller::new(dram, reads.iter().map(|reads| reads.addresses.word_bytes)));
        Self { regions: Regions(regions), reads: reads.into(), writes: writes.into(), dram, now: 0 }
    }

    /// One whole cycle of a design that has nothing else attached.
    pub fn cycle<D: Device>(&mut self, device: &mut D) -> Result<(), D::Error> {
        self.drive(device.pins_mut());
        device.cycle()?;
        Ok(self.observe(device.pins_mut())?)
    }

    #[inline(always)]
    pub fn drive(&mut self, pins: &mut Pins) {
        if let Some(dram) = &mut self.dram {
            dram.step(self.now);
        }
        let mut master = 0;
        // A plain loop, since an iterator costs a debug build more than an idle master does.
        while master < self.reads.len() {
            let mut port = port(&mut self.dram, master);
            self.reads[master].drive(pins, self.now, &mut port);
            self.writes[master].drive(pins, self.now, &mut port);
            master += 1;
        }
    }

    pub fn observe(&mut self, pins: &Pins) -> Result<(), Violation> {
        let mut master = 0;
        while master < self.reads.len() {
            let mut port = port(&mut self.dram, master);
            self.reads[master].observe(pins, self.now, &self.regions, &mut port)?;
            self.writes[master].observe(pins, self.now, &mut self.regions, &mut port)?;
            master += 1;
        }
        self.now += 1;
        Ok(())
    }

    /// Fails if anything is offered or in flight, as it may not be at done.
    pub fn check_drained(&self) -> Result<(), Violation> {
        match (self.reads.iter().all(Reads::is_drained), self.writes.iter().all(Writes::is_drained)) {
            (true, true) => Ok(()),
            (false, _) => Err(Violation::Protocol("a read is still in flight at done".into())),
            (_, false) => Err(Violation::Protocol("a write is still in flight at done".into())),
        }
    }

    /// Whole bus words, as they crossed the read channel.
    pub fn bytes_read(&self) -> u64 {
        self.reads.iter().map(|reads| reads.bytes).sum()
    }

    /// Strobed bytes, as they crossed the write channel.
    pub fn bytes_written(&self) -> u64 {
        self.writes.iter().map(|writes| writes.bytes).sum()
    }

    pub fn traffic(&self) -> Traffic {
        Traffic {
            reads: total(self.reads.iter().map(|reads| &reads.addresses)),
            writes: total(self.writes.iter().map(|writes| &writes.addresses)),
            dram: self.dram.as_ref().map(|dram| dram.counts),
        }
    }

    pub fn regions(&self) -> &[Region] {
        &self.regions.0
    }

    pub fn into_regions(self) -> Vec<Region> {
        self.regions.0
    }
}

/// A master's port on the DRAM. The ideal memory has none, and is always ready.
type DramPort<'a> = Option<&'a mut super::dram::Port>;

#[inline(always)]
fn port(dram: &mut Option<Controller>, master: usize) -> DramPort<'_> {
    match dram {
        Some(dram) => Some(&mut dram.ports[master]),
        None => None,
    }
}

fn total<'a>(channels: impl Iterator<Item = &'a Addresses>) -> Bursts {
    channels.fold(Bursts::default(), |sum, channel| Bursts {
        count: sum.count + channel.bursts,
        beats: sum.beats + channel.beats,
        bytes: sum.bytes + channel.beats * channel.word_bytes as u64,
    })
}

/// Where the ports of one master are.
struct Master<'a> {
    pinout: &'a Pinout,
    prefix: String,
    stalls: Option<u64>,
    limits: Limits,
}

impl<'a> Master<'a> {
    fn find(pinout: &'a Pinout, index: u64, settings: &Settings) -> Option<Self> {
        let prefix = if index == 0 { "m_axi_gmem_".into() } else { format!("m_axi_gmem{index}_") };
        pinout.find(&format!("{prefix}arvalid"))?;
        Some(Self { pinout, prefix, stalls: settings.stalls.map(|seed| seed ^ index << 32), limits: settings.limits })
    }

    fn port(&self, name: &str) -> Pin {
        self.pinout.port(&format!("{}{name}", self.prefix))
    }
}

#[derive(Clone, Copy)]
struct Burst {
    address: u64,
    beats: usize,
}

/// The AR or the AW channel.
struct Addresses {
    name: String,
    receiver: Receiver,
    stalls: Stalls,
    /// addr, len, size, burst, id and lock.
    fields: [Pin; 6],
    word_bytes: usize,
    limits: Limits,
    bursts: u64,
    beats: u64,
}

impl Addresses {
    fn new(master: &Master<'_>, channel: &str, stalls: Stalls) -> Self {
        let name = format!("{}{channel}", master.prefix);
        let payload = ["addr", "len", "size", "burst", "id", "lock", "cache", "prot", "qos"];
        Self {
            receiver: Receiver::new(master.pinout, &name, &payload),
            stalls,
            fields: std::array::from_fn(|index| master.port(&format!("{channel}{}", payload[index]))),
            word_bytes: master.port("rdata").width as usize / 8,
            limits: master.limits,
            bursts: 0,
            beats: 0,
            name,
        }
    }

    /// The burst that was asked for at this edge, if any.
    fn observe(&mut self, pins: &Pins) -> Result<Option<Burst>, Violation> {
        if !self.receiver.transfers(pins, None)? {
            return Ok(None);
        }
        let [address, length, size, kind, id, lock] = self.fields;
        let address = pins.get(address);
        let beats = pins.get(length) + 1;
        self.bursts += 1;
        self.beats += beats;
        let word_bytes = self.word_bytes as u64;
        let flaw = match () {
            () if 1 << pins.get(size) != word_bytes => "is not of the full width",
            () if pins.get(kind) != INCR => "is not INCR",
            () if pins.is_set(id) || pins.is_set(lock) => "has an id or a lock",
            () if !address.is_multiple_of(word_bytes) => "is not aligned to the bus",
            () if address % PAGE_BYTES + beats * word_bytes > PAGE_BYTES => "crosses a 4 KiB line",
            () if beats > u64::from(self.limits.burst_beats) => "is longer than the port allows",
            () if address > crate::mask(self.limits.address_bits) => "is beyond the port's addresses",
            () => return Ok(Some(Burst { address, beats: beats as usize })),
        };
        Err(Violation::Protocol(format!("the burst of {beats} beats at {address:#x} on {} {flaw}", self.name)))
    }
}

/// Whether any of the `bytes` from `address` up is in `range`.
#[inline(always)]
fn touches(range: &Range<u64>, address: u64, bytes: usize) -> bool {
    address < range.end && range.start < range.end && range.start < address + bytes as u64
}

//! Local RAM, private arrays and constant tables.
//!
//! An FPGA's RAM has two ports, while an unrolled loop may want many accesses a cycle. Writes are spread over *banks*, each
//! with one or two write ports. Each read has a copy of just the words that its index can reach, or takes turns on one.
//!
//! Every write goes to all copies that hold its word, in the same cycle, so the copies always agree. A read gives its word
//! in the next cycle, and sees the writes of earlier cycles. The schedule and `array_ports.rs` ensure that at most one
//! access uses a port in a cycle.

use crate::dataflow::KnownBits;
use crate::ir::{Atomic, MemoryData, MemoryKind};
use crate::plan::{Banks, ReadPort, SharedRead, WritePort};
use hdl_lib::netlist::{self, Builder, Forward, Scope, Wire};
use hdl_lib::parts::{RamWrite, TwoWriteRam};
use std::collections::{BTreeMap, VecDeque};

pub(super) struct Array<'h, 'p> {
    hw: &'h Builder,
    scope: Scope,
    data: &'p MemoryData,
    banks: &'p Banks,
    ports: BTreeMap<WritePort, WriteRequests<'h>>,
    copies: BTreeMap<KnownBits, Words<'h>>,
    shared: BTreeMap<ReadPort, ReadRequests<'h>>,
}

/// A read port, and the reads that take turns on it.
struct ReadRequests<'h> {
    address: Forward<'h>,
    word: Wire<'h>,
    /// When each has its turn, and its address. The last has the port whenever no other does.
    reads: VecDeque<(Wire<'h>, Wire<'h>)>,
}

enum Words<'h> {
    OnePort(netlist::Memory<'h>),
    TwoPorts(TwoWriteRam<'h>),
}

/// A write port, and the writes that take turns on it.
struct WriteRequests<'h> {
    enable: Forward<'h>,
    /// The address, then the word.
    request: Forward<'h>,
    writes: Vec<(Wire<'h>, Wire<'h>)>,
}

/// Where an access goes.
#[derive(Clone, Copy)]
pub(super) struct Place<'h> {
    pub index: Wire<'h>,
    pub slot: Wire<'h>,
    pub pattern: KnownBits,
}

impl<'h, 'p> Array<'h, 'p> {
    pub fn new(hw: &'h Builder, data: &'p MemoryData, banks: &'p Banks) -> Self {
        hw.module(&data.name, &data.description(), || {
            let port = || WriteRequests {
                enable: hw.forward(1),
                request: hw.forward(banks.index_bits + banks.slot_bits + banks.width),
                writes: vec![],
            };
            let all =
                banks.written.iter().flat_map(|&bank| [false, true].map(|is_second| WritePort { bank, is_second }));
            let ports = all.filter(|key| !key.is_second || banks.has_second_ports()).map(|key| (key, port())).collect();
            Self { hw, scope: hw.current_scope(), data, banks, ports, copies: BTreeMap::new(), shared: BTreeMap::new() }
        })
    }

    /// The word comes so many cycles `late`, which it spends in registers between its bank and the choice among the
    /// banks.
    pub fn read(&mut self, place: Place<'h>, late: u32) -> Wire<'h> {
        self.read_at(self.address(place), place.pattern, late)
    }

    /// A read that has its port while `valid` is set.
    pub fn shared_read(&mut self, place: Place<'h>, shared: SharedRead, valid: Wire<'h>) -> Wire<'h> {
        let own = self.address(place);
        let mut port = self.shared.remove(&shared.port).unwrap_or_else(|| {
            let address = self.hw.forward(own.width());
            ReadRequests { address, word: self.read_at(*address, shared.port.pattern, 0), reads: VecDeque::new() }
        });
        match shared.is_default {
            true => port.reads.push_back((self.hw.bit(false), own)),
            false => port.reads.push_front((valid, own)),
        }
        self.shared.entry(shared.port).or_insert(port).word
    }

    fn read_at(&mut self, address: Wire<'h>, pattern: KnownBits, late: u32) -> Wire<'h> {
        let Self { hw, banks, .. } = *self;
        if let MemoryKind::Table { words, .. } = &self.data.kind {
            // The ROM ends where the index's known zeros begin.
            let largest = (!pattern.mask | pattern.bits) & hdl_lib::mask(banks.index_bits);
            let bits = hdl_lib::bits_for(largest).max(1).min(banks.index_bits);
            let padded = words.iter().copied().chain(std::iter::repeat(0)).take(1 << bits);
            let rom = || Words::OnePort(hw.rom("words", banks.width, &padded.collect::<Vec<u64>>()));
            let copy = self.copies.entry(KnownBits { mask: !hdl_lib::mask(bits), bits: 0 });
            return hw.within(self.scope, || copy.or_insert_with(rom).read(address.resize(bits))).delayed(late);
        }
        let known = pattern.mask & hdl_lib::mask(banks.index_bits);
        let bank_bits = gather(address, banks.mask).delayed(1 + late);
        let from_bank = |bank: u64| {
            let pattern = KnownBits { mask: known | banks.mask, bits: pattern.bits & known | bank };
            let inside = within_copy(banks, address, pattern);
            let depth = banks.depth(pattern.mask);
            let ram = || match banks.has_second_ports() {
                true => Words::TwoPorts(TwoWriteRam::new(hw, banks.width, depth)),
                false if banks.has_collisions => Words::OnePort(hw.ram("words", banks.width, depth)),
                false => Words::OnePort(hw.ram("words", banks.width, depth).without_collisions()),
            };
            let word = hw.within(self.scope, || self.copies.entry(pattern).or_insert_with(ram).read(inside));
            (bank_bits.equals(gather(address.like(bank), banks.mask)), word.delayed(late))
        };
        let words: Vec<_> = banks.reachable(pattern).map(from_bank).collect();
        if words.is_empty() { hw.constant(0, banks.width) } else { hw.one_hot(words) }
    }

    pub fn write(&mut self, place: Place<'h>, port: WritePort, enable: Wire<'h>, word: Wire<'h>) {
        let request = self.hw.concat([self.address(place), word]);
        self.ports.get_mut(&port).expect("a written bank").writes.push((enable, request));
    }

    /// Reads now, and writes in the next cycle, in which it also gives the old word. Updates may follow each other in
    /// every cycle, as the write that a read just misses is forwarded.
    pub fn update(
        &mut self,
        place: Place<'h>,
        port: WritePort,
        enable: Wire<'h>,
        op: Atomic,
        operands: &[Wire<'h>],
    ) -> Wire<'h> {
        let (stored, address) = (self.read(place, 0), self.address(place));
        let bank = &self.ports[&port];
        let is_missed = *bank.enable & bank.request.resize(address.width()).equals(address);
        let old = is_missed.delayed(1).mux(bank.request.above(address.width()).delayed(1), stored);
        let operands: Vec<Wire<'h>> = operands.iter().map(|operand| operand.delayed(1)).collect();
        let later = Place { index: place.index.delayed(1), slot: place.slot.delayed(1), ..place };
        self.write(later, port, enable.delayed_state(1), op.build(old, &operands));
        old
    }

    /// Wires the ports, once all accesses are known.
    pub fn connect(self) {
        let Self { hw, banks, .. } = self;
        hw.within(self.scope, || {
            for port in self.ports.values() {
                let idle = port.writes.is_empty().then(|| (hw.bit(false), port.request.like(0)));
                port.enable.drive(hw.any(port.writes.iter().map(|&(enable, _)| enable)));
                port.request.drive(hw.one_hot(port.writes.iter().copied().chain(idle)));
            }
            for port in self.shared.into_values() {
                port.address.drive(hw.one_hot(port.reads));
            }
            for (pattern, copy) in self.copies {
                let write = |is_second: bool| {
                    let port = self.ports.get(&WritePort { bank: banks.of(pattern), is_second })?;
                    let address = port.request.resize(banks.index_bits + banks.slot_bits);
                    let chooser = pattern.mask & !banks.mask;
                    let is_here = gather(address, chooser).equals(gather(address.like(pattern.bits), chooser));
                    Some(RamWrite {
                        enable: *port.enable & is_here,
                        address: within_copy(banks, address, pattern),
                        word: port.request.above(address.width()),
                    })
                };
                match (copy, write(false), write(true)) {
                    (Words::OnePort(ram), Some(RamWrite { enable, address, word }), _) => {
                        ram.write(enable, address, word)
                    }
                    (Words::TwoPorts(ram), Some(first), Some(second)) => ram.write([first, second]),
                    _ => {}
                }
            }
        });
    }

    fn address(&self, place: Place<'h>) -> Wire<'h> {
        self.hw.concat([place.index.resize(self.banks.index_bits), place.slot.resize(self.banks.slot_bits)])
    }
}

impl<'h> Words<'h> {
    fn read(&self, address: Wire<'h>) -> Wire<'h> {
        match self {
            Self::OnePort(ram) => ram.clocked_read(address.builder().bit(true), address),
            Self::TwoPorts(ram) => ram.read(address),
        }
    }
}

/// Where the word at `address` lies in the copy for `pattern`.
fn within_copy<'h>(banks: &Banks, address: Wire<'h>, pattern: KnownBits) -> Wire<'h> {
    let index = gather(address.resize(banks.index_bits), !pattern.mask);
    address.builder().concat([address.above(banks.index_bits), index])
}

/// The bits of `wire` that are set in `mask`, packed together.
fn gather(wire: Wire<'_>, mask: u64) -> Wire<'_> {
    let mut rest = mask & hdl_lib::mask(wire.width());
    let runs = std::iter::from_fn(|| {
        let low = Some(rest.trailing_zeros()).filter(|_| rest != 0)?;
        let length = (rest >> low).trailing_ones();
        rest &= !hdl_lib::mask(low + length);
        Some(wire.slice(low, length))
    });
    wire.builder().concat(runs)
}

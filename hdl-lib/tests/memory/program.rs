//! Accesses in program order, and the plain reference that says what they give.

use bitvec::prelude::*;
use hdl_lib::memory::{Limits, PortKind, Service};
use hdl_lib::sim::axi::Region;
use rand::{RngCore, SeedableRng, rngs::SmallRng};

pub const INDEX_BITS: u32 = 24;

#[derive(Clone, Copy, Debug)]
pub struct PortShape {
    pub buffer: usize,
    pub kind: PortKind,
    pub element_bytes: u32,
    pub elements: u32,
    pub in_flight: u32,
    pub is_urgent: bool,
}

impl PortShape {
    pub fn new(buffer: usize, kind: PortKind, element_bytes: u32, elements: u32, in_flight: u32) -> Self {
        Self { buffer, kind, element_bytes, elements, in_flight, is_urgent: false }
    }

    pub fn payload_bytes(self) -> u32 {
        match self.kind {
            PortKind::Load { .. } => 0,
            PortKind::Store => self.elements * self.element_bytes,
            PortKind::Atomic(atomic) => atomic.operand_count() * self.element_bytes,
        }
    }

    pub fn writes(self) -> bool {
        !matches!(self.kind, PortKind::Load { .. })
    }
}

#[derive(Clone, Debug)]
pub struct System {
    pub bus_bits: u32,
    /// Buffers take them in turn.
    pub masters: u32,
    pub limits: Limits,
    pub services: Vec<Service>,
    pub ports: Vec<PortShape>,
}

impl System {
    /// With one master, whose port has the widest limits.
    pub fn new(bus_bits: u32, services: Vec<Service>, ports: Vec<PortShape>) -> Self {
        Self { bus_bits, masters: 1, limits: Limits::WIDEST, services, ports }
    }
}

pub struct Access {
    pub request: BitVec<u64>,
    pub response: BitVec<u64>,
    /// For each port, how many responses it must have given before this request is made.
    pub after: Vec<usize>,
}

/// The accesses of one launch. Those that touch the same byte, unless both only read it, keep their order.
pub struct Program {
    pub system: System,
    pub before: Vec<Region>,
    pub after: Vec<Region>,
    /// For each port.
    pub accesses: Vec<Vec<Access>>,
    /// For each port and each byte of its buffer, how many accesses it had made up to its last one of that byte.
    touched: Vec<Vec<usize>>,
    pub random: SmallRng,
}

impl Program {
    /// Each buffer is given as its offset from a page and its length, in bytes, and starts out random.
    pub fn new(system: &System, buffers: &[(u64, usize)], seed: u64) -> Self {
        let mut random = SmallRng::seed_from_u64(seed);
        let region = |(index, &(skew, length)): (usize, &(u64, usize))| {
            let mut bytes = vec![0; length];
            random.fill_bytes(&mut bytes);
            let writable = system.ports.iter().any(|port| port.buffer == index && port.writes());
            // Offsets into each buffer carry past bit 32.
            Region { name: format!("buffer{index}"), base: ((index as u64 + 1) << 32) - 4096 + skew, bytes, writable }
        };
        let before: Vec<Region> = buffers.iter().enumerate().map(region).collect();
        Self {
            accesses: system.ports.iter().map(|_| vec![]).collect(),
            touched: system.ports.iter().map(|port| vec![0; buffers[port.buffer].1]).collect(),
            system: system.clone(),
            after: before.clone(),
            before,
            random,
        }
    }

    /// Adds an access to the window from element `first`, with all elements that lie in the buffer enabled.
    pub fn access(&mut self, port: usize, first: i64) {
        self.access_some(port, first, |_| true);
    }

    /// As [`Self::access`], but only for the elements whose byte offset `is_enabled`.
    pub fn access_some(&mut self, port: usize, first: i64, mut is_enabled: impl FnMut(usize) -> bool) {
        let shape = self.system.ports[port];
        let size = shape.element_bytes as usize;
        let mut payload = vec![0; shape.payload_bytes() as usize];
        self.random.fill_bytes(&mut payload);
        let last = (first + i64::from(shape.elements) - 1) as u64;
        let mut request = last.view_bits::<Lsb0>()[..INDEX_BITS as usize].to_bitvec();
        let (mut response, mut after) = (vec![], vec![0; self.accesses.len()]);
        for element in 0..shape.elements as usize {
            let length = self.after[shape.buffer].bytes.len();
            let offset = usize::try_from(first + element as i64).ok().map(|index| index * size);
            let offset = offset.filter(|&offset| offset + size <= length && is_enabled(offset));
            request.push(offset.is_some());
            response.extend(offset.map_or(vec![0; size], |offset| {
                (offset..offset + size).for_each(|byte| self.order(port, byte, &mut after));
                let place = &mut self.after[shape.buffer].bytes[offset..offset + size];
                apply(shape.kind, place, payload.get(element * size..).unwrap_or_default())
            }));
        }
        request.extend(payload.view_bits::<Lsb0>());
        let response = if shape.kind == PortKind::Store { &[] } else { &response[..] };
        let response = response.view_bits::<Lsb0>().iter().by_vals().collect();
        self.accesses[port].push(Access { request, response, after });
    }

    /// Notes that the next access of `port` touches `byte`, and what it must wait for.
    fn order(&mut self, port: usize, byte: usize, after: &mut [usize]) {
        let own = self.system.ports[port];
        for (other, shape) in self.system.ports.iter().enumerate() {
            if other != port && shape.buffer == own.buffer && (shape.writes() || own.writes()) {
                after[other] = after[other].max(self.touched[other][byte]);
            }
        }
        self.touched[port][byte] = self.accesses[port].len() + 1;
    }
}

/// Accesses one element, and gives its old bytes.
fn apply(kind: PortKind, place: &mut [u8], payload: &[u8]) -> Vec<u8> {
    let (old, size) = (place.to_vec(), place.len());
    match kind {
        PortKind::Load { .. } => {}
        PortKind::Store => place.copy_from_slice(&payload[..size]),
        PortKind::Atomic(atomic) => {
            let number = |bytes: &[u8]| bytes.view_bits::<Lsb0>().load_le::<u64>();
            let operands: Vec<u64> = payload.chunks(size).map(number).collect();
            let new = atomic.evaluate(number(&old), &operands, 8 * size as u32);
            place.copy_from_slice(&new.to_le_bytes()[..size]);
        }
    }
    old
}

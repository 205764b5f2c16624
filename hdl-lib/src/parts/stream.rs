//! The valid/ready handshake between parts.

use crate::netlist::{Builder, Forward, Wire};

/// A word moves in each cycle in which `valid` and `ready` are both set. The consumer drives `ready`, and may look
/// at `valid` and `data` to do so; `valid` never depends on `ready`.
#[derive(Clone, Copy)]
pub struct Stream<'h> {
    pub valid: Wire<'h>,
    pub data: Wire<'h>,
    pub ready: Forward<'h>,
}

/// The producer's end of a stream whose consumer was built first.
#[derive(Clone, Copy)]
pub struct Outlet<'h> {
    valid: Forward<'h>,
    data: Forward<'h>,
    ready: Wire<'h>,
}

impl<'h> Stream<'h> {
    pub fn new(valid: Wire<'h>, data: Wire<'h>) -> Self {
        let ready = valid.builder().forward(1);
        ready.named("ready");
        Self { valid, data, ready }
    }

    /// A stream whose producer is connected later.
    pub fn pending(hw: &'h Builder, width: u32) -> (Outlet<'h>, Self) {
        let valid = hw.forward(1);
        let data = hw.forward(width);
        let stream = Self::new(valid.named("valid"), *data);
        (Outlet { valid, data, ready: *stream.ready }, stream)
    }

    /// Whether a word moves in this cycle.
    pub fn moves(self) -> Wire<'h> {
        self.valid & *self.ready
    }

    /// The same handshake around other data.
    pub fn with_data(self, data: Wire<'h>) -> Self {
        Self { data, ..self }
    }

    /// The same words one cycle later, from a register.
    pub fn registered(self) -> Self {
        let hw = self.valid.builder();
        let valid = hw.state("staged", 1, 0);
        let ready = hw.forward(1);
        let advances = !*valid | *ready;
        self.ready.drive(advances);
        let data = hw.register("staged_data", self.data.width()).set_when(advances, self.data);
        Self { valid: valid.set_when(advances, self.valid), data, ready }
    }

    /// One word from each of `streams` at once, concatenated.
    pub fn join(hw: &'h Builder, streams: &[Self]) -> Self {
        let joined = Self::new(hw.all(streams.iter().map(|s| s.valid)), hw.concat(streams.iter().map(|s| s.data)));
        let moves = joined.moves();
        streams.iter().for_each(|stream| stream.ready.drive(moves));
        joined
    }
}

impl<'h> Outlet<'h> {
    pub fn connect(self, producer: Stream<'h>) {
        self.valid.drive(producer.valid);
        self.data.drive(producer.data);
        producer.ready.drive(self.ready);
    }
}

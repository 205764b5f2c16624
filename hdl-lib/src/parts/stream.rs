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

    /// The same words from a register that takes one only while it is empty, so in every other cycle at most. No
    /// `ready` passes through it, and its enable comes straight from a flip-flop.
    pub fn spaced(self) -> Self {
        let hw = self.valid.builder();
        let is_full = hw.state("is_full", 1, 0);
        let output = Self::new(*is_full, hw.register("spaced_data", self.data.width()).set_when(!*is_full, self.data));
        self.ready.drive(!*is_full);
        is_full.set(is_full.mux(!*output.ready, self.valid));
        output
    }

    /// Like [`Self::registered`], but `ready` comes from a register too. A word that arrives as the output stalls waits
    /// in a second one, which costs a multiplexer.
    pub fn decoupled(self) -> Self {
        self.skidded().registered()
    }

    /// The same words at once, with a `ready` that comes from a register.
    pub(super) fn skidded(self) -> Self {
        let hw = self.valid.builder();
        let is_waiting = hw.state("is_waiting", 1, 0);
        let waiting = hw.register("waiting", self.data.width()).set_when(!*is_waiting, self.data);
        let offer = Self::new(self.valid | *is_waiting, is_waiting.mux(waiting, self.data));
        self.ready.drive(!is_waiting.set(offer.valid & !*offer.ready));
        offer
    }

    /// Offers each word to `count` takers. Each may take it in a cycle of its own, and it moves with the last.
    pub fn forked(self, count: usize) -> Vec<Self> {
        if count == 1 {
            return vec![self];
        }
        let hw = self.valid.builder();
        let branch = |_| {
            let was_taken = hw.state("was_taken", 1, 0);
            let output = Self::new(self.valid & !*was_taken, self.data);
            let is_done = *was_taken | *output.ready;
            was_taken.set(self.valid & is_done & !*self.ready);
            (output, is_done)
        };
        let (outputs, done): (Vec<Self>, Vec<Wire<'h>>) = (0..count).map(branch).unzip();
        self.ready.drive(hw.all(done));
        outputs
    }

    /// One word from each of `streams` at once, concatenated.
    pub fn join(hw: &'h Builder, streams: &[Self]) -> Self {
        if let [only] = streams {
            return *only;
        }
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

//! The far ends of AXI4-Stream ports: a source that feeds a design, and a sink that empties it.
//!
//! In each cycle call `drive`, clock the design, and call `observe`.

use super::Violation;
use super::channel::{Receiver, known};
use super::stalls::Stalls;
use crate::sim::{Pin, Pinout, Pins};

/// What TDATA shows while TVALID is low, so that a design which reads it then goes wrong.
const JUNK: u64 = 0xa5c3_96e1_5a3c_691f;
/// The stalls of ports are numbered apart from those of the memory and of the control port.
const FIRST_STALLS: u64 = 1 << 48;

/// What crosses a port. Each list has an entry for each beat, and `data` all its bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Beats {
    pub data: Vec<u8>,
    pub last: Vec<bool>,
    pub user: Vec<bool>,
}

/// TDATA, TLAST and, if the port has it, TUSER.
struct Payload {
    data: Pin,
    last: Pin,
    user: Option<Pin>,
}

impl Payload {
    fn find(pinout: &Pinout, prefix: &str) -> Self {
        let port = |name| pinout.port(&format!("{prefix}_t{name}"));
        Self { data: port("data"), last: port("last"), user: pinout.find(&format!("{prefix}_tuser")) }
    }
}

/// Offers its beats in order, each until it is taken.
pub struct Source {
    valid: Pin,
    ready: Pin,
    payload: Payload,
    stalls: Stalls,
    beats: Beats,
    taken: usize,
    is_offering: bool,
}

impl Source {
    /// The port whose pins begin with `prefix`, such as `s_axis_in`. `stalls` is the seed of random pauses.
    pub fn new(pinout: &Pinout, prefix: &str, beats: Beats, stalls: Option<u64>) -> Self {
        let [valid, ready] = ["valid", "ready"].map(|name| pinout.port(&format!("{prefix}_t{name}")));
        let stalls = Stalls::new(stalls, FIRST_STALLS + valid.word as u64);
        Self { valid, ready, payload: Payload::find(pinout, prefix), stalls, beats, taken: 0, is_offering: false }
    }

    pub fn drive(&mut self, pins: &mut Pins) {
        let is_open = self.stalls.open();
        if self.is_offering {
            return;
        }
        self.is_offering = is_open && self.left() > 0;
        let Payload { data, last, user } = self.payload;
        let (mut is_last, mut is_user) = (true, true);
        if self.is_offering {
            let bytes = data.width as usize / 8;
            pins.set_bytes(data, &self.beats.data[self.taken * bytes..][..bytes]);
            (is_last, is_user) = (self.beats.last[self.taken], self.beats.user[self.taken]);
        } else {
            pins.set(data, JUNK);
        }
        pins.set(self.valid, self.is_offering.into());
        pins.set(last, is_last.into());
        if let Some(user) = user {
            pins.set(user, is_user.into());
        }
    }

    pub fn observe(&mut self, pins: &Pins) -> Result<(), Violation> {
        if known(pins, self.ready)? != 0 && self.is_offering {
            self.taken += 1;
            self.is_offering = false;
        }
        Ok(())
    }

    pub fn taken(&self) -> usize {
        self.taken
    }

    pub fn left(&self) -> usize {
        self.beats.last.len() - self.taken
    }

    /// Whether only the design can bring about another beat.
    pub fn is_idle(&self) -> bool {
        self.is_offering || self.left() == 0
    }
}

/// Takes beats, and checks that each offer stands unchanged until then.
pub struct Sink {
    receiver: Receiver,
    payload: Payload,
    stalls: Stalls,
    beats: Beats,
}

impl Sink {
    /// The port whose pins begin with `prefix`, such as `m_axis_out`. `stalls` is the seed of random pauses.
    pub fn new(pinout: &Pinout, prefix: &str, stalls: Option<u64>) -> Self {
        let payload = Payload::find(pinout, prefix);
        let names = &["data", "last", "user"][..2 + usize::from(payload.user.is_some())];
        let receiver = Receiver::new(pinout, &format!("{prefix}_t"), names);
        let stalls = Stalls::new(stalls, FIRST_STALLS + receiver.ready.word as u64);
        Self { receiver, payload, stalls, beats: Beats::default() }
    }

    pub fn drive(&mut self, pins: &mut Pins) {
        pins.set(self.receiver.ready, self.stalls.open().into());
    }

    pub fn observe(&mut self, pins: &Pins) -> Result<(), Violation> {
        if self.receiver.transfers(pins, None)? {
            pins.append_bytes(self.payload.data, &mut self.beats.data);
            self.beats.last.push(pins.is_set(self.payload.last));
            self.beats.user.push(self.payload.user.is_some_and(|user| pins.is_set(user)));
        }
        Ok(())
    }

    pub fn beats(&self) -> &Beats {
        &self.beats
    }

    /// Whether no offer stands.
    pub fn is_idle(&self) -> bool {
        !self.receiver.waiting
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::netlist::Builder;
    use crate::sim::Model;

    /// Joins a source to a sink by wires. A `leaky` design takes each beat whether or not it can pass it on.
    fn carry(beats: &Beats, stalls: Option<u64>, is_leaky: bool) -> Result<(Beats, u32), Violation> {
        let hw = Builder::new("wires", "");
        for (name, width) in [("data", 72), ("last", 1), ("user", 1), ("valid", 1)] {
            hw.output(&format!("out_t{name}"), hw.input(&format!("in_t{name}"), width));
        }
        hw.output("in_tready", hw.input("out_tready", 1) | hw.bit(is_leaky));
        let mut sim = Model::interpreted(&hw.finish().unwrap()).start();
        let mut source = Source::new(sim.pins().pinout(), "in", beats.clone(), stalls);
        let mut sink = Sink::new(sim.pins().pinout(), "out", stalls);
        let mut cycles = 0;
        while source.left() > 0 {
            source.drive(sim.pins_mut());
            sink.drive(sim.pins_mut());
            sim.clock();
            source.observe(sim.pins())?;
            sink.observe(sim.pins())?;
            cycles += 1;
        }
        Ok((sink.beats, cycles))
    }

    fn beats() -> Beats {
        let flags = |period| (0..500).map(|at| at % period == 0).collect();
        Beats { data: (0..4500).map(|byte| byte as u8).collect(), last: flags(7), user: flags(3) }
    }

    #[test]
    fn beats_arrive_whole_and_only_stalls_slow_them() {
        assert_eq!(carry(&beats(), None, false), Ok((beats(), 500)));
        let (arrived, cycles) = carry(&beats(), Some(1), false).unwrap();
        assert!(arrived == beats() && cycles > 600, "{cycles}");
    }

    #[test]
    fn an_offer_that_does_not_stand_is_a_violation() {
        let broken = carry(&beats(), Some(1), true).unwrap_err().to_string();
        assert!(broken.starts_with("out_t") && broken.ends_with("before its transfer"), "{broken}");
    }
}

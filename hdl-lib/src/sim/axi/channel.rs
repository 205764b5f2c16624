//! The receiving end of an AXI channel that the design drives.

use super::Violation;
use crate::sim::{Pin, Pinout, Pins};

/// Checks the handshake: an offer stays, unchanged, until it is taken.
pub struct Receiver {
    valid: Pin,
    pub ready: Pin,
    payload: Vec<Pin>,
    /// The payload of an offer that was not taken in the last cycle.
    held: Vec<u64>,
    pub waiting: bool,
}

impl Receiver {
    /// The channel whose ports begin with `prefix`, such as `m_axi_gmem_aw`.
    pub fn new(pinout: &Pinout, prefix: &str, payload: &[&str]) -> Self {
        let port = |name: &&str| pinout.port(&format!("{prefix}{name}"));
        let payload = payload.iter().map(port).collect();
        Self { valid: port(&"valid"), ready: port(&"ready"), payload, held: Vec::new(), waiting: false }
    }

    /// Whether the channel needs no look in this cycle.
    #[inline(always)]
    pub fn is_quiet(&self, pins: &Pins) -> bool {
        !self.waiting && !pins.is_set(self.valid) && !pins.four_state
    }

    /// Whether a transfer happened at this edge. `ignored` is a part of the payload that may hold X.
    pub fn transfers(&mut self, pins: &Pins, ignored: Option<Pin>) -> Result<bool, Violation> {
        let valid = known(pins, self.valid)? != 0;
        if valid && pins.four_state {
            self.payload.iter().filter(|&&pin| Some(pin) != ignored).try_for_each(|&pin| known(pins, pin).map(drop))?;
        }
        if self.waiting {
            self.check_unchanged(pins, valid)?;
        } else if valid && !pins.is_set(self.ready) {
            self.held.clear();
            self.payload.iter().for_each(|pin| self.held.extend_from_slice(&pins.words[pin.words()]));
        }
        self.waiting = valid && !pins.is_set(self.ready);
        Ok(valid && !self.waiting)
    }

    fn check_unchanged(&self, pins: &Pins, valid: bool) -> Result<(), Violation> {
        let broken = |pin, how| Violation::Protocol(format!("{} {how} before its transfer", pins.pinout().name(pin)));
        if !valid {
            return Err(broken(self.valid, "fell"));
        }
        let mut held = &self.held[..];
        for &pin in &self.payload {
            held = held.strip_prefix(&pins.words[pin.words()]).ok_or_else(|| broken(pin, "changed"))?;
        }
        Ok(())
    }
}

/// The value of a port that may not be X, or its low 64 bits.
#[inline(always)]
pub fn known(pins: &Pins, pin: Pin) -> Result<u64, Violation> {
    if pins.four_state && !pins.is_known(pin) {
        return Err(Violation::Unknown(pins.pinout().name(pin).into()));
    }
    Ok(pins.get(pin))
}

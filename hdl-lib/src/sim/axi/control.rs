//! An AXI4-Lite master on the ports `s_axi_control_*`.

use super::channel::{Receiver, known};
use super::stalls::Stalls;
use super::{Device, OKAY, Violation};
use crate::sim::{Pin, Pinout, Pins};

const PREFIX: &str = "s_axi_control_";
/// Cycles in which a slave must finish one access. It is far more than any takes, so only a hang reaches it.
const TIMEOUT: u32 = 10_000;

/// Makes one access at a time. Under stalls, a write's address and data come in either order.
pub struct Control {
    write_address: Sender,
    write_data: Sender,
    write_response: Receiver,
    read_address: Sender,
    read_data: Receiver,
    /// awaddr, wdata, wstrb, bresp, araddr, rdata and rresp.
    payload: [Pin; 7],
    response_stalls: Stalls,
}

impl Control {
    /// `stalls` is the seed of random stalls on all five channels.
    pub fn new(pinout: &Pinout, stalls: Option<u64>) -> Self {
        let port = |name: &str| pinout.port(&format!("{PREFIX}{name}"));
        let sender = |channel: &str, index| Sender {
            valid: port(&format!("{channel}valid")),
            ready: port(&format!("{channel}ready")),
            stalls: Stalls::new(stalls, index),
            owes: false,
        };
        Self {
            write_address: sender("aw", 5),
            write_data: sender("w", 6),
            write_response: Receiver::new(pinout, &format!("{PREFIX}b"), &["resp"]),
            read_address: sender("ar", 7),
            read_data: Receiver::new(pinout, &format!("{PREFIX}r"), &["data", "resp"]),
            payload: ["awaddr", "wdata", "wstrb", "bresp", "araddr", "rdata", "rresp"].map(port),
            response_stalls: Stalls::new(stalls, 8),
        }
    }

    pub fn write<D: Device>(&mut self, device: &mut D, offset: u32, word: u32) -> Result<(), D::Error> {
        self.write_bytes(device, offset, word, 0b1111)
    }

    /// Writes the bytes of `word` whose bits are set in `strobes`.
    pub fn write_bytes<D: Device>(
        &mut self,
        device: &mut D,
        offset: u32,
        word: u32,
        strobes: u8,
    ) -> Result<(), D::Error> {
        let [address, data, strobe, response, ..] = self.payload;
        let pins = device.pins_mut();
        pins.set(address, offset.into());
        pins.set(data, word.into());
        pins.set(strobe, strobes.into());
        let senders = &mut [&mut self.write_address, &mut self.write_data];
        access(device, senders, &mut self.write_response, &mut self.response_stalls)?;
        Ok(check_okay(device.pins_mut(), response, offset)?)
    }

    pub fn read<D: Device>(&mut self, device: &mut D, offset: u32) -> Result<u32, D::Error> {
        let [.., address, data, response] = self.payload;
        device.pins_mut().set(address, offset.into());
        access(device, &mut [&mut self.read_address], &mut self.read_data, &mut self.response_stalls)?;
        check_okay(device.pins_mut(), response, offset)?;
        Ok(device.pins_mut().get(data) as u32)
    }
}

/// Sends one word on each of `senders`, and waits for the answer.
fn access<D: Device>(
    device: &mut D,
    senders: &mut [&mut Sender],
    answer: &mut Receiver,
    stalls: &mut Stalls,
) -> Result<(), D::Error> {
    senders.iter_mut().for_each(|sender| sender.owes = true);
    for _ in 0..TIMEOUT {
        let pins = device.pins_mut();
        senders.iter_mut().for_each(|sender| sender.drive(pins));
        pins.set(answer.ready, stalls.open().into());
        device.cycle()?;
        let pins = device.pins_mut();
        let answered = answer.transfers(pins, None)?;
        if (answered || answer.waiting) && senders.iter().any(|sender| sender.owes) {
            return Err(Violation::Protocol("a control response came before its request was taken".into()).into());
        }
        senders.iter_mut().try_for_each(|sender| sender.observe(pins))?;
        if answered {
            pins.set(answer.ready, 0);
            return Ok(());
        }
    }
    Err(Violation::Protocol(format!("the control port gave no response in {TIMEOUT} cycles")).into())
}

fn check_okay(pins: &Pins, response: Pin, offset: u32) -> Result<(), Violation> {
    match pins.get(response) {
        OKAY => Ok(()),
        code => Err(Violation::Protocol(format!("the control register at {offset:#x} gave response {code}"))),
    }
}

/// A channel that the master drives.
struct Sender {
    valid: Pin,
    ready: Pin,
    stalls: Stalls,
    /// A word has yet to be taken.
    owes: bool,
}

impl Sender {
    fn drive(&mut self, pins: &mut Pins) {
        if self.owes && self.stalls.open() {
            pins.set(self.valid, 1);
        }
    }

    fn observe(&mut self, pins: &mut Pins) -> Result<(), Violation> {
        if known(pins, self.ready)? != 0 && pins.is_set(self.valid) {
            self.owes = false;
            pins.set(self.valid, 0);
        }
        Ok(())
    }
}

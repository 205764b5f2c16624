//! The banks of a card, as synchronous SRAMs with one port. Each belongs to one FPGA.

use crate::card::Wiring;
use crate::sim::axi::{Violation, known};
use crate::sim::{Pin, Pinout, Pins};
use std::collections::VecDeque;
use std::ops::Range;

/// What a byte holds before it is written.
const JUNK: u8 = 0xa5;

/// The bytes of one bank. Only those up to the last one written take room.
#[derive(Clone, Default)]
pub struct Contents(Vec<u8>);

impl Contents {
    pub fn bytes_mut(&mut self, bytes: Range<usize>) -> &mut [u8] {
        if self.0.len() < bytes.end {
            self.0.resize(bytes.end, JUNK);
        }
        &mut self.0[bytes]
    }
}

/// The banks as one FPGA sees them.
pub struct Banks {
    banks: Vec<Bank>,
    wiring: Wiring,
    now: u64,
    written: Vec<u8>,
}

struct Bank {
    /// en, addr, we, wdata and rdata.
    pins: [Pin; 5],
    is_owned: bool,
    contents: Contents,
    /// Each word that was read, and the cycle in which it shows.
    answers: VecDeque<(u64, [u8; 64])>,
}

impl Banks {
    /// An access to a bank that is not in `owned` is a violation.
    pub fn new(pinout: &Pinout, wiring: Wiring, owned: Range<usize>) -> Self {
        let bank = |bank: usize| Bank {
            pins: ["en", "addr", "we", "wdata", "rdata"].map(|pin| pinout.port(&format!("bank{bank}_{pin}"))),
            is_owned: owned.contains(&bank),
            contents: Contents::default(),
            answers: VecDeque::new(),
        };
        Self { banks: (0..wiring.banks as usize).map(bank).collect(), wiring, now: 0, written: Vec::new() }
    }

    pub fn contents(&mut self, bank: usize) -> &mut Contents {
        &mut self.banks[bank].contents
    }

    pub fn drive(&mut self, pins: &mut Pins) {
        let word_bytes = self.wiring.word_bytes();
        for bank in &mut self.banks {
            if let Some((due, word)) = bank.answers.front()
                && *due == self.now
            {
                pins.set_bytes(bank.pins[4], &word[..word_bytes]);
                bank.answers.pop_front();
            }
        }
    }

    pub fn observe(&mut self, pins: &Pins) -> Result<(), Violation> {
        let word_bytes = self.wiring.word_bytes();
        for (index, bank) in self.banks.iter_mut().enumerate() {
            let [enable, address, strobes, data, _] = bank.pins;
            if known(pins, enable)? == 0 {
                continue;
            }
            if !bank.is_owned {
                return Err(Violation::Protocol(format!("an FPGA used bank {index}, which it does not own")));
            }
            let start = known(pins, address)? as usize * word_bytes;
            let strobes = known(pins, strobes)?;
            if strobes == 0 {
                let mut word = [JUNK; 64];
                if let Some(held) = bank.contents.0.get(start..start + word_bytes) {
                    word[..word_bytes].copy_from_slice(held);
                }
                bank.answers.push_back((self.now + u64::from(self.wiring.bank_latency), word));
                continue;
            }
            if pins.four_state && pins.unknown_bytes(data) & strobes != 0 {
                return Err(Violation::Unknown(pins.pinout().name(data).into()));
            }
            if (start / word_bytes) as u64 >= self.wiring.bank_words {
                return Err(Violation::Protocol(format!("a write went past the end of bank {index}")));
            }
            self.written.clear();
            pins.append_bytes(data, &mut self.written);
            let word = bank.contents.bytes_mut(start..start + word_bytes);
            match strobes == crate::mask(word_bytes as u32) {
                true => word.copy_from_slice(&self.written),
                false => (0..word_bytes).filter(|at| strobes >> at & 1 == 1).for_each(|at| word[at] = self.written[at]),
            }
        }
        self.now += 1;
        Ok(())
    }
}

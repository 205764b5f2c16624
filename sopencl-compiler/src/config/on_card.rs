//! The settings that concern a card.

use super::{Card, Config, Facts, Transfer};
use crate::{Error, ErrorKind, Result};

/// The settings of a [`Config`] that concern a card.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Options {
    pub card: Option<Card>,
    pub transfer: Transfer,
    pub stream_output: bool,
    pub fpgas: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self { card: None, transfer: Transfer::Auto, stream_output: false, fpgas: 1 }
    }
}

impl Options {
    pub fn validate(&self) -> Result<()> {
        let refuse = |message: String| Err(Error::new(ErrorKind::Config, message));
        let Some(card) = &self.card else {
            return match *self == Self::default() {
                true => Ok(()),
                false => refuse("`transfer`, `stream_output` and `fpgas` need a card: give one with `card`".into()),
            };
        };
        card.validate()?;
        let Facts { name, fpgas, link_words, .. } = card.facts();
        if !(1..=*fpgas).contains(&self.fpgas) {
            return refuse(format!("fpgas({}) is out of range: the card `{name}` has {fpgas}", self.fpgas));
        }
        if self.transfer == Transfer::DualStream && *link_words < 2 {
            return refuse(format!("`DualStream` needs two words a cycle, and the link of `{name}` carries one"));
        }
        Ok(())
    }
}

impl Config {
    /// Builds for a card with its own memory banks behind a DMA link, and not for a shared memory behind AXI4.
    ///
    /// The card's clock and word then take the place of `clock_mhz` and `bus_bits`, and the other settings of
    /// the AXI4 masters have no effect.
    #[must_use]
    pub fn card(mut self, card: Card) -> Self {
        self.on_card.card = Some(card);
        self
    }

    /// How arrays cross the link of the [`card`](Self::card). The default is [`Transfer::Auto`].
    #[must_use]
    pub fn transfer(mut self, transfer: Transfer) -> Self {
        self.on_card.transfer = transfer;
        self
    }

    /// Whether [`Transfer::Stream`] and [`Transfer::DualStream`] also send one output back while the kernel runs. The
    /// default is false.
    #[must_use]
    pub fn stream_output(mut self, stream_output: bool) -> Self {
        self.on_card.stream_output = stream_output;
        self
    }

    /// Splits each range over so many of the [`card`](Self::card)'s FPGAs. Each owns an equal part of the banks, and
    /// gets all the elements that its part of the range can touch. The default is 1.
    ///
    /// A launch with atomics, with resident buffers or with a single work-group stays on one FPGA.
    #[must_use]
    pub fn fpgas(mut self, fpgas: u32) -> Self {
        self.on_card.fpgas = fpgas;
        self
    }

    /// These settings, with those that a card fixes.
    pub(crate) fn fitted_to_card(&self) -> Self {
        let mut fitted = self.clone();
        if let Some(card) = self.on_card.card.as_ref().map(Card::facts) {
            (fitted.bus_bits, fitted.clock_mhz) = (card.word_bits, card.clock_mhz);
            (fitted.master_per_unit, fitted.limits) = (false, Self::default().limits);
        }
        fitted
    }
}

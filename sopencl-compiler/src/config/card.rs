//! Cards, and the ways in which arrays can cross their links.

use crate::{Error, ErrorKind, Result};
use hdl_lib::card::Wiring;

/// How a launch moves its arrays between the host and a [`Card`].
///
/// An array that cannot stream is staged in every mode, so all modes run every kernel whose arrays fit the banks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Transfer {
    /// Copies the inputs to the banks one after another, computes, and copies the outputs back.
    Staged,
    /// One input flows to the kernel while it runs. The others are staged.
    Stream,
    /// The host interleaves two inputs word by word, and both flow to the kernel. The others are staged.
    DualStream,
    /// All arrays that can do so flow in and out burst by burst, and the host reorders nothing.
    Gather,
    /// A cost model picks one of the others at each launch.
    #[default]
    Auto,
}

/// An accelerator card: FPGAs and memory banks behind a DMA link. Each bank reads or writes one word a cycle.
///
/// Chain settings from [`Card::new`] or from a ready-made card. `compile` refuses one that is out of range.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Card(Facts);

#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Facts {
    pub name: String,
    pub fpgas: u32,
    pub clock_mhz: u32,
    pub banks: u32,
    pub bank_bytes: u64,
    pub bank_latency: u32,
    pub word_bits: u32,
    pub link_words: u32,
    pub link_latency: u32,
    pub full_duplex: bool,
    pub host: Host,
}

/// Where the time that the host takes to interleave arrays comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Host {
    Src6,
    Measured,
}

impl Card {
    /// A card to describe. It starts with one FPGA at 100 MHz, four banks of 16 MiB in 64-bit words with a latency of 4
    /// cycles, and a link with no latency that carries two words a cycle in one direction at a time.
    ///
    /// The time that its host takes to interleave arrays is measured on the machine that simulates.
    pub fn new(name: impl Into<String>) -> Self {
        Self(Facts {
            name: name.into(),
            fpgas: 1,
            clock_mhz: 100,
            banks: 4,
            bank_bytes: 16 << 20,
            bank_latency: 4,
            word_bits: 64,
            link_words: 2,
            link_latency: 0,
            full_duplex: false,
            host: Host::Measured,
        })
    }

    /// The SRC-6: two FPGAs at 100 MHz, six banks of 4 MiB in 64-bit words, and a link in one direction at a time.
    ///
    /// The link's two words a cycle and the latencies are assumptions. The time that its host takes to interleave
    /// arrays is calibrated to published measurements.
    pub fn src6() -> Self {
        Self(Facts { host: Host::Src6, ..Self::new("SRC-6").fpgas(2).banks(6).bank_bytes(4 << 20).0 })
    }

    /// An example of a modern card, and no particular product: one FPGA at 250 MHz, eight banks of 1 GiB in 256-bit
    /// words 32 cycles away, and a full-duplex PCIe link of 16 GB/s each way with a latency of one microsecond.
    pub fn pcie() -> Self {
        let banks = Self::new("PCIe").clock_mhz(250).banks(8).bank_bytes(1 << 30).word_bits(256).bank_latency(32);
        banks.link_latency(250).full_duplex(true)
    }

    /// The FPGAs, from 1 to 8 and no more than the banks.
    #[must_use]
    pub fn fpgas(self, fpgas: u32) -> Self {
        Self(Facts { fpgas, ..self.0 })
    }

    /// The clock of the FPGAs, the banks and the link, from 1 to 400 MHz.
    #[must_use]
    pub fn clock_mhz(self, clock_mhz: u32) -> Self {
        Self(Facts { clock_mhz, ..self.0 })
    }

    /// The banks, from 1 to 32.
    #[must_use]
    pub fn banks(self, banks: u32) -> Self {
        Self(Facts { banks, ..self.0 })
    }

    /// The size of each bank, from 1 KiB to 16 GiB.
    #[must_use]
    pub fn bank_bytes(self, bank_bytes: u64) -> Self {
        Self(Facts { bank_bytes, ..self.0 })
    }

    /// Cycles from the address of a read to its word at a bank's pins, from 1 to 64.
    #[must_use]
    pub fn bank_latency(self, bank_latency: u32) -> Self {
        Self(Facts { bank_latency, ..self.0 })
    }

    /// The width of a word, in the banks and on the link: a power of two from 64 to 512.
    #[must_use]
    pub fn word_bits(self, word_bits: u32) -> Self {
        Self(Facts { word_bits, ..self.0 })
    }

    /// The words that the link carries in a cycle: 1, 2, 4 or 8. One array moves at most a word a cycle.
    #[must_use]
    pub fn link_words(self, link_words: u32) -> Self {
        Self(Facts { link_words, ..self.0 })
    }

    /// Cycles for which a word is on the link, up to 10,000.
    #[must_use]
    pub fn link_latency(self, link_latency: u32) -> Self {
        Self(Facts { link_latency, ..self.0 })
    }

    /// Whether the link carries its words in both directions at once.
    #[must_use]
    pub fn full_duplex(self, full_duplex: bool) -> Self {
        Self(Facts { full_duplex, ..self.0 })
    }

    #[doc(hidden)]
    pub fn facts(&self) -> &Facts {
        &self.0
    }

    pub(super) fn validate(&self) -> Result<()> {
        let card = &self.0;
        let settings = [
            ("banks", card.banks.into(), 1..=32, false),
            ("fpgas", card.fpgas.into(), 1..=card.banks.min(8).into(), false),
            ("clock_mhz", card.clock_mhz.into(), 1..=400, false),
            ("bank_bytes", card.bank_bytes, 1 << 10..=16 << 30, false),
            ("bank_latency", card.bank_latency.into(), 1..=64, false),
            ("word_bits", card.word_bits.into(), 64..=512, true),
            ("link_words", card.link_words.into(), 1..=8, true),
            ("link_latency", card.link_latency.into(), 0..=10_000, false),
        ];
        for (name, value, range, power_of_two) in settings {
            if !range.contains(&value) || power_of_two && !value.is_power_of_two() {
                let what = if power_of_two { "a power of two" } else { "a number" };
                let card = &card.name;
                let (least, most) = range.into_inner();
                let message =
                    format!("{name}({value}) of the card `{card}` is out of range: give {what} from {least} to {most}");
                return Err(Error::new(ErrorKind::Config, message));
            }
        }
        Ok(())
    }
}

#[doc(hidden)]
impl Facts {
    pub fn wiring(&self) -> Wiring {
        let Self { word_bits, link_words, banks, bank_latency, .. } = *self;
        Wiring { word_bits, link_words, banks, bank_words: self.bank_bytes / u64::from(word_bits / 8), bank_latency }
    }
}

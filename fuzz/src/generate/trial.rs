//! The settings that a case is compiled and simulated under.

use super::Generator;
use crate::code::{Code, Role};

pub(super) const CARDS: [&str; 4] = [
    "Card::src6()",
    "Card::src6().banks(2).bank_latency(1)",
    "Card::src6().word_bits(128).link_words(4).link_latency(9)",
    "Card::pcie().fpgas(2).banks(3)",
];

impl Generator {
    pub(super) fn trial(&mut self, may_fault: bool, icarus: bool) -> Code {
        let config = [
            self.setting(2, "bus_bits", &[32, 64, 256, 512]),
            self.setting(4, "address_bits", &[24, 32, 32, 40]),
            self.setting(5, "max_burst_beats", &[1, 2, 7, 256]),
            self.setting(5, "max_reads_in_flight", &[1, 2, 8]),
            self.setting(3, "clock_mhz", &[1, 30, 60, 150, 250, 400]),
            self.setting(3, "lanes", &[2, 2, 2, 4, 4, 8]),
            self.setting(4, "target_ii", &[2, 2, 3, 4, 8]),
            self.setting(4, "bounds_checks", &[may_fault]),
            self.setting(7, "compute_units", &[2, 2, 3]),
            self.setting(3, "master_per_unit", &[true]),
            self.setting(3, "cache_bytes", &[1024, 1024, 4096]),
            self.setting(5, "target", &["Target::Xilinx7"]),
            self.setting(5, "clustering", &[false]),
            self.setting(5, "unit_limit", &["UnitKind::Multiply, 1", "UnitKind::FloatAdd, 1", "UnitKind::Divide, 2"]),
            self.card(),
        ];
        let bench = [
            self.setting(2, "read_latency", &[1, 2, 5, 13, 90]),
            self.setting(2, "random_stalls", &[1, 2, 3, 4, 5, 6, 7]),
            if icarus { Code::new(Role::Optional, ".also_on_icarus()", []) } else { Code::text("") },
        ];
        Code::fixed(
            "Trial::new(Config::default()$)$",
            [Code::joined(config.into(), ""), Code::joined(bench.into(), "")],
        )
    }

    /// Now and then a card, with the settings that need one.
    fn card(&mut self) -> Code {
        if self.board.is_none() && !self.one_in(8) {
            return Code::text("");
        }
        let card = self.board.unwrap_or_else(|| self.pick(&CARDS));
        let mode = self.pick(&["Staged", "Stream", "DualStream", "Gather", "Auto"]);
        let options = [self.setting(2, "stream_output", &[true]), self.setting(3, "fpgas", &[2])];
        Code::new(Role::Optional, format!(".card({card}).transfer(Transfer::{mode})$$"), options)
    }

    /// One time in `rarity`, a call of `method`.
    fn setting<T: Clone + std::fmt::Display>(&mut self, rarity: u32, method: &str, values: &[T]) -> Code {
        if self.one_in(rarity) {
            Code::new(Role::Optional, format!(".{method}({})", self.pick(values)), [])
        } else {
            Code::text("")
        }
    }
}

//! The settings that a case is compiled and simulated under.

use super::Generator;
use crate::code::{Code, Role};

pub(super) const CARDS: [&str; 4] = [
    "Card::src6()",
    "Card::src6().banks(2).bank_latency(1)",
    "Card::src6().word_bits(128).link_words(4).link_latency(9)",
    "Card::pcie().fpgas(2).banks(3)",
];

/// As fast as a DRAM can be, and refreshed as often.
const HASTY_DRAM: &str = "Dram::arty_a7().read_latency(1).write_latency(0).t_rp(1).t_rcd(1).t_ras(1).t_wtp(1).t_wtr(1)\
    .t_rfc(1).t_refi(100)";

impl Generator {
    pub(super) fn trial(&mut self, may_fault: bool, icarus: bool) -> Code {
        let card = self.card();
        self.trial_on(card, self.lanes.is_none(), may_fault, icarus, Code::text(""))
    }

    /// Streams rule out cards and copies of the core.
    pub(super) fn graph_trial(&mut self, may_fault: bool, icarus: bool, is_free_running: bool) -> Code {
        let mode = Code::new(Role::Optional, if is_free_running { ".free_running(true)" } else { "" }, []);
        self.trial_on(None, false, may_fault, icarus, mode)
    }

    fn trial_on(&mut self, card: Option<Code>, may_copy: bool, may_fault: bool, icarus: bool, mode: Code) -> Code {
        let memory = if card.is_none() && self.one_in(2) {
            self.dram()
        } else {
            self.setting(2, "read_latency", &[1, 2, 5, 13, 90])
        };
        let burst_beats = self.between(1..=256);
        let config = [
            self.setting(2, "bus_bits", &[32, 64, 256, 512]),
            self.setting(4, "address_bits", &[24, 32, 32, 40]),
            self.setting(2, "max_burst_beats", &[1, 2, 4, 7, 8, 16, 32, 64, 128, 256, burst_beats]),
            self.setting(5, "max_reads_in_flight", &[1, 2, 8]),
            self.setting(5, "memory_latency", &[1, 8, 200, 1024]),
            self.setting(3, "clock_mhz", &[1, 30, 60, 150, 250, 400]),
            match self.lanes {
                Some(lanes) => self.setting(1, "lanes", &[lanes]),
                None => self.setting(2, "lanes", &[2, 2, 4, 4, 8, 16]),
            },
            self.setting(4, "target_ii", &[2, 2, 3, 4, 8]),
            self.setting(4, "bounds_checks", &[may_fault]),
            if may_copy { self.setting(7, "compute_units", &[2, 2, 3]) } else { Code::text("") },
            self.setting(3, "master_per_unit", &[true]),
            self.setting(3, "cache_bytes", &[1024, 1024, 4096]),
            self.setting(5, "target", &["Target::Xilinx7"]),
            self.setting(5, "clustering", &[false]),
            self.setting(5, "unit_limit", &["UnitKind::Multiply, 1", "UnitKind::FloatAdd, 1", "UnitKind::Divide, 2"]),
            card.unwrap_or_else(|| Code::text("")),
            mode,
        ];
        let bench = [
            memory,
            self.setting(2, "random_stalls", &[1, 2, 3, 4, 5, 6, 7]),
            if icarus { Code::new(Role::Optional, ".also_on_icarus()", []) } else { Code::text("") },
        ];
        Code::fixed(
            "Trial::new(Config::default()$)$",
            [Code::joined(config.into(), ""), Code::joined(bench.into(), "")],
        )
    }

    /// A preset, often with changes. Any choice of them leaves time between refreshes.
    fn dram(&mut self) -> Code {
        let preset = self.pick(&["Dram::arty_a7()", "Dram::arty_a7()", "Dram::versa_ecp5()", HASTY_DRAM]);
        let mut changes = Vec::new();
        if self.one_in(2) {
            changes.extend([
                self.setting(2, "word_bits", &[32, 64, 256, 512, 1024]),
                self.setting(2, "banks", &[1, 2, 4, 64]),
                self.setting(2, "row_bytes", &[256, 512, 8192, 65_536]),
            ]);
        }
        if preset != HASTY_DRAM && self.one_in(2) {
            changes.extend([
                self.setting(3, "read_latency", &[1, 3, 40]),
                self.setting(3, "write_latency", &[0, 6, 40]),
                self.setting(3, "t_ccd", &[1, 3]),
                self.setting(3, "t_rp", &[1, 9]),
                self.setting(3, "t_rcd", &[1, 9]),
                self.setting(3, "t_ras", &[1, 20]),
                self.setting(3, "t_wtp", &[1, 20]),
                self.setting(3, "t_wtr", &[1, 20]),
                self.setting(3, "t_refi", &[450, 100_000]),
            ]);
        }
        Code::new(Role::Optional, format!(".dram({preset}$)"), [Code::joined(changes, "")])
    }

    /// Now and then a card, with the settings that need one.
    fn card(&mut self) -> Option<Code> {
        if self.lanes.is_some() || self.board.is_none() && !self.one_in(8) {
            return None;
        }
        let card = self.board.unwrap_or_else(|| self.pick(&CARDS));
        let mode = self.pick(&["Staged", "Stream", "DualStream", "Gather", "Auto"]);
        let options = [self.setting(2, "stream_output", &[true]), self.setting(3, "fpgas", &[2])];
        Some(Code::new(Role::Optional, format!(".card({card}).transfer(Transfer::{mode})$$"), options))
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

//! The settings of one compilation.

mod card;
mod on_card;
pub(crate) mod tuning;

pub use card::{Card, Facts, Host, Transfer};

use crate::interface::signature::Signature;
use crate::{Error, ErrorKind, Result};
use hdl_lib::arith::Operator;
use hdl_lib::memory::{Bus, Limits};
use hdl_lib::target::Target;
use std::collections::BTreeMap;

/// How a kernel is to be built. Chain settings from `Config::default()`; `compile` refuses one that is out of range.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Config {
    pub(crate) name: Option<String>,
    pub(crate) target: Target,
    pub(crate) bus_bits: u32,
    pub(crate) limits: Limits,
    pub(crate) memory_latency: u32,
    pub(crate) cache_bytes: u32,
    /// `cache_bytes` was set, and so is a wish as well as a bound.
    pub(crate) is_cache_sized: bool,
    pub(crate) clock_mhz: u32,
    pub(crate) lanes: u32,
    pub(crate) compute_units: u32,
    pub(crate) master_per_unit: bool,
    pub(crate) target_ii: u32,
    pub(crate) unit_limits: BTreeMap<UnitKind, u32>,
    pub(crate) clustering: bool,
    pub(crate) bounds_checks: bool,
    pub(crate) free_running: bool,
    pub(crate) on_card: on_card::Options,
    pub(crate) role: Role,
}

/// What the code that is being lowered stands for. The compiler sets it for each task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Any number of work-items.
    Launch,
    /// One work-item of a design with channels, or of one that runs freely.
    Task { shares_a_buffer: bool },
}

/// A kind of large arithmetic unit, for [`Config::unit_limit`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum UnitKind {
    /// Integer products.
    Multiply,
    /// Integer quotients and remainders.
    Divide,
    /// Float sums and differences.
    FloatAdd,
    /// Float products.
    FloatMultiply,
    /// Fused `mul_add`.
    FloatMultiplyAdd,
    /// Float quotients.
    FloatDivide,
    /// Square roots.
    FloatSqrt,
}

impl UnitKind {
    pub(crate) fn of(operator: Operator) -> Option<Self> {
        Some(match operator {
            Operator::Mul | Operator::MulSigned => Self::Multiply,
            Operator::Div | Operator::Rem | Operator::DivSigned | Operator::RemSigned => Self::Divide,
            Operator::FloatAdd | Operator::FloatAddMagnitudes | Operator::FloatSub => Self::FloatAdd,
            Operator::FloatMul => Self::FloatMultiply,
            Operator::FloatMulAdd => Self::FloatMultiplyAdd,
            Operator::FloatDiv => Self::FloatDivide,
            Operator::FloatSqrt => Self::FloatSqrt,
            _ => return None,
        })
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            name: None,
            target: Target::default(),
            bus_bits: 128,
            limits: Limits::DEFAULT,
            memory_latency: 32,
            cache_bytes: 32 << 10,
            is_cache_sized: false,
            clock_mhz: 100,
            lanes: 1,
            compute_units: 1,
            master_per_unit: false,
            target_ii: 1,
            unit_limits: BTreeMap::new(),
            clustering: true,
            bounds_checks: true,
            free_running: false,
            on_card: on_card::Options::default(),
            role: Role::Launch,
        }
    }
}

impl Config {
    /// The name of the top module, of the exported files and of all that they declare. The default is the kernel's.
    ///
    /// Give each instance of a generic kernel its own, to have them in one project. It is a letter, then up to 63 ASCII
    /// letters, digits and single underscores, and does not end with an underscore. No port may have the same name.
    #[must_use]
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// The device whose delays scheduling assumes, and whose area the report estimates. The default is the ECP5.
    #[must_use]
    pub fn target(self, target: Target) -> Self {
        Self { target, ..self }
    }

    /// The width of the AXI4 master: a power of two from 32 to 512. The default is 128.
    #[must_use]
    pub fn bus_bits(self, bus_bits: u32) -> Self {
        Self { bus_bits, ..self }
    }

    /// The width of the AXI4 master's addresses, from 16 to 64. The default is 64. A Zynq-7000 port has 32.
    #[must_use]
    pub fn address_bits(self, address_bits: u32) -> Self {
        Self { limits: Limits { address_bits, ..self.limits }, ..self }
    }

    /// The longest burst that the port behind the AXI4 master takes, from 1 to 256 beats. The default is 16.
    ///
    /// The master uses the largest power of two within this, and at most 64. An AXI3 port takes no more than 16.
    #[must_use]
    pub fn max_burst_beats(self, burst_beats: u32) -> Self {
        Self { limits: Limits { burst_beats, ..self.limits }, ..self }
    }

    /// The most read bursts that each AXI4 master may have unanswered, from 1 to 256. The default is 128.
    ///
    /// The master uses the largest power of two within this, and at most 128. Fewer reads hide less latency.
    #[must_use]
    pub fn max_reads_in_flight(self, reads_in_flight: u32) -> Self {
        Self { limits: Limits { reads_in_flight, ..self.limits }, ..self }
    }

    /// The cycles from a read's address to its first data that queues are sized for, from 1 to 1,024. The default is
    /// 32, which covers a DRAM controller on the same chip.
    ///
    /// A memory that is farther away gives the same results, but may take more cycles. A higher value costs area.
    #[must_use]
    pub fn memory_latency(self, memory_latency: u32) -> Self {
        Self { memory_latency, ..self }
    }

    /// The size of the largest cache, line buffer or pair of tiles: a power of two from 1 KiB to 256 KiB. The default
    /// is 32 KiB.
    ///
    /// Unless it is set, a read cache is only as large as its pattern of access shows a use for. Once it is set, a read
    /// cache gets all of it. The caches of one loop share twice this, and a write-back cache has a quarter of it.
    /// It also bounds the buffers that a task keeps on chip, and the copies of its arrays.
    #[must_use]
    pub fn cache_bytes(self, cache_bytes: u32) -> Self {
        Self { cache_bytes, is_cache_sized: true, ..self }
    }

    /// The clock that scheduling aims at, from 1 to 400 MHz. The default is 100.
    #[must_use]
    pub fn clock_mhz(self, clock_mhz: u32) -> Self {
        Self { clock_mhz, ..self }
    }

    /// The most iterations that a loop starts in a cycle: a power of two from 1 to 1,024. The default is 1. Lanes that a
    /// loop cannot use are not built, and the report says why.
    #[must_use]
    pub fn lanes(self, lanes: u32) -> Self {
        Self { lanes, ..self }
    }

    /// Copies of the accelerator that take work-groups in turn, from 1 to 16. The default is 1.
    #[must_use]
    pub fn compute_units(self, compute_units: u32) -> Self {
        Self { compute_units, ..self }
    }

    /// Whether each compute unit has an AXI4 master of its own: `m_axi_gmem`, `m_axi_gmem1` and so on, all onto one
    /// memory. The default is false.
    #[must_use]
    pub fn master_per_unit(self, master_per_unit: bool) -> Self {
        Self { master_per_unit, ..self }
    }

    /// Lets loops start only every `target_ii` cycles, from 1 to 256, and shares units to match. The default is 1.
    #[must_use]
    pub fn target_ii(self, target_ii: u32) -> Self {
        Self { target_ii, ..self }
    }

    /// Gives each pipeline at most `units` units of `kind`, at least 1, and lengthens its interval to match. By default
    /// there is no limit.
    ///
    /// A loop has a pipeline before and after each of its loads and inner loops. Operations that cannot run on one
    /// unit count apart: `f32` and `f64`, signed and unsigned, quotients and remainders, and divisions of two widths.
    #[must_use]
    pub fn unit_limit(mut self, kind: UnitKind, units: u32) -> Self {
        self.unit_limits.insert(kind, units);
        self
    }

    /// Whether a recurring pattern of operations may share one macro unit, where the interval is above 1 and the
    /// estimated area falls. The default is true.
    #[must_use]
    pub fn clustering(self, clustering: bool) -> Self {
        Self { clustering, ..self }
    }

    /// Whether the hardware checks indices. The default is true. The native run always checks them.
    #[must_use]
    pub fn bounds_checks(self, bounds_checks: bool) -> Self {
        Self { bounds_checks, ..self }
    }

    /// Whether the design runs by itself, with no control port and no memory master. The default is false.
    ///
    /// The kernel then starts after reset, and again whenever it returns. Each value parameter is an input
    /// `arg_<name>`, and a fault shows on the output `fault`. It can have no buffer.
    #[must_use]
    pub fn free_running(self, free_running: bool) -> Self {
        Self { free_running, ..self }
    }

    #[doc(hidden)]
    pub fn chosen_target(&self) -> Target {
        self.target
    }

    /// The masters that these settings give.
    pub(crate) fn bus(&self) -> Bus {
        let masters = if self.master_per_unit { self.compute_units } else { 1 };
        Bus { bits: self.bus_bits, masters, limits: self.limits, latency: self.memory_latency }
    }

    /// A kernel with streams has no master unless it has a buffer.
    pub(crate) fn has_master(&self, kernel: &Signature) -> bool {
        let has_buffer = kernel.params.values().any(|param| param.kind.is_buffer());
        !self.free_running && (has_buffer || kernel.streams().next().is_none())
    }

    pub(crate) fn name_for<'a>(&'a self, kernel: &'a Signature) -> &'a str {
        self.name.as_deref().unwrap_or(kernel.name.trim_start_matches("r#"))
    }

    /// What to call a design whose module would have the name of one of its ports.
    pub(crate) fn name_apart_from_ports(&self, kernel: &Signature) -> Result<String> {
        let Some(name) = &self.name else { return Ok(format!("{}_kernel", self.name_for(kernel))) };
        let message = format!("name({name:?}) is that of a port or reset of the top module: give another");
        Err(Error::new(ErrorKind::Config, message))
    }

    #[doc(hidden)]
    pub fn validate(&self) -> Result<()> {
        self.on_card.validate()?;
        let settings = [
            ("bus_bits", self.bus_bits, 32..=512, true),
            ("address_bits", self.limits.address_bits, 16..=64, false),
            ("max_burst_beats", self.limits.burst_beats, 1..=256, false),
            ("max_reads_in_flight", self.limits.reads_in_flight, 1..=256, false),
            ("memory_latency", self.memory_latency, 1..=1024, false),
            ("cache_bytes", self.cache_bytes, 1 << 10..=256 << 10, true),
            ("clock_mhz", self.clock_mhz, 1..=400, false),
            ("lanes", self.lanes, 1..=1024, true),
            ("compute_units", self.compute_units, 1..=16, false),
            ("target_ii", self.target_ii, 1..=256, false),
        ];
        for (name, value, range, power_of_two) in settings {
            if !range.contains(&value) || power_of_two && !value.is_power_of_two() {
                let what = if power_of_two { "a power of two" } else { "a number" };
                let message =
                    format!("{name}({value}) is out of range: give {what} from {} to {}", range.start(), range.end());
                return Err(Error::new(ErrorKind::Config, message));
            }
        }
        if let Some((kind, _)) = self.unit_limits.iter().find(|&(_, &units)| units == 0) {
            let message = format!("unit_limit({kind:?}, 0) is out of range: give at least 1");
            return Err(Error::new(ErrorKind::Config, message));
        }
        if let Some(name) = self.name.as_deref().filter(|name| !is_plain_name(name)) {
            let message = format!(
                "name({name:?}) does not suit every tool: give a letter, then up to 63 ASCII letters, digits and \
                 single underscores, with no underscore at the end"
            );
            return Err(Error::new(ErrorKind::Config, message));
        }
        Ok(())
    }
}

/// Two underscores part the design's name from those of its inner modules.
fn is_plain_name(name: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|letter| letter.is_ascii_alphanumeric());
    name.len() <= 64 && name.starts_with(|first: char| first.is_ascii_alphabetic()) && name.split('_').all(is_word)
}

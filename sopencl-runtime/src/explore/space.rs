//! The settings to try, as a grid in which each axis leads from small and slow to large and fast.

use hdl_lib::sim::axi::{Dram, check_dram, port_bits};
use sopencl_compiler::{Config, Error, ErrorKind, Result};
use std::collections::BTreeSet;
use std::fmt;

#[derive(Clone, Debug)]
pub struct Choices {
    pub lanes: BTreeSet<u32>,
    pub target_ii: BTreeSet<u32>,
    /// Unless these two are given, they depend on the memory and on the search.
    pub bus_bits: Option<BTreeSet<u32>>,
    pub cache_bytes: Option<BTreeSet<u32>>,
    pub dram: Option<Dram>,
}

impl Default for Choices {
    fn default() -> Self {
        Self {
            lanes: (0..=10).map(|power| 1 << power).collect(),
            target_ii: [1, 2, 4, 8].into(),
            bus_bits: None,
            cache_bytes: None,
            dram: None,
        }
    }
}

impl Choices {
    /// A bus of another width than a DRAM's would need a converter, whose area and delay no figure counts.
    fn buses(&self) -> BTreeSet<u32> {
        let of_dram = self.dram.as_ref().map(|dram| [port_bits(dram).clamp(32, 512)].into());
        self.bus_bits.clone().or(of_dram).unwrap_or_else(|| [32, 64, 128, 256, 512].into())
    }
}

/// The caches of a search for the whole front, which is also after small designs.
pub const FRONT_CACHES: [Option<u32>; 3] = [Some(2 << 10), Some(8 << 10), Some(32 << 10)];
/// Those of a search for speed: one that leaves RAM for more lanes, the compiler's choice, and one that takes
/// a third of an ECP5-85k's.
pub const FASTEST_CACHES: [Option<u32>; 3] = [Some(8 << 10), None, Some(128 << 10)];
/// The default of `Config::cache_bytes`.
const USUAL_CACHE_BYTES: u32 = 32 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    pub lanes: u32,
    pub target_ii: u32,
    pub bus_bits: u32,
    /// `None` leaves it as the base has it. That is no size of its own, since a size that is set is also a wish.
    pub cache_bytes: Option<u32>,
}

impl Settings {
    pub fn apply(self, base: &Config) -> Config {
        let config = base.clone().lanes(self.lanes).target_ii(self.target_ii).bus_bits(self.bus_bits);
        self.cache_bytes.into_iter().fold(config, Config::cache_bytes)
    }

    /// The calls that make `base` into these settings. The lanes are always among them.
    pub fn changes(self, base: &Config) -> String {
        let others: [(&str, _, Setter); 3] = [
            ("target_ii", Some(self.target_ii), Config::target_ii),
            ("bus_bits", Some(self.bus_bits), Config::bus_bits),
            ("cache_bytes", self.cache_bytes, Config::cache_bytes),
        ];
        let calls = others.into_iter().filter_map(|(name, value, set)| {
            value.filter(|&value| set(base.clone(), value) != *base).map(|value| format!(".{name}({value})"))
        });
        format!("lanes({}){}", self.lanes, String::from_iter(calls))
    }

    /// The cache, as tables and plots show it.
    pub fn cache_label(self) -> String {
        self.cache_bytes.map_or("base".into(), |bytes| format!("{}K", bytes >> 10))
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { lanes, target_ii, bus_bits, cache_bytes } = self;
        write!(f, "lanes({lanes}).target_ii({target_ii}).bus_bits({bus_bits})")?;
        cache_bytes.iter().try_for_each(|bytes| write!(f, ".cache_bytes({bytes})"))
    }
}

type Setter = fn(Config, u32) -> Config;

/// A position on each axis.
pub type Point = [usize; 3];
/// Work-items per cycle, which lanes and the interval set together.
pub const PACE: usize = 0;
pub const BUS: usize = 1;
pub const CACHE: usize = 2;

pub struct Space {
    /// Lanes and interval.
    paces: Vec<(u32, u32)>,
    bus_bits: Vec<u32>,
    cache_bytes: Vec<Option<u32>>,
}

impl Space {
    /// `caches` serve unless some were chosen.
    pub fn new(choices: &Choices, caches: &[Option<u32>], base: &Config) -> Result<Self> {
        choices.dram.iter().try_for_each(check_dram).map_err(|why| Error::new(ErrorKind::Config, why))?;
        let buses = choices.buses();
        let caches: Vec<Option<u32>> =
            choices.cache_bytes.as_ref().map_or(caches.into(), |chosen| chosen.iter().copied().map(Some).collect());
        let axes: [(&str, _, Setter); 4] = [
            ("lanes", &choices.lanes, Config::lanes),
            ("target_ii", &choices.target_ii, Config::target_ii),
            ("bus_bits", &buses, Config::bus_bits),
            ("cache_bytes", &caches.iter().flatten().copied().collect(), Config::cache_bytes),
        ];
        for (name, values, set) in axes {
            if values.is_empty() {
                return Err(Error::new(ErrorKind::Config, format!("`{name}` has no value to explore: give it one")));
            }
            values.iter().try_for_each(|&value| set(base.clone(), value).validate())?;
        }
        let pairs = choices.lanes.iter().flat_map(|&lanes| choices.target_ii.iter().map(move |&ii| (lanes, ii)));
        let mut paces: Vec<(u32, u32)> = pairs.collect();
        // Lanes that take turns on their units only undo each other, so the fewest lanes stand for each pace.
        paces.sort_by(|a, b| (a.0 * b.1).cmp(&(b.0 * a.1)));
        paces.dedup_by(|a, b| a.0 * b.1 == b.0 * a.1);
        Ok(Self { paces, bus_bits: buses.into_iter().collect(), cache_bytes: caches })
    }

    /// The number of positions on each axis.
    pub fn shape(&self) -> Point {
        [self.paces.len(), self.bus_bits.len(), self.cache_bytes.len()]
    }

    /// The nearest to a design as one would first try it for speed: no shared units, the widest bus, the usual cache.
    pub fn start(&self) -> Point {
        let pace = self.paces.iter().position(|(lanes, target_ii)| lanes >= target_ii);
        let cache = self.cache_bytes.iter().rposition(|bytes| bytes.is_none_or(|bytes| bytes <= USUAL_CACHE_BYTES));
        [pace.unwrap_or(self.paces.len() - 1), self.bus_bits.len() - 1, cache.unwrap_or(0)]
    }

    pub fn len(&self) -> usize {
        self.points().count()
    }

    pub fn points(&self) -> impl Iterator<Item = Point> {
        let (buses, caches) = (self.bus_bits.len(), self.cache_bytes.len());
        (0..self.paces.len() * buses * caches).map(move |at| [at / caches / buses, at / caches % buses, at % caches])
    }

    pub fn settings(&self, point: Point) -> Settings {
        let (lanes, target_ii) = self.paces[point[PACE]];
        Settings { lanes, target_ii, bus_bits: self.bus_bits[point[BUS]], cache_bytes: self.cache_bytes[point[CACHE]] }
    }
}

//! What the report says when a design does not fit its target: what runs out, which parts take it, and what to change.

use super::parts::{self, Kind, Part};
use crate::config::tuning::report::{MOST_NAMED_PARTS, NAMED_ONE_IN};
use crate::ir::{Memory, MemoryKind};
use crate::plan::Plan;
use crate::system::accelerator::Accelerator;
use crate::{Config, UnitKind};
use hdl_lib::memory::Service;
use hdl_lib::target::{Area, Target};
use std::cmp::Reverse;

/// In the order of [`Area::amounts`].
pub(super) const RESOURCES: [&str; 4] = ["LUTs", "flip-flops", "DSPs", "block RAMs"];
const DSPS: usize = 2;
const BLOCK_RAMS: usize = 3;

/// A resource of which the design needs more than the device has.
#[derive(Clone, Debug)]
pub(crate) struct Shortage {
    pub summary: String,
    /// A sentence for each of the parts that take the most of it.
    pub parts: Vec<String>,
}

/// Nothing if `area`, which is the design's, fits.
pub(super) fn shortages(accelerator: &Accelerator, area: Area) -> Vec<Shortage> {
    let Accelerator { tasks, config, .. } = accelerator;
    let capacity = config.target.capacity();
    if area.fits(capacity) {
        return Vec::new();
    }
    let parts = parts::of(accelerator);
    let shortage = |resource: usize| {
        let (needed, available) = (area.amounts()[resource], capacity.amounts()[resource]);
        let excess = needed.checked_sub(available).filter(|&excess| excess > 0)?;
        let amount = |part: &Part| part.area.amounts()[resource];
        let mut largest: Vec<&Part> = parts.iter().collect();
        largest.sort_by_key(|part| Reverse(amount(part)));
        largest.truncate(MOST_NAMED_PARTS);
        let least = amount(largest[0]).min(needed.div_ceil(NAMED_ONE_IN));
        let sentence = |part: &&Part| {
            let task = &tasks[part.task];
            let advice = advice(&task.plan, &config.clone().lanes(task.lanes.next_power_of_two()), part.kind, resource);
            format!("{} in {}: {}.", amount(part), part.name, advice.join(", or "))
        };
        Some(Shortage {
            summary: format!(
                "It needs {needed} {}, {excess} more than the {available} there are.",
                RESOURCES[resource]
            ),
            parts: largest.iter().filter(|part| amount(part) >= least).map(sentence).collect(),
        })
    };
    (0..RESOURCES.len()).filter_map(shortage).collect()
}

/// Names the smallest device of the family of `target` that holds `area`, if there is one.
pub(super) fn larger_device(target: Target, area: Area) -> Option<String> {
    let larger = target.family().find(|other| area.fits(other.capacity()))?;
    Some(format!("As it is, it would fit `Target::{larger:?}`."))
}

/// What would make a part take less of `resource`, the surest first.
fn advice(plan: &Plan, config: &Config, kind: Kind, resource: usize) -> Vec<String> {
    let halved =
        |setting: &str, now: u32, least: u32| (now / 2 >= least).then(|| format!("set `{setting}({})`", now / 2));
    let copies = [halved("compute_units", config.compute_units, 1), halved("lanes", config.lanes, 1)];
    let slower = (config.target_ii <= 128).then(|| format!("set `target_ii({})`", 2 * config.target_ii));
    let bus = halved("bus_bits", config.bus_bits, 32);
    let latency = halved("memory_latency", config.memory_latency, 8);
    let limit = |kind: UnitKind| match config.unit_limits.get(&kind) {
        Some(1) => None,
        limit => Some(format!("set `unit_limit(UnitKind::{kind:?}, {})`", limit.map_or(1, |limit| limit / 2))),
    };
    let text = |text: &str| Some(text.to_owned());
    let own = match kind {
        Kind::Units(kind) => vec![limit(kind), slower, text("use narrower types")],
        Kind::Loop if resource == DSPS => vec![limit(UnitKind::Multiply), slower, text("unroll less")],
        Kind::Loop if resource == BLOCK_RAMS => vec![latency, text("keep fewer values across loads and inner loops")],
        Kind::Loop => vec![slower, text("unroll less")],
        Kind::Array(array) if matches!(plan.flow.memories[array].kind, MemoryKind::Table { .. }) => {
            vec![text("make the table smaller"), text("read it in fewer places")]
        }
        Kind::Array(_) => vec![text("make the array smaller"), text("read it in fewer places")],
        Kind::Buffer(buffer) if resource == BLOCK_RAMS => {
            let cache = held_bytes(plan, buffer).unwrap_or(config.cache_bytes).min(config.cache_bytes);
            let cache = halved("cache_bytes", cache.next_power_of_two(), 1 << 10);
            vec![cache, bus, text("access it in fewer places")]
        }
        Kind::Buffer(_) => vec![bus, latency, text("access it in fewer places")],
        Kind::Channel(_) => return vec!["ask for less room with `sync_channel`".into(), "send narrower items".into()],
        Kind::Task => return vec!["spawn fewer tasks".into(), "let it capture less".into()],
        Kind::Bus => vec![bus, text("use fewer buffers")],
        Kind::Launch => {
            let addresses = (config.limits.address_bits > 32).then(|| "set `address_bits(32)`".into());
            return [addresses, text("pass fewer arguments")].into_iter().flatten().collect();
        }
    };
    copies.into_iter().chain(own).flatten().take(3).collect()
}

/// The size of a buffer's cache, if it has one.
fn held_bytes(plan: &Plan, buffer: Memory) -> Option<u32> {
    match *plan.services.get(&buffer)? {
        Service::Cached { bytes, .. } => Some(bytes),
        Service::BlockCached { blocks, .. } => Some(blocks.bytes),
        _ => None,
    }
}

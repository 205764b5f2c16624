//! The lanes that were really built, for the report and for a run's floor.

use crate::Site;
use std::collections::BTreeMap;

/// Every pass that gives a loop lanes records them here. They count for all loops inside that one too.
#[derive(Clone, Debug, Default)]
pub struct BuiltLanes {
    /// Some work-items of the range may take no time at all.
    pub skips_items: bool,
    /// `tile` has put the work-items in another order, and so owns any local array.
    pub are_items_reordered: bool,
    items: u32,
    loops: BTreeMap<Site, u32>,
}

impl BuiltLanes {
    /// Notes that `lanes` work-items run at once.
    pub fn record_items(&mut self, lanes: u32) {
        self.items = self.items.max(lanes);
    }

    /// Notes that `lanes` iterations of the nest under the sequential loop at `site` start at once.
    pub fn record_loop(&mut self, site: Site, lanes: u32) {
        let most = self.loops.entry(site).or_default();
        *most = lanes.max(*most);
    }

    pub fn of_items(&self) -> u32 {
        self.items.max(1)
    }

    /// What was recorded for the loop at `site` itself.
    pub fn of_loop(&self, site: Site) -> u32 {
        self.loops.get(&site).copied().unwrap_or(1)
    }

    /// Those of the widest loop.
    pub fn most(&self) -> u32 {
        self.loops.values().copied().fold(self.of_items(), u32::max)
    }
}

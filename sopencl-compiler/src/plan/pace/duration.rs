//! Sums the forecasts of the loops up to the cycles of a launch, with which two plans of a kernel can be compared.
//!
//! A loop takes its iterations times its interval, and its pause. Loops side by side count as if they ran one after
//! another, so that a gain in any of them shows.

use super::{Cycles, Paces};
use crate::dataflow::{LAUNCH, NodeKind, Region};
use crate::plan::Plan;
use crate::{Config, Site};

impl Plan {
    /// From the best case to a middling one. `assumed` gives the iterations of a loop whose length is not known.
    pub fn duration(&self, config: &Config, assumed: &dyn Fn(Site) -> f64) -> Cycles {
        self.inner_cycles(LAUNCH, &self.paces(config), assumed).max(Cycles::exactly(1))
    }

    /// Those of the loops in one iteration of `region`.
    fn inner_cycles(&self, region: Region, paces: &Paces, assumed: &dyn Fn(Site) -> f64) -> Cycles {
        self.flow.regions[region].nodes.iter().fold(Cycles::default(), |sum, node| match node.kind {
            NodeKind::Loop(inner) => sum + self.instance_cycles(inner, paces, assumed),
            _ => sum,
        })
    }

    fn instance_cycles(&self, region: Region, paces: &Paces, assumed: &dyn Fn(Site) -> f64) -> Cycles {
        let (data, pace) = (&self.flow.regions[region], &paces[region]);
        let iterations = assumed(data.site).min(pace.iterations.most).max(pace.iterations.least);
        let interval = match data.is_innermost() {
            true => tempered(pace.interval),
            false => Cycles::exactly(pace.interval.least).max(self.inner_cycles(region, paces, assumed)),
        };
        Cycles::exactly(iterations) * interval + pace.pause.map_or_else(Cycles::default, |pause| tempered(pause.cycles))
    }
}

/// Data is seldom at its worst, so the range ends at the geometric mean of its ends.
fn tempered(Cycles { least, most }: Cycles) -> Cycles {
    Cycles::between(least, if most.is_finite() { (least.max(1.0) * most).sqrt() } else { least })
}

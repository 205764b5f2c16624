//! Swing Modulo Scheduling (Llosa, González, Ayguadé and Valero, 1996) on a plain dependence graph.
//!
//! ```text
//! a ──3──▶ b ──2──▶ c        one multiplier for a and b: ResMII 2
//!          ▲──1, d=1─┘        the cycle b, c: RecMII 3
//!
//! II 3, with a at 0, b at 4 (cycle 3 would meet the next a) and c at 6
//! ```

mod bounds;
mod graph;
mod order;
mod place;
mod stages;
#[cfg(test)]
mod tests;

pub use bounds::Recurrence;
pub use stages::Bias;

use crate::config::tuning::sharing::TRIES_PER_STEP;

/// Operations are numbered so that every edge of distance zero goes from a lower number to a higher one.
#[derive(Clone, Debug, Default)]
pub struct Problem {
    pub operations: Vec<Operation>,
    pub edges: Vec<Edge>,
    /// How many there are. Each serves one operation in a cycle.
    pub resources: usize,
    pub least_ii: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Operation {
    pub usage: Option<Usage>,
    pub bias: Bias,
}

/// An operation takes `resource` for one cycle, `offset` cycles after it starts.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub resource: usize,
    pub offset: u32,
}

/// `to` starts at least `latency` cycles after `from` did `distance` iterations earlier.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub latency: u32,
    pub distance: u32,
}

impl Edge {
    /// The least difference between the two start cycles within one iteration.
    fn gap(&self, ii: u32) -> i64 {
        i64::from(self.latency) - i64::from(self.distance) * i64::from(ii)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Schedule {
    pub ii: u32,
    /// When each operation starts. The earliest is at zero.
    pub cycles: Vec<u32>,
    /// The resource that is in most demand, and its ResMII.
    pub busiest: Option<(usize, u32)>,
    /// The recurrence with the highest RecMII.
    pub tightest: Option<Recurrence>,
}

pub fn schedule(problem: &Problem) -> Schedule {
    let graph = graph::Graph::new(problem);
    let busiest = bounds::busiest_resource(problem);
    let recurrences = bounds::recurrences(&graph);
    let swing = order::swing(&graph, &recurrences);
    let tightest = recurrences.into_iter().next();
    let least = problem.least_ii.max(busiest.map_or(1, |(_, ii)| ii)).max(tightest.as_ref().map_or(1, |r| r.ii));
    // The swing order can box an operation in at every II. Program order cannot, once the II is large enough.
    let plain = order::plain(&graph);
    let mut ii = least;
    loop {
        if let Some(mut cycles) = place::place(&graph, &swing, ii).or_else(|| place::place(&graph, &plain, ii)) {
            stages::shorten_lifetimes(&graph, ii, &mut cycles);
            let first = cycles.iter().copied().min().unwrap_or(0);
            let cycles = cycles.iter().map(|cycle| (cycle - first) as u32).collect();
            return Schedule { ii, cycles, busiest, tightest };
        }
        log::trace!("no schedule of {} operations at II {ii}", problem.operations.len());
        ii += 1 + (ii - least) / TRIES_PER_STEP;
    }
}

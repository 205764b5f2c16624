//! Chooses the fastest counter of a loop over work-items, and the accesses to stage.
//!
//! Each counter along which some access would walk better is tried as the fastest, and the cheapest wins. The costs are
//! guesses at the time of a DRAM, and no result depends on them.

use super::references::{Reference, References, Step};
use super::shape::{Shape, Side};
use crate::config::tuning::tile::{INNER_LOOP_WEIGHT, JUMP_COST, NEAR_COST, STAGED_LOAD_COST, STAGED_STORE_COST};
use crate::ir::{Kernel, Loop, Memory, StmtKind};
use crate::{Config, Site};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

pub struct Planner<'k, 'a> {
    pub kernel: &'k Kernel,
    pub config: &'a Config,
    pub items: &'k Loop,
    pub references: &'a References<'k>,
    /// No loop over work-groups lies around it.
    pub is_outermost: bool,
}

pub struct Plan {
    /// The positions of the counters, the new fastest first.
    pub order: Vec<usize>,
    /// Nothing if the loop stays whole.
    pub shape: Option<Shape>,
    /// How each reference is made.
    pub routes: Vec<Route>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Direct,
    /// Through a tile, in a loop that has this counter as its fastest.
    Staged(usize),
    /// Direct, although it crosses the fastest counter.
    Crossing(Obstacle),
}

/// Why an access cannot be staged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    OrderShows(Site),
    Groups,
    InnerLoop,
    Strips,
    Atomic,
    AddressFromData,
    FollowsWrite,
    PrecedesAccess,
    Budget,
}

impl Plan {
    pub fn changes_nothing(&self) -> bool {
        self.order[0] == 0 && self.shape.is_none()
    }
}

impl<'k> Planner<'k, '_> {
    pub fn plan(&self) -> Plan {
        let candidates = (0..self.items.counters.len()).filter(|&counter| self.may_be_fastest(counter));
        let plans = candidates.map(|fastest| self.plan_along(fastest));
        plans.min_by(|a, b| self.cost(a).total_cmp(&self.cost(b))).expect("the first counter may stay the fastest")
    }

    fn may_be_fastest(&self, counter: usize) -> bool {
        // In `a[4 * x + y]`, `y` will have four steps, and so has work for no more than four lanes.
        let helps = |reference: &Reference<'_>| match (reference.stride(0), reference.stride(counter)) {
            (Some(old), Some(new)) => old.unsigned_abs() / new.unsigned_abs() >= u64::from(self.config.lanes.max(2)),
            (_, new) => new.is_some() && reference.crosses(0),
        };
        // In a group, the lanes must all find work, and go on meeting in different banks of its arrays.
        let trips = self.kernel.values.trips(self.items.counters[counter].bounds());
        let suits_lanes = self.config.lanes == 1
            || !self.references.touches_local_memory
                && trips.map_or(self.is_outermost, |trips| trips >= u64::from(self.config.lanes));
        counter == 0 || self.references.shows_order.is_none() && suits_lanes && self.references.all.iter().any(helps)
    }

    fn plan_along(&self, fastest: usize) -> Plan {
        let mut order: Vec<usize> = (0..self.items.counters.len()).collect();
        let unstaged = |obstacle| self.routes(fastest, Some(obstacle));
        order[..=fastest].rotate_right(1);
        if let Some(site) = self.references.shows_order {
            return Plan { order, shape: None, routes: unstaged(Obstacle::OrderShows(site)) };
        }
        if !self.can_tile() {
            return Plan { order, shape: None, routes: unstaged(Obstacle::Groups) };
        }
        if let Some((shared, along)) = self.shared_operand(&order) {
            order[1..=along].rotate_right(1);
            let shape = Some(self.strips(&order, shared));
            return Plan { order, shape, routes: unstaged(Obstacle::Strips) };
        }
        let mut routes = self.routes(fastest, None);
        if routes.iter().any(|route| matches!(route, Route::Staged(_))) {
            match self.staged_tiles(fastest, &routes) {
                Some(shape) => return Plan { order, shape: Some(shape), routes },
                None => routes = unstaged(Obstacle::Budget),
            }
        }
        let shape = (fastest != 0 && self.config.compute_units > 1).then(|| self.dealt_tiles(&order));
        Plan { order, shape, routes }
    }

    /// A task has no slots with which tiles could overlap.
    fn can_tile(&self) -> bool {
        let values = &self.kernel.values;
        let counts_from_zero =
            self.items.counters.iter().all(|counter| {
                values.as_constant(counter.start) == Some(0) && values.as_constant(counter.step) == Some(1)
            });
        self.is_outermost && counts_from_zero && self.kernel.signature.group != Some([1; 3])
    }

    /// A load that an inner loop sweeps anew for each step of the fastest counter, but that is the same along a slower
    /// one. With it comes the place of that counter in `order`.
    fn shared_operand(&self, order: &[usize]) -> Option<(&Reference<'k>, usize)> {
        let sweeps = |reference: &&Reference<'_>| {
            reference.is_load()
                && reference.steps[order[0]] != Step::Still
                && reference.inner_steps.iter().any(|&step| step != Step::Still)
        };
        self.references.all.iter().filter(sweeps).find_map(|reference| {
            let shares = |&at: &usize| reference.steps[order[at]] == Step::Still;
            let along = (1..order.len()).filter(shares).find(|&at| self.references.use_counter(order[at]))?;
            Some((reference, along))
        })
    }

    /// Stages each crossing access that can be, unless `obstacle` stands in the way of all.
    fn routes(&self, fastest: usize, obstacle: Option<Obstacle>) -> Vec<Route> {
        let all = &self.references.all;
        let mut written = BTreeSet::new();
        let route = |reference: &Reference<'_>| {
            let follows_write = reference.is_load() && written.contains(&reference.access.memory);
            written.extend((!reference.is_load()).then_some(reference.access.memory));
            let crosses = reference.crosses(fastest) && !reference.walks_along_inner_loop();
            let Some((along, _)) = reference.walk().filter(|_| crosses) else { return Route::Direct };
            let obstacle = obstacle.or(self.obstacle(reference)).or(follows_write.then_some(Obstacle::FollowsWrite));
            obstacle.map_or(Route::Staged(along), Route::Crossing)
        };
        let mut routes: Vec<Route> = all.iter().map(route).collect();

        // For each buffer, the route that all its later accesses share, if they are all stores.
        let mut later: BTreeMap<Memory, Option<Route>> = BTreeMap::new();
        for (reference, route) in all.iter().zip(&mut routes).rev() {
            let shared = later.entry(reference.access.memory).or_insert(Some(*route));
            if !reference.is_load() && matches!(route, Route::Staged(_)) && *shared != Some(*route) {
                *route = Route::Crossing(Obstacle::PrecedesAccess);
            }
            *shared = shared.filter(|shared| shared == route && !reference.is_load());
        }
        routes
    }

    fn obstacle(&self, reference: &Reference<'_>) -> Option<Obstacle> {
        match reference.stmt.kind {
            _ if !reference.inner_steps.is_empty() => Some(Obstacle::InnerLoop),
            StmtKind::Atomic { .. } => Some(Obstacle::Atomic),
            _ if reference.access.depends_on(&self.references.from_data) => Some(Obstacle::AddressFromData),
            _ => None,
        }
    }

    fn cost(&self, plan: &Plan) -> f64 {
        let along = |reference: &Reference<'_>, counter: usize| match reference.steps[counter] {
            Step::Still => 0.0,
            Step::Walk(bytes) => (bytes.unsigned_abs() as f64 / f64::from(self.config.bus_bits / 8)).min(JUMP_COST),
            _ if reference.walks_along_inner_loop() => NEAR_COST,
            Step::Unknown if reference.walk().is_none() => NEAR_COST,
            Step::Jump | Step::Unknown => JUMP_COST,
        };
        let cost = |(reference, route): (&Reference<'_>, &Route)| match *route {
            Route::Staged(counter) if reference.is_load() => along(reference, counter) + STAGED_LOAD_COST,
            Route::Staged(counter) => along(reference, counter) + STAGED_STORE_COST,
            _ if reference.inner_steps.is_empty() => along(reference, plan.order[0]),
            _ => along(reference, plan.order[0]) * INNER_LOOP_WEIGHT,
        };
        self.references.all.iter().zip(&plan.routes).map(cost).sum()
    }

    /// What the report says of `plan`, for the loop at `site`.
    pub fn notes(&self, plan: &Plan, site: Site) -> Vec<String> {
        let mut notes = Vec::new();
        if plan.order[0] != 0 {
            notes.push(format!(
                "{site}: interchanged, so that dimension {} runs fastest",
                self.dimension(plan.order[0])
            ));
        }
        if let Some(Shape { sides, .. }) = &plan.shape {
            let extents = sides.iter().enumerate().filter(|&(counter, _)| self.references.use_counter(counter));
            let extents: Vec<String> = extents.map(|(_, side)| side.to_string()).collect();
            notes.push(match sides[plan.order[0]] {
                width if sides.contains(&Side::Whole) => format!("{site}: runs in strips of {width} work-items across"),
                _ => format!("{site}: runs in tiles of {} work-items", extents.join(" × ")),
            });
        }
        for (reference, route) in self.references.all.iter().zip(&plan.routes) {
            let name = &self.kernel.memories[reference.access.memory].name;
            let site = reference.stmt.site;
            notes.extend(match route {
                Route::Direct => None,
                Route::Staged(_) => Some(format!("{site}: `{name}` is staged through a tile on the chip")),
                Route::Crossing(why) => Some(format!("{site}: `{name}` is crossed, with no tile because {why}")),
            });
        }
        notes
    }

    /// The dimension of the range that a counter stands for. Those in which a fixed group has one work-item have none.
    fn dimension(&self, counter: usize) -> usize {
        let group = self.kernel.signature.group.filter(|_| !self.is_outermost);
        (0..3).filter(|&dimension| group.is_none_or(|sizes| sizes[dimension] > 1)).nth(counter).unwrap_or(counter)
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OrderShows(site) => write!(f, "the atomic operation at {site} may show the order of work-items"),
            Self::Groups => f.write_str("the kernel keeps its own work-groups"),
            Self::InnerLoop => f.write_str("the access is in an inner loop"),
            Self::Strips => f.write_str("the order suits the inner loops"),
            Self::Atomic => f.write_str("the access is atomic"),
            Self::AddressFromData => f.write_str("its address or its check depends on loaded data"),
            Self::FollowsWrite => f.write_str("the load follows a write to the same buffer"),
            Self::PrecedesAccess => f.write_str("another access to the buffer follows the store"),
            Self::Budget => f.write_str("none fits the RAM: raise cache_bytes, or use fewer lanes"),
        }
    }
}

//! Chooses how wide the RAM of each walk and each gathered store is.
//!
//! A RAM as wide as a 128-bit bus takes four block RAMs, however little it holds. A slow stream can do with narrower
//! *pieces*, but a line then keeps the bus for a cycle for each of its pieces. So each stream gets the narrowest piece
//! with which it has the bus for a small share of the time, or with which all streams together leave it half idle.

use crate::Config;
use crate::config::tuning::walks::{
    LIKELY_ITERATIONS, LONG_RUN_ITERATIONS, NARROWEST_PIECE_BYTES, SHARE_BESIDE_A_GATHER, SHARE_OF_ALL, SHARE_OF_ONE,
};
use crate::dataflow::{Dataflow, LAUNCH, NodeKind, Obstacle, Region, RegionData, Route};
use cranelift_entity::SecondaryMap;
use hdl_lib::memory::gather::GatherShape;
use hdl_lib::memory::walk::{Rings, WalkShape};

pub(in crate::dataflow) fn choose(flow: &mut Dataflow, config: &Config) {
    let bus = config.bus();
    let line_bytes = bus.bits / 8;
    let periods = periods(flow, config);
    let units = f64::from(config.compute_units / bus.masters);
    let rate = |region: Region, bytes: f64| units * bytes / periods[region];
    let total: f64 = flow.regions.iter().skip(1).map(|(region, data)| rate(region, traffic(data, line_bytes))).sum();
    let share_of_one = if has_gather(flow, config) { SHARE_BESIDE_A_GATHER } else { SHARE_OF_ONE };
    for (region, data) in flow.regions.iter_mut() {
        let site = data.site;
        let narrowest = |bytes: f64, suits: &dyn Fn(u32) -> bool| {
            let least = (rate(region, bytes) / share_of_one).min(total / SHARE_OF_ALL);
            let mut widths = (NARROWEST_PIECE_BYTES.ilog2()..line_bytes.ilog2()).map(|power| 1 << power);
            let piece = widths.find(|&piece| f64::from(piece) >= least && suits(piece)).unwrap_or(line_bytes);
            log::debug!("{site}: {:.2} of {total:.2} bytes a cycle, in pieces of {piece}", rate(region, bytes));
            piece
        };
        for shape in data.head.iter_mut().flat_map(|head| &mut head.walks).map(|walk| &mut walk.shape) {
            let holds_rows =
                |piece_bytes| Rings::new(&WalkShape { piece_bytes, ..shape.clone() }, bus).holds_all_rows();
            let suits = |piece| holds_rows(piece) || !holds_rows(line_bytes);
            shape.piece_bytes = narrowest(fetched(shape, line_bytes), &suits);
        }
        for node in &mut data.nodes {
            let NodeKind::Buffer(access) = &mut node.kind else { continue };
            let Route::Gathered(gathering) = &mut access.route else { continue };
            let shape = gathering.shape;
            let suits = |piece_bytes| GatherShape { piece_bytes, ..shape }.suits();
            gathering.shape.piece_bytes = narrowest((shape.step * shape.element_bytes).into(), &suits);
        }
    }
}

/// Whether an innermost loop jumps about in a buffer that no cache holds. The bus then sets the pace.
fn has_gather(flow: &Dataflow, config: &Config) -> bool {
    let loops = flow.regions.values().skip(1).filter(|data| data.is_innermost());
    loops.flat_map(|data| &data.nodes).any(|node| match &node.kind {
        NodeKind::Buffer(access) => {
            matches!(flow.patterns[access.pattern].motions.first(), Some(None))
                && flow.reach(access) > u64::from(config.cache_bytes)
        }
        _ => false,
    })
}

/// The likely cycles from one iteration of each loop to the next, in the mean over the loop around it.
fn periods(flow: &Dataflow, config: &Config) -> SecondaryMap<Region, f64> {
    let mut periods = SecondaryMap::with_default(f64::from(config.target_ii));
    let loops = || flow.regions.iter().filter_map(|(region, data)| Some((region, data.head.as_ref()?, data.parent?)));
    for (region, head, parent) in loops().rev() {
        let likely = head.most_iterations.unwrap_or(u64::MAX).min(LIKELY_ITERATIONS);
        let iterations = head.constant_iterations(&flow.values).unwrap_or(likely);
        periods[parent] = periods[parent].max(iterations as f64 * periods[region]);
    }
    // A short loop rests while a longer one beside it runs.
    for (region, head, parent) in loops().filter(|&(.., parent)| parent != LAUNCH) {
        let most = head.most_iterations.unwrap_or(u64::MAX).max(1);
        periods[region] = periods[region].max(periods[parent] / most as f64);
    }
    periods
}

/// The bytes that one iteration may move. An access that is not ahead of its loop may take a line each time.
fn traffic(data: &RegionData, line_bytes: u32) -> f64 {
    let of_node = |kind: &NodeKind| match kind {
        NodeKind::Buffer(access) => match access.route {
            Route::Tap { .. } | Route::Cursor { walk: Some(_), .. } | Route::OnDemand(Obstacle::Still) => 0,
            Route::Gathered(gathering) => gathering.shape.step * gathering.shape.element_bytes,
            Route::Cursor { walk: None, .. } | Route::OnDemand(_) => line_bytes,
        },
        _ => 0,
    };
    let walks = data.head.iter().flat_map(|head| &head.walks).map(|walk| fetched(&walk.shape, line_bytes));
    walks.chain(data.nodes.iter().map(|node| of_node(&node.kind).into())).sum()
}

/// The bytes that a walk fetches for each iteration. Each run takes about one line more than it needs.
fn fetched(shape: &WalkShape, line_bytes: u32) -> f64 {
    let step = shape.step.unsigned_abs();
    let iterations = (shape.longest_span / step).saturating_add(1);
    // Long runs count as endless, so that a rate of whole bytes stays whole.
    let is_short = !shape.has_one_run && iterations < LONG_RUN_ITERATIONS;
    step as f64 * f64::from(shape.element_bytes)
        + if is_short { f64::from(line_bytes) / iterations as f64 } else { 0.0 }
}

//! What the report says of each access to a buffer: the pattern that was seen, what serves it, and why nothing better
//! does.

use crate::analysis::Pattern;
use crate::dataflow::{Action, BufferAccess, Course, Gathering, NoStream, NodeKind, Obstacle, Region, Route, Walk};
use crate::ir::Memory;
use crate::plan::Plan;
use crate::{Config, Site};
use hdl_lib::memory::walk::Rings;
use std::collections::{BTreeMap, HashSet};

/// Why each buffer has its service, and a sentence for each kind of access to it. Those of one line that would read
/// the same are given once.
pub(super) fn describe(plan: &Plan, config: &Config) -> BTreeMap<Memory, Vec<String>> {
    let mut described: BTreeMap<Memory, Vec<String>> = BTreeMap::new();
    described.extend(plan.reasons.iter().map(|(&memory, &reason)| (memory, vec![reason.into()])));
    let mut seen = HashSet::new();
    for (region, data) in &plan.flow.regions {
        for node in &data.nodes {
            let NodeKind::Buffer(access) = node.kind else { continue };
            let sentence = sentence(plan, config, region, node.site, access);
            if seen.insert((access.memory, sentence.clone())) {
                described.entry(access.memory).or_default().push(sentence);
            }
        }
    }
    described
}

fn sentence(plan: &Plan, config: &Config, region: Region, site: Site, access: BufferAccess) -> String {
    let action = match access.action {
        Action::Read => "load",
        Action::Write => "store",
        Action::Update(_) => "atomic",
    };
    let service = match access.route {
        Route::Tap { walk, .. } => {
            let head = plan.flow.regions[region].head.as_ref().expect("a walk is in a loop");
            format!("; {}", fetched(plan, config, region, &head.walks[walk]))
        }
        Route::Cursor { walk, .. } => {
            let head = plan.flow.regions[region].head.as_ref().expect("a cursor is in a loop");
            let source = walk.map(|walk| fetched(plan, config, region, &head.walks[walk]));
            let source = source.unwrap_or("the stream starts anew whenever its loop does".into());
            return format!("The load at {site} is read from a stream at a cursor; {source}.");
        }
        Route::Gathered(Gathering { course: Course::Cursor, .. }) => {
            return format!("The store at {site} follows a cursor; gathered into bursts.");
        }
        Route::Gathered(Gathering { course: Course::Backward, .. }) => {
            "; turned round, and gathered into bursts".into()
        }
        Route::Gathered(Gathering { is_sorted: false, .. }) => "; gathered into bursts".into(),
        Route::Gathered(_) => "; sorted by row, and gathered into bursts".into(),
        Route::OnDemand(obstacle) => why_not(obstacle, access.action).map_or(String::new(), |why| format!("; {why}")),
    };
    format!("The {action} at {site} {}{service}.", motion(&plan.flow.patterns[access.pattern], access.element_bits / 8))
}

fn motion(pattern: &Pattern, word_bytes: u32) -> String {
    match pattern.motions.first().map(|motion| motion.as_ref().map(|motion| motion.stride.as_constant())) {
        None => "runs once in a launch".into(),
        Some(None) => "has no stride".into(),
        Some(Some(None)) => "has a stride that only a launch knows".into(),
        Some(Some(Some(0))) => "stays in place along its loop".into(),
        Some(Some(Some(stride))) => {
            let bytes = stride.unsigned_abs() * u64::from(word_bytes);
            format!(
                "steps {} by {bytes} byte{}",
                if stride < 0 { "back" } else { "on" },
                if bytes == 1 { "" } else { "s" }
            )
        }
    }
}

fn fetched(plan: &Plan, config: &Config, region: Region, walk: &Walk) -> String {
    let shape = plan.walk_shape(region, walk);
    let rings = Rings::new(&shape, config.bus());
    let kib = rings.bytes().div_ceil(1 << 10);
    let generator = format!("an address generator fetches it ahead in bursts of {}", rings.block_lines);
    match (shape.rows(), shape.contexts) {
        (1, 1) => format!("{generator}, into a ring of {kib} KiB"),
        (1, contexts) => format!("{generator}, into {kib} KiB of rings for {contexts} rows in turn"),
        (rows, _) if rings.holds_all_rows() => {
            format!("{generator}, into {kib} KiB of line buffers for {rows} rows")
        }
        (rows, _) => format!(
            "{generator}, into {kib} KiB of line buffers for {rows} rows of up to {} bytes. Longer rows are fetched \
             {rows} times, unless cache_bytes is raised",
            rings.buffered_span * u64::from(shape.element_bytes)
        ),
    }
}

/// Nothing where the access or its pattern says why.
fn why_not(obstacle: Obstacle, action: Action) -> Option<String> {
    let reason = match obstacle {
        _ if matches!(action, Action::Update(_)) => return None,
        Obstacle::Once | Obstacle::Still => return None,
        Obstacle::Cursor(refusal) => return Some(format!("no stream at a cursor, as {}", no_stream(refusal))),
        Obstacle::Irregular => "its addresses are not known before its loop starts",
        Obstacle::LongStride => "it may skip words of the bus",
        Obstacle::Uneven => "its steps do not fill the words of the bus in order",
        Obstacle::Exit => "data decides when its loop ends",
        Obstacle::Ragged => "its rows are short or differ in length",
        Obstacle::Awaited => "other accesses of its loop wait for it",
        Obstacle::FollowsStore => "it may read what its loop has stored",
        Obstacle::Reuse => "later iterations may come back to the same words",
        Obstacle::ManyLoads => "its loop has too many loads of this buffer",
        Obstacle::Starving => "it must reach memory even if no more beats come",
        Obstacle::OrderingPoint => "all accesses to this buffer must keep their order",
        Obstacle::Card => "a card's banks serve single words",
    };
    Some(format!("{}, as {reason}", if action == Action::Read { "no address generator" } else { "not gathered" }))
}

fn no_stream(refusal: NoStream) -> &'static str {
    match refusal {
        NoStream::Jumps => "its index may move both ways, or far in one iteration",
        NoStream::Mixed => "its index is not a constant multiple of one carried value, plus an offset that holds still",
        NoStream::Wraps => "its cursor may wrap around",
        NoStream::Written => "its loop writes the buffer too",
        NoStream::Interleaved => "several instances of its loop take turns",
        NoStream::Needless => "its cursor does not wait for it",
        NoStream::Card => "a card's banks serve single words",
    }
}

//! Holds a design to its `#[ii(n)]` attributes.
//!
//! The passes keep a loop's site, so a promise is about the loops that have its site in the end. It is kept if the best
//! case of their interval is, as no compiler can rule out a miss or a match of addresses that data decides.
//!
//! | the loop was | the promise is about |
//! | --- | --- |
//! | split, or copied into several callers | each piece |
//! | innermost, and moved outwards or merged with the loop around it | the loops that are now innermost there |
//! | unrolled by `k`, or given `k` lanes in a sequential nest | `k` iterations at once, which have `k` times the cycles |
//! | unrolled whole | nothing, as it is now part of one iteration of the loop around it |

use super::loops::{Explainer, copied};
use crate::dataflow::Region;
use crate::dataflow::timing::Timings;
use crate::interface::signature::Promise;
use crate::ir::{Form, Kernel, Loop, LoopKind, Stmt, StmtKind, Unroll, walk};
use crate::plan::Plan;
use crate::{Config, Error, ErrorKind, Result, Site};

/// Rounding must not break a promise.
const SLACK: f64 = 1e-6;

/// `stages` begins with the kernel as the front end gave it.
pub(crate) fn check(stages: &[(&'static str, Kernel)], plan: &Plan, config: &Config, timings: &Timings) -> Result<()> {
    let promises = &plan.flow.signature.promises;
    let mut work_item_forms = stages.iter().map(|(_, kernel)| kernel).filter(|kernel| kernel.form == Form::WorkItem);
    let (Some(unrolled), false) = (work_item_forms.next_back(), promises.is_empty()) else { return Ok(()) };
    let paces = plan.paces(config);
    for &Promise { site, cycles } in promises {
        let allowed = f64::from(cycles) * f64::from(copies(&stages[0].1, site));
        for region in regions(plan, &unrolled.body, site) {
            let pace = &paces[region];
            if pace.interval.least > allowed * f64::from(plan.flow.lanes(region)) + SLACK {
                let explainer = Explainer { plan, config, timings, region };
                let mut lines = explainer.limit(pace, &pace.limits[0]);
                if lines.is_empty() {
                    lines.push("limited by the iterations of its inner loop".into());
                }
                let message =
                    format!("`#[ii({cycles})]` is not met: the loop has II {}, {}", pace.interval, lines.join("; "));
                return Err(Error::at(ErrorKind::Unsupported, site, message));
            }
        }
    }
    Ok(())
}

/// How many iterations of the loop at `site` were unrolled into one.
fn copies(written: &Kernel, site: Site) -> u32 {
    let mut copies = 1;
    walk(&written.body, &mut |stmt| {
        if let StmtKind::Loop(Loop { kind: LoopKind::Sequential(Unroll::By(factor)), .. }) = stmt.kind
            && stmt.site == site
        {
            copies = copies.max(factor);
        }
    });
    copies
}

/// The regions that run the iterations of the loops at `site` in `body`, which is the kernel's after unrolling.
fn regions(plan: &Plan, body: &[Stmt], site: Site) -> Vec<Region> {
    let flow = &plan.flow;
    let is_at = |region: Region, site: Site| flow.label(region) == "loop" && flow.regions[region].site == site;
    let is_left = |site: Site| flow.regions.keys().any(|region| is_at(region, site));
    let mut found = Vec::new();
    let mut loops = Vec::new();
    walk(body, &mut |stmt| loops.extend(matches!(stmt.kind, StmtKind::Loop(_)).then_some(stmt)));
    let inside = |outer: &Stmt, is_wanted: &dyn Fn(&Stmt) -> bool| {
        let StmtKind::Loop(repeat) = &outer.kind else { return false };
        let mut is_found = false;
        walk(&repeat.body, &mut |stmt| is_found |= is_wanted(stmt));
        is_found
    };
    for &stmt in loops.iter().filter(|stmt| stmt.site == site) {
        if inside(stmt, &|inner| matches!(inner.kind, StmtKind::Loop(_))) {
            found.extend(flow.regions.keys().filter(|&region| is_at(region, site)));
            continue;
        }
        // A loop comes before those in it, so the last that holds it is the nearest.
        let holds_it =
            |outer: &&&Stmt| std::ptr::eq(**outer, stmt) || inside(outer, &|inner| std::ptr::eq(inner, stmt));
        let Some(home) = loops.iter().rev().filter(holds_it).find(|outer| is_left(outer.site)) else { continue };
        let is_there = |&region: &Region| {
            flow.regions[region].is_innermost()
                && if home.site == site {
                    flow.nest(region).any(|outer| is_at(outer, site))
                } else {
                    is_at(region, home.site)
                }
        };
        found.extend(flow.regions.keys().filter(is_there));
    }
    // The loops that bring a buffer onto the chip and back have the site of the loop that needs it there.
    if found.iter().any(|&region| copied(plan, region).is_none()) {
        found.retain(|&region| copied(plan, region).is_none());
    }
    found
}

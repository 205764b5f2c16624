//! Runs a contraction, such as a matrix product or a convolution, on an array of lanes that is fed from tiles.
//!
//! ```text
//! loop (i) loop (j)                       tiled (j0) (i0)
//!   s = loop (k) (s = 0)                    loop (k0)
//!     next s + a[i][k] * b[k][j]    =>        fill a tile of a; fill a tile of b
//!   store c[i][j], s                          the array: 4 × 4 sums take 8 steps each in a cycle
//!                                           the epilogue: store the tile of c
//! ```
//!
//! `survey.rs` finds the nests. In each, `nest.rs` finds the loops, `step.rs` what the lanes compute, and `transfer.rs`
//! what feeds them. `search.rs` picks a shape by `model.rs`, and `build.rs` builds it.
//!
//! **Why it is right.** The band's iterations are independent, so their parts may mix in any order. Each keeps its own:
//! its sums take their steps in order, and all its stores are in the epilogue, in order. Only loads move ahead, and none
//! that follows a store to its memory. A load may run where the program would not, but only if it is in range. Every
//! check that can fail is made for the same values as before, and for no others.

mod area;
mod array;
mod build;
mod checks;
mod contraction;
mod fold;
mod model;
mod nest;
mod rows;
mod search;
mod shape;
mod slope;
mod step;
mod sums;
mod survey;
mod sweep;
mod tiles;
mod transfer;

use super::lanes::BuiltLanes;
use super::rewrite::{Pass, Rewriter, rewrite};
use crate::Config;
use crate::ir::{Kernel, LoopKind, Stmt, StmtKind};
use nest::Nest;
use shape::Shape;
use survey::{Array, Survey};

/// Whether these settings allow arrays. A card paces and splits the outermost loop, and compute units share it.
pub fn is_wanted(config: &Config) -> bool {
    config.lanes > 1 && config.compute_units == 1 && config.on_card.card.is_none()
}

/// Gives nothing if no nest gets an array. Adds to `notes`, for the report, what it did and what it could not do.
pub fn run(kernel: &Kernel, config: &Config, notes: &mut Vec<String>, built: &mut BuiltLanes) -> Option<Kernel> {
    if !is_wanted(config) {
        return None;
    }
    let mut attempt = |kernel: &Kernel| {
        let plain = Survey::of(kernel, config);
        let flagged = (!plain.unplaced.is_empty()).then(|| checks::flag(kernel, &plain.unplaced));
        let better = flagged.as_ref().map(|kernel| Survey::of(kernel, config)).filter(|it| it.nests() > plain.nests());
        apply(better.unwrap_or(plain), config, built)
    };
    let in_rows = rows::split(kernel).map(|kernel| attempt(&kernel)).filter(|(changed, _)| changed.is_some());
    let (changed, found) = in_rows.unwrap_or_else(|| attempt(kernel));
    found.iter().for_each(|note| log::debug!("{note}"));
    notes.extend(found);
    changed
}

/// The kernel with its arrays, if it has any, and the notes on them.
fn apply(survey: Survey<'_>, config: &Config, built: &mut BuiltLanes) -> (Option<Kernel>, Vec<String>) {
    let Survey { kernel, arrays, notes: mut found, .. } = survey;
    for Array { phases, shape, .. } in &arrays {
        let first = &phases[0].nest;
        log::debug!("{}: transfers move {:?} elements a cycle", first.site(), shape.widths);
        found.push(describe(first, shape, config));
        found.extend(
            phases[1..].iter().map(|it| format!("{}: shares the systolic array of {}", it.nest.site(), first.site())),
        );
        for nest in phases.iter().map(|phase| &phase.nest) {
            match nest.band[0].0.kind {
                LoopKind::Items => built.record_items(shape.lanes()),
                _ => built.record_loop(nest.site(), shape.lanes()),
            }
        }
    }
    ((!arrays.is_empty()).then(|| rewrite(kernel, &mut Replace(&arrays))), found)
}

/// Puts each array in the place of its nests.
struct Replace<'a, 'k>(&'a [Array<'k>]);

impl<'k> Pass<'k> for Replace<'_, 'k> {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let is_it = |other: &Stmt| std::ptr::eq(other, stmt) && matches!(stmt.kind, StmtKind::Loop(_));
        match self.0.iter().find(|array| array.stmts.iter().any(is_it)) {
            // What lies between the nests has been copied by the last one.
            Some(array) if array.stmts.last().is_some_and(is_it) => build::build(r, &array.phases, &array.shape),
            Some(_) => {}
            None => self.copy(r, stmt),
        }
    }
}

fn describe(nest: &Nest<'_>, shape: &Shape, config: &Config) -> String {
    let wide = shape.sides.iter().enumerate().filter(|(_, side)| side.lanes > 1);
    let lanes = Vec::from_iter(wide.map(|(at, side)| format!("{} along {}", side.lanes, nest.name(at)))).join(" × ");
    let tile = Vec::from_iter(shape.sides.iter().map(|side| side.length.to_string())).join(" × ");
    let unused = if shape.lanes() < config.lanes { "; more would wait for the bus, or save too little" } else { "" };
    format!(
        "{}: runs on a systolic array of {} lanes ({lanes}), in tiles of {tile}{unused}",
        nest.site(),
        shape.lanes()
    )
}

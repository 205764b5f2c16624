//! The estimated area of each module, as a tree that unfolds.

use super::{TaskView, number, percent, place, prose};
use crate::dataflow::Dataflow;
use crate::report::Report;
use crate::report::fit::{self, RESOURCES};
use crate::system::accelerator::Accelerator;
use cranelift_entity::{EntityRef, SecondaryMap};
use hdl_lib::estimate::estimate_by_scope;
use hdl_lib::netlist::{Netlist, Scope};
use hdl_lib::target::Area;
use maud::{Markup, html};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A part starts unfolded if it has more than one in this many of all LUTs.
const OPEN_SHARE: u32 = 4;

struct Tree<'a> {
    netlist: &'a Netlist,
    flow: &'a Dataflow,
    children: SecondaryMap<Scope, Vec<Scope>>,
    /// With the children's.
    areas: SecondaryMap<Scope, Area>,
}

pub(super) fn section(Accelerator { netlist, .. }: &Accelerator, report: &Report, tasks: &[TaskView<'_>]) -> Markup {
    let areas = estimate_by_scope(netlist, report.target);
    let mut tree = Tree { netlist, flow: tasks[0].flow(), children: SecondaryMap::new(), areas };
    for (scope, parent) in netlist.scopes.iter().rev().filter_map(|(scope, data)| Some((scope, data.parent?))) {
        tree.areas[parent] = tree.areas[parent] + tree.areas[scope];
        tree.children[parent].push(scope);
    }
    html! {
        p.muted {
            "Estimated with no tool; " code { "design.synthesize(target)" } " measures it. "
            "Each part includes those under it, and is rounded by itself."
        }
        .card.scroll { .parts {
            .part.muted { span { "module" } span {} @for resource in RESOURCES { span { (resource) } } }
            (tree.part(&[Scope::new(0)], 0))
        } }
        @for task in tasks {
            @for (heading, lines) in [("Large units", &task.report.units), ("Macro units", &task.report.macro_units)] {
                @if !lines.is_empty() {
                    h3 { (heading) @if !task.is_alone { " of " (task.report.title) } }
                    ul { @for line in lines { li { (prose(task.flow(), line)) } } }
                }
            }
        }
    }
}

/// Nothing if the design fits.
pub fn warning(flow: &Dataflow, report: &Report) -> Markup {
    html! {
        @if !report.shortages.is_empty() {
            .card.warning {
                h3 { "The design does not fit the " (report.target) }
                @for shortage in &report.shortages {
                    p { (shortage.summary) }
                    ul { @for part in &shortage.parts { li { (prose(flow, part)) } } }
                }
                @if let Some(sentence) = fit::larger_device(report.target, report.area) { p { (prose(flow, &sentence)) } }
            }
        }
    }
}

impl Tree<'_> {
    /// One row for `scopes`, which have one name and one line, and the rows under it.
    fn part(&self, scopes: &[Scope], depth: u32) -> Markup {
        let data = &self.netlist.scopes[scopes[0]];
        let area = self.area(scopes);
        let whole = self.areas[Scope::new(0)];
        let row = html! {
            span.name style={ "padding-left:" (depth.min(12)) "em" } title=(data.comment) {
                @if scopes.len() > 1 { (scopes.len()) " × " }
                (data.name) " " span.muted { (data.site.map(|site| place(self.flow, site)).unwrap_or_default()) }
            }
            span.bar { i.integer style={ "width:" (percent(area.luts, whole.luts)) } {} }
            @for amount in area.amounts() { span { @if amount > 0 { (number(amount)) } } }
        };
        let groups = self.groups(scopes);
        html! {
            @if groups.is_empty() { .part { (row) } } @else {
                details open[area.luts > whole.luts / OPEN_SHARE] {
                    summary.part { (row) }
                    @for group in &groups { (self.part(group, depth + 1)) }
                }
            }
        }
    }

    /// The children that take any area, by name and line, the largest first.
    fn groups(&self, scopes: &[Scope]) -> Vec<Vec<Scope>> {
        let mut groups: BTreeMap<_, Vec<Scope>> = BTreeMap::new();
        for &child in scopes.iter().flat_map(|&scope| &self.children[scope]) {
            let data = &self.netlist.scopes[child];
            groups.entry((&data.name, data.site)).or_default().push(child);
        }
        let mut groups: Vec<_> = groups.into_values().filter(|group| self.area(group) != Area::default()).collect();
        groups.sort_by_cached_key(|group| Reverse(self.area(group).amounts()));
        groups
    }

    fn area(&self, scopes: &[Scope]) -> Area {
        scopes.iter().map(|&scope| self.areas[scope]).sum()
    }
}

//! Chooses a site for each DSP block before nextpnr places the rest.
//!
//! DSP blocks lie in a few rows, far apart. Once a design needs most of them, nextpnr's placers deal them out with
//! little regard for what they share, and the wires between them are more than the device has. So this finds the
//! *groups* of blocks that share an operand, or whose results meet, and anneals the blocks over the sites until each
//! group lies close together. The other cells then follow them.

use crate::tuning::floorplan::{HEAVIEST_GROUP, LARGEST_GROUP, LONG_SPAN, MOVES_FOR_A_BLOCK, TEMPERATURES};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde_json::{Map, Value, json};
use std::collections::{BTreeMap, HashMap};

const DSP: &str = "MULT18X18D";
const FLIP_FLOP: &str = "TRELLIS_FF";
/// Wires are not followed through these, as they can lie anywhere between their neighbours.
const BLOCKS: [&str; 3] = [DSP, "DP16KD", "PDPW16KD"];

/// A design of nothing but `count` DSP blocks. Once nextpnr has placed it, it lists the device's sites.
pub(super) fn survey(count: u32) -> Value {
    let block = |number: u32| (number.to_string(), json!({ "type": DSP, "connections": {}, "port_directions": {} }));
    json!({ "modules": { "top": { "cells": Map::from_iter((0..count).map(block)) } } })
}

/// Ties each DSP block in Yosys's `module` to one of the sites in the placed `survey`.
pub(super) fn fix_blocks(module: &mut Value, survey: &Value) -> Option<()> {
    let placed = survey["modules"]["top"]["cells"].as_object()?.values().filter(|cell| cell["type"] == DSP);
    let mut sites: Vec<Site<'_>> =
        placed.map(|cell| Site::named(cell["attributes"]["NEXTPNR_BEL"].as_str()?)).collect::<Option<_>>()?;
    sites.sort();
    let mut cells: Vec<&mut Value> = module["cells"].as_object_mut()?.values_mut().collect();
    let groups = groups(&cells.iter().map(|cell| &**cell).collect::<Vec<_>>());
    cells.retain(|cell| cell["type"] == DSP);
    for (cell, site) in cells.into_iter().zip(anneal(&groups, sites)) {
        cell["attributes"]["BEL"] = site.name.into();
    }
    Some(())
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Site<'a> {
    y: u32,
    x: u32,
    name: &'a str,
}

impl<'a> Site<'a> {
    /// From a name such as `X4/Y10/MULT18_0`.
    fn named(name: &'a str) -> Option<Self> {
        let (x, rest) = name.strip_prefix('X')?.split_once("/Y")?;
        Some(Self { x: x.parse().ok()?, y: rest.split_once('/')?.0.parse().ok()?, name })
    }
}

struct Group {
    /// DSP blocks, numbered in the order of the cells.
    blocks: Vec<usize>,
    /// About the wires that join them.
    weight: u32,
}

impl Group {
    fn cost(&self, sites: &[Site<'_>]) -> f64 {
        let (mut left, mut right, mut top, mut bottom) = (u32::MAX, 0, u32::MAX, 0);
        for &block in &self.blocks {
            let Site { x, y, .. } = sites[block];
            (left, right, top, bottom) = (left.min(x), right.max(x), top.min(y), bottom.max(y));
        }
        let span = f64::from(right - left + bottom - top);
        f64::from(self.weight) * span * (1.0 + span / LONG_SPAN)
    }
}

/// The blocks that one flip-flop feeds are a group, and so are those that feed it.
fn groups(cells: &[&Value]) -> Vec<Group> {
    let nets = |cell: &Value, direction: &str| -> Vec<u64> {
        let ports = cell["connections"].as_object().into_iter().flatten();
        let ports = ports.filter(|(port, _)| cell["port_directions"][port] == direction);
        ports.flat_map(|(_, bits)| bits.as_array().into_iter().flatten().filter_map(Value::as_u64)).collect()
    };
    let driven = |(at, &cell): (usize, &&Value)| nets(cell, "output").into_iter().map(move |net| (net, at));
    let drivers: HashMap<u64, usize> = cells.iter().enumerate().flat_map(driven).collect();
    let (mut readers, mut sources) = (vec![Vec::new(); cells.len()], vec![Vec::new(); cells.len()]);
    for (reader, cell) in cells.iter().enumerate() {
        for &driver in nets(cell, "input").iter().filter_map(|net| drivers.get(net)) {
            readers[driver].push(reader);
            sources[reader].push(driver);
        }
    }

    let kinds: Vec<&str> = cells.iter().map(|cell| cell["type"].as_str().unwrap_or_default()).collect();
    let is_block: Vec<bool> = kinds.iter().map(|kind| BLOCKS.contains(kind)).collect();
    let mut weights: BTreeMap<Vec<usize>, u32> = BTreeMap::new();
    for neighbours in [readers, sources] {
        let mut reached_by: Vec<Vec<usize>> = vec![Vec::new(); cells.len()];
        for (block, start) in (0..cells.len()).filter(|&at| kinds[at] == DSP).enumerate() {
            let mut pending = neighbours[start].clone();
            while let Some(at) = pending.pop() {
                if !is_block[at] && reached_by[at].last() != Some(&block) {
                    reached_by[at].push(block);
                    pending.extend(&neighbours[at]);
                }
            }
        }
        for (blocks, &kind) in reached_by.into_iter().zip(&kinds) {
            if kind == FLIP_FLOP && (2..=LARGEST_GROUP).contains(&blocks.len()) {
                *weights.entry(blocks).or_default() += 1;
            }
        }
    }
    weights.into_iter().map(|(blocks, weight)| Group { blocks, weight: weight.min(HEAVIEST_GROUP) }).collect()
}

/// Reorders `sites`, so that the first is for the first block, and so on.
fn anneal<'a>(groups: &[Group], mut sites: Vec<Site<'a>>) -> Vec<Site<'a>> {
    let mut groups_of: Vec<Vec<&Group>> = vec![Vec::new(); sites.len()];
    groups.iter().for_each(|group| group.blocks.iter().for_each(|&block| groups_of[block].push(group)));
    let mut random = StdRng::seed_from_u64(1);
    let moves = MOVES_FOR_A_BLOCK * sites.len() as u32;
    let [hot, cold] = TEMPERATURES;
    for step in 0..moves {
        let temperature = hot * (cold / hot).powf(f64::from(step) / f64::from(moves));
        let [a, b] = [(); 2].map(|()| random.random_range(0..sites.len()));
        // A group that has both counts twice, but keeps its cost.
        let cost = |sites: &[Site<'_>]| groups_of[a].iter().chain(&groups_of[b]).map(|it| it.cost(sites)).sum::<f64>();
        let before = cost(&sites);
        sites.swap(a, b);
        if random.random::<f64>() >= ((before - cost(&sites)) / temperature).exp() {
            sites.swap(a, b);
        }
    }
    sites
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Blocks 0 and 3 share an operand, as do 1 and 4. The results of 2 and 5 meet. The sites lie in three far pairs.
    #[test]
    fn blocks_that_share_an_operand_or_a_sum_lie_side_by_side() {
        let cell = |kind: &str, inputs: &[u64], output: u64| {
            let directions = json!({ "A": "input", "Z": "output" });
            json!({ "type": kind, "port_directions": directions, "connections": { "A": inputs, "Z": [output] } })
        };
        let mut module = json!({});
        for block in 0..6 {
            module["cells"][format!("block{block}")] = cell(DSP, &[10 + block % 3], 20 + block);
        }
        module["cells"]["x"] = cell(FLIP_FLOP, &[], 10);
        module["cells"]["y"] = cell(FLIP_FLOP, &[], 11);
        module["cells"]["adder"] = cell("CCU2C", &[22, 25], 30);
        module["cells"]["sum"] = cell(FLIP_FLOP, &[30], 31);
        let mut placed = survey(6);
        for (number, x) in [4, 5, 60, 61, 120, 121].into_iter().enumerate() {
            placed["modules"]["top"]["cells"][number.to_string()]["attributes"]["NEXTPNR_BEL"] =
                format!("X{x}/Y10/MULT18_{}", x % 2).into();
        }

        fix_blocks(&mut module, &placed).unwrap();
        let column = |block: u64| {
            Site::named(module["cells"][format!("block{block}")]["attributes"]["BEL"].as_str().unwrap()).unwrap().x
        };
        assert!((0..3).all(|block| column(block).abs_diff(column(block + 3)) == 1), "{module}");
    }
}

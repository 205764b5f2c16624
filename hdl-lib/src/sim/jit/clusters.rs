//! Gathers modules into clusters, which wake and sleep as one.

use crate::netlist::{Netlist, Scope};
use crate::tuning::sim::FEWEST_CLUSTER_NODES;
use cranelift_entity::SecondaryMap;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cluster {
    number: u32,
    /// Its bit in a mask of clusters. In a large design, neighbours share one.
    pub bit: u8,
}

/// The cluster that copies ports and counts probes. It never sleeps.
pub const PORTS: Cluster = Cluster { number: 0, bit: 0 };

/// A module joins its parent's cluster unless it is large enough, with the children that joined it, to stand alone.
pub fn assign(netlist: &Netlist) -> SecondaryMap<Scope, Cluster> {
    let mut sizes: SecondaryMap<Scope, usize> = SecondaryMap::new();
    netlist.nodes.values().for_each(|node| sizes[node.scope] += 1);
    let mut count = 0;
    for (scope, data) in netlist.scopes.iter().rev() {
        match data.parent.filter(|_| sizes[scope] < FEWEST_CLUSTER_NODES) {
            Some(parent) => sizes[parent] += sizes[scope],
            None => count += 1,
        }
    }
    let mut clusters = SecondaryMap::new();
    let mut number = 0;
    for (scope, data) in netlist.scopes.iter() {
        clusters[scope] = match data.parent.filter(|_| sizes[scope] < FEWEST_CLUSTER_NODES) {
            Some(parent) => clusters[parent],
            None => {
                number += 1;
                Cluster { number, bit: (number * 63).div_ceil(count.max(63)) as u8 }
            }
        };
    }
    clusters
}

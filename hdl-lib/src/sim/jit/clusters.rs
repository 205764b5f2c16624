//! Gathers modules into clusters, which wake and sleep as one.
//!
//! In most cycles most of an accelerator stands still, and the simulator saves time by skipping it. To watch each node
//! for changes would cost more than to run it. Modules are a better size, and the nodes of one tend to be busy
//! together.
//!
//! **Invariant.** For a cluster that is asleep, running it would change nothing: both banks hold the same values for
//! its registers, and every value that it passes on is what it would compute again.
//!
//! **Why it holds.** A cluster is a function of its registers, its RAMs and the values that it reads from others.
//!
//! - It is put to sleep only if its last run changed none of its registers. A RAM's write port is among those, and to
//!   repeat a write changes nothing.
//! - Whatever makes a value that another cluster reads compares it with the old one, and wakes the readers if it
//!   differs. For logic that happens in the same settle, where readers run later; for a register, at the edge.
//! - The inputs are copied by a cluster that never sleeps, and reset wakes all.
//!
//! To run a cluster needlessly is harmless. So any grouping gives the same values, and clusters may share a bit of the
//! 64-bit mask where there are too many.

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

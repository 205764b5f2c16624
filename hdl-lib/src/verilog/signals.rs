//! Leads from the name of a signal, as a tool that flattens the design spells it, back to the user's source.

use super::{blocks, hierarchy};
use crate::netlist::{Netlist, Scope, Site};
use cranelift_entity::EntityRef;
use std::collections::HashMap;
use std::iter;

/// Every instance and declared signal, by its path from the top module, such as `u_loop.u_slice.sum`.
pub struct Signals(HashMap<String, Option<Site>>);

impl Signals {
    pub fn of(netlist: &Netlist) -> Self {
        let (modules, uses) = hierarchy::modules(netlist);
        let blocks = blocks(netlist, &modules);
        let mut sites = HashMap::new();
        let mut open = vec![(String::new(), Scope::new(0))];
        while let Some((path, scope)) = open.pop() {
            let Some(used) = &uses[scope] else { continue };
            let block = &blocks[used.module];
            for (name, signal) in &block.signals {
                sites.insert(format!("{path}{name}"), used.nets.get(signal).and_then(|&net| netlist.nodes[net].site));
            }
            for (name, &child) in iter::zip(&block.instances, &used.children) {
                sites.insert(format!("{path}{name}"), netlist.scopes[child].site);
                open.push((format!("{path}{name}."), child));
            }
        }
        Self(sites)
    }

    /// `None` if nothing has that path.
    pub fn site(&self, path: &str) -> Option<Option<Site>> {
        self.0.get(path).copied()
    }
}

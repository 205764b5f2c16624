//! The ports of the top module, and the AXI interfaces that their names group them into.

use hdl_lib::memory::{Limits, WRITES_IN_FLIGHT};
use hdl_lib::netlist::{self, CLOCK, Netlist, RESET_N};
use serde_json::{Value, json};

const CONTROL: &str = "s_axi_control";
/// The prefix of an interface's name, its protocol and its role.
const KINDS: [[&str; 3]; 4] = [
    ["s_axi_", "axi4-lite", "slave"],
    ["m_axi_", "axi4", "master"],
    ["s_axis_", "axi4-stream", "slave"],
    ["m_axis_", "axi4-stream", "master"],
];
/// Vitis and Platform Designer give a slave at least a page of 4 KiB.
const LEAST_CONTROL_BITS: u32 = 12;

#[derive(Clone)]
struct TopPort {
    name: String,
    is_output: bool,
    bits: u32,
}

impl TopPort {
    /// The name of its interface, and its own within that.
    fn split(&self) -> Option<(&str, &str)> {
        self.name.rsplit_once('_').filter(|(interface, _)| kind(interface).is_some())
    }
}

fn kind(interface: &str) -> Option<[&'static str; 3]> {
    KINDS.into_iter().find(|[prefix, ..]| interface.starts_with(prefix))
}

/// Plain signals first, then interface by interface.
#[derive(Clone)]
pub struct Ports(Vec<TopPort>);

impl Ports {
    pub fn of(netlist: &Netlist) -> Self {
        let port = |is_output| {
            move |port: &netlist::Port| TopPort {
                name: port.name.clone(),
                is_output,
                bits: netlist.nodes[port.net].width,
            }
        };
        let mut ports =
            Vec::from([CLOCK, RESET_N].map(|name| TopPort { name: name.into(), is_output: false, bits: 1 }));
        ports.extend(netlist.inputs.iter().map(port(false)).chain(netlist.outputs.iter().map(port(true))));
        Self(ports).sorted()
    }

    fn sorted(mut self) -> Self {
        let place = |(interface, signal): (&str, &str)| {
            (interface != CONTROL, interface.len(), interface.to_owned(), signal.to_owned())
        };
        self.0.sort_by_cached_key(|port| port.split().map(place));
        self
    }

    /// The ports of a wrapper whose AXI4-Lite slave has `prot` and a whole page of addresses.
    pub fn for_platform_designer(&self) -> Self {
        let mut ports = self.0.clone();
        for channel in ["aw", "ar"].into_iter().filter(|_| self.bits(CONTROL, "awaddr").is_some()) {
            let address = ports.iter_mut().filter(|port| port.name == format!("{CONTROL}_{channel}addr"));
            address.for_each(|port| port.bits = port.bits.max(LEAST_CONTROL_BITS));
            ports.push(TopPort { name: format!("{CONTROL}_{channel}prot"), is_output: false, bits: 3 });
        }
        Self(ports).sorted()
    }

    /// The bytes of address space that a vendor tool gives the registers.
    pub fn control_range(&self) -> u64 {
        1 << self.bits(CONTROL, "awaddr").unwrap_or(0).max(LEAST_CONTROL_BITS)
    }

    pub fn describe(&self) -> Value {
        let describe = |port: &TopPort| {
            let (interface, signal) = port.split().unzip();
            let direction = if port.is_output { "output" } else { "input" };
            json!({ "name": port.name, "direction": direction, "bits": port.bits, "interface": interface, "signal": signal })
        };
        self.0.iter().map(describe).collect()
    }

    pub fn describe_interfaces(&self, limits: Limits) -> Value {
        let mut names: Vec<&str> = self.0.iter().filter_map(|port| Some(port.split()?.0)).collect();
        names.dedup();
        let describe = |name: &str| {
            let [_, protocol, role] = kind(name)?;
            let mut interface = json!({
                "name": name,
                "protocol": protocol,
                "role": role,
                "address_bits": self.bits(name, "araddr"),
                "data_bits": self.bits(name, "rdata").or(self.bits(name, "tdata")),
            });
            if protocol == "axi4" {
                interface["max_burst_beats"] = limits.used().burst_beats.into();
                interface["max_reads_in_flight"] = limits.used().reads_in_flight.into();
                interface["max_writes_in_flight"] = WRITES_IN_FLIGHT.into();
            }
            Some(interface)
        };
        names.into_iter().filter_map(describe).collect()
    }

    fn bits(&self, interface: &str, signal: &str) -> Option<u32> {
        self.0.iter().find(|port| port.split() == Some((interface, signal))).map(|port| port.bits)
    }
}

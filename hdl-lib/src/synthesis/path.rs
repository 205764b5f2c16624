//! Reads nextpnr's timing report, and traces its critical path back to the netlist.

use super::Timing;
use crate::netlist::Site;
use crate::verilog::{REGISTERED_CORE, Signals};
use serde_json::Value;
use std::fmt;

/// A stretch of a critical path that lies at or near one signal of the exported Verilog.
#[derive(Clone, Debug, PartialEq)]
pub struct PathStep {
    signal: String,
    is_exact: bool,
    site: Option<Site>,
    arrival_ns: f64,
}

impl PathStep {
    /// The signal's path from the top module. Logic with no name of its own goes by that of a neighbour.
    pub fn signal(&self) -> &str {
        &self.signal
    }

    /// The file and line of the operation, array or loop that the signal serves. The bus interfaces have none.
    pub fn source(&self) -> Option<(&str, u32)> {
        self.site.map(|site| (site.file, site.line))
    }

    /// The time from the clock edge to the end of this step.
    pub fn arrival_ns(&self) -> f64 {
        self.arrival_ns
    }

    /// Yosys names a cell or a new net by appending to the name of a signal that it touches.
    fn at(name: &str, signals: &Signals, arrival_ns: f64) -> Self {
        let name = name.split(['[', '$']).next().unwrap_or(name);
        let name = name.strip_prefix(REGISTERED_CORE).and_then(|inner| inner.strip_prefix('.')).unwrap_or(name);
        let prefixes = name.rmatch_indices(['_', '.']).map(|(end, _)| &name[..end]);
        let known = std::iter::once(name).chain(prefixes).find_map(|signal| Some((signal, signals.site(signal)?)));
        let (signal, site) = known.unwrap_or((name, None));
        Self { signal: signal.into(), is_exact: signal == name, site, arrival_ns }
    }
}

impl fmt::Display for PathStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:6.2} ns  {}{}", self.arrival_ns, if self.is_exact { "" } else { "near " }, self.signal)?;
        self.site.map_or(Ok(()), |site| write!(f, " ({site})"))
    }
}

pub(super) fn timing(report: &Value, signals: &Signals) -> Option<Timing> {
    let mhz = report["fmax"].as_object()?.values().next()?["achieved"].as_f64()?;
    let is_clocked = |path: &&Value| [&path["from"], &path["to"]].iter().all(|&edge| edge != "<async>");
    let path = report["critical_paths"].as_array()?.iter().find(is_clocked)?;

    let mut steps = Vec::<PathStep>::new();
    let mut now = 0.0;
    for segment in path["path"].as_array()? {
        now += segment["delay"].as_f64()?;
        let is_end = segment["type"] == "clk-to-q" || segment["type"] == "setup";
        let name = if is_end { &segment["to"]["cell"] } else { &segment["net"] };
        let Some(mut step) = name.as_str().map(|name| PathStep::at(name, signals, now)) else { continue };
        step.is_exact |= steps.pop_if(|last| last.signal == step.signal).is_some_and(|last| last.is_exact);
        steps.push(step);
    }
    Some(Timing { mhz, critical_path: steps })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::netlist::Builder;
    use serde_json::json;

    #[test]
    fn a_path_leads_back_to_source_lines() {
        let hw = Builder::new("top", "");
        let at = |line| Site { file: "kernel.rs", line };
        let input = hw.input("a", 8);
        let sum = hw.module("slice", "", || {
            let held = hw.for_site(at(3), || input.delayed(1).named("held"));
            hw.for_site(at(4), || (held + held).delayed(1).named("sum"))
        });
        hw.output("b", sum);
        let path = json!([
            { "type": "clk-to-q", "delay": 0.5, "to": { "cell": "core.u_slice.held_TRELLIS_FF_Q" } },
            { "type": "routing", "delay": 1.0, "net": "core.u_slice.held[2]" },
            { "type": "logic", "delay": 0.25 },
            { "type": "setup", "delay": 0.25, "to": { "cell": "core.u_slice.sum_TRELLIS_FF_Q_1" } },
        ]);
        let report = json!({
            "fmax": { "ap_clk": { "achieved": 500.0 } },
            "critical_paths": [
                { "from": "<async>", "to": "posedge ap_clk", "path": [] },
                { "from": "posedge ap_clk", "to": "posedge ap_clk", "path": path },
            ],
        });
        let Timing { mhz, critical_path } = timing(&report, &Signals::of(&hw.finish().unwrap())).unwrap();
        let steps: Vec<String> = critical_path.iter().map(PathStep::to_string).collect();
        assert_eq!(steps, ["  1.50 ns  u_slice.held (kernel.rs:3)", "  2.00 ns  near u_slice.sum (kernel.rs:4)"]);
        assert_eq!(mhz, 500.0);
    }
}

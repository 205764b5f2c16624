//! What every block has inside: an accelerator's netlist, stepped in rust-hdl's simulation and printed in its Verilog.

use super::signal::BlockSignal;
use crate::design::Design;
use crate::launch::Kernel;
use hdl_lib::sim::{Pin, Simulator};
use hdl_lib::verilog;
use rust_hdl::core::prelude::{Verilog, Wrapper};
use sopencl_compiler::system::accelerator::Accelerator;
use sopencl_compiler::{Error, ErrorKind, Result};
use std::collections::HashMap;
use std::{iter, mem};

/// A signal of a block, other than its clock and its reset.
pub struct Named<'a> {
    /// As rust-hdl's Verilog spells it, such as `more_masters$0`.
    field: String,
    /// Its name within the field, if that is a bus.
    member: Option<&'static str>,
    signal: &'a mut dyn BlockSignal,
}

impl<'a> Named<'a> {
    pub fn single(field: String, signal: &'a mut dyn BlockSignal) -> Self {
        Self { field, member: None, signal }
    }

    pub fn bus(field: String, members: Vec<(&'static str, &'a mut dyn BlockSignal)>) -> impl Iterator<Item = Self> {
        members.into_iter().map(move |(member, signal)| Self { field: field.clone(), member: Some(member), signal })
    }

    /// Tells rust-hdl that an output has a driver.
    pub fn claim(self) {
        self.signal.claim();
    }

    fn joined(&self, field: &str, separator: char) -> String {
        self.member.map_or_else(|| field.to_owned(), |member| format!("{field}{separator}{member}"))
    }
}

/// Its methods take a block's signals, always in the same order.
pub struct Core {
    sim: Simulator,
    /// For each signal. One that has no pin, as the TUSER of a plain stream, is ignored or stays zero.
    pins: Vec<Option<Pin>>,
    wrapper: Wrapper,
    /// As in the Verilog, reset lasts one cycle longer inside.
    was_reset: bool,
}

impl Core {
    /// Just after reset. `renamed` gives the netlist's name of each field that has another there.
    pub fn new<K: Kernel>(
        design: &Design<K>,
        signals: Vec<Named<'_>>,
        renamed: &HashMap<String, String>,
    ) -> Result<Self> {
        let netlist = &design.accelerator().netlist;
        let inner = |named: &Named<'_>| named.joined(renamed.get(&named.field).unwrap_or(&named.field), '_');
        let outer = |named: &Named<'_>| named.joined(&named.field, '$');
        let by_port: HashMap<String, &Named<'_>> = signals.iter().map(|named| (inner(named), named)).collect();
        let ports = || netlist.inputs.iter().chain(&netlist.outputs).map(|port| &port.name);
        if let Some(port) = ports().find(|&port| !by_port.contains_key(port)) {
            let why = format!("a block has no signal for the port `{port}`: use `export`");
            return Err(refusal(design.accelerator(), &why));
        }
        let mut wrapper = verilog::wrapper(netlist, |port| (outer(by_port[port]), by_port[port].signal.width()));
        let sim = design.simulator();
        let pin = |name: String| ports().any(|port| *port == name).then(|| sim.port(&name));
        let pins: Vec<_> = signals.iter().map(inner).map(pin).collect();
        for (named, _) in iter::zip(&signals, &pins).filter(|(named, pin)| named.signal.is_output() && pin.is_none()) {
            wrapper.code += &format!("assign {} = 0;\n", outer(named));
        }
        let mut core = Self { sim, pins, wrapper, was_reset: false };
        core.show_outputs(signals);
        Ok(core)
    }

    /// One rising edge of the clock.
    pub fn step(&mut self, signals: Vec<Named<'_>>, is_reset: bool) {
        for (named, pin) in iter::zip(&signals, &self.pins) {
            pin.iter().for_each(|&pin| named.signal.send(&mut self.sim, pin));
        }
        if mem::replace(&mut self.was_reset, is_reset) || is_reset {
            self.sim.reset()
        } else {
            self.sim.clock()
        }
        self.show_outputs(signals);
    }

    pub fn hdl(&self) -> Verilog {
        Verilog::Wrapper(self.wrapper.clone())
    }

    fn show_outputs(&mut self, signals: Vec<Named<'_>>) {
        self.sim.settle();
        for (named, pin) in iter::zip(signals, &self.pins) {
            pin.iter().for_each(|&pin| named.signal.receive(&self.sim, pin));
        }
    }
}

pub fn refusal(accelerator: &Accelerator, why: &str) -> Error {
    Error::at(ErrorKind::Config, accelerator.signature.site, why)
}

//! The fault register. It keeps the first fault of a launch, and from then on every loop ends at its next iteration,
//! so that the design drains by its ordinary means.

use crate::interface::registers::BUS_FAULT;
use hdl_lib::netlist::{Builder, Forward, Wire};

pub(super) struct Faults<'h> {
    code: Forward<'h>,
    halt: Forward<'h>,
    /// Pulses, each with its code.
    reports: Vec<(Wire<'h>, Wire<'h>)>,
}

impl<'h> Faults<'h> {
    pub fn new(hw: &'h Builder) -> Self {
        Self { code: hw.forward(32), halt: hw.forward(1), reports: Vec::new() }
    }

    pub fn code(&self) -> Wire<'h> {
        *self.code
    }

    pub fn halt(&self) -> Wire<'h> {
        *self.halt
    }

    pub fn report(&mut self, fails: Wire<'h>, code: Wire<'h>) {
        self.reports.push((fails.delayed_state(1).named("fails"), code.delayed(1).named("fault_code")));
    }

    pub fn connect(mut self, start: Wire<'h>, bus_error: Wire<'h>) {
        let hw = start.builder();
        let width = self.reports.iter().map(|(_, code)| code.width()).fold(1, u32::max);
        self.reports.iter_mut().for_each(|(_, code)| *code = code.resize(width));
        // What follows from bad data comes later than the error that announced it.
        self.reports.insert(0, (bus_error, hw.constant(BUS_FAULT.into(), width)));
        hw.module("faults", "The first fault of a launch.", || {
            let (halt, code) = (hw.state("halt", 1, 0), hw.state("code", width, 0));
            let is_first = hw.any(self.reports.iter().map(|&(fails, _)| fails)) & !*halt;
            let next = start.mux(code.like(0), hw.one_hot(self.reports));
            self.halt.drive(halt.set_when(start | is_first, !start));
            self.code.drive(code.set_when(start | is_first, next).resize(32));
        });
    }
}

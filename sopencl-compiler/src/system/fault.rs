//! The fault register. It keeps the first fault of a launch, and raises `halt` from then until the next launch.
//!
//! A fault must not leave the bus in the middle of a burst, so nothing is reset. `halt` only makes every loop end at
//! its next iteration, and the design drains by the same means as after a good run.

use crate::core::FaultReport;
use crate::interface::registers::BUS_FAULT;
use hdl_lib::netlist::{Builder, Forward, Wire};

/// It is made before the core, which needs `halt`, and connected after it.
pub(super) struct FaultRegister<'h> {
    code: Forward<'h>,
    halt: Forward<'h>,
}

impl<'h> FaultRegister<'h> {
    pub fn new(hw: &'h Builder, last_code: u32) -> Self {
        Self { code: hw.forward(hdl_lib::bits_for(last_code.into())), halt: hw.forward(1) }
    }

    pub fn code(&self) -> Wire<'h> {
        *self.code
    }

    pub fn halt(&self) -> Wire<'h> {
        *self.halt
    }

    /// `start` clears it. Of reports in one cycle, a bus error wins, and then the earliest in `reports`.
    pub fn connect(self, start: Wire<'h>, bus_error: Wire<'h>, reports: Vec<FaultReport<'h>>) {
        let hw = start.builder();
        let width = self.code.width();
        let mut reports: Vec<_> = reports.into_iter().map(|report| (report.fails, report.code.resize(width))).collect();
        // What follows from bad data comes later than the error that announced it.
        reports.insert(0, (bus_error, hw.constant(BUS_FAULT.into(), width)));
        hw.module("faults", "The first fault of a launch.", || {
            let halt = hw.state("halt", 1, 0);
            let code = hw.state("code", width, 0);
            let is_first = hw.any(reports.iter().map(|&(fails, _)| fails)) & !*halt;
            let next = start.mux(code.like(0), hw.one_hot(reports));
            self.halt.drive(halt.set_when(start | is_first, !start));
            self.code.drive(code.set_when(start | is_first, next));
        });
    }
}

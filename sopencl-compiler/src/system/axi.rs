//! The usual system: buffers lie in memory that the host shares, behind AXI4 masters.

use super::{Demand, Kind};
use crate::core::FlowControl;
use hdl_lib::card::CardProbes;
use hdl_lib::memory::{self, MemorySystem};
use hdl_lib::netlist::Wire;

pub(super) struct SharedMemory;

/// Every word is there from the start, so no loop is held back.
impl FlowControl<'_> for SharedMemory {}

impl<'h> Kind<'h> for SharedMemory {
    fn start(&self, launch: Wire<'h>) -> Wire<'h> {
        launch
    }

    fn serve(self, demand: Demand<'h, '_>) -> (MemorySystem<'h>, Option<CardProbes>) {
        let Demand { bus, launch, tenants, .. } = demand;
        (memory::build(launch.builder(), bus, tenants), None)
    }
}

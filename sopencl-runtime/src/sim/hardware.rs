//! An accelerator, and the simulators that have been built for it.

use hdl_lib::sim::external::{Executable, Process, Tool, ToolError};
use hdl_lib::sim::{Model, TracedModel};
use sopencl_compiler::system::accelerator::Accelerator;
use sopencl_compiler::{Error, ErrorKind, Result};
use std::sync::{Mutex, OnceLock, PoisonError};

pub struct Hardware {
    pub accelerator: Accelerator,
    model: OnceLock<Model>,
    traced_model: OnceLock<TracedModel>,
    icarus: Mutex<Option<Executable>>,
    verilator: Mutex<Option<Executable>>,
}

impl Hardware {
    pub fn new(accelerator: Accelerator) -> Self {
        let (model, traced_model, icarus, verilator) = Default::default();
        Self { accelerator, model, traced_model, icarus, verilator }
    }

    pub fn model(&self) -> &Model {
        self.model.get_or_init(|| Model::new(&self.accelerator.netlist))
    }

    pub fn traced_model(&self) -> &TracedModel {
        self.traced_model.get_or_init(|| TracedModel::new(&self.accelerator.netlist))
    }

    /// A build that failed is tried again by the next call.
    pub fn start(&self, tool: Tool) -> Result<Process> {
        let kept = match tool {
            Tool::Icarus => &self.icarus,
            Tool::Verilator => &self.verilator,
        };
        let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
        let built = kept.take().map_or_else(|| Executable::build(tool, &self.accelerator.netlist), Ok);
        kept.insert(built.map_err(tool_error)?).start().map_err(tool_error)
    }
}

pub fn tool_error(error: ToolError) -> Error {
    Error::new(ErrorKind::Tool, error)
}

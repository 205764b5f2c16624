//! A design on one engine, with its memory and its streams attached.

use super::Engine;
use super::hardware::{Hardware, tool_error};
use super::monitor::Monitor;
use super::ports::Ports;
use super::settings::Settings;
use hdl_lib::sim::axi::{self, Device, Memory, Region, Violation};
use hdl_lib::sim::external::{Process, Tool};
use hdl_lib::sim::{Pins, Simulator, Waveform};
use sopencl_compiler::{Error, ErrorKind, Result, Site};
use std::fs;
use std::path::Path;

/// The built-in simulator always runs, as only it has the probes and the named nets. An outside engine gets the same
/// inputs, and its outputs are the ones that the buses see.
pub struct Bench<'a> {
    pub sim: Simulator,
    pub memory: Memory,
    pub ports: Ports,
    /// If the design has channels.
    pub monitor: Option<Monitor>,
    has_begun: bool,
    outside: Option<Process>,
    waveform: Option<(Waveform, &'a Path)>,
}

/// Why a bench stopped.
pub enum Failure {
    Bus(Violation),
    Other(Error),
}

impl<'a> Bench<'a> {
    pub fn new(hardware: &Hardware, settings: &'a Settings<'_>, regions: Vec<Region>) -> Result<Self> {
        let outside = match settings.engine {
            Engine::InProcess => None,
            Engine::Icarus => Some(hardware.start(Tool::Icarus)?),
            Engine::Verilator => Some(hardware.start(Tool::Verilator)?),
        };
        let waveform = match settings.waveform.as_deref() {
            Some(path) => Some((open_waveform(hardware, settings, path)?, path)),
            None => None,
        };
        let sim = if waveform.is_some() { &hardware.traced_model().model } else { hardware.model() }.start();
        let memory = axi::Settings { limits: hardware.accelerator.limits(), ..settings.memory.clone() };
        let memory = Memory::new(sim.pins().pinout(), regions, &memory);
        let monitor = hardware.accelerator.probes.streams.as_ref().map(|it| Monitor::new(it, sim.pins().pinout()));
        Ok(Self { sim, memory, ports: Ports::default(), monitor, has_begun: false, outside, waveform })
    }

    /// The next cycle is the launch's first.
    pub fn mark_start(&mut self) {
        self.has_begun = true;
        self.waveform.iter_mut().for_each(|(waveform, _)| waveform.start());
    }

    /// A count that grows with all that moves: on the buses, in a DRAM, and through channels.
    pub fn transfers(&self) -> u64 {
        let bytes = self.memory.bytes_read() + self.memory.bytes_written();
        let accesses = self.memory.traffic().dram.map_or(0, |dram| dram.accesses);
        bytes + accesses + self.ports.beats() + self.monitor.as_ref().map_or(0, |monitor| monitor.last_move)
    }

    /// The memory as the run left it.
    pub fn finish(self) -> Result<Vec<Region>> {
        if let Some((waveform, path)) = self.waveform {
            waveform.finish().map_err(|error| Error::cannot_write(path, &error))?;
        }
        Ok(self.memory.into_regions())
    }
}

fn open_waveform(hardware: &Hardware, settings: &Settings<'_>, path: &Path) -> Result<Waveform> {
    let window = settings.waveform_window.clone();
    if let Some(empty) = window.as_ref().filter(|window| window.is_empty()) {
        return Err(Error::new(ErrorKind::Config, format_args!("`waveform_window({empty:?})` holds no cycle")));
    }
    let create = |()| Waveform::create(path, hardware.traced_model(), hardware.accelerator.clock_mhz(), window);
    path.parent().map_or(Ok(()), fs::create_dir_all).and_then(create).map_err(|error| Error::cannot_write(path, &error))
}

impl Device for Bench<'_> {
    type Error = Failure;

    fn pins_mut(&mut self) -> &mut Pins {
        self.sim.pins_mut()
    }

    fn cycle(&mut self) -> std::result::Result<(), Failure> {
        self.memory.drive(self.sim.pins_mut());
        if self.monitor.is_some() {
            self.ports.drive(self.sim.pins_mut());
        }
        self.sim.clock();
        if let Some((waveform, path)) = &mut self.waveform {
            waveform.sample(&self.sim).map_err(|error| Error::cannot_write(path, &error))?;
        }
        if let Some(process) = &mut self.outside {
            process.cycle(self.sim.pins_mut()).map_err(tool_error)?;
        }
        if let Some(monitor) = &mut self.monitor {
            monitor.observe(self.sim.pins(), self.has_begun);
            self.ports.observe(self.sim.pins())?;
        }
        Ok(self.memory.observe(self.sim.pins())?)
    }
}

impl Failure {
    /// `kernel` is where the kernel is defined: the buses do not know which line made an access.
    pub fn into_error(self, kernel: Site) -> Error {
        match self {
            Self::Bus(refused @ Violation::Refused { .. }) => Error::at(
                ErrorKind::OutOfBounds,
                kernel,
                format_args!("{refused}. `verify`, or `bounds_checks(true)`, finds the line"),
            ),
            Self::Bus(broken) => {
                Error::at(ErrorKind::Bus, kernel, format_args!("the hardware broke a rule of its bus: {broken}"))
            }
            Self::Other(error) => error,
        }
    }
}

impl From<Violation> for Failure {
    fn from(violation: Violation) -> Self {
        Self::Bus(violation)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

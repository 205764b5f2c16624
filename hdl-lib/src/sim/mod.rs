//! Runs a netlist, cycle by cycle.
//!
//! ```
//! use hdl_lib::{netlist::Builder, sim::Simulator};
//!
//! let hw = Builder::new("adder", "");
//! hw.output("sum", (hw.input("a", 8) + hw.input("b", 8)).delayed(1));
//! let mut sim = Simulator::new(&hw.finish()?);
//! sim.set(sim.port("a"), 2);
//! sim.set(sim.port("b"), 3);
//! sim.clock();
//! sim.settle();
//! assert_eq!(sim.get(sim.port("sum")), 5);
//! # Ok::<(), hdl_lib::netlist::NetlistError>(())
//! ```

pub mod axi;
pub mod card;
pub mod external;
mod interpreter;
mod jit;
mod pins;
mod power_on;
mod waveform;

pub use pins::{Pin, Pinout, Pins};
pub use waveform::{TracedModel, Waveform};

use crate::netlist::{Netlist, Probe};
use bitvec::slice::BitSlice;
use interpreter::Interpreter;
use std::sync::Arc;

/// The state of a design, and the means to advance it.
trait Core: Send {
    /// Computes the outputs and probes from the state and the inputs.
    fn settle(&mut self, pins: &mut [u64]);
    /// A rising edge, after a settle.
    fn edge(&mut self, reset: bool);
    fn count(&self, probe: Probe) -> u64;
}

/// A netlist that is ready to run. Any number of simulators can start from one.
pub struct Model {
    pinout: Arc<Pinout>,
    form: Form,
}

enum Form {
    Interpreted(Arc<Netlist>),
    Compiled(Arc<jit::Program>),
}

impl Model {
    /// The fastest model that this host can run.
    pub fn new(netlist: &Netlist) -> Self {
        let pinout = Arc::new(Pinout::of(netlist));
        match jit::Program::compile(netlist, &pinout) {
            Some(program) => Self { pinout, form: Form::Compiled(Arc::new(program)) },
            None => Self::interpreted(netlist),
        }
    }

    /// The reference model: plain and slow.
    pub fn interpreted(netlist: &Netlist) -> Self {
        Self { pinout: Arc::new(Pinout::of(netlist)), form: Form::Interpreted(Arc::new(netlist.clone())) }
    }

    /// Whether it runs as machine code.
    pub fn is_compiled(&self) -> bool {
        matches!(self.form, Form::Compiled(_))
    }

    /// A simulator just after reset, with all inputs low. State that neither reset nor power-on sets is junk.
    pub fn start(&self) -> Simulator {
        let core: Box<dyn Core> = match &self.form {
            Form::Interpreted(netlist) => Box::new(Interpreter::new(netlist.clone(), self.pinout.clone())),
            Form::Compiled(program) => Box::new(jit::Machine::new(program.clone())),
        };
        Simulator { pins: Pins::new(self.pinout.clone()), core, settled: false }
    }
}

/// A running design. Outputs and probes show what the last [`settle`](Self::settle) or [`clock`](Self::clock) saw.
pub struct Simulator {
    pins: Pins,
    core: Box<dyn Core>,
    settled: bool,
}

impl Simulator {
    /// Short for `Model::new(netlist).start()`.
    pub fn new(netlist: &Netlist) -> Self {
        Model::new(netlist).start()
    }

    /// The input or output called `name`. Panics if there is none.
    pub fn port(&self, name: &str) -> Pin {
        self.pins.pinout().port(name)
    }

    pub fn pins(&self) -> &Pins {
        &self.pins
    }

    pub fn pins_mut(&mut self) -> &mut Pins {
        self.settled = false;
        &mut self.pins
    }

    /// Drives an input with the low bits of `bits`, until it is set again.
    pub fn set(&mut self, pin: Pin, bits: u64) {
        self.pins_mut().set(pin, bits);
    }

    /// The low 64 bits of a port.
    pub fn get(&self, pin: Pin) -> u64 {
        self.pins.get(pin)
    }

    pub fn set_wide(&mut self, pin: Pin, bits: &BitSlice<u64>) {
        self.pins_mut().set_wide(pin, bits);
    }

    /// Brings the outputs and probes up to date with the inputs and the state.
    pub fn settle(&mut self) {
        if !self.settled {
            self.core.settle(&mut self.pins.words);
            self.settled = true;
        }
    }

    /// Settles, then gives a rising edge. The outputs keep the values that the edge saw.
    pub fn clock(&mut self) {
        self.edge(false);
    }

    /// One cycle with reset held. The counts of the probes start again from zero.
    pub fn reset(&mut self) {
        self.edge(true);
    }

    fn edge(&mut self, reset: bool) {
        self.settle();
        self.core.edge(reset);
        self.settled = false;
    }

    pub fn probe(&self, probe: Probe) -> bool {
        self.pins.is_set(self.pins.pinout().probes[probe])
    }

    /// At how many edges since reset `probe` was set.
    pub fn count(&self, probe: Probe) -> u64 {
        self.core.count(probe)
    }
}

//! Circuits under the simulators: the functional units, the control registers, the engines and the printed Verilog.

mod arith;
mod control;
mod engines;
mod parts;
mod random_design;
mod sizes;
mod verilog;

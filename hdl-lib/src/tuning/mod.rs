//! The numbers that trade speed against area, or against the time to compile and simulate.
//!
//! A change here moves cycles and area, but no kernel's result. Each says what it trades, and why it is about this
//! size. A number that correctness, a protocol or a format rests on stands beside its code instead.

pub mod arith;
pub mod cache;
pub mod card;
pub mod control;
pub mod floorplan;
pub mod gather;
pub mod memory;
pub mod parts;
pub mod sim;
pub mod walk;

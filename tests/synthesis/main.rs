//! Targets, area and exploration.

mod area;
mod explore;

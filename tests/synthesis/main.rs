//! Targets, area and exploration.

mod area;
mod explore;
mod fit;
mod small;

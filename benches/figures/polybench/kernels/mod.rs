//! The algorithms of PolyBench 4.2, as sequential loop nests in that suite's order of loops, with no attribute.

#![allow(clippy::needless_range_loop, clippy::manual_memcpy, reason = "they are written as in C")]

#[macro_use]
mod plain;

mod blas;
mod products;
mod programs;
mod solvers;
mod stencils;

pub use {blas::*, plain::Plain, products::*, programs::*, solvers::*, stencils::*};

pub type Matrix<const ROWS: usize, const COLUMNS: usize> = [[f32; COLUMNS]; ROWS];

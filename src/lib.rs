//! High-level synthesis of OpenCL-style Rust kernels into pipelined, verified hardware.
//!
//! A kernel is the code of one work-item, and means what the same Rust means.
//!
//! ```
//! use sopencl::prelude::*;
//!
//! #[kernel]
//! fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
//!     let i = global_id(0);
//!     y[i] = a * x[i] + y[i];
//! }
//!
//! # fn main() -> sopencl::Result<()> {
//! let (x, mut y) = (vec![1.0; 4096], vec![2.0; 4096]);
//! let design = saxpy::compile(&Config::default())?;
//! let run = design.verify(NdRange::over(4096), (3.0, &x, &mut y))?;
//! println!("{} cycles", run.cycles());
//! assert_eq!(y[0], 5.0);
//! # Ok(())
//! # }
//! ```

#![deny(missing_docs)]

// The elementary functions are device code, whose expansion names this crate.
extern crate self as sopencl;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
mod elementary;
mod floats;
#[cfg(feature = "num-complex")]
mod polar;
pub mod stream;

pub use sopencl_compiler::{Error, Result};
pub use sopencl_runtime::Kernel;

/// An accelerator inside a rust-hdl design: the block that [`Design::block`](prelude::Design::block) gives, and its buses.
pub mod hdl {
    pub use sopencl_runtime::hdl::{
        AxiLiteMaster, AxiLiteSlave, AxiMaster, AxiSlave, AxiStreamMaster, AxiStreamSlave, FreeRunningBlock,
        KernelBlock, rust_hdl,
    };
}

/// Everything that a kernel and its host program name.
pub mod prelude {
    pub use sopencl_compiler::config::{Card, Transfer};
    pub use sopencl_compiler::interface::data::{DeviceCopy, Number};
    pub use sopencl_compiler::{Config, ErrorKind, Report, UnitKind};
    pub use sopencl_macros::{DeviceCopy, device, kernel};
    pub use sopencl_runtime::native::atomics::{
        AtomicInteger, atomic_add, atomic_and, atomic_compare_exchange, atomic_exchange, atomic_max, atomic_min,
        atomic_or, atomic_sub, atomic_xor,
    };
    pub use sopencl_runtime::native::builtins::{
        barrier, global_id, global_size, group_id, local_id, local_size, num_groups,
    };
    pub use sopencl_runtime::{
        Area, Board, Candidate, ChannelProfile, Design, Dram, Engine, Exploration, Explorer, Exported, NdRange,
        PathStep, Profile, Resident, Run, Synthesis, Target, TaskProfile, Testbench, Transfers,
    };
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/guide/tutorial.md")]
struct Tutorial;

#[cfg(doctest)]
#[doc = include_str!("../docs/guide/opencl.md")]
struct FromOpenCl;

#[cfg(doctest)]
#[doc = include_str!("../docs/reference/language.md")]
struct Language;

#[cfg(all(doctest, feature = "fixed", feature = "num-complex"))]
#[doc = include_str!("../docs/reference/numbers.md")]
struct Numbers;

#[cfg(doctest)]
#[doc = include_str!("../docs/reference/iterators.md")]
struct Iterators;

#[cfg(doctest)]
#[doc = include_str!("../docs/reference/enums.md")]
struct Enums;

#[cfg(doctest)]
#[doc = include_str!("../docs/guide/streams.md")]
struct Streams;

#[cfg(doctest)]
#[doc = include_str!("../docs/guide/rust-hdl.md")]
struct InsideRustHdl;

//! What generated code names. Nothing here is a stable interface.

pub use sopencl_compiler::{Config, Result};
pub use sopencl_runtime::native::{Effect, Spot, Watch, functions, gate, methods, traits};
pub use sopencl_runtime::{Argument, Design, Header, Kernel, NdRange, Parameter, View, run_native};

/// Its items one by one, so that rustc's errors do not name the others by way of this module.
pub mod front {
    pub use sopencl_compiler::front::*;
    pub use sopencl_compiler::interface::data::*;
    pub use sopencl_compiler::interface::sums::{put_variant, take_variant};
    pub use sopencl_compiler::interface::types::*;
}

/// The standard macros that device code may use. rustc refuses a name that both this glob and the user's scope give,
/// unless they give the same macro.
pub mod standard_macros {
    pub use std::clone::Clone;
    pub use std::cmp::{Ord, PartialEq, PartialOrd};
    pub use std::{assert, assert_eq, assert_ne, debug_assert, debug_assert_eq, debug_assert_ne};
    pub use std::{cfg, concat, file, line, matches, module_path, panic, todo, unimplemented, unreachable};
    pub use std::{eprint, eprintln, format, print, println, stringify};
}

/// What the front end lowers for `K`.
pub fn source<K: Kernel>() -> Result<front::Source> {
    Ok(front::Source {
        group: K::header().fixed_group()?,
        function: K::function,
        elementary: crate::elementary::describe,
    })
}

pub fn compile<K: Kernel>(config: &Config) -> Result<Design<K>> {
    config.validate()?;
    Ok(Design::new(sopencl_compiler::compile(front::lower(&source::<K>()?)?, config)?))
}

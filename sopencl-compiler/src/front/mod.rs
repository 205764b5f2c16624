//! The front end: from what the macros wrote about a kernel to its IR, in the form of one work-item.
//!
//! A macro sees only tokens, so it writes down the [`syntax`] and leaves each type, constant and callee to rustc, in a
//! [`Slot`]. Lowering walks the syntax with the slots at hand, and inlines every call.

mod callable;
mod lower;
mod resolve;
pub mod syntax;
mod witness;

pub use crate::Site;
pub use crate::interface::probe::{Probes, TraitMethods};
pub use inventory::submit;
pub use lower::lower;
pub use resolve::ask::{ConstMethod, Indexed, Name};
pub use resolve::namesakes::{Checked, Namesakes, NoNamesake, Rivals, is_inherent};
pub use resolve::probe::{CallTypes, calling, is_probing, report, report_standard, sample, untracked};
pub use resolve::registry::{DeviceMethod, MethodKind};
pub use resolve::standard::{Inherent as HasMethods, class};
pub use resolve::variants::{Companion, Constructible, LeadsToEnum};
pub use resolve::{advice, generic, hash, operators};
pub use witness::{Callee, Function, Intrinsic, MaybeStandard, MaybeStandardOf, NotDevice, Slot, Witness};
pub use witness::{MaybeFromFn, MaybeRepeat};

use crate::interface::signature::{ParamData, ParamKind, Signature};
use crate::interface::types::Type;
use crate::{Error, ErrorKind, Result};
use syntax::Pattern;

/// The types of numbers that a path may start with, under their usual names.
pub mod numbers {
    #[cfg(feature = "arbitrary-int")]
    pub use arbitrary_int::*;
    pub use core::primitive::*;
    #[cfg(feature = "fixed")]
    pub use fixed::types::*;
    #[cfg(feature = "half")]
    pub use half::{bf16, f16};
    #[cfg(feature = "num-complex")]
    pub use num_complex::{Complex32, Complex64};
}

/// What siblings and decoys name.
pub mod lookup {
    pub use super::resolve::lookup::{Behind, BehindNested, Candidate, Decoy, NoDevice, PastSiblings, Sibling};
    pub use super::resolve::lookup::{ByMut, ByRef, ByValue, First, FirstByRef, Inherent, InherentConst, OfTrait};
}

/// Gives the helper that computes the float method of this name, in the format of this many bits.
pub type Elementary = fn(&str, u32) -> Option<Callee>;

/// One instance of a kernel, as generated code hands it over.
#[derive(Clone, Copy)]
pub struct Source {
    pub group: Option<[u32; 3]>,
    pub function: fn() -> Function,
    pub elementary: Elementary,
}

const NEEDS_GROUP_OF_ONE: &str = "streams and tasks need a sequential kernel: write `#[kernel(group = [1])]`";

impl Source {
    fn is_sequential(&self) -> bool {
        self.group == Some([1; 3])
    }

    pub fn signature(&self) -> Result<Signature> {
        let Function { syntax, params, .. } = (self.function)();
        let site = syntax.sites[0];
        let describe = |(position, (pattern, ty)): (usize, (&Pattern, Type))| {
            let name = match pattern {
                Pattern::Binding(variable, _) => syntax.variables[*variable].to_string(),
                _ => format!("argument{position}"),
            };
            let message = match (param_kind(&ty), ty.item()) {
                (_, Some(_)) if !self.is_sequential() => NEEDS_GROUP_OF_ONE.into(),
                (Some(kind), item) => return Ok(ParamData { name, kind, ty: item.unwrap_or(&ty).clone() }),
                (None, Some(_)) => format!("the items of `{name}` have no bits for TDATA: send a `u8`"),
                (None, None) => format!("`{name}` holds no data: remove it"),
            };
            Err(Error::at(ErrorKind::Unsupported, site, message))
        };
        let params = syntax.params.iter().zip(params).enumerate().map(describe).collect::<Result<_>>()?;
        Ok(Signature {
            name: syntax.name.to_string(),
            site,
            params,
            group: self.group,
            listings: Vec::new(),
            promises: Vec::new(),
        })
    }
}

fn param_kind(ty: &Type) -> Option<ParamKind> {
    if ty.item().is_some() {
        return ty.port().map(ParamKind::Stream);
    }
    let Type::Reference { target, mutable } = ty else {
        return Some(ParamKind::Value { bytes: u32::try_from(ty.size()).ok()? });
    };
    let element = target.element().unwrap_or(target);
    let element_bytes = u32::try_from(element.size()).ok().filter(|&bytes| bytes > 0)?;
    Some(ParamKind::Buffer { element_bytes, align: element.align() as u32, mutable: *mutable })
}

//! Finds the user's code that the standard library's iterators call: `next`, and the `cmp` behind `min` and `max`.
//!
//! Any value may become an iterator or an item, so these calls are probed from the type, and not from a call site.

use super::comparison::Derivable;
use super::probe::Probe;
use super::{Refusal, registry};
use crate::front::Function;
use crate::interface::bytes::short_name;
use crate::interface::probe::Probes;
use crate::interface::types::Type;

fn probes(ty: &Type) -> Option<(&'static str, Probes)> {
    ty.declaration().map(|(path, declaration)| (path, declaration.methods.0()))
}

pub fn has_device_impl(path: &str) -> bool {
    registry::has_standard(path, "Iterator", "", "next")
}

/// Whether it is a type of the user's that has `Iterator`, with `#[device]` or without.
pub fn is_users(ty: &Type) -> bool {
    probes(ty).is_some_and(|(path, probes)| probes.next.is_some() || has_device_impl(path))
}

pub fn next(ty: &Type) -> Result<Function, Refusal> {
    let Some((path, probes)) = probes(ty).filter(|(path, _)| has_device_impl(path)) else {
        return Err("this iterator has no hardware: put `#[device]` on its `impl Iterator`".into());
    };
    // Which of them an adaptor calls is not promised. Nothing may rely on a `size_hint`.
    if let Some(name) = registry::standard_methods(path, "Iterator").find(|&name| !matches!(name, "next" | "size_hint"))
    {
        return Err(format!("`{}` overrides `{name}`, which has no hardware: keep only `next`", short_name(path)));
    }
    described(probes.next, path, "Iterator")
}

/// Refuses a reference to an iterator if it may be a `&` with an `IntoIterator` of its own, and not a `&mut`.
pub fn check_lent(ty: &Type) -> Result<(), Refusal> {
    match probes(ty.pointee()) {
        Some((path, probes)) if probes.is_iterable_when_shared && ty.indirections() > 0 => {
            Err(format!("`&{}` has an `IntoIterator` without hardware: call `next` in a `while let`", short_name(path)))
        }
        _ => Ok(()),
    }
}

/// The user's `cmp` of each part of `ty` that does not derive it.
pub fn orderings(ty: &Type) -> Result<Vec<Function>, Refusal> {
    match ty.declaration() {
        Some((path, declaration)) if !declaration.derives.contains(&"Ord") => {
            if !registry::has_standard(path, "Ord", "", "cmp") {
                return Err(Derivable::ORD.advice(ty));
            }
            Ok(vec![described(declaration.methods.0().cmp, path, "Ord")?])
        }
        _ => Ok(ty.parts().map(orderings).collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect()),
    }
}

/// The probe is made at the type's declaration, where only the bounds written there are known.
fn described(probe: Option<Probe>, path: &str, of_trait: &str) -> Result<Function, Refusal> {
    probe.and_then(Probe::callee).ok_or_else(|| {
        let name = short_name(path);
        format!("the `impl {of_trait}` of `{name}` must hold for all its instances: put its bounds on the type too")
    })
}

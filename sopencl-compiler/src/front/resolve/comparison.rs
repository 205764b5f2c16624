//! Finds the user's code that the standard library's comparisons call, and that behind `clone`.
//!
//! `(a, b) < (c, d)` runs the `partial_cmp` of each field. Every struct and enum on the way must either derive the
//! trait under `#[device]`, so that the compiler knows what it does, or have a `#[device] impl` of it.

use super::path::referent;
use super::probe::Probe;
use super::{Refusal, registry};
use crate::interface::bytes::short_name;
use crate::interface::types::{RecordKind, Type};

/// A trait that can be derived, with the method that an `impl` must have, and those that it may override.
#[derive(Clone, Copy)]
pub struct Derivable {
    pub name: &'static str,
    pub required: &'static str,
    provided: &'static [&'static str],
}

impl Derivable {
    pub const PARTIAL_EQ: Self = Self { name: "PartialEq", required: "eq", provided: &["ne"] };
    pub const PARTIAL_ORD: Self =
        Self { name: "PartialOrd", required: "partial_cmp", provided: &["lt", "le", "gt", "ge"] };
    pub const ORD: Self = Self { name: "Ord", required: "cmp", provided: &[] };
    pub const CLONE: Self = Self { name: "Clone", required: "clone", provided: &[] };

    /// The trait on which the standard library's function of this name rests.
    pub fn behind(function: &str) -> Option<Self> {
        let has = |it: &Self| it.required == function || it.provided.contains(&function);
        match function {
            "min" | "max" | "clamp" => Some(Self::PARTIAL_ORD),
            _ => [Self::PARTIAL_EQ, Self::PARTIAL_ORD, Self::ORD].into_iter().find(has),
        }
    }

    /// Why `ty` cannot be used with this trait.
    pub fn advice(self, ty: &Type) -> Refusal {
        let Some((path, declaration)) = ty.declaration() else { return "text has no hardware: use bytes".into() };
        let name = short_name(path);
        let site = declaration.site;
        format!(
            "`{}` of `{name}` has no hardware: put `#[device]` above the `#[derive]` of `{name}` at {site}, or on its \
             `impl {}`",
            self.required, self.name
        )
    }

    /// Whether the user wrote it for `ty` or for a part of it.
    fn is_written(self, ty: &Type, is_part: bool) -> Result<bool, Refusal> {
        match ty.declaration() {
            Some((_, declaration)) if declaration.derives.contains(&self.name) => {}
            Some((path, _)) if registry::has_standard(path, self.name, "", self.required) => {
                // Which of them the standard library calls on a part is not promised.
                let overridden = self.provided.iter().find(|name| registry::has_standard(path, self.name, "", name));
                return match overridden.filter(|_| is_part) {
                    Some(name) => Err(format!("`{}` overrides `{name}`: compare it on its own", short_name(path))),
                    None => Ok(true),
                };
            }
            Some(_) => return Err(self.advice(ty)),
            None if ty.record_kind() == Some(RecordKind::Text) => return Err(self.advice(ty)),
            None => {}
        }
        let is_part = is_part || ty.indirections() == 0;
        ty.parts().try_fold(false, |any, part| Ok(self.is_written(part, is_part)? || any))
    }
}

/// Whether the comparison `function` calls methods of the user's, and a refusal if one lacks `#[device]`. `owner` is
/// its `Self`. This runs nothing.
pub fn has_overloads(function: &str, probe: Probe, owner: &str) -> Result<bool, Refusal> {
    let params = (probe.params)();
    let [left, right, ..] = params.fields() else {
        let element = params.fields().first().and_then(|slice| slice.ty.pointee().element());
        return element
            .filter(|_| function == "is_sorted")
            .map_or(Ok(false), |it| Derivable::PARTIAL_ORD.is_written(it, true));
    };
    let (mut left, right) = (left.ty.pointee(), right.ty.pointee());
    let of_trait = match Derivable::behind(function) {
        Some(of_trait) => of_trait,
        None if left.element().is_some() => Derivable::PARTIAL_EQ,
        None => Derivable::PARTIAL_ORD,
    };
    let is_alike = if function == "contains" {
        left = left.parts().next().unwrap_or(left);
        left == right
    } else if of_trait.name == "Ord" || matches!(function, "min" | "max" | "clamp") {
        true
    } else {
        let (owner, argument) = without_shared_references(owner, referent(probe.param_names()[1]).unwrap_or(""));
        if registry::has_standard(owner, of_trait.name, argument, of_trait.required) {
            return Ok(true);
        }
        owner == argument || left.element().is_some_and(|element| Some(element) == right.element())
    };
    if !is_alike {
        let name = of_trait.name;
        return Err(format!("comparing these two types has no hardware: put `#[device]` on their `impl {name}`"));
    }
    let may_be_overridden = matches!(function, "min" | "max" | "clamp") && referent(owner).is_none();
    let is_overridden = may_be_overridden && overrides_extreme(left, function)?;
    Ok(is_overridden || of_trait.is_written(left, false)?)
}

/// Whether the type's `impl Ord` has a `min`, `max` or `clamp` of its own.
fn overrides_extreme(ty: &Type, function: &str) -> Result<bool, Refusal> {
    match ty.declaration() {
        Some((path, declaration)) if !declaration.derives.contains(&"Ord") => {
            if !registry::has_standard(path, "Ord", "", "cmp") {
                return Err(Derivable::ORD.advice(ty));
            }
            Ok(registry::has_standard(path, "Ord", "", function))
        }
        _ => Ok(false),
    }
}

/// The standard library compares two references by what they lead to.
fn without_shared_references<'t>(left: &'t str, right: &'t str) -> (&'t str, &'t str) {
    referent(left).zip(referent(right)).map_or((left, right), |(left, right)| without_shared_references(left, right))
}

/// Refuses a type whose `clone` may be more than a copy.
pub fn check_clone_is_copy(ty: &Type) -> Result<(), Refusal> {
    match ty.declaration() {
        _ if ty.indirections() > 0 => Ok(()),
        Some((path, _)) if registry::has_standard(path, "Clone", "", "clone") => {
            Err(format!("`{}` has a `clone` of its own: call that on each value", short_name(path)))
        }
        Some((_, declaration)) if !declaration.derives.contains(&"Clone") => Err(Derivable::CLONE.advice(ty)),
        _ => ty.parts().try_for_each(check_clone_is_copy),
    }
}

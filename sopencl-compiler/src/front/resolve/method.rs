//! Settles what `x.name(..)` reaches, from what the [lookups](super::lookup) found.

use super::comparison::{self, Derivable};
use super::lookup::{Found, Own};
use super::namesakes::{Hidden, Rivals, is_hidden};
use super::probe::{CallTypes, Probe};
use super::timeout::with_timeout;
use super::{
    Refusal, StandardCall, Target, has_device_impl, hash, is_operator, iterator, probed, registry, standard_method,
};

/// `x.name(..)` in the module `caller`.
pub fn method(
    name: &'static str,
    found: Found,
    types: CallTypes,
    rivals: Rivals,
    caller: &str,
) -> Result<Target, Refusal> {
    let hidden = match rivals {
        Rivals::None => Hidden::No,
        Rivals::Inherent => is_hidden((found.base)(), name, caller),
        Rivals::OfBounds => Hidden::Unknown,
    };
    let is_of_device_trait = matches!(found.own, Some(Own::OfTrait(_)));
    match (found.own, types.probe) {
        // The standard method comes first, and no namesake can stand beside the user's own.
        (Some(Own::Inherent | Own::Const(_)), _) if found.is_standard_first => of_standard(name, found, types),
        (Some(Own::Const(describe)), _) => Ok(Target::Function(describe())),
        (Some(Own::Inherent), Some(probe)) => probed(name, probe),
        (Some(_), None) => Err(format!("`{name}` cannot take a closure or an iterator: pass values or slices")),
        _ if hidden == Hidden::Likely => Err(may_be_hidden(name, found)),
        // A probe proves `next` by its hook. The standard library's other methods have none.
        (None, _) if hidden == Hidden::Unknown && is_of_users_iterator(name, found) => Err(may_be_hidden(name, found)),
        (_, Some(probe)) if is_of_device_trait || hidden == Hidden::Unknown => {
            let advice = format!("put `#[device]` on the `impl` block with this `{name}`");
            with_timeout(&advice, move || of_trait(name, found, probe, hidden))
        }
        (_, None) if hidden == Hidden::Unknown && can_be_built_in(name) => Err(may_be_hidden(name, found)),
        _ => of_standard(name, found, types),
    }
}

/// A method of a trait, the user's or a standard one. Its probes may enter code that lacks `#[device]`.
fn of_trait(name: &'static str, found: Found, probe: Probe, hidden: Hidden) -> Result<Target, Refusal> {
    if let Some(Own::OfTrait(of_trait)) = found.own {
        let base = (found.base)();
        let element = (probe.params)().fields()[0].ty.pointee().element().map(|_| slice_of(base));
        let mut owners = [base.to_owned(), format!("&{base}")].into_iter().chain(element);
        if !owners.any(|owner| registry::has_trait(&owner, |name| hash(name) == of_trait)) {
            return Err(format!("`{name}` has no hardware for `{base}`: put `#[device]` on its `impl` block"));
        }
        // If no hook answers, the standard library's method or a namesake has won.
        if let Some(function) = probe.callee_named(name) {
            return Ok(Target::Function(function));
        }
    }
    if let Some(owner) = found.standard
        && hidden == Hidden::Unknown
        && can_be_built_in(name)
        && !is_proved_standard(name, owner(), (found.base)(), probe)?
    {
        return Err(may_be_hidden(name, found));
    }
    of_standard(name, found, CallTypes { probe: Some(probe), result: Some(probe.result) })
}

fn of_standard(name: &'static str, found: Found, types: CallTypes) -> Result<Target, Refusal> {
    match (found.standard, types.probe) {
        (Some(owner), Some(probe)) => standard_method(name, owner(), probe),
        (Some(_), None) => Ok(StandardCall::plain(name, types)),
        (None, _) => Err(may_be_hidden(name, found)),
    }
}

fn is_of_users_iterator(name: &str, found: Found) -> bool {
    name != "next" && !can_be_built_in(name) && !is_operator(name) && iterator::has_device_impl((found.base)())
}

/// Whether the compiler may supply this standard method for a user's type. Any other has hardware only in a
/// `#[device] impl`, whose hook proves the call.
fn can_be_built_in(name: &str) -> bool {
    matches!(name, "clone" | "into" | "try_into") || Derivable::behind(name).is_some()
}

/// Whether the call enters the standard trait's method for `owner`, and no namesake of `base`.
///
/// The probe would run a namesake, so all that can be ruled out without it comes first.
fn is_proved_standard(name: &str, owner: &str, base: &str, probe: Probe) -> Result<bool, Refusal> {
    if name == "into" {
        // The hook of the user's `from` will prove it. Without one, nothing can.
        return Ok(has_device_impl(name, owner, probe));
    }
    if name == "try_into" || !has_standard_signature(name, owner, probe) {
        return Ok(false);
    }
    // The probe goes on into the parts, so those must be device code.
    if name != "clone" {
        comparison::has_overloads(name, probe, owner)?;
    } else if !has_device_impl(name, owner, probe) {
        comparison::check_clone_is_copy(&(probe.result)())?;
    }
    // The methods of references are the standard library's own, and `PartialEq` must stay derived for patterns.
    let has_hook = owner == base && (!matches!(name, "eq" | "ne") || registry::has_trait_method(base, name));
    Ok(has_hook && probe.enters_hook(name))
}

fn has_standard_signature(name: &str, owner: &str, probe: Probe) -> bool {
    use std::any::type_name;
    use std::cmp::Ordering;
    let (params, result) = match name {
        "clone" => (1, owner),
        "min" | "max" => (2, owner),
        "clamp" => (3, owner),
        "cmp" => (2, type_name::<Ordering>()),
        "partial_cmp" => (2, type_name::<Option<Ordering>>()),
        _ => (2, "bool"),
    };
    probe.param_names().len() == params && (probe.result_name)() == result
}

fn may_be_hidden(name: &str, found: Found) -> Refusal {
    let instead = match name {
        _ if found.own.is_none() && is_of_users_iterator(name, found) => format!("Iterator::{name}(..)"),
        _ if found.standard.is_none() || !can_be_built_in(name) => format!("Trait::{name}(..)"),
        "eq" => "a == b".into(),
        "ne" => "a != b".into(),
        "clone" => "Clone::clone(&a)".into(),
        "into" => "Into::into(a)".into(),
        "try_into" => "TryInto::try_into(a)".into(),
        "min" | "max" => format!("Ord::{name}(a, b)"),
        "clamp" => "Ord::clamp(a, min, max)".into(),
        "cmp" => "Ord::cmp(&a, &b)".into(),
        _ => format!("PartialOrd::{name}(&a, &b)"),
    };
    format!(
        "this may reach a method `{name}` that has no hardware: put `#[device]` on its `impl` block, or write \
         `{instead}` if the trait's is meant"
    )
}

/// `[T]` for `[T; N]`.
fn slice_of(array: &str) -> String {
    array.rsplit_once("; ").map_or_else(|| array.to_owned(), |(element, _)| format!("{element}]"))
}

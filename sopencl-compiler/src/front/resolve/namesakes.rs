//! Whether an inherent method without `#[device]` hides a trait's method of the same name.
//!
//! In `a.max(b)`, rustc prefers such a *namesake* to `Ord::max`, and no type at the call shows which it took. So
//! the macros have rustc check for namesakes where they can name the type: at its declaration, and at each `impl` of a
//! trait. These checks run none of the user's code, but they have two blind spots:
//!
//! - Of a generic type they see only some instances.
//! - They do not see a method that is private to another module.
//!
//! There the answer is [`Hidden::Unknown`], and only a [probe](super::probe) can tell.

use super::path::without_generics;
use super::registry;
use std::collections::HashMap;
use std::sync::LazyLock;

/// What could come before a trait's method at one call, unseen by the lookups.
#[derive(Clone, Copy)]
pub enum Rivals {
    None,
    /// The receiver is a struct or an enum, which may have an inherent method.
    Inherent,
    /// It is a type parameter, and the call is `into`. A method of any of its bounds beats the blanket `Into`.
    OfBounds,
}

impl Rivals {
    /// From rustc's answers about the receiver's type, as the generic code sees it.
    pub fn of(is_declared: bool, is_built_in: bool, is_blanket_into: bool) -> Self {
        match is_declared {
            true => Self::Inherent,
            false if is_blanket_into && !is_built_in => Self::OfBounds,
            false => Self::None,
        }
    }
}

/// The checks of one type, for some methods of its traits.
pub struct Namesakes {
    /// A child of the module that the checks were made for.
    pub module: &'static str,
    pub names: &'static [&'static str],
    /// One for each instance that was tried. It gives nothing where the type's bounds rule that instance out.
    pub checks: &'static [fn() -> Option<Checked>],
}

/// An instance's path, and for each name whether it has an inherent method.
pub type Checked = (&'static str, Vec<bool>);

inventory::collect!(Namesakes);

/// What stands for an inherent method that does not exist.
pub struct NoNamesake;

pub fn is_inherent<T>(_: T) -> bool {
    typeid::of::<T>() != typeid::of::<NoNamesake>()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Hidden {
    /// In this instance of the type, or in another that may share its `impl` block.
    Likely,
    No,
    Unknown,
}

/// What one check found for one name.
struct Finding {
    instance: &'static str,
    module: &'static str,
    has_namesake: bool,
}

/// By the type's path without its arguments, and the method's name.
static FINDINGS: LazyLock<HashMap<(&str, &str), Vec<Finding>>> = LazyLock::new(|| {
    let mut findings: HashMap<_, Vec<_>> = HashMap::new();
    for Namesakes { module, names, checks } in inventory::iter::<Namesakes> {
        let module = module.rsplit_once("::").map_or(*module, |(parent, _)| parent);
        for (instance, inherent) in checks.iter().filter_map(|check| check()) {
            for (&name, has_namesake) in names.iter().zip(inherent) {
                // A method with `#[device]` is no namesake. The registry ignores bounds, though, so it may be another.
                if has_namesake && registry::has_inherent(instance, name) {
                    continue;
                }
                let finding = Finding { instance, module, has_namesake };
                findings.entry((without_generics(instance), name)).or_default().push(finding);
            }
        }
    }
    findings
});

/// Whether a namesake hides the method `name` of `owner` from a call in the module `caller`.
pub fn is_hidden(owner: &'static str, name: &'static str, caller: &str) -> Hidden {
    let findings = FINDINGS.get(&(without_generics(owner), name)).map_or(&[][..], Vec::as_slice);
    let (exact, others): (Vec<_>, Vec<_>) = findings.iter().partition(|finding| finding.instance == owner);
    if if exact.is_empty() { &others } else { &exact }.iter().any(|finding| finding.has_namesake) {
        return Hidden::Likely;
    }
    // A module sees all that its ancestors see, and another crate sees only what is public.
    let is_foreign = caller.split("::").next() != owner.split("::").next();
    let sees_as_much = |finding: &&Finding| is_foreign || is_within(finding.module, caller);
    if exact.iter().any(sees_as_much) { Hidden::No } else { Hidden::Unknown }
}

fn is_within(module: &str, ancestor: &str) -> bool {
    module.strip_prefix(ancestor).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

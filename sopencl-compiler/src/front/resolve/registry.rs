//! Which `impl` blocks have `#[device]`.
//!
//! In `fn square<T: Mul>`, no bound says whether `T`'s `mul` is device code, and asking for one would burden every
//! caller. So each `#[device] impl` leaves an entry at link time, and `compile` calls nothing that has none.

use super::path::{Path, TraitPath, is_instance};
use crate::front::witness::Function;
use std::sync::LazyLock;

/// One method of a `#[device] impl`.
pub struct DeviceMethod {
    /// The path of an item inside it, which rustc spells with the block's type and trait.
    pub inside: fn() -> &'static str,
    /// The names of the block's const parameters.
    pub constants: &'static [&'static str],
    pub kind: MethodKind,
}

#[derive(Clone, Copy)]
pub enum MethodKind {
    Hooked,
    /// With its description, unless the block is generic.
    Const(Option<fn() -> Function>),
    /// A block without methods stands as one of a private trait. This is the name of its own trait.
    EmptyBlockOf(&'static str),
}

inventory::collect!(DeviceMethod);

static METHODS: LazyLock<Vec<(Path, &DeviceMethod)>> = LazyLock::new(|| {
    inventory::iter::<DeviceMethod>().map(|method| (Path::around((method.inside)()), method)).collect()
});

fn methods_of(owner: &str) -> impl Iterator<Item = &'static (Path, &'static DeviceMethod)> {
    METHODS.iter().filter(move |(path, method)| is_instance(owner, path.owner, method.constants))
}

/// Whether the block of the function `call` has `#[device]`. For a trait's function, any method of the block will do.
pub fn has(call: Path) -> bool {
    methods_of(call.owner).any(|(path, method)| match (call.of_trait, path.of_trait) {
        (Some(wanted), _) if let MethodKind::EmptyBlockOf(name) = method.kind => name == wanted.name(),
        (Some(wanted), Some(found)) => {
            let is_meant = !wanted.is_standard() || path.name == call.name;
            is_meant && wanted.path == found.path && has_arguments(call.owner, wanted.arguments, path, found, method)
        }
        (None, None) => path.name == call.name && matches!(method.kind, MethodKind::Hooked),
        _ => false,
    })
}

/// The `const fn`s that `call` may be.
pub fn const_methods(call: Path) -> impl Iterator<Item = Option<fn() -> Function>> {
    methods_of(call.owner).filter_map(move |(path, method)| match method.kind {
        MethodKind::Const(describe) if path.name == call.name => Some(describe),
        _ => None,
    })
}

/// Whether `owner` has the method `name` of the standard library's `of_trait<argument>` in a `#[device] impl`.
pub fn has_standard(owner: &str, of_trait: &str, argument: &str, name: &str) -> bool {
    methods_of(owner).any(|(path, method)| {
        let is_it = |found: &TraitPath| found.is_standard() && found.name() == of_trait && path.name == name;
        path.of_trait.filter(is_it).is_some_and(|found| has_arguments(owner, argument, path, found, method))
    })
}

/// The methods that `owner` has in a `#[device] impl` of the standard library's `of_trait`.
pub fn standard_methods(owner: &str, of_trait: &str) -> impl Iterator<Item = &'static str> {
    let is_it = move |found: TraitPath| found.is_standard() && found.name() == of_trait;
    methods_of(owner).filter(move |(path, _)| path.of_trait.is_some_and(is_it)).map(|(path, _)| path.name)
}

/// Whether `owner` has the method `name` in an inherent `#[device] impl`.
pub fn has_inherent(owner: &str, name: &str) -> bool {
    methods_of(owner).any(|(path, _)| path.name == name && path.of_trait.is_none())
}

/// Whether `owner` has the method `name` in a `#[device] impl` of any trait.
pub fn has_trait_method(owner: &str, name: &str) -> bool {
    methods_of(owner).any(|(path, _)| path.name == name && path.of_trait.is_some())
}

/// Whether `owner` has a `#[device] impl` of a trait whose name `is_meant`.
pub fn has_trait(owner: &str, is_meant: impl Fn(&str) -> bool) -> bool {
    methods_of(owner).any(|(path, method)| match method.kind {
        MethodKind::EmptyBlockOf(name) => is_meant(name),
        _ => path.of_trait.is_some_and(|of_trait| is_meant(of_trait.name())),
    })
}

/// rustc leaves out an argument that has its default. In the standard traits, that is `Self`.
fn has_arguments(owner: &str, arguments: &str, block: &Path, found: TraitPath, method: &DeviceMethod) -> bool {
    let or_self = |arguments, owner| if found.is_standard() && str::is_empty(arguments) { owner } else { arguments };
    let (arguments, pattern) = (or_self(arguments, owner), or_self(found.arguments, block.owner));
    let bracketed = |list: &str| if list.is_empty() { String::new() } else { format!("<{list}>") };
    is_instance(&bracketed(arguments), &bracketed(pattern), method.constants)
}

//! Finds the function that a call reaches: the one that rustc reaches, or none.
//!
//! A name alone never decides. Each kind of call has its own proof:
//!
//! | call | the user's code | the standard library's |
//! | --- | --- | --- |
//! | `f(x)` | The struct that `#[device]` gives the function's name describes that very function. | rustc's path for it |
//! | `T::f(x)` | rustc's [`path`] for it is in the [`registry`]. | rustc's path for it |
//! | `x + y` | The operands' types are in the registry. | No operand is the user's, so no one else can implement it. |
//! | `x.f()` | A [`lookup`] finds its sibling. | A lookup finds it, and nothing before it. It has no [`namesakes`]. |
//!
//! Only then does a [`probe`] fetch a method's description.

pub mod advice;
pub mod ask;
pub mod comparison;
#[cfg(feature = "crates")]
pub mod crates;
pub mod generic;
pub mod iterator;
pub mod lookup;
mod method;
pub mod namesakes;
pub mod operators;
mod path;
pub mod probe;
mod question_mark;
pub mod registry;
pub mod standard;
mod timeout;
pub mod variants;
mod verdicts;

pub use method::method;

use super::syntax::BinaryOp;
use super::witness::{Callee, Function, Intrinsic, Item};
use crate::interface::types::{RecordKind, Type};
use comparison::Derivable;
use path::{Path, TraitPath, referent};
use probe::{CallTypes, Probe};
use timeout::with_timeout;

/// Why a call has no hardware, and what to do.
pub type Refusal = String;

pub enum Target {
    Function(Function),
    Intrinsic(Intrinsic),
    /// That of a tuple struct.
    Constructor(Type),
    /// That of the variant with this number.
    Variant(Type, usize),
    Standard(StandardCall),
    /// A call that the host makes once, such as `T::default()`.
    Constant(Probe),
    /// `mem::take`, with the call that gives the default.
    Take(Probe),
}

/// A function of the standard library.
pub struct StandardCall {
    /// That of a method. A free function has its module's name in front, as in `mem::swap`.
    pub name: &'static str,
    pub result: Option<Type>,
    /// The user's comparisons that it calls.
    pub overloads: Vec<Function>,
    pub probe: Option<Probe>,
}

impl StandardCall {
    /// A call that reaches none of the user's comparisons.
    fn plain(name: &'static str, types: CallTypes) -> Target {
        Target::Standard(Self {
            name,
            result: types.result.map(|describe| describe()),
            overloads: Vec::new(),
            probe: types.probe,
        })
    }
}

/// The standard traits whose methods the compiler knows, where no one has overridden them.
const KNOWN_TRAITS: [&str; 8] = ["Clone", "From", "Into", "Ord", "PartialEq", "PartialOrd", "TryFrom", "TryInto"];
const ITERATOR_TRAITS: [&str; 4] = ["IntoIterator", "Iterator", "DoubleEndedIterator", "ExactSizeIterator"];

pub fn no_hardware(name: &str) -> Refusal {
    format!(
        "`{name}` has no hardware for this type: if it is your own, put `#[device]` on its `impl` block, or else write \
         it as a `#[device]` function"
    )
}

/// FNV-1a, by which generated code knows a name.
pub const fn hash(name: &str) -> u64 {
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    let mut rest = name.as_bytes();
    while let [byte, others @ ..] = rest {
        (hash, rest) = ((hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3), others);
    }
    hash
}

fn is_item<F>(item: Item, function: F) -> bool {
    let own = Path::parse((item.path)());
    let other = Path::parse(std::any::type_name_of_val(&function));
    own == other
}

/// `f(..)`, where `callee` is what the struct of that name says.
pub fn function(item: Item, callee: Callee, types: CallTypes) -> Result<Target, Refusal> {
    let path = (item.path)();
    let standard = |name| Ok(StandardCall::plain(name, types));
    match (callee, types.probe) {
        // A plain function may shadow a helper and leave its struct in sight.
        (Callee::Function(function), _) if function.item == Some((item.id)()) => Ok(Target::Function(function)),
        (Callee::Constructor(ty, constructor), _) if constructor == (item.id)() => Ok(Target::Constructor(ty)),
        (Callee::Variant(ty), _) if let Some(variant) = variants::constructor(path, Some(ty.clone())) => Ok(variant),
        (Callee::Intrinsic(intrinsic, own), _) if own == path::without_generics(path) => {
            Ok(Target::Intrinsic(intrinsic))
        }
        _ if is_item(item, std::mem::swap::<u8>) => standard("mem::swap"),
        _ if is_item(item, drop::<u8>) => standard("mem::drop"),
        _ if is_item(item, std::mem::replace::<u8>) => standard("mem::replace"),
        (_, Some(default)) if is_item(item, std::mem::take::<u8>) => Ok(Target::Take(default)),
        _ if is_item(item, std::array::from_fn::<u8, 0, fn(usize) -> u8>) => standard("array::from_fn"),
        _ if is_item(item, std::array::repeat::<u8, 0>) => standard("array::repeat"),
        _ if let Some(name) = iterator_function(item) => standard(name),
        (_, Some(probe)) if is_item(item, size_of::<u8>) || is_item(item, align_of::<u8>) => {
            Ok(Target::Constant(probe))
        }
        (_, Some(probe)) if is_item(item, std::cmp::min::<u8>) || is_item(item, std::cmp::max::<u8>) => {
            standard_method(Path::parse(path).name, probe.param_names()[0], probe)
        }
        _ => Err(format!("`{path}` has no hardware: write it as a function with `#[device]`")),
    }
}

/// The name of a function of `core::iter` that has hardware.
fn iterator_function(item: Item) -> Option<&'static str> {
    use std::iter;
    let functions = [
        ("iter::once", is_item(item, iter::once::<u8>)),
        ("iter::repeat", is_item(item, iter::repeat::<u8>)),
        ("iter::repeat_n", is_item(item, iter::repeat_n::<u8>)),
        ("iter::repeat_with", is_item(item, iter::repeat_with::<u8, fn() -> u8>)),
        ("iter::from_fn", is_item(item, iter::from_fn::<u8, fn() -> Option<u8>>)),
        ("iter::successors", is_item(item, iter::successors::<u8, fn(&u8) -> Option<u8>>)),
        ("iter::zip", is_item(item, iter::zip::<Option<u8>, Option<u8>>)),
    ];
    functions.into_iter().find_map(|(name, is_it)| is_it.then_some(name))
}

/// `T::f(..)`, where `const_method` is the `const fn` of that name that some type around the call has.
pub fn associated(item: Item, types: CallTypes, const_method: Option<fn() -> Function>) -> Result<Target, Refusal> {
    let (text, call) = ((item.path)(), Path::parse((item.path)()));
    if let Some(variant) = variants::constructor(text, types.result.map(|describe| describe())) {
        return Ok(variant);
    }
    let const_methods: Vec<_> = registry::const_methods(call).collect();
    let described = const_methods.iter().flatten().chain(&const_method).map(|describe| describe());
    let is_it =
        |function: &Function| function.item == Some((item.id)()) || function.path.map(Path::parse) == Some(call);
    if let Some(function) = { described }.find(is_it) {
        return Ok(Target::Function(function));
    }
    // Lowering finds the user's `next` by the receiver's type.
    let is_of_iterators = |of_trait: TraitPath| of_trait.is_standard() && ITERATOR_TRAITS.contains(&of_trait.name());
    if call.of_trait.is_some_and(is_of_iterators) && !registry::has(call) {
        return Ok(StandardCall::plain(call.name, types));
    }
    let Some(probe) = types.probe else {
        let is_standard = call.of_trait.map_or(path::is_standard(text), |of_trait| of_trait.is_standard());
        return match is_standard && !registry::has(call) && path::is_standard(call.owner) {
            true => Ok(StandardCall::plain(call.name, types)),
            false => Err(no_hardware(call.name)),
        };
    };
    match call.of_trait {
        Some(of_trait) if of_trait.is_standard() && Derivable::behind(call.name).is_some() => match of_trait.name() {
            "Ord" | "PartialEq" | "PartialOrd" => standard_method(call.name, call.owner, probe),
            _ => Err(no_hardware(call.name)),
        },
        _ if registry::has(call) => probed(call.name, probe),
        #[cfg(feature = "crates")]
        _ if crates::declares(call) => crates::function(call, probe),
        Some(of_trait) if of_trait.is_standard() => match of_trait.name() {
            "Default" => Ok(Target::Constant(probe)),
            name if KNOWN_TRAITS.contains(&name) || is_operator(call.name) => {
                standard_method(call.name, call.owner, probe)
            }
            _ => Err(no_hardware(call.name)),
        },
        None if path::is_standard(text) => standard_method(call.name, call.owner, probe),
        _ if const_methods.is_empty() => Err(no_hardware(call.name)),
        _ => Err(format!(
            "`{}` is `const` and generic, but neither takes nor gives `Self`: remove the `const`",
            call.name
        )),
    }
}

/// `f` or `T::f` as a value.
pub fn value(item: Item, is_item: bool, callee: Callee, types: CallTypes) -> Result<Target, Refusal> {
    if !is_item {
        return Err("a function pointer has no hardware: `match` on an enum instead".into());
    }
    let path = Path::parse((item.path)());
    let is_constructed = |ty: &Type| {
        path.name == "{{constructor}}"
            && matches!(ty.record_kind(), Some(RecordKind::Struct(_) | RecordKind::Wrapper(_)))
    };
    match types.result.map(|describe| describe()).filter(is_constructed) {
        Some(ty) => Ok(Target::Constructor(ty)),
        None if path.is_associated() => associated(item, types, None),
        None => function(item, callee, types).map_err(|_| {
            let name = path.name;
            format!("`{name}` has no hardware: put `#[device]` on it, and pass `|x| {name}(x)`")
        }),
    }
}

/// An operator, by the name of its trait's method.
pub fn operator(name: &'static str, probe: Probe) -> Result<Target, Refusal> {
    let first = probe.param_names()[0];
    let is_borrowed = name.ends_with("_assign") || name.starts_with("index") || Derivable::behind(name).is_some();
    standard_method(name, if is_borrowed { referent(first).unwrap_or(first) } else { first }, probe)
}

fn probed(name: &str, probe: Probe) -> Result<Target, Refusal> {
    probe.callee().map(Target::Function).ok_or_else(|| no_hardware(name))
}

fn is_operator(method: &str) -> bool {
    let method = method.trim_end_matches("_assign");
    BinaryOp::named(method).is_some() || matches!(method, "neg" | "not" | "index" | "index_mut")
}

/// `AddAssign` for `add_assign`, and so on.
fn operator_trait(method: &str) -> String {
    let capitalised = |word: &str| word.get(..1).map_or_else(String::new, |first| first.to_uppercase() + &word[1..]);
    method.replace("bit", "bit_").split('_').map(capitalised).collect()
}

/// A method that the standard library declares, for the `Self` that is `owner`. The user may have implemented it.
fn standard_method(name: &'static str, owner: &str, probe: Probe) -> Result<Target, Refusal> {
    let result = (probe.result)();
    let mut overloads = Vec::new();
    if (probe.params)().is_user_defined() || result.is_user_defined() {
        if has_device_impl(name, owner, probe) {
            return probed(name, probe);
        }
        if matches!(name, "try_from" | "try_into") {
            overloads.extend(conversion(owner, name, probe));
        }
        if is_operator(name) {
            return Err(no_hardware(name));
        }
        let is_comparison =
            matches!(name, "contains" | "starts_with" | "ends_with" | "is_sorted") || Derivable::behind(name).is_some();
        if is_comparison && comparison::has_overloads(name, probe, owner)? {
            overloads.extend(probe.callees());
        }
    }
    Ok(Target::Standard(StandardCall { name, result: Some(result), overloads, probe: Some(probe) }))
}

/// The user's `try_from`, `from` or `into` on which the standard library's `try_into` or `try_from` rests.
fn conversion(owner: &str, name: &str, probe: Probe) -> Option<Function> {
    let source = if name == "try_into" { owner } else { probe.param_names()[0] };
    let target = path::generic_arguments((probe.result_name)())[0];
    let is_written = registry::has_standard(target, "TryFrom", source, "try_from")
        || registry::has_standard(target, "From", source, "from")
        || registry::has_standard(source, "Into", target, "into");
    is_written.then(|| probe.callee_of_standard()).flatten()
}

/// Whether `clone`, `into` or an operator's method goes straight to a `#[device] impl`.
fn has_device_impl(name: &str, owner: &str, probe: Probe) -> bool {
    let argument = probe.param_names().get(1).copied().unwrap_or("");
    let target = (probe.result_name)();
    match name {
        "clone" => registry::has_standard(owner, "Clone", "", name),
        "next" => iterator::has_device_impl(owner),
        "into" => {
            registry::has_standard(target, "From", owner, "from") || registry::has_standard(owner, "Into", target, name)
        }
        "try_into" => {
            path::generic_arguments(target).first().is_some_and(|it| registry::has_standard(owner, "TryInto", it, name))
        }
        _ => is_operator(name) && registry::has_standard(owner, &operator_trait(name), argument, name),
    }
}

/// The value of a [`Target::Constant`]. It is computed twice, as a hand-written `Default` may count its calls.
pub fn evaluate(probe: Probe, arguments: Vec<u64>) -> Result<(Type, Vec<u64>), Refusal> {
    const ADVICE: &str = "put `#[device]` on its `impl Default`, or use a `const`";
    with_timeout(ADVICE, move || {
        let value = probe.evaluate(&arguments);
        if value == probe.evaluate(&arguments) {
            Ok(value)
        } else {
            Err(format!("this gives another value each time: {ADVICE}"))
        }
    })
}

//! Calls that the compiler can make on the host, to learn what they reach. `front::resolve::probe` makes them.

use super::data::Words;
use super::types::Type;

/// One call site, which can be called on the host with any arguments.
#[derive(Clone, Copy)]
pub struct Probe {
    /// A tuple.
    pub params: fn() -> Type,
    pub result: fn() -> Type,
    pub(crate) param_names: fn() -> &'static str,
    pub result_name: fn() -> &'static str,
    /// What a hook returns.
    pub(crate) sample_result: fn() -> Vec<u64>,
    pub(crate) call: fn(Words) -> Vec<u64>,
}

/// The methods of a user's type that the standard library calls where no probe can follow it, such as inside `max`.
#[derive(Clone, Copy)]
pub struct Probes {
    pub next: Option<Probe>,
    pub cmp: Option<Probe>,
    /// Whether `&Self` has `IntoIterator`.
    pub is_iterable_when_shared: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct TraitMethods(pub fn() -> Probes);

/// They follow from the type, so they never tell two types apart.
impl PartialEq for TraitMethods {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for TraitMethods {}

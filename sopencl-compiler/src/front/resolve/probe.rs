//! Gets a method's description by calling it, so that rustc does the dispatch through traits and generics.
//!
//! Each `#[device]` method starts with a hook. During a probe, the hook reports the description and returns at once, so
//! no body runs. A call is probed only once it is known to reach such a method. The hook also reports who called it,
//! which proves that nothing stood between.
//!
//! The methods of `Clone`, `PartialOrd` and `Ord` that `#[device]` writes itself have a lesser hook. They need no
//! description, so it only reports its name and caller, and the method goes on to its parts.

use super::path::fields;
use crate::front::witness::Function;
use crate::interface::data::{Data, Words, to_words};
use crate::interface::sums::{TAG, Variant};
use crate::interface::types::{Scalar, Type};
use std::cell::{Cell, RefCell};
use std::panic::{Location, catch_unwind};

pub use crate::interface::probe::Probe;

type Line = (&'static str, u32);

/// What a hook says.
struct Report {
    name: &'static str,
    /// None for a method with the standard meaning.
    function: Option<Function>,
    caller: Line,
}

/// What one probe gave.
struct Heard {
    reports: Vec<Report>,
    /// None after a panic, which may also have kept hooks from reporting.
    result: Option<Vec<u64>>,
}

impl Heard {
    /// The first hook, if the probed call was its caller.
    fn entered(self) -> Option<Report> {
        self.reports.into_iter().next().filter(|report| CALL.take() == Some(report.caller))
    }
}

thread_local! {
    static PROBING: Cell<bool> = const { Cell::new(false) };
    static CALL: Cell<Option<Line>> = const { Cell::new(None) };
    static REPORTED: RefCell<Vec<Report>> = const { RefCell::new(Vec::new()) };
}

/// What rustc can tell of one call. Closures and iterators have no description, and no sample for a probe.
#[derive(Clone, Copy)]
pub struct CallTypes {
    pub probe: Option<Probe>,
    pub result: Option<fn() -> Type>,
}

impl CallTypes {
    pub const UNKNOWN: Self = Self { probe: None, result: None };
}

impl Probe {
    pub(in crate::front) fn new<A: Data, R: Data>(call: fn(Words) -> Vec<u64>) -> Self {
        let (param_names, result_name) = (std::any::type_name::<A>, std::any::type_name::<R>);
        Self {
            params: A::device_type,
            result: R::device_type,
            param_names,
            result_name,
            sample_result: sample_result_words::<R>,
            call,
        }
    }

    pub(in crate::front) fn of<F: Fn(A) -> R + Copy, A: Data, R: Data>() -> Self {
        Self::new::<A, R>(call_with_words::<F, A, R>)
    }

    /// The parameters' types, as rustc spells them.
    pub(super) fn param_names(self) -> Vec<&'static str> {
        fields((self.param_names)())
    }

    /// The `#[device]` method that the call itself enters.
    pub(super) fn callee(self) -> Option<Function> {
        self.entered()?.function
    }

    /// The same, for a trait's method that a namesake may hide.
    pub(super) fn callee_named(self, name: &str) -> Option<Function> {
        self.entered_directly(name)?.function
    }

    /// Whether the call itself enters a method of this name with a hook of either kind.
    pub(super) fn enters_hook(self, name: &str) -> bool {
        self.entered_directly(name).is_some()
    }

    fn entered(self) -> Option<Report> {
        self.listen(0).entered()
    }

    /// A namesake with `#[track_caller]`, or from the kernel's own `macro_rules!`, passes the caller's line on to what it
    /// calls. So the hook must also have the name of the call, and the call must give just what that hook's method does.
    fn entered_directly(self, name: &str) -> Option<Report> {
        let heard = self.listen(0);
        let result = heard.result.clone()?;
        let report = heard.entered().filter(|report| report.name == name)?;
        // The sample arguments are equal, so a standard method gives a sample too, unless it is a strict comparison.
        let is_strict = report.function.is_none() && matches!(name, "lt" | "gt" | "ne");
        let expected = if is_strict { vec![0] } else { (self.sample_result)() };
        (result == expected).then_some(report)
    }

    /// The first `#[device]` method that a blanket `impl` of the standard library's conversions enters.
    pub(super) fn callee_of_standard(self) -> Option<Function> {
        let report = self.listen(0).reports.into_iter().next()?;
        std::path::Path::new(report.caller.0).ends_with("core/src/convert/mod.rs").then_some(report.function)?
    }

    /// Each `#[device]` method that the standard library's code calls on the way, for any variants.
    pub(super) fn callees(self) -> impl Iterator<Item = Function> {
        let reports = (0..samples(&(self.params)())).flat_map(move |number| self.listen(number).reports);
        reports.filter_map(|report| report.function)
    }

    /// What the call gives for arguments that start with these words.
    pub(super) fn evaluate(self, arguments: &[u64]) -> (Type, Vec<u64>) {
        ((self.result)(), (self.call)(&mut arguments.iter().copied()))
    }

    /// Makes the call with the sample of this number.
    fn listen(self, number: usize) -> Heard {
        PROBING.set(true);
        let result = catch_unwind(|| (self.call)(&mut sample_words(&(self.params)(), number).into_iter())).ok();
        PROBING.set(false);
        Heard { reports: REPORTED.take(), result }
    }
}

/// How many samples it takes to show each variant within `ty`.
fn samples(ty: &Type) -> usize {
    let of_variants = || sampled_variants(ty).map(|(_, count)| count).sum();
    if ty.is_sum() { of_variants() } else { ty.parts().map(samples).max().unwrap_or(1) }
}

/// The variants that have a value, `Some` first, each with the number of its samples.
fn sampled_variants(ty: &Type) -> impl Iterator<Item = (&Variant, usize)> {
    let count = |it: &Variant| it.fields.iter().map(|&(_, at)| samples(&ty.fields()[at].ty)).max().unwrap_or(1);
    ty.variants().iter().rev().filter(|variant| variant.is_inhabited).map(move |variant| (variant, count(variant)))
}

/// A value with which a comparison goes on to the next field: `true`, `Some` and `Equal`. Slices hold index 1.
/// `number` chooses among the [`samples`].
fn sample_words(ty: &Type, number: usize) -> Vec<u64> {
    let fields = |from, number| ty.fields()[from..].iter().flat_map(|field| sample_words(&field.ty, number)).collect();
    match ty {
        Type::Scalar(scalar) => scalar.limbs().map(|(limb, _)| u64::from(limb != Scalar::ORDERING)).collect(),
        Type::Array(element, length) => sample_words(element, number).repeat(*length),
        Type::Slice(element) => sample_words(element, number).repeat(2),
        Type::Reference { target, .. } => {
            [vec![if matches!(**target, Type::Slice(_)) { 2 } else { 1 }], sample_words(target, number)].concat()
        }
        _ if ty.is_sum() => {
            let choices = sampled_variants(ty).flat_map(|(it, count)| (0..count).map(|inner| (it.discriminant, inner)));
            let (discriminant, inner) = choices.take(number + 1).last().unwrap_or_default();
            [vec![discriminant as u64], fields(TAG + 1, inner)].concat()
        }
        Type::Record(_) | Type::Opaque => fields(0, number),
    }
}

#[track_caller]
fn caller() -> Line {
    (Location::caller().file(), Location::caller().line())
}

/// Stands on the line of a probed call, just before it.
#[track_caller]
pub fn calling() {
    CALL.set(Some(caller()));
}

/// Any value of `T`.
pub fn sample<T: Data>() -> T {
    T::take_words(&mut std::iter::repeat(1))
}

#[inline]
pub fn is_probing() -> bool {
    PROBING.get()
}

/// Answers a probe, and gives something for the method to return.
#[cold]
#[track_caller]
pub fn report<R: Data>(describe: fn() -> Function) -> R {
    let function = describe();
    record(function.syntax.name, Some(function));
    sample_result()
}

// A user's build compiles these for each call in device code. So they are no closures, which would need a second
// function each to become pointers, and they leave what they can to code that is not generic.

fn call_with_words<F: Fn(A) -> R + Copy, A: Data, R: Data>(given: Words) -> Vec<u64> {
    to_words(&crate::front::witness::summon::<F>()(A::take_words(given)))
}

fn sample_result_words<R: Data>() -> Vec<u64> {
    to_words(&sample_result::<R>())
}

fn sample_result<R: Data>() -> R {
    R::take_words(&mut first_sample(R::device_type))
}

fn first_sample(describe: fn() -> Type) -> std::vec::IntoIter<u64> {
    sample_words(&describe(), 0).into_iter()
}

/// The hook of a method with the standard meaning.
#[inline]
#[track_caller]
pub fn report_standard(name: &'static str) {
    if is_probing() {
        record(name, None);
    }
}

#[cold]
#[track_caller]
fn record(name: &'static str, function: Option<Function>) {
    let report = Report { name, function, caller: caller() };
    REPORTED.with_borrow_mut(|reported| reported.push(report));
}

/// Runs a method's body. The method has `#[track_caller]` for its hook, but a panic must name its own line.
#[inline(always)]
pub fn untracked<R>(body: impl FnOnce() -> R) -> R {
    body()
}

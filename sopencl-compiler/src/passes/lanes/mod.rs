//! Runs several neighbouring iterations of a loop at once, each in a *lane*.
//!
//! ```text
//! loop (i in 0..n) (sum = 0)       #[lanes(2)] loop (i in 0..n by 2) (sum = 0)
//!   a = load x[i]            =>      a0 = load x[i]
//!   store y[i], a                    a1 = load x[i + 1] if 1 < n - i
//!   next sum + a                     store y[i], a0
//!                                    store y[i + 1], a1 if 1 < n - i
//!                                    next sum + (a0 + a1 if 1 < n - i)
//! ```
//!
//! The lanes go through the body in lockstep and share what does not differ between them. Barriers are gone by now, so
//! the work-items of one loop may run in any order, and lockstep is one such order. For a sequential loop, `legal.rs`
//! shows that lockstep keeps each dependence through memory, and `carried.rs` each one through a variable. `choose.rs`
//! picks the loop of each nest and its lanes, by the estimates of `pace/`.

mod built;
mod carried;
mod choose;
mod combine;
mod induction;
mod jam;
mod legal;
mod lockstep;
mod pace;
mod reduce;
mod widen;

pub use built::BuiltLanes;

use super::loops::annotate;
use super::prove;
use super::rewrite::rewrite;
use crate::Config;
use crate::ir::Kernel;

/// Gives nothing if no loop gets lanes. `notes` says how many each got, and why no more.
pub fn run(kernel: &Kernel, config: &Config, built: &mut BuiltLanes, notes: &mut Vec<String>) -> Option<Kernel> {
    (config.lanes > 1).then_some(())?;
    let kernel = &prepared(kernel);
    let choices = choose::choose(kernel, config, built, notes);
    (!choices.is_empty()).then(|| rewrite(kernel, &mut widen::Widen::new(choices)))
}

/// The lanes that [`run`] would build.
pub fn foresee(kernel: &Kernel, config: &Config) -> BuiltLanes {
    let mut built = BuiltLanes::default();
    if config.lanes > 1 {
        choose::choose(&prepared(kernel), config, &mut built, &mut Vec::new());
    }
    built
}

/// Dependences and bounds are easier to see before a body is copied, and while no index passes the end of its loop.
fn prepared(kernel: &Kernel) -> Kernel {
    let kernel = induction::run(kernel);
    prove::run(annotate::run(&kernel).as_ref().unwrap_or(&kernel))
}

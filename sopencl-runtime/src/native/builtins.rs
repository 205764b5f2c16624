//! The work-item functions and the barrier.

use super::state::Stop;
use super::watch::Watch;
use sopencl_compiler::front::Intrinsic;
use sopencl_compiler::ir::Query;

/// Declares the type that tells the compiler what the function of the same name is.
macro_rules! intrinsic {
    ($name:ident, $intrinsic:expr) => {
        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        pub struct $name {}

        impl $name {
            pub fn __describe<R>(
                _: sopencl_compiler::front::Witness<impl Sized>,
                _: sopencl_compiler::front::Witness<R>,
            ) -> sopencl_compiler::front::Callee {
                sopencl_compiler::front::Callee::Intrinsic($intrinsic, std::any::type_name::<Self>())
            }
        }
    };
}
pub(super) use intrinsic;

macro_rules! queries {
    ($($(#[$doc:meta])* $name:ident: $query:ident, else $beyond:literal, |$state:ident, $d:ident| $value:expr;)*) => {$(
        intrinsic!($name, Intrinsic::Query(Query::$query));

        $(#[$doc])*
        ///
        #[doc = concat!("It is ", $beyond, " in a dimension that the range does not have.")]
        ///
        /// # Panics
        /// Outside a kernel.
        #[track_caller]
        pub fn $name(dimension: usize) -> usize {
let $state = Watch::current().state();
let $d = dimension;
            if !matches!(Query::$query, Query::GlobalId | Query::GlobalSize) {
                $state.observe_group();
            }
            if $d < 3 { $value as usize } else { $beyond }
        }
    )*};
}

queries! {
    /// This work-item's place in the whole range.
    global_id: GlobalId, else 0, |state, d| state.item.global_id[d];
    /// This work-item's place in its group.
    local_id: LocalId, else 0, |state, d| state.item.global_id[d] % state.geometry.group[d];
    /// The place of this work-item's group among the groups.
    group_id: GroupId, else 0, |state, d| state.item.global_id[d] / state.geometry.group[d];
    /// The number of work-items in the whole range.
    global_size: GlobalSize, else 1, |state, d| state.geometry.global[d];
    /// The number of work-items in a group.
    local_size: LocalSize, else 1, |state, d| state.geometry.group[d];
    /// The number of groups.
    num_groups: NumGroups, else 1, |state, d| state.geometry.groups()[d];
}

intrinsic!(barrier, Intrinsic::Barrier);

/// Waits for all work-items of the group, and orders their accesses to local memory and buffers.
///
/// All of a group's work-items must reach it equally often. It may stand in a loop, under a condition, or in a helper.
///
/// # Panics
/// Outside a kernel.
#[track_caller]
pub fn barrier() {
    let watch = Watch::current();
    let state = watch.state();
    state.observe_group();
    // A task has no other work-item to wait for.
    if state.task != 0 {
        return;
    }
    let yielder = state.yielder;
    let call = state.call;
    let accesses = state.accesses;
    // SAFETY: the yielder is that of the coroutine that this code runs on, whose stack holds it.
    unsafe { (*yielder).suspend(Stop::Barrier(call)) };
    let state = watch.state();
    (state.yielder, state.call, state.accesses) = (yielder, call, accesses);
}

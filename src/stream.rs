//! Streams and tasks. They work in kernels with `group = [1]`, in helpers, and on the host.
//!
//! ```
//! use sopencl::stream::{Receiver, channel, scope};
//!
//! let (samples, (doubled_in, doubled)) = (Receiver::from(vec![1, 2, 3]), channel());
//! let sum: i32 = scope(|tasks| {
//!     tasks.spawn(move || samples.for_each(|sample| doubled_in.send(2 * sample)));
//!     doubled.sum()
//! });
//! assert_eq!(sum, 12);
//! ```
//!
//! Every operation waits, so results depend on neither timing nor depth. A task's operations take effect in the order
//! in which it makes them.

// The compiler knows `Beat` as the one type that this module declares.

use sopencl_macros::{DeviceCopy, device};
#[doc(hidden)]
pub use sopencl_runtime::stream::{Item, Movable};
pub use sopencl_runtime::stream::{Receiver, Scope, ScopedJoinHandle, Sender, channel, scope, sync_channel};

/// One transfer on an AXI4-Stream, with its side signals as plain data.
///
/// A port of these holds nothing back, and in hardware never ends. A simulated or native launch that can only wait for
/// more beats than the host gave ends with success.
#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, DeviceCopy)]
#[repr(C)]
pub struct Beat<T> {
    /// TDATA.
    pub data: T,
    /// TLAST, which mostly marks the end of a packet or a line.
    pub last: bool,
    /// TUSER, which in video marks the start of a frame.
    pub user: bool,
}

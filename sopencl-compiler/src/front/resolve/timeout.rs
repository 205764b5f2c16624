//! Limits how long `compile` waits for code that may lack `#[device]`, and so may never return.

use super::Refusal;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

/// Far more than any `Default` of data that fits on a chip needs, even in a debug build on a busy host.
const TIMEOUT: Duration = Duration::from_secs(10);
/// Room for the many copies that a debug build makes of the largest array.
const STACK_BYTES: usize = 128 << 20;

/// Runs `work` on a thread of its own. If it does not end in time, the refusal ends in `advice`.
///
/// Rust cannot stop a thread, so that one then runs on until the process ends.
pub fn with_timeout<T: Send + 'static>(
    advice: &str,
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    let (sender, receiver) = mpsc::channel();
    let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || _ = sender.send(work()));
    thread.map_err(|error| format!("cannot start a thread for this call: {error}"))?;
    receiver.recv_timeout(TIMEOUT).unwrap_or_else(|error| {
        Err(match error {
            RecvTimeoutError::Timeout => format!("this still runs on the host after {TIMEOUT:?}: {advice}"),
            RecvTimeoutError::Disconnected => format!("this panics on the host: {advice}"),
        })
    })
}

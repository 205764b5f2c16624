//! Runs an accelerator in a simulator, as a host in shared memory would, and holds it to the native run.

pub(crate) mod bench;
mod better_depth;
mod deadlock;
pub(crate) mod faults;
mod flow;
mod free_running;
pub(crate) mod hardware;
pub(crate) mod host;
pub(crate) mod ledger;
mod monitor;
pub(crate) mod placement;
pub(crate) mod ports;
mod profile;
mod run;
pub(crate) mod settings;
pub(crate) mod transfers;
mod tuning;
pub(crate) mod verify;
pub(crate) mod wait;
pub(crate) mod watchdog;

pub use flow::{ChannelProfile, TaskProfile};
pub use profile::Profile;
pub use run::Run;
pub use settings::Engine;
pub use transfers::Transfers;

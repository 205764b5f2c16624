//! Runs an accelerator in a simulator, as a host in shared memory would, and holds it to the native run.

pub(crate) mod bench;
pub(crate) mod faults;
pub(crate) mod hardware;
pub(crate) mod host;
pub(crate) mod ledger;
pub(crate) mod placement;
mod profile;
mod run;
pub(crate) mod settings;
pub(crate) mod transfers;
pub(crate) mod verify;
pub(crate) mod watchdog;

pub use profile::Profile;
pub use run::Run;
pub use settings::Engine;
pub use transfers::Transfers;

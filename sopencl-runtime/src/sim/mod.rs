//! A compiled kernel, and the host that simulates and verifies it.

mod bench;
mod card;
mod design;
mod hardware;
mod host;
mod placement;
mod profile;
mod run;
mod testbench;
mod verify;
mod watchdog;

pub use card::{Board, Resident, Transfers};
pub use design::Design;
pub use profile::Profile;
pub use run::Run;
pub use testbench::{Engine, Testbench};

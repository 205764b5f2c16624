//! Stream ports, tasks and channels.

mod depths;
mod host;
mod native;
mod simulation;

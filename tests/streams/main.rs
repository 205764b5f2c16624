//! Stream ports, tasks and channels.

mod depths;
mod host;
mod intervals;
mod native;
mod simulation;
mod tasks;

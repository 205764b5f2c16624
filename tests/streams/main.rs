//! Stream ports, tasks and channels.

mod depths;
mod simulation;

//! Stream ports, tasks and channels.

mod block;
mod depths;
mod drops;
mod host;
mod intervals;
mod language;
mod native;
mod report;
mod simulation;
mod tasks;

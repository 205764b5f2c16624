//! Stream ports, tasks and channels.

//! Cuts a kernel into one kernel for each task, which talk only through channels.
//!
//! ```text
//! tx, rx = open                 kernel                  task
//! k = load gains[0]               k = load gains[0]       _, k = recv start
//! t = spawn s             =>      send start, k           send 0, k
//! send tx, k                      _, item = recv 0        close_sender 0
//! end_task t                      close_receiver 0
//! _, item = recv rx               recv finish
//! end_scope s
//! ```
//!
//! Each is then an ordinary kernel of one work-item, so every later pass works inside it. The steps, in order:
//!
//! 1. Loops that make channels or tasks are unrolled, and variables become values.
//! 2. `number.rs` gives every operation a constant channel.
//! 3. `close.rs` closes each receiver after its last use.
//! 4. `outline.rs` makes tasks of the code that shares a written buffer with the tasks that it spawns.
//! 5. `tree.rs` takes each task's code out, and `cut.rs` joins it to its parent by channels.

mod channel;
mod close;
mod cut;
mod number;
mod outline;
mod tree;

pub use channel::{Channel, DepthReason, Purpose};

use super::{promote, unroll};
use crate::ir::{ChannelOp, Kernel, LoopKind, Stmt, StmtKind, Unroll, verify, walk, walk_mut};
use crate::{Error, ErrorKind, Result, Site};

/// The most tasks of a design. Each is a core of its own, so a slip in a loop's bound would take hours to compile.
const MOST_TASKS: usize = 256;

pub struct Graph {
    /// The first is the kernel's own body, and a task comes before those that it spawns.
    pub tasks: Vec<TaskKernel>,
    pub channels: Vec<Channel>,
}

pub struct TaskKernel {
    pub name: String,
    pub site: Site,
    pub parent: Option<usize>,
    pub kernel: Kernel,
    /// Another task may write to other parts of a buffer while this one writes to it.
    pub shares_a_buffer: bool,
}

impl Graph {
    /// Of a kernel that has no channels.
    pub fn alone(kernel: Kernel) -> Self {
        let (name, site) = (kernel.signature.name.clone(), kernel.signature.site);
        Self { tasks: vec![TaskKernel { name, site, parent: None, kernel, shares_a_buffer: false }], channels: vec![] }
    }
}

/// `kernel` is as the front end gave it.
pub fn run(kernel: &Kernel) -> Result<Graph> {
    verify(kernel)?;
    let (mut kernel, mut channels) = number::run(&unrolled(kernel)?)?;
    close::run(&mut kernel, &channels);
    outline::run(&mut kernel);
    let tree = tree::Tree::of(&kernel)?;
    let tasks = cut::run(&kernel, &tree, &mut channels)?;
    Ok(Graph { tasks, channels })
}

fn unrolled(kernel: &Kernel) -> Result<Kernel> {
    let mut kernel = promote::run(kernel);
    walk_mut(&mut kernel.body, &mut |stmt| {
        if let StmtKind::Loop(repeat) = &mut stmt.kind
            && builds_the_graph(&repeat.body)
        {
            repeat.kind = LoopKind::Sequential(Unroll::Full);
        }
    });
    loop {
        let promoted = promote::run_again(&kernel);
        match unroll::run(promoted.as_ref().unwrap_or(&kernel))?.or(promoted) {
            Some(changed) => kernel = changed,
            None => return Ok(kernel),
        }
    }
}

/// Whether each iteration of a loop with this body needs hardware of its own. One that holds a whole scope does not, as
/// its tasks have ended before the next iteration starts.
fn builds_the_graph(body: &[Stmt]) -> bool {
    let (mut open_scopes, mut has_scope, mut spawns, mut opens) = (0, false, false, false);
    walk(body, &mut |stmt| match operation(stmt) {
        Some(ChannelOp::BeginScope) => (open_scopes, has_scope) = (open_scopes + 1, true),
        Some(ChannelOp::EndScope) => open_scopes -= 1,
        Some(ChannelOp::Spawn | ChannelOp::Join) => spawns |= open_scopes == 0,
        Some(ChannelOp::Open) => opens = true,
        _ => {}
    });
    spawns || opens && !has_scope
}

fn operation(stmt: &Stmt) -> Option<ChannelOp> {
    if let StmtKind::Transfer(transfer) = &stmt.kind { Some(transfer.op) } else { None }
}

fn refuse<T>(site: Site, message: impl std::fmt::Display) -> Result<T> {
    Err(Error::at(ErrorKind::Unsupported, site, message))
}

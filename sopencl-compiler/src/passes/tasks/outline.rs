//! Makes a task of each stretch of code that shares a written buffer with the tasks that it spawns.
//!
//! ```text
//! scope { spawn { store y[i], x } }    =>    scope { spawn { store y[i], x } }
//! a = load y[0]                              scope { spawn { a = load y[0] } }
//! ```
//!
//! A task's memory services read ahead, and hold stores back until the task ends. That is right only if no other task
//! changes the same words meanwhile. Rust's borrows see to that between tasks that run side by side, but a parent lives
//! on across its children. Its stretches do not, and each is awaited at once, so the order of the program is kept.

use super::operation;
use crate::analysis::Effects;
use crate::ir::*;
use std::collections::BTreeSet;
use std::slice::from_ref;

pub fn run(kernel: &mut Kernel) {
    let access = kernel.channels();
    let buffers = kernel.memories.iter().filter(|(_, data)| data.is_buffer()).map(|(memory, _)| memory).collect();
    let body = std::mem::take(&mut kernel.body);
    kernel.body = Outliner { values: &mut kernel.values, access, buffers }.task(body);
}

struct Outliner<'a> {
    values: &'a mut Values,
    access: Access,
    buffers: BTreeSet<Memory>,
}

impl Outliner<'_> {
    fn task(&mut self, body: Block) -> Block {
        let (mut own, mut spawned) = (BTreeSet::new(), BTreeSet::new());
        let mut depth = 0;
        walk(&body, &mut |stmt| match (operation(stmt), stmt.kind.access()) {
            (Some(ChannelOp::Spawn), _) => depth += 1,
            (Some(ChannelOp::EndTask), _) => depth -= 1,
            (_, Some(access)) => _ = if depth == 0 { &mut own } else { &mut spawned }.insert(access.memory),
            _ => {}
        });
        let written = &Effects::of(&body).writes & &self.buffers;
        self.block(body, &(&(&own & &spawned) & &written))
    }

    fn block(&mut self, block: Block, shared: &BTreeSet<Memory>) -> Block {
        let (mut new, mut stretch) = (Block::new(), Block::new());
        let mut stmts = block.into_iter();
        while let Some(mut stmt) = stmts.next() {
            if !has_mark(&stmt) {
                stretch.push(stmt);
                continue;
            }
            self.outline(std::mem::take(&mut stretch), shared, &mut new);
            stmt.kind.blocks_mut().for_each(|inner| *inner = self.block(std::mem::take(inner), shared));
            let spawns = operation(&stmt) == Some(ChannelOp::Spawn);
            new.push(stmt);
            if spawns {
                let mut body = take_task(&mut stmts);
                let end = body.pop();
                new.extend(self.task(body).into_iter().chain(end));
            }
        }
        self.outline(stretch, shared, &mut new);
        new
    }

    /// Appends `stretch` to `new`, with the part from its first access to a `shared` buffer to its last as a task.
    fn outline(&mut self, mut stretch: Block, shared: &BTreeSet<Memory>, new: &mut Block) {
        let touches = |stmt: &Stmt| {
            let Effects { reads, writes, .. } = Effects::of_stmt(stmt);
            !reads.is_disjoint(shared) || !writes.is_disjoint(shared)
        };
        let Some((first, last)) = stretch.iter().position(touches).zip(stretch.iter().rposition(touches)) else {
            return new.append(&mut stretch);
        };
        let after = stretch.split_off(last + 1);
        let mut inside = stretch.split_off(first);
        let site = inside[0].site;
        // The code after it may use these arrays too.
        let is_used_later = |stmt: &mut Stmt| matches!(stmt.kind, StmtKind::Declare(_));
        stretch.extend(inside.extract_if(.., is_used_later));

        let [scope, task] = [(); 2].map(|()| self.values.fresh(NUMBER_BITS));
        self.values.suggest_name(task, "accesses".into());
        let none = self.values.constant(0, NUMBER_BITS);
        let mark = |op, channel, results: &[Value]| {
            let transfer = Transfer { op, channel, access: self.access, words: Vec::new(), results: results.to_vec() };
            Stmt { kind: StmtKind::Transfer(transfer), site }
        };
        let before = [mark(ChannelOp::BeginScope, none, &[scope]), mark(ChannelOp::Spawn, scope, &[task])];
        let behind = [mark(ChannelOp::EndTask, task, &[]), mark(ChannelOp::EndScope, scope, &[])];
        new.extend(stretch.into_iter().chain(before).chain(inside).chain(behind).chain(after));
    }
}

/// Takes the statements after a `spawn`, up to and with its `end_task`.
pub(super) fn take_task<S: std::borrow::Borrow<Stmt>>(stmts: &mut impl Iterator<Item = S>) -> Vec<S> {
    let (mut body, mut depth) = (Vec::new(), 1);
    while depth > 0
        && let Some(stmt) = stmts.next()
    {
        match operation(stmt.borrow()) {
            Some(ChannelOp::Spawn) => depth += 1,
            Some(ChannelOp::EndTask) => depth -= 1,
            _ => {}
        }
        body.push(stmt);
    }
    body
}

fn has_mark(stmt: &Stmt) -> bool {
    let mut found = false;
    walk(from_ref(stmt), &mut |stmt| found |= operation(stmt).is_some_and(ChannelOp::is_mark));
    found
}

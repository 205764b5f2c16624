//! Builds each task's kernel, and joins it to its parent by channels.
//!
//! A `spawn` becomes a send of the values that the task captures, and a `join` a receive of those that it gives back.
//! Only what follows from a task's own loads, receives and loops travels so. Each task repeats the other computations
//! that it needs, and so sees arguments as plain settings. A borrowed array is copied to the task, and back if the task
//! writes it. Rust's borrows keep every other task off those words meanwhile.

use super::tree::Tree;
use super::{Channel, Purpose, TaskKernel, refuse};
use crate::Result;
use crate::config::tuning::channels::DEFAULT_DEPTH;
use crate::ir::*;
use crate::passes::rewrite::Rewriter;
use cranelift_entity::EntitySet;
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// Adds the channels between parents and tasks to `channels`, and notes who uses each end of all.
pub fn run(kernel: &Kernel, tree: &Tree<'_>, channels: &mut Vec<Channel>) -> Result<Vec<TaskKernel>> {
    let links = links(kernel, tree, channels);
    let mut tasks = Vec::new();
    for (task, data) in tree.tasks.iter().enumerate() {
        let mut r = Rewriter::new(kernel);
        r.new.site = data.site;
        let access = r.new.kernel.channels();
        let mut cutter = Cutter { r, task, tree, links: &links, access, known: EntitySet::new() };
        cutter.body()?;
        let kernel = cutter.r.finish();
        walk(&kernel.body, &mut |stmt| {
            let StmtKind::Transfer(transfer) = &stmt.kind else { return };
            let channel = &mut channels[transfer.number(&kernel.values)];
            match transfer.op.end().filter(|_| !transfer.op.closes()) {
                Some(End::Sender) => _ = channel.senders.insert(task),
                Some(End::Receiver) => _ = channel.receivers.insert(task),
                None => {}
            }
        });
        let (name, shares_a_buffer) = (data.name.clone(), data.shares_a_buffer);
        tasks.push(TaskKernel { name, site: data.site, parent: data.parent, kernel, shares_a_buffer });
    }
    Ok(tasks)
}

/// What passes between a task and its parent, and the numbers of the channels that carry it.
#[derive(Default)]
struct Link {
    captured: BTreeSet<Value>,
    returned: BTreeSet<Value>,
    start: usize,
    finish: usize,
    /// The channel to the task, and any back.
    arrays: BTreeMap<Memory, (usize, Option<usize>)>,
}

fn links(kernel: &Kernel, tree: &Tree<'_>, channels: &mut Vec<Channel>) -> Vec<Link> {
    let mut links = Vec::from_iter(tree.tasks.iter().map(|_| Link::default()));
    let mut pending = Vec::new();
    for (task, data) in tree.tasks.iter().enumerate() {
        walk(&data.body, &mut |stmt| stmt.kind.for_each_operand(|&value| pending.push((task, value))));
    }
    let mut seen = HashSet::new();
    while let Some((task, value)) = pending.pop() {
        if !seen.insert((task, value)) {
            continue;
        }
        let Some(&owner) = tree.owners.get(&value).filter(|&&owner| owner != task) else {
            let operands = tree.computations.get(&value).map_or(&[][..], |(expr, _)| expr.operands());
            pending.extend(operands.iter().map(|&operand| (task, operand)));
            continue;
        };
        if let Some(child) = tree.lineage(owner).find(|&it| tree.tasks[it].parent == Some(task)) {
            links[child].returned.insert(value);
            pending.push((child, value));
        } else {
            links[task].captured.insert(value);
            pending.extend(tree.tasks[task].parent.map(|parent| (parent, value)));
        }
    }

    for (task, (data, link)) in tree.tasks.iter().zip(&mut links).enumerate().skip(1) {
        let mut add = |name: &str, purpose: Purpose, words: Vec<u32>| {
            let depth = if purpose == Purpose::Array { DEFAULT_DEPTH } else { 1 };
            let senders = (purpose == Purpose::Finish(task)).then_some(task).into_iter().collect();
            channels.push(Channel { words, senders, ..Channel::new(name, data.site, purpose, depth) });
            channels.len() - 1
        };
        let widths = |values: &BTreeSet<Value>| values.iter().map(|&value| kernel.values.width(value)).collect();
        link.start = add(&data.name, Purpose::Start(task), widths(&link.captured));
        link.finish = add(&data.name, Purpose::Finish(task), widths(&link.returned));
        for (&array, &is_written) in &data.borrowed {
            let mut copy = || add(&kernel.memories[array].name, Purpose::Array, vec![shape(kernel, array).0]);
            link.arrays.insert(array, (copy(), is_written.then(copy)));
        }
    }
    links
}

/// An array's width and length.
fn shape(kernel: &Kernel, array: Memory) -> (u32, u32) {
    let MemoryKind::Array { width, length, .. } = kernel.memories[array].kind else { unreachable!("it is declared") };
    (width, length)
}

struct Cutter<'a, 'k> {
    r: Rewriter<'k>,
    task: usize,
    tree: &'a Tree<'k>,
    links: &'a [Link],
    access: Access,
    /// The old values that the task has by now.
    known: EntitySet<Value>,
}

impl Cutter<'_, '_> {
    fn body(&mut self) -> Result<()> {
        let (data, link) = (&self.tree.tasks[self.task], &self.links[self.task]);
        if data.parent.is_none() {
            return self.block(&data.body, []).map(drop);
        }
        self.receive(link.start, &link.captured);
        for (&array, &(to_task, _)) in &link.arrays {
            self.declare(array);
            self.copy_array(array, ChannelOp::Recv, to_task);
        }
        let returned = self.block(&data.body, link.returned.iter().copied())?;
        self.r.new.site = data.site;
        self.copy_back(link, ChannelOp::Send);
        if !returned.is_empty() {
            self.transfer(ChannelOp::Send, link.finish, returned, []);
        }
        Ok(())
    }

    /// Copies `block`, and gives what `outputs` are at its end.
    fn block(&mut self, block: &[Stmt], outputs: impl IntoIterator<Item = Value>) -> Result<Vec<Value>> {
        let outer = self.r.new.site;
        for stmt in block {
            self.r.new.site = stmt.site;
            self.stmt(&stmt.kind)?;
            stmt.kind.for_each_result(|&result| _ = self.known.insert(result));
        }
        self.r.new.site = outer;
        self.values(outputs)
    }

    fn stmt(&mut self, kind: &StmtKind) -> Result<()> {
        match kind {
            StmtKind::If(branch) => {
                let condition = self.values([branch.condition])?[0];
                let mut arm = |is_then| {
                    let (block, outputs) = branch.arm(is_then);
                    self.r.new.open();
                    self.block(block, outputs).map(|values| self.r.new.close_arm(values))
                };
                let (then_arm, else_arm) = (arm(true)?, arm(false)?);
                let results = self.r.new.branch(condition, then_arm, else_arm);
                self.r.define_all(branch.results(), results);
            }
            StmtKind::Loop(old) => {
                let bounds = old.counters.iter().flat_map(|it| [it.start, it.end, it.step]);
                let guard = self.values([old.guard].into_iter().chain(bounds).chain(old.inits()))?[0];
                let new = self.r.open_loop(old, guard, &[]);
                self.known.extend(old.indices().chain(old.currents()));
                self.block(&old.body, old.nexts().chain([old.stop]))?;
                self.r.close_loop(old, new, &[]);
            }
            StmtKind::Transfer(mark) if mark.op.is_mark() => {
                let task = self.tree.numbers[&mark.channel];
                return if mark.op == ChannelOp::Spawn { self.spawn(task) } else { self.join(task, mark) };
            }
            StmtKind::Declare(array) => self.declare(*array),
            _ => {
                let mut operands = Vec::new();
                kind.for_each_operand(|&operand| operands.push(operand));
                self.values(operands)?;
                self.r.copy_plain(kind);
            }
        }
        Ok(())
    }

    /// With one work-item, a group's array is a private one.
    fn declare(&mut self, array: Memory) {
        self.r.declare_at(self.r.new.level(), array);
        let (new, (width, length)) = (self.r.memory(array), shape(self.r.old, array));
        self.r.new.kernel.memories[new].kind = MemoryKind::Array { width, length, sharing: Sharing::Private };
    }

    fn spawn(&mut self, task: usize) -> Result<()> {
        let link = &self.links[task];
        let captured = self.values(link.captured.iter().copied())?;
        self.transfer(ChannelOp::Send, link.start, captured, []);
        link.arrays.iter().for_each(|(&array, &(to_task, _))| self.copy_array(array, ChannelOp::Send, to_task));
        Ok(())
    }

    /// The receive waits while the task runs, and an `open` before it until the task has taken any start. That also keeps
    /// the iterations of a loop around it from overlapping.
    fn join(&mut self, task: usize, mark: &Transfer) -> Result<()> {
        let link = &self.links[task];
        let is_sure = !mark.words.is_empty();
        if !is_sure && (!link.returned.is_empty() || link.arrays.values().any(|(_, back)| back.is_some())) {
            return self.refuse_early_use(task);
        }
        self.copy_back(link, ChannelOp::Recv);
        self.transfer(ChannelOp::Open, link.start, Vec::new(), []);
        self.receive(link.finish, &link.returned);
        Ok(())
    }

    fn refuse_early_use<T>(&self, task: usize) -> Result<T> {
        let message = "hardware gets what this task computes only when it is joined, in the block that spawns it: move \
                       any condition into the task, and give it variables of its own";
        refuse(self.tree.tasks[task].site, message)
    }

    fn copy_back(&mut self, link: &Link, op: ChannelOp) {
        let written = link.arrays.iter().filter_map(|(&array, &(_, back))| Some((array, back?)));
        written.for_each(|(array, back)| self.copy_array(array, op, back));
    }

    /// Sends or receives all of `array`.
    fn copy_array(&mut self, array: Memory, op: ChannelOp, channel: usize) {
        let (width, length) = shape(self.r.old, array);
        let [start, end, step] = [0, length, 1].map(|bound| self.r.new.constant(bound.into(), u32::BITS));
        let kind = LoopKind::Sequential(Unroll::By(1));
        let repeat = self.r.new.open_loop(kind, self.r.new.yes, &[Bounds { start, end, step }], &[]);
        let word = self.r.new.word_of(self.r.memory(array), repeat.counters[0].index);
        if op == ChannelOp::Send {
            let value = self.r.new.load(word, width);
            self.transfer(op, channel, vec![value], []);
        } else {
            let results = self.transfer(op, channel, Vec::new(), [1, width]);
            self.r.new.store(word, results[1]);
        }
        self.r.new.close_loop(repeat, &[], self.r.new.no);
    }

    fn receive(&mut self, channel: usize, values: &BTreeSet<Value>) {
        let old = self.r.old;
        let widths = [1].into_iter().chain(values.iter().map(|&value| old.values.width(value)));
        let results = self.transfer(ChannelOp::Recv, channel, Vec::new(), widths);
        self.r.define_all(values.iter().copied(), results.into_iter().skip(1));
        self.known.extend(values.iter().copied());
    }

    fn transfer(
        &mut self,
        op: ChannelOp,
        channel: usize,
        words: Vec<Value>,
        widths: impl IntoIterator<Item = u32>,
    ) -> Vec<Value> {
        let channel = self.r.new.constant(channel as u64, NUMBER_BITS);
        self.r.new.transfer(op, channel, self.access, words, widths)
    }

    /// The new values for `old`, with the computations that they still lack.
    fn values(&mut self, old: impl IntoIterator<Item = Value>) -> Result<Vec<Value>> {
        let (wanted, outer) = (Vec::from_iter(old), self.r.new.site);
        let mut pending = wanted.clone();
        while let Some(&value) = pending.last() {
            let is_known = |it: Value| self.known.contains(it) || self.r.old.values.as_constant(it).is_some();
            if is_known(value) {
                pending.pop();
                continue;
            }
            let is_own = self.tree.owners.get(&value).is_none_or(|&owner| owner == self.task);
            let Some(&(expr, site)) = self.tree.computations.get(&value).filter(|_| is_own) else {
                let task = self.tree.owners.get(&value).or(self.tree.numbers.get(&value));
                return self.refuse_early_use(task.copied().unwrap_or(0));
            };
            if let Some(&missing) = expr.operands().iter().find(|&&operand| !is_known(operand)) {
                pending.push(missing);
                continue;
            }
            self.r.new.site = site;
            match *expr {
                Expr::Query(query, _) => {
                    let is_size = matches!(query, Query::GlobalSize | Query::LocalSize | Query::NumGroups);
                    let constant = self.r.new.constant(is_size.into(), u32::BITS);
                    self.r.define(value, constant);
                }
                _ => self.r.copy_plain(&StmtKind::Let { result: value, expr: expr.clone() }),
            }
            self.known.insert(value);
        }
        self.r.new.site = outer;
        Ok(self.r.get_all(wanted))
    }
}

//! Gives each operation a constant channel. An end that is chosen at run time becomes a branch for each that it may be.
//!
//! ```text
//! a, _ = open                   open 0
//! b, _ = open             =>    open 1
//! tx = select c, a, b           if c: send 0, x
//! send tx, x                    if not c: send 1, x
//! ```
//!
//! An end is only ever copied, so following selects, phis and arrays back from an operation finds all its channels.

use super::{Channel, DepthReason, Purpose, refuse};
use crate::config::tuning::channels::DEFAULT_DEPTH;
use crate::interface::signature::{Direction, Param};
use crate::ir::*;
use crate::passes::rewrite::{Arm, Pass, Rewriter, rewrite};
use crate::{Result, Site};
use std::collections::{BTreeSet, HashMap, HashSet};

/// The most bits that a channel may hold: as much as all of a kernel's arrays.
const MOST_BITS: u64 = 32 << 20;

/// Channels are numbered by their positions in the list, which starts with the ports.
pub fn run(kernel: &Kernel) -> Result<(Kernel, Vec<Channel>)> {
    let mut survey = Survey::of(kernel);
    survey.block(&kernel.body, 0)?;
    let mut candidates = HashMap::new();
    for (site, transfer) in std::mem::take(&mut survey.operations) {
        let found = survey.trace(site, transfer)?;
        let item = if transfer.op.reads() { &transfer.results[1..] } else { &transfer.words[..] };
        for &number in found.iter().filter(|_| !item.is_empty()) {
            survey.channels[number].words = item.iter().map(|&word| kernel.values.width(word)).collect();
        }
        candidates.insert(std::ptr::from_ref(transfer), found);
    }
    let is_too_deep = |channel: &&Channel| u64::from(channel.depth) * u64::from(channel.bits().max(1)) > MOST_BITS;
    if let Some(Channel { name, site, .. }) = survey.channels.iter().find(is_too_deep) {
        let bytes = MOST_BITS / 8;
        return refuse(*site, format!("`{name}` needs over {bytes} bytes on chip: ask for less room, or use a buffer"));
    }
    let numbered = rewrite(kernel, &mut Dispatch { survey: &survey, candidates });
    Ok((numbered, survey.channels))
}

/// Where a value that may be an end comes from.
enum Source {
    Open(usize),
    Values(Vec<Value>),
    Array(Memory),
}

struct Survey<'k> {
    kernel: &'k Kernel,
    channels: Vec<Channel>,
    /// For each channel, the constant that stands for its ends, and the loops around the place that makes it.
    identities: Vec<(u64, usize)>,
    /// With the loops whose iterations the value cannot outlive.
    sources: HashMap<Value, (Source, usize)>,
    /// What is stored in each array, and the loops around its declaration.
    arrays: HashMap<Memory, (Vec<Value>, usize)>,
    operations: Vec<(Site, &'k Transfer)>,
}

impl<'k> Survey<'k> {
    fn of(kernel: &'k Kernel) -> Self {
        let signature = &kernel.signature;
        let port = |param: Param| {
            let data = &signature.params[param];
            let words = data.ty.scalars().into_iter().map(|(scalar, _)| scalar.bits()).collect();
            Channel { words, ..Channel::new(&data.name, signature.site, Purpose::Port(param), DEFAULT_DEPTH) }
        };
        Self {
            kernel,
            channels: signature.streams().map(|(param, _)| port(param)).collect(),
            identities: signature.streams().map(|(param, _)| (Transfer::port(param), 0)).collect(),
            sources: HashMap::new(),
            arrays: HashMap::new(),
            operations: Vec::new(),
        }
    }

    fn block(&mut self, block: &'k [Stmt], loops: usize) -> Result<()> {
        for stmt in block {
            let mut copies = |value, from: &[Value]| self.sources.insert(value, (Source::Values(from.to_vec()), loops));
            match &stmt.kind {
                StmtKind::Let { result, expr: Expr::Apply(Operator::Select, operands) } => {
                    copies(*result, &operands[1..]);
                }
                StmtKind::If(branch) => {
                    branch.merges.iter().for_each(|it| _ = copies(it.result, &[it.then_value, it.else_value]));
                }
                StmtKind::Loop(repeat) => {
                    for carried in &repeat.carried {
                        copies(carried.current, &[carried.init, carried.next]);
                        copies(carried.result, &[carried.init, carried.next]);
                    }
                }
                StmtKind::Load { result, access } => {
                    self.sources.insert(*result, (Source::Array(access.memory), loops));
                }
                StmtKind::Store { access, value } => self.arrays.entry(access.memory).or_default().0.push(*value),
                StmtKind::Declare(memory) => self.arrays.entry(*memory).or_default().1 = loops,
                StmtKind::Transfer(open) if open.op == ChannelOp::Open => self.open(stmt.site, open, loops)?,
                StmtKind::Transfer(transfer) if transfer.op == ChannelOp::Abandon => {
                    return refuse(stmt.site, "a task that gives a `Sender` must be joined: call `join` on its handle");
                }
                StmtKind::Transfer(transfer) if transfer.op.end().is_some() => {
                    self.operations.push((stmt.site, transfer));
                }
                _ => {}
            }
            let inner = loops + usize::from(matches!(stmt.kind, StmtKind::Loop(_)));
            stmt.kind.blocks().try_for_each(|block| self.block(block, inner))?;
        }
        Ok(())
    }

    fn open(&mut self, site: Site, open: &Transfer, loops: usize) -> Result<()> {
        let values = &self.kernel.values;
        let name = open.results.iter().rev().find_map(|&end| values.name(end)).map_or("channel", |name| name);
        let mut channel = Channel::new(name, site, Purpose::Declared, DEFAULT_DEPTH);
        if let [room] = open.words[..] {
            let Some(room) = values.as_constant(room) else {
                return refuse(site, "a channel's room is built into the hardware: give `sync_channel` a constant");
            };
            let room = room.min(2 * MOST_BITS) as u32;
            (channel.depth, channel.reason) = (room.next_power_of_two().max(2), DepthReason::Asked(room));
        }
        let number = self.channels.len();
        self.sources.extend(open.results.iter().map(|&end| (end, (Source::Open(number), loops))));
        self.identities.push(((1 + self.kernel.signature.params.len() + number) as u64, loops));
        self.channels.push(channel);
        Ok(())
    }

    /// The channels that `transfer` may be on.
    fn trace(&self, site: Site, transfer: &Transfer) -> Result<BTreeSet<usize>> {
        let direction = if transfer.op.end() == Some(End::Sender) { Direction::Out } else { Direction::In };
        // Any other constant is the filler of a word that is never read, such as the payload of a `None`.
        let port = |identity: u64| {
            let mut ports = self.kernel.signature.streams();
            ports.position(|(param, port)| Transfer::port(param) == identity && port.direction == direction)
        };
        let (mut found, mut seen) = (BTreeSet::new(), HashSet::new());
        let mut pending = vec![(transfer.channel, usize::MAX)];
        while let Some((value, outlives)) = pending.pop() {
            if !seen.insert((value, outlives)) {
                continue;
            }
            match (self.kernel.values.as_constant(value), self.sources.get(&value)) {
                (Some(identity), _) => found.extend(port(identity)),
                (_, Some(&(Source::Open(number), loops))) if loops > outlives => {
                    let message = "this channel is used after the iteration that made it: make it before the loop, or \
                                   give the loop constant bounds and no `scope`";
                    return refuse(self.channels[number].site, message);
                }
                (_, Some(&(Source::Open(number), _))) => _ = found.insert(number),
                (_, Some((Source::Values(values), loops))) => {
                    pending.extend(values.iter().map(|&value| (value, outlives.min(*loops))));
                }
                (_, Some((Source::Array(memory), _))) => {
                    match (&self.kernel.memories[*memory].kind, self.arrays.get(memory)) {
                        (MemoryKind::Table { words, .. }, _) => found.extend(words.iter().copied().filter_map(port)),
                        (_, Some((values, loops))) => {
                            pending.extend(values.iter().map(|&it| (it, outlives.min(*loops))))
                        }
                        _ => {}
                    }
                }
                _ => return refuse(site, "the compiler cannot tell which channel this is: name its end directly"),
            }
        }
        Ok(found)
    }

    /// Whether it is an input that never ends.
    fn is_endless(&self, number: usize) -> bool {
        self.kernel.signature.streams().nth(number).is_some_and(|(_, port)| port.is_beat)
    }
}

struct Dispatch<'a, 'k> {
    survey: &'a Survey<'k>,
    candidates: HashMap<*const Transfer, BTreeSet<usize>>,
}

impl<'k> Pass<'k> for Dispatch<'_, 'k> {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let StmtKind::Transfer(old) = &stmt.kind else { return self.copy(r, stmt) };
        if let Some(&(Source::Open(number), _)) = old.results.first().and_then(|end| self.survey.sources.get(end)) {
            let identity = r.new.constant(self.survey.identities[number].0, NUMBER_BITS);
            r.define_all(old.results.iter().copied(), std::iter::repeat(identity));
            let channel = r.new.constant(number as u64, NUMBER_BITS);
            r.new.transfer(old.op, channel, r.access(&old.access), Vec::new(), []);
            return;
        }
        let Some(candidates) = self.candidates.get(&std::ptr::from_ref(old)) else { return self.copy(r, stmt) };
        let mut results = Vec::from_iter(old.results.iter().map(|&it| r.new.constant(0, r.old.values.width(it))));
        for &number in candidates {
            let is_it = match candidates.len() {
                1 => r.new.yes,
                _ => r.new.equals(r.get(old.channel), self.survey.identities[number].0),
            };
            if is_it == r.new.yes {
                results = self.on(r, old, number);
            } else if is_it != r.new.no {
                r.new.open();
                let given = self.on(r, old, number);
                let taken = r.new.close_arm(given);
                results = r.new.branch(is_it, taken, Arm { block: Block::new(), values: results });
            }
        }
        r.define_all(old.results.iter().copied(), results);
    }
}

impl Dispatch<'_, '_> {
    /// A copy of `old` on the channel `number`, and its results.
    fn on(&self, r: &mut Rewriter, old: &Transfer, number: usize) -> Vec<Value> {
        let (channel, words) = (r.new.constant(number as u64, NUMBER_BITS), r.get_all(old.words.iter().copied()));
        let widths = old.results.iter().map(|&result| r.old.values.width(result));
        let mut results = r.new.transfer(old.op, channel, r.access(&old.access), words, widths);
        if old.op.reads() && self.survey.is_endless(number) {
            results[0] = r.new.yes;
        }
        results
    }
}

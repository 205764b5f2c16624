//! Runs a kernel in either form, so that a wrong result can be pinned to a pass.
//!
//! Work-items run one after another, each up to its next barrier. Unwritten words, and loads that do not happen, give
//! junk, so that a pass which relies on them shows.

use super::visit::has_barrier;
use super::{Access, Expr, Form, Kernel, Loop, LoopKind, Memory, MemoryKind, Query, Sharing, Stmt, StmtKind, Value};
use crate::interface::signature::{Geometry, Image};
use crate::{Error, ErrorKind, Result, Site};
use cranelift_entity::{EntityRef, SecondaryMap};
use hdl_lib::arith::Word;
use hdl_lib::mask;

const JUNK: u64 = 0xa5c3_96e1_5a3c_691f;

/// Runs a launch on `arguments`, one image for each parameter. `fuel` bounds the iterations of sequential loops.
pub fn interpret(kernel: &Kernel, geometry: &Geometry, arguments: &mut [Image], fuel: u64) -> Result<()> {
    let mut machine = Machine { kernel, geometry, arguments, fuel, local: Arrays::new() };
    let mut thread = Thread::new(kernel);
    if kernel.form == Form::Launch {
        return machine.run(&mut thread, [0; 3]).map(drop);
    }
    if !kernel.observes_group() {
        return points(geometry.global).try_for_each(|id| machine.run(&mut thread, id).map(drop));
    }
    let mut threads = vec![thread; points(geometry.group).count()];
    points(geometry.groups()).try_for_each(|group| {
        let global = |local: [u32; 3]| [0, 1, 2].map(|d| group[d] * geometry.group[d] + local[d]);
        machine.local.clear();
        machine.run_together(&mut threads, &points(geometry.group).map(global).collect::<Vec<_>>())
    })
}

/// The points of a box, with the first dimension fastest.
fn points([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

type Arrays = SecondaryMap<Memory, Vec<u64>>;

/// What all work-items share.
struct Machine<'k> {
    kernel: &'k Kernel,
    geometry: &'k Geometry,
    arguments: &'k mut [Image],
    fuel: u64,
    local: Arrays,
}

/// One work-item, or the whole launch.
#[derive(Clone)]
struct Thread<'k> {
    words: Vec<Word>,
    private: Arrays,
    /// The blocks that it is in. With none, it starts from the top.
    frames: Vec<Frame<'k>>,
}

#[derive(Clone)]
struct Frame<'k> {
    rest: &'k [Stmt],
    owner: Option<&'k Stmt>,
}

impl<'k> Thread<'k> {
    fn new(kernel: &Kernel) -> Self {
        let values = &kernel.values;
        let word = |value| Word { bits: values.as_constant(value).unwrap_or(0), width: values.width(value) };
        Self { words: values.keys().map(word).collect(), private: Arrays::new(), frames: Vec::new() }
    }

    fn word(&self, value: Value) -> Word {
        self.words[value.index()]
    }

    fn get(&self, value: Value) -> u64 {
        self.word(value).bits
    }

    fn set(&mut self, value: Value, bits: u64) {
        let word = &mut self.words[value.index()];
        word.bits = bits & mask(word.width);
    }

    fn enter(&mut self, block: &'k [Stmt], owner: &'k Stmt) {
        self.frames.push(Frame { rest: block, owner: Some(owner) });
    }

    /// Sets up the first iteration, and tells whether there is one.
    fn start(&mut self, repeat: &Loop) -> bool {
        for carried in &repeat.carried {
            self.set(carried.current, self.get(carried.init));
            self.set(carried.result, self.get(carried.init));
        }
        for counter in &repeat.counters {
            self.set(counter.index, self.get(counter.start));
        }
        self.get(repeat.guard) != 0 && repeat.counters.iter().all(|c| self.get(c.start) < self.get(c.end))
    }

    /// Ends an iteration, and tells whether another follows.
    fn advance(&mut self, repeat: &Loop) -> bool {
        let stops = self.get(repeat.stop) != 0;
        repeat.carried.iter().for_each(|carried| self.set(carried.result, self.get(carried.next)));
        repeat.carried.iter().for_each(|carried| self.set(carried.current, self.get(carried.result)));
        let mut steps = repeat.counters.iter().map(|counter| {
            let next = self.get(counter.index).checked_add(self.get(counter.step));
            let next = next.filter(|&next| next < self.get(counter.end));
            self.set(counter.index, next.unwrap_or(self.get(counter.start)));
            next.is_some()
        });
        !stops && (repeat.counters.is_empty() || steps.any(|has_stepped| has_stepped))
    }
}

impl<'k> Machine<'k> {
    /// Runs a group from barrier to barrier. Copies of one barrier, as from unrolling, count as the same.
    fn run_together(&mut self, threads: &mut [Thread<'k>], ids: &[[u32; 3]]) -> Result<()> {
        loop {
            let reached = threads.iter_mut().zip(ids).map(|(thread, &id)| self.run(thread, id));
            let reached = reached.collect::<Result<Vec<_>>>()?;
            let Some(&site) = reached.iter().flatten().next() else { return Ok(()) };
            if reached.iter().any(|&other| other != Some(site)) {
                return Err(Error::at(ErrorKind::DivergentBarrier, site, super::DIVERGENT_BARRIER));
            }
        }
    }

    /// Runs a loop over work-items that still has barriers, with a thread for each iteration.
    fn fork(&mut self, thread: &mut Thread<'k>, items: &'k Loop) -> Result<()> {
        let mut threads = Vec::new();
        let mut has_more = thread.start(items);
        while has_more {
            threads.push(Thread { frames: vec![Frame { rest: &items.body, owner: None }], ..thread.clone() });
            has_more = thread.advance(items);
        }
        let ids = vec![[0; 3]; threads.len()];
        self.run_together(&mut threads, &ids)
    }

    /// Runs the work-item with the global `id` to its end, or to a barrier, whose site this gives.
    fn run(&mut self, thread: &mut Thread<'k>, id: [u32; 3]) -> Result<Option<Site>> {
        if thread.frames.is_empty() {
            thread.frames.push(Frame { rest: &self.kernel.body, owner: None });
        }
        while let Some(frame) = thread.frames.last_mut() {
            match frame.rest.split_off_first() {
                Some(Stmt { kind: StmtKind::Barrier, site }) => return Ok(Some(*site)),
                Some(stmt) => self.execute(thread, stmt, id)?,
                None => self.leave(thread)?,
            }
        }
        Ok(None)
    }

    fn leave(&mut self, thread: &mut Thread<'k>) -> Result<()> {
        let Some(owner) = thread.frames.pop().and_then(|frame| frame.owner) else { return Ok(()) };
        match &owner.kind {
            StmtKind::If(branch) => {
                let is_taken = thread.get(branch.condition) != 0;
                for merge in &branch.merges {
                    thread.set(merge.result, thread.get(if is_taken { merge.then_value } else { merge.else_value }));
                }
            }
            StmtKind::Loop(repeat) if thread.advance(repeat) => {
                if repeat.is_sequential() {
                    let timeout = || Error::at(ErrorKind::Timeout, owner.site, "this loop ran out of iterations");
                    self.fuel = self.fuel.checked_sub(1).ok_or_else(timeout)?;
                }
                thread.enter(&repeat.body, owner);
            }
            _ => {}
        }
        Ok(())
    }

    fn execute(&mut self, thread: &mut Thread<'k>, stmt: &'k Stmt, id: [u32; 3]) -> Result<()> {
        match &stmt.kind {
            StmtKind::Let { result, expr } => {
                thread.set(*result, self.evaluate(thread, expr, thread.word(*result).width, id));
            }
            StmtKind::Load { result, access } => {
                let old = self.update(thread, access, *result, stmt.site, |old| old)?;
                thread.set(*result, old);
            }
            StmtKind::Store { access, value } => {
                let new = thread.get(*value);
                self.update(thread, access, *value, stmt.site, |_| new)?;
            }
            StmtKind::Atomic { result, access, op, operands } => {
                let operands: Vec<u64> = operands.iter().map(|&operand| thread.get(operand)).collect();
                let width = thread.word(*result).width;
                let old = self.update(thread, access, *result, stmt.site, |old| op.evaluate(old, &operands, width))?;
                thread.set(*result, old);
            }
            StmtKind::Transfer(_) => {
                return Err(Error::at(ErrorKind::Unsupported, stmt.site, "the interpreter has no channels"));
            }
            StmtKind::Check { ok, fault } if thread.get(*ok) == 0 => {
                let fault = &self.kernel.faults[*fault];
                return Err(Error::at(fault.kind, fault.site, &fault.message));
            }
            StmtKind::Declare(memory) => self.declare(thread, *memory),
            StmtKind::If(branch) if thread.get(branch.condition) != 0 => thread.enter(&branch.then_block, stmt),
            StmtKind::If(branch) => thread.enter(&branch.else_block, stmt),
            StmtKind::Loop(items) if items.kind == LoopKind::Items && has_barrier(&items.body) => {
                self.fork(thread, items)?;
            }
            StmtKind::Loop(repeat) if thread.start(repeat) => thread.enter(&repeat.body, stmt),
            StmtKind::Check { .. } | StmtKind::Loop(_) | StmtKind::Barrier => {}
        }
        Ok(())
    }

    fn declare(&mut self, thread: &mut Thread, memory: Memory) {
        let MemoryKind::Array { width, length, sharing } = self.kernel.memories[memory].kind else { return };
        let array = if sharing == Sharing::Local { &mut self.local[memory] } else { &mut thread.private[memory] };
        // In the work-item form, the first of a group to get here makes the instance that the others share.
        if sharing == Sharing::Private || self.kernel.form == Form::Launch || array.is_empty() {
            *array = vec![JUNK & mask(width); length as usize];
        }
    }

    fn evaluate(&self, thread: &Thread, expr: &Expr, width: u32, id: [u32; 3]) -> u64 {
        match *expr {
            Expr::Apply(operator, ref operands) => {
                let mut words = [thread.word(operands[0]); 3];
                for position in 1..operands.len() {
                    words[position] = thread.word(operands[position]);
                }
                operator.evaluate(&words[..operands.len()], width)
            }
            Expr::Argument { param, byte } => little_endian(&self.arguments[param.index()][byte as usize..]),
            Expr::Length(param) => {
                let bytes = self.kernel.signature.params[param].kind.element_bytes();
                self.arguments[param.index()].len() as u64 / u64::from(bytes.max(1))
            }
            Expr::Query(query, dimension) => {
                let d = usize::from(dimension);
                let geometry = self.geometry;
                u64::from(match query {
                    Query::GlobalId => id[d],
                    Query::LocalId => id[d] % geometry.group[d],
                    Query::GroupId => id[d] / geometry.group[d],
                    Query::GlobalSize => geometry.global[d],
                    Query::LocalSize => geometry.group[d],
                    Query::NumGroups => geometry.groups()[d],
                })
            }
        }
    }

    /// Replaces a word as wide as `like` by what `change` makes of it, and gives the old word.
    fn update(
        &mut self,
        thread: &mut Thread,
        access: &Access,
        like: Value,
        site: Site,
        change: impl FnOnce(u64) -> u64,
    ) -> Result<u64> {
        let memory = &self.kernel.memories[access.memory];
        if thread.get(access.guard) & thread.get(access.in_range) == 0 {
            // The range of a word from a table holds on every path, and it includes zero.
            return Ok(if matches!(memory.kind, MemoryKind::Table { .. }) { 0 } else { JUNK });
        }
        let index = usize::try_from(thread.get(access.index)).unwrap_or(usize::MAX);
        let old = match &memory.kind {
            MemoryKind::Buffer(param) => {
                let size = thread.word(like).width as usize / 8;
                self.arguments[param.index()].chunks_exact_mut(size).nth(index).map(|bytes| {
                    let old = little_endian(bytes);
                    bytes.copy_from_slice(&change(old).to_le_bytes()[..size]);
                    old
                })
            }
            MemoryKind::Array { sharing, .. } => {
                let arrays = if *sharing == Sharing::Local { &mut self.local } else { &mut thread.private };
                arrays[access.memory].get_mut(index).map(|word| std::mem::replace(word, change(*word)))
            }
            MemoryKind::Table { words, .. } => words.get(index).copied(),
            MemoryKind::Channels => None,
        };
        let message = || format!("an unchecked access to word {index} is outside `{}`", memory.name);
        old.ok_or_else(|| Error::at(ErrorKind::OutOfBounds, site, message()))
    }
}

/// The number in the first eight bytes or fewer.
fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

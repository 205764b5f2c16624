//! Branches, loops and jumps.
//!
//! A jump sets its target's flag. Whatever it skips is put under a guard on that flag, and a loop that it leaves stops.

use super::builder::{FrameKind, Register};
use super::iterator::Demand;
use super::lifetimes::Lifetime;
use super::memory::is_large;
use super::value::{Object, Place};
use super::{Flow, Halt, Lowerer};
use crate::front::syntax::{Edition, Expr, Head, Kind, Label, Loop, SlotId, UnrollHint};
use crate::interface::signature::Promise;
use crate::ir::{self, Block, Counter, LoopKind, StmtKind, Unroll, Value};

/// How often a loop is walked before the regions that its references may lead to count as endless.
const MOST_WALKS: usize = 16;

/// That of a block which the user did not write.
const NO_LABEL: Label = Label::MAX;

/// The end of such a block.
#[derive(Clone, Copy)]
pub struct Exit(usize);

/// Where control flow joins: a variable that each way in writes, made by the first.
struct Join {
    depth: usize,
    value: Option<Place>,
}

pub struct JumpTarget {
    label: Label,
    join: Join,
    /// Made by the first jump.
    flag: Option<Register>,
}

impl Lowerer<'_> {
    fn arrive(&mut self, join: &mut Join, object: Object) -> Flow<()> {
        match &mut join.value {
            Some(place) => {
                *place = self.widened(place, &object.ty, join.depth)?;
                self.write(place, object)
            }
            None => {
                join.value = Some(self.variable("value", object, join.depth)?);
                Ok(())
            }
        }
    }

    fn arrive_unless_diverged(&mut self, join: &mut Join, outcome: Flow<Object>) -> Flow<()> {
        match outcome {
            Ok(object) => self.arrive(join, object),
            Err(Halt::Diverged) => Ok(()),
            Err(failed) => Err(failed),
        }
    }

    fn depart(&mut self, join: Join) -> Flow<Object> {
        let place = join.value.ok_or(Halt::Diverged)?;
        self.guard();
        match self.freeze(&place).filter(|object| is_large(&object.ty)) {
            Some(object) => Ok(object),
            None => self.read(&place),
        }
    }

    /// Whether a jump has left the innermost frame.
    fn has_escaped(&self) -> Value {
        let flags = self.escape_flags();
        flags.into_iter().fold(self.ir.bit(false), |any, flag| self.ir.or(any, self.ir.get(flag)))
    }

    fn escape_flags(&self) -> Vec<Register> {
        self.ir.escapes(|escapes| escapes.iter().filter_map(|&target| self.jumps[target].flag).collect())
    }

    /// Puts what follows under a guard, if a jump may have skipped it.
    fn guard(&self) {
        let escaped = self.has_escaped();
        if self.ir.as_constant(escaped).is_none() {
            self.ir.open(FrameKind::Guard(self.ir.not(escaped), self.ir.site.get()));
        }
    }

    pub fn branch(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Flow<Object>,
        otherwise: impl FnOnce(&mut Self) -> Flow<Object>,
    ) -> Flow<Object> {
        match self.ir.as_constant(condition) {
            Some(0) => return otherwise(self),
            Some(_) => return then(self),
            None => {}
        }
        let mut join = Join { depth: self.ir.depth(), value: None };
        let (then_block, else_block) = (self.arm(&mut join, then)?, self.arm(&mut join, otherwise)?);
        self.ir.branch(condition, then_block, else_block);
        self.depart(join)
    }

    fn arm(&mut self, join: &mut Join, lower: impl FnOnce(&mut Self) -> Flow<Object>) -> Flow<Block> {
        let depth = self.ir.open(FrameKind::Branch);
        let outcome = lower(self);
        self.arrive_unless_diverged(join, outcome)?;
        self.land(depth)?;
        let frame = self.ir.close(depth);
        self.ir.escapes(|escapes| escapes.extend(frame.escapes));
        Ok(frame.block)
    }

    /// What the condition binds or leaves behind lives to the end of `then`.
    pub fn user_branch(
        &mut self,
        condition: &'static Expr,
        then: &'static Expr,
        otherwise: &'static Expr,
    ) -> Flow<Object> {
        let otherwise = |this: &mut Self| {
            this.drop_early(Lifetime::Variable)?;
            if this.edition() == Edition::Of2024 {
                this.drop_early(Lifetime::Temporary)?;
            }
            this.full_expr(otherwise)
        };
        self.scoped(Lifetime::Variable, |this| {
            this.rescoped(|this| {
                let condition = this.condition(condition, this.ir.depth())?;
                this.branch(condition, |this| this.full_expr(then), otherwise)
            })
        })
    }

    /// An `if` without an `else`.
    pub fn when(&mut self, condition: Value, then: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        self.branch(condition, |this| then(this).map(|()| Object::unit()), |_| Ok(Object::unit())).map(drop)
    }

    /// `first && second`.
    pub fn both(&mut self, first: Value, second: impl FnOnce(&mut Self) -> Flow<Value>) -> Flow<Value> {
        let no = Object::bool(self.ir.bit(false));
        let outcome = self.branch(first, |this| second(this).map(Object::bool), |_| Ok(no))?;
        Ok(self.scalar(outcome)?.value)
    }

    /// `first || second`.
    pub fn either(&mut self, first: Value, second: impl FnOnce(&mut Self) -> Flow<Value>) -> Flow<Value> {
        let yes = Object::bool(self.ir.bit(true));
        let outcome = self.branch(first, |_| Ok(yes), |this| second(this).map(Object::bool))?;
        Ok(self.scalar(outcome)?.value)
    }

    /// What a `let` in the condition binds lives in the frame at `depth`.
    pub fn condition(&mut self, expr: &'static Expr, depth: usize) -> Flow<Value> {
        self.at(expr, |this| match expr.1 {
            Kind::And(first, second) => {
                let first = this.condition(first, depth)?;
                this.both(first, |this| this.condition(second, depth))
            }
            Kind::Or(first, second) => {
                let first = this.condition(first, depth)?;
                this.either(first, |this| this.condition(second, depth))
            }
            Kind::Matches(pattern, scrutinee) => this.matches(pattern, scrutinee, depth),
            _ => this.scoped(Lifetime::Temporary, |this| this.word(expr)),
        })
    }

    pub fn labelled(&mut self, label: Label, body: impl FnOnce(&mut Self) -> Flow<Object>) -> Flow<Object> {
        let number = self.jumps.len();
        let depth = self.ir.depth();
        self.jumps.push(JumpTarget { label, join: Join { depth, value: None }, flag: None });
        let outcome = body(self);
        let JumpTarget { mut join, flag, .. } = self.jumps.remove(number);
        if flag.is_none() {
            return outcome;
        }
        self.arrive_unless_diverged(&mut join, outcome)?;
        self.land(depth)?;
        self.ir.escapes(|escapes| escapes.remove(&number));
        self.depart(join)
    }

    pub fn jump(&mut self, label: Label, value: &'static Expr) -> Flow<Object> {
        let object = self.expr(value)?;
        self.leave(label, object)
    }

    pub fn leave(&mut self, label: Label, object: Object) -> Flow<Object> {
        let own = |&number: &usize| self.jumps[number].label == label;
        let Some(number) = (self.activation.first_jump..self.jumps.len()).rfind(own) else {
            return self.ill_typed("a label");
        };
        self.jump_to(number, object)
    }

    /// Runs `body`, which may leave early through the exit that it is given.
    pub fn with_exit(&mut self, body: impl FnOnce(&mut Self, Exit) -> Flow<()>) -> Flow<()> {
        let exit = Exit(self.jumps.len());
        self.labelled(NO_LABEL, |this| body(this, exit).map(|()| Object::unit())).map(drop)
    }

    pub fn leave_if(&mut self, leaves: bool, exit: Exit) -> Flow<()> {
        if leaves { self.jump_to(exit.0, Object::unit()).map(drop) } else { Ok(()) }
    }

    fn jump_to(&mut self, number: usize, object: Object) -> Flow<Object> {
        let ir = self.ir;
        let Join { depth, value } = &mut self.jumps[number].join;
        let mut join = Join { depth: *depth, value: value.take() };
        self.arrive(&mut join, object)?;
        let target = &mut self.jumps[number];
        ir.set(*target.flag.get_or_insert_with(|| ir.register("exit", ir.bit(false), join.depth)), ir.bit(true));
        target.join = join;
        ir.escapes(|escapes| escapes.insert(number));
        Err(Halt::Diverged)
    }

    pub fn user_loop(&mut self, repeat: &'static Loop) -> Flow<Object> {
        let ir = self.ir;
        let unroll = self.unroll(repeat.unroll)?;
        repeat.ii.map_or(Ok(()), |slot| self.promise(slot))?;
        match &repeat.head {
            Head::Forever => {
                self.repeat(unroll, None, |this, _| this.full_expr(&repeat.body).map(drop))?;
                return Err(Halt::Diverged);
            }
            Head::While(condition) => self.repeat(unroll, None, |this, last| {
                this.enclosed(|this| {
                    let condition = this.condition(condition, ir.depth())?;
                    ir.set(last, ir.not(condition));
                    this.when(condition, |this| this.full_expr(&repeat.body).map(drop))
                })
            })?,
            Head::For(pattern, iterable) => self.scoped(Lifetime::Temporary, |this| {
                let iterable = this.expr(iterable)?;
                let iterator = this.iterator_of(iterable)?;
                // Each copy of the body then knows its channel, which needs no choice at run time.
                let unroll =
                    if unroll == Unroll::Auto && this.hands_out_ends(&iterator.ty) { Unroll::Full } else { unroll };
                let iterator = this.own("iterator", iterator, Lifetime::Temporary)?;
                this.feed(&iterator, Demand::all(unroll), &|this, item| {
                    this.enclosed(|this| {
                        this.bind_object(pattern, item)?;
                        this.expr(&repeat.body).map(drop)
                    })
                })
            })?,
        }
        Ok(Object::unit())
    }

    fn unroll(&mut self, hint: UnrollHint) -> Flow<Unroll> {
        let slot = match hint {
            UnrollHint::Auto => return Ok(Unroll::Auto),
            UnrollHint::Full => return Ok(Unroll::Full),
            UnrollHint::By(slot) => slot,
        };
        match self.count_of(slot, "unroll")? {
            Some(factor) => Ok(Unroll::By(factor)),
            None => {
                self.refuse("this factor is out of range: `#[unroll(1)]` forbids unrolling, and `#[unroll]` is full")
            }
        }
    }

    fn promise(&mut self, slot: SlotId) -> Flow<()> {
        let Some(cycles) = self.count_of(slot, "ii")? else {
            return self.refuse("this interval is out of range: `#[ii(1)]` asks for an iteration in every cycle");
        };
        let promise = Promise { site: self.ir.site.get(), cycles };
        if !self.promises.contains(&promise) {
            self.promises.push(promise);
        }
        Ok(())
    }

    /// The argument of a loop's `attribute`, unless it is zero or huge.
    fn count_of(&mut self, slot: SlotId, attribute: &str) -> Flow<Option<u32>> {
        let count = self.slot_constant(slot, attribute)?.as_scalar().and_then(|count| self.ir.as_constant(count.value));
        Ok(count.and_then(|count| u32::try_from(count).ok()).filter(|&count| count > 0))
    }

    /// A loop over the indices below `count`.
    pub fn count_to(&mut self, count: Value, body: impl Fn(&mut Self, Value) -> Flow<()>) -> Flow<()> {
        let counter = self.ir.counter(self.ir.like(count, 0), count, self.ir.like(count, 1));
        self.repeat(Unroll::Auto, Some(counter), |this, _| body(this, counter.index))
    }

    /// `body` may set the register that it is given, to make the iteration the last.
    pub fn repeat(
        &mut self,
        unroll: Unroll,
        counter: Option<Counter>,
        body: impl Fn(&mut Self, Register) -> Flow<()>,
    ) -> Flow<()> {
        let ir = self.ir;
        for _ in 0..MOST_WALKS {
            let bytes = ir.on_chip_bytes.get();
            let depth = ir.open(FrameKind::Body);
            let scope = ir.scope();
            let last = ir.register("last", ir.bit(false), depth);
            if let Err(failed @ Halt::Failed(_)) = body(self, last) {
                return Err(failed);
            }
            self.land(depth)?;
            if self.stale_loops.contains(&scope) {
                ir.close(depth);
                ir.on_chip_bytes.set(bytes);
                continue;
            }
            let ends_itself = if counter.is_some() { ir.bit(false) } else { ir.get(last) };
            self.close_loop(unroll, counter, ir.or(ends_itself, self.has_escaped()));
            return Ok(());
        }
        self.refuse("a reference in this loop leads to too many places: keep an index in its stead")
    }

    fn close_loop(&self, unroll: Unroll, counter: Option<Counter>, stop: Value) {
        let ir = self.ir;
        // An iteration starts only with the flags clear. Saying so keeps them from being carried.
        let mut body: Block = self.escape_flags().iter().map(|flag| ir.statement(flag.store(ir.bit(false)))).collect();
        let frame = ir.close(ir.depth());
        body.extend(frame.block);
        let kind = LoopKind::Sequential(unroll);
        let counters = counter.into_iter().collect();
        let (carried, carries) = Default::default();
        ir.push(StmtKind::Loop(ir::Loop { kind, guard: ir.bit(true), counters, carried, body, stop, carries }));
        ir.escapes(|escapes| escapes.extend(frame.escapes));
        self.guard();
    }
}

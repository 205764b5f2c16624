//! A task's code without its data, as a flat list that can be stopped at any operation on a channel.

use super::control::{Control, uses_channels};
use super::timing::{Layout, Timing};
use crate::Config;
use crate::ir::{Carried, ChannelOp, Counter, Expr, Kernel, Loop, MemoryKind, Operator, Query, Stmt, StmtKind, Value};
use crate::passes::tasks::{Channel, Purpose};
use crate::plan::Plan;
use cranelift_entity::EntityRef;
use hdl_lib::arith::Word;
use std::ops::Range;

pub(super) struct Script<'k> {
    pub lines: Vec<Line<'k>>,
    pub values: Store,
}

pub(super) enum Line<'k> {
    Apply {
        result: Value,
        operator: Operator,
        operands: &'k [Value],
    },
    Look {
        result: Value,
        table: &'k [u64],
        index: Value,
    },
    /// `number` is its position in the [`Timing`]. With no guard it always happens.
    Operate {
        number: usize,
        op: ChannelOp,
        guard: Option<Value>,
        has_item: Option<Value>,
    },
    /// The task's body starts, at first and again after `Restart`.
    Start {
        number: usize,
    },
    Restart,
    /// A loop that uses channels. Its body is the so many lines up to and including `Repeat`.
    Enter {
        head: Head<'k>,
        lines: usize,
        operations: Range<usize>,
    },
    Repeat {
        lines: usize,
    },
    /// A loop that only takes time.
    Pass(Head<'k>),
}

pub(super) struct Head<'k> {
    pub number: usize,
    pub repeat: &'k Loop,
    /// Those of the loop's that matter.
    pub carried: Vec<Carried>,
}

impl<'k> Script<'k> {
    /// Adds the task's loops and operations to `timing`.
    pub fn new(
        task: usize,
        kernel: &'k Kernel,
        plan: &Plan,
        channels: &[Channel],
        config: &Config,
        timing: &mut Timing,
    ) -> Self {
        let (control, paces) = (Control::of(kernel), plan.paces(config));
        let mut layout = Layout::of_body(task, plan, &paces, config, timing);
        let finish = channels.iter().position(|channel| channel.purpose == Purpose::Finish(task));
        let script = Self { lines: vec![Line::Start { number: layout.number }], values: Store::new(kernel, &control) };
        let mut writer = Writer { kernel, control, finish, timing, script };
        writer.block(&kernel.body, &mut layout);
        let mut script = writer.script;
        if let Some(finish) = finish {
            let number = layout.operation(ChannelOp::Send, finish, timing);
            script
                .lines
                .extend([Line::Operate { number, op: ChannelOp::Send, guard: None, has_item: None }, Line::Restart]);
        }
        script
    }
}

struct Writer<'a, 'k> {
    kernel: &'k Kernel,
    control: Control<'k>,
    /// The channel on which its parent waits. The script sends on it at its end, whether or not the task has results.
    finish: Option<usize>,
    timing: &'a mut Timing,
    script: Script<'k>,
}

impl<'k> Writer<'_, 'k> {
    fn block(&mut self, block: &'k [Stmt], layout: &mut Layout<'_>) {
        for stmt in block {
            let matters = |value: Value| self.control.needed.contains(value) && self.control.may_be_known(value);
            match stmt.kind {
                StmtKind::Let { result, expr: Expr::Apply(operator, ref operands) } if matters(result) => {
                    self.script.lines.push(Line::Apply { result, operator, operands });
                }
                StmtKind::Let { result, expr: Expr::Query(query, _) } => {
                    let is_size = matches!(query, Query::GlobalSize | Query::LocalSize | Query::NumGroups);
                    self.script.values.set(result, Some(is_size.into()));
                }
                StmtKind::Load { result, access } if matters(result) => {
                    if let MemoryKind::Table { words, .. } = &self.kernel.memories[access.memory].kind {
                        self.script.lines.push(Line::Look { result, table: words, index: access.index });
                    }
                }
                StmtKind::Transfer(ref transfer) => {
                    let (op, channel) = (transfer.op, transfer.number(&self.kernel.values));
                    if Some(channel) != self.finish {
                        let number = layout.operation(op, channel, self.timing);
                        let (guard, has_item) = (Some(transfer.access.guard), transfer.results.first().copied());
                        self.script.lines.push(Line::Operate { number, op, guard, has_item });
                    }
                }
                StmtKind::Loop(ref repeat) => {
                    if let Some(mut inner) = layout.inner(stmt.site, self.timing) {
                        self.repeat(repeat, &mut inner);
                    }
                }
                _ => {}
            }
        }
    }

    fn repeat(&mut self, repeat: &'k Loop, layout: &mut Layout<'_>) {
        let carried = repeat.carried.iter().filter(|it| self.control.needed.contains(it.current)).copied().collect();
        let head = Head { number: layout.number, repeat, carried };
        if !uses_channels(repeat) {
            return self.script.lines.push(Line::Pass(head));
        }
        let (before, first) = (self.script.lines.len(), self.timing.operations.len());
        self.block(&repeat.body, layout);
        let lines = self.script.lines.len() - before + 1;
        self.script.lines.insert(before, Line::Enter { head, lines, operations: first..self.timing.operations.len() });
        self.script.lines.push(Line::Repeat { lines });
    }
}

/// What is known of each value of a task.
#[derive(Clone)]
pub(super) struct Store(Box<[Slot]>);

#[derive(Clone, Copy)]
struct Slot {
    bits: Option<u64>,
    width: u32,
    assumed: Option<u64>,
}

impl Store {
    fn new(kernel: &Kernel, control: &Control<'_>) -> Self {
        let slot = |value| {
            let assumed = control.assumed[value].map(u64::from);
            Slot { bits: kernel.values.as_constant(value).or(assumed), width: kernel.values.width(value), assumed }
        };
        Self(kernel.values.keys().map(slot).collect())
    }

    #[inline(always)]
    pub fn get(&self, value: Value) -> Option<u64> {
        self.0[value.index()].bits
    }

    #[inline(always)]
    pub fn set(&mut self, value: Value, bits: Option<u64>) {
        let slot = &mut self.0[value.index()];
        slot.bits = if let Some(bits) = bits { Some(bits) } else { slot.assumed };
    }

    pub fn apply(&mut self, result: Value, operator: Operator, operands: &[Value]) {
        let last = operands.len() - 1;
        let [a, b, c] =
            [self.0[operands[0].index()], self.0[operands[last.div_ceil(2)].index()], self.0[operands[last].index()]];
        let width = self.0[result.index()].width;
        let bits = match (operator, a.bits, b.bits, c.bits) {
            (Operator::Select, Some(0), _, chosen) | (Operator::Select, Some(_), chosen, _) => chosen,
            (Operator::Select, None, one, other) if one == other => one,
            (Operator::And, Some(0), ..) | (Operator::And, _, Some(0), _) => Some(0),
            (Operator::Or, Some(1), ..) | (Operator::Or, _, Some(1), _) if width == 1 => Some(1),
            (_, Some(x), Some(y), Some(z)) => {
                let words = [
                    Word { bits: x, width: a.width },
                    Word { bits: y, width: b.width },
                    Word { bits: z, width: c.width },
                ];
                Some(operator.evaluate(&words[..=last], width))
            }
            _ => None,
        };
        self.set(result, bits);
    }

    /// The iterations that `counter` makes.
    pub fn trips(&self, counter: &Counter) -> Option<u64> {
        let length = self.get(counter.end)?.saturating_sub(self.get(counter.start)?);
        Some(length.div_ceil(self.get(counter.step)?.max(1)))
    }

    /// Sets up the first iteration, and tells whether there may be one.
    pub fn begin(&mut self, Head { repeat, carried, .. }: &Head<'_>) -> bool {
        for carried in carried {
            self.set(carried.current, self.get(carried.init));
            self.set(carried.result, self.get(carried.init));
        }
        repeat.counters.iter().for_each(|counter| self.set(counter.index, self.get(counter.start)));
        self.get(repeat.guard) != Some(0) && repeat.counters.iter().all(|counter| self.trips(counter) != Some(0))
    }

    /// Ends an iteration, and tells whether another may follow.
    pub fn advance(&mut self, Head { repeat, carried, .. }: &Head<'_>) -> bool {
        let stops = matches!(self.get(repeat.stop), Some(1));
        carried.iter().for_each(|carried| self.set(carried.result, self.get(carried.next)));
        carried.iter().for_each(|carried| self.set(carried.current, self.get(carried.result)));
        let mut steps = repeat.counters.iter().map(|counter| {
            let next =
                self.get(counter.index).zip(self.get(counter.step)).map(|(index, step)| index.saturating_add(step));
            let has_stepped = next.zip(self.get(counter.end)).is_none_or(|(next, end)| next < end);
            self.set(counter.index, if has_stepped { next } else { self.get(counter.start) });
            has_stepped
        });
        !stops && (repeat.counters.is_empty() || steps.any(|has_stepped| has_stepped))
    }
}

//! Finds where a loop moves the words of private arrays, by running it at compile time.
//!
//! Counters and indices are worked out, while a loaded word stands only for itself. The run gives up at anything else:
//! arithmetic on such a word, a branch on a run-time value, a check that fails. So a run that ends has taken the one
//! path that the loop can take, and has seen all its effects, however the loop was written.

use crate::config::tuning::passes::MOST_TRACED_STATEMENTS;
use crate::ir::*;
use hdl_lib::arith;
use std::collections::{BTreeMap, HashMap};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Word {
    Constant(u64),
    /// A value from before the loop.
    Outer(Value),
    /// What an array held at this index before the loop.
    Old(Memory, u64),
}

#[derive(Default)]
pub struct Trace {
    /// What the loop leaves in the words that it stores to. An old word there is of the same array.
    pub stored: BTreeMap<Memory, BTreeMap<u64, Word>>,
    /// The results of its carried values.
    pub results: Vec<Word>,
}

impl Trace {
    pub fn of(kernel: &Kernel, repeat: &Loop) -> Option<Self> {
        // A loop that cannot be a shift is not worth running to its end.
        let mut loads = false;
        let mut stores = false;
        walk(&repeat.body, &mut |stmt| {
            loads |= matches!(stmt.kind, StmtKind::Load { .. });
            stores |= matches!(stmt.kind, StmtKind::Store { .. });
        });
        let mut run = Run { kernel, words: HashMap::new(), stored: BTreeMap::new(), steps: 0 };
        (loads && stores).then(|| run.repeat(repeat))??;
        Some(Self { results: repeat.results().map(|result| run.get(result)).collect(), stored: run.stored })
    }
}

struct Run<'k> {
    kernel: &'k Kernel,
    words: HashMap<Value, Word>,
    stored: BTreeMap<Memory, BTreeMap<u64, Word>>,
    steps: u64,
}

impl Run<'_> {
    fn get(&self, value: Value) -> Word {
        let outer = || self.kernel.values.as_constant(value).map_or(Word::Outer(value), Word::Constant);
        self.words.get(&value).copied().unwrap_or_else(outer)
    }

    fn constant(&self, value: Value) -> Option<u64> {
        if let Word::Constant(bits) = self.get(value) { Some(bits) } else { None }
    }

    fn require(&self, condition: Value) -> Option<()> {
        (self.constant(condition)? == 1).then_some(())
    }

    /// Gives all `targets` their words at once, as one may be the source of another.
    fn assign(&mut self, targets: impl Iterator<Item = Value>, sources: impl Iterator<Item = Value>) {
        let words: Vec<Word> = sources.map(|source| self.get(source)).collect();
        self.words.extend(targets.zip(words));
    }

    fn repeat(&mut self, repeat: &Loop) -> Option<()> {
        let &[counter] = &repeat.counters[..] else { return None };
        self.require(repeat.guard).filter(|()| repeat.is_sequential())?;
        let step = usize::try_from(self.constant(counter.step)?).ok().filter(|&step| step > 0)?;
        self.assign(repeat.currents(), repeat.inits());
        for index in (self.constant(counter.start)?..self.constant(counter.end)?).step_by(step) {
            self.words.insert(counter.index, Word::Constant(index));
            self.block(&repeat.body)?;
            let stops = self.constant(repeat.stop)? == 1;
            self.assign(repeat.currents(), repeat.nexts());
            if stops {
                break;
            }
        }
        self.assign(repeat.results(), repeat.currents());
        Some(())
    }

    fn block(&mut self, block: &[Stmt]) -> Option<()> {
        self.steps += 1 + block.len() as u64;
        (self.steps <= MOST_TRACED_STATEMENTS).then_some(())?;
        block.iter().try_for_each(|stmt| self.stmt(&stmt.kind))
    }

    fn stmt(&mut self, kind: &StmtKind) -> Option<()> {
        match kind {
            StmtKind::Let { result, expr: Expr::Apply(operator, operands) } => {
                let word = self.apply(*operator, operands, self.kernel.values.width(*result))?;
                self.words.insert(*result, word);
            }
            StmtKind::Load { result, access } => {
                let index = self.index(access)?;
                let stored = self.stored.get(&access.memory).and_then(|words| words.get(&index)).copied();
                self.words.insert(*result, stored.unwrap_or(Word::Old(access.memory, index)));
            }
            StmtKind::Store { access, value } => {
                let index = self.index(access)?;
                let word = Some(self.get(*value))
                    .filter(|word| !matches!(word, Word::Old(from, _) if *from != access.memory))?;
                self.stored.entry(access.memory).or_default().insert(index, word);
            }
            StmtKind::Check { ok, .. } => self.require(*ok)?,
            StmtKind::If(branch) => {
                let (block, values) = branch.arm(self.constant(branch.condition)? == 1);
                self.block(block)?;
                self.assign(branch.results(), values);
            }
            StmtKind::Loop(repeat) => self.repeat(repeat)?,
            _ => return None,
        }
        Some(())
    }

    fn apply(&self, operator: Operator, operands: &[Value], width: u32) -> Option<Word> {
        if operator == Operator::Select {
            return Some(self.get(operands[if self.constant(operands[0])? == 1 { 1 } else { 2 }]));
        }
        let word = |&it: &Value| Some(arith::Word { bits: self.constant(it)?, width: self.kernel.values.width(it) });
        let words: Vec<arith::Word> = operands.iter().map(word).collect::<Option<_>>()?;
        Some(Word::Constant(operator.evaluate(&words, width) & hdl_lib::mask(width)))
    }

    /// The index of an access that happens, inside a private array.
    fn index(&self, access: &Access) -> Option<u64> {
        let MemoryKind::Array { length, sharing: Sharing::Private, .. } = self.kernel.memories[access.memory].kind
        else {
            return None;
        };
        self.require(access.guard).and(self.require(access.in_range))?;
        self.constant(access.index).filter(|&index| index < u64::from(length))
    }
}

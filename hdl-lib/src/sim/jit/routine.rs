//! A block as steps that name no place, and the numbers that fill those in. Copies of a module get equal steps.

use super::guards::{self, Enable, Guard, Piece};
use super::limbs::{Expr, Limb, Register};
use super::schedule::{Block, Plan};
use super::{AWAKE, WOKEN_BY_EDGE};
use crate::netlist::Binary;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxBuildHasher;
use std::collections::HashMap;

/// An index into the numbers of a block.
pub type Number = usize;
/// The number that is the mask of the block's cluster.
pub const OWN_CLUSTER: Number = 0;

/// The arrays that generated code gets, in the order of its parameters.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Array {
    Pins,
    Current,
    Next,
    Memory,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operand {
    Constant(u64),
    /// The result of an earlier step.
    Step(usize),
    /// The word at an offset in bytes. Each use fetches it, which costs less than keeping it.
    Word(Array, Number),
}

/// As in [`Expr`], where it has the same name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Step {
    Alu(Binary, [Operand; 2]),
    AndNot([Operand; 2]),
    Differs([Operand; 2]),
    Select([Operand; 3]),
    Load(Number, Operand),
    Store(Number, [Operand; 2]),
    Put(Array, Number, Operand),
    /// Unless the operand is zero, sets the number's bits in the mask at that word of memory.
    Wake(usize, Number, Operand),
    /// Up to `Else` runs if whether the operand is set equals the flag, and otherwise from there to `End`. None nests.
    If(Operand, bool),
    Else,
    End,
}

/// Steps that run once for each list of numbers.
pub struct Routine {
    pub steps: Vec<Step>,
    pub copies: Vec<Vec<u64>>,
}

/// In the order in which they run. Blocks of one rank do not depend on each other, so equal ones can run together.
pub fn routines(plan: &Plan) -> Vec<Routine> {
    let mut routines = Vec::<Routine>::new();
    let mut results = SecondaryMap::new();
    for blocks in plan.blocks.chunk_by(|a, b| a.rank == b.rank) {
        let mut known: HashMap<Vec<Step>, usize, FxBuildHasher> = HashMap::default();
        for block in blocks {
            let (steps, numbers) = Writer::write(plan, block, &mut results);
            let index = *known.entry(steps).or_insert_with_key(|steps| {
                routines.push(Routine { steps: steps.clone(), copies: Vec::new() });
                routines.len() - 1
            });
            routines[index].copies.push(numbers);
        }
    }
    routines
}

struct Writer<'a> {
    plan: &'a Plan,
    steps: Vec<Step>,
    numbers: Vec<u64>,
    /// What this block has computed.
    results: &'a mut SecondaryMap<Limb, Option<Operand>>,
    /// For a mask in memory and the bits to set in it, a value that is not zero if they must be set.
    changes: Vec<((usize, u64), Operand)>,
}

impl<'a> Writer<'a> {
    fn write(
        plan: &'a Plan,
        block: &Block,
        results: &'a mut SecondaryMap<Limb, Option<Operand>>,
    ) -> (Vec<Step>, Vec<u64>) {
        let numbers = vec![1 << block.cluster.bit];
        let mut writer = Self { plan, steps: Vec::new(), numbers, results, changes: Vec::new() };
        for piece in guards::pieces(plan, block) {
            match piece {
                Piece::Always(limb) => writer.operation(limb),
                Piece::Guarded(guard) => writer.guarded(&guard),
            }
        }
        writer.wake_readers();
        block.limbs.iter().for_each(|&limb| writer.results[limb] = None);
        (writer.steps, writer.numbers)
    }

    fn guarded(&mut self, Guard { enable: Enable { test, when_set }, limbs, registers }: &Guard) {
        let test = self.value(*test);
        let outer_changes = std::mem::take(&mut self.changes);
        self.push(Step::If(test, *when_set));
        limbs.iter().for_each(|&limb| self.operation(limb));
        registers.iter().for_each(|&(register, next)| self.latch(register, next));
        self.wake_readers();
        self.push(Step::Else);
        registers.iter().for_each(|&(register, _)| self.latch(register, self.plan.slot(register).state));
        self.push(Step::End);
        self.changes = outer_changes;
    }

    fn latch(&mut self, register: Register, next: Limb) {
        let slot = self.plan.slot(register);
        let value = self.value(next);
        if next != slot.state {
            self.watch(slot.state, value, WOKEN_BY_EDGE);
        }
        let offset = self.offset(slot.index);
        self.push(Step::Put(Array::Next, offset, value));
    }

    fn wake_readers(&mut self) {
        for ((mask_word, readers), change) in std::mem::take(&mut self.changes) {
            let readers = self.number(readers);
            self.push(Step::Wake(mask_word, readers, change));
        }
    }

    fn operation(&mut self, limb: Limb) {
        let step = match self.plan.graph.limbs[limb].expr {
            Expr::Constant(_) | Expr::State(_) => unreachable!("these are fetched where they are used"),
            Expr::Input(word) => {
                let value = self.word(Array::Pins, word);
                return self.define(limb, value);
            }
            Expr::Alu(op, [a, b]) => Step::Alu(op, [self.value(a), self.value(b)]),
            Expr::AndNot([a, b]) => Step::AndNot([self.value(a), self.value(b)]),
            Expr::Differs([a, b]) => Step::Differs([self.value(a), self.value(b)]),
            Expr::Select([a, b, c]) => Step::Select([self.value(a), self.value(b), self.value(c)]),
            Expr::Load(base, [offset, _]) => Step::Load(self.offset(base), self.value(offset)),
            Expr::Store(base, [offset, value]) => {
                Step::Store(self.offset(base), [self.value(offset), self.value(value)])
            }
            Expr::Output(word, [value]) => Step::Put(Array::Pins, self.offset(word), self.value(value)),
            Expr::Latch(register, [next]) => return self.latch(register, next),
        };
        let value = self.push(step);
        self.define(limb, value);
    }

    fn define(&mut self, limb: Limb, value: Operand) {
        if let Some(home) = self.plan.homes[limb] {
            self.watch(limb, value, AWAKE);
            let home = self.offset(home);
            self.push(Step::Put(Array::Memory, home, value));
        }
        self.results[limb] = Some(value);
    }

    /// Notes whether `new` differs from what `limb` was, if other clusters read it.
    fn watch(&mut self, limb: Limb, new: Operand, mask_word: usize) {
        let key @ (_, 1..) = (mask_word, self.plan.readers[limb]) else { return };
        let old = self.value(limb);
        let change = self.push(Step::Alu(Binary::Xor, [new, old]));
        match self.changes.iter().position(|&(known, _)| known == key) {
            Some(at) => self.changes[at].1 = self.push(Step::Alu(Binary::Or, [self.changes[at].1, change])),
            None => self.changes.push((key, change)),
        }
    }

    fn value(&mut self, limb: Limb) -> Operand {
        match (self.results[limb], self.plan.graph.limbs[limb].expr) {
            (Some(value), _) => value,
            (_, Expr::Constant(bits)) => Operand::Constant(bits),
            (_, Expr::State(register)) => self.word(Array::Current, self.plan.slot(register).index),
            _ => self.word(Array::Memory, self.plan.homes[limb].expect("a value from another block has a home")),
        }
    }

    fn word(&mut self, array: Array, word: usize) -> Operand {
        Operand::Word(array, self.offset(word))
    }

    fn offset(&mut self, word: usize) -> Number {
        self.number(8 * word as u64)
    }

    fn number(&mut self, number: u64) -> Number {
        self.numbers.push(number);
        self.numbers.len() - 1
    }

    fn push(&mut self, step: Step) -> Operand {
        self.steps.push(step);
        Operand::Step(self.steps.len() - 1)
    }
}

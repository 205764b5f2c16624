//! Random loop nests that update arrays in place, for the transformations that rest on dependences.
//!
//! A nest is written much as a textbook's would be, with bounds, subscripts and pitches that are often off by one. So a
//! transformation is legal in one nest, and just not legal in the next. The arrays are then fitted to what the nest
//! touches. Each work-item has its own part of every array that is written, so there is no race.
//!
//! The tests of the passes turn a nest into IR. The fuzzer includes this folder too, and turns it into Rust.

mod fit;
mod random;

use rand::rngs::SmallRng;

/// The length of the table of bytes that [`Int::Key`] reads.
pub const KEYS: i64 = 16;

pub struct Nest {
    pub word: Word,
    pub integer: Integer,
    /// One makes a task.
    pub items: i64,
    /// The integers that come at run time.
    pub arguments: Vec<i64>,
    pub arrays: Vec<Array>,
    pub body: Vec<Statement>,
}

impl Nest {
    /// It makes at most about `most_stores` stores. If it `may_fault`, one of its arrays is a little too short.
    pub fn random(rng: &mut SmallRng, most_stores: u32, may_fault: bool) -> Self {
        loop {
            if let Some(nest) = fit::fit(random::draft(rng, most_stores), rng, most_stores, may_fault) {
                return nest;
            }
        }
    }
}

/// The type of every array's elements.
#[derive(Clone, Copy)]
pub struct Word {
    pub is_float: bool,
    pub bits: u32,
}

/// The type of counters and subscripts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Integer {
    /// Nothing is ever negative.
    Usize,
    I32,
    /// What would be negative wraps, and wraps back before it is used.
    WrappingU32,
}

#[derive(Clone)]
pub struct Array {
    pub storage: Storage,
    /// Outermost first. A variable is a private array with none.
    pub extents: Vec<i64>,
    pub is_written: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    /// A buffer whose outermost extent is known only at run time.
    Slice,
    /// A buffer of one array.
    Fixed,
    /// The body fills it before it reads it.
    Private,
}

#[derive(Clone)]
pub enum Statement {
    Store(Place, Value),
    If(Condition, Vec<Statement>, Vec<Statement>),
    For(Loop),
}

#[derive(Clone)]
pub struct Loop {
    /// Unique in the nest.
    pub counter: usize,
    pub start: Int,
    pub end: Int,
    pub is_inclusive: bool,
    /// Only with a step of one.
    pub is_reversed: bool,
    pub step: i64,
    pub body: Vec<Statement>,
    /// Tested at the end of each iteration.
    pub stop: Option<Condition>,
}

#[derive(Clone)]
pub struct Place {
    pub array: usize,
    pub subscripts: Vec<Int>,
}

#[derive(Clone)]
pub enum Condition {
    Less(Int, Int),
    Unequal(Int, Int),
    WordLess(Value, Value),
}

/// A word. Integers wrap.
#[derive(Clone)]
pub enum Value {
    Load(Place),
    /// Among floats, so many eighths.
    Constant(u8),
    Apply(Operation, Box<[Value; 2]>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Add,
    Sub,
    Mul,
    /// Of floats.
    Div,
    /// Of integers.
    Xor,
    /// Of integers.
    Max,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Int {
    Constant(i64),
    Argument(usize),
    Counter(usize),
    Item,
    /// `keys[counter & (KEYS - 1)] % modulus`, which only data decides.
    Key {
        counter: usize,
        modulus: i64,
    },
    Apply(IntOperation, Box<[Int; 2]>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IntOperation {
    Add,
    Sub,
    Mul,
    /// Of operands that are not negative, by a constant.
    Rem,
    Min,
}

impl Int {
    fn apply(self, operation: IntOperation, other: Self) -> Self {
        Self::Apply(operation, Box::new([self, other]))
    }

    /// Adds before it subtracts, so that no part is negative unless the whole is.
    fn plus(self, other: Self) -> Self {
        use IntOperation::{Add, Sub};
        match (self, other) {
            (Self::Constant(a), Self::Constant(b)) => Self::Constant(a + b),
            (Self::Constant(0), any) | (any, Self::Constant(0)) => any,
            (Self::Apply(operation @ (Add | Sub), ref sides), Self::Constant(b))
                if let [rest, Self::Constant(a)] = &**sides =>
            {
                rest.clone().offset(if operation == Add { b + a } else { b - a })
            }
            (any, Self::Constant(b)) if b < 0 => any.apply(Sub, Self::Constant(-b)),
            (Self::Apply(Sub, sides), any) | (any, Self::Apply(Sub, sides)) => {
                let [kept, taken] = *sides;
                any.plus(kept).apply(Sub, taken)
            }
            (a, b) => a.apply(Add, b),
        }
    }

    fn offset(self, by: i64) -> Self {
        self.plus(Self::Constant(by))
    }

    fn times(self, other: Self) -> Self {
        self.apply(IntOperation::Mul, other)
    }

    /// Whether it names only `counters`.
    fn is_within(&self, counters: &[usize]) -> bool {
        match self {
            Self::Counter(counter) | Self::Key { counter, .. } => counters.contains(counter),
            Self::Apply(_, sides) => sides.iter().all(|side| side.is_within(counters)),
            Self::Constant(_) | Self::Argument(_) | Self::Item => true,
        }
    }
}

//! Writes a random test case: a kernel, its arguments, and the settings to try it under.
//!
//! Every kernel ends, is free of races and has one result, by construction:
//!
//! - Loops have bounded counts, and indices are in range but for at most one line that may fault on purpose.
//! - Between two barriers a shared array is read-only, takes one kind of atomic, or is split among the work-items.
//! - Barriers sit only under conditions that are the same for the whole group.
//! - The bits of a NaN never reach a result.

mod array;
mod call;
mod case;
mod closure;
mod contraction;
mod control;
mod crates;
mod cursors;
mod effect;
mod expression;
mod graph;
mod idiom;
mod in_place;
mod iterator;
mod launch;
mod lockstep;
mod memory;
mod method;
mod nest;
mod numbers;
mod on_chip;
mod operator;
mod passing;
mod range;
mod slice;
mod statement;
mod sums;
mod trial;

use crate::code::Code;
use crate::scalar::Scalar;
use launch::Launch;
use memory::Memory;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use std::ops::RangeInclusive;

/// One in so many seeds is a task with large arrays on chip.
const ON_CHIP_EVERY: u64 = 15;

/// The case for `seed`. With `icarus` it runs on that simulator too.
pub fn generate(seed: u64, icarus: bool) -> Code {
    let mut rng = SmallRng::seed_from_u64(seed);
    let palette = (0..rng.random_range(1..=3)).map(|_| Scalar::random(&mut rng)).chain([Scalar::U32]).collect();
    let mut generator = Generator {
        launch: Launch::random(&mut rng),
        statements_left: rng.random_range(1..=20).min(rng.random_range(2..=30)),
        faults_left: rng.random_ratio(1, 8).into(),
        board: rng.random_ratio(1, 10).then(|| *trial::CARDS.choose(&mut rng).expect("a card")),
        rng,
        palette,
        lanes: None,
        names: 0,
        items: Vec::new(),
        method_names: Vec::new(),
        user_patterns: Vec::new(),
        compared: Vec::new(),
        scope: Scope::default(),
    };
    if is_graph(seed) {
        return generator.graph_case(icarus);
    }
    if is_in_place(seed) {
        return generator.in_place_case(icarus);
    }
    if is_contraction(seed) {
        return generator.contraction_case(icarus);
    }
    if is_lockstep(seed) {
        return generator.lockstep_case(icarus);
    }
    if seed % 12 == 4 {
        return generator.passing_case(icarus);
    }
    if seed % ON_CHIP_EVERY == 1 {
        return generator.on_chip_case(icarus);
    }
    if seed % 7 == 1 {
        return generator.cursor_case(icarus);
    }
    if generator.one_in(3) { generator.nest_case(icarus) } else { generator.case(icarus) }
}

/// Whether the case for `seed` is a nest that updates arrays in place.
pub fn is_in_place(seed: u64) -> bool {
    seed.is_multiple_of(3)
}

/// Whether the case for `seed` has streams or tasks.
pub fn is_graph(seed: u64) -> bool {
    seed % 11 == 5 && !is_in_place(seed) && !is_contraction(seed) && !is_lockstep(seed)
}

/// Whether the case for `seed` is a contraction on many lanes.
pub fn is_contraction(seed: u64) -> bool {
    seed % 5 == 2 && !is_in_place(seed)
}

/// Whether the case for `seed` has sequential loops for lanes in lockstep.
pub fn is_lockstep(seed: u64) -> bool {
    seed % 10 == 3 && !is_in_place(seed)
}

struct Generator {
    rng: SmallRng,
    launch: Launch,
    /// The types that this kernel mostly uses, so that values find each other.
    palette: Vec<Scalar>,
    statements_left: u32,
    faults_left: u32,
    /// The card on which some of the buffers are resident.
    board: Option<&'static str>,
    /// The lanes that the case is meant for. It then gets no card and one compute unit, which rule out systolic arrays.
    lanes: Option<u32>,
    names: u32,
    /// Helpers, tables and structs.
    items: Vec<Code>,
    /// The standard names that the user's methods have taken.
    method_names: Vec<&'static str>,
    /// For each of the user's methods and operators, a result type and the patterns that reach it.
    user_patterns: Vec<(Scalar, Vec<String>)>,
    /// The helpers that are held to their copies in plain Rust.
    compared: Vec<String>,
    scope: Scope,
}

/// What the code being written can name and may do.
#[derive(Clone, Default)]
struct Scope {
    variables: Vec<Variable>,
    memories: Vec<Memory>,
    sums: Vec<sums::Sums>,
    functions: Vec<Function>,
    closures: Vec<closure::Stateful>,
    exits: Vec<Exit>,
    /// The variable that the operands of this statement read and assign.
    contested: Option<String>,
    /// Leaves out the float methods whose last bits Rust leaves to the platform.
    is_portable: bool,
    /// The group's work-items all come here equally often, so a barrier is legal.
    converged: bool,
    /// Expressions must have one value in the whole group.
    uniform: bool,
    is_in_index: bool,
    is_in_method: bool,
    /// The most times that this code runs, over all work-items.
    repeats: u32,
    depth: u32,
}

#[derive(Clone)]
struct Variable {
    /// A place or a value.
    text: String,
    scalar: Scalar,
    mutable: bool,
    uniform: bool,
    /// The values of a `usize` that can index with no further check.
    range: Option<RangeInclusive<u32>>,
}

impl Variable {
    fn new(text: &str, scalar: Scalar) -> Self {
        Self { text: text.into(), scalar, mutable: false, uniform: false, range: None }
    }

    fn index(text: &str, range: RangeInclusive<u32>, uniform: bool) -> Self {
        Self { uniform, range: Some(range), ..Self::new(text, Scalar::USIZE) }
    }
}

/// A helper or closure whose result depends on its arguments alone.
#[derive(Clone)]
struct Function {
    name: String,
    parameters: Vec<Scalar>,
    result: Scalar,
}

/// A `break`, `continue` or `return` that may be written.
#[derive(Clone)]
struct Exit {
    text: String,
    value: Option<Scalar>,
    /// Set where it skips barriers: then the whole group must take it, with the shared arrays in these modes.
    modes: Option<Vec<memory::Access>>,
}

impl Generator {
    fn name(&mut self, letter: char) -> String {
        self.names += 1;
        format!("{letter}{}", self.names)
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.random_ratio(1, count)
    }

    fn between(&mut self, range: RangeInclusive<u32>) -> u32 {
        self.rng.random_range(range)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.rng).expect("a choice").clone()
    }

    fn weighted<T: Copy>(&mut self, choices: &[(u32, T)]) -> T {
        choices.choose_weighted(&mut self.rng, |choice| choice.0).expect("a choice").1
    }

    /// One of `choices`, more often a late one.
    fn recent<T>(&mut self, mut choices: Vec<T>) -> Option<T> {
        let last = choices.len().checked_sub(1)? as u32;
        Some(choices.swap_remove(self.between(0..=last).max(self.between(0..=last)) as usize))
    }

    fn variable(&mut self, suits: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let visible = self.scope.variables.iter().filter(|variable| variable.uniform || !self.scope.uniform);
        let choices = visible.filter(|variable| suits(variable)).cloned().collect();
        self.recent(choices)
    }

    /// A type of the palette, if one suits, and now and then any other.
    fn scalar_where(&mut self, suits: impl Fn(Scalar) -> bool) -> Scalar {
        let usual: Vec<Scalar> = self.palette.iter().copied().filter(|&scalar| suits(scalar)).collect();
        if usual.is_empty() || self.one_in(12) {
            return std::iter::repeat_with(|| Scalar::random(&mut self.rng)).find(|&any| suits(any)).expect("endless");
        }
        self.pick(&usual)
    }

    fn scalar(&mut self) -> Scalar {
        self.scalar_where(|_| true)
    }

    /// Runs `write`, then undoes what it did to the scope.
    fn nested<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let written = write(self);
        self.scope = outer;
        written
    }

    /// Runs `write` with expressions held to uniform ones, if `uniform`.
    fn uniformly<T>(&mut self, uniform: bool, write: impl FnOnce(&mut Self) -> T) -> T {
        self.nested(|this| {
            this.scope.uniform |= uniform;
            write(this)
        })
    }
}

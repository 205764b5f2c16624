//! Drafts a nest. Its subscripts may still be negative, and its arrays have no extents yet.

use super::{
    Array, Condition, Int, IntOperation, Integer, Loop, Nest, Operation, Place, Statement, Storage, Value, Word,
};
use rand::prelude::*;

pub struct Draft {
    pub nest: Nest,
    /// For each array whose rows are to be laid out by hand, as in `a[i * n + j]`, their pitch.
    pub pitches: Vec<Option<Int>>,
    pub counters: usize,
}

struct Writer<'r> {
    rng: &'r mut SmallRng,
    draft: Draft,
    /// The two sizes, of which the first is the usual one.
    sizes: [Int; 2],
    /// The counters in scope, outermost first.
    counters: Vec<usize>,
    /// The places that were stored to.
    targets: Vec<Place>,
    /// Each oddity is this many times as rare. A nest with many of them is seldom near to one that can be transformed.
    plainness: u32,
}

pub fn draft(rng: &mut SmallRng, most_stores: u32) -> Draft {
    let word = match rng.random() {
        true => Word { is_float: true, bits: *[32, 32, 32, 32, 64].choose(rng).unwrap() },
        false => Word { is_float: false, bits: *[8, 16, 32, 32, 32, 64].choose(rng).unwrap() },
    };
    let integer = if rng.random_ratio(3, 4) {
        Integer::Usize
    } else {
        *[Integer::I32, Integer::WrappingU32].choose(rng).unwrap()
    };
    let items = if rng.random_ratio(1, 5) { rng.random_range(2..=5) } else { 1 };
    let nest = Nest { word, integer, items, arguments: Vec::new(), arrays: Vec::new(), body: Vec::new() };
    let mut writer = Writer {
        plainness: *[1, 2, 2, 6].choose(rng).unwrap(),
        rng,
        draft: Draft { nest, pitches: Vec::new(), counters: 0 },
        sizes: [Int::Constant(0), Int::Constant(0)],
        counters: Vec::new(),
        targets: Vec::new(),
    };
    let depth = writer.pick(&[1, 2, 2, 2, 2, 3, 3, 3]);
    let longest = (f64::from(most_stores) / items as f64).powf(1.0 / f64::from(depth)).min(200.0) as i64 + 2;
    let is_literal: bool = writer.rng.random();
    writer.sizes = [(); 2].map(|()| {
        let shortest = if writer.one_in(6) { 0 } else { longest / 2 };
        let size = writer.rng.random_range(shortest..=longest);
        if is_literal != writer.oddly(6) { Int::Constant(size) } else { writer.argument(size) }
    });
    writer.arrays(depth);
    writer.draft.nest.body = writer.block(depth);
    writer.draft
}

impl Writer<'_> {
    fn one_in(&mut self, count: u32) -> bool {
        self.rng.random_ratio(1, count)
    }

    fn oddly(&mut self, rarity: u32) -> bool {
        self.one_in(rarity * self.plainness)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(self.rng).unwrap().clone()
    }

    fn argument(&mut self, value: i64) -> Int {
        self.draft.nest.arguments.push(value);
        Int::Argument(self.draft.nest.arguments.len() - 1)
    }

    /// A small stride or offset that the compiler does not know.
    fn unknown(&mut self) -> Int {
        let least = if self.draft.nest.integer == Integer::Usize { 0 } else { -2 };
        let value = self.rng.random_range(least..=2);
        self.argument(value)
    }

    fn size(&mut self) -> Int {
        let which = usize::from(self.one_in(5));
        self.sizes[which].clone()
    }

    /// `int`, or now and then its neighbour.
    fn nudged(&mut self, int: Int, rarity: u32) -> Int {
        if self.oddly(rarity) { int.offset(self.pick(&[-1, 1])) } else { int }
    }

    fn arrays(&mut self, depth: u32) {
        let usual = self.pick(&[Storage::Slice, Storage::Slice, Storage::Fixed]);
        for at in 0..self.rng.random_range(1..=4) {
            let rank = match depth {
                1 => 1,
                _ if at > 0 && self.one_in(6) => 0,
                _ => self.pick(&[1, 2, 2]),
            };
            let storage = if rank == 0 || self.one_in(8) { Storage::Private } else { usual };
            let pitch = (rank == 2 && storage == Storage::Slice && !self.one_in(4)).then(|| match self.oddly(5) {
                true => self.unknown(),
                false => {
                    let size = self.size();
                    self.nudged(size, 3)
                }
            });
            self.draft.nest.arrays.push(Array { storage, extents: vec![0; rank], is_written: false });
            self.draft.pitches.push(pitch);
        }
    }

    /// Loops of `depth` levels, with statements before and after them.
    fn block(&mut self, depth: u32) -> Vec<Statement> {
        if depth == 0 {
            return (0..self.pick(&[1, 1, 1, 2, 2, 3])).map(|_| self.statement()).collect();
        }
        let mut block = vec![self.repeat(depth)];
        if self.one_in(4) {
            let depth = self.rng.random_range(1..=depth);
            let sibling = self.repeat(depth);
            block.insert(self.rng.random_range(0..=1), sibling);
        }
        if !self.counters.is_empty() {
            for is_before in [true, false] {
                if self.one_in(3) {
                    let statement = self.statement();
                    block.insert(if is_before { 0 } else { block.len() }, statement);
                }
            }
        }
        block
    }

    fn repeat(&mut self, depth: u32) -> Statement {
        let size = self.size();
        let outer = self.counters.choose(self.rng).map(|&counter| Int::Counter(counter));
        let (start, end) = match (self.rng.random_range(0..16), outer) {
            (0..=2, Some(outer)) => (Int::Constant(0), outer),
            (3 | 4, Some(outer)) => (outer.offset(1), size),
            (5, Some(outer)) => (outer, size),
            (6, Some(outer)) => match (self.rng.random_range(0..4), &self.counters[..]) {
                (0, &[.., first, second]) => (Int::Counter(first).offset(1), Int::Counter(second)),
                (1, _) => (Int::Constant(0), size.apply(IntOperation::Sub, outer)),
                (2, _) => (Int::Constant(0), outer.apply(IntOperation::Min, self.sizes[1].clone())),
                _ => (outer.clone(), outer.offset(self.pick(&[2, 3, 9])).apply(IntOperation::Min, size)),
            },
            (7 | 8, _) => (Int::Constant(1), size.offset(-1)),
            (9, _) => (Int::Constant(1), size),
            _ => (Int::Constant(0), size),
        };
        let end = self.nudged(end, 8);
        let step = if self.oddly(7) { self.pick(&[2, 2, 3]) } else { 1 };
        let counter = self.draft.counters;
        self.draft.counters += 1;
        self.counters.push(counter);
        let mut body = self.block(depth - 1);
        if self.oddly(12) {
            body = vec![Statement::If(self.condition(), body, Vec::new())];
        }
        let stop = self.oddly(10).then(|| self.condition());
        self.counters.pop();
        let is_reversed = step == 1 && self.oddly(4);
        Statement::For(Loop { counter, start, end, is_inclusive: self.oddly(4), is_reversed, step, body, stop })
    }

    fn statement(&mut self) -> Statement {
        if self.oddly(6) {
            let otherwise = if self.one_in(3) { vec![self.store()] } else { Vec::new() };
            return Statement::If(self.condition(), vec![self.store()], otherwise);
        }
        self.store()
    }

    fn store(&mut self) -> Statement {
        // As the start or the end of a sum that an inner loop makes.
        let target = match self.earlier_target() {
            Some(target) if self.rng.random() => target,
            _ => {
                let array = self.array().min(self.array());
                self.place(array)
            }
        };
        let old = Value::Load(target.clone());
        let [a, b, c] = [(); 3].map(|()| self.operand(&target));
        let is_float = self.draft.nest.word.is_float;
        let apply = |operation, a, b| Value::Apply(operation, Box::new([a, b]));
        let scaled = |value| apply(Operation::Mul, value, Value::Constant(3));
        let value = match self.rng.random_range(0..12) {
            0..=2 => apply(self.pick(&[Operation::Add, Operation::Sub]), old, apply(Operation::Mul, a, b)),
            3 => apply(Operation::Add, old, a),
            4 | 5 => apply(Operation::Add, scaled(old), a),
            6 | 7 => scaled(apply(Operation::Add, apply(Operation::Sub, a, b), c)),
            8 if is_float => apply(Operation::Div, old, apply(Operation::Add, a, Value::Constant(21))),
            8 => apply(self.pick(&[Operation::Xor, Operation::Max]), old, apply(Operation::Add, a, b)),
            9 => apply(Operation::Sub, a, scaled(b)),
            10 => scaled(old),
            _ => self.pick(&[a.clone(), a, Value::Constant(1)]),
        };
        self.draft.nest.arrays[target.array].is_written = true;
        self.targets.push(target.clone());
        Statement::Store(target, value)
    }

    fn array(&mut self) -> usize {
        self.rng.random_range(0..self.draft.nest.arrays.len())
    }

    fn earlier_target(&mut self) -> Option<Place> {
        let is_in_scope = |place: &&Place| place.subscripts.iter().all(|int| int.is_within(&self.counters));
        self.targets.iter().filter(is_in_scope).choose(self.rng).cloned()
    }

    /// A load of something near `target`, or of anything.
    fn operand(&mut self, target: &Place) -> Value {
        let mut place = target.clone();
        if place.subscripts.is_empty() || self.rng.random() {
            let array = self.array();
            return Value::Load(self.earlier_target().filter(|_| self.one_in(5)).unwrap_or_else(|| self.place(array)));
        }
        let at = self.rng.random_range(0..place.subscripts.len());
        match self.rng.random_range(0..8) {
            0 => place.subscripts.reverse(),
            1..=3 => place.subscripts[at] = self.subscript(),
            4 | 5 => place.subscripts[at] = place.subscripts[at].clone().offset(self.pick(&[-1, -1, 1, 1, -2, 2, -5])),
            _ => place.subscripts.iter_mut().for_each(|int| *int = int.clone().offset(self.pick(&[-1, 0, 1]))),
        }
        Value::Load(place)
    }

    /// Mostly with counters of its own for each dimension, in their order.
    fn place(&mut self, array: usize) -> Place {
        let rank = self.draft.nest.arrays[array].extents.len();
        let mut counters: Vec<usize> = self.counters.choose_multiple(self.rng, rank).copied().collect();
        if !self.one_in(4) {
            counters.sort();
        }
        let subscript = |at| match counters.get(at) {
            Some(&counter) if !self.oddly(4) => Int::Counter(counter),
            _ => self.subscript(),
        };
        Place { array, subscripts: (0..rank).map(subscript).collect() }
    }

    fn subscript(&mut self) -> Int {
        let counter = *self.counters.choose(self.rng).unwrap();
        let own = Int::Counter(counter);
        if !self.oddly(2) {
            return self.nudged(own, 3);
        }
        let other = Int::Counter(*self.counters.choose(self.rng).unwrap());
        let odd = match self.rng.random_range(0..10) {
            0 => Int::Constant(self.pick(&[0, 1, 3])),
            1 => self.size().offset(-1).apply(IntOperation::Sub, own),
            2 => self.size().offset(-1),
            3 => own.plus(other),
            4 => own.apply(IntOperation::Sub, other),
            5 => own.times(Int::Constant(2)),
            6 => own.times(self.unknown()),
            7 => own.plus(self.unknown()),
            8 => own.offset(self.pick(&[0, 1])).apply(IntOperation::Rem, Int::Constant(self.pick(&[2, 3, 4, 8]))),
            _ => Int::Key { counter, modulus: self.pick(&[2, 5, 16]) },
        };
        self.nudged(odd, 2)
    }

    fn condition(&mut self) -> Condition {
        let counter = Int::Counter(*self.counters.last().unwrap());
        let other = match self.rng.random_range(0..4) {
            0 => self.size().offset(-2),
            1 => Int::Constant(self.pick(&[0, 1, 4])),
            _ => Int::Counter(*self.counters.choose(self.rng).unwrap()),
        };
        match self.rng.random_range(0..6) {
            0 => Condition::Less(counter, other),
            1 => Condition::Less(other, counter),
            2 => Condition::Unequal(counter, other),
            _ => {
                let [a, b] = [self.array(), self.array()].map(|array| Value::Load(self.place(array)));
                Condition::WordLess(a, if self.rng.random() { b } else { Value::Constant(2) })
            }
        }
    }
}

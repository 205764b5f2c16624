//! Writes random kernels that end and have no race, naively, as a front end would.

use cranelift_entity::PrimaryMap;
use rand::prelude::*;
use sopencl_compiler::interface::signature::{Geometry, Image, Param, ParamData, ParamKind, Signature};
use sopencl_compiler::interface::types::Type;
use sopencl_compiler::ir::Operator::*;
use sopencl_compiler::ir::*;
use sopencl_compiler::{ErrorKind, Site};

/// Words of the output buffer that belong to each work-item.
const OWN_WORDS: u64 = 16;
const INPUT_WORDS: u64 = 23;
const SITE: Site = Site { file: "random.rs", line: 0 };

pub fn launch(rng: &mut SmallRng) -> (Kernel, Geometry, Vec<Image>) {
    let group = [rng.random_range(1..7), rng.random_range(1..3), 1];
    let mut geometry = Geometry { global: [group[0] * rng.random_range(1..3), group[1], 1], group };
    let buffer = |mutable| ParamKind::Buffer { element_bytes: 4, align: 4, mutable };
    let params = [
        ("n", ParamKind::Value { bytes: 4 }),
        ("input", buffer(false)),
        ("output", buffer(true)),
        ("total", buffer(true)),
    ];
    let params =
        params.into_iter().map(|(name, kind)| ParamData { name: name.into(), kind, ty: Type::Opaque }).collect();
    let signature = Signature {
        name: "random".into(),
        site: SITE,
        params,
        group: rng.random_bool(0.7).then_some(group),
        listings: vec![],
        promises: vec![],
    };
    let (memories, faults) = (PrimaryMap::new(), PrimaryMap::new());
    let kernel = Kernel { signature, form: Form::WorkItem, values: Values::default(), memories, faults, body: vec![] };

    let items = u64::from(geometry.global[0] * geometry.global[1]);
    let mut words =
        |count| (0..count).flat_map(|_| (rng.random::<u32>() >> rng.random_range(0..32)).to_le_bytes()).collect();
    let mut arguments: Vec<Image> = [1, INPUT_WORDS, items * OWN_WORDS, 1].map(&mut words).into();
    arguments[0] = rng.random_range(0..6u32).to_le_bytes().into();
    let kernel = Generator::new(rng, kernel).kernel();
    if !kernel.observes_group() {
        geometry.global[0] -= rng.random_range(0..group[0]);
    }
    (kernel, geometry, arguments)
}

#[derive(Clone, Default)]
struct Scope {
    values: Vec<Value>,
    /// Those that are the same for a whole group.
    uniform: Vec<Value>,
    /// Private arrays and their lengths.
    arrays: Vec<(Memory, u64)>,
    is_divergent: bool,
    depth: u32,
}

struct Generator<'r> {
    rng: &'r mut SmallRng,
    kernel: Kernel,
    scope: Scope,
    /// The input, the output and the total.
    buffers: [Memory; 3],
    /// A word for each work-item, if the kernel observes its group.
    shared: Option<Memory>,
    line: u32,
}

impl<'r> Generator<'r> {
    fn new(rng: &'r mut SmallRng, mut kernel: Kernel) -> Self {
        let buffers = [1, 2, 3].map(Param::from_u32).map(|param| {
            let name = kernel.signature.params[param].name.clone();
            kernel.memories.push(MemoryData { name, site: SITE, kind: MemoryKind::Buffer(param) })
        });
        Self { rng, kernel, scope: Scope::default(), buffers, shared: None, line: 0 }
    }

    fn kernel(mut self) -> Kernel {
        let n = self.define(Expr::Argument { param: Param::from_u32(0), byte: 0 }, 32);
        self.scope.uniform.push(n);
        self.scope.values = vec![n, self.query(Query::GlobalId, 0), self.query(Query::GlobalId, 1)];
        if self.rng.random() {
            self.shared = Some(self.declare(12, Sharing::Local));
            let ids = [self.query(Query::GroupId, 0), self.query(Query::LocalId, 0)];
            self.scope.uniform.push(ids[0]);
            self.scope.values.extend(ids);
        }
        (0..2).for_each(|_| self.array());
        (0..self.rng.random_range(2..14)).for_each(|_| self.stmt());
        for (position, (array, length)) in (0..).zip(self.scope.arrays.clone()).take(4) {
            let (last, position) = (self.constant(length - 1, 64), self.constant(position, 64));
            let (value, index) = (self.load(array, last), self.own(position));
            self.store(self.buffers[1], index, value);
        }
        self.kernel
    }

    fn push(&mut self, kind: StmtKind) {
        self.line += 1;
        self.kernel.body.push(Stmt { kind, site: Site { line: self.line, ..SITE } });
    }

    fn constant(&mut self, bits: u64, width: u32) -> Value {
        self.kernel.values.constant(bits, width)
    }

    fn define(&mut self, expr: Expr, width: u32) -> Value {
        let result = self.kernel.values.fresh(width);
        self.push(StmtKind::Let { result, expr });
        result
    }

    fn query(&mut self, query: Query, dimension: u8) -> Value {
        self.define(Expr::Query(query, dimension), 32)
    }

    fn apply(&mut self, operator: Operator, operands: &[Value], width: u32) -> Value {
        self.define(Expr::Apply(operator, operands.into()), width)
    }

    fn with(&mut self, operator: Operator, value: Value, constant: u64) -> Value {
        let width = self.kernel.values.width(value);
        let constant = self.constant(constant, width);
        self.apply(operator, &[value, constant], if matches!(operator, Less | Equal) { 1 } else { width })
    }

    fn resize(&mut self, value: Value, width: u32) -> Value {
        self.apply(Bits { low: 0 }, &[value], width)
    }

    fn expr(&mut self, width: u32, depth: u32, is_uniform: bool) -> Value {
        let other = *[1, 8, 32, 32, 64].choose(self.rng).unwrap();
        let choice = if depth == 0 { self.rng.random_range(0..3) } else { self.rng.random_range(0..12) };
        let operand = |this: &mut Self, width| this.expr(width, depth - 1, is_uniform);
        let (operators, widths): (&[Operator], &[u32]) = match choice {
            0 => {
                let any = self.rng.random();
                let bits = *[0, 1, 1, 2, 3, 4, 7, 10, 255, 1 << (width - 1), !0, !2, any].choose(self.rng).unwrap();
                return self.constant(bits, width);
            }
            1 | 2 => {
                let pool = if is_uniform { &self.scope.uniform } else { &self.scope.values };
                let value = *pool[pool.len().saturating_sub(6)..].choose(self.rng).unwrap();
                return self.resize(value, width);
            }
            3..=5 if width == 1 => (&[Equal, Less, Less, LessSigned], &[other, other]),
            3..=5 => (&[Add, Add, Sub, Mul, MulSigned], &[width, width]),
            6 | 7 => (&[And, Or, Xor], &[width, width]),
            8 => (&[Div, Rem, DivSigned, RemSigned, ShiftLeft, ShiftRight, ShiftRightSigned], &[width, width]),
            9 if self.rng.random() => {
                let mut sides = [operand(self, width), operand(self, width)];
                let less = *[Less, LessSigned].choose(self.rng).unwrap();
                let is_less = self.apply(less, &sides, 1);
                sides.shuffle(self.rng);
                if self.rng.random() {
                    sides[0] = self.apply(Sub, &sides, width);
                    sides.shuffle(self.rng);
                }
                return self.apply(Select, &[is_less, sides[0], sides[1]], width);
            }
            9 => (&[Select], &[1, width, width]),
            10 if other < width => (&[SignExtend, Bits { low: 0 }], &[other]),
            10 => (&[Bits { low: 0 }, Bits { low: 3 }], &[other]),
            _ if other < width => (&[Concat], &[other, width - other]),
            _ if width > 8 => (&[Not, CountOnes, LeadingZeros, ReverseBits], &[width]),
            _ => (&[Not], &[width]),
        };
        let operator = *operators.choose(self.rng).unwrap();
        let mut operands: Vec<Value> = widths.iter().map(|&width| operand(self, width)).collect();
        // A division by zero is a fault in Rust, so its result need not survive the passes.
        if matches!(operator, Div | Rem | DivSigned | RemSigned)
            && self.kernel.values.as_constant(operands[1]).is_none_or(|d| d == 0)
        {
            operands[1] = self.with(Or, operands[1], 1);
        }
        self.apply(operator, &operands, width)
    }

    /// An index that is below `length`, by a remainder or just by luck.
    fn index(&mut self, length: u64, is_uniform: bool) -> Value {
        let depth = self.rng.random_range(0..3);
        let index = self.expr(64, depth, is_uniform);
        if self.rng.random_bool(0.01) { index } else { self.with(Rem, index, length) }
    }

    fn flat(&mut self, id: Query, size: Query) -> Value {
        let [x, y, width] = [(id, 0), (id, 1), (size, 0)].map(|(query, dimension)| {
            let value = self.query(query, dimension);
            self.resize(value, 64)
        });
        let rows = self.apply(Mul, &[y, width], 64);
        self.apply(Add, &[rows, x], 64)
    }

    /// The index in the output of one of this work-item's words.
    fn own(&mut self, word: Value) -> Value {
        let is_own = self.with(Less, word, OWN_WORDS);
        self.check(is_own, ErrorKind::Panic);
        let item = self.flat(Query::GlobalId, Query::GlobalSize);
        let first = self.with(Mul, item, OWN_WORDS);
        self.apply(Add, &[first, word], 64)
    }

    fn check(&mut self, ok: Value, kind: ErrorKind) {
        let fault = self.kernel.faults.push(FaultData { kind, site: SITE, message: "failed".into() });
        self.push(StmtKind::Check { ok, fault });
    }

    fn access(&mut self, memory: Memory, index: Value) -> Access {
        let length = match self.kernel.memories[memory].kind {
            MemoryKind::Buffer(param) => self.define(Expr::Length(param), 32),
            MemoryKind::Array { length, .. } => self.constant(length.into(), 32),
            MemoryKind::Table { ref words, .. } => self.constant(words.len() as u64, 32),
            MemoryKind::Channels => unreachable!("these kernels have no channels"),
        };
        let length = self.resize(length, 64);
        let in_range = self.apply(Less, &[index, length], 1);
        self.check(in_range, ErrorKind::OutOfBounds);
        let index = self.resize(index, 32);
        Access { memory, index, guard: self.constant(1, 1), in_range }
    }

    fn load(&mut self, memory: Memory, index: Value) -> Value {
        let (access, result) = (self.access(memory, index), self.kernel.values.fresh(32));
        self.push(StmtKind::Load { result, access });
        self.scope.values.push(result);
        result
    }

    fn store(&mut self, memory: Memory, index: Value, value: Value) {
        let access = self.access(memory, index);
        self.push(StmtKind::Store { access, value });
    }

    fn declare(&mut self, length: u32, sharing: Sharing) -> Memory {
        let kind = MemoryKind::Array { width: 32, length, sharing };
        let memory = self.kernel.memories.push(MemoryData { name: "array".into(), site: SITE, kind });
        self.push(StmtKind::Declare(memory));
        memory
    }

    fn array(&mut self) {
        let length = *[1, 1, 1, 3, 6, 10].choose(self.rng).unwrap();
        let (array, word) = (self.declare(length, Sharing::Private), self.expr(32, 1, false));
        let bounds = [0, length, 1].map(|bound| self.constant(bound.into(), 64));
        self.repeat(Unroll::Auto, Some(bounds), |this, index| {
            this.store(array, index[0], word);
            this.constant(0, 1)
        });
        self.scope.arrays.push((array, length.into()));
    }

    fn nested<T>(&mut self, fill: impl FnOnce(&mut Self) -> T) -> (Block, T) {
        let (outer, scope) = (std::mem::take(&mut self.kernel.body), self.scope.clone());
        self.scope.depth += 1;
        let result = fill(self);
        self.scope = scope;
        (std::mem::replace(&mut self.kernel.body, outer), result)
    }

    fn stmts(&mut self) {
        (0..self.rng.random_range(0..5)).for_each(|_| self.stmt());
    }

    /// `fill` gets the index, if there is one, and gives the condition to stop.
    fn repeat(&mut self, unroll: Unroll, bounds: Option<[Value; 3]>, fill: impl FnOnce(&mut Self, &[Value]) -> Value) {
        let counter =
            |[start, end, step]: [Value; 3]| Counter { index: self.kernel.values.fresh(64), start, end, step };
        let counters: Vec<Counter> = bounds.map(counter).into_iter().collect();
        let indices: Vec<Value> = counters.iter().map(|counter| counter.index).collect();
        let (body, stop) = self.nested(|this| fill(this, &indices));
        let (kind, guard) = (LoopKind::Sequential(unroll), self.constant(1, 1));
        self.push(StmtKind::Loop(Loop { kind, guard, counters, carried: vec![], body, stop, carries: [].into() }));
    }

    /// A word of a private array or of this work-item's output.
    fn place(&mut self) -> (Memory, Value) {
        let (array, length) = *self.scope.arrays.choose(self.rng).unwrap();
        if self.rng.random_bool(0.7) {
            return (array, self.index(length, false));
        }
        let word = self.index(4, false);
        (self.buffers[1], self.own(word))
    }

    /// Hides from the compiler, at times, that `value` is uniform.
    fn disguise(&mut self, value: Value) -> Value {
        if self.rng.random_bool(0.9) {
            return value;
        }
        let (id, width) = (self.query(Query::GlobalId, 0), self.kernel.values.width(value));
        let zero = self.apply(Bits { low: 20 }, &[id], width);
        self.apply(Or, &[value, zero], width)
    }

    fn stmt(&mut self) {
        let may_nest = self.scope.depth < 3;
        match self.rng.random_range(0..20) {
            0..=3 => {
                let ((memory, index), value) = (self.place(), self.expr(32, 3, false));
                self.store(memory, index, value);
            }
            4..=6 => {
                let (memory, index) = self.place();
                let old = self.load(memory, index);
                if self.rng.random() {
                    let change = self.expr(32, 1, false);
                    let new = self.apply(Add, &[old, change], 32);
                    self.store(memory, index, new);
                }
            }
            7 | 8 => {
                let is_uniform = self.rng.random();
                let index = self.index(INPUT_WORDS, is_uniform);
                let value = self.load(self.buffers[0], index);
                self.scope.uniform.extend(is_uniform.then_some(value));
            }
            9 => self.array(),
            10 => {
                let (zero, operands) = (self.constant(0, 64), vec![self.expr(32, 2, false)]);
                let (access, result) = (self.access(self.buffers[2], zero), self.kernel.values.fresh(32));
                self.push(StmtKind::Atomic { result, access, op: Atomic::Add, operands });
            }
            11 | 12 if may_nest => self.branch(),
            13 | 14 if may_nest => self.counted_loop(),
            15 if may_nest => self.open_loop(),
            16 => self.recurrence(),
            _ => self.exchange(),
        }
    }

    fn branch(&mut self) {
        let is_uniform = self.rng.random();
        let condition = self.expr(1, 2, is_uniform);
        let condition = self.disguise(condition);
        let [(then_block, ()), (else_block, ())] = [(); 2].map(|()| {
            self.nested(|this| {
                this.scope.is_divergent |= !is_uniform;
                this.stmts();
            })
        });
        self.push(StmtKind::If(If { condition, then_block, else_block, merges: vec![] }));
    }

    fn unroll(&mut self) -> Unroll {
        *[Unroll::Auto, Unroll::Auto, Unroll::Full, Unroll::By(1), Unroll::By(2), Unroll::By(3)]
            .choose(self.rng)
            .unwrap()
    }

    fn counted_loop(&mut self) {
        let (is_uniform, is_constant, unroll) = (self.rng.random(), self.rng.random_bool(0.3), self.unroll());
        let bounds = [(0, 3), (1, 5), (1, 2)].map(|(least, spread)| {
            if is_constant || self.rng.random() {
                let bound = least + self.rng.random_range(0..spread);
                return self.constant(bound, 64);
            }
            let any = self.expr(64, 1, is_uniform);
            let some = self.with(Rem, any, spread);
            let bound = self.with(Add, some, least);
            self.disguise(bound)
        });
        self.repeat(unroll, Some(bounds), |this, index| {
            this.scope.is_divergent |= !is_uniform;
            this.scope.values.extend(index);
            this.scope.uniform.extend(index.iter().filter(|_| is_uniform));
            this.stmts();
            if this.rng.random_bool(0.3) { this.expr(1, 2, is_uniform) } else { this.constant(0, 1) }
        });
    }

    /// `while i < end { ..; i += step }`, with other reasons to end at times.
    fn open_loop(&mut self) {
        let (is_uniform, unroll, zero) = (self.rng.random(), self.unroll(), self.constant(0, 64));
        let [start, end] = [3, 6].map(|spread| {
            let any = self.expr(32, 1, is_uniform);
            self.with(Rem, any, spread)
        });
        let variable = self.declare(1, Sharing::Private);
        self.store(variable, zero, start);
        self.repeat(unroll, None, |this, _| {
            this.scope.is_divergent |= !is_uniform;
            let count = this.load(variable, zero);
            let (less, is_inclusive) = (*[Less, LessSigned].choose(this.rng).unwrap(), this.rng.random());
            let mut condition = this.apply(less, &if is_inclusive { [end, count] } else { [count, end] }, 1);
            if is_inclusive {
                condition = this.apply(Not, &[condition], 1);
            }
            if this.rng.random_bool(0.3) {
                let also = this.expr(1, 2, is_uniform);
                condition = this.apply(And, &[condition, also], 1);
            }
            let (then_block, ()) = this.nested(|this| {
                this.stmts();
                let step = this.rng.random_range(1..3);
                let next = this.with(Add, count, step);
                this.store(variable, zero, next);
            });
            this.push(StmtKind::If(If { condition, then_block, else_block: vec![], merges: vec![] }));
            this.apply(Not, &[condition], 1)
        });
        self.load(variable, zero);
    }

    /// `output[i] = output[i - distance] + ..` over this work-item's words.
    fn recurrence(&mut self) {
        let (distance, step, end) =
            (self.rng.random_range(1..4), self.rng.random_range(1..3), self.index(OWN_WORDS, false));
        let bounds = [self.constant(distance, 64), end, self.constant(step, 64)];
        self.repeat(Unroll::Auto, Some(bounds), |this, index| {
            let here = this.own(index[0]);
            let earlier = this.with(Sub, here, distance);
            let terms = [this.load(this.buffers[1], earlier), this.expr(32, 1, false)];
            let sum = this.apply(Add, &terms, 32);
            this.store(this.buffers[1], here, sum);
            this.constant(0, 1)
        });
    }

    /// Each work-item writes its word of local memory, and reads another's.
    fn exchange(&mut self) {
        let Some(shared) = self.shared.filter(|_| !self.scope.is_divergent) else { return };
        let (me, value) = (self.flat(Query::LocalId, Query::LocalSize), self.expr(32, 2, false));
        self.store(shared, me, value);
        self.push(StmtKind::Barrier);
        let is_uniform = self.rng.random();
        let (any, size) = (self.expr(32, 1, is_uniform), self.query(Query::LocalSize, 0));
        let other = self.apply(Rem, &[any, size], 32);
        let other = self.resize(other, 64);
        let value = self.load(shared, other);
        self.scope.uniform.extend(is_uniform.then_some(value));
        self.push(StmtKind::Barrier);
    }
}

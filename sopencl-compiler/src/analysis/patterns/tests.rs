//! Random nests with wrapping arithmetic, run directly, against what their patterns claim.

use super::*;
use crate::ir::{Expr, parse};
use hdl_lib::arith::Word;
use rand::prelude::*;
use std::collections::BTreeMap;
use std::fmt::Write;

/// Writes one nest, with stores at each depth.
struct Writer {
    rng: SmallRng,
    text: String,
    /// The names and widths of the values in sight.
    values: Vec<(String, u32)>,
    names: u32,
    depth: usize,
}

impl Writer {
    fn kernel(seed: u64) -> String {
        let text =
            "launch of nest\nparam n: 32 bytes\nparam words: &mut [1 byte]\nparam triples: &mut [3 bytes, align 1]\n";
        let mut writer =
            Self { rng: SmallRng::seed_from_u64(seed), text: text.into(), values: vec![], names: 0, depth: 1 };
        for width in [8, 32, 32, 64] {
            writer.define(width, "argument n");
        }
        writer.nest();
        writer.text
    }

    fn line(&mut self, line: &str) {
        writeln!(self.text, "{}{line}", "  ".repeat(self.depth)).unwrap();
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("x{}", self.names)
    }

    fn define(&mut self, width: u32, expr: &str) -> String {
        let name = self.name();
        self.line(&format!("{name}:{width} = {expr}"));
        self.values.push((name.clone(), width));
        name
    }

    fn width(&mut self) -> u32 {
        *[8, 30, 31, 32, 32, 32, 40, 64, 64, 64].choose(&mut self.rng).unwrap()
    }

    fn constant(&mut self, width: u32) -> String {
        let bits = *[1, 2, 3, 4, 12, !0, !2, 1 << 31, 1 << 32 | 1, 255].choose(&mut self.rng).unwrap();
        format!("{:#x}:{width}", bits & mask(width))
    }

    fn operand(&mut self, width: u32) -> String {
        let (name, own) = self.values.choose(&mut self.rng).unwrap().clone();
        let operator = if own < width && self.rng.random_bool(0.2) { "sign_extend" } else { "resize" };
        if own == width { name } else { self.define(width, &format!("{operator} {name}")) }
    }

    fn arithmetic(&mut self, width: u32) -> String {
        let a = self.operand(width);
        let b = if self.rng.random_bool(0.3) { self.constant(width) } else { self.operand(width) };
        let operator = *["add", "add", "add", "sub", "mul", "mul", "mul_signed", "xor"].choose(&mut self.rng).unwrap();
        self.define(width, &format!("{operator} {a}, {b}"))
    }

    /// It runs up to three times, from a start that may move with the loops around it.
    fn counter(&mut self) -> (String, u32, String) {
        let width = self.width();
        let start = if self.rng.random() { self.define(width, "resize 0:1") } else { self.operand(width) };
        let step = if self.rng.random_bool(0.7) {
            format!("{}:{width}", self.rng.random_range(1..4))
        } else {
            let any = self.operand(width);
            self.define(width, &format!("or {any}, 1"))
        };
        let length = self.define(width, &format!("mul {step}, 3:{width}"));
        let end = self.define(width, &format!("add {start}, {length}"));
        (self.name(), width, format!("{start}..{end} by {step}"))
    }

    fn nest(&mut self) {
        let is_sequential = self.rng.random_bool(0.7);
        let counters: Vec<_> = (0..if is_sequential { 1 } else { 2 }).map(|_| self.counter()).collect();
        let mut head: String =
            counters.iter().map(|(name, width, range)| format!(" ({name}:{width} in {range})")).collect();
        let carried = is_sequential.then(|| (self.name(), self.width()));
        if let Some((name, width)) = &carried {
            write!(head, " ({name}:{width} = {})", self.operand(*width)).unwrap();
        }
        let head = match &carried {
            Some((_, width)) => format!("{}:{width} = loop{head}", self.name()),
            None => format!("items{head}"),
        };
        self.line(&head);
        self.depth += 1;
        self.values.drain(4..self.values.len().saturating_sub(2).max(4));
        let moving = counters.into_iter().map(|(name, width, _)| (name, width)).chain(carried.clone());
        self.values.extend(moving.flat_map(|value| [value.clone(), value]));
        if self.rng.random_bool(0.2) {
            self.define(8, "load words[0]");
        }
        for _ in 0..4 {
            let width = self.width();
            let index = self.arithmetic(width);
            self.line(&format!("store words[{index}], 0:8"));
            if width < 32 {
                let shifted = self.define(32, &format!("concat 0:{}, {index}", 32 - width));
                self.line(&format!("store words[{shifted}], 0:8"));
            }
            let wide = self.define(64, &format!("resize {index}"));
            let factor = self.rng.random_range(3..5);
            let scaled = self.name();
            self.line(&format!("{scaled}:64 = mul {wide}, {factor}"));
            self.line(&format!("store triples[{scaled}], 0:8"));
        }
        let next = carried.map(|(name, width)| {
            let step = if self.rng.random_bool(0.7) { self.constant(width) } else { self.operand(width) };
            self.define(width, &format!("add {name}, {step}"))
        });
        if self.depth < 4 {
            self.nest();
        }
        next.inspect(|next| self.line(&format!("next {next}")));
        self.depth -= 1;
    }
}

/// Runs a kernel, and compares each store with its pattern.
struct Checker<'k> {
    kernel: &'k Kernel,
    patterns: Patterns<'k>,
    known: BTreeMap<(Memory, Value), Pattern>,
    rng: SmallRng,
    words: SecondaryMap<Value, u64>,
    nest: Vec<&'k Loop>,
    /// The steps taken along each open dimension, the slowest first.
    steps: Vec<u64>,
    /// The index of each store at each point.
    seen: BTreeMap<(Memory, Value, Vec<u64>), u64>,
    /// How often a stride was compared that is not a constant.
    compared: u32,
}

impl<'k> Checker<'k> {
    fn get(&self, value: Value) -> u64 {
        self.kernel.values.as_constant(value).unwrap_or(self.words[value])
    }

    fn evaluate(&self, form: &Polynomial) -> u64 {
        let term = |(product, coefficient): (&[Value], i64)| {
            product.iter().map(|&value| self.get(value)).fold(coefficient as u64, u64::wrapping_mul)
        };
        form.terms().map(term).fold(0, u64::wrapping_add) & mask(form.bits)
    }

    fn block(&mut self, block: &'k [Stmt]) {
        let values = &self.kernel.values;
        for stmt in block {
            match &stmt.kind {
                StmtKind::Let { result, expr: Expr::Apply(operator, operands) } => {
                    let word = |&value: &Value| Word { bits: self.get(value), width: values.width(value) };
                    let bits = operator.evaluate(&operands.iter().map(word).collect::<Vec<_>>(), values.width(*result));
                    self.words[*result] = bits;
                    assert_eq!(self.evaluate(&self.patterns.exact(*result)), bits, "line {}", stmt.site);
                }
                StmtKind::Let { result, .. } | StmtKind::Load { result, .. } => {
                    let any = self.rng.random::<u64>() >> self.rng.random_range(0..64);
                    self.words[*result] =
                        if self.rng.random_bool(0.2) { !any } else { any } & mask(values.width(*result));
                }
                StmtKind::Store { access, .. } => self.store(stmt, access.memory, access.index),
                StmtKind::Loop(repeat) => {
                    repeat.carried.iter().for_each(|carried| self.words[carried.current] = self.get(carried.init));
                    self.nest.push(repeat);
                    self.count(repeat, repeat.counters.len());
                    self.nest.pop();
                }
                _ => unreachable!("the writer has no other statements"),
            }
        }
    }

    fn count(&mut self, repeat: &'k Loop, counters: usize) {
        let Some(counter) = repeat.counters[..counters].last() else {
            self.block(&repeat.body);
            return repeat.carried.iter().for_each(|carried| self.words[carried.current] = self.get(carried.next));
        };
        for (step, index) in
            (0..).zip((self.get(counter.start)..self.get(counter.end)).step_by(self.get(counter.step) as usize))
        {
            self.words[counter.index] = index;
            self.steps.push(step);
            self.count(repeat, counters - 1);
            self.steps.pop();
        }
    }

    fn store(&mut self, stmt: &Stmt, memory: Memory, index: Value) {
        let pattern = self
            .known
            .entry((memory, index))
            .or_insert_with(|| self.patterns.pattern(&self.nest, memory, index, 8))
            .clone();
        let all = mask(pattern.index.bits);
        let actual = self.get(index) & all;
        assert_eq!(self.evaluate(&pattern.index), actual, "the index at {}", stmt.site);
        self.seen.insert((memory, index, self.steps.clone()), actual);
        // An inner loop may have been empty at the point in question.
        let at = |point: &[u64]| self.seen.get(&(memory, index, point.to_vec())).copied();
        let mut point = self.steps.clone();
        for (motion, dimension) in pattern.motions.iter().zip((0..point.len()).rev()) {
            let Some(Motion { stride, start }) = motion else { continue };
            let here = at(&point);
            let steps = std::mem::take(&mut point[dimension]);
            let first = self.evaluate(start);
            assert!(at(&point).is_none_or(|seen| seen == first), "start {dimension} at {}", stmt.site);
            let expected = first.wrapping_add(self.evaluate(stride).wrapping_mul(steps)) & all;
            assert!(here.is_none_or(|seen| seen == expected), "stride {dimension} at {}", stmt.site);
            self.compared += u32::from(steps > 0 && here.is_some() && stride.as_constant().is_none());
        }
        let fastest = pattern.motions[0].as_ref().map(|motion| motion.stride.as_constant());
        assert!(fastest.is_none_or(|stride| stride == self.patterns.constant_stride(&pattern.index, &self.nest)));
    }
}

#[test]
fn starts_and_strides_are_those_of_a_run() {
    let mut compared = 0;
    for seed in 0..60 {
        let text = Writer::kernel(seed);
        let kernel = parse("nest.ir", &text).unwrap_or_else(|error| panic!("{error} in\n{text}"));
        println!("seed {seed}");
        let mut checker = Checker {
            kernel: &kernel,
            patterns: Patterns::of(&kernel, &Ranges::of(&kernel)),
            known: BTreeMap::new(),
            rng: SmallRng::seed_from_u64(seed),
            words: SecondaryMap::new(),
            nest: Vec::new(),
            steps: Vec::new(),
            seen: BTreeMap::new(),
            compared: 0,
        };
        checker.block(&kernel.body);
        compared += checker.compared;
    }
    assert!(compared > 500, "only {compared} strides came with the launch");
}

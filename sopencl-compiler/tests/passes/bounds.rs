//! Random nests of affine accesses fault after the passes exactly where they did before, and stay inside their buffers.
//!
//! Strides and offsets are tiny, or near a power of two at which an index wraps. Each nest is run on many of those.

use crate::seeds;
use rand::prelude::*;
use sopencl_compiler::interface::signature::{Geometry, Image};
use sopencl_compiler::ir::{self, Kernel, StmtKind};
use sopencl_compiler::{Config, ErrorKind, passes};
use std::fmt::Write;

const LAUNCHES: u32 = 24;

/// `a` and `b` may be any word and `c` any two. `n` and `m` are small, and bound the loops.
const START: &str = "work-item of nest
param a: 4 bytes
param b: 4 bytes
param c: 8 bytes
param n: 1 byte
param m: 1 byte
param x: &[4 bytes]
param sum: &mut [4 bytes]
  short_a:32 = argument a
  short_b:32 = argument b
  short_n:8 = argument n
  short_m:8 = argument m
  short_length:32 = length x
  short_col:32 = global_id 0
  short_row:32 = global_id 1
  a:64 = resize short_a
  b:64 = resize short_b
  c:64 = argument c
  n:64 = resize short_n
  m:64 = resize short_m
  length:64 = resize short_length
  col:64 = resize short_col
  row:64 = resize short_row
";

struct Writer<'r> {
    rng: &'r mut SmallRng,
    text: String,
    counters: Vec<String>,
    names: u32,
    depth: usize,
}

impl Writer<'_> {
    fn line(&mut self, line: &str) {
        writeln!(self.text, "{}{line}", "  ".repeat(self.depth)).unwrap();
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("t{}", self.names)
    }

    fn define(&mut self, width: u32, expr: &str) -> String {
        let name = self.name();
        self.line(&format!("{name}:{width} = {expr}"));
        name
    }

    fn one_of(&mut self, choices: &[&str]) -> String {
        choices.choose(self.rng).unwrap().to_string()
    }

    fn counter(&mut self) -> String {
        self.counters.choose(self.rng).unwrap().clone()
    }

    fn index(&mut self) -> String {
        let mut index = self.one_of(&["0:64", "0:64", "1:64", "9:64", "a", "b", "c", "n"]);
        for _ in 0..self.rng.random_range(1..4) {
            let counter = self.counter();
            let factor = match self.rng.random_bool(0.1) {
                true => self.counter(),
                false => self.one_of(&["1", "1", "1", "1", "2", "3", "a", "a", "b", "n", "c", "0x8000000000000000"]),
            };
            let mut term = self.define(64, &format!("mul {counter}, {factor}"));
            if self.rng.random_bool(0.15) {
                term = self.define(64, &format!("mul {term}, b"));
            }
            let operator = self.one_of(&["add", "add", "add", "add", "sub"]);
            index = self.define(64, &format!("{operator} {index}, {term}"));
        }
        if self.rng.random_bool(0.2) {
            let word = self.define(32, &format!("resize {index}"));
            index = self.define(64, &format!("resize {word}"));
        }
        index
    }

    /// Loads an element, and at times its neighbour.
    fn accesses(&mut self) {
        let first = self.index();
        for offset in ["0", "1", "a"].into_iter().take(*[1, 1, 2, 3].choose(self.rng).unwrap()) {
            let index = self.define(64, &format!("add {first}, {offset}"));
            let ok = self.define(1, &format!("less {index}, length"));
            self.line(&format!("check {ok} else out_of_bounds \"x\""));
            let word = self.define(32, &format!("resize {index}"));
            let loaded = self.define(32, &format!("load x[{word}] in_range {ok}"));
            self.define(32, &format!("atomic_add sum[0], {loaded}"));
        }
    }

    fn nested(&mut self, head: &str, fill: impl FnOnce(&mut Self)) {
        self.line(head);
        self.depth += 1;
        fill(self);
        self.depth -= 1;
    }

    fn condition(&mut self) -> String {
        let left = if self.rng.random() { self.counter() } else { "n".into() };
        self.define(1, &format!("less {left}, m"))
    }

    fn stmt(&mut self) {
        match self.rng.random_range(0..8) {
            0 if self.depth < 4 => {
                let condition = self.condition();
                self.nested(&format!("if {condition}"), Self::stmt);
            }
            1..=4 if self.depth < 4 => {
                let outer = self.counter();
                let start = self.one_of(&["0", "0", "0", "1", "m", &outer]);
                let end = self.one_of(&["n", "n", "m", "4", &outer]);
                let step = self.one_of(&["1", "1", "1", "2", "3"]);
                let index = self.name();
                self.counters.push(index.clone());
                self.nested(&format!("#[unroll(1)] loop ({index}:64 in {start}..{end} by {step})"), |this| {
                    (0..this.rng.random_range(1..3)).for_each(|_| this.stmt());
                    if this.rng.random_bool(0.1) {
                        let condition = this.condition();
                        this.line(&format!("stop if {condition}"));
                    }
                });
                self.counters.pop();
            }
            _ => self.accesses(),
        }
    }
}

fn launch(rng: &mut SmallRng) -> (Geometry, Vec<Image>) {
    let mut number = |bytes: usize| {
        let near: u64 = if rng.random_bool(0.75) { 1 } else { 1 << [16, 17, 31, 32, 63].choose(rng).unwrap() };
        near.wrapping_add_signed(rng.random_range(-2..3)).to_le_bytes()[..bytes].to_vec()
    };
    let mut arguments = vec![number(4), number(4), number(8)];
    arguments.extend([(); 2].map(|()| vec![rng.random_range(0..5)]));
    arguments.push((0..4 * rng.random_range(0..24)).map(|_| rng.random()).collect());
    arguments.push(vec![0; 4]);
    let global = [rng.random_range(0..6), rng.random_range(1..3), 1];
    (Geometry { global, group: [1; 3] }, arguments)
}

fn outcome(kernel: &Kernel, geometry: &Geometry, arguments: &[Image]) -> Result<Image, ErrorKind> {
    let mut arguments = arguments.to_vec();
    let result = ir::interpret(kernel, geometry, &mut arguments, 100_000);
    let is_a_bug = |error: &String| error.contains("unchecked") || error.contains(ir::RULED_OUT);
    assert_eq!(result.as_ref().err().map(ToString::to_string).filter(is_a_bug), None, "{arguments:?} in\n{kernel}");
    result.map(|()| arguments.pop().unwrap()).map_err(|error| error.kind())
}

#[test]
fn early_checks_fail_exactly_where_the_accesses_would() {
    let (mut early, mut clean) = (0, 0);
    for seed in seeds() {
        let rng = &mut SmallRng::seed_from_u64(seed);
        let mut writer =
            Writer { rng, text: START.into(), counters: vec!["col".into(), "row".into()], names: 0, depth: 1 };
        writer.stmt();
        let text = writer.text;
        let kernel = ir::parse("nest.ir", &text).unwrap_or_else(|error| panic!("{error} in\n{text}"));
        let mut stages = Vec::new();
        let config = Config::default().lanes(1 << rng.random_range(0..3));
        let mut record =
            |pass, after: &Kernel| stages.extend(["precheck", "sink"].contains(&pass).then(|| after.clone()));
        passes::run(kernel.clone(), &config, &mut record).unwrap();

        // The hardware goes on for a while after a fault.
        let mut heedless = stages[stages.len() - 1].clone();
        let yes = heedless.values.bit(true);
        ir::walk_mut(&mut heedless.body, &mut |stmt| {
            if let StmtKind::Check { ok, .. } = &mut stmt.kind {
                *ok = yes;
            }
        });
        for _ in 0..LAUNCHES {
            let (geometry, arguments) = launch(rng);
            let wanted = outcome(&kernel, &geometry, &arguments);
            for stage in &stages {
                let got = outcome(stage, &geometry, &arguments);
                assert_eq!(got, wanted, "seed {seed}, {geometry:?}, {arguments:?}:\n{text}\nbecame\n{stage}");
            }
            assert!(outcome(&heedless, &geometry, &arguments).is_ok());
            let has_early_check = stages.len() > 1;
            early += usize::from(has_early_check && wanted.is_err());
            clean += usize::from(has_early_check && wanted.is_ok_and(|sum| sum != [0; 4]));
        }
    }
    assert!(early.min(clean) > seeds().count(), "only {early} launches failed and {clean} passed an early check");
}

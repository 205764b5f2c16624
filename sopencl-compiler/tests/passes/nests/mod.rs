//! Turns a random [nest](model) into IR, naively, as a front end would.

mod model;

use model::*;
use rand::prelude::*;
use sopencl_compiler::interface::signature::{Geometry, Image};
use sopencl_compiler::ir::{self, Kernel};

/// The interpreter runs a nest after each pass, in a debug build.
const MOST_STORES: u32 = 600;

pub fn launch(rng: &mut SmallRng) -> (Kernel, Geometry, Vec<Image>) {
    let may_fault = rng.random_ratio(1, 8);
    let nest = Nest::random(rng, MOST_STORES, may_fault);
    let Word { is_float, bits } = nest.word;
    let bytes = i64::from(bits / 8);
    let mut text = String::from("work-item of nest\n");
    if nest.items == 1 {
        text += "group 1, 1, 1\n";
    }
    text += "param keys: &[1 byte]\n";
    let mut arguments: Vec<Image> = vec![(0..KEYS).map(|_| rng.random()).collect()];
    for (at, &value) in nest.arguments.iter().enumerate() {
        text += &format!("param n{at}_: 4 bytes\n");
        arguments.push((value as u32).to_le_bytes().into());
    }
    for (at, array) in nest.arrays.iter().enumerate().filter(|(_, array)| array.storage != Storage::Private) {
        let words: i64 = array.extents.iter().product();
        let element = if array.storage == Storage::Slice { words / array.extents[0] } else { words } * bytes;
        let borrow = if array.is_written { "&mut " } else { "&" };
        let plural = if element == 1 { "" } else { "s" };
        text += &format!("param a{at}_: {borrow}[{element} byte{plural}, align {bytes}]\n");
        let mut word = || if is_float { float(rng.random_range(-1.0..1.0), bits) } else { rng.random() };
        arguments.push((0..words).flat_map(|_| word().to_le_bytes().into_iter().take(bytes as usize)).collect());
    }

    let mut writer = Writer { nest: &nest, text, depth: 1, values: 0 };
    for (at, array) in nest.arrays.iter().enumerate().filter(|(_, array)| array.storage == Storage::Private) {
        writer.line(format!("private a{at}_: [{bits}; {}]", array.extents.iter().product::<i64>()));
    }
    writer.block(&nest.body);
    let kernel = ir::parse("nest.ir", &writer.text).unwrap_or_else(|error| panic!("{error} in\n{}", writer.text));
    (kernel, Geometry { global: [nest.items as u32, 1, 1], group: [1; 3] }, arguments)
}

fn float(value: f64, bits: u32) -> u64 {
    if bits == 32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

/// Its methods give the names of the values that they define.
struct Writer<'n> {
    nest: &'n Nest,
    text: String,
    depth: usize,
    values: u32,
}

impl Writer<'_> {
    fn line(&mut self, line: String) {
        self.text += &format!("{}{line}\n", "  ".repeat(self.depth));
    }

    fn define(&mut self, width: u32, expr: String) -> String {
        self.values += 1;
        self.line(format!("t{}_:{width} = {expr}", self.values));
        format!("t{}_", self.values)
    }

    fn int_width(&self) -> u32 {
        if self.nest.integer == Integer::Usize { 64 } else { 32 }
    }

    fn less(&mut self, a: &str, b: &str) -> String {
        let less = if self.nest.integer == Integer::I32 { "less_signed" } else { "less" };
        self.define(1, format!("{less} {a}, {b}"))
    }

    fn block(&mut self, block: &[Statement]) {
        for statement in block {
            match statement {
                Statement::Store(place, value) => {
                    let value = self.value(value);
                    let (place, in_range) = self.place(place);
                    self.line(format!("store {place}, {value} in_range {in_range}"));
                }
                Statement::If(condition, then, otherwise) => {
                    let condition = self.condition(condition);
                    for (opening, block) in [(format!("if {condition}"), then), ("else".into(), otherwise)] {
                        self.line(opening);
                        self.depth += 1;
                        self.block(block);
                        self.depth -= 1;
                    }
                }
                Statement::For(repeat) => self.repeat(repeat),
            }
        }
    }

    fn repeat(&mut self, repeat: &Loop) {
        let Loop { counter, step, .. } = *repeat;
        let width = self.int_width();
        let [start, end] = [&repeat.start, &repeat.end].map(|bound| self.int(bound));
        let end = self.define(width, format!("add {end}, {}", u8::from(repeat.is_inclusive)));
        if repeat.is_reversed || self.nest.integer == Integer::I32 {
            let runs = self.less(&start, &end);
            let span = self.define(width, format!("sub {end}, {start}"));
            let count = self.define(width, format!("select {runs}, {span}, 0"));
            let last = self.define(width, format!("sub {end}, 1"));
            self.line(format!("loop (c{counter}_:{width} in 0..{count} by {step})"));
            self.depth += 1;
            let from = if repeat.is_reversed { format!("sub {last}") } else { format!("add {start}") };
            self.line(format!("i{counter}_:{width} = {from}, c{counter}_"));
        } else {
            self.line(format!("loop (i{counter}_:{width} in {start}..{end} by {step})"));
            self.depth += 1;
        }
        self.block(&repeat.body);
        if let Some(stop) = &repeat.stop {
            let stop = self.condition(stop);
            self.line(format!("stop if {stop}"));
        }
        self.depth -= 1;
    }

    fn condition(&mut self, condition: &Condition) -> String {
        match condition {
            Condition::Less(a, b) => {
                let [a, b] = [a, b].map(|side| self.int(side));
                self.less(&a, &b)
            }
            Condition::Unequal(a, b) => {
                let [a, b] = [a, b].map(|side| self.int(side));
                let equal = self.define(1, format!("equal {a}, {b}"));
                self.define(1, format!("not {equal}"))
            }
            Condition::WordLess(a, b) => {
                let [a, b] = [a, b].map(|side| self.value(side));
                self.define(1, format!("{} {a}, {b}", if self.nest.word.is_float { "float_less" } else { "less" }))
            }
        }
    }

    fn value(&mut self, value: &Value) -> String {
        let Word { is_float, bits } = self.nest.word;
        let (operation, sides) = match value {
            Value::Load(place) => {
                let (place, in_range) = self.place(place);
                return self.define(bits, format!("load {place} in_range {in_range}"));
            }
            &Value::Constant(value) if is_float => return format!("{}:{bits}", float(f64::from(value) / 8.0, bits)),
            Value::Constant(value) => return format!("{value}:{bits}"),
            Value::Apply(operation, sides) => (operation, sides),
        };
        let [a, b] = sides.each_ref().map(|side| self.value(side));
        let name = match operation {
            Operation::Add => "add",
            Operation::Sub => "sub",
            Operation::Mul => "mul",
            Operation::Div => "div",
            Operation::Xor => "xor",
            Operation::Max => {
                let is_less = self.define(1, format!("less {a}, {b}"));
                return self.define(bits, format!("select {is_less}, {b}, {a}"));
            }
        };
        self.define(bits, format!("{}{name} {a}, {b}", if is_float { "float_" } else { "" }))
    }

    /// Checks each subscript. Gives the word, and whether it is in range.
    fn place(&mut self, place: &Place) -> (String, String) {
        let array = &self.nest.arrays[place.array];
        let name = format!("a{}_", place.array);
        let mut word = String::from("0:32");
        let mut in_range = String::from("1:1");
        for (dimension, (subscript, extent)) in place.subscripts.iter().zip(&array.extents).enumerate() {
            let subscript = self.int(subscript);
            let widen = if self.nest.integer == Integer::I32 { "sign_extend" } else { "resize" };
            let wide = self.define(64, format!("{widen} {subscript}"));
            let mut length = format!("{extent}:32");
            if dimension == 0 && array.storage == Storage::Slice {
                length = self.define(32, format!("length {name}"));
            }
            let length = self.define(64, format!("resize {length}"));
            let ok = self.define(1, format!("less {wide}, {length}"));
            self.line(format!("check {ok} else out_of_bounds \"index out of range for `{name}`\""));
            in_range = self.define(1, format!("and {in_range}, {ok}"));
            let narrow = self.define(32, format!("resize {wide}"));
            let rows = self.define(32, format!("mul {word}, {extent}"));
            word = self.define(32, format!("add {rows}, {narrow}"));
        }
        (format!("{name}[{word}]"), in_range)
    }

    fn int(&mut self, int: &Int) -> String {
        let width = self.int_width();
        let narrow = match int {
            &Int::Constant(value) => return format!("{}:{width}", value as u64 & u64::MAX >> (64 - width)),
            Int::Counter(counter) => return format!("i{counter}_"),
            Int::Argument(at) => self.define(32, format!("argument n{at}_")),
            Int::Item => self.define(32, "global_id 0".into()),
            Int::Key { counter, modulus } => {
                let at = self.define(width, format!("and i{counter}_, {}", KEYS - 1));
                let key = self.define(8, format!("load keys[{at}]"));
                self.define(8, format!("rem {key}, {modulus}"))
            }
            Int::Apply(operation, sides) => {
                let [a, b] = sides.each_ref().map(|side| self.int(side));
                let name = match operation {
                    IntOperation::Add => "add".into(),
                    IntOperation::Sub => "sub".into(),
                    IntOperation::Mul => "mul".into(),
                    IntOperation::Rem => "rem".into(),
                    IntOperation::Min => format!("select {},", self.less(&a, &b)),
                };
                return self.define(width, format!("{name} {a}, {b}"));
            }
        };
        self.define(width, format!("resize {narrow}"))
    }
}

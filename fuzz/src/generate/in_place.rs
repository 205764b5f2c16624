//! Kernels that update arrays in place, in loop nests with dependences. This turns a [nest](model) into Rust.

#[path = "../../../sopencl-compiler/tests/passes/nests/model/mod.rs"]
mod model;

use super::Generator;
use super::case::Parameter;
use super::launch::{Launch, Style};
use super::nest::tame;
use crate::code::{Code, Role};
use crate::scalar::Scalar;
use model::*;

/// Enough for rows that are longer than a pipeline, and still quick to simulate.
const MOST_STORES: u32 = 4000;

const KEYS_NAME: &str = "T0";

impl Generator {
    pub(super) fn in_place_case(&mut self, icarus: bool) -> Code {
        let may_fault = self.faults_left > 0;
        let most_stores = if icarus || self.one_in(5) { MOST_STORES / 20 } else { MOST_STORES };
        let nest = Nest::random(&mut self.rng, most_stores, may_fault);
        let items = vec![nest.items as u32];
        self.launch = Launch::new(if nest.items == 1 { Style::Task } else { Style::Flat }, items.clone(), items);
        self.board = None;

        let Word { is_float, bits } = nest.word;
        let word = if is_float { Scalar::Float { bits } } else { Scalar::Integer { signed: false, bits } };
        // Any access may then fault, and only one line may.
        let writer = Writer { nest: &nest, word, newline: if may_fault { " " } else { "\n" } };
        let keys = format!("&buffer({KEYS}, {}, |d| d.integer(8) as u8)", self.between(0..=9999));
        let mut parameters =
            vec![Parameter { declaration: format!("@{KEYS_NAME}: &[u8]"), argument: Code::text(keys) }];
        for (at, &value) in nest.arguments.iter().enumerate() {
            let declaration = format!("@v{at}: {}", writer.integer());
            parameters.push(Parameter { declaration, argument: Code::text(writer.int(&Int::Constant(value))) });
        }
        let mut body = Vec::new();
        for (at, array) in nest.arrays.iter().enumerate() {
            if array.storage == Storage::Private {
                body.push(Code::statement(
                    format!("let mut @m{at} = {};", rows(word.plain(false), &array.extents)),
                    [],
                ));
            } else {
                parameters.push(writer.buffer(at, array, self.between(0..=9999)));
            }
        }
        body.push(writer.block(&nest.body));
        self.frame(parameters, Code::fixed("$\n", [Code::block(body)]), may_fault, icarus)
    }
}

/// The type or the value of nested arrays of `element`.
fn rows(element: String, extents: &[i64]) -> String {
    extents.iter().rfold(element, |inner, extent| format!("[{inner}; {extent}]"))
}

struct Writer<'n> {
    nest: &'n Nest,
    word: Scalar,
    newline: &'static str,
}

impl Writer<'_> {
    fn buffer(&self, at: usize, array: &Array, seed: u32) -> Parameter {
        let borrow = if array.is_written { "&mut " } else { "&" };
        let is_slice = array.storage == Storage::Slice;
        let inner = &array.extents[usize::from(is_slice)..];
        let element = rows(self.word.to_string(), inner);
        // Products of these shrink, so that few sums overflow.
        let word = if self.word.is_float() {
            format!("({}) / 5000.0", tame(self.word).marked())
        } else {
            tame(self.word).marked()
        };
        let data = inner.iter().fold(word, |inner, _| format!("std::array::from_fn(|_| {inner})"));
        let (ty, len, part) =
            if is_slice { (format!("[{element}]"), array.extents[0], "") } else { (element.clone(), 1, "[0]") };
        let argument = Code::text(format!("{borrow}buffer::<{element}>({len}, {seed}, |d| {data}){part}"));
        Parameter { declaration: format!("@m{at}: {borrow}{ty}"), argument }
    }

    fn integer(&self) -> &'static str {
        match self.nest.integer {
            Integer::Usize => "usize",
            Integer::I32 => "i32",
            Integer::WrappingU32 => "u32",
        }
    }

    fn line(&self, template: String, children: impl IntoIterator<Item = Code>) -> Code {
        Code::new(Role::Optional, (template + "\n").replace('\n', self.newline), children)
    }

    fn block(&self, block: &[Statement]) -> Code {
        Code::block(block.iter().map(|statement| self.statement(statement)).collect())
    }

    fn statement(&self, statement: &Statement) -> Code {
        match statement {
            Statement::Store(place, value) => self.line(format!("{} = $;", self.place(place)), [self.value(value)]),
            Statement::If(condition, then, otherwise) => self.line(
                "if $ {\n$} else {\n$}".into(),
                [self.condition(condition), self.block(then), self.block(otherwise)],
            ),
            Statement::For(repeat) => {
                let dots = if repeat.is_inclusive { "..=" } else { ".." };
                let range = format!("{}{dots}{}", self.int(&repeat.start), self.int(&repeat.end));
                let range = match repeat.step {
                    1 if repeat.is_reversed => format!("({range}).rev()"),
                    1 => range,
                    step => format!("({range}).step_by({step})"),
                };
                let stop = repeat.stop.iter().map(|stop| self.line("if $ { break; }".into(), [self.condition(stop)]));
                let body = Code::block([self.block(&repeat.body)].into_iter().chain(stop).collect());
                self.line(format!("for @n{} in {range} {{\n$}}", repeat.counter), [body])
            }
        }
    }

    fn condition(&self, condition: &Condition) -> Code {
        match condition {
            Condition::Less(a, b) => Code::text(format!("{} < {}", self.int(a), self.int(b))),
            Condition::Unequal(a, b) => Code::text(format!("{} != {}", self.int(a), self.int(b))),
            Condition::WordLess(a, b) => Code::fixed("$ < $", [self.value(a), self.value(b)]),
        }
    }

    fn value(&self, value: &Value) -> Code {
        let is_float = self.word.is_float();
        let (operation, sides) = match value {
            Value::Load(place) => return Code::new(Role::Value(self.word), self.place(place), []),
            &Value::Constant(value) if is_float => {
                return Code::text(format!("{}{}", f64::from(value) / 8.0, self.word));
            }
            Value::Constant(value) => return Code::text(format!("{value}{}", self.word)),
            Value::Apply(operation, sides) => (operation, sides),
        };
        let template = match (operation, is_float) {
            (Operation::Add, true) => "($ + $)",
            (Operation::Sub, true) => "($ - $)",
            (Operation::Mul, true) => "($ * $)",
            (Operation::Add, false) => "$.wrapping_add($)",
            (Operation::Sub, false) => "$.wrapping_sub($)",
            (Operation::Mul, false) => "$.wrapping_mul($)",
            (Operation::Div, _) => "($ / $)",
            (Operation::Xor, _) => "($ ^ $)",
            (Operation::Max, _) => "$.max($)",
        };
        Code::new(Role::Value(self.word), template, sides.each_ref().map(|side| self.value(side)))
    }

    fn place(&self, place: &Place) -> String {
        let cast = if self.nest.integer == Integer::Usize { "" } else { " as usize" };
        let subscripts: String = place.subscripts.iter().map(|int| format!("[{}{cast}]", self.int(int))).collect();
        format!("m{}{subscripts}", place.array)
    }

    fn int(&self, int: &Int) -> String {
        let ty = self.integer();
        let wraps = self.nest.integer == Integer::WrappingU32;
        let (operation, sides) = match int {
            &Int::Constant(value) if wraps => return format!("{}u32", value as u32),
            &Int::Constant(value) if value < 0 => return format!("({value}i64 as {ty})"),
            Int::Constant(value) => return format!("{value}{ty}"),
            Int::Argument(at) => return format!("v{at}"),
            Int::Counter(counter) => return format!("n{counter}"),
            Int::Item => return format!("(global_id(0) as {ty})"),
            Int::Key { counter, modulus } => {
                return format!("(({KEYS_NAME}[n{counter} as usize & {}] % {modulus}) as {ty})", KEYS - 1);
            }
            Int::Apply(operation, sides) => (operation, sides),
        };
        let [a, b] = sides.each_ref().map(|side| self.int(side));
        match (operation, wraps) {
            (IntOperation::Add, true) => format!("{a}.wrapping_add({b})"),
            (IntOperation::Sub, true) => format!("{a}.wrapping_sub({b})"),
            (IntOperation::Mul, true) => format!("{a}.wrapping_mul({b})"),
            (IntOperation::Add, false) => format!("({a} + {b})"),
            (IntOperation::Sub, false) => format!("({a} - {b})"),
            (IntOperation::Mul, false) => format!("({a} * {b})"),
            (IntOperation::Rem, _) => format!("({a} % {b})"),
            (IntOperation::Min, _) => format!("{a}.min({b})"),
        }
    }
}

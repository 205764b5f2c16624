//! Tasks that are one nest, whose outer loop passes words, an index and a small array through the inner one.
//!
//! They aim at flattening and at final values, which need code so cheap that chance alone would seldom give it.

use super::Generator;
use super::case::Parameter;
use super::launch::{Launch, Style};
use super::memory::Element;
use crate::code::Code;
use crate::scalar::Scalar;

/// The words of the array, and more than any inner loop has iterations.
const CELLS: u32 = 16;

struct Passing<'g> {
    g: &'g mut Generator,
    input: String,
    output: String,
    cells: String,
    /// An index that moves on with each store to the output, and one that moves on with each read of the input.
    cursors: [String; 2],
    /// The argument that gives some loops their length.
    width: String,
    variables: [String; 2],
    /// The counters and the labels of the open loops.
    loops: Vec<(String, String)>,
    /// The nest has its one store to the output, or its one read at a cursor.
    has_used: [bool; 2],
    has_exits: bool,
    has_array: bool,
}

impl Generator {
    pub(super) fn passing_case(&mut self, icarus: bool) -> Code {
        self.launch = Launch::new(Style::Task, vec![1], vec![1]);
        let may_fault = self.faults_left > 0;
        let [input, output, cells, results] = [(); 4].map(|()| self.name('m'));
        let [written, read, width] = [(); 3].map(|()| self.name('n'));
        let [a, b] = [(); 2].map(|()| self.name('v'));
        let (rows, levels) = if self.one_in(4) { (self.between(0..=4), 3) } else { (self.between(0..=40), 2) };
        let most = rows * CELLS.pow(levels - 1) + CELLS;

        let start = format!(
            "let mut @{cells} = [3u32; {CELLS}];\nlet (mut @{a}, mut @{b}) = (1u32, 0u32);\n\
             let (mut @{written}, mut @{read}) = (0usize, 0usize);"
        );
        let end = format!("{results}[0] = {a};\n{results}[1] = {b} ^ {written} as u32;");
        let cell = self.name('n');
        let copy = format!("for @{cell} in 0..{CELLS} {{ {results}[2 + {cell}] = {cells}[{cell}]; }}");
        let word = Element::Scalar(Scalar::U32);
        let data = |_| Code::text("d.integer(32) as u32");
        let room = if may_fault { self.between(1..=most) } else { most };
        let parameters = vec![
            Parameter {
                declaration: format!("@{width}: usize"),
                argument: Code::text(self.pick(&["0", "1", "3", "15"])),
            },
            self.buffer_parameter(&input, &word, most + rows, false, data),
            self.buffer_parameter(&output, &word, room, true, data),
            self.buffer_parameter(&results, &word, 2 + CELLS, true, data),
        ];
        let (has_exits, has_array) = (self.one_in(2), self.one_in(2));
        let (cursors, variables, loops, has_used) = ([written, read], [a, b], Vec::new(), [false; 2]);
        let mut nest =
            Passing { g: self, input, output, cells, cursors, width, variables, loops, has_used, has_exits, has_array };
        let nest = nest.repeat(Some(rows), levels);
        let body = vec![Code::statement(start, []), nest, Code::statement(end, []), Code::statement(copy, [])];
        self.frame(parameters, Code::block(body), may_fault, icarus)
    }
}

impl Passing<'_> {
    /// A loop of so many `trips`, or else of fewer than [`CELLS`]. It is the first of `levels`.
    fn repeat(&mut self, trips: Option<u32>, levels: u32) -> Code {
        let (counter, label) = (self.g.name('n'), self.g.name('l'));
        let end = match (trips, self.g.between(0..=3)) {
            (Some(trips), _) => trips.to_string(),
            (_, 0) => self.g.between(1..=CELLS - 1).to_string(),
            (_, 1) => format!("{} as usize % {}", self.word(), self.g.pick(&[3, 8, CELLS])),
            _ => self.width.clone(),
        };
        self.loops.push((counter.clone(), label.clone()));
        let mut body = self.statements(if levels > 1 { 0 } else { 1 });
        if levels > 1 {
            let inner = Code::block(vec![self.repeat(None, levels - 1)]);
            let is_guarded = self.g.one_in(5);
            body.push(if is_guarded {
                Code::statement(format!("if {} {{\n$}}", self.condition()), [inner])
            } else {
                inner
            });
            body.extend(self.statements(0));
        }
        let opening = match self.g.between(0..=5) {
            0 if self.has_exits => format!(
                "let mut @{counter} = 0usize;\n#[unroll(1)]\n\
                 '@{label}: while {counter} + 1 < {end} && {} {{\n{counter} += 1;",
                self.condition()
            ),
            1 => format!("#[unroll(1)]\n'@{label}: for @{counter} in (1..{end}).step_by(2) {{"),
            _ => format!("#[unroll(1)]\n'@{label}: for @{counter} in 0..{end} {{"),
        };
        self.loops.pop();
        Code::statement(format!("{opening}\n$}}"), [Code::block(body)])
    }

    fn statements(&mut self, fewest: u32) -> Vec<Code> {
        (0..self.g.between(fewest..=fewest + 2)).map(|_| Code::statement(self.statement(), [])).collect()
    }

    fn statement(&mut self) -> String {
        let (variable, word, [written, read]) = (self.g.pick(&self.variables), self.word(), self.cursors.clone());
        let action = match self.g.between(0..=9) {
            0 | 1 if !std::mem::replace(&mut self.has_used[0], true) => {
                format!("{}[{written}] = {word}; {written} += 1;", self.output)
            }
            2 if !std::mem::replace(&mut self.has_used[1], true) => {
                format!("{variable} ^= {}[{read}]; {read} += 1;", self.input)
            }
            3 | 4 if self.has_array => format!("{} = {word};", self.cell()),
            5 if self.has_exits => {
                let exit = format!("{} '{}", self.g.pick(&["break", "continue"]), self.g.pick(&self.loops).1);
                return format!("if {} {{ {exit}; }}", self.condition());
            }
            6 => format!("{variable} = {variable}.wrapping_add({word});"),
            7 => format!("{variable} = {variable}.wrapping_add(3);"),
            _ => format!("{variable} = {variable}.rotate_left(1) ^ {word};"),
        };
        if self.g.one_in(4) { format!("if {} {{ {action} }}", self.condition()) } else { action }
    }

    fn counter(&mut self) -> String {
        self.g.recent(self.loops.clone()).expect("a loop is open").0
    }

    fn cell(&mut self) -> String {
        match self.g.between(0..=4) {
            0 => format!("{}[{} as usize % {CELLS}]", self.cells, self.g.pick(&self.variables)),
            1 => format!("{}[({} + 1) % {CELLS}]", self.cells.clone(), self.counter()),
            _ if let [_, .., (column, _)] = &self.loops[..] => format!("{}[{column}]", self.cells),
            _ => format!("{}[{} % {CELLS}]", self.cells.clone(), self.counter()),
        }
    }

    fn word(&mut self) -> String {
        match self.g.between(0..=5) {
            0 | 1 if self.has_array => self.cell(),
            2 => self.g.pick(&self.variables),
            3 => format!("({} as u32)", self.counter()),
            _ => format!("{}[{}]", self.input.clone(), self.counter()),
        }
    }

    fn condition(&mut self) -> String {
        format!("{} & {} {} 0", self.word(), self.g.pick(&[1, 3, 6]), self.g.pick(&["==", "!="]))
    }
}

//! Sequential loops for lanes: element-wise updates, stencils and integer reductions, many of them just not legal.

use super::Generator;
use super::case::Parameter;
use super::launch::{Launch, Style};
use crate::code::Code;

/// The elements before and after a grid's rows, within which neighbours stay.
const MARGIN: u32 = 4;
const VARIABLES: u32 = 3;

/// What all nests of a case share. Rows 1 to `rows` are swept, so each has one above and one below it.
struct Grids {
    element: &'static str,
    /// Literals or parameters.
    rows: String,
    columns: String,
    pitch: String,
    /// The elements from one column to the next.
    stride: u32,
}

impl Generator {
    pub(super) fn lockstep_case(&mut self, icarus: bool) -> Code {
        self.launch = Launch::new(Style::Task, vec![1], vec![1]);
        (self.board, self.lanes) = (None, Some(self.pick(&[2, 4, 4, 8, 16])));
        let element = self.pick(&["u8", "i8", "i16", "u16", "u32", "i32", "i32", "u64", "i64"]);
        let (rows, any_columns) = (self.pick(&[1, 2, 5, 8, 11]), self.between(0..=45));
        let columns = self.pick(&[any_columns, any_columns, 16, 32]);
        let stride = self.pick(&[1, 1, 1, 1, 2, 3]);
        let pitch = columns * stride + self.pick(&[0, 0, 1, 8]);
        let mut parameters = Vec::new();
        let mut size = |name: &str, value: u32, is_literal: bool| {
            if is_literal {
                return format!("{value}usize");
            }
            let argument = Code::text(value.to_string());
            parameters.push(Parameter { declaration: format!("@{name}: usize"), argument });
            name.to_string()
        };
        let is_fixed = !self.one_in(3);
        let has_literal_rows = is_fixed || self.one_in(2);
        let grids = Grids {
            element,
            rows: size("rows", rows, has_literal_rows),
            columns: size("columns", columns, is_fixed),
            pitch: size("pitch", pitch, is_fixed),
            stride,
        };
        // The compiler takes an unknown number of rounds to be many.
        let count = self.between(1..=3);
        let rounds = size("rounds", count, false);
        let length = (rows + 2) * pitch + 4 * MARGIN * stride;
        for (name, borrow) in [("m0", "&"), ("m1", "&mut "), ("m2", "&mut ")] {
            let data = format!("buffer::<{element}>({length}, {}, |d| d.integer(64) as _)", self.between(0..=9999));
            let (ty, argument) = match self.one_in(2) {
                true => {
                    (format!("[{element}; {length}]"), format!("{borrow}<[_; {length}]>::try_from({data}).unwrap()"))
                }
                false => (format!("[{element}]"), format!("{borrow}{data}")),
            };
            parameters
                .push(Parameter { declaration: format!("@{name}: {borrow}{ty}"), argument: Code::text(argument) });
        }
        let argument = Code::text(format!("&mut vec![0; {VARIABLES}]"));
        parameters.push(Parameter { declaration: format!("@m3: &mut [{element}]"), argument });

        let declare = |at| Code::statement(format!("let mut @v{at}: {element} = {};", self.between(0..=100)), []);
        let mut body: Vec<Code> = (0..VARIABLES).map(declare).collect();
        let nests = Code::block((0..self.between(1..=2)).map(|_| self.lockstep_nest(&grids)).collect());
        body.push(if self.one_in(2) {
            Code::statement(format!("for _ in 0..{rounds} {{\n$}}"), [nests])
        } else {
            nests
        });
        body.extend((0..VARIABLES).map(|at| Code::statement(format!("m3[{at}] = v{at};"), [])));
        self.frame(parameters, Code::fixed("$\n", [Code::block(body)]), false, icarus)
    }

    /// One row, all rows, or all columns. The variables may start anew in each.
    fn lockstep_nest(&mut self, grids: &Grids) -> Code {
        let Grids { rows, columns, .. } = grids;
        let start = self.pick(&["0", "0", "0", "1", "3"]);
        let along = match self.between(0..=7) {
            0 => format!("({start}..{columns}).rev()"),
            1 => format!("({start}..{columns}).step_by(2)"),
            _ => format!("{start}..{columns}"),
        };
        let steps = Code::block((0..self.between(1..=3)).map(|_| self.lockstep_statement(grids)).collect());
        let (row, column) = (format!("for @i in 1..{rows} + 1"), format!("for @j in {along}"));
        let (outer, inner, place) = match self.between(0..=5) {
            0 | 1 => return Code::statement(format!("{{\nlet @i = 1usize;\n{column} {{\n$}}\n}}"), [steps]),
            2 => (column, row, format!("j * {}", grids.stride)),
            3 => (row, format!("for @j in i..{columns}"), "i".into()),
            _ => (row, column, "i".into()),
        };
        let (before, after) = match self.one_in(2) {
            true => ("let (mut v0, mut v1, mut v2) = (v0, v1, v2);\n", format!("m2[{place}] ^= v0 ^ v1 ^ v2;\n")),
            false => ("", String::new()),
        };
        Code::statement(format!("{outer} {{\n{before}{inner} {{\n$}}\n{after}}}"), [steps])
    }

    fn lockstep_statement(&mut self, grids: &Grids) -> Code {
        let (element, x) = (grids.element, self.lockstep_term(grids));
        let own = self.between(0..=VARIABLES - 1);
        let (v, w) = (format!("v{own}"), format!("v{}", (own + 1) % VARIABLES));
        let test = self.pick(&["<", "<=", ">", ">="]);
        let when = format!("{} & 3 != 0", self.lockstep_term(grids));
        let statement = match self.between(0..=23) {
            0 | 1 => format!("{v} = {v}.wrapping_{}({x});", self.pick(&["add", "add", "sub"])),
            2 => format!("{v} {}= {x};", self.pick(&["^", "|", "&"])),
            3 => format!("{v} = {v}.{}({x});", self.pick(&["min", "max"])),
            4 => format!("if {x} {test} {v} {{ {v} = {x}; {w} = j as {element}; }}"),
            5 => format!("if {when} && {v} {test} {x} {{ {v} = {x}; }}"),
            6 => format!("if {when} {{ {v} = {v}.wrapping_add(1); }} else {{ {v} = {v}.wrapping_sub({x}); }}"),
            7 => format!("{w} = {v}; {v} = {x};"),
            // These look like reductions, and are none.
            8 => {
                let misses = [
                    format!("{v} = ({x}).wrapping_sub({v});"),
                    format!("{v} = {v}.wrapping_add({x}) ^ 5;"),
                    format!("{v} = {v}.wrapping_add({v} & {x});"),
                    format!("{v} = if {when} {{ 0 }} else {{ {v}.wrapping_add({x}) }};"),
                    format!("if {when} || {v} {test} {x} {{ {v} = {x}; }}"),
                    format!("if {v} {test} {x} {{ {v} = {x} ^ 1; }}"),
                    format!("{v} = {v}.min({x}).max({w});"),
                    format!("({v}, {w}) = ({w}, {v} ^ {x});"),
                ];
                self.pick(&misses)
            }
            9 => format!("{v} = {v}.rotate_left(1).wrapping_mul(5) ^ {x};"),
            10 => format!("{} = {v};", self.lockstep_place(grids, "m1")),
            _ => {
                let target = self.pick(&["m1", "m1", "m2"]);
                let (place, other) = (self.lockstep_place(grids, target), self.lockstep_term(grids));
                format!("{place} = ({x}).rotate_left(1).wrapping_add({other});")
            }
        };
        Code::statement(if self.one_in(5) { format!("if {when} {{ {statement} }}") } else { statement }, [])
    }

    fn lockstep_term(&mut self, grids: &Grids) -> String {
        match self.between(0..=11) {
            0 => format!("(j as {})", grids.element),
            1 => format!("v{}", self.between(0..=VARIABLES - 1)),
            2 | 3 => self.lockstep_place(grids, "m1"),
            4 => self.lockstep_place(grids, "m2"),
            _ => self.lockstep_place(grids, "m0"),
        }
    }

    /// The element at `i` and `j`, one near it, or that of the first row.
    fn lockstep_place(&mut self, Grids { pitch, stride, .. }: &Grids, name: &str) -> String {
        let row = self.pick(&["i", "i", "i", "i", "i", "i", "(i - 1)", "(i + 1)", "0"]);
        let offset = if self.one_in(3) { self.between(0..=2 * MARGIN) } else { 2 * MARGIN - self.pick(&[0, MARGIN]) };
        format!("{name}[{row} * {pitch} + j * {stride} + {offset}]")
    }
}

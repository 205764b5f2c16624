//! Kernels that read and write at cursors, and at indices that just fail to be cursors.
//!
//! All that is read goes into one hash, whose bits decide how the cursors move. An access is guarded by its own range,
//! but for the one line that may fault. Each work-item has its own part of a buffer that is written.

use super::Generator;
use super::case::Parameter;
use super::expression::{convert, digest};
use super::launch::{Launch, Style};
use super::memory::Element;
use crate::code::Code;
use crate::scalar::Scalar;

struct Cursors<'g> {
    g: &'g mut Generator,
    parameters: Vec<Parameter>,
    hash: String,
    trips: u32,
}

struct Cursor {
    name: String,
    scalar: &'static str,
    falls: bool,
}

struct List {
    name: String,
    element: Element,
    len: u32,
}

impl Generator {
    pub(super) fn cursor_case(&mut self, icarus: bool) -> Code {
        let may_fault = self.faults_left > 0;
        self.launch = match self.one_in(8) {
            true => Launch::new(Style::Flat, vec![3], vec![3]),
            false => Launch::new(Style::Task, vec![1], vec![1]),
        };
        let trips = if icarus { self.pick(&[2, 30, 70]) } else { self.pick(&[1, 5, 70, 300, 1200]) };
        let hash = self.name('v');
        let mut cursors = Cursors { g: self, parameters: Vec::new(), hash, trips };
        let body = cursors.body();
        let parameters = cursors.parameters;
        self.frame(parameters, body, may_fault, icarus)
    }
}

impl Cursors<'_> {
    fn body(&mut self) -> Code {
        let (hash, round, result) = (self.hash.clone(), self.g.name('n'), self.g.name('m'));
        let rounds = self.g.pick(&[1, 1, 2, 5]);
        let [mut before, mut each_round, mut steps, mut after_round] = [const { Vec::new() }; 4];
        before.push(Code::statement(format!("let mut @{hash} = global_id(0) as u64;"), []));
        for _ in 0..self.g.between(1..=3) {
            let scalar = self.g.pick(&["usize", "usize", "usize", "u32", "i32", "u16", "u8"]);
            let cursor = Cursor { name: self.g.name('n'), scalar, falls: self.g.one_in(4) };
            let start = self.g.pick(&[0, 0, 3, self.trips / 2]) + if cursor.falls { self.trips / 2 } else { 0 };
            let mut start = self.number(start);
            let restarts = rounds > 1 && !self.g.one_in(3);
            if restarts {
                start += &format!(" + {round} * {}", self.g.pick(&[0, 1, 9, 200]));
            }
            let declaration = Code::statement(format!("let mut @{} = ({start}) as {scalar};", cursor.name), []);
            if restarts { &mut each_round } else { &mut before }.push(declaration);
            let mut own = self.accesses(&cursor, &mut after_round);
            for _ in 0..self.g.pick(&[1, 1, 1, 2]) {
                let at = if self.g.one_in(3) { self.g.between(0..=own.len() as u32) as usize } else { own.len() };
                own.insert(at, self.step(&cursor));
            }
            steps.extend(own);
            after_round.push(Code::statement(format!("{hash} ^= {} as u64;", cursor.name), []));
        }
        each_round.push(self.repeat(steps, (rounds > 1).then_some(&round)));
        each_round.extend(after_round);
        match rounds {
            1 => before.extend(each_round),
            _ => {
                let template = format!("for @{round} in 0..{} {{\n$}}", self.number(rounds));
                before.push(Code::statement(template, [Code::block(each_round)]));
            }
        }
        let argument = Code::text(format!("&mut vec![0; {}]", self.g.launch.items()));
        self.parameters.push(Parameter { declaration: format!("@{result}: &mut [u64]"), argument });
        before.push(Code::statement(format!("{result}[global_id(0)] = {hash};"), []));
        Code::block(before)
    }

    /// The loop that moves the cursors. It may be empty in some `round`.
    fn repeat(&mut self, mut steps: Vec<Code>, round: Option<&String>) -> Code {
        let (hash, mut end) = (self.hash.clone(), self.number(self.trips));
        if let Some(round) = round.filter(|_| self.g.one_in(3)) {
            end += &format!(" * ({round} % 2)");
        }
        if self.g.one_in(3) {
            let exit = format!("if {hash} as u8 == 7 {{ {}; }}", self.g.pick(&["break", "break", "continue"]));
            steps.insert(self.g.between(0..=steps.len() as u32) as usize, Code::statement(exit, []));
        }
        let (counter, body) = (self.g.name('n'), [Code::block(steps)]);
        let uneven = format!("{counter} += 1 + ({hash} & 1) as usize;");
        match self.g.one_in(3) {
            true => {
                Code::statement(format!("let mut @{counter} = 0;\nwhile {counter} < {end} {{\n{uneven}\n$}}"), body)
            }
            false => Code::statement(format!("for @{counter} in 0..{end} {{\n$}}"), body),
        }
    }

    /// Some loads or stores at `cursor`. A list may also change or be read `after_round`.
    fn accesses(&mut self, cursor: &Cursor, after_round: &mut Vec<Code>) -> Vec<Code> {
        let is_task = self.g.launch.style == Style::Task;
        let (stores, changes) = (self.g.one_in(3), is_task && self.g.one_in(5));
        let list = self.list(stores || changes);
        let scale = self.g.pick(&[1, 1, 1, 2, 3, 40]);
        let offset = self.g.pick(&[0, 0, 1, 50]);
        let offset = self.number(offset);
        let mut accesses = Vec::new();
        for _ in 0..self.g.pick(&[1, 1, 2, 3]) {
            let near = self.g.pick(&["add(0)", "add(0)", "add(1)", "add(2)", "sub(1)"]);
            let index =
                format!("({} as usize).wrapping_mul({scale}).wrapping_add({offset}).wrapping_{near}", cursor.name);
            let is_store = stores != (changes && self.g.one_in(6));
            let access = if is_store { self.store(&list, &index) } else { self.load(&list, &index) };
            let is_unguarded = is_task && self.g.faults_left > 0;
            self.g.faults_left -= u32::from(is_unguarded);
            let mut guard = if is_unguarded { "true".into() } else { format!("{index} < {}", list.len) };
            if self.g.one_in(3) {
                guard += &format!(" && {}", self.condition());
            }
            accesses.push(Code::statement(format!("if {guard} {{ $ }}"), [access]));
        }
        if changes {
            let index = format!("({} as usize % {})", cursor.name, list.len);
            let access = if stores { self.load(&list, &index) } else { self.store(&list, &index) };
            after_round.push(Code::statement("$", [access]));
        }
        accesses
    }

    fn list(&mut self, is_written: bool) -> List {
        let (name, element) = (self.g.name('m'), self.g.shape());
        let len = self.g.pick(&[1, 9, self.trips, 3 * self.trips, 3000]);
        let data = |scalar: Scalar| match scalar {
            Scalar::Bool => Code::text("d.flag()"),
            _ => Code::text(format!("d.integer({}) as {scalar}", scalar.bits())),
        };
        let parameter = self.g.buffer_parameter(&name, &element, len * self.g.launch.items(), is_written, data);
        self.parameters.push(parameter);
        List { name, element, len }
    }

    fn element(&self, list: &List, index: &str) -> String {
        match self.g.launch.style {
            Style::Task => format!("{}[{index}]", list.name),
            _ => format!("{}[global_id(0) * {} + {index}]", list.name, list.len),
        }
    }

    fn load(&mut self, list: &List, index: &str) -> Code {
        let (field, scalar) = match &list.element {
            Element::Scalar(scalar) => (String::new(), *scalar),
            Element::Row(scalar, len) => (format!("[{}]", self.g.between(0..=len - 1)), *scalar),
            Element::Record(_, fields) => {
                let at = self.g.between(0..=fields.len() as u32 - 1);
                (format!(".f{at}"), fields[at as usize])
            }
        };
        let word = digest(Code::text(self.element(list, index) + &field), scalar);
        Code::fixed(format!("{0} = {0}.rotate_left(3) ^ $;", self.hash), [word])
    }

    fn store(&mut self, list: &List, index: &str) -> Code {
        let value = list.element.construct(|scalar| convert(Code::text(&self.hash), Scalar::U64, scalar));
        Code::fixed(format!("{} = $;", self.element(list, index)), [value])
    }

    fn step(&mut self, Cursor { name, scalar, falls }: &Cursor) -> Code {
        let (hash, condition) = (self.hash.clone(), self.condition());
        let goes_back = *falls != self.g.one_in(15);
        let moved = |by: &str| format!("{name} = {name}.wrapping_{}({by});", if goes_back { "sub" } else { "add" });
        let step = match self.g.between(0..=7) {
            0 => moved(&format!("({condition}) as {scalar}")),
            1 => moved(&format!("({hash} & {}) as {scalar}", self.g.pick(&[2, 3, 7, 15]))),
            2 => moved(&format!("if {condition} {{ 1 }} else {{ 3 }}")),
            3 => moved("1"),
            _ => format!("if {condition} {{ {} }}", moved(self.g.pick(&["1", "1", "1", "2", "8"]))),
        };
        Code::statement(step, [])
    }

    fn condition(&mut self) -> String {
        format!("{} & {} != 0", self.hash, self.g.pick(&[1, 2, 12, 15]))
    }

    /// `value` as a literal, or as an argument.
    fn number(&mut self, value: u32) -> String {
        if self.g.one_in(2) {
            return format!("{value}usize");
        }
        let name = self.g.name('n');
        let argument = Code::text(value.to_string());
        self.parameters.push(Parameter { declaration: format!("@{name}: usize"), argument });
        name
    }
}

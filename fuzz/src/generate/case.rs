//! The frame around a kernel's statements: its parameters, its start and end, and the test that runs it.

use super::expression::digest;
use super::launch::{GLOBAL, ITEM, Style};
use super::memory::{Access, COMMUTING, Element, Memory, Space};
use super::{Exit, Generator, Variable};
use crate::code::{Code, Role};
use crate::scalar::Scalar;

const FRAME: &str = "\
use sopencl::prelude::*;
use sopencl_fuzz::harness::*;

$$
fn subject($) {
$}

#[cfg_attr(test, test)]
pub fn case() -> Outcome {
$let trial = $;
check!(subject, trial, $, ($)$)
}
";

/// In elements.
const LARGEST_BUFFER: u32 = 8192;

pub(super) struct Parameter {
    pub declaration: String,
    pub argument: Code,
}

/// The code that makes a random scalar from `d`.
pub(super) fn random_scalar(scalar: Scalar) -> Code {
    match scalar {
        Scalar::Bool => Code::text("d.flag()"),
        Scalar::Float { .. } => Code::text(format!("d.float() as {scalar}")),
        _ => Code::text(format!("d.integer({}) as {scalar}", scalar.bits())),
    }
}

impl Generator {
    pub(super) fn case(&mut self, icarus: bool) -> Code {
        let may_fault = self.faults_left > 0;
        if self.one_in(2) {
            self.user_types();
        }
        let mut parameters = self.parameters();
        let result = self.name('m');
        let argument = Code::text(format!("&mut vec![0; {}]", self.launch.items()));
        parameters.push(Parameter { declaration: format!("@{result}: &mut [u64]"), argument });
        let body = self.body(&result);
        self.frame(parameters, body, may_fault, icarus)
    }

    pub(super) fn frame(&mut self, parameters: Vec<Parameter>, body: Code, may_fault: bool, icarus: bool) -> Code {
        let linked = |(at, parameter): (usize, Parameter)| {
            let link = |code: Code| Code::new(Role::Linked(at), "$, ", [code]);
            (link(Code::text(parameter.declaration)), link(parameter.argument))
        };
        let (declarations, arguments) = parameters.into_iter().enumerate().map(linked).unzip();

        let items = Code::joined(std::mem::take(&mut self.items), "");
        let compare = |name| Code::statement(format!("compare_with_plain({name}, plain::{name})?;"), []);
        let parts = [
            if self.compared.is_empty() { items } else { Code::new(Role::WithPlainCopy, "$", [items]) },
            Code::text(self.launch.attribute()),
            Code::joined(declarations, ""),
            body,
            Code::joined(self.compared.iter().map(compare).collect(), ""),
            self.trial(may_fault, icarus),
            Code::text(self.launch.range()),
            Code::joined(arguments, ""),
            Code::text(self.board.map_or(String::new(), |card| format!(", board = {card}"))),
        ];
        Code::fixed(FRAME, parts)
    }

    fn body(&mut self, result: &str) -> Code {
        let grouped = self.launch.is_grouped();
        (self.scope.repeats, self.scope.converged) = (self.launch.items(), grouped);
        let mut statements = self.ids();
        for _ in 0..if grouped { self.between(0..=2) } else { 0 } {
            statements.extend(self.local_array());
        }
        statements.extend((0..self.between(1..=2)).map(|_| self.declaration()).collect::<Vec<_>>());
        if self.one_in(3) {
            statements.push(self.compared_call());
        }
        if grouped {
            self.scope.exits = vec![Exit { text: "return".into(), value: None, modes: Some(self.modes()) }];
            statements.extend(self.statements(self.statements_left * 2 / 3));
            self.scope.converged = false;
        }
        self.scope.exits = vec![Exit { text: "return".into(), value: None, modes: None }];
        statements.extend(self.statements(self.statements_left));
        statements.push(self.report(result));
        Code::block(statements)
    }

    /// A `u64` made of all that is not in a buffer, so that a wrong value there shows.
    pub(super) fn hash(&mut self) -> Code {
        let named = self.scope.variables.iter().filter(|variable| variable.range.is_none());
        let mut values: Vec<(Code, Scalar)> = named.map(|own| (Code::text(&own.text), own.scalar)).collect();
        for memory in self.scope.memories.clone() {
            if matches!(memory.space, Space::Local | Space::Private) && memory.access.can_read() {
                values.push(self.place(&memory));
            }
        }
        for closure in &self.scope.closures {
            values.push((Code::text(format!("{}({})", closure.name, closure.scalar.plain(true))), closure.scalar));
        }
        let mix = |hash, next| Code::new(Role::Value(Scalar::U64), "($.rotate_left(7) ^ $)", [hash, next]);
        values.into_iter().map(|(value, scalar)| digest(value, scalar)).reduce(mix).expect("a variable")
    }

    fn report(&mut self, result: &str) -> Code {
        let index = match self.launch.style {
            Style::Task => "0",
            Style::Flat => ITEM,
            Style::Grouped { .. } => GLOBAL,
        };
        Code::statement(format!("{result}[{index}] = $;"), [self.hash()])
    }

    /// The declaration, and a loop in which each work-item fills its slots.
    fn local_array(&mut self) -> [Code; 2] {
        let (name, counter, slots, element) = (self.name('m'), self.name('n'), self.pick(&[1, 1, 2, 4]), self.shape());
        let (len, access) = (slots * self.launch.group_items(), self.owned());
        let memory = Memory { name: name.clone(), element, len, slots, space: Space::Local, access };
        let declaration = format!("#[local]\nlet mut @{name}: [{}; {len}];", memory.element.type_name());
        let fill = format!("for @{counter} in 0..{slots}usize {{ {name}[$] = $; }}");
        let fill =
            Code::statement(fill, [self.owned_index(&memory, Code::text(counter)), self.new_element(&memory.element)]);
        self.scope.memories.push(memory);
        [Code::statement(declaration, []), fill]
    }

    fn owned(&mut self) -> Access {
        Access::Owned { rotation: self.one_in(8).into(), strided: self.one_in(4) }
    }

    fn parameters(&mut self) -> Vec<Parameter> {
        let mut parameters = Vec::new();
        for _ in 0..self.between(0..=2) {
            let (name, scalar) = (self.name('v'), self.storable());
            let argument = Code::text(scalar.literal(&mut self.rng));
            parameters.push(Parameter { declaration: format!("@{name}: {scalar}"), argument });
            self.scope.variables.push(Variable { uniform: true, ..Variable::new(&name, scalar) });
        }
        if self.one_in(4) {
            let (name, size) = (self.name('n'), self.pick(&[2, 4, 7]));
            parameters
                .push(Parameter { declaration: format!("@{name}: usize"), argument: Code::text(size.to_string()) });
            self.scope.variables.push(Variable::index(&name, size..=size, true));
        }
        for _ in 0..self.between(1..=2) {
            let (len, element) = (
                self.launch.items() * self.between(1..=2) + self.pick(&[3, 16, 16, 45, 45, 160, 12_000]),
                self.shape(),
            );
            parameters.push(self.buffer(element, len, 1, Space::Global, Access::Read));
        }
        for _ in 0..self.between(1..=2) {
            parameters.push(self.output());
        }
        if self.one_in(5) {
            let (scalar, len, kind) =
                (self.scalar_where(Scalar::has_atomics), self.pick(&[1, 5, 64, 6000]), self.pick(&COMMUTING));
            parameters.push(self.buffer(Element::Scalar(scalar), len, 1, Space::Global, Access::Atomic(kind)));
        }
        if self.one_in(5) {
            self.table();
        }
        if self.one_in(3) {
            let input = self.one_in(2).then(|| self.sum_buffer(false));
            parameters.extend(input.into_iter().chain([self.sum_buffer(true)]));
        }
        parameters
    }

    fn output(&mut self) -> Parameter {
        let (element, slots, owned) = (self.shape(), self.pick(&[1, 1, 1, 2, 3, 8, 8, 24, 256]), self.owned());
        let slots = slots.min(LARGEST_BUFFER / self.launch.items());
        match self.launch.style {
            Style::Task => {
                let len = self.pick(&[4, 16, 45, 160, 6000]);
                self.buffer(element, len, 1, Space::Global, Access::Free)
            }
            Style::Flat => self.buffer(element, slots * self.launch.items(), slots, Space::Shares, owned),
            Style::Grouped { .. } => self.buffer(element, slots * self.launch.items(), slots, Space::Regions, owned),
        }
    }

    fn buffer(&mut self, element: Element, len: u32, slots: u32, space: Space, access: Access) -> Parameter {
        let name = self.name('m');
        let parameter = self.buffer_parameter(&name, &element, len, access != Access::Read, random_scalar);
        self.scope.memories.push(Memory { name, element, len, slots, space, access });
        parameter
    }

    /// `data` gives the code that makes a random scalar from `d`.
    pub(super) fn buffer_parameter(
        &mut self,
        name: &str,
        element: &Element,
        len: u32,
        is_written: bool,
        data: fn(Scalar) -> Code,
    ) -> Parameter {
        self.buffer_of(name, &element.type_name(), len, is_written, element.construct(data))
    }

    /// `element` is the code that makes a random element from `d`.
    pub(super) fn buffer_of(
        &mut self,
        name: &str,
        type_name: &str,
        len: u32,
        is_written: bool,
        element: Code,
    ) -> Parameter {
        let seed = self.between(0..=9999);
        let borrow = if is_written { "&mut " } else { "&" };
        let declaration = format!("@{name}: {borrow}[{type_name}]");
        let argument = if self.board.is_some() && !self.one_in(4) {
            // The kernel knows nothing of the extra elements, so it is launched over a part of the buffer.
            let len = len + self.pick(&[0, 1, 70, 5000, 20_000]);
            format!("{borrow}board.buffer(buffer({len}, {seed}, |d| $))")
        } else {
            format!("{borrow}buffer({len}, {seed}, |d| $)")
        };
        Parameter { declaration, argument: Code::fixed(argument, [element]) }
    }

    fn table(&mut self) {
        let (name, scalar, len) = (self.name('T'), self.scalar(), self.pick(&[3, 8, 20]));
        let contents: Vec<String> = (0..len).map(|_| scalar.literal(&mut self.rng)).collect();
        self.items
            .push(Code::statement(format!("const @{name}: [{scalar}; {len}] = [{}];\n", contents.join(", ")), []));
        let element = Element::Scalar(scalar);
        self.scope.memories.push(Memory { name, element, len, slots: 1, space: Space::Global, access: Access::Read });
    }

    /// Any type but the sizes, whose large values a launch refuses.
    fn storable(&mut self) -> Scalar {
        self.scalar_where(|scalar| !matches!(scalar, Scalar::Size { .. }))
    }

    pub(super) fn shape(&mut self) -> Element {
        match self.between(0..=11) {
            0 => Element::Row(self.storable(), self.between(2..=5)),
            1 => {
                let name = self.name('S');
                let fields: Vec<Scalar> = (0..self.between(2..=3)).map(|_| self.storable()).collect();
                let listed: String =
                    fields.iter().enumerate().map(|(at, scalar)| format!("f{at}: {scalar},\n")).collect();
                let attributes = "#[device]\n#[derive(Clone, Copy, DeviceCopy)]\n#[repr(C)]";
                self.items.push(Code::statement(format!("{attributes}\nstruct @{name} {{\n{listed}}}\n"), []));
                Element::Record(name, fields)
            }
            _ => Element::Scalar(self.storable()),
        }
    }
}

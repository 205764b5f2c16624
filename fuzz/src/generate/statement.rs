//! Blocks, and the statements that hold no other.

use super::expression::{combine, convert};
use super::launch::Style;
use super::memory::{Access, COMMUTING, Element, Memory, Space};
use super::{Generator, Variable};
use crate::code::Code;
use crate::scalar::Scalar;

/// Branches and loops nest no deeper than this.
const DEPTH: u32 = 3;

/// Gives nothing where the scope lacks what the statement needs.
type Writer = fn(&mut Generator) -> Option<Code>;

impl Generator {
    pub(super) fn statements(&mut self, most: u32) -> Vec<Code> {
        let mut statements = Vec::new();
        while statements.is_empty() || self.statements_left > 0 && statements.len() < most as usize {
            let writer = self.writer();
            let statement = self.contesting(6, writer);
            statements.extend(statement.inspect(|_| self.statements_left = self.statements_left.saturating_sub(1)));
        }
        statements
    }

    /// A block that leaves the shared arrays in the modes it found them in.
    pub(super) fn block(&mut self) -> Code {
        self.nested(|this| {
            this.scope.depth += 1;
            let (modes, most) = (this.modes(), this.between(1..=4));
            let mut statements = this.statements(most);
            statements.extend((this.modes() != modes).then(|| Code::statement("barrier();", [])));
            Code::block(statements)
        })
    }

    fn writer(&mut self) -> Writer {
        let nests = u32::from(self.scope.depth < DEPTH && self.statements_left > 1);
        let loops = if self.launch.style == Style::Task && self.scope.depth == 0 { 40 } else { 12 };
        let writers: &[(u32, Writer)] = &[
            (10, |this| Some(this.declaration())),
            (14, Self::assignment),
            (16, Self::store),
            (2, Self::copy),
            (2, Self::private_sums),
            (20, Self::sum_statement),
            (3, Self::atomic),
            (2, |this| Some(this.private_array())),
            (4, Self::slice_method),
            (6, Self::iteration),
            (1, Self::pure_closure),
            (1, Self::borrowing_closure),
            (2, Self::closure_maker),
            (8, Self::closure_move),
            (3, Self::print),
            (2 * nests, Self::helper_call),
            (8 * nests, Self::branch),
            (loops * nests, Self::repetition),
            (2 * self.scope.depth + 1, Self::exit),
            (12 * u32::from(self.scope.converged), |this| Some(this.barrier())),
            (8 * self.faults_left, Self::fault),
            (1, Self::exchange),
            (loops / 3, Self::recurrence),
            (loops / 5, Self::scatter),
            (loops / 2, Self::matrix),
            (loops / 4, Self::delay_line),
            (loops / 6, Self::partial_sums),
            (3, Self::burst),
            (3, Self::reduction),
            (4 * nests, Self::partial_phase),
        ];
        self.weighted(writers)
    }

    /// Binds `value`, which was written before the name came into scope.
    pub(super) fn bind(&mut self, value: Code, variable: Variable) -> Code {
        let text = self.name('v');
        let template = format!("let {}@{text} = $;", if variable.mutable { "mut " } else { "" });
        self.scope.variables.push(Variable { text, ..variable });
        Code::statement(template, [value])
    }

    pub(super) fn declaration(&mut self) -> Code {
        let (scalar, uniform) = (self.scalar(), self.scope.converged && self.one_in(4));
        let value = self.uniformly(uniform, |this| this.value(scalar));
        let mutable = self.scope.depth == 0 || self.one_in(2);
        self.bind(value, Variable { mutable, uniform, ..Variable::new("", scalar) })
    }

    fn assignment(&mut self) -> Option<Code> {
        let converged = self.scope.converged;
        let target = self.variable(|variable| variable.mutable && (converged || !variable.uniform))?;
        Some(self.uniformly(target.uniform, |this| this.write(Code::text(target.text), target.scalar)))
    }

    fn store(&mut self) -> Option<Code> {
        let memory = self.memory(|memory| memory.access.can_write())?;
        let (place, scalar) = self.place(&memory);
        // Reading the same memory makes dependences through it.
        if self.one_in(3) {
            let (source, own) = self.place(&memory);
            let value = combine(convert(source, own, scalar), self.expression(scalar, 0), scalar);
            return Some(Code::statement("$ = $;", [place, value]));
        }
        Some(self.write(place, scalar))
    }

    pub(super) fn write(&mut self, place: Code, scalar: Scalar) -> Code {
        let value = self.value(scalar);
        match self.between(0..=3) {
            0 | 1 => Code::statement("$ = $;", [place, value]),
            2 => Code::statement("$ = $;", [place.clone(), combine(place, value, scalar)]),
            _ => {
                let operators = if scalar.is_float() { ["+", "+", "-", "*"] } else { ["^", "^", "|", "&"] };
                Code::statement(format!("$ {}= $;", self.pick(&operators)), [place, value])
            }
        }
    }

    /// Stores a whole element.
    fn copy(&mut self) -> Option<Code> {
        let target = self.memory(|memory| memory.access.can_write())?;
        let alike =
            |memory: &Memory| memory.access.can_read() && memory.element.type_name() == target.element.type_name();
        let source = self.memory(alike)?;
        let value = if self.one_in(2) { self.element(&source) } else { self.new_element(&target.element) };
        Some(Code::statement("$ = $;", [self.element(&target), value]))
    }

    pub(super) fn new_element(&mut self, element: &Element) -> Code {
        element.construct(|scalar| self.expression(scalar, 0))
    }

    fn exchange(&mut self) -> Option<Code> {
        let first = self.variable(|variable| variable.mutable && !variable.uniform)?;
        let is_partner = |other: &Variable| other.mutable && !other.uniform && other.scalar == first.scalar;
        let second = self.variable(|other| is_partner(other) && other.text != first.text)?.text;
        Some(Code::statement(format!("({0}, {second}) = ({second}, {0});", first.text), []))
    }

    fn atomic(&mut self) -> Option<Code> {
        let takes_atomics = |memory: &Memory| matches!(memory.element, Element::Scalar(own) if own.has_atomics());
        let memory = self.memory(|m| takes_atomics(m) && m.access != Access::Read && m.space != Space::Private)?;
        // The operands cannot read what the first argument borrows.
        let (place, scalar) = self.place(&memory);
        let [operand, new] = self.nested(|this| {
            this.scope.memories.retain(|other| other.name != memory.name);
            [this.value(scalar), this.expression(scalar, 0)]
        });
        if let Access::Atomic(kind) = memory.access {
            return Some(Code::statement(format!("atomic_{kind}(&mut $, $);"), [place, operand]));
        }
        let call = match self.between(0..=4) {
            0 => Code::fixed("atomic_compare_exchange(&mut $, $, $)", [place, operand, new]),
            1 => Code::fixed("atomic_exchange(&mut $, $)", [place, operand]),
            _ => Code::fixed(format!("atomic_{}(&mut $, $)", self.pick(&COMMUTING)), [place, operand]),
        };
        Some(self.bind(call, Variable::new("", scalar)))
    }

    fn private_array(&mut self) -> Code {
        let (name, scalar, len) = (self.name('m'), self.scalar(), self.pick(&[2, 3, 4, 4, 8, 11, 40]));
        let element = if len < 8 && self.one_in(5) { Element::Row(scalar, 2) } else { Element::Scalar(scalar) };
        let contents = if len > 4 || self.one_in(2) {
            Code::fixed(format!("$; {len}"), [self.new_element(&element)])
        } else {
            Code::joined((0..len).map(|_| self.new_element(&element)).collect(), ", ")
        };
        let statement = Code::statement(format!("let mut @{name} = [$];"), [contents]);
        self.scope.memories.push(Memory { name, element, len, slots: 1, space: Space::Private, access: Access::Free });
        statement
    }

    /// A line that faults on some data.
    fn fault(&mut self) -> Option<Code> {
        let rarity = self.pick(&[3, 17, 101]);
        let rare = Code::fixed(format!("$ as u8 % {rarity}"), [self.integer(1)]);
        let statement = match self.between(0..=4) {
            0 => Code::statement("assert!($ != 2, \"on purpose\");", [rare]),
            1 => Code::statement("if $ == 2 { unreachable!() }", [rare]),
            2 => {
                let quotient = Code::fixed("$ / ($) as u32", [self.value(Scalar::U32), rare]);
                self.bind(quotient, Variable::new("", Scalar::U32))
            }
            kind => {
                let memory =
                    self.memory(|memory| memory.access.can_write() || kind == 3 && memory.access.can_read())?;
                let beyond = memory.len + self.pick(&[0, 1, 1 << 20]);
                let slot = self.index(memory.slots);
                let within = if memory.space == Space::Regions && memory.access == Access::Read {
                    Code::text(format!("{} * {}", super::launch::GROUP, memory.slots * self.launch.group_items()))
                } else {
                    self.owned_index(&memory, slot)
                };
                let element =
                    Code::fixed(format!("{}[if $ == 2 {{ {beyond} }} else {{ $ }}]", memory.name), [rare, within]);
                let (place, scalar) = self.part(element, &memory.element);
                if kind == 3 { self.bind(place, Variable::new("", scalar)) } else { self.write(place, scalar) }
            }
        };
        self.faults_left -= 1;
        Some(statement)
    }
}

//! Helpers and closures.

use super::memory::{Access, Memory, Space};
use super::{Exit, Function, Generator, Scope, Variable};
use crate::code::{Code, Role};
use crate::scalar::Scalar;

/// A helper under construction, with the call that it is written for.
#[derive(Default)]
struct Call {
    parameters: Vec<String>,
    arguments: Vec<Code>,
    inside: Scope,
}

impl Generator {
    pub(super) fn pure_call(&mut self, scalar: Scalar, depth: u32) -> Option<Code> {
        let function =
            self.recent(self.scope.functions.iter().filter(|own| own.result == scalar).cloned().collect())?;
        let arguments = function.parameters.iter().map(|&parameter| self.expression(parameter, depth)).collect();
        Some(Code::new(Role::Value(scalar), format!("{}($)", function.name), [Code::joined(arguments, ", ")]))
    }

    /// A closure that captures only what never changes, and is the same for the whole group.
    pub(super) fn closure(&mut self) -> Option<Code> {
        let (name, parameter, scalar, result) = (self.name('h'), self.name('v'), self.scalar(), self.scalar());
        let body = self.nested(|this| {
            this.scope.variables.retain(|variable| variable.uniform && !variable.mutable);
            this.scope.memories.retain(Memory::never_changes);
            this.scope.variables.push(Variable::new(&parameter, scalar));
            this.expression(result, 2)
        });
        let statement = Code::statement(format!("let @{name} = |@{parameter}: {scalar}| $;"), [body]);
        self.scope.functions.push(Function { name, parameters: vec![scalar], result });
        Some(statement)
    }

    /// Writes a helper and a call to it. One that takes only values can be called again.
    pub(super) fn helper_call(&mut self) -> Option<Code> {
        let (name, result, count) = (self.name('h'), self.scalar(), self.between(1..=2));
        let scalars: Vec<Scalar> = (0..count).map(|_| self.scalar()).collect();
        let mut call = Call::default();
        scalars.iter().for_each(|&scalar| self.pass_value(&mut call, scalar));
        // References come last, so that no other argument reads what they borrow.
        let references = [self.pass_slice(&mut call), self.pass_variable(&mut call)];

        let exits = vec![Exit { text: "return".into(), value: Some(result), modes: None }];
        let (repeats, depth) = (self.scope.repeats.max(200), self.scope.depth + 1);
        let faults = std::mem::take(&mut self.faults_left);
        let body = self.nested(|this| {
            this.scope = Scope { exits, repeats, depth, ..call.inside };
            [Code::block(this.statements(3)), this.value(result)]
        });
        self.faults_left = faults;
        let signature = format!("fn @{name}({}) -> {result}", call.parameters.join(", "));
        self.items.push(Code::statement(format!("#[device]\n{signature} {{\n$$\n}}\n"), body));

        let value = Code::new(Role::Value(result), format!("{name}($)"), [Code::joined(call.arguments, ", ")]);
        if references == [None, None] {
            self.scope.functions.push(Function { name, parameters: scalars, result });
        }
        Some(self.bind(value, Variable::new("", result)))
    }

    fn pass_value(&mut self, call: &mut Call, scalar: Scalar) {
        let name = self.name('v');
        call.parameters.push(format!("mut @{name}: {scalar}"));
        call.arguments.push(self.value(scalar));
        call.inside.variables.push(Variable { mutable: true, ..Variable::new(&name, scalar) });
    }

    fn pass_slice(&mut self, call: &mut Call) -> Option<()> {
        let memory = self.memory(|memory| match memory.access {
            Access::Read => memory.space == Space::Global,
            Access::Free | Access::Owned { strided: false, .. } => true,
            _ => false,
        });
        let memory = memory.filter(|_| self.one_in(2))?;
        let (borrow, access) =
            if memory.access == Access::Read { ("&", Access::Read) } else { ("&mut ", Access::Free) };
        let len = memory.reach();
        let start = self.owned_index(&memory, Code::text("0"));
        call.arguments.push(Code::fixed(format!("{borrow}{}[$..$ + {len}]", memory.name), [start.clone(), start]));
        let name = self.name('m');
        call.parameters.push(format!("@{name}: {borrow}[{}]", memory.element.type_name()));
        let space = if access == Access::Read { Space::Global } else { Space::Private };
        call.inside.memories.push(Memory { name, len, slots: 1, space, access, ..memory });
        Some(())
    }

    fn pass_variable(&mut self, call: &mut Call) -> Option<()> {
        let variable = self.variable(|variable| variable.mutable && !variable.uniform).filter(|_| self.one_in(3))?;
        let name = self.name('v');
        call.parameters.push(format!("@{name}: &mut {}", variable.scalar));
        call.arguments.push(Code::text(format!("&mut {}", variable.text)));
        call.inside.variables.push(Variable { text: format!("(*{name})"), ..variable });
        Some(())
    }
}

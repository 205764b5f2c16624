//! Helpers, and calls to them.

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

    /// Writes a helper that is also compared with its copy in plain Rust, and a call to it.
    pub(super) fn compared_call(&mut self) -> Code {
        let (name, mut call) = (self.name('h'), Call::default());
        (0..2).for_each(|_| self.pass_value(&mut call, Scalar::U32));
        call.inside.is_portable = true;
        let body = self.helper_body(call.inside, Scalar::U64, 5, Self::hash);
        let signature = format!("pub fn @{name}({}) -> u64", call.parameters.join(", "));
        self.items.push(Code::statement(format!("#[device]\n{signature} {{\n$$\n}}\n"), body));

        let value = Code::new(Role::Value(Scalar::U64), format!("{name}($)"), [Code::joined(call.arguments, ", ")]);
        self.compared.push(name);
        self.bind(value, Variable::new("", Scalar::U64))
    }

    /// At most `count` statements in the scope `inside`, and the value that `last` writes after them.
    fn helper_body(
        &mut self,
        inside: Scope,
        result: Scalar,
        count: u32,
        last: impl FnOnce(&mut Self) -> Code,
    ) -> [Code; 2] {
        let exits = vec![Exit { text: "return".into(), value: Some(result), modes: None }];
        let (repeats, depth) = (self.scope.repeats.max(200), self.scope.depth + 1);
        let is_portable = self.scope.is_portable || inside.is_portable;
        let faults = std::mem::take(&mut self.faults_left);
        let body = self.nested(|this| {
            this.scope = Scope { exits, repeats, depth, is_portable, ..inside };
            [Code::block(this.statements(count)), last(this)]
        });
        self.faults_left = faults;
        body
    }

    /// Writes a helper and a call to it. One that takes only values can be called again.
    pub(super) fn helper_call(&mut self) -> Option<Code> {
        let (name, result, count) = (self.name('h'), self.scalar(), self.between(1..=2));
        let scalars: Vec<Scalar> = (0..count).map(|_| self.scalar()).collect();
        let mut call = Call::default();
        scalars.iter().for_each(|&scalar| self.pass_value(&mut call, scalar));
        // References come last, so that no other argument reads what they borrow.
        let references = [self.pass_slice(&mut call), self.pass_variable(&mut call)];

        let body = self.helper_body(call.inside, result, 3, |this| this.value(result));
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

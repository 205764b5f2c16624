//! Closures: pure ones, ones that borrow a variable, and ones with state that are passed around as values.

use super::expression::{combine, convert};
use super::memory::Memory;
use super::{Function, Generator, Variable};
use crate::code::{Code, Role};
use crate::scalar::Scalar;

/// A variable that holds a closure from `scalar` to `scalar`, which every call changes.
#[derive(Clone)]
pub struct Stateful {
    pub name: String,
    /// The closure that returned it. All from one maker have one type.
    maker: String,
    pub scalar: Scalar,
    /// Whether it may capture a reference, which no array can hold.
    may_borrow: bool,
}

impl Generator {
    /// A closure that captures only what never changes, and is the same for the whole group.
    pub(super) fn pure_closure(&mut self) -> Option<Code> {
        let (name, parameter, scalar, result) = (self.name('h'), self.name('v'), self.scalar(), self.scalar());
        let body = self.nested(|this| {
            this.scope.variables.retain(|variable| variable.uniform && !variable.mutable);
            this.scope.memories.retain(Memory::never_changes);
            this.scope.closures.clear();
            this.scope.variables.push(Variable::new(&parameter, scalar));
            this.expression(result, 2)
        });
        let statement = Code::statement(format!("let @{name} = |@{parameter}: {scalar}| $;"), [body]);
        self.scope.functions.push(Function { name, parameters: vec![scalar], result });
        Some(statement)
    }

    /// A closure that assigns a variable, and two calls of it.
    pub(super) fn borrowing_closure(&mut self) -> Option<Code> {
        let Variable { text, scalar, .. } = self.variable(|variable| variable.mutable && !variable.uniform)?;
        let (name, parameter) = (self.name('h'), self.name('v'));
        let value = combine(Code::text(&parameter), self.function_of(&[&text, &parameter], scalar, 1), scalar);
        let [first, second] = self.nested(|this| {
            this.scope.variables.retain(|variable| variable.text != text);
            [this.expression(scalar, 0), this.expression(scalar, 1)]
        });
        let template = format!("let mut @{name} = |@{parameter}: {scalar}| {text} = $;\n{name}($);\n{name}($);");
        Some(Code::statement(template, [value, first, second]))
    }

    /// A closure that returns closures with state, and the first of those.
    pub(super) fn closure_maker(&mut self) -> Option<Code> {
        let (maker, name, scalar) = (self.name('h'), self.name('h'), self.scalar());
        let (state, parameter, may_borrow) = (self.name('v'), self.name('v'), self.one_in(2));
        let [step, result] = self.nested(|this| {
            // Captures are copied, which a `&mut` cannot be.
            this.scope.variables.retain(|variable| !variable.text.starts_with("(*"));
            this.scope.variables.iter_mut().for_each(|variable| variable.mutable = false);
            this.scope.variables.extend([&state, &parameter].map(|own| Variable::new(own, scalar)));
            this.scope.memories.retain(|memory| may_borrow && memory.never_changes());
            this.scope.functions.retain(|_| may_borrow);
            this.scope.closures.clear();
            [1, 0].map(|depth| combine(Code::text(&state), this.expression(scalar, depth), scalar))
        });
        let closure = format!("move |mut @{state}: {scalar}| move |@{parameter}: {scalar}| {{ {state} = $; $ }}");
        let template = format!("let @{maker} = {closure};\nlet mut @{name} = {maker}($);");
        let mut statements = vec![Code::statement(template, [step, result, self.expression(scalar, 0)])];
        self.scope.closures.push(Stateful { name, maker, scalar, may_borrow });
        statements.extend(self.closure_move());
        Some(Code::block(statements))
    }

    /// Binds, assigns or swaps a closure with state.
    pub(super) fn closure_move(&mut self) -> Option<Code> {
        let first = self.recent(self.scope.closures.clone())?;
        let other = self.sibling(&first);
        if other != first.name && self.one_in(3) {
            return Some(Code::statement(format!("std::mem::swap(&mut {}, &mut {other});", first.name), []));
        }
        let value = match self.between(0..=4) {
            0 => Code::fixed("if $ { $ } else { $ }", [self.condition(), self.instance(&first), self.instance(&first)]),
            1 if !first.may_borrow => {
                Code::fixed("[$, $][$]", [self.instance(&first), self.instance(&first), self.index(2)])
            }
            _ => self.instance(&first),
        };
        if other != first.name && self.one_in(2) {
            return Some(Code::statement(format!("{other} = $;"), [value]));
        }
        let name = self.name('h');
        let statement = Code::statement(format!("let mut @{name} = $;"), [value]);
        self.scope.closures.push(Stateful { name, ..first });
        Some(statement)
    }

    /// The name of a closure with the type of `closure`.
    fn sibling(&mut self, closure: &Stateful) -> String {
        let alike = self.scope.closures.iter().filter(|other| other.maker == closure.maker);
        self.pick(&alike.map(|other| other.name.clone()).collect::<Vec<_>>())
    }

    /// A copy or a new closure, with the type of `closure`.
    fn instance(&mut self, closure: &Stateful) -> Code {
        match self.between(0..=4) {
            0 | 1 => Code::fixed(format!("{}($)", closure.maker), [self.expression(closure.scalar, 0)]),
            2 => Code::text(format!("{}.clone()", self.sibling(closure))),
            _ => Code::text(self.sibling(closure)),
        }
    }

    pub(super) fn stateful_call(&mut self, scalar: Scalar) -> Option<Code> {
        let closure = self.recent(self.scope.closures.clone()).filter(|_| !self.scope.uniform)?;
        let argument = self.nested(|this| {
            this.scope.closures.retain(|other| other.name != closure.name);
            this.expression(closure.scalar, 0)
        });
        let call = Code::new(Role::Value(closure.scalar), format!("{}($)", closure.name), [argument]);
        Some(convert(call, closure.scalar, scalar))
    }
}

//! Lowers an expression as a value, and assignments.

use super::instance::{Binding, Resolved};
use super::lifetimes::{Home, Lifetime};
use super::memory::is_large;
use super::value::{Column, Object, Place, Typed};
use super::{Flow, Halt, Lowerer};
use crate::ErrorKind;
use crate::front::syntax::{BindingMode, Expr, Kind, Pattern, VariableId};
use crate::interface::sums::TAG;
use crate::interface::types::{RecordKind, Type};
use crate::ir::{Sharing, Value};

/// What is to be done with a place, which decides where a temporary must live.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Read,
    Borrow,
    Write,
}

impl Lowerer<'_> {
    /// Runs `lower` with statements taking the line of `expr`.
    pub fn at<T>(&mut self, expr: &Expr, lower: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let outer = self.ir.site.get();
        if !self.activation.is_library {
            self.ir.site.set(self.activation.instance.function.syntax.sites[expr.0]);
        }
        self.recursion += 1;
        self.expressions += 1;
        let result = self.check_limits().and_then(|()| lower(self));
        self.recursion -= 1;
        self.ir.site.set(outer);
        result
    }

    pub fn expr(&mut self, expr: &'static Expr) -> Flow<Object> {
        self.at(expr, |this| this.value(expr))
    }

    /// The scalar that an object is or refers to.
    pub fn scalar(&mut self, object: Object) -> Flow<Typed> {
        self.follow(object, 0)?.as_scalar().map_or_else(|| self.ill_typed("a scalar"), Ok)
    }

    pub fn word(&mut self, expr: &'static Expr) -> Flow<Value> {
        let object = self.expr(expr)?;
        Ok(self.scalar(object)?.value)
    }

    fn value(&mut self, expr: &'static Expr) -> Flow<Object> {
        match expr.1 {
            Kind::Literal(literal, ty) => Ok(self.literal(literal, self.scalar_type(ty)?)),
            Kind::Constant(slot, name) => self.slot_constant(slot, name),
            Kind::Variable(_) | Kind::Field(..) | Kind::Index(..) | Kind::Deref(_) => {
                let place = self.place(expr, Use::Read)?;
                self.take(&place)
            }
            Kind::Borrow { place, mutable } => {
                self.place(place, if mutable { Use::Write } else { Use::Borrow }).map(Object::reference)
            }
            Kind::Tuple(fields) => self.exprs(fields).map(Object::tuple),
            Kind::Array(elements) => {
                let elements = self.exprs(elements)?;
                self.array(&elements[0].ty.clone(), elements)
            }
            Kind::Repeat(element, ty) => {
                let element = self.expr(element)?;
                self.repeated(element, self.slot_type(ty)?)
            }
            Kind::Struct(ty, which, fields, base) => match self.slot_type(ty)? {
                ty if ty.is_sum() => self.braced_variant(&ty, which, fields),
                Type::Scalar(scalar) => Ok(self.discriminant(which, scalar)?.into()),
                ty => self.structure(ty, fields, base),
            },
            Kind::Present(payload) => Ok(Object::option(self.ir.bit(true), self.expr(payload)?)),
            Kind::Range { start, end, inclusive } => self.range(start, end, inclusive),
            Kind::Closure(closure) => self.closure(closure),
            Kind::Text => Ok(Object::record(Type::record(RecordKind::Text, []), [])),

            Kind::Negate(operand, slot) => self.unary("neg", operand, slot),
            Kind::Not(operand, slot) => self.unary("not", operand, slot),
            Kind::Binary(op, left, right, slot) => self.binary(op, left, right, slot),
            Kind::Compare(op, left, right, slot) => self.comparison(op, left, right, slot).map(Object::bool),
            Kind::And(..) | Kind::Or(..) | Kind::Matches(..) => self.condition(expr, self.ir.depth()).map(Object::bool),
            Kind::Cast(operand, ty) => {
                let operand = self.expr(operand)?;
                let operand = if operand.ty.is_sum() { operand.field(TAG) } else { operand };
                Ok(self.ir.cast(self.scalar(operand)?, self.scalar_type(ty)?).into())
            }
            Kind::Coerce(operand, slot) => {
                let operand = self.expr(operand)?;
                self.coercion(slot).into_iter().try_fold(operand, |operand, ty| self.coerce(operand, &ty))
            }

            Kind::Call(slot, arguments) => self.call(slot, arguments),
            Kind::CallClosure(closure, arguments) => self.call_closure(closure, arguments),
            Kind::Method(name, arguments, slot) => self.method(name, arguments, slot),
            Kind::Unbuilt(name, arguments, slot) => self.unbuilt(name, arguments, slot),

            Kind::Block(statements) => self.scoped(Lifetime::Variable, |this| this.block(statements)),
            Kind::If(condition, then, otherwise) => self.user_branch(condition, then, otherwise),
            Kind::Match(scrutinee, arms) => self.choose(scrutinee, arms),
            Kind::Loop(repeat) => self.labelled(repeat.label, |this| this.user_loop(repeat)),
            Kind::Labelled(label, body) => self.labelled(label, |this| this.expr(body)),
            Kind::Break(label, value) => self.jump(label, value),
            Kind::Try(operand, label, slot) => self.question_mark(operand, label, slot),
            Kind::Panic(message) => {
                self.ir.check(self.ir.bit(false), ErrorKind::Panic, message);
                Err(Halt::Diverged)
            }
            _ => self.statement(expr).map(|()| Object::unit()),
        }
    }

    /// The expressions that give `()`.
    fn statement(&mut self, expr: &'static Expr) -> Flow<()> {
        match expr.1 {
            Kind::Bind(pattern, value) => self.extending(pattern, value, |this| this.bind_expr(pattern, value))?,
            Kind::LetElse(pattern, value, otherwise) => self.bind_or(pattern, value, otherwise)?,
            Kind::Declare(variables) => self.defer(variables, self.ir.depth()),
            Kind::Local(variable, ty) => {
                let place = self.allocate(self.name(variable), &self.slot_type(ty)?, Sharing::Local, 0)?;
                self.activation.variables[variable] = Binding::Bound(place);
            }
            Kind::Assign(target, value) => self.assign(target, value)?,
            Kind::Update(op, target, value, slot) => self.update(op, target, value, slot)?,
            Kind::FailIf(condition, arguments, message) => {
                let fails = self.word(condition)?;
                if !matches!(arguments.1, Kind::Block([_])) {
                    self.when(fails, |this| this.expr(arguments).map(drop))?;
                }
                self.ir.check(self.ir.not(fails), ErrorKind::Panic, message);
            }
            _ => return self.ill_typed("a statement"),
        }
        Ok(())
    }

    fn block(&mut self, statements: &'static [Expr]) -> Flow<Object> {
        let [statements @ .., tail] = statements else { return Ok(Object::unit()) };
        for statement in statements {
            self.scoped(Lifetime::Temporary, |this| this.expr(statement).and_then(|result| this.drop_value(result)))?;
        }
        // An array that the block both declares and gives needs no copy.
        if let Kind::Variable(variable) = tail.1
            && let Binding::Bound(place) = &self.activation.variables[variable]
            && is_large(&place.ty)
            && statements.iter().any(|statement| declares_mutable(statement, variable))
            && let Some(object) = self.freeze(place)
        {
            return Ok(object);
        }
        self.rescoped(|this| this.expr(tail))
    }

    pub fn name(&self, variable: VariableId) -> &'static str {
        self.activation.instance.function.syntax.variables[variable]
    }

    pub fn defer(&mut self, variables: &[VariableId], depth: usize) {
        let home = self.home(Lifetime::Variable).at(depth);
        variables.iter().for_each(|&variable| self.activation.variables[variable] = Binding::Deferred(home));
    }

    pub fn declare(&mut self, variable: VariableId, object: Object, mutable: bool) -> Flow<()> {
        let name = self.name(variable);
        if let [Column::Word(value), ..] = object.columns[..]
            && (object.columns.len() == 1 || object.ty.item().is_some())
        {
            self.ir.suggest_name(value, name);
        }
        self.name_channels(name, &object.ty);
        let place = match mutable {
            true => self.own_variable(name, object, self.home(Lifetime::Variable))?,
            false => self.own(name, object, Lifetime::Variable)?,
        };
        self.activation.variables[variable] = Binding::Bound(place);
        Ok(())
    }

    pub fn assign_variable(&mut self, variable: VariableId, object: Object) -> Flow<()> {
        match self.activation.variables[variable].clone() {
            Binding::Bound(place) => self.overwrite(&place, object),
            Binding::Deferred(home) => {
                self.activation.variables[variable] = Binding::Bound(self.first_assign(variable, object, home)?);
                Ok(())
            }
        }
    }

    fn first_assign(&mut self, variable: VariableId, object: Object, home: Home) -> Flow<Place> {
        if !self.owns_ends(&object.ty) {
            return self.variable(self.name(variable), object, home.depth);
        }
        // In a loop it may find the value of the iteration before.
        let place = self.allocate(self.name(variable), &object.ty, Sharing::Private, home.depth)?;
        self.adopt(&place, home);
        self.overwrite(&place, object).map(|()| place)
    }

    pub fn assign_object(&mut self, target: &'static Expr, object: Object) -> Flow<()> {
        if let Kind::Variable(variable) = target.1 {
            return self.assign_variable(variable, object);
        }
        let place = self.place(target, Use::Write)?;
        self.overwrite(&place, object)
    }

    /// Rust evaluates the value before the place.
    fn assign(&mut self, target: &'static Expr, value: &'static Expr) -> Flow<()> {
        let source = self.place(value, Use::Read)?;
        if is_large(&source.ty) && self.has_no_effect(target) {
            let place = self.place(target, Use::Write)?;
            return self.copy(&place, &source);
        }
        let object = self.take(&source)?;
        self.assign_object(target, object)
    }

    /// Whether it is a place that exists, or an index, and evaluating it surely changes nothing.
    fn has_no_effect(&self, expr: &Expr) -> bool {
        match expr.1 {
            Kind::Literal(..) | Kind::Constant(..) => true,
            Kind::Variable(variable) => matches!(self.activation.variables[variable], Binding::Bound(_)),
            Kind::Field(inner, _) | Kind::Deref(inner) | Kind::Cast(inner, _) => self.has_no_effect(inner),
            Kind::Index(a, b, None) | Kind::Binary(_, a, b, None) => self.has_no_effect(a) && self.has_no_effect(b),
            Kind::Index(a, b, Some(slot)) => {
                let is_overloaded = matches!(self.resolve(slot, "index"), Ok(Resolved::Function(_)));
                !is_overloaded && self.has_no_effect(a) && self.has_no_effect(b)
            }
            Kind::Call(slot, [dimension]) => self.is_query(slot) && self.has_no_effect(dimension),
            _ => false,
        }
    }
}

fn declares_mutable(statement: &Expr, variable: VariableId) -> bool {
    matches!(statement.1, Kind::Bind(&Pattern::Binding(bound, BindingMode::Mutable), _) if bound == variable)
}

//! Calls of helpers and intrinsics.

use super::instance::{Activation, Instance, Resolved, Standard};
use super::lifetimes::Lifetime;
use super::value::{Object, Place};
use super::{Flow, Lowerer};
use crate::front::resolve::no_hardware;
use crate::front::syntax::{Expr, SlotId};
use crate::front::{Callee, Function, Intrinsic, NEEDS_GROUP_OF_ONE};
use crate::interface::types::Type;
use crate::ir::{self, Atomic, Query, StmtKind, Value};
use std::rc::Rc;

impl Lowerer<'_> {
    /// Lowers the body of the current activation.
    pub fn run(&mut self, arguments: Vec<Object>) -> Flow<Object> {
        let instance = self.activation.instance.clone();
        let Function { syntax, params, result, .. } = &instance.function;
        if !self.activation.is_library && !self.listings.contains(&syntax.listing) {
            self.listings.push(syntax.listing);
        }
        let value = self.enclosed(|this| {
            for ((pattern, param), argument) in syntax.params.iter().zip(params).zip(arguments) {
                let argument = this.coerce(argument, param)?;
                this.bind_object(pattern, argument)?;
            }
            this.expr(&syntax.body)
        })?;
        self.coerce(value, result)
    }

    pub fn inline(&mut self, callee: Rc<Instance>, arguments: Vec<Object>) -> Flow<Object> {
        self.enter(callee, arguments, self.activation.is_library)
    }

    fn enter(&mut self, callee: Rc<Instance>, arguments: Vec<Object>, is_library: bool) -> Flow<Object> {
        let Function { syntax, params, result, .. } = &callee.function;
        // Only the arguments tell one closure or iterator from another.
        let opaque = arguments.iter().zip(params).filter(|&(_, param)| *param == Type::Opaque);
        let given = Some(opaque.map(|(argument, _)| argument.ty.clone()).collect());
        let is_same = |caller: &Activation| {
            let own = &caller.instance.function;
            std::ptr::eq(own.syntax, *syntax) && own.params == *params && own.result == *result && caller.given == given
        };
        if self.callers.iter().chain([&self.activation]).any(is_same) {
            return self.refuse(format!("`{}` is recursive, and hardware has no stack: write a loop", syntax.name));
        }
        let activation = Activation { given, ..Activation::new(callee.clone(), self.jumps.len(), is_library) };
        for &position in syntax.called_once {
            arguments.get(position).into_iter().for_each(|argument| callee.know_as_once(&argument.ty));
        }
        let result = self.activate(activation, |this| this.run(arguments))?;
        if syntax.called_once.contains(&params.len()) {
            self.activation.instance.know_as_once(&result.ty);
        }
        Ok(result)
    }

    /// Runs `lower` inside `activation`.
    pub fn activate<T>(&mut self, activation: Activation, lower: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.callers.push(std::mem::replace(&mut self.activation, activation));
        let outcome = lower(self);
        if let Some(caller) = self.callers.pop() {
            self.activation = caller;
        }
        outcome
    }

    /// Calls the library's helper for a method of floats of this width.
    pub fn elementary(&mut self, name: &str, bits: u32, arguments: Vec<Object>) -> Flow<Object> {
        match (self.elementary)(name, bits) {
            Some(Callee::Function(helper)) => self.enter(Instance::new(helper), arguments, true),
            _ => self.no_hardware(name),
        }
    }

    pub fn no_hardware<T>(&self, name: &str) -> Flow<T> {
        self.refuse(no_hardware(name))
    }

    pub fn is_query(&self, slot: SlotId) -> bool {
        matches!(self.resolve(slot, ""), Ok(Resolved::Intrinsic(Intrinsic::Query(_))))
    }

    pub fn call(&mut self, slot: SlotId, arguments: &'static [Expr]) -> Flow<Object> {
        let arguments = self.exprs(arguments)?;
        self.call_with(slot, arguments)
    }

    pub fn call_with(&mut self, slot: SlotId, arguments: Vec<Object>) -> Flow<Object> {
        match self.resolve(slot, "")? {
            Resolved::Function(helper) => self.inline(helper, arguments),
            Resolved::Constructor(ty) => self.construct(ty, arguments),
            Resolved::Variant(ty, number) => self.variant(&ty, number, arguments),
            Resolved::Intrinsic(intrinsic) => self.intrinsic(intrinsic, arguments),
            Resolved::Constant(probe) => self.host_call(slot, probe),
            Resolved::Take(default) => {
                let default = self.host_call(slot, default)?;
                self.replace(&arguments[0], default)
            }
            Resolved::Standard(call) => self.scoped(Lifetime::Operand, |this| this.standard_function(&call, arguments)),
        }
    }

    fn standard_function(&mut self, call: &Standard, mut arguments: Vec<Object>) -> Flow<Object> {
        match (call.name, &arguments[..]) {
            ("mem::swap", [a, b]) => {
                let (a, b) = (self.referent(a)?, self.referent(b)?);
                self.check_same(&a.ty, &b.ty).and_then(|()| self.swap(&a, &b))
            }
            ("mem::drop", [value]) => self.drop_value(value.clone()).map(|()| Object::unit()),
            ("mem::replace", [target, new]) => self.replace(target, new.clone()),
            ("array::from_fn" | "array::repeat", [argument]) => {
                self.array_function(call.name, argument.clone(), call.result.as_ref())
            }
            (name, _) if let Some(name) = name.strip_prefix("iter::") => self.iterator_function(name, arguments),
            (name, []) => self.no_hardware(name),
            _ => {
                let first = self.own("value", arguments.remove(0), Lifetime::Operand)?;
                self.standard(call, first, arguments)
            }
        }
    }

    /// Puts `new` where the reference `target` leads, and gives what was there.
    fn replace(&mut self, target: &Object, new: Object) -> Flow<Object> {
        let place = self.referent(target)?;
        let old = self.read(&place)?;
        self.check_same(&place.ty, &new.ty)?;
        self.write(&place, new).map(|()| old)
    }

    /// For two operands of one type, which a coercion may have made so.
    fn check_same(&self, a: &Type, b: &Type) -> Flow<()> {
        if (a.indirections() == 0) != (b.indirections() == 0) {
            return self.refuse("this follows a reference to a reference unseen: write `&mut **`");
        }
        self.check_alike(a, b)
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, arguments: Vec<Object>) -> Flow<Object> {
        match (intrinsic, &arguments[..]) {
            (Intrinsic::Barrier, []) => {
                self.ir.push(StmtKind::Barrier);
                Ok(Object::unit())
            }
            (Intrinsic::Query(query), [dimension]) => {
                let dimension = self.scalar(dimension.clone())?.value;
                Ok(Object::usize(self.ir.resize(self.query(query, dimension), 64)))
            }
            (Intrinsic::Atomic(op), [target, operands @ ..]) => {
                let place = self.peel(self.referent(target)?)?;
                let Type::Scalar(scalar) = place.ty else { return self.ill_typed("an integer") };
                let operands = operands.iter().map(|operand| Ok(self.scalar(operand.clone())?.value));
                let operands = operands.collect::<Flow<Vec<_>>>()?;
                let op = match op {
                    Atomic::Min { .. } => Atomic::Min { signed: scalar.is_signed() },
                    Atomic::Max { .. } => Atomic::Max { signed: scalar.is_signed() },
                    _ => op,
                };
                self.atomic(&place, scalar, op, &operands)
            }
            (Intrinsic::Channel(_) | Intrinsic::Scope, _) if !self.is_sequential => self.refuse(NEEDS_GROUP_OF_ONE),
            (Intrinsic::Channel(item), room) => self.open_channel(item(), room.first()),
            (Intrinsic::Scope, [body]) => self.task_scope(body.clone()),
            _ => self.ill_typed("other arguments"),
        }
    }

    /// Past the last dimension, an id is 0 and a size is 1.
    fn query(&self, query: Query, dimension: Value) -> Value {
        let ir = self.ir;
        let is_size = matches!(query, Query::GlobalSize | Query::LocalSize | Query::NumGroups);
        let possible = (0..3).filter(|&axis| ir.as_constant(dimension).is_none_or(|known| known == u64::from(axis)));
        possible.fold(ir.constant(is_size.into(), 32), |other, axis| {
            ir.select(ir.equals(dimension, axis.into()), ir.define(ir::Expr::Query(query, axis), 32), other)
        })
    }

    pub fn swap(&mut self, a: &Place, b: &Place) -> Flow<Object> {
        let (first, second) = (self.read(a)?, self.read(b)?);
        self.write(a, second)?;
        self.write(b, first).map(|()| Object::unit())
    }
}

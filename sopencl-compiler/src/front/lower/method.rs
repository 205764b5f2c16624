//! Method calls: the user's, and the standard library's on a number, a slice, an `Option` or an iterator.

use super::channels::is_receiver;
use super::combinators::changes_sum;
use super::expr::Use;
use super::instance::{Instance, Resolved, Standard};
use super::iterator::{borrows_iterator, is_iterator};
use super::lifetimes::Lifetime;
use super::slice::changes_slice;
use super::value::{Object, Place};
use super::{Flow, Lowerer};
use crate::ErrorKind;
use crate::front::resolve::comparison::{Derivable, check_clone_is_copy};
use crate::front::syntax::{BinaryOp, Comparison, Expr, Kind, SlotId};
use crate::interface::types::{RecordKind, Scalar, Type};
use crate::ir::ChannelOp;
use std::rc::Rc;

/// Whether the standard library's method takes a receiver of this type by value.
pub fn takes_self(name: &str, arguments: usize, ty: &Type) -> bool {
    let looks = matches!(name, "len" | "is_empty" | "remainder" | "recv" | "contains" | "clone" | "iter" | "iter_mut")
        || matches!(name, "is_some" | "is_none" | "is_ok" | "is_err")
        || name.starts_with("as_");
    match name {
        "into" | "try_into" | "into_iter" | "min" | "max" | "clamp" | "map" | "join" => true,
        _ if looks => false,
        _ if is_iterator(ty) => !borrows_iterator(name, ty),
        _ => ty.is_sum() && !changes_sum(name, arguments) && Derivable::behind(name).is_none(),
    }
}

impl Lowerer<'_> {
    pub fn method(&mut self, name: &'static str, arguments: &'static [Expr], slot: SlotId) -> Flow<Object> {
        let [receiver, others @ ..] = arguments else { return self.ill_typed("a receiver") };
        let call = match self.resolve(slot, name)? {
            Resolved::Function(method) => return self.call_method(method, receiver, others),
            Resolved::Standard(call) => call,
            _ => return self.ill_typed("a method"),
        };
        let is_update = name.ends_with("_assign") || name.ends_with("mul_acc");
        let is_mutating = is_update || changes_slice(&call) || changes_sum(name, others.len());
        let place = self.place(receiver, if is_mutating { Use::Write } else { Use::Read })?;
        // The receiver is taken before the arguments, which may change it.
        let stays = others.is_empty() || is_update || borrows_iterator(name, &place.ty);
        self.scoped(Lifetime::Operand, |this| {
            let place = match this.moved_receiver(name, others.len(), &place)? {
                Some(moved) => moved,
                None if stays || this.owns_ends(&place.ty) => place,
                None => this.take_receiver(name, place, others)?,
            };
            let others = this.exprs(others)?;
            this.standard(&call, place, others)
        })
    }

    /// The receiver as the method's own, if the method takes its ends.
    fn moved_receiver(&mut self, name: &str, arguments: usize, place: &Place) -> Flow<Option<Place>> {
        if !self.owns_ends(&place.ty) || !takes_self(name, arguments, &place.ty) {
            return Ok(None);
        }
        let object = self.take(place)?;
        self.own(&place.name, object, Lifetime::Operand).map(Some)
    }

    /// A copy of the reference or the value in `place`. What the method borrows, no argument can change.
    fn take_receiver(&mut self, name: &str, place: Place, others: &[Expr]) -> Flow<Place> {
        let is_inert = |other: &Expr| {
            matches!(other.1, Kind::Literal(..) | Kind::Constant(..) | Kind::Variable(_) | Kind::Closure(_))
        };
        let is_lent = place.ty.element().is_some() && !matches!(name, "min" | "max" | "clamp" | "map");
        if is_lent || place.ty.pointee().is_sum() && changes_sum(name, others.len()) || others.iter().all(is_inert) {
            return Ok(place);
        }
        let mut object = self.read(&place)?;
        // `Ord`'s methods alone take a reference itself, and floats do not have them.
        if let Type::Scalar(scalar) = object.ty.pointee()
            && (scalar.format().is_some() || !matches!(name, "min" | "max" | "clamp"))
        {
            object = self.follow(object, 0)?;
        } else if object.ty.pointee().is_sum() && !matches!(name, "min" | "max" | "clamp")
            || object.ty.pointee().record_kind() == Some(RecordKind::Complex)
            || object.ty.pointee().element().is_some() && name == "map"
        {
            object = self.follow(object, 0)?;
        }
        Ok(self.hold(&place.name, object))
    }

    /// A method whose result is only printed. The standard library's ones of this kind cannot fault.
    pub fn unbuilt(&mut self, name: &'static str, arguments: &'static [Expr], slot: SlotId) -> Flow<Object> {
        let ([receiver, others @ ..], Resolved::Standard(_)) = (arguments, self.resolve(slot, name)?) else {
            return self.method(name, arguments, slot);
        };
        let place = self.place(receiver, Use::Read)?;
        self.scoped(Lifetime::Operand, |this| {
            let moved = this.moved_receiver(name, others.len(), &place)?;
            this.exprs(others)?.into_iter().try_for_each(|other| this.drop_value(other))?;
            if is_iterator(place.ty.pointee()) {
                let iterator = moved.map_or_else(|| this.read(&place).map(|it| this.hold("iterator", it)), Ok)?;
                this.drain(&iterator)?;
            } else if place.ty.pointee().declaration().is_some() {
                return this.no_hardware(name);
            }
            Ok(Object::unit())
        })
    }

    /// The argument that `place` makes for a parameter of type `param`, borrowed or followed as need be.
    pub fn adjusted(&mut self, mut place: Place, param: &Type) -> Flow<Object> {
        while place.ty.indirections() < param.indirections() {
            place = self.hold("value", Object::reference(place));
        }
        let object = self.take(&place)?;
        self.coerce(object, param)
    }

    fn call_method(&mut self, method: Rc<Instance>, receiver: &'static Expr, others: &'static [Expr]) -> Flow<Object> {
        let Some(param) = method.function.params.first() else { return self.ill_typed("a receiver") };
        let purpose = if matches!(param, Type::Reference { mutable: true, .. }) { Use::Write } else { Use::Read };
        let place = self.place(receiver, purpose)?;
        let receiver = self.adjusted(place, param)?;
        let (mut arguments, others) = self.holding(vec![receiver], |this| this.exprs(others))?;
        arguments.extend(others);
        self.inline(method, arguments)
    }

    pub fn convert(&mut self, name: &str, source: Object, to: Type) -> Flow<Object> {
        let ir = self.ir;
        match (name, source.as_scalar(), &to) {
            ("from" | "into", ..) if source.ty == to => Ok(source),
            ("from" | "into", ..) if Type::option(source.ty.clone()) == to => Ok(Object::option(ir.bit(true), source)),
            _ if source.ty.is_user_defined() || to.is_user_defined() => self.no_hardware(name),
            #[cfg(feature = "crates")]
            ("from" | "into", ..) if source.ty.is_of_crate() || to.is_of_crate() => self.crate_conversion(source, &to),
            ("from" | "into", Some(from), &Type::Scalar(to)) => Ok(ir.cast(from, to).into()),
            ("from_bits", Some(bits), &Type::Scalar(to)) if to.is_float() => Ok(Object::scalar(bits.value, to)),
            ("from_le_bytes" | "from_ne_bytes" | "from_be_bytes", None, &Type::Scalar(to)) => {
                let bytes = self.hold("bytes", source);
                let bytes = (0..to.bytes()).map(|at| self.read(&ir.element(&bytes, ir.usize(at))));
                let mut bytes: Vec<_> = bytes.collect::<Flow<Vec<_>>>()?.iter().filter_map(Object::as_scalar).collect();
                if name == "from_be_bytes" {
                    bytes.reverse();
                }
                let word = bytes.into_iter().map(|byte| byte.value).reduce(|low, high| ir.concat(low, high));
                word.map_or_else(|| self.ill_typed("bytes"), |word| Ok(Object::scalar(word, to)))
            }
            _ => self.no_hardware(name),
        }
    }

    /// A function of the standard library, whose first argument is in `receiver`.
    pub fn standard(&mut self, call: &Standard, receiver: Place, arguments: Vec<Object>) -> Flow<Object> {
        #[cfg(feature = "crates")]
        if let Some(answer) = self.crate_call(call, &receiver, &arguments)? {
            return Ok(answer);
        }
        let name = call.name;
        let overloads = &call.overloads[..];
        let is_float = matches!(receiver.ty.pointee(), Type::Scalar(Scalar::Float { .. }));
        match (name, &arguments[..], &call.result) {
            ("clone", [], _) => return self.clone_of(&receiver),
            ("try_from" | "try_into", [], _) => return self.try_convert(call, receiver),
            ("into_iter", [], _) => {
                let whole =
                    if let Type::Slice(_) = receiver.ty { Object::reference(receiver) } else { self.take(&receiver)? };
                return self.iterator_of(whole);
            }
            ("from_u32" | "from_be" | "from_le", ..) => {}
            (_, [], Some(result)) if name == "into" || name.starts_with("from") => {
                let source = self.take(&receiver)?;
                return self.convert(name, source, result.clone());
            }
            ("min" | "max" | "clamp", [_, ..], _) if !is_float => {
                let own = self.take(&receiver)?;
                return self.extreme(name, own, &arguments, overloads);
            }
            ("min" | "max" | "clamp", [_, ..], _) => {}
            (_, [other], _) if Derivable::behind(name).is_some() => {
                return self.compare_by_name(name, receiver, self.hold("value", other.clone()), overloads);
            }
            ("recv" | "peek", [], _) if is_receiver(receiver.ty.pointee()) => {
                let receiver = self.peel(receiver)?;
                return self.receive(if name == "peek" { ChannelOp::Peek } else { ChannelOp::Recv }, &receiver);
            }
            _ if name != "contains" && is_iterator(receiver.ty.pointee()) => {
                return self.iterator_method(call, &receiver, arguments);
            }
            _ => {}
        }
        self.inherent(call, receiver, arguments)
    }

    fn clone_of(&mut self, receiver: &Place) -> Flow<Object> {
        let value = self.read(receiver)?;
        // What cannot be cloned has its reference cloned instead.
        let is_slice = matches!(value.as_reference(), Some(Place { ty: Type::Slice(_), .. }));
        let value = if is_slice { value } else { self.follow(value, receiver.ty.indirections().saturating_sub(1))? };
        self.check_clone(&value.ty).map(|()| value)
    }

    pub fn check_clone(&self, ty: &Type) -> Flow<()> {
        check_clone_is_copy(ty).or_else(|refusal| self.refuse(refusal))
    }

    /// The methods that go by the type behind the receiver's references.
    fn inherent(&mut self, call: &Standard, receiver: Place, arguments: Vec<Object>) -> Flow<Object> {
        let (name, overloads) = (call.name, &call.overloads[..]);
        let place = self.peel(receiver)?;
        match (&place.ty, place.ty.record_kind(), &arguments[..]) {
            (&Type::Scalar(scalar), ..) if scalar == Scalar::ORDERING => self.ordering_method(name, &place, arguments),
            (Type::Scalar(Scalar::Bool), _, [then]) if name.starts_with("then") => {
                self.bool_method(call, &place, then.clone())
            }
            (Type::Scalar(Scalar::Enum(_)), ..) => self.no_hardware(name),
            (Type::Scalar(_), _, [value]) if let Some(op) = name.strip_suffix("_assign").and_then(BinaryOp::named) => {
                self.update_place(op, &place, value.clone()).map(|()| Object::unit())
            }
            (Type::Scalar(_), ..) => self.numeric(name, &place, arguments),
            (Type::Array(..) | Type::Slice(_), ..) => self.slice_method(call, place, arguments),
            (_, Some(RecordKind::Wrapper(overflow)), _) => self.wrapper_method(overflow, name, &place, arguments),
            (_, Some(RecordKind::Sender), [item]) if name == "send" => self.send(&place, item.clone()),
            (_, Some(RecordKind::Scope), [code]) if name == "spawn" => {
                self.spawn(&place, code.clone(), call.result.as_ref())
            }
            (_, Some(RecordKind::Task), []) if name == "join" => self.join_task(&place),
            (ty, _, []) if ty.is_sum() && matches!(name, "iter" | "iter_mut") => {
                self.iterator_of(Object::reference(place))
            }
            (ty, ..) if ty.is_sum() => self.sum_method(call, &place, arguments),
            (_, Some(RecordKind::Range { inclusive }), [item]) if name == "contains" => {
                self.range_contains(&place, inclusive, self.hold("item", item.clone()), overloads).map(Object::bool)
            }
            _ => self.no_hardware(name),
        }
    }

    fn numeric(&mut self, name: &str, place: &Place, arguments: Vec<Object>) -> Flow<Object> {
        let ir = self.ir;
        let receiver = self.read(place)?;
        let a = self.scalar(receiver)?;
        let mut operands = Vec::new();
        for argument in arguments {
            let Some(operand) = self.follow(argument, 0)?.as_scalar() else { return self.no_hardware(name) };
            operands.push(operand.value);
        }
        let bytes = || (0..a.scalar.bytes() as u32).map(|at| ir.bits(a.value, 8 * at, 8));
        let byte = |value| Object::scalar(value, Scalar::U8);
        match (name, &operands[..]) {
            ("to_le_bytes" | "to_ne_bytes", []) => self.array(&Type::Scalar(Scalar::U8), bytes().map(byte).collect()),
            ("to_be_bytes", []) => self.array(&Type::Scalar(Scalar::U8), bytes().rev().map(byte).collect()),
            (_, &[b]) if let Some(op) = BinaryOp::named(name) => self.arithmetic(op, a.into(), a.with(b).into()),
            ("neg" | "not", []) => Ok(ir.unary(name, a).into()),
            ("clamp", &[low, high]) => {
                ir.check(ir.compare(Comparison::Le, a.with(low), high), ErrorKind::Panic, "`clamp` needs `min <= max`");
                let raised = a.with(ir.select(ir.compare(Comparison::Lt, a, low), low, a.value));
                Ok(a.with(ir.select(ir.compare(Comparison::Gt, raised, high), high, raised.value)).into())
            }
            _ if let Some(result) = ir.character_method(name, a, &operands) => Ok(result),
            _ if a.scalar.is_float() => self.float_method(name, a, &operands),
            _ if a.scalar.is_integer() => self.integer_method(name, a, &operands),
            _ => self.no_hardware(name),
        }
    }
}

//! Method calls: finds the user's method, or the built-in one of a number, a slice, an `Option` or an iterator.

use super::expr::Use;
use super::instance::Instance;
use super::value::{Object, Place};
use super::{Flow, Lowerer};
use crate::ErrorKind;
use crate::front::syntax::{BinaryOp, Comparison, Expr, SlotId};
use crate::front::types::{RecordKind, Scalar, Type};
use std::rc::Rc;

/// The methods that change a slice, or lend it mutably.
const MUTATING: [&str; 10] = [
    "swap",
    "fill",
    "copy_from_slice",
    "reverse",
    "iter_mut",
    "get_mut",
    "first_mut",
    "last_mut",
    "split_at_mut",
    "as_mut_slice",
];

/// The methods of slices that a probe would make panic, or are too common to be worth one.
const UNPROBED: [&str; 5] = ["swap", "copy_from_slice", "split_at", "split_at_mut", "len"];

impl Lowerer<'_> {
    pub fn method(&mut self, name: &'static str, arguments: &'static [Expr], slot: Option<SlotId>) -> Flow<Object> {
        let [receiver, others @ ..] = arguments else { return self.ill_typed("a receiver") };
        if let (Some(op), [other], Some(slot)) = (Comparison::named(name), others, slot)
            && (self.slot_probe(slot)?.result)() == Type::Scalar(Scalar::Bool)
        {
            return self.comparison(op, receiver, other, Some(slot)).map(Object::bool);
        }
        if let Some(slot) = slot
            && let Some(method) = self.own_method(name, slot)?
        {
            return self.call_method(method, receiver, others);
        }
        let mut place = self.place(receiver, if MUTATING.contains(&name) { Use::Write } else { Use::Read })?;
        if name == "into_iter" {
            let whole = self.read(&place)?;
            return self.adapt(name, whole, Vec::new());
        }
        if let Type::Scalar(_) = place.ty {
            // An argument may change it.
            let now = self.read(&place)?;
            place = self.hold("value", now);
        }
        let others = self.exprs(others)?;
        self.foreign(name, place, others, slot)
    }

    /// The user's method that the call reaches, if it does.
    fn own_method(&self, name: &str, slot: SlotId) -> Flow<Option<Rc<Instance>>> {
        let params = (self.slot_probe(slot)?.params)();
        let on_slice = params.fields().first().is_some_and(|receiver| receiver.ty.pointee().element().is_some());
        if on_slice && UNPROBED.contains(&name) {
            return Ok(None);
        }
        self.device_method(slot, &[name, if name == "into" { "from" } else { name }])
    }

    pub fn associated(&mut self, name: &'static str, arguments: &'static [Expr], slot: SlotId) -> Flow<Object> {
        let mut arguments = self.exprs(arguments)?;
        if let Some(method) = self.own_method(name, slot)? {
            return self.inline(method, arguments);
        }
        if arguments.is_empty() {
            return self.no_hardware(name);
        }
        let first = self.hold("value", arguments.remove(0));
        self.foreign(name, first, arguments, Some(slot))
    }

    /// A method without `#[device]`.
    fn foreign(&mut self, name: &str, receiver: Place, arguments: Vec<Object>, slot: Option<SlotId>) -> Flow<Object> {
        let Some(slot) = slot else { return self.builtin(name, receiver, arguments) };
        if name == "into" || name == "from" || name.starts_with("from_") {
            let source = self.read(&receiver)?;
            return self.convert(name, source, (self.slot_probe(slot)?.result)());
        }
        if receiver.ty.is_user_defined() && ["min", "max", "cmp", "partial_cmp"].contains(&name) {
            self.confirm_derived(name, slot, |this, a, b| {
                let b = this.read(&b)?;
                this.builtin(name, a, vec![b])
            })?;
        }
        self.builtin(name, receiver, arguments)
    }

    fn convert(&mut self, name: &str, source: Object, to: Type) -> Flow<Object> {
        let ir = self.ir;
        match (name, source.as_scalar(), &to) {
            ("from" | "into", ..) if source.ty == to => Ok(source),
            ("from" | "into", ..) if Type::option(source.ty.clone()) == to => Ok(Object::option(ir.bit(true), source)),
            _ if source.ty.is_user_defined() || to.is_user_defined() => self.no_hardware(name),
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

    /// A method that the language or its standard library defines.
    pub fn builtin(&mut self, name: &str, receiver: Place, arguments: Vec<Object>) -> Flow<Object> {
        let ir = self.ir;
        if name == "clone" {
            let value = self.read(&receiver)?;
            let is_slice = matches!(value.as_reference(), Some(Place { ty: Type::Slice(_), .. }));
            return if is_slice { Ok(value) } else { self.coerce(value, receiver.ty.indirections().saturating_sub(1)) };
        }
        if let ("min" | "max", [other]) = (name, &arguments[..])
            && other.ty.indirections() > 0
        {
            return self.ordered(name, receiver, other);
        }
        let (is_borrowed, place) = (receiver.ty.indirections() > 0, self.peel(receiver)?);
        match (&place.ty, name, &arguments[..]) {
            (Type::Scalar(scalar), ..) if scalar.is_float() && name != "partial_cmp" => {
                self.numeric(name, &place, arguments)
            }
            (_, "min" | "max" | "cmp" | "partial_cmp", [other]) if place.ty != Type::Opaque => {
                self.ordered(name, place, other)
            }
            (Type::Scalar(scalar), ..) if scalar.is_integer() => self.numeric(name, &place, arguments),
            (Type::Array(..) | Type::Slice(_), ..) => self.slice_method(name, place, arguments),
            (Type::Record(record), ..) if record.kind == RecordKind::Option => {
                self.option_method(name, &place, &arguments)
            }
            (Type::Record(record), "contains", [item]) if let RecordKind::Range { inclusive } = record.kind => {
                let below = if inclusive { Comparison::Le } else { Comparison::Lt };
                let item = self.hold("item", item.clone());
                let mut bounds = record.fields.iter().enumerate();
                bounds
                    .try_fold(ir.bit(true), |all, (position, bound)| {
                        let op = if bound.name == "start" { Comparison::Ge } else { below };
                        Ok(ir.and(all, self.compare(op, item.clone(), ir.field(&place, position))?))
                    })
                    .map(Object::bool)
            }
            _ if place.ty.is_user_defined() => self.no_hardware(name),
            _ => {
                let whole = self.read(&place)?;
                let adapted = self.adapt(name, whole, arguments)?;
                if is_borrowed {
                    self.spend(&place)?;
                }
                Ok(adapted)
            }
        }
    }

    /// The methods of `Ord` and `PartialOrd`.
    fn ordered(&mut self, name: &str, place: Place, other: &Object) -> Flow<Object> {
        let ir = self.ir;
        let relation = self.relate(place.clone(), self.hold("value", other.clone()))?;
        let own = self.read(&place);
        match (name, own.as_ref().ok().and_then(Object::as_scalar), other.as_scalar()) {
            ("partial_cmp", ..) => Ok(relation.ordering(ir)),
            ("cmp", ..) => Ok(relation.ordering(ir).field(1)),
            ("min", Some(a), Some(b)) => Ok(a.with(ir.select(relation.greater, b.value, a.value)).into()),
            ("max", Some(a), Some(b)) => Ok(a.with(ir.select(relation.greater, a.value, b.value)).into()),
            _ => {
                let keeps_own = if name == "max" { relation.greater } else { ir.not(relation.greater) };
                self.branch(keeps_own, |_| own, |_| Ok(other.clone()))
            }
        }
    }

    fn numeric(&mut self, name: &str, place: &Place, arguments: Vec<Object>) -> Flow<Object> {
        let (ir, receiver) = (self.ir, self.read(place)?);
        let a = self.scalar(receiver)?;
        let mut operands = Vec::new();
        for argument in arguments {
            let Some(operand) = self.coerce(argument, 0)?.as_scalar() else { return self.no_hardware(name) };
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
            _ if a.scalar.is_float() => self.float_method(name, a, &operands),
            _ => self.integer_method(name, a, &operands),
        }
    }

    fn option_method(&mut self, name: &str, option: &Place, arguments: &[Object]) -> Flow<Object> {
        let (ir, is_some) = (self.ir, self.is_some(option)?);
        let payload = |this: &mut Self| this.read(&ir.field(option, 1));
        match (name, arguments) {
            ("is_some", []) => Ok(Object::bool(is_some)),
            ("is_none", []) => Ok(Object::bool(ir.not(is_some))),
            ("unwrap", []) => {
                ir.check(is_some, ErrorKind::Panic, "called `Option::unwrap()` on a `None` value");
                payload(self)
            }
            ("unwrap_or", [default]) => self.branch(is_some, payload, |_| Ok(default.clone())),
            ("copied" | "cloned", []) => {
                let reference = payload(self)?;
                Ok(Object::option(is_some, self.read(&self.referent(&reference)?)?))
            }
            _ => self.refuse(format!("`{name}` has no hardware: write a `match`")),
        }
    }
}

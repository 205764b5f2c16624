//! One instance of a function, what its slots hold, and one inlined call of it.

use super::lifetimes::Home;
use super::value::{Object, Place};
use super::{Flow, Halt, Lowerer};
use crate::Error;
use crate::front::resolve::probe::Probe;
use crate::front::resolve::{self, Refusal, Target};
use crate::front::syntax::{SlotId, TypeOf};
use crate::front::{Function, Intrinsic, Slot};
use crate::interface::types::{RecordKind, Scalar, Type};
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

/// A function, with what its slots have given so far.
pub struct Instance {
    pub function: Function,
    constants: Vec<OnceCell<Object>>,
    callees: Vec<OnceCell<Result<Resolved, Refusal>>>,
    /// The types of the closures that it knows only as `FnOnce`.
    pub called_once: RefCell<Vec<Type>>,
}

/// A [`Target`] that is ready to be inlined.
#[derive(Clone)]
pub enum Resolved {
    Function(Rc<Instance>),
    Intrinsic(Intrinsic),
    Constructor(Type),
    Variant(Type, usize),
    Standard(Rc<Standard>),
    Constant(Probe),
    Take(Probe),
}

/// A call of the standard library.
pub struct Standard {
    pub name: &'static str,
    pub result: Option<Type>,
    /// The user's comparisons that it calls.
    pub overloads: Vec<Rc<Instance>>,
    pub probe: Option<Probe>,
}

impl Instance {
    pub fn new(function: Function) -> Rc<Self> {
        let slots = function.slots.len();
        let (constants, callees) = (vec![OnceCell::new(); slots], vec![OnceCell::new(); slots]);
        Rc::new(Self { function, constants, callees, called_once: RefCell::default() })
    }

    /// Notes that a call uses up the closures in a value of this type.
    pub fn know_as_once(&self, ty: &Type) {
        match ty.record_kind() {
            Some(RecordKind::Closure(_)) if self.called_once.borrow().contains(ty) => {}
            Some(RecordKind::Closure(_)) => self.called_once.borrow_mut().push(ty.clone()),
            _ => ty.parts().for_each(|part| self.know_as_once(part)),
        }
    }
}

impl From<Target> for Resolved {
    fn from(target: Target) -> Self {
        match target {
            Target::Function(function) => Self::Function(Instance::new(function)),
            Target::Intrinsic(intrinsic) => Self::Intrinsic(intrinsic),
            Target::Constructor(ty) => Self::Constructor(ty),
            Target::Variant(ty, number) => Self::Variant(ty, number),
            Target::Constant(probe) => Self::Constant(probe),
            Target::Take(default) => Self::Take(default),
            Target::Standard(resolve::StandardCall { name, result, overloads, probe }) => {
                let overloads = overloads.into_iter().map(Instance::new).collect();
                Self::Standard(Rc::new(Standard { name, result, overloads, probe }))
            }
        }
    }
}

pub struct Activation {
    pub instance: Rc<Instance>,
    pub variables: Vec<Binding>,
    /// Its jump targets start here.
    pub first_jump: usize,
    /// It is the library's own, so its statements keep the line of the user's call.
    pub is_library: bool,
    /// The types of what a function was given. A closure has none.
    pub given: Option<Vec<Type>>,
}

#[derive(Clone)]
pub enum Binding {
    /// Its first assignment will make a variable there.
    Deferred(Home),
    Bound(Place),
}

impl Activation {
    pub fn new(instance: Rc<Instance>, first_jump: usize, is_library: bool) -> Self {
        let variables = vec![Binding::Deferred(Home::default()); instance.function.syntax.variables.len()];
        Self { instance, variables, first_jump, is_library, given: None }
    }
}

impl Lowerer<'_> {
    pub fn slot(&self, slot: SlotId) -> Slot {
        self.activation.instance.function.slots[slot]
    }

    /// For what the macros and rustc have ruled out between them.
    pub fn ill_typed<T>(&self, what: &str) -> Flow<T> {
        Err(Halt::Failed(Error::internal(self.ir.site.get(), format_args!("expected {what}"))))
    }

    pub fn slot_type(&self, slot: SlotId) -> Flow<Type> {
        match self.slot(slot) {
            Slot::Type(describe) => Ok(describe()),
            _ => self.ill_typed("a type"),
        }
    }

    pub fn scalar_type(&self, ty: TypeOf) -> Flow<Scalar> {
        match ty {
            TypeOf::Named(scalar) => Ok(scalar),
            TypeOf::Inferred(slot) => match self.slot_type(slot)? {
                Type::Scalar(scalar) => Ok(scalar),
                _ => self.refuse("a kernel can cast only to a number"),
            },
        }
    }

    /// The type in a slot, if it has a description and holds references.
    pub fn coercion(&self, slot: SlotId) -> Option<Type> {
        self.slot_type(slot).ok().filter(Type::has_reference)
    }

    pub fn slot_constant(&mut self, slot: SlotId, name: &str) -> Flow<Object> {
        let evaluate = match self.slot(slot) {
            Slot::Constant(evaluate) => evaluate,
            Slot::Path { .. } => return self.resolve(slot, "").map(|_| self.function_value(slot)),
            _ => return self.ill_typed("a constant"),
        };
        let panics = |_| "this panics on the host, so it has no value to build in".into();
        self.host_constant(slot, name, || std::panic::catch_unwind(evaluate).map_err(panics))
    }

    pub fn host_call(&mut self, slot: SlotId, probe: Probe) -> Flow<Object> {
        self.host_constant(slot, "constant", || resolve::evaluate(probe, Vec::new()))
    }

    /// What the host computes for `slot`, once.
    fn host_constant(
        &mut self,
        slot: SlotId,
        name: &str,
        evaluate: impl FnOnce() -> Result<(Type, Vec<u64>), Refusal>,
    ) -> Flow<Object> {
        let instance = self.activation.instance.clone();
        // What is kept is of the kernel's own IR.
        if let Some(known) = instance.constants[slot].get().filter(|_| !self.is_rehearsal) {
            return Ok(known.clone());
        }
        let (ty, words) = evaluate().or_else(|refusal| self.refuse(refusal))?;
        let constant = self.constant(name, &ty, words)?;
        Ok(if self.is_rehearsal { constant } else { instance.constants[slot].get_or_init(|| constant).clone() })
    }

    pub fn index_probe(&self, slot: SlotId) -> Option<Probe> {
        if let Slot::Index(probe) = self.slot(slot) { Some(probe) } else { None }
    }

    /// Whether the operands of `op=` are primitive even to the generic code around it.
    pub fn is_primitive(&self, slot: SlotId) -> bool {
        matches!(self.slot(slot), Slot::Operator { is_primitive: true, .. })
    }

    /// What the call in `slot` reaches. `name` is that of a method, or of an operator's.
    pub fn resolve(&self, slot: SlotId, name: &'static str) -> Flow<Resolved> {
        let module = self.activation.instance.function.syntax.module;
        let target = || match self.slot(slot) {
            Slot::Function { item, describe, types } => resolve::function(item, describe(), types),
            Slot::Associated { item, types, const_method } => resolve::associated(item, types, const_method),
            Slot::Path { item, is_item, describe, types } => resolve::value(item, is_item, describe(), types),
            Slot::Method { found, types, rivals } => resolve::method(name, found, types, rivals, module),
            Slot::Operator { probe, .. } | Slot::Index(probe) => resolve::operator(name, probe),
            Slot::Type(_) | Slot::Constant(_) | Slot::Variant(_) | Slot::Empty => Err(resolve::no_hardware(name)),
        };
        let resolved = self.activation.instance.callees[slot].get_or_init(|| target().map(Resolved::from));
        resolved.clone().or_else(|refusal| self.refuse(refusal))
    }
}

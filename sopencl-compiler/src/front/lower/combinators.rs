//! The methods of `Option`, `Result`, `Ordering` and `bool`, each as the `match` that it stands for.

use super::instance::Standard;
use super::lifetimes::Lifetime;
use super::sum::{ERROR, VALUE};
use super::value::{Object, Place};
use super::{Flow, Halt, Lowerer};
use crate::ErrorKind;
use crate::front::resolve;
use crate::front::syntax::Comparison;
use crate::interface::types::RecordKind;
use crate::ir::Value;

/// Whether `Option` or `Result` has a method of this name and these arguments that takes `&mut self`.
pub fn changes_sum(name: &str, arguments: usize) -> bool {
    matches!(
        (name, arguments),
        ("as_mut" | "as_deref_mut" | "take" | "get_or_insert_default", 0)
            | ("replace" | "insert" | "get_or_insert" | "get_or_insert_with" | "take_if", 1)
    )
}

impl Lowerer<'_> {
    /// A method of an `Option` or a `Result`.
    pub fn sum_method(&mut self, call: &Standard, sum: &Place, arguments: Vec<Object>) -> Flow<Object> {
        if sum.ty.declaration().is_some() {
            return self.no_hardware(call.name);
        }
        let has_value = self.is_some(sum)?;
        let arguments = &self.owned_arguments(arguments)?;
        let outcome = match changes_sum(call.name, arguments.len()) && !call.name.starts_with("as_") {
            true => self.change_option(call, sum, has_value, arguments),
            false => self.combine(call, sum, has_value, arguments),
        };
        self.completed(outcome?, call.result.as_ref())
    }

    /// What the method does not take from these places is dropped when it returns.
    fn owned_arguments(&mut self, arguments: Vec<Object>) -> Flow<Vec<Place>> {
        arguments.into_iter().map(|argument| self.own("value", argument, Lifetime::Operand)).collect()
    }

    /// A branch whose arms give the result of `call`.
    fn fork(
        &mut self,
        call: &Standard,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Flow<Object>,
        otherwise: impl FnOnce(&mut Self) -> Flow<Object>,
    ) -> Flow<Object> {
        let result = call.result.as_ref();
        self.branch(
            condition,
            |this| then(this).and_then(|object| this.completed(object, result)),
            |this| otherwise(this).and_then(|object| this.completed(object, result)),
        )
    }

    /// The methods that leave their receiver as it is.
    fn combine(&mut self, call: &Standard, sum: &Place, has_value: Value, arguments: &[Place]) -> Flow<Object> {
        let ir = self.ir;
        let is_option = sum.ty.record_kind() == Some(RecordKind::Option);
        let lacks_value = ir.not(has_value);
        let value = |this: &mut Self| this.take(&ir.field(sum, VALUE));
        let error = |this: &mut Self| this.take(&ir.field(sum, ERROR));
        let with_value = |this: &mut Self, f| value(this).and_then(|value| this.use_up(f, vec![value]));
        // The closures for a `None` take no argument.
        let with_error = |this: &mut Self, f| {
            let arguments = if is_option { Vec::new() } else { vec![error(this)?] };
            this.use_up(f, arguments)
        };
        let success = |value| if is_option { ir.some(value) } else { ir.ok(value) };
        let failure = |this: &mut Self| Ok(if is_option { ir.none() } else { ir.err(error(this)?) });
        let with_new_value = |this: &mut Self, value| {
            Ok(if is_option {
                Object::option(has_value, value)
            } else {
                Object::result(lacks_value, value, error(this)?)
            })
        };
        let given = |place: &Place| {
            let place = place.clone();
            move |this: &mut Self| this.take(&place)
        };
        let truth = |set| move |_: &mut Self| Ok(Object::bool(ir.bit(set)));
        let payload_if = |this: &mut Self, is_kept, sum: &Place| this.take_if(is_kept, &ir.field(sum, VALUE));
        let nothing = |_: &mut Self| Ok(Object::unit());
        match (call.name, arguments) {
            ("is_some" | "is_ok", []) => Ok(Object::bool(has_value)),
            ("is_none" | "is_err", []) => Ok(Object::bool(lacks_value)),
            ("is_some_and" | "is_ok_and", [f]) => self.branch(has_value, |this| with_value(this, f), truth(false)),
            ("is_none_or", [f]) => self.branch(has_value, |this| with_value(this, f), truth(true)),
            ("is_err_and", [f]) => self.branch(has_value, truth(false), |this| with_error(this, f)),

            ("unwrap" | "expect", _) if is_option => {
                self.unwrap(sum, VALUE, has_value, "called `Option::unwrap()` on a `None` value")
            }
            ("unwrap" | "expect", _) => {
                self.unwrap(sum, VALUE, has_value, "called `Result::unwrap()` on an `Err` value")
            }
            ("unwrap_err" | "expect_err", _) => {
                self.unwrap(sum, ERROR, lacks_value, "called `Result::unwrap_err()` on an `Ok` value")
            }
            ("unwrap_or", [default]) => self.branch(has_value, value, given(default)),
            ("unwrap_or_else", [f]) => self.branch(has_value, value, |this| with_error(this, f)),
            ("unwrap_or_default", []) => self.branch(has_value, value, |this| this.default_value(call, is_option)),

            ("map", [f]) => self.fork(call, has_value, |this| with_value(this, f).map(success), failure),
            ("map_or", [default, f]) => self.branch(has_value, |this| with_value(this, f), given(default)),
            ("map_or_else", [g, f]) => self.branch(has_value, |this| with_value(this, f), |this| with_error(this, g)),
            ("map_err", [f]) => {
                self.fork(call, has_value, |this| value(this).map(success), |this| Ok(ir.err(with_error(this, f)?)))
            }
            ("inspect" | "inspect_err", [f]) => {
                let (applies, position) =
                    if call.name == "inspect" { (has_value, VALUE) } else { (lacks_value, ERROR) };
                // The closure may assign to the place that the receiver was copied from.
                let whole = self.take(sum)?;
                let payload = Object::reference(self.hold("value", whole.field(position)));
                self.branch(applies, |this| this.use_up(f, vec![payload]), nothing).map(|_| whole)
            }

            ("and", [other]) => self.fork(call, has_value, given(other), failure),
            ("and_then", [f]) => self.fork(call, has_value, |this| with_value(this, f), failure),
            ("flatten", []) => self.fork(call, has_value, value, failure),
            ("or", [other]) => self.fork(call, has_value, |this| value(this).map(success), given(other)),
            ("or_else", [f]) => self.fork(call, has_value, |this| value(this).map(success), |this| with_error(this, f)),
            ("xor", [other]) => {
                let is_one = ir.xor(has_value, self.is_some(other)?);
                let payload = self.branch(
                    has_value,
                    |this| payload_if(this, is_one, sum),
                    |this| payload_if(this, is_one, other),
                )?;
                Ok(Object::option(is_one, payload))
            }
            ("filter", [f]) => {
                let payload = value(self).and_then(|payload| self.own("value", payload, Lifetime::Operand))?;
                let is_kept = self.accepts(f, payload.clone(), has_value)?;
                Ok(Object::option(is_kept, self.take_if(is_kept, &payload)?))
            }
            ("zip", [other]) => {
                let has_both = ir.and(has_value, self.is_some(other)?);
                let pair = [payload_if(self, has_both, sum)?, payload_if(self, has_both, other)?];
                Ok(Object::option(has_both, Object::tuple(pair)))
            }
            ("unzip", []) => {
                let pair = value(self)?;
                let half =
                    |at| Object::option(has_value, if pair.ty.is_never() { pair.clone() } else { pair.field(at) });
                Ok(Object::tuple([half(0), half(1)]))
            }

            ("ok", []) => Ok(Object::option(has_value, value(self)?)),
            ("err", []) => Ok(Object::option(lacks_value, error(self)?)),
            ("ok_or", [error]) => Ok(Object::result(lacks_value, value(self)?, self.take_if(lacks_value, error)?)),
            ("ok_or_else", [f]) => {
                self.fork(call, has_value, |this| Ok(ir.ok(value(this)?)), |this| Ok(ir.err(with_error(this, f)?)))
            }
            ("transpose", []) => {
                let inner = ir.field(sum, VALUE);
                let part = |this: &mut Self, position| this.take(&ir.field(&inner, position));
                let turned = |this: &mut Self| {
                    let has_inner = this.is_some(&inner)?;
                    Ok(match is_option {
                        true => Object::result(ir.not(has_inner), ir.some(part(this, VALUE)?), part(this, ERROR)?),
                        false => Object::option(has_inner, ir.ok(part(this, VALUE)?)),
                    })
                };
                let absent = |this: &mut Self| failure(this).map(|it| if is_option { ir.ok(it) } else { ir.some(it) });
                self.fork(call, has_value, turned, absent)
            }

            ("as_ref" | "as_mut", []) => {
                let borrowed = |position| match ir.field(sum, position) {
                    field if field.ty.is_never() => Object::vacant(),
                    field => Object::reference(field),
                };
                Ok(match is_option {
                    true => Object::option(has_value, borrowed(VALUE)),
                    false => Object::result(lacks_value, borrowed(VALUE), borrowed(ERROR)),
                })
            }
            // Only payloads that are references have these in device code.
            ("as_deref" | "as_deref_mut", []) if sum.ty.fields()[VALUE].ty.indirections() > 0 => self.read(sum),
            ("copied" | "cloned", []) => {
                let mut payload = value(self)?;
                if !payload.ty.is_never() {
                    let target = self.referent(&payload)?;
                    if call.name == "cloned" {
                        self.check_clone(&target.ty)?;
                    }
                    payload = self.read(&target)?;
                }
                with_new_value(self, payload)
            }
            (name, _) => self.refuse(format!("`{name}` has no hardware: write a `match`")),
        }
    }

    fn unwrap(&mut self, sum: &Place, position: usize, is_there: Value, message: &str) -> Flow<Object> {
        self.ir.check(is_there, ErrorKind::Panic, message);
        let payload = self.ir.field(sum, position);
        if payload.ty.is_never() { Err(Halt::Diverged) } else { self.take(&payload) }
    }

    /// Whether there is a payload, and `predicate` holds of a reference to it.
    fn accepts(&mut self, predicate: &Place, payload: Place, is_there: Value) -> Flow<Value> {
        self.both(is_there, |this| {
            let answer = this.use_up(predicate, vec![Object::reference(payload)])?;
            Ok(this.scalar(answer)?.value)
        })
    }

    /// The `Default` that `call` falls back on. The host computes the user's, by making the call on a `None` or an
    /// `Err`.
    fn default_value(&mut self, call: &Standard, is_option: bool) -> Flow<Object> {
        let Some(probe) = call.probe else {
            return self.refuse("this type has no `Default` in device code: write a `match`");
        };
        let mut words = vec![1; (probe.params)().fields()[0].ty.indirections() as usize];
        words.push(u64::from(!is_option));
        let (ty, words) = resolve::evaluate(probe, words).or_else(|refusal| self.refuse(refusal))?;
        let default = self.constant("default", &ty, words)?;
        if call.name == "get_or_insert_default" { self.follow(default, ty.indirections() - 1) } else { Ok(default) }
    }

    /// The methods that assign to an `Option`.
    fn change_option(&mut self, call: &Standard, option: &Place, is_some: Value, arguments: &[Place]) -> Flow<Object> {
        let ir = self.ir;
        let payload = ir.field(option, VALUE);
        let assign = |this: &mut Self, new| this.overwrite(option, new).map(|()| Object::unit());
        let nothing = |_: &mut Self| Ok(Object::unit());
        match (call.name, arguments) {
            ("take" | "replace", _) => {
                let (old, new) = (self.take(option)?, arguments.first().map(|new| self.take(new)).transpose()?);
                assign(self, new.map_or_else(|| ir.none(), |new| ir.some(new))).map(|_| old)
            }
            ("take_if", [f]) => {
                let is_taken = self.accepts(f, payload.clone(), is_some)?;
                let old = Object::option(is_taken, self.take_if(is_taken, &payload)?);
                self.branch(is_taken, |this| assign(this, ir.none()), nothing).map(|_| old)
            }
            (name, _) => {
                let insert = |this: &mut Self| {
                    let new = match (name, arguments) {
                        ("get_or_insert_with", [f]) => this.use_up(f, Vec::new())?,
                        (_, [new]) => this.take(new)?,
                        _ => this.default_value(call, true)?,
                    };
                    assign(this, ir.some(new))
                };
                self.branch(if name == "insert" { ir.bit(false) } else { is_some }, nothing, insert)?;
                Ok(Object::reference(payload))
            }
        }
    }

    /// `then` or `then_some`.
    pub fn bool_method(&mut self, call: &Standard, condition: &Place, argument: Object) -> Flow<Object> {
        let ir = self.ir;
        let argument = &self.own("value", argument, Lifetime::Operand)?;
        let condition = self.read(condition)?;
        let condition = self.scalar(condition)?.value;
        if call.name == "then_some" {
            return Ok(Object::option(condition, self.take_if(condition, argument)?));
        }
        self.fork(call, condition, |this| Ok(ir.some(this.use_up(argument, Vec::new())?)), |_| Ok(ir.none()))
    }

    pub fn ordering_method(&mut self, name: &str, ordering: &Place, arguments: Vec<Object>) -> Flow<Object> {
        let ir = self.ir;
        let own = self.read(ordering)?;
        let sign = self.scalar(own.clone())?;
        let is_tie = ir.equals(sign.value, 0);
        match (name, &self.owned_arguments(arguments)?[..]) {
            ("reverse", []) => Ok(sign.with(ir.negate(sign.value)).into()),
            ("then", [next]) => Ok(sign.with(ir.select(is_tie, self.word_at(next)?, sign.value)).into()),
            ("then_with", [f]) => self.branch(is_tie, |this| this.use_up(f, Vec::new()), |_| Ok(own)),
            (_, []) if let Some(op) = name.strip_prefix("is_").and_then(Comparison::named) => {
                Ok(Object::bool(ir.compare(op, sign, ir.like(sign.value, 0))))
            }
            _ => self.no_hardware(name),
        }
    }
}

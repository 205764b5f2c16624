//! Place expressions: variables, fields, indexing and `*`.
//!
//! Rust evaluates the indices of a place from left to right, but follows its references last. So in
//! `rest[{ rest = x; 0 }]` it is `x` that is indexed. A [`Route`] keeps the steps, to take them again after an index.

use super::expr::Use;
use super::instance::{Binding, Resolved};
use super::memory::holds_pointer;
use super::value::{Object, Place};
use super::{Flow, Halt, Lowerer};
use crate::ErrorKind;
use crate::front::syntax::{Expr, Kind, SlotId};
use crate::interface::types::{RecordKind, Scalar, Type};
use crate::ir::Value;

struct Route {
    end: Place,
    /// The first reference on the way that can be assigned, and the steps from it.
    changeable: Option<(Place, Vec<Step>)>,
}

#[derive(Clone)]
enum Step {
    Follow,
    Field(usize),
    Element(Object),
}

impl From<Place> for Route {
    fn from(end: Place) -> Self {
        Self { end, changeable: None }
    }
}

impl Lowerer<'_> {
    pub fn place(&mut self, expr: &'static Expr, purpose: Use) -> Flow<Place> {
        Ok(self.route(expr, purpose)?.end)
    }

    fn peeled_route(&mut self, expr: &'static Expr, purpose: Use) -> Flow<Route> {
        let mut route = self.route(expr, purpose)?;
        while route.end.ty.indirections() > 0 {
            route = self.step(route, Step::Follow)?;
        }
        Ok(route)
    }

    fn route(&mut self, expr: &'static Expr, purpose: Use) -> Flow<Route> {
        match expr.1 {
            Kind::Variable(variable) => match &self.activation.variables[variable] {
                Binding::Bound(place) => Ok(place.clone().into()),
                // Every assignment was on a path that constants rule out, so this one is too.
                Binding::Deferred(_) => Err(Halt::Diverged),
            },
            Kind::Field(record, name) => self.at(expr, |this| {
                let record = this.peeled_route(record, purpose)?;
                let position = this.position(&record.end.ty, name)?;
                this.step(record, Step::Field(position))
            }),
            Kind::Index(base, index, slot) => self.at(expr, |this| {
                let base = this.peeled_route(base, purpose)?;
                let index = this.expr(index)?;
                match slot.filter(|_| base.end.ty.element().is_none() || index.ty.is_user_defined()) {
                    Some(slot) => this.user_index(base.end, index, slot, purpose).map(Route::from),
                    // A range goes through `Index`, which has borrowed the base by now.
                    None if index.as_scalar().is_none() => this.checked_part(&base.end, index).map(Route::from),
                    None => {
                        let base = this.retrace(base)?;
                        this.step(base, Step::Element(index))
                    }
                }
            }),
            Kind::Deref(reference) => self.at(expr, |this| {
                let reference = this.route(reference, Use::Read)?;
                this.step(reference, Step::Follow)
            }),
            _ => self.temporary(expr, purpose).map(Route::from),
        }
    }

    fn step(&mut self, Route { end, mut changeable }: Route, step: Step) -> Flow<Route> {
        if changeable.is_none() && matches!(step, Step::Follow) && holds_pointer(&end) {
            changeable = Some((end.clone(), Vec::new()));
        }
        changeable.iter_mut().for_each(|(_, steps)| steps.push(step.clone()));
        let end = match step {
            Step::Follow => {
                let reference = self.read(&end)?;
                self.referent(&reference)?
            }
            Step::Field(position) => self.ir.field(&end, position),
            Step::Element(index) => self.checked_part(&end, index)?,
        };
        Ok(Route { end, changeable })
    }

    fn retrace(&mut self, route: Route) -> Flow<Route> {
        let Some((start, steps)) = route.changeable else { return Ok(route) };
        steps.into_iter().try_fold(start.into(), |route, step| self.step(route, step))
    }

    fn temporary(&mut self, expr: &'static Expr, purpose: Use) -> Flow<Place> {
        let name = if let Kind::Constant(_, name) = expr.1 { name } else { "array" };
        let object = self.expr(expr)?;
        let stays = purpose == Use::Read || purpose == Use::Borrow && self.is_constant(&object);
        if self.owns_ends(&object.ty) {
            let home = self.home_of_temporary(expr);
            return if stays { self.own_in(name, object, home) } else { self.own_variable(name, object, home) };
        }
        if stays || matches!(object.ty, Type::Reference { .. }) {
            return Ok(self.hold(name, object));
        }
        // Rust may extend its life past the branch that made it.
        self.variable(name, object, self.ir.body_depth())
    }

    /// `slot` is for `Index`, and the next for `IndexMut`.
    fn user_index(&mut self, base: Place, index: Object, slot: SlotId, purpose: Use) -> Flow<Place> {
        let is_exclusive = purpose == Use::Write && self.index_probe(slot + 1).is_some();
        let (slot, name) = if is_exclusive { (slot + 1, "index_mut") } else { (slot, "index") };
        let Resolved::Function(method) = self.resolve(slot, name)? else { return self.no_hardware(name) };
        let reference = self.inline(method, vec![Object::reference(base), index])?;
        self.referent(&reference)
    }

    pub fn checked_part(&mut self, sequence: &Place, index: Object) -> Flow<Place> {
        let (part, ok) = self.part(sequence, index)?;
        self.ir.check(ok, ErrorKind::OutOfBounds, format_args!("index out of range for `{}`", sequence.name));
        Ok(part)
    }

    /// `sequence[index]` for a number or a range, and whether that is in range.
    pub fn part(&mut self, sequence: &Place, index: Object) -> Flow<(Place, Value)> {
        let ir = self.ir;
        let (Some(_), Some(RecordKind::Range { inclusive })) = (sequence.ty.element(), index.ty.record_kind()) else {
            let position = index.as_scalar().filter(|position| position.scalar == Scalar::USIZE);
            let Some(position) = position.filter(|_| sequence.ty.element().is_some()) else {
                return self.no_hardware("index");
            };
            let ok = ir.has_element(sequence, position.value);
            return Ok((ir.element_if(sequence, position.value, ok), ok));
        };
        let bound = |name| index.ty.position(name).and_then(|at| index.field(at).as_scalar()).map(|bound| bound.value);
        let start = bound("start").unwrap_or(ir.usize(0));
        let last = bound("end").unwrap_or(sequence.length);
        let (end, has_last) =
            if inclusive { (ir.increment(last), ir.has_element(sequence, last)) } else { (last, ir.bit(true)) };
        let start = bound("is_exhausted").map_or(start, |is_exhausted| ir.select(is_exhausted, end, start));
        let ok = ir.and(has_last, ir.has_span(sequence, start, end));
        Ok((ir.subslice(sequence, start, end, ok), ok))
    }
}

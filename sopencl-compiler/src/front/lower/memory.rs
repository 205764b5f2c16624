//! Reads, writes and copies places, and makes room for variables.

use super::builder::Scope;
use super::overlay::is_overlaid;
use super::value::{Column, Object, Place, Region, Target, Words, leaves};
use super::{Flow, Lowerer};
use crate::config::tuning::front::{MULTIPLEXED_CONSTANTS, STRAIGHT_LINE_WORDS};
use crate::interface::types::{Scalar, Type};
use crate::ir::{Access, Atomic, Sharing, StmtKind, Value};

/// Whether it is copied by a loop.
pub fn is_large(ty: &Type) -> bool {
    leaves(ty).iter().any(|&(_, count)| count > 1) && ty.words() > STRAIGHT_LINE_WORDS && !holds_ends(ty)
}

/// Such an array is copied element by element, so that the passes see which channel each is.
fn holds_ends(ty: &Type) -> bool {
    ty.item().is_some() || ty.indirections() == 0 && ty.parts().any(holds_ends)
}

/// The columns of a place that lies on chip and has one target.
pub fn columns(place: &Place) -> &[Column] {
    match &place.targets[..] {
        [Target { region: Region::Chip { columns, first_leaf, .. }, .. }] => {
            &columns[*first_leaf..][..place.ty.leaves()]
        }
        _ => &[],
    }
}

/// The columns of a place that is all of them.
pub fn whole_columns(place: &Place) -> Option<&[Column]> {
    matches!(&place.targets[..], [Target { region: Region::Chip { whole: true, .. }, .. }]).then(|| columns(place))
}

/// The limbs of a wide integer that lies in a buffer, where each is an access of its own.
fn limbs_in_buffer(place: &Place, scalar: Scalar) -> Option<Vec<(Place, Scalar)>> {
    let target = place.targets.first().filter(|_| scalar.is_wide())?;
    let Region::Buffer { memory, unit, offset } = target.region else { return None };
    let limb = |(limb, at)| {
        let targets = vec![Target { region: Region::Buffer { memory, unit, offset: offset + at }, ..target.clone() }];
        (Place { ty: Type::Scalar(limb), targets, ..place.clone() }, limb)
    };
    Some(scalar.limbs().map(limb).collect())
}

/// Whether it is a variable, a part of one or of a buffer, rather than a value that is only held.
pub fn is_writable(place: &Place) -> bool {
    columns(place).iter().all(Column::is_mutable)
}

/// Whether a place holds a reference that can be assigned.
pub fn holds_pointer(place: &Place) -> bool {
    place.targets.len() > 1 || matches!(columns(place), [Column::Pointer(_)])
}

impl Lowerer<'_> {
    /// A place that holds `object`, and cannot be written.
    pub fn hold(&self, name: &str, object: Object) -> Place {
        let scope = if self.is_constant(&object) { Scope::ROOT } else { self.ir.scope() };
        self.ir.chip_place(name, object.ty, object.columns, scope)
    }

    pub fn is_constant(&self, object: &Object) -> bool {
        object.columns.iter().all(|column| match column {
            Column::Word(value) => self.ir.is_constant(*value),
            Column::Words(words) => words.table.get().map_or_else(|| self.are_constants(words), Option::is_some),
            _ => false,
        })
    }

    fn are_constants(&self, words: &Words) -> bool {
        words.values.iter().all(|&value| self.ir.is_constant(value))
    }

    /// An unwritten variable in the frame at `depth`.
    pub fn allocate(&mut self, name: &str, ty: &Type, sharing: Sharing, depth: usize) -> Flow<Place> {
        let mut column = |(leaf, count): (&Type, usize)| match leaf {
            Type::Scalar(scalar) => Ok(Column::Variable(self.ir.declare(name, scalar.bits(), count, sharing, depth))),
            Type::Reference { .. } if count == 1 => Ok(Column::Pointer(self.new_pointer(name, depth))),
            Type::Reference { .. } => self.refuse("an array cannot hold references: keep indices in it"),
            _ => self.ill_typed("a value"),
        };
        let columns = leaves(ty).into_iter().map(&mut column).collect::<Flow<Vec<_>>>()?;
        self.check_limits()?;
        self.clear_new_flags(ty, &columns, depth);
        Ok(self.ir.chip_place(name, ty.clone(), columns, self.ir.scope_at(depth)))
    }

    /// A variable in the frame at `depth`, which now becomes `object`.
    pub fn variable(&mut self, name: &str, object: Object, depth: usize) -> Flow<Place> {
        if object.sole_owner && depth == self.ir.depth() {
            let thaw = |column| if let Column::Frozen(memory) = column { Column::Variable(memory) } else { column };
            return Ok(self.ir.chip_place(
                name,
                object.ty,
                object.columns.into_iter().map(thaw).collect(),
                self.ir.scope(),
            ));
        }
        let place = self.allocate(name, &object.ty, Sharing::Private, depth)?;
        self.write(&place, object)?;
        Ok(place)
    }

    /// The value of a whole variable of plain data that is never used again, without a copy.
    pub fn freeze(&self, variable: &Place) -> Option<Object> {
        let freeze =
            |column: &Column| if let Column::Variable(memory) = column { Some(Column::Frozen(*memory)) } else { None };
        let columns = whole_columns(variable)?.iter().map(freeze).collect::<Option<_>>()?;
        Some(Object { ty: variable.ty.clone(), columns, sole_owner: true })
    }

    /// A new value of `ty`, which `fill` writes.
    pub fn build(&mut self, name: &str, ty: &Type, fill: impl FnOnce(&mut Self, &Place) -> Flow<()>) -> Flow<Object> {
        let place = self.allocate(name, ty, Sharing::Private, self.ir.depth())?;
        fill(self, &place)?;
        self.freeze(&place).map_or_else(|| self.refuse("an array cannot hold references: keep indices in it"), Ok)
    }

    /// Runs `action` on whichever target the place has at run time.
    fn each_target(&mut self, place: &Place, action: &dyn Fn(&mut Self, &Place) -> Flow<Object>) -> Flow<Object> {
        let [first, others @ ..] = &place.targets[..] else { return action(self, place) };
        if others.is_empty() {
            return action(self, place);
        }
        // The index is in range only for the chosen target, and a load may be moved out of its branch.
        let only = |targets: &[Target], is_chosen| {
            let in_range = self.ir.and(place.in_range, is_chosen);
            Place { targets: targets.to_vec(), in_range, ..place.clone() }
        };
        let chosen = only(&place.targets[..1], first.when);
        let rest = only(others, self.ir.not(first.when));
        self.branch(first.when, |this| action(this, &chosen), |this| this.each_target(&rest, action))
    }

    pub fn read(&mut self, place: &Place) -> Flow<Object> {
        self.check_limits()?;
        if place.targets.len() > 1 {
            return self.each_target(place, &Self::read);
        }
        match &place.ty {
            Type::Scalar(scalar) => Ok(Object::scalar(self.load(place, *scalar), *scalar)),
            Type::Record(record) => {
                let ir = self.ir;
                let fields = (0..record.fields.len()).map(|position| self.read(&ir.field(place, position)));
                Ok(Object::record(place.ty.clone(), fields.collect::<Flow<Vec<_>>>()?))
            }
            Type::Array(element, length) => self.read_array(place, element, *length),
            Type::Slice(_) => self.refuse("a slice cannot be copied as a whole: borrow it with `&`"),
            Type::Reference { target, .. } => Ok(match columns(place).first() {
                Some(Column::Pointer(pointer)) => Object::reference(self.load_pointer(*pointer, target)),
                Some(column) => Object::new(place.ty.clone(), vec![column.clone()]),
                None => Object::reference(self.nowhere(target)),
            }),
            Type::Opaque => self.ill_typed("a value"),
        }
    }

    fn read_array(&mut self, place: &Place, element: &Type, length: usize) -> Flow<Object> {
        if let Some(columns) = whole_columns(place).filter(|columns| !columns.iter().any(Column::is_mutable)) {
            return Ok(Object::new(place.ty.clone(), columns.to_vec()));
        }
        if is_large(&place.ty) && !self.is_wired(place) {
            return self.build(&place.name, &place.ty, |this, copy| this.copy(copy, place));
        }
        let ir = self.ir;
        let elements = (0..length).map(|position| self.read(&ir.element(place, ir.usize(position))));
        let elements = elements.collect::<Flow<Vec<_>>>()?;
        self.array(element, elements)
    }

    /// Whether it holds separate computed values, for which a loop would need a multiplexer.
    fn is_wired(&self, place: &Place) -> bool {
        columns(place).iter().any(|column| matches!(column, Column::Words(words) if !self.are_constants(words)))
    }

    pub fn write(&mut self, place: &Place, object: Object) -> Flow<()> {
        let source = self.ir.chip_place(&place.name, object.ty, object.columns, self.ir.scope());
        self.copy(place, &source)
    }

    /// The places are the same, or do not overlap.
    pub fn copy(&mut self, to: &Place, from: &Place) -> Flow<()> {
        let ir = self.ir;
        if to.targets.len() > 1 {
            return self.each_target(to, &|this, to| this.copy(to, from).map(|()| Object::unit())).map(drop);
        }
        match &to.ty {
            _ if from.ty.is_never() => self.disown(to),
            _ if to.ty.is_never() => self.refuse("this cannot be assigned again: bind the new value with `let`"),
            _ if is_overlaid(to) => self.copy_live(to, from),
            Type::Record(record) => (0..record.fields.len())
                .try_for_each(|position| self.copy(&ir.field(to, position), &ir.field(from, position))),
            Type::Array(_, length) => self.copy_elements(to, from, ir.usize(*length)),
            _ => {
                let object = self.read(from)?;
                match (object.as_scalar(), columns(to).first()) {
                    (Some(word), _) => self.store(to, word.value, word.scalar),
                    (None, Some(&Column::Pointer(pointer))) => {
                        let object = self.coerce(object, &to.ty)?;
                        let target = self.referent(&object)?;
                        self.store_pointer(pointer, &target);
                        Ok(())
                    }
                    (None, _) => self.refuse("this cannot be assigned again: bind the new value with `let`"),
                }
            }
        }
    }

    pub fn copy_elements(&mut self, to: &Place, from: &Place, count: Value) -> Flow<()> {
        let ir = self.ir;
        let straight = self.is_wired(from) || holds_ends(&from.ty);
        self.for_each_index(to, count, straight, |this, at| this.copy(&ir.element(to, at), &ir.element(from, at)))
    }

    /// Calls `body` with each index of `sequence` below `count`, in a loop unless they are few or it must be `straight`.
    pub fn for_each_index(
        &mut self,
        sequence: &Place,
        count: Value,
        straight: bool,
        body: impl Fn(&mut Self, Value) -> Flow<()>,
    ) -> Flow<()> {
        let ir = self.ir;
        let words = sequence.ty.element().map_or(1, Type::words).max(1);
        let is_few = |&count: &u64| count.saturating_mul(words as u64) <= STRAIGHT_LINE_WORDS as u64;
        // A count can be wrong on a path that has already faulted.
        let fits = |&count: &u64| straight && count <= super::MOST_STATEMENTS as u64;
        match ir.as_constant(count).filter(|count| is_few(count) || fits(count)) {
            Some(count) => {
                (0..count).try_for_each(|at| self.check_limits().and_then(|()| body(self, ir.constant(at, 64))))
            }
            None => self.count_to(count, body),
        }
    }

    /// The access to a scalar in a memory, and its width.
    fn access(&self, place: &Place, scalar: Scalar) -> Option<(Access, u32)> {
        let Target { region, index, .. } = place.targets.first()?;
        match (region, columns(place).first()) {
            (&Region::Buffer { memory, unit, offset }, _) => {
                let index = self.ir.scale(*index, unit / scalar.bytes(), offset / scalar.bytes());
                Some((self.ir.access(memory, index, place.in_range), 8 * scalar.bytes() as u32))
            }
            (_, Some(&Column::Variable(memory) | &Column::Frozen(memory))) => {
                Some((self.ir.access(memory, *index, place.in_range), scalar.bits()))
            }
            _ => None,
        }
    }

    fn load(&self, place: &Place, scalar: Scalar) -> Value {
        let ir = self.ir;
        if let Some(limbs) = limbs_in_buffer(place, scalar) {
            return ir.join(limbs.iter().map(|(place, limb)| self.load(place, *limb)));
        }
        match (self.access(place, scalar), columns(place).first()) {
            (Some((access, width)), _) => ir.resize(ir.load(access, width), scalar.bits()),
            (None, Some(Column::Word(value))) => *value,
            (None, Some(Column::Words(words))) => self.look_up(place, words, scalar.bits()),
            (None, _) => ir.constant(0, scalar.bits()),
        }
    }

    fn look_up(&self, place: &Place, words: &Words, width: u32) -> Value {
        let ir = self.ir;
        let index = place.targets[0].index;
        if let Some(index) = ir.as_constant(index) {
            return *words.values.get(index as usize).unwrap_or(&words.values[0]);
        }
        let table = || (words.values.len() > MULTIPLEXED_CONSTANTS).then(|| ir.table(&place.name, &words.values))?;
        match *words.table.get_or_init(table) {
            Some(table) => ir.load(ir.access(table, index, place.in_range), width),
            None => ir.pick(&words.values, index),
        }
    }

    /// The access that writes a scalar, if the place leads anywhere.
    fn write_access(&self, place: &Place, scalar: Scalar) -> Flow<Option<(Access, u32)>> {
        if !is_writable(place) {
            return self.refuse("a temporary cannot be changed through a pattern: bind it with `let mut` first");
        }
        Ok(self.access(place, scalar))
    }

    fn store(&self, place: &Place, value: Value, scalar: Scalar) -> Flow<()> {
        if let Some(limbs) = limbs_in_buffer(place, scalar) {
            let mut limbs = limbs.iter().zip(self.ir.limbs(value));
            return limbs.try_for_each(|((place, limb), value)| self.store(place, value, *limb));
        }
        if let Some((access, width)) = self.write_access(place, scalar)? {
            self.ir.push(StmtKind::Store { access, value: self.ir.extend(value, width, scalar.is_signed()) });
        }
        Ok(())
    }

    pub fn atomic(&mut self, place: &Place, scalar: Scalar, op: Atomic, operands: &[Value]) -> Flow<Object> {
        self.each_target(place, &|this, place| {
            let Some((access, width)) = this.write_access(place, scalar)? else { return this.read(place) };
            let result = this.ir.fresh(width);
            this.ir.push(StmtKind::Atomic { result, access, op, operands: operands.to_vec() });
            Ok(Object::scalar(result, scalar))
        })
    }
}

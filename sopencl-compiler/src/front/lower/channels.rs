//! Channels: making them, sending and receiving, and dropping their ends.

use super::builder::Builder;
use super::value::{Object, Place};
use super::{Flow, Lowerer};
use crate::interface::iterator::IteratorKind;
use crate::interface::streams::NUMBER;
use crate::interface::sums::TAG;
use crate::interface::types::{RecordKind, Scalar, Type};
use crate::ir::{ChannelOp, MemoryKind, NUMBER_BITS, StmtKind, Transfer, Value};

/// Which ends a drop closes, by their types.
type Chosen<'c> = &'c dyn Fn(&Type) -> bool;

pub fn is_receiver(ty: &Type) -> bool {
    ty.record_kind() == Some(RecordKind::Receiver)
}

fn is_end(ty: &Type) -> bool {
    ty.item().is_some()
}

/// Whether dropping it closes an end. A closure's record also has the ends that it only borrows, so none counts.
fn owns(ty: &Type, is_chosen: Chosen) -> bool {
    match ty.record_kind() {
        _ if is_end(ty) => is_chosen(ty),
        Some(RecordKind::Closure(_) | RecordKind::Task) => false,
        _ => ty.indirections() == 0 && ty.parts().any(|part| owns(part, is_chosen)),
    }
}

/// Whether a callee that is given a value of `ty` can leave an `end` somewhere behind it.
fn can_take(ty: &Type, end: &Type) -> bool {
    ty.reaches(&|part| part.indirections() > 0 && part.reaches(&|target| target == end))
}

/// An end, a scope or a task.
pub fn numbered(ty: Type, number: Value) -> Object {
    Object::record(ty, [Object::scalar(number, Scalar::U32)])
}

impl Builder {
    /// Gives a result of each of these widths.
    pub fn transfer(&self, op: ChannelOp, channel: Value, words: Vec<Value>, widths: &[u32]) -> Vec<Value> {
        let memory = *self.channels.get_or_init(|| self.memory("channels", MemoryKind::Channels));
        let access = self.access(memory, self.constant(0, 32), self.bit(true));
        let results: Vec<_> = widths.iter().map(|&width| self.fresh(width)).collect();
        self.push(StmtKind::Transfer(Transfer { op, channel, access, words, results: results.clone() }));
        results
    }
}

impl Lowerer<'_> {
    /// `channel()`, or `sync_channel(room)`.
    pub fn open_channel(&mut self, item: Type, room: Option<&Object>) -> Flow<Object> {
        let ir = self.ir;
        self.check_size(&item)?;
        let room = room.map(|room| self.scalar(room.clone())).transpose()?;
        let room = Vec::from_iter(room.map(|room| room.value));
        let ends = ir.transfer(ChannelOp::Open, ir.constant(0, NUMBER_BITS), room, &[NUMBER_BITS; 2]);
        self.receivers.push((ends[1], ir.scope()));
        Ok(Object::tuple([numbered(Type::sender(item.clone()), ends[0]), numbered(Type::receiver(item), ends[1])]))
    }

    /// Channels that a loop made for an array have no variables of their own, so they take the array's name.
    pub fn name_channels(&mut self, name: &str, variable: &Type) {
        if variable.reaches(&|part| part.element().is_some_and(|element| owns(element, &is_receiver))) {
            let made = self.receivers.extract_if(.., |&mut (_, scope)| !self.ir.is_open(scope));
            made.for_each(|(receiver, _)| self.ir.suggest_name(receiver, name));
        }
    }

    /// The number of the end, the scope or the task in `place`.
    pub fn number_in(&mut self, place: &Place) -> Flow<Value> {
        let number = self.read(&self.ir.field(place, NUMBER))?;
        Ok(self.scalar(number)?.value)
    }

    pub fn send(&mut self, sender: &Place, item: Object) -> Flow<Object> {
        let Some(ty) = sender.ty.item() else { return self.ill_typed("a sender") };
        let item = self.coerce(item, ty)?;
        let mut words = Vec::new();
        self.item_words(&self.hold("item", item), self.ir.bit(true), &mut words)?;
        let channel = self.number_in(sender)?;
        self.ir.transfer(ChannelOp::Send, channel, words, &[]);
        Ok(Object::unit())
    }

    /// On a port the variants of an enum lie over each other, so the words of all but the live one are zero.
    fn item_words(&mut self, item: &Place, is_live: Value, words: &mut Vec<Value>) -> Flow<()> {
        let ir = self.ir;
        match item.ty {
            Type::Array(_, length) => {
                (0..length).try_for_each(|at| self.item_words(&ir.element(item, ir.usize(at)), is_live, words))
            }
            Type::Record(_) => {
                self.each_field(item, |this, field, is_there| this.item_words(field, ir.and(is_live, is_there), words))
            }
            _ => {
                let scalar = self.read(item)?;
                let limbs = ir.limbs(self.scalar(scalar)?.value);
                words.extend(limbs.into_iter().map(|limb| ir.select(is_live, limb, ir.like(limb, 0))));
                Ok(())
            }
        }
    }

    /// Visits each field of a record, with whether the variant that it holds has that field.
    fn each_field(&mut self, record: &Place, mut visit: impl FnMut(&mut Self, &Place, Value) -> Flow<()>) -> Flow<()> {
        let ir = self.ir;
        let tag = record.ty.is_sum().then(|| self.tag(record)).transpose()?;
        (0..record.ty.fields().len()).try_for_each(|at| {
            let is_there = tag.filter(|_| at != TAG).map_or(ir.bit(true), |tag| ir.has_field(&record.ty, tag, at));
            visit(self, &ir.field(record, at), is_there)
        })
    }

    /// `Recv` or `Peek`, as an `Option`.
    pub fn receive(&mut self, op: ChannelOp, receiver: &Place) -> Flow<Object> {
        let Some(item) = receiver.ty.item() else { return self.ill_typed("a receiver") };
        let ty = Type::option(item.clone());
        self.check_size(&ty)?;
        let widths: Vec<_> = ty.scalars().into_iter().map(|(scalar, _)| scalar.bits()).collect();
        let channel = self.number_in(receiver)?;
        let results = self.ir.transfer(op, channel, Vec::new(), &widths);
        let mut next = 0;
        self.assemble("item", &ty, &mut |_| {
            next += 1;
            results[next - 1]
        })
    }

    /// `drop(value)`.
    pub fn drop_value(&mut self, value: Object) -> Flow<Object> {
        self.close_ends(&self.hold("value", value), &|_| true).map(|()| Object::unit())
    }

    /// Lowers a call, and then drops the ends among its arguments that it cannot have kept.
    ///
    /// Lowering does not track moves, so types decide: an end may live on in the result, behind one of the values whose
    /// types are `lent`, or in a task. Any that is left open here is closed after its last use.
    pub fn dropping_arguments(
        &mut self,
        arguments: Vec<Object>,
        lent: impl FnOnce(&[Object]) -> Vec<Type>,
        call: impl FnOnce(&mut Self, Vec<Object>) -> Flow<Object>,
    ) -> Flow<Object> {
        let owners: Vec<_> = arguments.iter().filter(|argument| owns(&argument.ty, &|_| true)).cloned().collect();
        if owners.is_empty() {
            return call(self, arguments);
        }
        let (lent, spawns) = (lent(&arguments), self.spawns);
        // The callee must not take over, and change, an array that is read again here.
        let arguments = arguments.into_iter().map(|argument| Object { sole_owner: false, ..argument }).collect();
        let result = call(self, arguments)?;
        if self.spawns == spawns {
            let is_dropped =
                |end: &Type| !result.ty.reaches(&|part| part == end) && !lent.iter().any(|ty| can_take(ty, end));
            owners.into_iter().try_for_each(|owner| self.close_ends(&self.hold("value", owner), &is_dropped))?;
        }
        Ok(result)
    }

    fn close_ends(&mut self, place: &Place, is_chosen: Chosen) -> Flow<()> {
        let ir = self.ir;
        match (&place.ty, place.ty.record_kind()) {
            (ty, _) if !owns(ty, is_chosen) => Ok(()),
            (ty, _) if is_end(ty) => {
                let op = if is_receiver(ty) { ChannelOp::CloseReceiver } else { ChannelOp::CloseSender };
                ir.transfer(op, self.number_in(place)?, Vec::new(), &[]);
                Ok(())
            }
            (&Type::Array(_, length), _) => {
                (0..length).try_for_each(|at| self.close_ends(&ir.element(place, ir.usize(at)), is_chosen))
            }
            (_, Some(RecordKind::Iterator(kind))) => self.close_items(kind, place, is_chosen),
            _ => self.each_field(place, |this, field, is_there| {
                this.when(is_there, |this| this.close_ends(field, is_chosen))
            }),
        }
    }

    /// An iterator's record keeps a copy of the items that it has given away.
    fn close_items(&mut self, kind: IteratorKind, iterator: &Place, is_chosen: Chosen) -> Flow<()> {
        let ir = self.ir;
        let part = |position| ir.field(iterator, position);
        match kind {
            IteratorKind::Owned | IteratorKind::RepeatN => {
                let (start, end, items) = (self.word_in(iterator, 0)?, self.word_in(iterator, 1)?, part(2));
                let Type::Array(_, length) = items.ty.clone() else {
                    return self.when(ir.less(start, end, false), |this| this.close_ends(&items, is_chosen));
                };
                (0..length).map(|at| ir.usize(at)).try_for_each(|at| {
                    let is_left = match kind {
                        IteratorKind::Owned => ir.and(ir.at_most(start, at, false), ir.less(at, end, false)),
                        _ => ir.less(start, end, false),
                    };
                    self.when(is_left, |this| this.close_ends(&ir.element(&items, at), is_chosen))
                })
            }
            IteratorKind::Peekable => {
                let is_peeked = self.word_in(iterator, 1)?;
                self.when(is_peeked, |this| this.close_ends(&part(2), is_chosen))?;
                self.close_ends(&part(0), is_chosen)
            }
            _ => self.each_field(iterator, |this, field, _| this.close_ends(field, is_chosen)),
        }
    }
}

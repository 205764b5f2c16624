//! Channels: making them, sending and receiving.

use super::builder::Builder;
use super::value::{Object, Place};
use super::{Flow, Lowerer};
use crate::interface::streams::NUMBER;
use crate::interface::sums::TAG;
use crate::interface::types::{RecordKind, Scalar, Type};
use crate::ir::{ChannelOp, MemoryKind, NUMBER_BITS, StmtKind, Transfer, Value};

pub fn is_receiver(ty: &Type) -> bool {
    ty.record_kind() == Some(RecordKind::Receiver)
}

impl Builder {
    /// A new sender or receiver.
    pub fn end(&self, ty: Type, number: Value) -> Object {
        Object::record(ty, [Object::scalar(number, Scalar::U32), Object::bool(self.bit(true))])
    }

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
        Ok(Object::tuple([ir.end(Type::sender(item.clone()), ends[0]), ir.end(Type::receiver(item), ends[1])]))
    }

    /// Channels that a loop made for an array have no variables of their own, so they take the array's name.
    pub fn name_channels(&mut self, name: &str, variable: &Type) {
        if variable.reaches(&|part| part.element().is_some_and(|element| element.reaches(&is_receiver))) {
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
}

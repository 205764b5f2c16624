//! The types of `sopencl::stream`. On chip, an end of a channel, a scope and a task are each known by a number.

use super::signature::{Direction, StreamPort};
use super::types::{Record, RecordKind, Scalar, Type};
use std::sync::Arc;

/// The position of that number among the fields.
pub const NUMBER: usize = 0;
/// That of what a task gives.
pub const OUTCOME: usize = 1;
/// That of an end's flag that says whether dropping this copy closes it.
pub const DROP_FLAG: usize = 1;

const NUMBER_FIELD: (&str, Type) = ("number", Type::Scalar(Scalar::U32));

impl Type {
    pub fn sender(item: Type) -> Self {
        Self::end(RecordKind::Sender, item)
    }

    pub fn receiver(item: Type) -> Self {
        Self::end(RecordKind::Receiver, item)
    }

    fn end(kind: RecordKind, item: Type) -> Self {
        let fields = [NUMBER_FIELD, ("is_owned", Type::Scalar(Scalar::Bool))];
        Self::Record(Arc::new(Record { item: Some(item), ..Record::laid_out(kind, None, 1, fields) }))
    }

    pub(crate) fn scope() -> Self {
        Self::record(RecordKind::Scope, [NUMBER_FIELD])
    }

    /// The handle of a task that gives `outcome`.
    pub fn task(outcome: Type) -> Self {
        Self::record(RecordKind::Task, [NUMBER_FIELD, ("outcome", outcome)])
    }

    /// What it carries, if it is an end of a channel.
    pub(crate) fn item(&self) -> Option<&Type> {
        if let Self::Record(record) = self { record.item.as_ref() } else { None }
    }

    /// Whether it is, holds or refers to a type that `is_meant`.
    pub(crate) fn reaches(&self, is_meant: &dyn Fn(&Type) -> bool) -> bool {
        is_meant(self) || self.parts().any(|part| part.reaches(is_meant))
    }

    /// The port that a kernel's parameter of this type is, unless it is no end or TDATA could not hold its items.
    pub(crate) fn port(&self) -> Option<StreamPort> {
        let item = self.item()?;
        let (is_beat, data) = (item.beat_data().is_some(), item.beat_data().unwrap_or(item));
        let direction = if self.record_kind() == Some(RecordKind::Sender) { Direction::Out } else { Direction::In };
        let data_bytes = u32::try_from(data.size()).ok().filter(|&bytes| bytes > 0)?;
        Some(StreamPort { direction, data_bytes, is_beat })
    }
}

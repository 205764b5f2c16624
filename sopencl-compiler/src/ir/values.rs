//! Values: their widths, their names, and which are constants.

use super::Bounds;
use cranelift_entity::{PrimaryMap, entity_impl};
use hdl_lib::arith::{Operator, Word};
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

/// The arena of values. Equal constants are one value.
#[derive(Clone, Debug, Default)]
pub struct Values {
    data: PrimaryMap<Value, ValueData>,
    constants: HashMap<(u64, u32), Value>,
}

#[derive(Clone, Debug)]
struct ValueData {
    width: u32,
    constant: Option<u64>,
    name: Option<Arc<str>>,
}

impl Values {
    /// A value that a statement has yet to define.
    pub fn fresh(&mut self, width: u32) -> Value {
        self.data.push(ValueData { width, constant: None, name: None })
    }

    /// The low `width` bits of `bits`.
    pub fn constant(&mut self, bits: u64, width: u32) -> Value {
        let bits = bits & hdl_lib::mask(width);
        let data = ValueData { width, constant: Some(bits), name: None };
        *self.constants.entry((bits, width)).or_insert_with(|| self.data.push(data))
    }

    /// A value here like `value` in `other`: the same constant, or a fresh one of its width and name.
    pub fn copy_from(&mut self, other: &Self, value: Value) -> Value {
        let data = &other.data[value];
        match data.constant {
            Some(bits) => self.constant(bits, data.width),
            None => self.data.push(data.clone()),
        }
    }

    pub fn bit(&mut self, set: bool) -> Value {
        self.constant(set.into(), 1)
    }

    pub fn width(&self, value: Value) -> u32 {
        self.data[value].width
    }

    pub fn as_constant(&self, value: Value) -> Option<u64> {
        self.data[value].constant
    }

    /// The constant that `operator` gives, if all its operands are constants.
    pub fn evaluate(&mut self, operator: Operator, operands: &[Value], width: u32) -> Option<Value> {
        let word = |&value: &Value| Some(Word { bits: self.as_constant(value)?, width: self.width(value) });
        let words: Vec<Word> = operands.iter().map(word).collect::<Option<_>>()?;
        Some(self.constant(operator.evaluate(&words, width), width))
    }

    /// How often a counter with these bounds runs, if that is a constant.
    pub fn trips(&self, Bounds { start, end, step }: Bounds) -> Option<u64> {
        let length = self.as_constant(end)?.saturating_sub(self.as_constant(start)?);
        Some(length.div_ceil(self.as_constant(step)?.max(1)))
    }

    /// Every value, defined or not.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = Value> + use<> {
        self.data.keys()
    }

    /// The user's name for the value, which reports and Verilog show.
    pub fn name(&self, value: Value) -> Option<&Arc<str>> {
        self.data[value].name.as_ref()
    }

    /// Names `value`, unless it has a name or is a constant.
    pub fn suggest_name(&mut self, value: Value, name: Arc<str>) {
        if self.data[value].constant.is_none() {
            self.data[value].name.get_or_insert(name);
        }
    }
}

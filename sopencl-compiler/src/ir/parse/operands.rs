//! Reads the parts of a statement: definitions, values, expressions and places in memory.

use super::Parser;
use super::line::Line;
use crate::Result;
use crate::interface::signature::Param;
use crate::ir::syntax::{self, INDEX_WIDTH};
use crate::ir::{Access, Atomic, Expr, Memory, MemoryData, MemoryKind, Operator, Query, Value, mnemonic};
use hdl_lib::arith::Rounding;
use std::collections::HashMap;
use std::sync::LazyLock;

/// What the word after `=` stands for, unless it has a syntax of its own.
#[derive(Clone, Copy)]
pub enum Verb {
    Operator(Operator),
    Atomic(Atomic),
    Query(Query),
}

static VERBS: LazyLock<HashMap<String, Verb>> = LazyLock::new(|| {
    use Operator::*;
    let mut operators = vec![Not, And, Or, Xor, Add, Sub, Mul, MulSigned, Div, Rem, DivSigned, RemSigned];
    operators.extend([ShiftLeft, ShiftRight, ShiftRightSigned, Equal, Less, LessSigned, Select]);
    operators.extend([SignExtend, Concat, ReverseBits, CountOnes, LeadingZeros]);
    operators.extend([FloatAdd, FloatSub, FloatMul, FloatDiv, FloatSqrt, FloatMulAdd, FloatMin, FloatMax]);
    operators.extend([FloatEqual, FloatLess, FloatLessEqual, FloatConvert, FloatAddMagnitudes]);
    let roundings = [Rounding::Floor, Rounding::Ceil, Rounding::Trunc, Rounding::Round, Rounding::TiesEven];
    operators.extend(roundings.map(FloatRound));
    let mut atomics = vec![Atomic::Add, Atomic::Sub, Atomic::And, Atomic::Or, Atomic::Xor];
    atomics.extend([Atomic::Exchange, Atomic::CompareExchange]);
    for signed in [false, true] {
        operators.extend([FloatToInt { signed }, IntToFloat { signed }]);
        atomics.extend([Atomic::Min { signed }, Atomic::Max { signed }]);
    }
    let queries =
        [Query::GlobalId, Query::LocalId, Query::GroupId, Query::GlobalSize, Query::LocalSize, Query::NumGroups];

    let mut verbs = HashMap::from([("resize".into(), Verb::Operator(Bits { low: 0 }))]);
    verbs.extend(operators.into_iter().map(|operator| (mnemonic(operator), Verb::Operator(operator))));
    verbs.extend(atomics.into_iter().map(|op| (format!("atomic_{}", mnemonic(op)), Verb::Atomic(op))));
    verbs.extend(queries.map(|query| (mnemonic(query), Verb::Query(query))));
    verbs
});

pub fn verb(line: &mut Line) -> Result<Verb> {
    let mut word = line.label("an operation")?.to_string();
    if line.accept("(") {
        word = format!("{word}({})", line.label("a way to round")?);
        line.expect(")")?;
    }
    VERBS.get(&word).copied().ok_or_else(|| line.error(format_args!("there is no operation `{word}`")))
}

/// A value, or a constant whose width is not known until the operands after it have been read.
#[derive(Clone, Copy)]
pub enum Operand {
    Value(Value),
    Bare(u64),
}

impl Parser {
    pub(super) fn width(&self, value: Value) -> u32 {
        self.kernel.values.width(value)
    }

    /// Reads `sum.10:32`, `v10:32` or `sum:32`.
    pub(super) fn definition(&mut self, line: &mut Line) -> Result<Value> {
        let label = line.label("a value's name")?;
        line.expect(":")?;
        let value = self.kernel.values.fresh(line.width()?);
        if self.values.insert(label.clone(), value).is_some() {
            return Err(line.error(format_args!("`{label}` is defined twice")));
        }
        let is_number = |digits: &&str| !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_digit());
        match (&label.suffix, label.name.strip_prefix('v').filter(is_number)) {
            (None, Some(digits)) => self.value_numbers.claim(line, &label, digits, value)?,
            (suffix, _) => {
                self.kernel.values.suggest_name(value, label.name.as_str().into());
                suffix.iter().try_for_each(|digits| self.value_numbers.claim(line, &label, digits, value))?;
            }
        }
        Ok(value)
    }

    /// A constant that shows no width has `usual_width`.
    pub(super) fn value(&mut self, line: &mut Line, usual_width: u32) -> Result<Value> {
        let operand = self.operand(line)?;
        self.with_width(line, operand, usual_width)
    }

    /// The value after `keyword`, or the constant `usual` if the keyword is not next.
    pub(super) fn value_after(&mut self, line: &mut Line, keyword: &str, usual: u64, width: u32) -> Result<Value> {
        if line.accept(keyword) { self.value(line, width) } else { Ok(self.kernel.values.constant(usual, width)) }
    }

    pub(super) fn operand(&mut self, line: &mut Line) -> Result<Operand> {
        if !line.is_at_number() {
            let label = line.label("a value")?;
            let value = self.values.get(&label).ok_or_else(|| line.error(format_args!("`{label}` is not defined")))?;
            return Ok(Operand::Value(*value));
        }
        let bare = Operand::Bare(line.number()?);
        if !line.accept(":") {
            return Ok(bare);
        }
        let width = line.width()?;
        self.with_width(line, bare, width).map(Operand::Value)
    }

    pub(super) fn with_width(&mut self, line: &Line, operand: Operand, width: u32) -> Result<Value> {
        match operand {
            Operand::Value(value) => Ok(value),
            Operand::Bare(bits) if (1..=64).contains(&width) => {
                line.check_fit(bits, width)?;
                Ok(self.kernel.values.constant(bits, width))
            }
            Operand::Bare(bits) => Err(line.error(format_args!("give this constant a width, as in `{bits}:32`"))),
        }
    }

    /// Reads the operands of `operator`, whose result has `width` bits.
    pub(super) fn apply(&mut self, line: &mut Line, operator: Operator, width: u32) -> Result<Expr> {
        let operands = line.list(|line| self.operand(line))?;
        let variable_width = operands.iter().find_map(|&operand| match operand {
            Operand::Value(value) if self.kernel.values.as_constant(value).is_none() => Some(self.width(value)),
            _ => None,
        });
        let values = operands.into_iter().enumerate().map(|(position, operand)| {
            self.with_width(line, operand, syntax::operand_width(operator, position, width, variable_width))
        });
        Ok(Expr::Apply(operator, values.collect::<Result<_>>()?))
    }

    pub(super) fn param(&self, line: &mut Line) -> Result<Param> {
        let label = line.label("a parameter")?;
        self.params.get(&label).copied().ok_or_else(|| line.error(format_args!("there is no parameter `{label}`")))
    }

    /// Reads `x[i]`. The access has no conditions until [`Self::conditions`] adds them.
    pub(super) fn place(&mut self, line: &mut Line) -> Result<Access> {
        let memory = self.memory(line)?;
        line.expect("[")?;
        let index = self.value(line, INDEX_WIDTH)?;
        line.expect("]")?;
        let always = self.kernel.values.bit(true);
        Ok(Access { memory, index, guard: always, in_range: always })
    }

    /// Reads the `if` and the `in_range` that may end an access.
    pub(super) fn conditions(&mut self, line: &mut Line, place: Access) -> Result<Access> {
        let guard = self.value_after(line, "if", 1, 1)?;
        let in_range = self.value_after(line, "in_range", 1, 1)?;
        Ok(Access { guard, in_range, ..place })
    }

    /// A buffer gets its memory at its first access.
    pub(super) fn memory(&mut self, line: &mut Line) -> Result<Memory> {
        let label = line.label("a buffer, an array or a table")?;
        if let Some(&memory) = self.memories.get(&label) {
            return Ok(memory);
        }
        let signature = &self.kernel.signature;
        let Some(&param) = self.params.get(&label).filter(|&&param| signature.params[param].kind.is_buffer()) else {
            return Err(line.error(format_args!("there is no buffer, array or table `{label}`")));
        };
        let data = MemoryData { name: label.name.clone(), site: signature.site, kind: MemoryKind::Buffer(param) };
        let memory = self.kernel.memories.push(data);
        self.memories.insert(label, memory);
        Ok(memory)
    }
}

//! Checks the invariants of the IR:
//!
//! - A value is defined once, and read only where it is visible. An array is accessed only where it is declared.
//! - Widths suit each operator, memory, merge, counter and carried value. Conditions are one bit.
//! - Only mutable buffers and arrays are written.
//! - Ids belong to the work-item form, parallel loops to the launch form.
//! - A parallel loop has counters, carries nothing and never stops early.

use super::{
    Access, Expr, Form, If, Kernel, Loop, LoopKind, Memory, MemoryKind, NUMBER_BITS, Operator, Query, Sharing, Stmt,
    StmtKind, Value,
};
use crate::interface::signature::ParamKind;
use crate::{Error, Site};
use cranelift_entity::EntitySet;
use hdl_lib::arith::Format;
use hdl_lib::bits_for;

/// Fails with an internal error at the first statement that breaks an invariant.
pub fn verify(kernel: &Kernel) -> crate::Result<()> {
    find_violation(kernel).map_or(Ok(()), |violation| Err(Error::internal(violation.site, violation.message)))
}

/// A broken invariant. It is the compiler's fault after a pass, but the author's in a kernel that was parsed.
pub(super) struct Violation {
    pub site: Site,
    pub message: String,
}

type Result<T> = std::result::Result<T, Violation>;

pub(super) fn find_violation(kernel: &Kernel) -> Option<Violation> {
    let mut verifier = Verifier {
        kernel,
        site: kernel.signature.site,
        defined: EntitySet::new(),
        visible: EntitySet::new(),
        declared: EntitySet::new(),
        depth: 0,
    };
    verifier.block(&kernel.body, &[], &[]).err()
}

struct Verifier<'k> {
    kernel: &'k Kernel,
    site: Site,
    defined: EntitySet<Value>,
    visible: EntitySet<Value>,
    declared: EntitySet<Memory>,
    depth: u32,
}

macro_rules! ensure {
    ($verifier:ident, $condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(Violation { site: $verifier.site, message: format!($($message)+) });
        }
    };
}

impl Verifier<'_> {
    /// The block starts with `parameters` defined, and must end with `outputs` visible.
    fn block(&mut self, block: &[Stmt], parameters: &[Value], outputs: &[Value]) -> Result<()> {
        let site = self.site;
        let mut scope = parameters.to_vec();
        parameters.iter().try_for_each(|&value| self.define(value))?;
        self.depth += 1;
        for stmt in block {
            self.site = stmt.site;
            self.stmt(&stmt.kind)?;
            let first = scope.len();
            stmt.kind.for_each_result(|&result| scope.push(result));
            scope[first..].iter().try_for_each(|&value| self.define(value))?;
        }
        self.depth -= 1;
        self.site = site;
        outputs.iter().try_for_each(|&value| self.read(value).map(drop))?;
        for value in scope {
            self.visible.remove(value);
        }
        for stmt in block {
            if let StmtKind::Declare(memory) = stmt.kind {
                self.declared.remove(memory);
            }
        }
        Ok(())
    }

    fn define(&mut self, value: Value) -> Result<()> {
        ensure!(self, self.kernel.values.as_constant(value).is_none(), "the constant {value} is defined");
        ensure!(self, (1..=64).contains(&self.width(value)), "{value} has {} bits", self.width(value));
        ensure!(self, self.defined.insert(value), "{value} is defined twice");
        self.visible.insert(value);
        Ok(())
    }

    fn width(&self, value: Value) -> u32 {
        self.kernel.values.width(value)
    }

    /// Gives the width.
    fn read(&self, value: Value) -> Result<u32> {
        let is_visible = self.visible.contains(value) || self.kernel.values.as_constant(value).is_some();
        ensure!(self, is_visible, "{value} is read where it is not visible");
        ensure!(self, (1..=64).contains(&self.width(value)), "{value} has {} bits", self.width(value));
        Ok(self.width(value))
    }

    fn read_sized(&self, value: Value, width: u32) -> Result<()> {
        ensure!(self, self.read(value)? == width, "{value} has {} bits, not {width}", self.width(value));
        Ok(())
    }

    fn same_width(&self, values: &[Value]) -> Result<()> {
        let agree = values.iter().all(|&value| self.width(value) == self.width(values[0]));
        ensure!(self, agree, "{values:?} differ in width");
        Ok(())
    }

    fn stmt(&mut self, kind: &StmtKind) -> Result<()> {
        match kind {
            StmtKind::Let { result, expr } => self.expr(expr, self.width(*result))?,
            StmtKind::Load { result, access } => self.access(access, self.width(*result), false)?,
            StmtKind::Store { access, value } => self.access(access, self.read(*value)?, true)?,
            StmtKind::Atomic { result, access, op, operands } => {
                ensure!(self, operands.len() == op.operand_count() as usize, "{op:?} has the operands {operands:?}");
                operands.iter().try_for_each(|&operand| self.read_sized(operand, self.width(*result)))?;
                self.access(access, self.width(*result), true)?;
            }
            StmtKind::Transfer(transfer) => {
                self.read_sized(transfer.channel, NUMBER_BITS)?;
                transfer.words.iter().try_for_each(|&word| self.read(word).map(drop))?;
                self.access(&transfer.access, 0, true)?;
            }
            StmtKind::Check { ok, fault } => {
                ensure!(self, self.kernel.faults.is_valid(*fault), "there is no {fault}");
                self.read_sized(*ok, 1)?;
            }
            StmtKind::Declare(memory) => self.declare(*memory)?,
            StmtKind::Barrier => {}
            StmtKind::If(branch) => self.branch(branch)?,
            StmtKind::Loop(repeat) => self.repeat(repeat)?,
        }
        Ok(())
    }

    fn expr(&self, expr: &Expr, width: u32) -> Result<()> {
        let kind_of = |param| self.kernel.signature.params.get(param).map(|data| data.kind);
        let is_sound = match *expr {
            Expr::Apply(operator, ref operands) => {
                let mut widths = [0; 3];
                for (slot, &operand) in widths.iter_mut().zip(operands) {
                    *slot = self.read(operand)?;
                }
                widths.get(..operands.len()).is_some_and(|widths| suits(operator, widths, width))
            }
            Expr::Argument { param, byte } => {
                let end = u64::from(byte) + u64::from(width.div_ceil(8));
                matches!(kind_of(param), Some(ParamKind::Value { bytes }) if end <= u64::from(bytes))
            }
            Expr::Length(param) => width == 32 && matches!(kind_of(param), Some(ParamKind::Buffer { .. })),
            Expr::Query(query, dimension) => {
                let is_id = matches!(query, Query::GlobalId | Query::LocalId | Query::GroupId);
                width == 32 && dimension < 3 && (!is_id || self.kernel.form == Form::WorkItem)
            }
        };
        let widths = || expr.operands().iter().map(|&operand| self.width(operand)).collect::<Vec<_>>();
        ensure!(self, is_sound, "{expr:?} cannot give {width} bits from {:?}", widths());
        Ok(())
    }

    fn access(&self, access: &Access, width: u32, writes: bool) -> Result<()> {
        self.read(access.index)?;
        self.read_sized(access.guard, 1)?;
        self.read_sized(access.in_range, 1)?;
        let memory = &self.kernel.memories[access.memory];
        let (width_suits, is_writable) = match memory.kind {
            MemoryKind::Buffer(param) => {
                let kind = self.kernel.signature.params[param].kind;
                (matches!(width, 8 | 16 | 32 | 64), matches!(kind, ParamKind::Buffer { mutable: true, .. }))
            }
            MemoryKind::Array { width: word, .. } => {
                ensure!(self, self.declared.contains(access.memory), "`{}` is not declared here", memory.name);
                (width == word, true)
            }
            MemoryKind::Table { width: word, .. } => (width == word, false),
            MemoryKind::Channels => (width == 0, true),
        };
        ensure!(self, width_suits, "an access of {width} bits to `{}`", memory.name);
        ensure!(self, is_writable || !writes, "a write to `{}`", memory.name);
        Ok(())
    }

    fn declare(&mut self, memory: Memory) -> Result<()> {
        let data = &self.kernel.memories[memory];
        let is_placed = match data.kind {
            MemoryKind::Array { sharing: Sharing::Local, .. } => self.kernel.form == Form::Launch || self.depth == 1,
            MemoryKind::Array { .. } => true,
            _ => false,
        };
        ensure!(self, is_placed && self.declared.insert(memory), "`{}` cannot be declared here", data.name);
        Ok(())
    }

    fn branch(&mut self, branch: &If) -> Result<()> {
        self.read_sized(branch.condition, 1)?;
        for merge in &branch.merges {
            self.same_width(&[merge.result, merge.then_value, merge.else_value])?;
        }
        let (then_values, else_values): (Vec<_>, Vec<_>) =
            branch.merges.iter().map(|merge| (merge.then_value, merge.else_value)).unzip();
        self.block(&branch.then_block, &[], &then_values)?;
        self.block(&branch.else_block, &[], &else_values)
    }

    fn repeat(&mut self, repeat: &Loop) -> Result<()> {
        let is_well_formed = match repeat.kind {
            LoopKind::Sequential(_) => true,
            LoopKind::Groups | LoopKind::Items | LoopKind::Tiled => {
                let never_stops = self.kernel.values.as_constant(repeat.stop) == Some(0);
                let is_parallel = never_stops && repeat.carried.is_empty() && !repeat.counters.is_empty();
                is_parallel && self.kernel.form == Form::Launch
            }
        };
        ensure!(self, is_well_formed, "a malformed {:?} loop", repeat.kind);
        self.read_sized(repeat.guard, 1)?;
        ensure!(self, self.width(repeat.stop) == 1, "{} is no condition", repeat.stop);
        let mut parameters = Vec::new();
        let mut outputs = vec![repeat.stop];
        for counter in &repeat.counters {
            for bound in [counter.start, counter.end, counter.step] {
                self.read_sized(bound, self.width(counter.index))?;
            }
            parameters.push(counter.index);
        }
        for carried in &repeat.carried {
            self.read(carried.init)?;
            self.same_width(&[carried.current, carried.init, carried.next, carried.result])?;
            parameters.push(carried.current);
            outputs.push(carried.next);
        }
        self.block(&repeat.body, &parameters, &outputs)
    }
}

/// Whether `operator` takes operands of these widths to a result of `result` bits.
fn suits(operator: Operator, operands: &[u32], result: u32) -> bool {
    use Operator::*;
    let is_float = |width| Format::find(width).is_some();
    let has_all_operators = |width| matches!(width, 32 | 64);
    match (operator, operands) {
        (Not | ReverseBits, &[a]) | (ShiftLeft | ShiftRight | ShiftRightSigned, &[a, _]) => a == result,
        (And | Or | Xor | Add | Sub | Div | Rem | DivSigned | RemSigned, &[a, b]) | (Select, &[1, a, b]) => {
            a == result && b == result
        }
        (Mul | MulSigned, [_, _]) | (Bits { .. }, [_]) => true,
        (Equal | Less | LessSigned, &[a, b]) => a == b && result == 1,
        (SignExtend, &[a]) => a < result,
        (Concat, &[low, high]) => low + high == result,
        (CountOnes | LeadingZeros, &[a]) => bits_for(a.into()) <= result,
        (FloatAdd | FloatAddMagnitudes | FloatSub | FloatMul | FloatDiv, &[a, b]) => {
            is_float(result) && a == result && b == result
        }
        (FloatMin | FloatMax, [_, _]) | (FloatSqrt | FloatRound(_), [_]) | (FloatMulAdd, [_, _, _]) => {
            has_all_operators(result) && operands.iter().all(|&width| width == result)
        }
        (FloatEqual | FloatLess | FloatLessEqual, &[a, b]) => is_float(a) && a == b && result == 1,
        (FloatConvert, &[a]) => is_float(a) && is_float(result) && a != result,
        (FloatToInt { .. }, &[a]) => has_all_operators(a),
        (IntToFloat { .. }, [_]) => has_all_operators(result),
        _ => false,
    }
}

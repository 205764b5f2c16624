//! Repeats wiring inside the loops that use it, so that fewer and narrower values travel with each iteration.
//!
//! ```text
//! wide:36 = resize a:4               loop (k in 0..n)
//! loop (k in 0..n)             =>      wide:36 = resize a:4
//!   b = add wide, k                    b = add wide, k
//! ```
//!
//! Values of the root block stay: they are plain registers. This pass comes last, as any other would undo it.

use super::dead;
use crate::Site;
use crate::ir::{Block, Expr, Kernel, Operator, Stmt, StmtKind, Value, Values};
use cranelift_entity::SecondaryMap;
use std::collections::BTreeMap;

pub fn run(kernel: &Kernel) -> Kernel {
    let mut kernel = kernel.clone();
    let mut sink = Sink { values: &mut kernel.values, wiring: SecondaryMap::new() };
    kernel.body.iter_mut().for_each(|stmt| sink.inside(stmt, 1));
    dead::remove(kernel)
}

struct Sink<'k> {
    values: &'k mut Values,
    /// The values that are worth repeating.
    wiring: SecondaryMap<Value, Option<Wiring>>,
}

#[derive(Clone)]
struct Wiring {
    /// How many loops are around its definition.
    depth: u32,
    expr: Expr,
    site: Site,
}

/// The body of a loop as it is rebuilt.
struct Body {
    depth: u32,
    stmts: Block,
    repeated: BTreeMap<Value, Value>,
}

impl Sink<'_> {
    fn inside(&mut self, stmt: &mut Stmt, depth: u32) {
        let StmtKind::Loop(repeat) = &mut stmt.kind else { return };
        let mut body = Body { depth, stmts: Block::new(), repeated: BTreeMap::new() };
        for mut stmt in std::mem::take(&mut repeat.body) {
            self.inside(&mut stmt, depth + 1);
            stmt.kind.for_each_operand_mut(|operand| *operand = self.nearby(&mut body, *operand));
            if let StmtKind::Let { result, expr } = &stmt.kind
                && self.only_pads(*result, expr)
            {
                self.wiring[*result] = Some(Wiring { depth, expr: expr.clone(), site: stmt.site });
            }
            body.stmts.push(stmt);
        }
        repeat.body = body.stmts;
    }

    /// Whether `expr` only pads one value.
    fn only_pads(&self, result: Value, expr: &Expr) -> bool {
        let is_constant = |&operand: &Value| self.values.as_constant(operand).is_some();
        match *expr {
            Expr::Apply(Operator::Bits { low: 0 } | Operator::SignExtend, ref operands) => {
                self.values.width(operands[0]) < self.values.width(result)
            }
            Expr::Apply(Operator::Concat, ref operands) => operands.iter().any(is_constant),
            _ => false,
        }
    }

    /// A copy of `value` in `body`, if it is wiring from further out, and otherwise `value` itself.
    fn nearby(&mut self, body: &mut Body, value: Value) -> Value {
        let outer = self.wiring[value].clone().filter(|wiring| wiring.depth < body.depth);
        let Some(Wiring { mut expr, site, .. }) = outer else { return value };
        if let Some(&copy) = body.repeated.get(&value) {
            return copy;
        }
        if let Expr::Apply(_, operands) = &mut expr {
            operands.iter_mut().for_each(|operand| *operand = self.nearby(body, *operand));
        }
        let result = self.values.fresh(self.values.width(value));
        body.stmts.push(Stmt { kind: StmtKind::Let { result, expr }, site });
        body.repeated.insert(value, result);
        result
    }
}

//! Sees a reduction of several loops as one loop, which carries each sum from its first step to its last.

use super::nest::{Nest, sources};
use crate::analysis::Definitions;
use crate::ir::{Carried, Expr, Operator, StmtKind, Value};
use cranelift_entity::EntitySet;

/// Each outer loop must pass the sums on as they are, or add up what an inner one adds up from zero, which is the same
/// for integers.
pub fn join(nest: &Nest<'_>, definitions: &Definitions) -> Option<Vec<Carried>> {
    let (innermost, _) = nest.reduction.last()?;
    let mut sums = innermost.carried.clone();
    let mut read = EntitySet::new();
    nest.stmts[nest.inside.clone()].iter().for_each(|it| it.kind.for_each_operand(|&value| _ = read.insert(value)));
    read.extend(innermost.nexts().chain(nest.reduction.iter().map(|(repeat, _)| repeat.guard)));
    for (outer, _) in nest.reduction.iter().rev().skip(1) {
        let mut others = outer.carried.clone();
        for (sum, inner) in sums.iter_mut().zip(&innermost.carried) {
            let continues = |it: &Carried| it.current == sum.init && it.next == sum.result;
            let adds = |it: &Carried| {
                let terms = definitions.operands(it.next, Operator::Add);
                (terms == Some([it.current, sum.result]) || terms == Some([sum.result, it.current]))
                    && nest.kernel.values.as_constant(sum.init) == Some(0)
                    && adds_to(nest, inner.next, inner.current)
                    && innermost
                        .carried
                        .iter()
                        .all(|other| other.current == inner.current || !needs(nest, other.next, inner.current))
            };
            let own = others.swap_remove(others.iter().position(|it| continues(it) || adds(it))?);
            *sum = Carried { init: own.init, result: own.result, ..*sum };
        }
        (others.is_empty() && !outer.currents().any(|current| read.contains(current))).then_some(())?;
    }
    (!sums.is_empty()).then_some(sums)
}

/// Whether `value` is `sum` plus terms that depend on no sum.
fn adds_to(nest: &Nest<'_>, value: Value, sum: Value) -> bool {
    let recurs = |value: Value| nest.traits(value).recurs;
    match nest.definer(value).map(|stmt| &stmt.kind) {
        Some(StmtKind::Let { expr: Expr::Apply(operator, operands), .. }) => match (operator, &operands[..]) {
            (Operator::Add | Operator::Sub, &[a, b]) if !recurs(b) => adds_to(nest, a, sum),
            (Operator::Add, &[a, b]) if !recurs(a) => adds_to(nest, b, sum),
            (Operator::Select, &[condition, a, b]) if !recurs(condition) => {
                [(a, b), (b, a)].into_iter().any(|(added, kept)| kept == sum && adds_to(nest, added, sum))
            }
            _ => false,
        },
        _ => value == sum,
    }
}

fn needs(nest: &Nest<'_>, value: Value, source: Value) -> bool {
    value == source || nest.slice([value]).into_iter().any(|at| sources(&nest.stmts[at].kind).contains(&source))
}

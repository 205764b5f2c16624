//! Wraps the code of one work-item in the loops of a launch.
//!
//! ```text
//! i = global_id 0           groups (g in 0..num_groups) ..
//! local t             =>      local t
//! ..                          items (l in 0..local_size) ..
//!                               i = g * local_size + l
//!                               ..
//! ```
//!
//! A kernel that cannot observe its group gets a single loop over all work-items, in row-major order, unless
//! compute units are to share its groups. `tile` may give that loop another order later.

use super::rewrite::{Builder, Pass, Rewriter};
use crate::ir::*;
use cranelift_entity::SecondaryMap;

/// What the loops of a launch go over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nest {
    Items,
    WholeGroups,
    /// The last group in each dimension may be partial.
    ClippedGroups,
    /// There is just one work-item, which asks for no id or size, so there are no loops.
    Single,
}

pub fn run(kernel: &Kernel, nest: Nest) -> Kernel {
    if nest == Nest::Single {
        return Kernel { form: Form::Launch, ..kernel.clone() };
    }
    let mut r = Rewriter::new(kernel);
    r.new.kernel.form = Form::Launch;
    let groups = (nest != Nest::Items).then(|| {
        let sizes = [0, 1, 2].map(|dimension| size(&mut r.new, Query::NumGroups, dimension));
        open_range(&mut r.new, LoopKind::Groups, sizes)
    });
    let group = groups.as_ref().map_or([r.new.constant(0, 32); 3], |(_, group)| *group);
    let group_level = r.new.level();
    let sizes = [0, 1, 2].map(|dimension| match nest {
        Nest::Items | Nest::Single => size(&mut r.new, Query::GlobalSize, dimension),
        Nest::WholeGroups => size(&mut r.new, Query::LocalSize, dimension),
        Nest::ClippedGroups => clipped_size(&mut r.new, group[dimension], dimension),
    });
    let (items, item) = open_range(&mut r.new, LoopKind::Items, sizes);

    Serialize { group, item, group_level, wide: SecondaryMap::new() }.block(&mut r, &kernel.body);

    for repeat in [items].into_iter().chain(groups.map(|(groups, _)| groups)) {
        r.new.close_loop(repeat, &[], r.new.no);
    }
    r.finish()
}

fn size(new: &mut Builder, query: Query, dimension: usize) -> Value {
    match new.kernel.signature.group {
        Some(group) if query == Query::LocalSize => new.constant(group[dimension].into(), 32),
        _ => new.compute(Expr::Query(query, dimension as u8), 32),
    }
}

fn clipped_size(new: &mut Builder, group: Value, dimension: usize) -> Value {
    let whole = size(new, Query::LocalSize, dimension);
    let global = size(new, Query::GlobalSize, dimension);
    if new.as_constant(whole) == Some(1) {
        return whole;
    }
    let first = new.mul(group, whole);
    let rest = new.sub(global, first);
    new.min(rest, whole)
}

/// Opens a loop over three dimensions, and gives it with its indices. A dimension of size one needs no counter.
fn open_range(new: &mut Builder, kind: LoopKind, sizes: [Value; 3]) -> (Loop, [Value; 3]) {
    let (zero, one) = (new.constant(0, 32), new.constant(1, 32));
    let mut bounds: Vec<Bounds> =
        sizes.iter().filter(|&&size| size != one).map(|&end| Bounds { start: zero, end, step: one }).collect();
    if bounds.is_empty() {
        bounds.push(Bounds { start: zero, end: one, step: one });
    }
    let repeat = new.open_loop(kind, new.yes, &bounds, &[]);
    let mut counted = repeat.counters.iter().map(|counter| counter.index);
    let indices = sizes.map(|size| if size == one { zero } else { counted.next().unwrap_or(zero) });
    (repeat, indices)
}

struct Serialize {
    group: [Value; 3],
    item: [Value; 3],
    group_level: usize,
    /// Each global id as a sum of 64 bits, in which later passes can see that it does not wrap.
    wide: SecondaryMap<Value, Option<Value>>,
}

impl<'k> Pass<'k> for Serialize {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        match stmt.kind {
            StmtKind::Let { result, expr: Expr::Query(query, dimension) } => {
                let value = self.query(&mut r.new, query, dimension.into());
                self.wide[result] = Some(value);
                let value = r.new.resize(value, 32);
                r.define(result, value);
            }
            StmtKind::Let { result, expr: Expr::Apply(operator @ Operator::Bits { .. }, ref operands) }
                if let Some(wide) = self.wide[operands[0]] =>
            {
                let value = r.new.apply(operator, &[wide], r.old.values.width(result));
                r.define(result, value);
            }
            StmtKind::Declare(memory) if !r.old.memories[memory].is_private() => r.declare_at(self.group_level, memory),
            _ => self.copy(r, stmt),
        }
    }
}

impl Serialize {
    fn query(&self, new: &mut Builder, query: Query, dimension: usize) -> Value {
        match query {
            Query::GroupId => self.group[dimension],
            Query::LocalId => self.item[dimension],
            Query::GlobalId => {
                let group_size = size(new, Query::LocalSize, dimension);
                let first = new.mul(self.group[dimension], group_size);
                let first = new.resize(first, 64);
                let item = new.resize(self.item[dimension], 64);
                new.add(first, item)
            }
            Query::GlobalSize | Query::LocalSize | Query::NumGroups => size(new, query, dimension),
        }
    }
}

//! Gives values and memories the numbers that the text shows for them.

use super::line::{Label, Line};
use crate::Result;
use crate::ir::{Kernel, Memory, MemoryData, MemoryKind, Sharing, StmtKind, Value, walk_mut};
use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use std::collections::BTreeMap;
use std::mem::take;

/// Every number below the highest takes room, used or not, so a slip of the keyboard must not ask for billions.
const HIGHEST_NUMBER: usize = 1 << 24;

/// The values or the memories for which the text gives a number.
pub struct Numbers<K>(BTreeMap<usize, K>);

impl<K: EntityRef> Numbers<K> {
    pub fn new() -> Self {
        Self(BTreeMap::new())
    }

    /// Notes that `key`, written as `label`, is to have the number in `digits`.
    pub fn claim(&mut self, line: &Line, label: &Label, digits: &str, key: K) -> Result<()> {
        let Some(number) = digits.parse().ok().filter(|&number| number <= HIGHEST_NUMBER) else {
            return Err(line.error(format_args!("`{label}` must end in a number up to {HIGHEST_NUMBER}")));
        };
        match self.0.insert(number, key) {
            Some(_) => Err(line.error(format_args!("the number of `{label}` is taken"))),
            None => Ok(()),
        }
    }

    /// Which of `keys` has each number. Those that claimed none fill the gaps in order, and then follow.
    fn arrange(&self, keys: impl Iterator<Item = K>) -> Vec<Option<K>> {
        let mut claimed = EntitySet::new();
        claimed.extend(self.0.values().copied());
        let mut others = keys.filter(|&key| !claimed.contains(key)).fuse();
        let end = self.0.keys().next_back().map_or(0, |highest| highest + 1);
        let mut order: Vec<_> = (0..end).map(|number| self.0.get(&number).copied().or_else(|| others.next())).collect();
        order.extend(others.map(Some));
        order
    }
}

pub fn renumber(kernel: &mut Kernel, values: &Numbers<Value>, memories: &Numbers<Memory>) {
    renumber_values(kernel, values);
    renumber_memories(kernel, memories);
}

fn renumber_values(kernel: &mut Kernel, numbers: &Numbers<Value>) {
    let old = take(&mut kernel.values);
    // Constants go last, as they do after a pass.
    let (constants, defined): (Vec<_>, Vec<_>) = old.keys().partition(|&value| old.as_constant(value).is_some());
    let mut renamed = SecondaryMap::with_default(Value::new(0));
    for value in numbers.arrange(defined.into_iter().chain(constants)) {
        match value {
            Some(value) => renamed[value] = kernel.values.copy_from(&old, value),
            None => _ = kernel.values.fresh(1),
        }
    }
    let rename = |value: &mut Value| *value = renamed[*value];
    walk_mut(&mut kernel.body, &mut |stmt| {
        stmt.kind.for_each_result_mut(rename);
        stmt.kind.for_each_parameter_mut(rename);
        stmt.kind.for_each_operand_mut(rename);
    });
}

fn renumber_memories(kernel: &mut Kernel, numbers: &Numbers<Memory>) {
    let old = take(&mut kernel.memories);
    // An array that nothing declares is not printed, and no pass looks for a local one.
    let kind = MemoryKind::Array { width: 1, length: 1, sharing: Sharing::Local };
    let unused = MemoryData { name: String::new(), site: kernel.signature.site, kind };
    let mut renamed = SecondaryMap::with_default(Memory::new(0));
    for memory in numbers.arrange(old.keys()) {
        match memory {
            Some(memory) => renamed[memory] = kernel.memories.push(old[memory].clone()),
            None => _ = kernel.memories.push(unused.clone()),
        }
    }
    walk_mut(&mut kernel.body, &mut |stmt| match &mut stmt.kind {
        StmtKind::Declare(memory) => *memory = renamed[*memory],
        StmtKind::Loop(repeat) => {
            repeat.carries = repeat.carries.iter().map(|(&it, &way)| (renamed[it], way)).collect()
        }
        kind => kind.access_mut().into_iter().for_each(|access| access.memory = renamed[access.memory]),
    });
}

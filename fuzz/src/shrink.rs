//! Cuts a failing case down for as long as it fails in the same way.

use crate::code::{Code, Role};
use std::collections::BTreeSet;
use std::io;

/// Candidates that share one build.
const CANDIDATES: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Edit {
    Remove(usize),
    Unlink(usize),
    Hoist { outer: usize, inner: usize },
    Literal { id: usize, one: bool },
}

/// A case that no single edit makes smaller. `still_fail` judges a batch of candidates.
pub fn shrink(mut case: Code, mut still_fail: impl FnMut(&[Code]) -> io::Result<Vec<bool>>) -> io::Result<Code> {
    let mut ids = 1..;
    case.for_each_mut(&mut |node| node.id = ids.next().expect("endless"));
    let mut refused = BTreeSet::new();
    let mut promising: Vec<Edit> = Vec::new();
    let mut has_shrunk = false;
    loop {
        let untried = edits(&case).into_iter().filter(|edit| !refused.contains(edit));
        let singles = untried.filter_map(|edit| Some((vec![edit], apply(&case, &[edit])?))).take(CANDIDATES);
        // Edits that each worked alone mostly work together, which saves a build for every one.
        let together = apply(&case, &promising).map(|case| (Vec::new(), case));
        let (tried, candidates): (Vec<Vec<Edit>>, Vec<Code>) = together.into_iter().chain(singles).unzip();
        if candidates.is_empty() {
            if !std::mem::take(&mut has_shrunk) {
                return Ok(case);
            }
            refused.clear();
            continue;
        }
        let outcomes = still_fail(&candidates)?;
        promising.clear();
        for (edits, &fails) in tried.into_iter().zip(&outcomes) {
            if fails { promising.extend(edits) } else { refused.extend(edits) }
        }
        let failing = candidates.into_iter().zip(outcomes).filter_map(|(candidate, fails)| fails.then_some(candidate));
        if let Some(smallest) = failing.min_by_key(size) {
            (case, has_shrunk) = (smallest, true);
        }
    }
}

fn size(code: &Code) -> usize {
    code.marked().len()
}

/// Every edit of `case`: statements before values, and large before small.
fn edits(case: &Code) -> Vec<Edit> {
    let mut nodes = case.nodes();
    nodes.sort_by_cached_key(|node| (matches!(node.role, Role::Value(_)), std::cmp::Reverse(size(node))));
    let mut edits = Vec::new();
    for node in nodes {
        let hoists = |role| nearest(node, role).into_iter().map(|inner| Edit::Hoist { outer: node.id, inner });
        match node.role {
            Role::Fixed | Role::Block | Role::WithPlainCopy => {}
            Role::Linked(number) if edits.contains(&Edit::Unlink(number)) => {}
            Role::Linked(number) => edits.push(Edit::Unlink(number)),
            Role::Optional => edits.extend([Edit::Remove(node.id)].into_iter().chain(hoists(Role::Block))),
            Role::Value(_) => {
                edits.extend([true, false].map(|one| Edit::Literal { id: node.id, one }));
                edits.extend(hoists(node.role));
            }
        }
    }
    edits
}

/// The ids of the outermost nodes of `role` below `node`.
fn nearest(node: &Code, role: Role) -> Vec<usize> {
    let within = |child: &Code| if child.role == role { vec![child.id] } else { nearest(child, role) };
    node.children.iter().flat_map(within).collect()
}

/// The case after `edits`, unless they change nothing or leave a name undefined.
fn apply(case: &Code, edits: &[Edit]) -> Option<Code> {
    let mut edited = case.clone();
    let mut has_changed = false;
    edited.for_each_mut(&mut |node| {
        if let Some(replacement) = edits.iter().find_map(|&edit| replacement(node, edit)) {
            (*node, has_changed) = (replacement, true);
        }
    });
    (has_changed && edited.defines_every_name()).then_some(edited)
}

fn replacement(node: &Code, edit: Edit) -> Option<Code> {
    match (edit, node.role) {
        (Edit::Remove(id), Role::Optional) if id == node.id => Some(Code::text("")),
        (Edit::Unlink(number), Role::Linked(own)) if number == own => Some(Code::text("")),
        (Edit::Literal { id, one }, Role::Value(scalar)) if id == node.id => Some(Code::text(scalar.plain(one))),
        (Edit::Hoist { outer, inner }, _) if outer == node.id => {
            node.nodes().into_iter().find(|below| below.id == inner).cloned()
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generate;

    #[test]
    fn only_what_the_failure_needs_is_left() {
        let fails = |case: &Code| case.to_string().contains("atomic_");
        let case = (0..).map(|seed| generate(seed, false)).find(fails).unwrap();
        let small = shrink(case.clone(), |candidates| Ok(candidates.iter().map(fails).collect())).unwrap();
        assert_eq!(small.to_string().matches("atomic_").count(), 1, "{small}");
        assert!(small.defines_every_name() && size(&small) < size(&case) / 2, "{small}");
    }
}

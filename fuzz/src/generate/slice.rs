//! The methods and functions of arrays and slices that are no iterators.

use super::memory::{Access, Element, Memory, Space};
use super::{Generator, Variable};
use crate::code::Code;
use crate::scalar::Scalar;

impl Generator {
    /// A statement on a part of an array that the work-item has to itself.
    pub(super) fn slice_method(&mut self) -> Option<Code> {
        let memory = self.memory(|memory| memory.access == Access::Free)?;
        let longest = self.pick(&[6, 6, 40]);
        let count = self.between(1..=memory.len.min(longest));
        let start = self.between(0..=memory.len - count);
        let part = format!("{}[{start}..{}]", memory.name, start + count);
        let is_flat = matches!(memory.element, Element::Scalar(_));
        match self.between(0..=7) {
            0 if is_flat => self.mapped_array(&memory, &part, count),
            1 if is_flat => Some(self.slice_test(&memory, &part, count)),
            _ => self.nested(|this| {
                this.scope.memories.retain(|other| other.name != memory.name);
                this.rearrangement(&memory, &part, count)
            }),
        }
    }

    /// An index below `count` that is a literal, or is known only at run time.
    fn distance(&mut self, count: u32) -> Code {
        if self.one_in(2) { Code::text(self.between(0..=count - 1).to_string()) } else { self.index(count) }
    }

    fn rearrangement(&mut self, memory: &Memory, part: &str, count: u32) -> Option<Code> {
        let Memory { name, element, len, .. } = memory;
        let (some, end) = (self.between(1..=count), self.pick(&["first", "last"]));
        let (template, operands) = match self.between(0..=9) {
            0 => (format!("{name}.swap($, $);"), vec![self.index(*len), self.index(*len)]),
            1 => (format!("{part}.fill($);"), vec![self.new_element(element)]),
            2 => {
                let source = self.memory(|other| {
                    let is_whole = other.access == Access::Free || other.never_changes();
                    is_whole && other.len >= count && other.element.type_name() == element.type_name()
                })?;
                (format!("{part}.copy_from_slice(&{}[..{count}]);", source.name), vec![])
            }
            3 | 4 => (format!("{part}.rotate_{}($);", self.pick(&["left", "right"])), vec![self.distance(count + 1)]),
            5 => {
                let from = self.between(0..=count - some);
                (format!("{part}.copy_within({from}..{}, $);", from + some), vec![self.distance(count - some + 1)])
            }
            6 => {
                let chunks = self.pick(&[("as_chunks", 0), ("as_rchunks", 1)]);
                let template = format!("{part}.{}_mut::<{some}>().{}[$][$] = $;", chunks.0, chunks.1);
                (template, vec![self.distance(count / some), self.distance(some), self.new_element(element)])
            }
            7 => {
                let template = format!("{part}.as_chunks_mut::<{some}>().0[$..].as_flattened_mut().reverse();");
                (template, vec![self.distance(count / some + 1)])
            }
            8 => {
                let template =
                    format!("{name}[..$].{end}_chunk_mut::<{some}>().unwrap_or(&mut [$; {some}]).reverse();");
                (template, vec![self.distance(len + 1), self.new_element(element)])
            }
            _ => {
                let half = count / 2;
                let body = format!("front.swap_with_slice(&mut back[..{half}]);");
                (format!("if let Some((front, back)) = {part}.split_at_mut_checked({half}) {{ {body} }}"), vec![])
            }
        };
        Some(Code::statement(template, operands))
    }

    fn slice_test(&mut self, memory: &Memory, part: &str, count: u32) -> Code {
        let test = match self.pick(&["is_sorted", "starts_with", "ends_with"]) {
            "is_sorted" => Code::fixed(format!("{part}[$..].is_sorted()"), [self.distance(count + 1)]),
            method => {
                Code::fixed(format!("{part}.{method}(&{}[..$])", memory.name), [self.distance(memory.len.min(4))])
            }
        };
        self.bind(test, Variable::new("", Scalar::Bool))
    }

    /// A new private array, made from a part of another by a closure.
    fn mapped_array(&mut self, memory: &Memory, part: &str, len: u32) -> Option<Code> {
        let Element::Scalar(scalar) = memory.element else { return None };
        let (name, word) = (self.name('m'), self.name('v'));
        let body = self.function_of(&[&word], scalar, 1);
        let array = if self.one_in(2) {
            format!("{part}.first_chunk::<{len}>().unwrap().map(|@{word}| $)")
        } else {
            format!("std::array::from_fn(|at| {{ let @{word} = {part}[at]; $ }})")
        };
        let statement = Code::statement(format!("let mut @{name}: [{scalar}; {len}] = {array};"), [body]);
        let element = Element::Scalar(scalar);
        self.scope.memories.push(Memory { name, element, len, slots: 1, space: Space::Private, access: Access::Free });
        Some(statement)
    }
}

//! Rust source as a tree of text that knows just enough to be shrunk.
//!
//! A generated name is one of [`NAME_LETTERS`] and a number, and is unique in its case. It follows an `@` where it
//! is defined, which lets the shrinker see that a cut would leave a name undefined.

use crate::scalar::Scalar;
use std::collections::BTreeSet;
use std::fmt;

const NAME_LETTERS: &str = "hlmnvST";

/// What the shrinker may do with a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Fixed,
    /// May give way to a literal, or to a value of the same type inside it.
    Value(Scalar),
    /// May go, or give way to a block inside it.
    Optional,
    /// A run of statements.
    Block,
    /// May go together with all others of this number: a parameter and its argument.
    Linked(usize),
    /// Items that are printed a second time as plain Rust, in `mod plain`. Each cut so reaches both copies.
    WithPlainCopy,
}

/// A piece of source, up to a whole test case. `Display` prints it.
#[derive(Clone, Debug)]
pub struct Code {
    pub(crate) role: Role,
    /// Each `$` stands for the next child.
    template: String,
    pub(crate) children: Vec<Code>,
    /// Set by the shrinker.
    pub(crate) id: usize,
}

impl Code {
    pub(crate) fn new(role: Role, template: impl Into<String>, children: impl IntoIterator<Item = Self>) -> Self {
        let code = Self { role, template: template.into(), children: children.into_iter().collect(), id: 0 };
        assert_eq!(code.template.matches('$').count(), code.children.len(), "holes in {}", code.template);
        code
    }

    pub(crate) fn fixed(template: impl Into<String>, children: impl IntoIterator<Item = Self>) -> Self {
        Self::new(Role::Fixed, template, children)
    }

    pub(crate) fn text(text: impl Into<String>) -> Self {
        Self::fixed(text, [])
    }

    /// Ends its line.
    pub(crate) fn statement(template: impl Into<String>, children: impl IntoIterator<Item = Self>) -> Self {
        Self::new(Role::Optional, template.into() + "\n", children)
    }

    pub(crate) fn block(statements: Vec<Self>) -> Self {
        Self::new(Role::Block, "$".repeat(statements.len()), statements)
    }

    pub(crate) fn joined(children: Vec<Self>, separator: &str) -> Self {
        Self::fixed(vec!["$"; children.len()].join(separator), children)
    }

    /// The text with its `@` marks, and without indentation.
    pub(crate) fn marked(&self) -> String {
        let mut pieces = self.template.split('$');
        let start = pieces.next().unwrap_or_default().to_string();
        let text = self.children.iter().zip(pieces).fold(start, |text, (child, piece)| text + &child.marked() + piece);
        if self.role != Role::WithPlainCopy {
            return text;
        }
        let is_plain = |line: &&str| !line.starts_with("#[device]") && !line.starts_with("#[unroll");
        let plain: String = text.split_inclusive('\n').filter(is_plain).collect();
        format!("{text}mod plain {{\nuse sopencl::prelude::*;\nuse sopencl_fuzz::harness::*;\n\n{plain}}}\n\n")
    }

    pub(crate) fn defines_every_name(&self) -> bool {
        let text = self.marked();
        let words: BTreeSet<&str> = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '@').collect();
        let is_name = |word: &str| word.starts_with(|c| NAME_LETTERS.contains(c)) && word[1..].parse::<u32>().is_ok();
        words.iter().all(|word| !is_name(word) || words.contains(format!("@{word}").as_str()))
    }

    /// This node and all below it, parents first.
    pub(crate) fn nodes(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.children.iter().flat_map(Self::nodes)).collect()
    }

    pub(crate) fn for_each_mut(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        self.children.iter_mut().for_each(|child| child.for_each_mut(visit));
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut depth = 0;
        for line in self.marked().replace('@', "").lines() {
            depth -= usize::from(line.starts_with('}'));
            writeln!(f, "{}{line}", "    ".repeat(depth))?;
            depth += usize::from(line.ends_with('{'));
        }
        Ok(())
    }
}

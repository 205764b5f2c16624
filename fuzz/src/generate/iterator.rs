//! Chains of iterator adaptors: used up by a consumer, taken from in steps, and passed through helpers.

use super::expression::{combine, convert};
use super::memory::{Access, Element};
use super::{Generator, Variable};
use crate::code::Code;
use crate::scalar::Scalar;

/// The most items of one source, as loops around the chain multiply them.
const MOST_ITEMS: u32 = 12;

/// An iterator that ends, with what its type allows.
struct Chain {
    code: Code,
    is_reversible: bool,
    is_exact: bool,
}

/// What all parts of one chain share.
struct Items {
    scalar: Scalar,
    /// A variable that no closure has borrowed yet, in which one may count its calls.
    tally: Option<String>,
    /// Whether one has. The chain is then neither reversed nor the first of a `zip`, which could be refused.
    has_effects: bool,
}

impl Generator {
    /// A variable with what some chain comes to.
    pub(super) fn iteration(&mut self) -> Option<Code> {
        let (scalar, tally, it) = (self.scalar_where(Scalar::is_integer), self.name('v'), self.name('v'));
        let mut items = Items { scalar, tally: Some(tally.clone()), has_effects: false };
        let value = self.nested(|this| {
            this.scope.contested = None;
            this.scope.closures.clear();
            let chain = this.chain(&mut items, 4);
            let is_reversible = chain.is_reversible && !items.has_effects;
            let result = if this.one_in(3) {
                let steps = (0..this.between(1..=3)).map(|_| this.step(&it, scalar, is_reversible)).collect::<Vec<_>>();
                let rest = this.consumer(Code::text(&it), scalar, is_reversible);
                let all = steps.into_iter().chain([rest]).reduce(|a, b| Code::fixed("$.rotate_left(3) ^ $", [a, b]));
                Code::fixed(format!("{{ let mut @{it} = $; $ }}"), [chain.code, all.expect("a consumer")])
            } else {
                this.consumer(chain.code, scalar, is_reversible)
            };
            Code::fixed(format!("{{ let mut @{tally}: {scalar} = 0; ($).wrapping_add({tally}) }}"), [result])
        });
        Some(self.bind(value, Variable::new("", scalar)))
    }

    fn chain(&mut self, items: &mut Items, most: u32) -> Chain {
        let source = self.source(items.scalar);
        (0..self.between(0..=most)).fold(source, |chain, _| self.adaptor(chain, items))
    }

    fn count(&mut self, most: u32) -> Code {
        Code::fixed("($ as usize)", [self.index(most + 1)])
    }

    fn source(&mut self, scalar: Scalar) -> Chain {
        let whole = self.memory(|memory| {
            matches!(memory.element, Element::Scalar(_)) && (memory.access == Access::Free || memory.never_changes())
        });
        let part = whole.and_then(|memory| {
            let Element::Scalar(own) = memory.element else { return None };
            Some((Code::fixed(format!("{}[..$]", memory.name), [self.count(memory.len.min(MOST_ITEMS))]), own))
        });
        let item = |text: &str, own| convert(Code::text(text), own, scalar);
        let (code, is_exact) = match (self.between(0..=9), part) {
            (0..=3, Some((part, own))) => (Code::fixed("$.iter().map(|&item| $)", [part, item("item", own)]), true),
            (4..=6, Some((part, own))) => {
                let pieces = self.pick(&["windows", "chunks", "chunks_exact", "rchunks", "rchunks_exact"]);
                // An index can fault for all that the compiler knows, so it refuses to go back through a later `skip`.
                let is_exact = pieces.ends_with("exact");
                let middle = match is_exact {
                    true => "piece.get(piece.len() / 2).copied().unwrap_or_default()",
                    false => "piece[piece.len() / 2]",
                };
                let operands = [part, self.count(3), item(middle, own)];
                (Code::fixed(format!("$.{pieces}($ + 1).map(|piece| $)"), operands), is_exact)
            }
            (7, _) => (Code::fixed("[$, $, $].into_iter()", [(); 3].map(|()| self.expression(scalar, 0))), true),
            (8, _) => return self.own_iterator(scalar),
            _ => {
                let template = format!("(($ as {scalar}){}($ as {scalar}))", self.pick(&["..", "..="]));
                (Code::fixed(template, [self.count(3), self.count(MOST_ITEMS)]), false)
            }
        };
        Chain { code, is_reversible: true, is_exact }
    }

    /// One of the user's, or one that a helper gives.
    fn own_iterator(&mut self, scalar: Scalar) -> Chain {
        let (name, helper, word) = (self.name('S'), self.name('h'), self.name('v'));
        let next = format!(
            "fn next(&mut self) -> Option<{scalar}> {{\nself.left = self.left.checked_sub(1)?;\n\
             let @{word} = self.word;\nself.word = $;\nSome({word})\n}}"
        );
        let template = format!(
            "#[device]\nstruct @{name} {{ word: {scalar}, left: usize }}\n\n\
             #[device]\nimpl Iterator for {name} {{\ntype Item = {scalar};\n{next}\n}}\n\n\
             #[device]\nfn @{helper}(word: {scalar}, left: usize) -> impl Iterator<Item = {scalar}> {{\n\
             {name} {{ word, left }}\n}}\n"
        );
        let step = self.function_of(&[&word], scalar, 1);
        self.items.push(Code::statement(template, [step]));
        let code = Code::fixed(format!("{helper}($, $)"), [self.expression(scalar, 0), self.count(MOST_ITEMS)]);
        Chain { code, is_reversible: false, is_exact: false }
    }

    /// A closure of one item, or of `arity` of them.
    fn mapping(&mut self, scalar: Scalar, arity: usize) -> Code {
        let names: Vec<_> = (0..arity).map(|_| self.name('v')).collect();
        let body = self.function_of(&names.iter().map(String::as_str).collect::<Vec<_>>(), scalar, 1);
        let params: Vec<_> = names.iter().map(|name| format!("@{name}: {scalar}")).collect();
        let body = if arity > 1 { combine(Code::text(&names[1]), body, scalar) } else { body };
        Code::fixed(format!("|{}| $", params.join(", ")), [body])
    }

    /// A closure that tests an item, which it takes through `pattern`: a `&`, or nothing.
    fn predicate(&mut self, scalar: Scalar, pattern: &str) -> Code {
        let (word, divisor, test) = (self.name('v'), self.between(2..=5), self.pick(&["==", "!=", "!="]));
        let value = self.function_of(&[&word], scalar, 1);
        Code::fixed(format!("|{pattern}@{word}| ({word} ^ $) % {divisor} {test} 0"), [value])
    }

    fn adaptor(&mut self, chain: Chain, items: &mut Items) -> Chain {
        let Chain { code, is_reversible, is_exact } = chain;
        let scalar = items.scalar;
        let is_indexed = is_reversible && is_exact && !items.has_effects;
        let (template, operands, is_reversible, is_exact) = match self.between(0..=13) {
            0 if is_reversible && !items.has_effects => (".rev()".into(), vec![], true, is_exact),
            1 => (".filter($)".into(), vec![self.predicate(scalar, "&")], is_reversible, false),
            2 => {
                let template = ".filter_map(|item| item.checked_sub($))".into();
                (template, vec![self.literal_of(scalar)], is_reversible, false)
            }
            3 => {
                (format!(".{}_while($)", self.pick(&["take", "skip"])), vec![self.predicate(scalar, "&")], false, false)
            }
            4 => (format!(".{}($)", self.pick(&["take", "skip"])), vec![self.count(5)], is_indexed, is_exact),
            5 => (".step_by($ + 1)".into(), vec![self.count(2)], is_indexed, is_exact),
            6 => (format!(".enumerate().map(|(at, item)| item ^ at as {scalar})"), vec![], is_indexed, is_exact),
            7 if !items.has_effects => {
                let second = self.chain(items, 1);
                let is_indexed = is_indexed && second.is_reversible && second.is_exact;
                let template = ".zip($).map(|(a, b)| a.rotate_left(1) ^ b)".into();
                (template, vec![second.code], is_indexed, is_exact && second.is_exact)
            }
            8 => {
                let second = self.chain(items, 1);
                (".chain($)".into(), vec![second.code], is_reversible && second.is_reversible, false)
            }
            9 => (".flat_map(|item| (0..item & 3).map(move |low| item ^ low))".into(), vec![], false, false),
            10 => {
                let template = ".scan($, |sum, item| { *sum = sum.wrapping_add(item); item.checked_add(*sum) })".into();
                (template, vec![self.literal_of(scalar)], false, false)
            }
            11 if let Some(tally) = items.tally.take() => {
                items.has_effects = true;
                let template = format!(".map(|item| {{ {tally} = {tally}.rotate_left(1).wrapping_add(item); item }})");
                (template, vec![], false, is_exact)
            }
            12 => (format!(".{}()", self.pick(&["fuse", "peekable"])), vec![], false, false),
            _ => (".map($)".to_string(), vec![self.mapping(scalar, 1)], is_reversible, is_exact),
        };
        Chain { code: Code::fixed(format!("${template}"), [vec![code], operands].concat()), is_reversible, is_exact }
    }

    fn literal_of(&mut self, scalar: Scalar) -> Code {
        Code::text(format!("{}{scalar}", self.between(0..=9)))
    }

    /// A value from the iterator `it`, which stays usable.
    fn step(&mut self, it: &str, scalar: Scalar, is_reversible: bool) -> Code {
        match self.between(0..=5) {
            0 if is_reversible => Code::text(format!("{it}.next_back().unwrap_or(5)")),
            1 => Code::fixed(format!("{it}.nth($).unwrap_or(5)"), [self.count(2)]),
            2 => Code::fixed(format!("{it}.find($).unwrap_or(5)"), [self.predicate(scalar, "&")]),
            3 => {
                let some = Code::fixed(format!("{it}.by_ref().take($)"), [self.count(3)]);
                self.consumer(some, scalar, false)
            }
            _ => Code::text(format!("{it}.next().unwrap_or(5)")),
        }
    }

    fn consumer(&mut self, chain: Code, scalar: Scalar, is_reversible: bool) -> Code {
        let extreme = self.pick(&["min", "max"]);
        let (template, operands) = match self.between(0..=11) {
            0 => (format!("($.map(|item| item as u8 as u32).sum::<u32>() as {scalar})"), vec![]),
            1 => (format!("($.count() as {scalar})"), vec![]),
            2 => (format!("$.{}().unwrap_or(5)", self.pick(&["min", "max", "last"])), vec![]),
            3 => (format!("$.{extreme}_by_key(|item| item % 4).unwrap_or(5)"), vec![]),
            4 => (format!("$.{extreme}_by(|a, b| (a & 3).cmp(&(b & 3))).unwrap_or(5)"), vec![]),
            5 => (format!("($.position($).unwrap_or(77) as {scalar})"), vec![self.predicate(scalar, "")]),
            6 => (format!("($.{}($) as {scalar})", self.pick(&["any", "all"])), vec![self.predicate(scalar, "")]),
            7 => ("$.reduce($).unwrap_or(5)".into(), vec![self.mapping(scalar, 2)]),
            8 if is_reversible => (format!("$.rfold(1{scalar}, $)"), vec![self.mapping(scalar, 2)]),
            9 => {
                let helper = self.name('h');
                let params =
                    format!("items: impl Iterator<Item = {scalar}>, step: impl Fn({scalar}, {scalar}) -> {scalar}");
                let body = "let mut all = 1;\nfor item in items {\nall = step(all, item);\n}\nall";
                self.items.push(Code::statement(
                    format!("#[device]\nfn @{helper}({params}) -> {scalar} {{\n{body}\n}}\n"),
                    [],
                ));
                (format!("{helper}($, $)"), vec![self.mapping(scalar, 2)])
            }
            _ => (format!("$.fold(1{scalar}, $)"), vec![self.mapping(scalar, 2)]),
        };
        Code::fixed(template, [vec![chain], operands].concat())
    }
}

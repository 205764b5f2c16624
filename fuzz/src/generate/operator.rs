//! A struct with the standard traits, derived or hand-written, and the standard code that calls them.
//!
//! The hand-written ones obey no law: `==`, `<` and `cmp` each go by a key of their own, so it shows which was called.
//! In a pattern, `#` is a new value of the struct.

use super::Generator;
use crate::code::{Code, Role};
use crate::scalar::Scalar;

const EQUALITY: &[&str] = &[
    "(# == #)",
    "(&# != &#)",
    "#.eq(&#)",
    "(($B, #) == (true, #))",
    "([#, #] != [#; 2])",
    "(Some(#) == Some(#))",
    "[#, #].contains(&#)",
];
const ORDER: &[&str] = &[
    "(# < #)",
    "(# >= #)",
    "#.lt(&#)",
    "(($B, #) <= (true, #))",
    "((#, $B) > (#, true))",
    "([#, #] > [#; 2])",
    "(Some(#) < Some(#))",
    "(#..#).contains(&#)",
    "(..=#).contains(&#)",
    "(#.cmp(&#) as i8 == 1)",
    "(#.partial_cmp(&#) == Some(std::cmp::Ordering::Less))",
];
const SELECTION: &[&str] = &[
    "#.min(#).0",
    "#.max(#).0",
    "Ord::max(#, #).0",
    "std::cmp::min(#, #).0",
    "(#, $T).max((#, $T)).1",
    "Some(#).min(Some(#)).unwrap().0",
    "[#, #].max([#; 2])[1].0",
    "({ let (x, y) = (#, #); if x <= y { #.clamp(x, y).0 } else { y.0 } })",
];
/// What marks a pattern that compares the struct as a part of something, which an overridden `ne` or `lt` rules out.
const AS_PART: [&str; 5] = ["($B, #)", "(#, $B)", "(#, $T)", "[#; 2]", "Some(#)"];
const CLONES: &[&str] = &["#.clone().0", "Clone::clone(&#).0", "(&&#).clone().0"];
/// The trait, its method and its symbol.
const OPERATORS: [(&str, &str, &str); 6] = [
    ("Add", "add", "+"),
    ("Sub", "sub", "-"),
    ("Mul", "mul", "*"),
    ("Rem", "rem", "%"),
    ("BitXor", "bitxor", "^"),
    ("Shl", "shl", "<<"),
];

/// A struct with one integer in it.
struct Newtype {
    name: String,
    field: Scalar,
}

impl Generator {
    /// Defines a struct, some methods on it and on built-in types, and some of its operators.
    pub(super) fn user_types(&mut self) {
        let newtype = Newtype { name: self.name('S'), field: self.scalar_where(Scalar::is_integer) };
        // The methods come first, because they may hide standard ones.
        for _ in 0..self.between(1..=3) {
            self.method(&newtype.name, newtype.field);
        }
        let mut derived = vec!["Copy", "DeviceCopy"];
        let mut items = Vec::new();
        if self.one_in(4) {
            let (Newtype { name, field }, id) = (&newtype, self.name('T'));
            let template = format!(
                "// @{id}\n#[device]\nimpl Clone for {name} {{\nfn clone(&self) -> Self {{ Self($ ^ 5) }}\n}}\n\n"
            );
            items.push(Code::fixed(template, [self.function_of(&["self.0"], *field, 1)]));
            self.struct_patterns(&newtype, *field, &id, CLONES);
        } else {
            derived.push("Clone");
        }
        if self.one_in(2) {
            items.extend(self.comparisons(&newtype, &mut derived));
        }
        let Newtype { name, field } = &newtype;
        let definition =
            format!("#[device]\n#[derive({})]\n#[repr(C)]\nstruct @{name}({field});\n\n$", derived.join(", "));
        self.items.push(Code::statement(definition, [Code::joined(items, "")]));
        match self.between(0..=4) {
            0 => self.binary_operator(&newtype),
            1 => self.assigning_operator(&newtype),
            2 => self.conversion(&newtype),
            3 => self.indexing(&newtype),
            _ => self.unary_operator(&newtype),
        }
    }

    /// The hand-written ones of the four traits. The others go to `derived`.
    fn comparisons(&mut self, newtype: &Newtype, derived: &mut Vec<&str>) -> Vec<Code> {
        let Newtype { name, field } = newtype;
        let traits = [
            ("PartialEq", "fn eq(&self, other: &Self) -> bool { $ & 1 == $ & 1 }"),
            (
                "PartialOrd",
                "fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> { Some(Ord::cmp(&$, &$)) }",
            ),
            ("Ord", "fn cmp(&self, other: &Self) -> std::cmp::Ordering { Ord::cmp(&($ & 3), &($ & 3)) }"),
        ];
        let mut items = vec![Code::text(format!("impl Eq for {name} {{}}\n\n"))];
        let may_override = self.one_in(3);
        for (standard, function) in traits {
            if self.one_in(3) {
                derived.push(standard);
                continue;
            }
            let mask = field.literal(&mut self.rng);
            let keys = ["self", "other"].map(|side| Code::text(format!("({side}.0 ^ {mask})")));
            let extra = match (standard, self.between(0..=1)) {
                ("PartialEq", 0) if may_override => "fn ne(&self, other: &Self) -> bool { self.0 < other.0 }\n",
                ("PartialOrd", 0) if may_override => {
                    "fn lt(&self, other: &Self) -> bool { self.0 & 2 == other.0 & 2 }\n"
                }
                ("Ord", 0) => "fn max(self, other: Self) -> Self { Self(self.0 ^ other.0) }\n",
                _ => "",
            };
            let extra = Code::new(Role::Optional, extra, []);
            let template = format!("#[device]\nimpl {standard} for {name} {{\n{function}\n$}}\n\n");
            items.push(Code::fixed(template, keys.into_iter().chain([extra])));
        }
        let equal = if may_override { "if a != b { a } else { b }" } else { "if (a, b) == (b, a) { a } else { b }" };
        let body = self.pick(&["a.min(b)", "a.max(b)", "if a < b { a } else { b }", equal]);
        let helper = self.generic_helper("Ord", body);
        let through_helper = format!("{helper}(#, #).0");
        for (result, patterns) in [(Scalar::Bool, [EQUALITY, ORDER]), (*field, [SELECTION, &[&through_helper]])] {
            let mut patterns = patterns.concat();
            patterns.retain(|pattern| !may_override || !AS_PART.iter().any(|part| pattern.contains(part)));
            self.struct_patterns(newtype, result, name, &patterns);
        }
        items
    }

    fn binary_operator(&mut self, newtype: &Newtype) {
        let (standard, method, symbol) = self.pick(&OPERATORS);
        let standard = format!("std::ops::{standard}");
        let function = format!("type Output = Self;\nfn {method}(self, other: Self) -> Self {{ Self(!$) }}");
        let id = self.implement(newtype, &standard, &function, &["self.0", "other.0"]);
        let helper = self.generic_helper(&format!("{standard}<Output = R>"), &format!("a {symbol} b"));
        let patterns = [
            &*format!("(# {symbol} #).0"),
            &format!("{standard}::{method}(#, #).0"),
            &format!("{helper}(#, #).0"),
            &format!("({{ let mut x = #; (x {symbol} {{ x = #; x }}).0 }})"),
        ];
        self.struct_patterns(newtype, newtype.field, &id, &patterns);
    }

    /// Unlike that of a number, it takes its left side first.
    fn assigning_operator(&mut self, newtype: &Newtype) {
        let ((standard, method, symbol), field) = (self.pick(&OPERATORS), newtype.field);
        let function = format!("fn {method}_assign(&mut self, other: {field}) {{ self.0 = !$; }}");
        let id =
            self.implement(newtype, &format!("std::ops::{standard}Assign<{field}>"), &function, &["self.0", "other"]);
        let patterns = [
            &*format!("({{ let mut x = #; x {symbol}= $T; x.0 }})"),
            &format!("({{ let mut x = [#, #]; x[$I as usize % 2] {symbol}= $T; x[0].0 }})"),
            &format!("({{ let (mut x, mut y) = ([#; 2], $B); x[y as usize] {symbol}= {{ y = !y; $T }}; x[0].0 }})"),
        ];
        self.struct_patterns(newtype, field, &id, &patterns);
    }

    fn unary_operator(&mut self, newtype: &Newtype) {
        let (standard, method, symbol) = self.pick(&[("Neg", "neg", '-'), ("Not", "not", '!')]);
        let function = format!("type Output = Self;\nfn {method}(self) -> Self {{ Self($ ^ 9) }}");
        let id = self.implement(newtype, &format!("std::ops::{standard}"), &function, &["self.0"]);
        self.struct_patterns(newtype, newtype.field, &id, &[&format!("({symbol}#).0")]);
    }

    fn conversion(&mut self, newtype: &Newtype) {
        let Newtype { name, field } = newtype;
        let function = format!("fn from(value: {field}) -> Self {{ Self(!$) }}");
        let id = self.implement(newtype, &format!("From<{field}>"), &function, &["value"]);
        let patterns = [
            &*format!("{name}::from($T).0"),
            &format!("{name}::from(#).0"),
            &format!("Into::<{name}>::into($T).0"),
            &format!("({{ let x: {name} = $T.into(); x.0 }})"),
        ];
        self.struct_patterns(newtype, *field, &id, &patterns);
    }

    fn indexing(&mut self, newtype: &Newtype) {
        let field = newtype.field;
        let body = format!("if $ & 1 == 0 {{ &self.0 }} else {{ &{} }}", self.between(2..=99));
        let function = format!("type Output = {field};\nfn index(&self, at: {field}) -> &{field} {{ {body} }}");
        let id = self.implement(newtype, &format!("std::ops::Index<{field}>"), &function, &["self.0", "at"]);
        self.struct_patterns(
            newtype,
            field,
            &id,
            &["({ let x = #; x[$T] })", "({ let x = [#, #]; x[$B as usize][$T] })"],
        );
    }

    /// Implements `standard` with `items`, whose `$` is a function of `inputs`. Gives the name for its patterns.
    fn implement(&mut self, newtype: &Newtype, standard: &str, items: &str, inputs: &[&str]) -> String {
        let (id, body) = (self.name('T'), self.function_of(inputs, newtype.field, 1));
        let template = format!("// @{id}\n#[device]\nimpl {standard} for {} {{\n{items}\n}}\n", newtype.name);
        self.items.push(Code::statement(template, [body]));
        id
    }

    fn generic_helper(&mut self, bound: &str, body: &str) -> String {
        let name = self.name('h');
        let template = format!("#[device]\nfn @{name}<R: Copy + {bound}>(a: R, b: R) -> R {{\n{body}\n}}\n");
        self.items.push(Code::statement(template, []));
        name
    }

    /// Adds those of `patterns` in which no method of the user's could take the place of a standard one.
    fn struct_patterns(&mut self, newtype: &Newtype, result: Scalar, id: &str, patterns: &[&str]) {
        let Newtype { name, field } = newtype;
        let value = format!("{name}({})", if result == *field { "$T".into() } else { format!("$I as {field}") });
        let is_hidden = |pattern: &str| self.method_names.iter().any(|own| pattern.contains(&format!(".{own}(")));
        let patterns =
            patterns.iter().filter(|pattern| !is_hidden(pattern)).map(|pattern| pattern.replace('#', &value));
        let patterns = patterns.collect();
        self.add_patterns(result, id, patterns);
    }
}

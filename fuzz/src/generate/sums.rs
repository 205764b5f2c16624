//! Enums with fields and `Result`s, in buffers and on chip, and the combinators as patterns of expressions.

use super::case::{Parameter, random_scalar};
use super::expression::{Patterns, combine, convert};
use super::launch::Style;
use super::memory::{Access, Element, Memory, Space};
use super::{Generator, Variable};
use crate::code::Code;
use crate::scalar::Scalar;

/// No call has two closures, as both might borrow one variable.
pub const OF_ANY: Patterns = &[
    (1, "$B.then(|| $T).or($B.then_some($T)).unwrap_or_default()"),
    (1, "$B.then_some($T).xor($B.then_some($T)).unwrap_or_else(|| $T)"),
    (1, "$B.then_some($S).zip(Some($T)).filter(|_| $B).map_or($T, |(_, x)| x)"),
    (1, "$B.then_some($T).ok_or($S).and_then(|x| if $B { Ok(x) } else { Err($S) }).unwrap_or($T)"),
    (1, "(*$B.then_some($T).get_or_insert($T))"),
];

pub const OF_INTEGERS: Patterns = &[
    (1, "{T}::try_from($I).unwrap_or($T)"),
    (1, "$I.try_into().map_or($T, |x: {T}| x ^ $T)"),
    (1, "(|| $T.checked_sub($T)?.checked_mul($T))().unwrap_or({N})"),
    (1, "(|| Ok::<_, i64>(i8::try_from($I).or(Err($I as u8))? as {T}))().unwrap_or_else(|x| x as {T})"),
    (1, "({ $T }.cmp(&$T).then_with(|| { $T }.cmp(&$T).reverse()) as {T})"),
];

/// An array or a buffer of one sum type. Barriers never change how it may be used.
#[derive(Clone)]
pub struct Sums {
    /// Its element has only a name.
    memory: Memory,
    variants: Vec<Variant>,
}

#[derive(Clone)]
struct Variant {
    path: String,
    fields: Vec<Element>,
    has_braces: bool,
}

impl Variant {
    /// A value, a pattern or a declaration, from what stands for each field.
    fn around(&self, fields: impl IntoIterator<Item = Code>) -> Code {
        let label = |(at, field)| if self.has_braces { Code::fixed(format!("f{at}: $"), [field]) } else { field };
        let fields = Code::joined(fields.into_iter().enumerate().map(label).collect(), ", ");
        match self.has_braces {
            _ if self.fields.is_empty() => Code::text(&self.path),
            true => Code::fixed(format!("{} {{ $ }}", self.path), [fields]),
            false => Code::fixed(format!("{}($)", self.path), [fields]),
        }
    }

    fn construct(&self, mut scalar: impl FnMut(Scalar) -> Code) -> Code {
        self.around(self.fields.iter().map(|field| field.construct(&mut scalar)))
    }
}

impl Generator {
    fn payload(&mut self) -> Element {
        // Any width will do, so that fields of different widths overlap.
        let scalar =
            std::iter::repeat_with(|| Scalar::random(&mut self.rng)).find(|it| !matches!(it, Scalar::Size { .. }));
        let scalar = scalar.expect("endless");
        if self.one_in(6) { Element::Row(scalar, self.between(2..=3)) } else { Element::Scalar(scalar) }
    }

    /// The name and the variants of a type that is in use, or of a new one.
    fn sum_type(&mut self) -> (String, Vec<Variant>) {
        if let Some(sums) = self.recent(self.scope.sums.clone()).filter(|_| !self.one_in(3)) {
            return (sums.memory.element.type_name(), sums.variants);
        }
        if self.one_in(4) {
            let variants = ["Ok", "Err"].map(|path| Variant {
                path: path.into(),
                fields: vec![self.payload()],
                has_braces: false,
            });
            let [value, error] = variants.each_ref().map(|variant| variant.fields[0].type_name());
            return (format!("core::result::Result<{value}, {error}>"), variants.into());
        }
        let (name, repr) = (self.name('S'), self.pick(&["", "", "#[repr(C)]\n", "#[repr(i16)]\n"]));
        let (mut variants, mut lines) = (Vec::new(), String::new());
        for at in 0..self.between(2..=4) {
            let fields: Vec<_> = (0..self.between((at == 0).into()..=2)).map(|_| self.payload()).collect();
            let variant = Variant { path: format!("V{at}"), fields, has_braces: self.one_in(3) };
            let declared = variant.around(variant.fields.iter().map(|field| Code::text(field.type_name()))).marked();
            let discriminant =
                if repr.contains("i16") { format!(" = {}", 300 - 200 * at as i32) } else { String::new() };
            lines += &format!("{declared}{discriminant},\n");
            variants.push(Variant { path: format!("{name}::V{at}"), ..variant });
        }
        let attributes = "#[device]\n#[derive(Clone, Copy, PartialEq, PartialOrd, DeviceCopy)]";
        self.items.push(Code::statement(format!("{attributes}\n{repr}enum @{name} {{\n{lines}}}\n"), []));
        (name, variants)
    }

    /// A buffer of sums, which the work-items read, or share out to write.
    pub(super) fn sum_buffer(&mut self, is_written: bool) -> Parameter {
        let ((type_name, variants), name) = (self.sum_type(), self.name('m'));
        let (slots, owned) = (self.pick(&[1, 2, 5]), Access::Owned { rotation: 0, strided: self.one_in(4) });
        let (len, space, access) = match self.launch.style {
            _ if !is_written => (self.pick(&[5, 45, 3000]), Space::Global, Access::Read),
            Style::Task => (self.pick(&[2, 16, 160]), Space::Global, Access::Free),
            Style::Flat => (slots * self.launch.items(), Space::Shares, owned),
            Style::Grouped { .. } => (slots * self.launch.items(), Space::Regions, owned),
        };
        let choose = |rest, variant: &Variant| {
            Code::fixed("if d.flag() { $ } else { $ }", [variant.construct(random_scalar), rest])
        };
        let element = variants[1..].iter().fold(variants[0].construct(random_scalar), choose);
        let parameter = self.buffer_of(&name, &type_name, len, is_written, element);
        let memory = Memory { name, element: Element::Record(type_name, Vec::new()), len, slots, space, access };
        self.scope.sums.push(Sums { memory, variants });
        parameter
    }

    pub(super) fn private_sums(&mut self) -> Option<Code> {
        let ((type_name, variants), name, len) = (self.sum_type(), self.name('m'), self.pick(&[1, 2, 9]));
        let template = format!("let mut @{name}: [{type_name}; {len}] = [$; {len}];");
        let statement = Code::statement(template, [self.new_sum(&variants)]);
        let element = Element::Record(type_name, Vec::new());
        let memory = Memory { name, element, len, slots: 1, space: Space::Private, access: Access::Free };
        self.scope.sums.push(Sums { memory, variants });
        Some(statement)
    }

    fn new_sum(&mut self, variants: &[Variant]) -> Code {
        let [first, second] = [(); 2].map(|()| self.pick(variants).construct(|scalar| self.expression(scalar, 0)));
        if self.one_in(3) { first } else { Code::fixed("if $ { $ } else { $ }", [self.condition(), first, second]) }
    }

    /// Stores, copies, changes, compares or takes apart an element.
    pub(super) fn sum_statement(&mut self) -> Option<Code> {
        let Sums { memory, variants } = self.recent(self.scope.sums.clone())?;
        let is_alike = |other: &&Sums| other.memory.element.type_name() == memory.element.type_name();
        let other = self.pick(&self.scope.sums.iter().filter(is_alike).map(|it| it.memory.clone()).collect::<Vec<_>>());
        let place = self.element(&memory);
        Some(match self.between(if memory.access.can_write() { 0 } else { 4 }..=7) {
            0 | 1 => Code::statement("$ = $;", [place, self.new_sum(&variants)]),
            2 => Code::statement("$ = $;", [place, self.element(&other)]),
            3 => {
                let changed = self.pick(&variants);
                let (pattern, fields) = self.open(&changed, "*");
                let updates =
                    fields.into_iter().map(|field| self.write(Code::text(field.text), field.scalar)).collect();
                let parts = [place, pattern, Code::block(updates), self.new_sum(&variants)];
                Code::statement("match &mut $ {\n$ => {\n$}\nx => *x = $,\n}", parts)
            }
            4 => {
                let template = format!("$ {} $", self.pick(&["==", "!=", "<", ">="]));
                let comparison = Code::fixed(template, [place, self.element(&other)]);
                self.bind(comparison, Variable::new("", Scalar::Bool))
            }
            _ => {
                let scalar = self.scalar();
                let arms = variants.iter().map(|variant| self.arm(variant, scalar)).collect();
                self.bind(Code::fixed("match $ {\n$}", [place, Code::joined(arms, "")]), Variable::new("", scalar))
            }
        })
    }

    /// A pattern for `variant`, and a scalar of each field that it binds. `star` follows a reference, if it binds
    /// those.
    fn open(&mut self, variant: &Variant, star: &str) -> (Code, Vec<Variable>) {
        let names: Vec<_> = variant.fields.iter().map(|_| self.name('v')).collect();
        let scalar = |(name, field): (&String, &Element)| match *field {
            Element::Row(scalar, len) => Variable::new(&format!("{name}[{}]", self.between(0..=len - 1)), scalar),
            Element::Scalar(scalar) => Variable::new(&format!("({star}{name})"), scalar),
            Element::Record(..) => unreachable!("a payload is no struct"),
        };
        let scalars = names.iter().zip(&variant.fields).map(scalar).collect();
        (variant.around(names.iter().map(|name| Code::text(format!("@{name}")))), scalars)
    }

    /// An arm whose value depends on each field.
    fn arm(&mut self, variant: &Variant, scalar: Scalar) -> Code {
        let (pattern, fields) = self.open(variant, "");
        let mix = |all, field: Variable| combine(all, convert(Code::text(field.text), field.scalar, scalar), scalar);
        Code::fixed("$ => $,\n", [pattern, fields.into_iter().fold(self.expression(scalar, 0), mix)])
    }
}

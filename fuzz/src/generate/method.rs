//! The user's own methods, under the names of standard ones.
//!
//! Each method adds the ways to call it to the generator's patterns, so that any later expression may hold a call.
//! rustc looks for a method at the receiver's own type first, and only then borrows or dereferences it. So a
//! receiver of exactly the declared form reaches the user's method, unless a standard one takes that form too.

use super::expression::combine;
use super::{Generator, Scope, Variable};
use crate::code::Code;
use crate::scalar::Scalar;

/// Names that none of the types below has, so every form of call reaches the user's method.
const FOREIGN: [&str; 14] = [
    "unwrap",
    "unwrap_or",
    "is_some",
    "expect",
    "rev",
    "zip",
    "step_by",
    "enumerate",
    "copied",
    "count",
    "next",
    "add",
    "neg",
    "index",
];
/// Standard methods with the signature `(self, Self) -> Self`.
const BINARY: [&str; 4] = ["wrapping_add", "wrapping_sub", "wrapping_mul", "saturating_add"];
/// Standard methods with the signature `(self) -> Self`.
const INTEGER_UNARY: [&str; 3] = ["reverse_bits", "swap_bytes", "wrapping_neg"];
const FLOAT_UNARY: [&str; 4] = ["abs", "floor", "round", "trunc"];
/// Methods of slices. An array comes to them last, after the user's.
const SLICE: [&str; 9] = ["first", "last", "get", "contains", "reverse", "len", "iter", "swap", "fill"];
/// So many of [`SLICE`] are never called on buffers, where the user's method could get in the way.
const UNUSED_ON_BUFFERS: usize = 5;
/// Methods of the prelude's traits that take `&self`.
const BY_REFERENCE: [&str; 6] = ["clone", "eq", "ne", "lt", "cmp", "partial_cmp"];
/// Those that take `self`. References have them too.
const BY_VALUE: [&str; 4] = ["min", "max", "clamp", "into"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Receiver {
    Value,
    Shared,
    Mutable,
}

impl Receiver {
    fn borrow(self) -> &'static str {
        match self {
            Self::Value => "",
            Self::Shared => "&",
            Self::Mutable => "&mut ",
        }
    }
}

/// The type that gets the method.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    Number,
    Struct,
    Array,
    Slice,
}

/// Which calls of a method are valid Rust.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Calls {
    /// With any receiver. Some may reach a standard method of the same signature.
    Any,
    /// With a receiver of the declared form, or by path.
    Exact,
    ByPath,
}

struct Method {
    name: &'static str,
    owner: Owner,
    receiver: Receiver,
    calls: Calls,
    is_inherent: bool,
    has_argument: bool,
    /// The type of the argument, of the result, and of the numbers in the owner.
    scalar: Scalar,
    type_name: String,
    /// The pattern that makes a value of the owner, or the array behind a slice.
    value: String,
    /// Leads from such a value to one of its numbers.
    part: String,
}

impl Generator {
    /// Defines a method on a number, an array, a slice, or the struct `record` that holds one `field`.
    pub(super) fn method(&mut self, record: &str, field: Scalar) {
        let method = self.random_method(record, field);
        if self.method_names.contains(&method.name) {
            return;
        }
        self.method_names.push(method.name);
        let id = self.name('T');
        let item = if method.is_inherent { self.inherent(&method, &id) } else { self.in_trait(&method, &id) };
        self.items.push(item);

        let exact = method.receiver.borrow();
        let borrows = match method.calls {
            Calls::Any if method.receiver == Receiver::Mutable => vec!["", "&mut "],
            Calls::Any => vec!["", "&", "&&", "&mut "],
            Calls::Exact => vec![exact],
            Calls::ByPath => Vec::new(),
        };
        let Method { name, scalar, .. } = method;
        let (argument, comma) = if method.has_argument { ("$T", ", ") } else { ("", "") };
        let mut calls: Vec<String> = borrows.iter().map(|borrow| format!("({borrow}#).{name}({argument})")).collect();
        let path = if method.is_inherent { record } else { &id };
        calls.push(format!("{path}::{name}({exact}#{comma}{argument})"));
        if !method.is_inherent && self.one_in(2) {
            calls.push(format!("{}({exact}#{comma}{argument})", self.generic_caller(&method, &id)));
        }
        let mut patterns: Vec<String> = calls.iter().map(|call| method.with_receiver(call)).collect();
        if method.receiver == Receiver::Value && method.has_argument && method.calls != Calls::ByPath {
            let Method { value, part, .. } = &method;
            patterns.push(format!("({{ let mut x = {value}; x.{name}({{ x{part} = $T; $T }}) }})"));
        }
        self.add_patterns(scalar, &id, patterns);
    }

    fn random_method(&mut self, record: &str, field: Scalar) -> Method {
        let owner = self.weighted(&[(3, Owner::Number), (4, Owner::Struct), (2, Owner::Array), (1, Owner::Slice)]);
        let scalar = if owner == Owner::Struct { field } else { self.scalar_where(|own| own != Scalar::Bool) };
        let is_inherent = owner == Owner::Struct && !self.one_in(3);
        let receivers = [Receiver::Shared, Receiver::Mutable, Receiver::Value, Receiver::Value];
        let mut receiver = self.pick(if owner == Owner::Slice { &receivers[..2] } else { &receivers });
        let mut has_argument = !self.one_in(3);
        let (name, calls) = match (owner, self.between(0..=5)) {
            (_, 0) => (self.pick(&FOREIGN), Calls::Any),
            (Owner::Slice, _) => {
                let name = self.pick(&SLICE[..UNUSED_ON_BUFFERS]);
                let standard = if name == "reverse" { Receiver::Mutable } else { Receiver::Shared };
                (name, if receiver == standard { Calls::ByPath } else { Calls::Exact })
            }
            (_, 1) => {
                let is_ambiguous = !is_inherent && receiver == Receiver::Shared;
                (self.pick(&BY_REFERENCE), if is_ambiguous { Calls::ByPath } else { Calls::Exact })
            }
            (_, 2) if is_inherent => (self.pick(&BY_VALUE), Calls::Exact),
            (_, 2) => {
                // By value, it would make every other call of that name ambiguous.
                receiver = self.pick(&receivers[..2]);
                (self.pick(&BY_VALUE), Calls::ByPath)
            }
            (Owner::Number, _) => {
                has_argument &= scalar.is_integer();
                let unary: &[&str] = if scalar.is_float() { &FLOAT_UNARY } else { &INTEGER_UNARY };
                (self.pick(if has_argument { &BINARY } else { unary }), Calls::Any)
            }
            (Owner::Array, _) => (self.pick(&SLICE), Calls::Any),
            (Owner::Struct, _) => (self.pick(&[&SLICE[..], &BINARY, &FLOAT_UNARY, &["exp"]].concat()), Calls::Any),
        };
        // No array that the kernel calls methods of has this length.
        let len = if self.launch.group_items() == 5 { 6 } else { 5 };
        let array = format!("[$T, {}$T]", format!("{}, ", scalar.plain(true)).repeat(len - 2));
        let element = format!("[{}]", self.pick(&[0, len - 1]));
        let (type_name, value, part) = match owner {
            // A copy, since an argument may assign the variable that a receiver would borrow.
            Owner::Number => (scalar.to_string(), "({ $T })".into(), String::new()),
            Owner::Struct => (record.into(), format!("{record}($T)"), ".0".into()),
            Owner::Array => (format!("[{scalar}; {len}]"), array, element),
            Owner::Slice => (format!("[{scalar}]"), array, element),
        };
        Method { name, owner, receiver, calls, is_inherent, has_argument, scalar, type_name, value, part }
    }

    fn inherent(&mut self, method: &Method, id: &str) -> Code {
        let is_const = self.one_in(3);
        let function = self.definition(method, &method.own_number(), is_const);
        let qualifier = if is_const { "const " } else { "" };
        Code::statement(format!("// @{id}\n#[device]\nimpl {} {{\n{qualifier}$}}\n", method.type_name), [function])
    }

    /// A trait and its one implementation. The method is either required, or a default one over a getter.
    fn in_trait(&mut self, method: &Method, id: &str) -> Code {
        let Method { scalar, type_name, .. } = method;
        let bound = if method.owner == Owner::Slice { "" } else { ": Copy" };
        let frame = format!(
            "#[device]\ntrait @{id}<A>{bound} {{\n$}}\n\n#[device]\nimpl {id}<{scalar}> for {type_name} {{\n$}}\n"
        );
        if self.one_in(3) {
            let getter = self.name('h');
            let default = self.definition(method, &format!("self.{getter}()"), false);
            let declared = Code::fixed(format!("fn @{getter}(&self) -> {scalar};\n$"), [default]);
            let defined = format!("fn {getter}(&self) -> {scalar} {{ (*self){} }}\n", method.part);
            return Code::statement(frame, [declared, Code::text(defined)]);
        }
        let declared = Code::text(format!("{};\n", method.signature("_", "A")));
        Code::statement(frame, [declared, self.definition(method, &method.own_number(), false)])
    }

    /// The method, with a body over `own` that no standard method has.
    fn definition(&mut self, method: &Method, own: &str, is_const: bool) -> Code {
        let (scalar, argument) = (method.scalar, self.name('v'));
        let inputs: Vec<&str> = [own].into_iter().chain(method.has_argument.then_some(&*argument)).collect();
        let term = self.function_of(&inputs, scalar, (!is_const).into());
        let constant = Code::text(format!("{}{scalar}", self.between(2..=99)));
        let mut body = combine(combine(Code::text(own), constant, scalar), term, scalar);
        if method.receiver == Receiver::Mutable && own == method.own_number() {
            body = Code::fixed(format!("{own} = $;\n$"), [body, self.function_of(&inputs, scalar, 0)]);
        }
        let signature = method.signature(&format!("@{argument}"), &scalar.to_string());
        Code::fixed(format!("{signature} {{\n$\n}}\n"), [body])
    }

    /// An expression that reads only `inputs`, which have the type `scalar` too.
    pub(super) fn function_of(&mut self, inputs: &[&str], scalar: Scalar, depth: u32) -> Code {
        self.nested(|this| {
            let variables = inputs.iter().map(|input| Variable::new(input, scalar)).collect();
            this.scope = Scope { variables, is_portable: true, is_in_method: true, ..Scope::default() };
            this.expression(scalar, depth)
        })
    }

    /// Defines a helper that knows the owner only by the trait `id`, and gives its name.
    fn generic_caller(&mut self, method: &Method, id: &str) -> String {
        let (helper, Method { name, scalar, .. }) = (self.name('h'), method);
        let (parameter, argument) =
            if method.has_argument { (format!(", b: {scalar}"), "b") } else { (String::new(), "") };
        let (generics, owner) = match method.owner {
            Owner::Slice => (String::new(), method.type_name.as_str()),
            _ => (format!("<R: {id}<{scalar}>>"), "R"),
        };
        let body = if method.owner == Owner::Slice || method.calls == Calls::ByPath {
            format!("<{owner} as {id}<{scalar}>>::{name}(a, {argument})")
        } else {
            format!("a.{name}({argument})")
        };
        let signature =
            format!("fn @{helper}{generics}(a: {}{owner}{parameter}) -> {scalar}", method.receiver.borrow());
        self.items.push(Code::statement(format!("#[device]\n{signature} {{\n{body}\n}}\n"), []));
        helper
    }
}

impl Method {
    fn signature(&self, argument: &str, argument_type: &str) -> String {
        let parameter = if self.has_argument { format!(", {argument}: {argument_type}") } else { String::new() };
        format!("fn {}({}self{parameter}) -> {}", self.name, self.receiver.borrow(), self.scalar)
    }

    fn own_number(&self) -> String {
        format!("{}{}", if self.receiver == Receiver::Value { "self" } else { "(*self)" }, self.part)
    }

    /// The pattern for `call`, in which `#` stands for the receiver. What `&mut self` changes is in its result.
    fn with_receiver(&self, call: &str) -> String {
        let Self { value, part, .. } = self;
        let whole = if self.owner == Owner::Slice { "[..]" } else { "" };
        if self.receiver != Receiver::Mutable {
            return call.replace('#', &format!("{value}{whole}"));
        }
        let (call, operator) =
            (call.replace('#', &format!("x{whole}")), if self.scalar.is_float() { '+' } else { '^' });
        format!("({{ let mut x = {value}; {call} {operator} x{part} }})")
    }
}

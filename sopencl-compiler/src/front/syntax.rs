//! A function's syntax tree, as the constant that the macros write.
//!
//! Names are already resolved: variables and labels are numbers. What only rustc knows, such as a literal's type, a
//! constant's value or the function that a call reaches, is in a numbered [`Slot`](super::Slot).

use crate::Site;
pub use crate::interface::signature::Listing;
use crate::interface::types::Scalar;

pub type VariableId = usize;
pub type Label = usize;
pub type SlotId = usize;
type Child = &'static Expr;

pub struct Syntax {
    pub name: &'static str,
    /// The first is the line of the function's name.
    pub sites: &'static [Site],
    pub module: &'static str,
    pub listing: Listing,
    pub edition: Edition,
    /// The positions of the parameters whose closures are only `FnOnce`. The result counts as one after the last.
    pub called_once: &'static [usize],
    /// Whether its signature has a type that it knows only as a closure or an iterator.
    pub has_opaque: bool,
    pub variables: &'static [&'static str],
    pub params: &'static [Pattern],
    pub body: Expr,
}

/// That of the user's crate. It decides when temporaries are dropped.
#[derive(Clone, Copy, PartialEq)]
pub enum Edition {
    Of2021,
    Of2024,
}

/// An index into [`Syntax::sites`], and what stands there.
pub struct Expr(pub usize, pub Kind);

/// An operator or an index has a slot only where its operands may be of the user's own types.
pub enum Kind {
    Literal(Literal, TypeOf),
    /// With its name, for messages.
    Constant(SlotId, &'static str),
    Variable(VariableId),
    Tuple(&'static [Expr]),
    Array(&'static [Expr]),
    /// With the type of the whole array.
    Repeat(Child, SlotId),
    /// Its type, its variant, the fields that are given, and the base that has the others.
    Struct(SlotId, Which, &'static [(&'static str, Expr)], Option<Child>),
    Present(Child),
    Range {
        start: Option<Child>,
        end: Option<Child>,
        inclusive: bool,
    },
    Closure(&'static Closure),

    Field(Child, &'static str),
    /// The slot is for `Index`, and the next for `IndexMut`.
    Index(Child, Child, Option<SlotId>),
    Deref(Child),
    Borrow {
        place: Child,
        mutable: bool,
    },

    Negate(Child, Option<SlotId>),
    Not(Child, Option<SlotId>),
    Binary(BinaryOp, Child, Child, Option<SlotId>),
    Compare(Comparison, Child, Child, Option<SlotId>),
    And(Child, Child),
    Or(Child, Child),
    Cast(Child, TypeOf),
    /// Where the source spells a type, to which references are coerced.
    Coerce(Child, SlotId),

    /// A function or an associated function.
    Call(SlotId, &'static [Expr]),
    CallClosure(Child, &'static [Expr]),
    /// `receiver.name(..)`, with the receiver as the first argument.
    Method(&'static str, &'static [Expr], SlotId),
    /// The same for a result that is only printed, so that the standard library's method needs no hardware.
    Unbuilt(&'static str, &'static [Expr], SlotId),
    Text,

    /// `let`, or a destructuring assignment.
    Bind(&'static Pattern, Child),
    /// With the block that diverges if the value does not match.
    LetElse(&'static Pattern, Child, Child),
    /// `let` without a value.
    Declare(&'static [VariableId]),
    /// `#[local] let`, with its type.
    Local(VariableId, SlotId),
    Assign(Child, Child),
    Update(BinaryOp, Child, Child, Option<SlotId>),

    /// Gives the value of the last.
    Block(&'static [Expr]),
    /// `let` as a condition.
    Matches(&'static Pattern, Child),
    If(Child, Child, Child),
    Match(Child, &'static [Arm]),
    Loop(&'static Loop),
    Labelled(Label, Child),
    /// Also `continue`, which leaves a loop's labelled body, and `return`, which leaves a function's.
    Break(Label, Child),
    /// `?`, with the function's label. The slot has the function's result, and the next the error's conversion.
    Try(Child, Label, SlotId),
    /// An assertion: the condition under which it fails, what is evaluated then, and the message.
    FailIf(Child, Child, &'static str),
    Panic(&'static str),
}

#[derive(Clone, Copy)]
pub enum Literal {
    /// In two's complement.
    Int(u128),
    /// Its bits in each format.
    Float(u32, u64),
}

#[derive(Clone, Copy)]
pub enum TypeOf {
    Named(Scalar),
    Inferred(SlotId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

pub struct Closure {
    pub is_move: bool,
    pub captures: &'static [Capture],
    pub params: &'static [Pattern],
    pub body: Expr,
}

/// A variable from outside that a closure names.
pub struct Capture {
    pub variable: VariableId,
    pub is_mutable: bool,
}

pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Expr,
}

pub struct Loop {
    pub label: Label,
    pub unroll: UnrollHint,
    /// The argument of `#[ii]`.
    pub ii: Option<SlotId>,
    pub head: Head,
    pub body: Expr,
}

#[derive(Clone, Copy)]
pub enum UnrollHint {
    Auto,
    Full,
    By(SlotId),
}

pub enum Head {
    Forever,
    While(Expr),
    For(Pattern, Expr),
}

pub enum Pattern {
    Wild,
    Binding(VariableId, BindingMode),
    /// `name @ pattern`.
    Both(&'static Pattern, &'static Pattern),
    /// `pattern: T`, where `T` may hold references, to which those of the value are coerced.
    Typed(SlotId, &'static Pattern),
    /// A place on the left of a destructuring assignment.
    Place(Expr),
    Equals(Bound),
    Range {
        start: Option<Bound>,
        end: Option<Bound>,
        inclusive: bool,
    },
    Reference(&'static Pattern),
    Absent,
    /// Braces or parentheses after a path, which may name a variant. It holds a `Struct` or a `List`.
    Named(Which, &'static Pattern),
    Struct(&'static [(&'static str, Pattern)]),
    /// A tuple, the fields of a tuple struct or a variant, an array or a slice.
    List {
        before: &'static [Pattern],
        rest: Option<&'static Pattern>,
        after: &'static [Pattern],
    },
    Or(&'static [Pattern]),
}

/// Which variant a path names, if its type is an enum.
#[derive(Clone, Copy)]
pub enum Which {
    /// The only one that has values, since the pattern cannot fail.
    Sole,
    /// Nothing says, so the type must leave no choice.
    Implied,
    /// rustc has checked that it is this variant of `Result`.
    Standard(&'static str),
    Tested(SlotId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BindingMode {
    Value,
    Mutable,
    Reference,
}

#[derive(Clone, Copy)]
pub enum Bound {
    Literal(Literal),
    Constant(SlotId),
}

//! The operators, with every edge case. All are total, so any may run on a path not taken.

/// A pure function on words of 1 to 64 bits.
///
/// Operands and the result share one width unless a variant says otherwise. A float is a word whose width tells
/// its [`Format`](super::Format). Float arithmetic rounds to nearest even, keeps subnormals, and gives the positive
/// canonical NaN. The formats below 32 bits have only sums, products, quotients, comparisons and `FloatConvert`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operator {
    Not,
    And,
    Or,
    Xor,
    Add,
    Sub,
    /// The low bits of the product. Operands and result have any widths; operands extend with zeros.
    Mul,
    /// As `Mul`, but operands extend with their sign.
    MulSigned,
    /// Division by zero gives all ones.
    Div,
    /// Division by zero gives the dividend.
    Rem,
    /// Rounds toward zero. `MIN / -1` gives `MIN`; division by zero gives -1, or 1 for a negative dividend.
    DivSigned,
    /// Takes the dividend's sign. Division by zero gives the dividend.
    RemSigned,
    /// The distance has any width and is not masked: bits shifted past the end are lost.
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    /// One bit.
    Equal,
    /// One bit.
    Less,
    /// One bit.
    LessSigned,
    /// `[condition, if_set, if_clear]`; the condition is one bit.
    Select,
    /// The result's width of bits from `low` up. The operand extends with zeros, so `low: 0` resizes.
    Bits {
        low: u8,
    },
    /// To a wider result.
    SignExtend,
    /// `[low, high]`, of any widths that add up to the result's.
    Concat,
    ReverseBits,
    /// The result has any width that holds the operand's width.
    CountOnes,
    /// The result has any width that holds the operand's width.
    LeadingZeros,

    FloatAdd,
    /// `|a| + |b|`.
    FloatAddMagnitudes,
    FloatSub,
    FloatMul,
    FloatDiv,
    FloatSqrt,
    /// `a * b + c`, rounded once.
    FloatMulAdd,
    /// To a whole number in the same format.
    FloatRound(Rounding),
    /// One bit; false if either is NaN, and zeros of both signs are equal.
    FloatEqual,
    FloatLess,
    FloatLessEqual,
    /// Gives the other operand where one is NaN, and puts -0 below +0.
    FloatMin,
    FloatMax,
    /// Between two formats.
    FloatConvert,
    /// To an integer of any width, as Rust's `as`: toward zero, saturating, and NaN gives zero.
    FloatToInt {
        signed: bool,
    },
    /// From an integer of any width.
    IntToFloat {
        signed: bool,
    },
}

impl Operator {
    /// Whether it only cuts, extends or joins words.
    pub fn is_wiring(self) -> bool {
        matches!(self, Self::Bits { .. } | Self::SignExtend | Self::Concat)
    }

    /// Whether it takes or gives a float.
    pub fn is_float(self) -> bool {
        self >= Self::FloatAdd
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Rounding {
    Floor,
    Ceil,
    Trunc,
    /// To nearest, ties away from zero.
    Round,
    TiesEven,
}

/// An indivisible update of a word in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Atomic {
    Add,
    Sub,
    Min {
        signed: bool,
    },
    Max {
        signed: bool,
    },
    And,
    Or,
    Xor,
    Exchange,
    /// Takes two operands: `[expected, new]`.
    CompareExchange,
}

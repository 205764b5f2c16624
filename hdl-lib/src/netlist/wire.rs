//! Operators on nets. Each folds the constants it can see, so general builders specialise themselves.

use super::{Binary, Builder, Net, Op};
use std::ops;

/// A net of a [`Builder`], with its width.
#[derive(Clone, Copy)]
pub struct Wire<'h> {
    pub(super) hw: &'h Builder,
    pub(super) net: Net,
    pub(super) width: u32,
}

impl<'h> Wire<'h> {
    pub fn builder(self) -> &'h Builder {
        self.hw
    }

    pub fn width(self) -> u32 {
        self.width
    }

    pub fn as_constant(self) -> Option<u64> {
        match self.hw.netlist.borrow().nodes[self.net].op {
            Op::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// Whether both are one net, or equal constants.
    pub fn is_same(self, other: Self) -> bool {
        let constant = |wire: Self| Some((wire.as_constant()?, wire.width));
        self.net == other.net || constant(self).is_some() && constant(self) == constant(other)
    }

    /// Names the net, unless it has a name.
    pub fn named(self, name: &str) -> Self {
        self.hw.netlist.borrow_mut().nodes[self.net].name.get_or_insert_with(|| name.into());
        self
    }

    /// Names the net, whatever it was called.
    pub fn renamed(self, name: &str) -> Self {
        self.hw.netlist.borrow_mut().nodes[self.net].name = Some(name.into());
        self
    }

    /// Makes this a replica, if it is a register: see [`Op::Register`].
    pub fn kept_apart(self) -> Self {
        if let Op::Register { is_replica, .. } = &mut self.hw.netlist.borrow_mut().nodes[self.net].op {
            *is_replica = true;
        }
        self
    }

    /// A constant of this wire's width.
    pub fn like(self, bits: u64) -> Self {
        self.hw.constant(bits, self.width)
    }

    /// `width` bits from `low` up.
    pub fn slice(self, low: u32, width: u32) -> Self {
        assert!(low + width <= self.width, "bits {low}+{width} of {}", self.width);
        if width == self.width {
            return self;
        }
        let op = self.hw.netlist.borrow().nodes[self.net].op.clone();
        match op {
            Op::Constant(bits) => return self.hw.constant(bits.unbounded_shr(low), width),
            Op::Slice { of, low: base } => return self.hw.wire(of).slice(base + low, width),
            Op::Concat(parts) => {
                let mut base = 0;
                for part in parts.into_iter().map(|net| self.hw.wire(net)) {
                    if base <= low && low + width <= base + part.width {
                        return part.slice(low - base, width);
                    }
                    base += part.width;
                }
            }
            _ => {}
        }
        self.hw.node(Op::Slice { of: self.net, low }, width)
    }

    pub fn bit(self, index: u32) -> Self {
        self.slice(index, 1)
    }

    pub fn top_bit(self) -> Self {
        self.bit(self.width - 1)
    }

    /// All bits from `low` up.
    pub fn above(self, low: u32) -> Self {
        self.slice(low, self.width - low)
    }

    /// Consecutive fields from bit 0 up: the inverse of [`Builder::concat`].
    pub fn split(self, widths: impl IntoIterator<Item = u32>) -> Vec<Self> {
        let mut low = 0;
        let field = |width: u32| {
            low += width;
            self.slice(low - width, width)
        };
        widths.into_iter().map(field).collect()
    }

    /// Truncates or extends with zeros.
    pub fn resize(self, width: u32) -> Self {
        match width.checked_sub(self.width) {
            Some(extra) => self.hw.concat([self, self.hw.constant(0, extra)]),
            None => self.slice(0, width),
        }
    }

    /// Truncates or extends with the top bit.
    pub fn resize_signed(self, width: u32) -> Self {
        match width.checked_sub(self.width) {
            Some(extra) => self.hw.concat([self, self.top_bit().spread(extra)]),
            None => self.slice(0, width),
        }
    }

    /// This bit, `width` times.
    pub fn spread(self, width: u32) -> Self {
        let zeros = self.hw.constant(0, width);
        self.mux(!zeros, zeros)
    }

    /// Chooses by this bit.
    pub fn mux(self, if_set: Self, if_clear: Self) -> Self {
        assert_eq!((self.width, if_set.width), (1, if_clear.width), "mux operands of other widths");
        match (self.as_constant(), if_set.as_constant(), if_clear.as_constant()) {
            (Some(0), ..) => if_clear,
            (Some(_), ..) => if_set,
            (_, Some(a), Some(b)) if a == b => if_set,
            _ if if_set.net == if_clear.net => if_set,
            (_, _, Some(0)) if if_set.width == 1 => self & if_set,
            (_, Some(1), _) if if_set.width == 1 => self | if_clear,
            _ => self.hw.node(Op::Mux([self.net, if_set.net, if_clear.net]), if_set.width),
        }
    }

    /// The choice at this index; an index past the end gives any of them.
    pub fn pick(self, choices: &[Self]) -> Self {
        let mut level = choices.to_vec();
        for index in 0..self.width {
            let bit = self.bit(index);
            level = level.chunks(2).map(|pair| pair.get(1).map_or(pair[0], |&odd| bit.mux(odd, pair[0]))).collect();
        }
        level[0]
    }

    pub fn equals(self, other: Self) -> Self {
        self.binary(Binary::Equal, other, 1)
    }

    pub fn is(self, bits: u64) -> Self {
        if bits > crate::mask(self.width) { self.hw.bit(false) } else { self.equals(self.like(bits)) }
    }

    pub fn any_set(self) -> Self {
        if self.width == 1 { self } else { !self.is(0) }
    }

    pub fn less(self, other: Self) -> Self {
        self.binary(Binary::Less, other, 1)
    }

    pub fn less_signed(self, other: Self) -> Self {
        let biased = |wire: Self| self.hw.concat([wire.slice(0, wire.width - 1), !wire.top_bit()]);
        biased(self).less(biased(other))
    }

    /// The low `width` bits, at most 64, of the unsigned product.
    pub fn times(self, other: Self, width: u32) -> Self {
        assert!(width.max(self.width).max(other.width) <= 64, "a product wider than 64 bits");
        self.binary(Binary::Mul, other, width)
    }

    /// The product of two signed words that one DSP block takes, in twice the width of the wider.
    pub fn times_signed(self, other: Self) -> Self {
        let half = self.width.max(other.width);
        assert!(half <= crate::target::SIGNED_DSP_BITS, "a signed product of more than one DSP block");
        self.resize_signed(half).binary(Binary::MulSigned, other.resize_signed(half), 2 * half)
    }

    pub fn shift_right_signed(self, distance: Self) -> Self {
        match distance.as_constant() {
            Some(bits) => self.above(bits.min(u64::from(self.width) - 1) as u32).resize_signed(self.width),
            None => self.binary(Binary::ShiftRightSigned, distance, self.width),
        }
    }

    /// This value `cycles` later, through registers without reset.
    pub fn delayed(self, cycles: u32) -> Self {
        if self.as_constant().is_some() {
            return self;
        }
        let register = |wire: Self, _| {
            self.hw.node(Op::Register { next: wire.net, enable: None, reset: None, is_replica: false }, self.width)
        };
        (0..cycles).fold(self, register)
    }

    /// This value `cycles` later, through registers that reset to zero.
    pub fn delayed_state(self, cycles: u32) -> Self {
        let register = |wire: Self, _| {
            self.hw.node(Op::Register { next: wire.net, enable: None, reset: Some(0), is_replica: false }, self.width)
        };
        (0..cycles).fold(self, register)
    }

    fn binary(self, op: Binary, other: Self, width: u32) -> Self {
        use Binary::{Add, And, Less, Mul, Or, ShiftLeft, ShiftRight, ShiftRightSigned, Sub, Xor};
        match op {
            Mul => {}
            ShiftLeft | ShiftRight | ShiftRightSigned => assert!(other.width <= 32, "a distance wider than 32 bits"),
            _ => assert_eq!(self.width, other.width, "{op:?} on two widths"),
        }
        let is_ones = |bits: u64| width <= 64 && bits == crate::mask(width);
        match (op, self.as_constant(), other.as_constant()) {
            (_, Some(a), Some(b)) if (1..=64).contains(&width) => self.hw.constant(op.evaluate(a, b, width), width),
            (And | Mul, Some(0), _) | (And | Mul | Less, _, Some(0)) => self.hw.constant(0, width),
            (Less, Some(a), _) if self.width <= 64 && a == crate::mask(self.width) => self.hw.bit(false),
            (Less, Some(0), _) => other.any_set(),
            (Or | Xor | Add, Some(0), _) => other,
            (Or | Xor | Add | Sub, _, Some(0)) => self,
            (And, Some(a), _) if is_ones(a) => other,
            (And, _, Some(b)) if is_ones(b) => self,
            (Or, Some(a), _) if is_ones(a) => self,
            (Or, _, Some(b)) if is_ones(b) => other,
            _ => self.hw.node(Op::Binary(op, self.net, other.net), width),
        }
    }
}

impl ops::Not for Wire<'_> {
    type Output = Self;
    fn not(self) -> Self {
        let op = self.hw.netlist.borrow().nodes[self.net].op.clone();
        match op {
            Op::Constant(bits) if self.width <= 64 => self.like(!bits),
            Op::Not(inner) => self.hw.wire(inner),
            _ => self.hw.node(Op::Not(self.net), self.width),
        }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident),*) => {$(
        impl ops::$trait for Wire<'_> {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                self.binary(Binary::$op, other, self.width)
            }
        }

        impl ops::$trait<u64> for Wire<'_> {
            type Output = Self;
            fn $method(self, bits: u64) -> Self {
                self.binary(Binary::$op, self.like(bits), self.width)
            }
        }
    )*};
}
operators!(BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Add add Add, Sub sub Sub);

impl ops::Shl<u32> for Wire<'_> {
    type Output = Self;
    fn shl(self, distance: u32) -> Self {
        let distance = distance.min(self.width);
        self.hw.concat([self.hw.constant(0, distance), self.resize(self.width.saturating_sub(distance))])
    }
}

impl ops::Shr<u32> for Wire<'_> {
    type Output = Self;
    fn shr(self, distance: u32) -> Self {
        self.above(distance.min(self.width)).resize(self.width)
    }
}

impl ops::Shl for Wire<'_> {
    type Output = Self;
    fn shl(self, distance: Self) -> Self {
        match distance.as_constant() {
            Some(bits) => self << bits as u32,
            None => self.binary(Binary::ShiftLeft, distance, self.width),
        }
    }
}

impl ops::Shr for Wire<'_> {
    type Output = Self;
    fn shr(self, distance: Self) -> Self {
        match distance.as_constant() {
            Some(bits) => self >> bits as u32,
            None => self.binary(Binary::ShiftRight, distance, self.width),
        }
    }
}

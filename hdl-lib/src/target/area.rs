//! What a design takes of a device.

use std::{fmt, iter, ops};

/// An amount of a [`Target`](super::Target)'s resources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Area {
    /// Lookup tables, with those that serve as distributed RAM or as shift registers.
    pub luts: u32,
    /// One-bit registers.
    pub flip_flops: u32,
    /// Hard multipliers.
    pub dsps: u32,
    /// Blocks of 18 Kbit.
    pub block_rams: u32,
}

impl Area {
    const NONE: Self = Self { luts: 0, flip_flops: 0, dsps: 0, block_rams: 0 };

    /// Whether no resource exceeds that of `budget`.
    pub fn fits(self, budget: Self) -> bool {
        iter::zip(self.amounts(), budget.amounts()).all(|(used, allowed)| used <= allowed)
    }

    #[doc(hidden)]
    pub fn amounts(self) -> [u32; 4] {
        [self.luts, self.flip_flops, self.dsps, self.block_rams]
    }

    pub(crate) fn times(self, count: u32) -> Self {
        let [luts, flip_flops, dsps, block_rams] = self.amounts().map(|amount| amount * count);
        Self { luts, flip_flops, dsps, block_rams }
    }

    pub(crate) const fn luts(luts: u32) -> Self {
        Self { luts, ..Self::NONE }
    }

    pub(crate) const fn flip_flops(flip_flops: u32) -> Self {
        Self { flip_flops, ..Self::NONE }
    }

    pub(crate) const fn dsps(dsps: u32) -> Self {
        Self { dsps, ..Self::NONE }
    }

    pub(crate) const fn block_rams(block_rams: u32) -> Self {
        Self { block_rams, ..Self::NONE }
    }
}

impl ops::Add for Area {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self {
            luts: self.luts + other.luts,
            flip_flops: self.flip_flops + other.flip_flops,
            dsps: self.dsps + other.dsps,
            block_rams: self.block_rams + other.block_rams,
        }
    }
}

impl iter::Sum for Area {
    fn sum<I: Iterator<Item = Self>>(areas: I) -> Self {
        areas.fold(Self::NONE, ops::Add::add)
    }
}

impl fmt::Display for Area {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { luts, flip_flops, dsps, block_rams } = self;
        write!(f, "{luts} LUTs, {flip_flops} flip-flops, {dsps} DSPs, {block_rams} block RAMs of 18 Kbit")
    }
}

//! Tells when two accesses are surely a constant distance apart, so that one may stand in for the other.
//!
//! Index arithmetic wraps, so [`Affines::low_words`] knows an index only modulo 2³². That shows that two indices
//! differ, but not that they are equal: `x[i]` and `x[i + (1 << 32)]` have the same low word. Both can even be in
//! range, since an index counts words and a buffer's element may have many.
//!
//! The invariant is that a form from [`Indices::form`] holds modulo a power of two that exceeds the memory's length in
//! words by at least 65,536. A launch refuses buffers of more than 2³² − 65,536 elements, and the modulus is 2³² times
//! the words in an element, rounded up to a power of two.
//!
//! So two accesses that are in range and have equal forms are to the same word. And where one access is in range, and
//! another's form is a little further on, the low [`Affine::bits`] bits of the second index are exactly that much
//! further on, without wrapping. Its higher bits mean nothing unless it is in range too.

use super::{Affine, Affines, Ranges};
use crate::interface::signature::ParamKind;
use crate::ir::{Kernel, Memory, MemoryKind, Value};

/// A length in elements fits this many bits.
const LENGTH_BITS: u32 = 32;

pub struct Indices<'k> {
    kernel: &'k Kernel,
    exact: Affines<'k>,
    pub low_words: Affines<'k>,
}

impl<'k> Indices<'k> {
    pub fn of(kernel: &'k Kernel, ranges: &Ranges) -> Self {
        Self { kernel, exact: Affines::of(kernel, ranges), low_words: Affines::low_words(kernel, ranges) }
    }

    /// The form of an `index` that counts words of `word_bits` in `memory`.
    pub fn form(&self, memory: Memory, index: Value, word_bits: u32) -> Affine {
        let extra_bits = self.words_in_an_element(memory, word_bits).next_power_of_two().ilog2();
        if extra_bits == 0 {
            return self.low_words.get(index);
        }
        // A multiple of 2^extra_bits shifts all that the low word of its term leaves unknown out of the form.
        let exact = self.exact.get(index);
        let constant = Affine::constant(exact.constant, LENGTH_BITS + extra_bits);
        exact.terms.into_iter().fold(constant, |sum, (term, factor)| {
            let forms = if factor.trailing_zeros() >= extra_bits { &self.low_words } else { &self.exact };
            sum.plus(forms.get(term), factor)
        })
    }

    fn words_in_an_element(&self, memory: Memory, word_bits: u32) -> u64 {
        let MemoryKind::Buffer(param) = self.kernel.memories[memory].kind else { return 1 };
        let (ParamKind::Buffer { element_bytes: bytes, .. } | ParamKind::Value { bytes }) =
            self.kernel.signature.params[param].kind;
        bytes.div_ceil(word_bits / 8).into()
    }
}

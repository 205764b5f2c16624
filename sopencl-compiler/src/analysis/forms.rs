//! The layer of [`Patterns`](super::Patterns) that knows no loops: each value and each index as a [`Polynomial`].
//!
//! [`Affines`] gives a value as a sum of terms. A term that is a product of two values is multiplied out here, if the
//! product cannot wrap short of the modulus. So `(row + 1) * n` is seen to be `n` more than `row * n`.
//!
//! Index arithmetic wraps, so mostly only an index's low word has a useful form. That shows that two indices differ,
//! but not that they are equal: `x[i]` and `x[i + (1 << 32)]` have the same low word. Both can even be in range, since
//! an index counts words and a buffer's element may have many.
//!
//! The invariant is that a form from [`Forms::index`] holds modulo a power of two that exceeds the memory's length in
//! words by at least 65,536. A launch refuses buffers of more than 2³² − 65,536 elements, and the modulus is 2³² times
//! the words in an element, rounded up to a power of two.
//!
//! So two accesses that are in range and have equal forms are to the same word. And where one access is in range, and
//! another's form is a little further on, the low [`Polynomial::bits`] bits of the second index are exactly that much
//! further on, without wrapping. Its higher bits mean nothing unless it is in range too.

use super::affine::{Affine, Affines};
use super::{Polynomial, Ranges};
use crate::ir::{Expr, Kernel, Memory, MemoryKind, Operator, StmtKind, Value, walk};
use cranelift_entity::SecondaryMap;
use hdl_lib::mask;

/// A length in elements fits this many bits.
pub const WORD_BITS: u32 = 32;

pub struct Forms<'k> {
    kernel: &'k Kernel,
    pub exact: Modulo<'k>,
    pub low_words: Modulo<'k>,
}

/// The forms that hold modulo one power of two.
pub struct Modulo<'k> {
    bits: u32,
    affines: Affines<'k>,
    products: SecondaryMap<Value, Option<Product>>,
}

#[derive(Clone)]
struct Product {
    form: Polynomial,
    /// How many of its low bits are right.
    bits: u32,
}

impl<'k> Forms<'k> {
    pub fn of(kernel: &'k Kernel, ranges: &Ranges) -> Self {
        Self {
            kernel,
            exact: Modulo::new(u64::BITS, kernel, ranges),
            low_words: Modulo::new(WORD_BITS, kernel, ranges),
        }
    }

    /// An `index` that counts words of `word_bits` in `memory`, with its products left whole.
    pub fn index(&self, memory: Memory, index: Value, word_bits: u32) -> Affine {
        let extra_bits = self.words_in_an_element(memory, word_bits).next_power_of_two().ilog2();
        if extra_bits == 0 {
            return self.low_words.affines.get(index);
        }
        // A multiple of 2^extra_bits shifts all that the low word of its term leaves unknown out of the form.
        let exact = self.exact.affines.get(index);
        let constant = Affine::constant(exact.constant, WORD_BITS + extra_bits);
        exact.terms.into_iter().fold(constant, |sum, (term, factor)| {
            let forms = if factor.trailing_zeros() >= extra_bits { &self.low_words } else { &self.exact };
            sum.plus(forms.affines.get(term), factor)
        })
    }

    /// An index with its products multiplied out.
    pub fn expand(&self, index: &Affine) -> Polynomial {
        expand(index, |term, factor| self.multiplied_out(term, factor, index.bits))
    }

    /// What can stand for `term`, if that is a product, where it has `factor` in an index of `bits`.
    pub fn multiplied_out(&self, term: Value, factor: u64, bits: u32) -> Option<&Polynomial> {
        self.low_words.multiplied_out(term, factor, bits).or_else(|| self.exact.multiplied_out(term, factor, bits))
    }

    fn words_in_an_element(&self, memory: Memory, word_bits: u32) -> u64 {
        let MemoryKind::Buffer(param) = self.kernel.memories[memory].kind else { return 1 };
        self.kernel.signature.params[param].kind.element_bytes().div_ceil(word_bits / 8).into()
    }
}

impl<'k> Modulo<'k> {
    fn new(bits: u32, kernel: &'k Kernel, ranges: &Ranges) -> Self {
        let values = &kernel.values;
        let mut forms = Self { bits, affines: Affines::modulo(bits, kernel, ranges), products: SecondaryMap::new() };
        walk(&kernel.body, &mut |stmt| {
            let StmtKind::Let { result, expr: Expr::Apply(operator, operands) } = &stmt.kind else { return };
            let &[a, b] = &operands[..] else { return };
            let width = values.width(*result);
            let kept = match operator {
                Operator::Mul if ranges.get(a).max.saturating_mul(ranges.get(b).max) <= mask(width) => bits,
                Operator::Mul => bits.min(width),
                Operator::MulSigned => bits.min(width).min(values.width(a)).min(values.width(b)),
                _ => return,
            };
            let [a, b] = [a, b].map(|factor| {
                expand(&forms.affines.low_bits(factor, kept), |term, factor| forms.multiplied_out(term, factor, kept))
            });
            forms.products[*result] =
                Some(a.times(&b)).filter(Polynomial::is_small).map(|form| Product { form, bits: kept });
        });
        forms
    }

    pub fn get(&self, value: Value) -> Polynomial {
        expand(&self.affines.get(value), |term, factor| self.multiplied_out(term, factor, self.bits))
    }

    /// `value` with its products left whole.
    pub fn linear(&self, value: Value) -> Polynomial {
        let Affine { terms, constant, bits } = self.affines.get(value);
        let terms = terms.into_iter().map(|(term, factor)| (vec![term], factor as i64));
        Polynomial::sum(terms.chain([(Vec::new(), constant as i64)]), bits)
    }

    /// A product's form can stand for it where `factor` shifts all that this leaves unknown out of the `needed` bits.
    fn multiplied_out(&self, term: Value, factor: u64, needed: u32) -> Option<&Polynomial> {
        let product = self.products[term].as_ref()?;
        (factor.trailing_zeros() + product.bits >= needed).then_some(&product.form)
    }
}

/// `form`, with the products that `multiplied_out` gives for its terms and their factors.
fn expand<'a>(form: &Affine, multiplied_out: impl Fn(Value, u64) -> Option<&'a Polynomial>) -> Polynomial {
    let mut terms = vec![(Vec::new(), form.constant as i64)];
    for &(term, factor) in &form.terms {
        match multiplied_out(term, factor) {
            Some(product) => terms.extend(product.scaled_terms(factor as i64)),
            None => terms.push((vec![term], factor as i64)),
        }
    }
    Polynomial::sum(terms, form.bits)
}

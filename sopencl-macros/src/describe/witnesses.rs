//! The witnesses of one function, and the slots that are made from them.
//!
//! Each type that rustc has yet to infer slows down the inference of all the others. So a witness is not declared at
//! the top, but with a batch of them just before its statement. Only the witness of the batch's tuple lives on.

use super::walker::{generated, hidden, number};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{quote, quote_spanned};

/// How many witnesses make a batch worth sealing.
const FULL_BATCH: usize = 48;

#[derive(Default)]
pub struct Witnesses {
    /// Not yet declared.
    pub open: Batch,
    sealed: Vec<(Ident, Batch)>,
    witness_count: usize,
    slot_count: usize,
}

#[derive(Default)]
pub struct Batch {
    witnesses: Vec<Ident>,
    slots: Vec<(Literal, TokenStream)>,
    /// Statements that may fail the build, once rustc has inferred the witnesses' types.
    checks: TokenStream,
}

/// One entry in a function's table of slots.
pub struct Slot {
    pub number: Literal,
    pub witness: Ident,
}

impl Batch {
    pub fn is_full(&self) -> bool {
        self.witnesses.len() >= FULL_BATCH
    }

    pub fn append(&mut self, other: Self) {
        self.witnesses.extend(other.witnesses);
        self.slots.extend(other.slots);
        self.checks.extend(other.checks);
    }

    /// Declares the witnesses, with the types that `tuple` has for them.
    fn declaration(&self, tuple: &Ident) -> TokenStream {
        let names = &self.witnesses;
        let children = self.witnesses.iter().map(|_| quote!(__root.child()));
        quote!(let (#(#names,)*) = #tuple.tie((#(#children,)*));)
    }
}

impl Witnesses {
    pub fn witness(&mut self, at: Span) -> Ident {
        let witness = hidden(format_args!("w{}", self.witness_count), at);
        self.witness_count += 1;
        self.open.witnesses.push(witness.clone());
        witness
    }

    /// A slot that `fill` makes from a new witness.
    pub fn slot(&mut self, at: Span, fill: impl FnOnce(&Ident, Span) -> TokenStream) -> Slot {
        let witness = self.witness(at);
        Slot { number: self.add_slot(fill(&witness, generated(at))), witness }
    }

    /// A slot for a type, which must be one that kernels can have.
    pub fn type_slot(&mut self, at: Span) -> Slot {
        self.slot(at, |witness, at| quote_spanned!(at=> #witness.type_slot()))
    }

    /// Gives the number of a slot that the expression `slot` fills.
    pub fn add_slot(&mut self, slot: TokenStream) -> Literal {
        let number = number(self.slot_count);
        self.slot_count += 1;
        self.open.slots.push((number.clone(), slot));
        number
    }

    /// Fails the build if `witness` is that of an array of references.
    pub fn check_array(&mut self, witness: &Ident, at: Span) {
        let at = generated(at);
        let advice = quote_spanned!(at=> ::sopencl::__private::front::advice);
        self.open.checks.extend(quote_spanned!(at=> #advice::array(#witness.ask().is_array_of_references());));
    }

    /// Fails the build if a `sum` or a `product` is the standard library's, and not of numbers.
    pub fn check_total(&mut self, call: &Ident, at: Span) {
        let advice = quote_spanned!(at=> ::sopencl::__private::front::advice);
        self.open.checks.extend(quote_spanned!(at=>
            let (__item, __total) = #call.ask().totalled();
            #advice::total((__item.ask().is_no_number(), __total.ask().is_no_number()));
        ));
    }

    /// Ends the open batch, and gives the statement that must precede every use of it in the copy.
    pub fn seal(&mut self) -> TokenStream {
        let tuple = hidden(format_args!("batch{}", self.sealed.len()), Span::call_site());
        let batch = std::mem::take(&mut self.open);
        let declaration = batch.declaration(&tuple);
        self.sealed.push((tuple, batch));
        declaration
    }

    /// The statements that go before the copy.
    pub fn before(&self) -> TokenStream {
        let tuples = self.sealed.iter().map(|(tuple, _)| tuple);
        quote!(#(let #tuples = __root.child();)*)
    }

    /// The statements that go after the copy, and fill the slots of `function`.
    pub fn after(&self, function: &Ident) -> TokenStream {
        let fill = |(tuple, batch): &(Ident, Batch)| {
            let fills = batch.slots.iter().map(|(number, slot)| quote!(#function.fill(#number, #slot);));
            let declaration = batch.declaration(tuple);
            let checks = &batch.checks;
            quote!({ #declaration #(#fills)* #checks })
        };
        self.sealed.iter().map(fill).collect()
    }
}

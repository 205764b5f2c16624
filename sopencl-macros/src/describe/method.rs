//! Describes a method call, with the lookup by which rustc says what it reaches.
//!
//! `sopencl_compiler::front::lookup` explains the steps.

use super::call::is_closure;
use super::crates::{self, Proof};
use super::operator::Rewritten;
use super::walker::{Node, Walker, generated, hidden};
use super::{front, names, standard};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{ExprMethodCall, Result};

/// What the calls of one method need.
pub struct Decoys {
    method: Ident,
    arguments: usize,
    can_be_hidden: bool,
}

/// The names of one call's witnesses, and the module of its decoys.
struct Lookup<'c> {
    call: &'c ExprMethodCall,
    classes: Vec<&'static str>,
    /// Whether a closure is written out among the arguments. No second call can then be given one of its type.
    has_closure: bool,
    /// Whether it may be an inherent or a standard method, which another could hide unseen.
    can_be_hidden: bool,
    decoys: Ident,
    this: Ident,
    arguments: Vec<Ident>,
    result: Ident,
    at: Span,
}

impl Walker {
    /// `is_printed` says that the result is only printed.
    pub fn method_call(&mut self, call: &mut ExprMethodCall, is_printed: bool) -> Result<Rewritten> {
        let name = call.method.unraw().to_string();
        let count = call.args.len();
        let at = generated(call.method.span());
        let Node { tree: receiver, plain } = self.expr(&mut call.receiver)?;
        let has_closure = call.args.iter().any(is_closure);
        let (trees, _) = self.arguments(&mut call.args)?;
        let printable = standard::printable_class(&name).filter(|_| is_printed);
        let classes = printable.map_or_else(|| standard::classes(&name), |class| vec![class]);
        // Every type has `into` and `try_into` by value, so nothing can come before them.
        let can_be_hidden = (!classes.is_empty() || !plain) && !matches!(&*name, "into" | "try_into");
        let lookup = Lookup {
            call,
            classes,
            has_closure,
            can_be_hidden,
            decoys: self.decoys(&call.method, count, can_be_hidden),
            this: hidden("this", at),
            arguments: (0..count).map(|index| hidden(format_args!("a{index}"), at)).collect(),
            result: hidden("result", at),
            at,
        };
        let (found, probe) = (self.witnesses.witness(at), self.witnesses.witness(at));
        let conversion = match &*name {
            "into" => quote_spanned!(at=> #found.ask().is_built_in(), #probe.ask().converts_by_from()),
            "try_into" => quote_spanned!(at=> #found.ask().is_built_in(), #probe.ask().converts_by_try_from()),
            _ => quote!(false, false),
        };
        let front = front();
        let rivals = quote_spanned!(at=> #front::Rivals::of(#found.ask().is_declared(), #conversion));
        let slot = quote_spanned!(at=> #found.method_slot(#probe.ask().call_types(), #rivals));
        let slot = self.witnesses.add_slot(slot);
        let variant = if printable.is_some() { "Unbuilt" } else { "Method" };
        let variant = format_ident!("{variant}");
        let node = self.node(call.method.span(), quote!(#variant(#name, &[#receiver, #(#trees),*], #slot)), false);
        let kept = match (&*name, count) {
            ("map", 1) => {
                let result = self.witnesses.witness(at);
                self.witnesses.check_array(&result, at);
                let own = &lookup.result;
                Some(quote_spanned!(at=> #result.same(#own);))
            }
            ("sum" | "product", 0) => {
                let (types, this, result) = (self.witnesses.witness(at), &lookup.this, &lookup.result);
                self.witnesses.check_total(&types, at);
                Some(quote_spanned!(at=> #types.same(#found.and(#this).and(#result));))
            }
            _ => None,
        };
        Ok((node, Some(lookup.copy(&found, &probe, kept))))
    }

    /// The name of the module that has the decoys for this method.
    fn decoys(&mut self, method: &Ident, arguments: usize, can_be_hidden: bool) -> Ident {
        let known = self.decoys.iter().position(|it| it.method == *method && it.arguments == arguments);
        let number = known.unwrap_or_else(|| {
            self.decoys.push(Decoys { method: method.clone(), arguments, can_be_hidden });
            self.decoys.len() - 1
        });
        self.decoys[number].can_be_hidden |= can_be_hidden;
        format_ident!("__decoys{number}")
    }

    /// The modules of decoys. Each sibling that finds nothing is in scope throughout.
    pub fn decoy_modules(&self) -> TokenStream {
        let module = |(number, decoys): (usize, &Decoys)| {
            let front = front();
            let module = format_ident!("__decoys{number}");
            let sibling = names::sibling(&decoys.method, decoys.arguments);
            let traits = decoys.can_be_hidden.then(|| decoys.traits());
            quote! {
                mod #module {
                    use #front::lookup::*;
                    pub trait NoSibling: Sized { fn #sibling(self) -> NoDevice { NoDevice } }
                    impl<T: PastSiblings> NoSibling for T {}
                    #traits
                }
                use #module::NoSibling as _;
            }
        };
        self.decoys.iter().enumerate().map(module).collect()
    }
}

impl Decoys {
    fn traits(&self) -> TokenStream {
        let mut method = self.method.clone();
        let params = vec![quote!(_: impl Sized); self.arguments];
        method.set_span(Span::call_site());
        // With a plain `self`, rustc would advise the user to implement these wherever the method is not found.
        let receiver = quote_spanned!(self.method.span()=> Self);
        let decoy = quote!(: Sized { fn #method(self: #receiver, #(#params),*) -> Decoy { Decoy } });
        let candidate = super::candidate(&method);
        let nested = candidate.as_ref().map(|_| {
            quote!(
                impl<T: BehindNested> Nested for T {}
            )
        });
        quote! {
            pub trait Value #decoy
            pub trait Borrowed #decoy
            pub trait Nested #decoy
            impl<T: #candidate> Value for T {}
            impl<T: Behind> Borrowed for T where T::Base: #candidate {}
            #nested
        }
    }
}

impl Lookup<'_> {
    /// `kept` hands the call's types to a witness that outlives it.
    fn copy(&self, found: &Ident, probe: &Ident, kept: Option<TokenStream>) -> TokenStream {
        let Self { call, this, arguments, result, at, .. } = self;
        let ExprMethodCall { receiver, method, turbofish, args, .. } = call;
        let front = front();
        let root = hidden("root", *at);
        // rustc infers a closure's parameters only where it stands bare in its call.
        let values = args.iter().zip(arguments).map(|(value, witness)| match is_closure(value) {
            true => quote!(#value),
            false => quote_spanned!(*at=> #witness.tie(#value)),
        });
        let untied = args.iter().zip(arguments).filter(|(value, _)| is_closure(value)).map(|(_, witness)| witness);
        let again = self.method();
        let real = quote_spanned!(*at=>
            #(#untied.tie(());)*
            #result.tie((*#this.value()).#method #turbofish(#(#values),*));
        );
        // A standard trait is found by the types of the arguments. But those may also settle the type of a bare
        // literal, on which rustc had seen only the methods of traits.
        let lookup = self.steps(found);
        let both = if self.is_of_numbers() { [lookup, real] } else { [real, lookup] };
        let given = arguments.iter().chain([result]).rfold(quote!(()), |rest, witness| quote!((#witness, #rest)));
        let probed = if self.has_closure {
            quote_spanned!(*at=> #probe.unprobed())
        } else {
            quote_spanned!(*at=> #probe.probed((#this.value(), #(#arguments.value(),)*), move |(#this, #(#arguments,)*)| {
                #front::calling();
                (*#found.ask_with(&#this).lend(#this)).#again #turbofish(#(#arguments),*)
            }))
        };
        let children = arguments.iter().map(|_| quote!(#root.child()));
        quote_spanned!(*at=> ({
            let (#this, #result, #(#arguments,)*) = (#root.place(&(#receiver)), #root.child(), #(#children,)*);
            #(#both)*
            #found.ask_with(&#given).heed_hints();
            #kept
            #result.same(#probed).value()
        }))
    }

    fn is_of_numbers(&self) -> bool {
        !self.has_closure && self.classes.iter().any(|class| standard::is_of_numbers(class))
    }

    /// The classes of other crates that have the method, and that prove it in this way.
    fn of_crates(&self, wanted: Proof) -> Vec<Ident> {
        let name = self.call.method.unraw().to_string();
        let classes = crates::classes(&name).filter(|&(_, proof)| proof == wanted && !self.has_closure);
        classes.map(|(class, _)| Ident::new(class, self.at)).collect()
    }

    /// The method's name, placed so that a hook sees the macro as its caller.
    fn method(&self) -> Ident {
        let mut method = self.call.method.clone();
        method.set_span(self.at);
        method
    }

    fn steps(&self, found: &Ident) -> TokenStream {
        let Self { call, this, arguments, result, at, .. } = self;
        let front = front();
        let receiver = hidden("receiver", *at);
        let route = hidden("route", *at);
        let mut sibling = names::sibling(&call.method, arguments.len());
        sibling.set_span(*at);
        let classes = self.classes.iter().map(|class| Ident::new(class, *at));
        let answers =
            classes.map(|class| quote!(#receiver.about(#front::class::#class, (#(#arguments,)*), #result).standard()));
        let standard = answers.reduce(|first, next| quote!(#first.or(#next)));
        let standard = standard.unwrap_or_else(|| quote!(#front::lookup::NoDevice));
        let advice = Ident::new(standard::advice(&call.method.unraw().to_string()), *at);
        let advice = quote_spanned!(*at=> ::sopencl::__private::front::advice::#advice);
        let decoys = self.decoy_calls(&route);
        quote_spanned!(*at=>
            let #receiver = #this.ask().receiver();
            let #route = #receiver.join(#advice((#receiver.base().#sibling(), #standard)));
            #found.same(#route.found());
            #decoys
        )
    }

    fn decoy_calls(&self, route: &Ident) -> TokenStream {
        let Self { decoys, this, arguments, result, at, .. } = self;
        let front = front();
        let traits = self.of_crates(Proof::Trait);
        let method = self.method();
        let name = self.call.method.unraw().to_string();
        if !self.can_be_hidden {
            return TokenStream::new();
        }
        let call = quote_spanned!(*at=> #method(#(#arguments.value()),*));
        if let [blanket] = &self.of_crates(Proof::Blanket)[..] {
            return quote_spanned!(*at=> {
                use #front::class::traits::#blanket as _;
                #result.tie((*#this.value()).#call);
            });
        }
        // At its own position the standard method must be alone. Another makes the call ambiguous.
        let tie = match standard::operator_trait(&name).map(|name| Ident::new(name, *at)) {
            Some(name) => {
                quote_spanned!(*at=> { use {#decoys::Borrowed as _, ::core::ops::#name as _}; #route.whole_alone().#call; })
            }
            None if !traits.is_empty() => quote_spanned!(*at=> {
                use {#decoys::Borrowed as _, #(#front::class::traits::#traits as _),*};
                #route.expect_answer(#result, #route.base_alone().#call);
            }),
            None if !self.of_crates(Proof::Inherent).is_empty() => quote_spanned!(*at=> {
                use #decoys::Value as _;
                #route.expect_answer(#result, #route.base_alone().#call);
            }),
            None if self.is_of_numbers() => {
                quote_spanned!(*at=> { use #decoys::Value as _; #route.base_alone().#call; })
            }
            None => TokenStream::new(),
        };
        quote_spanned!(*at=>
            #route.expect_decoys((
                { use #decoys::Value as _; #route.by_value().#call },
                { use #decoys::{Borrowed as _, Nested as _}; (#route.by_ref().#call, #route.by_mut().#call) },
            ));
            #tie
        )
    }
}

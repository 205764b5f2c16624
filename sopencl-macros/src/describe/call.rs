//! Describes calls by a path, and closures.

use super::expr::unwrapped;
use super::operator::Rewritten;
use super::pattern::Refutable;
use super::standard::lists;
use super::variant::capitalised_describer;
use super::walker::{Node, Walker, generated, hidden, number};
use super::witnesses::Slot;
use super::{front, names};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprPath, PathArguments, Result, Token};

type Values = Punctuated<Expr, Token![,]>;

/// Whether it is a closure that is written out, or a reference to one.
pub fn is_closure(expr: &Expr) -> bool {
    match unwrapped(expr) {
        Expr::Reference(borrow) => is_closure(&borrow.expr),
        other => matches!(other, Expr::Closure(_)),
    }
}

/// A witness for each argument of one call, so that a second mention of the callee gets the same types.
struct Arguments {
    witnesses: Vec<Ident>,
    at: Span,
}

impl Arguments {
    fn new(count: usize, at: Span) -> Self {
        Self { witnesses: (0..count).map(|index| hidden(format_args!("a{index}"), at)).collect(), at }
    }

    /// A block that calls `callee`, which is the function at `path`, and ties its value to the witness that `result`
    /// gives for the arguments' tuple.
    fn around(
        &self,
        (path, callee): (&ExprPath, &TokenStream),
        values: &Values,
        result: impl FnOnce(TokenStream) -> TokenStream,
    ) -> TokenStream {
        let witnesses = &self.witnesses;
        let (root, function, value) = (hidden("root", self.at), hidden("called", self.at), hidden("value", self.at));
        let result = result(quote!((#(#witnesses.value(),)*)));
        let tied = values.iter().zip(witnesses).map(|(value, witness)| match is_closure(value) {
            true => quote!(#value),
            false => quote_spanned!(self.at=> #witness.tie(#value)),
        });
        let call = if values.iter().any(is_closure) {
            // A function in a variable has fresh type parameters, without their bounds. Behind `&mut` it keeps them.
            quote_spanned!(self.at=>
                let #function = #root.child().tie(&mut #path);
                let #value = (*#function)(#(#tied),*);
                (*#function)(#(#witnesses.value()),*);
                *#function = #callee;
            )
        } else {
            quote_spanned!(self.at=> let #function = #callee; let #value = #function(#(#tied),*);)
        };
        quote_spanned!(self.at=> ({
            #(let #witnesses = #root.child();)*
            #call
            #result.tie(#value)
        }))
    }

    /// The closure with which a probe calls `path`.
    fn probe(&self, path: &ExprPath) -> TokenStream {
        let front = front();
        let params = &self.witnesses;
        quote_spanned!(generated(self.at)=> |(#(#params,)*)| { #front::calling(); (#path)(#(#params),*) })
    }
}

impl Walker {
    pub fn call(&mut self, call: &mut ExprCall) -> Result<Rewritten> {
        let path = match unwrapped(&call.func) {
            Expr::Path(path) if !self.scopes.is_variable(path) => path.clone(),
            _ => {
                let at = call.func.span();
                let closure = self.expr(&mut call.func)?.tree;
                let (trees, _) = self.arguments(&mut call.args)?;
                return Ok((self.node(at, quote!(CallClosure(&#closure, &[#(#trees),*])), false), None));
            }
        };
        let at = path.path.segments.last().span();
        let name = names::last_name(&path.path);
        let (trees, plain) = self.arguments(&mut call.args)?;
        if let ([payload], true) = (&trees[..], names::is_option_variant(&path.path, "Some")) {
            let root = hidden("root", at);
            let some = hidden("some", at);
            let values = &call.args;
            let copy = quote_spanned!(generated(at)=> ({
                let #some = #path;
                #root.alike((&#some, &::core::option::Option::Some));
                #some(#values)
            }));
            return Ok((self.node(at, quote!(Present(&#payload)), plain), Some(copy)));
        }
        let arguments = Arguments::new(trees.len(), at);
        let values = &call.args;
        let (kind, copy) = if matches!(&*name, "Ok" | "Err") {
            self.result_variant(&path, values, &trees, at)
        } else if is_surely_constructor(&path) {
            self.constructor(call, &trees, at)
        } else if names::is_free_function(&path) {
            self.free_function(&path, &arguments, values, &trees)
        } else if name != "Some" && name.starts_with(char::is_uppercase) {
            // It is a variant by its spelling, so the build fails here unless kernels can have its enum.
            let (kind, copy) = self.associated_function(&path, &arguments, values, &trees);
            let witness = self.witnesses.type_slot(at).witness;
            (kind, quote_spanned!(at=> #witness.tie(#copy)))
        } else {
            self.associated_function(&path, &arguments, values, &trees)
        };
        Ok((self.node(at, kind, names::is_work_item_function(&name)), Some(copy)))
    }

    /// `Ok` or `Err`, whose payload rustc may coerce to the type that it expects of the whole.
    fn result_variant(
        &mut self,
        path: &ExprPath,
        values: &Values,
        trees: &[TokenStream],
        at: Span,
    ) -> (TokenStream, TokenStream) {
        let item = self.witnesses.witness(at);
        let Slot { number, witness } =
            self.witnesses.slot(at, |it, at| quote_spanned!(at=> #it.constructor_slot(#item, #it.ask().call_types())));
        (quote!(Call(#number, &[#(#trees),*])), quote_spanned!(at=> #witness.unprobed().tie(#item.tie(#path)(#values))))
    }

    fn constructor(&mut self, call: &ExprCall, trees: &[TokenStream], at: Span) -> (TokenStream, TokenStream) {
        let Slot { number, witness } = self.witnesses.type_slot(at);
        let path = &call.func;
        let positions = (0..trees.len()).map(|position| position.to_string());
        let (which, test) = self.tested_variant(path, &quote!(#witness));
        let copy = quote_spanned!(at=> ({
            #witness.tie(#call);
            #test
            #witness.value()
        }));
        (quote!(Struct(#number, #which, &[#((#positions, #trees)),*], ::core::option::Option::None)), copy)
    }

    fn free_function(
        &mut self,
        path: &ExprPath,
        arguments: &Arguments,
        values: &Values,
        trees: &[TokenStream],
    ) -> (TokenStream, TokenStream) {
        let front = front();
        let at = arguments.at;
        let name = names::last_name(&path.path);
        let standard = names::is_standard_function(&name);
        let types = if name == "take" { quote!(taken_types) } else { quote!(call_types) };
        let probe = standard.then(|| self.witnesses.witness(at));
        let asked = probe.as_ref().map_or(quote!(#front::CallTypes::UNKNOWN), |probe| quote!(#probe.ask().#types()));
        let Slot { number, witness } = self.witnesses.slot(at, |it, at| quote_spanned!(at=> #it.function_slot(#asked)));
        let both = with_describer(path, at);
        let (root, function, describe) = (hidden("root", at), hidden("callee", at), hidden("describe", at));
        let copy = arguments.around((path, &quote!(#function)), values, |tuple| {
            let (result, closure) = (quote!(#witness.callee(#function, #tuple, #describe)), arguments.probe(path));
            probe.iter().fold(result, |result, probe| quote!(#result.same(#probe.probed(#tuple, #closure))))
        });
        let copy = quote!(({ let (#function, #describe) = #root.child().tie(#both); #copy }));
        (quote!(Call(#number, &[#(#trees),*])), copy)
    }

    fn associated_function(
        &mut self,
        path: &ExprPath,
        arguments: &Arguments,
        values: &Values,
        trees: &[TokenStream],
    ) -> (TokenStream, TokenStream) {
        let front = front();
        let at = arguments.at;
        let name = &path.path.segments[path.path.segments.len() - 1].ident;
        let item = self.witnesses.witness(at);
        let owner = self.witnesses.witness(at);
        let hash = names::hash(name);
        let const_method = quote!(#owner.and(#front::Witness::<#front::Name<#hash>>::NEW).ask().const_method());
        let Slot { number, witness } = self
            .witnesses
            .slot(at, |it, at| quote_spanned!(at=> #it.associated_slot(#item, #it.ask().call_types(), #const_method)));
        let is_of_self = path.qself.is_none() && path.path.segments.len() == 2 && path.path.segments[0].ident == "Self";
        let copy = arguments.around((path, &quote!(#item.tie(#path))), values, |tuple| {
            let closure = arguments.probe(path);
            let result = quote!(#witness.probed(#tuple, #closure));
            // A generic `const fn` is found through its type. Any other path may name a trait, so the result stands in.
            if is_of_self {
                quote!(#owner.same(#front::Witness::<Self>::NEW).adopt(#result))
            } else {
                quote!(#owner.same(#result))
            }
        });
        let checked = check_own_function(path, values.len()).map(|check| quote!(({ #check #copy })));
        (quote!(Call(#number, &[#(#trees),*])), checked.unwrap_or(copy))
    }

    pub fn closure(&mut self, closure: &mut syn::ExprClosure) -> Result<Node> {
        let at = closure.or1_token.span;
        let mark = self.scopes.mark();
        let is_move = closure.capture.is_some();
        self.scopes.enter_closure();
        let params = closure.inputs.iter_mut().map(|param| self.pattern(param, Refutable::No, false));
        let params = params.collect::<Result<Vec<_>>>()?;
        let exit = number(self.scopes.enter_function());
        let body = self.expr(&mut closure.body)?.tree;
        self.scopes.leave_target();
        self.scopes.leave(mark);
        let captures = self.scopes.leave_closure();
        let captures =
            captures.iter().map(|(it, is_mutable)| quote!(Capture { variable: #it, is_mutable: #is_mutable }));

        // A closure is borrow-checked on its own, so its body must be unreachable too.
        let copy = &closure.body;
        *closure.body = Expr::Verbatim(quote_spanned!(at=> { loop {} #copy }));
        let mut body = self.node(at, quote!(Labelled(#exit, &#body)), false).tree;
        if let syn::ReturnType::Type(_, result) = &closure.output
            && let Some(slot) = self.coercion_slot(result)
        {
            body = self.node(at, quote!(Coerce(&#body, #slot)), false).tree;
        }
        let fields = quote!(is_move: #is_move, captures: &[#(#captures),*], params: &[#(#params),*], body: #body);
        Ok(self.node(at, quote!(Closure(&Closure { #fields })), false))
    }
}

/// A tuple of the free function at `path` and what describes it.
///
/// A helper has a struct of its own name, and `use` brings both. A plain function leaves the stand-in in sight.
pub fn with_describer(path: &ExprPath, at: Span) -> TokenStream {
    let front = front();
    let name = names::last_name(&path.path);
    let standard = names::is_standard_function(&name);
    let mut import = path.path.clone();
    let generics = import.segments.last_mut().map(|segment| std::mem::take(&mut segment.arguments));
    let stand_in = match &generics {
        _ if !standard => quote!(NotDevice),
        Some(PathArguments::AngleBracketed(it)) if name == "from_fn" && it.args.len() == 3 => quote!(MaybeFromFn),
        Some(PathArguments::AngleBracketed(it)) if name == "repeat" && it.args.len() == 2 => quote!(MaybeRepeat),
        Some(PathArguments::AngleBracketed(_)) => quote!(MaybeStandardOf),
        _ => quote!(MaybeStandard),
    };
    let describe = match path.path.segments.last() {
        Some(last) if names::is_capitalised(&last.ident) => capitalised_describer(at),
        Some(last) if !last.arguments.is_none() && !standard => {
            generic_member(quote_spanned!(at=> __describe #generics), at)
        }
        _ => quote_spanned!(at=> __Callee::__describe #generics),
    };
    quote_spanned!(at=> {
        use #front::#stand_in as __Callee;
        {
            use #import as __Callee;
            (__Callee #generics, #describe)
        }
    })
}

/// A member of `__Callee` that takes generic arguments. `sopencl_compiler::front::generic` says why it is reached so.
pub fn generic_member(member: TokenStream, at: Span) -> TokenStream {
    let generic = quote_spanned!(at=> ::sopencl::__private::front::generic);
    let length = quote_spanned!(at=> #generic::length::<#generic::Missing<{ __Callee::__IS_MISSING }>>());
    quote_spanned!(at=> ({
        use #generic::Present as _;
        <<[__Callee; #length] as #generic::Array>::Element>::#member
    }))
}

/// Fails the build if the path spells a type of numbers, and one of its own functions that has no hardware.
///
/// In a module that sees no other trait, the name reaches either that function, which has no bytes, or a decoy, which
/// has one. In the second case the path means a trait's function, which `compile` sees to.
fn check_own_function(path: &ExprPath, arguments: usize) -> Option<TokenStream> {
    let (owner, function): (Ident, _) = match (&path.qself, &path.path.segments.iter().collect::<Vec<_>>()[..]) {
        (None, [owner, function]) => (owner.ident.clone(), &function.ident),
        (Some(syn::QSelf { ty, .. }), [function]) => (syn::parse2(quote!(#ty)).ok()?, &function.ident),
        _ => return None,
    };
    let (ty, name) = (owner.to_string(), function.to_string());
    let is_unknown = match names::scalar(&ty) {
        Some(_) => !names::is_known_function(&name),
        // The host evaluates a call without arguments.
        None => arguments > 0 && super::crates::is_unknown_function(&ty, &name),
    };
    if !is_unknown {
        return None;
    }
    let at = generated(function.span());
    let front = quote_spanned!(at=> ::sopencl::__private::front);
    let root = hidden("root", at);
    Some(quote_spanned!(at=>
        #[no_implicit_prelude]
        mod __own {
            trait Decoy { const #function: ::core::primitive::u8 = 0; }
            impl<T> Decoy for T {}
            pub const IS: ::core::primitive::bool =
                ::core::mem::size_of_val(&<#front::numbers::#owner>::#function) == 0;
        }
        #front::advice::function(#root.child::<(#owner, #front::numbers::#owner)>().ask().if_same::<{ __own::IS }>());
    ))
}

/// The types and traits of the standard prelude. A generated import of a user's item with such a name is ambiguous.
const PRELUDE: &str = "AsMut AsRef AsyncFn AsyncFnMut AsyncFnOnce Box Clone Copy Default DoubleEndedIterator Drop Eq \
    ExactSizeIterator Extend Fn FnMut FnOnce From FromIterator Future Into IntoFuture IntoIterator Iterator Option Ord \
    PartialEq PartialOrd Result Send Sized String Sync ToOwned ToString TryFrom TryInto Unpin Vec";

/// Any other tuple struct is found as a helper is, but these cannot be imported, or have generics of their own.
fn is_surely_constructor(path: &ExprPath) -> bool {
    let is_generic_type =
        |last: &syn::PathSegment| names::is_capitalised(&last.ident) && last.arguments != PathArguments::None;
    let is_special = |name: &Ident| name == "Self" || lists(PRELUDE, &name.to_string());
    path.path.get_ident().is_some_and(is_special) || path.path.segments.last().is_some_and(is_generic_type)
}

//! Calls of functions and closures. `sopencl_runtime::native::functions` says how one is diverted to a stand-in.

use super::iterators::Role;
use super::places::{is_variable_or_field, root_name};
use super::shapes::is_primitive;
use super::{Twin, dead, parenthesized, watch};
use crate::describe::{generic_member, hash, is_capitalised, is_closure, is_free_function, is_work_item_function};
use crate::syntax::private;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprPath, Ident, Token};

/// The most parameters of a callee whose type the runtime can take apart.
const MOST_SEARCHED_PARAMS: usize = 16;

/// No function of a trait is `const`.
const STANDARD_TRAITS: &str = "Clone Default From Into Ord PartialEq PartialOrd Add Sub Mul Div Rem Neg Not Shl Shr";

/// Functions that may be given generic arguments, but have no helper's struct to take them too.
const STANDARD_GENERICS: &[&str] =
    &["size_of", "align_of", "min", "max", "swap", "replace", "take", "from_fn", "repeat", "atomic_"];

/// Whether floats have a function of this name whose bits Rust leaves open. The receiver counts as an operand.
pub fn is_open_for_floats(name: &str, operands: usize) -> bool {
    let names = match operands {
        1 => "exp exp2 exp_m1 ln ln_1p log2 log10 sin cos sin_cos tan asin acos atan sinh cosh tanh cbrt",
        2 => "min max powf log atan2 hypot",
        _ => return false,
    };
    names.split(' ').any(|open| open == name)
}

pub fn is_comparison_method(name: &str) -> bool {
    matches!(name, "eq" | "ne" | "lt" | "le" | "gt" | "ge" | "cmp" | "partial_cmp")
}

/// `frame` is a tuple's elements, one of which is a [`Twin::frame`].
pub fn framed(span: Span, frame: TokenStream, call: &impl ToTokens) -> Expr {
    let watch = watch();
    parenthesized(span, quote!(#watch.returned((#frame), #call)))
}

impl Twin {
    /// Starts a call that has this variant of the runtime's `Effect` unless the callee has a twin.
    pub(super) fn frame(&mut self, span: Span, name: impl ToString, effect: &str) -> TokenStream {
        let private = private();
        let watch = watch();
        let spot = self.spot(span, name);
        let effect = Ident::new(effect, Span::call_site());
        quote!(#watch.call(#spot, #private::Effect::#effect))
    }

    pub(super) fn call(&mut self, expr: &mut Expr) {
        let Expr::Call(call) = expr else { return };
        let path = match &*call.func {
            Expr::Path(path) if self.scope.variable(&call.func).is_none() => Some(path.clone()),
            _ => None,
        };
        let name = if path.is_some() { root_name(&call.func) } else { String::new() };
        let span = path.as_ref().map_or(call.paren_token.span.open(), Spanned::span);
        let owner = path.as_ref().and_then(|path| path.qself.as_ref());
        let is_of_array = owner.is_some_and(|owner| matches!(*owner.ty, syn::Type::Array(_)));
        let effect = match (name.as_str(), call.args.len()) {
            ("swap", 2) => "Exchange",
            ("replace", 2) | ("take", 1) => "Replace",
            ("clone", 1) => "Clone",
            ("try_from", 1) if is_of_array => "Convert",
            (name, 2) if is_comparison_method(name) => "Compare",
            _ => "None",
        };
        match &path {
            // rustc infers a closure's parameters only from a callee that stands bare. No `const fn` can call one.
            Some(_) if call.args.iter().any(is_closure) => {}
            Some(path) => *call.func = self.callee(path, call.args.len()),
            // A call only borrows a closure.
            None => _ = self.place(&mut call.func),
        }
        let mut notes = self.arguments(&mut call.args, 0, effect, Role::UNKNOWN);
        notes.extend(super::channels::take_receiver(call));
        let operands = call.args.len();
        self.trust_zip(&name, operands, expr);
        // These are called too often, and do too little, to get a frame.
        if !is_work_item_function(&name) && name != "Some" {
            let frame = self.frame(span, name, effect);
            *expr = framed(span, quote!(#frame #(, #notes)*), expr);
        }
    }

    /// Rewrites the arguments of a call, and tells its frame of those on which `effect` depends.
    ///
    /// A variable cannot pass through a function and still be borrowed in two phases, so the result has what to
    /// evaluate for variables once the frame has begun.
    pub(super) fn arguments(
        &mut self,
        arguments: &mut Punctuated<Expr, Token![,]>,
        first: usize,
        effect: &str,
        role: Role,
    ) -> Vec<TokenStream> {
        let watch = watch();
        let mut notes = Vec::new();
        let last = first + arguments.len().max(1) - 1;
        for (position, argument) in (first..).zip(arguments) {
            let is_whole = matches!(
                (effect, position),
                ("Exchange" | "Compare" | "Contains" | "StartsWith" | "EndsWith", _)
                    | ("Replace" | "Clone" | "Convert", 0)
            );
            let is_noted = is_whole || matches!(effect, "Swap" | "Fill" | "CopyFromSlice" | "CopyWithin");
            let is_variable =
                is_variable_or_field(argument) && !self.may_be_shared(argument) && !self.is_constant(argument);
            let borrow = match argument {
                Expr::Reference(borrow) => Some(borrow.mutability),
                Expr::Lit(syn::ExprLit { lit: syn::Lit::ByteStr(_), .. }) => Some(None),
                _ => None,
            };
            let is_closure = is_closure(argument);
            self.argument(argument, role);
            match borrow {
                _ if !is_noted || is_closure => {}
                _ if is_variable && is_whole => {
                    notes.push(quote!({ #watch.whole(#position, &#argument).__measure(); }))
                }
                _ if is_variable && position != last => notes.push(quote!(#watch.argument_at(#position, &#argument))),
                Some(Some(_)) if is_whole => {
                    *argument = Expr::Verbatim(quote!(#watch.argument_mut(#position, #argument)))
                }
                Some(None) if is_whole => {
                    *argument = Expr::Verbatim(quote!(#watch.whole(#position, #argument).__measure()))
                }
                _ => *argument = Expr::Verbatim(quote!(#watch.argument(#position, #argument))),
            }
        }
        notes
    }

    /// Rewrites an argument, which may be a function.
    fn argument(&mut self, argument: &mut Expr, role: Role) {
        match &*argument {
            Expr::Closure(_) => self.closure(argument, role),
            Expr::Path(path) if self.scope.variable(argument).is_none() && is_free_function(path) => {
                *argument = self.callee(path, 0);
            }
            _ => self.visit_expr_mut(argument),
        }
    }

    /// What to call in the place of the function at `path`.
    fn callee(&mut self, path: &ExprPath, params: usize) -> Expr {
        let mut segments = path.path.segments.iter().rev();
        let Some(last) = segments.next() else { return Expr::Path(path.clone()) };
        let name = last.ident.to_string();
        let owner = segments.next().map(|owner| &owner.ident);
        let is_standard = |owner: &Ident| {
            let is_trait = STANDARD_TRAITS.split(' ').any(|name| owner == name);
            (is_trait || is_primitive(owner)) && !is_open_for_floats(&name, params)
        };
        let is_listed = STANDARD_GENERICS.iter().any(|start| name.starts_with(start))
            || matches!(&*name, "channel" | "sync_channel" | "scope" | "drop");
        let is_standard_generic = !last.arguments.is_none() && is_listed;
        let is_of_trait = path.qself.as_ref().is_some_and(|qself| qself.as_token.is_some());
        if is_capitalised(&last.ident) || is_work_item_function(&name) || is_of_trait || owner.is_some_and(is_standard)
        {
            Expr::Path(path.clone())
        } else if !is_free_function(path) {
            self.associated_function(path, params)
        } else if is_standard_generic {
            Expr::Path(path.clone())
        } else {
            self.free_function(path)
        }
    }

    /// A helper has a struct of its own name, and `use` brings both. A plain function leaves `NoTwin` in sight.
    fn free_function(&mut self, path: &ExprPath) -> Expr {
        let private = private();
        let watch = watch();
        let function = self.temporary();
        let mut import = path.path.clone();
        let generics = import.segments.last_mut().map(|last| std::mem::take(&mut last.arguments)).unwrap_or_default();
        let at = path.path.segments.last().span();
        let twin = match generics.is_none() {
            true => quote_spanned!(at=> __Callee::__twin),
            false => generic_member(quote!(__generic_twin #generics), at),
        };
        // With the spans of the description's import, so that rustc reports a misspelt name once for both.
        let callee = quote_spanned!(at=> {
            use #private::functions::NoTwin as __Callee;
            {
                use #import as __Callee;
                match #watch.keep(__Callee #generics) {
                    #function => #watch.keep(#twin(&#function)).or(#function),
                }
            }
        });
        parenthesized(path.span(), callee)
    }

    /// The callee as a function pointer, for which the runtime may give another.
    pub(super) fn associated_function(&mut self, path: &ExprPath, params: usize) -> Expr {
        let private = private();
        let watch = watch();
        let function = self.temporary();
        let pointer = self.temporary();
        let segments = &path.path.segments;
        let name = hash(&segments[segments.len() - 1].ident);
        let owner = match &path.qself {
            Some(qself) => Some(qself.ty.to_token_stream()),
            None => (segments.len() == 2 && segments[0].ident == "Self").then(|| segments[0].to_token_stream()),
        };
        let (search, tie) = if let Some(owner) = owner {
            let owner = quote!(#private::functions::Owner::<#owner, #name>(::core::marker::PhantomData));
            (quote!(#watch.answered(#owner.__answer())), TokenStream::new())
        } else if self.scope.is_inferred_later() || params > MOST_SEARCHED_PARAMS {
            (quote!(#watch.answered(())), TokenStream::new())
        } else {
            let search = self.temporary();
            self.prologue.extend(quote!(let #search = #watch.search();));
            self.epilogue.extend(quote! {
                #search.decide((#search.first::<#name>().__answer(), #search.result::<#name>().__answer()));
            });
            (search.to_token_stream(), dead(quote!(#search.tie(#pointer);)))
        };
        let params = (0..params).map(|_| quote!(_));
        // Sound, as the pointer was made of the function.
        let callee = quote!(match #watch.keep(#path) {
            #function => {
                let #pointer: fn(#(#params),*) -> _ = #function;
                #tie
                unsafe { #watch.callee(&#function, #pointer, #name, &#search) }
            }
        });
        parenthesized(path.span(), callee)
    }

    /// Rewrites a path such as `f32::sin` that is used as a value.
    pub(super) fn float_function(&mut self, expr: &mut Expr) {
        let Expr::Path(path) = &*expr else { return };
        let names: Vec<_> = path.path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        // An alias may stand for a float. Any type may have a `min` or a `max`, with any number of parameters.
        if let [owner, name] = &names[..]
            && (matches!(owner.as_str(), "f32" | "f64") || !is_free_function(path) && name != "min" && name != "max")
            && let Some(params) = (1..=2).find(|&params| is_open_for_floats(name, params))
        {
            *expr = self.associated_function(path, params);
        }
    }
}

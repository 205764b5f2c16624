//! The expansion of `#[kernel]`: a type that the runtime can launch and the compiler can lower.

use super::check;
use crate::syntax::{is_attribute, no_clippy, private, quiet};
use crate::{describe, parse, twin, validate};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::visit_mut::VisitMut;
use syn::{Block, Error, Expr, FnArg, Generics, Ident, Item, ItemFn, Pat, PatType, Result, Signature, Type};

pub fn kernel(arguments: TokenStream, item: Item) -> Result<TokenStream> {
    let Item::Fn(mut function) = item else {
        return Err(Error::new(Span::call_site(), "`#[kernel]` goes on a function"));
    };
    let group = parse::group(arguments)?;
    parse::elide_lifetimes(&mut function);
    validate::kernel(&function)?;
    // The type has the generics, so the function that checks the body has none.
    let signature = Signature { generics: Generics::default(), ..function.sig.clone() };
    let role = check::Role::Kernel { may_stream: group.as_ref().is_some_and(|sizes| sizes.iter().all(may_be_one)) };
    let check = check::function(&function.attrs, &signature, &function.block, role);
    let gate = check::gate(&quote!(Self), &signature);
    let bodies = Bodies {
        header: header(&signature.ident, group.as_deref()),
        function: describe::function(&function.sig, &function.block, &gate)?,
        arguments: erase_arguments(&signature, &gate),
        work_item: work_item(&signature, &function.block, &gate),
    };
    Ok(kernel_type(&function, &check, bodies))
}

fn may_be_one(size: &Expr) -> bool {
    !matches!(size, Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(number), .. }) if number.base10_digits() != "1")
}

/// The bodies of the functions of the runtime's `Kernel` trait.
pub struct Bodies {
    pub header: TokenStream,
    pub function: TokenStream,
    pub arguments: TokenStream,
    pub work_item: TokenStream,
}

/// The type that takes the function's name, documentation, visibility and generics.
pub fn kernel_type(function: &ItemFn, members: &TokenStream, bodies: Bodies) -> TokenStream {
    let private = private();
    let quiet = quiet();
    let no_clippy = no_clippy();
    let watch = twin::watch();
    let (visibility, name) = (&function.vis, &function.sig.ident);
    let documentation = function.attrs.iter().filter(|attribute| is_attribute(attribute, "doc"));
    let documentation = documentation.map(|attribute| &attribute.meta);
    let declared = &function.sig.generics;
    let type_params = declared.type_params().map(|param| &param.ident);
    let mut generics = declared.clone();
    describe::bound_generics(&mut generics);
    let (generics, arguments, bounds) = generics.split_for_impl();
    let types = parameters(&function.sig).map(|param| param.in_tuple());
    let Bodies { header, function, arguments: erased, work_item } = bodies;
    quote! {
        #(#[#documentation])*
        #quiet
        #[allow(missing_debug_implementations, missing_copy_implementations)]
        #visibility struct #name #declared #bounds {
            generics: ::core::marker::PhantomData<fn() -> (#(#type_params,)*)>,
        }

        #no_clippy
        impl #generics #name #arguments #bounds {
            #members

            /// Lowers this kernel to hardware.
            #quiet
            pub fn compile(config: &#private::Config) -> #private::Result<#private::Design<Self>> {
                #private::compile(config)
            }

            /// Runs this kernel as rustc compiled it, and checks it for races, unwritten local memory and divergent
            /// barriers. `args` is the tuple of its arguments.
            #quiet
            pub fn run_native(
                range: #private::NdRange,
                args: <Self as #private::Kernel>::Args<'_>,
            ) -> #private::Result<()> {
                #private::run_native::<Self>(range, args)
            }
        }

        #quiet
        impl #generics #private::Kernel for #name #arguments #bounds {
            type Args<'__launch> = (#(#types,)*);
            fn header() -> #private::Header { #header }
            fn function() -> #private::front::Function { #function }
            fn arguments<'__a>(__args: Self::Args<'__a>) -> ::std::vec::Vec<#private::Argument<'__a>> { #erased }
            unsafe fn work_item(#watch: #private::Watch, __views: &[#private::View]) { #work_item }
        }
    }
}

fn header(name: &Ident, group: Option<&[Expr]>) -> TokenStream {
    let private = private();
    let site = describe::site(name.span());
    let name = name.unraw().to_string();
    let group = group.map_or(quote!(None), |sizes| {
        let padding = (sizes.len()..3).map(|_| quote!(1));
        quote!(Some(const { [#(#sizes,)* #(#padding,)*] }))
    });
    quote!(#private::Header { name: #name, site: #site, group: ::core::option::Option::#group })
}

fn erase_arguments(signature: &Signature, gate: &TokenStream) -> TokenStream {
    let arguments = parameters(signature).map(|param| param.erased());
    quote! {
        let __args = #gate.pass(__args);
        ::std::vec![#(#arguments),*]
    }
}

fn work_item(signature: &Signature, body: &Block, gate: &TokenStream) -> TokenStream {
    let watch = twin::watch();
    let twin = twin::kernel(signature, body, gate);
    let bindings = parameters(signature).map(|param| param.binding());
    quote! {
        let #watch = #gate.pass(#watch);
        #(#bindings)*
        #twin
    }
}

fn parameters(signature: &Signature) -> impl Iterator<Item = Parameter<'_>> {
    signature.inputs.iter().enumerate().filter_map(|(position, input)| match input {
        FnArg::Typed(syntax) => Some(Parameter { position, syntax }),
        FnArg::Receiver(_) => None,
    })
}

struct Parameter<'a> {
    position: usize,
    syntax: &'a PatType,
}

impl Parameter<'_> {
    fn in_tuple(&self) -> Type {
        struct ForLaunch;
        impl VisitMut for ForLaunch {
            fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
                reference.lifetime = Some(syn::parse_quote!('__launch));
                self.visit_type_mut(&mut reference.elem);
            }
        }
        let mut ty = (*self.syntax.ty).clone();
        ForLaunch.visit_type_mut(&mut ty);
        ty
    }

    /// The argument, as the runtime takes it.
    fn erased(&self) -> TokenStream {
        let name = match &*self.syntax.pat {
            Pat::Ident(binding) => binding.ident.unraw().to_string(),
            _ => format!("argument{}", self.position),
        };
        let private = private();
        let position = syn::Index::from(self.position);
        let variable = quote!(__args.#position);
        let Type::Reference(buffer) = &*self.syntax.ty else {
            return quote!(#private::Parameter::into_argument(#variable, #name));
        };
        let (role, as_slice) = if buffer.mutability.is_some() {
            (quote!(output), quote!(from_mut))
        } else {
            (quote!(input), quote!(from_ref))
        };
        match &*buffer.elem {
            Type::Slice(_) | Type::Array(_) => quote!(#private::Argument::#role(#name, #variable)),
            _ => quote!(#private::Argument::#role(#name, ::core::slice::#as_slice(#variable))),
        }
    }

    /// The statement that gives a work-item this parameter.
    fn binding(&self) -> TokenStream {
        let PatType { pat, ty, .. } = self.syntax;
        let position = self.position;
        let watch = twin::watch();
        let value = match &**ty {
            Type::Reference(syn::TypeReference { mutability, elem, .. }) => match &**elem {
                Type::Slice(syn::TypeSlice { elem, .. }) => quote!(&#mutability *__views[#position].slice::<#elem>()),
                _ => quote!(&#mutability *__views[#position].whole::<#elem>()),
            },
            _ => quote!(#watch.parameter::<#ty>(&__views[#position])),
        };
        quote!(let #pat = #watch.conceal(unsafe { #value });)
    }
}

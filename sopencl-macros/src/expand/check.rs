//! The user's untouched body, which alone gives rustc's errors and lints, and the gate that silences its copies.
//!
//! `sopencl_runtime::native::gate` says how the gate works.

use crate::opaque;
use crate::syntax::{
    front, generic_arguments, input_types, is_attribute, local_declaration, mentions, no_clippy, private,
};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, FnArg, Generics, Ident, ItemImpl, ItemTrait, ReturnType, Signature};
use syn::{GenericArgument, PathArguments, Type, TypeReference, TypeSlice, parse_quote};

/// What a function is, which decides what its parameters may be.
#[derive(Clone, Copy)]
pub enum Role {
    Helper,
    Kernel {
        /// False if its group is surely not one work-item.
        may_stream: bool,
    },
}

/// A function with the user's parameters and body, whose return type tells whether they have errors.
pub fn function(attributes: &[Attribute], signature: &Signature, body: &Block, role: Role) -> TokenStream {
    let private = private();
    let no_clippy = no_clippy();
    let header = header(signature);
    let mut plain = PlainRust::default();
    let mut body = body.clone();
    plain.visit_block_mut(&mut body);
    let for_locals = plain.has_locals.then(|| quote!(#[allow(unused_assignments)]));
    let levels = ["allow", "warn", "deny", "forbid"];
    let lints = attributes.iter().filter(|attribute| levels.iter().any(|level| is_attribute(attribute, level)));
    let lints = lints.map(|Attribute { meta, .. }| quote!(#[#meta]));
    let params = input_types(signature).filter(|ty| !opaque::may_be_opaque(ty, &signature.generics));
    let requirements = params.map(|ty| requirement(ty, role));
    let body = match &signature.output {
        // rustc explains some errors less well inside a closure.
        ReturnType::Default if !returns_in_macro(&body) => {
            ReturnSound.visit_block_mut(&mut body);
            quote!(if #private::gate::never() #body)
        }
        ReturnType::Type(_, result) if opaque::has_impl_trait(result) => {
            let (front, tie) = (front(), opaque::tie(&quote!(__result), result));
            quote!(let __result = #front::Witness::NEW; #tie __result.is_result_of(move || #body);)
        }
        result => quote!(#private::gate::ignore(move || #result #body);),
    };
    quote! {
        #(#lints)* #for_locals #no_clippy
        #[allow(dead_code)]
        #header {
            #(#private::gate::#requirements;)*
            #body
            #private::gate::SOUND
        }
    }
}

/// A call of the gate's function that a parameter must suit. A spelling only picks the advice for a type that does not.
fn requirement(param: &Type, role: Role) -> TokenStream {
    let ty = element(param);
    match (role, item_of_end(ty)) {
        (Role::Helper, None) => quote!(is_data::<#ty>()),
        (Role::Kernel { .. }, None) if ty == param => quote!(is_parameter::<#ty>()),
        (Role::Kernel { .. }, None) => quote!(is_device_copy::<#ty>()),
        (Role::Kernel { .. }, Some(_)) if ty != param => quote!(is_no_end::<#ty>()),
        (Role::Kernel { may_stream: false }, Some(_)) => quote!(is_no_stream::<#ty>()),
        (_, Some(item)) => quote!(is_item::<#item>()),
    }
}

/// The `T` of what is spelt `Sender<T>` or `Receiver<T>`.
fn item_of_end(ty: &Type) -> Option<&Type> {
    let Type::Path(path) = ty else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == "Sender" || last.ident == "Receiver")?;
    let PathArguments::AngleBracketed(list) = &last.arguments else { return None };
    if let [GenericArgument::Type(item)] = Vec::from_iter(&list.args)[..] { Some(item) } else { None }
}

fn element(ty: &Type) -> &Type {
    match ty {
        Type::Reference(TypeReference { elem, .. }) | Type::Slice(TypeSlice { elem, .. }) => element(elem),
        Type::Array(array) => element(&array.elem),
        _ => ty,
    }
}

fn header(signature: &Signature) -> Signature {
    let ident = Ident::new("__check", Span::call_site());
    let output = parse_quote!(-> impl ::core::marker::Sized);
    let mut header = Signature { constness: None, abi: None, ident, output, ..signature.clone() };
    // The gate makes this a reference. On a type without lifetimes, rustc takes a shortcut that misses the error.
    header.generics.params.push(parse_quote!(__Borrowed));
    header
}

/// An expression for the gate of a [`function`] that `owner` has.
pub fn gate(owner: &TokenStream, signature: &Signature) -> TokenStream {
    let private = private();
    let generics = generic_arguments(&signature.generics);
    let arguments = input_types(signature).map(|ty| {
        let named = opaque::has_impl_trait(ty).then(|| opaque::stand_in(ty, &Generics::default()));
        let named = named.iter();
        quote!(#private::gate::never #(::<#named>)*())
    });
    quote!(#private::gate::Gate::of(|| #owner::__check::<#generics &()>(#(#arguments),*)))
}

/// The block that a method stands in.
pub enum Owner<'a> {
    Impl(&'a ItemImpl),
    Trait(&'a ItemTrait),
}

/// A method's [`function`] as items for its own body, and their gate. An `impl` of a trait has no room for it.
pub fn method(
    owner: &Owner,
    attributes: &[Attribute],
    signature: &Signature,
    body: &Block,
) -> (TokenStream, TokenStream) {
    let (Owner::Impl(ItemImpl { attrs, generics: own, .. }) | Owner::Trait(ItemTrait { attrs, generics: own, .. })) =
        owner;
    let function = function(&[&attrs[..], attributes].concat(), signature, body, Role::Helper);
    let mut declaration = header(signature);
    for input in &mut declaration.inputs {
        match input {
            FnArg::Typed(param) => *param.pat = parse_quote!(_),
            FnArg::Receiver(receiver) if receiver.reference.is_none() => receiver.mutability = None,
            FnArg::Receiver(_) => {}
        }
    }
    let mut declared = own.clone();
    let (implemented, ty) = match owner {
        Owner::Impl(block) => {
            let mut implemented = block.trait_.clone().map(|(_, path, _)| path);
            implemented.iter_mut().for_each(|path| NameLifetimes(&mut declared).visit_path_mut(path));
            (implemented, (*block.self_ty).clone())
        }
        Owner::Trait(ItemTrait { ident, .. }) => {
            let arguments = own.split_for_impl().1;
            (Some(parse_quote!(#ident #arguments)), parse_quote!(__Self))
        }
    };
    let mut of_impl = declared.clone();
    if let Owner::Trait(_) = owner {
        of_impl.params.push(parse_quote!(__Self: ?::core::marker::Sized + #implemented));
    }
    let (_, arguments, bounds) = declared.split_for_impl();
    let params = &declared.params;
    let generics = of_impl.split_for_impl().0;
    let is_sized = matches!(owner, Owner::Impl(block) if !matches!(*block.self_ty, Type::Slice(_)));
    let sized = is_sized.then(|| quote!(::core::marker::Sized+));
    let items = quote! {
        trait __Check<#params>: #sized #implemented #bounds {
            #declaration;
        }

        impl #generics __Check #arguments for #ty #bounds {
            #function
        }
    };
    let named = generic_arguments(own);
    (items, gate(&quote!(<Self as __Check<#named>>), signature))
}

/// A gate that lets everything pass, for where the untouched body is out of reach.
pub fn open_gate() -> TokenStream {
    let private = private();
    quote!(#private::gate::Gate::of(|| #private::gate::SOUND))
}

/// The body without the attributes that only sopencl knows.
pub fn plain_rust(body: &mut Block) {
    PlainRust::default().visit_block_mut(body);
}

#[derive(Default)]
struct PlainRust {
    has_locals: bool,
}

impl VisitMut for PlainRust {
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        attributes.retain(|attribute| !["local", "unroll", "ii"].iter().any(|name| is_attribute(attribute, name)));
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        if let Some((_, ty)) = local_declaration(local) {
            let private = private();
            let expr = syn::parse_quote_spanned!(ty.span()=> #private::gate::never());
            local.init = Some(syn::LocalInit { eq_token: Default::default(), expr, diverge: None });
            self.has_locals = true;
        }
        visit_mut::visit_local_mut(self, local);
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

/// Whether the arguments of a macro have a `return`, which [`ReturnSound`] cannot reach.
fn returns_in_macro(body: &Block) -> bool {
    struct Search(bool);
    impl syn::visit::Visit<'_> for Search {
        fn visit_macro(&mut self, invocation: &syn::Macro) {
            self.0 |= mentions(invocation.tokens.clone(), &[Ident::new("return", Span::call_site())]);
        }
    }
    let mut search = Search(false);
    syn::visit::Visit::visit_block(&mut search, body);
    search.0
}

/// Gives each `return` the gate's `SOUND` to return.
struct ReturnSound;

impl VisitMut for ReturnSound {
    fn visit_expr_return_mut(&mut self, exit: &mut syn::ExprReturn) {
        visit_mut::visit_expr_return_mut(self, exit);
        let private = private();
        let value = exit.expr.iter();
        exit.expr = Some(parse_quote!({ #(let _: () = #value;)* #private::gate::SOUND }));
    }

    fn visit_expr_closure_mut(&mut self, _: &mut syn::ExprClosure) {}
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

/// Declares the lifetimes that `impl Add<&T>` may elide and a supertrait may not.
struct NameLifetimes<'a>(&'a mut Generics);

impl VisitMut for NameLifetimes<'_> {
    fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
        reference.lifetime.get_or_insert_with(|| parse_quote!('_));
        visit_mut::visit_type_reference_mut(self, reference);
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        if lifetime.ident == "_" {
            lifetime.ident = format_ident!("__elided{}", self.0.params.len());
            self.0.params.insert(0, parse_quote!(#lifetime));
            self.0.make_where_clause().predicates.push(parse_quote!(Self: #lifetime));
        }
    }
}

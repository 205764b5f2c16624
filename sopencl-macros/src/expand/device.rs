//! The expansion of `#[device]`.
//!
//! A helper's or a method's own body becomes its twin, so rustc does the dispatch of a native run. A `const fn` stays
//! as it is, and its twin stands beside it.

use super::check::{self, Owner};
use super::{derives, hooked, registry, sibling};
use crate::syntax::{is_attribute, no_clippy, quiet};
use crate::{describe, opaque, parse, twin, validate};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Attribute, Block, Error, Expr, ImplItem, ImplItemFn, Item, ItemFn, ItemImpl, Result, Signature, Stmt};
use syn::{ItemTrait, TraitItem, TraitItemFn, Type, parse_quote};

pub fn device(arguments: TokenStream, item: Item) -> Result<TokenStream> {
    if !arguments.is_empty() {
        return Err(Error::new_spanned(arguments, "`#[device]` takes no arguments"));
    }
    match item {
        Item::Fn(function) => helper(function),
        Item::Impl(block) => implementation(block),
        Item::Trait(declaration) => device_trait(declaration),
        Item::Struct(record) => derives::derives(record.into()),
        Item::Enum(choice) => derives::derives(choice.into()),
        _ => Err(Error::new(Span::call_site(), "`#[device]` goes on a function, an `impl` block, a trait or a type")),
    }
}

fn helper(mut function: ItemFn) -> Result<TokenStream> {
    parse::name_impl_traits(&mut function.sig);
    validate::helper(&function)?;
    describe::bound_function_generics(&mut function.sig.generics);
    opaque::annotate_result(&function.sig, &mut function.block);
    let check = check::function(&function.attrs, &function.sig, &function.block, check::Role::Helper);
    let name = &function.sig.ident;
    let gate = check::gate(&quote!(#name), &function.sig);
    let description = describe::helper(&function, &gate)?;
    let twins = twin::helper_members(&function, &gate);
    let companion = companion(&function, &quote!(#check #description #twins));
    become_twin(&mut function.attrs, &mut function.sig, &mut function.block, &gate);
    let no_clippy = no_clippy();
    Ok(quote!(#no_clippy #function #companion))
}

/// A struct with the helper's name, which any `use` of the helper brings along.
pub fn companion(helper: &ItemFn, members: &TokenStream) -> TokenStream {
    let visibility = &helper.vis;
    let name = &helper.sig.ident;
    let quiet = quiet();
    let front = describe::front();
    let capitalised = describe::is_capitalised(name)
        .then(|| quote!(#[allow(deprecated)] impl #front::Companion for #name { const NEW: Self = Self {}; }));
    quote! {
        #capitalised

        #[doc(hidden)]
        #quiet
        #[allow(missing_debug_implementations, missing_copy_implementations)]
        #visibility struct #name {}

        #[allow(deprecated)]
        impl #name {
            #members
        }
    }
}

fn implementation(mut block: ItemImpl) -> Result<TokenStream> {
    methods(&mut block).for_each(|method| prepare(&mut method.attrs, &mut method.sig));
    validate::implementation(&block)?;
    describe::bound_generics(&mut block.generics);
    let original = block.clone();
    let beside = methods(&mut block).map(|item| method(&original, item)).collect::<Result<TokenStream>>()?;
    block.items.extend(hooked::provided(&original));
    let found_by = match &original.trait_ {
        Some((_, of_trait, _)) => registry::beside_trait_impl(&original, of_trait),
        None => sibling::of_inherent(&original, true),
    };
    let no_clippy = no_clippy();
    Ok(quote!(#no_clippy #block #beside #found_by))
}

fn prepare(attributes: &mut Vec<Attribute>, signature: &mut Signature) {
    attributes.retain(|attribute| !is_attribute(attribute, "device"));
    parse::name_impl_traits(signature);
    describe::bound_function_generics(&mut signature.generics);
}

fn methods(block: &mut ItemImpl) -> impl Iterator<Item = &mut ImplItemFn> {
    block.items.iter_mut().filter_map(|item| if let ImplItem::Fn(method) = item { Some(method) } else { None })
}

/// Rewrites a method, and gives the items that it needs beside its `impl` block.
fn method(block: &ItemImpl, method: &mut ImplItemFn) -> Result<TokenStream> {
    if block.trait_.is_some() || !describe::is_unprobed(&method.sig) {
        let entry = registry::entry(block, &quote!(Hooked));
        hook(&Owner::Impl(block), &mut method.attrs, &mut method.sig, &mut method.block, &entry)?;
        return Ok(TokenStream::new());
    }
    opaque::annotate_result(&method.sig, &mut method.block);
    let mut beside = describe::unprobed_method(block, method, &check::open_gate())?;
    if method.sig.constness.is_some() {
        beside.extend(twin::const_method(block, method, &check::open_gate()));
        check::plain_rust(&mut method.block);
    } else {
        let (check, gate) = check::method(&Owner::Impl(block), &method.attrs, &method.sig, &method.block);
        become_twin(&mut method.attrs, &mut method.sig, &mut method.block, &gate);
        method.block.stmts.insert(0, verbatim(check));
    }
    let front = describe::front();
    let ty = &block.self_ty;
    let name = describe::hash(&method.sig.ident);
    let description =
        block.generics.params.is_empty().then(|| quote!(Some(<#ty as #front::ConstMethod<#name>>::describe)));
    let description = description.unwrap_or(quote!(None));
    let entry = registry::entry(block, &quote!(Const(::core::option::Option::#description)));
    method.block.stmts.insert(0, verbatim(entry));
    Ok(beside)
}

fn device_trait(mut declaration: ItemTrait) -> Result<TokenStream> {
    trait_methods(&mut declaration).for_each(|method| prepare(&mut method.attrs, &mut method.sig));
    validate::declaration(&declaration)?;
    bound_defaults(&mut declaration);
    let original = declaration.clone();
    let mut siblings = Vec::new();
    for method in trait_methods(&mut declaration) {
        siblings.extend(sibling::of_trait(&original, method));
        if let Some(body) = &mut method.default {
            hook(&Owner::Trait(&original), &mut method.attrs, &mut method.sig, body, &TokenStream::new())?;
        }
    }
    declaration.items.extend(siblings.into_iter().map(TraitItem::Verbatim));
    let no_clippy = no_clippy();
    Ok(quote!(#no_clippy #declaration))
}

pub fn trait_methods(declaration: &mut ItemTrait) -> impl Iterator<Item = &mut TraitItemFn> {
    declaration.items.iter_mut().filter_map(|item| if let TraitItem::Fn(method) = item { Some(method) } else { None })
}

/// Gives the types that default methods are generic over the bounds that their descriptions need.
fn bound_defaults(declaration: &mut ItemTrait) {
    let front = describe::front();
    let has_supertraits = !declaration.supertraits.is_empty();
    let params: Vec<_> = declaration.generics.type_params().map(|param| param.ident.clone()).collect();
    let mut has_defaults = false;
    for TraitItemFn { sig, .. } in trait_methods(declaration).filter(|method| method.default.is_some()) {
        let is_owned = sig.receiver().is_some_and(|receiver| !matches!(&*receiver.ty, Type::Reference(_)));
        // Unless something may make `Self` sized, it may be a slice.
        let is_sized = has_supertraits || is_owned || sig.generics.where_clause.is_some();
        let bound = if is_sized { quote!(Data) } else { quote!(Target) };
        let predicates = &mut sig.generics.make_where_clause().predicates;
        predicates.push(parse_quote!(Self: #front::#bound));
        predicates
            .extend(params.iter().map(|param| -> syn::WherePredicate { parse_quote!(#param: #front::DeviceCopy) }));
        has_defaults = true;
    }
    for item in declaration.items.iter_mut().filter(|_| has_defaults) {
        if let TraitItem::Type(associated) = item {
            associated.bounds.push(parse_quote!(#front::DeviceCopy));
        }
    }
}

/// Makes a method's body answer probes, and otherwise be its twin. `items` go into it too.
fn hook(
    owner: &Owner,
    attributes: &mut Vec<Attribute>,
    signature: &mut Signature,
    body: &mut Block,
    items: &TokenStream,
) -> Result<()> {
    let (check, gate) = check::method(owner, attributes, signature, body);
    let hook = describe::method(signature, body, &gate)?;
    become_twin(attributes, signature, body, &gate);
    let front = describe::front();
    let result = &signature.output;
    body.stmts = vec![verbatim(quote!(#items #check #hook #front::untracked(move || #result #body)))];
    if !attributes.iter().any(|attribute| is_attribute(attribute, "track_caller")) {
        attributes.push(parse_quote!(#[track_caller]));
    }
    Ok(())
}

fn verbatim(statements: TokenStream) -> Stmt {
    Stmt::Expr(Expr::Verbatim(statements), None)
}

fn become_twin(attributes: &mut Vec<Attribute>, signature: &mut Signature, body: &mut Block, gate: &TokenStream) {
    // The untouched body has these to say of the parameters.
    attributes.push(syn::parse_quote!(#[allow(unused_variables, unused_mut, unused_assignments)]));
    if signature.constness.is_some() {
        return check::plain_rust(body);
    }
    let quiet = quiet();
    let twin = twin::function(signature, body, gate);
    let statements = quote! {
        #quiet
        {
            #twin
        }
    };
    body.stmts = vec![verbatim(statements)];
}

//! `#[derive(DeviceCopy)]`: a type's description, and its values as words.

use super::expr::member_name;
use super::{bound_generics, front, quiet, site};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::quote;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DataEnum, DeriveInput, Error, Fields, Result, parse_quote, parse_quote_spanned};

/// `derives` are the traits that `#[device]` has seen derived.
pub fn device_copy(input: &DeriveInput, derives: &[Ident]) -> Result<TokenStream> {
    let front = front();
    let quiet = quiet();
    let name = &input.ident;
    let mut generics = input.generics.clone();
    bound_generics(&mut generics);
    let methods = match &input.data {
        Data::Struct(record) => {
            check_layout(input)?;
            let bounds = record.fields.iter().map(|syn::Field { ty, .. }| -> syn::WherePredicate {
                parse_quote_spanned!(ty.span()=> #ty: ::sopencl::__private::front::DeviceCopy)
            });
            generics.make_where_clause().predicates.extend(bounds);
            struct_methods(&record.fields, &declaration(input, derives))
        }
        Data::Enum(choice) => enum_methods(name, choice, &declaration(input, derives))?,
        Data::Union(union) => {
            return Err(Error::new_spanned(union.union_token, "a kernel has no unions: use a struct"));
        }
    };
    let (params, arguments, where_clause) = generics.split_for_impl();
    let constructor =
        matches!(&input.data, Data::Struct(record) if matches!(record.fields, Fields::Unnamed(_))).then(|| {
            quote! {
                #quiet
                impl #params #name #arguments #where_clause {
                    #[doc(hidden)]
                    pub fn __describe(_: #front::Witness<impl Sized>, _: #front::Witness<Self>) -> #front::Callee {
                        #front::Callee::constructor(#front::Witness::<Self>::NEW, Self)
                    }
                }
            }
        });
    Ok(quote! {
        #[automatically_derived]
        impl #params #front::DeviceCopy for #name #arguments #where_clause {}

        #[automatically_derived]
        impl #params #front::Declared for #name #arguments #where_clause {}

        #[automatically_derived]
        #quiet
        impl #params #front::Data for #name #arguments #where_clause {
            #methods
        }

        #constructor
    })
}

/// A `Declaration` with no field shadowed.
fn declaration(input: &DeriveInput, derives: &[Ident]) -> TokenStream {
    let front = front();
    let site = site(input.ident.span());
    let derives = derives.iter().map(Ident::to_string);
    quote!(#front::Declaration { site: #site, module: ::core::module_path!(), derives: &[#(#derives),*], shadowed: &[] })
}

fn check_layout(input: &DeriveInput) -> Result<()> {
    let lists = input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
    let tokens = lists.filter_map(|attribute| attribute.meta.require_list().ok()).flat_map(|list| list.tokens.clone());
    let hints: Vec<_> =
        tokens.filter_map(|token| if let TokenTree::Ident(hint) = token { Some(hint) } else { None }).collect();
    if let Some(packed) = hints.iter().find(|hint| *hint == "packed") {
        return Err(Error::new_spanned(packed, "hardware needs aligned fields: remove `packed`"));
    }
    if !hints.iter().any(|hint| hint == "C" || hint == "transparent") {
        return Err(Error::new_spanned(&input.ident, "hardware needs a fixed layout: add `#[repr(C)]`"));
    }
    Ok(())
}

fn struct_methods(fields: &Fields, declaration: &TokenStream) -> TokenStream {
    let front = front();
    let members = fields.members().collect::<Vec<_>>();
    let names = members.iter().map(member_name);
    let types = fields.iter().map(|field| &field.ty);
    let is_private = |field: &syn::Field| field.vis != parse_quote!(pub) && field.vis != parse_quote!(pub(crate));
    let private = fields.iter().zip(&members).filter(|(field, _)| is_private(field)).map(|(_, it)| member_name(it));
    quote! {
        fn device_type() -> #front::Type {
            let mut declaration = #declaration;
            if #front::Witness::<Self>::NEW.ask().derefs() {
                declaration.shadowed = &[#(#private),*];
            }
            #front::Type::structure::<Self>(declaration, [#((#names, #front::describe::<#types>())),*])
        }

        fn put_words(&self, words: &mut ::std::vec::Vec<u64>) {
            #(#front::Data::put_words(&self.#members, words);)*
        }

        fn take_words(words: #front::Words) -> Self {
            Self { #(#members: #front::Data::take_words(words)),* }
        }
    }
}

pub fn check_variants(name: &Ident, choice: &DataEnum) -> Result<()> {
    if let Some(variant) = choice.variants.iter().find(|variant| !matches!(variant.fields, Fields::Unit)) {
        let message = "an enum in a kernel has no fields: put it in a struct beside the data, or use `Option`";
        return Err(Error::new_spanned(&variant.fields, message));
    }
    if choice.variants.is_empty() {
        return Err(Error::new_spanned(name, "an enum in a kernel needs a variant"));
    }
    Ok(())
}

fn enum_methods(name: &Ident, choice: &DataEnum, declaration: &TokenStream) -> Result<TokenStream> {
    check_variants(name, choice)?;
    let variants: Vec<_> = choice.variants.iter().map(|variant| &variant.ident).collect();
    let first = variants[0];
    let front = front();
    let text = name.unraw().to_string();
    let names = variants.iter().map(|variant| variant.unraw().to_string());
    Ok(quote! {
            fn device_type() -> #front::Type {
                static KIND: #front::Enum = #front::Enum {
                    name: ::core::concat!(::core::module_path!(), "::", #text),
                    path: ::core::any::type_name::<#name>,
                    declaration: ::core::option::Option::Some(#declaration),
                    host_bytes: ::core::mem::size_of::<#name>(),
                    variants: &[#((#names, #name::#variants as i128)),*],
                };
                #front::Type::Scalar(#front::Scalar::Enum(&KIND))
            }

            fn put_words(&self, words: &mut ::std::vec::Vec<u64>) {
                words.push(match self { #(Self::#variants => Self::#variants as u64),* });
            }

            fn take_words(words: #front::Words) -> Self {
    let word = words.next().unwrap_or(0);
    let spare_bits = 64 - 8 * ::core::mem::size_of::<Self>().max(1);
                #(if (word ^ Self::#variants as u64) << spare_bits == 0 { return Self::#variants; })*
                Self::#first
            }
        })
}

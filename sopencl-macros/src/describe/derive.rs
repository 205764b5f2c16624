//! `#[derive(DeviceCopy)]`: a type's description, and its values as words.

use super::enums::{enum_methods, has_fields};
use super::expr::member_name;
use super::{bound_generics, front, quiet, site};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Result, parse_quote, parse_quote_spanned};

/// Stands among the derives of a type that has `#[device]` alone. It exists only inside kernels, so it needs no layout
/// and no `Copy`, and may hold references.
pub const ON_CHIP: &str = "OnChip";

/// `derives` are the traits that `#[device]` has seen derived.
pub fn device_copy(input: &DeriveInput, derives: &[Ident]) -> Result<TokenStream> {
    let front = front();
    let quiet = quiet();
    let name = &input.ident;
    let mut generics = input.generics.clone();
    bound_generics(&mut generics);
    let bound = |syn::Field { ty, .. }: &syn::Field| -> syn::WherePredicate {
        parse_quote_spanned!(ty.span()=> #ty: ::sopencl::__private::front::DeviceCopy)
    };
    let is_on_chip = derives.iter().any(|name| name == ON_CHIP);
    let methods = match &input.data {
        Data::Struct(record) if is_on_chip => struct_methods(&record.fields, &without_drop(input, derives)),
        Data::Enum(choice) if is_on_chip => enum_methods(input, choice, &without_drop(input, derives))?,
        Data::Struct(record) => {
            check_layout(input)?;
            generics.make_where_clause().predicates.extend(record.fields.iter().map(bound));
            struct_methods(&record.fields, &declaration(input, derives))
        }
        Data::Enum(choice) => {
            let fields = choice.variants.iter().flat_map(|variant| &variant.fields);
            generics.make_where_clause().predicates.extend(fields.map(bound));
            enum_methods(input, choice, &declaration(input, derives))?
        }
        Data::Union(union) => {
            return Err(Error::new_spanned(union.union_token, "a kernel has no unions: use a struct"));
        }
    };
    let (params, arguments, where_clause) = generics.split_for_impl();
    let constructor = match &input.data {
        Data::Struct(record) if matches!(record.fields, Fields::Unnamed(_)) => quote! {
            #quiet
            impl #params #name #arguments #where_clause {
                #[doc(hidden)]
                pub fn __describe(_: #front::Witness<impl Sized>, _: #front::Witness<Self>) -> #front::Callee {
                    <Self as #front::Constructible>::callee()
                }
            }

            #quiet
            impl #params #front::Constructible for #name #arguments #where_clause {
                fn callee() -> #front::Callee {
                    #front::Callee::constructor(#front::Witness::<Self>::NEW, Self)
                }
            }
        },
        Data::Enum(choice) if has_fields(choice) => quote! {
            #quiet
            impl #params #front::Constructible for #name #arguments #where_clause {
                fn callee() -> #front::Callee {
                    #front::Callee::Variant(#front::describe::<Self>())
                }
            }

            #quiet
            impl #params #front::LeadsToEnum for #name #arguments #where_clause {
                type Enum = Self;
            }
        },
        _ => TokenStream::new(),
    };
    let admitted = if is_on_chip { quote!(Indexed) } else { quote!(DeviceCopy) };
    Ok(quote! {
        #[automatically_derived]
        #[diagnostic::do_not_recommend]
        impl #params #front::#admitted for #name #arguments #where_clause {}

        #[automatically_derived]
        impl #params #front::Declared for #name #arguments #where_clause {}

        #[automatically_derived]
        #[diagnostic::do_not_recommend]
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
    let (name, arguments) = (&input.ident, input.generics.split_for_impl().1);
    let (own, shared) =
        (quote!(#front::Witness::<#name #arguments>::NEW), quote!(#front::Witness::<&#name #arguments>::NEW));
    quote!(#front::Declaration {
        site: #site,
        module: ::core::module_path!(),
        derives: &[#(#derives),*],
        shadowed: &[],
        methods: #front::TraitMethods(|| #front::Probes {
            next: #own.ask().next(),
            cmp: #own.ask().ordering(),
            is_iterable_when_shared: #shared.ask().is_iterable(),
        }),
    })
}

/// The names in the type's `#[repr(..)]`.
pub fn repr_hints(input: &DeriveInput) -> Vec<Ident> {
    let lists = input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
    let tokens = lists.filter_map(|attribute| attribute.meta.require_list().ok()).flat_map(|list| list.tokens.clone());
    tokens.filter_map(|token| if let TokenTree::Ident(hint) = token { Some(hint) } else { None }).collect()
}

/// The same for a type that need not be `Copy`, and so could have a `drop` that hardware would leave out. Each
/// field's type is checked on its own, and may be an end of a channel.
fn without_drop(input: &DeriveInput, derives: &[Ident]) -> TokenStream {
    let declaration = declaration(input, derives);
    let at = input.ident.span();
    let front = quote_spanned!(at=> ::sopencl::__private::front);
    quote_spanned!(at=> {
        #front::advice::destructor(#front::Witness::<Self>::NEW.ask().has_drop());
        #declaration
    })
}

fn check_layout(input: &DeriveInput) -> Result<()> {
    let hints = repr_hints(input);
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

//! What a name suggests. A wrong guess costs time or gives an error, and never changes a result.

use super::standard::{lists, own_classes};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::visit::Visit;
use syn::{ExprPath, Path, Type};

/// Functions of a primitive type, which a path reaches even through an alias in lower case.
const ASSOCIATED: &str = "from try_from default from_bits from_be_bytes from_le_bytes from_ne_bytes";

/// Whether some primitive type has a function of this name that has hardware.
pub fn is_known_function(name: &str) -> bool {
    lists(ASSOCIATED, name) || lists("from_be from_le from_u32 from_digit", name) || own_classes(name).next().is_some()
}

pub fn is_standard_function(name: &str) -> bool {
    let of_iterators = "from_fn repeat once repeat_n repeat_with successors zip";
    lists("min max swap replace take drop size_of align_of", name) || lists(of_iterators, name)
}

pub fn is_work_item_function(name: &str) -> bool {
    lists("global_id local_id group_id global_size local_size num_groups", name)
}

pub fn is_capitalised(ident: &Ident) -> bool {
    ident.unraw().to_string().trim_start_matches('_').starts_with(char::is_uppercase)
}

pub fn last_name(path: &Path) -> String {
    path.segments.last().map(|segment| segment.ident.unraw().to_string()).unwrap_or_default()
}

/// Whether its case leaves open that the path names a function or a constructor.
pub fn may_be_function(path: &Path) -> bool {
    let name = last_name(path);
    name != "None" && name.contains(char::is_lowercase)
}

/// Whether the path is `Option`'s variant `name`.
pub fn is_option_variant(path: &Path, name: &str) -> bool {
    last_name(path) == name && path.segments.iter().nth_back(1).is_none_or(|parent| parent.ident == "Option")
}

/// Whether the path names a function in a module, rather than one of a type or a trait.
pub fn is_free_function(path: &ExprPath) -> bool {
    let in_module = |parent: &syn::PathSegment| {
        !is_capitalised(&parent.ident)
            && scalar(&parent.ident.to_string()).is_none()
            && !super::crates::is_type(&parent.ident.to_string())
            && !lists(ASSOCIATED, &last_name(&path.path))
    };
    path.qself.is_none() && path.path.segments.iter().nth_back(1).is_none_or(in_module)
}

/// Tokens for the `Scalar` of this name.
pub fn scalar(name: &str) -> Option<TokenStream> {
    let signed = name.starts_with('i');
    let bits = name.get(1..).and_then(|bits| bits.parse::<u32>().ok());
    Some(match name {
        "bool" => quote!(Scalar::Bool),
        "char" => quote!(Scalar::Char),
        "usize" | "isize" => quote!(Scalar::Size { signed: #signed }),
        "f32" | "f64" => quote!(Scalar::Float { bits: #bits }),
        _ if lists("u8 u16 u32 u64 u128 i8 i16 i32 i64 i128", name) => {
            quote!(Scalar::Int { bits: #bits, signed: #signed })
        }
        _ => return None,
    })
}

pub fn scalar_type(ty: &Type) -> Option<TokenStream> {
    match ty {
        Type::Group(syn::TypeGroup { elem, .. }) | Type::Paren(syn::TypeParen { elem, .. }) => scalar_type(elem),
        Type::Path(path) if path.qself.is_none() => scalar(&path.path.get_ident()?.to_string()),
        _ => None,
    }
}

/// Whether the type is spelt with the language's own types alone.
pub fn is_plain(ty: &Type) -> bool {
    match ty {
        Type::Array(syn::TypeArray { elem, .. })
        | Type::Group(syn::TypeGroup { elem, .. })
        | Type::Reference(syn::TypeReference { elem, .. })
        | Type::Slice(syn::TypeSlice { elem, .. }) => is_plain(elem),
        Type::Tuple(tuple) => tuple.elems.iter().all(is_plain),
        _ => scalar_type(ty).is_some(),
    }
}

/// Whether the type may hold a reference, and is spelt in full.
pub fn may_coerce(ty: &Type) -> bool {
    #[derive(Default)]
    struct Search {
        has_reference: bool,
        has_hole: bool,
    }
    impl Visit<'_> for Search {
        fn visit_type(&mut self, ty: &Type) {
            self.has_reference |= matches!(ty, Type::Reference(_));
            self.has_hole |= matches!(ty, Type::Infer(_));
            syn::visit::visit_type(self, ty);
        }

        fn visit_expr(&mut self, length: &syn::Expr) {
            self.has_hole |= matches!(length, syn::Expr::Infer(_));
        }
    }
    let mut search = Search::default();
    search.visit_type(ty);
    !search.has_hole && (search.has_reference || !is_plain(ty))
}

/// The name of the sibling of a method with so many arguments besides its receiver.
pub fn sibling(method: &Ident, arguments: usize) -> Ident {
    format_ident!("__device{arguments}_{}", method.unraw(), span = Span::call_site())
}

/// The compiler's `hash`. The macros do not depend on that crate.
pub fn hash(name: &Ident) -> u64 {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    name.unraw().to_string().bytes().fold(0xcbf2_9ce4_8422_2325, step)
}

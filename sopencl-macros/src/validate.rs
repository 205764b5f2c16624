//! Refuses what can never be hardware, on the offending token. Describing a body refuses the rest.

use crate::opaque;
use crate::syntax::{is_attribute, local_declaration};
use quote::ToTokens;
use std::fmt::Display;
use syn::visit::{self, Visit};
use syn::{
    Attribute, Block, Error, Expr, FnArg, Ident, ImplItem, ItemFn, ItemImpl, Result, ReturnType, Signature, Type,
};

/// A probe passes them as a tuple, and the longest that kernels have is this.
const MOST_METHOD_PARAMS: usize = 32;
const NO_HEAP: &str = "needs a heap, which hardware lacks: use an array, or take a slice as a parameter";
const HEAP_TYPES: &[&str] = &["Vec", "String", "VecDeque", "HashMap", "HashSet", "BTreeMap", "BTreeSet", "BinaryHeap"];
/// A user's own struct may well have such a name, so these count only in the shapes that the standard ones have.
const HEAP_POINTERS: &[&str] = &["Box", "Rc", "Arc"];
const HEAP_MACROS: &[&str] = &["vec", "format"];
const PRINT_MACROS: &[&str] = &["print", "println", "eprint", "eprintln"];

fn refuse<T>(tokens: impl ToTokens, message: impl Display) -> Result<T> {
    Err(Error::new_spanned(tokens, message))
}

pub fn kernel(kernel: &ItemFn) -> Result<()> {
    let signature = &kernel.sig;
    if let Some(keyword) = signature.constness {
        return refuse(keyword, "a kernel cannot be `const`: remove it");
    }
    if let Some(receiver) = signature.receiver() {
        return refuse(receiver, "a kernel is a free function: pass the struct as an ordinary parameter");
    }
    if let ReturnType::Type(_, ty) = &signature.output
        && !matches!(&**ty, Type::Tuple(unit) if unit.elems.is_empty())
    {
        return refuse(ty, "a kernel returns nothing: write its results to a `&mut` buffer");
    }
    if let Some(ty) = opaque::first_in(signature).filter(|ty| !opaque::has_impl_trait(ty)) {
        return refuse(ty, "the host cannot pass a closure or an iterator: make it inside the kernel");
    }
    if let Some(ty) = opaque::types(signature).find(|ty| opaque::has_impl_trait(ty)) {
        return refuse(ty, "a kernel's parameter cannot be `impl Trait`: name the type, or a generic parameter");
    }
    function(signature, &kernel.block, SelfCall::ByName)?;
    signature.inputs.iter().try_for_each(kernel_parameter)
}

fn kernel_parameter(input: &FnArg) -> Result<()> {
    struct Finder<'a>(Option<&'a syn::TypeReference>);
    impl<'a> Visit<'a> for Finder<'a> {
        fn visit_type_reference(&mut self, reference: &'a syn::TypeReference) {
            self.0.get_or_insert(reference);
        }
    }
    let FnArg::Typed(param) = input else { return Ok(()) };
    let mut finder = Finder(None);
    finder.visit_type(if let Type::Reference(buffer) = &*param.ty { &buffer.elem } else { &param.ty });
    finder
        .0
        .map_or(Ok(()), |inner| refuse(inner, "an argument cannot hold a reference: make it a parameter of its own"))
}

pub fn helper(helper: &ItemFn) -> Result<()> {
    match helper.sig.receiver() {
        Some(receiver) => refuse(receiver, "this is a method: put `#[device]` on its `impl` block instead"),
        None => function(&helper.sig, &helper.block, SelfCall::ByName),
    }
}

pub fn implementation(block: &ItemImpl) -> Result<()> {
    let self_call = if block.trait_.is_none() { SelfCall::ThroughSelf } else { SelfCall::Unknown };
    block.items.iter().try_for_each(|item| match item {
        ImplItem::Fn(method) => self::method(&method.sig, &method.block, self_call),
        ImplItem::Macro(invocation) => {
            refuse(&invocation.mac.path, "`#[device]` cannot see into this macro: let it write the whole `impl` block")
        }
        _ => Ok(()),
    })
}

pub fn declaration(declaration: &syn::ItemTrait) -> Result<()> {
    declaration.items.iter().try_for_each(|item| match item {
        syn::TraitItem::Fn(syn::TraitItemFn { sig, default: Some(body), .. }) => method(sig, body, SelfCall::Unknown),
        syn::TraitItem::Macro(invocation) => {
            refuse(&invocation.mac.path, "`#[device]` cannot see into this macro: let it write the whole trait")
        }
        _ => Ok(()),
    })
}

fn method(signature: &Signature, body: &Block, self_call: SelfCall) -> Result<()> {
    if let Some(ty) = opaque::first_in(signature).filter(|_| self_call == SelfCall::Unknown) {
        return refuse(
            ty,
            "a trait's method cannot take or give a closure or an iterator: write a `#[device]` function",
        );
    }
    if let Some(param) = signature.inputs.iter().nth(MOST_METHOD_PARAMS) {
        return refuse(param, format_args!("a method has at most {MOST_METHOD_PARAMS} parameters: pass a struct"));
    }
    function(signature, body, self_call)
}

/// How a function would name itself.
#[derive(Clone, Copy, PartialEq)]
enum SelfCall {
    ByName,
    ThroughSelf,
    /// A variable or an inherent method may have the same name.
    Unknown,
}

fn function(signature: &Signature, body: &Block, self_call: SelfCall) -> Result<()> {
    if let Some(keyword) = signature.asyncness {
        return refuse(keyword, "`async` has no hardware: remove it");
    }
    if let Some(keyword) = signature.unsafety {
        return refuse(keyword, "`unsafe` has no hardware: remove it");
    }
    if let Some(keyword) = signature.constness.filter(|_| opaque::first_in(signature).is_some()) {
        return refuse(
            keyword,
            "device code with a closure or an iterator in its signature cannot be `const`: remove it",
        );
    }
    if let ReturnType::Type(_, result) = &signature.output {
        opaque::check_result(result)?;
    }
    let mut checker = Checker { name: &signature.ident, self_call, error: None };
    checker.visit_signature(signature);
    checker.visit_block(body);
    checker.error.map_or(Ok(()), Err)
}

struct Checker<'a> {
    name: &'a Ident,
    self_call: SelfCall,
    /// The first. Later ones tend to follow from it.
    error: Option<Error>,
}

impl Checker<'_> {
    fn refuse(&mut self, tokens: impl ToTokens, message: impl Display) {
        self.error.get_or_insert_with(|| Error::new_spanned(tokens, message));
    }

    fn refuse_heap(&mut self, name: &Ident, suffix: &str) {
        self.refuse(name, format_args!("`{name}{suffix}` {NO_HEAP}"));
    }

    fn check_recursion(&mut self, callee: &Ident, how: SelfCall) {
        if callee == self.name && how == self.self_call {
            self.refuse(callee, "recursion has no hardware: write a loop, with an array as its stack if need be");
        }
    }

    /// Visits attributes, passing over the one that may stand here.
    fn attributes_except(&mut self, attributes: &[Attribute], allowed: &[&str]) {
        let others = attributes.iter().filter(|attribute| !allowed.iter().any(|name| is_attribute(attribute, name)));
        others.for_each(|attribute| self.visit_attribute(attribute));
    }
}

fn is_among(name: &Ident, names: &[&str]) -> bool {
    names.iter().any(|candidate| name == candidate)
}

impl Visit<'_> for Checker<'_> {
    fn visit_attribute(&mut self, attribute: &Attribute) {
        if is_attribute(attribute, "local") {
            self.refuse(attribute, "`#[local]` goes on a declaration such as `let mut tile: [f32; 64];`");
        } else if is_attribute(attribute, "unroll") {
            self.refuse(attribute, "`#[unroll]` goes on a `for`, `while` or `loop`");
        } else if is_attribute(attribute, "ii") {
            self.refuse(attribute, "`#[ii]` goes on a `for`, `while` or `loop`");
        } else if is_attribute(attribute, "cfg") {
            self.refuse(attribute, "`#[cfg]` does not work inside device code: write `if cfg!(..)`");
        }
    }

    fn visit_local(&mut self, local: &syn::Local) {
        if !local.attrs.iter().any(|attribute| is_attribute(attribute, "local")) {
            return visit::visit_local(self, local);
        }
        if let Some(init) = &local.init {
            self.refuse(
                &init.expr,
                "local memory starts unwritten: remove this value, then write it and call `barrier()`",
            );
        } else if local_declaration(local).is_none() {
            self.refuse(&local.pat, "local memory needs a name and a type, as in `let mut tile: [f32; 64];`");
        }
        self.attributes_except(&local.attrs, &["local"]);
        self.visit_pat(&local.pat);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        let (attributes, head, body) = match expr {
            Expr::ForLoop(repetition) => (&repetition.attrs, Some(&repetition.expr), &repetition.body),
            Expr::While(repetition) => (&repetition.attrs, Some(&repetition.cond), &repetition.body),
            Expr::Loop(repetition) => (&repetition.attrs, None, &repetition.body),
            Expr::Unsafe(block) => {
                return self
                    .refuse(block.unsafe_token, "`unsafe` has no hardware: use safe code, such as plain indexing");
            }
            Expr::Const(_) => return,
            _ => return visit::visit_expr(self, expr),
        };
        self.attributes_except(attributes, &["unroll", "ii"]);
        for (at, attribute) in attributes.iter().filter(|attribute| is_attribute(attribute, "ii")).enumerate() {
            if at > 0 {
                self.refuse(attribute, "a loop has only one `#[ii]`: keep the smaller");
            } else if attribute.parse_args::<Expr>().is_err() {
                self.refuse(attribute, "`#[ii]` takes the cycles from one iteration to the next, as in `#[ii(1)]`");
            }
        }
        head.into_iter().for_each(|head| self.visit_expr(head));
        self.visit_block(body);
    }

    fn visit_expr_call(&mut self, call: &syn::ExprCall) {
        if let Expr::Path(path) = &*call.func {
            let names: Vec<_> = path.path.segments.iter().map(|segment| &segment.ident).collect();
            match names[..] {
                [callee] if path.qself.is_none() => self.check_recursion(callee, SelfCall::ByName),
                [owner, callee] if owner == "Self" => self.check_recursion(callee, SelfCall::ThroughSelf),
                [.., owner, _] if is_among(owner, HEAP_TYPES) => self.refuse_heap(owner, ""),
                [.., owner, new] if is_among(owner, HEAP_POINTERS) && new == "new" && call.args.len() == 1 => {
                    self.refuse_heap(owner, "");
                }
                _ => {}
            }
        }
        visit::visit_expr_call(self, call);
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        if matches!(&*call.receiver, Expr::Path(receiver) if receiver.path.is_ident("self")) {
            self.check_recursion(&call.method, SelfCall::ThroughSelf);
        }
        visit::visit_expr_method_call(self, call);
    }

    fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
        if binding.ident == *self.name && self.self_call == SelfCall::ByName {
            self.self_call = SelfCall::Unknown;
        }
        visit::visit_pat_ident(self, binding);
    }

    fn visit_stmt_macro(&mut self, statement: &syn::StmtMacro) {
        // These alone may stand under `#[cfg]`.
        if !statement.mac.path.get_ident().is_some_and(|name| is_among(name, PRINT_MACROS)) {
            visit::visit_stmt_macro(self, statement);
        }
    }

    fn visit_macro(&mut self, invocation: &syn::Macro) {
        if let Some(name) = invocation.path.get_ident().filter(|name| is_among(name, HEAP_MACROS)) {
            self.refuse_heap(name, "!");
        }
    }

    fn visit_type(&mut self, ty: &Type) {
        match ty {
            Type::TraitObject(_) => {
                self.refuse(ty, "a trait object has no hardware: use a generic parameter or an enum")
            }
            Type::Ptr(_) => self.refuse(ty, "a raw pointer has no hardware: use a slice and an index"),
            Type::BareFn(_) => self.refuse(ty, "a function pointer has no hardware: `match` on an enum instead"),
            _ => visit::visit_type(self, ty),
        }
    }

    fn visit_type_path(&mut self, ty: &syn::TypePath) {
        if let Some(last) = ty.path.segments.last() {
            let name = &last.ident;
            if is_among(name, HEAP_TYPES) || is_among(name, HEAP_POINTERS) && !last.arguments.is_none() {
                self.refuse_heap(name, "");
            } else if name == "str" {
                self.refuse(name, "text has no hardware: use a slice of `u8`");
            }
        }
        visit::visit_type_path(self, ty);
    }

    /// Constants are the compiler's to evaluate, by any means.
    fn visit_item(&mut self, _: &syn::Item) {}
}

//! The native twin: the user's body, with each access, loop and call reported to a `Watch` of the runtime.
//!
//! ```text
//! y[i] = a * x[j];    watch.write(a * *watch.read(&x[watch.index(j)]), &mut y[watch.index(i)]).__store();
//! ```
//!
//! No types are known here, so the twin reports whatever may be shared and the runtime decides by address. It never
//! moves an operand, and never changes the type of one. What it adds carries the user's spans, so that a panic names
//! the user's line.

mod calls;
mod channels;
mod constant;
mod control;
mod forks;
mod iterators;
mod macros;
mod methods;
mod operators;
mod patterns;
mod places;
mod scope;
mod shapes;
mod temporaries;

pub use constant::{const_method, helper_members};

use crate::describe::site;
use crate::syntax::{is_attribute, mentions, private};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use scope::{Binding, Scope};
use shapes::Shape;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::{replace, take};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Expr, FnArg, Ident, Pat, ReturnType, Signature, Stmt, Type, UnOp};

/// The variable that holds the `Watch`.
pub fn watch() -> Ident {
    Ident::new("__watch", Span::mixed_site())
}

/// The statements of a kernel's twin, which expect the parameters and [`watch`] in scope.
///
/// `gate.pass(x)` must be `x`, but have rustc's error type where the user's body has a type error.
pub fn kernel(signature: &Signature, body: &Block, gate: &TokenStream) -> TokenStream {
    let mut twin = Twin::new(signature, gate);
    for input in &signature.inputs {
        let FnArg::Typed(param) = input else { continue };
        let shape = Shape::of_type(&param.ty);
        match (scope::plain_name(&param.pat), &*param.ty) {
            (Some(name), ty) if !matches!(ty, Type::Reference(_)) => {
                twin.scope.bind_name(name, Binding::Unshared, shape)
            }
            _ => twin.scope.bind(&param.pat, shape),
        }
    }
    twin.finish(TokenStream::new(), body.clone(), false)
}

/// The statements of a helper's or a method's twin. A parameter's pattern that reads memory moves into them.
pub fn function(signature: &mut Signature, body: &Block, gate: &TokenStream) -> TokenStream {
    let mut twin = Twin::new(signature, gate);
    let private = private();
    let watch = watch();
    let mut body = body.clone();
    let spot = twin.spot(signature.ident.span(), &signature.ident);
    let begin = match signature.receiver().map(|receiver| receiver.self_token) {
        Some(this) => quote!(#watch.begin_method(&#this, #spot);),
        None => quote!(#watch.begin_function(#spot);),
    };
    let deferred = signature.inputs.iter_mut().filter_map(|input| match input {
        FnArg::Typed(param) => twin.defer_pattern(&mut param.pat),
        FnArg::Receiver(_) => None,
    });
    body.stmts.splice(0..0, deferred);
    let params: TokenStream = signature.inputs.iter().map(|input| twin.parameter(input)).collect();
    let gives_reference = matches!(&signature.output, ReturnType::Type(_, ty) if matches!(**ty, Type::Reference(_)));
    let is_index = gives_reference && (signature.ident == "index" || signature.ident == "index_mut");
    twin.finish(quote!(let #watch = #gate.pass(#private::Watch::current()); #begin #params), body, is_index)
}

#[derive(Default)]
struct Twin {
    scope: Scope,
    gate: TokenStream,
    /// Tells this function's spots from those of others.
    seed: u64,
    /// How many spots and temporaries there are.
    count: u64,
    /// How many closures there are.
    closures: usize,
    /// How many forks there are, with their copies.
    forks: usize,
    /// The same without their copies.
    written_forks: usize,
    /// Whether a block of the twin's own is around the expression, which its borrowed temporaries must outlive.
    keeps_temporaries: bool,
    /// Whether the signature spells the type of a `zip`, which must then stay as it is.
    names_zip: bool,
    /// What is to be declared before the present statement.
    variables: Vec<Ident>,
    /// What is to be declared in a block around the innermost code that ends its temporaries.
    temporaries: Vec<Ident>,
    /// The modules in the prologue.
    rivals: Vec<Ident>,
    /// Statements for the start of the innermost [`Self::body`].
    prologue: TokenStream,
    /// Statements that never run, for rustc to check once it has inferred the body's types.
    epilogue: TokenStream,
}

impl Twin {
    fn new(signature: &Signature, gate: &TokenStream) -> Self {
        let mut hasher = DefaultHasher::new();
        signature.hash(&mut hasher);
        let names_zip = mentions(quote!(#signature), &[format_ident!("Zip")]);
        Self { gate: gate.clone(), seed: hasher.finish(), names_zip, ..Self::default() }
    }

    fn finish(mut self, start: TokenStream, mut body: Block, is_index: bool) -> TokenStream {
        Prepare.visit_block_mut(&mut body);
        let private = private();
        let watch = watch();
        let body = self.body(body);
        let result = if is_index { quote!(#watch.lend(#body)) } else { body };
        quote!(use #private::traits::*; #start #result)
    }

    /// Rewrites a block that has a prologue and an epilogue of its own.
    fn body(&mut self, mut block: Block) -> TokenStream {
        let outer = (take(&mut self.prologue), take(&mut self.epilogue), self.rivals.len());
        self.visit_block_mut(&mut block);
        let watch = watch();
        let prologue = replace(&mut self.prologue, outer.0);
        let epilogue = dead(replace(&mut self.epilogue, outer.1));
        self.rivals.truncate(outer.2);
        quote!({ #prologue #watch.before(#block, #epilogue) })
    }

    fn spot(&mut self, span: Span, name: impl ToString) -> TokenStream {
        self.count += 1;
        let private = private();
        let site = site(span);
        let id = self.seed.wrapping_add(self.count);
        let name = name.to_string();
        let name = if name == "__self" { "self" } else { name.trim_start_matches("r#") };
        quote!(&#private::Spot { site: #site, id: #id, name: #name })
    }

    fn temporary(&mut self) -> Ident {
        self.count += 1;
        format_ident!("__t{}", self.count, span = Span::mixed_site())
    }

    /// A temporary that an expression can assign to.
    fn variable(&mut self) -> Ident {
        let name = self.temporary();
        self.variables.push(name.clone());
        name
    }

    /// Passes a parameter through the watch, which conceals a reference, and silences all after a type error.
    fn parameter(&mut self, input: &FnArg) -> TokenStream {
        let watch = watch();
        let (name, ty) = match input {
            FnArg::Receiver(receiver) => (receiver.self_token.into(), &*receiver.ty),
            FnArg::Typed(param) => {
                self.scope.bind(&param.pat, Shape::of_type(&param.ty));
                let Some(name) = scope::plain_name(&param.pat) else { return TokenStream::new() };
                (name.clone(), &*param.ty)
            }
        };
        let variable = scope::variable(&name);
        let shape = Shape::of_type(ty);
        let Type::Reference(syn::TypeReference { mutability, .. }) = ty else {
            let binding = if shape == Shape::Number { Binding::Unshared } else { Binding::Unknown };
            self.scope.bind_name(&name, binding, shape);
            return quote!(let mut #variable = #watch.keep(#name););
        };
        let address = self.bind_reference(&name, shape);
        quote!(let mut #variable = #watch.conceal(&#mutability *#name); #address)
    }

    /// The statement that notes where a reference points, so that errors can name the buffer behind it.
    fn bind_reference(&mut self, name: &Ident, shape: Shape) -> TokenStream {
        let watch = watch();
        let address = self.temporary();
        self.scope.bind_name(name, Binding::Reference { address: Some(address.clone()) }, shape);
        let variable = scope::variable(name);
        quote!(let #address = #watch.address(&*#variable);)
    }

    /// Rewrites a statement, and declares the variables of its temporaries.
    fn ended_statement(&mut self, statement: Stmt, is_last: bool) -> Stmt {
        let is_let = matches!(statement, Stmt::Local(_));
        let is_value = is_last && !is_let && !matches!(statement, Stmt::Expr(_, Some(_)));
        let (outer, keeps) = (take(&mut self.temporaries), self.keeps_temporaries);
        self.keeps_temporaries &= is_value;
        let statement = self.statement(statement);
        self.keeps_temporaries = keeps;
        let variables = replace(&mut self.temporaries, outer);
        if is_let || is_last || variables.is_empty() {
            self.variables.extend(variables);
            return statement;
        }
        verbatim(temporaries::block_with(&variables, statement))
    }

    fn statement(&mut self, statement: Stmt) -> Stmt {
        match statement {
            Stmt::Local(local) => verbatim(self.declaration(local)),
            Stmt::Macro(syn::StmtMacro { attrs, mac, semi_token }) if attrs.is_empty() => {
                let mut expr = Expr::Macro(syn::ExprMacro { attrs, mac });
                self.visit_expr_mut(&mut expr);
                Stmt::Expr(expr, semi_token)
            }
            // Whatever a statement under `#[cfg]` declares must come and go with it.
            Stmt::Macro(mut statement) => {
                let conditions = take(&mut statement.attrs);
                let body = self.body(Block { brace_token: Default::default(), stmts: vec![Stmt::Macro(statement)] });
                verbatim(quote!(#(#conditions)* #body))
            }
            mut other => {
                self.visit_stmt_mut(&mut other);
                other
            }
        }
    }
}

impl VisitMut for Twin {
    /// Rewrites an expression whose value is used.
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Path(path) if path.path.segments.len() == 2 => self.float_function(expr),
            Expr::Index(_) | Expr::Field(_) | Expr::Path(_) => self.read(expr),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => self.read(expr),
            Expr::Unary(unary) => self.operand(&mut unary.expr),
            Expr::Reference(_) => self.borrow(expr),
            Expr::Assign(_) => self.assignment(expr),
            Expr::Binary(_) => self.binary(expr),
            Expr::Call(_) => self.call(expr),
            Expr::MethodCall(_) => self.method_call(expr),
            Expr::Macro(_) => self.invocation(expr),
            Expr::If(_) => self.branch(expr),
            Expr::Match(_) => self.choice(expr),
            Expr::Loop(repetition) => self.loop_body(&mut repetition.body, repetition.loop_token.span),
            Expr::While(_) => self.while_loop(expr),
            Expr::ForLoop(repetition) => self.for_loop(repetition),
            Expr::Closure(_) => self.closure(expr, iterators::Role::UNKNOWN),
            Expr::Repeat(repeat) => self.visit_expr_mut(&mut repeat.expr),
            Expr::Const(_) => {}
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        let mark = self.scope.mark();
        let outer = take(&mut self.variables);
        let count = block.stmts.len();
        for (position, statement) in take(&mut block.stmts).into_iter().enumerate() {
            let statement = self.ended_statement(statement, position + 1 == count);
            let variables = take(&mut self.variables);
            block.stmts.extend([verbatim(quote!(#(let mut #variables;)*)), statement]);
        }
        self.variables = outer;
        self.scope.leave(mark);
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        field.colon_token.get_or_insert_default();
        self.visit_expr_mut(&mut field.expr);
    }

    // These hold only constant expressions.
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
    fn visit_pat_mut(&mut self, _: &mut Pat) {}
    fn visit_path_mut(&mut self, _: &mut syn::Path) {}
    fn visit_type_mut(&mut self, _: &mut Type) {}
    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}
}

/// Renames `self`, and strips the attributes that an expression can no longer have once it is wrapped.
struct Prepare;

impl VisitMut for Prepare {
    fn visit_expr_path_mut(&mut self, path: &mut syn::ExprPath) {
        path.attrs.clear();
        if let Some(name) = path.path.get_ident() {
            path.path = scope::variable(name).into();
        }
    }

    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        attributes.retain(|attribute| is_attribute(attribute, "local") || is_attribute(attribute, "cfg"));
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

fn verbatim(statements: TokenStream) -> Stmt {
    Stmt::Expr(Expr::Verbatim(statements), None)
}

fn parenthesized(span: Span, expr: TokenStream) -> Expr {
    Expr::Verbatim(quote_spanned!(span=> (#expr)))
}

/// Statements that rustc type-checks, but neither borrow-checks nor compiles.
fn dead(statements: TokenStream) -> TokenStream {
    quote!(if false { loop {} #statements })
}

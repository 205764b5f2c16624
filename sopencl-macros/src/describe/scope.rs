//! Resolves the names of variables and labels to numbers.

use proc_macro2::{Ident, Span};
use std::collections::HashMap;
use syn::ext::IdentExt;
use syn::{Error, ExprPath, Item, ItemUse, Lifetime, Result, Stmt, UseTree};

#[derive(Default)]
pub struct Scopes {
    variables: Vec<Variable>,
    /// The variables in scope, oldest first.
    visible: Vec<usize>,
    by_name: HashMap<String, Vec<usize>>,
    /// The closures that are open, outermost first.
    closures: Vec<Closure>,
    /// The imports that may hide a variable, each with the number of variables that were visible before it.
    imports: Vec<(usize, ItemUse)>,
    targets: Vec<Target>,
    labels: usize,
}

struct Variable {
    ident: Ident,
    name: Name,
    kind: VariableKind,
    plain: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum VariableKind {
    Fixed,
    Mutable,
    /// An item of a block, which hides the variables outside.
    Item,
}

/// A use of a variable.
pub struct Use<'s> {
    pub variable: usize,
    pub plain: bool,
    /// Where the name may mean something else after all: the variable's own token, and the imports that may hide it.
    pub doubt: Option<(&'s Ident, Vec<&'s ItemUse>)>,
}

/// `macro_rules!` keeps names of one spelling apart by where they were written.
#[derive(Clone, PartialEq)]
struct Name {
    text: String,
    hygiene: String,
}

impl Name {
    fn of(ident: &Ident) -> Self {
        // Spans cannot be compared, but two at one location print alike if their hygiene is the same.
        Self { text: ident.unraw().to_string(), hygiene: format!("{:?}", Span::call_site().resolved_at(ident.span())) }
    }
}

struct Closure {
    /// Variables with lower numbers are outside of it.
    first_variable: usize,
    captures: Vec<usize>,
}

struct Target {
    name: Option<Name>,
    kind: TargetKind,
    label: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TargetKind {
    Function,
    Block,
    /// The label after its own leaves its body.
    Loop,
}

impl Scopes {
    pub fn names(&self) -> Vec<&str> {
        self.variables.iter().map(|variable| variable.name.text.as_str()).collect()
    }

    /// Where [`Self::leave`] is to go back to.
    pub fn mark(&self) -> usize {
        self.visible.len()
    }

    pub fn leave(&mut self, mark: usize) {
        for variable in self.visible.drain(mark..) {
            self.by_name.get_mut(&self.variables[variable].name.text).and_then(Vec::pop);
        }
        self.imports.retain(|&(visible, _)| visible < mark);
    }

    pub fn declare(&mut self, ident: &Ident, kind: VariableKind, plain: bool) -> usize {
        let name = Name::of(ident);
        let variable = self.variables.len();
        self.by_name.entry(name.text.clone()).or_default().push(variable);
        self.variables.push(Variable { ident: ident.clone(), name, kind, plain });
        self.visible.push(variable);
        variable
    }

    /// Notes the items of a block that is about to be walked.
    pub fn declare_items(&mut self, statements: &[Stmt]) {
        for statement in statements {
            match statement {
                Stmt::Item(Item::Use(import)) => self.declare_imports(&import.tree, import),
                Stmt::Item(Item::Const(syn::ItemConst { ident, .. }) | Item::Static(syn::ItemStatic { ident, .. })) => {
                    self.hide(ident);
                }
                Stmt::Item(Item::Fn(function)) => self.hide(&function.sig.ident),
                Stmt::Item(Item::Struct(record)) if !matches!(record.fields, syn::Fields::Named(_)) => {
                    self.hide(&record.ident)
                }
                _ => {}
            }
        }
    }

    /// An import may bring a module or a type of the variable's name, so only rustc can tell whether it hides it.
    fn declare_imports(&mut self, tree: &UseTree, import: &ItemUse) {
        match tree {
            UseTree::Path(path) => self.declare_imports(&path.tree, import),
            UseTree::Group(group) => group.items.iter().for_each(|tree| self.declare_imports(tree, import)),
            UseTree::Name(syn::UseName { ident }) | UseTree::Rename(syn::UseRename { rename: ident, .. })
                if self.by_name.get(&ident.unraw().to_string()).is_none_or(Vec::is_empty) => {}
            _ => {
                self.imports.push((self.visible.len(), import.clone()));
                // Something must be visible for `leave` to tell this block from the next one inside it.
                self.declare(&Ident::new("__import", Span::call_site()), VariableKind::Item, false);
            }
        }
    }

    fn hide(&mut self, ident: &Ident) {
        if self.find(ident).is_some() {
            self.declare(ident, VariableKind::Item, false);
        }
    }

    pub fn declared_since(&self, mark: usize) -> &[usize] {
        &self.visible[mark..]
    }

    /// The variable of exactly this name that was declared since `mark`.
    pub fn find_since(&self, mark: usize, ident: &Ident) -> Option<usize> {
        let name = Name::of(ident);
        self.declared_since(mark).iter().copied().find(|&variable| self.variables[variable].name == name)
    }

    pub fn find(&self, ident: &Ident) -> Option<usize> {
        let name = Name::of(ident);
        let all = self.by_name.get(&name.text)?;
        let spelt_alike = all.rsplit(|&variable| self.variables[variable].kind == VariableKind::Item).next()?;
        let exact = spelt_alike.iter().rfind(|&&variable| self.variables[variable].name == name);
        // Tokens from a procedural macro differ in hygiene from the user's, yet see the same variables.
        exact.or(spelt_alike.last().filter(|_| !super::names::is_capitalised(ident))).copied()
    }

    pub fn is_variable(&self, path: &ExprPath) -> bool {
        path.qself.is_none() && path.path.get_ident().is_some_and(|ident| self.find(ident).is_some())
    }

    /// The variable that a use of `ident` means.
    pub fn resolve(&mut self, ident: &Ident) -> Option<Use<'_>> {
        let variable = self.find(ident)?;
        let capturing = self.closures.iter_mut().filter(|closure| variable < closure.first_variable);
        capturing.filter(|closure| !closure.captures.contains(&variable)).for_each(|it| it.captures.push(variable));
        let Variable { ident: declared, name, plain, .. } = &self.variables[variable];
        let is_later = |(visible, _): &&(usize, ItemUse)| self.visible[*visible] > variable;
        let imports: Vec<_> = self.imports.iter().filter(is_later).map(|(_, import)| import).collect();
        let is_sure = ident == "self" || imports.is_empty() && *name == Name::of(ident);
        Some(Use { variable, plain: *plain, doubt: (!is_sure).then_some((declared, imports)) })
    }

    pub fn enter_closure(&mut self) {
        self.closures.push(Closure { first_variable: self.variables.len(), captures: Vec::new() });
    }

    /// The variables from outside that the closure names, each with whether it is mutable.
    pub fn leave_closure(&mut self) -> Vec<(usize, bool)> {
        let captures = self.closures.pop().into_iter().flat_map(|closure| closure.captures);
        captures.map(|variable| (variable, self.variables[variable].kind == VariableKind::Mutable)).collect()
    }

    pub fn enter_function(&mut self) -> usize {
        self.enter_target(TargetKind::Function, None)
    }

    pub fn enter_target(&mut self, kind: TargetKind, name: Option<&syn::Label>) -> usize {
        let label = self.labels;
        self.labels += 2;
        self.targets.push(Target { name: name.map(|label| Name::of(&label.name.ident)), kind, label });
        label
    }

    pub fn leave_target(&mut self) {
        self.targets.pop();
    }

    /// The label that `return` leaves: zero outside of closures.
    pub fn return_label(&self) -> usize {
        self.targets.iter().rfind(|target| target.kind == TargetKind::Function).map_or(0, |target| target.label)
    }

    pub fn break_label(&self, label: Option<&Lifetime>, at: Span) -> Result<usize> {
        let reachable = || self.targets.iter().rev().take_while(|target| target.kind != TargetKind::Function);
        let found = match label.map(|label| Name::of(&label.ident)) {
            None => reachable().find(|target| target.kind == TargetKind::Loop),
            Some(name) => reachable()
                .find(|target| target.name.as_ref() == Some(&name))
                .or_else(|| reachable().find(|target| target.name.as_ref().is_some_and(|own| own.text == name.text))),
        };
        found.map(|target| target.label).ok_or_else(|| Error::new(at, "there is no such loop to leave"))
    }
}

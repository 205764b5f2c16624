//! The folders of each crate import in one direction.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// For each top-level module, the others that it names.
type Imports = BTreeMap<String, BTreeSet<String>>;

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| rust_files(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|extension| extension == "rs").then(|| path.into())),
    }
}

fn code(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap();
    text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// The first name of each path that follows `prefix`, as `a` and `b` in `prefix::{a::x, b}`.
fn names_after<'a>(code: &'a str, prefix: &str) -> Vec<&'a str> {
    let mut names = Vec::new();
    for rest in code.split(prefix).skip(1) {
        match rest.strip_prefix('{') {
            Some(list) => {
                names.extend(list[..list.find(';').unwrap()].split(',').filter_map(|path| words(path).next()))
            }
            None => names.extend(words(rest).next()),
        }
    }
    names
}

fn imports(src: &Path) -> Imports {
    let modules =
        fs::read_dir(src).unwrap().map(|entry| entry.unwrap().path()).filter(|path| !path.ends_with("lib.rs"));
    let modules: BTreeMap<String, PathBuf> =
        modules.map(|path| (path.file_stem().unwrap().to_str().unwrap().to_owned(), path)).collect();
    // `crate::Config` counts for the module that the root takes it from.
    let root = code(&src.join("lib.rs"));
    let mut homes: BTreeMap<&str, &str> = modules.keys().map(|name| (&name[..], &name[..])).collect();
    for export in root.split("pub use ").skip(1) {
        let path: Vec<&str> = words(&export[..export.find(';').unwrap()]).collect();
        if modules.contains_key(path[0]) {
            path[1..].iter().for_each(|name| _ = homes.entry(name).or_insert(path[0]));
        }
    }
    let mut imports = Imports::new();
    for (module, path) in &modules {
        for file in rust_files(path) {
            let depth = file.strip_prefix(src).unwrap().iter().count() - usize::from(file.ends_with("mod.rs"));
            let code = code(&file);
            let names = [names_after(&code, "crate::"), names_after(&code, &"super::".repeat(depth))].concat();
            let others = names.into_iter().filter_map(|name| homes.get(name)).filter(|home| *home != module);
            imports.entry(module.clone()).or_default().extend(others.map(|home| home.to_string()));
        }
    }
    imports
}

/// Takes away the modules that import nothing that is left, until only cycles and their importers remain.
fn tangle(mut imports: Imports) -> Imports {
    while let Some((leaf, _)) = imports.iter().find(|(_, used)| used.iter().all(|other| !imports.contains_key(other))) {
        imports.remove(&leaf.clone());
    }
    imports
}

#[test]
fn no_folder_imports_one_that_imports_it() {
    for name in ["hdl-lib", "sopencl-compiler", "sopencl-macros", "sopencl-runtime"] {
        let imports = imports(&Path::new(env!("CARGO_MANIFEST_DIR")).join(name).join("src"));
        assert!(imports.values().any(|used| !used.is_empty()), "no import was found in {name}");
        assert_eq!(tangle(imports), Imports::new(), "{name} has a cycle");
    }
}

#[test]
fn a_cycle_is_found_through_a_name_that_the_root_exports() {
    let src = tempfile::tempdir().unwrap();
    fs::create_dir(src.path().join("high")).unwrap();
    let files = [
        ("lib.rs", "pub use high::Thing;"),
        ("base.rs", ""),
        ("low.rs", "use crate::{Thing, base};"),
        ("high/mod.rs", "use super::low::Part;"),
    ];
    files.iter().for_each(|(name, text)| fs::write(src.path().join(name), text).unwrap());
    assert_eq!(Vec::from_iter(tangle(imports(src.path())).into_keys()), ["high", "low"]);
}

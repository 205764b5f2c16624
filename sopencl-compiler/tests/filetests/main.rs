//! Runs one pass on each `PASS/CASE.ir` in this folder, and compares the result with `PASS/CASE.expect`.
//!
//! A case is a kernel, as `ir::parse` reads it, under a comment that says what it shows and then has these lines:
//!
//! ```text
//! // pass: lanes lanes=2             the pass and its settings
//! // launch: global=5 n=3 x=8        a launch to interpret; there may be several
//! // unchanged                       only if the pass must leave the kernel alone
//! ```
//!
//! A launch gives its size, with a `height` if it has two dimensions, the number for each value parameter, and the
//! length of each buffer that is not to have 16 elements. The kernel runs on random buffers before and after the pass,
//! and must compute the same.
//!
//! The expected file has the choices that the pass logged, then the kernel. To write all of them anew, run this and
//! read the diff. Every other check still applies, so a wrong result cannot become the expected one.
//!
//! ```text
//! UPDATE_EXPECT=1 cargo test --workspace --test filetests
//! ```

mod case;
mod launch;
mod logger;
mod syntax;

use case::{Case, Settings};
use sopencl_compiler::Config;
use sopencl_compiler::ir::{self, Kernel};
use sopencl_compiler::passes::serialize::Nest;
use sopencl_compiler::passes::*;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// What went wrong with a case.
type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// Gives nothing if the pass finds no work.
fn run_pass(name: &str, settings: &mut Settings, kernel: &Kernel) -> Outcome<Option<Kernel>> {
    Ok(match name {
        "balance" => balance::run(kernel),
        "clip" => clip::run(kernel, settings.take("lanes")?.unwrap_or(1)),
        "collapse" => collapse::run(kernel, false),
        "compare" => Some(compare::run(kernel)),
        "confine" => confine::run(kernel),
        "count" => count::run(kernel),
        "dead" => Some(dead::remove(kernel.clone())),
        "defer" => loops::defer::run(kernel),
        "discharge" => discharge::run(kernel),
        "exits" => exits::run(kernel),
        "extend" => Some(extend::run(kernel)),
        "final_values" => loops::final_values::run(kernel, &mut Vec::new()),
        "fission" => fission::run(kernel)?,
        "flatten" => loops::flatten::run(kernel, &config(settings)?, &mut Vec::new()),
        "float_strength" => float_strength::run(kernel),
        "annotate" => loops::annotate::run(kernel),
        "distribute" => loops::distribute::run(kernel, &mut Vec::new()),
        "registers" => loops::registers::run(kernel, &mut Vec::new()),
        "delinearize" => loops::delinearize::run(kernel),
        "unselect" => loops::unselect::run(kernel),
        "fuse" => loops::fuse::run(kernel, &mut Vec::new()),
        "reorder" => {
            let gets_arrays = settings.take("arrays")?.unwrap_or(true);
            loops::reorder::run(kernel, settings.take("lanes")?.unwrap_or(16), &mut Vec::new(), |_| {
                Ok(move |_| gets_arrays)
            })?
        }
        "skew" => loops::skew::run(kernel, &mut Vec::new()),
        "forward_across" => forward_across::run(kernel),
        "forward_within" => Some(forward_within::run(kernel)),
        "hoist" => Some(hoist::run(kernel)),
        "isolate" => isolate::run(kernel),
        "lanes" => lanes::run(kernel, &config(settings)?, &mut Default::default(), &mut Vec::new()),
        "narrow" => Some(narrow::run(kernel)),
        "precheck" => precheck::run(kernel),
        "predicate" => Some(predicate::run(kernel)),
        "promote" => Some(promote::run(kernel)),
        "prove" => Some(prove::run(kernel)),
        "resume" => resume::run(kernel),
        "scratchpad" => loops::scratchpad::run(kernel, &config(settings)?, &mut Vec::new()),
        "ring" => ring::run(kernel, &mut Vec::new()),
        "serialize" => Some(serialize::run(kernel, nest(&settings.need::<String>("nest")?)?)),
        "sink" => Some(sink::run(kernel)),
        "speculate" => speculate::run(kernel),
        "strength" => Some(strength::run(kernel)),
        "systolic" => systolic::run(kernel, &config(settings)?, &mut Vec::new(), &mut Default::default()),
        "tasks" => Some(tasks::run(kernel)?.tasks.swap_remove(settings.need("task")?).kernel),
        "tile" => tile::run(kernel, &config(settings)?, &mut Vec::new()),
        "split_arrays" => split_arrays::run(kernel),
        "split_stores" => split_stores::run(kernel),
        "unchecked" => Some(unchecked::run(kernel)),
        "unroll" => unroll::run(kernel)?,
        _ => return Err(format!("there is no pass `{name}`").into()),
    })
}

fn config(settings: &mut Settings) -> Outcome<Config> {
    let config = Config::default().lanes(settings.take("lanes")?.unwrap_or(1));
    let config = config.compute_units(settings.take("compute_units")?.unwrap_or(1));
    Ok(config.cache_bytes(settings.take("cache_bytes")?.unwrap_or(1024)))
}

fn nest(name: &str) -> Outcome<Nest> {
    match name {
        "items" => Ok(Nest::Items),
        "whole_groups" => Ok(Nest::WholeGroups),
        "clipped_groups" => Ok(Nest::ClippedGroups),
        _ => Err(format!("there is no nest `{name}`").into()),
    }
}

/// Runs a case, and gives the text for its expected file.
fn run_case(path: &Path) -> Outcome<String> {
    let Case { kernel, pass, mut settings, launches, is_unchanged } = Case::read(path)?;
    if pass != stem(path.parent().unwrap()) {
        return Err(format!("a case of `{pass}` belongs in the folder of that name").into());
    }
    let (result, choices) = logger::capture(|| run_pass(&pass, &mut settings, &kernel));
    let result = result?.unwrap_or_else(|| kernel.clone());
    settings.finish()?;
    ir::verify(&result).map_err(|error| format!("{error} in\n{result}"))?;

    let text = result.to_string();
    match (is_unchanged, text == kernel.to_string()) {
        (true, false) => return Err(format!("the pass must change nothing, but gives\n{text}").into()),
        (false, true) => return Err("the pass changes nothing: if that is the point, add `// unchanged`".into()),
        _ => {}
    }
    // The interpreter has no channels. What such kernels compute is tested in `tests/streams`.
    if !kernel.has_channels() {
        launch::compare(&kernel, &result, launches).map_err(|error| format!("{error}. The pass gives\n{text}"))?;
    }
    let choices: String = choices.iter().map(|choice| format!("// {choice}\n")).collect();
    Ok(choices + if is_unchanged { "// unchanged\n" } else { &text })
}

fn check_case(path: &Path) -> Outcome<()> {
    let actual = run_case(path)?;
    let expected_path = path.with_extension("expect");
    if std::env::var_os("UPDATE_EXPECT").is_some_and(|value| value == "1") {
        return Ok(fs::write(expected_path, actual)?);
    }
    let expected = fs::read_to_string(expected_path).unwrap_or_default();
    if actual.lines().eq(expected.lines()) {
        return Ok(());
    }
    Err(format!("expected\n{expected}\nbut got\n{actual}\nIf that is right, run again with UPDATE_EXPECT=1.").into())
}

fn entries(folder: &Path) -> BTreeSet<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap().to_string_lossy().into()
}

/// The files with this extension in the folders of the passes.
fn files(extension: &str) -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/filetests");
    let all = entries(&root).into_iter().filter(|path| path.is_dir()).flat_map(|folder| entries(&folder));
    all.filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

#[test]
fn each_case_gives_its_expected_file() {
    let failure = |path: &PathBuf| check_case(path).err().map(|error| format!("{}: {error}", path.display()));
    let failures: Vec<String> = files("ir").iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn each_expected_file_has_its_case() {
    for path in files("expect") {
        assert!(path.with_extension("ir").exists(), "{} is left over", path.display());
    }
}

#[test]
fn each_pass_has_a_case() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/passes");
    let modules = &entries(&root) | &entries(&root.join("loops"));
    let is_pass = |name: &String| !name.starts_with('.') && !["loops", "mod", "rewrite"].contains(&name.as_str());
    let passes: BTreeSet<String> = modules.iter().map(|path| stem(path)).filter(is_pass).collect();
    assert_eq!(files("ir").iter().map(|path| stem(path.parent().unwrap())).collect::<BTreeSet<_>>(), passes);
}

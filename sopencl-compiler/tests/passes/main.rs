//! Random kernels in the IR mean the same after every pass. `SEEDS=0..100000` picks other seeds.

mod bounds;
mod flatten;
mod generate;
mod nests;

use rand::prelude::*;
use sopencl_compiler::interface::signature::{Geometry, Image};
use sopencl_compiler::ir::{self, Kernel, StmtKind};
use sopencl_compiler::{Config, ErrorKind, passes};
use std::collections::BTreeSet;
use std::ops::Range;

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("SEEDS") else { return 0..200 };
    let (start, end) = text.split_once("..").expect("SEEDS is a range");
    start.parse().unwrap()..end.parse().unwrap()
}

/// The buffers after a launch, or nothing after a fault. Which fault comes first depends on the order of work-items.
fn outcome(kernel: &Kernel, geometry: &Geometry, arguments: &[Image]) -> Option<Vec<Image>> {
    let mut arguments = arguments.to_vec();
    let Err(error) = ir::interpret(kernel, geometry, &mut arguments, 1_000_000) else { return Some(arguments) };
    assert!(error.kind() != ErrorKind::Timeout && !error.to_string().contains("unchecked"), "{error} in\n{kernel}");
    None
}

/// Holds each pass to the interpreter, on the kernels that `launch` writes. Gives the passes that had work to do.
fn check_passes(
    seeds: Range<u64>,
    launch: fn(&mut SmallRng) -> (Kernel, Geometry, Vec<Image>),
) -> BTreeSet<&'static str> {
    let (mut completed, mut seen) = (0, BTreeSet::new());
    for seed in seeds.clone() {
        let mut rng = SmallRng::seed_from_u64(seed);
        let (kernel, geometry, arguments) = launch(&mut rng);
        let wanted = outcome(&kernel, &geometry, &arguments);
        completed += usize::from(wanted.is_some());
        let config = Config::default()
            .compute_units(rng.random_range(1..3))
            .lanes(1 << rng.random_range(0..3))
            .bounds_checks(wanted.is_none() || rng.random());
        let mut before = kernel.clone();
        let lowered = passes::run(kernel, &config, &mut |pass, after| {
            let is_right = ir::verify(after).is_ok() && outcome(after, &geometry, &arguments) == wanted;
            assert!(is_right, "seed {seed}: `{pass}` broke\n{before}\ninto\n{after}\n{:?}", ir::verify(after));
            before = after.clone();
            seen.insert(pass);
        });
        ir::walk(&lowered.unwrap().kernel.body, &mut |stmt| {
            assert!(!matches!(stmt.kind, StmtKind::If(_) | StmtKind::Barrier))
        });
    }
    assert!(completed * 2 > seeds.count(), "most kernels should run to their end, but {completed} did");
    seen
}

#[test]
fn passes_keep_the_meaning_of_random_kernels() {
    let seen = check_passes(seeds(), generate::launch);
    assert!(
        ["unroll", "resume", "fission", "forward_across", "lanes", "unchecked"].iter().all(|pass| seen.contains(pass))
    );
}

#[test]
fn passes_keep_the_meaning_of_random_nests() {
    let seen = check_passes(seeds(), nests::launch);
    assert!(["precheck", "forward_across"].iter().all(|pass| seen.contains(pass)), "{seen:?}");
}

/// Each stage is printed and parsed. The passes must also make the same of the parsed kernel as of the original.
#[test]
fn random_kernels_read_back_from_their_text() {
    // A kernel has some twenty stages, and text is slow in a debug build.
    for seed in seeds().step_by(5) {
        let (kernel, geometry, arguments) = generate::launch(&mut SmallRng::seed_from_u64(seed));
        let wanted = outcome(&kernel, &geometry, &arguments);
        let read_back = |kernel: &Kernel| {
            let text = kernel.to_string();
            let parsed =
                ir::parse("random.ir", &text).unwrap_or_else(|error| panic!("seed {seed}: {error} in\n{text}"));
            assert_eq!(parsed.to_string(), text, "seed {seed}");
            assert_eq!(outcome(&parsed, &geometry, &arguments), wanted, "seed {seed}:\n{text}");
            parsed
        };
        let config = Config::default().lanes(1 << (seed % 2));
        let from_text = passes::run(read_back(&kernel), &config, &mut |_, _| {}).unwrap();
        let lowered = passes::run(kernel, &config, &mut |_, stage| drop(read_back(stage))).unwrap();
        assert_eq!(from_text.kernel.to_string(), lowered.kernel.to_string(), "seed {seed}");
    }
}

#[test]
fn the_verifier_finds_broken_invariants() {
    let complaint = |damage: fn(&mut Kernel)| {
        let (mut kernel, ..) = generate::launch(&mut SmallRng::seed_from_u64(0));
        damage(&mut kernel);
        ir::verify(&kernel).expect_err("the kernel is damaged").to_string()
    };
    assert!(complaint(|kernel| kernel.body.push(kernel.body[0].clone())).contains("defined twice"));
    assert!(complaint(|kernel| kernel.body.reverse()).contains("not visible"));
    assert!(complaint(|kernel| kernel.form = ir::Form::Launch).contains("GlobalId"));
    assert!(complaint(|k| k.body.retain(|stmt| !matches!(stmt.kind, StmtKind::Declare(_)))).contains("not declared"));
}

#[test]
fn the_interpreter_runs_out_of_fuel() {
    let (mut kernel, geometry, mut arguments) = generate::launch(&mut SmallRng::seed_from_u64(0));
    let (kind, guard, stop) =
        (ir::LoopKind::Sequential(ir::Unroll::Auto), kernel.values.bit(true), kernel.values.bit(false));
    kernel.body[0].kind = StmtKind::Loop(ir::Loop {
        kind,
        guard,
        counters: vec![],
        carried: vec![],
        body: vec![],
        stop,
        carries: [].into(),
    });
    assert_eq!(ir::interpret(&kernel, &geometry, &mut arguments, 1000).unwrap_err().kind(), ErrorKind::Timeout);
}

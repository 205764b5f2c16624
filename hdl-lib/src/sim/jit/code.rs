//! Compiles routines to functions on all cores, and owns the machine code.

use super::routine::{OWN_CLUSTER, Routine};
use super::table::Table;
use super::{AWAKE, emit};
use crate::tuning::sim::BLOCK_OPERATIONS;
use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, Signature};
use cranelift_codegen::isa::{OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{iter, thread};

/// Enough for any constant that Cranelift places after a function.
const ALIGNMENT: u64 = 64;

type Entry = unsafe extern "C" fn(*mut u64, *const u64, *mut u64, *mut u64);

pub struct Code {
    /// Each function, with the mask of the clusters that it has blocks of.
    functions: Box<[(u64, Entry)]>,
    /// Owns the pages. The lock only makes it shareable.
    module: Mutex<Option<JITModule>>,
}

impl Code {
    pub fn compile(routines: &[(Routine, Table)]) -> Option<Self> {
        let isa = host()?;
        let mut size = 0;
        let runs: Vec<_> = routines
            .chunk_by(|(last, _), (next, _)| {
                size += last.steps.len();
                size = if size + next.steps.len() > BLOCK_OPERATIONS { 0 } else { size };
                size != 0
            })
            .collect();
        let mut module = JITModule::new(JITBuilder::with_isa(isa.clone(), default_libcall_names()));
        let mut ids = Vec::new();
        for bytes in compile_all(&runs, &*isa)? {
            let id = module.declare_anonymous_function(&signature(&*isa)).ok()?;
            module.define_function_bytes(id, ALIGNMENT, &bytes, &[]).ok()?;
            ids.push(id);
        }
        module.finalize_definitions().ok()?;
        let function = |(id, run): (_, &[(Routine, Table)])| {
            // SAFETY: the function was compiled with `signature`, which is that of `Entry` on this 64-bit host.
            let entry = unsafe { std::mem::transmute::<*const u8, Entry>(module.get_finalized_function(id)) };
            let copies = run.iter().flat_map(|(routine, _)| &routine.copies);
            (copies.fold(0, |mask, numbers| mask | numbers[OWN_CLUSTER]), entry)
        };
        Some(Self { functions: iter::zip(ids, runs).map(function).collect(), module: Mutex::new(Some(module)) })
    }

    /// Runs the blocks that are awake.
    ///
    /// # Safety
    ///
    /// The arrays must have the lengths that the routines were made for, `memory` must hold their tables, and the
    /// registers of the RAMs' write ports must hold their first values or ones that this code gave them.
    pub unsafe fn run(&self, pins: &mut [u64], current: &[u64], next: &mut [u64], memory: &mut [u64]) {
        let pins = pins.as_mut_ptr();
        let current = current.as_ptr();
        let next = next.as_mut_ptr();
        let memory = memory.as_mut_ptr();
        // SAFETY: the masks are the first words of every memory.
        let awake = unsafe { memory.add(AWAKE) };
        // A slice pattern, unlike an iterator, is no call in a debug build.
        let mut left = &*self.functions;
        while let [(clusters, entry), rest @ ..] = left {
            // SAFETY: the code uses offsets inside the arrays, fixed or from its tables, and RAM offsets that it has
            // bounded.
            unsafe {
                if *awake & *clusters != 0 {
                    entry(pins, current, next, memory);
                }
            }
            left = rest;
        }
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        if let Ok(Some(module)) = self.module.get_mut().map(Option::take) {
            // SAFETY: the only pointers to the functions are in `self`, which is going.
            unsafe { module.free_memory() }
        }
    }
}

fn host() -> Option<OwnedTargetIsa> {
    // The optimiser makes this code no faster on real accelerators, and takes up to half as long again.
    let mut flags = settings::builder();
    for (name, value) in [("opt_level", "none"), ("enable_verifier", "false"), ("unwind_info", "false")] {
        flags.set(name, value).ok()?;
    }
    let isa = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;
    (isa.pointer_type() == I64).then_some(isa)
}

fn signature(isa: &dyn TargetIsa) -> Signature {
    Signature { params: vec![AbiParam::new(I64); 4], ..Signature::new(isa.default_call_conv()) }
}

/// The machine code of each run of routines.
fn compile_all(runs: &[&[(Routine, Table)]], isa: &dyn TargetIsa) -> Option<Vec<Vec<u8>>> {
    let taken = AtomicUsize::new(0);
    let compiled = Mutex::new(vec![None; runs.len()]);
    let work = || {
        let mut context = Context::new();
        for index in iter::repeat_with(|| taken.fetch_add(1, Ordering::Relaxed)).take_while(|&index| index < runs.len())
        {
            context.clear();
            context.func.signature = signature(isa);
            emit::emit(runs[index], &mut context.func);
            let code = context.compile(isa, &mut ControlPlane::default()).ok();
            let bytes = code.filter(|code| code.buffer.relocs().is_empty()).map(|code| code.code_buffer().to_vec());
            compiled.lock().expect("no worker panics")[index] = bytes;
        }
    };
    thread::scope(|scope| {
        let helpers = thread::available_parallelism().map_or(1, usize::from).min(runs.len()).saturating_sub(1);
        // Where no thread can be had, this one does all the work.
        (0..helpers).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, work)));
        work();
    });
    compiled.into_inner().ok()?.into_iter().collect()
}

//! Walks a kernel's syntax and writes its IR, inlining every call.
//!
//! Values keep their types, so most of the walk is an interpreter whose scalars are IR values. References, closures
//! and iterators exist only here: the IR sees the accesses and loops that they come to. A mutable variable is an array
//! on chip, which a later pass promotes to values. A jump sets a flag, which guards what it skips.

mod aggregate;
mod array;
mod ascii;
mod builder;
mod call;
mod captures;
mod channels;
mod closure;
mod coerce;
mod combinators;
mod compare;
mod control;
#[cfg(feature = "crates")]
mod crates;
mod division;
mod drops;
mod expr;
mod float;
mod instance;
mod integer;
mod iterator;
mod lifetimes;
mod logarithm;
mod memory;
mod method;
mod operator;
mod overflow;
mod overlay;
mod pattern;
mod place;
mod pointer;
mod rearrange;
mod rehearsal;
mod route;
mod slice;
mod split;
mod sum;
mod tasks;
mod try_from;
mod value;
mod wide;
mod words;
mod wrapper;

use super::{Elementary, Source};
use crate::interface::signature::{Listing, Param, Promise, Signature};
use crate::interface::types::{Scalar, Type};
use crate::ir::{Expr, Kernel, MemoryKind, NUMBER_BITS, Transfer, Value};
use crate::support::stack::with_deep_stack;
use crate::{Error, ErrorKind, Result};
use builder::{Builder, Scope};
use instance::{Activation, Instance};
use value::{Object, Place};

/// The most statements that a kernel may have once its calls are inlined.
const MOST_STATEMENTS: usize = 1 << 20;
/// The most bytes in all of a kernel's arrays and tables.
const MOST_ON_CHIP_BYTES: usize = 4 << 20;
/// The most that branches and loops may nest. Each `match` arm and each early exit is a level.
const MOST_NESTING: usize = 1024;
/// The most that expressions may nest, through calls too.
const MOST_RECURSION: usize = 8192;

/// Why an expression gave no value.
enum Halt {
    /// Control never reaches its end.
    Diverged,
    Failed(Error),
}

impl Halt {
    fn unless_diverged(self) -> Flow<()> {
        if matches!(self, Self::Diverged) { Ok(()) } else { Err(self) }
    }
}

type Flow<T> = std::result::Result<T, Halt>;

struct Lowerer<'a> {
    ir: &'a Builder,
    elementary: Elementary,
    /// The function being walked, and those that called it.
    activation: Activation,
    callers: Vec<Activation>,
    jumps: Vec<control::JumpTarget>,
    pointers: Vec<pointer::Pointer>,
    /// Open loops that read a pointer before it was given a new region, and must be walked again.
    stale_loops: Vec<Scope>,
    iterators: iterator::Known,
    closures: Vec<closure::Code>,
    /// The receivers that may still lack a name, each with the frame that made it.
    receivers: Vec<(Value, Scope)>,
    lifetimes: lifetimes::Lifetimes,
    /// Whether the kernel may have channels and tasks.
    is_sequential: bool,
    listings: Vec<Listing>,
    promises: Vec<Promise>,
    recursion: usize,
    expressions: usize,
    /// Its IR is not the kernel's.
    is_rehearsal: bool,
}

/// The IR of one work-item of the kernel.
pub fn lower(source: &Source) -> Result<Kernel> {
    let signature = source.signature()?;
    signature.check_size()?;
    with_deep_stack(signature.site, || lower_here(source, signature))
}

fn lower_here(source: &Source, signature: Signature) -> Result<Kernel> {
    let ir = Builder::new(signature.site);
    let kernel = Instance::new((source.function)());
    let mut lowerer = Lowerer::new(&ir, source.elementary, Activation::new(kernel.clone(), 0, false));
    lowerer.is_sequential = source.is_sequential();
    let params = signature.params.iter().zip(&kernel.function.params);
    let arguments = params.map(|((param, data), ty)| lowerer.argument(param, &data.name, ty)).collect();
    match Flow::and_then(arguments, |arguments| lowerer.run(arguments)).and_then(|_| lowerer.check_limits()) {
        Ok(()) | Err(Halt::Diverged) => {
            let Lowerer { listings, promises, .. } = lowerer;
            Ok(ir.finish(Signature { listings, promises, ..signature }))
        }
        Err(Halt::Failed(error)) => Err(error),
    }
}

impl<'a> Lowerer<'a> {
    fn new(ir: &'a Builder, elementary: Elementary, activation: Activation) -> Self {
        Self {
            ir,
            elementary,
            activation,
            callers: Vec::new(),
            jumps: Vec::new(),
            pointers: Vec::new(),
            stale_loops: Vec::new(),
            iterators: iterator::Known::default(),
            closures: Vec::new(),
            receivers: Vec::new(),
            lifetimes: lifetimes::Lifetimes::default(),
            is_sequential: true,
            listings: Vec::new(),
            promises: Vec::new(),
            recursion: 0,
            expressions: 0,
            is_rehearsal: false,
        }
    }

    fn argument(&mut self, param: Param, name: &str, ty: &Type) -> Flow<Object> {
        let ir = self.ir;
        if let Type::Reference { target, .. } = ty {
            let place = ir.buffer_place(name, (**target).clone(), ir.memory(name, MemoryKind::Buffer(param)));
            let is_slice = matches!(**target, Type::Slice(_));
            let length = if is_slice { ir.resize(ir.define(Expr::Length(param), 32), 64) } else { place.length };
            return Ok(Object::reference(Place { length, ..place }));
        }
        if let Some(item) = ty.item() {
            self.check_size(item)?;
            return Ok(ir.end(ty.clone(), ir.constant(Transfer::port(param), NUMBER_BITS)));
        }
        self.check_size(ty)?;
        let mut offsets = ty.scalars().into_iter().map(|(_, offset)| offset as u32);
        self.assemble(name, ty, &mut |scalar| {
            let width = if matches!(scalar, Scalar::Size { .. }) { 32 } else { scalar.bits() };
            let word = ir.define(Expr::Argument { param, byte: offsets.next().unwrap_or(0) }, width);
            ir.suggest_name(word, name);
            ir.extend(word, scalar.bits(), scalar.is_signed())
        })
    }

    fn refuse<T>(&self, message: impl std::fmt::Display) -> Flow<T> {
        Err(Halt::Failed(Error::at(ErrorKind::Unsupported, self.ir.site.get(), message)))
    }

    fn check_limits(&self) -> Flow<()> {
        if self.ir.statements.get().max(self.expressions / 4) > MOST_STATEMENTS {
            return self.refuse(format!(
                "with its calls inlined, the kernel has over {MOST_STATEMENTS} operations: use loops"
            ));
        }
        if self.ir.depth() > MOST_NESTING || self.recursion > MOST_RECURSION {
            return self.refuse("branches, early exits or expressions nest too deeply here: use a table or a loop");
        }
        self.check_bytes(self.ir.on_chip_bytes.get())
    }

    fn check_size(&self, ty: &Type) -> Flow<()> {
        self.check_bytes(ty.size().max(ty.words()))
    }

    fn check_bytes(&self, bytes: usize) -> Flow<()> {
        if bytes <= MOST_ON_CHIP_BYTES {
            return Ok(());
        }
        self.refuse(format!("arrays need {bytes} bytes on chip, over the limit of {MOST_ON_CHIP_BYTES}: use a buffer"))
    }
}

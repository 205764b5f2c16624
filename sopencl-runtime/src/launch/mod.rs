//! A kernel with its range and its arguments, checked against each other.

mod kernel;

pub use kernel::Kernel;

use crate::arguments::{Argument, Header, Layout, NdRange, Role, View};
use crate::native::{self, DEFAULT_FUEL, Watch, Work};
use sopencl_compiler::Result;
use sopencl_compiler::interface::signature::{Geometry, Image};

const WIDEST_BUS: u32 = 512;

pub struct Launch<'a> {
    pub(crate) header: Header,
    pub(crate) layout: Layout,
    pub(crate) arguments: Vec<Argument<'a>>,
    pub(crate) work_item: unsafe fn(Watch, &[View]),
}

/// What a native run left in the arguments.
pub struct NativeRun {
    pub images: Vec<Image>,
    pub used_atomics: bool,
    pub work: Work,
}

/// The first element in which two results differ.
pub struct Difference {
    pub buffer: &'static str,
    pub index: usize,
    pub expected: String,
    pub actual: String,
}

/// Runs `K` natively, and leaves its results in the `&mut` buffers.
pub fn run_native<K: Kernel>(range: NdRange, args: K::Args<'_>) -> Result<()> {
    // The run itself notices a kernel that observes its group.
    let mut launch = Launch::new::<K>(range, args, false)?;
    let run = launch.run_native(DEFAULT_FUEL)?;
    launch.write_back(&run.images);
    Ok(())
}

impl<'a> Launch<'a> {
    pub fn new<K: Kernel>(range: NdRange, args: K::Args<'a>, observes_group: bool) -> Result<Self> {
        let header = K::header();
        let layout = range.resolve(&header)?;
        if observes_group {
            layout.allow_observing(&header)?;
        }
        let arguments = K::arguments(args);
        match arguments.iter().find_map(Argument::objection) {
            Some(why) => Err(header.refuse_launch(why)),
            None => Ok(Self { header, layout, arguments, work_item: K::work_item }),
        }
    }

    pub fn geometry(&self) -> Geometry {
        self.layout.geometry
    }

    /// The arguments as the device holds them, one for each parameter.
    pub fn images(&self) -> Vec<Image> {
        images(&self.arguments)
    }

    /// Puts results in the caller's `&mut` buffers. Nothing else changes them.
    pub fn write_back(&mut self, images: &[Image]) {
        for (argument, image) in self.arguments.iter_mut().zip(images) {
            if argument.role == Role::Output {
                argument.elements.overwrite(image);
            }
        }
    }

    /// Runs the kernel's native twin on copies of the `&mut` buffers.
    ///
    /// Each work-item, loop iteration, item of an iterator, and call of a helper or a closure takes one unit of `fuel`.
    pub fn run_native(&self, fuel: u64) -> Result<NativeRun> {
        self.run_native_beside(fuel, WIDEST_BUS)
    }

    /// The same, with traffic counted in words of `bus_bits`.
    pub(crate) fn run_native_beside(&self, fuel: u64, bus_bits: u32) -> Result<NativeRun> {
        let mut arguments: Vec<_> = self.arguments.iter().map(Argument::for_trial).collect();
        let job = native::Job { header: self.header, layout: &self.layout, work_item: self.work_item };
        let (used_atomics, work) = native::run(&job, &mut arguments, fuel, bus_bits)?;
        Ok(NativeRun { images: images(&arguments), used_atomics, work })
    }

    /// Compares the `&mut` buffers of two results. All NaNs are equal, and padding does not count.
    pub fn first_difference(&self, expected: &[Image], actual: &[Image]) -> Option<Difference> {
        let mut suspects = (self.arguments.iter().zip(expected.iter().zip(actual)))
            .filter(|(argument, (expected, actual))| argument.role == Role::Output && expected != actual);
        suspects.find_map(|(argument, (expected, actual))| {
            let (index, [expected, actual]) = argument.elements.first_difference([expected, actual])?;
            Some(Difference { buffer: argument.name, index, expected, actual })
        })
    }
}

fn images(arguments: &[Argument]) -> Vec<Image> {
    arguments.iter().map(|argument| argument.elements.image()).collect()
}

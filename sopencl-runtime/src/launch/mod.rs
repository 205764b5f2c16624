//! A kernel with its range and its arguments, checked against each other.

mod depths;
mod kernel;
mod starved;

pub use kernel::Kernel;

use crate::arguments::{Argument, Header, Layout, NdRange, Role, View};
use crate::native::{self, DEFAULT_FUEL, Options, Starvation, Watch, Work};
use sopencl_compiler::Result;
use sopencl_compiler::interface::signature::{Geometry, Image};

pub struct Launch<'a> {
    pub(crate) header: Header,
    pub(crate) layout: Layout,
    pub(crate) arguments: Vec<Argument<'a>>,
    pub(crate) work_item: unsafe fn(Watch, &[View]),
}

/// What a native run left in the arguments.
pub struct NativeRun {
    /// That of an input stream has the items that were not taken, and that of an output the items that came out.
    pub images: Vec<Image>,
    pub used_atomics: bool,
    pub work: Work,
    /// None if the kernel returned.
    pub starvation: Option<Starvation>,
    /// For each argument, the item that it held back, or nothing.
    held_back: Vec<Image>,
    /// For each argument, how much of its image the hardware must give.
    least_bytes: Vec<usize>,
    /// What the bounds of the run have grown to.
    depths: Vec<usize>,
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
        if arguments.iter().any(|argument| argument.role.is_stream()) {
            header.require_one_item(&layout.geometry, "streams")?;
        }
        match arguments.iter().find_map(Argument::objection) {
            Some(why) => Err(header.refuse_launch(why)),
            None => Ok(Self { header, layout, arguments, work_item: K::work_item }),
        }
    }

    pub fn geometry(&self) -> Geometry {
        self.layout.geometry
    }

    /// The arguments as the device holds them, one for each parameter. An output stream has no items yet.
    pub fn images(&self) -> Vec<Image> {
        images(&self.arguments)
    }

    /// Puts results in the caller's `&mut` buffers and channels. Nothing else changes them.
    pub fn write_back(&mut self, images: &[Image]) {
        for (argument, image) in self.arguments.iter_mut().zip(images) {
            if argument.role.is_result() {
                argument.elements.overwrite(image);
            }
        }
    }

    /// Runs the kernel's native twin on copies of the `&mut` buffers.
    ///
    /// Each work-item, loop iteration, item of an iterator, and call of a helper or a closure takes one unit of `fuel`.
    pub fn run_native(&self, fuel: u64) -> Result<NativeRun> {
        self.run_native_with(&Options::new(fuel))
    }

    pub(crate) fn run_native_with(&self, options: &Options<'_>) -> Result<NativeRun> {
        let mut arguments: Vec<_> = self.arguments.iter().map(Argument::for_trial).collect();
        let job = native::Job { header: self.header, layout: &self.layout, work_item: self.work_item };
        let native::Outcome { used_atomics, work, starvation, depths } = native::run(&job, &mut arguments, options)?;
        let mut images = images(&arguments);
        let mut held_back = vec![Image::new(); images.len()];
        for &at in starvation.iter().flat_map(|starvation| &starvation.holding_back) {
            if let Role::Sender(stream) = arguments[at].role {
                let last = images[at].len() - stream.item_bytes;
                held_back[at] = images[at].split_off(last);
            }
        }
        let least_bytes = images.iter().map(Vec::len).collect();
        Ok(NativeRun { images, used_atomics, work, starvation, held_back, least_bytes, depths })
    }

    /// Compares the `&mut` buffers and output streams of two results. All NaNs are equal, and padding does not count.
    pub fn first_difference(&self, expected: &[Image], actual: &[Image]) -> Option<Difference> {
        let mut suspects = (self.arguments.iter().zip(expected.iter().zip(actual)))
            .filter(|(argument, (expected, actual))| argument.role.is_result() && expected != actual);
        suspects.find_map(|(argument, (expected, actual))| {
            let (index, [expected, actual]) = argument.elements.first_difference([expected, actual])?;
            Some(Difference { buffer: argument.name, index, expected, actual })
        })
    }
}

fn images(arguments: &[Argument]) -> Vec<Image> {
    arguments.iter().map(|argument| argument.elements.image()).collect()
}

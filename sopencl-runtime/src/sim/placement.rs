//! Where buffers lie in the simulated memory.

use crate::arguments::refuse_launch;
use hdl_lib::sim::axi;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use sopencl_compiler::Result;
use sopencl_compiler::interface::signature::{Image, ParamKind};
use sopencl_compiler::system::accelerator::Accelerator;
use std::ops::Range;

const PAGE_BYTES: u64 = 4096;
/// Buffers lie this far apart where they can, so that no wild index reaches from one into another.
const SPACING: u64 = 1 << 44;

/// An address for each argument.
///
/// Under stalls a buffer starts a little below its usual place, and so mostly straddles a 4 GiB line.
pub fn bases(accelerator: &Accelerator, images: &[Image], memory: &axi::Settings) -> Result<Vec<u64>> {
    let period = memory.dram.as_ref().map_or(1, axi::bank_period).max(PAGE_BYTES);
    let Placement { mut bases, gap } = Placement::new(accelerator, images, period)?;
    let Some(mut random) = memory.stalls.map(SmallRng::seed_from_u64) else { return Ok(bases) };
    for ((param, image), base) in accelerator.signature.params.values().zip(images).zip(&mut bases) {
        if let ParamKind::Buffer { align, .. } = param.kind {
            let lead = random.random_range(0..image.len() as u64 + 64).min(gap);
            *base -= lead - lead % u64::from(align);
        }
    }
    Ok(bases)
}

/// An address for each argument, at the start of a page.
struct Placement {
    bases: Vec<u64>,
    /// This many bytes below each address are free.
    gap: u64,
}

impl Placement {
    /// The gaps are multiples of `period`. So on a DRAM the buffers meet in the banks as they would if an allocator
    /// had put them in consecutive pages.
    fn new(accelerator: &Accelerator, images: &[Image], period: u64) -> Result<Self> {
        let bits = accelerator.limits().address_bits;
        let count = images.len() as u64;
        let last_address = hdl_lib::mask(bits);
        let is_buffer = accelerator.signature.params.values().map(|param| param.kind.is_buffer());
        let pages = |(is_buffer, image): (bool, &Image)| is_buffer as u64 * (image.len() as u64).div_ceil(PAGE_BYTES);
        let pages: Vec<u64> = is_buffer.zip(images).map(pages).collect();
        if count + 1 < last_address / SPACING {
            let base = |param| usual_base(param) + pages[..param].iter().sum::<u64>() * PAGE_BYTES % period;
            return Ok(Self { bases: (0..images.len()).map(base).collect(), gap: SPACING / 2 });
        }
        let needed: u64 = pages.iter().sum();
        let Some(spare) = (last_address / PAGE_BYTES + 1).checked_sub(needed) else {
            let why = format!(
                "its buffers take {needed} pages of 4 KiB, which is more than `address_bits({bits})` can reach"
            );
            return Err(refuse_launch(&accelerator.signature.name, accelerator.signature.site, why));
        };
        let gap = spare / (count + 1) * PAGE_BYTES / period * period;
        let mut end = 0;
        let base = |&pages: &u64| {
            let base = end + gap;
            end = base + pages * PAGE_BYTES;
            base
        };
        Ok(Self { bases: pages.iter().map(base).collect(), gap })
    }
}

/// The address of a parameter's buffer, where addresses are wide enough.
fn usual_base(param: usize) -> u64 {
    (param as u64 + 1) * SPACING
}

/// The addresses that hold the buffer `name` and no other, where addresses are wide enough.
pub fn window(accelerator: &Accelerator, name: &str) -> Range<u64> {
    let base = accelerator.signature.params.values().position(|param| param.name == name).map(usual_base);
    base.map_or(0..0, |base| base - SPACING / 2..base + SPACING / 2)
}

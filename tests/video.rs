//! The kernel of `examples/video` finds the edges that the host finds, at a pixel a cycle and within its area.

#[path = "../examples/video/kernel.rs"]
mod kernel;
#[path = "../examples/video/measure.rs"]
mod measure;
#[path = "../examples/video/picture.rs"]
mod picture;

use picture::{Failure, Picture};
use sopencl::prelude::*;

#[test]
fn frames_of_any_size_follow_each_other() -> sopencl::Result<()> {
    let frames = [(160, 90), (kernel::WIDEST, 8), (1, 9), (64, 36)].map(|(x, y)| Picture::test_card(x, y));
    let design = measure::compile()?;
    let (edges, cycles) = measure::measure(&design, &frames)?;
    assert!(edges[3].pixels.contains(&[u8::MAX]), "the last frame has no edge");
    // The line buffers are cleared once, after reset.
    let least = (frames.iter().map(|frame| frame.pixels.len()).sum::<usize>() + kernel::WIDEST) as u64;
    assert!(cycles <= least + 200, "{cycles} cycles, and not {least}");
    let area = design.estimate(Target::Ecp5_25k);
    assert!(area.luts <= 2500 && area.block_rams <= 8, "{area}");
    Ok(())
}

#[test]
fn pictures_in_colour_and_in_grey_are_read_back() -> Result<(), Failure> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("picture.png");
    Picture::test_card(16, 9).write(&path)?;
    assert_eq!(Picture::read(&path)?, Picture::test_card(16, 9));
    Picture::from_fn(3, 2, |x, y| [(x + 10 * y) as u8]).write(&path)?;
    assert_eq!(Picture::read(&path)?, Picture::from_fn(3, 2, |x, y| [(x + 10 * y) as u8; 3]));
    std::fs::write(&path, "no picture")?;
    assert!(Picture::read(&path).is_err());
    Ok(())
}

//! Finds the edges of a picture in a simulated video pipeline, and writes them to `target/video/edges.png`.
//!
//! `cargo run --release --example video [-- [PICTURE.png] [--route]]`

mod kernel;
mod measure;
mod picture;

use kernel::WIDEST;
use picture::{Failure, Picture};
use sopencl::prelude::*;
use std::path::Path;
use std::process::ExitCode;

const OUTPUT_DIR: &str = "target/video";

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            eprintln!("error: {failure}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Failure> {
    let (routes, files): (Vec<_>, Vec<_>) = std::env::args_os().skip(1).partition(|argument| argument == "--route");
    let frame = match &files[..] {
        [] => Picture::test_card(1920, 1080),
        [file] if !file.as_encoded_bytes().starts_with(b"--") => {
            Picture::read(file.as_ref()).map_err(|failure| format!("cannot read `{}`: {failure}", file.display()))?
        }
        _ => return Err("usage: video [PICTURE.png] [--route]".into()),
    };
    if frame.width > WIDEST {
        return Err(format!("the picture is {} pixels wide, and the line buffers hold {WIDEST}", frame.width).into());
    }
    if files.is_empty() {
        save(&frame, "test_card.png")?;
    }

    let design = measure::compile()?;
    println!("{}\n", design.report());
    let (edges, cycles) = measure::measure(&design, std::slice::from_ref(&frame))?;
    println!("{} × {} pixels took {cycles} cycles, and match the host's result.", frame.width, frame.height());
    save(&edges[0], "edges.png")?;
    println!("Estimated for an ECP5: {}", design.estimate(Target::Ecp5_25k));
    if !routes.is_empty() {
        println!("{}", design.place_and_route(Target::Ecp5_25k)?);
    }
    Ok(())
}

fn save<const CHANNELS: usize>(picture: &Picture<CHANNELS>, name: &str) -> Result<(), Failure> {
    let path = Path::new(OUTPUT_DIR).join(name);
    let written = std::fs::create_dir_all(OUTPUT_DIR).map_err(Failure::from).and_then(|()| picture.write(&path));
    written.map_err(|failure| format!("cannot write `{}`: {failure}", path.display()))?;
    println!("Wrote {}.", path.display());
    Ok(())
}

//! Puts `docs/figures.md` together from the prose in `page.md` and the sections' figures.
//!
//! In both files a section's figures belong between the lines `<!-- begin NAME -->` and `<!-- end NAME -->`. The prose
//! always comes from `page.md`. A section that was not measured keeps the figures that the page already has.

use crate::{Outcome, SECTIONS};
use std::ops::Range;
use std::{fs, io};

const PROSE: &str = include_str!("page.md");
const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/figures.md");

/// Writes the whole page, with new figures for the section `measured`.
pub fn update(measured: &str, figures: &str) -> Outcome<()> {
    let old = match fs::read_to_string(PAGE) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        text => text?,
    };
    let mut page = PROSE.to_string();
    for name in SECTIONS.map(|section| section.name) {
        let kept = place(&old, name).map_or("Not measured yet.", |range| &old[range]);
        let text = if name == measured { figures } else { kept };
        let range = place(&page, name).ok_or_else(|| format!("page.md has no place for the section `{name}`"))?;
        page.replace_range(range, &format!("\n\n{}\n\n", text.trim()));
    }
    Ok(fs::write(PAGE, page)?)
}

/// What lies between a section's two marks.
fn place(page: &str, name: &str) -> Option<Range<usize>> {
    let begin = format!("<!-- begin {name} -->");
    let start = page.find(&begin)? + begin.len();
    Some(start..start + page[start..].find(&format!("<!-- end {name} -->"))?)
}

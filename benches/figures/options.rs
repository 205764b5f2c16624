//! The command line.

use crate::Outcome;

const USAGE: &str = "usage: cargo bench --bench figures -- [--only WORD] [--this-build] [SECTION...]
  SECTION       measure these sections, rather than the default ones
  --only WORD   in a slow section, measure only the rows whose names contain WORD
  --this-build  measure in this build, even if the section asks for another Cargo profile
With either flag the figures are printed, and the page stays as it is.";

#[derive(Default)]
pub struct Options {
    pub sections: Vec<String>,
    pub rows: Rows,
    pub is_in_this_build: bool,
}

/// Which rows of a slow section to measure.
#[derive(Default)]
pub struct Rows {
    pub word: Option<String>,
}

impl Rows {
    pub fn include(&self, name: &str) -> bool {
        self.word.as_ref().is_none_or(|word| name.contains(word))
    }
}

impl Options {
    pub fn parse(mut arguments: impl Iterator<Item = String>) -> Outcome<Self> {
        let mut options = Self::default();
        while let Some(argument) = arguments.next() {
            match argument.as_str() {
                "--only" => options.rows.word = Some(arguments.next().filter(|word| word != "--bench").ok_or(USAGE)?),
                "--this-build" => options.is_in_this_build = true,
                "--bench" => {}
                flag if flag.starts_with('-') => return Err(USAGE.into()),
                _ => options.sections.push(argument),
            }
        }
        Ok(options)
    }

    /// The page takes only whole sections, measured as it describes.
    pub fn writes_the_page(&self) -> bool {
        self.rows.word.is_none() && !self.is_in_this_build
    }
}

//! What a range and arguments are checked against: a kernel's name, line and work-group.

use sopencl_compiler::interface::signature::{Geometry, LARGEST_FREE_GROUP};
use sopencl_compiler::{Error, ErrorKind, Result, Site};
use std::fmt::Display;

/// The most work-items in a group whose size the kernel fixes.
const LARGEST_FIXED_GROUP: usize = 16 * LARGEST_FREE_GROUP as usize;

#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Header {
    pub name: &'static str,
    pub site: Site,
    /// The size given by `group = [..]`, padded with ones.
    pub group: Option<[usize; 3]>,
}

impl Header {
    /// The size of group that the kernel fixes. It may depend on generic arguments, so the macro cannot check it.
    pub fn fixed_group(&self) -> Result<Option<[u32; 3]>> {
        let Some(group) = self.group else { return Ok(None) };
        let items = group.into_iter().fold(1, usize::saturating_mul);
        if !(1..=LARGEST_FIXED_GROUP).contains(&items) {
            let message =
                format!("the group of `{}` has {items} work-items: give it from 1 to {LARGEST_FIXED_GROUP}", self.name);
            return Err(Error::at(ErrorKind::Unsupported, self.site, message));
        }
        Ok(Some(group.map(|size| size as u32)))
    }

    /// Refuses any other range for a kernel that has `what`.
    pub(crate) fn require_one_item(&self, geometry: &Geometry, what: &str) -> Result<()> {
        match geometry.global.iter().product::<u32>() {
            1 => Ok(()),
            items => Err(self.refuse_launch(format_args!(
                "a kernel with {what} runs as one work-item, and the range has {items}; use `NdRange::single()`"
            ))),
        }
    }

    pub(crate) fn refuse_launch(&self, why: impl Display) -> Error {
        refuse_launch(self.name, self.site, why)
    }
}

pub(crate) fn refuse_launch(kernel: &str, site: Site, why: impl Display) -> Error {
    Error::at(ErrorKind::Launch, site, format_args!("cannot launch `{kernel}`: {why}"))
}

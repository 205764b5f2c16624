//! The range of a launch, and how it is cut into work-groups.

use crate::arguments::Header;
use sopencl_compiler::Result;
use sopencl_compiler::interface::signature::{Geometry, LARGEST_FREE_GROUP};

/// The work-items of one launch, in one to three dimensions. Dimension 0 runs fastest.
///
/// Each size is a `usize`, a `[usize; 2]` or a `[usize; 3]`. A launch has fewer than 2³² work-items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NdRange {
    global: [usize; 3],
    group: Option<[usize; 3]>,
}

/// A size in one to three dimensions: a `usize`, or an array of them.
#[diagnostic::on_unimplemented(message = "a size is a `usize`, a `[usize; 2]` or a `[usize; 3]`, not `{Self}`")]
pub trait Size {
    /// The size, padded with ones.
    fn padded(self) -> [usize; 3];
}

impl Size for usize {
    fn padded(self) -> [usize; 3] {
        [self, 1, 1]
    }
}

impl Size for [usize; 1] {
    fn padded(self) -> [usize; 3] {
        [self[0], 1, 1]
    }
}

impl Size for [usize; 2] {
    fn padded(self) -> [usize; 3] {
        [self[0], self[1], 1]
    }
}

impl Size for [usize; 3] {
    fn padded(self) -> [usize; 3] {
        self
    }
}

impl NdRange {
    /// `global` work-items in groups of `group`, which must divide it in each dimension.
    pub fn new(global: impl Size, group: impl Size) -> Self {
        Self { global: global.padded(), group: Some(group.padded()) }
    }

    /// Any number of work-items, zero included, in groups that suit the kernel.
    ///
    /// A kernel that can observe its group must fix it with `group = [..]`, and then needs whole groups.
    pub fn over(global: impl Size) -> Self {
        Self { global: global.padded(), group: None }
    }

    /// One work-item.
    pub fn single() -> Self {
        Self::new(1, 1)
    }

    pub(crate) fn resolve(self, kernel: &Header) -> Result<Layout> {
        let fixed = kernel.fixed_group()?;
        self.layout(fixed).map_err(|why| kernel.refuse_launch(why))
    }

    fn layout(self, fixed: Option<[u32; 3]>) -> std::result::Result<Layout, String> {
        let items = self.global.into_iter().fold(1, usize::saturating_mul);
        if self.global.into_iter().chain([items]).any(|size| u32::try_from(size).is_err()) {
            return Err(format!("a range of {} is beyond 32 bits; split it into several launches", show(self.global)));
        }
        let global = self.global.map(|size| size as u32);
        let (group, unobservable) = match (self.group, fixed) {
            (Some(group), _) => {
                let group = explicit_group(group, fixed)?;
                partial_groups(global, group).map_or(Ok((group, None)), Err)?
            }
            (None, Some(group)) => (group, partial_groups(global, group)),
            (None, None) => (row_major_group(global), Some(NEEDS_GROUP.to_owned())),
        };
        Ok(Layout { geometry: Geometry { global, group }, unobservable })
    }
}

const NEEDS_GROUP: &str = "it needs a size of group; give one with `NdRange::new` or `#[kernel(group = [..])]`";

/// A range, cut into groups.
pub(crate) struct Layout {
    pub geometry: Geometry,
    /// Why a kernel that observes its group cannot have these.
    unobservable: Option<String>,
}

impl Layout {
    /// Refuses groups that are partial, or that the caller did not choose.
    pub fn allow_observing(&self, kernel: &Header) -> Result<()> {
        match &self.unobservable {
            Some(why) => Err(kernel.refuse_launch(format_args!("it observes its work-group, but {why}"))),
            None => Ok(()),
        }
    }
}

fn explicit_group(group: [usize; 3], fixed: Option<[u32; 3]>) -> std::result::Result<[u32; 3], String> {
    let items = group.into_iter().fold(1, usize::saturating_mul);
    match fixed {
        Some(fixed) if fixed.map(|size| size as usize) == group => Ok(fixed),
        Some(fixed) => Err(format!("the range has groups of {}, but the kernel fixes {}", show(group), show(fixed))),
        None if (1..=LARGEST_FREE_GROUP as usize).contains(&items) => Ok(group.map(|size| size as u32)),
        None => Err(format!(
            "a group of {} is out of range; give from 1 to {LARGEST_FREE_GROUP} work-items, or fix a larger size with \
             `#[kernel(group = [..])]`",
            show(group)
        )),
    }
}

fn partial_groups(global: [u32; 3], group: [u32; 3]) -> Option<String> {
    let is_whole = global.into_iter().zip(group).all(|(global, group)| global.is_multiple_of(group));
    (!is_whole).then(|| format!("a range of {} is not a whole number of groups of {}", show(global), show(group)))
}

/// The largest group that leaves the work-items in row-major order.
fn row_major_group(global: [u32; 3]) -> [u32; 3] {
    let mut room = LARGEST_FREE_GROUP;
    global.map(|size| {
        let taken = size.clamp(1, room);
        room /= taken;
        taken
    })
}

/// A size as the user wrote it, without the padding.
fn show<T: std::fmt::Debug + PartialEq + From<u8>>(size: [T; 3]) -> String {
    match size.iter().rposition(|extent| *extent != T::from(1)) {
        None | Some(0) => format!("{:?}", size[0]),
        Some(last) => format!("{:?}", &size[..=last]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(range: NdRange, fixed: Option<[u32; 3]>) -> String {
        range.layout(fixed).err().expect("the range is refused")
    }

    #[test]
    fn over_keeps_row_major_order() {
        let group = |range: NdRange| range.layout(None).unwrap().geometry.group;
        assert_eq!(group(NdRange::over(0)), [1, 1, 1]);
        assert_eq!(group(NdRange::over([1024, 1024])), [256, 1, 1]);
        assert_eq!(group(NdRange::over([62, 126])), [62, 4, 1]);
        assert_eq!(group(NdRange::over([4, 8, 100])), [4, 8, 8]);
    }

    #[test]
    fn only_whole_chosen_groups_may_be_observed() {
        let is_observable = |range: NdRange, fixed| range.layout(fixed).unwrap().unobservable.is_none();
        assert!(is_observable(NdRange::new(0, 8), None));
        assert!(is_observable(NdRange::over(16), Some([8, 1, 1])));
        assert!(!is_observable(NdRange::over(17), Some([8, 1, 1])));
        assert!(!is_observable(NdRange::over(16), None));
    }

    #[test]
    fn refusals_name_the_sizes() {
        assert!(
            refusal(NdRange::new([8, 9], [4, 2]), None).contains("[8, 9] is not a whole number of groups of [4, 2]")
        );
        assert!(refusal(NdRange::new(8, 0), None).contains("a group of 0 "));
        assert!(refusal(NdRange::new(0, [usize::MAX; 3]), None).contains("out of range"));
        assert!(refusal(NdRange::new(8, 8), Some([4, 1, 1])).contains("groups of 8, but the kernel fixes 4"));
        assert!(refusal(NdRange::over([0, 1 << 32]), None).contains("beyond 32 bits"));
        assert!(refusal(NdRange::over([1 << 16, 1 << 16]), None).contains("beyond 32 bits"));
    }
}

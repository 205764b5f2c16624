//! The least depths of channels with which a launch ends, found by native runs that have no more room than that.

use super::Launch;
use crate::native::{Bound, Growth, Options};
use sopencl_compiler::{ErrorKind, Result, Site};

impl Launch<'_> {
    /// `channels` are the hardware's inner ones, each with its depth, and those of one line in the order in which the
    /// kernel makes them. The result has a depth for each, no less than the given one. None that is greater could be
    /// smaller while the others stay as they are.
    ///
    /// Fails as a native run does, and so with a deadlock that no depths would end.
    pub fn least_depths(&self, channels: &[(Site, usize)], fuel: u64, is_free_running: bool) -> Result<Vec<usize>> {
        let run = |bounds: &[Bound]| {
            let options = Options { is_free_running, bounds, ..Options::new(fuel) };
            self.run_native_with(&options).map(|run| run.depths)
        };
        let given = |&(site, depth): &(Site, usize)| Bound { site, depth: depth.max(1), growth: Growth::Doubling };
        let first: Vec<_> = channels.iter().map(given).collect();
        let enough = first.iter().zip(run(&first)?);
        let mut bounds: Vec<_> = enough.map(|(bound, depth)| Bound { depth, growth: Growth::None, ..*bound }).collect();
        for (at, first) in first.iter().enumerate() {
            if bounds[at].depth == first.depth {
                continue;
            }
            bounds[at].depth = first.depth;
            match run(&bounds) {
                Ok(_) => {}
                // With the others fixed, this channel grows only when nothing else can go on, so no further than it must.
                Err(error) if error.kind() == ErrorKind::Deadlock => {
                    bounds[at].growth = Growth::ByOne;
                    bounds[at] = Bound { depth: run(&bounds)?[at], growth: Growth::None, ..*first };
                }
                Err(error) => return Err(error),
            }
        }
        Ok(bounds.iter().map(|bound| bound.depth).collect())
    }
}

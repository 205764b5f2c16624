//! What the hardware may leave in the outputs of a launch that starves.
//!
//! The items are those of the native run. But a task that waits for room behind a starved one has got as far as the
//! depths let it, and the hardware may have released an item that a plain output holds back.

use super::{Difference, Launch, NativeRun};
use crate::native::{Bound, Growth, Options, Work};
use sopencl_compiler::Site;
use sopencl_compiler::interface::signature::Image;

impl Launch<'_> {
    /// Lowers what `native` asks of hardware that has these `channels` to what a run with just their depths gives.
    pub(crate) fn allow_for_depths(&self, native: &mut NativeRun, channels: &[(Site, usize)], options: &Options<'_>) {
        if !native.starvation.as_ref().is_some_and(|starvation| starvation.has_backlog) {
            return;
        }
        // Which channel of a line is which is not certain, so each gets the smallest depth there.
        let smallest = |site| channels.iter().filter(|other| other.0 == site).map(|other| other.1).min().unwrap_or(1);
        let bound = |&(site, _): &(Site, usize)| Bound { site, depth: smallest(site), growth: Growth::None };
        let bounds: Vec<_> = channels.iter().map(bound).collect();
        (native.least_bytes, native.work) = match self.run_native_with(&Options { bounds: &bounds, ..*options }) {
            Ok(tight) => (tight.least_bytes, tight.work),
            // The hardware's pipelines hold some items too, and may carry it past this deadlock.
            Err(_) => (vec![0; native.images.len()], Work::default()),
        };
    }

    /// Compares the hardware's results with a native run's, but for what starving leaves open.
    pub fn first_deviation(&self, native: &NativeRun, actual: &[Image]) -> Option<Difference> {
        let Some(starvation) = &native.starvation else { return self.first_difference(&native.images, actual) };
        let (mut expected, mut actual) = (native.images.clone(), actual.to_vec());
        for (at, (expected, actual)) in expected.iter_mut().zip(&mut actual).enumerate() {
            expected.extend(&native.held_back[at]);
            expected.truncate(actual.len().max(native.least_bytes[at]));
            if starvation.waits_for_room {
                actual.truncate(expected.len());
            }
        }
        self.first_difference(&expected, &actual)
    }
}

//! Many alignments at once.

use std::cmp::Reverse;
use std::sync::Mutex;

use rayon::prelude::*;

use super::alignment::Alignment;
use super::build::{Options, build_profile};
use super::pssm::Profile;
use crate::{Monitor, Result};

/// Builds each alignment's profile on the current rayon pool. One that fails stops no other; only
/// cancellation fails the whole call. [`ProfileStream`](crate::io::alignment::ProfileStream) reads files too.
pub fn build_profiles(
    alignments: &[Alignment],
    options: &Options,
    monitor: &dyn Monitor,
) -> Result<Vec<Result<Profile>>> {
    let done = Counter::new(monitor, 0, alignments.len());
    let build = |alignment| done.count(build_profile(alignment, options, &done));
    let profiles = largest_first(alignments.iter().collect(), |each| each.cells() as u64, build);
    monitor.check().map(|()| profiles)
}

/// Maps `items` in parallel and keeps their order. Starting with the largest leaves no thread with
/// a long job at the end.
pub(crate) fn largest_first<T: Send, U: Send>(
    items: Vec<T>,
    size: impl Fn(&T) -> u64,
    work: impl Fn(T) -> U + Sync,
) -> Vec<U> {
    let mut items: Vec<_> = items.into_iter().enumerate().collect();
    items.sort_by_cached_key(|(_, item)| Reverse(size(item)));
    let mut results: Vec<_> =
        items.into_iter().par_bridge().map(|(index, item)| (index, work(item))).collect();
    results.sort_unstable_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// The monitor of a batch: it shows how many alignments are done, and not the stages of each.
pub(crate) struct Counter<'a> {
    monitor: &'a dyn Monitor,
    done: Mutex<usize>,
    total: usize,
}

impl<'a> Counter<'a> {
    pub(crate) fn new(monitor: &'a dyn Monitor, done: usize, total: usize) -> Self {
        Self { monitor, done: done.into(), total }
    }

    /// Counts one finished piece of work, and passes its result on.
    pub(crate) fn count<T>(&self, result: T) -> T {
        if let Ok(mut done) = self.done.lock() {
            *done += 1;
            self.monitor.progress("alignments", *done as u64, self.total as u64);
        }
        result
    }
}

impl Monitor for Counter<'_> {
    fn is_cancelled(&self) -> bool {
        self.monitor.is_cancelled()
    }

    fn progress(&self, stage: &'static str, done: u64, total: u64) {
        if self.total == 1 {
            self.monitor.progress(stage, done, total);
        }
    }
}

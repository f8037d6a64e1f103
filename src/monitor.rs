//! Progress and cancellation hooks.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, Result};

/// Watches a long call. Its methods are called often and from any worker thread: keep them cheap.
pub trait Monitor: Sync {
    /// Return `true` to end the call with [`Error::Cancelled`].
    fn is_cancelled(&self) -> bool {
        false
    }

    /// `done` of `total` units of `stage` are finished. A `total` of 0 is unknown.
    fn progress(&self, stage: &'static str, done: u64, total: u64) {
        let _ = (stage, done, total);
    }

    /// Fails if the call was cancelled.
    fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}

/// The monitor that shows nothing and never cancels.
#[derive(Clone, Copy, Debug, Default)]
pub struct Silent;

impl Monitor for Silent {}

impl<M: Monitor + ?Sized> Monitor for &M {
    fn is_cancelled(&self) -> bool {
        (**self).is_cancelled()
    }

    fn progress(&self, stage: &'static str, done: u64, total: u64) {
        (**self).progress(stage, done, total);
    }
}

/// A flag cancels the call once it is set.
impl Monitor for AtomicBool {
    fn is_cancelled(&self) -> bool {
        self.load(Ordering::Relaxed)
    }
}

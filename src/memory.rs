//! Refusing work beforehand that memory could not hold, since a failed allocation ends the process.

use std::sync::atomic::{AtomicUsize, Ordering};

use sysinfo::System;

use crate::{Error, Result};

/// Less than this is not worth a look at the system.
const SMALL_BYTES: usize = 1 << 22;
/// Room for what a caller's estimate leaves out. It is more than a thread's own heap can hold, so that
/// what is found is there for every thread.
const SPARE_BYTES: usize = 1 << 26;

/// Fails with [`Error::NoRoom`] unless about `bytes` more can be allocated, and then filled.
///
/// ```
/// assert!(parsimotif::memory::ensure("the table", 1000).is_ok());
/// assert!(parsimotif::memory::ensure("the table", usize::MAX).is_err());
/// ```
pub fn ensure(what: &'static str, bytes: usize) -> Result<()> {
    let wanted = bytes.saturating_add(SPARE_BYTES);
    let has_room = if bytes < SMALL_BYTES {
        // Small needs add up, so now and then one of them looks for the spare room.
        static TOTAL: AtomicUsize = AtomicUsize::new(0);
        TOTAL.fetch_add(bytes, Ordering::Relaxed) % SMALL_BYTES + bytes < SMALL_BYTES
            || can_allocate(wanted)
    } else {
        can_allocate(wanted) && wanted as u64 <= available_bytes()
    };
    if has_room { Ok(()) } else { Err(Error::NoRoom { what, bytes: wanted }) }
}

/// A limit such as `ulimit -v` shows in an allocation. Its pages are never touched.
fn can_allocate(bytes: usize) -> bool {
    let mut trial = Vec::<u8>::new();
    let outcome = trial.try_reserve_exact(bytes);
    std::hint::black_box(trial);
    outcome.is_ok()
}

/// The system may grant more than it has, and kills the process that then fills it.
fn available_bytes() -> u64 {
    let mut system = System::new();
    system.refresh_memory();
    if system.total_memory() == 0 {
        return u64::MAX;
    }
    // A container's cache of files counts as used, but gives way.
    let in_container =
        system.cgroup_limits().map(|limit| limit.total_memory.saturating_sub(limit.rss));
    system
        .available_memory()
        .min(in_container.unwrap_or(u64::MAX))
        .saturating_add(system.free_swap())
}

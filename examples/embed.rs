//! Runs discovery as a host program would: on its own threads, with progress and cancellation.

use std::sync::atomic::{AtomicU64, Ordering};

use parsimotif::discover::{Options, discover};
use parsimotif::io::{Source, read_sequences};
use parsimotif::{Error, Monitor, Silent};

const SIMULATED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/peaks.fa");

/// Shows progress, and cancels once that many motifs are found.
struct Watcher {
    found: AtomicU64,
    cancel_at: u64,
}

impl Monitor for Watcher {
    fn progress(&self, stage: &'static str, done: u64, _total: u64) {
        eprintln!("{stage}: {done}");
        if stage == "motifs found" {
            self.found.store(done, Ordering::Relaxed);
        }
    }

    fn is_cancelled(&self) -> bool {
        self.found.load(Ordering::Relaxed) >= self.cancel_at
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build()?;
    let sequences = read_sequences(Source::open(SIMULATED, &Silent)?, None)?;
    for cancel_at in [u64::MAX, 1] {
        let watcher = Watcher { found: AtomicU64::new(0), cancel_at };
        match pool.install(|| discover(&sequences, &Options::default(), &watcher)) {
            Ok(found) => {
                found.motifs.iter().for_each(|each| println!("{}", each.motif.consensus()))
            }
            Err(Error::Cancelled) => println!("cancelled after the first motif"),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

//! One pass over the targets, for several models at once.

use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use super::database::{Chunk, LARGE_RESIDUES, Size, Targets};
use super::domains::Domains;
use super::evalue::Chance;
use super::filter::{Filter, Window};
use super::hit::Hit;
use super::model::Model;
use crate::{Monitor, Result, Sequences, memory, simd};

/// Passes over the same targets, with one count of their progress.
pub(super) struct Passes<'a, T> {
    targets: &'a T,
    monitor: &'a dyn Monitor,
    /// The most passes that there will be, and those that are made or no longer needed.
    pub(super) planned: usize,
    pub(super) done: usize,
    /// The targets' residues, once they are known.
    residues: Option<usize>,
}

impl<'a, T: Targets> Passes<'a, T> {
    pub(super) fn new(targets: &'a T, planned: usize, monitor: &'a dyn Monitor) -> Self {
        let residues = Some(targets.known_size().residues).filter(|&known| known < LARGE_RESIDUES);
        Self { targets, monitor, planned, done: 0, residues }
    }

    /// Each model's hits of up to `evalue`, best first. With no filter, every target is aligned.
    pub(super) fn run(
        &mut self,
        models: &[Model],
        evalue: f64,
        filter: bool,
    ) -> Result<Vec<Vec<Hit>>> {
        let (level, known, monitor) =
            (simd::level(), self.targets.known_size().capped(), self.monitor);
        let filter = filter.then(|| Filter::new(level, models, known.residues, evalue));
        let least_bits = |model| Chance::new(model, known).bits(evalue);
        let domains = |model| Domains { level, model, least_bits: least_bits(model), monitor };
        let domains: Vec<_> = models.iter().map(domains).collect();
        let passes =
            |count: usize| (count as u64).saturating_mul(self.residues.unwrap_or(0) as u64);
        let (searched, total) = (AtomicU64::new(passes(self.done)), passes(self.planned));
        let found = self.targets.map_chunks(monitor, |chunk: &Chunk| {
            monitor.check()?;
            let hits = search_chunk(&chunk.0, filter.as_ref(), &domains)?;
            // A hit's row is copied into the alignment, and into a caller's strings.
            let bytes = hits.iter().map(|(_, hit)| 2 * size_of::<Hit>() + 4 * hit.row.len());
            memory::ensure("the hits (lower the E-value)", bytes.sum())?;
            let residues = chunk.size().residues as u64;
            let before = searched.fetch_add(residues, Ordering::Relaxed);
            monitor.progress("searching residues", before + residues, total);
            Ok((chunk.size(), hits))
        })?;

        let size: Size = found.iter().map(|(size, _)| *size).sum();
        (self.done, self.residues) = (self.done + 1, Some(size.residues));
        let chances: Vec<_> = models.iter().map(|model| Chance::new(model, size)).collect();
        let (mut all, mut first) = (vec![Vec::new(); models.len()], 0);
        for (size, hits) in found {
            for (model, hit) in hits {
                let hit = Hit {
                    target: first + hit.target,
                    evalue: chances[model].evalue(hit.bits),
                    ..hit
                };
                all[model].extend((hit.evalue <= evalue).then_some(hit));
            }
            first += size.sequences;
        }
        let place = |hit: &Hit| (hit.target, hit.target_range.start);
        for hits in &mut all {
            hits.sort_unstable_by(|a, b| b.bits.total_cmp(&a.bits).then(place(a).cmp(&place(b))));
        }
        Ok(all)
    }
}

/// The hits in some targets, each with the index of its model.
fn search_chunk(
    targets: &Sequences,
    filter: Option<&Filter>,
    domains: &[Domains],
) -> Result<Vec<(usize, Hit)>> {
    let whole = |target| Window { target, letters: 0..targets.span(target).len() };
    let windows = match filter {
        Some(filter) => filter.seeded(targets),
        None => vec![(0..targets.len()).map(whole).collect(); domains.len()],
    };
    let hits =
        windows.into_par_iter().enumerate().map_init(Vec::new, |rows, (model, mut windows)| {
            filter.inspect(|filter| filter.sift(model, targets, &mut windows));
            let hits = domains[model].find(targets, windows, rows)?;
            Ok(hits.into_iter().map(move |hit| (model, hit)))
        });
    Ok(hits.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

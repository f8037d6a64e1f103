//! The best window of each sequence and where it lies, a few motifs at a time.

use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use super::Scanner;
use super::dense::{WINDOWS_AT_ONCE, encode_words};
use crate::sequences::{Runs, Sample};
use crate::simd::scan::BestPlaces;
use crate::{Monitor, Result, Sequences};

/// Sequences times groups of motifs whose best windows are held at once, at about 100 bytes each.
const HELD: usize = 1 << 20;

/// Of equally good windows on one strand, the first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct BestWindow {
    /// In bits, on any strand; −∞ if the sequence has no window.
    pub score: f32,
    /// Counted from the start of its sequence.
    pub start: u32,
}

impl Scanner {
    /// What `summarise` makes of each motif's index and its best window in every sequence. Windows
    /// lie within `runs`. Memory does not grow with the number of motifs.
    pub(crate) fn map_best_windows<T: Send>(
        &self,
        sequences: &Sequences,
        runs: &Runs,
        monitor: &dyn Monitor,
        summarise: impl Fn(usize, &[BestWindow]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let (groups, all) = (self.lane_groups(), Sample::all(sequences));
        let done = AtomicU64::new(0);
        let scan = |group: &Vec<usize>| {
            let parts = self.best_places(group, sequences, runs, &all, monitor)?;
            let of_motif = |(index, &motif): (usize, &usize)| {
                let lanes = [index * self.strands, (index + 1) * self.strands - 1];
                let on_better_strand = |BestPlaces { sums, places }: &BestPlaces| {
                    let lane = lanes[usize::from(sums[lanes[1]] > sums[lanes[0]])];
                    BestWindow { score: sums[lane], start: places[lane] }
                };
                let mut best = Vec::with_capacity(sequences.len());
                parts.iter().for_each(|part| best.extend(part.iter().map(on_better_strand)));
                (motif, summarise(motif, &best))
            };
            let summaries: Vec<_> = group.par_iter().enumerate().map(of_motif).collect();
            let count = group.len() as u64;
            let done = done.fetch_add(count, Ordering::Relaxed) + count;
            monitor.progress("scanning", done, self.motifs.len() as u64);
            Ok(summaries)
        };
        let mut summaries = Vec::new();
        let at_once = HELD.div_ceil(sequences.len().max(1));
        for groups in groups.chunks(at_once) {
            let parts: Vec<_> = groups.par_iter().map(scan).collect::<Result<_>>()?;
            summaries.extend(parts.into_iter().flatten());
        }
        summaries.sort_unstable_by_key(|&(motif, _)| motif);
        Ok(summaries.into_iter().map(|(_, summary)| summary).collect())
    }

    /// The best windows of a group of motifs in every sequence, task by task.
    fn best_places(
        &self,
        group: &[usize],
        sequences: &Sequences,
        runs: &Runs,
        all: &Sample,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Vec<BestPlaces>>> {
        let (tables, width) = (self.group_tables(group), self.motifs[group[0]].matrix.width());
        let scan = |task: &[u32]| {
            let mut best = vec![BestPlaces::NONE; task.len()];
            let (Some(&first), Some(&last)) = (task.first(), task.last()) else { return Ok(best) };
            let letters = sequences.span(first as usize).start..sequences.span(last as usize).end;
            let mut words = Vec::new();
            encode_words(&sequences.all_codes()[letters.clone()], self.alphabet.size(), &mut words);
            for (best, &sequence) in best.iter_mut().zip(task) {
                let origin = sequences.span(sequence as usize).start;
                for run in runs.of(sequence as usize) {
                    let end = (run.end + 1).saturating_sub(width);
                    for from in (run.start..end).step_by(WINDOWS_AT_ONCE) {
                        monitor.check()?;
                        let (words, count) = (&words[from - letters.start..], end - from);
                        tables.raise(
                            best,
                            words,
                            count.min(WINDOWS_AT_ONCE),
                            (from - origin) as u32,
                        );
                    }
                }
            }
            Ok(best)
        };
        all.tasks().map(scan).collect()
    }
}

//! The best window of each sequence and where it lies, a few motifs at a time.

use rayon::prelude::*;

use super::Scanner;
use super::dense::{WINDOWS_AT_ONCE, encode_words};
use crate::sequences::{Runs, Sample};
use crate::simd::scan::LANES;
use crate::{Monitor, Result, Sequences};

/// Best windows that are held at once, unless one group of motifs alone has more.
const HELD_WINDOWS: usize = 1 << 22;

/// Of equally good windows, the first.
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
        let done = std::sync::atomic::AtomicU64::new(0);
        let scan = |group: &Vec<usize>| {
            let best = self.best_windows(group, sequences, runs, &all, monitor)?;
            let summaries = group.par_iter().zip(best);
            let summaries: Vec<_> =
                summaries.map(|(&motif, best)| (motif, summarise(motif, &best))).collect();
            let count = group.len() as u64;
            let done = done.fetch_add(count, std::sync::atomic::Ordering::Relaxed) + count;
            monitor.progress("scanning", done, self.motifs.len() as u64);
            Ok(summaries)
        };
        let mut summaries = Vec::new();
        let at_once = HELD_WINDOWS.div_ceil(sequences.len().max(1) * LANES / self.strands);
        for groups in groups.chunks(at_once) {
            let parts: Vec<_> = groups.par_iter().map(scan).collect::<Result<_>>()?;
            summaries.extend(parts.into_iter().flatten());
        }
        summaries.sort_unstable_by_key(|&(motif, _)| motif);
        Ok(summaries.into_iter().map(|(_, summary)| summary).collect())
    }

    /// For each motif of a group, the best window of every sequence.
    fn best_windows(
        &self,
        group: &[usize],
        sequences: &Sequences,
        runs: &Runs,
        all: &Sample,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Vec<BestWindow>>> {
        let (tables, width) = (self.group_tables(group), self.motifs[group[0]].matrix.width());
        let scan = |task: &[u32]| {
            let none = BestWindow { score: f32::NEG_INFINITY, start: 0 };
            let mut best = vec![vec![none; task.len()]; group.len()];
            let (Some(&first), Some(&last)) = (task.first(), task.last()) else { return Ok(best) };
            let letters = sequences.span(first as usize).start..sequences.span(last as usize).end;
            let mut words = Vec::new();
            encode_words(&sequences.all_codes()[letters.clone()], self.alphabet.size(), &mut words);
            for (row, &sequence) in task.iter().enumerate() {
                let origin = sequences.span(sequence as usize).start;
                for run in runs.of(sequence as usize) {
                    let end = (run.end + 1).saturating_sub(width);
                    for from in (run.start..end).step_by(WINDOWS_AT_ONCE) {
                        monitor.check()?;
                        let count = WINDOWS_AT_ONCE.min(end - from);
                        let (scores, windows) =
                            tables.best_places(&words[from - letters.start..], count);
                        for (index, best) in best.iter_mut().enumerate() {
                            let (a, b) = (index * self.strands, (index + 1) * self.strands - 1);
                            let lane = if scores[b] > scores[a] { b } else { a };
                            let start = (from - origin) as u32 + windows[lane] as u32;
                            if scores[lane] > best[row].score {
                                best[row] = BestWindow { score: scores[lane], start };
                            }
                        }
                    }
                }
            }
            Ok(best)
        };
        let parts: Vec<_> = all.tasks().map(scan).collect::<Result<_>>()?;
        let whole = |index: usize| parts.iter().map(|part| &part[index][..]).collect::<Vec<_>>();
        Ok((0..group.len()).map(|index| whole(index).concat()).collect())
    }
}

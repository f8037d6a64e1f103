//! Finding hits.

use ndarray::Array2;
use rayon::prelude::*;

use super::blocks::{Block, in_rounds};
use super::filter::{Encoding, Filter};
use super::{Census, Hit, Hits, Scanner, dense};
use crate::limits::Limit;
use crate::sums::add_to;
use crate::{Error, Monitor, Result, Sequences, Strand};

/// Hits that [`Scanner::scan`] may be expected to keep, going by its thresholds.
pub const KEPT_HITS: Limit = Limit {
    what: "the expected number of hits (count or stream them instead)",
    most: 2_000_000_000,
};

impl Scanner {
    /// Every hit, ordered by sequence, start, motif and strand (forward first).
    pub fn scan(&self, sequences: &Sequences, monitor: &dyn Monitor) -> Result<Hits> {
        KEPT_HITS.check((self.hits_per_letter() * sequences.all_codes().len() as f64) as usize)?;
        let (mut parts, mut hits) = (Vec::new(), 0);
        let census = self.stream(sequences, monitor, |round| {
            hits += round.iter().map(Vec::len).sum::<usize>();
            parts.extend(round);
            Hits::ensure_room(hits)
        })?;
        Hits::new(parts, census, self.score_matrices(), monitor)
    }

    /// The number of hits, of shape (sequences, motifs). The hits themselves are not kept.
    pub fn count_hits(&self, sequences: &Sequences, monitor: &dyn Monitor) -> Result<Array2<i64>> {
        let mut counts = dense::filled((sequences.len(), self.motifs.len()), 0)?;
        self.stream(sequences, monitor, |round| {
            round.iter().flatten().for_each(|hit| counts[[hit.sequence, hit.motif]] += 1);
            Ok(())
        })?;
        Ok(counts)
    }

    /// Hands the hits of [`scan`](Self::scan) to `take` as they are found: in order, some hundred
    /// thousand at a time, as consecutive lists.
    pub fn stream(
        &self,
        sequences: &Sequences,
        monitor: &dyn Monitor,
        mut take: impl FnMut(Vec<Vec<Hit>>) -> Result<()>,
    ) -> Result<Census> {
        let (sequences, widths) = (&*self.admit(sequences)?, self.widths());
        let encoding = Encoding::new(Block::capacity(&widths));
        let filters = self.filters(sequences, encoding, monitor)?;
        let mut distinct = widths.clone();
        distinct.sort_unstable();
        distinct.dedup();

        let work = |block: &mut Block| {
            encoding.encode(block, self.alphabet.size());
            let count = |&width: &usize| block.runs.iter().map(|run| run.windows(width)).sum();
            let windows: Vec<usize> = distinct.iter().map(count).collect();
            let hits = self.block_hits(block, sequences.offsets(), &filters, monitor)?;
            Ok((hits.len(), (hits, (windows, block.letter_counts(sequences)))))
        };
        let mut clean_windows = vec![0; distinct.len()];
        let mut letter_counts = vec![0; self.alphabet.size()];
        in_rounds(sequences, &widths, self.hits_per_letter(), monitor, work, |round| {
            let (hits, counts): (_, Vec<_>) = round.into_iter().unzip();
            for (windows, letters) in counts {
                add_to(&mut clean_windows, &windows);
                add_to(&mut letter_counts, &letters);
            }
            take(hits)
        })?;
        let clean_windows: Vec<_> = distinct.into_iter().zip(clean_windows).collect();
        Ok(Census::new(sequences, &widths, self.strands, &clean_windows, letter_counts))
    }

    fn hits_per_letter(&self) -> f64 {
        self.motifs.iter().fold(0.0, |sum, motif| sum + motif.threshold) * self.strands as f64
    }

    /// A filter for each motif that can have a hit.
    pub(super) fn filters(
        &self,
        sequences: &Sequences,
        encoding: Encoding,
        monitor: &dyn Monitor,
    ) -> Result<Vec<(usize, Filter)>> {
        let windows = sequences.all_codes().len() * self.strands;
        let longest = sequences.iter().map(<[u8]>::len).max().unwrap_or(0);
        let motifs = self.motifs.par_iter().enumerate();
        motifs
            .filter(|(_, motif)| motif.is_reachable() && motif.matrix.width() <= longest)
            .map(|(index, motif)| {
                monitor.check()?;
                let limit = motif.limit(windows, monitor)?;
                Ok((index, Filter::new(&motif.matrix, limit, self.strands, encoding)))
            })
            .collect()
    }

    fn block_hits(
        &self,
        block: &Block,
        sequence_offsets: &[usize],
        filters: &[(usize, Filter)],
        monitor: &dyn Monitor,
    ) -> Result<Vec<Hit>> {
        let (mut near, mut order, mut passed) = (Vec::new(), Vec::new(), Vec::new());
        for (index, filter) in filters {
            monitor.check()?;
            let matrix = &self.motifs[*index].matrix;
            filter.apply(&block.words, block.starts(), &mut passed);
            near.try_reserve(passed.len()).map_err(Error::Memory)?;
            for &window in &passed {
                let (offset, strand) = (window as usize / 2, Strand::BOTH[window as usize % 2]);
                let Some(run) = block.run_of(offset, matrix.width()) else { continue };
                monitor.check()?;
                let deficit = matrix.deficit(strand, &block.codes[offset..][..matrix.width()]);
                if deficit <= filter.limit {
                    // One integer sorts much faster than a hit. Those at one offset are in order.
                    order.push((offset as u64) << INDEX_BITS | near.len() as u64);
                    near.push((*index, run, strand, deficit));
                }
            }
        }
        order.sort_unstable();
        // In a loop of their own, the p-values' cache misses overlap.
        let mut hits = Vec::new();
        hits.try_reserve_exact(near.len()).map_err(Error::Memory)?;
        for key in order {
            let (motif, run, strand, deficit) = near[(key % (1 << INDEX_BITS)) as usize];
            let distribution = &self.motifs[motif];
            let Some(pvalue) = distribution.hit_pvalue(deficit, monitor)? else { continue };
            let (matrix, sequence) = (&distribution.matrix, run.sequence);
            let within_run = (key >> INDEX_BITS) as usize - run.offset;
            let start = run.position - sequence_offsets[sequence] + within_run;
            let (end, score) = (start + matrix.width(), matrix.best_bits - deficit);
            hits.push(Hit { motif, sequence, start, end, strand, score, pvalue });
        }
        Ok(hits)
    }
}

/// The low bits of a sort key, which hold a window's index among those that passed.
const INDEX_BITS: u32 = 48;

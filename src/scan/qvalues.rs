//! Benjamini-Hochberg q-values, from a tally of each motif's p-values.

use rayon::prelude::*;

use super::Census;
use crate::checks::checked_pvalue;
use crate::score::{ScoreDistribution, ScoreMatrix};
use crate::{Error, Monitor, Result};

/// Hits that are worked on between two looks at the monitor.
const HITS_AT_ONCE: usize = 1 << 20;

/// The Benjamini-Hochberg q-value of each hit, given its motif's index and its p-value.
///
/// Each motif is one family of `tested_windows[motif]` tests, in which the windows that are not
/// hits count as p = 1. So q is the least p·tests/rank among that motif's hits of equal or larger
/// p, and at most 1. This is the q-value of a scan whose background was given.
///
/// ```
/// let q = parsimotif::scan::qvalues(&[0, 0], &[0.0625, 0.25], &[4], &parsimotif::Silent)?;
/// assert_eq!(q, [0.25, 0.5]);
/// # Ok::<(), parsimotif::Error>(())
/// ```
pub fn qvalues(
    motif: &[usize],
    pvalue: &[f64],
    tested_windows: &[u64],
    monitor: &dyn Monitor,
) -> Result<Vec<f64>> {
    let census = Census { tested_windows: tested_windows.to_vec(), ..Census::default() };
    of_hits(motif, pvalue, pvalue, &census, &[], monitor)
}

/// [`qvalues`], by the rule of [`Tally::finish`].
pub(super) fn of_hits(
    motif: &[usize],
    pvalue: &[f64],
    score: &[f64],
    census: &Census,
    matrices: &[ScoreMatrix],
    monitor: &dyn Monitor,
) -> Result<Vec<f64>> {
    let motifs = census.tested_windows.len();
    if motif.len() != pvalue.len()
        || motif.len() != score.len()
        || motif.iter().any(|&index| index >= motifs)
    {
        refuse!("motif", "must hold an index below {motifs} for each p-value and score");
    }
    pvalue.iter().try_for_each(|&pvalue| checked_pvalue("pvalue", pvalue).map(drop))?;
    let chunks = || motif.chunks(HITS_AT_ONCE).zip(pvalue.chunks(HITS_AT_ONCE));
    let mut tally = Tally::new(motifs);
    for ((motif, pvalue), score) in chunks().zip(score.chunks(HITS_AT_ONCE)) {
        monitor.check()?;
        tally.add((0..motif.len()).map(|hit| (motif[hit], pvalue[hit], score[hit])))?;
    }
    let (table, mut qvalues) = (tally.finish(census, matrices, monitor)?, Vec::new());
    qvalues.try_reserve_exact(motif.len()).map_err(Error::Memory)?;
    for (motif, pvalue) in chunks() {
        monitor.check()?;
        let hits = motif.par_iter().zip(pvalue).with_min_len(1 << 10);
        qvalues.par_extend(hits.map(|(&motif, &pvalue)| table.get(motif, pvalue)));
    }
    Ok(qvalues)
}

/// How many hits have each p-value. A motif has a bounded number of distinct p-values, so the
/// tally does not grow with the hits.
pub(crate) struct Tally(Vec<Counts>);

#[derive(Clone, Default)]
struct Counts {
    sorted: Vec<Level>,
    /// Each hit's p-value, as in a [`Level`], and score.
    pending: Vec<(u64, f64)>,
}

/// The hits of one p-value.
#[derive(Clone, Copy)]
struct Level {
    /// Its bits, which sort as it does.
    pvalue: u64,
    hits: u64,
    least_score: f64,
}

impl Tally {
    pub fn new(motifs: usize) -> Self {
        Self(vec![Counts::default(); motifs])
    }

    /// Counts hits, given as motif, p-value and score.
    pub fn add(&mut self, hits: impl Iterator<Item = (usize, f64, f64)>) -> Result<()> {
        for (motif, pvalue, score) in hits {
            let pending = &mut self.0[motif].pending;
            pending.try_reserve(1).map_err(Error::Memory)?;
            pending.push((pvalue.to_bits(), score));
        }
        let is_due = |counts: &&mut Counts| counts.pending.len() > counts.sorted.len() / 2;
        self.0.par_iter_mut().filter(is_due).try_for_each(Counts::settle)
    }

    /// Without `matrices`, a window is a false hit with the chance that its p-value says. With one
    /// for each motif, that is the chance of its score in the census's own composition.
    pub fn finish(
        self,
        census: &Census,
        matrices: &[ScoreMatrix],
        monitor: &dyn Monitor,
    ) -> Result<Qvalues> {
        let composition = census.composition();
        let fits = |matrix: &ScoreMatrix| matrix.letters() == composition.len();
        if !(matrices.is_empty() || matrices.len() == self.0.len() && matrices.iter().all(fits)) {
            refuse!("score_matrices", "there must be one for each motif, of the census's letters");
        }
        let adjust = |(index, (mut counts, &tests)): (usize, (Counts, &u64))| {
            counts.settle()?;
            let scores = || counts.sorted.iter().map(|level| level.least_score);
            let range = scores().reduce(f64::min).zip(scores().reduce(f64::max));
            let Some((matrix, (least, most))) = matrices.get(index).zip(range) else {
                return counts.adjust(tests, |level| Ok(f64::from_bits(level.pvalue)));
            };
            let distribution = ScoreDistribution::drawn_from(matrix, &composition, least..=most)?;
            counts.adjust(tests, |level| distribution.pvalue(level.least_score, monitor))
        };
        let families = self.0.into_par_iter().zip(&census.tested_windows).enumerate();
        families.map(adjust).collect::<Result<_>>().map(Qvalues)
    }
}

impl Counts {
    fn settle(&mut self) -> Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        let mut pending = std::mem::take(&mut self.pending);
        pending.sort_unstable_by_key(|&(pvalue, _)| pvalue);
        let runs = || pending.chunk_by(|a, b| a.0 == b.0);
        self.sorted.try_reserve_exact(runs().count()).map_err(Error::Memory)?;
        self.sorted.extend(runs().map(|run| Level {
            pvalue: run[0].0,
            hits: run.len() as u64,
            least_score: run.iter().fold(f64::INFINITY, |least, hit| least.min(hit.1)),
        }));
        self.sorted.sort_by_key(|level| level.pvalue);
        self.sorted.dedup_by(|next, kept| {
            if next.pvalue == kept.pvalue {
                kept.hits += next.hits;
                kept.least_score = kept.least_score.min(next.least_score);
            }
            next.pvalue == kept.pvalue
        });
        self.sorted.shrink_to_fit();
        Ok(())
    }

    fn adjust(
        &self,
        tests: u64,
        chance: impl Fn(&Level) -> Result<f64>,
    ) -> Result<Vec<(f64, f64)>> {
        let mut rank: u64 = self.sorted.iter().map(|level| level.hits).sum();
        let mut steps = Vec::<(f64, f64)>::new();
        for level in self.sorted.iter().rev() {
            let qvalue = (chance(level)? * tests as f64 / rank as f64).min(1.0);
            if steps.last().is_none_or(|&(_, least)| qvalue < least) {
                steps.push((f64::from_bits(level.pvalue), qvalue));
            }
            rank -= level.hits;
        }
        Ok(steps)
    }
}

/// For each motif, the p-values at which the q-value falls and what it falls to, largest first.
pub(crate) struct Qvalues(Vec<Vec<(f64, f64)>>);

impl Qvalues {
    /// The q-value of a hit that was tallied.
    pub fn get(&self, motif: usize, pvalue: f64) -> f64 {
        let steps = &self.0[motif];
        steps[steps.partition_point(|&(step, _)| step >= pvalue) - 1].1
    }
}

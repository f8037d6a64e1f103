//! Benjamini-Hochberg q-values, from a tally of each motif's p-values.

use rayon::prelude::*;

use crate::checks::checked_pvalue;
use crate::{Monitor, Result};

/// Hits that are worked on between two looks at the monitor.
const HITS_AT_ONCE: usize = 1 << 20;

/// The Benjamini-Hochberg q-value of each hit, given its motif's index and its p-value.
///
/// Each motif is one family of `tested_windows[motif]` tests, in which the windows that are not
/// hits count as p = 1. So q is the least p·tests/rank among that motif's hits of equal or larger
/// p, and at most 1.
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
    let motifs = tested_windows.len();
    if motif.len() != pvalue.len() || motif.iter().any(|&index| index >= motifs) {
        refuse!("motif", "must hold an index below {motifs} for each p-value");
    }
    pvalue.iter().try_for_each(|&pvalue| checked_pvalue("pvalue", pvalue).map(drop))?;
    let chunks = || motif.chunks(HITS_AT_ONCE).zip(pvalue.chunks(HITS_AT_ONCE));
    let mut tally = Tally::new(motifs);
    for (motif, pvalue) in chunks() {
        monitor.check()?;
        tally.add(motif.iter().copied().zip(pvalue.iter().copied()));
    }
    let (table, mut qvalues) = (tally.finish(tested_windows), Vec::with_capacity(motif.len()));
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

/// P-values are held as their bits, which sort as they do.
#[derive(Clone, Default)]
struct Counts {
    sorted: Vec<(u64, u64)>,
    pending: Vec<u64>,
}

impl Tally {
    pub fn new(motifs: usize) -> Self {
        Self(vec![Counts::default(); motifs])
    }

    /// Counts hits, given as motif and p-value.
    pub fn add(&mut self, hits: impl Iterator<Item = (usize, f64)>) {
        hits.for_each(|(motif, pvalue)| self.0[motif].pending.push(pvalue.to_bits()));
        let is_due = |counts: &&mut Counts| counts.pending.len() > counts.sorted.len();
        self.0.par_iter_mut().filter(is_due).for_each(Counts::settle);
    }

    pub fn finish(self, tested_windows: &[u64]) -> Qvalues {
        let families = self.0.into_par_iter().zip(tested_windows);
        Qvalues(families.map(|(counts, &tests)| counts.adjust(tests)).collect())
    }
}

impl Counts {
    fn settle(&mut self) {
        let mut pending = std::mem::take(&mut self.pending);
        pending.sort_unstable();
        let runs = pending.chunk_by(|a, b| a == b);
        self.sorted.extend(runs.map(|run| (run[0], run.len() as u64)));
        self.sorted.sort_by_key(|&(pvalue, _)| pvalue);
        self.sorted.dedup_by(|next, kept| {
            kept.1 += if next.0 == kept.0 { next.1 } else { 0 };
            next.0 == kept.0
        });
    }

    fn adjust(mut self, tests: u64) -> Vec<(f64, f64)> {
        self.settle();
        let mut rank: u64 = self.sorted.iter().map(|&(_, count)| count).sum();
        let mut steps = Vec::<(f64, f64)>::new();
        for &(bits, count) in self.sorted.iter().rev() {
            let pvalue = f64::from_bits(bits);
            let qvalue = (pvalue * tests as f64 / rank as f64).min(1.0);
            if steps.last().is_none_or(|&(_, least)| qvalue < least) {
                steps.push((pvalue, qvalue));
            }
            rank -= count;
        }
        steps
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

//! Position-based sequence weights, and what they make of each column.
//!
//! A column's *block* is the rows that cover it, cut to the stretch around it that all of them
//! cover. Within it a row weighs Σ 1 / (k·c) over the columns (Henikoff and Henikoff 1994), where k
//! is the number of different letters in the column and c the number of rows with this row's.

use std::ops::Range;
use std::sync::LazyLock;

use super::grid::{Grid, runs};
use super::letters::{ALL, GAP, STANDARD, X};
use crate::background::ROBINSON;
use crate::pseudocount::blosum62::BACKGROUND;
use crate::{Monitor, Result};

/// A table with this many entries takes any code, masked, without a bounds check.
const SLOTS: usize = 32;
const MOST_OBSERVATIONS: usize = 400;

/// The expected number of different letters in 0, 1, 2, ... draws from BLOSUM62's background.
pub(super) static EXPECTED_LETTERS: LazyLock<[f64; MOST_OBSERVATIONS]> = LazyLock::new(|| {
    let missed = |draws| BACKGROUND.iter().map(|b| (1.0 - b).powi(draws)).sum::<f64>();
    std::array::from_fn(|draws| STANDARD as f64 - missed(draws as i32))
});

/// What the alignment says of one column. All but `depth` is 0 where only the query covers it.
#[derive(Clone, Default)]
pub(super) struct Evidence {
    /// The weight of each letter. That of gaps is shared out by the background.
    pub(super) frequencies: [f64; ALL],
    /// The effective number of independent observations, less 1.
    pub(super) observations: f64,
    /// The rows that cover the column, the query included.
    pub(super) depth: u32,
    /// The share of rows without a gap, times the block's mean number of different letters less 1.
    pub(super) gapless_diversity: f64,
}

/// A run of covered columns, and the whole row that it lies in.
struct Run<'a> {
    cells: &'a [u8],
    columns: Range<usize>,
}

/// Sweeps over the columns with the letter counts of the runs that cover the present one.
pub(super) fn weigh(grid: &Grid, rows: &[usize], monitor: &dyn Monitor) -> Result<Vec<Evidence>> {
    let (length, query) = (grid.length(), grid.row(0));
    let mut waiting: Vec<Run> = Vec::with_capacity(rows.len());
    for cells in rows.iter().map(|&row| grid.row(row)) {
        waiting.extend(runs(cells).map(|columns| Run { cells, columns }));
    }
    waiting.sort_by_key(|run| run.columns.start);
    let mut waiting = waiting.into_iter().peekable();

    let (mut counts, mut covering) = (vec![[0; SLOTS]; length], Vec::new());
    let mut evidence = Vec::with_capacity(length);
    while evidence.len() < length {
        let column = evidence.len();
        monitor.progress("weighing columns", column as u64, length as u64);
        for run in covering.extract_if(.., |run: &mut Run| run.columns.end == column) {
            count(&mut counts, &run, -1, monitor)?;
        }
        while let Some(run) = waiting.next_if(|run| run.columns.start == column) {
            count(&mut counts, &run, 1, monitor)?;
            covering.push(run);
        }
        // The runs are in the order of their starts.
        let start = covering.last().map_or(0, |run| run.columns.start);
        let end = covering.iter().map(|run| run.columns.end).min().unwrap_or(length);
        let alike = column..waiting.peek().map_or(end, |run| run.columns.start.min(end));
        if covering.len() == 1 {
            evidence.resize(alike.end, Evidence { depth: 1, ..Evidence::default() });
            continue;
        }
        let block = Block::new(&counts[start..end], &query[start..end], covering.len());
        let weights = block.letter_weights(&covering, start, alike.clone(), monitor)?;
        let columns = weights.iter().zip(&query[alike]);
        evidence.extend(columns.map(|(weights, &query)| block.evidence(weights, query)));
    }
    Ok(evidence)
}

fn slot(cell: u8) -> usize {
    usize::from(cell) % SLOTS
}

fn count(counts: &mut [[i32; SLOTS]], run: &Run, change: i32, monitor: &dyn Monitor) -> Result<()> {
    let cells = &run.cells[run.columns.clone()];
    for (counts, &cell) in counts[run.columns.clone()].iter_mut().zip(cells) {
        counts[slot(cell)] += change;
    }
    monitor.check()
}

/// What the columns of one block share.
struct Block {
    /// For each column and letter, 1 / (k·c).
    shares: Vec<[f64; SLOTS]>,
    depth: usize,
    observations: f64,
    diversity: f64,
}

impl Block {
    fn new(counts: &[[i32; SLOTS]], query: &[u8], depth: usize) -> Self {
        let mut shares = Vec::with_capacity(counts.len());
        let (mut all_kinds, mut columns_with) = (0, [0; STANDARD + 1]);
        for counts in counts {
            let kinds = counts.iter().map(|&count| i32::from(count > 0)).sum::<i32>();
            shares.push(counts.map(|count| 1.0 / f64::from(kinds * count)));
            let others = [GAP, X].iter().filter(|&&letter| counts[slot(letter)] > 0).count();
            columns_with[(kinds as usize - others).min(STANDARD)] += 1;
            all_kinds += kinds;
        }
        let known = query.iter().filter(|&&letter| letter != X).count();
        let observations = independent_observations(&columns_with).min(depth as f64) - 1.0;
        let diversity = f64::from(all_kinds) / known.max(1) as f64 - 1.0;
        Self { shares, depth, observations: observations.max(0.0), diversity }
    }

    /// For each of `columns`, the summed weight of the rows with each letter.
    fn letter_weights(
        &self,
        runs: &[Run],
        start: usize,
        columns: Range<usize>,
        monitor: &dyn Monitor,
    ) -> Result<Vec<[f64; SLOTS]>> {
        let mut weights = vec![[0.0; SLOTS]; columns.len()];
        for runs in runs.chunks(1024) {
            monitor.check()?;
            for run in runs {
                let weight = self.row_weight(&run.cells[start..start + self.shares.len()]);
                for (weights, &cell) in weights.iter_mut().zip(&run.cells[columns.clone()]) {
                    weights[slot(cell)] += weight;
                }
            }
        }
        Ok(weights)
    }

    /// Four partial sums, so that an addition need not wait for the one before.
    fn row_weight(&self, cells: &[u8]) -> f64 {
        let (shares, last_shares) = self.shares.as_chunks::<4>();
        let (cells, last_cells) = cells.as_chunks::<4>();
        let mut sums = [0.0; 4];
        for (shares, cells) in shares.iter().zip(cells) {
            for lane in 0..4 {
                sums[lane] += shares[lane][slot(cells[lane])];
            }
        }
        for (shares, &cell) in last_shares.iter().zip(last_cells) {
            sums[0] += shares[slot(cell)];
        }
        (sums[0] + sums[1]) + (sums[2] + sums[3])
    }

    fn evidence(&self, weights: &[f64; SLOTS], query: u8) -> Evidence {
        let total: f64 = weights.iter().sum();
        let mut frequencies: [f64; ALL] = std::array::from_fn(|letter| weights[letter] / total);
        let mut gapless_diversity = 0.0;
        if query != X {
            let gaps = std::mem::take(&mut frequencies[slot(GAP)]);
            frequencies.iter_mut().zip(ROBINSON).for_each(|(f, p)| *f += gaps * p);
            gapless_diversity = (1.0 - gaps) * self.diversity;
        }
        let (observations, depth) = (self.observations, self.depth as u32);
        Evidence { frequencies, observations, depth, gapless_diversity }
    }
}

/// The number of draws from the background that shows as many different letters as the more varied
/// half of a block's columns do. `columns_with[d]` of them have d different letters.
fn independent_observations(columns_with: &[usize; STANDARD + 1]) -> f64 {
    let half = columns_with.iter().sum::<usize>().div_ceil(2);
    let (mut wanted, mut letters) = (half, 0);
    for (different, &columns) in columns_with.iter().enumerate().rev() {
        letters += different * columns.min(wanted);
        wanted = wanted.saturating_sub(columns);
    }
    let (mean, expected) = (letters as f64 / half as f64, &*EXPECTED_LETTERS);
    match expected.partition_point(|&letters| letters <= mean).max(1) {
        MOST_OBSERVATIONS => MOST_OBSERVATIONS as f64,
        draws => draws as f64 - (expected[draws] - mean) / (expected[draws] - expected[draws - 1]),
    }
}

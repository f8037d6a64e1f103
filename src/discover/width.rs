//! Choosing a motif's columns: the run of them that pays best for its own description.

use std::ops::Range;

use ndarray::{Array2, ArrayView1};
use rayon::prelude::*;

use super::columns::ColumnCode;
use super::corpus::Corpus;
use super::options::Rules;
use crate::complement;
use crate::em::engine::Window;
use crate::sequences::Runs;
use crate::sums::add_to;

/// A column must save this share of a letter's bits: among many flanks, some save a little by luck.
const TOLL: f64 = 0.25;
/// Counts of each letter that the whole set lends to the frequencies around the sites.
const PRIOR_PER_LETTER: f64 = 25.0;
const SITES_PER_TASK: usize = 1024;

/// The letters in and around a motif's sites.
pub(super) struct Frame {
    /// Of shape (columns, letters). The motif's own columns start at `margin`.
    pub counts: Array2<f64>,
    pub margin: usize,
    /// What each column's letters cost without the motif, in bits.
    plain_bits: Vec<f64>,
    /// The same by the frequencies around the sites alone.
    by_frequency: Vec<f64>,
}

impl Frame {
    pub fn new(
        corpus: &Corpus,
        runs: &Runs,
        sites: &[Window],
        width: usize,
        margin: usize,
    ) -> Self {
        let (columns, size) = (width + 2 * margin, corpus.composition.len());
        // One set of sums for each strand, in the order of the forward strand.
        let zeros = |length: usize| [(); 2].map(|()| vec![0.0; length]);
        let sum = |sites: &[Window]| {
            let (mut counts, mut bits) = (zeros(columns * size), zeros(columns));
            for site in sites {
                let (start, weight) = (site.start as usize, f64::from(site.posterior));
                let around = start.saturating_sub(margin)..start + width + margin;
                let mut runs = runs.within(site.sequence as usize, around);
                let Some(run) = runs.find(|run| run.contains(&start)) else { continue };
                let (skipped, strand) = (run.start + margin - start, site.strand as usize);
                for (row, &code) in counts[strand][skipped * size..]
                    .chunks_exact_mut(size)
                    .zip(&corpus.codes()[run.clone()])
                {
                    row[usize::from(code)] += weight;
                }
                for (sum, length) in
                    bits[strand][skipped..].iter_mut().zip(corpus.lengths.each(run))
                {
                    *sum += weight * length;
                }
            }
            [counts, bits]
        };
        let mut sums = [zeros(columns * size), zeros(columns)];
        for part in sites.par_chunks(SITES_PER_TASK).map(sum).collect::<Vec<_>>() {
            sums.as_flattened_mut()
                .iter_mut()
                .zip(part.as_flattened())
                .for_each(|(sum, part)| add_to(sum, part));
        }
        let [counts, bits] = sums;
        let both = |[forward, reverse]: &[Vec<f64>; 2], at: usize| {
            forward[at] + reverse[reverse.len() - 1 - at]
        };
        let counts = Array2::from_shape_fn((columns, size), |(column, letter)| {
            both(&counts, column * size + letter)
        });

        // A strong motif distorts the chain, and then even a random column codes shorter by plain
        // frequencies. That is no reason to take it in.
        let mut outside = vec![0.0; size];
        for (column, row) in counts.rows().into_iter().enumerate() {
            if !(margin..margin + width).contains(&column) {
                outside.iter_mut().zip(row).for_each(|(sum, count)| *sum += count);
            }
        }
        let prior = PRIOR_PER_LETTER * size as f64;
        let seen = outside.iter().sum::<f64>() + prior;
        let letter_bits: Vec<f64> = outside
            .iter()
            .zip(&corpus.composition)
            .map(|(count, p)| -((count + prior * p) / seen).log2())
            .collect();
        let by_frequency = counts.dot(&ArrayView1::from(&letter_bits));
        Self {
            plain_bits: (0..columns)
                .map(|column| both(&bits, column).min(by_frequency[column]))
                .collect(),
            by_frequency: by_frequency.to_vec(),
            counts,
            margin,
        }
    }

    /// What each column would save as part of the motif, in bits.
    pub fn gains(&self, code: &ColumnCode) -> Vec<f64> {
        self.plain_bits
            .iter()
            .enumerate()
            .map(|(column, plain)| plain - code.length(self.row(column)))
            .collect()
    }

    /// Whether a column's letters differ from those around the sites by enough to pay for a model.
    pub fn stands_out(&self, column: usize, code: &ColumnCode) -> bool {
        self.by_frequency[column] > code.length(self.row(column))
    }

    fn row(&self, column: usize) -> &[f64] {
        self.counts.row(column).to_slice().unwrap_or_default()
    }

    /// The best run of columns.
    pub fn best_columns(&self, code: &ColumnCode, rules: &Rules) -> Range<usize> {
        let columns = self.plain_bits.len();
        let (gains, toll) = (self.gains(code), TOLL * (self.counts.ncols() as f64).log2());
        let pair_gain = |left: usize, right: usize| {
            let pooled: Vec<f64> = self
                .row(left)
                .iter()
                .zip(complement::reverse_rows(self.row(right)))
                .map(|(a, b)| a + b)
                .collect();
            self.plain_bits[left] + self.plain_bits[right] - code.length(&pooled)
        };
        let mut best = (f64::NEG_INFINITY, self.margin..columns - self.margin);
        // Runs grow outwards from each centre, so that a palindrome's columns come in pairs.
        for twice_centre in 0..2 * columns - 1 {
            let (mut left, mut right, mut gain) = (twice_centre / 2, twice_centre.div_ceil(2), 0.0);
            while right < columns && right - left < rules.max_width {
                gain += match (left == right, rules.palindromes) {
                    (true, _) => gains[left],
                    (false, true) => pair_gain(left, right),
                    (false, false) => gains[left] + gains[right],
                };
                let net = gain - toll * (right - left) as f64;
                if right - left + 1 >= rules.min_width && net > best.0 {
                    best = (net, left..right + 1);
                }
                let Some(further) = left.checked_sub(1) else { break };
                (left, right) = (further, right + 1);
            }
        }
        best.1
    }
}

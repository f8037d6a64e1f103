//! Choosing a motif's columns: the run of them that pays best for its own description.

use std::ops::Range;

use ndarray::{Array2, aview1};
use rayon::prelude::*;

use crate::complement;
use crate::discover::corpus::Corpus;
use crate::discover::objective::sequences::SequenceCode;
use crate::discover::options::Rules;
use crate::em::engine::Window;
use crate::sequences::Runs;
use crate::sums::add_to;

/// The open letters in and around a motif's sites.
pub(super) struct Frame {
    /// Of shape (columns, letters).
    pub counts: Array2<f64>,
    /// The motif's own columns.
    pub motif: Range<usize>,
    /// What each column's letters cost without the motif, in bits.
    plain_bits: Vec<f64>,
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
                let rows = counts[strand][skipped * size..].chunks_exact_mut(size);
                for (row, &code) in rows.zip(&corpus.codes()[run.clone()]) {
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
        for part in sites.par_chunks(1024).map(sum).collect::<Vec<_>>() {
            let pairs = sums.as_flattened_mut().iter_mut().zip(part.as_flattened());
            pairs.for_each(|(sum, part)| add_to(sum, part));
        }
        let [counts, bits] = sums;
        let both = |[forward, reverse]: &[Vec<f64>; 2], at: usize| {
            forward[at] + reverse[reverse.len() - 1 - at]
        };
        let counts = Array2::from_shape_fn((columns, size), |(column, letter)| {
            both(&counts, column * size + letter)
        });

        // The chain was fitted with the sites in. Where they are much of the letters, even a random
        // column codes shorter by the frequencies around them, which is no reason to take it in.
        let (motif, mut around) =
            (margin..margin + width, aview1(&corpus.composition).mapv(|p| p * 25.0 * size as f64));
        (0..columns)
            .filter(|column| !motif.contains(column))
            .for_each(|column| around += &counts.row(column));
        let by_frequency = counts.dot(&(&around / around.sum()).mapv(|share| -share.log2()));
        let plain_bits =
            (0..columns).map(|column| both(&bits, column).min(by_frequency[column])).collect();
        Self { counts, motif, plain_bits }
    }

    fn row(&self, column: usize) -> &[f64] {
        self.counts.row(column).to_slice().unwrap_or_default()
    }

    /// The expected number of sites that have a letter in a column.
    pub fn depth(&self, column: usize) -> f64 {
        self.row(column).iter().sum()
    }

    /// The best run of columns. None lies where no site has a letter.
    pub fn best_columns(&self, code: &SequenceCode) -> Range<usize> {
        let gain = |plain_bits: f64, counts: &[f64]| match plain_bits > 0.0 {
            true => plain_bits - code.columns.length(counts) - code.bits_per_column(),
            false => -1e9,
        };
        let gains: Vec<f64> = self
            .plain_bits
            .iter()
            .enumerate()
            .map(|(column, &bits)| gain(bits, self.row(column)))
            .collect();
        best_run(gains.len(), code.rules, |left, right| {
            match (left == right, code.rules.palindromes) {
                (true, _) => gains[left],
                (false, false) => gains[left] + gains[right],
                (false, true) => {
                    let pooled: Vec<f64> = self
                        .row(left)
                        .iter()
                        .zip(complement::reverse_rows(self.row(right)))
                        .map(|(a, b)| a + b)
                        .collect();
                    gain(self.plain_bits[left] + self.plain_bits[right], &pooled)
                        - code.bits_per_column()
                }
            }
        })
    }
}

/// The run of an allowed width with the greatest gain. Runs grow outwards from each centre, so that
/// a palindrome's columns come in pairs: `gain(left, right)` is that of two columns, or of one.
pub(in crate::discover) fn best_run(
    columns: usize,
    rules: &Rules,
    gain: impl Fn(usize, usize) -> f64,
) -> Range<usize> {
    let mut best = (f64::NEG_INFINITY, 0..columns);
    for twice_centre in 0..2 * columns - 1 {
        let outwards = (0..=twice_centre / 2).rev().zip(twice_centre.div_ceil(2)..columns);
        let mut total = 0.0;
        for (left, right) in outwards.take_while(|(left, right)| right - left < rules.max_width) {
            total += gain(left, right);
            if right - left + 1 >= rules.min_width && total > best.0 {
                best = (total, left..right + 1);
            }
        }
    }
    best.1
}

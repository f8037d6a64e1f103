//! Choosing a motif's columns: the run of them that pays best for its own description.

use std::ops::{Range, RangeInclusive};

use ndarray::{Array2, aview1};
use rayon::prelude::*;

use crate::discover::corpus::Corpus;
use crate::discover::objective::sequences::SequenceCode;
use crate::em::engine::Window;
use crate::sequences::Runs;
use crate::simd::discover::{COLUMN_LANES, Surroundings, sum_columns};
use crate::{Strand, complement, simd};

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
        let surroundings = |site: &Window| {
            let start = site.start as usize;
            let around = start.saturating_sub(margin)..start + width + margin;
            let run =
                runs.within(site.sequence as usize, around).find(|run| run.contains(&start))?;
            Some(Surroundings {
                origin: start as isize - margin as isize,
                columns: run.start + margin - start..run.end + margin - start,
                weight: site.posterior,
            })
        };
        // One set of sums for each strand, in the order of the forward strand.
        let sum = |sites: &[Window]| {
            let mut by_strand = [Vec::new(), Vec::new()];
            sites
                .iter()
                .for_each(|site| by_strand[site.strand as usize].extend(surroundings(site)));
            by_strand.map(|sites| {
                let mut sums =
                    vec![[0.0; COLUMN_LANES]; columns.div_ceil(COLUMN_LANES) * (size + 1)];
                let letters = (corpus.codes(), corpus.lengths.totals());
                sum_columns(simd::level(), letters, &sites, size, &mut sums);
                sums
            })
        };
        let parts: Vec<_> = sites.par_chunks(1024).map(sum).collect();
        let on = |strand: Strand, column: usize, row: usize| -> f64 {
            let row = column / COLUMN_LANES * (size + 1) + row;
            parts
                .iter()
                .map(|part| f64::from(part[strand as usize][row][column % COLUMN_LANES]))
                .sum()
        };
        let both = |column: usize, rows: [usize; 2]| {
            on(Strand::Forward, column, rows[0])
                + on(Strand::Reverse, columns - 1 - column, rows[1])
        };
        let counts = Array2::from_shape_fn((columns, size), |(column, letter)| {
            both(column, [letter, size - 1 - letter])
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
            (0..columns).map(|column| both(column, [size; 2]).min(by_frequency[column])).collect();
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
        best_run_of_pairs(gains.len(), code.rules.widths(), |left, right| {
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

/// The run of columns, of one of the `widths`, whose `gains` add up to most.
pub(in crate::discover) fn best_run(gains: &[f64], widths: RangeInclusive<usize>) -> Range<usize> {
    best_run_of_pairs(gains.len(), widths, |left, right| {
        gains[left] + if left < right { gains[right] } else { 0.0 }
    })
}

/// The same, for runs that grow outwards from each centre, so that a palindrome's columns come in
/// pairs: `gain(left, right)` is that of two columns, or of one.
pub(super) fn best_run_of_pairs(
    columns: usize,
    widths: RangeInclusive<usize>,
    gain: impl Fn(usize, usize) -> f64,
) -> Range<usize> {
    let mut best = (f64::NEG_INFINITY, 0..columns);
    for twice_centre in 0..2 * columns - 1 {
        let outwards = (0..=twice_centre / 2).rev().zip(twice_centre.div_ceil(2)..columns);
        let mut total = 0.0;
        for (left, right) in outwards.take_while(|(left, right)| right - left < *widths.end()) {
            total += gain(left, right);
            if right - left + 1 >= *widths.start() && total > best.0 {
                best = (total, left..right + 1);
            }
        }
    }
    best.1
}

//! A motif's log-odds.

use ndarray::Array2;

use crate::checks::checked_sum;
use crate::{Alphabet, Background, Motif, Result, Strand, complement};

/// Scores closer than this, in bits, are equal but for rounding.
pub(super) const TIE: f64 = 1e-9;
/// Log-odds are whole multiples of 2⁻⁴⁰ bits, so that sums do not depend on their order.
const UNITS_PER_BIT: f64 = (1u64 << 40) as f64;

/// A motif's log-odds against the letter frequencies of a background, in bits.
///
/// They are held as the best score and each cell's *deficit*: how far it is below the best cell of
/// its column. A letter of probability 0 has an infinite deficit.
#[derive(Clone, Debug, PartialEq)]
pub struct ScoreMatrix {
    alphabet: Alphabet,
    pub(crate) best_bits: f64,
    /// The best cell of each column.
    column_bits: Vec<f64>,
    pub(super) background: Vec<f64>,
    /// (width, letters), in row order.
    deficits: Vec<f64>,
}

impl ScoreMatrix {
    /// Smooths the motif as (nsites·p + pseudocounts·background) / (nsites + pseudocounts).
    pub fn new(motif: &Motif, background: &Background, pseudocounts: f64) -> Result<Self> {
        checked_sum("pseudocounts", &[pseudocounts])?;
        let alphabet = motif.alphabet().clone();
        let background = background.frequencies_of("background", &alphabet)?;
        if let Some(code) = background.iter().position(|&frequency| frequency == 0.0) {
            refuse!("background", "must be above 0, but {} has 0", alphabet.letter(code as u8));
        }
        let own_share = 1.0 / (1.0 + pseudocounts / motif.nsites());
        let background_share = 1.0 / (1.0 + motif.nsites() / pseudocounts.abs());
        let log_background: Vec<f64> = background.iter().map(|&b| libm::log2(b)).collect();
        let mut deficits = Vec::with_capacity(motif.width() * background.len());
        let mut column_bits = Vec::with_capacity(motif.width());
        for row in motif.probabilities().rows() {
            let start = deficits.len();
            deficits.extend(row.iter().zip(background).zip(&log_background).map(
                |((p, b), log)| {
                    let bits = libm::log2(own_share * p + background_share * b) - log;
                    (bits * UNITS_PER_BIT).round() / UNITS_PER_BIT
                },
            ));
            let best = deficits[start..].iter().copied().fold(f64::NEG_INFINITY, f64::max);
            deficits[start..].iter_mut().for_each(|cell| *cell = best - *cell);
            column_bits.push(best);
        }
        let best_bits = column_bits.iter().fold(0.0, |sum, best| sum + best);
        Ok(Self { alphabet, best_bits, column_bits, background: background.to_vec(), deficits })
    }

    /// The log-odds, of shape (width, letters).
    pub fn log_odds_bits(&self) -> Array2<f64> {
        let cell = |(i, code)| self.column_bits[i] - self.cell(Strand::Forward, i, code);
        Array2::from_shape_fn((self.width(), self.letters()), cell)
    }

    /// The score of a word: the codes of [`width`](Self::width) unambiguous letters.
    pub fn score_bits(&self, word: &[u8], strand: Strand) -> Result<f64> {
        let (width, alphabet) = (self.width(), &self.alphabet);
        if word.len() != width || word.iter().any(|&code| usize::from(code) >= self.letters()) {
            refuse!("word", "must be {width} unambiguous letters");
        }
        if strand == Strand::Reverse && !alphabet.is_nucleotide() {
            refuse!("strand", "{alphabet} has only one");
        }
        Ok(self.best_bits - self.deficit(strand, word))
    }

    /// The chance that a word from the background has the best score. It is never 0.
    pub fn best_pvalue(&self) -> f64 {
        let best_letters = |column: &[f64]| {
            let letters = column.iter().zip(&self.background);
            letters.filter(|(deficit, _)| **deficit < TIE / 2.0).map(|(_, b)| b).sum::<f64>()
        };
        self.columns().map(best_letters).product::<f64>().clamp(f64::MIN_POSITIVE, 1.0)
    }

    /// The same scores, for words that are drawn from other letter frequencies, all above 0.
    pub(super) fn drawn_from(&self, frequencies: &[f64]) -> Self {
        Self { background: frequencies.to_vec(), ..self.clone() }
    }

    pub(crate) fn letters(&self) -> usize {
        self.background.len()
    }

    /// The motif's alphabet.
    pub fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.column_bits.len()
    }

    /// The deficits of each column.
    pub(crate) fn columns(&self) -> std::slice::ChunksExact<'_, f64> {
        self.deficits.chunks_exact(self.letters())
    }

    /// The deficit of `code` at a position of the window. It is 0 past the motif's end.
    pub(crate) fn cell(&self, strand: Strand, position: usize, code: usize) -> f64 {
        let (index, cells) = (position * self.letters() + code, self.deficits.len());
        // Read backwards, the matrix is its own reverse complement.
        match strand {
            _ if index >= cells => 0.0,
            Strand::Forward => self.deficits[index],
            Strand::Reverse => self.deficits[cells - 1 - index],
        }
    }

    /// The deficit of a window.
    #[inline]
    pub(crate) fn deficit(&self, strand: Strand, window: &[u8]) -> f64 {
        let letters = self.letters();
        let cell = |(column, code)| self.deficits[column * letters + usize::from(code)];
        match strand {
            Strand::Forward => window.iter().copied().enumerate().map(cell).sum(),
            Strand::Reverse => complement::reverse_codes(window).enumerate().map(cell).sum(),
        }
    }

    /// The deficit of the best window of unambiguous bases, on one strand or on two.
    pub(crate) fn least_deficit(&self, bases: &[u8], strands: usize) -> f64 {
        let columns = self.deficits.as_chunks::<4>().0;
        let of_window = |window: &[u8]| {
            let (mut forward, mut reverse) = (0.0, 0.0);
            for ((column, opposite), &code) in columns.iter().zip(columns.iter().rev()).zip(window)
            {
                forward += column[usize::from(code & 3)];
                reverse += opposite[usize::from(complement::base(code) & 3)];
            }
            if strands == 2 { f64::min(forward, reverse) } else { forward }
        };
        bases.windows(self.width()).map(of_window).fold(f64::INFINITY, f64::min)
    }

    /// The largest deficit of a word that the motif can emit.
    pub(super) fn largest_deficit(&self) -> f64 {
        self.columns().map(largest_finite).sum()
    }

    /// The mean deficit of a column under the background.
    pub(super) fn mean(&self, column: &[f64]) -> f64 {
        column.iter().zip(&self.background).map(|(deficit, chance)| deficit * chance).sum()
    }
}

pub(crate) fn largest_finite(deficits: &[f64]) -> f64 {
    deficits.iter().copied().filter(|deficit| deficit.is_finite()).fold(0.0, f64::max)
}

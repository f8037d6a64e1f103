//! A motif's log-odds.

use crate::Motif;

/// Scores closer than this, in bits, are equal but for rounding.
pub(super) const TIE: f64 = 1e-9;
/// Log-odds are whole multiples of 2⁻⁴⁰ bits, so that sums do not depend on their order.
const UNITS_PER_BIT: f64 = (1u64 << 40) as f64;

/// Log-odds, held as the best score and each cell's *deficit*: how far it is below the best cell
/// of its column. A word's score is the best score less its cells' deficits. A letter of
/// probability 0 has an infinite deficit.
#[derive(Debug)]
pub(super) struct Matrix {
    pub best_score: f64,
    pub background: Vec<f64>,
    /// (width, letters), in row order.
    deficits: Vec<f64>,
}

impl Matrix {
    pub fn new(motif: &Motif, background: &[f64], pseudocounts: f64) -> Self {
        let own_share = 1.0 / (1.0 + pseudocounts / motif.nsites());
        let background_share = 1.0 / (1.0 + motif.nsites() / pseudocounts.abs());
        let log_background: Vec<f64> = background.iter().map(|&b| libm::log2(b)).collect();
        let mut deficits = Vec::with_capacity(motif.width() * background.len());
        let mut best_score = 0.0;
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
            best_score += best;
        }
        Self { best_score, background: background.to_vec(), deficits }
    }

    pub fn letters(&self) -> usize {
        self.background.len()
    }

    pub fn width(&self) -> usize {
        self.deficits.len() / self.letters()
    }

    /// The deficits of each column.
    pub fn columns(&self) -> std::slice::ChunksExact<'_, f64> {
        self.deficits.chunks_exact(self.letters())
    }

    /// The deficit of `code` at a position of the window, on strand 0 or 1. It is 0 past the
    /// motif's end.
    pub fn cell(&self, strand: usize, position: usize, code: usize) -> f64 {
        let (index, cells) = (position * self.letters() + code, self.deficits.len());
        // Read backwards, the matrix is its own reverse complement.
        match strand {
            _ if index >= cells => 0.0,
            0 => self.deficits[index],
            _ => self.deficits[cells - 1 - index],
        }
    }

    /// The deficit of a window, on strand 0 or 1.
    pub fn deficit(&self, strand: usize, window: &[u8]) -> f64 {
        let codes = window.iter().map(|&code| usize::from(code));
        let letters = self.letters();
        let cell = |(column, code)| self.deficits[column * letters + code];
        match strand {
            0 => codes.enumerate().map(cell).sum(),
            _ => codes.rev().map(|code| 3 - code).enumerate().map(cell).sum(),
        }
    }

    /// The largest deficit of a word that the motif can emit.
    pub fn largest_deficit(&self) -> f64 {
        self.columns().map(largest_finite).sum()
    }

    /// The mean deficit of a column under the background.
    pub fn mean(&self, column: &[f64]) -> f64 {
        column.iter().zip(&self.background).map(|(deficit, chance)| deficit * chance).sum()
    }
}

pub(super) fn largest_finite(deficits: &[f64]) -> f64 {
    deficits.iter().copied().filter(|deficit| deficit.is_finite()).fold(0.0, f64::max)
}

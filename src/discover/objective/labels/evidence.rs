//! What the weights of a classifier cost to state, and what a new column of them would save.

use std::f64::consts::LOG2_E;

use ndarray::{Array2, ArrayView1};

use crate::em::placement::add_bits;

/// How the labels' log-likelihood depends on each weight, in and around a matrix.
pub(in crate::discover) struct Derivatives {
    pub slopes: Array2<f64>,
    pub curvatures: Array2<f64>,
    /// The expected letters of the positives' sites.
    pub counts: Array2<f64>,
}

/// The deviations that a column's weights may be drawn with, each as likely.
pub(in crate::discover) const DEVIATIONS: [f64; 4] = [0.1, 0.25, 0.6, 1.5];

impl Derivatives {
    /// The bits saved by giving weights of some deviation to a column that has none, by Laplace's
    /// approximation.
    pub fn evidence(&self, column: usize, deviation: f64) -> f64 {
        let (pulls, curvatures) = (self.slopes.row(column), self.curvatures.row(column));
        // What the letters have in common belongs to b.
        let common = pulls.sum() / (curvatures.sum() + 1e-12);
        let variance = deviation * deviation;
        let fit = pulls
            .iter()
            .zip(&curvatures)
            .map(|(pull, h)| variance * (pull - common * h).powi(2) / (1.0 + variance * h));
        0.5 * LOG2_E * fit.sum::<f64>() - self.precision_bits(column, deviation)
    }

    /// The bits that state a column's weights, to the precision that the labels call for, if they
    /// are drawn with any of the [`DEVIATIONS`].
    pub fn column_bits(&self, column: usize, weights: ArrayView1<f64>) -> f64 {
        let odds = DEVIATIONS.map(|deviation| -self.bits_with(column, weights, deviation));
        (DEVIATIONS.len() as f64).log2() - odds.into_iter().reduce(add_bits).unwrap_or(0.0)
    }

    /// The same, if they are drawn with one `deviation`.
    pub fn bits_with(&self, column: usize, weights: ArrayView1<f64>, deviation: f64) -> f64 {
        let squares = weights.var(0.0) * weights.len() as f64;
        0.5 * LOG2_E * squares / (deviation * deviation) + self.precision_bits(column, deviation)
    }

    fn precision_bits(&self, column: usize, deviation: f64) -> f64 {
        let narrowing = self.curvatures.row(column).mapv(|h| 1.0 + deviation * deviation * h);
        // A column has one free weight fewer than letters.
        let left = (&self.curvatures.row(column) / &narrowing).sum() + 1e-12;
        0.5 * (narrowing.iter().map(|factor| factor.log2()).sum::<f64>()
            + (left / (self.curvatures.row(column).sum() + 1e-12)).log2())
    }
}

//! The code for one class's column, given the column of all the peptides together.

use std::f64::consts::LOG2_E;

use libm::lgamma;
use ndarray::{Array1, ArrayView1};

use crate::mdl::exact_model_length;

/// Of the Dirichlet distributions, around the common column, that a class's may be drawn from.
const CONCENTRATIONS: [f64; 4] = [1.5, 10.0, 50.0, 200.0];

/// The bits of a column's letters, and its probabilities. It is the common column, or that with a
/// share of its own for one letter, or a draw around it: whichever is shortest.
pub(super) fn shortest(counts: ArrayView1<f64>, common: ArrayView1<f64>) -> (f64, Array1<f64>) {
    let (n, cells) = (counts.sum(), || counts.iter().zip(common));
    let same: f64 = cells().map(|(count, p)| -count * p.max(1e-300).log2()).sum();
    let mut best = (1.0 + same, common.to_owned());

    let gain = |count: f64, p: f64| {
        if count > 1e-9 { count * (count / (n * p.max(1e-300))).log2() } else { 0.0 }
    };
    let gains = cells().map(|(&count, &p)| gain(count, p) + gain(n - count, 1.0 - p)).enumerate();
    let (letter, gain) = gains.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
    let bits = 2.0 + (counts.len() as f64).log2() + exact_model_length(n, 2) + same - gain;
    if bits < best.0 {
        let share = (counts[letter] + 0.5) / (n + 1.0);
        best = (bits, &common * ((1.0 - share) / (1.0 - common[letter]).max(1e-300)));
        best.1[letter] = share;
    }

    for concentration in CONCENTRATIONS {
        let rise = |count: f64, prior: f64| lgamma(count + prior) - lgamma(prior);
        let letters: f64 =
            cells().map(|(&count, p)| rise(count, concentration * p.max(1e-12))).sum();
        let bits = (4.0 * CONCENTRATIONS.len() as f64).log2()
            + LOG2_E * (rise(n, concentration) - letters);
        if bits < best.0 {
            best = (bits, smoothed(counts, common, concentration));
        }
    }
    best
}

pub(super) fn smoothed(
    counts: ArrayView1<f64>,
    common: ArrayView1<f64>,
    pseudocounts: f64,
) -> Array1<f64> {
    (&counts + &common * pseudocounts) / (counts.sum() + pseudocounts)
}

//! Labels as a function of a few features: proportional odds, fitted by Newton's method.

use ndarray::{Array1, Array2};

use crate::Monitor;
use crate::mdl::labels::Band;

/// Newton's method stops when a step promises fewer nats than this.
const TOLERANCE_NATS: f64 = 1e-3;
/// Labels that a feature separates take some twenty steps, and any others about four.
const MOST_EVALUATIONS: usize = 60;

/// A normal prior on a coefficient.
#[derive(Clone, Copy)]
pub(super) struct Prior {
    pub mean: f64,
    pub deviation: f64,
}

/// Groups of sequences that have the same label and the same features.
#[derive(Default)]
pub(super) struct Groups {
    /// The features of each group, end to end.
    features: Vec<f64>,
    /// Its label, and its number of sequences.
    labels: Vec<(Band, f64)>,
}

/// The state of a fit at some coefficients.
#[derive(Clone)]
pub(super) struct Fit {
    pub coefficients: Array1<f64>,
    /// Minus the log of likelihood times prior, up to the prior's constant.
    pub nats: f64,
    /// The first and second derivatives of `nats`.
    pub gradient: Array1<f64>,
    pub hessian: Array2<f64>,
}

impl Groups {
    pub fn push(&mut self, features: &[f64], band: Band, count: f64) {
        self.features.extend_from_slice(features);
        self.labels.push((band, count));
    }

    /// The log odds of each group, in nats.
    pub fn log_odds(&self, coefficients: &[f64]) -> impl Iterator<Item = f64> {
        let dot = move |row: &[f64]| row.iter().zip(coefficients).map(|(x, c)| x * c).sum::<f64>();
        // Odds beyond these decide a label no better, and their squares would overflow.
        self.features.chunks_exact(coefficients.len()).map(move |row| dot(row).clamp(-100.0, 100.0))
    }

    /// The likeliest coefficients, from those of `start`. There is a prior for each. A cancelled
    /// fit ends early.
    pub fn fit(&self, priors: &[Prior], start: Array1<f64>, monitor: &dyn Monitor) -> Fit {
        let (mut fit, mut length) = (self.evaluate(priors, start), 1.0);
        for _ in 0..MOST_EVALUATIONS {
            let step = solve(fit.hessian.clone(), fit.gradient.clone());
            if length * step.dot(&fit.gradient) / 2.0 < TOLERANCE_NATS || monitor.is_cancelled() {
                break;
            }
            match self.evaluate(priors, &fit.coefficients - step * length) {
                next if next.nats < fit.nats => (fit, length) = (next, 1.0),
                _ => length /= 4.0,
            }
        }
        fit
    }

    fn evaluate(&self, priors: &[Prior], coefficients: Array1<f64>) -> Fit {
        let (size, values) = (priors.len(), coefficients.to_vec());
        let (mut nats, mut gradient, mut lower) = (0.0, vec![0.0; size], vec![0.0; size * size]);
        let groups = self.features.chunks_exact(size).zip(&self.labels);
        for ((features, &(band, count)), log_odds) in groups.zip(self.log_odds(&values)) {
            let own = band.likelihood(log_odds.exp());
            nats -= count * own.probability.ln();
            for (i, row) in lower.chunks_exact_mut(size).enumerate() {
                gradient[i] -= count * own.slope * features[i];
                let weight = count * own.curvature * features[i];
                row[..=i].iter_mut().zip(features).for_each(|(sum, x)| *sum += weight * x);
            }
        }
        for (i, (prior, value)) in priors.iter().zip(values).enumerate() {
            let (precision, distance) = (prior.deviation.powi(-2), value - prior.mean);
            nats += 0.5 * precision * distance * distance;
            gradient[i] += precision * distance;
            lower[i * size + i] += precision;
        }
        let hessian =
            Array2::from_shape_fn((size, size), |(i, j)| lower[i.max(j) * size + i.min(j)]);
        Fit { coefficients, nats, gradient: gradient.into(), hessian }
    }
}

impl Fit {
    /// The variance of a coefficient, with the others free.
    pub fn variance(&self, index: usize) -> f64 {
        let unit = Array1::from_shape_fn(self.gradient.len(), |at| f64::from(at == index));
        solve(self.hessian.clone(), unit)[index]
    }
}

/// The x with `matrix · x = vector`, by Gauss-Jordan. A positive definite matrix needs no pivoting.
pub(super) fn solve(mut matrix: Array2<f64>, mut vector: Array1<f64>) -> Array1<f64> {
    let size = vector.len();
    for pivot in 0..size {
        for row in (0..size).filter(|&row| row != pivot) {
            let factor = matrix[[row, pivot]] / matrix[[pivot, pivot]];
            (pivot..size).for_each(|at| matrix[[row, at]] -= factor * matrix[[pivot, at]]);
            vector[row] -= factor * vector[pivot];
        }
    }
    vector / matrix.diag()
}

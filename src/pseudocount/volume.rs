//! The Fisher volume V(α) = |det A| ∫ Π (Aθ)^(-1/2) dθ of the columns that smoothing can reach.
//!
//! The determinant holds every singularity and is computed wherever it is needed. The integral is
//! smooth in √α, so it is estimated at a few Chebyshev knots and interpolated.
//!
//! The estimate is by importance sampling, on x = sθ for a gamma-distributed s. Were the other
//! letters held at their means, x(a) would have the density (x + shift²)^(-1/2) exp(-rate·x).
//! Drawing each letter from that leaves weights so even that a few thousand draws are enough.

use std::array::from_fn;
use std::f64::consts::{LOG2_E, PI};

use ndarray::Array2;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::matrix::{log2_determinant, smoothing};
use crate::simd::pseudocount::{LANES, Quantile, weigh_draws};

/// The standard error aimed for, in bits, were the draws independent. Stratified, they do better.
const STANDARD_ERROR: f64 = 0.005;
const FEWEST_DRAWS: usize = 1024;
/// The most multiplications for one knot, which bounds the time that a hard matrix takes.
const MOST_WORK: usize = 1 << 24;
const MOST_DRAWS: usize = 1 << 16;
const KNOTS: usize = 11;
/// A panel is split unless half of its knots predict the others this well, in bits. The curve
/// through all of them is far closer.
const KNOT_SURPRISE: f64 = 0.015;
/// The integral can only be steep near α = 1, so a split leaves this share of a panel there.
const SPLIT: f64 = 1.0 / 8.0;
const MOST_PANELS: usize = 10;
const MEAN_FIELD_ROUNDS: usize = 6;

/// log2 V(0) - log2 V(α) for one substitution matrix.
#[derive(Clone, Debug)]
pub(super) struct Volume {
    matrix: Array2<f64>,
    /// In rising order. Most matrices need only one.
    panels: Vec<Panel>,
}

/// Pairs of √α and the log2 of the integral, taken relative to α = 0 and to `row_scale`.
type Panel = [(f64, f64); KNOTS];

impl Volume {
    pub(super) fn new(matrix: &Array2<f64>) -> Self {
        let draws = Draws::enough_for(matrix);
        let origin = draws.estimate(&smoothing(matrix, 0.0)).0;
        let knot = |root: f64| {
            let smoothing = smoothing(matrix, root * root);
            (root, draws.estimate(&smoothing).0 - origin - row_scale(&smoothing))
        };
        let panel = |first: (f64, f64), end: f64| -> Panel {
            let share = |index: usize| (1.0 + (PI * index as f64 / (KNOTS - 1) as f64).cos()) / 2.0;
            from_fn(
                |index| if index == 0 { first } else { knot(end - (end - first.0) * share(index)) },
            )
        };
        let (mut panels, mut last) = (Vec::new(), panel((0.0, 0.0), 1.0));
        while surprise(&last) > KNOT_SURPRISE && panels.len() + 1 < MOST_PANELS {
            let lower = panel(last[0], 1.0 - (1.0 - last[0].0) * SPLIT);
            panels.push(lower);
            last = panel(lower[KNOTS - 1], 1.0);
        }
        panels.push(last);
        Self { matrix: matrix.clone(), panels }
    }

    /// The saving in bits at α = `root`². It takes time in the cube of the number of letters.
    pub(super) fn saving(&self, root: f64) -> f64 {
        let smoothing = smoothing(&self.matrix, root * root);
        let panel = &self.panels[self.panels[1..].partition_point(|panel| panel[0].0 <= root)];
        0.0 - interpolate(panel, root) - row_scale(&smoothing) - log2_determinant(smoothing)
    }
}

/// log2 of the integrand at equal frequencies, up to a constant. For a rare letter it is steep
/// near α = 1, so it is kept out of the interpolation.
fn row_scale(smoothing: &Array2<f64>) -> f64 {
    smoothing.rows().into_iter().map(|row| -0.5 * row.sum().abs().log2()).sum()
}

/// The worst error of the polynomial through every other knot.
fn surprise(panel: &Panel) -> f64 {
    let half: Vec<_> = panel.iter().copied().step_by(2).collect();
    panel.iter().map(|&(x, value)| (interpolate(&half, x) - value).abs()).fold(0.0, f64::max)
}

/// The polynomial through Chebyshev-Lobatto knots, in barycentric form.
fn interpolate(knots: &[(f64, f64)], x: f64) -> f64 {
    let (mut sum, mut weights) = (0.0, 0.0);
    for (index, &(knot, value)) in knots.iter().enumerate() {
        if x == knot {
            return value;
        }
        let size = if index == 0 || index == knots.len() - 1 { 0.5 } else { 1.0 };
        let weight = if index % 2 == 0 { size } else { -size } / (x - knot);
        sum += weight * value;
        weights += weight;
    }
    sum / weights
}

/// A Latin hypercube of exponential variates. All knots share it, so their errors vary smoothly.
struct Draws {
    /// One entry for each letter, for each group of `LANES` draws.
    variates: Vec<[f64; LANES]>,
    /// Each draw's sum over the letters.
    sums: Vec<f64>,
}

impl Draws {
    fn new(letters: usize, count: usize) -> Self {
        let mut generator = Xoshiro256PlusPlus::seed_from_u64(0);
        let midpoint = |stratum: usize| -((stratum as f64 + 0.5) / count as f64).ln();
        let mut strata: Vec<f64> = (0..count).map(midpoint).collect();
        let mut variates = vec![[0.0; LANES]; count / LANES * letters];
        let mut sums = vec![0.0; count];
        for letter in 0..letters {
            strata.shuffle(&mut generator);
            let groups = variates[letter..].iter_mut().step_by(letters);
            groups.zip(strata.as_chunks().0).for_each(|(group, values)| *group = *values);
            sums.iter_mut().zip(&strata).for_each(|(sum, value)| *sum += value);
        }
        Self { variates, sums }
    }

    /// As many draws as a trial shows the matrix to need.
    fn enough_for(matrix: &Array2<f64>) -> Self {
        let trial = Self::new(matrix.nrows(), FEWEST_DRAWS);
        let variance = |alpha| trial.estimate(&smoothing(matrix, alpha)).1;
        let needed = variance(0.3).max(variance(1.0)) * (LOG2_E / STANDARD_ERROR).powi(2);
        let count = (needed as usize).min(MOST_WORK / matrix.len()).min(MOST_DRAWS);
        if count <= FEWEST_DRAWS {
            return trial;
        }
        Self::new(matrix.nrows(), count.next_multiple_of(LANES))
    }

    /// log2 ∫ Π (Aθ)^(-1/2) dθ, and the relative variance of one draw.
    fn estimate(&self, smoothing: &Array2<f64>) -> (f64, f64) {
        let fields = mean_field(smoothing);
        let quantiles: Vec<_> = fields.iter().map(Field::quantile).collect();
        // Any density of s gives the same integral. The best is the one that Σ x already has.
        let mean: f64 = fields.iter().map(Field::mean).sum();
        let rate = mean / fields.iter().map(|field| field.mean() / field.rate).sum::<f64>();
        let shape = rate * mean;
        let constant = shape * rate.ln() - libm::lgamma(shape);
        let power = shape - fields.len() as f64 / 2.0;

        let entries = smoothing.as_slice().unwrap_or_default();
        let draws = weigh_draws(entries, &quantiles, &self.variates).into_iter().zip(&self.sums);
        let weights = draws.map(|((s, product), variates)| {
            product.sqrt() * (constant + power * s.ln() - rate * s + variates).exp()
        });
        let weights: Vec<f64> = weights.collect();
        let count = weights.len() as f64;
        let average = weights.iter().sum::<f64>() / count;
        let spread: f64 = weights.iter().map(|weight| (weight / average - 1.0).powi(2)).sum();
        (average.log2(), spread / count)
    }
}

/// The density proportional to (x + `shift`²)^(-1/2) exp(-`rate`·x), for x > 0. In other words
/// √(x + shift²) is a normal variate, cut off below `shift`.
#[derive(Clone, Copy)]
struct Field {
    shift: f64,
    rate: f64,
    /// The `hazard_excess` at the cut.
    excess: f64,
}

impl Field {
    fn new(shift: f64, rate: f64) -> Self {
        Self { shift, rate, excess: hazard_excess(shift * rate.sqrt()) }
    }

    fn mean(&self) -> f64 {
        0.5 / self.rate + self.shift * self.excess / self.rate.sqrt()
    }

    /// The mean of 1 / (x + shift²).
    fn mean_reciprocal(&self) -> f64 {
        2.0 * self.rate.sqrt() * self.excess / self.shift
    }

    /// A close density that is quick to draw from: the normal's hazard, replaced by a chord.
    fn quantile(&self) -> Quantile {
        let (scale, span) = (self.rate.sqrt(), 2.0 * self.excess);
        let cut = self.shift * scale;
        let slope = 1.0 + (hazard_excess(cut + span) - self.excess) / span;
        let hazard = 2.0 * scale * (cut + self.excess);
        Quantile { shift: self.shift, hazard, bend: slope * self.rate }
    }
}

/// exp(-z²) / (√π erfc z) - z.
fn hazard_excess(z: f64) -> f64 {
    if z > 10.0 { 0.5 / (z + 1.0 / z) } else { (-z * z).exp() / (PI.sqrt() * libm::erfc(z)) - z }
}

/// The density of each letter when the others are at their means.
fn mean_field(smoothing: &Array2<f64>) -> Vec<Field> {
    let letters = smoothing.nrows();
    let others = |letter: usize| (0..letters).filter(move |&other| other != letter);
    // The floor, like the one on shifts, only keeps the densities proper. Weights correct for it.
    let own: Vec<f64> =
        (0..letters).map(|a| smoothing[(a, a)].max(1e-4 * smoothing.row(a).sum())).collect();
    let mut fields = vec![Field::new(1.0, 1.0); letters];
    for _ in 0..MEAN_FIELD_ROUNDS {
        let means: Vec<f64> = fields.iter().map(Field::mean).collect();
        for (a, field) in fields.iter_mut().enumerate() {
            let inflow: f64 = others(a).map(|c| smoothing[(a, c)] * means[c]).sum();
            *field = Field::new((inflow / own[a]).sqrt().max(1e-9), field.rate);
        }
        let pulls: Vec<f64> = (0..letters).map(|a| fields[a].mean_reciprocal() / own[a]).collect();
        for (c, field) in fields.iter_mut().enumerate() {
            let pull: f64 = others(c).map(|a| smoothing[(a, c)] * pulls[a]).sum();
            *field = Field::new(field.shift, 1.0 + pull / 2.0);
        }
    }
    fields
}

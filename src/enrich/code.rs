//! The code for labels, given what is known of each sequence and which sequences have a site.
//!
//! ```text
//! log odds = a + κ·known + β·(has a site)
//! ```
//!
//! Sequences with the same label and nearly the same known log odds are pooled in a *cell*, so a
//! fit takes no longer for many sequences than for few.

use std::f64::consts::LOG2_E;

use ndarray::{Array1, array, s};

use super::regression::{Fit, Groups, Prior};
use super::sets::Sets;
use crate::Silent;
use crate::mdl::labels::Band;

/// On a, κ and β. That on β holds back a motif whose few sites all have one label.
const PRIORS: [Prior; 3] = [
    Prior { mean: 0.0, deviation: 5.0 },
    Prior { mean: 1.0, deviation: 1.0 },
    Prior { mean: 0.0, deviation: 3.0 },
];
/// Known log odds are rounded to an eighth of their deviation, within these limits in nats. What
/// that leaves to a motif is under one standard error even in a million sequences.
const LEVEL_NATS: (f64, f64) = (1.0 / 256.0, 1.0 / 4.0);
/// Levels on either side of 0.
const LEVELS: usize = 64;

pub(super) struct LabelCode<'a> {
    sets: &'a Sets,
    /// The log odds of each sequence, in nats.
    known: Vec<f64>,
    /// The cell of each sequence.
    pub cell_of: Vec<u16>,
    pub cells: Vec<Cell>,
    /// With no motif.
    plain: Fit,
}

pub(super) struct Cell {
    pub label: u8,
    known: f64,
    count: u32,
    /// How much higher the label is than expected: the slope of its log-likelihood.
    pub residual: f64,
    /// The variance of that, over the labels that the sequences might have had.
    variance: f64,
}

/// What a set of sites says of the labels.
pub(super) struct Evidence {
    /// a, κ and β.
    link: [f64; 3],
    /// The log of the likelihood ratio, less what the prior charges for the size of β.
    pub gain_nats: f64,
    /// What it costs to state β as precisely as the labels call for.
    precision_bits: f64,
}

impl Evidence {
    /// β, in nats.
    pub fn log_odds_ratio(&self) -> f64 {
        self.link[2]
    }

    /// The bits saved on the labels, by Laplace's approximation.
    pub fn bits(&self) -> f64 {
        self.gain_nats * LOG2_E - self.precision_bits
    }
}

impl<'a> LabelCode<'a> {
    pub fn new(sets: &'a Sets, known: Vec<f64>) -> Self {
        let level_nats = (ndarray::aview1(&known).std(0.0) / 8.0).clamp(LEVEL_NATS.0, LEVEL_NATS.1);
        let (mut cells, most) = (Vec::<Cell>::new(), LEVELS as f64);
        let mut places = vec![None; (2 * LEVELS + 1) * sets.bands.len()];
        let pool = |(nats, &label): (&f64, &u8)| {
            let level = (nats / level_nats).round().clamp(-most, most);
            let place =
                &mut places[(level + most) as usize * sets.bands.len() + usize::from(label)];
            let cell = *place.get_or_insert_with(|| {
                let known = level * level_nats;
                cells.push(Cell { label, known, count: 0, residual: 0.0, variance: 0.0 });
                cells.len() - 1
            });
            cells[cell].count += 1;
            cell as u16
        };
        let cell_of = known.iter().zip(&sets.labels).map(pool).collect();

        let mut groups = Groups::default();
        for cell in &cells {
            groups.push(&[1.0, cell.known], sets.bands[usize::from(cell.label)], cell.count.into());
        }
        let plain = groups.fit(&PRIORS[..2], array![0.0, 1.0], &Silent);
        for (cell, log_odds) in cells.iter_mut().zip(groups.log_odds(&plain.coefficients.to_vec()))
        {
            cell.residual = sets.bands[usize::from(cell.label)].likelihood(log_odds.exp()).slope;
            cell.variance = residual_variance(&sets.bands, log_odds.exp());
        }
        Self { sets, known, cell_of, cells, plain }
    }

    /// The share of the labels' information that is left once the known odds are allowed for.
    pub fn information_left(&self) -> f64 {
        let left: f64 = self.cells.iter().map(|cell| cell.variance * f64::from(cell.count)).sum();
        (left / (residual_variance(&self.sets.bands, 1.0) * self.known.len() as f64)).min(1.0)
    }

    /// The signed root of twice the gain that one step of Newton's method promises, given the
    /// sequences `with_site` in each cell. It is a quick guess at the evidence.
    pub fn score(&self, with_site: &[u32]) -> f64 {
        let (mut residual, mut with_one, mut with_known) = (0.0, 0.0, 0.0);
        for (cell, &count) in self.cells.iter().zip(with_site) {
            residual += f64::from(count) * cell.residual;
            with_one += f64::from(count) * cell.variance;
            with_known += f64::from(count) * cell.variance * cell.known;
        }
        // The part of the variance that a and κ would take up.
        let [a, b, c] = [[0, 0], [0, 1], [1, 1]].map(|at| self.plain.hessian[at]);
        let taken = (c * with_one.powi(2) - 2.0 * b * with_one * with_known
            + a * with_known.powi(2))
            / (a * c - b * b);
        residual / ((with_one - taken).max(0.0) + PRIORS[2].deviation.powi(-2)).sqrt()
    }

    /// Fits the code to the sequences `with_site` in each cell. Unless `may_lower`, sites that go
    /// with low labels gain nothing.
    pub fn evidence(&self, with_site: &[u32], may_lower: bool) -> Evidence {
        let mut groups = Groups::default();
        for (cell, &with_site) in self.cells.iter().zip(with_site) {
            let band = self.sets.bands[usize::from(cell.label)];
            for (has_site, count) in [(0.0, cell.count - with_site), (1.0, with_site)] {
                if count > 0 {
                    groups.push(&[1.0, cell.known, has_site], band, count.into());
                }
            }
        }
        let mut start = Array1::zeros(3);
        start.slice_mut(s![..2]).assign(&self.plain.coefficients);
        let fit = groups.fit(&PRIORS, start, &Silent);
        let link = [0, 1, 2].map(|at| fit.coefficients[at]);
        let counts = may_lower || link[2] > 0.0;
        Evidence {
            link,
            gain_nats: if counts { (self.plain.nats - fit.nats).max(0.0) } else { 0.0 },
            precision_bits: 0.5 * (PRIORS[2].deviation.powi(2) / fit.variance(2)).log2(),
        }
    }

    /// The number of some sequences in each cell.
    pub fn count(&self, sequences: impl Iterator<Item = usize>) -> Vec<u32> {
        let mut counts = vec![0; self.cells.len()];
        sequences.for_each(|sequence| counts[usize::from(self.cell_of[sequence])] += 1);
        counts
    }

    /// The code that knows the effect of a motif with sites in these sequences.
    pub fn knowing(&self, evidence: &Evidence, with_site: impl Iterator<Item = usize>) -> Self {
        let [a, kappa, beta] = evidence.link;
        let mut known: Vec<_> = self.known.iter().map(|nats| a + kappa * nats).collect();
        with_site.for_each(|sequence| known[sequence] += beta);
        Self::new(self.sets, known)
    }
}

fn residual_variance(bands: &[Band], odds: f64) -> f64 {
    let each = bands.iter().map(|band| band.likelihood(odds));
    each.map(|own| own.probability * own.slope * own.slope).sum()
}

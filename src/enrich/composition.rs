//! What length and composition say of each label, with no motif.
//!
//! Discovery asks that composition save bits as a whole. A p-value needs more: a difference too small
//! to pay for itself would still lift hundreds of motifs. So the GC share and the length are always
//! allowed for, and any other feature as soon as it stands out from chance.

use ndarray::Array1;
use rayon::prelude::*;

use super::regression::{Fit, Groups, Prior, solve};
use super::sets::Sets;
use crate::prepare::composition;
use crate::{Monitor, Result};

/// A feature is taken if it promises this many nats, as one of two standard errors does.
const LEAST_GAIN_NATS: f64 = 2.0;
/// The log odds may bend at the quantiles that cut the GC share, or the length, into so many parts.
const PARTS: usize = 8;
/// Length is counted in unambiguous windows of a usual motif's width.
const USUAL_WIDTH: usize = 10;
/// For a standard deviation of a feature. A narrower prior would leave some of its effect to motifs.
const TAKEN: Prior = Prior { mean: 0.0, deviation: 30.0 };
/// Holds a coefficient at 0.
const LEFT_OUT: Prior = Prior { mean: 0.0, deviation: 1e-5 };

/// The log odds of a high label for each sequence, in nats.
pub(super) fn log_odds(sets: &Sets, monitor: &dyn Monitor) -> Result<Vec<f64>> {
    let (columns, mut priors): (Vec<_>, Vec<_>) = features(sets).into_iter().unzip();
    let (mut groups, mut row) = (Groups::default(), Vec::new());
    for (index, &label) in sets.labels.iter().enumerate() {
        row.clear();
        row.extend(columns.iter().map(|column| column[index]));
        groups.push(&row, sets.bands[usize::from(label)], 1.0);
    }
    drop(columns);
    let mut coefficients = Array1::zeros(priors.len());
    loop {
        let fit = groups.fit(&priors, coefficients, monitor);
        monitor.check()?;
        let left_out = (0..priors.len()).filter(|&at| priors[at].deviation < TAKEN.deviation);
        match left_out.map(|at| (gain_nats(&fit, at), at)).max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((gain, at)) if gain > LEAST_GAIN_NATS => priors[at] = TAKEN,
            _ => return Ok(groups.log_odds(&fit.coefficients.to_vec()).collect()),
        }
        coefficients = fit.coefficients;
    }
}

/// What a step of Newton's method would gain if a coefficient were let go.
fn gain_nats(fit: &Fit, feature: usize) -> f64 {
    let (mut hessian, mut gradient) = (fit.hessian.clone(), fit.gradient.clone());
    let change = TAKEN.deviation.powi(-2) - LEFT_OUT.deviation.powi(-2);
    hessian[[feature, feature]] += change;
    gradient[feature] += change * fit.coefficients[feature];
    solve(hessian, gradient.clone()).dot(&gradient) / 2.0
}

/// A constant, then each feature that varies, in standard deviations from its mean.
fn features(sets: &Sets) -> Vec<(Array1<f64>, Prior)> {
    let Sets { sequences, runs, .. } = sets;
    let (alphabet, count) = (sequences.alphabet(), sequences.len());
    let of_sequence = |index| composition(sequences.codes(index), alphabet);
    let rows: Vec<_> = (0..count).into_par_iter().map(of_sequence).collect();
    let shares: Vec<Array1<f64>> =
        (0..rows[0].len()).map(|at| rows.iter().map(|row| row[at]).collect()).collect();
    let windows = |index, width: usize| {
        runs.of(index).map(|run| (run.len() + 1).saturating_sub(width)).sum::<usize>() as f64
    };
    let log_windows = |width| Array1::from_shape_fn(count, |index| windows(index, width).ln_1p());

    let mut always = vec![log_windows(USUAL_WIDTH)];
    let mut others = vec![log_windows(1)];
    if alphabet.is_nucleotide() {
        always.push(&shares[0] + &shares[1]);
        others.push((&always[0] - always[0].mean().unwrap_or(0.0)) * (&always[1] - 0.5));
    }
    others.extend(shares.into_iter().chain(always.iter().flat_map(bends)));

    let columns = always.into_iter().map(|column| (column, TAKEN));
    let columns = columns.chain(others.into_iter().map(|column| (column, LEFT_OUT)));
    let standardised = columns.filter_map(|(column, prior)| {
        let (mean, deviation) = (column.mean()?, column.std(0.0));
        (deviation > 1e-9).then(|| ((column - mean) / deviation, prior))
    });
    [(Array1::ones(count), TAKEN)].into_iter().chain(standardised).collect()
}

/// How far each value lies above each inner quantile.
fn bends(values: &Array1<f64>) -> Vec<Array1<f64>> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let mut knots: Vec<f64> = (1..PARTS).map(|part| sorted[part * sorted.len() / PARTS]).collect();
    knots.dedup();
    knots.into_iter().map(|knot| values.mapv(|value| (value - knot).max(0.0))).collect()
}

//! What the composition of a sequence says of its label, with no motif.
//!
//! A set that is merely richer in GC than its control has no motif. So labels are first coded by a
//! logistic regression on the shares of the letters, and a motif is credited with what it adds.

use super::minimise::minimise;
use crate::discover::corpus::Corpus;
use crate::mdl::labels::Band;
use crate::prepare::composition;

/// The log odds, in nats, that composition gives each sequence of being one of the first set's.
/// There are none unless composition saves more than its coefficients cost.
pub(in crate::discover) fn log_odds(sets: [&Corpus; 2]) -> [Vec<f32>; 2] {
    let features = sets
        .map(|set| (0..set.sequences.len()).map(|index| features(set, index)).collect::<Vec<_>>());
    // A few thousand of each set pin the coefficients down.
    let used = features.each_ref().map(|rows| &rows[..rows.len().min(3000)]);
    let sides = used.into_iter().zip(Band::of_sets(used.map(<[_]>::len)));
    let rows = sides.flat_map(|(rows, band)| rows.iter().map(move |row| (&row[..], band)));
    let Some(predict) = regression(&rows.collect::<Vec<_>>()) else { return Default::default() };
    features.each_ref().map(|rows| rows.iter().map(|row| predict(row)).collect())
}

/// The same for the ranks of one set's sequences, of which their lengths may say something too.
pub(super) fn log_odds_of_ranks(set: &Corpus, bands: impl Iterator<Item = Band>) -> Vec<f32> {
    let with_length = |index: usize| {
        let mut features = features(set, index);
        features.push((set.sequences.span(index).len() as f64).ln_1p());
        features
    };
    let features: Vec<_> = (0..set.sequences.len()).map(with_length).collect();
    let rows: Vec<_> = features.iter().map(|row| &row[..]).zip(bands).take(50_000).collect();
    let predict = regression(&rows);
    features.iter().map(|row| predict.as_ref().map_or(0.0, |predict| predict(row))).collect()
}

/// From features to log odds, if that saves more than its coefficients cost.
fn regression(rows: &[(&[f64], Band)]) -> Option<impl Fn(&[f64]) -> f32 + use<>> {
    let (count, all) = (rows.len() as f64, rows.first().map_or(0, |(row, _)| row.len()));
    let mean_of =
        |value: &dyn Fn(&[f64]) -> f64| rows.iter().map(|(row, _)| value(row)).sum::<f64>() / count;
    let means: Vec<f64> = (0..all).map(|at| mean_of(&|row| row[at])).collect();
    let variances = (0..all).map(|at| mean_of(&|row| (row[at] - means[at]).powi(2)) + 1e-9);
    // The first coefficient is the intercept.
    let variances: Vec<f64> = [1.0].into_iter().chain(variances).collect();

    let fit = |used: usize| {
        let curvatures: Vec<f64> =
            variances[..used].iter().map(|variance| variance * (count / 4.0 + 1.0)).collect();
        let mut coefficients = vec![0.0; used];
        let nats = minimise(&mut coefficients, &curvatures, |coefficients, gradient| {
            let mut nats = 0.0;
            for (row, band) in rows {
                let log_odds = coefficients[0] + centred(row, &means, &coefficients[1..]);
                let own = band.likelihood(log_odds.clamp(-100.0, 100.0).exp());
                (nats, gradient[0]) = (nats - own.probability.ln(), gradient[0] - own.slope);
                for ((sum, feature), mean) in gradient[1..].iter_mut().zip(*row).zip(&means) {
                    *sum -= own.slope * (feature - mean);
                }
            }
            // The prior lets a deviation of each feature move the log odds by about 1.
            for ((slope, coefficient), variance) in
                gradient.iter_mut().zip(coefficients).zip(&variances)
            {
                nats += 0.5 * variance * coefficient * coefficient;
                *slope += variance * coefficient;
            }
            nats
        });
        (nats + 0.5 * (count / 4.0 + 1.0).ln() * used as f64, coefficients)
    };
    let ((plain_nats, _), (nats, coefficients)) = (fit(1), fit(1 + all));
    (nats < plain_nats)
        .then_some(move |row: &[f64]| centred(row, &means, &coefficients[1..]) as f32)
}

fn centred(row: &[f64], means: &[f64], slopes: &[f64]) -> f64 {
    row.iter().zip(means).zip(slopes).map(|((feature, mean), slope)| (feature - mean) * slope).sum()
}

fn features(set: &Corpus, index: usize) -> Vec<f64> {
    composition(set.sequences.codes(index), set.sequences.alphabet())
}

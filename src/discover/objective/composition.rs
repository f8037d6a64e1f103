//! What the composition of a sequence says of its label, with no motif.
//!
//! A set that is merely richer in GC than its control has no motif. So labels are first coded by a
//! logistic regression on the shares of the letters, and a motif is credited with what it adds.

use super::minimise::minimise;
use crate::discover::corpus::Corpus;

/// The log odds, in nats, that composition gives each sequence of being one of the first set's.
/// There are none unless composition saves more than its coefficients cost.
pub(in crate::discover) fn log_odds(sets: [&Corpus; 2]) -> [Vec<f32>; 2] {
    let features = sets
        .map(|set| (0..set.sequences.len()).map(|index| features(set, index)).collect::<Vec<_>>());
    // A few thousand of each set pin the coefficients down.
    let sides = features.iter().zip([1.0, -1.0]);
    let rows: Vec<(&[f64], f64)> = sides
        .flat_map(|(rows, sign)| rows.iter().take(3000).map(move |row| (&row[..], sign)))
        .collect();
    let (count, all) = (rows.len() as f64, rows.first().map_or(0, |(row, _)| row.len()));
    let mean_of =
        |value: &dyn Fn(&[f64]) -> f64| rows.iter().map(|(row, _)| value(row)).sum::<f64>() / count;
    let means: Vec<f64> = (0..all).map(|at| mean_of(&|row| row[at])).collect();
    let variances = (0..all).map(|at| mean_of(&|row| (row[at] - means[at]).powi(2)) + 1e-9);
    // The first coefficient is the intercept.
    let variances: Vec<f64> = [1.0].into_iter().chain(variances).collect();
    let centred = |row: &[f64], slopes: &[f64]| -> f64 {
        row.iter()
            .zip(&means)
            .zip(slopes)
            .map(|((feature, mean), slope)| (feature - mean) * slope)
            .sum()
    };

    let fit = |used: usize| {
        let curvatures: Vec<f64> =
            variances[..used].iter().map(|variance| variance * (count / 4.0 + 1.0)).collect();
        let mut coefficients = vec![0.0; used];
        let nats = minimise(&mut coefficients, &curvatures, |coefficients, gradient| {
            let mut nats = 0.0;
            for (row, sign) in &rows {
                let against =
                    (-sign * (coefficients[0] + centred(row, &coefficients[1..]))).min(500.0).exp();
                let slope = -sign * against / (1.0 + against);
                (nats, gradient[0]) = (nats + against.ln_1p(), gradient[0] + slope);
                for ((sum, feature), mean) in gradient[1..].iter_mut().zip(*row).zip(&means) {
                    *sum += slope * (feature - mean);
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
    if nats >= plain_nats {
        return Default::default();
    }
    features
        .each_ref()
        .map(|rows| rows.iter().map(|row| centred(row, &coefficients[1..]) as f32).collect())
}

/// The shares of all the letters but one. Bases add the share of CG pairs, which marks promoters,
/// and the square of the GC share's distance from a half, since one set may merely vary more.
fn features(set: &Corpus, index: usize) -> Vec<f64> {
    let (codes, size) = (set.sequences.codes(index), set.composition.len());
    let mut counts = vec![0.0; size + 1];
    codes.iter().for_each(|&code| counts[usize::from(code)] += 1.0);
    let total = (codes.len() as f64 - counts[size]).max(1.0);
    let mut features: Vec<f64> = counts[1..size].iter().map(|count| count / total).collect();
    if set.sequences.alphabet().is_nucleotide() {
        let pairs = codes.windows(2).filter(|pair| *pair == [1, 2]).count() as f64;
        features.extend([pairs / total, ((counts[1] + counts[2]) / total - 0.5).powi(2)]);
    }
    features
}

//! The length of the labels on a list of windows, and the classifier that makes it least.

use std::f64::consts::LOG2_E;

use ndarray::Array2;

use super::{Classifier, Derivatives, Examples, LEVELS_PER_NAT, LINK_PRIOR};
use crate::discover::objective::minimise::minimise;

/// For each listed window: the slope and curvature of the log-likelihood in its score, and its
/// posterior of being a site.
type WindowTerms = [f64; 3];

/// Independent normal priors on the weights.
#[derive(Clone)]
pub(in crate::discover) struct WeightPrior {
    pub means: Array2<f64>,
    /// One for each column.
    pub deviations: Vec<f64>,
}

impl Examples<'_> {
    /// Fits the link, and with a prior the weights too. Returns the bits saved on the labels, with
    /// nothing taken off for the weights.
    pub fn fit(&self, classifier: &mut Classifier, prior: Option<&WeightPrior>) -> f64 {
        let (width, size) = classifier.weights.dim();
        let mut terms = vec![[0.0; 3]; self.windows.len()];
        let (_, _, link_curvatures) = self.nats(classifier, &mut terms);
        let cell_curvatures = self.by_cell(&terms, 1, (width, size));
        // Weights are measured from their column's mean, which leaves them independent of b.
        let shares = &cell_curvatures
            / &(cell_curvatures.sum_axis(ndarray::Axis(1)).insert_axis(ndarray::Axis(1)) + 1e-12);
        let first = classifier.clone();
        let first_mean = (&shares * &first.weights).sum();

        let cells = prior.map_or(0, |_| width * size);
        let (mut means, mut precisions) =
            (LINK_PRIOR[0].to_vec(), LINK_PRIOR[1].map(|deviation| deviation.powi(-2)).to_vec());
        if let Some(prior) = prior {
            means.extend(&prior.means);
            precisions.extend(
                prior.deviations.iter().flat_map(|deviation| vec![deviation.powi(-2); size]),
            );
        }
        let curvatures: Vec<f64> = link_curvatures
            .iter()
            .chain(&cell_curvatures)
            .zip(&precisions)
            .map(|(data, prior)| data + prior)
            .collect();
        let mut point: Vec<f64> =
            first.link.iter().chain(first.weights.iter().take(cells)).copied().collect();
        let set = |classifier: &mut Classifier, point: &[f64]| {
            classifier.link.copy_from_slice(&point[..4]);
            classifier
                .weights
                .iter_mut()
                .zip(&point[4..])
                .for_each(|(weight, value)| *weight = *value);
            classifier.link[0] -= (&shares * &classifier.weights).sum() - first_mean;
        };
        let penalty = |point: &[f64], from: usize| -> f64 {
            (from..point.len())
                .map(|at| 0.5 * precisions[at] * (point[at] - means[at]).powi(2))
                .sum()
        };
        let nats = minimise(&mut point, &curvatures, |point, gradient| {
            set(classifier, point);
            let (nats, link_slopes, _) = self.nats(classifier, &mut terms);
            gradient[..4].copy_from_slice(&link_slopes);
            if cells > 0 {
                let slopes = self.by_cell(&terms, 0, (width, size)) - &shares * link_slopes[0];
                gradient[4..].iter_mut().zip(slopes).for_each(|(out, slope)| *out = slope);
            }
            for (at, slope) in gradient.iter_mut().enumerate() {
                *slope = precisions[at] * (point[at] - means[at]) - *slope;
            }
            nats + penalty(point, 0)
        });
        set(classifier, &point);
        (self.plain_nats - nats + penalty(&point, 4)) * LOG2_E
    }

    /// The derivatives in the classifier's columns, and in `margin` more on each side.
    pub fn derivatives(&self, classifier: &Classifier, margin: usize) -> Derivatives {
        let (width, size) = classifier.weights.dim();
        let mut terms = vec![[0.0; 3]; self.windows.len()];
        self.nats(classifier, &mut terms);
        for terms in &mut terms[self.positive_windows..] {
            terms[2] = 0.0;
        }
        // For each strand, in the order of the forward strand, and with a cell for ambiguous letters.
        let columns = width + 2 * margin;
        let mut sums = [(); 2].map(|()| vec![[0.0; 3]; columns * (size + 1)]);
        for (index, (window, terms)) in self.windows.iter().zip(&terms).enumerate() {
            let corpus = self.code.sides[usize::from(index >= self.positive_windows)].corpus;
            let (start, span) =
                (window.start as usize, corpus.sequences.span(window.sequence as usize));
            let before = start.saturating_sub(margin).max(span.start)..start;
            for flank in [before, start + width..span.end.min(start + width + margin)] {
                let rows = &mut sums[window.strand as usize]
                    [(flank.start + margin - start) * (size + 1)..];
                for (column, &code) in corpus.codes()[flank].iter().enumerate() {
                    let sums = &mut rows[column * (size + 1) + usize::from(code)];
                    *sums = std::array::from_fn(|term| sums[term] + terms[term]);
                }
            }
        }
        let [slopes, curvatures, counts] = [0, 1, 2].map(|term| {
            let mut all = Array2::from_shape_fn((columns, size), |(column, letter)| {
                let opposite = (columns - 1 - column) * (size + 1) + size - 1 - letter;
                sums[0][column * (size + 1) + letter][term] + sums[1][opposite][term]
            });
            all.slice_mut(ndarray::s![margin..margin + width, ..]).assign(&self.by_cell(
                &terms,
                term,
                (width, size),
            ));
            all
        });
        Derivatives { slopes, curvatures, counts }
    }

    /// What a classifier adds to the log odds of each sequence with a listed window.
    pub fn log_odds(&self, classifier: &Classifier) -> Vec<(usize, f64)> {
        let mut terms = vec![[0.0; 3]; self.windows.len()];
        self.nats(classifier, &mut terms);
        // The posteriors add up to X / (1 + X).
        let (rho, presence) = (1.0 / (1.0 + (-classifier.link[3]).exp()), self.by_example(&terms));
        let of_example = |(example, presence): (&super::Example, f64)| {
            (example.sequence as usize, -(1.0 - (1.0 - rho) * presence).max(1e-9).ln())
        };
        self.examples.iter().zip(presence).map(of_example).collect()
    }

    /// Sums the last of the windows' terms for each example.
    fn by_example(&self, terms: &[WindowTerms]) -> Vec<f64> {
        let mut sums = vec![0.0; self.examples.len()];
        terms.iter().zip(&self.owners).for_each(|(terms, &owner)| sums[owner as usize] += terms[2]);
        sums
    }

    /// The length of the labels, and the slopes and curvatures of their log-likelihood in the link.
    fn nats(
        &self,
        classifier: &Classifier,
        terms: &mut [WindowTerms],
    ) -> (f64, [f64; 4], [f64; 4]) {
        let [bias, intercept, trust, saturation] = classifier.link;
        let (tables, rho) =
            (self.odds_tables(&classifier.weights), 1.0 / (1.0 + (-saturation).exp()));
        let composition = |level: u8| (f64::from(level) - 128.0) / LEVELS_PER_NAT;
        let base = |level: u8| (intercept + trust * composition(level)).clamp(-30.0, 30.0).exp();
        let mut bases = [0.0; 256];
        let (mut nats, mut slopes, mut curvatures) = (0.0, [0.0; 4], [0.0; 4]);
        let mut add = |error: f64, variance: f64, derivatives: [f64; 4]| {
            for at in 0..4 {
                slopes[at] += error * derivatives[at];
                curvatures[at] += variance * derivatives[at] * derivatives[at];
            }
        };
        for &(label, level, count) in &self.others {
            let each = self.code.bands[usize::from(label)].likelihood(base(level));
            nats -= count * each.probability.ln();
            add(count * each.slope, count * each.curvature, [0.0, 1.0, composition(level), 0.0]);
        }
        // The windows have loops of their own, since the number in a sequence cannot be predicted.
        let (scale, mut likelihood) = (bias.exp(), 1.0);
        for ((terms, words), &owner) in
            terms.iter_mut().zip(self.words.chunks_exact(tables.len())).zip(&self.owners)
        {
            let odds = tables.iter().zip(words).map(|(table, &word)| table[usize::from(word)]);
            terms[2] = (odds.product::<f64>() * (scale * self.examples[owner as usize].per_window))
                .min(1e100);
        }
        let mut factors = vec![[0.0; 3]; self.examples.len()];
        for ((example, x), factors) in
            self.examples.iter().zip(self.by_example(terms)).zip(&mut factors)
        {
            let base = match &mut bases[usize::from(example.level)] {
                known if *known > 0.0 => *known,
                unknown => {
                    *unknown = base(example.level);
                    *unknown
                }
            };
            let both = ((1.0 + x) * (1.0 + rho * x)).recip();
            let (raised, lowered) = (both * (1.0 + rho * x), both * (1.0 + x));
            let band = self.code.bands[usize::from(example.label)];
            let own = band.likelihood(base * (1.0 + x) * lowered);
            let (error, variance) = (own.slope, own.curvature);
            likelihood *= own.probability;
            if likelihood < 1e-150 {
                nats -= std::mem::replace(&mut likelihood, 1.0).ln();
            }
            let per_odds = (1.0 - rho) * both;
            add(
                error,
                variance,
                [x * per_odds, 1.0, composition(example.level), -(1.0 - rho) * rho * x * lowered],
            );
            *factors = [error * per_odds, variance * per_odds * per_odds, raised];
        }
        for (terms, &owner) in terms.iter_mut().zip(&self.owners) {
            let ([slope, curvature, posterior], odds) = (factors[owner as usize], terms[2]);
            *terms = [slope * odds, curvature * odds * odds, posterior * odds];
        }
        (nats - likelihood.ln(), slopes, curvatures)
    }

    /// For each word of a window, the product of its letters' odds.
    fn odds_tables(&self, weights: &Array2<f64>) -> Vec<[f64; 256]> {
        let table = |columns: ndarray::ArrayView2<f64>| {
            let (mut table, mut prefixes) = ([1.0; 256], 1);
            for column in columns.rows() {
                let odds: Vec<f64> = column.iter().map(|weight| weight.exp()).collect();
                for prefix in (0..prefixes).rev() {
                    let so_far = table[prefix];
                    table[prefix * odds.len()..]
                        .iter_mut()
                        .zip(&odds)
                        .for_each(|(entry, odds)| *entry = so_far * odds);
                }
                prefixes *= odds.len();
            }
            table
        };
        weights.axis_chunks_iter(ndarray::Axis(0), self.per_word).map(table).collect()
    }

    /// Sums one of the windows' terms by column and letter.
    fn by_cell(
        &self,
        terms: &[WindowTerms],
        term: usize,
        (width, size): (usize, usize),
    ) -> Array2<f64> {
        let mut tables = vec![[0.0; 256]; width.div_ceil(self.per_word)];
        for (terms, words) in terms.iter().zip(self.words.chunks_exact(tables.len())) {
            tables
                .iter_mut()
                .zip(words)
                .for_each(|(table, &word)| table[usize::from(word)] += terms[term]);
        }
        let mut sums = Array2::zeros((width, size));
        for (table, mut columns) in
            tables.iter_mut().zip(sums.axis_chunks_iter_mut(ndarray::Axis(0), self.per_word))
        {
            for column in (0..columns.nrows()).rev() {
                let totals = columns.row_mut(column).into_slice().unwrap_or_default();
                for prefix in 0..size.pow(column as u32) {
                    let entries = &table[prefix * size..][..size];
                    totals.iter_mut().zip(entries).for_each(|(total, entry)| *total += entry);
                    table[prefix] = entries.iter().sum();
                }
            }
        }
        sums
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::discover::corpus::Corpus;
    use crate::discover::objective::labels::{LEAST_ODDS, LabelCode, Side};
    use crate::discover::objective::tests::planted;
    use crate::{Sequences, Silent};

    /// The length of the labels, straight from the formula, on one strand.
    fn literal_nats(sets: [&Sequences; 2], weights: &Array2<f64>, link: [f64; 4]) -> f64 {
        let (rho, mut nats) = (1.0 / (1.0 + (-link[3]).exp()), 0.0);
        for (set, sign) in sets.into_iter().zip([-1.0, 1.0]) {
            for codes in set.iter() {
                let score = |window: &[u8]| -> f64 {
                    window.iter().enumerate().map(|(at, &a)| weights[[at, usize::from(a)]]).sum()
                };
                let odds: Vec<f64> =
                    codes.windows(weights.nrows()).map(|w| score(w).exp()).collect();
                let best = odds.iter().copied().fold(0.0, f64::max);
                let scale = link[0].exp() / odds.len() as f64;
                let near_best: f64 = odds.iter().filter(|&&odds| odds > 0.3 * best).sum();
                let x = if scale * best > LEAST_ODDS { scale * near_best } else { 0.0 };
                let prior = sets[0].len() as f64 / sets[1].len() as f64;
                let odds = prior * link[1].exp() * (1.0 + x) / (1.0 + rho * x);
                nats += odds.powf(sign).ln_1p();
            }
        }
        nats
    }

    #[test]
    fn the_length_and_its_slopes_follow_the_formula() {
        let sets = [planted("GATTACA", 60, 30, 0.6, 1), planted("GATTACA", 90, 30, 0.1, 2)];
        let corpora = sets.each_ref().map(|set| Corpus::new(set, 1, None, &Silent).unwrap());
        let code = LabelCode::of_sets(corpora.each_ref().map(|set| Side::all_of(set, &[])));
        let weights = array![
            [-1.0, -0.7, 1.1, -2.0],
            [1.2, -1.0, -0.9, -0.3],
            [-0.6, -1.3, -1.0, 1.0],
            [-1.1, -0.8, -1.5, 0.9],
            [1.3, -0.5, -1.2, -1.4]
        ];
        let classifier = Classifier::new(weights, 0.4, 1);
        let examples = code.examples(&classifier).unwrap();
        let mut terms = vec![[0.0; 3]; examples.windows.len()];
        let nats = examples.nats(&classifier, &mut terms).0;
        let literal = literal_nats(sets.each_ref(), &classifier.weights, classifier.link);
        assert!((nats - literal).abs() < 1e-6, "{nats} {literal}");

        let slopes = examples.derivatives(&classifier, 0).slopes;
        for (cell, slope) in slopes.indexed_iter() {
            let mut moved = classifier.clone();
            moved.weights[cell] += 1e-6;
            let change = (nats - examples.nats(&moved, &mut terms).0) / 1e-6;
            assert!((change - slope).abs() < 1e-3, "{cell:?}: {change} {slope}");
        }
    }
}

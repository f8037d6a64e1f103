//! The code for labels: which sequences are the user's and which are the negatives, given them all.
//!
//! If both sets are one background with a site in some of their sequences, Bayes' rule gives
//!
//! ```text
//! odds(positive) = exp(a + κ·c) · (1 + X) / (1 + ρX),    X = mean over windows of exp(b + score)
//! ```
//!
//! Here c is what composition says, and ρ is below 1 by as much as the negatives have fewer sites.
//! Few windows add anything to X, so those are listed once, and a fit takes its steps on the list.

use std::f64::consts::LOG2_E;

use ndarray::{Array2, ArrayView1};

use super::minimise::minimise;
use crate::Result;
use crate::Strand;
use crate::complement;
use crate::discover::corpus::Corpus;
use crate::em::Occurrence;
use crate::em::context::Context;
use crate::em::engine::{Keep, Placement, Query, Window};
use crate::em::placement::add_bits;
use crate::sequences::Runs;
use crate::sequences::Sample;

/// Composition's log odds are rounded to these parts of a nat, so that sequences can be pooled.
const LEVELS_PER_NAT: f64 = 8.0;
/// A sequence whose best window adds less than this to X is taken to have none.
const LEAST_ODDS: f64 = 0.01;
/// The means and deviations of the priors on b, a, κ and the logit of ρ.
const LINK_PRIOR: [[f64; 4]; 2] = [[0.0, 0.0, 1.0, -5.0], [5.0, 5.0, 1.0, 3.0]];

/// A matrix of weights, and the link from its scores to the odds of a label.
#[derive(Clone)]
pub(in crate::discover) struct Classifier {
    /// In nats, of shape (width, letters).
    pub weights: Array2<f64>,
    /// b, a, κ and the logit of ρ.
    link: [f64; 4],
    pub strands: usize,
}

impl Classifier {
    /// `weights` are log odds, and `share` of the positives are thought to have a site.
    pub fn new(weights: Array2<f64>, share: f64, strands: usize) -> Self {
        let share = share.clamp(1e-6, 0.9);
        Self {
            weights,
            link: [(share / (1.0 - share)).ln(), (1.0 - share).ln(), 1.0, -5.0],
            strands,
        }
    }
}

/// One of the two sets.
pub(in crate::discover) struct Side<'a> {
    pub corpus: &'a Corpus<'a>,
    pub open: &'a Runs,
    pub sample: Sample,
    /// Composition's log odds for each sequence, or nothing.
    pub composition: &'a [f32],
}

impl<'a> Side<'a> {
    /// All the open letters of a set.
    pub fn all_of(corpus: &'a Corpus, composition: &'a [f32]) -> Self {
        Self { corpus, open: &corpus.open, sample: corpus.all.clone(), composition }
    }
}

/// The positives, then the negatives.
pub(in crate::discover) struct LabelCode<'a>(pub [Side<'a>; 2]);

/// A sequence with listed windows.
struct Example {
    is_positive: bool,
    level: u8,
    /// One over the number of its windows.
    per_window: f64,
    /// Where its windows end in the list.
    end: usize,
}

/// The windows that matter to one classifier, and to any near it.
pub(in crate::discover) struct Examples<'a> {
    code: &'a LabelCode<'a>,
    examples: Vec<Example>,
    /// The negatives and positives at each level that have no listed window.
    others: Vec<(u8, [f64; 2])>,
    /// The positives' windows come first.
    windows: Vec<Window>,
    positive_windows: usize,
    /// Each window's letters on the motif's strand, as one byte for each `per_word` columns.
    words: Vec<u8>,
    per_word: usize,
    /// Nats of the labels with no motif.
    plain_nats: f64,
    /// ln of the positives over the negatives.
    prior_log_odds: f64,
}

/// How the labels' log-likelihood depends on each weight, in and around a matrix.
pub(in crate::discover) struct Derivatives {
    pub slopes: Array2<f64>,
    pub curvatures: Array2<f64>,
    /// The expected letters of the positives' sites.
    pub counts: Array2<f64>,
}

/// For each listed window: the slope and curvature of the log-likelihood in its score, and its
/// posterior of being a site.
type WindowTerms = [f64; 3];

impl<'a> LabelCode<'a> {
    pub fn examples(&'a self, classifier: &Classifier) -> Result<Examples<'a>> {
        let (width, size) = classifier.weights.dim();
        let per_word = (256f64.ln() / (size as f64).ln() + 1e-9) as usize;
        let odds = classifier.weights.mapv(|weight| weight.exp() / size as f64);
        let occurrence =
            Occurrence::Shared(1.0 / (1.0 + (-classifier.link[0].clamp(-30.0, 30.0)).exp()));
        // A threshold on the posterior alone would list more windows where fewer are open.
        let keep = Keep::NearBest { share: 0.3, least: LEAST_ODDS as f32 / 3.0 };
        let list = |side: &Side| {
            let query =
                Query::listing(&odds, Context::Uniform, Placement::AtMostOne(&occurrence), keep);
            side.corpus.engine(classifier.strands).expect(side.open, &side.sample, &query)
        };
        let (positives, negatives) = rayon::join(|| list(&self.0[0]), || list(&self.0[1]));
        let (mut examples, mut windows, mut words) = (Vec::new(), Vec::new(), Vec::new());
        let (mut others, mut everyone, mut positive_windows) =
            ([[0.0; 2]; 256], [[0.0; 2]; 256], 0);
        for ((side, tally), is_positive) in
            self.0.iter().zip([positives?, negatives?]).zip([true, false])
        {
            let mut listed = &tally.sites[..];
            positive_windows = windows.len();
            for ((sequence, &presence), &starts) in
                side.sample.iter().zip(&tally.presence).zip(&tally.starts)
            {
                let log_odds = side.composition.get(sequence).map_or(0.0, |&nats| f64::from(nats));
                let level = (log_odds * LEVELS_PER_NAT + 128.5) as u8;
                let count =
                    listed.iter().take_while(|window| window.sequence as usize == sequence).count();
                let own = listed.split_off(..count).unwrap_or_default();
                if starts == 0 {
                    continue;
                }
                // Closed windows count as poor ones, or having few open ones would betray a label.
                let all_starts = side.corpus.sequences.span(sequence).len() + 1 - width;
                let best =
                    own.iter().fold(0.0, |best, window| f64::from(window.posterior).max(best));
                let odds =
                    best / (1.0 - presence).max(1e-9) * f64::from(starts) / all_starts as f64;
                let before = windows.len();
                for window in own.iter().take_while(|_| odds > LEAST_ODDS) {
                    let codes = &side.corpus.codes()[window.start as usize..][..width];
                    let append = |word: u8, code: u8| word * size as u8 + code;
                    if window.strand == Strand::Reverse {
                        words.extend(codes.rchunks(per_word).map(|codes| {
                            codes.iter().rev().map(|&code| complement::base(code)).fold(0, append)
                        }));
                    } else {
                        words.extend(
                            codes
                                .chunks(per_word)
                                .map(|codes| codes.iter().copied().fold(0, append)),
                        );
                    }
                    windows.push(*window);
                }
                everyone[usize::from(level)][usize::from(is_positive)] += 1.0;
                if windows.len() > before {
                    let per_window = ((classifier.strands * all_starts) as f64).recip();
                    examples.push(Example { is_positive, level, per_window, end: windows.len() });
                } else {
                    others[usize::from(level)][usize::from(is_positive)] += 1.0;
                }
            }
        }
        let in_use = |counts: [[f64; 2]; 256]| {
            (0..=255).zip(counts).filter(|(_, counts)| *counts != [0.0; 2]).collect()
        };
        let [positives, negatives] =
            self.0.each_ref().map(|side| side.sample.iter().len().max(1) as f64);
        let mut listed = Examples {
            code: self,
            examples: Vec::new(),
            others: in_use(everyone),
            windows,
            positive_windows,
            words,
            per_word,
            plain_nats: 0.0,
            prior_log_odds: (positives / negatives).ln(),
        };
        let mut plain = Classifier { link: LINK_PRIOR[0], ..classifier.clone() };
        listed.plain_nats = -listed.fit(&mut plain, None) / LOG2_E;
        Ok(Examples { examples, others: in_use(others), ..listed })
    }

    /// The bits that state b and ρ.
    pub fn link_bits(&self) -> f64 {
        (self.0.iter().map(|side| side.sample.iter().len()).sum::<usize>() as f64 + 1.0).log2()
    }
}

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
        let mut sums = Array2::from_elem((width + 2 * margin, size), [0.0; 3]);
        for (index, (window, terms)) in
            self.windows.iter().zip(&terms).enumerate().take_while(|_| margin > 0)
        {
            let (corpus, start) = (
                self.code.0[usize::from(index >= self.positive_windows)].corpus,
                window.start as usize,
            );
            let span = corpus.sequences.span(window.sequence as usize);
            for at in (start.saturating_sub(margin).max(span.start)..start)
                .chain(start + width..span.end.min(start + width + margin))
            {
                let (column, code) = (at + margin - start, usize::from(corpus.codes()[at]));
                let cell = if window.strand == Strand::Reverse {
                    (sums.nrows() - 1 - column, usize::from(complement::base(code as u8)))
                } else {
                    (column, code)
                };
                if let Some(sums) = sums.get_mut(cell) {
                    *sums = std::array::from_fn(|term| sums[term] + terms[term]);
                }
            }
        }
        let [slopes, curvatures, counts] = [0, 1, 2].map(|term| {
            let mut all = sums.mapv(|sums| sums[term]);
            all.slice_mut(ndarray::s![margin..margin + width, ..]).assign(&self.by_cell(
                &terms,
                term,
                (width, size),
            ));
            all
        });
        Derivatives { slopes, curvatures, counts }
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
        let base = |level: u8| {
            (self.prior_log_odds + intercept + trust * composition(level)).clamp(-30.0, 30.0).exp()
        };
        let mut bases = [0.0; 256];
        let (mut nats, mut slopes, mut curvatures) = (0.0, [0.0; 4], [0.0; 4]);
        let mut add = |error: f64, variance: f64, derivatives: [f64; 4]| {
            for at in 0..4 {
                slopes[at] += error * derivatives[at];
                curvatures[at] += variance * derivatives[at] * derivatives[at];
            }
        };
        for &(level, [negatives, positives]) in &self.others {
            let (odds, all) = (base(level), positives + negatives);
            let p = odds / (1.0 + odds);
            nats += all * odds.ln_1p() - positives * odds.ln();
            add(positives - all * p, all * p * (1.0 - p), [0.0, 1.0, composition(level), 0.0]);
        }
        let (scale, mut likelihood, mut first) = (bias.exp(), 1.0, 0);
        for example in &self.examples {
            let (terms, words) =
                (&mut terms[first..example.end], &self.words[first * tables.len()..]);
            let mut x = 0.0;
            for (terms, words) in terms.iter_mut().zip(words.chunks_exact(tables.len())) {
                let odds = tables.iter().zip(words).map(|(table, &word)| table[usize::from(word)]);
                terms[2] = (odds.product::<f64>() * (scale * example.per_window)).min(1e100);
                x += terms[2];
            }
            let base = match &mut bases[usize::from(example.level)] {
                known if *known > 0.0 => *known,
                unknown => {
                    *unknown = base(example.level);
                    *unknown
                }
            };
            let (raised, lowered) = ((1.0 + x).recip(), (1.0 + rho * x).recip());
            let odds = base * (1.0 + x) * lowered;
            let q = (1.0 + odds).recip();
            let (error, variance) = (f64::from(example.is_positive) - odds * q, odds * q * q);
            likelihood *= if example.is_positive { odds * q } else { q };
            if likelihood < 1e-150 {
                nats -= std::mem::replace(&mut likelihood, 1.0).ln();
            }
            let per_odds = (1.0 - rho) * raised * lowered;
            add(
                error,
                variance,
                [x * per_odds, 1.0, composition(example.level), -(1.0 - rho) * rho * x * lowered],
            );
            for terms in terms {
                let derivative = terms[2] * per_odds;
                *terms =
                    [error * derivative, variance * derivative * derivative, terms[2] * raised];
            }
            first = example.end;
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
                for prefix in 0..size.pow(column as u32) {
                    let entries = ArrayView1::from(&table[prefix * size..][..size]);
                    columns.row_mut(column).scaled_add(1.0, &entries);
                    table[prefix] = entries.sum();
                }
            }
        }
        sums
    }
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

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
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
        let code = LabelCode(corpora.each_ref().map(|set| Side::all_of(set, &[])));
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

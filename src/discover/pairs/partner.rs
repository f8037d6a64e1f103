//! Fitting a partner to the flanks of a motif's sites, and what its preferred gaps save.
//!
//! A flank has no partner, or one at a gap drawn from a mixture. Some components stand for what
//! needs no pair: any gap, merely being near, and both motifs preferring some place in the sequence.
//! A pair adds a component for each of a few gaps.

use std::ops::Range;

use ndarray::{Array2, aview1, s};

use super::LEAST_GAP;
use super::flanks::{Flanks, Lead, REACH};
use crate::discover::sites::column_bits;
use crate::mdl::exact_model_length;

/// Columns that are added on each side of a word, and gaps on each side of those it prefers.
const PADDING: usize = 4;
const SLACK: usize = 2;
/// A partner has at least the information of this many bits. Less is the flank of its motif.
const LEAST_BITS: f64 = 2.5;
/// The bits of a column that can be seen in a logo.
const LEAST_HEIGHT: f64 = 0.15;
/// Gaps that are rarer than this are not listed.
const LEAST_PROBABILITY: f64 = 0.04;

/// A weight for each gap. They add up to 1.
type Gaps = [f32; REACH];

pub(super) struct Partner {
    /// As it reads away from the motif.
    pub matrix: Array2<f64>,
    pub sites: f64,
    pub gaps: Vec<(usize, f64)>,
    pub bits_saved: f64,
}

/// A matrix and the weights of the components of its gaps.
#[derive(Clone)]
struct Fit {
    matrix: Array2<f64>,
    components: Vec<Gaps>,
    /// What they leave of 1 is the share of the flanks that have no partner.
    weights: Vec<f32>,
    /// Of the letters, before any cost.
    gain_bits: f64,
}

/// The partner that a lead grows into, if its gaps save bits.
pub(super) fn fit(flanks: &Flanks, lead: &Lead) -> Option<Partner> {
    let Flanks { rows, composition, .. } = flanks;
    let word = Array2::from_shape_fn((lead.letters.len(), 4), |(column, base)| {
        0.3 * composition[base] + 0.7 * f64::from(lead.letters[column] == base)
    });
    let (matrix, gaps) = grown(flanks, word, lead.offsets.clone(), 3);
    let information = |matrix: &Array2<f64>| column_bits(matrix, composition).sum::<f64>();
    if matrix.nrows() < 3 || information(&matrix) < LEAST_BITS {
        return None;
    }

    let gaps = around(gaps);
    let mut elsewhere = Fit::new(matrix.clone(), (0..REACH).map(only).collect());
    elsewhere.weigh(&elsewhere.odds(&flanks.elsewhere, composition), 6);
    let decay =
        |letters: f32| normalised(std::array::from_fn(|gap| (-(gap as f32) / letters).exp()));
    let chance = vec![decay(f32::INFINITY), decay(10.0), decay(3.0), normalised(elsewhere.prior())];
    let paired = Fit::new(matrix, gaps.clone().map(only).chain(chance.clone()).collect());
    let paired = paired.refined(rows, composition, 3);
    let unpaired = Fit::new(paired.matrix.clone(), chance).refined(rows, composition, 3);

    let weights = gaps.clone().zip(paired.weights.iter().map(|&weight| f64::from(weight)));
    let share: f64 = weights.clone().map(|(_, weight)| weight).sum();
    let common: Vec<_> =
        weights.filter(|(_, weight)| *weight > LEAST_PROBABILITY * share).collect();
    let (sites, listed) = (share * rows.len() as f64, common.iter().map(|gap| gap.1).sum::<f64>());
    // The matrix is free as far as it would pay without the pair.
    let matrix_bits = paired.matrix.nrows() as f64 * exact_model_length(sites, 4) + 3.0;
    // The side, the first gap, the share of the flanks, and each gap's probability.
    let gap_bits = (2.0 * REACH as f64 * rows.len() as f64).log2()
        + exact_model_length(sites, gaps.len().max(1));
    let bits_saved = paired.gain_bits - gap_bits - matrix_bits.max(unpaired.gain_bits);
    let is_one_motif = common.iter().any(|&(gap, weight)| gap < LEAST_GAP && weight > 0.8 * listed);
    (bits_saved > 0.0 && !is_one_motif && information(&paired.matrix) >= LEAST_BITS).then(|| {
        Partner {
            matrix: paired.matrix,
            sites,
            gaps: common.into_iter().map(|(gap, weight)| (gap, weight / listed)).collect(),
            bits_saved,
        }
    })
}

/// The columns that EM finds in and around a matrix at some gaps, and their gaps. Where they reach
/// the end of the padding, it goes on for up to so many `rounds`.
fn grown(
    flanks: &Flanks,
    matrix: Array2<f64>,
    gaps: Range<usize>,
    rounds: usize,
) -> (Array2<f64>, Range<usize>) {
    let Flanks { rows, composition, .. } = flanks;
    let before = PADDING.min(gaps.start);
    let padded = Array2::from_shape_fn((before + matrix.nrows() + PADDING, 4), |(column, base)| {
        matrix.get((column.wrapping_sub(before), base)).copied().unwrap_or(composition[base])
    });
    let gaps = gaps.start - before..gaps.end - before;
    let wide =
        Fit::new(padded, around(gaps.clone()).map(only).collect()).refined(rows, composition, 6);
    // A column must pay for itself, and show in a logo.
    let depth = f64::from(wide.weights.iter().sum::<f32>()) * rows.len() as f64;
    let [bits, heights] = [composition, &[0.25; 4]]
        .map(|against| column_bits(&wide.matrix, against).collect::<Vec<_>>());
    let least = exact_model_length(depth, 4) / depth.max(1.0);
    let core = best_columns(0..bits.len(), |column| {
        (bits[column] - least).min(heights[column] - LEAST_HEIGHT)
    });
    let may_go_on = (core.start == 0 && gaps.start > 0) || core.end == bits.len();
    let matrix = wide.matrix.slice(s![core.clone(), ..]).to_owned();
    let gaps = gaps.start + core.start..gaps.end + core.start;
    if may_go_on && rounds > 1 { grown(flanks, matrix, gaps, rounds - 1) } else { (matrix, gaps) }
}

fn around(gaps: Range<usize>) -> Range<usize> {
    gaps.start.saturating_sub(SLACK).min(REACH - 1)..REACH.min(gaps.end + SLACK)
}

/// The run of some columns with the greatest gain.
pub(super) fn best_columns(columns: Range<usize>, gain: impl Fn(usize) -> f64) -> Range<usize> {
    let runs =
        columns.clone().flat_map(|start| (start + 1..=columns.end).map(move |end| start..end));
    let total = |run: &Range<usize>| run.clone().map(&gain).sum::<f64>();
    runs.max_by(|a, b| total(a).total_cmp(&total(b))).unwrap_or(columns)
}

fn only(gap: usize) -> Gaps {
    std::array::from_fn(|other| f32::from(other == gap))
}

fn normalised(gaps: Gaps) -> Gaps {
    let total = gaps.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    gaps.map(|weight| weight / total)
}

impl Fit {
    fn new(matrix: Array2<f64>, components: Vec<Gaps>) -> Self {
        let weights = vec![0.3 / components.len() as f32; components.len()];
        Self { matrix, components, weights, gain_bits: 0.0 }
    }

    /// The probability of a partner at each gap.
    fn prior(&self) -> Gaps {
        let mixed = self.components.iter().zip(&self.weights);
        std::array::from_fn(|gap| mixed.clone().map(|(gaps, weight)| weight * gaps[gap]).sum())
    }

    /// The gaps that any component allows.
    fn support(&self) -> Range<usize> {
        let is_allowed = |gap: &usize| self.components.iter().any(|gaps| gaps[*gap] > 0.0);
        (0..REACH).find(is_allowed).unwrap_or(0)
            ..(0..REACH).rfind(is_allowed).map_or(0, |last| last + 1)
    }

    /// The odds of a partner at each gap of each flank. An unknown letter says nothing.
    fn odds(&self, rows: &[[u8; REACH]], composition: &[f64; 4]) -> Vec<Gaps> {
        let ratio = |row: ndarray::ArrayView1<f64>| -> [f32; 8] {
            std::array::from_fn(|code| {
                row.get(code).map_or(1.0, |p| (p / composition[code]) as f32)
            })
        };
        let (columns, support): (Vec<_>, _) =
            (self.matrix.rows().into_iter().map(ratio).collect(), self.support());
        let of_row = |row: &[u8; REACH]| {
            let mut odds = [1.0; REACH];
            for (column, first) in columns.iter().zip(support.start..REACH) {
                let pairs = odds[support.clone()].iter_mut().zip(&row[first..]);
                pairs.for_each(|(odds, &code)| *odds *= column[usize::from(code & 7)]);
            }
            odds
        };
        rows.iter().map(of_row).collect()
    }

    /// Steps of EM on the weights alone. Returns the likelihood of each flank before the last.
    fn weigh(&mut self, odds: &[Gaps], steps: usize) -> Vec<f32> {
        let (support, mut likelihoods) = (self.support(), vec![1.0; odds.len()]);
        for _ in 0..steps {
            let (prior, mut pulls) = (self.prior(), [0.0; REACH]);
            let none = (1.0 - prior.iter().sum::<f32>()).max(1e-6);
            for (odds, likelihood) in odds.iter().zip(&mut likelihoods) {
                let odds = &odds[support.clone()];
                *likelihood = none + aview1(odds).dot(&aview1(&prior[support.clone()]));
                let scale = likelihood.recip();
                pulls[support.clone()]
                    .iter_mut()
                    .zip(odds)
                    .for_each(|(pull, odds)| *pull += odds * scale);
            }
            for (weight, gaps) in self.weights.iter_mut().zip(&self.components) {
                *weight *= aview1(gaps).dot(&aview1(&pulls)) / odds.len() as f32;
            }
        }
        likelihoods
    }

    /// Steps of EM on the matrix, each after a few on the weights.
    fn refined(mut self, rows: &[[u8; REACH]], composition: &[f64; 4], steps: usize) -> Self {
        for step in 1..=steps {
            let odds = self.odds(rows, composition);
            self.weigh(&odds, 3);
            let (prior, support) = (self.prior(), self.support());
            let likelihoods = self.weigh(&odds, 1);
            if step == steps {
                self.gain_bits = likelihoods.iter().map(|&each| f64::from(each.log2())).sum();
                break;
            }
            let mut counts = vec![[0.0; 8]; self.matrix.nrows()];
            for ((row, odds), likelihood) in rows.iter().zip(&odds).zip(likelihoods) {
                for gap in
                    support.clone().filter(|&gap| prior[gap] * odds[gap] > 0.003 * likelihood)
                {
                    let posterior = prior[gap] * odds[gap] / likelihood;
                    counts
                        .iter_mut()
                        .zip(&row[gap..])
                        .for_each(|(counts, &code)| counts[usize::from(code & 7)] += posterior);
                }
            }
            for (mut row, counts) in self.matrix.rows_mut().into_iter().zip(counts) {
                row.assign(&(aview1(&counts[..4]).mapv(f64::from) + aview1(composition)));
                row /= row.sum();
            }
        }
        self
    }
}

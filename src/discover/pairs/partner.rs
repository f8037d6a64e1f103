//! Fitting a partner to the flanks of a motif's sites, and what its preferred gaps save.
//!
//! A flank has no partner, or one at a gap drawn from a mixture. Some components stand for what
//! needs no pair: any gap, merely being near, and both motifs preferring some place in the sequence.
//! A pair adds a component for each of a few gaps.

use std::ops::Range;

use ndarray::{Array2, aview1, s};

use super::LEAST_GAP;
use super::flanks::{Flanks, Lead, REACH};
use crate::discover::search::width::best_run;
use crate::discover::sites::column_bits;
use crate::mdl::exact_model_length;
use crate::simd;
use crate::simd::pairs::{ByCode, GAP_LANES, Gaps, count_gaps, multiply_odds, weigh_gaps};

/// Columns that are added on each side of a word, and gaps on each side of those it prefers.
const PADDING: usize = 4;
const SLACK: usize = 2;
/// A partner has at least the information of this many bits. Less is the flank of its motif.
const LEAST_BITS: f64 = 2.5;
/// The bits of a column that can be seen in a logo.
const LEAST_HEIGHT: f64 = 0.15;
/// Gaps that are rarer than this are not listed.
const LEAST_PROBABILITY: f64 = 0.04;
/// Gaps with a smaller posterior are not counted.
const LEAST_POSTERIOR: f32 = 0.003;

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
    /// In each, the gaps' weights add up to 1.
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
    let decay = |letters: f32| normalised(by_gap(|gap| (-(gap as f32) / letters).exp()));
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
    let gain = |(bits, height): (&f64, &f64)| (bits - least).min(height - LEAST_HEIGHT);
    let core = best_run(&bits.iter().zip(&heights).map(gain).collect::<Vec<_>>(), 1..=bits.len());
    let may_go_on = (core.start == 0 && gaps.start > 0) || core.end == bits.len();
    let matrix = wide.matrix.slice(s![core.clone(), ..]).to_owned();
    let gaps = gaps.start + core.start..gaps.end + core.start;
    if may_go_on && rounds > 1 { grown(flanks, matrix, gaps, rounds - 1) } else { (matrix, gaps) }
}

fn around(gaps: Range<usize>) -> Range<usize> {
    gaps.start.saturating_sub(SLACK).min(REACH - 1)..REACH.min(gaps.end + SLACK)
}

/// A value for each gap within reach, and 0 for the others.
fn by_gap(value: impl Fn(usize) -> f32) -> Gaps {
    let mut gaps = Gaps::default();
    (0..REACH).for_each(|gap| gaps.as_flattened_mut()[gap] = value(gap));
    gaps
}

fn only(gap: usize) -> Gaps {
    by_gap(|other| f32::from(other == gap))
}

fn normalised(gaps: Gaps) -> Gaps {
    let total = gaps.as_flattened().iter().sum::<f32>().max(f32::MIN_POSITIVE);
    by_gap(|gap| gaps.as_flattened()[gap] / total)
}

impl Fit {
    fn new(matrix: Array2<f64>, components: Vec<Gaps>) -> Self {
        let weights = vec![0.3 / components.len() as f32; components.len()];
        Self { matrix, components, weights, gain_bits: 0.0 }
    }

    /// The probability of a partner at each gap.
    fn prior(&self) -> Gaps {
        let mixed = self.components.iter().zip(&self.weights);
        by_gap(|gap| mixed.clone().map(|(gaps, weight)| weight * gaps.as_flattened()[gap]).sum())
    }

    /// The gaps that any component allows, cut where a vector ends.
    fn support(&self) -> impl Iterator<Item = Range<usize>> {
        let is_allowed =
            |gap: &usize| self.components.iter().any(|gaps| gaps.as_flattened()[*gap] > 0.0);
        (0..REACH).step_by(GAP_LANES).filter_map(move |first| {
            let mut gaps = first..first + GAP_LANES;
            Some(gaps.clone().find(is_allowed)?..gaps.rfind(is_allowed)? + 1)
        })
    }

    /// A table of one `value`, for the places that a partner at some `gaps` of one vector covers.
    fn table(&self, gaps: &Range<usize>, value: f32) -> Vec<ByCode> {
        vec![[[value; GAP_LANES]; 8]; gaps.len() + self.matrix.nrows() - 1]
    }

    /// The odds of a partner at each gap of each flank. An unknown letter says nothing.
    fn odds(&self, rows: &[[u8; REACH]], composition: &[f64; 4]) -> Vec<Gaps> {
        let ratios = (&self.matrix / &aview1(composition)).mapv(|ratio| ratio as f32);
        let mut odds = vec![Gaps::default(); rows.len()];
        for gaps in self.support() {
            let mut table = self.table(&gaps, 1.0);
            for ((column, base), &ratio) in ratios.indexed_iter() {
                let cells = table[column..].iter_mut().zip(gaps.clone());
                cells.for_each(|(rows, gap)| rows[base][gap % GAP_LANES] = ratio);
            }
            multiply_odds(
                simd::level(),
                rows,
                (gaps.start / GAP_LANES, gaps.start),
                &table,
                &mut odds,
            );
        }
        odds
    }

    /// Steps of EM on the weights alone. Returns the likelihood of each flank before the last.
    fn weigh(&mut self, odds: &[Gaps], steps: usize) -> Vec<f32> {
        let mut likelihoods = vec![1.0; odds.len()];
        for _ in 0..steps {
            let prior = self.prior();
            let none = (1.0 - prior.as_flattened().iter().sum::<f32>()).max(1e-6);
            let pulls = weigh_gaps(simd::level(), odds, &prior, none, &mut likelihoods);
            for (weight, gaps) in self.weights.iter_mut().zip(&self.components) {
                *weight *= aview1(gaps.as_flattened()).dot(&aview1(pulls.as_flattened()))
                    / odds.len() as f32;
            }
        }
        likelihoods
    }

    /// Steps of EM on the matrix, each after a few on the weights.
    fn refined(mut self, rows: &[[u8; REACH]], composition: &[f64; 4], steps: usize) -> Self {
        for step in 1..=steps {
            let odds = self.odds(rows, composition);
            self.weigh(&odds, 3);
            let prior = self.prior();
            let likelihoods = self.weigh(&odds, 1);
            if step == steps {
                self.gain_bits = likelihoods.iter().map(|&each| f64::from(each.log2())).sum();
                break;
            }
            let mut counts =
                Array2::from_shape_fn(self.matrix.dim(), |(_, base)| composition[base]);
            for gaps in self.support() {
                let (mut table, place) =
                    (self.table(&gaps, 0.0), (gaps.start / GAP_LANES, gaps.start));
                let (found, prior) = ((&odds[..], &likelihoods[..]), (&prior, LEAST_POSTERIOR));
                count_gaps(simd::level(), rows, place, found, prior, &mut table);
                for ((column, base), count) in counts.indexed_iter_mut() {
                    let cells = table[column..].iter().zip(gaps.clone());
                    *count += cells
                        .map(|(rows, gap)| f64::from(rows[base][gap % GAP_LANES]))
                        .sum::<f64>();
                }
            }
            self.matrix = counts;
            for mut row in self.matrix.rows_mut() {
                row /= row.sum();
            }
        }
        self
    }
}

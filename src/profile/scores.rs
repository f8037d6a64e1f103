//! Integer scores on BLOSUM62's scale, rounded twice as psiblast rounds them.

use std::sync::LazyLock;

use super::letters::{ALL, IMPOSSIBLE, STANDARD, STOP, X, ratio, unknown_and_stop_scores};
use super::statistics::{BLOSUM62_LAMBDA, scored_cells};
use crate::background::ROBINSON;

/// Fine scores are in units this many times smaller than the final ones.
const FINE: f64 = 200.0;
const BISECTIONS: usize = 10;
/// Scores that need a larger factor are all but zero, and are left unscaled.
const LARGEST_FACTOR: f64 = 32.0;
/// Beyond this score either way, exp(λ·S) is as good as zero or infinite.
const TABULATED: i32 = 128;

pub(super) static ODDS: LazyLock<Vec<f64>> = LazyLock::new(|| {
    (-TABULATED..TABULATED).map(|score| (BLOSUM62_LAMBDA * f64::from(score)).exp()).collect()
});

/// The scores of target frequencies, scaled so that their λ is close to BLOSUM62's.
pub(crate) fn integer_scores(targets: &[[f64; STANDARD]], query: &[u8]) -> Vec<[i16; ALL]> {
    let fine: Vec<_> = targets.iter().zip(query).map(|(q, &query)| fine_scores(q, query)).collect();
    let factor = scale_factor(&fine, query).unwrap_or(1.0);
    let score = |fine: i16| if fine == IMPOSSIBLE { fine } else { scaled(fine, factor) as i16 };
    fine.iter().map(|column| column.map(score)).collect()
}

/// A column's scores for all letters, given those of the standard ones.
pub(crate) fn with_other_letters(scores: [i16; STANDARD], query: u8) -> [i16; ALL] {
    let mut all = [IMPOSSIBLE; ALL];
    all[..STANDARD].copy_from_slice(&scores);
    [all[usize::from(X)], all[usize::from(STOP)]] = unknown_and_stop_scores(query);
    all
}

/// The frequencies whose odds against Robinson's a column's scores are, but for their rounding.
pub(crate) fn implied_targets(scores: &[i16; ALL]) -> [f64; STANDARD] {
    let targets: [f64; STANDARD] = std::array::from_fn(|a| ROBINSON[a] * odds(scores[a].into()));
    let total: f64 = targets.iter().sum();
    targets.map(|target| target / total)
}

/// A column with no target frequencies takes the query letter's row of BLOSUM62.
fn fine_scores(targets: &[f64; STANDARD], query: u8) -> [i16; ALL] {
    // The cast saturates, so the logarithm of 0 becomes `IMPOSSIBLE`.
    let rounded = |score: f64| round(score).clamp(i16::MIN.into(), i16::MAX.into()) as i16;
    if targets.iter().all(|&target| target == 0.0) {
        return std::array::from_fn(|a| rounded(2.0 * FINE * ratio(query, a as u8).log2()));
    }
    let standard = |a: usize| rounded(FINE * ((targets[a] / ROBINSON[a]).ln() / BLOSUM62_LAMBDA));
    let mut scores = with_other_letters(std::array::from_fn(standard), query);
    for letter in [X, STOP] {
        scores[usize::from(letter)] *= FINE as i16;
    }
    scores
}

/// psiblast's search for the factor: it doubles its step from 1 until λ crosses BLOSUM62's, and
/// takes the tenth midpoint.
fn scale_factor(fine: &[[i16; ALL]], query: &[u8]) -> Option<f64> {
    let weights = weights_of_scores(fine, query);
    // λ is above BLOSUM62's exactly if the mean odds at BLOSUM62's λ are below 1.
    let is_small = |factor: f64| {
        let excess = weights.iter().map(|&(fine, p)| p * (odds(scaled(fine, factor)) - 1.0));
        excess.sum::<f64>() < 0.0
    };
    let rises = is_small(1.0);
    let mut far = if rises { 1.05 } else { 0.95 };
    while is_small(far) == rises {
        far += far - 1.0;
        if !(0.0..LARGEST_FACTOR).contains(&far) {
            return None;
        }
    }
    let (mut low, mut high) = if rises { (1.0, far) } else { (far, 1.0) };
    let mut middle = 1.0;
    for _ in 0..BISECTIONS {
        middle = (low + high) / 2.0;
        *(if is_small(middle) { &mut low } else { &mut high }) = middle;
    }
    Some(middle)
}

/// Each different fine score, with the summed background frequency of the cells that have it.
fn weights_of_scores(fine: &[[i16; ALL]], query: &[u8]) -> Vec<(i16, f64)> {
    let cells = scored_cells(fine, query);
    let (lowest, highest) =
        cells.clone().fold((0, 0), |(low, high), (score, _)| (score.min(low), score.max(high)));
    let mut weights = vec![0.0; usize::from(highest.abs_diff(lowest)) + 1];
    cells.for_each(|(score, p)| weights[usize::from(score.abs_diff(lowest))] += p);
    (lowest..=highest).zip(weights).filter(|&(_, weight)| weight > 0.0).collect()
}

fn scaled(fine: i16, factor: f64) -> i32 {
    round(factor * f64::from(fine) / FINE)
}

/// To the nearest integer, halves away from zero.
fn round(value: f64) -> i32 {
    (value + 0.5_f64.copysign(value)) as i32
}

fn odds(score: i32) -> f64 {
    ODDS[(score.clamp(-TABULATED, TABULATED - 1) + TABULATED) as usize]
}

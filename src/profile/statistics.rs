//! Karlin and Altschul's parameters, which turn a score into an E-value.

use super::letters::{ALL, IMPOSSIBLE, X};
use crate::background::ROBINSON;

/// λ and K of BLOSUM62 itself, with both letters drawn from Robinson's frequencies.
pub(crate) const BLOSUM62_LAMBDA: f64 = 0.31760595763580;
const BLOSUM62_K: f64 = 0.13395614448841;
/// BLOSUM62 with gap costs of 11 and 1, as BLAST tabulates it from simulation.
const BLOSUM62_GAPPED: Statistics = Statistics { lambda: 0.267, k: 0.041, h: 0.14 };

const SMALLEST_TERM: f64 = 1e-4;
const MOST_TERMS: u32 = 100;
const NEGLIGIBLE: f64 = 1e-14;
/// No sensible profile has a wider range of scores, and K takes time in proportion.
const WIDEST_RANGE: usize = 300;

/// A score S between sequences of m and n letters has the E-value K·m·n·exp(−λ·S).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Statistics {
    /// λ, in nats per unit of score.
    pub lambda: f64,
    /// K.
    pub k: f64,
    /// H, the relative entropy of an aligned pair in nats.
    pub h: f64,
}

impl Statistics {
    /// The ungapped parameters of a profile against Robinson's frequencies (Karlin and Altschul
    /// 1990). They exist if the mean score is negative and some score is positive.
    pub(crate) fn ungapped(scores: &[[i16; ALL]], query: &[u8]) -> Option<Self> {
        let distribution = Distribution::new(scores, query)?;
        let lambda = distribution.lambda()?;
        let h = lambda * distribution.tilted(lambda).1;
        let k = distribution.k(lambda, h);
        Some(Self { lambda: lambda / distribution.step, k, h })
    }

    /// The parameters with gap costs of 11 and 1, given the ungapped ones.
    pub(crate) fn gapped(self) -> Self {
        Self { k: self.k * BLOSUM62_GAPPED.k / BLOSUM62_K, ..BLOSUM62_GAPPED }
    }
}

/// Each possible score in the columns whose query letter is known, with its letter's frequency.
pub(super) fn scored_cells(
    scores: &[[i16; ALL]],
    query: &[u8],
) -> impl Iterator<Item = (i16, f64)> + Clone {
    let known = scores.iter().zip(query).filter(|(_, letter)| **letter != X);
    let cells = known.flat_map(|(scores, _)| scores.iter().copied().zip(ROBINSON));
    cells.filter(|&(score, _)| score != IMPOSSIBLE)
}

/// The probabilities of the scores `lowest`, `lowest + 1`, ..., in units of their common divisor.
struct Distribution {
    probabilities: Vec<f64>,
    lowest: i32,
    step: f64,
}

impl Distribution {
    fn new(scores: &[[i16; ALL]], query: &[u8]) -> Option<Self> {
        let cells = scored_cells(scores, query).map(|(score, p)| (score.into(), p));
        let (mut lowest, mut highest, mut step, mut total) = (0, 0, 0, 0.0);
        for (score, p) in cells.clone() {
            (lowest, highest, total) = (lowest.min(score), highest.max(score), total + p);
            step = if step == 1 { 1 } else { common_divisor(step, score) };
        }
        if highest == 0 || (highest - lowest) as usize > WIDEST_RANGE {
            return None;
        }
        let mut sums = vec![0.0; (highest - lowest) as usize + 1];
        cells.for_each(|(score, p)| sums[(score - lowest) as usize] += p);
        let probabilities = sums.iter().step_by(step as usize).map(|sum| sum / total).collect();
        Some(Self { probabilities, lowest: lowest / step, step: step.into() })
    }

    /// Σ P(v)·exp(λv), and its derivative in λ.
    fn tilted(&self, lambda: f64) -> (f64, f64) {
        let terms = self.probabilities.iter().zip(self.lowest..);
        terms.fold((0.0, 0.0), |(sum, slope), (p, score)| {
            let term = p * (lambda * f64::from(score)).exp();
            (sum + term, slope + term * f64::from(score))
        })
    }

    /// The positive root of Σ P(v)·exp(λv) = 1. The sum's logarithm is convex, so Newton's method
    /// falls to the root from any λ above it, such as that at which the top score alone gives 1.
    fn lambda(&self) -> Option<f64> {
        if self.tilted(0.0).1 > -1e-9 {
            return None;
        }
        let highest = self.lowest + self.probabilities.len() as i32 - 1;
        let mut lambda = -self.probabilities.last()?.ln() / f64::from(highest);
        for _ in 0..200 {
            let (sum, slope) = self.tilted(lambda);
            let fall = sum * sum.ln() / slope;
            lambda -= fall;
            if fall < 1e-14 {
                break;
            }
        }
        Some(lambda)
    }

    fn k(&self, lambda: f64, h: f64) -> f64 {
        let p = &self.probabilities;
        let (escape, mean) = (-(-lambda).exp_m1(), self.tilted(0.0).1);
        match (self.lowest, self.lowest + p.len() as i32 - 1) {
            (-1, 1) => (p[0] - p[2]).powi(2) / p[0],
            (_, 1) => h / lambda * escape,
            (-1, _) => mean * mean * lambda / h * escape,
            _ => lambda * (-2.0 * self.series(lambda)).exp() / (h * escape),
        }
    }

    /// Σ E[exp(λ·min(V, 0))] / n over n = 1, 2, ..., where V is the sum of n scores. It stops where
    /// BLAST does.
    fn series(&self, lambda: f64) -> f64 {
        let (mut total, mut sums, decay) = (0.0, vec![1.0], (-lambda).exp());
        // The score of `sums[0]`, and the one below which a sum is too rare to come back from.
        let (mut lowest, floor) = (0, (NEGLIGIBLE.ln() / lambda) as i32);
        for n in 1..=MOST_TERMS {
            let mut next = vec![0.0; sums.len() + self.probabilities.len() - 1];
            for (shift, &p) in self.probabilities.iter().enumerate().filter(|(_, p)| **p > 0.0) {
                next[shift..].iter_mut().zip(&sums).for_each(|(next, sum)| *next += p * sum);
            }
            let lost = floor.saturating_sub(lowest + self.lowest).max(0);
            lowest += self.lowest + lost;
            let end = next.iter().rposition(|&p| p > NEGLIGIBLE).map_or(0, |last| last + 1);
            sums = next[lost as usize..end.max((lost - lowest) as usize)].to_vec();
            let (negative, others) = sums.split_at(lowest.unsigned_abs() as usize);
            let damped = negative.iter().fold(0.0, |sum, p| (sum + p) * decay);
            let term = (damped + others.iter().sum::<f64>()) / f64::from(n);
            total += term;
            if term <= SMALLEST_TERM {
                break;
            }
        }
        total
    }
}

fn common_divisor(a: i32, b: i32) -> i32 {
    if b == 0 { a.abs() } else { common_divisor(b, a % b) }
}
